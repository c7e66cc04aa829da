/* Delay slots and sync flags, as rules for the hazard engine. The hardware checks none of them. */
#include "adreno.h"

#include "heddle/hazards.h"

enum { SS, SY };

/* Units are halves of registers. The a740's scalar ALU sees its own results at once if their size
 * is the same, and reads in order with them; so a shared register has four names. */
enum {
    SHARED_HALVES = 64,
    SHARED = 2 * IR3_LANE_REGISTERS, /* as all but the scalar ALU see it */
    SCALAR_FULL = SHARED + SHARED_HALVES,
    SCALAR_HALF = SCALAR_FULL + SHARED_HALVES,
    SCALAR_LATE = SCALAR_HALF + SHARED_HALVES, /* still to be read by the scalar ALU */
    SPECIAL = SCALAR_LATE + SHARED_HALVES,     /* a0, p0 */
    CONSTANTS = SPECIAL + 64,
    AFTER_BARRIER,
};

/* Classes of instructions. The first three are the roles of their spans too. */
enum {
    FULL = 1 << 0,
    HALF = 1 << 1,
    STEERS = 1 << 2, /* reads a0 or p0 */
    ALU = 1 << 3,
    ALU_WRITES_HALF = 1 << 4,
    OTHER_UNIT = 1 << 5,
    PREDICATES = 1 << 6,
    WORKS = 1 << 7,
    DRAINS = 1 << 8,
};

/* A span's `operand`: which source, and in which of the instruction's cycles it is touched. */
#define SOURCE_INDEX 0, 4
#define CYCLE 4, 4

/* When results arrive and sources are read, as bits of `late`. */
typedef struct timing {
    uint8_t results, sources;
    bool is_scalar;
} timing;

static timing add_events(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    hd_ir3_category category = hd_ir3_category_of(I);
    bool writes_shared = I->num_dsts && I->dst[0].file == HD_FILE_UNIFORM;
    if (!writes_shared && (category < IR3_SFU || category == IR3_SYNC))
        return (timing){0};

    bool is_scalar = hd_ir3_is_scalar(f, I), is_constant = I->op >= IR3_STC && I->op <= IR3_STSC;
    if (category == IR3_TEXTURE || (I->num_dsts && I->space && I->space != HD_LOCAL))
        return (timing){hd_add_event(fp, (hd_event){SY}),
                        hd_add_event(fp, (hd_event){SS, .also_ended_by = 1 << SY})};

    /* The scalar ALU keeps its own order, and so do stores to the constant file. */
    unsigned order = is_scalar ? 1 : I->op == IR3_STC ? 2 : 0;
    uint8_t event = hd_add_event(fp, (hd_event){SS, order, .writes_in_order = order});
    if (is_constant)
        hd_touch(fp, (hd_span){CONSTANTS, 1, true, event});
    return (timing){event, event, is_scalar};
}

/* Others read the name SHARED and write all four. The scalar ALU reads the name of its own size and
 * SCALAR_LATE, and writes the other two. */
static void touch_shared(hd_footprint *fp, hd_span span, bool is_scalar)
{
    unsigned own_size = span.roles == HALF ? SCALAR_HALF : SCALAR_FULL;
    for (unsigned name = SHARED; name <= SCALAR_LATE; name += SHARED_HALVES) {
        bool is_scalars = name == own_size || name == SCALAR_LATE;
        hd_span named = span;
        named.first += name;
        named.roles = 0;
        named.late = is_scalar && name == own_size ? 0 : span.late;
        if (is_scalar ? is_scalars != span.writes : span.writes || name == SHARED)
            hd_touch(fp, named);
    }
}

/* Of an indexed register only the base is known here; the simulator sees no more. */
static void touch_register(hd_footprint *fp, const hd_instr *I, unsigned i, timing when)
{
    hd_ref r = *hd_ir3_operand(I, i);
    bool writes = i < I->num_dsts, half = hd_ir3_is_half(r);
    hd_span span = {.writes = writes, .late = writes ? when.results : when.sources};
    if (r.file >= HD_FILE_PRED) {
        fp->classes |= writes ? 0 : STEERS;
        hd_touch(fp, (hd_span){SPECIAL + hd_ir3_number(r) - IR3_STATE_BASE, r.size, writes,
                               span.late, STEERS});
        return;
    }

    unsigned width = half ? 1 : 2, count = hd_ir3_registers_in(I, i);
    span.first = hd_ir3_number(r) % IR3_SHARED_BASE * width;
    span.count = count * width;
    span.roles = half ? HALF : FULL;
    if (r.file == HD_FILE_UNIFORM) {
        touch_shared(fp, span, when.is_scalar);
        return;
    }
    if (!writes)
        fp->classes |= span.roles;
    else if (half && fp->classes & ALU)
        fp->classes |= ALU_WRITES_HALF;

    /* The ALU touches one register a cycle, and `swz` its second pair a cycle after the first. */
    unsigned issues = fp->classes & ALU ? count : 1;
    unsigned cycle = I->op == IR3_SWZ ? i % 2 : 0, source = writes ? 0 : i - I->num_dsts;
    for (span.count /= issues; issues--; span.first += span.count) {
        span.operand = hd_put_bits(source, SOURCE_INDEX) | hd_put_bits(cycle++, CYCLE);
        hd_touch(fp, span);
    }
}

