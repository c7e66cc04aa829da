/* Division, square root and fused multiply-add, correctly rounded and without branches.
 *
 * An estimate is refined until it is one of the two floats around the answer. Exact residuals then
 * choose between it and its neighbour, so the result does not depend on the last bits of a
 * particular chip's rcp or rsq. Where there is no fma the residuals come from Dekker's product. */
#include "lower.h"

#include <float.h>
#include <math.h>

enum { F32_EXPONENT = 0x7f800000, F32_ONE = 0x3f800000 };
enum { NOT_FINITE = 255 }; /* in the exponent field of an f32 */

static bool has_fma(const hd_builder *b, hd_type type)
{
    return hd_has_native(b->f, HD_OP_FMA, type);
}

/* z - x * y for an f32 z that is close to the product, from halves of 12 bits. */
static hd_ref residual_by_halves(hd_builder *b, hd_ref x, hd_ref y, hd_ref z)
{
    const hd_type type = HD_F32;
    hd_ref xs[2] = {IMM(AND, x, ~0xfffu)}, ys[2] = {IMM(AND, y, ~0xfffu)};
    xs[1] = OP(FSUB, x, xs[0]);
    ys[1] = OP(FSUB, y, ys[0]);
    for (unsigned i = 0; i < 4; i++)
        z = OP(FMULADD, OP(FNEG, xs[i / 2]), ys[i % 2], z);
    return z;
}

static hd_ref residual(hd_builder *b, hd_type type, hd_ref x, hd_ref y, hd_ref z)
{
    return has_fma(b, type) ? OP(FMA, OP(FNEG, x), y, z) : residual_by_halves(b, x, y, z);
}

static hd_ref multiply_add(hd_builder *b, hd_type type, hd_ref x, hd_ref y, hd_ref z)
{
    return hd_op(b, has_fma(b, type) ? HD_OP_FMA : HD_OP_FMULADD, type, x, y, z);
}

/* The float next to a positive x, downwards if `direction` has its sign bit set. */
static hd_ref neighbour(hd_builder *b, hd_type type, hd_ref x, hd_ref direction)
{
    hd_ref down = IMM(ASHR, hd_word(b, direction, direction.size - 1), 31), step = IMM(OR, down, 1);
    return hd_op(b, HD_OP_ADD, hd_bits_type(type), x,
                 type == HD_F64 ? hd_pair(b, step, down) : step);
}

static hd_ref exponent_field(hd_builder *b, hd_ref x)
{
    return hd_bit_field(b, x, 23, 8, false);
}

/* With its sign, between 1 and 2. */
static hd_ref significand_of(hd_builder *b, hd_ref x)
{
    return IMM(OR, IMM(AND, x, ~(uint32_t)F32_EXPONENT), F32_ONE);
}

static hd_ref are_normal(hd_builder *b, hd_ref x_exponent, hd_ref y_exponent)
{
    hd_ref x = IMM(SUB, x_exponent, 1);
    return hd_test_imm(b, HD_ULT, INT(UMAX, x, IMM(SUB, y_exponent, 1)), NOT_FINITE - 1);
}

/* ---- Division ---- */

/* 1 / y as two factors that pull the same way: a power of two near its root, and the rest. Neither
 * is denormal, and a product overflows or underflows at the first only if it would after both. */
typedef struct inverse {
    hd_ref scale, rest;
} inverse;

static inverse invert(hd_builder *b, hd_type type, hd_ref y)
{
    hd_float_format format = hd_format_of(type);
    unsigned shift = format.fraction_bits % 32;
    hd_ref half = IMM(LSHR, hd_word(b, y, y.size - 1), 1);
    hd_ref top = INT(SUB, hd_imm((format.bias + format.bias / 2) << shift),
                     IMM(AND, half, format.bias << shift));

    inverse i = {.scale = type == HD_F64 ? hd_pair(b, hd_imm(0), top) : top};
    y = OP(FMUL, y, i.scale);
    i.rest = OP(RCP, y);
    if (type == HD_F64) {
        hd_ref error = residual(b, type, y, i.rest, FLOAT(1));
        hd_ref refined = OP(FMA, i.rest, error, i.rest);
        i.rest = hd_select(b, IS_NAN(error), i.rest, refined);
    }
    return i;
}

static hd_ref divide_loosely(hd_builder *b, hd_ref x, hd_ref y)
{
    const hd_type type = HD_F32;
    bool may_flush = b->f->kernel.flush_denormals || b->f->target->flushes_denormals;
    if (may_flush && hd_is_imm(x, F32_ONE))
        return OP(RCP, y);
    inverse i = invert(b, type, y);
    return OP(FMUL, hd_is_imm(x, F32_ONE) ? i.scale : OP(FMUL, x, i.scale), i.rest);
}

