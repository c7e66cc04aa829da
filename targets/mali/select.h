/* What the parts of instruction selection share. Every value gets a per-lane register, and a
 * boolean is 0 or 1. */
#ifndef HEDDLE_MALI_SELECT_H
#define HEDDLE_MALI_SELECT_H

#include "heddle/known_bits.h"
#include "heddle/select.h"
#include "mali.h"

typedef struct mali_selector {
    hd_selector base;
    hd_func *f;
    const hd_known_table *known;
    hd_ref preloads[MALI_PRELOADS_END - MALI_LOCAL_XY];
} mali_selector;

/* ---- Emitting ---- */

/* A legal instruction, after the copies that it needs. Sources may be any constants. */
hd_instr *hd_mali_build(mali_selector *sel, unsigned op, uint64_t mode, hd_ref dst,
                        const hd_ref *srcs, size_t count);

/* The same for arithmetic; returns the result, which is fresh if `dst` is HD_NONE. */
hd_ref hd_mali_compute(mali_selector *sel, unsigned op, uint64_t mode, hd_ref dst,
                       const hd_ref *srcs, size_t count);

#define emit_to(sel, dst, op, mode, ...) hd_mali_compute(sel, op, mode, dst, HD_REFS(__VA_ARGS__))
#define emit(sel, op, mode, ...) emit_to(sel, hd_none(), op, mode, __VA_ARGS__)

static inline void emit_mov(mali_selector *sel, hd_ref dst, hd_ref src)
{
    hd_build(&sel->base.b, HD_OP_MOV, &dst, 1, &src, 1);
}

/* A source that takes its count from the low byte. */
static inline hd_ref as_count(hd_ref r)
{
    return mali_swizzled(r, SWZ_b00);
}

/* A 64-bit value with this low word and any high one. */
hd_ref hd_mali_starting_pair(mali_selector *sel, hd_ref word);

/* A word as a 64-bit source, which the instruction's type extends. */
hd_ref hd_mali_widened(mali_selector *sel, hd_ref word, bool is_signed);

/* hd_split, but uniforms are read where they are. */
void hd_mali_split(mali_selector *sel, hd_ref r, hd_ref *words);

/* ---- Looking at the generic code ---- */

static inline hd_instr *def_if(const mali_selector *sel, hd_ref r, unsigned op)
{
    return hd_def_if(sel->f, r, op);
}

static inline hd_instr *foldable(const mali_selector *sel, hd_ref r, unsigned op)
{
    return hd_foldable(&sel->base, r, op);
}

static inline bool never_negative(const mali_selector *sel, hd_ref word)
{
    return hd_fits_unsigned(sel->known, word, 31);
}

/* The slot that holds a parameter or a system value; else HD_NONE. */
hd_ref hd_mali_uniform(const mali_selector *sel, hd_ref r);

/* A word that extends a byte or a half, as that part of its source; else the word itself. */
hd_ref hd_mali_narrowed(const mali_selector *sel, hd_ref r, bool is_signed);

/* The register that holds x + y, if that is a global id; else HD_NONE. */
hd_ref hd_mali_global_id(mali_selector *sel, hd_ref x, hd_ref y);

/* ---- The families. Each replaces a generic instruction. ---- */

void hd_mali_select_integer(mali_selector *sel, const hd_instr *I);
void hd_mali_select_bits(mali_selector *sel, const hd_instr *I);
void hd_mali_select_float(mali_selector *sel, const hd_instr *I);
void hd_mali_select_boolean(mali_selector *sel, const hd_instr *I);
void hd_mali_select_choice(mali_selector *sel, const hd_instr *I);
void hd_mali_select_memory(mali_selector *sel, const hd_instr *I);
void hd_mali_select_across_lanes(mali_selector *sel, const hd_instr *I);
void hd_mali_select_branch(mali_selector *sel, hd_instr *I);
void hd_mali_select_sysval(mali_selector *sel, const hd_instr *I);

/* False, having emitted nothing, unless I's results lie in the FAU. */
bool hd_mali_select_uniform(mali_selector *sel, const hd_instr *I);

/* Comes first, because the kernel's constants follow the last parameter. */
void hd_mali_place_hidden_params(hd_func *f);

/* Two halves as one word, computed together where that is possible. */
bool hd_mali_select_packed(mali_selector *sel, const hd_instr *I);

/* base + (index << shift) in 64 bits, the index being a word that is extended as said. */
hd_ref hd_mali_add_index(mali_selector *sel, hd_ref dst, hd_ref base, hd_ref index, unsigned shift,
                         bool is_signed);

#endif
