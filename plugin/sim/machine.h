/* The inside of the simulator.
 *
 *    instructions -lift.c-> generic operations -translate.c-> micro-operations -execute.c-> results
 *
 * program.c lays the micro-operations out, and group.c runs the waves. All that a wave holds
 * is rows, a word for each lane: registers, SSA values, temporaries and constants alike. A value
 * that lanes share fills its row, so no operation needs a second form. */
#ifndef HEDDLE_SIM_MACHINE_H
#define HEDDLE_SIM_MACHINE_H

#include "arithmetic.h"

#include <setjmp.h>

/* The first rows hold all ones or zero: for every lane, those that run, those that pass a guard. */
enum { HD_ALL_LANES, HD_RUNNING, HD_GUARD, HD_NUM_MASKS };

typedef struct hd_row {
    uint32_t initial;
    uint32_t written_by; /* the last instruction to write it, by its number, while translating */
    bool constant;       /* it always holds `initial` */
    bool uniform;        /* all lanes hold the same */
} hd_row;

typedef enum hd_uop_kind {
    HD_UOP_COMPUTE,  /* a row of arithmetic.def */
    HD_UOP_FUNCTION, /* a target's C code, for each lane */
    HD_UOP_CALL,     /* and for the wave */
    HD_UOP_BALLOT,
    HD_UOP_FIRST, /* the first active lane's word, for all */
    HD_UOP_SHUFFLE,
    HD_UOP_LOAD,
    HD_UOP_STORE,
    HD_UOP_ATOMIC,
    HD_UOP_FENCE, /* only for the search for races */
    HD_UOP_GUARD, /* sets the row HD_GUARD */
    HD_UOP_EXEC,  /* follows each write of that register */
    HD_UOP_TRAP,
    HD_UOP_FAULT, /* with `message` */
    HD_UOP_ENTER, /* starts a run: the instructions up to the next that may change the flow */
    HD_UOP_BRANCH,
    HD_UOP_JUMP_TO,
    HD_UOP_EXIT,
    HD_UOP_GATHER,
    HD_UOP_BARRIER,
} hd_uop_kind;

typedef struct hd_uop {
    uint8_t kind;
    uint8_t num_dsts, num_srcs;
    bool uniform;           /* its address or condition is the same in all lanes */
    bool scalar, overreads; /* as in hd_lifter */
    bool in_place;          /* some result is no temporary */
    bool cached;            /* a load that does not see the launch's stores */
    uint32_t mask;          /* a row; past HD_NUM_MASKS only for `compute` */
    uint32_t target;        /* a micro-operation; for `enter`, its run */
    uint32_t *dst, *src;
    union {
        hd_row_kernel *kernel;
        hd_lane_function *function;
        hd_wave_function *call;
        const uint32_t *label; /* where `target` will be found */
        const char *message;
    };
    const hd_instr *generic; /* the operation that it carries out */
    const hd_instr *I;       /* the instruction that it is part of */
} hd_uop;

/* Instructions that run together or not at all, and so are counted and timed as one. */
typedef struct hd_run {
    uint32_t length; /* in instructions */
    const hd_instr *last;
    struct hd_timing *first_issue, *last_issue;
} hd_run;

/* Where an instruction starts. */
typedef struct hd_entry {
    const hd_instr *I;
    uint32_t uop, run;
} hd_entry;

/* Each region of memory has 2^HD_REGION_BITS addresses to itself, so an address names its region.
 */
enum { HD_REGION_BITS = 36, HD_LOCAL_REGION = 1, HD_PRIVATE_REGION, HD_IMAGE_REGION };

typedef struct hd_region {
    const char *name;
    uint64_t base, size;
    uint8_t *bytes;
    const uint8_t *at_launch; /* what a cache that is never invalidated may show */
    uint64_t writable_from, writable_to;
    size_t lane_stride; /* private memory: the bytes from one lane's to the next */
} hd_region;

