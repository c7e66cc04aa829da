/* Checks, as final code runs, that each register is ready when it is used.
 *
 * Results are computed at once, and a history says which would still be on their way. It follows
 * the path that is really taken, where the hazard engine reasons about all paths, and the two share
 * nothing. Where lanes have their own program counters, each has a history of its own registers.
 *
 * A history holds no absolute time, so the same few come back again and again. Each is kept once,
 * and what a run of instructions makes of it is remembered: in a loop, the check is one look-up. */
#include "machine.h"

#include <stdlib.h>

typedef struct hd_timed_access {
    hd_access access;
    uint32_t reg;    /* file and number */
    uint8_t late_on; /* counters */
    bool per_lane;
} timed_access;

typedef struct hd_timing {
    hd_issue issue;
    hd_vec(timed_access) accesses; /* the reads, then the writes */
    struct hd_timing *next;        /* in its run */
} hd_timing;

/* An access that is not yet over, or that lies within the horizon. Histories are compared as bytes,
 * so it has no padding. */
typedef struct event {
    const timed_access *by;
    uint32_t reg;
    uint32_t pending; /* counters; none for one that is only recent */
    union {
        uint8_t later[HD_SIM_COUNTERS]; /* operations that have joined each counter since */
        uint16_t elapsed[HD_SIM_CLOCKS];
    };
} event;

_Static_assert(sizeof(event) == 24, "an event has no padding");

typedef struct hd_history {
    uint32_t count;
    event events[];
} hd_history;

typedef struct transition {
    const hd_history *from, *to;
    uint32_t key; /* the run, and whether it is a lane's history */
} transition;

enum { TRANSITION_BITS = 12, MAX_KEPT_BYTES = 32 << 20 };

typedef struct hd_timer {
    hd_names numbers; /* of the histories, by their bytes, from 1 */
    hd_vec(const hd_history *) histories;
    size_t bytes;
    hd_vec(event) events; /* of the history in the making */
    transition transitions[1 << TRANSITION_BITS];
} hd_timer;

static const hd_history no_history;

#define foreach_counter(set, c) hd_foreach_lane(set, c)

static void add_accesses(hd_lifter *l, hd_timing *timing, hd_access access, unsigned late_on)
{
    const hd_machine *machine = (hd_machine *)l->sim;
    hd_ref reg = access.reg;
    bool per_lane = machine->model->flow != HD_FLOW_EXEC && l->sim->lane_files >> reg.file & 1;
    for (; reg.kind == HD_REG && access.word < reg.size; access.word++) {
        uint32_t name = (reg.value + access.word) * HD_NUM_FILES + reg.file;
        hd_push(&l->sim->arena, timing->accesses, (timed_access){access, name, late_on, per_lane});
    }
}

void hd_lift_issue(hd_lifter *l, const hd_issue *issue)
{
    hd_machine *machine = (hd_machine *)l->sim;
    const hd_instr *I = l->I;
    hd_timing *timing = hd_new(&l->sim->arena, hd_timing, 1);
    *timing = (hd_timing){*issue};
    timing->issue.counts |= issue->writes_late | issue->reads_late;
    foreach_counter(issue->waits, c)
        machine->most_left[c] = HD_MAX(machine->most_left[c], issue->leaves[c]);

    const hd_ref *srcs = issue->srcs ? issue->srcs : I->src;
    const hd_ref *dsts = issue->dsts ? issue->dsts : I->dst;
    for (unsigned s = 0; s < (issue->srcs ? issue->num_srcs : I->num_srcs); s++) {
        bool early = s < 32 && issue->early_srcs >> s & 1;
        add_accesses(l, timing, (hd_access){I, srcs[s], s}, early ? 0 : issue->reads_late);
    }
    for (unsigned d = 0; d < (issue->dsts ? issue->num_dsts : I->num_dsts); d++)
        add_accesses(l, timing, (hd_access){I, dsts[d], d, .writes = true}, issue->writes_late);

    hd_run *run = &hd_last(machine->runs);
    if (run->first_issue)
        run->last_issue->next = timing;
    else
        run->first_issue = timing;
    run->last_issue = timing;
}

/* ---- One instruction's effect on a history ---- */

/* A target may time registers under numbers of its own, so only its named ones go by name. */
static const char *describe(hd_wave_state *w, const hd_access *access)
{
    const struct hd_named_reg *named = w->machine->sim.f->target->named_regs;
    for (; named && named->name; named++)
        if (hd_same(named->reg, hd_plain(access->reg)))
            return named->name;
    return hd_format(&w->worker->arena, "%s %u", access->writes ? "result" : "source",
                     access->operand);
}

