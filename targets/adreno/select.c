/* Instruction selection: what is native, and the way to each family.
 *
 * Every value lives in a per-lane register, a boolean as 0 or 1. A predicate cannot be read back
 * into a register, so p0.x is written only for the branch that follows. */
#include "select.h"

/* ---- What `lower` may leave ---- */

static bool has_wide_atomics(const hd_func *f, hd_space space)
{
    return space == HD_GLOBAL && hd_ir3_is_a7xx(f);
}

static bool is_native_access(const hd_func *f, const hd_instr *I)
{
    if (I->space == HD_FLAT || I->align < HD_MIN(I->bytes, 4))
        return false;
    if (I->space == HD_PARAM)
        return I->bytes >= 4;
    return I->order == HD_PLAIN || I->bytes != 8 || I->space == HD_PRIVATE ||
           has_wide_atomics(f, I->space);
}

static bool is_native_atomic(const hd_func *f, const hd_instr *I)
{
    if (I->space != HD_GLOBAL && I->space != HD_LOCAL)
        return false;
    if (I->type == HD_I64)
        return I->op == HD_OP_CMPXCHG && has_wide_atomics(f, I->space);
    return I->type == HD_I32 && I->bytes == 4 &&
           (I->op == HD_OP_CMPXCHG || I->atomic < HD_ATOMIC_INC);
}

bool hd_ir3_is_native(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_ADD: return true; /* whole, so that addresses can be matched */
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE: return hd_ir3_index_shift(I);
    case HD_OP_FSHR: return I->src[2].kind == HD_IMM;
    case HD_OP_SUB:
    case HD_OP_MUL:
    case HD_OP_UMIN ... HD_OP_ASHR:
    case HD_OP_CTLZ ... HD_OP_CTPOP:
    case HD_OP_BITREV:
    case HD_OP_SELECT: return I->type != HD_I64;
    case HD_OP_CMP: return I->type == HD_I32 || I->type == HD_F32;
    case HD_OP_FNEG ... HD_OP_FMUL:
    case HD_OP_FMULADD:
    case HD_OP_FMIN ... HD_OP_RINT:
    case HD_OP_RCP ... HD_OP_COS: return I->type == HD_F32;
    case HD_OP_F2F: return I->type != HD_F64 && I->from != HD_F64;
    case HD_OP_S2F:
    case HD_OP_U2F: return I->type == HD_F32 && I->from == HD_I32;
    case HD_OP_F2S:
    case HD_OP_F2U: return I->type == HD_I32 && I->from == HD_F32;
    case HD_OP_LOAD:
    case HD_OP_STORE: return is_native_access(f, I);
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: return is_native_atomic(f, I);
    case HD_OP_SYSVAL: return I->sysval <= HD_GROUP_ID_Z;
    case HD_OP_FENCE ... HD_OP_TRAP:
    case HD_OP_BALLOT ... HD_OP_SHUFFLE: return true;
    default: return hd_is(f, I, HD_IS_PSEUDO);
    }
}

/* ---- The driver's hook ---- */

static bool replace(hd_selector *base, hd_instr *I)
{
    selector *sel = base->state;
    switch (I->op) {
    case HD_OP_BRANCH: hd_ir3_select_branch(sel, I); return false;
    case HD_OP_ADD ... HD_OP_BITREV: hd_ir3_select_integer(sel, I); return true;
    case HD_OP_CMP: hd_ir3_select_compare(sel, I); return true;
    case HD_OP_SELECT: hd_ir3_select_choice(sel, I); return true;
    case HD_OP_FNEG ... HD_OP_COS: hd_ir3_select_float(sel, I); return true;
    case HD_OP_LOAD ... HD_OP_TRAP: hd_ir3_select_memory(sel, I); return true;
    case HD_OP_SYSVAL ... HD_OP_SHUFFLE: hd_ir3_select_lanes(sel, I); return true;
    default: return false;
    }
}

static bool needs_lane_id(const hd_instr *I)
{
    return I->op == HD_OP_SHUFFLE || (I->op == HD_OP_SYSVAL && I->sysval == HD_LANE_ID);
}

void hd_ir3_select(hd_func *f)
{
    hd_foreach_instr(f, I) {
        if (!hd_ir3_is_native(f, I))
            hd_fail_at(f, I, "%s has no instruction for this", f->target->name);
        /* The literals follow the parameters, so those must all be known. */
        if (needs_lane_id(I)) {
            hd_hidden_param(f, HD_GROUP_SIZE_X);
            hd_hidden_param(f, HD_GROUP_SIZE_Y);
        }
    }
    if (f->kernel.param_bytes > f->target->max_param_bytes)
        hd_fail_at(f, NULL, "the parameters take %u bytes, and the constant file of %s has %u",
                   f->kernel.param_bytes, f->target->name, f->target->max_param_bytes);
    f->kernel.abi =
        hd_put_bits(IR3_FIRST_ID, IR3_LOCAL_ID) | hd_put_bits(IR3_SHARED_BASE, IR3_GROUP_ID);

    selector sel = {.base = {.only_lane_registers = true, .replace = replace, .state = &sel},
                    .f = f,
                    .b = &sel.base.b,
                    .known = hd_get_known_bits(f)};
    hd_select_func(f, &sel.base);
}