/* Most operands are one full register, which the instruction touches in its first cycle. */
static bool is_plain(const hd_instr *I, hd_ref r)
{
    return r.kind == HD_REG && r.file == HD_FILE_LANE && r.size == 1 && !r.swizzle &&
           I->op != IR3_SWZ;
}

static void touch_operands(hd_footprint *fp, const hd_instr *I, timing when)
{
    hd_foreach_dst(I, d) {
        hd_ref r = I->dst[d];
        if (is_plain(I, r))
            hd_touch(fp, (hd_span){2 * r.value, 2, true, when.results, FULL});
        else if (r.kind == HD_REG)
            touch_register(fp, I, d, when);
    }
    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        if (is_plain(I, r)) {
            hd_touch(fp, (hd_span){2 * r.value, 2, false, when.sources, FULL, s});
            fp->classes |= FULL;
        } else if (r.kind == HD_REG) {
            touch_register(fp, I, I->num_dsts + s, when);
        } else if (r.kind == HD_SLOT) {
            hd_touch(fp, (hd_span){CONSTANTS, 1});
        }
    }
}

/* The first work after a barrier waits for both flags, so no later work has to look. */
static void touch_barrier(hd_footprint *fp, const hd_instr *I)
{
    if (hd_ir3_synchronises(I)) {
        uint8_t late = hd_add_event(fp, (hd_event){SS}) | hd_add_event(fp, (hd_event){SY});
        hd_touch(fp, (hd_span){AFTER_BARRIER, 1, true, late});
    } else if (!I->prev || I->prev->op == IR3_NOP || hd_ir3_synchronises(I->prev)) {
        hd_touch(fp, (hd_span){AFTER_BARRIER, 1});
    }
}

static void describe(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    if (I->control & IR3_SS)
        fp->waits.count[SS] = 0;
    if (I->control & IR3_SY)
        fp->waits.count[SY] = 0;
    if (I->op == IR3_NOP)
        return;

    fp->classes = WORKS | (hd_ir3_is_alu(I) ? ALU : OTHER_UNIT);
    touch_operands(fp, I, add_events(f, I, fp));
    touch_barrier(fp, I);
    if (hd_ir3_predicates(I))
        fp->classes |= PREDICATES;
    if (I->op == IR3_SHPE || I->op == IR3_LOCK)
        fp->classes |= DRAINS;
}

/* Mesa gives no credit to branches, to scalar instructions or to the other units. */
static unsigned cycles(const hd_func *f, const hd_instr *I)
{
    unsigned idle = hd_get_bits(I->control, IR3_NOPS);
    if (hd_ir3_category_of(I) >= IR3_SFU || (I->op >= IR3_JUMP && I->op <= IR3_BRAA))
        return 0;
    if (hd_ir3_is_scalar(f, I))
        return idle;
    return 1 + (I->op == IR3_SWZ ? 1 : hd_ir3_repeats(I)) + idle;
}

/* ---- Distances. The engine counts from the first cycle of each instruction. ---- */

enum {
    LAST_CYCLE = 3, /* in which a repeated instruction can write */
    MAX_ALU_DELAY = 3 + LAST_CYCLE,
    MAX_LONG_DELAY = 6 + LAST_CYCLE,
    IDLE_AFTER_PREDE = 7,
    IDLE_AFTER_SECOND_ARM = 5,
};

static unsigned between(unsigned delay, hd_span produced, hd_span consumed)
{
    int needed = (int)(delay + hd_get_bits(produced.operand, CYCLE));
    return HD_MAX(needed - (int)hd_get_bits(consumed.operand, CYCLE), 0);
}

unsigned hd_ir3_alu_delay(const hd_func *f, const hd_instr *reader, unsigned source)
{
    bool is_mad = reader->op >= IR3_MAD_U16 && reader->op <= IR3_MAD_F32;
    if (hd_ir3_is_a7xx(f))
        return source == 2 && hd_ir3_category_of(reader) == IR3_ALU3 ? 1 : 2;
    return source == 2 && is_mad ? 1 : 3;
}

static unsigned short_delay(const hd_func *f, const hd_instr *producer, hd_span produced,
                            const hd_instr *consumer, hd_span consumed)
{
    unsigned delay = hd_ir3_alu_delay(f, consumer, hd_get_bits(consumed.operand, SOURCE_INDEX));
    return produced.roles == consumed.roles ? between(delay, produced, consumed) : 0;
}

static unsigned long_delay(const hd_func *f, const hd_instr *producer, hd_span produced,
                           const hd_instr *consumer, hd_span consumed)
{
    return between(hd_ir3_long_delay(f), produced, consumed);
}

