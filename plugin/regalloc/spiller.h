/* What spill.c and slots.c share. It exists only where some file may spill. */
#ifndef HEDDLE_SPILLER_H
#define HEDDLE_SPILLER_H

#include "allocator.h"

typedef struct slot {
    uint32_t start, end; /* the positions between which it is in use */
    uint32_t number;
    hd_file file;
} slot;

typedef struct stored_word {
    word *w;
    uint32_t first_reload;
} stored_word;

typedef struct spiller {
    const hd_loops *loops[2];
    hd_indices *uses; /* by word: positions, the soonest last */
    hd_vec(slot) slots;
    hd_vec(stored_word) stored;
    hd_vec(hd_ref) wanted; /* by the loop that is being entered, and not in registers */
} spiller;

#endif
