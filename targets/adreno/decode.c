/* A word as a final instruction. Each row that may fit reads its operands from the word, and is
 * right if they encode to that word again; so no bit is ever ignored. */
#include "word.h"

/* One operand on its way out of the word. */
typedef struct reading {
    const hd_instr *I;
    uint64_t word;
    bool half;
    unsigned count;
} reading;

/* Bit 0 stands for a flag that the format lacks. */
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
    if (bit(bits, CONST_BIT))
        return sized(r, HD_SLOT, hd_get_bits(bits, CONST_NUMBER));
    if (bit(bits, RELATIVE_BIT))
        return relative(r, bit(bits, RELATIVE_CONST_BIT) ? HD_SLOT : HD_REG,
                        hd_get_bits(bits, RELATIVE_OFFSET));
    hd_ref reg = hd_ir3_register(hd_get_bits(bits, REGISTER_NUMBER), r->half, r->count);
    reg.swizzle |= bit(bits, LAST_BIT) ? IR3_LAST : 0;
    return reg;
}

static hd_ref decode_immediate(const reading *r, uint32_t bits)
{
    bool is_float = bit(bits, FLOAT_BIT);
    hd_ref x = sized(r, HD_IMM, hd_sign_extend(bits, ALU_IMMEDIATE_BITS));
    if (is_float)
        x.value =
            hd_imm_f32(hd_ir3_floats[hd_get_bits(bits, FLOAT_NUMBER) % IR3_FLOATS].value).value;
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
    uint32_t bits = r->word >> place.shift, byte = hd_get_bits(bits, REGISTER_NUMBER);
    bool flagged = bit(r->word, place.flag);
    hd_ref x = hd_ir3_register(byte, r->half, r->count);

    switch (place.codec) {
    case IR3_IN_BYTE: return hd_imm(byte);
    case IR3_IN_REG_OR_IMM: return flagged ? hd_imm(byte) : x;
    case IR3_IN_REG_OR_CONST: return flagged ? hd_slot(byte, 2) : x;
    case IR3_IN_MOVE_DST: return flagged ? relative(r, HD_REG, byte) : x;
    case IR3_IN_MOVE_SRC:
        if (bit(r->word, MOVES_IMMEDIATE_BIT))
            return sized(r, HD_IMM, r->half ? bits & 0xffff : bits);
        return decode_named(r, hd_get_bits(bits, 0, CONST_BIT) | bit(r->word, MOVES_CONST_BIT)
                                                                     << CONST_BIT);
    case IR3_IN_ALU:
        x = bit(bits, IMMEDIATE_BIT) ? decode_immediate(r, bits) : decode_named(r, bits);
        return negated(r, bit(bits, ABS_BIT) ? hd_abs(x) : x, bit(bits, NEG_BIT));
    case IR3_IN_PRED: x = hd_reg(HD_FILE_PRED, bits & 3, 1); break;
    case IR3_IN_THREE: x = decode_named(r, bits); break;
    case IR3_IN_THREE_IMM:
        x = bit(bits, CONST_BIT) ? sized(r, HD_IMM, hd_get_bits(bits, THREE_IMMEDIATE))
                                 : decode_named(r, bits);
        break;
    default: break;
    }
    return negated(r, x, flagged);
}

static void decode_operands(hd_instr *I, uint64_t word)
{
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    bool is_relative = false;
    hd_ir3_foreach_place(format, i) {
        hd_ir3_place place = format->places[i];
        bool lends_to_nops = i <= 2 && hd_get_bits(I->control, IR3_NOPS);
        bool steps = bit(word, place.steps) && !lends_to_nops;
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
    control_bits at = control_bits_of(I);
    unsigned nops = hd_ir3_repeats(I) ? 0 : bit(word, at.nops[0]) | bit(word, at.nops[1]) << 1;
    return (bit(word, JP_BIT) ? IR3_JP : 0) | (bit(word, SY_BIT) ? IR3_SY : 0) |
           (bit(word, at.ss) ? IR3_SS : 0) | hd_put_bits(nops, IR3_NOPS);
}

static bool decode_as(hd_instr *I, uint64_t word)
{
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    for (const hd_field *field = format->fields; field->name; field++) {
        uint32_t value = hd_field_value(field, word);
        if (field->values && !field->values[value])
            return false;
        I->mode |= hd_put_bits(value, field->shift, field->width);
    }
    if (I->op == IR3_MOV && hd_get_bits(word, IR3_FROM) != hd_get_bits(word, IR3_TO))
        return false;

    struct hd_ir3_offset at = format->offset;
    uint64_t offset = hd_get_bits(word, at.shift, at.width) |
                      hd_get_bits(word, at.high_shift, at.high_width) << at.width;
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
    if (hd_ir3_is_macro(op) || !hd_ir3_has_format(f, format))
        return NULL;
    *draft = (hd_ir3_draft){{.op = op,
                             .num_dsts = format->num_dsts,
                             .num_srcs = format->num_srcs,
                             .space = format->space}};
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
        uint64_t known = row->bits | hd_put_bits(UINT64_MAX, CATEGORY) |
                         (by_field ? hd_put_bits(UINT64_MAX, ALU_OPCODE) : 0);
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
