/* Bytes to instructions. One is accepted only if it is legal and encodes to the same bytes, so a
 * modifier that heddle does not know makes the whole instruction unknown. */
#include "encoding.h"

typedef struct decoder {
    const hd_func *f;
    const amd_layout *layout;
    const amd_op *row;
    uint64_t bits;
    uint64_t ignored; /* bits that mean nothing in this instruction */
    uint32_t literal;
    bool has_half_literal; /* whose high half means nothing */
    hd_instr I;
    hd_ref dst[3], src[6];
} decoder;

static uint64_t field_mask(const decoder *d, amd_field field)
{
    return hd_low_mask(d->layout->fields[field].width) << d->layout->fields[field].shift;
}

static uint32_t get(const decoder *d, amd_field field)
{
    return (d->bits & field_mask(d, field)) >> d->layout->fields[field].shift;
}

static void set_op(decoder *d, unsigned op)
{
    d->I.op = op;
    d->row = hd_amd_op(op);
    d->I.num_dsts = d->row->num_dsts;
    d->I.num_srcs = d->row->num_srcs;
}

/* Tries each condition, with and without the write to EXEC. */
static bool find_compare(decoder *d, unsigned number)
{
    const amd_op *row = d->row;
    const bool is_integer = row->conditional && !hd_amd_is_float(row->srcs[0]);
    const unsigned last = !row->conditional ? 0 : is_integer ? HD_GE : AMD_COND;

    for (unsigned is_cmpx = 0; is_cmpx <= (row->format == AMD_VOP); is_cmpx++) {
        d->I.num_dsts = 1 + (is_cmpx && hd_amd_is_gfx9(d->f));
        d->dst[d->I.num_dsts - 1] = is_cmpx ? hd_amd_exec(d->f) : hd_none();
        for (unsigned cond = is_integer ? HD_LT : 0; cond <= last; cond++) {
            d->I.mode = cond;
            if (hd_amd_number(d->f, &d->I) == number &&
                (d->I.op != AMD_S_CMP_U64 || cond == HD_EQ || cond == HD_NE))
                return true;
        }
    }
    d->I.mode = 0;
    d->dst[0] = hd_none();
    return false;
}

static bool find_compare_among(decoder *d, unsigned first, unsigned last, amd_format format,
                               unsigned number)
{
    for (unsigned op = first; op <= last; op++) {
        set_op(d, op);
        if (d->row->format == format && find_compare(d, number))
            return true;
    }
    return false;
}

/* Looks among the rows whose format lies from `first` to `last`. */
static bool find_op(decoder *d, amd_format first, amd_format last, unsigned number)
{
    if (first == AMD_VOP && number < AMD_VOP2_BASE)
        return find_compare_among(d, AMD_V_CMP_F16, AMD_V_CMP_CLASS_F64, first, number);
    if (find_compare_among(d, AMD_S_CMP_I32, AMD_S_CMP_U64, first, number) ||
        find_compare_among(d, AMD_S_CMPK_I32, AMD_S_CMPK_U32, first, number))
        return true;

    const unsigned chip = d->f->target->chip;
    for (unsigned op = HD_OP_TARGET; op < AMD_AFTER_OPCODES; op++) {
        const amd_op *row = hd_amd_op(op);
        if (row->numbers[chip] == number && row->format >= first && row->format <= last) {
            set_op(d, op);
            return true;
        }
    }
    return false;
}

static hd_ref operand(const decoder *d, unsigned code, char type)
{
    return hd_amd_operand_of(d->f, code, type, hd_amd_operand_size(d->f, d->row, type), d->literal);
}

/* Keeps the swizzle that the source already has. */
static void set_source(decoder *d, unsigned s, unsigned code)
{
    const unsigned size = hd_amd_operand_size(d->f, d->row, hd_amd_source_type(d->row, s));
    const unsigned swizzle = d->I.src[s].swizzle;
    const char type = hd_amd_constant_type(&d->I, s);
    if (code == AMD_CODE_LITERAL && hd_amd_is_half(type)) {
        d->literal &= 0xffff;
        d->has_half_literal = true;
    }
    d->I.src[s] = hd_amd_operand_of(d->f, code, type, size, d->literal);
    d->I.src[s].swizzle |= swizzle;
}

