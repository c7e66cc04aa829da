/* From a row's signature and meaning to generic operations: operands, flags, clamps and halves. */
#include "sim.h"

hd_type hd_amd_type_of(char letter)
{
    if (hd_amd_is_float(letter))
        return letter == 'h' ? HD_F16 : letter == 'f' ? HD_F32 : HD_F64;
    return letter == 'm' || letter == 'C' ? HD_BOOL : hd_amd_is_wide(letter) ? HD_I64 : HD_I32;
}

static bool is_signed(char letter)
{
    return letter == 'i' || letter == 's' || letter == 'S' || letter == 'k';
}

static hd_ref extract(hd_builder *b, hd_ref word, unsigned first, unsigned width, bool with_sign)
{
    return hd_op(b, with_sign ? HD_OP_SBFE : HD_OP_UBFE, HD_I32, word, hd_imm(first),
                 hd_imm(width));
}

static unsigned part_width(unsigned part)
{
    return part >= AMD_WORD0 ? 16 : 8;
}

static unsigned part_start(unsigned part)
{
    return part >= AMD_WORD0 ? 16 * (part - AMD_WORD0) : 8 * (part - AMD_BYTE0);
}

static hd_ref read_bits(amd_lift *x, hd_ref r, char letter)
{
    if (r.kind != HD_IMM)
        return hd_lift_read(x->l, hd_plain(r),
                            hd_amd_type_of(letter) == HD_BOOL ? HD_BOOL
                            : r.size == 2                     ? HD_I64
                                                              : HD_I32);
    if (!hd_amd_is_wide(letter))
        return hd_imm(r.value);
    if (r.swizzle & AMD_HIGH_WORD)
        return hd_imm64(x->b, (uint64_t)r.value << 32);
    return hd_imm64(x->b, r.swizzle & AMD_LITERAL && letter == 'W' ? r.value
                                                                   : (uint64_t)(int32_t)r.value);
}

static hd_ref read_packed(amd_lift *x, hd_ref r, hd_ref bits, char letter)
{
    const bool high = x->half ? !(r.swizzle & AMD_HIGH_READS_LOW) : (r.swizzle & AMD_PART) != 0;
    if (hd_amd_is_half(letter))
        return extract(x->b, bits, 16 * high, 16, false);
    return bits.size == 2 ? hd_word(x->b, bits, high) : high ? hd_imm(0) : bits;
}

hd_ref hd_amd_value(amd_lift *x, unsigned s)
{
    const hd_ref r = x->I->src[s];
    const unsigned part = r.swizzle & AMD_PART;
    const bool is_packed = x->row->format == AMD_VOP3P;
    char letter = hd_amd_source_type(x->row, s);
    if (x->row->format == AMD_MIX && part)
        letter = 'h';

    hd_ref value = !s && x->I->mode & AMD_DPP ? x->other_lane : read_bits(x, r, letter);
    if (is_packed)
        value = read_packed(x, r, value, letter);
    else if (part)
        value =
            extract(x->b, value, part_start(part), part_width(part), r.swizzle & AMD_SIGN_EXTEND);
    if (hd_amd_is_half(letter))
        value = extract(x->b, value, 0, 16, letter == 'i');

    const hd_type type = letter == 'b' ? HD_F32 : letter == 'u' ? HD_F16 : hd_amd_type_of(letter);
    if (r.abs)
        value = hd_op(x->b, HD_OP_FABS, type, value);
    if (x->half ? r.swizzle & AMD_NEG_HIGH : r.neg && letter != 'n')
        value = hd_op(x->b, HD_OP_FNEG, type, value);
    return value;
}

/* An integer source as 64 bits. */
static hd_ref wide_source(amd_lift *x, unsigned s)
{
    hd_ref value = hd_amd_value(x, s);
    if (value.file == HD_FILE_PRED)
        value = hd_select(x->b, value, hd_imm(1), hd_imm(0));
    if (value.size == 2)
        return value;
    return hd_lift_extend(x->l, value, is_signed(hd_amd_source_type(x->row, s)));
}

static unsigned in_order(const amd_lift *x, unsigned s)
{
    return x->row->reversed && s < 2 ? 1 - s : s;
}

/* Whether the result's bits past its own width matter, for a flag or for saturation. */
static bool needs_overflow(const amd_lift *x)
{
    const char flag = x->row->dsts[1];
    return flag == 'c' || flag == 'o' || flag == 'm' || x->I->mode & AMD_CLAMP;
}

