/* Hazards of unknown duration, by forward data flow.
 *
 * The state is the list of accesses that may still be pending, each with its age: the fewest events
 * of its order that can have been issued since. An instruction that meets one waits for that age,
 * which is the largest count that proves it over. Joins keep the youngest, and the blocks are swept
 * until no entry state grows; only the last sweep reports and cures. */
#include "counters.h"

typedef struct flow {
    hd_hazard_engine *engine;
    hd_arena *arena;
    pendings now;
    uint64_t units[2]; /* those of `now`, read and written, modulo 64 like a description's */
    unsigned last_chosen;
    bool final_sweep;
    bool waits_everywhere;
} flow;

static void mark_all_units(flow *fl)
{
    fl->units[READ] = fl->units[WRITTEN] = 0;
    hd_foreach(fl->now, p)
        fl->units[p->span.writes] |= p->units;
}

/* Returns whether the list now tells of more than it did. */
static bool add_pending(hd_arena *arena, pendings *list, const pending *new)
{
    hd_foreach(*list, p) {
        if (p->units != new->units || p->span.first != new->span.first ||
            p->span.count != new->span.count || p->span.writes != new->span.writes ||
            memcmp(&p->event, &new->event, sizeof p->event) != 0)
            continue;
        bool younger = new->age < p->age;
        if (younger)
            *p = *new;
        return younger;
    }
    hd_push(arena, *list, *new);
    return true;
}

static inline bool waits_at_all(const hd_waits *waits)
{
    const hd_waits none = hd_no_waits();
    return memcmp(waits, &none, sizeof none) != 0;
}

static void apply_waits(flow *fl, const hd_waits *waits)
{
    uint32_t kept = 0;
    hd_foreach(fl->now, p)
        if (!is_over(p, waits))
            fl->now.at[kept++] = *p;
    if (kept != fl->now.count) {
        fl->now.count = kept;
        mark_all_units(fl);
    }
}

static bool may_touch_pending(const flow *fl, const description *d)
{
    return (fl->units[WRITTEN] & (d->units[READ] | d->units[WRITTEN])) |
           (fl->units[READ] & d->units[WRITTEN]);
}

static bool find_producer(hd_search *search, void *state, hd_instr *I)
{
    hd_hazard *hazard = search->data;
    if (I == hazard->producer && !hazard->path.count)
        hazard->path = hd_search_path(search, &I->block->func->scratch);
    return !hazard->path.count;
}

/* The data flow keeps no paths. Reports get one with the fewest blocks. */
static void report(hd_hazard_engine *engine, hd_hazard hazard)
{
    if (engine->report && !engine->cure)
        hd_search_backwards(&(hd_search){HD_WAVE_GRAPH, 0, find_producer, .data = &hazard},
                            hazard.consumer, NULL);
    hd_report_hazard(engine, &hazard);
}

static void report_and_cure(flow *fl, hd_instr *I, const hd_waits *waits,
                            hd_instr *const *producers)
{
    hd_hazard_engine *engine = fl->engine;
    for (unsigned c = 0; c < engine->model->num_counters; c++) {
        const hd_counter *counter = &engine->model->counters[c];
        if (waits->count[c] != HD_NO_WAIT)
            report(engine, (hd_hazard){counter->name, counter->explanation, producers[c], I,
                                       .on_counter = true, .needed = waits->count[c]});
    }
    if (engine->cure) {
        hd_instr *before = I->prev;
        engine->model->wait(I, *waits);
        hd_describe_again(engine, before);
        hd_describe_again(engine, I);
    }
}

/* Tightens `waits` for the pending results, or else sources, that the instruction meets. */
static void find_waits(const flow *fl, const description *d, bool results, hd_waits *waits,
                       hd_instr **producers)
{
    const uint64_t touched =
        fl->waits_everywhere ? UINT64_MAX : d->units[WRITTEN] | (results ? d->units[READ] : 0);
    if (!(touched & fl->units[results]))
        return;
    hd_foreach(fl->now, p) {
        if (!(p->units & touched) || p->span.writes != results || is_over(p, waits) ||
            !(fl->waits_everywhere || conflicts(d->footprint, p)))
            continue;
        waits->count[p->event.counter] = p->age;
        producers[p->event.counter] = p->producer;
    }
}

static void wait_for_conflicts(flow *fl, const description *d)
{
    hd_waits waits = hd_no_waits();
    hd_instr *producers[HD_MAX_COUNTERS]; /* for each counter that is waited for */
    /* Results first: the wait for one may settle a source that has a choice of counters. */
    find_waits(fl, d, true, &waits, producers);
    find_waits(fl, d, false, &waits, producers);
    if (!waits_at_all(&waits))
        return;
    if (fl->final_sweep)
        report_and_cure(fl, d->I, &waits, producers);
    apply_waits(fl, &waits);
}

static bool has_late_result(const hd_footprint *fp, unsigned e)
{
    hd_foreach_span(fp, span)
        if (span->writes && span->late >> e & 1)
            return true;
    return false;
}

/* Sources are read soon and seldom waited for, so they share a counter. A result takes a free one;
 * failing that it joins the newest, whose reader loses least by waiting for both. */
