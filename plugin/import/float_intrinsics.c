/* LLVM's float intrinsics that have an exact result. */
#include "importer.h"

#include <math.h>

static hd_float_format format_of(scalar x)
{
    return x.kind == BFLOAT ? (hd_float_format){7, 8, 127} : hd_format_of(im_float_type(x));
}

static scalar magnitude_bits(importer *im, scalar x)
{
    return im_binary_imm(im, HD_OP_AND, as_kind(x, INTEGER), (int64_t)hd_low_mask(x.bits - 1));
}

/* The variant is the opcode. */
scalar im_float_operation(importer *im, const call *c)
{
    im->fast_math = c->fast_math;
    return im_float_n(im, c->variant, c->arg, strlen(hd_generic_ops[c->variant].srcs));
}

scalar im_minimum(importer *im, unsigned op, scalar x, scalar y)
{
    hd_ref unordered = im_float_compare(im, HD_U, x, y);
    return im_select(im, unordered, im_float_constant(x, NAN), im_float(im, op, x, y));
}

static scalar minimum(importer *im, const call *c)
{
    return c->fast_math & HD_NNAN ? im_float_operation(im, c)
                                  : im_minimum(im, c->variant, c->arg[0], c->arg[1]);
}

static scalar with_sign(importer *im, scalar x, scalar sign)
{
    hd_type type = x.bits == 16 ? HD_F16 : im_float_type(x);
    hd_ref magnitude = im_use(im, x);
    return with_ref(x, hd_copysign(&im->b, type, magnitude, im_use(im, sign)));
}

static scalar copy_sign(importer *im, const call *c)
{
    return with_sign(im, c->arg[0], c->arg[1]);
}

/* The operation before it may not be joined with those after it. */
static scalar fence_arithmetic(importer *im, const call *c)
{
    hd_instr *def = hd_def(im->b.f, c->arg[0].ref);
    if (def)
        def->flags &= ~(HD_CONTRACT | HD_REASSOC);
    return c->arg[0];
}

static scalar make_canonical(importer *im, const call *c)
{
    return im_minimum(im, HD_OP_FMAX, c->arg[0], c->arg[0]);
}

/* Halves go away from zero. Just under a half is added, so that nothing below one is carried up. */
static scalar round_away(importer *im, const call *c)
{
    scalar x = c->arg[0], almost_half = im_float_constant(x, 0.5);
    almost_half.addend--;
    return im_float(im, HD_OP_TRUNC, im_float(im, HD_OP_FADD, x, with_sign(im, almost_half, x)));
}

static scalar round_to_integer(importer *im, const call *c)
{
    scalar whole = c->variant ? im_float(im, c->variant, c->arg[0]) : round_away(im, c);
    return im_convert(im, HD_OP_F2S, whole, c->result);
}

static scalar split_at_point(importer *im, const call *c)
{
    scalar x = c->arg[0], whole = im_float(im, HD_OP_TRUNC, x);
    if (c->field)
        return whole;
    hd_ref is_whole = im_float_compare(im, HD_EQ, x, whole);
    return with_sign(
        im, im_select(im, is_whole, im_float_constant(x, 0), im_float(im, HD_OP_FSUB, x, whole)),
        x);
}

static scalar scale(importer *im, const call *c)
{
    scalar n = c->arg[1];
    if (n.bits > 32)
        n = im_binary_imm(im, HD_OP_SMIN, im_binary_imm(im, HD_OP_SMAX, n, INT32_MIN), INT32_MAX);
    return im_float(im, HD_OP_LDEXP, c->arg[0], integer(32, im_word(im, n, WITH_SIGN)));
}

/* Field 0 is the fraction, and field 1 the exponent. */
scalar im_frexp(importer *im, const call *c)
{
    scalar x = c->arg[0], bits = magnitude_bits(im, x);
    hd_float_format format = format_of(x);
    int64_t one = (int64_t)1 << format.fraction_bits, infinity = (2 * format.bias + 1) * one;

    /* A denormal moves up until its leading one is where the hidden bit would be. */
    scalar shift =
        im_binary_imm(im, HD_OP_SUB, im_count_bits(im, HD_OP_CTLZ, bits), format.exponent_bits);
    shift = im_binary_imm(im, HD_OP_SMAX, shift, 0);
    scalar normal = im_binary(im, HD_OP_SHL, bits, im_resize(im, shift, x.bits, WITH_ZEROS));
    hd_ref is_special =
        im_compare_imm(im, HD_UGE, im_binary_imm(im, HD_OP_SUB, bits, 1), infinity - 1);

    if (!c->field) {
        scalar fraction = im_binary_imm(im, HD_OP_AND, normal, one - 1);
        fraction = im_binary_imm(im, HD_OP_OR, fraction, (format.bias - 1) * one);
        return im_select(im, is_special, x, with_sign(im, as_kind(fraction, x.kind), x));
    }
    scalar exponent =
        im_resize(im, im_binary_imm(im, HD_OP_LSHR, normal, format.fraction_bits), 32, WITH_ZEROS);
    exponent =
        im_binary_imm(im, HD_OP_SUB, im_binary(im, HD_OP_SUB, exponent, shift), format.bias - 1);
    return im_resize(im, im_select(im, is_special, im_constant(im, 32, 0), exponent),
                     c->result.bits, WITH_SIGN);
}

