/* The float operations that an expression cannot tell: fractions, classes and the steps of a
 * division. They take floats of any width as doubles. */
#include "sim.h"

#include <float.h>
#include <math.h>

int hd_amd_exponent(double x)
{
    int power = 0;
    if (isfinite(x))
        frexp(x, &power);
    return power;
}

typedef struct format {
    int digits, min_exponent; /* as <float.h> counts them */
    int scale, far_apart;     /* powers of two, for division */
} format;

static format format_of(const hd_instr *I)
{
    const char letter = hd_amd_op(I->op)->srcs[0];
    return letter == 'h'   ? (format){11, -13}
           : letter == 'f' ? (format){FLT_MANT_DIG, FLT_MIN_EXP, 64, 96}
                           : (format){DBL_MANT_DIG, DBL_MIN_EXP, 128, 768};
}

static bool is_tiny(format f, double x)
{
    return fabs(x) < ldexp(0.5, f.min_exponent);
}

/* The exponent field, which is 0 for a denormal. */
static int biased_exponent(format f, double x)
{
    const int infinite = 4 - f.min_exponent; /* one more than the largest exponent */
    if (is_tiny(f, x))
        return 0;
    return (isfinite(x) ? hd_amd_exponent(x) : infinite) - f.min_exponent + 1;
}

static uint64_t fraction(const hd_instr *I, const uint32_t *words)
{
    const double x = hd_amd_real(words, 0), part = x - floor(x),
                 below_one = 1 - ldexp(1, -format_of(I).digits);
    return hd_amd_real_bits(part > below_one ? below_one : part);
}

hd_ref hd_amd_lift_fraction(amd_lift *x)
{
    return hd_amd_apply_real(x, fraction, 1);
}

/* The classes are signalling and quiet NaNs, then all others from -infinity up. */
static uint64_t is_in_class(const hd_instr *I, const uint32_t *words)
{
    const format f = format_of(I);
    const unsigned width = f.digits == DBL_MANT_DIG ? 64 : f.digits == FLT_MANT_DIG ? 32 : 16;
    const uint64_t bits = width == 64 ? hd_amd_integer(words, 0) : words[0];
    const uint64_t magnitude = hd_get_bits(bits, 0, width - 1),
                   least_normal = (1ULL << (f.digits - 1));
    const uint64_t infinity = (1ULL << (width - 1)) - least_normal;

    const unsigned size = !magnitude                 ? 0
                          : magnitude < least_normal ? 1
                          : magnitude < infinity     ? 2
                                                     : 3;
    const unsigned class = magnitude > infinity              ? hd_get_bits(bits, f.digits - 2, 1)
                           : hd_get_bits(bits, width - 1, 1) ? 5 - size
                                                             : 6 + size;
    return words[width == 64 ? 2 : 1] >> class & 1;
}

hd_ref hd_amd_lift_classify(amd_lift *x)
{
    const hd_ref found =
        hd_lift_function(x->l, is_in_class, 1, HD_REFS(hd_amd_value(x, 0), hd_amd_value(x, 1)));
    return hd_lift_is_set(x->l, found);
}

/* Division scales its operands so that no step meets a denormal. Where only one is scaled, the flag
 * tells v_div_fmas to scale the quotient back. */
typedef struct scaling {
    int numerator, denominator;
} scaling;

static scaling scaling_for(const hd_instr *I, const uint32_t *words)
{
    const format f = format_of(I);
    const double denominator = hd_amd_real(words, 1), numerator = hd_amd_real(words, 2);
    const bool tiny_inverse = is_tiny(f, 1 / denominator),
               tiny_quotient = is_tiny(f, numerator / denominator);

    if (biased_exponent(f, numerator) - biased_exponent(f, denominator) >= f.far_apart)
        return (scaling){0, f.scale};
    if (is_tiny(f, denominator))
        return (scaling){f.scale, f.scale};
    if (tiny_inverse)
        return (scaling){tiny_quotient ? 0 : -f.scale, -f.scale};
    if (tiny_quotient)
        return (scaling){f.scale, 0};
    return biased_exponent(f, numerator) <= f.digits ? (scaling){f.scale, f.scale}
                                                     : (scaling){0, 0};
}

static uint64_t scaled_operand(const hd_instr *I, const uint32_t *words)
{
    const double x = hd_amd_real(words, 0), denominator = hd_amd_real(words, 1);
    const scaling by = scaling_for(I, words);
    if (denominator == 0 || hd_amd_real(words, 2) == 0)
        return hd_amd_real_bits(NAN);
    return hd_amd_real_bits(ldexp(x, x == denominator ? by.denominator : by.numerator));
}

static uint64_t is_scaled_apart(const hd_instr *I, const uint32_t *words)
{
    const scaling by = scaling_for(I, words);
    return hd_amd_real_bits(by.numerator != by.denominator);
}

hd_ref hd_amd_lift_div_scale(amd_lift *x)
{
    const hd_type type = hd_amd_type_of(x->row->dsts[0]);
    const hd_ref flag = hd_amd_apply_real(x, is_scaled_apart, 3);
    hd_lift_dst(
        x->l, 1,
        hd_cmp(x->b, HD_NE, type, flag, hd_imm_of(x->b, type == HD_F64 ? HD_F64 : HD_I32, 0)));
    return hd_amd_apply_real(x, scaled_operand, 3);
}

/* It rounds once, after scaling. For an f32 a double's spare bits see to that; a double that the
 * first rounding left on a tie is moved back towards the exact sum. */
static uint64_t scaled_fma(const hd_instr *I, const uint32_t *words)
{
    const double x = hd_amd_real(words, 0), y = hd_amd_real(words, 1), z = hd_amd_real(words, 2);
    const format f = format_of(I);
    if (hd_amd_real(words, 3) == 0)
        return hd_amd_real_bits(f.digits == FLT_MANT_DIG ? fmaf((float)x, (float)y, (float)z)
                                                         : fma(x, y, z));

    const int scale = fabs(z) >= 2 ? f.scale : -f.scale;
    double sum = fma(x, y, z);
    const double error = fma(x, y, z - sum), lost = sum - ldexp(ldexp(sum, scale), -scale);
    if (error != 0 && fabs(lost) == ldexp(DBL_TRUE_MIN, f.scale - 1))
        sum = nextafter(sum, copysign(INFINITY, error));
    return hd_amd_real_bits(ldexp(sum, scale));
}

hd_ref hd_amd_lift_div_fmas(amd_lift *x)
{
    return hd_amd_apply_real(x, scaled_fma, 4);
}

static uint64_t fixed_quotient(const hd_instr *I, const uint32_t *words)
{
    const double quotient = hd_amd_real(words, 0), denominator = hd_amd_real(words, 1),
                 numerator = hd_amd_real(words, 2);
    const format f = format_of(I);
    if (!isfinite(denominator) || !isfinite(numerator) || denominator == 0 || numerator == 0)
        return hd_amd_real_bits(numerator / denominator);

    const bool underflows = biased_exponent(f, numerator) - biased_exponent(f, denominator) <
                            f.min_exponent - f.digits - 1;
    const double size = underflows ? 0 : isnan(quotient) ? INFINITY : fabs(quotient);
    return hd_amd_real_bits(!signbit(numerator) == !signbit(denominator) ? size : -size);
}

hd_ref hd_amd_lift_div_fixup(amd_lift *x)
{
    return hd_amd_apply_real(x, fixed_quotient, 3);
}
