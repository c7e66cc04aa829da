/* Instruction selection: what NVIDIA has, the launch and the warp, and the helpers of the other
 * select_*.c files. Every word lives in a per-lane register and every boolean in a predicate. A
 * value in a constant bank becomes a `mov`, which copy-prop folds into the readers that take one.
 */
#include "select.h"

bool hd_nv_is_native(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_UDIV:
    case HD_OP_SDIV:
    case HD_OP_UREM:
    case HD_OP_SREM:
    case HD_OP_FDIV:
    case HD_OP_FREM:
    case HD_OP_FSQRT:
    case HD_OP_LDEXP: return false;
    case HD_OP_UMULH:
    case HD_OP_SMULH:
    case HD_OP_UMIN:
    case HD_OP_UMAX:
    case HD_OP_SMIN:
    case HD_OP_SMAX: return I->type == HD_I32;
    case HD_OP_FMIN:
    case HD_OP_FMAX: return I->type == HD_F32;
    case HD_OP_FLOOR:
    case HD_OP_CEIL:
    case HD_OP_TRUNC:
    case HD_OP_RINT:
    case HD_OP_RCP:
    case HD_OP_RSQ: return I->type != HD_F16;
    case HD_OP_F2F:
    case HD_OP_S2F:
    case HD_OP_U2F:
    case HD_OP_F2S:
    case HD_OP_F2U: return hd_nv_find_conversion(f, I) != 0;
    case HD_OP_LOAD:
    case HD_OP_STORE:
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: return hd_nv_access_is_native(f, I);
    default: return true;
    }
}

/* ---- Operands ---- */

static hd_ref slot_of_sysval(hd_func *f, hd_sysval sysval)
{
    unsigned size = hd_sysval_size(sysval);
    if (sysval >= HD_GROUP_SIZE_X && sysval <= HD_GROUP_SIZE_Z)
        return hd_nv_constant(0, NV_GROUP_SIZE + 4 * (sysval - HD_GROUP_SIZE_X), size);
    if (sysval >= HD_NUM_GROUPS_X && sysval <= HD_NUM_GROUPS_Z)
        return hd_nv_constant(0, NV_NUM_GROUPS + 4 * (sysval - HD_NUM_GROUPS_X), size);
    if (sysval >= HD_GLOBAL_OFFSET_X && sysval <= HD_WORK_DIM)
        return hd_nv_constant(0, hd_nv_param_base(f->target) + hd_hidden_param(f, sysval), size);
    if (sysval == HD_CONST_BASE || sysval == HD_DATA_BASE)
        return hd_nv_constant(NV_ADDRESS_BANK, 8 * (sysval - HD_CONST_BASE), size);
    if (sysval == HD_LOCAL_WINDOW && hd_nv_sm(f) < 90)
        return hd_nv_constant(0, NV_SHARED_WINDOW, size);
    return hd_none();
}

static hd_ref slot_of_result(hd_func *f, const hd_instr *def)
{
    if (def->op == HD_OP_SYSVAL)
        return slot_of_sysval(f, def->sysval);
    uint32_t at;
    if (!hd_match_param(def, &at) || (at | def->bytes) % 4 || at > f->target->max_param_bytes)
        return hd_none();
    return hd_nv_constant(0, hd_nv_param_base(f->target) + at, def->bytes / 4);
}

hd_ref hd_nv_slot_of(hd_selector *sel, hd_ref r)
{
    hd_func *f = sel->b.f;
    unsigned skipped;
    const hd_instr *def = hd_def_of_whole(f, r, &skipped);
    hd_ref slot = def ? slot_of_result(f, def) : hd_none();
    return slot.kind == HD_NONE ? slot : hd_nv_constant(0, slot.value + 4 * skipped, r.size);
}

bool hd_nv_is_constant(hd_selector *sel, hd_ref r)
{
    return r.kind == HD_SSA ? hd_nv_slot_of(sel, r).kind != HD_NONE : !hd_nv_is_register(r);
}

