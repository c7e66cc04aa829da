/* Integers and bits. There is no carry and no 32-bit multiplier. */
#include "select.h"

static const hd_instr *foldable(const selector *sel, hd_ref r, unsigned op)
{
    return hd_foldable(&sel->base, r, op);
}

static bool in_register(const selector *sel, hd_ref r)
{
    return hd_ir3_source(sel, r).kind == HD_SSA;
}

/* ---- Products ---- */

/* An instruction that reads only the low half needs no mask. */
static hd_ref low_half(const selector *sel, hd_ref r)
{
    const hd_instr *mask = hd_def_if(sel->f, r, HD_OP_AND);
    return mask && hd_is_imm(mask->src[1], 0xffff) ? mask->src[0] : r;
}

/* MUL_U24 or MUL_S24 if one of them gives this product, else 0. */
static unsigned short_product(const selector *sel, const hd_instr *mul)
{
    if (fits(sel, mul->src[0], 24) && fits(sel, mul->src[1], 24))
        return IR3_MUL_U24;
    return hd_fits_signed(sel->known, mul->src[0], 24) &&
                   hd_fits_signed(sel->known, mul->src[1], 24)
               ? IR3_MUL_S24
               : 0;
}

/* mull.u multiplies the low halves, and each madsh.m16 adds one low half times a high one. */
static void select_multiply(selector *sel, const hd_instr *I)
{
    hd_ref x = I->src[0], y = I->src[1];
    if (fits(sel, x, 16)) {
        x = I->src[1];
        y = I->src[0];
    }
    if (fits(sel, x, 16) && fits(sel, y, 16)) {
        emit(sel, IR3_MULL_U, 0, I->dst[0], low_half(sel, x), low_half(sel, y));
    } else if (short_product(sel, I)) {
        emit(sel, short_product(sel, I), 0, I->dst[0], x, y);
    } else if (fits(sel, y, 16)) {
        y = low_half(sel, y);
        emit(sel, IR3_MADSH_M16, 0, I->dst[0], y, x, compute(sel, IR3_MULL_U, y, x));
    } else {
        hd_ref sum = compute(sel, IR3_MADSH_M16, y, x, compute(sel, IR3_MULL_U, x, y));
        emit(sel, IR3_MADSH_M16, 0, I->dst[0], x, y, sum);
    }
}

/* ---- Sums ---- */

/* Only the a740 has the three-source sum. */
static void add_three(selector *sel, hd_ref dst, hd_ref x, hd_ref y, hd_ref z)
{
    if (hd_is_imm(x, 0) || hd_is_imm(y, 0))
        emit(sel, IR3_ADD_U, 0, dst, hd_is_imm(x, 0) ? y : x, z);
    else if (!hd_ir3_is_a7xx(sel->f))
        emit(sel, IR3_ADD_U, 0, dst, compute(sel, IR3_ADD_U, x, y), z);
    else if (in_register(sel, x) || in_register(sel, y))
        emit(sel, IR3_SAD_S32, 0, dst, x, y, z);
    else
        emit(sel, IR3_SAD_S32, 0, dst, x, z, y);
}

static void select_add(selector *sel, const hd_instr *I)
{
    for (int i = 0; i < 2; i++) {
        const hd_instr *mul = foldable(sel, I->src[i], HD_OP_MUL);
        if (mul && short_product(sel, mul)) {
            unsigned op = short_product(sel, mul) == IR3_MUL_U24 ? IR3_MAD_U24 : IR3_MAD_S24;
            emit(sel, op, 0, I->dst[0], mul->src[0], mul->src[1], I->src[!i]);
            return;
        }
    }
    for (int i = 0; i < 2 && hd_ir3_is_a7xx(sel->f); i++) {
        const hd_instr *add = foldable(sel, I->src[i], HD_OP_ADD);
        if (add) {
            add_three(sel, I->dst[0], add->src[0], add->src[1], I->src[!i]);
            return;
        }
    }
    emit(sel, IR3_ADD_U, 0, I->dst[0], I->src[0], I->src[1]);
}

