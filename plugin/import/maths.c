/* The functions of libm. For f32, exponentials, logarithms, sine and cosine are built here to
 * within 3 ulp, or are the hardware's where `afn` allows it. All else is inlined from libclc. */
#include "importer.h"

#include <math.h>

static const scalar f32 = {.kind = FLOAT, .bits = 32};

static scalar number(double x)
{
    return im_float_constant(f32, x);
}

static scalar times(importer *im, scalar x, double factor)
{
    return im_float(im, HD_OP_FMUL, x, number(factor));
}

static scalar times_plus(importer *im, scalar x, double factor, scalar addend)
{
    return im_float(im, HD_OP_FMULADD, x, number(factor), addend);
}

/* The highest coefficient comes first. */
static scalar polynomial(importer *im, scalar x, const double *coefficients, size_t count)
{
    scalar sum = number(coefficients[0]);
    for (size_t i = 1; i < count; i++)
        sum = im_float(im, HD_OP_FMULADD, sum, x, number(coefficients[i]));
    return sum;
}

scalar im_with_denormals(importer *im, unsigned op, scalar x)
{
    return x.bits == 32 ? with_ref(x, hd_with_denormals(&im->b, op, im_use(im, x)))
                        : im_float(im, op, x);
}

/* 2^(x * factor). The top halves of the two multiply exactly, which keeps the fraction accurate. */
static scalar exponential(importer *im, scalar x, double factor)
{
    double high_factor = ldexp(rint(ldexp(factor, 10)), -10);
    x = im_minimum(im, HD_OP_FMIN, im_minimum(im, HD_OP_FMAX, x, number(-200)), number(200));
    scalar high = as_kind(im_binary_imm(im, HD_OP_AND, as_kind(x, INTEGER), ~0xfff), FLOAT);
    scalar product = times(im, high, high_factor), whole = im_float(im, HD_OP_RINT, product);
    scalar rest = times(im, im_float(im, HD_OP_FSUB, x, high), high_factor);
    rest = times_plus(im, x, factor - high_factor, rest);

    scalar fraction = im_float(im, HD_OP_FADD, im_float(im, HD_OP_FSUB, product, whole), rest);
    scalar power = im_float(im, HD_OP_EXP2, fraction);
    return im_float(im, HD_OP_LDEXP, power,
                    im_convert(im, HD_OP_F2S, whole, integer(32, hd_none())));
}

/* log2(x) * factor. Hardware has only an absolute error near 1, so this uses the series of
 * log(1 + f) = 2 atanh(s), with s = f / (2 + f), for 1 + f between the roots of a half and of 2. */
static scalar logarithm(importer *im, scalar x, double factor)
{
    enum { ROOT_OF_HALF = 0x3f3504f3 };
    static const double series[] = {2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3};
    hd_builder *b = &im->b;
    hd_ref tiny = im_float_compare(im, HD_LT, x, number(0x1p-126));
    scalar normal = im_select(im, tiny, times(im, x, 0x1p32), x);
    hd_ref distance = hd_int_imm(b, HD_OP_SUB, im_use(im, normal), ROOT_OF_HALF);
    hd_ref exponent = hd_int(b, HD_OP_SUB, hd_int_imm(b, HD_OP_ASHR, distance, 23),
                             hd_choose(b, tiny, hd_imm(32), hd_imm(0)));
    hd_ref near_one =
        hd_int_imm(b, HD_OP_ADD, hd_int_imm(b, HD_OP_AND, distance, 0x7fffff), ROOT_OF_HALF);

    scalar f = im_float(im, HD_OP_FSUB, with_ref(x, near_one), number(1));
    scalar s = im_float(im, HD_OP_FMUL, f,
                        im_float(im, HD_OP_RCP, im_float(im, HD_OP_FADD, f, number(2))));
    scalar square = im_float(im, HD_OP_FMUL, s, s);
    scalar tail = im_float(im, HD_OP_FMULADD, polynomial(im, square, series, HD_COUNT(series)),
                           square, im_float(im, HD_OP_FNEG, f));
    scalar result = im_float(im, HD_OP_FMULADD, s, tail, f);

    double high_factor = ldexp(rint(ldexp(factor, 14)), -14);
    scalar e = im_convert(im, HD_OP_S2F, integer(32, exponent), x);
    result = factor == M_LN2 ? result : times(im, result, factor / M_LN2);
    result = times_plus(im, e, high_factor,
                        factor == 1 ? result : times_plus(im, e, factor - high_factor, result));

    /* Zero, infinity and what has no logarithm. */
    hd_ref is_plain = im_float_compare(im, HD_GT, normal, number(0));
    is_plain = hd_logic(b, HD_OP_AND, is_plain, im_float_compare(im, HD_LT, x, number(INFINITY)));
    return im_select(im, is_plain, result, im_float(im, HD_OP_LOG2, normal));
}

