/* Instruction selection: what is native, and the way to each family. */
#include "select.h"

/* ---- What `lower` may leave ---- */

static bool is_native_access(const hd_instr *I)
{
    if (hd_is_update(I))
        return I->space != HD_PRIVATE && !hd_is_float(I->type) &&
               (I->op == HD_OP_CMPXCHG || I->atomic < HD_ATOMIC_INC);

    /* Private memory is interleaved between lanes in pieces of 16 bytes. */
    if (I->space == HD_PRIVATE || I->space == HD_FLAT)
        return I->align >= I->bytes;
    return I->align >= HD_MIN(I->bytes, 4);
}

static bool is_native_in_64_bits(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_ADD:
    case HD_OP_SUB:
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE:
    case HD_OP_CMP:
    case HD_OP_SELECT:
    case HD_OP_BALLOT: return true;
    case HD_OP_SHL:
    case HD_OP_LSHR:
    case HD_OP_ASHR: return I->src[1].kind != HD_IMM || I->src[1].value % 64 < 32;
    case HD_OP_AND:
    case HD_OP_OR:
    case HD_OP_XOR:
    case HD_OP_NOT:
        /* Words that are apart anyway are not worth bringing together. */
        hd_foreach_src(I, s) {
            if (hd_def_if(f, I->src[s], HD_OP_COLLECT))
                return false;
        }
        return true;
    default: return false;
    }
}

bool hd_mali_is_native(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_LOAD:
    case HD_OP_STORE:
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: return is_native_access(I);
    case HD_OP_UDIV:
    case HD_OP_SDIV:
    case HD_OP_UREM:
    case HD_OP_SREM:
    case HD_OP_FDIV:
    case HD_OP_FREM:
    case HD_OP_FSQRT: return false;
    case HD_OP_LDEXP:
    case HD_OP_RCP:
    case HD_OP_RSQ: return I->type == HD_F32;
    default: break;
    }
    if (I->type == HD_F64 || I->from == HD_F64 || I->from == HD_I64)
        return false;
    return I->type != HD_I64 || is_native_in_64_bits(f, I);
}

/* ---- The driver's hook ---- */

static bool replace(hd_selector *base, hd_instr *I)
{
    mali_selector *sel = (mali_selector *)base;

    if (I->op == HD_OP_SPLIT || I->op == HD_OP_COLLECT)
        return hd_mali_select_uniform(sel, I);
    if (I->op == HD_OP_BRANCH)
        hd_mali_select_branch(sel, I);
    if (hd_is(sel->f, I, HD_IS_PSEUDO))
        return false;
    /* `lower` has the choice of these; they are right here whatever their sources. */
    bool is_wide_logic = I->type == HD_I64 && I->op >= HD_OP_AND && I->op <= HD_OP_ASHR;
    if (!is_wide_logic && !hd_mali_is_native(sel->f, I))
        return false;

    switch (I->op) {
    case HD_OP_ADD ... HD_OP_SMAD_WIDE: hd_mali_select_integer(sel, I); break;
    case HD_OP_UMIN ... HD_OP_SMAX:
    case HD_OP_SELECT: hd_mali_select_choice(sel, I); break;
    case HD_OP_AND ... HD_OP_BITREV:
        (I->type == HD_BOOL ? hd_mali_select_boolean : hd_mali_select_bits)(sel, I);
        break;
    case HD_OP_CMP: hd_mali_select_boolean(sel, I); break;
    case HD_OP_FNEG ... HD_OP_COS: hd_mali_select_float(sel, I); break;
    case HD_OP_LOAD:
        if (!hd_mali_select_uniform(sel, I))
            hd_mali_select_memory(sel, I);
        break;
    case HD_OP_STORE ... HD_OP_TRAP: hd_mali_select_memory(sel, I); break;
    case HD_OP_SYSVAL:
        if (!hd_mali_select_uniform(sel, I))
            hd_mali_select_sysval(sel, I);
        break;
    case HD_OP_BALLOT ... HD_OP_SHUFFLE: hd_mali_select_across_lanes(sel, I); break;
    default: return false;
    }
    return true;
}

void hd_mali_select(hd_func *f)
{
    mali_selector sel = {
        {.only_lane_registers = true, .replace = replace}, f, hd_get_known_bits(f)};

    hd_mali_place_hidden_params(f);
    hd_select_func(f, &sel.base);
}