static hd_ref implicit(const decoder *d, char letter)
{
    return letter == 't' ? d->I.dst[0] : hd_amd_fixed_operand(d->f, d->row, letter);
}

/* ---- Arithmetic and control ---- */

static bool decode_scalar(decoder *d, amd_format format)
{
    if (!find_op(d, format, format, get(d, F_OP)))
        return false;
    hd_instr *I = &d->I;
    if (format <= AMD_SOPC)
        hd_amd_set_mode(I, AMD_FORM, AMD_SHORT);
    if (hd_is(d->f, I, HD_IS_BRANCH))
        I->offset = hd_amd_branch_offset((int16_t)get(d, F_IMM));
    hd_foreach_dst(I, i) {
        const char letter = d->row->dsts[i];
        I->dst[i] =
            hd_amd_is_implicit(letter) ? implicit(d, letter) : operand(d, get(d, F_DST), letter);
    }

    amd_field field = F_SRC0;
    hd_foreach_src(I, s) {
        const char letter = d->row->srcs[s];
        const uint32_t bits = get(d, format <= AMD_SOPC ? field : F_IMM);
        if (letter == 'k' || letter == 'j')
            I->src[s] = hd_imm(letter == 'k' ? (uint32_t)(int16_t)bits : bits);
        else if (letter == 'l')
            I->src[s] = hd_imm(d->literal);
        else if (hd_amd_is_implicit(letter))
            I->src[s] = implicit(d, letter);
        else
            set_source(d, s, get(d, field++));
    }
    return true;
}

static hd_ref with_half(const decoder *d, hd_ref r, char type)
{
    if (hd_amd_is_gfx11(d->f) && hd_amd_is_half(type) && hd_amd_is_vgpr(r) &&
        r.value >= AMD_HIGH_HALF_BIT) {
        r.value -= AMD_HIGH_HALF_BIT;
        r.swizzle = AMD_WORD1;
    }
    return r;
}

static void decode_short_operands(decoder *d, unsigned dst, unsigned first, unsigned second)
{
    hd_instr *I = &d->I;
    for (unsigned i = 0; i < d->row->num_dsts; i++) {
        const char letter = d->row->dsts[i];
        if (letter != 'm')
            I->dst[i] =
                with_half(d, operand(d, letter == 'r' ? dst : AMD_CODE_VGPR + dst, letter), letter);
        else if (I->dst[i].kind == HD_NONE || I->num_dsts > d->row->num_dsts)
            I->dst[i] = hd_amd_vcc(d->f);
    }
    hd_foreach_src(I, s) {
        const char letter = d->row->srcs[s];
        if (letter == 'm') {
            I->src[s] = hd_amd_vcc(d->f);
        } else if (hd_amd_is_implicit(letter)) {
            I->src[s] = implicit(d, letter);
        } else {
            set_source(d, s, letter == 'l' ? AMD_CODE_LITERAL : s ? second : first);
            I->src[s] = with_half(d, I->src[s], letter);
        }
    }
    if (I->op == AMD_V_ACCVGPR_MOV_B32) {
        I->dst[0].value += AMD_FIRST_AGPR;
        I->src[0].value += AMD_FIRST_AGPR;
    }
    if (hd_amd_swaps(I->op)) {
        I->dst[1] = I->src[0];
        I->src[1] = I->dst[0];
    }
}

static unsigned sdwa_part(unsigned selector)
{
    return (selector & 7) < AMD_SDWA_DWORD ? AMD_BYTE0 + (selector & 7) : 0;
}

