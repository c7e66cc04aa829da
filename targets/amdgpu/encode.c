/* Legal instructions to bytes. */
#include "encoding.h"

typedef struct encoder {
    const hd_func *f;
    const hd_instr *I;
    const amd_op *row;
    const amd_layout *layout;
    uint64_t bits;
    uint32_t literal;
    bool has_literal;
} encoder;

static inline void start(encoder *e, amd_encoding encoding)
{
    e->layout = hd_amd_layout(e->f, encoding);
    e->bits |= e->layout->match;
}

static inline void put(encoder *e, amd_field field, uint32_t value)
{
    const unsigned shift = e->layout->fields[field].shift, width = e->layout->fields[field].width;
    e->bits |= (uint64_t)(value & ((1U << width) - 1)) << shift;
}

static unsigned code_of(encoder *e, hd_ref r, char type)
{
    const unsigned code = hd_amd_operand_code(e->f, r, type, &e->literal);
    e->has_literal |= code == AMD_CODE_LITERAL;
    return code;
}

static inline unsigned source_code(encoder *e, unsigned s)
{
    const hd_ref r = e->I->src[s];
    return r.kind == HD_REG ? hd_amd_register_code(e->f, r)
                            : code_of(e, r, hd_amd_constant_type(e->I, s));
}

static inline void put_register(encoder *e, amd_field field, hd_ref r)
{
    if (r.kind != HD_NONE)
        put(e, field, hd_amd_register_code(e->f, r));
}

static void put_literal(encoder *e, unsigned s)
{
    const hd_ref r = e->I->src[s];
    const bool is_half =
        hd_amd_is_half(hd_amd_source_type(e->row, s)) && !(r.swizzle & AMD_LITERAL);
    e->literal = is_half ? r.value & 0xffff : r.value;
    e->has_literal = true;
}

static void encode_scalar(encoder *e)
{
    static const amd_encoding encodings[] = {AMD_IN_SOP1, AMD_IN_SOP2, AMD_IN_SOPC, AMD_IN_SOPK,
                                             AMD_IN_SOPP};
    const hd_instr *I = e->I;
    start(e, encodings[e->row->format]);
    put(e, F_OP, hd_amd_number(e->f, I));
    if (I->num_dsts && !hd_amd_is_implicit(e->row->dsts[0]))
        put_register(e, F_DST, I->dst[0]);
    if (hd_is(e->f, I, HD_IS_BRANCH))
        put(e, F_IMM, hd_amd_branch_words(I));

    amd_field field = F_SRC0;
    hd_foreach_src(I, s) {
        const char letter = e->row->srcs[s];
        if (letter == 'k' || letter == 'j')
            put(e, e->row->format <= AMD_SOPC ? field : F_IMM, I->src[s].value);
        else if (letter == 'l')
            put_literal(e, s);
        else if (!hd_amd_is_implicit(letter))
            put(e, field++, source_code(e, s));
    }
}

static bool is_high(hd_ref r)
{
    return (r.swizzle & AMD_PART) == AMD_WORD1;
}

/* The sources of a short form or of one half of a dual one. */
static void put_short_sources(encoder *e, amd_field first, amd_field second)
{
    amd_field field = first;
    hd_foreach_src(e->I, s) {
        const char letter = e->row->srcs[s];
        if (letter == 'l') {
            put_literal(e, s);
        } else if (letter != 'm' && !hd_amd_is_implicit(letter) && !(s && hd_amd_swaps(e->I->op))) {
            put(e, field, source_code(e, s) | (is_high(e->I->src[s]) ? AMD_HIGH_HALF_BIT : 0));
            field = second;
        }
    }
}

static void start_short(encoder *e)
{
    const unsigned number = hd_amd_number(e->f, e->I);
    if (number < AMD_VOP2_BASE) {
        start(e, AMD_IN_VOPC);
        put(e, F_OP, number);
    } else if (number < AMD_VOP2_END) {
        start(e, AMD_IN_VOP2);
        put(e, F_OP, number - AMD_VOP2_BASE);
    } else {
        start(e, AMD_IN_VOP1);
        put(e, F_OP, number - hd_amd_vop1_base(e->f));
    }
    if (e->I->num_dsts)
        put_register(e, F_DST, e->I->dst[0]);
}