/* The system values that differ between waves come first. */
enum { HD_NUM_WAVE_SYSVALS = HD_GROUP_ID_Z + 1, HD_MAX_REGISTER = 1024 };

typedef struct hd_row_functions {
    void (*fill)(uint32_t *row, size_t lanes, uint32_t word);
    void (*spread)(uint32_t *row, size_t lanes, uint64_t mask); /* all ones for each bit */
    uint64_t (*gather)(const uint32_t *row, size_t lanes);      /* a bit for each word but zero */
} hd_row_functions;

hd_row_functions hd_choose_row_functions(void);

typedef struct hd_machine {
    hd_sim sim;
    hd_row_functions row;
    const hd_sim_model *model; /* an empty one at the generic stage */
    uint32_t poison;           /* the word that stands for what was never set */
    unsigned lanes;
    uint32_t num_groups[3];
    uint32_t group_lanes, group_waves;

    hd_vec(hd_region) regions;
    hd_addresses addresses;

    hd_func scratch; /* holds the generic operations of all lifted instructions */
    hd_vec(hd_uop) uops;
    hd_vec(hd_run) runs;
    hd_vec(hd_entry) entries; /* every instruction; by address if there are indirect jumps */
    hd_vec(hd_row) rows;
    hd_indices register_rows[HD_NUM_FILES];    /* 0 where there is none */
    hd_indices poisoned_rows;                  /* all of those, to be reset for each wave */
    uint32_t sysval_rows[HD_NUM_WAVE_SYSVALS]; /* likewise */
    uint8_t most_left[HD_SIM_COUNTERS];        /* the most that any wait leaves on each */
    bool checks_hazards;
    bool has_calls, has_indirect_jumps, has_cached_loads;
} hd_machine;

/* ---- Translation ---- */

/* What lift.c adds to the generic operations. Functions and labels travel in `mode`. */
enum {
    HD_OP_WRITE = HD_OP_FIRST_LIFTED, /* sources: operand, value */
    HD_OP_GUARD,
    HD_OP_GO,
    HD_OP_GO_TO,
    HD_OP_EXIT,
    HD_OP_GATHER,
    HD_OP_FUNCTION,
    HD_OP_CALL,
};

/* Rows. */
typedef struct hd_write {
    uint32_t to, from, mask;
} hd_write;

typedef struct hd_translator {
    hd_lifter lifter;
    hd_machine *machine;
    uint32_t *labels; /* by block of the function in hand: its first micro-operation */

    uint32_t num_values; /* of the kernel; higher numbers are the scratch function's */
    uint32_t *value_rows;
    hd_names constant_rows;
    uint32_t zero_row, undefined_rows[HD_NUM_FILES];
    hd_indices temporaries;
    bool has_wide_vectors;

    /* Of the instruction in hand: */
    uint32_t number; /* counts the instructions */
    uint32_t first_uop, temporaries_used;
    uint32_t mask;                  /* HD_RUNNING, or HD_GUARD after a guard */
    hd_vec(uint32_t *) lifted_rows; /* by value of the scratch function */
    hd_vec(hd_write) writes;
    hd_vec(const hd_instr *) flow; /* its changes of flow, which come last */
} hd_translator;

static inline uint64_t hd_address_of(const hd_instr *I)
{
    return I->block->func->address + I->position;
}

void hd_build_program(hd_machine *machine);

/* The order in which lanes must run the blocks to meet as early as they can: edges go forwards, but
 * those to the head of a loop, and loops are contiguous. A head is listed again after its loop. */
hd_blocks hd_order_blocks(hd_func *f, hd_arena *arena);

/* rows.c */
void hd_start_rows(hd_translator *t);
hd_row *hd_row_info(const hd_translator *t, uint32_t row);
uint32_t *hd_new_row_list(hd_translator *t, unsigned count);
uint32_t hd_constant_row(hd_translator *t, uint32_t word);
uint32_t hd_temporary_row(hd_translator *t, bool uniform); /* good until the instruction ends */
uint32_t hd_sysval_row(hd_machine *machine, hd_sysval sysval);
uint32_t hd_register_row(hd_machine *machine, hd_file file, unsigned number);
uint32_t hd_operand_row(hd_translator *t, hd_ref r, unsigned word);

