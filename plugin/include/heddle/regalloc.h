/* What register allocation asks of a target. docs/allocation.md describes the passes.
 *
 * The hooks emit target instructions on physical registers, one word at a time. They may be called
 * anywhere, so they must leave machine state alone: a flag may be live across them. */
#ifndef HEDDLE_REGALLOC_H
#define HEDDLE_REGALLOC_H

#include "heddle/target.h"

enum { HD_MAX_REGISTERS = 256 };

typedef struct hd_register_file {
    /* Registers 0 to count - 1 are handed out, but for those with a bit in `reserved`. Selected
     * code names only other registers, except in `preload` and in files that have no values. */
    uint16_t count;
    uint64_t reserved;

    /* Where allocation starts; it wraps around to 0, and `kernel.registers` counts from here. With
     * 48 of 64, a kernel that needs 32 gets r48-r63 and r0-r15. */
    uint16_t first;

    /* A value starts at a multiple of its size, rounded up to a power of two, or of this if it is
     * less. 0 is 1. */
    uint8_t max_align;

    /* How many spilled registers one per-lane register holds, in its lanes or its bits. 0 is 1. */
    uint8_t spills_per_holder;

    /* How to break a cycle of copies; a file needs one of the three. */
    bool has_swap;
    hd_ref temporary; /* a register that is not handed out */
    bool has_no_move; /* every copy is a spill to a holder and a reload */
} hd_register_file;

/* Where a spilled register waits. Per-lane registers go to private memory, and all others to a
 * part of a per-lane register, the holder. */
typedef struct hd_home {
    hd_ref holder;
    uint32_t part; /* below `spills_per_holder`; the other parts must survive */

    uint32_t offset;  /* bytes into the lane's private memory, a multiple of 4 */
    hd_ref temporary; /* `spill_temporaries` per-lane registers that the hook may overwrite */
    bool all_lanes;   /* inactive lanes too: a holder of uniform registers has itself run out */
} hd_home;

/* Marks a load or store as that of a spilled word, for the scheduler and the hazard rules. */
static inline void hd_access_home(hd_instr *I, uint32_t offset)
{
    I->offset = (int32_t)offset;
    I->space = HD_PRIVATE;
    I->bytes = I->align = 4;
}

typedef struct hd_register_model {
    hd_register_file files[HD_NUM_FILES];

    /* Occupancy, in per-lane registers. Up to `plenty`, using fewer gains nothing. Above
     * `limit`, if there is such a hook, spilling is better or the work-group would not fit. */
    uint16_t plenty;
    unsigned (*limit)(const hd_func *f);

    /* Optional: how many waves fit if the kernel gets so many. Registers that would only make the
     * code a little better are not taken at the cost of a wave. */
    unsigned (*waves)(const hd_func *f, unsigned registers);

    /* Hand registers out in rotation, where overwriting one soon after a read costs a wait. */
    bool rotates;

    /* Optional, where the hardware does not interlock: the cycles from the producer's issue until
     * the consumer may issue and read the result as source s. Else `hd_op_info.latency` counts. */
    unsigned (*latency)(const hd_func *f, const hd_instr *producer, const hd_instr *consumer,
                        unsigned s);

    uint8_t spill_temporaries; /* set aside only in kernels that spill to memory */
    uint8_t slot_stride;       /* from one word of an HD_SLOT to the next, in `value`. 0 is 1. */

    /* `src` is an immediate, a slot or a register, of any file that selection copies from. It has
     * modifiers only if a selected `mov` had them, and is then as wide as that was. */
    void (*move)(hd_builder *b, hd_ref dst, hd_ref src);

    /* Optional: two such moves, to an even register and the next, as one instruction that reads
     * before it writes. Returns false, having emitted nothing, if there is none. */
    bool (*move_pair)(hd_builder *b, hd_ref dst, hd_ref low, hd_ref high);

    void (*swap)(hd_builder *b, hd_ref x, hd_ref y);
    void (*spill)(hd_builder *b, hd_ref reg, const hd_home *home);
    void (*reload)(hd_builder *b, hd_ref reg, const hd_home *home);
} hd_register_model;

static inline unsigned hd_register_alignment(const hd_register_file *file, unsigned size)
{
    unsigned align = 1;
    while (align < size && align < file->max_align)
        align *= 2;
    return align;
}

/* The most per-lane registers that the function may have. */
unsigned hd_register_limit(const hd_func *f);

/* The most registers, up to `wanted`, that cost no more waves than `needed` do. */
unsigned hd_affordable_registers(const hd_func *f, unsigned needed, unsigned wanted);

/* ---- The checker, which shares no logic with the allocator ---- */

typedef struct hd_ssa_record hd_ssa_record;

/* Notes which value each instruction of a selected function reads and writes. */
hd_ssa_record *hd_record_ssa(hd_func *f, hd_arena *arena);

/* Fails unless, on every path, each register operand holds the value that was recorded for it. */
void hd_check_allocation(hd_func *f, const hd_ssa_record *record);

#endif