static bool decode_sdwa(decoder *d, unsigned dst, unsigned second)
{
    hd_instr *I = &d->I;
    d->layout = hd_amd_layout(d->f, AMD_IN_SDWA);
    if (!d->layout->bytes || !I->num_dsts)
        return false;

    const unsigned selectors[2] = {get(d, F_SEL0), get(d, F_SEL1)};
    decode_short_operands(d, dst,
                          get(d, F_SRC0) + (selectors[0] & AMD_SDWA_SCALAR ? 0 : AMD_CODE_VGPR),
                          second + (selectors[1] & AMD_SDWA_SCALAR ? 0 : AMD_CODE_VGPR));
    for (unsigned s = 0; s < HD_MIN(I->num_srcs, 2); s++) {
        I->src[s].swizzle |= sdwa_part(selectors[s]) | (selectors[s] & AMD_SIGN_EXTEND);
        I->src[s].neg = (selectors[s] & AMD_SDWA_NEG) != 0;
        I->src[s].abs = (selectors[s] & AMD_SDWA_ABS) != 0;
    }
    hd_amd_set_mode(I, AMD_FORM, AMD_SDWA);
    if (d->row->dsts[0] != 'm') {
        I->dst[0].swizzle = sdwa_part(get(d, F_DST_SEL));
        hd_amd_set_mode(I, AMD_UNUSED, get(d, F_UNUSED));
        hd_amd_set_mode(I, AMD_CLAMP, get(d, F_CLAMP));
        hd_amd_set_mode(I, AMD_OMOD, get(d, F_OMOD));
    } else if (get(d, F_HAS_SDST)) {
        I->dst[0] = operand(d, get(d, F_SDST), 'm');
    }
    return true;
}

/* The code of the first source, which with DPP lies in the last word. */
static unsigned first_source(decoder *d)
{
    if (get(d, F_SRC0) != AMD_CODE_DPP)
        return get(d, F_SRC0);
    d->I.mode |= AMD_DPP | ((uint64_t)d->literal << 32 & AMD_DPP_FIELDS);
    return AMD_CODE_VGPR + (d->literal & 0xff);
}

static bool decode_short(decoder *d, unsigned base)
{
    if (!find_op(d, AMD_VOP, AMD_VOP, base + get(d, F_OP)))
        return false;
    if (get(d, F_SRC0) == AMD_CODE_SDWA)
        return decode_sdwa(d, get(d, F_DST), get(d, F_SRC1));
    hd_amd_set_mode(&d->I, AMD_FORM, AMD_SHORT);
    decode_short_operands(d, get(d, F_DST), first_source(d), AMD_CODE_VGPR + get(d, F_SRC1));
    for (unsigned s = 0; s < 2 && d->I.mode & AMD_DPP; s++) {
        d->src[s].neg = d->literal >> (AMD_DPP_MODIFIERS_SHIFT + 2 * s);
        d->src[s].abs = d->literal >> (AMD_DPP_MODIFIERS_SHIFT + 2 * s + 1);
    }
    return true;
}

static void decode_long_source(decoder *d, unsigned s)
{
    const amd_format format = d->row->format;
    const bool has_modifiers = d->row->num_dsts < 2; /* else a second result lies in those bits */
    const bool abs = has_modifiers && get(d, F_ABS) >> s & 1;
    const bool high = has_modifiers && !hd_amd_permutes_rows(d->I.op) && get(d, F_OP_SEL) >> s & 1;
    const bool high_select = (get(d, F_OP_SEL_HI) | get(d, F_OP_SEL_HI2) << 2) >> s & 1;
    hd_ref *r = &d->src[s];

    r->swizzle = high ? AMD_WORD1 : format == AMD_MIX && high_select ? AMD_WORD0 : 0;
    if (format == AMD_VOP3P)
        r->swizzle |= (high_select ? 0 : AMD_HIGH_READS_LOW) | (abs ? AMD_NEG_HIGH : 0);
    set_source(d, s, s ? get(d, F_SRC0 + s) : first_source(d));
    r->abs = abs && format != AMD_VOP3P;
    r->neg = get(d, F_NEG) >> s & 1;
    r->value += d->row->srcs[s] == 'A' ? AMD_FIRST_AGPR : 0;
}

