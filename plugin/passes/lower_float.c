/* Float operations from simpler ones, and f16 by way of f32. */
#include "lower.h"

#include <math.h>

hd_ref hd_power_of_two(hd_builder *b, hd_type type, hd_ref exponent)
{
    hd_float_format format = hd_format_of(type);
    hd_ref top = IMM(SHL, IMM(ADD, exponent, format.bias), format.fraction_bits % 32);
    return type == HD_F64 ? hd_pair(b, hd_imm(0), top) : top;
}

static hd_ref change_sign(hd_builder *b, unsigned op, hd_type type, hd_ref x)
{
    uint64_t sign = hd_float_bits(type, -0.0);
    type = hd_bits_type(type);
    return op == HD_OP_FNEG ? OP(XOR, x, hd_imm_of(b, type, sign))
                            : OP(AND, x, hd_imm_of(b, type, sign - 1));
}

/* An f32 has over twice the precision of an f16, so rounding twice is harmless for all but fma. */
static hd_ref by_way_of_f32(hd_builder *b, const hd_instr *I)
{
    hd_ref srcs[3] = {0}, result;
    hd_foreach_src(I, s) {
        bool is_half = hd_generic_ops[I->op].srcs[s] == 't';
        srcs[s] = is_half ? hd_convert(b, HD_OP_F2F, HD_F32, HD_F16, I->src[s]) : I->src[s];
    }
    if (I->op == HD_OP_CMP)
        return hd_cmp(b, I->cond, HD_F32, srcs[0], srcs[1]);
    if (I->op == HD_OP_FMA) {
        result = hd_add_to_odd(b, hd_op(b, HD_OP_FMUL, HD_F32, srcs[0], srcs[1]), srcs[2]);
    } else {
        result = hd_op_n(b, I->op, HD_F32, srcs, I->num_srcs);
        hd_def(b->f, result)->flags = I->flags & (HD_LOOSE | HD_AFN);
    }
    return hd_convert(b, HD_OP_F2F, HD_F16, HD_F32, result);
}

/* Equal operands differ at most in the sign of a zero, which `and` and `or` settle. */
static hd_ref min_or_max(hd_builder *b, const hd_instr *I)
{
    hd_type type = I->type;
    hd_ref x = I->src[0], y = I->src[1];
    bool is_min = I->op == HD_OP_FMIN;
    hd_ref x_wins = hd_cmp(b, is_min ? HD_LT : HD_GT, type, x, y);

    if (!(I->flags & HD_NNAN))
        x_wins = hd_logic(b, HD_OP_OR, x_wins, IS_NAN(y));
    hd_ref result = hd_select(b, x_wins, x, y);
    if (I->flags & HD_NSZ)
        return result;
    hd_ref merged = hd_op(b, is_min ? HD_OP_OR : HD_OP_AND, hd_bits_type(type), x, y);
    return hd_select(b, CMP(EQ, x, y), merged, result);
}

/* Adding a number whose last place is 1 rounds to a whole one. */
static hd_ref round_to_whole(hd_builder *b, unsigned op, hd_type type, hd_ref x)
{
    hd_ref whole, size = OP(FABS, x);
    if (op == HD_OP_RINT) {
        hd_ref large = FLOAT(ldexp(1, hd_format_of(type).fraction_bits));
        whole = OP(FSUB, OP(FADD, size, large), large);
        whole = hd_select(b, CMP(LT, size, large), whole, size);
    } else {
        hd_ref from = op == HD_OP_TRUNC ? size : x, nearest = OP(RINT, from);
        hd_ref moved = OP(FADD, nearest, FLOAT(op == HD_OP_CEIL ? 1 : -1));
        whole = hd_select(b, hd_cmp(b, op == HD_OP_CEIL ? HD_LT : HD_GT, type, nearest, from),
                          moved, nearest);
    }
    return hd_copysign(b, type, whole, x);
}

/* Three factors span the whole range. The largest comes last, so only one product is rounded. */
static hd_ref scale(hd_builder *b, hd_type type, hd_ref x, hd_ref n)
{
    int bias = hd_format_of(type).bias;
    hd_ref steps[3];
    for (unsigned i = 0; i < HD_COUNT(steps); i++) {
        steps[i] = IMM(SMIN, IMM(SMAX, n, 1 - bias), bias);
        n = INT(SUB, n, steps[i]);
    }
    for (unsigned i = HD_COUNT(steps); i--;)
        if (!i || !hd_is_imm(steps[i], 0))
            x = OP(FMUL, x, hd_power_of_two(b, type, steps[i]));
    return x;
}

/* Long division: the step doubles until it is over half of the rest, and halves on the way back.
 * Every subtraction is exact. */
static hd_ref exact_remainder(hd_builder *b, hd_type type, hd_ref x, hd_ref y)
{
    hd_ref size = OP(FABS, x), unit = OP(FABS, y);
    hd_ref valid = CMP(LT, size, FLOAT(INFINITY));
    valid = hd_logic(b, HD_OP_AND, valid, CMP(GT, unit, FLOAT(0)));
    size = hd_select(b, valid, size, FLOAT(NAN));

    hd_construct loop = hd_begin_loop(b);
    hd_ref rest = hd_loop_value(&loop, size), step = hd_loop_value(&loop, unit);
    hd_ref doubled = OP(FADD, step, step), grows = CMP(LE, doubled, rest);
    hd_ref keeps = hd_logic(b, HD_OP_OR, grows, CMP(ULT, rest, step));
    hd_ref next_rest = hd_select(b, keeps, rest, OP(FSUB, rest, step));
    hd_ref next_step = hd_select(b, grows, doubled, OP(FMUL, step, FLOAT(0.5)));
    hd_end_loop(b, &loop, CMP(GE, next_rest, unit));
    hd_set_next(b->f, rest, next_rest);
    hd_set_next(b->f, step, next_step);
    return hd_copysign(b, type, next_rest, x);
}

hd_ref hd_lower_float(hd_builder *b, const hd_instr *I)
{
    hd_type type = I->type;
    const hd_ref *src = I->src;

    if (I->op == HD_OP_FNEG || I->op == HD_OP_FABS)
        return change_sign(b, I->op, type, src[0]);
    if (I->op == HD_OP_FMULADD)
        return hd_has_native(b->f, HD_OP_FMA, type) ? OP(FMA, src[0], src[1], src[2])
                                                    : OP(FADD, OP(FMUL, src[0], src[1]), src[2]);
    if (I->op == HD_OP_FSUB && hd_has_native(b->f, HD_OP_FADD, type))
        return OP(FADD, src[0], OP(FNEG, src[1]));
    if (type == HD_F16)
        return by_way_of_f32(b, I);

    switch (I->op) {
    case HD_OP_FMUL:
        return hd_has_native(b->f, HD_OP_FMA, type) ? OP(FMA, src[0], src[1], FLOAT(-0.0))
                                                    : hd_none();
    case HD_OP_FMA: return hd_lower_fma(b, I);
    case HD_OP_FDIV: return hd_lower_fdiv(b, I);
    case HD_OP_FREM: return exact_remainder(b, type, src[0], src[1]);
    case HD_OP_FSQRT: return hd_lower_fsqrt(b, I);
    case HD_OP_FMIN:
    case HD_OP_FMAX: return min_or_max(b, I);
    case HD_OP_FLOOR ... HD_OP_RINT: return round_to_whole(b, I->op, type, src[0]);
    case HD_OP_LDEXP: return scale(b, type, src[0], src[1]);
    case HD_OP_SQRT: return OP(RCP, OP(RSQ, src[0]));
    default: return hd_none();
    }
}
