/* What the files of instruction selection share. */
#ifndef HEDDLE_ADRENO_SELECT_H
#define HEDDLE_ADRENO_SELECT_H

#include "adreno.h"

#include "heddle/known_bits.h"
#include "heddle/select.h"

enum { LITERAL_BUCKETS = 2 * IR3_SLOTS };

typedef struct selector {
    hd_selector base;
    hd_func *f;
    hd_builder *b;
    const hd_known_table *known;
    hd_ref local_ids[3];
    uint16_t *literals; /* a hash table of places in `kernel.constants`, counted from 1 */
} selector;

/* A value as instructions may read it: a parameter or group id is its slot, a boolean a number. */
hd_ref hd_ir3_source(const selector *s, hd_ref r);
void hd_ir3_words(selector *s, hd_ref r, hd_ref *words);

/* Emits a legal instruction on any sources. An immediate that does not fit becomes a literal where
 * a constant may stand, and what remains is copied to registers. */
hd_instr *hd_ir3_emit_n(selector *s, unsigned op, uint64_t mode, hd_ref dst, const hd_ref *srcs,
                        size_t count);
#define emit(s, op, mode, dst, ...) hd_ir3_emit_n(s, op, mode, dst, HD_REFS(__VA_ARGS__))

static inline hd_ref fresh(const selector *s)
{
    return hd_new_value(s->f, HD_FILE_LANE, 1);
}

#define compute(s, op, ...) (emit(s, op, 0, fresh(s), __VA_ARGS__)->dst[0])

static inline void define_as(selector *s, hd_ref dst, hd_ref value)
{
    hd_build(s->b, HD_OP_MOV, &dst, 1, HD_REFS(hd_ir3_source(s, value)));
}

/* Whether a word is certain to be below 1 << bits. */
static inline bool fits(const selector *s, hd_ref r, unsigned bits)
{
    return hd_fits_unsigned(s->known, r, bits);
}

/* Each returns false, having emitted nothing, for an opcode of another family. */
bool hd_ir3_select_integer(selector *s, const hd_instr *I);
bool hd_ir3_select_float(selector *s, const hd_instr *I);
bool hd_ir3_select_memory(selector *s, const hd_instr *I);

#endif
