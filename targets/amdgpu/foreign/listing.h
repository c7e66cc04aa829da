/* A listing while it is read. */
#ifndef HEDDLE_AMDGPU_LISTING_H
#define HEDDLE_AMDGPU_LISTING_H

#include "foreign.h"

typedef struct reader {
    foreign_file *file;
    hd_arena *arena;
    hd_builder b;
    hd_names labels;    /* to their position + 1 */
    foreign_instr next; /* the place of the instruction that comes next */
    uint32_t position, section_start;
    uint32_t clause_left; /* instructions */
    bool in_code, has_sizes;
    const char *block_end;      /* of the block of metadata that is being skipped */
    hd_vec(hd_instr *) symbols; /* the first instruction after each symbol */
    bool after_symbol;
} reader;

/* Once all is read: cuts the code into blocks. False if that needs sizes that the listing lacks. */
bool hd_amd_find_flow(reader *r);

#endif
