/* The meaning of NVIDIA's arithmetic. `gpu-check` compares it with a GPU's. */
#include "sim.h"

#include <math.h>

static hd_ref word(hd_lifter *l, unsigned s)
{
    return hd_lift_src(l, s, HD_I32);
}

static hd_ref truth(hd_lifter *l, unsigned s)
{
    return hd_lift_src(l, s, HD_BOOL);
}

/* ---- Integers ---- */

/* Writes the carries of a sum of words to the predicate results, and returns its low word. */
static hd_ref add_with_carries(hd_lifter *l, const hd_ref *terms, const bool *negated,
                               unsigned count)
{
    hd_ref sum = hd_imm64(&l->b, 0);
    for (unsigned i = 0; i < count; i++) {
        hd_ref term = hd_pair(&l->b, terms[i], hd_imm(0));
        sum = hd_i64(l, ADD, sum,
                     negated[i] ? hd_i64(l, SUB, hd_imm64(&l->b, 1ULL << 32), term) : term);
    }
    for (unsigned d = 1; d < l->I->num_dsts; d++)
        hd_lift_dst(l, d, hd_cmp(&l->b, HD_UGE, HD_I32, hd_word(&l->b, sum, 1), hd_imm(d)));
    return hd_word(&l->b, sum, 0);
}

static hd_ref lift_sum(hd_lifter *l)
{
    const hd_instr *I = l->I;
    if (I->num_dsts == 1) {
        hd_ref sum = hd_i32(l, ADD, hd_i32(l, ADD, word(l, 0), word(l, 1)), word(l, 2));
        for (unsigned s = 3; s < 5 && I->op == NV_IADD3_X; s++)
            sum = hd_i32(l, ADD, sum, hd_one_if(&l->b, truth(l, s)));
        return sum;
    }
    hd_ref terms[3];
    bool negated[3];
    for (unsigned s = 0; s < 3; s++) {
        terms[s] = hd_lift_read(l, hd_plain(I->src[s]), HD_I32);
        negated[s] = I->src[s].neg;
    }
    return add_with_carries(l, terms, negated, 3);
}

static hd_ref lift_lea(hd_lifter *l)
{
    const hd_instr *I = l->I;
    hd_ref count = hd_imm(hd_nv_immediate(l->f, I));
    if (I->op == NV_LEA)
        return hd_i32(l, ADD, hd_i32(l, SHL, word(l, 0), count), word(l, 1));
    if (I->op == NV_LEA_C)
        return add_with_carries(l, (hd_ref[]){hd_i32(l, SHL, word(l, 0), count), word(l, 1)},
                                (bool[2]){0}, 2);
    hd_ref shifted = hd_i64(l, SHL, hd_pair(&l->b, word(l, 0), word(l, 2)), count);
    hd_ref sum = hd_i32(l, ADD, hd_word(&l->b, shifted, 1), word(l, 1));
    return I->op == NV_LEA_HI_X ? hd_i32(l, ADD, sum, hd_one_if(&l->b, truth(l, 3))) : sum;
}

static hd_ref lift_wide_product(hd_lifter *l)
{
    unsigned op = l->I->mode & NV_SIGNED ? HD_OP_SMAD_WIDE : HD_OP_UMAD_WIDE;
    hd_ref sum = hd_op(&l->b, op, HD_I64, word(l, 0), word(l, 1), hd_lift_src(l, 2, HD_I64));
    return l->I->op == NV_IMAD_HI ? hd_word(&l->b, sum, 1) : sum;
}

/* A truth table over the sources from `first` on. With x the first of them, the result is what the
 * table gives for x = 0, XORed with x wherever the two halves of the table differ. */
static hd_ref look_up(hd_lifter *l, hd_type type, unsigned table, unsigned first)
{
    unsigned rows = 8 >> first;
    if (table == 0 || table == hd_low_mask(rows))
        return type == HD_BOOL ? hd_bool(table) : hd_imm(table ? UINT32_MAX : 0);
    unsigned if_clear = table & hd_low_mask(rows / 2), difference = if_clear ^ table >> rows / 2;
    if (!difference)
        return look_up(l, type, if_clear, first + 1);

    hd_ref flips = hd_lift_src(l, first, type);
    if (difference != hd_low_mask(rows / 2))
        flips = hd_op(&l->b, HD_OP_AND, type, flips, look_up(l, type, difference, first + 1));
    return if_clear ? hd_op(&l->b, HD_OP_XOR, type, look_up(l, type, if_clear, first + 1), flips)
                    : flips;
}

