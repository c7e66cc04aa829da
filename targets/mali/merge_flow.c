/* Merge the waits and marks of NOPs into the instructions that have room for them.
 *
 *    LOAD.i32.slot0 @r0, r2               LOAD.i32.slot0.wait0 @r0, r2
 *    BRANCHZ.reconverge r4                BRANCHZ.reconverge r4
 *    NOP.wait0                     =>     STORE.i32.slot0.end @r0, r6
 *    STORE.i32.slot0 @r0, r6
 *    NOP.end
 *
 * A wait may move up as far as the last message of its slots. Needs final code. One sweep. */
#include "mali.h"

static bool only_waits(const hd_instr *I)
{
    return I->control <= MALI_WAIT_SLOTS_ALL;
}

/* The instruction at or just before `last` that can wait for these slots in its place. */
static hd_instr *carrier_of(hd_instr *last, unsigned slots)
{
    if (!last || only_waits(last) || last->control == MALI_WAIT_BARRIER)
        return last;
    bool starts_one = mali_is_message(last) && slots >> mali_wait_slot(last) & 1;
    bool has_room =
        last->prev && (only_waits(last->prev) || last->prev->control == MALI_WAIT_BARRIER);
    return has_room && !starts_one ? last->prev : NULL;
}

/* A wait for the barrier covers every slot already. */
static void add_wait(hd_instr *carrier, unsigned slots)
{
    if (only_waits(carrier))
        carrier->control |= slots;
}

static bool merge_wait(const hd_instr *nop)
{
    const hd_block *B = nop->block;
    unsigned slots = nop->control;

    if (!slots)
        return true;
    if (nop->prev) {
        hd_instr *carrier = carrier_of(nop->prev, slots);
        if (carrier)
            add_wait(carrier, slots);
        return carrier;
    }
    hd_foreach_pred(B, HD_LANE_GRAPH, P) {
        hd_instr *carrier = carrier_of(P->last, slots);
        if (!carrier || carrier == nop)
            return false;
    }
    hd_foreach_pred(B, HD_LANE_GRAPH, P)
        add_wait(carrier_of(P->last, slots), slots);
    return true;
}

/* `end` waits for every slot but the barrier's. */
static bool merge_mark(const hd_instr *nop)
{
    hd_instr *prev = nop->prev;

    if (!prev || (nop->control == MALI_END ? !only_waits(prev) : prev->control != 0))
        return false;
    prev->control = nop->control;
    return true;
}

static bool merge_flow(hd_func *f)
{
    bool changed = false;

    hd_foreach_instr(f, I) {
        if (I->op == MALI_NOP && (only_waits(I) ? merge_wait(I) : merge_mark(I))) {
            hd_remove(I);
            changed = true;
        }
    }
    return changed;
}

HD_PASS("mali-merge-flow", merge_flow,
        .summary = "move waits and marks from NOPs to their neighbours", .stages = HD_AT_FINAL,
        .keeps = HD_CFG, .only_for = hd_mali_ops);