/* Of positive numbers, given a quotient that is off by less than one place. */
static hd_ref round_quotient(hd_builder *b, hd_type type, hd_ref x, hd_ref y, hd_ref quotient)
{
    hd_ref error = residual(b, type, quotient, y, x), other = neighbour(b, type, quotient, error);
    hd_ref other_error = multiply_add(b, type, OP(FSUB, quotient, other), y, error);

    /* Denormal results can tie. An odd one then loses, because its error is made one place more. */
    hd_type bits = hd_bits_type(type);
    error = hd_op(b, HD_OP_ADD, bits, error,
                  hd_op(b, HD_OP_AND, bits, quotient, hd_imm_of(b, bits, 1)));
    other_error = OP(FABS, other_error);
    return hd_select(b, CMP(LT, other_error, OP(FABS, error)), other, quotient);
}

/* The quotient stays at its true size, so that a denormal one is rounded once. Both operands are
 * scaled up where the residual would underflow. */
static hd_ref divide_with_fma(hd_builder *b, hd_type type, hd_ref x, hd_ref y)
{
    bool is_double = type == HD_F64;
    hd_ref tiny = CMP(LT, x, FLOAT(is_double ? 0x1p-900 : 0x1p-96));
    hd_ref one = FLOAT(1), scale = hd_select(b, tiny, FLOAT(is_double ? 0x1p200 : 0x1p64), one);
    x = OP(FMUL, x, scale);
    y = OP(FMUL, y, scale);

    inverse i = invert(b, type, y);
    hd_ref estimate = OP(FMUL, OP(FMUL, x, i.scale), i.rest),
           largest = FLOAT(is_double ? DBL_MAX : FLT_MAX);
    hd_ref finite = is_double ? hd_select(b, CMP(LT, estimate, largest), estimate, largest)
                              : OP(FMIN, estimate, largest);
    hd_ref quotient = OP(FMA, OP(FMUL, residual(b, type, finite, y, x), i.scale), i.rest, finite);
    quotient = round_quotient(b, type, x, y, quotient);
    return hd_select(b, CMP(EQ, y, FLOAT(INFINITY)), estimate, quotient);
}

/* For f32 without denormals: divides the significands. */
static hd_ref divide_by_parts(hd_builder *b, hd_ref x, hd_ref y)
{
    const hd_type type = HD_F32;
    hd_ref top = significand_of(b, x), bottom = significand_of(b, y), reciprocal = OP(RCP, bottom);
    hd_ref quotient = OP(FMUL, top, reciprocal);
    quotient = OP(FMULADD, residual(b, type, quotient, bottom, top), reciprocal, quotient);
    quotient = round_quotient(b, type, top, bottom, quotient);

    hd_ref x_exponent = exponent_field(b, x), y_exponent = exponent_field(b, y);
    quotient = OP(LDEXP, quotient, INT(SUB, x_exponent, y_exponent));
    hd_ref special = divide_loosely(b, x, y);
    return hd_select(b, are_normal(b, x_exponent, y_exponent), quotient, special);
}

/* The reciprocal of a constant divisor, if multiplying by it is close enough; or zero. */
static double constant_reciprocal(const hd_func *f, const hd_instr *I)
{
    union {
        uint64_t bits;
        double as_double;
        float as_float;
    } y;
    int exponent;
    if (!hd_constant(f, I->src[1], &y.bits))
        return 0;
    double reciprocal = I->type == HD_F64 ? 1 / y.as_double : 1 / y.as_float;
    bool is_exact = fabs(frexp(I->type == HD_F64 ? y.as_double : y.as_float, &exponent)) == 0.5;
    bool is_normal = I->type == HD_F64 ? isnormal(reciprocal) : isnormal((float)reciprocal);
    bool in_range = is_normal && exponent > 1 - hd_format_of(I->type).bias;
    return in_range && (is_exact || I->flags & (HD_LOOSE | HD_ARCP)) ? reciprocal : 0;
}

hd_ref hd_lower_fdiv(hd_builder *b, const hd_instr *I)
{
    hd_type type = I->type, bits = hd_bits_type(type);
    hd_ref x = I->src[0], y = I->src[1];
    double reciprocal = constant_reciprocal(b->f, I);

    if (reciprocal != 0)
        return OP(FMUL, x, FLOAT(reciprocal));
    if (type == HD_F32 && I->flags & HD_AFN)
        return hd_is_imm(x, F32_ONE) ? OP(RCP, y) : OP(FMUL, x, OP(RCP, y));
    if (type == HD_F32 && I->flags & HD_LOOSE)
        return divide_loosely(b, x, y);

    bool by_parts = type == HD_F32 && b->f->target->flushes_denormals;
    if (!by_parts && !has_fma(b, type))
        return hd_none();
    hd_ref sign = hd_op(b, HD_OP_XOR, bits, x, y);
    x = OP(FABS, x);
    y = OP(FABS, y);
    return hd_copysign(b, type,
                       by_parts ? divide_by_parts(b, x, y) : divide_with_fma(b, type, x, y), sign);
}

