/* Mark the last use of each register, so that the hardware need not keep its value.
 *
 *    IADD.u32 r0, r1, r2     =>     IADD.u32 r0, ^r1, r2      ; if only r2 is read again
 *
 * A mark on a pair covers both. A register that a pending message has yet to read is not marked.
 * Two data-flow problems on sets of 64 bits. */
#include "mali.h"

/* An analysis number that shared code leaves free. */
enum { LIVE_OUT = 1 << (HD_MAX_ANALYSES - 1) };

static void *compute_live_out(hd_func *f, hd_graph graph, hd_arena *arena)
{
    uint64_t *live_out = hd_new(arena, uint64_t, f->blocks.count);
    struct summary {
        uint64_t read_first, overwritten;
    } *summaries = hd_new(arena, struct summary, f->blocks.count);

    hd_foreach_instr(f, I) {
        struct summary *summary = &summaries[I->block->index];
        summary->read_first |= mali_read_by(I) & ~summary->overwritten;
        summary->overwritten |= mali_overwritten_by(I);
    }
    for (bool grew = true; grew;) {
        grew = false;
        hd_foreach_block_reverse(f, B) {
            struct summary summary = summaries[B->index];
            uint64_t live_in = summary.read_first | (live_out[B->index] & ~summary.overwritten);
            hd_foreach_pred(B, graph, P) {
                grew |= P->index >= B->index && live_in & ~live_out[P->index];
                live_out[P->index] |= live_in;
            }
        }
    }
    return live_out;
}

const uint64_t *hd_mali_live_out(hd_func *f)
{
    return hd_analysis(f, LIVE_OUT, HD_LANE_GRAPH, compute_live_out);
}

static bool has_staging(const hd_instr *I)
{
    return I->num_srcs && mali_is_staging(I, 0);
}

/* Returns whether the block has a message with staging registers. */
static bool mark_dead_sources(const hd_block *B, uint64_t live)
{
    bool stages = false;
    hd_foreach_in_block_reverse(B, I) {
        live &= ~mali_overwritten_by(I);
        hd_foreach_src(I, s) {
            uint64_t registers = mali_registers_of(I->src[s]);
            I->src[s].last = registers && !(registers & live);
        }
        live |= mali_read_by(I);
        if (has_staging(I)) {
            I->src[0].last = false;
            stages = true;
        }
    }
    return stages;
}

/* By slot, the staging registers that messages may not have read yet. */
typedef struct staged {
    uint64_t in[MALI_WAIT_SLOTS];
} staged;

static uint64_t in_any_slot(staged now)
{
    return now.in[0] | now.in[1] | now.in[2];
}

static staged unmark_staged(const hd_block *B, bool stages, staged now)
{
    for (hd_instr *I = B->first; I && (stages || in_any_slot(now)); I = I->next) {
        if (has_staging(I))
            now.in[mali_wait_slot(I) % MALI_WAIT_SLOTS] |= mali_registers_of(I->src[0]);
        uint64_t pending = in_any_slot(now);
        if (!pending)
            continue;
        hd_foreach_src(I, s)
            I->src[s].last &= !(mali_registers_of(I->src[s]) & pending);
        for (unsigned slots = mali_waits_after(I); slots; slots &= slots - 1)
            now.in[__builtin_ctz(slots)] = 0;
    }
    return now;
}

static bool mark_last_uses(hd_func *f)
{
    const uint64_t *live_out = hd_mali_live_out(f);
    bool *stages = hd_new(&f->scratch, bool, f->blocks.count);
    hd_foreach_block(f, B)
        stages[B->index] = mark_dead_sources(B, live_out[B->index]);

    staged *entries = hd_new(&f->scratch, staged, f->blocks.count);
    for (bool grew = true; grew;) {
        grew = false;
        hd_foreach_block(f, B) {
            staged out = unmark_staged(B, stages[B->index], entries[B->index]);
            hd_foreach_succ(B, HD_LANE_GRAPH, S) {
                for (unsigned slot = 0; slot < MALI_WAIT_SLOTS; slot++) {
                    grew |= S->index <= B->index && out.in[slot] & ~entries[S->index].in[slot];
                    entries[S->index].in[slot] |= out.in[slot];
                }
            }
        }
    }
    return true;
}

HD_PASS("mali-last-uses", mark_last_uses, .summary = "mark the last use of each register",
        .stages = HD_AT_FINAL, .keeps = HD_CFG, .only_for = hd_mali_ops);