void hd_nv_split(hd_selector *sel, hd_ref r, hd_ref words[2])
{
    hd_ref slot = r.size == 2 ? hd_nv_slot_of(sel, r) : hd_none();
    if (slot.kind == HD_SLOT) {
        words[0] = hd_nv_constant(0, slot.value, 1);
        words[1] = hd_nv_constant(0, slot.value + 4, 1);
    } else if (r.size == 2) {
        hd_split(&sel->b, hd_plain(r), words);
    } else {
        words[0] = words[1] = hd_plain(r);
    }
    words[0] = hd_apply_mods(words[0], r);
    words[1] = hd_apply_mods(words[1], r);
}

hd_instr *hd_nv_emit_n(hd_selector *sel, unsigned op, uint64_t mode, hd_ref dst, const hd_ref *srcs,
                       size_t count)
{
    hd_instr *I = hd_build_target(&sel->b, op, mode, dst, srcs, count);
    if (hd_is(sel->b.f, I, HD_IS_COMMUTES) && hd_nv_is_constant(sel, srcs[0]) &&
        !hd_nv_is_constant(sel, srcs[1])) {
        I->src[0] = srcs[1];
        I->src[1] = srcs[0];
    }
    return hd_legalize(I, HD_FILE_LANE);
}

/* The selector's `state` is an array of these. */
typedef struct kept_number {
    hd_ref number, value;
    hd_block *home; /* its readers' one block, or else the entry */
} kept_number;

enum { MAX_KEPT = 3 };

hd_ref hd_nv_keep(hd_selector *sel, hd_ref number)
{
    hd_block *B = sel->b.block;
    for (kept_number *k = sel->state; k < (kept_number *)sel->state + MAX_KEPT; k++) {
        if (!k->home)
            *k = (kept_number){number, hd_nv_new(sel, 1), B};
        if (!hd_same(k->number, number))
            continue;
        if (k->home != B || sel->uniformity->loops->of[B->index])
            k->home = sel->b.f->blocks.at[0];
        return k->value;
    }
    return hd_mov(&sel->b, HD_FILE_LANE, number);
}

/* Defines `dst` as a copy of its place in a constant bank, if it has one. */
static bool copy_from_slot(hd_selector *sel, hd_ref dst)
{
    hd_ref slot = hd_nv_slot_of(sel, dst), words[HD_MAX_SIZE];
    if (slot.kind == HD_NONE)
        return false;
    if (slot.size <= 2 && slot.value % (4 * slot.size) == 0) {
        hd_nv_copy(sel, dst, slot);
        return true;
    }
    for (unsigned i = 0; i < slot.size; i++)
        words[i] = hd_nv_constant(0, slot.value + 4 * i, 1);
    hd_build(&sel->b, HD_OP_COLLECT, &dst, 1, words, slot.size);
    return true;
}

/* ---- The launch and the warp ---- */

static hd_ref read_special(hd_selector *sel, unsigned number, hd_ref dst)
{
    return hd_nv_emit_n(sel, NV_S2R, number << NV_SPECIAL, dst, HD_NO_REFS)->dst[0];
}

static void select_sysval(hd_selector *sel, const hd_instr *I)
{
    hd_ref dst = I->dst[0];
    if (I->sysval < HD_LANE_ID) {
        read_special(sel, NV_SR_TID + I->sysval - HD_LOCAL_ID_X, dst);
    } else if (I->sysval == HD_LANE_ID) {
        read_special(sel, NV_SR_LANEID, dst);
    } else if (I->sysval <= HD_GROUP_ID_Z) {
        read_special(sel, NV_SR_CTAID + I->sysval - HD_GROUP_ID_X, dst);
    } else if (I->sysval == HD_LOCAL_WINDOW) {
        hd_ref high = read_special(sel, NV_SR_SWINHI, hd_nv_new(sel, 1));
        hd_nv_join(sel, dst, hd_imm(hd_nv_shared_base(sel->b.f->target)), high);
    } else {
        hd_ref frame = hd_nv_word(sel, NV_MOV, 0, hd_nv_frame());
        hd_ref one = hd_mov(&sel->b, HD_FILE_LANE, hd_imm(1));
        hd_nv_emit(sel, NV_IMAD_WIDE, 0, dst, frame, one, hd_nv_constant(0, NV_PRIVATE_WINDOW, 2));
    }
}