/* The pair c:a shifted by b, which is wrapped or clamped to the type's width. */
static hd_ref lift_funnel_shift(hd_lifter *l)
{
    const hd_instr *I = l->I;
    unsigned type = hd_nv_field(I, NV_SHF_TYPE, 2), width = type >= NV_SHF_S32 ? 32 : 64;
    bool is_signed = type == NV_SHF_S64 || type == NV_SHF_S32;
    unsigned op = !(I->mode & NV_RIGHT) ? HD_OP_SHL : is_signed ? HD_OP_ASHR : HD_OP_LSHR;
    hd_ref pair = hd_pair(&l->b, word(l, 0), word(l, 2)), count = word(l, 1);
    count = I->mode & NV_WRAP ? hd_i32(l, AND, count, hd_imm(width - 1))
                              : hd_i32(l, UMIN, count, hd_imm(width));
    if (width == 64 && !(I->mode & NV_WRAP)) { /* a generic shift cannot go the whole way at once */
        hd_ref half = hd_i32(l, LSHR, count, hd_imm(1));
        pair = hd_op(&l->b, op, HD_I64, pair, half);
        count = hd_i32(l, SUB, count, half);
    }
    return hd_word(&l->b, hd_op(&l->b, op, HD_I64, pair, count), !!(I->mode & NV_HIGH));
}