static void encode_short(encoder *e)
{
    start_short(e);
    if (e->I->num_dsts && is_high(e->I->dst[0]))
        put(e, F_DST, AMD_HIGH_HALF_BIT);
    put_short_sources(e, F_SRC0, F_SRC1);
}

static unsigned sdwa_part(hd_ref r)
{
    return r.swizzle & AMD_PART ? (r.swizzle & AMD_PART) - AMD_BYTE0 : AMD_SDWA_DWORD;
}

static unsigned sdwa_selector(hd_ref r)
{
    return sdwa_part(r) | (r.swizzle & AMD_SIGN_EXTEND) | (r.neg ? AMD_SDWA_NEG : 0) |
           (r.abs ? AMD_SDWA_ABS : 0) | (hd_amd_is_vgpr(r) ? 0 : AMD_SDWA_SCALAR);
}

static void encode_sdwa(encoder *e)
{
    const hd_instr *I = e->I;
    start_short(e);
    put(e, F_SRC0, AMD_CODE_SDWA);
    if (I->num_srcs > 1)
        put(e, F_SRC1, source_code(e, 1));

    start(e, AMD_IN_SDWA);
    put(e, F_SRC0, source_code(e, 0));
    for (unsigned s = 0; s < HD_MIN(I->num_srcs, 2); s++)
        put(e, F_SEL0 + s, sdwa_selector(I->src[s]));
    if (e->row->dsts[0] != 'm') {
        put(e, F_DST_SEL, sdwa_part(I->dst[0]));
        put(e, F_UNUSED, hd_amd_mode(I, AMD_UNUSED));
        put(e, F_CLAMP, hd_amd_mode(I, AMD_CLAMP));
        put(e, F_OMOD, hd_amd_mode(I, AMD_OMOD));
    } else if (!hd_amd_is_sgpr(I->dst[0], AMD_VCC) && !hd_amd_hides_result(e->f, I)) {
        put(e, F_HAS_SDST, 1);
        put_register(e, F_SDST, I->dst[0]);
    }
}

static void put_long_modifiers(encoder *e, unsigned s)
{
    const hd_ref r = e->I->src[s];
    put(e, F_NEG, r.neg << s);
    put(e, F_ABS, (r.abs || r.swizzle & AMD_NEG_HIGH) << s);
    put(e, F_OP_SEL, is_high(r) << s);
}

/* A bit for each source: its high half reads its high half, or in a mixed operation it is a half.
 * Missing sources have theirs set. */
static void put_high_selects(encoder *e)
{
    unsigned bits = 7;
    hd_foreach_src(e->I, s) {
        const unsigned swizzle = e->I->src[s].swizzle;
        if (e->row->format == AMD_MIX ? !(swizzle & AMD_PART) : swizzle & AMD_HIGH_READS_LOW)
            bits &= ~(1U << s);
    }
    put(e, F_OP_SEL_HI, bits);
    put(e, F_OP_SEL_HI2, bits >> 2);
}

static void encode_long(encoder *e)
{
    const hd_instr *I = e->I;
    start(e, e->row->format == AMD_VOP ? AMD_IN_VOP3 : AMD_IN_VOP3P);
    put(e, F_OP, hd_amd_number(e->f, I));
    if (I->mode & (AMD_CLAMP | AMD_OMOD)) {
        put(e, F_CLAMP, hd_amd_mode(I, AMD_CLAMP));
        put(e, F_OMOD, hd_amd_mode(I, AMD_OMOD));
    }
    if (I->num_dsts)
        put_register(e, F_DST, I->dst[0]);
    if (I->num_dsts && is_high(I->dst[0]))
        put(e, F_OP_SEL, AMD_RESULT_OP_SEL);
    if (hd_amd_permutes_rows(I->op))
        put(e, F_OP_SEL, hd_amd_mode(I, AMD_READS_INACTIVE | AMD_ZERO_IF_NONE));
    if (e->row->num_dsts > 1)
        put_register(e, F_SDST, I->dst[1]);

    for (unsigned s = 0; s < I->num_srcs && !hd_amd_is_implicit(e->row->srcs[s]); s++) {
        put(e, F_SRC0 + s, source_code(e, s));
        if (hd_has_mods(I->src[s]))
            put_long_modifiers(e, s);
    }
    if (e->row->format != AMD_VOP)
        put_high_selects(e);
}

