/* What the files of instruction selection share. */
#ifndef HEDDLE_ADRENO_SELECT_H
#define HEDDLE_ADRENO_SELECT_H

#include "adreno.h"

#include "heddle/known_bits.h"
#include "heddle/select.h"

typedef struct selector {
    hd_selector base;
    hd_func *f;
    hd_builder *b;
    const hd_known_table *known;
    hd_ref local_ids[3];
    uint16_t *literals; /* a hash table of places in `kernel.constants`, counted from 1 */
} selector;

/* A value as instructions may read it: a parameter or group id is its slot. */
hd_ref hd_ir3_source(const selector *sel, hd_ref r);

/* The same for each word of a wider value. */
void hd_ir3_words(selector *sel, hd_ref r, hd_ref *words);

/* Emits a legal instruction on any sources. An immediate that does not fit becomes a literal where
 * a constant may stand, and what remains is copied to registers. */
hd_instr *hd_ir3_emit_n(selector *sel, unsigned op, uint64_t mode, hd_ref dst, const hd_ref *srcs,
                        size_t count);
#define emit(sel, op, mode, dst, ...) hd_ir3_emit_n(sel, op, mode, dst, HD_REFS(__VA_ARGS__))

static inline hd_ref fresh(const selector *sel)
{
    return hd_new_value(sel->f, HD_FILE_LANE, 1);
}

/* The same with a fresh result, which it gives. */
#define compute(sel, op, ...) (emit(sel, op, 0, fresh(sel), __VA_ARGS__)->dst[0])

static inline void define_as(selector *sel, hd_ref dst, hd_ref value)
{
    hd_build(sel->b, HD_OP_MOV, &dst, 1, HD_REFS(hd_ir3_source(sel, value)));
}

/* Whether a word is certain to be below 1 << bits. */
static inline bool fits(const selector *sel, hd_ref r, unsigned bits)
{
    return hd_fits_unsigned(sel->known, r, bits);
}

/* The families. Each replaces a generic instruction; a branch stays, and gets p0.x to test. */
void hd_ir3_select_integer(selector *sel, const hd_instr *I);
void hd_ir3_select_float(selector *sel, const hd_instr *I);
void hd_ir3_select_compare(selector *sel, const hd_instr *I);
void hd_ir3_select_choice(selector *sel, const hd_instr *I);
void hd_ir3_select_memory(selector *sel, const hd_instr *I);
void hd_ir3_select_lanes(selector *sel, const hd_instr *I);
void hd_ir3_select_branch(selector *sel, hd_instr *I);

#endif