static bool decode_long(decoder *d, amd_format first, amd_format last)
{
    if (!find_op(d, first, last, get(d, F_OP)))
        return false;
    hd_instr *I = &d->I;
    const amd_op *row = d->row;
    hd_amd_set_mode(I, AMD_FORM, first == AMD_VOP ? AMD_LONG : AMD_ANY_FORM);
    hd_amd_set_mode(I, AMD_CLAMP, get(d, F_CLAMP));
    hd_amd_set_mode(I, AMD_OMOD, get(d, F_OMOD));

    if (hd_amd_hides_result(d->f, I)) {
        d->ignored |= field_mask(d, F_DST);
    } else if (row->num_dsts) {
        const char letter = row->dsts[0];
        I->dst[0] = operand(d, get(d, F_DST) + (letter == 'm' || letter == 'r' ? 0 : AMD_CODE_VGPR),
                            letter);
        I->dst[0].value += letter == 'A' ? AMD_FIRST_AGPR : 0;
        I->dst[0].swizzle =
            row->num_dsts == 1 && get(d, F_OP_SEL) & AMD_RESULT_OP_SEL ? AMD_WORD1 : 0;
    }
    if (hd_amd_permutes_rows(I->op))
        hd_amd_set_mode(I, AMD_READS_INACTIVE | AMD_ZERO_IF_NONE, get(d, F_OP_SEL));
    if (row->num_dsts > 1)
        I->dst[1] = operand(d, get(d, F_SDST), 'm');

    unsigned num_fields = 0;
    hd_foreach_src(I, s) {
        if (hd_amd_is_implicit(row->srcs[s]))
            I->src[s] = implicit(d, row->srcs[s]);
        else
            decode_long_source(d, num_fields++);
    }
    for (unsigned s = num_fields; s < 3; s++)
        d->ignored |= field_mask(d, F_SRC0 + s) | field_mask(d, F_OP_SEL_HI2);
    /* LLVM's compiler repeats the result's half for an accumulator; its assembler does not. */
    if (I->op == AMD_V_FMAC_F16)
        d->ignored |= (uint64_t)1 << (d->layout->fields[F_OP_SEL].shift + 2);
    return true;
}

static bool decode_dual(decoder *d)
{
    const unsigned x = hd_amd_dual_ops[get(d, F_OP)], y = hd_amd_dual_ops[get(d, F_OP_Y)];
    if (!x || !y)
        return false;

    set_op(d, x);
    decode_short_operands(d, get(d, F_DST), get(d, F_SRC0), AMD_CODE_VGPR + get(d, F_SRC1));
    d->I.dst++;
    d->I.src += d->I.num_srcs;
    set_op(d, y);
    decode_short_operands(d, get(d, F_DST_Y) << 1 | (~get(d, F_DST) & 1), get(d, F_SRC0_Y),
                          AMD_CODE_VGPR + get(d, F_SRC1_Y));

    const unsigned num_srcs = d->I.src - d->src + d->I.num_srcs;
    d->I = (hd_instr){
        .op = AMD_V_DUAL, .dst = d->dst, .src = d->src, .num_dsts = 2, .num_srcs = num_srcs};
    hd_amd_set_mode(&d->I, AMD_DUAL_X, get(d, F_OP));
    hd_amd_set_mode(&d->I, AMD_DUAL_Y, get(d, F_OP_Y));
    return true;
}

/* ---- Memory ---- */

static hd_ref data_in(const decoder *d, amd_field field, unsigned size)
{
    return hd_reg(HD_FILE_LANE, get(d, field) + get(d, F_ACC) * AMD_FIRST_AGPR, size);
}

static hd_ref scalar_in(const decoder *d, amd_field field, unsigned size)
{
    return hd_amd_operand_of(d->f, get(d, field), 'w', size, 0);
}

