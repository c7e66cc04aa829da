/* Patterns in generic code that the instruction selection of several targets looks for. */
#ifndef HEDDLE_MATCH_H
#define HEDDLE_MATCH_H

#include "heddle/builder.h"

/* ---- Modifiers ---- */

/* A float source of this type, with the fneg and fabs that made it turned into modifiers. */
hd_ref hd_fold_float_mods(const hd_func *f, hd_ref r, hd_type type);

/* A source with the `not`s that made it turned into `inv`. */
hd_ref hd_fold_nots(const hd_func *f, hd_ref r);

/* ---- Integers ---- */

/* Whether a 64-bit value is a word extended with zeros or with its sign; gives the word. */
bool hd_match_zext(const hd_func *f, hd_ref r, hd_ref *word);
bool hd_match_sext(const hd_func *f, hd_ref r, hd_ref *word);

/* Whether I is smax(x, 0 - x); gives x. */
bool hd_match_abs(const hd_func *f, const hd_instr *I, hd_ref *x);

/* A byte or a half of a word, extended to a word. */
typedef struct hd_part {
    hd_ref word;    /* an SSA value */
    unsigned bits;  /* 8 or 16 */
    unsigned index; /* 0 for the lowest */
    bool is_signed;
} hd_part;

/* Whether `r` is such a part, taken by a mask, a shift or a bit field. */
bool hd_match_part(const hd_func *f, hd_ref r, hd_part *part);

/* Each bit comes from `if_set` or from `if_clear`, as that bit of `mask` says. */
typedef struct hd_bit_choice {
    hd_ref mask, if_set, if_clear;
} hd_bit_choice;

/* Whether I is ((x ^ y) & m) ^ y, or (x & m) | (y & ~m) with any of or, xor and add in the middle.
 * Source s is the `and` with m. */
bool hd_match_bit_choice(const hd_func *f, const hd_instr *I, unsigned s, hd_bit_choice *choice);

/* ---- The launch ---- */

static inline bool hd_is_sysval(const hd_func *f, hd_ref r, hd_sysval sysval)
{
    const hd_instr *def = hd_def_if(f, r, HD_OP_SYSVAL);
    return def && def->sysval == sysval;
}

/* Whether a lane number is lane_id ^ flipped. */
bool hd_match_butterfly(const hd_func *f, hd_ref lane, hd_ref *flipped);

/* Whether I loads parameters from a constant address; gives that. */
static inline bool hd_match_param(const hd_instr *I, uint32_t *offset)
{
    if (I->op != HD_OP_LOAD || I->space != HD_PARAM || I->src[0].kind != HD_IMM)
        return false;
    *offset = I->src[0].value + I->offset;
    return true;
}

/* hd_def, but through a `split`: `r` starts at word `*first` of the instruction's result. */
static inline const hd_instr *hd_def_of_whole(const hd_func *f, hd_ref r, unsigned *first)
{
    const hd_instr *def = hd_def(f, r);
    *first = 0;
    if (!def || def->op != HD_OP_SPLIT)
        return def;
    for (const hd_ref *part = def->dst; part->value != r.value; part++)
        *first += part->size;
    return hd_def(f, def->src[0]);
}

/* ---- Memory ---- */

/* A memory instruction's address as base + offset, with constants peeled off the base while the
 * offset stays within min..max, which holds 0. An offset outside that goes into a new `add`. */
typedef struct hd_address {
    hd_ref base;
    int32_t offset;
} hd_address;

hd_address hd_match_address(hd_builder *b, const hd_instr *I, int32_t min, int32_t max);

/* Whether an access or a fence holds back those that follow it, or waits for those before it. */
static inline bool hd_acquires(const hd_instr *I)
{
    return (I->order == HD_ACQUIRE || I->order >= HD_ACQ_REL) && I->op != HD_OP_STORE;
}

static inline bool hd_releases(const hd_instr *I)
{
    return I->order >= HD_RELEASE;
}

#endif