static unsigned choose_counter(flow *fl, const hd_footprint *fp, unsigned e)
{
    unsigned all = hd_low_mask(fl->engine->model->num_counters), busy[2] = {0};
    hd_foreach(fl->now, p)
        busy[p->span.writes] |= 1U << p->event.counter;
    for (unsigned other = 0; other < fp->num_events; other++)
        if (fp->events[other].counter != HD_ANY_COUNTER)
            busy[WRITTEN] |= 1U << fp->events[other].counter;

    unsigned idle = all & ~(busy[READ] | busy[WRITTEN]), only_sources = busy[READ] & ~busy[WRITTEN];
    bool is_result = has_late_result(fp, e);
    unsigned first_choice = is_result ? idle : only_sources;
    unsigned choice = first_choice ? first_choice : idle | only_sources;
    unsigned counter = choice ? (unsigned)__builtin_ctz(choice) : fl->last_chosen;
    fl->last_chosen = is_result ? counter : fl->last_chosen;
    return counter;
}

static void issue_event(flow *fl, hd_instr *I, const hd_footprint *fp, unsigned e)
{
    hd_event event = fp->events[e];
    const hd_counter *counter = &fl->engine->model->counters[event.counter];
    if (event.order) {
        uint32_t kept = 0;
        hd_foreach(fl->now, p) {
            bool ages = p->event.counter == event.counter && p->event.order == event.order;
            if (ages && p->age == counter->max && counter->stalls)
                continue;
            p->age += ages && p->age < counter->max;
            fl->now.at[kept++] = *p;
        }
        fl->now.count = kept;
    }

    hd_foreach_span(fp, span) {
        if (span->late >> e & 1) {
            const pending access = {I, units_of(*span), *span, event};
            add_pending(fl->arena, &fl->now, &access);
            fl->units[span->writes] |= access.units;
        }
    }
}

static void issue_events(flow *fl, hd_instr *I, const hd_footprint *fp)
{
    hd_hazard_engine *engine = fl->engine;
    for (unsigned e = 0; e < fp->num_events; e++) {
        if (fp->events[e].counter == HD_ANY_COUNTER) {
            if (!engine->cure)
                hd_fail_at(engine->f, I, "this instruction names no counter to wait on");
            engine->model->assign(I, e, choose_counter(fl, fp, e));
            hd_describe_again(engine, I);
            fp = hd_describe(engine, I)->footprint;
        }
        issue_event(fl, I, fp, e);
    }
}

static inline void step(flow *fl, hd_instr *I)
{
    const description *d = hd_describe(fl->engine, I);
    const hd_footprint *fp = d->footprint;
    if (waits_at_all(&fp->waits)) {
        if (fl->engine->excess && fl->final_sweep)
            hd_judge_waits(fl->engine, I, &fl->now);
        apply_waits(fl, &fp->waits);
    }
    if (may_touch_pending(fl, d) || fl->waits_everywhere)
        wait_for_conflicts(fl, d);
    if (fp->num_events)
        issue_events(fl, I, fp);
    if (waits_at_all(&fp->waits_after))
        apply_waits(fl, &fp->waits_after);
}

static void copy_pendings(hd_arena *arena, pendings *to, const pendings *from)
{
    hd_reserve(arena, *to, from->count);
    to->count = from->count;
    for (uint32_t i = 0; i < from->count; i++)
        to->at[i] = from->at[i];
}

/* Returns whether the entry state now tells of more than it did. */
static bool join(hd_arena *arena, pendings *entry, const pendings *arriving)
{
    if (!entry->count) {
        copy_pendings(arena, entry, arriving);
        return arriving->count;
    }
    bool grew = false;
    hd_foreach(*arriving, p)
        grew |= add_pending(arena, entry, p);
    return grew;
}

static void run_block(flow *fl, hd_block *B, const pendings *entry)
{
    copy_pendings(fl->arena, &fl->now, entry);
    mark_all_units(fl);
    hd_foreach_in_block(B, I)
        step(fl, I);
}

/* Hands the state on; returns the earliest block that it changed, or `next`. */
static uint32_t pass_on(flow *fl, const hd_block *B, pendings *entries, bool *stale, uint32_t next)
{
    hd_foreach_succ(B, HD_WAVE_GRAPH, S) {
        stale[S->index] |= join(fl->arena, &entries[S->index], &fl->now);
        if (stale[S->index])
            next = HD_MIN(next, S->index);
    }
    return next;
}

void hd_follow_counters(hd_hazard_engine *engine)
{
    hd_func *f = engine->f;
    flow fl = {engine, &f->scratch,
               .waits_everywhere = engine->cure && hd_tuning_of(f)->wait_everywhere};
    pendings *entries = hd_new(fl.arena, pendings, f->blocks.count);
    bool *stale = memset(hd_new(fl.arena, bool, f->blocks.count), true, f->blocks.count);
    bool loops = false;
    hd_foreach_block(f, B)
        hd_foreach_succ(B, HD_WAVE_GRAPH, S)
            loops |= S->index <= B->index;

    /* Without loops, the first sweep is the last. */
    for (uint32_t first = loops ? 0 : f->blocks.count; first < f->blocks.count;) {
        uint32_t again = f->blocks.count;
        for (uint32_t b = first; b < f->blocks.count; b++) {
            if (!stale[b])
                continue;
            stale[b] = false;
            run_block(&fl, f->blocks.at[b], &entries[b]);
            uint32_t earliest = pass_on(&fl, f->blocks.at[b], entries, stale, b + 1);
            again = earliest <= b ? HD_MIN(again, earliest) : again;
        }
        first = again;
    }
    fl.final_sweep = true;
    hd_foreach_block(f, B) {
        run_block(&fl, B, &entries[B->index]);
        if (!loops)
            pass_on(&fl, B, entries, stale, 0);
    }
}