/* In IEEE mode a signalling NaN wins a minimum or maximum, and comes out quiet. */
static hd_ref unless_signalling(hd_builder *b, hd_type type, hd_ref source, hd_ref result)
{
    const hd_type bits = type == HD_F64 ? HD_I64 : HD_I32;
    const hd_ref quiet_bit = hd_imm_of(b, bits,
                                       type == HD_F64   ? 1ULL << 51
                                       : type == HD_F32 ? 1 << 22
                                                        : 1 << 9);
    const hd_ref quieted = hd_op(b, HD_OP_OR, bits, source, quiet_bit);
    const hd_ref signals = hd_op(b, HD_OP_AND, HD_BOOL, hd_cmp(b, HD_U, type, source, source),
                                 hd_cmp(b, HD_NE, bits, source, quieted));
    return hd_select(b, signals, quieted, result);
}

static hd_ref apply_generic(amd_lift *x, const uint16_t *ops)
{
    hd_type type = hd_amd_type_of(x->row->dsts[0]);
    if (ops[0] == HD_OP_MOV)
        return hd_amd_value(x, 0);
    if (type == HD_I32 && needs_overflow(x) && ops[0] <= HD_OP_MUL)
        type = HD_I64;

    hd_ref result = hd_none();
    for (unsigned i = 0, next = 0; i < 2 && ops[i]; i++) {
        hd_ref srcs[3] = {result};
        unsigned count = i;
        for (const char *letter = hd_generic_ops[ops[i]].srcs + i; *letter; letter++) {
            const unsigned s = in_order(x, next++);
            srcs[count++] =
                type == HD_I64 && *letter == 't' ? wide_source(x, s) : hd_amd_value(x, s);
        }
        result = hd_op_n(x->b, ops[i], type, srcs, count);
        for (unsigned s = 0; s < count && (ops[i] == HD_OP_FMIN || ops[i] == HD_OP_FMAX); s++)
            result = unless_signalling(x->b, type, srcs[s], result);
    }
    return result;
}

static hd_ref apply_integer(amd_lift *x, hd_lane_function *function)
{
    hd_ref srcs[4];
    for (unsigned s = 0; s < 3; s++)
        srcs[s] = s < x->I->num_srcs ? wide_source(x, s) : hd_imm64(x->b, 0);
    srcs[3] = hd_is(x->l->f, x->I, HD_IS_DIVERGENT) ? hd_read_sysval(x->b, HD_LANE_ID) : hd_imm(0);
    return hd_lift_function(x->l, function, 2, srcs, 4);
}

static hd_ref convert(hd_builder *b, hd_ref value, char from, char to)
{
    const hd_type from_type = hd_amd_type_of(from), to_type = hd_amd_type_of(to);
    if (from == to)
        return value;
    if (!hd_amd_is_float(from))
        return hd_convert(b, is_signed(from) ? HD_OP_S2F : HD_OP_U2F, to_type, from_type, value);
    if (hd_amd_is_float(to))
        return hd_convert(b, HD_OP_F2F, to_type, from_type, value);

    value = hd_convert(b, is_signed(to) ? HD_OP_F2S : HD_OP_F2U, to_type, from_type, value);
    if (to == 'i')
        value = hd_op(b, HD_OP_SMAX, HD_I32, hd_op(b, HD_OP_SMIN, HD_I32, value, hd_imm(INT16_MAX)),
                      hd_imm(INT16_MIN));
    return value;
}

static hd_ref real_source(amd_lift *x, unsigned s)
{
    const char letter = hd_amd_source_type(x->row, s);
    if (letter == 'C')
        return convert(x->b, hd_select(x->b, hd_amd_value(x, s), hd_imm(1), hd_imm(0)), 'w', 'F');
    return convert(x->b, hd_amd_value(x, s), letter, 'F');
}

hd_ref hd_amd_apply_real(amd_lift *x, hd_lane_function *function, unsigned num_srcs)
{
    hd_ref srcs[4];
    for (unsigned s = 0; s < 4; s++)
        srcs[s] = s < num_srcs ? real_source(x, s) : hd_imm64(x->b, 0);
    return convert(x->b, hd_lift_function(x->l, function, 2, srcs, 4), 'F', x->row->dsts[0]);
}

hd_ref hd_amd_lift_convert(amd_lift *x)
{
    return convert(x->b, hd_amd_value(x, 0), x->row->srcs[0], x->row->dsts[0]);
}

hd_ref hd_amd_lift_mixed(amd_lift *x)
{
    hd_ref srcs[3];
    for (unsigned s = 0; s < 3; s++)
        srcs[s] = convert(x->b, hd_amd_value(x, s), hd_amd_constant_type(x->I, s), 'f');
    const bool is_fused = x->I->op <= AMD_V_FMA_MIXHI_F16;
    const hd_ref sum = is_fused ? hd_op_n(x->b, HD_OP_FMA, HD_F32, srcs, 3)
                                : hd_op(x->b, HD_OP_FADD, HD_F32,
                                        hd_op_n(x->b, HD_OP_FMUL, HD_F32, srcs, 2), srcs[2]);
    return convert(x->b, sum, 'f', x->row->dsts[0]);
}