static void add_pairs(selector *sel, hd_ref dst, const hd_ref *x, const hd_ref *y)
{
    hd_ref low = hd_is_imm(x[0], 0) ? y[0] : x[0], high = fresh(sel);
    if (hd_is_imm(x[0], 0) || hd_is_imm(y[0], 0)) {
        emit(sel, IR3_ADD_U, 0, high, x[1], y[1]);
    } else {
        low = compute(sel, IR3_ADD_U, x[0], y[0]);
        /* Either addend shows the carry; a constant one keeps no register alive. */
        hd_ref carry = fresh(sel), addend = x[0].kind == HD_SSA ? y[0] : x[0];
        emit(sel, IR3_CMPS_U, hd_put_bits(IR3_LT, IR3_COND), carry, low, addend);
        if (hd_is_imm(x[1], 0) && hd_is_imm(y[1], 0))
            high = carry;
        else
            add_three(sel, high, x[1], y[1], carry);
    }
    hd_build(sel->b, HD_OP_COLLECT, &dst, 1, HD_REFS(low, high));
}

/* An `add`, or a wide multiply-add whose factor is a power of two. */
static void select_wide_add(selector *sel, const hd_instr *I)
{
    hd_ref x[2], y[2];
    hd_ir3_words(sel, I->src[I->num_srcs - 1], y);
    if (I->op == HD_OP_ADD) {
        hd_ir3_words(sel, I->src[0], x);
    } else {
        unsigned shift = hd_ir3_index_shift(I);
        unsigned extend = I->op == HD_OP_SMAD_WIDE ? IR3_ASHR_B : IR3_SHR_B;
        x[0] = compute(sel, IR3_SHL_B, I->src[0], hd_imm(shift));
        x[1] = fits(sel, I->src[0], 32 - shift)
                   ? hd_imm(0)
                   : compute(sel, extend, I->src[0], hd_imm(32 - shift));
    }
    add_pairs(sel, I->dst[0], x, y);
}

/* ---- Bits ---- */

/* Whether shrg and its kin read it without a move. */
static bool suits_three(const selector *sel, hd_ref r)
{
    return in_register(sel, r) || (r.kind == HD_IMM && r.value <= IR3_MAX_THREE_IMMEDIATE);
}

/* The one instruction for (a inner b) outer c, such as (x >> n) | y; or 0. */
static unsigned fused_logic(unsigned inner, unsigned outer)
{
    switch (inner) {
    case HD_OP_LSHR: return outer == HD_OP_OR ? IR3_SHRG : IR3_SHRM;
    case HD_OP_SHL: return outer == HD_OP_OR ? IR3_SHLG : IR3_SHLM;
    case HD_OP_AND: return outer == HD_OP_OR ? IR3_ANDG : 0;
    default: return 0;
    }
}

static bool select_fused_logic(selector *sel, const hd_instr *I, hd_ref inner, hd_ref y)
{
    const hd_instr *def = hd_def(sel->f, inner);
    unsigned op = def ? fused_logic(def->op, I->op) : 0;
    if (!op || !foldable(sel, inner, def->op) || !suits_three(sel, y) ||
        !in_register(sel, def->src[0]) || !suits_three(sel, def->src[1]) ||
        hd_def_if(sel->f, def->src[0], HD_OP_NOT) || hd_def_if(sel->f, def->src[1], HD_OP_NOT))
        return false;
    emit(sel, op, 0, I->dst[0], def->src[1], def->src[0], y);
    return true;
}

