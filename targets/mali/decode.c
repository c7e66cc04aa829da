/* A 64-bit word to an instruction. Each field is taken out of the word as it is read, and what is
 * left must be the opcode's own bits, so a word with a stray or reserved bit is unknown. */
#include "word.h"

typedef struct decoder {
    uint64_t rest; /* the bits that differ from the plain word and have not been read */
    unsigned page;
    bool uses_page, reserved;
} decoder;

static uint32_t take(decoder *d, unsigned at, unsigned width)
{
    uint64_t mask = hd_low_mask(width) << at, bits = d->rest & mask;
    d->rest ^= bits;
    return bits >> at;
}

static uint64_t take_fields(decoder *d, const hd_field *field, unsigned from)
{
    uint64_t bits = 0;
    for (; field->name; field++) {
        uint64_t value = take(d, from + field->shift, field->width);
        d->reserved |= value && field->values && !field->values[value];
        bits |= value << field->shift;
    }
    return bits;
}

static hd_ref take_staging(decoder *d, unsigned at, unsigned count)
{
    unsigned first = take(d, at, 6);
    d->reserved |= first + count > MALI_REGISTERS || (first && !count);
    return hd_reg(HD_FILE_LANE, first, count);
}

static hd_ref named_by(decoder *d, unsigned byte, unsigned size)
{
    if (byte < SOURCE_UNIFORM) {
        hd_ref r = hd_reg(HD_FILE_LANE, byte % MALI_REGISTERS, size);
        r.last = byte >= SOURCE_LAST_USE;
        return r;
    }
    if (byte >= SOURCE_CONSTANT && byte < SOURCE_SPECIAL)
        return hd_imm(hd_mali_constants[byte - SOURCE_CONSTANT]);

    d->uses_page = true;
    if (byte < SOURCE_CONSTANT)
        return hd_slot(d->page * MALI_PAGE_WORDS + byte - SOURCE_UNIFORM, size);
    unsigned word = MALI_SPECIALS + d->page * 32 + byte - SOURCE_SPECIAL;
    d->reserved |= !hd_mali_special_name(word);
    return hd_slot(word, size);
}

static hd_ref take_source(decoder *d, mali_place place)
{
    if (place.kind == MALI_LITERAL)
        return hd_imm(take(d, place.at, place.width));
    if (place.kind == MALI_STAGING)
        return take_staging(d, place.at, take(d, STAGING_COUNT_AT, 3));

    hd_ref r = named_by(d, take(d, place.at, place.width), place.size);
    int swizzle = (int)take(d, place.swizzle_at, place.swizzles->width);
    r.swizzle = place.swizzles->swizzles[swizzle];
    d->reserved |= !r.swizzle && swizzle != place.swizzles->plain;
    r.neg = place.neg_at && take(d, place.neg_at, 1);
    r.abs = place.neg_at && take(d, place.neg_at + 1, 1);
    r.inv = place.inv_at && take(d, place.inv_at, 1);
    return r;
}

static hd_ref take_result(decoder *d, const mali_row *row)
{
    switch (row->format->result) {
    case MALI_NO_RESULT: return hd_none();
    case MALI_STAGED_RESULT: return take_staging(d, RESULT_AT, take(d, STAGING_COUNT_AT, 3));
    case MALI_SECOND_STAGED_RESULT:
        return take_staging(d, SECOND_STAGING_AT, take(d, SECOND_COUNT_AT, 3) + 1);
    default: break;
    }
    hd_ref r = hd_reg(HD_FILE_LANE, take(d, RESULT_AT, 6), mali_bits(row->type) == 64 ? 2 : 1);
    unsigned halves = take(d, HALVES_WRITTEN_AT, 2);
    d->reserved |= !halves;
    return mali_swizzled(r, halves == LOW_HALF ? SWZ_h0 : halves == HIGH_HALF ? SWZ_h1 : SWZ_PLAIN);
}

static int32_t take_offset(decoder *d, mali_offset kind)
{
    mali_offset_field field = hd_mali_offsets[kind];
    uint32_t bits = take(d, OFFSET_AT, field.width);
    int32_t offset = (int32_t)(field.min < 0 ? hd_sign_extend(bits, field.width) : bits);
    return kind == MALI_BRANCH_OFFSET ? (offset + 1) * MALI_WORD_BYTES : offset;
}

static bool decode_as(hd_builder *b, unsigned op, uint64_t word)
{
    const mali_row *row = mali_row_of(op);
    decoder d = {.rest = word ^ plain_word(row)};
    hd_ref srcs[MALI_MAX_SOURCES], dst = take_result(&d, row);
    unsigned count = strlen(row->format->sources);

    d.page = take(&d, PAGE_AT, 2);
    for (unsigned s = 0; s < count; s++)
        srcs[s] = take_source(&d, hd_mali_place(row, s));
    uint64_t mode = take_fields(&d, row->format->fields, 0);
    uint32_t flow = take_fields(&d, hd_mali_control_fields, FLOW_AT);
    int32_t offset = take_offset(&d, row->format->offset);
    if (d.rest || d.reserved || (d.page && !d.uses_page))
        return false;

    hd_instr *I = hd_build(b, op, &dst, dst.kind != HD_NONE, srcs, count);
    I->mode = mode;
    I->control = flow;
    I->offset = offset;
    return true;
}

size_t hd_mali_decode(hd_builder *b, const uint8_t *bytes, size_t size)
{
    uint64_t word;

    if (size < sizeof word)
        return 0;
    memcpy(&word, bytes, sizeof word);

    unsigned opcode = hd_get_bits(word, OPCODE_AT, PAGE_AT - OPCODE_AT);
    for (unsigned op = HD_OP_TARGET; op < MALI_AFTER_LAST; op++) {
        if (mali_row_of(op)->opcode == opcode && decode_as(b, op, word))
            return sizeof word;
    }
    return 0;
}