/* ---- Square root ---- */

/* Of a number far from both ends of the range. Tuckerman's test rounds it: the root is above the
 * middle of two neighbours exactly when x is above their product. */
static hd_ref exact_root(hd_builder *b, hd_type type, hd_ref x)
{
    hd_ref inverse_root = OP(RSQ, x), root = OP(FMUL, x, inverse_root);
    hd_ref half_inverse = OP(FMUL, inverse_root, FLOAT(0.5));
    if (type == HD_F64) {
        hd_ref error = residual(b, type, half_inverse, root, FLOAT(0.5));
        root = OP(FMA, root, error, root);
        half_inverse = OP(FMA, half_inverse, error, half_inverse);
    }
    root = multiply_add(b, type, residual(b, type, root, root, x), half_inverse, root);

    hd_ref error = residual(b, type, root, root, x), other = neighbour(b, type, root, error);
    hd_ref above = CMP(GT, multiply_add(b, type, OP(FSUB, root, other), root, error), FLOAT(0));
    return hd_select(b, hd_logic(b, HD_OP_XOR, above, CMP(LT, error, FLOAT(0))), other, root);
}

hd_ref hd_lower_fsqrt(hd_builder *b, const hd_instr *I)
{
    hd_type type = I->type;
    hd_ref x = I->src[0];
    if (type == HD_F32 && I->flags & (HD_AFN | HD_LOOSE))
        return I->flags & HD_AFN ? OP(SQRT, x) : hd_with_denormals(b, HD_OP_SQRT, x);
    if (type == HD_F64 && !has_fma(b, type))
        return hd_none();

    double up = type == HD_F64 ? 0x1p100 : 0x1p40;
    hd_ref small = CMP(LT, x, FLOAT(1)), quarter = FLOAT(0.25), two = FLOAT(2);
    x = OP(FMUL, x, hd_select(b, small, FLOAT(up * up), quarter));
    hd_ref root = exact_root(b, type, x);
    root = OP(FMUL, root, hd_select(b, small, FLOAT(1 / up), two));

    /* The zeros and plus infinity are their own roots. */
    return hd_select(b, CMP(EQ, x, OP(FMUL, OP(FABS, x), two)), x, root);
}

/* ---- Fused multiply-add, for f32 without denormals ---- */

/* Boldo and Melquiond, IEEE Transactions on Computers 2008: the two rounding errors are added with
 * rounding to odd. */
static hd_ref fuse(hd_builder *b, hd_ref x, hd_ref y, hd_ref z)
{
    const hd_type type = HD_F32;
    hd_ref product = OP(FMUL, x, y), product_error = OP(FNEG, residual_by_halves(b, x, y, product));
    hd_ref sum = OP(FADD, product, z);
    return OP(FADD, sum, hd_add_to_odd(b, hd_sum_error(b, sum, product, z), product_error));
}

/* It works at the scale where the factors are between 1 and 2. An addend that is far smaller only
 * breaks ties, so it may be raised; one that is far larger is the result. */
hd_ref hd_lower_fma(hd_builder *b, const hd_instr *I)
{
    enum { BIAS = 127, FAR = 60 };
    const hd_type type = HD_F32;
    hd_ref x = I->src[0], y = I->src[1], z = I->src[2];
    if (I->type != HD_F32 || !b->f->target->flushes_denormals)
        return hd_none();

    hd_ref x_exponent = exponent_field(b, x), y_exponent = exponent_field(b, y),
           z_exponent = exponent_field(b, z);
    hd_ref scale = IMM(SUB, INT(ADD, x_exponent, y_exponent), 2 * BIAS);
    hd_ref relative = INT(SUB, IMM(SUB, z_exponent, BIAS), scale);
    hd_ref addend = significand_of(b, z), is_zero = hd_test_imm(b, HD_EQ, z_exponent, 0);
    addend = OP(FMUL, addend, hd_power_of_two(b, type, IMM(SMAX, relative, -FAR)));
    addend = hd_select(b, is_zero, hd_imm(0), addend);
    hd_ref factor = significand_of(b, x);
    hd_ref result = OP(LDEXP, fuse(b, factor, significand_of(b, y), addend), scale);

    hd_ref dominates = hd_test_imm(b, HD_GT, hd_select(b, is_zero, hd_imm(0), relative), FAR);
    dominates = hd_logic(b, HD_OP_OR, dominates, hd_test_imm(b, HD_EQ, z_exponent, NOT_FINITE));
    result = hd_select(b, dominates, z, result);
    hd_ref special = OP(FMULADD, x, y, z);
    return hd_select(b, are_normal(b, x_exponent, y_exponent), result, special);
}