static void encode_vector(encoder *e)
{
    switch (hd_amd_mode(e->I, AMD_FORM)) {
    case AMD_SHORT: encode_short(e); break;
    case AMD_LONG: encode_long(e); break;
    default: encode_sdwa(e);
    }
}

/* The first source moves to a last word, where a literal would be. */
static void encode_dpp(encoder *e)
{
    const hd_instr *I = e->I;
    const unsigned shift = e->layout->fields[F_SRC0].shift;
    e->literal = I->mode >> 32 | (e->bits >> shift & 0xff);
    e->has_literal = true;
    e->bits &= ~((uint64_t)0x1ff << shift);
    put(e, F_SRC0, AMD_CODE_DPP);
    for (unsigned s = 0; s < HD_MIN(I->num_srcs, 2) && hd_amd_mode(I, AMD_FORM) == AMD_SHORT; s++)
        e->literal |= (I->src[s].neg | I->src[s].abs << 1) << (AMD_DPP_MODIFIERS_SHIFT + 2 * s);
}

static void encode_dual(encoder *e)
{
    const hd_instr *I = e->I;
    start(e, AMD_IN_VOPD);
    put(e, F_OP, hd_amd_mode(I, AMD_DUAL_X));
    put(e, F_OP_Y, hd_amd_mode(I, AMD_DUAL_Y));
    put(e, F_DST, I->dst[0].value);
    put(e, F_DST_Y, I->dst[1].value >> 1);
    for (unsigned half = 0; half < 2; half++) {
        const hd_instr part = hd_amd_dual_half(I, half);
        e->I = &part;
        e->row = hd_amd_op(part.op);
        put_short_sources(e, half ? F_SRC0_Y : F_SRC0, half ? F_SRC1_Y : F_SRC1);
        e->I = I;
    }
}

static void start_memory(encoder *e, amd_encoding encoding)
{
    const hd_instr *I = e->I;
    const bool is_atomic = hd_amd_is_atomic(e->row);
    start(e, encoding);
    put(e, F_OP, hd_amd_number(e->f, I));
    put(e, F_IMM, I->offset);
    put(e, F_GLC, is_atomic ? I->num_dsts : hd_amd_mode(I, AMD_GLC));
    put(e, F_SLC, hd_amd_mode(I, AMD_SLC));
    put(e, F_DLC, hd_amd_mode(I, AMD_DLC));
    if (I->num_srcs)
        put_register(e, F_ADDRESS, I->src[0]);
    if (I->num_dsts) {
        put_register(e, F_DST, I->dst[0]);
        put(e, F_ACC, I->dst[0].value >= AMD_FIRST_AGPR);
    }
}

static void put_data(encoder *e, amd_field field, unsigned s)
{
    put_register(e, field, e->I->src[s]);
    put(e, F_ACC, e->I->src[s].value >= AMD_FIRST_AGPR);
}

static void encode_smem(encoder *e)
{
    const hd_instr *I = e->I;
    start_memory(e, AMD_IN_SMEM);
    if (!I->num_srcs)
        return;
    put(e, F_BASE, I->src[0].value / 2);
    if (I->src[1].kind == HD_NONE) {
        put(e, F_HAS_IMM, 1);
        put_register(e, F_SOFFSET, hd_amd_is_gfx9(e->f) ? hd_none() : hd_amd_sgpr(AMD_NULL, 1));
    } else if (hd_amd_is_gfx9(e->f) && !I->offset && !(I->mode & AMD_FORM)) {
        put_register(e, F_IMM, I->src[1]);
    } else {
        put(e, F_HAS_IMM, 1);
        put(e, F_HAS_SOFFSET, 1);
        put_register(e, F_SOFFSET, I->src[1]);
    }
}

