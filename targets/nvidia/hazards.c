/* What the hardware leaves to the compiler: a stall after each instruction, long enough for results
 * of fixed latency, and a scoreboard for all others. latency.c has the figures. */
#include "heddle/hazards.h"
#include "nvidia.h"

static unsigned least_stall(const hd_func *f, const hd_instr *I)
{
    static const uint8_t stalls[NV_NUM_UNITS] = {
        [NV_UNIT_BRANCH] = 5, [NV_UNIT_BMOV] = 5, [NV_UNIT_FENCE] = 6};
    return I->op == NV_BSSY ? 0 : stalls[hd_info(f, I)->unit];
}

/* ---- What an instruction touches ---- */

enum { UNCHOSEN = NV_NUM_SCOREBOARDS + 1 };  /* in a control field, during the pass */
enum { WORD = 1, PREDICATE = 2, OTHER = 4 }; /* roles */

/* Classes. They keep each rule's search as short as its latencies are. */
enum {
    SHORT = 1 << 0,     /* its result takes 6 cycles at most */
    LONG = 1 << 1,      /* any other of fixed latency */
    TWO_WORDS = 1 << 2, /* a product whose high word comes later */
    WARP_WIDE = 1 << 3, /* writes a uniform register or a barrier */
    LATE_RESULT = 1 << 4,
    SIGNALS = 1 << 5,
    WAITS = 1 << 6,
    READS_PREDICATE = 1 << 7,
    WAITS_LONG = 1 << 8, /* for a predicate, as a guard does */
    READS_OTHER = 1 << 9,
    SLOW_TEST = 1 << 10, /* writes a predicate, and not from the ALU */
    UNWATCHED = 1 << 11, /* it lacks a scoreboard, so no distance is enough */
};

static inline hd_span span_of(hd_ref r, unsigned operand, bool writes, uint8_t late)
{
    /* Where each file's units start, and whether its accesses can be late. */
    static const hd_span files[HD_NUM_FILES] = {
        [HD_FILE_LANE] = {0, .late = 0xff, .roles = WORD},
        [HD_FILE_UNIFORM] = {256, .late = 0xff, .roles = OTHER},
        [HD_FILE_PRED] = {320, .late = 0xff, .roles = PREDICATE},
        [HD_FILE_BARRIER] = {336, .roles = OTHER},
    };
    const hd_span *file = &files[r.file];
    return (hd_span){file->first + r.value, r.size,      writes,
                     late & file->late,     file->roles, operand};
}

/* This and the next are for instructions that are late. */
static bool has_late_result(const hd_instr *I)
{
    return I->num_dsts && I->dst[0].kind == HD_REG && I->dst[0].file != HD_FILE_BARRIER;
}

/* A source that the result overwrites needs no scoreboard of its own. */
static bool needs_read_scoreboard(const hd_instr *I)
{
    for (unsigned s = 0; s < I->num_srcs - !!(I->flags & HD_GUARDED); s++) {
        hd_ref r = I->src[s], dst = I->num_dsts ? I->dst[0] : hd_none();
        bool is_covered = hd_regs_overlap(r, dst) && r.value >= dst.value &&
                          r.value + r.size <= dst.value + dst.size;
        if (r.kind == HD_REG && r.file != HD_FILE_BARRIER && !hd_same(r, hd_nv_frame()) &&
            !is_covered)
            return true;
    }
    return false;
}

/* For a scoreboard field that is set. */
static uint8_t add_event(hd_footprint *fp, unsigned field, uint8_t also_ended_by)
{
    return hd_add_event(fp, (hd_event){field == UNCHOSEN ? HD_ANY_COUNTER : field - 1,
                                       .also_ended_by = also_ended_by});
}

static uint64_t classes_of_result(const hd_func *f, const hd_instr *I)
{
    unsigned unit = hd_info(f, I)->unit;
    if (I->dst[0].file == HD_FILE_UNIFORM || I->dst[0].file == HD_FILE_BARRIER)
        return WARP_WIDE;
    if (unit > NV_UNIT_CS2R)
        return 0;
    return (unit > NV_UNIT_WIDE || hd_nv_sm(f) == 75 ? LONG : SHORT) |
           (unit == NV_UNIT_WIDE ? TWO_WORDS : 0) |
           (I->op == NV_DSETP || I->op == NV_HSETP2 ? SLOW_TEST : 0);
}

static uint64_t classes_of_late(const hd_instr *I)
{
    bool unwatched =
        !hd_nv_control(I, NV_WRITE) &&
        (has_late_result(I) || (!hd_nv_control(I, NV_READ) && needs_read_scoreboard(I)));
    return (has_late_result(I) ? LATE_RESULT : 0) | (unwatched ? UNWATCHED : 0);
}