static void decode_scalar_address(decoder *d)
{
    hd_instr *I = &d->I;
    I->dst[0] = scalar_in(d, F_DST, hd_amd_result_size(d->row));
    I->src[0] = hd_amd_sgpr(get(d, F_BASE) * 2, 2);
    if (hd_amd_is_gfx9(d->f) && !get(d, F_HAS_IMM)) {
        I->src[1] = hd_amd_operand_of(d->f, get(d, F_IMM) & 0x7f, 'w', 1, 0);
        I->offset = 0;
    } else if (hd_amd_is_gfx9(d->f) ? get(d, F_HAS_SOFFSET)
                                    : !hd_amd_is_sgpr(scalar_in(d, F_SOFFSET, 1), AMD_NULL)) {
        I->src[1] = scalar_in(d, F_SOFFSET, 1);
        hd_amd_set_mode(I, AMD_FORM, hd_amd_is_gfx9(d->f) && !I->offset ? AMD_LONG : AMD_ANY_FORM);
    }
}

static void decode_local_operands(decoder *d)
{
    hd_instr *I = &d->I;
    const bool expected_first = hd_amd_expects_first(d->f, d->row);
    I->src[0] = hd_reg(HD_FILE_LANE, get(d, F_ADDRESS), 1);
    for (unsigned s = 1; s < I->num_srcs; s++)
        I->src[s] =
            data_in(d, (s == 1) != expected_first ? F_DATA0 : F_DATA1, hd_amd_data_size(d->row));
    if (hd_amd_has_two_elements(d->row)) {
        hd_amd_set_mode(I, AMD_OFFSET0 | AMD_OFFSET1, I->offset);
        I->offset = 0;
    }
}

/* Where no bit says so, a private access has one if it has no scalar base. */
static bool has_vector_address(const decoder *d)
{
    if (field_mask(d, F_HAS_ADDRESS))
        return get(d, F_HAS_ADDRESS);
    return get(d, F_BASE) == hd_amd_no_base(d->f, d->row->format, true);
}

static void decode_vector_operands(decoder *d)
{
    hd_instr *I = &d->I;
    const amd_format format = d->row->format;
    const unsigned kind = d->row->access.op, base = get(d, F_BASE);
    I->num_dsts = kind == HD_OP_LOAD || (kind != HD_OP_STORE && get(d, F_GLC));
    I->num_srcs = 2;
    if (kind != HD_OP_LOAD)
        I->src[I->num_srcs++] = data_in(d, F_DATA0, hd_amd_data_size(d->row));
    if (hd_amd_is_atomic(d->row))
        I->mode &= ~AMD_GLC;

    if (format == AMD_BUFFER) {
        I->src[1] = scalar_in(d, F_SOFFSET, 1);
        I->src[I->num_srcs++] = hd_amd_sgpr(base * 4, 4);
    } else if (format != AMD_FLAT && base != hd_amd_no_base(d->f, format, true) &&
               base != hd_amd_no_base(d->f, format, false)) {
        I->src[1] = scalar_in(d, F_BASE, format == AMD_GLOBAL ? 2 : 1);
    }

    const bool is_private = format == AMD_SCRATCH || format == AMD_BUFFER;
    if (!is_private || has_vector_address(d))
        I->src[0] = hd_reg(HD_FILE_LANE, get(d, F_ADDRESS),
                           is_private || I->src[1].kind != HD_NONE ? 1 : 2);
}

static bool decode_memory(decoder *d, amd_format first, amd_format last)
{
    if (!find_op(d, first, last, get(d, F_OP)))
        return false;
    hd_instr *I = &d->I;
    const bool is_signed = first != AMD_DS && first != AMD_BUFFER;
    I->offset =
        is_signed ? hd_sign_extend(get(d, F_IMM), d->layout->fields[F_IMM].width) : get(d, F_IMM);
    hd_amd_set_mode(I, AMD_GLC, get(d, F_GLC));
    hd_amd_set_mode(I, AMD_SLC, get(d, F_SLC));
    hd_amd_set_mode(I, AMD_DLC, get(d, F_DLC));
    if (!I->num_srcs)
        return true;

    I->dst[0] = data_in(d, F_DST, hd_amd_result_size(d->row));
    if (first == AMD_SMEM)
        decode_scalar_address(d);
    else if (first == AMD_DS)
        decode_local_operands(d);
    else
        decode_vector_operands(d);
    return true;
}