static _Noreturn void report(hd_wave_state *w, const event *earlier, const timed_access *now,
                             const char *problem)
{
    w->uop = hd_copy(&w->worker->arena, &(hd_uop){.I = now->access.I}, sizeof(hd_uop));
    w->worker->culprit = earlier->by->access.I;
    hd_wave_fault(&w->wave, "hazard: it %s %s %s", now->access.writes ? "writes" : "reads",
                  describe(w, &now->access), problem);
}

static void check_pending(hd_wave_state *w, const event *earlier, const timed_access *now,
                          unsigned overtakes)
{
    bool wrote = earlier->by->access.writes;
    unsigned pending = earlier->pending & ~(wrote && now->access.writes ? overtakes : 0);
    if (!pending)
        return;
    const char *name = w->machine->model->counter_names[hd_first_lane(pending)];
    const char *what =
        wrote ? "an earlier result there has arrived" : "an earlier instruction has read it";
    report(w, earlier, now,
           hd_format(&w->worker->arena, "before %s: no wait for %s", what, name ? name : "it"));
}

static void check_distance(hd_wave_state *w, const event *earlier, const timed_access *now)
{
    const hd_sim_model *model = w->machine->model;
    const hd_access *access = &earlier->by->access;
    if (now->access.writes && !model->times_overwrites)
        return;
    uint32_t elapsed[HD_SIM_CLOCKS];
    for (unsigned c = 0; c < HD_SIM_CLOCKS; c++)
        elapsed[c] = earlier->elapsed[c];
    const char *rule = model->too_soon(w->machine->sim.f, access, &now->access, elapsed);
    if (rule)
        report(w, earlier, now,
               hd_format(&w->worker->arena, "too soon after an earlier %s: rule %s, distance %u",
                         access->writes ? "write" : "read", rule, elapsed[0]));
}

/* A result has arrived once all its counters say so, and a source is free once any does. */
static void wait_for(hd_timer *timer, unsigned counters, const uint8_t *leaves)
{
    uint32_t kept = 0;
    hd_foreach(timer->events, e) {
        unsigned over = 0;
        foreach_counter(e->pending &counters, c)
            over |= (unsigned)(e->later[c] >= leaves[c]) << c;
        e->pending &= ~over;
        if (!over || (e->pending && e->by->access.writes))
            timer->events.at[kept++] = *e;
    }
    timer->events.count = kept;
}

/* An access takes the place of an earlier one of its kind, which cannot be over later. */
static void add_event(hd_worker *worker, const timed_access *now, unsigned pending)
{
    hd_timer *timer = worker->timer;
    event fresh = {now, now->reg, pending};
    hd_foreach(timer->events, e) {
        if (e->reg == now->reg && e->by->access.writes == now->access.writes &&
            (e->pending ? e->by->late_on : 0) == pending) {
            *e = fresh;
            return;
        }
    }
    hd_push(&worker->timer_arena, timer->events, fresh);
}

static void pass_time(hd_timer *timer, const uint16_t *ticks, uint32_t horizon)
{
    uint32_t kept = 0;
    hd_foreach(timer->events, e) {
        for (unsigned c = 0; !e->pending && c < HD_SIM_CLOCKS; c++)
            e->elapsed[c] = HD_MIN((uint32_t)e->elapsed[c] + ticks[c], horizon);
        if (e->pending || e->elapsed[0] < horizon)
            timer->events.at[kept++] = *e;
    }
    timer->events.count = kept;
}

static void check_accesses(hd_wave_state *w, const hd_timing *timing)
{
    hd_foreach(timing->accesses, now) {
        hd_foreach(w->worker->timer->events, e) {
            if (e->reg != now->reg || !(e->by->access.writes || now->access.writes))
                continue;
            if (e->pending)
                check_pending(w, e, now, timing->issue.overtakes);
            else
                check_distance(w, e, now);
        }
    }
}

/* Counting on past what any wait leaves would only make equal histories look different. */
static void join_counters(hd_timer *timer, unsigned counters, const uint8_t *most_left)
{
    hd_foreach(timer->events, e)
        foreach_counter(e->pending &counters, c)
            if (e->later[c] < most_left[c])
                e->later[c]++;
}

static void issue(hd_wave_state *w, const hd_timing *timing, bool per_lane)
{
    const hd_sim_model *model = w->machine->model;
    const hd_issue *issue = &timing->issue;
    hd_timer *timer = w->worker->timer;
    if (issue->waits)
        wait_for(timer, issue->waits, issue->leaves);
    check_accesses(w, timing);
    join_counters(timer, issue->counts, w->machine->most_left);
    hd_foreach(timing->accesses, now) {
        if (now->per_lane != per_lane)
            continue;
        if (now->late_on)
            add_event(w->worker, now, now->late_on);
        if (model->horizon && (now->access.writes || model->times_overwrites))
            add_event(w->worker, now, 0);
    }
    if (issue->waits_after)
        wait_for(timer, issue->waits_after, (uint8_t[HD_SIM_COUNTERS]){0});
    pass_time(timer, issue->ticks, model->horizon);
}