static void describe(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    unsigned write = hd_nv_control(I, NV_WRITE), read = hd_nv_control(I, NV_READ);
    uint8_t late_result = write ? add_event(fp, write, 0) : 0;
    uint8_t late_sources =
        read ? add_event(fp, read, write == UNCHOSEN ? 0 : hd_nv_signals(I, NV_WRITE))
             : late_result;
    for (unsigned waits = hd_nv_control(I, NV_WAIT); waits; waits &= waits - 1)
        fp->waits.count[__builtin_ctz(waits)] = 0;

    uint64_t classes = (write || read ? SIGNALS : 0) | (hd_nv_control(I, NV_WAIT) ? WAITS : 0) |
                       (hd_nv_is_late(f, I) ? classes_of_late(I) : 0) |
                       (I->num_dsts ? classes_of_result(f, I) : 0);

    /* Each operand gets a span, which counts only if it is a register: that saves a branch. */
    hd_span *span = fp->spans;
    hd_foreach_dst(I, d) {
        *span = span_of(I->dst[d], d, true, late_result);
        span += I->dst[d].kind == HD_REG;
    }
    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        bool is_guard = I->flags & HD_GUARDED && s == I->num_srcs - 1;
        *span = span_of(r, s, false, is_guard ? 0 : late_sources);
        span += r.kind == HD_REG;
        if (r.file != HD_FILE_LANE && r.kind == HD_REG)
            classes |= r.file != HD_FILE_PRED          ? READS_OTHER
                       : hd_nv_reads_at_issue(f, I, s) ? WAITS_LONG
                                                       : READS_PREDICATE;
    }
    fp->num_spans = span - fp->spans;
    fp->classes = classes;
}

/* ---- Rules. A distance is the cycles between two issues, less one. ---- */

static unsigned cycles(const hd_func *f, const hd_instr *I)
{
    return hd_nv_control(I, NV_STALL);
}

static unsigned distance_for(unsigned latency)
{
    return latency ? latency - 1 : 0;
}

static unsigned read_distance(const hd_func *f, const hd_instr *producer, hd_span produced,
                              const hd_instr *consumer, hd_span consumed)
{
    return distance_for(hd_nv_read_latency(f, producer, consumer, consumed.operand));
}

static unsigned overwrite_distance(const hd_func *f, const hd_instr *producer, hd_span produced,
                                   const hd_instr *consumer, hd_span consumed)
{
    hd_file file = consumer->dst[consumed.operand].file;
    return distance_for(hd_nv_overwrite_latency(f, producer, produced.writes, consumer, file));
}

static unsigned signal_distance(const hd_func *f, const hd_instr *producer, hd_span produced,
                                const hd_instr *consumer, hd_span consumed)
{
    unsigned signalled = hd_nv_signals(producer, NV_WRITE) | hd_nv_signals(producer, NV_READ);
    return signalled & hd_nv_control(consumer, NV_WAIT) ? 1 : 0;
}

#define READ(what, from, by, roles, longest)                                                       \
    {.name = what "-latency",                                                                      \
     .explanation = "the " what " is read before its result arrives",                              \
     .producers = (from),                                                                          \
     .consumers = (by),                                                                            \
     .consumer_roles = (roles),                                                                    \
     .distance = (longest) - 1,                                                                    \
     .needed = read_distance}
#define OVERTAKE(from, by, longest)                                                                \
    {.name = "overtaken-result",                                                                   \
     .explanation = "the later result could arrive first",                                         \
     .producers = (from),                                                                          \
     .consumers = (by),                                                                            \
     .dependence = HD_WRITE_AFTER_WRITE,                                                           \
     .distance = (longest) - 1,                                                                    \
     .needed = overwrite_distance}
#define MISSING(how)                                                                               \
    {"missing-scoreboard",                                                                         \
     "an earlier instruction may still be using the register, and names no scoreboard",            \
     .producers = UNWATCHED,                                                                       \
     .dependence = (how),                                                                          \
     .producer_roles = WORD,                                                                       \
     .distance = FOR_EVER}

enum { FOR_EVER = 10000 };

static const hd_rule rules[] = {
    MISSING(HD_READ_AFTER_WRITE),
    MISSING(HD_WRITE_AFTER_READ),
    MISSING(HD_WRITE_AFTER_WRITE),
    READ("register", SHORT, 0, WORD, 6),
    READ("register", LONG, 0, WORD, 10),
    READ("predicate", SHORT, READS_PREDICATE, PREDICATE, 5),
    READ("predicate", LONG, READS_PREDICATE, PREDICATE, 8),
    READ("predicate", SHORT | LONG, WAITS_LONG, PREDICATE, 14),
    READ("warp-register", WARP_WIDE, READS_OTHER, OTHER, 12),
    OVERTAKE(TWO_WORDS, 0, 3),
    OVERTAKE(SHORT, TWO_WORDS, 3),
    OVERTAKE(SHORT | LONG, SLOW_TEST, 14),
    OVERTAKE(LONG, 0, 10),
    OVERTAKE(SHORT, LATE_RESULT, 6),
    {"overwritten-source", "the result could arrive before the register has been read",
     .consumers = LATE_RESULT, .dependence = HD_WRITE_AFTER_READ, .distance = 1,
     .needed = overwrite_distance},
    {"scoreboard-delay", "a scoreboard counts an instruction only from the second cycle after it",
     .producers = SIGNALS, .consumers = WAITS, .dependence = HD_ANY_OPERANDS, .distance = 1,
     .needed = signal_distance},
};

