/* Integers and bits. There is no carry and no 32-bit multiplier. */
#include "select.h"

static const hd_instr *foldable(const selector *s, hd_ref r, unsigned op)
{
    return hd_foldable(&s->base, r, op);
}

static bool in_register(const selector *s, hd_ref r)
{
    return hd_ir3_source(s, r).kind == HD_SSA;
}

/* ---- Products ---- */

/* An instruction that reads only the low half needs no mask. */
static hd_ref low_half(const selector *s, hd_ref r)
{
    const hd_instr *mask = hd_def_if(s->f, r, HD_OP_AND);
    return mask && hd_is_imm(mask->src[1], 0xffff) ? mask->src[0] : r;
}

/* MUL_U24 or MUL_S24 if one of them gives this product, else 0. */
static unsigned short_product(const selector *s, const hd_instr *mul)
{
    if (fits(s, mul->src[0], 24) && fits(s, mul->src[1], 24))
        return IR3_MUL_U24;
    return hd_fits_signed(s->known, mul->src[0], 24) && hd_fits_signed(s->known, mul->src[1], 24)
               ? IR3_MUL_S24
               : 0;
}

/* mull.u multiplies the low halves, and each madsh.m16 adds one low half times a high one. */
static void select_multiply(selector *s, const hd_instr *I)
{
    hd_ref x = I->src[0], y = I->src[1];
    if (fits(s, x, 16)) {
        x = I->src[1];
        y = I->src[0];
    }
    if (fits(s, x, 16) && fits(s, y, 16)) {
        emit(s, IR3_MULL_U, 0, I->dst[0], low_half(s, x), low_half(s, y));
    } else if (short_product(s, I)) {
        emit(s, short_product(s, I), 0, I->dst[0], x, y);
    } else if (fits(s, y, 16)) {
        y = low_half(s, y);
        emit(s, IR3_MADSH_M16, 0, I->dst[0], y, x, compute(s, IR3_MULL_U, y, x));
    } else {
        hd_ref sum = compute(s, IR3_MADSH_M16, y, x, compute(s, IR3_MULL_U, x, y));
        emit(s, IR3_MADSH_M16, 0, I->dst[0], x, y, sum);
    }
}

/* ---- Sums ---- */

static void add_three(selector *s, hd_ref dst, hd_ref x, hd_ref y, hd_ref z)
{
    if (hd_is_imm(x, 0) || hd_is_imm(y, 0))
        emit(s, IR3_ADD_U, 0, dst, hd_is_imm(x, 0) ? y : x, z);
    else if (!hd_ir3_is_a7xx(s->f))
        emit(s, IR3_ADD_U, 0, dst, compute(s, IR3_ADD_U, x, y), z);
    else if (in_register(s, x) || in_register(s, y))
        emit(s, IR3_SAD_S32, 0, dst, x, y, z);
    else
        emit(s, IR3_SAD_S32, 0, dst, x, z, y);
}

static void select_add(selector *s, const hd_instr *I)
{
    for (int i = 0; i < 2; i++) {
        const hd_instr *mul = foldable(s, I->src[i], HD_OP_MUL);
        if (mul && short_product(s, mul)) {
            unsigned op = short_product(s, mul) == IR3_MUL_U24 ? IR3_MAD_U24 : IR3_MAD_S24;
            emit(s, op, 0, I->dst[0], mul->src[0], mul->src[1], I->src[!i]);
            return;
        }
    }
    for (int i = 0; i < 2 && hd_ir3_is_a7xx(s->f); i++) {
        const hd_instr *add = foldable(s, I->src[i], HD_OP_ADD);
        if (add) {
            add_three(s, I->dst[0], add->src[0], add->src[1], I->src[!i]);
            return;
        }
    }
    emit(s, IR3_ADD_U, 0, I->dst[0], I->src[0], I->src[1]);
}

static void add_pairs(selector *s, hd_ref dst, const hd_ref *x, const hd_ref *y)
{
    hd_ref low = hd_is_imm(x[0], 0) ? y[0] : x[0], high = fresh(s);
    if (hd_is_imm(x[0], 0) || hd_is_imm(y[0], 0)) {
        emit(s, IR3_ADD_U, 0, high, x[1], y[1]);
    } else {
        low = compute(s, IR3_ADD_U, x[0], y[0]);
        /* Either addend shows the carry; a constant one keeps no register alive. */
        hd_ref carry = fresh(s), addend = x[0].kind == HD_SSA ? y[0] : x[0];
        emit(s, IR3_CMPS_U, hd_put_bits(IR3_LT, IR3_COND), carry, low, addend);
        if (hd_is_imm(x[1], 0) && hd_is_imm(y[1], 0))
            high = carry;
        else
            add_three(s, high, x[1], y[1], carry);
    }
    hd_build(s->b, HD_OP_COLLECT, &dst, 1, HD_REFS(low, high));
}

