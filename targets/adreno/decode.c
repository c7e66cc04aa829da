/* A word as a final instruction. Each row that may fit reads its operands from the word, and is
 * right if they encode to that word again; so no bit is ever ignored. */
#include "adreno.h"

hd_ref hd_ir3_register(unsigned number, bool half, unsigned count)
{
    if (number >= IR3_P0 && number < IR3_P0 + 4)
        return hd_reg(HD_FILE_PRED, number - IR3_P0, count);
    if (number >= IR3_STATE_BASE) {
        hd_ref reg = hd_reg(HD_FILE_STATE, number - IR3_STATE_BASE, count);
        return half ? hd_ir3_half(reg) : reg;
    }
    hd_file file = number < IR3_SHARED_BASE ? HD_FILE_LANE : HD_FILE_UNIFORM;
    unsigned index = number % IR3_SHARED_BASE;
    if (!half)
        return hd_reg(file, index, count);
    hd_ref reg = hd_reg(file, index / 2, (index % 2 + count + 1) / 2);
    reg.swizzle = IR3_HALF | (index % 2 ? IR3_HIGH : 0);
    return reg;
}

/* One operand on its way out of the word. */
typedef struct reading {
    const hd_instr *I;
    uint64_t word;
    bool half;
    unsigned count;
} reading;

static bool bit(uint64_t word, unsigned number)
{
    return number && (word >> number & 1);
}

static hd_ref sized(const reading *r, hd_kind kind, uint32_t value)
{
    return (hd_ref){.kind = kind, .value = value, .size = 1, .swizzle = r->half ? IR3_HALF : 0};
}

static hd_ref relative(const reading *r, hd_kind kind, uint32_t offset)
{
    hd_ref operand = sized(r, kind, offset);
    operand.swizzle |= IR3_RELATIVE;
    return operand;
}

static hd_ref decode_named(const reading *r, uint32_t bits)
{
    if (bit(bits, 12))
        return sized(r, HD_SLOT, bits & 0x7ff);
    if (bit(bits, 11))
        return relative(r, bit(bits, 10) ? HD_SLOT : HD_REG, bits & 0x3ff);
    hd_ref reg = hd_ir3_register(bits & 0xff, r->half, r->count);
    reg.swizzle |= bit(bits, 10) ? IR3_LAST : 0;
    return reg;
}

static hd_ref decode_immediate(const reading *r, uint32_t bits)
{
    bool is_float = bit(bits, 11);
    hd_ref x = sized(r, HD_IMM, hd_sign_extend(bits, 11));
    if (is_float)
        x.value = hd_imm_f32(hd_ir3_floats[(bits & 0x3ff) % IR3_FLOATS].value).value;
    if (x.value == 0 && is_float != (hd_ir3_row(r->I->op)->reads == IR3_FLOAT))
        x.swizzle |= IR3_ODD_ZERO;
    return x;
}

static hd_ref negated(const reading *r, hd_ref x, bool negate)
{
    if (!negate)
        return x;
    return hd_ir3_row(r->I->op)->reads == IR3_BITS ? hd_inv(x) : hd_neg(x);
}

static hd_ref decode_operand(const reading *r, hd_ir3_place place)
{
    if (place.codec == IR3_IN_FIXED)
        return hd_ir3_register(place.shift, false, 1);
    uint32_t bits = r->word >> place.shift;
    bool flagged = bit(r->word, place.flag);
    hd_ref x = hd_ir3_register(bits & 0xff, r->half, r->count);

    switch (place.codec) {
    case IR3_IN_BYTE: return hd_imm(bits & 0xff);
    case IR3_IN_REG_OR_IMM: return flagged ? hd_imm(bits & 0xff) : x;
    case IR3_IN_REG_OR_CONST: return flagged ? hd_slot(bits & 0xff, 2) : x;
    case IR3_IN_MOVE_DST: return flagged ? relative(r, HD_REG, bits & 0xff) : x;
    case IR3_IN_MOVE_SRC:
        if (bit(r->word, 54))
            return sized(r, HD_IMM, r->half ? bits & 0xffff : bits);
        return decode_named(r, (bits & 0xfff) | bit(r->word, 53) << 12);
    case IR3_IN_ALU:
        x = bit(bits, 13) ? decode_immediate(r, bits) : decode_named(r, bits);
        return negated(r, bit(bits, 15) ? hd_abs(x) : x, bit(bits, 14));
    case IR3_IN_PRED: x = hd_reg(HD_FILE_PRED, bits & 3, 1); break;
    case IR3_IN_THREE: x = decode_named(r, bits); break;
    case IR3_IN_THREE_IMM:
        x = bit(bits, 12) ? sized(r, HD_IMM, bits & 0xfff) : decode_named(r, bits);
        break;
    default: break;
    }
    return negated(r, x, flagged);
}

