/* The rules of `fold`. Each looks at an instruction whose sources are no moves and whose constant,
 * if it commutes, is on the right. It returns a simpler value, built at the cursor, or HD_NONE.
 * What it builds is folded in turn, so no two rules may undo each other. */
#ifndef HEDDLE_PASSES_FOLD_H
#define HEDDLE_PASSES_FOLD_H

#include "heddle/known_bits.h"
#include "optimise.h"

typedef struct hd_folder {
    hd_func *f;
    hd_builder b;
    hd_known_table *known;
} hd_folder;

hd_ref hd_fold_integer(hd_folder *fo, const hd_instr *I);
hd_ref hd_fold_wide(hd_folder *fo, const hd_instr *I);
hd_ref hd_fold_logic(hd_folder *fo, const hd_instr *I);
hd_ref hd_fold_compare(hd_folder *fo, const hd_instr *I);
hd_ref hd_fold_select(hd_folder *fo, const hd_instr *I);
hd_ref hd_fold_float(hd_folder *fo, const hd_instr *I);

/* Those of HD_LT, HD_EQ and HD_GT that known bits leave open between two integers. */
unsigned hd_possible_orders(const hd_folder *fo, hd_ref x, hd_ref y, bool is_signed);

/* The low word of a 64-bit instruction by 32-bit ones, or HD_NONE if that takes its high words. */
hd_ref hd_low_word(hd_builder *b, const hd_instr *I, const hd_known_table *known);

static inline hd_known hd_bits(const hd_folder *fo, hd_ref r)
{
    return hd_known_of(fo->known, r);
}

/* Whether a value is a word, or its low word extended. */
static inline bool hd_fits_word(const hd_known_table *known, hd_ref r, bool is_signed)
{
    hd_known k = hd_known_of(known, r);
    return r.size == 1 || (is_signed ? k.sign_bits >= 32 : hd_greatest(k) <= UINT32_MAX);
}

static inline bool hd_is_some(hd_ref r)
{
    return r.kind != HD_NONE;
}

static inline bool hd_is_power_of_two(uint64_t n)
{
    return n && !(n & (n - 1));
}

/* The definition of `r` if it is `op x, constant`. */
static inline const hd_instr *hd_def_with_constant(const hd_func *f, hd_ref r, unsigned op,
                                                   uint64_t *constant)
{
    const hd_instr *def = hd_def_if(f, r, op);
    return def && hd_constant(f, def->src[1], constant) ? def : NULL;
}

static inline hd_ref hd_widen(hd_builder *b, hd_ref word, bool is_signed)
{
    return hd_pair(b, word, is_signed ? hd_op(b, HD_OP_ASHR, HD_I32, word, hd_imm(31)) : hd_imm(0));
}

#endif
