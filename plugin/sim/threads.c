/* Spreads a launch's work-groups over threads. Each worker takes the next one that is left.
 *
 * Most launches are over before a thread could start, so the caller's thread begins alone, and
 * calls for help once the launch proves large. */
#include "machine.h"

#include <pthread.h>
#include <sched.h>

enum { STEPS_WORTH_THREADS = 200 * 1000, MAX_THREADS = 256 };

typedef struct hd_dispatcher {
    const hd_machine *machine;
    hd_crew *crew;
    uint64_t num_groups, next_group;
    unsigned max_workers, num_threads;
    pthread_t threads[MAX_THREADS];
} dispatcher;

static void *help(void *worker);

static hd_worker *add_worker(dispatcher *d)
{
    hd_worker *worker = &d->crew->at[d->crew->count++];
    worker->dispatcher = d;
    hd_start_worker(worker, d->machine);
    return worker;
}

/* If a thread does not start, the others do its share. */
static void call_for_help(dispatcher *d)
{
    uint64_t left = d->num_groups - HD_MIN(d->next_group, d->num_groups);
    for (; left && d->crew->count < d->max_workers; left--)
        d->num_threads += !pthread_create(&d->threads[d->num_threads], NULL, help, add_worker(d));
}

static bool take_group(hd_worker *worker)
{
    dispatcher *d = worker->dispatcher;
    worker->group = __atomic_fetch_add(&d->next_group, 1, __ATOMIC_RELAXED);
    return worker->group < d->num_groups;
}

/* Calls for help after `patience` instructions, even in the middle of a work-group. */
static void take_groups(hd_worker *worker, uint64_t patience)
{
    for (uint64_t steps_before = 0; take_group(worker); steps_before += worker->steps + 1) {
        hd_start_group(worker);
        do {
            if (steps_before + worker->steps >= patience) {
                patience = UINT64_MAX;
                call_for_help(worker->dispatcher);
            }
        } while (hd_continue_group(worker));
    }
}

/* After a fault no work-group starts, but the earlier ones end: they may have a fault too. */
static void work(hd_worker *worker, uint64_t patience)
{
    dispatcher *d = worker->dispatcher;
    if (setjmp(worker->on_fault))
        __atomic_store_n(&d->next_group, d->num_groups, __ATOMIC_RELAXED);
    else
        take_groups(worker, patience);
}

static void *help(void *worker)
{
    work(worker, UINT64_MAX);
    return NULL;
}

static unsigned count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

void hd_run_groups(hd_machine *machine, hd_crew *crew)
{
    const uint32_t *groups = machine->num_groups;
    unsigned asked = machine->sim.launch->threads, wanted = asked ? asked : count_cores();
    dispatcher d = {machine, crew, (uint64_t)groups[0] * groups[1] * groups[2],
                    .max_workers = HD_MIN(wanted, MAX_THREADS)};
    hd_reserve(&machine->sim.arena, *crew, d.max_workers);
    work(add_worker(&d), asked ? 0 : STEPS_WORTH_THREADS);
    while (d.num_threads)
        pthread_join(d.threads[--d.num_threads], NULL);
}
