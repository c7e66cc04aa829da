/* What Valhall's arithmetic means. An instruction on 8- or 16-bit lanes is computed a lane at a
 * time, on values extended to a word. The special functions are as exact as the host's, so their
 * last bits are estimates. */
#include "sim.h"

#include <math.h>

static hd_type generic_type(mali_type type)
{
    if (type & MALI_FLOAT)
        return type == MALI_F16 ? HD_F16 : HD_F32;
    return mali_bits(type) == 64 ? HD_I64 : HD_I32;
}

static hd_ref field(hd_lifter *l, hd_ref word, unsigned at, unsigned width, bool is_signed)
{
    if (width >= 32)
        return word;
    return hd_op(&l->b, is_signed ? HD_OP_SBFE : HD_OP_UBFE, HD_I32, word, hd_imm(at),
                 hd_imm(width));
}

/* ---- Sources ---- */

hd_ref hd_mali_lift_bits(hd_lifter *l, unsigned s)
{
    hd_ref r = l->I->src[s];

    if (r.kind == HD_IMM) {
        bool wide = !r.swizzle && hd_mali_place(mali_row_of(l->I->op), s).size == 2;
        return wide ? hd_imm64(&l->b, r.value) : hd_imm(r.value);
    }
    if (r.kind != HD_SSA)
        return hd_lift_read(l, mali_part_read(l->I, s), HD_UNTYPED);
    hd_ref whole = hd_lift_read(l, hd_plain(r), HD_UNTYPED);
    return r.swizzle && r.size > 1 ? hd_word(&l->b, whole, 0) : whole;
}

hd_ref hd_mali_lift_lane(hd_lifter *l, unsigned s, mali_type type, unsigned lane)
{
    hd_ref r = l->I->src[s], x = hd_mali_lift_bits(l, s);
    const char *swizzle = hd_mali_swizzle_names[r.swizzle];
    hd_type generic = generic_type(type);
    unsigned width = mali_bits(type);

    if (r.swizzle) {
        width = *swizzle == 'b' ? 8 : *swizzle == 'h' ? 16 : 32;
        lane = swizzle[1 + lane % strlen(swizzle + 1)] - '0';
    }
    x = field(l, x, lane * width, width, type & MALI_SIGNED);
    if (r.swizzle && type == MALI_F32)
        x = hd_convert(&l->b, HD_OP_F2F, HD_F32, HD_F16, x);
    if (r.swizzle && generic == HD_I64)
        x = hd_lift_extend(l, x, type & MALI_SIGNED);
    x = r.abs ? hd_op(&l->b, HD_OP_FABS, generic, x) : x;
    x = r.neg ? hd_op(&l->b, HD_OP_FNEG, generic, x) : x;
    return r.inv ? hd_op(&l->b, HD_OP_NOT, generic, x) : x;
}

/* One lane of the instruction being lifted. */
typedef struct operation {
    hd_lifter *l;
    const hd_instr *I;
    const mali_row *row;
    hd_type type;
    unsigned bits, lane;
    bool is_signed;
} operation;

static hd_ref source(const operation *o, unsigned s)
{
    return hd_mali_lift_lane(o->l, s, o->row->type, o->lane);
}

#define typed(name, ...) hd_op(&o->l->b, HD_OP_##name, o->type, __VA_ARGS__)

static hd_ref float_constant(const operation *o, float x)
{
    return o->type == HD_F16 ? hd_imm(hd_to_half(x)) : hd_imm_f32(x);
}

/* ---- Integers ---- */

/* Saturating and halving operations, on lanes of up to a word, are exact in 64 bits. */
static hd_ref lift_exactly(const operation *o, unsigned op)
{
    hd_builder *b = &o->l->b;
    hd_ref x = hd_lift_extend(o->l, source(o, 0), o->is_signed),
           y = hd_lift_extend(o->l, source(o, 1), o->is_signed);
    hd_ref exact = hd_op(b, op, HD_I64, x, y);
    uint64_t max = hd_low_mask(o->bits - o->is_signed);

    if (o->row->meaning == DOES_HADD) {
        exact =
            hd_op(b, HD_OP_ADD, HD_I64, exact, hd_imm64(b, !!(o->I->mode & MALI_ROUND_UP_HALF)));
        return hd_word(b, hd_op(b, HD_OP_ASHR, HD_I64, exact, hd_imm(1)), 0);
    }
    if (o->is_signed || op == HD_OP_SUB)
        exact = hd_op(b, HD_OP_SMAX, HD_I64, exact, hd_imm64(b, o->is_signed ? ~max : 0));
    return hd_word(
        b, hd_op(b, o->is_signed ? HD_OP_SMIN : HD_OP_UMIN, HD_I64, exact, hd_imm64(b, max)), 0);
}