static void encode_ds(encoder *e)
{
    const hd_instr *I = e->I;
    const bool expected_first = hd_amd_expects_first(e->f, e->row);
    start_memory(e, AMD_IN_DS);
    put(e, F_IMM, hd_amd_mode(I, AMD_OFFSET0 | AMD_OFFSET1));
    for (unsigned s = 1; s < I->num_srcs; s++)
        put_data(e, (s == 1) != expected_first ? F_DATA0 : F_DATA1, s);
}

static void encode_flat(encoder *e)
{
    const hd_instr *I = e->I;
    const amd_format format = e->row->format;
    const bool has_address = I->src[0].kind != HD_NONE;
    start_memory(e, AMD_IN_FLAT);
    put(e, F_SEGMENT,
        format == AMD_FLAT     ? AMD_FLAT_SEGMENT
        : format == AMD_GLOBAL ? AMD_GLOBAL_SEGMENT
                               : AMD_SCRATCH_SEGMENT);
    put(e, F_HAS_ADDRESS, format == AMD_SCRATCH && has_address);
    put(e, F_BASE,
        I->src[1].kind == HD_NONE ? hd_amd_no_base(e->f, format, has_address)
                                  : code_of(e, I->src[1], 'w'));
    if (I->num_srcs > 2)
        put_data(e, F_DATA0, 2);
}

static void encode_buffer(encoder *e)
{
    const hd_instr *I = e->I;
    start_memory(e, AMD_IN_MUBUF);
    if (!I->num_srcs)
        return;
    put(e, F_HAS_ADDRESS, I->src[0].kind != HD_NONE);
    put(e, F_SOFFSET, code_of(e, I->src[1], 'w'));
    put(e, F_BASE, I->src[I->num_srcs - 1].value / 4);
    if (I->num_srcs > 3)
        put_data(e, F_DATA0, 2);
}

static size_t encode_single(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES])
{
    amd_copy copy;
    I = hd_amd_settled(f, I, &copy);
    encoder e = {.f = f, .I = I, .row = hd_amd_op(I->op)};

    switch (e.row->format) {
    case AMD_VOP: encode_vector(&e); break;
    case AMD_VOP3P:
    case AMD_MIX:
    case AMD_WHOLE: encode_long(&e); break;
    case AMD_VOPD: encode_dual(&e); break;
    case AMD_SMEM: encode_smem(&e); break;
    case AMD_DS: encode_ds(&e); break;
    case AMD_GLOBAL:
    case AMD_FLAT:
    case AMD_SCRATCH: encode_flat(&e); break;
    case AMD_BUFFER:
    case AMD_CACHE: encode_buffer(&e); break;
    default: encode_scalar(&e); break;
    }
    if (I->mode & AMD_DPP)
        encode_dpp(&e);
    memcpy(out, &e.bits, sizeof e.bits);
    memcpy(out + e.layout->bytes, &e.literal, sizeof e.literal);
    return e.layout->bytes + (e.has_literal ? sizeof e.literal : 0);
}

static size_t encode_sequence(const hd_func *f, const hd_instr *I, uint8_t *out)
{
    amd_sequence sequence;
    hd_amd_spell_out(f, I, &sequence);
    size_t size = 0;
    for (unsigned i = 0; i < sequence.count; i++) {
        uint8_t code[HD_MAX_INSTR_BYTES];
        const size_t length = encode_single(f, &sequence.parts[i].I, code);
        memcpy(out + size, code, length);
        size += length;
    }
    return size;
}

size_t hd_amd_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES])
{
    return hd_amd_op(I->op)->format == AMD_SEQUENCE ? encode_sequence(f, I, out)
                                                    : encode_single(f, I, out);
}
