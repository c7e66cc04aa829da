/* Instruction selection: which operations NVIDIA has, and which file selects each. Every word lives
 * in a per-lane register and every boolean in a predicate. */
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

static bool replace_pseudo(hd_selector *sel, hd_instr *I)
{
    if (I->op == HD_OP_BRANCH)
        I->src[0] = hd_nv_predicate(sel, I->src[0]);
    if (I->op != HD_OP_SPLIT || !hd_nv_copy_from_slot(sel, I->dst[0]))
        return false;
    for (unsigned d = 1; d < I->num_dsts; d++)
        hd_nv_copy_from_slot(sel, I->dst[d]);
    return true;
}

static bool replace(hd_selector *sel, hd_instr *I)
{
    if (hd_is(sel->b.f, I, HD_IS_PSEUDO))
        return replace_pseudo(sel, I);
    if (!hd_nv_is_native(sel->b.f, I))
        return false;
    if ((I->op == HD_OP_LOAD || I->op == HD_OP_SYSVAL) && hd_nv_copy_from_slot(sel, I->dst[0]))
        return true;

    switch (I->op) {
    case HD_OP_AND ... HD_OP_NOT: hd_nv_select_logic(sel, I); break;
    case HD_OP_CMP: hd_nv_select_compare(sel, I); break;
    case HD_OP_SELECT: hd_nv_select_choice(sel, I); break;
    case HD_OP_FNEG ... HD_OP_COS: hd_nv_select_float(sel, I); break;
    case HD_OP_LOAD ... HD_OP_FENCE: hd_nv_select_memory(sel, I); break;
    case HD_OP_BARRIER: hd_emit(&sel->b, NV_BAR, 0, 0); break;
    case HD_OP_TRAP: hd_emit(&sel->b, NV_TRAP, 0, 0); break;
    case HD_OP_SYSVAL:
    case HD_OP_BALLOT ... HD_OP_SHUFFLE: hd_nv_select_lanes(sel, I); break;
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
