/* Turns each row of arithmetic.def into a function of one lane, which constant folding uses too,
 * and into loops over a wave that the C compiler vectorises. */
#include "arithmetic.h"

#include <tgmath.h>
#undef I /* the imaginary unit */

#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>

bool hd_has_wide_vectors(void)
{
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA);
}
#else
bool hd_has_wide_vectors(void)
{
    return false;
}
#endif

/* A double has bits enough that rounding twice, to it and then to a half, does no harm. */
typedef double f16;
typedef float f32;
typedef double f64;
typedef uint32_t u32;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;

/* 64 bits in halves, which fill a vector twice as well. It pays for what addresses are made with.
 */
typedef struct pair {
    u32 low, high;
} pair;

#define PUN(From, To, x)                                                                           \
    ((union {                                                                                      \
         From from;                                                                                \
         To to;                                                                                    \
     }){.from = (x)}                                                                               \
         .to)

float hd_from_half(uint32_t bits)
{
    u32 sign = (bits & 0x8000) << 16, rest = bits & 0x7fff;
    if (rest >= 0x7c00)
        return PUN(u32, f32, sign | 0x7f800000 | rest << 13 | (rest > 0x7c00) << 22); /* quiet */
    if (rest < 0x400)
        return PUN(u32, f32, sign | PUN(f32, u32, (f32)rest * 0x1p-24F));
    return PUN(u32, f32, sign | ((rest << 13) + ((127 - 15) << 23)));
}

uint16_t hd_to_half(double x)
{
    u32 sign = signbit(x) ? 0x8000 : 0;
    x = fabs(x);
    if (isnan(x) || x >= 65520)
        return sign | (isnan(x) ? 0x7e00 : 0x7c00);

    /* A significand that rounds up to the next power of two carries into the exponent. */
    int exponent = x < 0x1p-14 ? -14 : ilogb(x);
    return sign | (((u32)(exponent + 14) << 10) + (u32)rint(ldexp(x, 10 - exponent)));
}

#define GET(T, from_words)                                                                         \
    static inline T get_##T(u32 low, u32 high)                                                     \
    {                                                                                              \
        return from_words;                                                                         \
    }
#define TYPE(T, from_words, low_word, high_word)                                                   \
    GET(T, from_words)                                                                             \
    static inline u32 low_##T(T x)                                                                 \
    {                                                                                              \
        return low_word;                                                                           \
    }                                                                                              \
    static inline u32 high_##T(T x)                                                                \
    {                                                                                              \
        return high_word;                                                                          \
    }
#define WIDE_TYPE(T)                                                                               \
    TYPE(T, PUN(u64, T, (u64)high << 32 | low), PUN(T, u64, x), PUN(T, u64, x) >> 32)

/* How each type comes from words, and goes back if it is a result's. */
TYPE(u32, low, x, 0)
TYPE(f16, hd_from_half(low), hd_to_half(x), 0)
TYPE(f32, PUN(u32, f32, low), PUN(f32, u32, x), 0)
TYPE(pair, ((pair){low, high}), x.low, x.high)
WIDE_TYPE(u64)
WIDE_TYPE(f64)
GET(s32, low)
GET(s64, get_u64(low, high))

enum { WORDS_u32 = 1, WORDS_f16 = 1, WORDS_f32 = 1, WORDS_pair = 2, WORDS_u64 = 2, WORDS_f64 = 2 };

static inline u32 flush_bits(u32 x)
{
    return x & 0x7f800000 ? x : x & 0x80000000;
}

static inline pair add_pairs(pair a, pair b)
{
    return (pair){a.low + b.low, a.high + b.high + (a.low + b.low < a.low)};
}

static inline pair shift_pair_left(pair a, u32 count)
{
    u32 low = a.low << (count & 31), high = a.high << (count & 31) | a.low >> 1 >> (~count & 31);
    u32 far = -(count >> 5 & 1);
    return (pair){low & ~far, (low & far) | (high & ~far)};
}