/* Both halves go by the low selects. */
hd_ref hd_amd_lift_packed_move(amd_lift *x)
{
    const unsigned s = x->half;
    amd_lift low = *x;
    low.half = 0;
    return hd_amd_value(&low, s);
}

hd_ref hd_amd_lift_select(amd_lift *x)
{
    hd_ref condition = hd_amd_value(x, 2);
    if (condition.file != HD_FILE_PRED)
        condition = hd_lift_is_set(x->l, condition);
    return hd_select(x->b, condition, hd_amd_value(x, in_order(x, 0)),
                     hd_amd_value(x, in_order(x, 1)));
}

hd_ref hd_amd_lift_compare(amd_lift *x)
{
    const char letter = x->row->srcs[0];
    hd_cond cond = x->I->mode & AMD_COND;
    if (!cond || cond == AMD_COND)
        return hd_bool(cond);
    if (!hd_amd_is_float(letter) && !is_signed(letter) && cond != HD_EQ && cond != HD_NE)
        cond |= HD_U;
    return hd_cmp(x->b, cond, hd_amd_type_of(letter), hd_amd_value(x, 0), hd_amd_value(x, 1));
}

static hd_ref float_constant(amd_lift *x, float value)
{
    return convert(x->b, hd_imm_f32(value), 'f', x->row->dsts[0]);
}

static hd_ref saturate(amd_lift *x, hd_ref value)
{
    const char letter = x->row->dsts[0];
    const unsigned bits = (hd_amd_is_half(letter) ? 16 : 32) - is_signed(letter);
    value = hd_op(x->b, HD_OP_SMIN, HD_I64, value, hd_imm64(x->b, hd_low_mask(bits)));
    return hd_op(x->b, HD_OP_SMAX, HD_I64, value,
                 hd_imm64(x->b, is_signed(letter) ? ~hd_low_mask(bits) : 0));
}

static hd_ref apply_output_modifiers(amd_lift *x, hd_ref value)
{
    static const float scales[4] = {1, 2, 4, 0.5F};
    const hd_type type = hd_amd_type_of(x->row->dsts[0]);
    if (!hd_is_float(type))
        return x->I->mode & AMD_CLAMP ? saturate(x, value) : value;
    if (x->I->mode & AMD_OMOD)
        value = hd_op(x->b, HD_OP_FMUL, type, value,
                      float_constant(x, scales[hd_amd_mode(x->I, AMD_OMOD)]));
    if (x->I->mode & AMD_CLAMP)
        value =
            hd_op(x->b, HD_OP_FMIN, type,
                  hd_op(x->b, HD_OP_FMAX, type, value, float_constant(x, 0)), float_constant(x, 1));
    return value;
}

static hd_ref evaluate(amd_lift *x)
{
    const amd_meaning meaning = hd_amd_meaning(x->I->op);
    if (meaning.own)
        return meaning.own(x);
    if (meaning.integer)
        return apply_integer(x, meaning.integer);
    if (meaning.real)
        return hd_amd_apply_real(x, meaning.real, x->I->num_srcs);
    return meaning.ops[0] ? apply_generic(x, meaning.ops) : hd_none();
}

static hd_ref narrowed(amd_lift *x, hd_ref value)
{
    return value.size == 2 && !hd_amd_is_wide(x->row->dsts[0]) ? hd_word(x->b, value, 0) : value;
}

/* Bit 64 of a multiply-add. */
static hd_ref wide_carry(amd_lift *x, hd_ref sum)
{
    hd_builder *b = x->b;
    const hd_ref addend = hd_amd_value(x, 2), zero = hd_imm64(b, 0);
    const hd_ref carry = hd_cmp(b, HD_ULT, HD_I64, sum, addend);
    if (x->row->dsts[0] == 'W')
        return carry;
    const hd_ref signs =
        hd_op(b, HD_OP_XOR, HD_I64, hd_op(b, HD_OP_SUB, HD_I64, sum, addend), addend);
    return hd_op(b, HD_OP_XOR, HD_BOOL, carry, hd_cmp(b, HD_LT, HD_I64, signs, zero));
}

static hd_ref flag_of(amd_lift *x, char letter, hd_ref value)
{
    hd_builder *b = x->b;
    const hd_ref result = narrowed(x, value);
    const hd_type type = hd_amd_type_of(x->row->dsts[0]);
    switch (letter) {
    case 'z': return hd_cmp(b, HD_NE, type, result, hd_imm_of(b, type, 0));
    case 'a': return hd_cmp(b, HD_NE, type, result, hd_amd_value(x, 1));
    case 'o':
        return hd_cmp(b, HD_NE, type, hd_word(b, value, 1),
                      hd_op(b, HD_OP_ASHR, type, result, hd_imm(31)));
    default:
        return type == HD_I64 ? wide_carry(x, value)
                              : hd_cmp(b, HD_NE, type, hd_word(b, value, 1), hd_imm(0));
    }
}

