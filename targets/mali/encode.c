/* A final instruction to its 64-bit word. */
#include "word.h"

static uint64_t source_byte(hd_ref r)
{
    switch (r.kind) {
    case HD_REG: return (r.last ? SOURCE_LAST_USE : SOURCE_REGISTER) + r.value;
    case HD_IMM: return SOURCE_CONSTANT + hd_mali_find_constant(r.value);
    case HD_SLOT:
        return r.value < MALI_SPECIALS ? SOURCE_UNIFORM + r.value % MALI_PAGE_WORDS
                                       : SOURCE_SPECIAL + r.value % 32;
    default: return SOURCE_REGISTER;
    }
}

static uint64_t source_bits(mali_place place, hd_ref r)
{
    if (place.kind == MALI_LITERAL)
        return (uint64_t)r.value << place.at;
    if (place.kind == MALI_STAGING)
        return (uint64_t)r.value << place.at | (uint64_t)r.size << STAGING_COUNT_AT;

    uint64_t swizzle =
        r.swizzle ? hd_mali_find_swizzle(place.swizzles, r.swizzle) : place.swizzles->plain;
    uint64_t page = r.kind == HD_SLOT ? mali_page(r.value) : 0;
    return source_byte(r) << place.at | page << PAGE_AT | swizzle << place.swizzle_at |
           (uint64_t)(r.neg | r.abs << 1) << place.neg_at | (uint64_t)r.inv << place.inv_at;
}

static uint64_t result_bits(mali_result result, hd_ref r)
{
    uint64_t first = r.value, size = r.size;

    if (result == MALI_STAGED_RESULT)
        return first << RESULT_AT | size << STAGING_COUNT_AT;
    if (result == MALI_SECOND_STAGED_RESULT)
        return first << SECOND_STAGING_AT | (size - 1) << SECOND_COUNT_AT;
    uint64_t halves = r.swizzle == SWZ_h0   ? LOW_HALF
                      : r.swizzle == SWZ_h1 ? HIGH_HALF
                                            : LOW_HALF | HIGH_HALF;
    return first << RESULT_AT | halves << HALVES_WRITTEN_AT;
}

size_t hd_mali_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES])
{
    const mali_row *row = mali_row_of(I->op);
    const mali_format *format = row->format;
    uint64_t word = (plain_word(row) ^ I->mode) | (uint64_t)I->control << FLOW_AT;

    if (format->result)
        word |= result_bits(format->result, I->dst[0]);
    hd_foreach_src(I, s)
        word |= source_bits(hd_mali_place(row, s), I->src[s]);

    int64_t offset =
        format->offset == MALI_BRANCH_OFFSET ? I->offset / MALI_WORD_BYTES - 1 : I->offset;
    word |= hd_put_bits(offset, OFFSET_AT, hd_mali_offsets[format->offset].width);

    memcpy(out, &word, sizeof word);
    return sizeof word;
}
