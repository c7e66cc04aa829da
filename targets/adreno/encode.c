/* A final instruction as its 64-bit word. What does not fit a field is cut off: selection keeps to
 * legal operands, and the parser decodes the word again to see that nothing was lost. */
#include "word.h"

/* Bit 0 stands for a flag that the format lacks. */
static uint64_t flag(bool set, unsigned bit)
{
    return (uint64_t)(set && bit) << bit;
}

int hd_ir3_encoded_float(const hd_instr *I, hd_ref immediate)
{
    if (immediate.value != 0)
        return hd_ir3_find_float(immediate.value);
    bool reads_floats = hd_ir3_row(I->op)->reads == IR3_FLOAT;
    return reads_floats != !!(immediate.swizzle & IR3_ODD_ZERO) ? 0 : -1;
}

/* The low thirteen bits of a source are much the same in categories 1 to 4. */
static uint64_t encode_named(hd_ref r)
{
    if (r.swizzle & IR3_RELATIVE)
        return hd_put_bits(r.value, RELATIVE_OFFSET) | flag(r.kind == HD_SLOT, RELATIVE_CONST_BIT) |
               1 << RELATIVE_BIT;
    if (r.kind == HD_REG)
        return hd_put_bits(hd_ir3_number(r), REGISTER_NUMBER) |
               flag(r.swizzle & IR3_LAST, LAST_BIT);
    if (r.kind == HD_IMM)
        return hd_put_bits(r.value, THREE_IMMEDIATE) | 1 << CONST_BIT;
    return hd_put_bits(r.value, CONST_NUMBER) | 1 << CONST_BIT;
}

static uint64_t encode_alu_source(const hd_instr *I, hd_ref r)
{
    uint64_t bits = flag(r.neg || r.inv, NEG_BIT) | flag(r.abs, ABS_BIT);
    if (r.kind != HD_IMM)
        return bits | encode_named(r);
    bits |= 1 << IMMEDIATE_BIT;
    int place = hd_ir3_encoded_float(I, r);
    if (place < 0)
        return bits | hd_put_bits(r.value, ALU_IMMEDIATE);
    return bits | place | flag(hd_ir3_is_half(r), HALF_FLOAT_BIT) | 1 << FLOAT_BIT;
}

static uint64_t encode_moved(hd_ref r)
{
    if (r.kind == HD_IMM)
        return r.value | flag(true, MOVES_IMMEDIATE_BIT);
    if (r.kind == HD_SLOT && !(r.swizzle & IR3_RELATIVE))
        return hd_put_bits(r.value, CONST_NUMBER) | flag(true, MOVES_CONST_BIT);
    return encode_named(r);
}

static uint64_t encode_operand(const hd_instr *I, hd_ir3_place place, hd_ref r)
{
    if (r.kind == HD_REG && r.file == HD_FILE_LANE && !hd_has_mods(r) &&
        place.codec != IR3_IN_FIXED)
        return (uint64_t)r.value << place.shift; /* as most are */

    uint64_t bits = hd_put_bits(r.kind == HD_REG ? hd_ir3_number(r) : r.value, REGISTER_NUMBER);
    bool flagged = r.neg || r.inv;
    switch (place.codec) {
    case IR3_IN_FIXED: return 0;
    case IR3_IN_PRED: bits &= 3; break;
    case IR3_IN_REG_OR_IMM:
    case IR3_IN_REG_OR_CONST: flagged = r.kind != HD_REG; break;
    case IR3_IN_MOVE_DST: flagged = r.swizzle & IR3_RELATIVE; break;
    case IR3_IN_MOVE_SRC: bits = encode_moved(r); break;
    case IR3_IN_ALU: bits = encode_alu_source(I, r); break;
    case IR3_IN_THREE:
    case IR3_IN_THREE_IMM: bits = encode_named(r); break;
    default: break;
    }
    return bits << place.shift | flag(flagged, place.flag) |
           flag(r.swizzle & IR3_STEPS, place.steps);
}

static uint64_t encode_control(const hd_instr *I)
{
    if (!I->control)
        return 0;
    control_bits at = control_bits_of(I);
    unsigned nops = hd_get_bits(I->control, IR3_NOPS);
    return flag(I->control & IR3_JP, JP_BIT) | flag(I->control & IR3_SY, SY_BIT) |
           flag(I->control & IR3_SS, at.ss) | flag(nops & 1, at.nops[0]) |
           flag(nops & 2, at.nops[1]);
}

uint64_t hd_ir3_encode_word(const hd_instr *I)
{
    const hd_ir3_op *row = hd_ir3_row(I->op);
    const hd_ir3_format *format = row->format;
    uint64_t word = row->bits | format->bits | I->mode | encode_control(I);

    hd_ir3_foreach_place(format, i)
        word |= encode_operand(I, format->places[i], *hd_ir3_operand(I, i));
    if (format->places[0].shape == IR3_AS_ALU_DST) {
        bool half = hd_ir3_is_half(I->src[0]);
        bool differs = I->dst[0].file != HD_FILE_PRED && hd_ir3_is_half(I->dst[0]) != half;
        word |= flag(!half, format->full_bit) | flag(differs, IR3_OTHER_SIZE_BIT);
    }

    if (!I->offset)
        return word;
    struct hd_ir3_offset at = format->offset;
    int64_t offset = (int64_t)I->offset >> at.unit_log2;
    return word | hd_put_bits(offset, at.shift, at.width) |
           hd_put_bits(offset >> at.width, at.high_shift, at.high_width);
}

size_t hd_ir3_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES])
{
    uint64_t word = hd_ir3_encode_word(I);
    memcpy(out, &word, sizeof word);
    return sizeof word;
}
