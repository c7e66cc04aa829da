/* The simulator. docs/simulator.md says what it checks.
 *
 * It knows only the generic operations. Before a launch, a target "lifts" each of its instructions:
 * it says with the ordinary builder what the instruction means, and the simulator turns that into
 * micro-operations on whole waves. Mali's `(a << n) | b`, for instance:
 *
 *    hd_ref a = hd_lift_src(l, 0, HD_I32), n = hd_lift_src(l, 1, HD_I32);
 *    hd_ref shifted = hd_op(&l->b, HD_OP_SHL, HD_I32, a, n);
 *    hd_lift_dst(l, 0, hd_op(&l->b, HD_OP_OR, HD_I32, shifted, hd_lift_src(l, 2, HD_I32)));
 *
 * The same code serves every stage, as operands may be SSA values or registers. Pseudo-
 * instructions, phis, generic terminators, tied operands and guards need no help from the target.
 */
#ifndef HEDDLE_SIM_H
#define HEDDLE_SIM_H

#include "heddle/target.h"

/* ---- The meaning of generic operations ---- */

/* The result of a generic instruction for these bits of its sources, a boolean being 0 or 1. Reads
 * only I's opcode, types and condition, and f's target. False for all but the arithmetic ones, from
 * `add` to `cos`. Where any value would be right: division by zero gives all ones, and its
 * remainder the dividend; conversions saturate and turn NaN into 0; an f16's high half is zero. */
bool hd_evaluate(const hd_func *f, const hd_instr *I, const uint64_t *sources, uint64_t *result);

float hd_from_half(uint32_t bits); /* of the low 16 */
uint16_t hd_to_half(double x);     /* to nearest even */

/* ---- Launches ---- */

typedef enum hd_arg_kind { HD_ARG_BYTES, HD_ARG_BUFFER, HD_ARG_LOCAL, HD_ARG_NULL } hd_arg_kind;

typedef struct hd_arg {
    hd_arg_kind kind;
    uint8_t *data; /* a buffer is changed in place */
    size_t size;
} hd_arg;

typedef struct hd_launch {
    uint32_t global[3], local[3]; /* in work-items */
    uint64_t offset[3];
    uint32_t work_dim;     /* 0 for as many as are used */
    uint32_t shared_bytes; /* `extern __shared__` */
    const hd_arg *args;    /* one for each parameter that is not hidden */
    unsigned num_args;
    uint64_t max_steps; /* instructions of one work-group; 0 for the default */
    unsigned threads;   /* 0 to choose by the cores and the size of the launch */
    uint32_t seed;      /* of the order among lanes that have parted, where that is free */
    bool check_uninitialised, check_races;
    bool inverts_poison; /* what was never set gets the opposite bits, to show what depends on it */
    bool ignores_hazards; /* for final code that `insert-hazards` has not yet seen */
    bool is_decoded;      /* so that faults can give an instruction's position */
} hd_launch;

/* How often an instruction ran: once for each wave, and for each of its active lanes. */
typedef struct hd_count {
    const hd_instr *I;
    uint64_t waves, lanes;
} hd_count;

typedef hd_vec(hd_count) hd_profile;

/* Runs a kernel at whatever stage it is, and returns a count for each instruction, in the module's
 * arena. A fault or a launch that does not fit the kernel is an hd_fail. */
hd_profile hd_simulate(hd_func *f, const hd_launch *launch);

/* For those who launch on hardware. The first fails unless sizes and arguments fit the kernel. The
 * second then fills its `param_bytes`, and returns all the local memory that a work-group needs. */
typedef struct hd_addresses {
    const uint64_t *buffers; /* by argument */
    uint64_t segments[HD_NUM_SEGMENTS];
    uint64_t local_window, private_window;
} hd_addresses;

void hd_check_launch(const hd_func *f, const hd_launch *launch);
uint32_t hd_pack_params(const hd_func *f, const hd_launch *launch, const hd_addresses *addresses,
                        uint8_t *params);

