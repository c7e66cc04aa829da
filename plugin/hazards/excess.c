/* No-ops and waits that are more than the rules need.
 *
 * No-ops are first taken for empty, and each hazard that then appears takes back what it lacks from
 * those on its path, the nearest to the consumer first. What is never taken back is excess. Waits
 * are judged on the way of the counters' own data flow. */
#include "counters.h"

/* ---- Waits ---- */

/* Whether a later wait in I's block ends the access before anything needs it to be over. */
static bool ends_in_time(hd_hazard_engine *engine, const hd_instr *I, pending p)
{
    enum { LOOKAHEAD = 256 };
    unsigned steps = 0;
    for (hd_instr *next = I->next; next && steps < LOOKAHEAD; next = next->next, steps++) {
        const hd_footprint *fp = hd_footprint_of(engine, next);
        if (is_over(&p, &fp->waits))
            return true;
        if (conflicts(fp, &p))
            return false;
        for (unsigned e = 0; e < fp->num_events; e++)
            p.age += p.event.order && fp->events[e].counter == p.event.counter &&
                     fp->events[e].order == p.event.order && p.age < HD_NO_WAIT - 1;
    }
    return false;
}

/* The loosest wait on this counter that would do in the place of I's. */
static unsigned loosest_wait(hd_hazard_engine *engine, hd_instr *I, const pendings *now,
                             unsigned counter)
{
    const hd_waits *own = &hd_footprint_of(engine, I)->waits;
    unsigned loosest = HD_NO_WAIT;
    hd_foreach(*now, p)
        if (p->event.counter == counter && is_over(p, own) && !ends_in_time(engine, I, *p))
            loosest = HD_MIN(loosest, p->age);
    return loosest;
}

/* Whether the wait may be meant for the memory that the accesses just after it touch. */
static bool may_order_memory(hd_hazard_engine *engine, const hd_instr *wait)
{
    for (hd_instr *next = wait->next; next; next = next->next) {
        const hd_footprint *fp = hd_footprint_of(engine, next);
        if (fp->orders_memory)
            return true;
        if (!fp->num_events && fp->num_spans)
            break;
    }
    return false;
}

void hd_judge_waits(hd_hazard_engine *engine, hd_instr *I, const pendings *now)
{
    const hd_hazard_model *model = engine->model;
    const hd_footprint *fp = hd_footprint_of(engine, I);
    if (fp->num_spans || may_order_memory(engine, I))
        return;
    for (unsigned c = 0; c < model->num_counters; c++) {
        if (fp->waits.count[c] == HD_NO_WAIT || !model->counters[c].max)
            continue;
        const unsigned loosest = loosest_wait(engine, I, now, c);
        if (loosest > fp->waits.count[c])
            hd_push(&engine->f->scratch, *engine->excess,
                    (hd_excess){I, model->counters[c].name, loosest});
    }
}

/* ---- No-ops ---- */

static bool is_no_op(const hd_func *f, const hd_instr *I)
{
    return f->target->hazards->is_no_op && f->target->hazards->is_no_op(f, I);
}

/* A no-op accesses no memory, so its `bytes` are free to count what it was granted. */
static unsigned cycles_granted(const hd_func *f, const hd_instr *I)
{
    return is_no_op(f, I) ? I->bytes : f->target->hazards->cycles(f, I);
}

static void grant(const hd_hazard *hazard, void *granted_any)
{
    const hd_func *f = hazard->consumer->block->func;
    unsigned lacking = hazard->needed - hazard->found;
    for (uint32_t i = hazard->path.count; i-- > 0;) {
        hd_instr *I =
            i + 1 == hazard->path.count ? hazard->consumer->prev : hazard->path.at[i]->last;
        for (; I && lacking && (i || I != hazard->producer); I = I->prev) {
            unsigned given =
                is_no_op(f, I) ? HD_MIN(lacking, f->target->hazards->cycles(f, I) - I->bytes) : 0;
            I->bytes += given;
            lacking -= given;
            *(bool *)granted_any |= given > 0;
        }
    }
}

hd_excesses hd_find_excess(hd_func *f)
{
    hd_excesses found = {0};
    hd_hazard_engine engine = {f, f->target->hazards, .excess = &found};
    hd_run_engine(&engine);

    hd_hazard_model model = *f->target->hazards;
    model.cycles = cycles_granted;
    model.num_counters = 0;
    for (bool granted = model.is_no_op; granted;) {
        granted = false;
        hd_find_hazards(f, &model, false, grant, &granted);
    }
    bool reached = true;
    hd_foreach_instr(f, I) {
        /* Those after the program's end are padding. */
        if (!is_no_op(f, I)) {
            reached = !hd_stops(f, I);
            continue;
        }
        reached |= !I->prev && hd_preds(I->block, HD_WAVE_GRAPH)->count;
        if (reached && I->bytes < f->target->hazards->cycles(f, I))
            hd_push(&f->scratch, found, (hd_excess){I, NULL, I->bytes});
        I->bytes = 0;
    }
    return found;
}