/* The classes of either sign, from zero to the quiet NaNs, are ranges of the magnitude's bits. */
enum { ZERO, DENORMAL, NORMAL, INFINITE, SIGNALLING, QUIET, NUM_CLASSES };

static hd_ref in_classes(importer *im, scalar x, unsigned classes)
{
    hd_float_format format = format_of(x);
    uint64_t one = (uint64_t)1 << format.fraction_bits, infinity = (2 * format.bias + 1) * one;
    const uint64_t first[] = {
        0, 1, one, infinity, infinity + 1, infinity + one / 2, infinity + one};
    hd_ref found = hd_bool(false);

    for (unsigned from = 0, to; from < NUM_CLASSES; from = to + 1) {
        for (to = from; classes >> to & 1;)
            to++;
        if (to == from)
            continue;
        scalar distance = im_binary_imm(im, HD_OP_SUB, magnitude_bits(im, x), (int64_t)first[from]);
        found = hd_logic(&im->b, HD_OP_OR, found,
                         im_compare_imm(im, HD_ULT, distance, (int64_t)(first[to] - first[from])));
    }
    return found;
}

/* The mask's bits are the two NaNs, then from minus infinity up to plus infinity. */
scalar im_float_class(importer *im, const call *c)
{
    scalar x = c->arg[0];
    unsigned mask = c->arg[1].addend;
    if (!is_constant(c->arg[1]))
        im_fail(im, "the mask of a class test must be a constant");

    unsigned nans = (mask & 3) << SIGNALLING;
    unsigned positive = nans | (mask >> 6 & 15), negative = nans;
    for (unsigned i = ZERO; i <= INFINITE; i++)
        negative |= (mask >> (5 - i) & 1) << i;
    hd_ref if_positive = in_classes(im, x, positive);
    if (positive == negative)
        return integer(1, if_positive);
    hd_ref is_negative = im_compare_imm(im, HD_LT, as_kind(x, INTEGER), 0);
    return integer(1, hd_choose(&im->b, is_negative, in_classes(im, x, negative), if_positive));
}

/* F2S or F2U that clamps, and gives zero for a NaN. */
scalar im_saturate(importer *im, unsigned op, scalar x, scalar to)
{
    unsigned bits = to.bits - (op == HD_OP_F2S);
    double limit = (int)bits > format_of(x).bias ? INFINITY : ldexp(1, (int)bits);
    scalar zero = im_constant(im, to.bits, 0), most = im_constant(im, to.bits, -1), least = zero;
    scalar result = im_convert(im, op, x, to);

    if (op == HD_OP_F2S) {
        most = to.bits > 1 ? im_binary_imm(im, HD_OP_LSHR, most, 1) : zero;
        least = im_binary_imm(im, HD_OP_XOR, most, -1);
    }
    result =
        im_select(im, im_float_compare(im, HD_GE, x, im_float_constant(x, limit)), most, result);
    if (op == HD_OP_F2U)
        return im_select(im, im_float_compare(im, HD_ULE, x, im_float_constant(x, 0)), zero,
                         result);
    result =
        im_select(im, im_float_compare(im, HD_LE, x, im_float_constant(x, -limit)), least, result);
    return im_select(im, im_float_compare(im, HD_U, x, x), zero, result);
}

static scalar saturate(importer *im, const call *c)
{
    return im_saturate(im, c->variant, c->arg[0], c->result);
}

const intrinsic im_float_intrinsics[] = {
    {"fmuladd", im_float_operation, HD_OP_FMULADD},
    {"fma", im_float_operation, HD_OP_FMA},
    {"fabs", im_float_operation, HD_OP_FABS},
    {"sqrt", im_float_operation, HD_OP_FSQRT},
    {"floor", im_float_operation, HD_OP_FLOOR},
    {"ceil", im_float_operation, HD_OP_CEIL},
    {"trunc", im_float_operation, HD_OP_TRUNC},
    {"rint", im_float_operation, HD_OP_RINT},
    {"nearbyint", im_float_operation, HD_OP_RINT},
    {"roundeven", im_float_operation, HD_OP_RINT},
    {"minnum", im_float_operation, HD_OP_FMIN},
    {"maxnum", im_float_operation, HD_OP_FMAX},
    {"minimumnum", im_float_operation, HD_OP_FMIN},
    {"maximumnum", im_float_operation, HD_OP_FMAX},
    {"minimum", minimum, HD_OP_FMIN},
    {"maximum", minimum, HD_OP_FMAX},
    {"copysign", copy_sign},
    {"canonicalize", make_canonical},
    {"arithmetic.fence", fence_arithmetic},
    {"round", round_away},
    {"lround", round_to_integer},
    {"llround", round_to_integer},
    {"lrint", round_to_integer, HD_OP_RINT},
    {"llrint", round_to_integer, HD_OP_RINT},
    {"modf", split_at_point},
    {"ldexp", scale},
    {"frexp", im_frexp},
    {"is.fpclass", im_float_class},
    {"fptosi.sat", saturate, HD_OP_F2S},
    {"fptoui.sat", saturate, HD_OP_F2U},
    {0},
};
