/* Comparisons, and the choices and branches that read them. */
#include "select.h"

static void emit_compare(selector *sel, hd_ref dst, const hd_instr *compare, hd_cond cond)
{
    static const uint8_t conditions[] = {[HD_LT] = IR3_LT, [HD_EQ] = IR3_EQ, [HD_LE] = IR3_LE,
                                         [HD_GT] = IR3_GT, [HD_NE] = IR3_NE, [HD_GE] = IR3_GE};
    uint64_t mode = hd_put_bits(conditions[cond & ~HD_U], IR3_COND);
    if (compare->type != HD_F32) {
        emit(sel, cond & HD_U ? IR3_CMPS_U : IR3_CMPS_S, mode, dst, compare->src[0],
             compare->src[1]);
        return;
    }
    emit(sel, IR3_CMPS_F, mode, dst, hd_fold_float_mods(sel->f, compare->src[0], HD_F32),
         hd_fold_float_mods(sel->f, compare->src[1], HD_F32));
}

/* The hardware's `ne` is true for NaNs, and its other float conditions are false. */
static bool is_inverted(const hd_instr *compare)
{
    if (compare->type != HD_F32 || compare->flags & HD_NNAN)
        return compare->cond == HD_U;
    return compare->cond & HD_U && compare->cond != HD_UNE;
}

/* Gives `dst` the comparison, or its inverse if is_inverted says so. */
static void select_direct_compare(selector *sel, hd_ref dst, const hd_instr *I)
{
    hd_cond cond = is_inverted(I) ? hd_invert_cond(I->cond, I->type) : I->cond;
    bool takes_two =
        I->type == HD_F32 && (cond == HD_ORD || (cond == HD_NE && !(I->flags & HD_NNAN)));
    if (!takes_two) {
        emit_compare(sel, dst, I, cond);
        return;
    }
    hd_ref first = fresh(sel), second = fresh(sel);
    emit_compare(sel, first, I, HD_LT);
    emit_compare(sel, second, I, cond == HD_NE ? HD_GT : HD_GE);
    emit(sel, IR3_OR_B, 0, dst, first, second);
}

void hd_ir3_select_compare(selector *sel, const hd_instr *I)
{
    hd_ref direct = is_inverted(I) ? fresh(sel) : I->dst[0];
    select_direct_compare(sel, direct, I);
    if (is_inverted(I))
        emit(sel, IR3_XOR_B, 0, I->dst[0], direct, hd_imm(1));
}

/* Repeating a comparison is free, as `cse` merges the copies, if it keeps no source alive. */
static const hd_instr *nearby_compare(const selector *sel, hd_ref condition)
{
    const hd_instr *def = hd_def_if(sel->f, condition, HD_OP_CMP);
    return def && def->block == sel->b->block ? def : NULL;
}

static bool tests_zero(const hd_instr *compare)
{
    return compare->type == HD_I32 && hd_is_imm(compare->src[1], 0) &&
           (compare->cond == HD_EQ || compare->cond == HD_NE);
}

void hd_ir3_select_choice(selector *sel, const hd_instr *I)
{
    hd_ref condition = hd_fold_nots(sel->f, I->src[0]);
    bool inverted = condition.inv;
    hd_ref x = I->src[1 + inverted], y = I->src[2 - inverted];
    condition = hd_plain(condition);
    if (hd_is_imm(y, 0) && hd_is_imm(x, 1)) {
        define_as(sel, I->dst[0], condition);
        return;
    }
    if (hd_is_imm(y, 0) && hd_is_imm(x, UINT32_MAX)) {
        emit(sel, IR3_SUB_U, 0, I->dst[0], hd_imm(0), condition);
        return;
    }
    const hd_instr *compare = nearby_compare(sel, condition);
    bool swaps = false;
    if (compare && tests_zero(compare)) {
        condition = compare->src[0];
        swaps = compare->cond == HD_EQ;
    } else if (compare && is_inverted(compare)) {
        condition = fresh(sel);
        select_direct_compare(sel, condition, compare);
        swaps = true;
    }
    emit(sel, IR3_SEL_B32, 0, I->dst[0], swaps ? y : x, condition, swaps ? x : y);
}

void hd_ir3_select_branch(selector *sel, hd_instr *I)
{
    hd_ref p0 = hd_reg(HD_FILE_PRED, 0, 1), condition = hd_fold_nots(sel->f, I->src[0]);
    bool inverted = condition.inv;
    condition = hd_plain(condition);
    const hd_instr *compare = nearby_compare(sel, condition), *def;
    if (compare && tests_zero(compare) && fits(sel, compare->src[0], 1)) {
        inverted ^= compare->cond == HD_EQ;
        condition = compare->src[0];
        compare = NULL;
    }
    if (compare) {
        select_direct_compare(sel, p0, compare);
        inverted ^= is_inverted(compare);
    } else if ((def = hd_foldable(&sel->base, condition, HD_OP_AND))) {
        emit(sel, IR3_AND_B, 0, p0, def->src[0], def->src[1]);
    } else if ((def = hd_foldable(&sel->base, condition, HD_OP_OR))) {
        emit(sel, IR3_OR_B, 0, p0, def->src[0], def->src[1]);
    } else {
        emit(sel, IR3_CMPS_S, hd_put_bits(IR3_NE, IR3_COND), p0, condition, hd_imm(0));
    }
    I->src[0] = inverted ? hd_inv(p0) : p0;
}