/* ---- What a target sees of a launch ---- */

enum { HD_MAX_LANES = 64 };

typedef struct hd_sim {
    hd_func *f;
    const hd_launch *launch;
    hd_arena arena;

    /* What HD_PARAM addresses: the arguments and hidden parameters at their offsets. `prepare` may
     * put another image in its place, such as a whole constant bank. */
    uint8_t *params;
    uint32_t param_bytes;
    bool params_change; /* kernels store to it, so loads are not made in advance */

    uint32_t local_bytes;   /* all of a work-group's: static, `extern __shared__` and arguments */
    uint32_t private_bytes; /* `prepare` may add a stack */
    unsigned lane_files;    /* a bit for each file that lanes do not share: LANE and PRED */
    void *state;            /* the target's */
} hd_sim;

/* A system value that is the same throughout the launch: sizes, offsets, segments, windows. A
 * window's low word is zero. */
uint64_t hd_sim_value(const hd_sim *sim, hd_sysval sysval);

/* For `prepare`: makes bytes that outlive the launch readable as global memory, such as a dispatch
 * packet or `params`. Returns their address, a multiple of 256. */
uint64_t hd_sim_map(hd_sim *sim, const char *name, void *bytes, size_t size);

/* ---- Lifting ---- */

typedef struct hd_lifter {
    /* For generic operations, memory, `barrier`, `trap` and `sysval` too, on what hd_lift_src
     * gives, on each other's results, on immediates and on registers without modifiers. A load or
     * store may have up to 64 `bytes`, and faults unless its address is a multiple of `align`. Only
     * an HD_FLAT access reaches the windows. `shuffle` reads inactive lanes too. */
    hd_builder b;
    hd_sim *sim;
    const hd_func *f;
    const hd_instr *I; /* null in `start` */

    /* Set these for the instruction as a whole; each starts false. */
    bool flushes;   /* f32 denormals are zeros, in and out. True on a target that always flushes. */
    bool scalar;    /* it reaches memory once for the wave, even if no lane is active, and its
                     * loads see global memory as it was before the launch */
    bool overreads; /* a scalar load that starts in a buffer may run past its end, into rubbish */
    bool all_lanes; /* it writes inactive lanes too */
} hd_lifter;

/* An operand's value, with its swizzle, abs, neg and inv applied as the type says; HD_UNTYPED keeps
 * its size. An immediate is sign-extended to an i64, and is the high word of an f64. As HD_BOOL, a
 * word is true if it is not zero, but under HD_FLOW_EXEC an immediate or a uniform operand is a
 * lane mask. */
hd_ref hd_lift_read(hd_lifter *l, hd_ref operand, hd_type type);

/* Writes an operand once the instruction has read all that it reads, in the order of the calls.
 * HD_NONE is ignored, and an undefined value poisons. A file that lanes share gets the first active
 * lane's value, even if no lane is active. A boolean is written as 0 or 1, but under HD_FLOW_EXEC
 * the uniform file gets a lane mask, with zeros for inactive lanes. */
void hd_lift_write(hd_lifter *l, hd_ref operand, hd_ref value);

static inline hd_ref hd_lift_src(hd_lifter *l, unsigned s, hd_type type)
{
    return hd_lift_read(l, l->I->src[s], type);
}

static inline void hd_lift_dst(hd_lifter *l, unsigned d, hd_ref value)
{
    hd_lift_write(l, l->I->dst[d], value);
}

/* A column for a table of opcodes: {HD_OP_SHL, HD_I32, .order = "10"} is v_lshlrev_b32. */
typedef struct hd_meaning {
    uint16_t op; /* arithmetic, or `mov` */
    uint8_t type, from, cond;
    const char *order; /* for each source of `op`, a digit that names one of I's; null for "012" */
} hd_meaning;

/* The operation's result on the instruction's sources, ready for hd_lift_dst. */
hd_ref hd_lift_meaning(hd_lifter *l, hd_meaning meaning);

