/* The hazard rules. Arithmetic is interlocked, so only messages are waited for; the other rules are
 * about the marks that code must carry. */
#include "heddle/hazards.h"
#include "mali.h"

/* Units beyond the registers. */
enum {
    UNIT_STAGED = MALI_REGISTERS, /* plus a register: a message has yet to read it */
    UNIT_MEMORY = 2 * MALI_REGISTERS,
    UNIT_LOADS,
    UNIT_ATOMICS,
    UNIT_MESSAGES, /* every message reads it, and whatever needs them all finished writes it */
};

enum { IS_MARKED = 1 << 0, ENDS_BLOCK = 1 << 1, IS_BARRIER = 1 << 2 };

/* A slot that the encoding reserves stands for one that is yet to be chosen. */
enum { OPEN_SLOT = MALI_WAIT_SLOTS };

static void assign(hd_instr *I, unsigned event, unsigned slot)
{
    I->mode ^= (uint64_t)(mali_wait_slot(I) ^ slot) << MALI_SLOT_AT;
}

static bool takes_slot(const hd_instr *I)
{
    return mali_is_message(I) && I->op != MALI_BARRIER;
}

/* Code that never waits has no slots worth keeping. */
static void prepare(hd_func *f)
{
    hd_foreach_instr(f, I) {
        if (I->control && I->control <= MALI_WAIT_SLOTS_ALL)
            return;
    }
    hd_foreach_instr(f, I) {
        if (takes_slot(I))
            assign(I, 0, OPEN_SLOT);
    }
}

static void touch(hd_footprint *fp, unsigned first, hd_ref r, bool writes, uint8_t late)
{
    if (r.kind == HD_REG && r.size)
        hd_touch(fp, (hd_span){first + r.value, r.size, writes, late});
}

/* Accesses stay in order unless both are loads. Mesa also lets two atomics pass each other, so code
 * that does not say how they are ordered may too. */
static void describe_access(const hd_instr *I, hd_footprint *fp, uint8_t late)
{
    bool excludes_all =
        mali_row_of(I->op)->meaning == DOES_STORE || I->order != HD_PLAIN || I->flags & HD_VOLATILE;
    bool is_load = mali_reads_memory(I);

    hd_touch(fp, (hd_span){UNIT_MEMORY, 1, excludes_all, late});
    if (excludes_all)
        return;
    hd_touch(fp, (hd_span){is_load ? UNIT_LOADS : UNIT_ATOMICS, 1, false, late});
    hd_touch(fp, (hd_span){is_load ? UNIT_ATOMICS : UNIT_LOADS, 1, true});
}

static uint8_t describe_message(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    if (mali_wait_slot(I) > OPEN_SLOT)
        hd_fail_at(f, I, "only a barrier may use slot 7");

    uint8_t late = hd_add_event(
        fp, (hd_event){mali_wait_slot(I) == OPEN_SLOT ? HD_ANY_COUNTER : mali_wait_slot(I)});
    if (mali_reads_memory(I) || mali_writes_memory(I))
        describe_access(I, fp, late);
    hd_touch(fp, (hd_span){UNIT_MESSAGES, 1, false, late});
    return late;
}

static void describe(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    if (I->op == MALI_BRANCHZI)
        hd_fail_at(f, I, "cannot judge the code after an indirect branch");

    /* Code that passes are running on has been through the verifier; a listing has not. */
    const char *broken = f->module->tuning ? NULL : hd_mali_broken_rule(I);
    if (broken)
        hd_fail_at(f, I, "%s", broken);

    uint8_t late = takes_slot(I) ? describe_message(f, I, fp) : 0;
    bool is_fence = I->op == MALI_NOP && I->order != HD_PLAIN;
    if (I->op == MALI_BARRIER || is_fence)
        hd_touch(fp, (hd_span){UNIT_MESSAGES, 1, true});
    hd_foreach_dst(I, d)
        touch(fp, 0, I->dst[d], true, late);
    hd_foreach_src(I, s) {
        touch(fp, 0, mali_part_read(I, s), false, 0);
        if (mali_is_staging(I, s)) {
            touch(fp, UNIT_STAGED, I->src[s], false, late);
        } else if (I->src[s].last) {
            touch(fp, UNIT_STAGED, mali_part_read(I, s), true, 0);
            fp->classes |= IS_MARKED;
        }
    }
    for (unsigned slots = mali_waits_after(I); slots; slots &= slots - 1)
        fp->waits_after.count[__builtin_ctz(slots)] = 0;
    fp->classes |= (I->next ? 0 : ENDS_BLOCK) | (I->op == MALI_BARRIER ? IS_BARRIER : 0);
}

/* Gives the place after I this flow. An instruction has room for only one. */
static void flow_after(hd_instr *I, unsigned flow)
{
    hd_builder b = hd_after(I);
    (I->control ? hd_emit(&b, MALI_NOP, 0, 0) : I)->control = flow;
}

static void wait_before(hd_instr *I, hd_waits waits)
{
    hd_builder b = hd_before(I);
    bool has_room = I->prev && I->prev->control <= MALI_WAIT_SLOTS_ALL;
    hd_instr *carrier = has_room ? I->prev : hd_emit(&b, MALI_NOP, 0, 0);

    for (unsigned slot = 0; slot < MALI_WAIT_SLOTS; slot++)
        carrier->control |= (waits.count[slot] != HD_NO_WAIT) << slot;
}

/* ---- Marks ---- */