/* translate.c and writes.c */
void hd_start_translating(hd_translator *t, hd_machine *machine);
void hd_begin_instr(hd_translator *t, const hd_instr *I);
void hd_end_instr(hd_translator *t); /* translates all that was lifted since */
void hd_commit_instr(hd_translator *t);
hd_uop *hd_add_uop(hd_translator *t, hd_uop_kind kind);
hd_uop *hd_add_compute(hd_translator *t, const hd_arithmetic *operation, unsigned size);

/* lift.c */
bool hd_lift_instr(hd_lifter *l); /* any but a phi or a generic terminator */
void hd_lift_copy(hd_lifter *l, hd_ref to, hd_ref from);
hd_ref hd_lift_test(hd_lifter *l, hd_ref operand); /* of a generic `branch` */
void hd_lift_go(hd_lifter *l, hd_ref condition, const uint32_t *label);

/* ---- Execution ---- */

typedef enum hd_status { HD_READY, HD_GATHERING, HD_AT_BARRIER, HD_ENDED } hd_status;

/* Lanes that have been set aside. */
typedef struct hd_strand {
    uint64_t lanes;
    uint32_t pc;
    hd_status status;
    uint64_t since; /* the wave's `runs_entered` when they last found that they must wait */
} hd_strand;

/* Lanes whose own registers have the same history. */
typedef struct hd_cohort {
    uint64_t lanes;
    const struct hd_history *history;
} hd_cohort;

typedef struct hd_wave_state {
    hd_wave wave;
    const hd_machine *machine;
    struct hd_worker *worker;
    uint32_t *rows;
    uint8_t *private_memory;
    struct hd_shadow *shadow;

    uint64_t masks[HD_NUM_MASKS];
    const hd_uop *uop; /* the one in hand, for messages */
    const hd_run *run;
    uint32_t pc; /* where it goes on after a pause */
    hd_status status;
    uint64_t runs_entered, random;

    uint32_t next_parked; /* lowest first: the least `pc` of a strand that is ready */
    unsigned num_strands;
    hd_strand strands[HD_MAX_LANES];

    const struct hd_history *history; /* of the registers that lanes share */
    unsigned num_cohorts;
    hd_cohort cohorts[HD_MAX_LANES];
} hd_wave_state;

typedef struct hd_tally {
    uint64_t waves, lanes;
} hd_tally;

/* A thread, which runs one work-group at a time. */
typedef struct hd_worker {
    const hd_machine *machine;
    struct hd_dispatcher *dispatcher;
    hd_arena arena;
    uint8_t *local_memory;
    uint8_t *local_shadow;
    struct hd_races *races;
    struct hd_timer *timer;
    hd_arena timer_arena;
    hd_wave_state **waves; /* of the work-group; null for one that has ended */
    hd_vec(hd_wave_state *) spare_waves;
    hd_tally *tallies; /* by run */
    uint64_t group;
    uint64_t steps, max_steps;                 /* instructions that the work-group has run */
    uint64_t history_words, max_history_words; /* what timing.c has allocated for it */

    jmp_buf on_fault;
    const char *fault;
    const hd_instr *faulty;
    const hd_instr *culprit; /* the earlier instruction of a hazard or a race */
} hd_worker;

typedef hd_vec(hd_worker) hd_crew;

/* threads.c. Faults stay in the workers, whose arenas the caller releases. */
void hd_run_groups(hd_machine *machine, hd_crew *crew);

/* group.c. The last two give each wave of `worker->group` one turn; false says that none was left.
 */
void hd_start_worker(hd_worker *worker, const hd_machine *machine);
void hd_start_group(hd_worker *worker);
bool hd_continue_group(hd_worker *worker);