static void select_wide_add(selector *s, const hd_instr *I)
{
    hd_ref x[2], y[2];
    hd_ir3_words(s, I->src[I->num_srcs - 1], y);
    if (I->op == HD_OP_ADD) {
        hd_ir3_words(s, I->src[0], x);
    } else {
        unsigned shift = hd_ir3_index_shift(I);
        unsigned extend = I->op == HD_OP_SMAD_WIDE ? IR3_ASHR_B : IR3_SHR_B;
        x[0] = compute(s, IR3_SHL_B, I->src[0], hd_imm(shift));
        x[1] = fits(s, I->src[0], 32 - shift) ? hd_imm(0)
                                              : compute(s, extend, I->src[0], hd_imm(32 - shift));
    }
    add_pairs(s, I->dst[0], x, y);
}

/* ---- Bits ---- */

/* Whether shrg and its kin read it without a move. */
static bool suits_three(const selector *s, hd_ref r)
{
    return in_register(s, r) || (r.kind == HD_IMM && r.value <= 4095);
}

/* (x >> n) | y and its kin are one instruction. */
static bool select_fused_logic(selector *s, const hd_instr *I, hd_ref inner, hd_ref y)
{
    bool is_or = I->op == HD_OP_OR;
    const hd_instr *def = hd_def(s->f, inner);
    if (!def || !foldable(s, inner, def->op) || !suits_three(s, y))
        return false;
    unsigned op = def->op == HD_OP_LSHR           ? (is_or ? IR3_SHRG : IR3_SHRM)
                  : def->op == HD_OP_SHL          ? (is_or ? IR3_SHLG : IR3_SHLM)
                  : def->op == HD_OP_AND && is_or ? IR3_ANDG
                                                  : 0;
    if (!op || !in_register(s, def->src[0]) || !suits_three(s, def->src[1]) ||
        hd_def_if(s->f, def->src[0], HD_OP_NOT) || hd_def_if(s->f, def->src[1], HD_OP_NOT))
        return false;
    emit(s, op, 0, I->dst[0], def->src[1], def->src[0], y);
    return true;
}

static void select_logic(selector *s, const hd_instr *I, unsigned op)
{
    hd_ref x[2] = {I->src[0], I->src[1]};
    if (op != IR3_XOR_B &&
        (select_fused_logic(s, I, x[0], x[1]) || select_fused_logic(s, I, x[1], x[0])))
        return;
    for (int i = 0; i < 2; i++) {
        /* A boolean stays 0 or 1 only if the other source masks the inverted bits. */
        const hd_instr *not = hd_def_if(s->f, x[i], HD_OP_NOT);
        if (not && (I->type != HD_BOOL || (op == IR3_AND_B && !x[!i].inv)))
            x[i] = hd_inv(not->src[0]);
    }
    emit(s, op, 0, I->dst[0], x[0], x[1]);
}

static void select_funnel(selector *s, const hd_instr *I)
{
    unsigned count = I->src[2].value % 32;
    if (count == 0)
        define_as(s, I->dst[0], I->src[1]);
    else
        emit(s, IR3_SHRG, 0, I->dst[0], hd_imm(count), I->src[1],
             compute(s, IR3_SHL_B, I->src[0], hd_imm(32 - count)));
}

/* clz.b gives -1 for zero. */
static void count_leading_zeros(selector *s, hd_ref dst, hd_ref x)
{
    emit(s, IR3_MIN_U, 0, dst, compute(s, IR3_CLZ_B, x), hd_imm(32));
}

/* cbits.b is known to work only on half registers. */
static void count_ones(selector *s, hd_ref dst, hd_ref x)
{
    hd_ref low = compute(s, IR3_CBITS_B, hd_ir3_half(x));
    if (fits(s, x, 16)) {
        define_as(s, dst, low);
        return;
    }
    hd_ref high = compute(s, IR3_SHR_B, x, hd_imm(16));
    emit(s, IR3_ADD_U, 0, dst, low, compute(s, IR3_CBITS_B, hd_ir3_half(high)));
}

bool hd_ir3_select_integer(selector *s, const hd_instr *I)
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
    case HD_OP_SMAD_WIDE: (I->type == HD_I64 ? select_wide_add : select_add)(s, I); break;
    case HD_OP_MUL: select_multiply(s, I); break;
    case HD_OP_AND: select_logic(s, I, IR3_AND_B); break;
    case HD_OP_OR: select_logic(s, I, IR3_OR_B); break;
    case HD_OP_XOR: select_logic(s, I, IR3_XOR_B); break;
    case HD_OP_NOT:
        emit(s, IR3_XOR_B, 0, I->dst[0], I->src[0], hd_imm(I->type == HD_BOOL ? 1 : UINT32_MAX));
        break;
    case HD_OP_FSHR: select_funnel(s, I); break;
    case HD_OP_CTLZ: count_leading_zeros(s, I->dst[0], I->src[0]); break;
    case HD_OP_CTTZ: count_leading_zeros(s, I->dst[0], compute(s, IR3_BFREV_B, I->src[0])); break;
    case HD_OP_CTPOP: count_ones(s, I->dst[0], I->src[0]); break;
    case HD_OP_BITREV: emit(s, IR3_BFREV_B, 0, I->dst[0], I->src[0]); break;
    default:
        if (!binary[I->op])
            return false;
        if (hd_match_abs(s->f, I, &x))
            emit(s, IR3_ABSNEG_S, 0, I->dst[0], hd_abs(x));
        else
            emit(s, binary[I->op], 0, I->dst[0], I->src[0], I->src[1]);
    }
    return true;
}
