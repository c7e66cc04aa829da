/* A final instruction as its 64-bit word. What does not fit a field is cut off: selection keeps to
 * legal operands, and the parser decodes the word again to see that nothing was lost. */
#include "adreno.h"

enum { LAST_BIT = 10, RELATIVE_BIT = 11, CONST_BIT = 12, IMMEDIATE_BIT = 13 };

static uint64_t flag(bool set, unsigned bit)
{
    return (uint64_t)(set && bit) << bit;
}

unsigned hd_ir3_number(hd_ref reg)
{
    if (reg.swizzle & IR3_RELATIVE)
        return reg.value;
    unsigned index = reg.value;
    if (hd_ir3_is_half(reg) && reg.file <= HD_FILE_UNIFORM)
        index = 2 * index + !!(reg.swizzle & IR3_HIGH);
    switch (reg.file) {
    case HD_FILE_LANE: return index;
    case HD_FILE_UNIFORM: return IR3_SHARED_BASE + index;
    case HD_FILE_PRED: return IR3_P0 + index;
    default: return IR3_STATE_BASE + index;
    }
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
        return hd_put_bits(r.value, 0, 10) | flag(r.kind == HD_SLOT, 10) | 1 << RELATIVE_BIT;
    if (r.kind == HD_REG)
        return hd_put_bits(hd_ir3_number(r), 0, 8) | flag(r.swizzle & IR3_LAST, LAST_BIT);
    return hd_put_bits(r.value, 0, r.kind == HD_IMM ? 12 : 11) | 1 << CONST_BIT;
}

static uint64_t encode_alu_source(const hd_instr *I, hd_ref r)
{
    uint64_t bits = flag(r.neg || r.inv, 14) | flag(r.abs, 15);
    if (r.kind != HD_IMM)
        return bits | encode_named(r);
    bits |= 1 << IMMEDIATE_BIT;
    int place = hd_ir3_encoded_float(I, r);
    if (place < 0)
        return bits | hd_put_bits(r.value, 0, 11);
    return bits | place | flag(hd_ir3_is_half(r), 10) | 1 << RELATIVE_BIT;
}

static uint64_t encode_moved(hd_ref r)
{
    if (r.kind == HD_IMM)
        return r.value | flag(true, 54);
    if (r.kind == HD_SLOT && !(r.swizzle & IR3_RELATIVE))
        return hd_put_bits(r.value, 0, 11) | flag(true, 53);
    return encode_named(r);
}

static uint64_t encode_operand(const hd_instr *I, hd_ir3_place place, hd_ref r)
{
    uint64_t bits = (r.kind == HD_REG ? hd_ir3_number(r) : r.value) & 0xff;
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

/* (nopN) borrows the (r) bits of the first two sources. */
static uint64_t encode_control(const hd_instr *I)
{
    hd_ir3_category category = hd_ir3_category_of(I);
    uint64_t word = flag(I->control & IR3_JP, 59) | flag(I->control & IR3_SY, 60);
    if (category != IR3_TEXTURE && category != IR3_MEMORY)
        word |= flag(I->control & IR3_SS, 44);
    unsigned nops = hd_get_bits(I->control, IR3_NOPS);
    if (category == IR3_ALU2 || category == IR3_ALU3)
        word |= flag(nops & 1, 43) | flag(nops & 2, category == IR3_ALU2 ? 51 : 15);
    return word;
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
