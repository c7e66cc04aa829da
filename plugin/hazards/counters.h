/* The accesses that may still be pending, as the counters' data flow knows them. */
#ifndef HEDDLE_HAZARD_COUNTERS_H
#define HEDDLE_HAZARD_COUNTERS_H

#include "engine.h"

typedef struct pending {
    hd_instr *producer;
    uint64_t units; /* of the span, modulo 64 */
    hd_span span;
    hd_event event;
    uint8_t age; /* the fewest events of its order that can have been issued since */
} pending;

typedef hd_vec(pending) pendings;

static inline bool is_over(const pending *p, const hd_waits *waits)
{
    if (waits->count[p->event.counter] <= p->age)
        return true;
    for (unsigned others = p->event.also_ended_by; others; others &= others - 1)
        if (waits->count[__builtin_ctz(others)] == 0)
            return true;
    return false;
}

/* Whether this write is sure to land after the pending one, with no wait. */
static inline bool stays_behind(const hd_footprint *fp, hd_span span, const pending *p)
{
    if (!span.writes || !p->span.writes || __builtin_popcount(span.late) != 1)
        return false;
    const hd_event *event = &fp->events[__builtin_ctz(span.late)];
    return event->writes_in_order && memcmp(event, &p->event, sizeof *event) == 0;
}

static inline bool conflicts(const hd_footprint *fp, const pending *p)
{
    hd_foreach_span(fp, span)
        if ((span->writes || p->span.writes) && hd_spans_overlap(*span, p->span) &&
            !stays_behind(fp, *span, p))
            return true;
    return false;
}

/* Adds to the engine's `excess` those of I's waits that could be looser. */
void hd_judge_waits(hd_hazard_engine *engine, hd_instr *I, const pendings *now);

#endif
