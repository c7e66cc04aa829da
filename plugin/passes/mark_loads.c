/* Mark the global loads that may go through a cache which stores do not update.
 *
 *    %n = load.global %p                  %n = load.global.unclobbered %p
 *    store.global %q, %n            =>    store.global %q, %n
 *    %m = load.global %p                  %m = load.global %p
 *
 * An atomic or volatile access counts as a write, for it may tell of one on another wave's path. So
 * do barriers, if a write can come before any of them. One sweep, or two in that case. */
#include "optimise.h"

static bool clobbers(const hd_instr *I)
{
    if (!hd_is_access(I) || I->space == HD_PRIVATE)
        return false;
    if (hd_is_update(I) || I->order != HD_PLAIN || I->flags & HD_VOLATILE)
        return true;
    return I->op == HD_OP_STORE && I->space != HD_LOCAL;
}

typedef struct survey {
    hd_vec(hd_instr *) loads; /* that no write precedes in their own block */
    bool *follows_write;      /* by block */
    bool writes_before_barrier;
} survey;

/* Returns whether B writes. */
static bool survey_block(survey *s, hd_block *B, bool barriers_write, bool *has_barrier)
{
    bool written = false;
    hd_foreach_in_block(B, I) {
        if (I->op == HD_OP_BARRIER) {
            *has_barrier = true;
            s->writes_before_barrier |= written;
        }
        written |= clobbers(I) || (barriers_write && I->op == HD_OP_BARRIER);
        if (!written && I->op == HD_OP_LOAD && I->space == HD_GLOBAL &&
            !(I->flags & (HD_INVARIANT | HD_UNCLOBBERED)))
            hd_push(&B->func->scratch, s->loads, I);
    }
    return written;
}

static survey survey_func(hd_func *f, bool barriers_write)
{
    survey s = {.follows_write = hd_new(&f->scratch, bool, f->blocks.count)};
    bool *has_barrier = hd_new(&f->scratch, bool, f->blocks.count);
    hd_blocks work = {0};

    hd_foreach_block(f, B)
        if (survey_block(&s, B, barriers_write, &has_barrier[B->index]))
            hd_push(&f->scratch, work, B);
    while (work.count) {
        hd_block *B = hd_pop(work);
        hd_foreach_succ(B, HD_LANE_GRAPH, S) {
            if (!s.follows_write[S->index])
                hd_push(&f->scratch, work, S);
            s.follows_write[S->index] = true;
            s.writes_before_barrier |= has_barrier[S->index];
        }
    }
    return s;
}

static bool mark_loads(hd_func *f)
{
    survey s = survey_func(f, false);
    if (s.writes_before_barrier)
        s = survey_func(f, true);

    bool changed = false;
    hd_foreach(s.loads, I) {
        if (!s.follows_write[(*I)->block->index]) {
            (*I)->flags |= HD_UNCLOBBERED;
            changed = true;
        }
    }
    return changed;
}

HD_PASS("mark-loads", mark_loads, .summary = "mark global loads that no write can precede",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG | HD_KNOWN_BITS);
