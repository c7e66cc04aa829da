/* What is certain about the bits of generic values of one or two words. */
#ifndef HEDDLE_KNOWN_BITS_H
#define HEDDLE_KNOWN_BITS_H

#include "heddle/analysis.h"

/* A single word counts as extended with zeros. */
typedef struct hd_known {
    uint64_t zeros, ones;
    unsigned sign_bits; /* how many bits below the sign bit equal it */
} hd_known;

/* A zeroed table knows only of immediates. A pass keeps HD_KNOWN_BITS if each old value stays what
 * it was; of its new ones nothing is known. */
typedef struct hd_known_table {
    hd_vec(hd_known) of; /* by value */
    hd_arena *arena;
} hd_known_table;

const hd_known_table *hd_get_known_bits(hd_func *f);

/* For a pass that fills the cached table itself as it sweeps: empties it, and enters I's results
 * from what it holds of the sources. */
hd_known_table *hd_restart_known_bits(hd_func *f);
void hd_deduce_bits(hd_known_table *table, const hd_instr *I);

static inline hd_known hd_known_of(const hd_known_table *table, hd_ref r)
{
    if (r.kind == HD_IMM)
        return (hd_known){~(uint64_t)r.value, r.value, __builtin_clrsb((int32_t)r.value)};
    if (r.kind == HD_SSA && r.value < table->of.count)
        return table->of.at[r.value];
    return (hd_known){r.size == 1 ? ~(uint64_t)UINT32_MAX : 0};
}

/* As an unsigned number; the least is `ones`. */
static inline uint64_t hd_greatest(hd_known k)
{
    return ~k.zeros;
}

/* Whether a word is certain to fit so many bits, from 1 to 32, as an unsigned or a signed number.
 */
static inline bool hd_fits_unsigned(const hd_known_table *table, hd_ref word, unsigned bits)
{
    return (uint32_t)hd_greatest(hd_known_of(table, word)) <= hd_low_mask(bits);
}

static inline bool hd_fits_signed(const hd_known_table *table, hd_ref word, unsigned bits)
{
    return hd_known_of(table, word).sign_bits >= 32 - bits;
}

#endif