static hd_ref lift_integer(const operation *o, unsigned op)
{
    if (o->I->mode & MALI_SATURATE)
        return o->bits == 64 ? hd_none() : lift_exactly(o, op);
    return hd_op(&o->l->b, op, o->type, source(o, 0), source(o, 1));
}

static hd_ref lift_shift(const operation *o)
{
    static const uint16_t logic[] = {HD_OP_AND, HD_OP_OR, HD_OP_XOR};
    hd_lifter *l = o->l;
    bool arithmetic = o->I->mode & MALI_ARITHMETIC;
    hd_ref x = source(o, 0), count = hd_mali_lift_lane(l, 1, MALI_U8, o->lane);
    unsigned shift = o->row->meaning == DOES_LSHIFT ? HD_OP_SHL
                     : arithmetic                   ? HD_OP_ASHR
                                                    : HD_OP_LSHR;

    if (o->bits < 32) {
        x = field(l, x, 0, o->bits, arithmetic);
        count = hd_i32(l, AND, count, hd_imm(o->bits - 1));
    }
    x = hd_op(&l->b, shift, o->type, x, count);
    x = hd_op(&l->b, logic[o->row->opcode2 & 3], o->type, x, source(o, 2));
    return o->I->mode & MALI_NOT_RESULT ? typed(NOT, x) : x;
}

static hd_ref lift_bytes(const operation *o)
{
    hd_lifter *l = o->l;
    hd_ref word = hd_lift_insert(l, hd_mali_lift_lane(l, 0, MALI_U8, 0),
                                 hd_mali_lift_lane(l, 1, MALI_U8, 0), 8, 8);
    return hd_lift_insert(l, word, hd_mali_lift_bits(l, 2), 16, 16);
}

/* ---- Comparisons ---- */

/* HD_NONE for the conditions that the type lacks, and for the total order. */
static hd_ref lift_condition(const operation *o, hd_ref x, hd_ref y)
{
    static const hd_cond conds[] = {HD_EQ, HD_GT, HD_GE, HD_NE, HD_LT, HD_LE, HD_NE};
    unsigned which = mali_field(o->I, MALI_COND_AT, 3);
    bool is_float = hd_is_float(o->type);

    if (which > (is_float ? MALI_GTLT : MALI_LE))
        return hd_none();
    bool plus_u =
        is_float ? which == MALI_NE : !o->is_signed && which != MALI_EQ && which != MALI_NE;
    return hd_cmp(&o->l->b, conds[which] | (plus_u ? HD_U : 0), o->type, x, y);
}

/* The order of two words as -1, 0 or 1, where a tie is broken by the order of the words below. */
static hd_ref lift_order(const operation *o)
{
    hd_builder *b = &o->l->b;
    hd_ref x = source(o, 0), y = source(o, 1);
    hd_ref less = hd_cmp(b, o->is_signed ? HD_LT : HD_ULT, HD_I32, x, y);
    return hd_select(b, hd_cmp(b, HD_EQ, HD_I32, x, y), source(o, 2),
                     hd_select(b, less, hd_imm(UINT32_MAX), hd_imm(1)));
}

static hd_ref lift_compare(const operation *o)
{
    hd_builder *b = &o->l->b;
    unsigned truth = mali_field(o->I, MALI_TRUTH_AT, 2), logic = o->row->opcode2;
    hd_ref holds;

    if (logic == MALI_GOING_ON_FROM) {
        operation order = *o;
        order.is_signed = true;
        if (truth == MALI_THREE_WAY)
            return lift_order(o);
        holds = lift_condition(&order, lift_order(o), hd_imm(0));
    } else {
        holds = lift_condition(o, source(o, 0), source(o, 1));
    }
    if (holds.kind == HD_NONE || truth == MALI_THREE_WAY ||
        (truth == MALI_TRUE_IS_FLOAT_1 && o->bits == 8))
        return hd_none();
    if (logic == MALI_AND_WITH || (logic == MALI_OR_WITH && !hd_is_imm(o->I->src[2], 0)))
        holds = hd_op(b, logic == MALI_AND_WITH ? HD_OP_AND : HD_OP_OR, HD_BOOL, holds,
                      hd_lift_is_set(o->l, source(o, 2)));

    const uint32_t truths[] = {1, o->bits == 16 ? 0x3C00 : 0x3F800000, UINT32_MAX};
    return hd_select(b, holds, hd_imm(truths[truth]), hd_imm(0));
}