/* ---- Histories ---- */

static int by_access(const void *x, const void *y)
{
    return memcmp(x, y, sizeof(event));
}

/* The one copy of the history in the making. */
static const hd_history *keep_history(hd_wave_state *w)
{
    hd_worker *worker = w->worker;
    hd_timer *timer = worker->timer;
    hd_arena *arena = &worker->timer_arena;
    size_t bytes = timer->events.count * sizeof(event);
    if (!bytes)
        return &no_history;
    qsort(timer->events.at, timer->events.count, sizeof(event), by_access);
    hd_history *history = hd_alloc(arena, sizeof *history + bytes);
    history->count = timer->events.count;
    memcpy(history->events, timer->events.at, bytes);

    /* Waves point at histories, so none can be dropped before the work-group ends. */
    timer->bytes += bytes;
    worker->history_words += bytes / sizeof(uint64_t);
    if (worker->history_words > worker->max_history_words)
        hd_wave_fault(&w->wave, "the work-group has not ended, and following its hazards takes "
                                "more memory than the step limit allows");
    uint32_t *number = hd_name_slot(arena, &timer->numbers, (const char *)history->events, bytes);
    if (!*number) {
        hd_push(arena, timer->histories, history);
        *number = timer->histories.count;
    }
    return timer->histories.at[*number - 1];
}

static const hd_history *follow_run(hd_wave_state *w, const hd_history *from, bool per_lane)
{
    hd_timer *timer = w->worker->timer;
    hd_reserve(&w->worker->timer_arena, timer->events, from->count + 1);
    timer->events.count = from->count;
    memcpy(timer->events.at, from->events, from->count * sizeof(event));
    for (const hd_timing *timing = w->run->first_issue; timing; timing = timing->next)
        issue(w, timing, per_lane);
    return keep_history(w);
}

static inline const hd_history *history_after(hd_wave_state *w, const hd_history *from,
                                              uint32_t run, bool per_lane)
{
    uint32_t key = 2 * run + per_lane;
    uint64_t hash = ((uintptr_t)from + ((uint64_t)key << 40) + key) * 0x9e3779b97f4a7c15U;
    transition *known = &w->worker->timer->transitions[hash >> (64 - TRANSITION_BITS)];
    if (known->from != from || known->key != key)
        *known = (transition){from, follow_run(w, from, per_lane), key};
    return known->to;
}

void hd_prepare_timer(hd_worker *worker)
{
    worker->history_words = 0;
    if (worker->timer && worker->timer->bytes < MAX_KEPT_BYTES)
        return;
    hd_arena_release(&worker->timer_arena);
    worker->timer = hd_new(&worker->timer_arena, hd_timer, 1);
}

void hd_reset_histories(hd_wave_state *w)
{
    w->history = &no_history;
    w->cohorts[0] = (hd_cohort){w->wave.live, &no_history};
    w->num_cohorts = w->machine->model->flow != HD_FLOW_EXEC;
}

static void join_cohort(hd_wave_state *w, hd_cohort cohort)
{
    unsigned i = 0;
    while (i < w->num_cohorts && w->cohorts[i].history != cohort.history)
        i++;
    if (i == w->num_cohorts)
        w->cohorts[w->num_cohorts++] = cohort;
    else
        w->cohorts[i].lanes |= cohort.lanes;
}

/* The running lanes leave their cohorts, and join those of their new histories. */
void hd_time_run(hd_wave_state *w, uint32_t run)
{
    uint64_t running = w->masks[HD_RUNNING];
    hd_cohort moved[HD_MAX_LANES];
    unsigned num_moved = 0, kept = 0;
    w->history = history_after(w, w->history, run, false);
    for (unsigned i = 0; i < w->num_cohorts; i++) {
        hd_cohort cohort = w->cohorts[i];
        moved[num_moved] = (hd_cohort){cohort.lanes & running, cohort.history};
        num_moved += (cohort.lanes & running) != 0;
        w->cohorts[kept] = (hd_cohort){cohort.lanes & ~running, cohort.history};
        kept += (cohort.lanes & ~running) != 0;
    }
    w->num_cohorts = kept;
    for (unsigned i = 0; i < num_moved; i++)
        join_cohort(w, (hd_cohort){moved[i].lanes, history_after(w, moved[i].history, run, true)});
}