static void select_shuffle(hd_selector *sel, const hd_instr *I)
{
    hd_ref lane = I->src[1];
    uint64_t mode = hd_match_butterfly(sel->b.f, lane, &lane) ? NV_BUTTERFLY : 0;
    lane = lane.kind == HD_IMM ? hd_imm(lane.value % 32) : lane;
    hd_nv_emit(sel, hd_nv_is_register(lane) ? NV_SHFL : NV_SHFL_IMM, mode, I->dst[0], I->src[0],
               lane);
}

static void select_read_first(hd_selector *sel, const hd_instr *I)
{
    hd_ref reversed = hd_nv_word(sel, NV_BREV, 0, hd_nv_word(sel, NV_VOTE, 0, hd_bool(true)));
    hd_nv_emit(sel, NV_SHFL, 0, I->dst[0], I->src[0],
               hd_nv_word(sel, NV_FLO, NV_FROM_TOP, reversed));
}

static void select_ballot(hd_selector *sel, const hd_instr *I)
{
    hd_ref vote = hd_nv_predicate(sel, I->src[0]);
    if (I->type == HD_I32)
        hd_nv_emit(sel, NV_VOTE, 0, I->dst[0], vote);
    else
        hd_nv_join(sel, I->dst[0], hd_nv_word(sel, NV_VOTE, 0, vote), hd_imm(0));
}

/* ---- The driver's callbacks ---- */

static bool replace_pseudo(hd_selector *sel, hd_instr *I)
{
    if (I->op == HD_OP_BRANCH)
        I->src[0] = hd_nv_predicate(sel, I->src[0]);
    if (I->op != HD_OP_SPLIT || !copy_from_slot(sel, I->dst[0]))
        return false;
    for (unsigned d = 1; d < I->num_dsts; d++)
        copy_from_slot(sel, I->dst[d]);
    return true;
}

static bool replace(hd_selector *sel, hd_instr *I)
{
    if (hd_is(sel->b.f, I, HD_IS_PSEUDO))
        return replace_pseudo(sel, I);
    if (!hd_nv_is_native(sel->b.f, I))
        return false;
    if ((I->op == HD_OP_LOAD || I->op == HD_OP_SYSVAL) && copy_from_slot(sel, I->dst[0]))
        return true;

    switch (I->op) {
    case HD_OP_AND ... HD_OP_NOT: hd_nv_select_logic(sel, I); break;
    case HD_OP_CMP: hd_nv_select_compare(sel, I); break;
    case HD_OP_SELECT: hd_nv_select_choice(sel, I); break;
    case HD_OP_FNEG ... HD_OP_COS: hd_nv_select_float(sel, I); break;
    case HD_OP_LOAD ... HD_OP_FENCE: hd_nv_select_memory(sel, I); break;
    case HD_OP_BARRIER: hd_emit(&sel->b, NV_BAR, 0, 0); break;
    case HD_OP_TRAP: hd_emit(&sel->b, NV_TRAP, 0, 0); break;
    case HD_OP_SYSVAL: select_sysval(sel, I); break;
    case HD_OP_BALLOT: select_ballot(sel, I); break;
    case HD_OP_READ_FIRST: select_read_first(sel, I); break;
    case HD_OP_SHUFFLE: select_shuffle(sel, I); break;
    default: hd_nv_select_integer(sel, I);
    }
    return true;
}

void hd_nv_select(hd_func *f)
{
    kept_number kept[MAX_KEPT] = {0};
    hd_selector sel = {.replace = replace, .state = kept};
    hd_nv_place_yields(f);
    hd_select_func(f, &sel);
    for (const kept_number *k = kept; k < kept + MAX_KEPT && k->home; k++) {
        sel.b = hd_after_phis(k->home);
        hd_nv_copy(&sel, k->value, k->number);
    }
    hd_nv_place_barriers(f, sel.uniformity);
}