static inline u32 reverse_bits(u32 x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

/* Unrolled, the loop over a vector's lanes would no longer be seen as one operation. */
#ifdef __clang__
#define KEEP_LOOP _Pragma("clang loop unroll(disable)")
#else
#define KEEP_LOOP
#endif

#define SOURCE(T, n) get_##T(in[2 * (n)][i], in[2 * (n) + 1][i])
#define BLEND(row, word) ((row)[i] ^ (((row)[i] ^ (word)) & on[i]))

/* A vector's lanes at a time. Their results go to arrays of their own first, so the compiler need
 * not fear that a result is also a source. */
#define ROW_KERNEL(attribute, name, function, R, A, B, C)                                          \
    attribute static void name(u32 *rows, size_t lanes, const u32 *dst, const u32 *src, u32 mask)  \
    {                                                                                              \
        const u32 *in[] = {rows + src[0] * lanes, rows + src[1] * lanes, rows + src[2] * lanes,    \
                           rows + src[3] * lanes, rows + src[4] * lanes, rows + src[5] * lanes};   \
        const u32 *on = rows + mask * lanes;                                                       \
        u32 *low = rows + dst[0] * lanes, *high = rows + dst[1] * lanes;                           \
        for (size_t first = 0; first < lanes; first += HD_VECTOR_LANES) {                          \
            _Alignas(sizeof(hd_vector)) u32 lows[HD_VECTOR_LANES], highs[HD_VECTOR_LANES];         \
            KEEP_LOOP                                                                              \
            for (size_t k = 0; k < HD_VECTOR_LANES; k++) {                                         \
                size_t i = first + k;                                                              \
                R x = function(SOURCE(A, 0), SOURCE(B, 1), SOURCE(C, 2));                          \
                lows[k] = BLEND(low, low_##R(x));                                                  \
                highs[k] = BLEND(high, high_##R(x));                                               \
            }                                                                                      \
            *(hd_vector *)(low + first) = *(hd_vector *)lows;                                      \
            if (WORDS_##R == 2)                                                                    \
                *(hd_vector *)(high + first) = *(hd_vector *)highs;                                \
        }                                                                                          \
    }

#define FUNCTIONS(id, R, A, B, C, ...)                                                             \
    static inline __attribute__((always_inline)) R value_##id(A a, B b, C c)                       \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    static u64 one_##id(u64 a, u64 b, u64 c)                                                       \
    {                                                                                              \
        R x = value_##id(get_##A(a, a >> 32), get_##B(b, b >> 32), get_##C(c, c >> 32));           \
        return (u64)high_##R(x) << 32 | low_##R(x);                                                \
    }                                                                                              \
    ROW_KERNEL(, narrow_##id, value_##id, R, A, B, C)                                              \
    ROW_KERNEL(HD_WIDE_VECTORS, wide_##id, value_##id, R, A, B, C)                                 \
    static const hd_arithmetic arithmetic_##id = {one_##id, {narrow_##id, wide_##id}};

#define ROW(op, type, from, ...) FUNCTIONS(op##_##type##_##from, __VA_ARGS__)
#include "arithmetic.def"
#undef ROW

#define KEY(op, type, from) ((op) << 6 | (from) << 3 | (type))

const hd_arithmetic *hd_find_arithmetic(unsigned op, hd_type type, hd_type from)
{
    switch (KEY(op, type, from)) {
#define ROW(op, type, from, ...)                                                                   \
    case KEY(HD_OP_##op, HD_##type, HD_##from): return &arithmetic_##op##_##type##_##from;
#include "arithmetic.def"
#undef ROW
    default: return NULL;
    }
}

/* The step that flushes an operand with this letter in I's signature. */
static const hd_arithmetic *find_flush(const hd_instr *I, char letter, bool always, bool for_f32)
{
    hd_type type = letter == 't' ? I->type : letter == 'f' ? I->from : HD_UNTYPED;
    bool flushes = always || (for_f32 && type == HD_F32);
    return flushes ? hd_find_arithmetic(HD_OP_FLUSH, type, HD_UNTYPED) : NULL;
}

hd_recipe hd_find_recipe(const hd_target *target, const hd_instr *I, bool flushes)
{
    hd_recipe recipe = {0};
    unsigned op = I->op;
    if (op < HD_OP_ADD || op > HD_OP_COS)
        return recipe;

    const hd_op_info *info = &hd_generic_ops[op];
    bool always = target && target->flushes_denormals;
    if ((always || flushes) && op != HD_OP_FNEG && op != HD_OP_FABS) {
        for (unsigned s = 0; info->srcs[s]; s++)
            recipe.sources[s] = find_flush(I, info->srcs[s], always, flushes);
        recipe.result = find_flush(I, info->dsts[0], always, flushes);
    }

    if (op == HD_OP_CMP && !hd_is_float(I->type) && I->cond & HD_U)
        op = HD_OP_UCMP;
    else if (op == HD_OP_FMULADD && target && target->sim && target->sim->rounds_products)
        op = recipe.result ? HD_OP_UNFUSED_FLUSHING : HD_OP_UNFUSED;
    else if (op == HD_OP_FMULADD)
        op = HD_OP_FMA;
    recipe.operation = hd_find_arithmetic(op, I->type, info->srcs[0] == 'f' ? I->from : HD_UNTYPED);
    return recipe;
}

static uint64_t apply(const hd_arithmetic *step, uint64_t x)
{
    return step ? step->one(x, 0, 0) : x;
}

bool hd_evaluate(const hd_func *f, const hd_instr *I, const uint64_t *sources, uint64_t *result)
{
    hd_recipe recipe = hd_find_recipe(f->target, I, false);
    if (!recipe.operation)
        return false;

    uint64_t x[3] = {0, 0, I->cond};
    for (unsigned s = 0; hd_generic_ops[I->op].srcs[s]; s++)
        x[s] = apply(recipe.sources[s], sources[s]);
    *result = apply(recipe.result, recipe.operation->one(x[0], x[1], x[2]));
    return true;
}
