/* Final functions to bytes and back. */
#include "heddle/target.h"

/* Sets the positions, and with `out` appends the code; branches keep the offsets that they have. */
static uint32_t place_instrs(hd_func *f, uint32_t *block_starts, hd_bytes *out)
{
    uint32_t position = 0;
    hd_foreach_block(f, B) {
        block_starts[B->index] = position;
        hd_foreach_in_block(B, I) {
            uint8_t code[HD_MAX_INSTR_BYTES] = {0};
            I->position = position;
            size_t size = f->target->encode(f, I, code);
            if (out)
                hd_append(&f->module->arena, out, code, size);
            position += size;
        }
    }
    return position;
}

/* With `code`, the function's bytes, labelled instructions are encoded again in place. */
static void resolve_labels(hd_func *f, const uint32_t *block_starts, uint8_t *code)
{
    hd_foreach_instr(f, I) {
        if (!I->target)
            continue;
        I->offset = (int32_t)(block_starts[I->target->index] - I->position);
        if (code) {
            uint8_t again[HD_MAX_INSTR_BYTES] = {0};
            memcpy(code + I->position, again, f->target->encode(f, I, again));
        }
    }
}

uint32_t hd_lay_out_code(hd_func *f)
{
    uint32_t *block_starts = hd_new(&f->scratch, uint32_t, f->blocks.count);
    uint32_t size = place_instrs(f, block_starts, NULL);
    resolve_labels(f, block_starts, NULL);
    return size;
}

void hd_encode_func(hd_func *f, hd_bytes *out)
{
    uint32_t *block_starts = hd_new(&f->scratch, uint32_t, f->blocks.count);
    uint32_t start = out->count;
    if (place_instrs(f, block_starts, out))
        resolve_labels(f, block_starts, out->at + start);
}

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

void hd_decode_func(hd_func *f, const uint8_t *bytes, size_t size)
{
    hd_builder b = hd_at_end(hd_new_block(f, NULL));
    f->stage = HD_FINAL;
    for (size_t at = 0; at < size;) {
        const hd_instr *previous = b.block->last;
        size_t length = f->target->decode(&b, bytes + at, size - at);
        if (!length)
            hd_fail_at(f, NULL, "unknown %s instruction at offset 0x%zx", f->target->name, at);
        for (hd_instr *I = b.block->last; I != previous; I = I->prev)
            I->position = at;
        at += length;
    }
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