static hd_ref lift_csel(const operation *o)
{
    hd_ref holds = lift_condition(o, source(o, 0), source(o, 1));
    return holds.kind == HD_NONE ? holds : hd_select(&o->l->b, holds, source(o, 2), source(o, 3));
}

static hd_ref lift_mux(const operation *o)
{
    hd_lifter *l = o->l;
    hd_ref x = source(o, 0), y = source(o, 1), mask = source(o, 2);
    uint32_t sign = 1U << (o->bits - 1);

    switch (mali_field(o->I, MALI_MUX_AT, 2)) {
    case MALI_MUX_BIT: return hd_i32(l, XOR, hd_i32(l, AND, hd_i32(l, XOR, x, y), mask), y);
    case MALI_MUX_NEG: mask = hd_i32(l, AND, hd_i32(l, NOT, mask), hd_imm(sign)); break;
    case MALI_MUX_FP_ZERO: mask = hd_i32(l, AND, mask, hd_imm(~sign)); break;
    default: break;
    }
    return hd_select(&l->b, hd_cmp(&l->b, HD_EQ, HD_I32, mask, hd_imm(0)), x, y);
}

/* ---- Floats ---- */

static hd_ref clamped(const operation *o, hd_ref x)
{
    unsigned clamp = mali_field(o->I, MALI_CLAMP_AT, 2);
    if (clamp)
        x = typed(FMAX, x, float_constant(o, clamp == MALI_CLAMP_M1_1 ? -1 : 0));
    return clamp >= MALI_CLAMP_M1_1 ? typed(FMIN, x, float_constant(o, 1)) : x;
}

static hd_ref rounded(const operation *o, hd_ref x)
{
    static const uint16_t ops[] = {HD_OP_RINT, HD_OP_CEIL, HD_OP_FLOOR, HD_OP_TRUNC};
    return hd_op(&o->l->b, ops[mali_field(o->I, MALI_ROUND_AT, 2)], o->type, x);
}

/* x = m * 2^e with m in [0.5, 1); for a logarithm in [0.75, 1.5); for a root x = m * 4^e. */
static float take_apart(float x, uint64_t mode, int *e)
{
    *e = 0;
    if (x == 0 || !isfinite(x))
        return x;
    float m = frexpf(x, e);
    if (mode & MALI_FREXP_SQRT) {
        m = *e & 1 ? m / 2 : m;
        *e = (*e + 1) >> 1;
    } else if (mode & MALI_FREXP_LOG && fabsf(m) < 0.75F) {
        m *= 2;
        --*e;
    }
    return m;
}

static double log_ratio(double m)
{
    return m == 1 ? M_LOG2E : m == INFINITY ? m : log2(m) / (m - 1);
}

/* The second source tells where the first has overflowed, or is no number. */
static double fixed_point_power(int32_t fixed, float original)
{
    return exp2((fabsf(original) < 0x1p31F ? (double)fixed : original) / 0x1p24);
}

/* The sine of a number of 64ths of a turn. */
static double table_sine(unsigned index)
{
    return index % 32 ? sin(index % 64 * (M_PI / 32)) : 0;
}

static uint64_t special_step(const hd_instr *I, const uint32_t *words)
{
    float x = hd_as_f32(words[0]);
    double result;
    int e;

    switch (mali_row_of(I->op)->meaning) {
    case DOES_FREXPE: take_apart(x, I->mode, &e); return (uint32_t)e;
    case DOES_FREXPM: result = take_apart(x, I->mode, &e); break;
    case DOES_LOGD: result = log_ratio(take_apart(x, MALI_FREXP_LOG, &e)); break;
    case DOES_LSCALE: result = x + take_apart(hd_as_f32(words[1]), MALI_FREXP_LOG, &e); break;
    case DOES_EXP: result = fixed_point_power((int32_t)words[0], hd_as_f32(words[1])); break;
    case DOES_SIN: result = table_sine(words[0]); break;
    default: result = table_sine(words[0] + 16); break;
    }
    return hd_imm_f32((float)result).value;
}

static hd_ref lift_special_step(const operation *o)
{
    hd_ref srcs[] = {source(o, 0), source(o, o->I->num_srcs - 1)};
    return clamped(o, hd_lift_function(o->l, special_step, 1, srcs, o->I->num_srcs));
}

