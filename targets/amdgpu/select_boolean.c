/* Selection of comparisons, logic on lane masks, choices and branches. */
#include "select.h"

static hd_instr *put_on_masks(hd_builder *b, unsigned op, hd_ref dst, hd_ref x, hd_ref y)
{
    return put(b, hd_amd_mask_op(b->f, op), dst, x, y);
}

/* Strips the `not`s from a condition; returns whether they invert it. */
static bool strip_nots(const hd_func *f, hd_ref *condition)
{
    hd_ref folded = hd_fold_nots(f, *condition);
    *condition = hd_amd_mask(f, hd_plain(folded));
    return folded.inv;
}

static bool is_scalar_compare(const hd_instr *I)
{
    if (!I || I->op != HD_OP_CMP || hd_is_float(I->type))
        return false;
    hd_foreach_ssa_src(I, s)
        if (I->src[s].file != HD_FILE_UNIFORM)
            return false;
    return I->type == HD_I32 || I->cond == HD_EQ || I->cond == HD_NE;
}

/* (x & 1 << k) == 0, or != 0. */
static bool test_bit(hd_builder *b, const hd_instr *I, hd_cond cond)
{
    const hd_instr *masked = hd_def_if(b->f, I->src[0], HD_OP_AND);
    if (!masked || (cond != HD_EQ && cond != HD_NE) || !hd_is_imm(I->src[1], 0) ||
        masked->src[1].kind != HD_IMM || __builtin_popcount(masked->src[1].value) != 1)
        return false;
    put(b, cond == HD_EQ ? AMD_S_BITCMP0_B32 : AMD_S_BITCMP1_B32, hd_amd_scc(), masked->src[0],
        hd_imm(__builtin_ctz(masked->src[1].value)));
    return true;
}

/* `dst` is a mask, or SCC. */
static void compare(hd_builder *b, const hd_instr *I, hd_cond cond, hd_ref dst)
{
    bool is_float = hd_is_float(I->type);
    bool is_signed = !(cond & HD_U) && cond != HD_EQ && cond != HD_NE;
    static const uint16_t vector_ops[][2] = {
        [HD_I32] = {AMD_V_CMP_U32, AMD_V_CMP_I32}, [HD_I64] = {AMD_V_CMP_U64, AMD_V_CMP_I64},
        [HD_F16] = {AMD_V_CMP_F16, AMD_V_CMP_F16}, [HD_F32] = {AMD_V_CMP_F32, AMD_V_CMP_F32},
        [HD_F64] = {AMD_V_CMP_F64, AMD_V_CMP_F64},
    };
    if (dst.kind != HD_SSA && test_bit(b, I, cond))
        return;
    unsigned op = dst.kind == HD_SSA  ? vector_ops[I->type][is_signed]
                  : I->type == HD_I64 ? AMD_S_CMP_U64
                  : is_signed         ? AMD_S_CMP_I32
                                      : AMD_S_CMP_U32;
    hd_instr *selected = put(b, op, dst, hd_amd_source(b->f, I->src[0], I->type),
                             hd_amd_source(b->f, I->src[1], I->type));
    hd_amd_set_mode(selected, AMD_COND, is_float ? cond : cond & HD_ORD);
}

/* Puts a uniform condition in SCC. Whatever follows must not need copies made by the scalar ALU. */
static void set_scc(hd_builder *b, hd_ref mask)
{
    const hd_instr *def = hd_def(b->f, mask);
    if (is_scalar_compare(def))
        compare(b, def, def->cond, hd_amd_scc());
    else
        put_on_masks(b, AMD_S_AND_B32, hd_amd_new_mask(b->f), mask, hd_amd_exec(b->f))->dst[1] =
            hd_amd_scc();
}

static void select_compare(hd_builder *b, const hd_instr *I, hd_cond cond, hd_ref dst)
{
    if (!is_scalar_compare(I)) {
        compare(b, I, cond, dst);
        return;
    }
    compare(b, I, cond, hd_amd_scc());
    put_on_masks(b, AMD_S_CSELECT_B32, dst, hd_amd_mask(b->f, hd_bool(true)),
                 hd_amd_mask(b->f, hd_bool(false)));
}

static void select_logic(hd_builder *b, unsigned generic, hd_ref dst, hd_ref x, hd_ref y)
{
    /* By how many of the two are inverted; if it is one, that is the second. */
    static const uint16_t ops[][3] = {
        {AMD_S_AND_B32, AMD_S_AND_NOT1_B32, AMD_S_NOR_B32},
        {AMD_S_OR_B32, AMD_S_OR_NOT1_B32, AMD_S_NAND_B32},
        {AMD_S_XOR_B32, AMD_S_XNOR_B32, AMD_S_XOR_B32},
    };
    bool not_x = strip_nots(b->f, &x), not_y = strip_nots(b->f, &y);
    put_on_masks(b, ops[generic - HD_OP_AND][not_x + not_y], dst, not_x ? y : x, not_x ? x : y);
}

void hd_amd_select_boolean(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_func *f = b->f;
    hd_ref dst = I->dst[0];
    if (I->op == HD_OP_CMP) {
        select_compare(b, I, I->cond, dst);
    } else if (I->op == HD_OP_NOT) {
        const hd_instr *cmp = hd_foldable(&sel->shared, I->src[0], HD_OP_CMP);
        if (cmp)
            select_compare(b, cmp, hd_invert_cond(cmp->cond, cmp->type), dst);
        else
            put(b, hd_amd_mask_op(f, AMD_S_NOT_B32), dst, hd_amd_mask(f, I->src[0]));
    } else if (I->op == HD_OP_SELECT) {
        hd_ref condition = hd_amd_mask(f, I->src[0]);
        hd_ref chosen = hd_amd_new_mask(f), others = hd_amd_new_mask(f);
        put_on_masks(b, AMD_S_AND_B32, chosen, hd_amd_mask(f, I->src[1]), condition);
        put_on_masks(b, AMD_S_AND_NOT1_B32, others, hd_amd_mask(f, I->src[2]), condition);
        put_on_masks(b, AMD_S_OR_B32, dst, chosen, others);
    } else {
        select_logic(b, I->op, dst, I->src[0], I->src[1]);
    }
}

void hd_amd_select_choice(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_ref condition = I->src[0];
    bool inverted = strip_nots(b->f, &condition);
    hd_ref if_true = I->src[1 + inverted], if_false = I->src[2 - inverted];
    if (hd_amd_is_scalar(I)) {
        set_scc(b, condition);
        put(b, AMD_S_CSELECT_B32, I->dst[0], if_true, if_false);
        return;
    }
    if (condition.kind != HD_SSA)
        condition = hd_mov(b, HD_FILE_UNIFORM, condition);
    put(b, AMD_V_CNDMASK_B32, I->dst[0], hd_amd_source(b->f, if_false, HD_F32),
        hd_amd_source(b->f, if_true, HD_F32), condition);
}

/* A divergent branch keeps its mask, for hd_amd_lower_divergence. */
void hd_amd_select_branch(amd_selector *sel, hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_block **succs = hd_succs(I->block, HD_LANE_GRAPH)->at;
    if (strip_nots(b->f, &I->src[0])) {
        hd_block *first = succs[0];
        succs[0] = succs[1];
        succs[1] = first;
    }
    if (!(I->flags & HD_DIVERGES)) {
        set_scc(b, I->src[0]);
        I->src[0] = hd_amd_scc();
    }
}
