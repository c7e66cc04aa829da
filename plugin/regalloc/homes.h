/* Where the spill slots lie while copies are lowered. */
#ifndef HEDDLE_HOMES_H
#define HEDDLE_HOMES_H

#include "allocator.h"

/* Where a file's slots lie: so many in holders, and the rest in memory. */
typedef struct slot_area {
    uint32_t count; /* without the spare ones, which come next */
    uint32_t first_holder, num_holders;
    uint32_t offset;
} slot_area;

typedef struct homes {
    hd_func *f;
    const hd_register_model *model;
    hd_builder *b;
    bool has_slots;
    slot_area areas[HD_NUM_FILES];
    hd_indices spare; /* the per-lane registers above those in use */
    unsigned first_temporary;
} homes;

void hd_ra_lay_out_homes(homes *h, const uint32_t num_slots[HD_NUM_FILES]);

/* Stores a register to a slot, or reloads it. */
void hd_ra_access_slot(homes *h, hd_ref reg, hd_ref slot, bool stores);

#endif
