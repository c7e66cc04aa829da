/* Mark where parked lanes wake, and measure the branch stack.
 *
 *        br p0.x, #3            At a divergent branch the lanes bound for the later address are
 *        ...                    parked, and wake only at a (jp). Lanes that jump over such a place
 *        jump #2                are parked in turn, so that those waiting there can catch up.
 *    (jp)...
 *    (jp)...
 *
 * Needs final code in the layout of `structurize`, and uniformity's marks on the branches. Parking
 * only ever spreads forwards, so one sweep finds it all. */
#include "adreno.h"

/* Whether a divergent branch ends `from`, and `to` is the later of its two ways. */
static bool parks_for(const hd_block *from, const hd_block *to)
{
    if (!from->last || !(from->last->flags & HD_DIVERGES))
        return false;
    hd_foreach_succ(from, HD_LANE_GRAPH, S) {
        if (S->index > to->index)
            return false;
    }
    return true;
}

/* Lanes parked in a loop for a place outside it wait through the later rounds too. */
static uint32_t waiting_from(const hd_loops *loops, const hd_block *from, const hd_block *to)
{
    uint32_t first = from->index;
    for (const hd_loop *loop = loops->of[from->index]; !hd_loop_contains(loops, loop, to);
         loop = loop->parent)
        first = loop->header->index;
    return first;
}

/* A deep stack leaves room for few waves, and a work-group that does not fit hangs at a barrier. */
static void set_stack_depth(hd_func *f, unsigned depth)
{
    hd_kernel *kernel = &f->kernel;
    unsigned pairs = IR3_STACK_ENTRIES / HD_MAX(depth, 1U);
    kernel->abi &= ~hd_put_bits(UINT64_MAX, IR3_BRANCH_STACK);
    kernel->abi |= hd_put_bits(depth, IR3_BRANCH_STACK);
    if (hd_ir3_group_fits(f, pairs))
        return;
    if (kernel->group_size[0])
        hd_fail_at(f, NULL,
                   "divergent branches nest %u deep, which leaves room for work-groups of only %u",
                   depth, IR3_PAIR_LANES * pairs);
    kernel->max_group_size = IR3_PAIR_LANES * pairs;
}

static bool mark_reconvergence(hd_func *f)
{
    const hd_loops *loops = hd_get_loops(f, HD_LANE_GRAPH);
    int32_t *change = hd_new(&f->scratch, int32_t, f->blocks.count + 1); /* in the stack's depth */
    int64_t last_marked = -1;
    bool wakes = false; /* an empty block passes its mark on */

    hd_foreach_block(f, B) {
        uint32_t since = UINT32_MAX;
        hd_foreach_pred(B, HD_LANE_GRAPH, P) {
            if (P->index < B->index && (parks_for(P, B) || P->index < last_marked))
                since = HD_MIN(since, waiting_from(loops, P, B));
        }
        if (since != UINT32_MAX) {
            change[since]++;
            change[B->index]--;
            last_marked = B->index;
            wakes = true;
        }
        if (wakes && B->first) {
            B->first->control |= IR3_JP;
            wakes = false;
        }
    }

    int32_t depth = 0, deepest = 0;
    hd_foreach_block(f, B) {
        depth += change[B->index];
        deepest = HD_MAX(deepest, depth);
    }
    /* Each entry holds a lane at least, so a wave can never need more than there are. */
    set_stack_depth(f, HD_MIN(deepest, IR3_STACK_ENTRIES));
    return true;
}

HD_PASS("adreno-reconverge", mark_reconvergence, .summary = "set (jp) and the branch stack's depth",
        .stages = HD_AT_FINAL, .keeps = HD_CFG, .required = true, .only_for = hd_ir3_infos);