/* ---- Cures ---- */

static void set_field(hd_instr *I, unsigned at, unsigned value)
{
    I->control ^= (hd_nv_control(I, at) ^ value) << at;
}

/* A warp that will not be ready for a while tells the scheduler to turn to another. */
static void set_stall(hd_instr *I, unsigned stall)
{
    set_field(I, NV_STALL, stall);
    set_field(I, NV_KEEP, stall < 3);
}

static bool has_room(const hd_instr *I, unsigned more)
{
    return I && hd_nv_control(I, NV_STALL) + more <= NV_MAX_STALL;
}

/* Lengthens the stall before I on every way to it, or else adds a NOP. */
static void delay(hd_instr *I, unsigned more)
{
    bool fits = has_room(I->prev, more) || (!I->prev && I->block->index);
    if (!I->prev)
        hd_foreach_pred(I->block, HD_WAVE_GRAPH, P)
            fits &= has_room(P->last, more);

    if (!fits) {
        hd_builder b = hd_before(I);
        set_stall(hd_emit(&b, NV_NOP, 0, 0), more);
    } else if (I->prev) {
        set_stall(I->prev, hd_nv_control(I->prev, NV_STALL) + more);
    } else {
        hd_foreach_pred(I->block, HD_WAVE_GRAPH, P)
            set_stall(P->last, hd_nv_control(P->last, NV_STALL) + more);
    }
}

static void wait(hd_instr *I, hd_waits waits)
{
    for (unsigned i = 0; i < NV_NUM_SCOREBOARDS; i++)
        I->control |= (waits.count[i] != HD_NO_WAIT) << (NV_WAIT + i);
}

static void assign(hd_instr *I, unsigned event, unsigned counter)
{
    set_field(I, event == 0 && hd_nv_control(I, NV_WRITE) ? NV_WRITE : NV_READ, counter + 1);
}

static bool any_overlap(const hd_ref *these, unsigned count, const hd_ref *those,
                        unsigned other_count)
{
    for (unsigned i = 0; i < count; i++)
        for (unsigned j = 0; j < other_count; j++)
            if (hd_regs_overlap(these[i], those[j]))
                return true;
    return false;
}

/* The wait for a result frees the sources too. They get a scoreboard of their own unless that wait
 * is seen to come first. */
static bool result_is_awaited_first(const hd_instr *I)
{
    enum { HORIZON = 40 };
    const hd_instr *later = hd_nv_control(I, NV_WRITE) ? I->next : NULL;
    for (unsigned n = 0; later && n < HORIZON; n++, later = later->next) {
        if (any_overlap(later->src, later->num_srcs, I->dst, 1))
            return true;
        if (any_overlap(later->dst, later->num_dsts, I->src, I->num_srcs))
            return false;
    }
    return false;
}

static void raise_stall(hd_instr *I, unsigned stall)
{
    if (stall > hd_nv_control(I, NV_STALL))
        set_stall(I, stall);
}

static void ask_for_scoreboards(hd_instr *I)
{
    if (!hd_nv_control(I, NV_WRITE) && has_late_result(I))
        set_field(I, NV_WRITE, UNCHOSEN);
    if (!hd_nv_control(I, NV_READ) && needs_read_scoreboard(I) && !result_is_awaited_first(I))
        set_field(I, NV_READ, UNCHOSEN);
}

static void prepare(hd_func *f)
{
    enum { USUAL_LATENCY = 5 };
    unsigned floor = hd_tuning_of(f)->wait_everywhere ? NV_MAX_STALL : 1;
    hd_foreach_block(f, B) {
        hd_foreach_in_block(B, I) {
            raise_stall(I, HD_MAX(least_stall(f, I), floor));
            if (hd_nv_is_late(f, I))
                ask_for_scoreboards(I);
        }
        /* A delay at a join lengthens every way into it, so the way from above pays in advance. */
        const hd_blocks *succs = hd_succs(B, HD_WAVE_GRAPH);
        if (B->last && B->last->num_dsts && succs->count == 1 &&
            hd_preds(succs->at[0], HD_WAVE_GRAPH)->count > 1)
            raise_stall(B->last, USUAL_LATENCY);
    }
}

#define SCOREBOARD(n)                                                                              \
    {"scoreboard-" #n, "the register belongs to an instruction that has not finished", 0}

static const hd_counter scoreboards[] = {SCOREBOARD(0), SCOREBOARD(1), SCOREBOARD(2),
                                         SCOREBOARD(3), SCOREBOARD(4), SCOREBOARD(5)};

const hd_hazard_model hd_nv_hazards = {
    .describe = describe,
    .cycles = cycles,
    .counters = scoreboards,
    .num_counters = HD_COUNT(scoreboards),
    .rules = rules,
    .num_rules = HD_COUNT(rules),
    .wait = wait,
    .delay = delay,
    .assign = assign,
    .prepare = prepare,
};