/* Each digit of the selector names a byte, or with 8 added asks for that byte's sign. */
static uint64_t permute(const hd_instr *I, const uint32_t *words)
{
    uint64_t bytes = (uint64_t)words[2] << 32 | words[0], result = 0;
    for (unsigned i = 0; i < 4; i++) {
        unsigned selector = words[1] >> 4 * i, byte = bytes >> 8 * (selector % 8) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint64_t extend_sign(const hd_instr *I, const uint32_t *words)
{
    return words[1] ? (uint32_t)hd_sign_extend(words[0], HD_MIN(words[1], 32)) : 0;
}

static hd_ref lift_leading_one(hd_lifter *l)
{
    hd_ref zeros = hd_i32(l, CTLZ, word(l, 0));
    if (l->I->mode & NV_FROM_TOP)
        return hd_select(&l->b, hd_cmp(&l->b, HD_EQ, HD_I32, zeros, hd_imm(32)), hd_imm(UINT32_MAX),
                         zeros);
    return hd_i32(l, SUB, hd_imm(31), zeros);
}

static hd_ref lift_min_max(hd_lifter *l, unsigned min, unsigned max, hd_type type)
{
    hd_ref x = hd_lift_src(l, 0, type), y = hd_lift_src(l, 1, type), wants_min = l->I->src[2];
    if (wants_min.kind == HD_IMM)
        return hd_op(&l->b, wants_min.value != wants_min.inv ? min : max, type, x, y);
    return hd_select(&l->b, truth(l, 2), hd_op(&l->b, min, type, x, y),
                     hd_op(&l->b, max, type, x, y));
}

/* ---- Tests ---- */

static hd_ref lift_test(hd_lifter *l, hd_type type)
{
    static const uint16_t combiners[] = {
        [NV_AND] = HD_OP_AND, [NV_OR] = HD_OP_OR, [NV_XOR] = HD_OP_XOR};
    const hd_instr *I = l->I;
    unsigned cond = hd_nv_field(I, NV_TEST, 4);
    if (type == HD_I32 && !(I->mode & NV_SIGNED) && cond != HD_EQ && cond != HD_NE)
        cond |= HD_U;

    hd_ref x = hd_lift_src(l, 0, type), y = hd_lift_src(l, 1, type);
    hd_ref outcome = hd_cmp(&l->b, cond, type, x, y);
    if (I->op == NV_ISETP_EX) /* where the high words are equal, the low words' test decides */
        outcome = hd_select(&l->b, hd_cmp(&l->b, HD_EQ, type, x, y), truth(l, 3), outcome);
    unsigned combine = hd_nv_field(I, type == HD_F16 ? NV_HALF_COMBINE : NV_COMBINE, 2);
    if (combine == NV_AND && hd_same(I->src[2], hd_bool(true)))
        return outcome;
    return hd_op(&l->b, combiners[combine], HD_BOOL, outcome, truth(l, 2));
}

/* ---- Floats ---- */

static uint64_t sine_or_cosine(const hd_instr *I, const uint32_t *words)
{
    double angle = 2 * M_PI * remainder(hd_as_f32(words[0]), 1);
    return hd_imm_f32((float)(hd_nv_field(I, NV_FUNCTION, 4) == NV_SIN ? sin(angle) : cos(angle)))
        .value;
}

/* Of a double: a denormal counts as zero. */
static uint64_t flush_high_word(const hd_instr *I, const uint32_t *words)
{
    return words[0] & 0x7ff00000 ? words[0] : words[0] & 0x80000000;
}

static hd_ref lift_approximation(hd_lifter *l)
{
    static const uint16_t ops[] = {[NV_EX2] = HD_OP_EXP2,
                                   [NV_LG2] = HD_OP_LOG2,
                                   [NV_RCP] = HD_OP_RCP,
                                   [NV_RSQ] = HD_OP_RSQ,
                                   [NV_SQRT] = HD_OP_SQRT};
    unsigned function = hd_nv_field(l->I, NV_FUNCTION, 4);
    hd_ref x = hd_lift_src(l, 0, HD_F32);
    if (l->I->op == NV_MUFU_64H) {
        x = hd_lift_function(l, flush_high_word, 1, &x, 1);
        return hd_word(
            &l->b, hd_op(&l->b, ops[NV_RCP + function], HD_F64, hd_pair(&l->b, hd_imm(0), x)), 1);
    }
    l->flushes = true;
    return ops[function] ? hd_op(&l->b, ops[function], HD_F32, x)
                         : hd_lift_function(l, sine_or_cosine, 1, &x, 1);
}

static hd_ref lift_rounding(hd_lifter *l, hd_type type)
{
    static const uint16_t ops[] = {HD_OP_RINT, HD_OP_FLOOR, HD_OP_CEIL, HD_OP_TRUNC};
    return hd_op(&l->b, ops[hd_nv_field(l->I, NV_ROUND, 2)], type, hd_lift_src(l, 0, type));
}

static hd_ref lift_row(hd_lifter *l, const hd_nv_row *row)
{
    if (!row->meaning.op)
        return hd_none();
    hd_ref x = hd_lift_meaning(l, row->meaning);
    if (hd_info(l->f, l->I)->unit == NV_UNIT_F16) /* both halves work on the low ones */
        return hd_i32(l, MUL, hd_i32(l, AND, x, hd_imm(0xffff)), hd_imm(0x10001));
    bool is_wide = row->meaning.type == HD_I64 || row->meaning.from == HD_F64;
    if ((row->meaning.op == HD_OP_F2S || row->meaning.op == HD_OP_F2U) && is_wide) {
        /* With 64 bits on either side, a NaN gives the sign bit alone. */
        hd_ref source = hd_lift_src(l, 0, row->type);
        hd_ref is_nan = hd_cmp(&l->b, HD_U, row->type, source, source);
        return hd_select(&l->b, is_nan,
                         hd_imm_of(&l->b, row->meaning.type, 1ULL << (32 * x.size - 1)), x);
    }
    if (l->I->mode & NV_SATURATE)
        return hd_lift_saturate(l, x);
    return x;
}

static hd_ref lift_result(hd_lifter *l)
{
    const hd_instr *I = l->I;
    const hd_nv_row *row = hd_nv_row_of(l->f, I->op);
    switch (I->op) {
    case NV_FSEL:
        return hd_select(&l->b, truth(l, 2), hd_lift_src(l, 0, HD_F32), hd_lift_src(l, 1, HD_F32));
    case NV_PRMT:
        return hd_lift_function(l, permute, 1, HD_REFS(word(l, 0), word(l, 1), word(l, 2)));
    case NV_ZERO_PAIR: return hd_imm64(&l->b, 0);
    case NV_IADD3 ... NV_IADD3_X: return lift_sum(l);
    case NV_UIADD3: return hd_i32(l, ADD, word(l, 0), word(l, 1));
    case NV_IMAD: return hd_i32(l, ADD, hd_i32(l, MUL, word(l, 0), word(l, 1)), word(l, 2));
    case NV_IMAD_WIDE:
    case NV_IMAD_HI: return lift_wide_product(l);
    case NV_LEA ... NV_LEA_HI_X: return lift_lea(l);
    case NV_IMNMX:
        if (I->mode)
            return lift_min_max(l, HD_OP_SMIN, HD_OP_SMAX, HD_I32);
        return lift_min_max(l, HD_OP_UMIN, HD_OP_UMAX, HD_I32);
    case NV_IABS: return hd_lift_abs(l, word(l, 0));
    case NV_LOP3: return look_up(l, HD_I32, hd_nv_immediate(l->f, I), 0);
    case NV_LOP3_P: return hd_lift_is_set(l, look_up(l, HD_I32, hd_nv_immediate(l->f, I), 0));
    case NV_PLOP3: return look_up(l, HD_BOOL, hd_nv_immediate(l->f, I), 0);
    case NV_SHF: return lift_funnel_shift(l);
    case NV_SGXT: return hd_lift_function(l, extend_sign, 1, HD_REFS(word(l, 0), word(l, 1)));
    case NV_FLO: return lift_leading_one(l);
    case NV_ISETP ... NV_HSETP2: return lift_test(l, row->type);
    case NV_FMNMX: return lift_min_max(l, HD_OP_FMIN, HD_OP_FMAX, HD_F32);
    case NV_MUFU:
    case NV_MUFU_64H: return lift_approximation(l);
    case NV_FRND:
    case NV_FRND_F64: return lift_rounding(l, row->type);
    default: return lift_row(l, row);
    }
}

bool hd_nv_lift_arithmetic(hd_lifter *l)
{
    hd_ref result = lift_result(l);
    if (result.kind != HD_NONE)
        hd_lift_dst(l, 0, result);
    return result.kind != HD_NONE;
}