bool hd_mali_stops(const hd_instr *I)
{
    return I->control == MALI_END || mali_is_jump(I);
}

static bool is_branch_target(const hd_block *B)
{
    hd_foreach_pred(B, HD_LANE_GRAPH, P) {
        if (P->last && P->last->target == B)
            return true;
    }
    return false;
}

/* The block with the instruction that runs after B's last one, or null; and whether a branch leads
 * there too. */
static const hd_block *fall_through(const hd_block *B, bool *joins)
{
    const hd_func *f = B->func;
    for (uint32_t i = B->index + 1; i < f->blocks.count; i++) {
        *joins |= is_branch_target(f->blocks.at[i]);
        if (f->blocks.at[i]->first)
            return f->blocks.at[i];
    }
    return NULL;
}

static bool lacks_reconverge(hd_hazard_engine *engine, hd_hazard *hazard)
{
    const hd_instr *I = hazard->consumer;
    bool joins = false;

    if (I->next || I->control == MALI_RECONVERGE || hd_mali_stops(I))
        return false;
    return I->op == MALI_BRANCHZ || (fall_through(I->block, &joins) && joins);
}

static void add_reconverge(const hd_hazard *hazard)
{
    hd_instr *I = hazard->consumer;

    if (I->op == MALI_BRANCHZ && I->control) {
        hd_builder b = hd_before(I);
        hd_emit(&b, MALI_NOP, 0, 0)->control = I->control;
        I->control = 0;
    }
    flow_after(I, MALI_RECONVERGE);
}

static bool runs_off(hd_hazard_engine *engine, hd_hazard *hazard)
{
    const hd_instr *I = hazard->consumer;
    bool joins = false;

    if (I->target && !I->target->first && !fall_through(I->target, &joins))
        return true;
    return !I->next && !hd_mali_stops(I) && !fall_through(I->block, &joins);
}

static void add_end(const hd_hazard *hazard)
{
    hd_func *f = hazard->consumer->block->func;
    hd_builder b = {f, hd_last(f->blocks), .loc = hazard->consumer->loc};

    if (b.block->last && b.block->last->target)
        b.block = hd_new_block(f, NULL);
    hd_emit(&b, MALI_NOP, 0, 0)->control = MALI_END;
    hd_link_final_blocks(f);
}

static bool barrier_runs_on(hd_hazard_engine *engine, hd_hazard *hazard)
{
    return hazard->consumer->control != MALI_WAIT_BARRIER ||
           mali_wait_slot(hazard->consumer) != MALI_BARRIER_SLOT;
}

static void hold_at_barrier(const hd_hazard *hazard)
{
    hd_instr *I = hazard->consumer;
    unsigned other = I->control;

    assign(I, 0, MALI_BARRIER_SLOT);
    I->control = MALI_WAIT_BARRIER;
    if (other > MALI_WAIT_BARRIER)
        flow_after(I, other);
}

/* A dropped register stays so until it is written, so the walks for one register never overlap. */
static bool reads_dropped(hd_hazard_engine *engine, hd_hazard *hazard)
{
    hd_instr *I = hazard->consumer;
    uint64_t dropped = 0;

    hd_foreach_src(I, s)
        dropped |= I->src[s].last && !mali_is_staging(I, s) ? mali_registers_of(I->src[s]) : 0;
    dropped &= ~mali_overwritten_by(I);
    for (hd_instr *later = I->next; later && dropped; later = later->next) {
        if (dropped & mali_read_by(later))
            return true;
        dropped &= ~mali_overwritten_by(later);
    }
    return dropped && dropped & hd_mali_live_out(I->block->func)[I->block->index];
}

static void unmark(const hd_hazard *hazard)
{
    hd_foreach_src(hazard->consumer, s)
        hazard->consumer->src[s].last = 0;
}

static const hd_rule rules[] = {
    {"barrier", "a barrier must use slot 7 and carry .wait", .consumers = IS_BARRIER,
     .find = barrier_runs_on, .cure = hold_at_barrier},
    {"reconverge", "the active lanes may change after this instruction, so it needs .reconverge",
     .consumers = ENDS_BLOCK, .find = lacks_reconverge, .cure = add_reconverge},
    {"end", "lanes run past the last instruction without meeting .end", .consumers = ENDS_BLOCK,
     .find = runs_off, .cure = add_end},
    {"last-use", "a register that is marked with ^ is read again", .consumers = IS_MARKED,
     .find = reads_dropped, .cure = unmark},
};

#define SLOT(n)                                                                                    \
    {"slot" #n, "a message must be waited for before its result is touched, before a barrier, "    \
                "and before another access if either writes memory"}

static const hd_counter slots[MALI_WAIT_SLOTS] = {SLOT(0), SLOT(1), SLOT(2)};

/* The hardware interlocks its ALUs, so these two serve only rules that a pass adds. */
static unsigned cycles(const hd_func *f, const hd_instr *I)
{
    return 1;
}

static void delay(hd_instr *I, unsigned count)
{
    hd_builder b = hd_before(I);
    while (count--)
        hd_emit(&b, MALI_NOP, 0, 0);
}

const hd_hazard_model hd_mali_hazards = {
    .describe = describe,
    .cycles = cycles,
    .delay = delay,
    .counters = slots,
    .num_counters = MALI_WAIT_SLOTS,
    .rules = rules,
    .num_rules = HD_COUNT(rules),
    .wait = wait_before,
    .assign = assign,
    .prepare = prepare,
};