/* The whole register, for a result that fills only a part of it. gfx9's older 16-bit operations
 * clear the high half. */
static hd_ref merge_part(amd_lift *x, hd_ref value)
{
    const hd_instr *I = x->I;
    const hd_func *f = x->l->f;
    const bool is_sdwa =
        hd_amd_mode(I, AMD_FORM) == AMD_SDWA ||
        (!hd_amd_is_gfx11(f) && I->dst[0].swizzle && hd_amd_has_short_form(f, x->row));
    unsigned part = I->op == AMD_V_FMA_MIXHI_F16 || I->op == AMD_V_MAD_MIXHI_F16
                        ? AMD_WORD1
                        : I->dst[0].swizzle;
    if (!part && !hd_amd_is_half(x->row->dsts[0]))
        return value;
    part = part ? part : AMD_WORD0;

    const unsigned first = part_start(part), width = part_width(part);
    const unsigned rest = hd_amd_mode(I, AMD_UNUSED);
    const bool clears =
        hd_amd_is_gfx9(f) && (hd_amd_has_short_form(f, x->row) || I->op == AMD_V_MAD_LEGACY_U16);
    if (is_sdwa ? rest == AMD_REST_KEPT : !clears)
        return hd_lift_insert(x->l, hd_lift_read(x->l, hd_plain(I->dst[0]), HD_I32), value, first,
                              width);
    return hd_op(x->b, HD_OP_SHL, HD_I32, extract(x->b, value, 0, width, rest == AMD_REST_SIGN),
                 hd_imm(first));
}

static void write_results(amd_lift *x, hd_ref value)
{
    const hd_instr *I = x->I;
    const char *letters = x->row->dsts;
    const hd_ref result = narrowed(x, apply_output_modifiers(x, value));

    if (letters[1] == 'x') {
        hd_lift_write(x->l, I->dst[0], hd_amd_value(x, 1));
        hd_lift_write(x->l, I->dst[1], result);
        hd_lift_write(x->l, I->dst[2], flag_of(x, 'z', value));
        return;
    }
    hd_lift_write(x->l, hd_plain(I->dst[0]), merge_part(x, result));
    if (I->num_dsts > 1 && !hd_amd_is_float(letters[0]) && !hd_amd_is_sgpr(I->dst[1], AMD_NULL))
        hd_lift_write(x->l, I->dst[1], letters[1] ? flag_of(x, letters[1], value) : result);
}

/* The halves may lie in one register, whose second write then holds both. */
hd_ref hd_amd_lift_swap(amd_lift *x)
{
    const hd_ref *dst = x->I->dst;
    hd_ref values[2] = {hd_amd_value(x, 0), hd_amd_value(x, 1)};
    for (unsigned d = 0; d < 2; d++) {
        if (x->I->op == AMD_V_SWAP_B16) {
            const hd_ref old = d && hd_regs_overlap(dst[0], dst[1]) ? values[0] : hd_plain(dst[d]);
            values[d] = hd_lift_insert(x->l, old, values[d], dst[d].swizzle ? 16 : 0, 16);
        }
        hd_lift_write(x->l, hd_plain(dst[d]), values[d]);
    }
    return hd_none();
}

static void lift_packed(amd_lift *x)
{
    hd_ref halves[2];
    for (x->half = 0; x->half < 2; x->half++)
        halves[x->half] = narrowed(x, apply_output_modifiers(x, evaluate(x)));
    hd_lift_write(x->l, x->I->dst[0],
                  x->I->dst[0].size == 2 ? hd_pair(x->b, halves[0], halves[1])
                                         : hd_lift_insert(x->l, halves[0], halves[1], 16, 16));
}

/* These know no f32 denormals, whatever the mode. */
static bool always_flushes(const hd_instr *I)
{
    return (I->op >= AMD_V_RCP_F32 && I->op <= AMD_V_LOG_F32) ||
           (I->op >= AMD_V_MAD_F32 && I->op <= AMD_V_MADAK_F32);
}

bool hd_amd_lift_alu(hd_lifter *l, const hd_instr *I)
{
    amd_lift x = {l, &l->b, I, hd_amd_op(I->op)};
    l->flushes = always_flushes(I);
    if (I->mode & AMD_DPP)
        x.other_lane = hd_amd_read_other_lane(&x);
    if (x.row->format == AMD_VOP3P) {
        lift_packed(&x);
    } else {
        const hd_ref value = evaluate(&x);
        if (value.kind != HD_NONE)
            write_results(&x, value);
    }
    return !x.unknown;
}