static unsigned size_delay(const hd_func *f, const hd_instr *producer, hd_span produced,
                           const hd_instr *consumer, hd_span consumed)
{
    return hd_ir3_is_alu(consumer) ? long_delay(f, producer, produced, consumer, consumed) : 0;
}

unsigned hd_ir3_idle_after(const hd_instr *predication)
{
    const hd_instr *I = predication->prev;
    if (predication->op == IR3_PREDE)
        return IDLE_AFTER_PREDE;
    while (I && !hd_ir3_predicates(I))
        I = I->prev;
    return I && I->op != IR3_PREDE ? IDLE_AFTER_SECOND_ARM : 0;
}

static unsigned predication_delay(const hd_func *f, const hd_instr *producer, hd_span produced,
                                  const hd_instr *consumer, hd_span consumed)
{
    return hd_ir3_idle_after(producer);
}

static bool lacks_flags(hd_hazard_engine *engine, hd_hazard *hazard)
{
    return ~hazard->consumer->control & (IR3_SS | IR3_SY);
}

static void add_flags(const hd_hazard *hazard)
{
    hazard->consumer->control |= IR3_SS | IR3_SY;
}

static const hd_rule rules[] = {
    {"drain", "shpe and lock must carry (sy)(ss)", .consumers = DRAINS, .find = lacks_flags,
     .cure = add_flags},
    {"alu-delay", "an ALU result is read by the ALU too soon", .producers = ALU, .consumers = ALU,
     .consumer_roles = FULL | HALF, .shadowed = true, .distance = MAX_ALU_DELAY,
     .needed = short_delay},
    {"unit-delay", "an ALU result is read by a special function or memory too soon",
     .producers = ALU, .consumers = OTHER_UNIT, .consumer_roles = FULL | HALF, .shadowed = true,
     .distance = MAX_LONG_DELAY, .needed = long_delay},
    {"steering-delay", "a predicate or address register is read too soon", .producers = ALU,
     .consumers = STEERS, .consumer_roles = STEERS, .distance = MAX_LONG_DELAY,
     .needed = long_delay},
    {"half-to-full", "a half register is read as part of a full one too soon",
     .producers = ALU_WRITES_HALF, .consumers = FULL, .producer_roles = HALF,
     .consumer_roles = FULL, .shadowed = true, .distance = MAX_LONG_DELAY, .needed = size_delay},
    {"full-to-half", "half of a full register is read too soon", .producers = ALU,
     .consumers = HALF, .producer_roles = FULL, .consumer_roles = HALF, .shadowed = true,
     .distance = MAX_LONG_DELAY, .needed = size_delay},
    {"predication-delay", "a change of predication needs idle cycles", .chips = 1 << IR3_A7XX,
     .producers = PREDICATES, .consumers = WORKS, .dependence = HD_ANY_OPERANDS,
     .distance = IDLE_AFTER_PREDE, .needed = predication_delay},
};

/* ---- Cures ---- */

enum { MAX_RIDING_NOPS = 3, MAX_NOP_REPEATS = 5 };

/* Parked lanes must wake at the first instruction of their block. */
static hd_instr *insert_nop(hd_instr *I)
{
    hd_builder b = hd_before(I);
    hd_instr *nop = hd_emit(&b, IR3_NOP, 0, 0);
    nop->control = I->control & IR3_JP;
    I->control &= ~IR3_JP;
    return nop;
}

/* Texture and memory instructions have no room for (ss). */
static void wait(hd_instr *I, hd_waits waits)
{
    if (waits.count[SY] == 0)
        I->control |= IR3_SY;
    if (waits.count[SS] == 0)
        (hd_ir3_category_of(I) < IR3_TEXTURE ? I : insert_nop(I))->control |= IR3_SS;
}

/* Idle cycles ride on the instruction before where they can, which saves a word. */
static void delay(hd_instr *I, unsigned cycles)
{
    hd_instr *before = I->prev;
    hd_ir3_category category = before ? hd_ir3_category_of(before) : IR3_FLOW;
    if ((category == IR3_ALU2 || category == IR3_ALU3) && !hd_ir3_repeats(before)) {
        unsigned taken = HD_MIN(cycles, MAX_RIDING_NOPS - hd_get_bits(before->control, IR3_NOPS));
        before->control += hd_put_bits(taken, IR3_NOPS);
        cycles -= taken;
    }
    while (cycles) {
        if (!before || before->op != IR3_NOP || hd_ir3_repeats(before) >= MAX_NOP_REPEATS)
            before = insert_nop(I);
        else
            before->mode += hd_put_bits(1, IR3_IDLE_REPEAT);
        cycles--;
    }
}

static const hd_counter counters[] = {
    [SS] = {"(ss)", "a special function, local memory, shared register or late read is pending"},
    [SY] = {"(sy)", "a result from global or private memory is pending"},
};

const hd_hazard_model hd_ir3_hazards = {
    .describe = describe,
    .cycles = cycles,
    .counters = counters,
    .num_counters = HD_COUNT(counters),
    .rules = rules,
    .num_rules = HD_COUNT(rules),
    .wait = wait,
    .delay = delay,
};
