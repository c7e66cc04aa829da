/* The meanings that opcodes.def gives as expressions. */
#include "sim.h"

#include <math.h>

/* ---- The words of those expressions ---- */

static uint64_t bit(unsigned n)
{
    return (uint64_t)1 << n;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return (int64_t)a < (int64_t)b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return (int64_t)a > (int64_t)b ? a : b;
}

static uint64_t median(uint64_t a, uint64_t b, uint64_t c)
{
    return larger(smaller(a, b), smaller(larger(a, b), c));
}

static uint64_t u24(uint64_t a)
{
    return a & 0xffffff;
}

static uint64_t i24(uint64_t a)
{
    return hd_sign_extend(a, 24);
}

static uint64_t field(uint64_t a, unsigned first, unsigned width)
{
    return a >> first & hd_low_mask(width);
}

static uint64_t signed_field(uint64_t a, unsigned first, unsigned width)
{
    return width ? hd_sign_extend((int64_t)a >> first, HD_MIN(width, 64)) : 0;
}

static uint64_t leading_zeros(uint64_t a)
{
    return a ? (uint64_t)__builtin_clzll(a) : UINT64_MAX;
}

static uint64_t reversed(uint64_t a)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 64; i++)
        result |= field(a, i, 1) << (63 - i);
    return result;
}

/* These two sum over the elements of two words. `signs` has a bit for each word that is signed. */
static uint64_t distances(uint64_t a, uint64_t b, unsigned width)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < 32; i += width)
        sum += larger(field(a, i, width) - field(b, i, width),
                      field(b, i, width) - field(a, i, width));
    return sum;
}

static uint64_t dot(uint64_t a, uint64_t b, unsigned width, unsigned signs)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < 32; i += width)
        sum += (signs & 1 ? signed_field : field)(a, i, width) *
               (signs & 2 ? signed_field : field)(b, i, width);
    return sum;
}

/* A selector names one of eight bytes, the sign of one of four halves, zero, or all ones. */
static uint64_t permute(uint64_t bytes, uint64_t selectors)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 32; i += 8) {
        const unsigned n = field(selectors, i, 8);
        const uint64_t byte = n < 8    ? bytes >> 8 * n
                              : n < 12 ? -field(bytes, 16 * (n - 8) + 15, 1)
                                       : -(uint64_t)(n > 12);
        result |= (byte & 0xff) << i;
    }
    return result;
}

static double middle(double x, double y, double z)
{
    if (isnan(x) || isnan(y) || isnan(z))
        return fmin(fmin(x, y), z);
    return fmax(fmin(x, y), fmin(fmax(x, y), z));
}

static double mantissa(double x)
{
    return frexp(x, &(int){0});
}

static int exponent(double x)
{
    return hd_amd_exponent(x);
}

static double radians(double turns)
{
    return 2 * M_PI * remainder(turns, 1);
}

/* ---- The table ---- */

#define NOTHING
#define GENERIC(...)
#define OWN(...)
#define LOAD(...)
#define STORE(...)
#define ATOMIC(...)
#define CMPXCHG(...)

/* First, a function for each expression. */
#define UNUSED __attribute__((unused))
#define IS(...)                                                                                    \
    UNUSED const uint64_t a = hd_amd_integer(words, 0), b = hd_amd_integer(words, 1),              \
                          c = hd_amd_integer(words, 2);                                            \
    UNUSED const unsigned lane = words[6];                                                         \
    return __VA_ARGS__;
#define REAL(...)                                                                                  \
    UNUSED const double x = hd_amd_real(words, 0), y = hd_amd_real(words, 1),                      \
                        z = hd_amd_real(words, 2);                                                 \
    return hd_amd_real_bits(__VA_ARGS__);
#define OP(id, name, format, dsts, srcs, n900, n942, n1030, n1100, unit, flags, meaning, ...)      \
    UNUSED static inline uint64_t evaluate_##id(const hd_instr *I, const uint32_t *words)          \
    {                                                                                              \
        meaning return 0;                                                                          \
    }
#include "opcodes.def"
#undef OP
#undef IS
#undef REAL
#undef GENERIC
#undef OWN

/* Then the meaning of each opcode, which may name that function. */
#define HD_OP_NO_MORE 0
#define OPS(first, second, ...) {HD_OP_##first, HD_OP_##second}
#define GENERIC(...) return (amd_meaning){.ops = OPS(__VA_ARGS__, NO_MORE, NO_MORE)};
#define OWN(name) return (amd_meaning){.own = hd_amd_lift_##name};
#define IS(...) return (amd_meaning){.integer = function};
#define REAL(...) return (amd_meaning){.real = function};

amd_meaning hd_amd_meaning(unsigned op)
{
    switch (op) {
#define OP(id, name, format, dsts, srcs, n900, n942, n1030, n1100, unit, flags, meaning, ...)      \
    case AMD_##id: {                                                                               \
        UNUSED hd_lane_function *function = evaluate_##id;                                         \
        meaning break;                                                                             \
    }
#include "opcodes.def"
#undef OP
    default: break;
    }
    return (amd_meaning){0};
}