/* Payne and Hanek: |x| / (2 pi) modulo 1 in 64 bits, from the 96 bits of 2 / pi that count. */
static scalar turns(importer *im, scalar x)
{
    static const uint32_t two_over_pi[] = {0xfe5163ab, 0x3c439041, 0xdb629599, 0xf534ddc0,
                                           0xfc2757d1, 0x4e441529, 0xa2f9836e, 0};
    enum { BITS = 32 * HD_COUNT(two_over_pi), FIRST_EXPONENT = 120 };
    hd_ref *words = hd_new(&im->scratch, hd_ref, HD_COUNT(two_over_pi)), bits = im_use(im, x);
    for (size_t i = 0; i < HD_COUNT(two_over_pi); i++)
        words[i] = hd_imm(two_over_pi[i]);

    hd_ref skipped =
        hd_int_imm(&im->b, HD_OP_SUB, hd_bit_field(&im->b, bits, 23, 8, false), FIRST_EXPONENT);
    scalar window = im_binary(im, HD_OP_SHL, im_from_words(im, BITS, words),
                              im_resize(im, integer(32, skipped), BITS, WITH_ZEROS));
    window = im_from_words(im, 96, window.words + HD_COUNT(two_over_pi) - 3);
    hd_ref significand =
        hd_int_imm(&im->b, HD_OP_OR, hd_bit_field(&im->b, bits, 0, 23, false), 1 << 23);
    scalar product =
        im_binary(im, HD_OP_MUL, im_resize(im, integer(32, significand), 96, WITH_ZEROS), window);
    return im_from_words(im, 64, product.words + 1);
}

/* The sine, or with one quarter the cosine, from Taylor's series within an eighth of a turn. */
static scalar sine(importer *im, scalar x, unsigned quarters)
{
    static const double odd[] = {1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6};
    static const double even[] = {-1.0 / 3628800, 1.0 / 40320, -1.0 / 720, 1.0 / 24, -0.5, 1};
    hd_builder *b = &im->b;
    scalar size = im_float(im, HD_OP_FABS, x), phase = turns(im, x);
    hd_ref is_small = im_float_compare(im, HD_LT, size, number(M_PI_4));
    hd_ref quarter = hd_int_imm(b, HD_OP_ADD, im_words(im, phase, ANY_BITS)[1], 1 << 29);
    quarter = hd_choose(b, is_small, hd_imm(0), hd_int_imm(b, HD_OP_LSHR, quarter, 30));
    quarter = hd_int_imm(b, HD_OP_ADD, quarter, quarters);

    /* Times pi / 2 while it is still an integer, so that it is rounded once. */
    const hd_ref *rest = im_words(im, im_binary_imm(im, HD_OP_SHL, phase, 2), ANY_BITS);
    hd_ref half_pi = hd_imm(0x6487ed51),
           low = hd_pair(b, hd_int(b, HD_OP_UMULH, rest[0], half_pi), hd_imm(0));
    scalar angle = integer(64, hd_op(b, HD_OP_SMAD_WIDE, HD_I64, rest[1], half_pi, low));
    scalar r =
        im_select(im, is_small, size, times(im, im_convert(im, HD_OP_S2F, angle, x), 0x1p-62));

    scalar square = im_float(im, HD_OP_FMUL, r, r);
    scalar near = im_float(im, HD_OP_FMUL, square, polynomial(im, square, odd, HD_COUNT(odd)));
    near = im_float(im, HD_OP_FMULADD, near, r, r);
    hd_ref swaps = hd_test_imm(b, HD_NE, hd_int_imm(b, HD_OP_AND, quarter, 1), 0);
    scalar result = im_select(im, swaps, polynomial(im, square, even, HD_COUNT(even)), near);

    hd_ref sign = hd_int_imm(b, HD_OP_SHL, quarter, 30);
    sign = hd_int_imm(b, HD_OP_AND, quarters ? sign : hd_int(b, HD_OP_XOR, sign, im_use(im, x)),
                      1u << 31);
    result = with_ref(x, hd_int(b, HD_OP_XOR, im_use(im, result), sign));
    return im_select(im, im_float_compare(im, HD_LT, size, number(INFINITY)), result, number(NAN));
}