/* Lanes where the boolean is false do nothing in this instruction, as with HD_GUARDED. Call it
 * before anything that has an effect. */
void hd_lift_guard(hd_lifter *l, hd_ref condition);

/* Lanes where the boolean is true, or all for hd_bool(true), go to the instruction's `target`, or
 * end. Under HD_FLOW_EXEC the wave goes as a whole, by a boolean that is the same in all lanes. */
void hd_lift_branch(hd_lifter *l, hd_ref condition);
void hd_lift_exit(hd_lifter *l, hd_ref condition);

/* The instruction's address in decoded code; the segments of its file lie where it expects them.
 * A jump to such an address, which has two words, may enter any function of the module. */
uint64_t hd_lift_address(const hd_lifter *l);
void hd_lift_jump_to(hd_lifter *l, hd_ref address);

/* HD_FLOW_FREE: the active lanes wait here for those of the mask that have not ended, and go on
 * with them. Lanes that are not in the mask wait until they are. The instruction is run again, to
 * get the mask afresh, whenever other lanes have moved. */
void hd_lift_gather(hd_lifter *l, hd_ref lanes);

/* ---- What generic operations cannot say is written in C ---- */

/* One lane's result, of `size` 1 or 2, from the words of all the sources in a row. It must be pure,
 * and take any bits. */
typedef uint64_t hd_lane_function(const hd_instr *I, const uint32_t *words);
hd_ref hd_lift_function(hd_lifter *l, hd_lane_function *function, unsigned size, const hd_ref *srcs,
                        size_t count);

typedef struct hd_wave {
    const hd_sim *sim;
    unsigned size;
    uint64_t active; /* the lanes that run this instruction and pass its guard */
    uint64_t live;   /* those that exist and have not ended */
    uint32_t index;  /* in the work-group */
    uint32_t group_id[3];
    void *state; /* the target's `wave_state_bytes`, zeroed at the start */
} hd_wave;

/* The same for a whole wave, with any effects: result[word][lane], from words[word][lane]. It runs
 * even if no lane is active, and `size` may be 0. Waves run on several threads. */
typedef void hd_wave_function(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                              const uint32_t *const *words);
hd_ref hd_lift_call(hd_lifter *l, hd_wave_function *function, unsigned size, const hd_ref *srcs,
                    size_t count);

/* A register's word in each lane, for indexing at run time; all lanes hold a copy of a shared one.
 * Faults past the kernel's `registers` and the highest that an operand names. */
uint32_t *hd_wave_register(hd_wave *w, hd_file file, unsigned number);

/* Ends the launch with a message that names the kernel, the instruction and the wave. */
_Noreturn void hd_wave_fault(hd_wave *w, const char *format, ...) HD_PRINTF(2, 3);

