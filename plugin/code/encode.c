/* From a final function to bytes. No instruction's size depends on where its branch leads, so one
 * sweep places them all, and then only the branches are encoded again. */
#include "heddle/target.h"

typedef struct layout {
    uint32_t *block_starts;
    hd_vec(hd_instr *) labelled;
    uint32_t size;
} layout;

/* Sets the positions and the branches' offsets. With `out` it appends the code, in which the
 * branches do not have those offsets yet. */
static layout place_instrs(hd_func *f, hd_bytes *out)
{
    layout l = {hd_new(&f->scratch, uint32_t, f->blocks.count)};
    hd_foreach_block(f, B) {
        l.block_starts[B->index] = l.size;
        hd_foreach_in_block(B, I) {
            uint8_t unwanted[HD_MAX_INSTR_BYTES];
            if (out)
                hd_reserve(&f->module->arena, *out, out->count + HD_MAX_INSTR_BYTES);
            I->position = l.size;
            size_t size = f->target->encode(f, I, out ? out->at + out->count : unwanted);
            if (out)
                out->count += size;
            l.size += size;
            if (I->target)
                hd_push(&f->scratch, l.labelled, I);
        }
    }
    hd_foreach(l.labelled, I)
        (*I)->offset = (int32_t)(l.block_starts[(*I)->target->index] - (*I)->position);
    return l;
}

uint32_t hd_lay_out_code(hd_func *f)
{
    return place_instrs(f, NULL).size;
}

void hd_encode_func(hd_func *f, hd_bytes *out)
{
    uint32_t start = out->count;
    layout l = place_instrs(f, out);
    hd_foreach(l.labelled, I) {
        uint8_t code[HD_MAX_INSTR_BYTES];
        size_t size = f->target->encode(f, *I, code);
        memcpy(out->at + start + (*I)->position, code, size);
    }
}