static void select_logic(selector *sel, const hd_instr *I, unsigned op)
{
    hd_ref x[2] = {I->src[0], I->src[1]};
    if (op != IR3_XOR_B &&
        (select_fused_logic(sel, I, x[0], x[1]) || select_fused_logic(sel, I, x[1], x[0])))
        return;
    for (int i = 0; i < 2; i++) {
        /* A boolean stays 0 or 1 only if the other source masks the inverted bits. */
        const hd_instr *inversion = hd_def_if(sel->f, x[i], HD_OP_NOT);
        if (inversion && (I->type != HD_BOOL || (op == IR3_AND_B && !x[!i].inv)))
            x[i] = hd_inv(inversion->src[0]);
    }
    emit(sel, op, 0, I->dst[0], x[0], x[1]);
}

static void select_funnel(selector *sel, const hd_instr *I)
{
    unsigned count = I->src[2].value % 32;
    if (count == 0)
        define_as(sel, I->dst[0], I->src[1]);
    else
        emit(sel, IR3_SHRG, 0, I->dst[0], hd_imm(count), I->src[1],
             compute(sel, IR3_SHL_B, I->src[0], hd_imm(32 - count)));
}

/* clz.b gives -1 for zero. */
static void count_leading_zeros(selector *sel, hd_ref dst, hd_ref x)
{
    emit(sel, IR3_MIN_U, 0, dst, compute(sel, IR3_CLZ_B, x), hd_imm(32));
}

/* cbits.b is known to work only on half registers. */
static void count_ones(selector *sel, hd_ref dst, hd_ref x)
{
    hd_ref low = compute(sel, IR3_CBITS_B, hd_ir3_half(x));
    if (fits(sel, x, 16)) {
        define_as(sel, dst, low);
        return;
    }
    hd_ref high = compute(sel, IR3_SHR_B, x, hd_imm(16));
    emit(sel, IR3_ADD_U, 0, dst, low, compute(sel, IR3_CBITS_B, hd_ir3_half(high)));
}

void hd_ir3_select_integer(selector *sel, const hd_instr *I)
{
    static const uint16_t binary[HD_OP_TARGET] = {
        [HD_OP_SUB] = IR3_SUB_U,  [HD_OP_UMIN] = IR3_MIN_U,  [HD_OP_UMAX] = IR3_MAX_U,
        [HD_OP_SMIN] = IR3_MIN_S, [HD_OP_SMAX] = IR3_MAX_S,  [HD_OP_SHL] = IR3_SHL_B,
        [HD_OP_LSHR] = IR3_SHR_B, [HD_OP_ASHR] = IR3_ASHR_B,
    };
    hd_ref x;
    switch (I->op) {
    case HD_OP_ADD:
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE: (I->type == HD_I64 ? select_wide_add : select_add)(sel, I); break;
    case HD_OP_MUL: select_multiply(sel, I); break;
    case HD_OP_AND: select_logic(sel, I, IR3_AND_B); break;
    case HD_OP_OR: select_logic(sel, I, IR3_OR_B); break;
    case HD_OP_XOR: select_logic(sel, I, IR3_XOR_B); break;
    case HD_OP_NOT:
        emit(sel, IR3_XOR_B, 0, I->dst[0], I->src[0], hd_imm(I->type == HD_BOOL ? 1 : UINT32_MAX));
        break;
    case HD_OP_FSHR: select_funnel(sel, I); break;
    case HD_OP_CTLZ: count_leading_zeros(sel, I->dst[0], I->src[0]); break;
    case HD_OP_CTTZ:
        count_leading_zeros(sel, I->dst[0], compute(sel, IR3_BFREV_B, I->src[0]));
        break;
    case HD_OP_CTPOP: count_ones(sel, I->dst[0], I->src[0]); break;
    case HD_OP_BITREV: emit(sel, IR3_BFREV_B, 0, I->dst[0], I->src[0]); break;
    default:
        if (hd_match_abs(sel->f, I, &x))
            emit(sel, IR3_ABSNEG_S, 0, I->dst[0], hd_abs(x));
        else
            emit(sel, binary[I->op], 0, I->dst[0], I->src[0], I->src[1]);
    }
}