#define hd_foreach_lane(mask, lane)                                                                \
    for (uint64_t lane##_rest = (mask), lane;                                                      \
         lane##_rest && (lane = __builtin_ctzll(lane##_rest), 1); lane##_rest &= lane##_rest - 1)

/* ---- Timing, which is checked at the final stage ----
 *
 * A counter is a queue of operations that finish in order: a wait counter, scoreboard, slot or sync
 * flag. Operations that finish in any order get a counter of their own, on which the target waits
 * only when the code waits for all. A clock counts cycles, or instructions of some kind. Where
 * lanes have their own program counters, only the instructions that a lane runs count for its own
 * registers. */

enum { HD_SIM_COUNTERS = 8, HD_SIM_CLOCKS = 4 };

/* What happens as an instruction issues, in this order. Sets of counters have a bit for each. */
typedef struct hd_issue {
    uint8_t waits;                   /* until each of these counters is down to ... */
    uint8_t leaves[HD_SIM_COUNTERS]; /* ... this many operations */

    /* The registers that it reads and writes; a null list stands for the instruction's own. They
     * are only names here, so a target may number halves, or add what is implicit. */
    const hd_ref *srcs, *dsts;
    unsigned num_srcs, num_dsts;

    uint8_t overtakes;   /* it may overwrite a result that is pending on these alone */
    uint8_t counts;      /* it joins these queues, and those of the next two */
    uint8_t writes_late; /* results arrive once it has left all of these */
    uint8_t reads_late;  /* sources are free once it has left any of these ... */
    uint32_t early_srcs; /* ... but for these, a bit each, which it reads at once */

    uint8_t waits_after; /* for all of their operations */
    uint16_t ticks[HD_SIM_CLOCKS];
} hd_issue;

/* For the model's `time`, which may issue an instruction several times. */
void hd_lift_issue(hd_lifter *l, const hd_issue *issue);

typedef struct hd_access {
    const hd_instr *I;
    hd_ref reg;      /* the whole operand */
    uint8_t operand; /* its place among the issue's sources or results */
    uint8_t word;    /* the register within it */
    bool writes;
} hd_access;

/* ---- What a target supplies. The generic stage uses only `rounds_products`. ---- */

typedef enum hd_flow {
    HD_FLOW_LOWEST_FIRST, /* a program counter for each lane; those furthest behind run */
    HD_FLOW_FREE,         /* the same, but in final code they run in any order and meet only by
                           * hd_lift_gather */
    HD_FLOW_EXEC,         /* one program counter, and a register that says which lanes are active */
} hd_flow;

typedef struct hd_sim_model {
    hd_flow flow;
    hd_ref exec;          /* its first register; the simulator sets it at the start */
    bool rounds_products; /* `fmuladd` is not fused */
    size_t wave_state_bytes;

    /* Says what l->I means. False if the target does not know: a wave that gets there faults. */
    bool (*lift)(hd_lifter *l);

    /* All the rest may be null. Once for each launch, before lifting: */
    void (*prepare)(hd_sim *sim);

    /* Writes the registers that a wave starts with. All others hold poison. */
    void (*start)(hd_lifter *l);

    /* Sees each operand that is read, pseudo-instructions' too, and returns it or what stands for
     * it, which must be no HD_SLOT and have no swizzle: a load from HD_PARAM (which costs nothing
     * at a constant address), a byte of a register, zero for a zero register. The operand comes
     * without abs, neg and inv, which are applied afterwards. */
    hd_ref (*read)(hd_lifter *l, hd_ref operand, hd_type type);

    /* Sees each write, and returns the value for the whole of `*operand`, which it may change: to
     * merge one half with hd_plain(*operand), or to drop a write to a zero register. */
    hd_ref (*write)(hd_lifter *l, hd_ref *operand, hd_ref value);

    /* Final code: calls hd_lift_issue for l->I. */
    void (*time)(hd_lifter *l);

    /* The name of a rule that two accesses to one register break, or null. It is asked of a read
     * and the last write, and with `times_overwrites` of a write and both the last write and the
     * last read, if clock 0 has since gone on by less than `horizon`. `elapsed` includes the ticks
     * of the earlier instruction, and stops at `horizon`. It must be pure. */
    const char *(*too_soon)(const hd_func *f, const hd_access *earlier, const hd_access *now,
                            const uint32_t elapsed[HD_SIM_CLOCKS]);
    uint32_t horizon;
    bool times_overwrites;
    const char *counter_names[HD_SIM_COUNTERS];

    /* Final code under HD_FLOW_LOWEST_FIRST, to check its marks with hd_wave_fault: lanes that have
     * just run `from` are set aside to go on at `at` later; or they find others waiting at `at`. */
    void (*parks)(hd_wave *w, const hd_instr *from, const hd_instr *at);
    void (*meets)(hd_wave *w, const hd_instr *from, const hd_instr *at);

    /* Runs a kernel of the binary `file` on a real GPU, and changes the buffers in place. */
    void (*run_on_device)(hd_func *f, hd_bytes file, const hd_launch *launch);
} hd_sim_model;

#endif