static bool is(const call *c, const char *name)
{
    return strcmp(c->name, name) == 0;
}

static scalar of_f32(importer *im, const call *c, const scalar *args)
{
    bool is_rough = c->fast_math & HD_AFN;
    double log2_base = strstr(c->name, "10") ? M_LN10 / M_LN2 : strchr(c->name, '2') ? 1 : M_LOG2E;
    scalar x = args[0];

    if (is(c, "exp2"))
        return im_with_denormals(im, HD_OP_EXP2, x);
    if (is(c, "exp") || is(c, "exp10"))
        return is_rough ? im_with_denormals(im, HD_OP_EXP2, times(im, x, log2_base))
                        : exponential(im, x, log2_base);
    if (is(c, "log") || is(c, "log2") || is(c, "log10")) {
        if (!is_rough)
            return logarithm(im, x, is(c, "log") ? M_LN2 : 1 / log2_base);
        x = im_with_denormals(im, HD_OP_LOG2, x);
        return is(c, "log2") ? x : times(im, x, 1 / log2_base);
    }
    if (is(c, "sin") || is(c, "cos"))
        return is_rough ? im_float(im, is(c, "sin") ? HD_OP_SIN : HD_OP_COS, x)
                        : sine(im, x, is(c, "cos"));
    if (is(c, "tan") && is_rough)
        return im_float(im, HD_OP_FMUL, im_float(im, HD_OP_SIN, x),
                        im_float(im, HD_OP_RCP, im_float(im, HD_OP_COS, x)));
    if (is(c, "powr") && is_rough)
        return im_with_denormals(
            im, HD_OP_EXP2,
            im_float(im, HD_OP_FMUL, args[1], im_with_denormals(im, HD_OP_LOG2, x)));
    return im_call_maths(im, c->name, args, c->count);
}

/* The one function whose result as an f32 does not round to that of a 16-bit float. */
static scalar next_half(importer *im, scalar x, scalar towards)
{
    scalar bits = as_kind(x, INTEGER), zero = im_float_constant(x, 0);
    hd_ref rises = im_float_compare(im, HD_LT, x, towards);
    hd_ref shrinks = hd_logic(&im->b, HD_OP_XOR, rises, im_float_compare(im, HD_GT, x, zero));
    scalar step = im_select(im, shrinks, im_constant(im, 16, -1), im_constant(im, 16, 1));
    scalar from_zero =
        im_select(im, rises, im_constant(im, 16, 1), im_constant(im, 16, INT16_MIN + 1));
    scalar next = im_select(im, im_float_compare(im, HD_EQ, x, zero), from_zero,
                            im_binary(im, HD_OP_ADD, bits, step));
    next = im_select(im, im_float_compare(im, HD_EQ, x, towards), towards, as_kind(next, x.kind));
    return im_select(im, im_float_compare(im, HD_U, x, towards), im_float_constant(x, NAN), next);
}

