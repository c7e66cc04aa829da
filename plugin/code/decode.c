/* From bytes to a final function: its instructions, and then its blocks. */
#include "heddle/target.h"

hd_instr *hd_emit_draft(hd_builder *b, const hd_instr *draft)
{
    hd_instr *I = hd_build(b, draft->op, draft->dst, draft->num_dsts, draft->src, draft->num_srcs);
    I->mode = draft->mode;
    I->control = draft->control;
    I->offset = draft->offset;
    I->flags |= draft->flags;
    I->space = draft->space;
    return I;
}

size_t hd_decode_known(hd_func *f, const uint8_t *bytes, size_t size)
{
    hd_builder b = hd_at_end(hd_new_block(f, NULL));
    size_t at = 0;
    f->stage = HD_FINAL;
    for (size_t length = 1; length && at < size; at += length) {
        const hd_instr *previous = b.block->last;
        length = f->target->decode(&b, bytes + at, size - at);
        for (hd_instr *I = b.block->last; I != previous; I = I->prev)
            I->position = at;
    }
    return at;
}

void hd_decode_func(hd_func *f, const uint8_t *bytes, size_t size)
{
    size_t known = hd_decode_known(f, bytes, size);
    if (known < size)
        hd_fail_at(f, NULL, "unknown %s instruction at offset 0x%zx", f->target->name, known);
}

/* The index of the first instruction at the place that I names, or `count` for the code's end. */
static uint32_t find_target(const hd_func *f, hd_instr *const *instrs, uint32_t count,
                            const hd_instr *I)
{
    int64_t position = (int64_t)I->position + I->offset;
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (instrs[middle]->position < position)
            low = middle + 1;
        else
            high = middle;
    }
    const hd_instr *last = instrs[count - 1];
    uint8_t code[HD_MAX_INSTR_BYTES] = {0};
    int64_t found = low < count ? instrs[low]->position
                                : last->position + (int64_t)f->target->encode(f, last, code);
    if (found != position)
        hd_fail_at(f, I, "the branch at offset 0x%x leads to no instruction", I->position);
    return low;
}

void hd_find_blocks(hd_func *f)
{
    hd_vec(hd_instr *) instrs = {0};
    hd_foreach_in_block(f->blocks.at[0], I)
        hd_push(&f->scratch, instrs, I);

    /* By instruction; the last entry stands for the end of the code. */
    bool *starts = hd_new(&f->scratch, bool, instrs.count + 1);
    uint32_t *goes_to = hd_new(&f->scratch, uint32_t, instrs.count);
    for (uint32_t i = 0; i < instrs.count; i++) {
        if (hd_is(f, instrs.at[i], HD_IS_BRANCH | HD_IS_LABELLED)) {
            goes_to[i] = find_target(f, instrs.at, instrs.count, instrs.at[i]);
            starts[goes_to[i]] = true;
        }
        if (i + 1 < instrs.count)
            starts[i + 1] |= hd_is(f, instrs.at[i], HD_IS_BRANCH | HD_IS_TERMINATOR) ||
                             hd_stops(f, instrs.at[i]);
    }

    hd_block **block_at = hd_new(&f->scratch, hd_block *, instrs.count + 1);
    hd_builder b = {f, f->blocks.at[0]};
    for (uint32_t i = 0; i <= instrs.count; i++) {
        if (i && starts[i])
            b.block = hd_new_block(f, NULL);
        block_at[i] = b.block;
        if (i < instrs.count && b.block->index)
            hd_move(&b, instrs.at[i]);
    }
    for (uint32_t i = 0; i < instrs.count; i++)
        if (hd_is(f, instrs.at[i], HD_IS_BRANCH | HD_IS_LABELLED))
            instrs.at[i]->target = block_at[goes_to[i]];
    hd_link_final_blocks(f);
}