/* ---- Whole instructions ---- */

static bool decode_as(decoder *d, amd_encoding encoding)
{
    static const amd_format segments[4] = {AMD_FLAT, AMD_SCRATCH, AMD_GLOBAL, AMD_GLOBAL};
    switch (encoding) {
    case AMD_IN_SOP1: return decode_scalar(d, AMD_SOP1);
    case AMD_IN_SOPC: return decode_scalar(d, AMD_SOPC);
    case AMD_IN_SOPP: return decode_scalar(d, AMD_SOPP);
    case AMD_IN_SOPK: return decode_scalar(d, AMD_SOPK);
    case AMD_IN_SOP2: return decode_scalar(d, AMD_SOP2);
    case AMD_IN_VOP1: return get(d, F_OP) < AMD_NUM_VOP1 && decode_short(d, hd_amd_vop1_base(d->f));
    case AMD_IN_VOPC: return decode_short(d, 0);
    case AMD_IN_VOP2: return decode_short(d, AMD_VOP2_BASE);
    case AMD_IN_VOP3P: return decode_long(d, AMD_VOP3P, AMD_WHOLE);
    case AMD_IN_VOP3: return decode_long(d, AMD_VOP, AMD_VOP);
    case AMD_IN_VOPD: return decode_dual(d);
    case AMD_IN_SMEM: return decode_memory(d, AMD_SMEM, AMD_SMEM);
    case AMD_IN_DS: return decode_memory(d, AMD_DS, AMD_DS);
    case AMD_IN_FLAT:
        return decode_memory(d, segments[get(d, F_SEGMENT)], segments[get(d, F_SEGMENT)]);
    default: return decode_memory(d, AMD_BUFFER, AMD_CACHE);
    }
}

/* The instruction's length, or 0 if it does not come back as it was. */
static size_t encode_again(const decoder *d, const uint8_t *bytes, size_t size)
{
    uint8_t again[HD_MAX_INSTR_BYTES];
    if (!hd_amd_is_legal(d->f, &d->I))
        return 0;
    const size_t length = hd_amd_encode(d->f, &d->I, again);
    if (length > size)
        return 0;
    for (size_t i = 0; i < length - (d->has_half_literal ? 2 : 0); i++) {
        if ((bytes[i] ^ again[i]) & ~(i < 8 ? d->ignored >> 8 * i : 0))
            return 0;
    }
    return length;
}

size_t hd_amd_decode(hd_builder *b, const uint8_t *bytes, size_t size)
{
    uint8_t padded[12] = {0};
    memcpy(padded, bytes, HD_MIN(size, sizeof padded));
    decoder d = {.f = b->f};
    d.I.dst = d.dst;
    d.I.src = d.src;
    memcpy(&d.bits, padded, sizeof d.bits);

    for (amd_encoding encoding = 0; encoding < AMD_IN_SDWA; encoding++) {
        d.layout = hd_amd_layout(b->f, encoding);
        if (!d.layout->bytes || (d.bits & d.layout->mask) != d.layout->match)
            continue;
        memcpy(&d.literal, padded + d.layout->bytes, sizeof d.literal);
        const size_t length = decode_as(&d, encoding) ? encode_again(&d, bytes, size) : 0;
        if (length) {
            hd_instr *I = hd_build(b, d.I.op, d.dst, d.I.num_dsts, d.src, d.I.num_srcs);
            I->mode = d.I.mode;
            I->offset = d.I.offset;
        }
        return length;
    }
    return 0;
}