scalar im_maths(importer *im, const call *c)
{
    scalar args[MAX_ARGS] = {0};
    bool is_double = c->arg[0].bits == 64;
    if (c->arg[0].bits == 16 && is(c, "nextafter"))
        return next_half(im, c->arg[0], c->arg[1]);
    for (unsigned i = 0; i < c->count; i++)
        args[i] = is_double ? c->arg[i] : im_convert(im, HD_OP_F2F, c->arg[i], f32);
    scalar result = is_double ? im_call_maths(im, c->name, args, c->count) : of_f32(im, c, args);
    if ((result.kind == INTEGER) != (c->result.kind == INTEGER))
        im_fail(im, "'%s' is declared with the wrong type", c->name);
    return result.kind == INTEGER ? im_resize(im, result, c->result.bits, WITH_SIGN)
                                  : im_convert(im, HD_OP_F2F, result, c->arg[0]);
}

/* Field 0 is the sine, and field 1 the cosine. */
scalar im_sincos(importer *im, const call *c)
{
    call part = *c;
    part.name = c->field ? "cos" : "sin";
    part.count = 1;
    part.result = c->arg[0];
    return im_maths(im, &part);
}

/* By squaring, for as long as the exponent has bits. */
static scalar integer_power(importer *im, const call *c)
{
    hd_builder *b = &im->b;
    scalar x = c->arg[0], one = im_float_constant(x, 1), product = one;
    hd_ref n = im_word(im, c->arg[1], WITH_SIGN),
           rest = hd_int(b, HD_OP_SMAX, n, hd_int(b, HD_OP_SUB, hd_imm(0), n));

    if (rest.kind == HD_IMM) {
        for (uint32_t bits = rest.value; bits; bits /= 2, x = im_float(im, HD_OP_FMUL, x, x))
            product = bits % 2 ? im_float(im, HD_OP_FMUL, product, x) : product;
    } else {
        hd_ref first[] = {im_use(im, x), im_use(im, one)};
        hd_construct loop = hd_begin_loop(b);
        scalar power = with_ref(x, hd_loop_value(&loop, first[0])),
               so_far = with_ref(x, hd_loop_value(&loop, first[1]));
        hd_ref bits = hd_loop_value(&loop, rest),
               is_odd = hd_test_imm(b, HD_NE, hd_int_imm(b, HD_OP_AND, bits, 1), 0);
        product = im_select(im, is_odd, im_float(im, HD_OP_FMUL, so_far, power), so_far);
        scalar squared = im_float(im, HD_OP_FMUL, power, power);
        rest = hd_int_imm(b, HD_OP_LSHR, bits, 1);
        hd_end_loop(b, &loop, hd_test_imm(b, HD_NE, rest, 0));
        hd_set_next(b->f, power.ref, squared.ref);
        hd_set_next(b->f, so_far.ref, product.ref);
        hd_set_next(b->f, bits, rest);
    }
    return im_select(im, hd_test_imm(b, HD_LT, n, 0), im_float(im, HD_OP_FDIV, one, product),
                     product);
}

const intrinsic im_maths_intrinsics[] = {
    {"exp", im_maths},  {"exp2", im_maths},    {"exp10", im_maths},     {"log", im_maths},
    {"log2", im_maths}, {"log10", im_maths},   {"sin", im_maths},       {"cos", im_maths},
    {"tan", im_maths},  {"asin", im_maths},    {"acos", im_maths},      {"atan", im_maths},
    {"sinh", im_maths}, {"cosh", im_maths},    {"tanh", im_maths},      {"atan2", im_maths},
    {"pow", im_maths},  {"sincos", im_sincos}, {"powi", integer_power}, {0},
};