hd_ir3_extent hd_ir3_extent_of(const hd_instr *I, uint64_t word, hd_ir3_shape shape, bool steps)
{
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    bool half_sources = format->full_bit ? !bit(word, format->full_bit) : format->is_half;
    hd_ir3_type type = hd_get_bits(word, IR3_TYPE);
    unsigned atomic_words = I->op == IR3_ATOMIC_G && type == IR3_U64 ? 2 : 1;
    hd_ir3_extent r = {false, steps ? hd_ir3_repeats(I) + 1 : 1};

    switch (shape) {
    case IR3_AS_WORD: r.count = 1; break;
    case IR3_AS_PAIR: r.count = 2; break;
    case IR3_AS_ALU_SRC: r.half = half_sources; break;
    case IR3_AS_ALU_DST: r.half = half_sources != bit(word, IR3_OTHER_SIZE_BIT); break;
    case IR3_AS_FROM: r.half = hd_ir3_type_is_half(hd_get_bits(word, IR3_FROM)); break;
    case IR3_AS_TO: r.half = hd_ir3_type_is_half(hd_get_bits(word, IR3_TO)); break;
    case IR3_AS_DATA:
    case IR3_AS_BARE_DATA:
        r.count = HD_MAX(1, HD_MIN(hd_ir3_count(I), HD_MAX_SIZE));
        /* fall through */
    case IR3_AS_ELEMENT: r.half = hd_ir3_type_is_half(type); break;
    case IR3_AS_OLD: r.count = atomic_words; break;
    case IR3_AS_NEW:
        r.count = atomic_words << (hd_get_bits(word, IR3_OPERATION) == IR3_ATOMIC_CMPXCHG);
        break;
    }
    return r;
}

static void decode_operands(hd_instr *I, uint64_t word)
{
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    bool is_relative = false;
    hd_ir3_foreach_place(format, i) {
        hd_ir3_place place = format->places[i];
        bool steps = bit(word, place.steps) && !(hd_get_bits(I->control, IR3_NOPS) && i < 3);
        hd_ir3_extent extent = hd_ir3_extent_of(I, word, place.shape, steps || i < I->num_dsts);
        reading r = {I, word, extent.half, extent.count};
        hd_ref *operand = hd_ir3_operand(I, i);
        *operand = decode_operand(&r, place);
        operand->swizzle |= steps ? IR3_STEPS : 0;
        is_relative |= operand->swizzle & IR3_RELATIVE;
    }
    if (is_relative)
        I->src[I->num_srcs++] = hd_ir3_register(IR3_A0, false, 1);
}

static uint32_t decode_control(const hd_instr *I, uint64_t word)
{
    hd_ir3_category category = hd_ir3_category_of(I);
    uint32_t control = (bit(word, 59) ? IR3_JP : 0) | (bit(word, 60) ? IR3_SY : 0);
    if (category != IR3_TEXTURE && category != IR3_MEMORY && bit(word, 44))
        control |= IR3_SS;
    if ((category == IR3_ALU2 || category == IR3_ALU3) && !hd_ir3_repeats(I)) {
        unsigned nops = bit(word, 43) | bit(word, category == IR3_ALU2 ? 51 : 15) << 1;
        control |= hd_put_bits(nops, IR3_NOPS);
    }
    return control;
}

static bool decode_as(hd_instr *I, uint64_t word)
{
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    for (const hd_field *field = format->fields; field->name; field++) {
        uint32_t value = hd_get_bits(word, field->shift, field->width);
        if (field->values && !field->values[value])
            return false;
        I->mode |= hd_put_bits(value, field->shift, field->width);
    }
    if (I->op == IR3_MOV && hd_get_bits(word, IR3_FROM) != hd_get_bits(word, IR3_TO))
        return false;

    struct hd_ir3_offset at = format->offset;
    uint64_t offset = hd_get_bits(word, at.shift, at.width) |
                      (uint64_t)hd_get_bits(word, at.high_shift, at.high_width) << at.width;
    if (at.is_signed)
        offset = hd_sign_extend(offset, at.width + at.high_width);
    I->offset = (int32_t)(offset << at.unit_log2);
    I->control = decode_control(I, word);
    decode_operands(I, word);
    return hd_ir3_encode_word(I) == word;
}

hd_instr *hd_ir3_start_draft(hd_ir3_draft *draft, const hd_func *f, unsigned op)
{
    const hd_ir3_format *format = hd_ir3_row(op)->format;
    if (!format->syntax || (format->chip && format->chip != f->target->chip))
        return NULL;
    *draft = (hd_ir3_draft){{.op = op, .num_dsts = format->num_dsts, .space = format->space}};
    hd_ir3_foreach_place(format, i)
        draft->I.num_srcs += i >= format->num_dsts;
    draft->I.dst = draft->operands;
    draft->I.src = draft->operands + format->num_dsts;
    return &draft->I;
}

bool hd_ir3_decode_word(const hd_func *f, uint64_t word, hd_ir3_draft *draft)
{
    for (unsigned op = HD_OP_TARGET; op < IR3_AFTER_LAST; op++) {
        const hd_ir3_op *row = hd_ir3_row(op);
        /* Categories 2 and 4 are many rows, told apart by one field. */
        bool by_field = row->category == IR3_ALU2 || row->category == IR3_SFU;
        uint64_t known = row->bits | hd_put_bits(7, 61, 3) | hd_put_bits(-by_field, 53, 6);
        if ((word & known) == row->bits && hd_ir3_start_draft(draft, f, op) &&
            decode_as(&draft->I, word))
            return true;
    }
    return false;
}

size_t hd_ir3_decode(hd_builder *b, const uint8_t *bytes, size_t size)
{
    uint64_t word;
    hd_ir3_draft draft;
    if (size < sizeof word)
        return 0;
    memcpy(&word, bytes, sizeof word);
    if (!hd_ir3_decode_word(b->f, word, &draft))
        return 0;
    hd_emit_draft(b, &draft.I);
    return sizeof word;
}
