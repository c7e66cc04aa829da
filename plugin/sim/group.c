/* One work-group on one worker: its waves start, take turns, and meet at barriers. */
#include "machine.h"

enum { CACHE_LINE = 64, DEFAULT_MAX_STEPS = 50 * 1000 * 1000 };

static void poison(const hd_machine *machine, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i += 4)
        memcpy(bytes + i, &machine->poison, 4);
}

static hd_wave_state *new_wave(hd_worker *worker)
{
    const hd_machine *machine = worker->machine;
    hd_arena *arena = &worker->arena;
    hd_wave_state *w = hd_new(arena, hd_wave_state, 1);
    w->wave = (hd_wave){&machine->sim, machine->lanes};
    w->wave.state = hd_alloc(arena, machine->model->wave_state_bytes);
    w->machine = machine;
    w->worker = worker;
    w->private_memory = hd_alloc(arena, (size_t)machine->sim.private_bytes * machine->lanes);

    /* Rows start at a cache line. */
    size_t row_bytes = sizeof(uint32_t) * machine->lanes;
    char *rows = hd_alloc(arena, row_bytes * machine->rows.count + CACHE_LINE);
    w->rows = (uint32_t *)(rows + (-(uintptr_t)rows % CACHE_LINE));
    for (uint32_t row = 0; row < machine->rows.count; row++)
        hd_fill_row(w, row, machine->rows.at[row].initial);
    for (unsigned i = 0; i < HD_NUM_MASKS; i++)
        w->masks[i] = hd_low_mask(machine->lanes);
    return w;
}

/* Waves are filled in the order of the flattened local id. */
static void set_sysvals(hd_wave_state *w)
{
    const uint32_t *rows = w->machine->sysval_rows, *size = w->machine->sim.launch->local;
    uint32_t first = w->wave.index * w->wave.size;
    uint32_t id[4] = {first % size[0], first / size[0] % size[1], first / size[0] / size[1], 0};
    for (unsigned lane = 0; lane < w->wave.size; id[HD_LANE_ID] = ++lane) {
        for (unsigned i = HD_LOCAL_ID_X; i <= HD_LANE_ID; i++)
            if (rows[i])
                hd_row_of(w, rows[i])[lane] = id[i];
        for (unsigned i = 0; i < 3 && ++id[i] == size[i]; i++)
            id[i] = 0;
    }
    for (unsigned i = 0; i < 3; i++)
        if (rows[HD_GROUP_ID_X + i])
            hd_fill_row(w, rows[HD_GROUP_ID_X + i], w->wave.group_id[i]);
}

static hd_wave_state *start_wave(hd_worker *worker, uint32_t index)
{
    const hd_machine *machine = worker->machine;
    const uint32_t *groups = machine->num_groups;
    hd_wave_state *w = worker->spare_waves.count ? hd_pop(worker->spare_waves) : new_wave(worker);
    w->wave.index = index;
    w->wave.group_id[0] = worker->group % groups[0];
    w->wave.group_id[1] = worker->group / groups[0] % groups[1];
    w->wave.group_id[2] = worker->group / groups[0] / groups[1];
    w->wave.live =
        hd_low_mask(HD_MIN(machine->lanes, machine->group_lanes - index * machine->lanes));
    w->pc = 0;
    w->status = HD_READY;
    w->next_parked = HD_PAUSE;
    w->random = (uint64_t)machine->sim.launch->seed << 32 ^ worker->group << 8 ^ index;
    hd_set_mask(w, HD_RUNNING, w->wave.live);

    memset(w->wave.state, 0, machine->model->wave_state_bytes);
    poison(machine, w->private_memory, (size_t)machine->sim.private_bytes * machine->lanes);
    hd_foreach(machine->poisoned_rows, row)
        hd_fill_row(w, *row, machine->rows.at[*row].initial);
    set_sysvals(w);
    hd_reset_histories(w);
    if (machine->sim.launch->check_uninitialised)
        hd_reset_shadow(w);
    return w;
}

/* Gives the wave a turn, and returns it unless it has ended. */
static hd_wave_state *take_turn(hd_wave_state *w)
{
    if (w->status == HD_READY)
        hd_execute(w);
    if (w->status != HD_ENDED)
        return w;
    hd_push(&w->worker->arena, w->worker->spare_waves, w);
    return NULL;
}

void hd_start_worker(hd_worker *worker, const hd_machine *machine)
{
    uint64_t max_steps = machine->sim.launch->max_steps;
    worker->machine = machine;
    worker->max_steps = max_steps ? max_steps : DEFAULT_MAX_STEPS;
    worker->max_history_words = HD_MAX(max_steps, DEFAULT_MAX_STEPS);
    worker->local_memory = hd_alloc(&worker->arena, machine->sim.local_bytes);
    worker->local_shadow = hd_alloc(&worker->arena, machine->sim.local_bytes);
    worker->tallies = hd_new(&worker->arena, hd_tally, machine->runs.count);
    worker->waves = hd_new(&worker->arena, hd_wave_state *, machine->group_waves);
}

void hd_start_group(hd_worker *worker)
{
    const hd_machine *machine = worker->machine;
    const hd_launch *launch = machine->sim.launch;
    worker->steps = 0;
    if (machine->checks_hazards)
        hd_prepare_timer(worker);
    poison(machine, worker->local_memory, machine->sim.local_bytes);
    if (launch->check_uninitialised)
        memset(worker->local_shadow, UINT8_MAX, machine->sim.local_bytes);
    if (launch->check_races)
        hd_order_all(worker);

    /* A wave starts only when it gets its turn, so those that end in one share their rows. */
    for (uint32_t i = 0; i < machine->group_waves; i++)
        worker->waves[i] = take_turn(start_wave(worker, i));
}

bool hd_continue_group(hd_worker *worker)
{
    const hd_machine *machine = worker->machine;
    hd_wave_state **waves = worker->waves;
    unsigned alive = 0, waiting = 0;
    for (uint32_t i = 0; i < machine->group_waves; i++) {
        alive += waves[i] != NULL;
        waiting += waves[i] && waves[i]->status == HD_AT_BARRIER;
    }
    if (!alive)
        return false;

    bool barrier_opens = waiting == alive;
    if (barrier_opens && machine->sim.launch->check_races)
        hd_order_all(worker);
    for (uint32_t i = 0; i < machine->group_waves; i++) {
        if (!waves[i])
            continue;
        if (barrier_opens)
            hd_pass_barrier(waves[i]);
        waves[i] = take_turn(waves[i]);
    }
    return true;
}