#define HD_PAUSE UINT32_MAX /* in place of a `pc`: the wave cannot go on now */

/* Runs the wave until it ends, comes to a barrier, or has had its turn. */
void hd_execute(hd_wave_state *w);

/* `lane` may be negative. */
_Noreturn void hd_lane_fault(hd_wave_state *w, int lane, const char *format, ...) HD_PRINTF(3, 4);

static inline uint32_t *hd_row_of(const hd_wave_state *w, uint32_t row)
{
    return w->rows + (size_t)row * w->wave.size;
}

/* The two words that a micro-operation's first two sources hold in a lane. */
static inline uint64_t hd_wide_source(const hd_wave_state *w, const hd_uop *u, unsigned lane)
{
    return hd_row_of(w, u->src[0])[lane] | (uint64_t)hd_row_of(w, u->src[1])[lane] << 32;
}

static inline unsigned hd_first_lane(uint64_t lanes)
{
    return lanes ? __builtin_ctzll(lanes) : 0;
}

/* The lanes that a shuffle can read: hardware has them all, but generic code may not count on it.
 */
static inline uint64_t hd_shuffled_lanes(const hd_wave_state *w, const hd_uop *u)
{
    return w->masks[u->I->op == HD_OP_SHUFFLE ? u->mask : HD_ALL_LANES];
}

static inline void hd_fill_row(const hd_wave_state *w, uint32_t row, uint32_t word)
{
    w->machine->row.fill(hd_row_of(w, row), w->wave.size, word);
}

static inline void hd_set_mask(hd_wave_state *w, unsigned which, uint64_t lanes)
{
    w->masks[which] = lanes;
    w->machine->row.spread(hd_row_of(w, which), w->wave.size, lanes);
}

/* flow.c. Each takes the micro-operation in hand from the wave, and returns where to go on. */
uint32_t hd_branch_lanes(hd_wave_state *w, uint64_t taken, uint32_t target, uint32_t next);
uint32_t hd_reach_parked(hd_wave_state *w, uint32_t pc);
uint32_t hd_end_lanes(hd_wave_state *w, uint64_t ending, uint32_t next);
uint32_t hd_gather_lanes(hd_wave_state *w, uint64_t wanted, uint32_t next);
uint32_t hd_reach_barrier(hd_wave_state *w, uint64_t arriving, uint32_t next);
void hd_pass_barrier(hd_wave_state *w);
void hd_end_turn(hd_wave_state *w, uint32_t pc);

/* regions.c */
void hd_map_module(hd_machine *machine);
uint64_t hd_map_buffer(hd_machine *machine, const char *name, uint8_t *bytes, size_t size);
void hd_remember_buffers(hd_machine *machine); /* sets `at_launch` */

/* memory.c */
void hd_run_load(hd_wave_state *w, const hd_uop *u);
void hd_run_store(hd_wave_state *w, const hd_uop *u);
void hd_run_atomic(hd_wave_state *w, const hd_uop *u);
unsigned hd_access_bytes(const hd_uop *u);

/* Checks an access, and returns the lanes that make it, with the place of each. */
uint64_t hd_locate(hd_wave_state *w, const hd_uop *u, uint8_t *places[HD_MAX_LANES]);

/* undefined.c and races.c, which see each micro-operation before it runs. */
void hd_reset_shadow(hd_wave_state *w);
void hd_define_row(const hd_wave_state *w, uint32_t row);
void hd_follow_undefined(hd_wave_state *w, const hd_uop *u);
void hd_order_all(hd_worker *worker); /* as a barrier does */
void hd_find_races(hd_wave_state *w, const hd_uop *u);

/* timing.c */
void hd_prepare_timer(hd_worker *worker); /* between work-groups */
void hd_reset_histories(hd_wave_state *w);
void hd_time_run(hd_wave_state *w, uint32_t run);

#endif