static hd_ref lift_conversion(operation *o, mali_type to)
{
    hd_builder *b = &o->l->b;
    bool from_float = hd_is_float(o->type), packs = o->I->num_srcs == 2;
    hd_ref x = packs ? hd_mali_lift_lane(o->l, o->lane, MALI_F32, 0) : source(o, 0);
    hd_type type = generic_type(to);

    if (to & MALI_FLOAT) {
        unsigned op = from_float ? HD_OP_F2F : o->is_signed ? HD_OP_S2F : HD_OP_U2F;
        if (mali_field(o->I, MALI_ROUND_AT, 2) != MALI_RTE && o->type != HD_F16)
            return hd_none();
        x = hd_convert(b, op, type, o->type, x);
        o->type = type;
        return clamped(o, x);
    }
    if (!from_float)
        return x;
    if (mali_bits(to) < 32)
        return hd_none();
    return hd_convert(b, to & MALI_SIGNED ? HD_OP_F2S : HD_OP_F2U, type, o->type, rounded(o, x));
}

static hd_ref lift_lane(operation *o)
{
    hd_lifter *l = o->l;

    switch (o->row->meaning) {
    case DOES_MOV: return source(o, 0);
    case DOES_MKVEC16: return hd_mali_lift_lane(l, o->lane, MALI_U16, 0);
    case DOES_CSEL: return lift_csel(o);
    case DOES_MUX: return lift_mux(o);
    case DOES_ADD:
        if (hd_is_float(o->type))
            return clamped(o, typed(FADD, source(o, 0), source(o, 1)));
        return lift_integer(o, HD_OP_ADD);
    case DOES_SUB: return lift_integer(o, HD_OP_SUB);
    case DOES_MUL: return lift_integer(o, HD_OP_MUL);
    case DOES_HADD: return lift_exactly(o, HD_OP_ADD);
    case DOES_SHADDX:
        return typed(ADD, source(o, 0), typed(SHL, source(o, 1), hd_imm(o->I->src[2].value)));
    case DOES_ABS: return hd_lift_abs(l, source(o, 0));
    case DOES_CLZ: return hd_i32(l, SUB, hd_i32(l, CTLZ, source(o, 0)), hd_imm(32 - o->bits));
    case DOES_POPCOUNT: return hd_i32(l, CTPOP, source(o, 0));
    case DOES_BITREV: return hd_i32(l, BITREV, source(o, 0));
    case DOES_LSHIFT:
    case DOES_RSHIFT: return lift_shift(o);
    case DOES_COMPARE: return lift_compare(o);
    case DOES_FMA: return clamped(o, typed(FMA, source(o, 0), source(o, 1), source(o, 2)));
    case DOES_RSCALE:
        return clamped(
            o, typed(LDEXP, typed(FMA, source(o, 0), source(o, 1), source(o, 2)), source(o, 3)));
    case DOES_MIN: return clamped(o, typed(FMIN, source(o, 0), source(o, 1)));
    case DOES_MAX: return clamped(o, typed(FMAX, source(o, 0), source(o, 1)));
    case DOES_ROUND: return rounded(o, source(o, 0));
    case DOES_LDEXP: return o->I->mode ? hd_none() : typed(LDEXP, source(o, 0), source(o, 1));
    case DOES_RCP:
    case DOES_RSQ:
        l->flushes = o->type == HD_F32;
        return o->row->meaning == DOES_RCP ? typed(RCP, source(o, 0)) : typed(RSQ, source(o, 0));
    case DOES_FREXPM:
    case DOES_FREXPE:
    case DOES_EXP ... DOES_COS: return lift_special_step(o);
    case DOES_TO_U16 ... DOES_TO_F32: return lift_conversion(o, o->row->meaning - DOES_CONVERT);
    default: return hd_none();
    }
}

hd_ref hd_mali_lift_arithmetic(hd_lifter *l)
{
    const mali_row *row = mali_row_of(l->I->op);
    operation first = {l,
                       l->I,
                       row,
                       generic_type(row->type),
                       mali_bits(row->type),
                       .is_signed = row->type & MALI_SIGNED};
    unsigned width =
        row->meaning > DOES_CONVERT ? mali_bits(row->meaning - DOES_CONVERT) : first.bits;
    hd_ref result = hd_imm(0);

    if (row->meaning == DOES_MKVEC8)
        return lift_bytes(&first);
    if (width >= 32)
        return lift_lane(&first);
    for (unsigned lane = 0; lane < 32 / width; lane++) {
        operation o = first;
        o.lane = lane;
        hd_ref part = lift_lane(&o);
        if (part.kind == HD_NONE)
            return part;
        result = hd_lift_insert(l, result, part, lane * width, width);
    }
    return result;
}
