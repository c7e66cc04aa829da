/* Finds races on local memory: two work-items use one byte, one of them writes it, they are not
 * both atomic, and nothing orders them.
 *
 * A barrier orders everything. A fence or a releasing atomic orders what a wave did before it for
 * the wave's own lanes, and for each other wave once that has done an atomic or volatile read.
 * After selection fences may be gone, so there the lanes of a wave count as ordered. Writing what
 * another work-item has just written is harmless, and is not reported. */
#include "machine.h"

typedef struct visit {
    const hd_instr *I;
    uint64_t time;
    uint32_t item;
    bool atomic;
} visit;

/* Two readers are enough: a writer may be one of them, but not both. */
typedef struct history {
    visit write, reads[2];
} history;

typedef struct hd_races {
    uint64_t now, last_barrier;
    uint32_t num_waves;
    uint64_t *released; /* by wave: when it last did */
    uint64_t *acquired; /* by wave and wave: the release of the second that the first knows of */
    history *bytes;
} hd_races;

static hd_races *new_races(hd_arena *arena, const hd_machine *machine)
{
    hd_races *races = hd_new(arena, hd_races, 1);
    size_t count = races->num_waves = machine->group_waves;
    races->released = hd_new(arena, uint64_t, count);
    races->acquired = hd_alloc(arena, count * count * sizeof *races->acquired);
    races->bytes = hd_new(arena, history, machine->sim.local_bytes);
    return races;
}

void hd_order_all(hd_worker *worker)
{
    if (!worker->races)
        worker->races = new_races(&worker->arena, worker->machine);
    worker->races->last_barrier = worker->races->now;
}

static bool is_ordered(const hd_wave_state *w, const visit *earlier, const visit *now)
{
    const hd_races *races = w->worker->races;
    uint32_t wave = earlier->item / w->wave.size;
    if (earlier->time <= races->last_barrier || earlier->item == now->item ||
        (earlier->atomic && now->atomic))
        return true;
    if (wave != w->wave.index)
        return earlier->time <= races->acquired[w->wave.index * races->num_waves + wave];
    return earlier->time <= races->released[wave] ||
           (w->wave.sim->f->stage != HD_GENERIC && earlier->time != now->time);
}

static void require_order(hd_wave_state *w, const visit *earlier, const visit *now, size_t address,
                          const char *does, const char *did)
{
    if (is_ordered(w, earlier, now))
        return;
    w->worker->culprit = earlier->I;
    hd_lane_fault(w, (int)(now->item % w->wave.size),
                  "race: work-item %u %s byte %zu of local memory, which work-item %u %s with no "
                  "barrier between",
                  now->item, does, address, earlier->item, did);
}

static void visit_byte(hd_wave_state *w, const visit *now, size_t address, bool writes,
                       bool changes)
{
    const hd_races *races = w->worker->races;
    history *h = &races->bytes[address];
    if (!writes) {
        require_order(w, &h->write, now, address, "reads", "wrote");
        if (h->reads[0].item != now->item)
            h->reads[1] = h->reads[0];
        h->reads[0] = *now;
        return;
    }
    if (changes)
        require_order(w, &h->write, now, address, "writes", "wrote");
    for (unsigned i = 0; i < 2; i++)
        require_order(w, &h->reads[i], now, address, "writes", "read");
    h->write = *now;
}

static void visit_lanes(hd_wave_state *w, const hd_uop *u, bool atomic)
{
    hd_worker *worker = w->worker;
    uint8_t *places[HD_MAX_LANES];
    uint64_t lanes = hd_locate(w, u, places), time = ++worker->races->now;
    hd_foreach_lane(lanes, lane) {
        size_t address = (uintptr_t)places[lane] - (uintptr_t)worker->local_memory;
        visit now = {u->I, time, w->wave.index * w->wave.size + lane, atomic};
        for (unsigned i = 0; address < w->wave.sim->local_bytes && i < hd_access_bytes(u); i++) {
            bool changes = true;
            if (u->kind == HD_UOP_STORE) {
                /* It is stored at once, for the next lane to compare with. */
                uint8_t byte = hd_row_of(w, u->src[2 + i / 4])[lane] >> (i % 4 * 8);
                changes = places[lane][i] != byte;
                places[lane][i] = byte;
            }
            visit_byte(w, &now, address + i, u->kind != HD_UOP_LOAD, changes);
        }
    }
}

void hd_find_races(hd_wave_state *w, const hd_uop *u)
{
    hd_races *races = w->worker->races;
    if (u->kind == HD_UOP_FENCE)
        races->released[w->wave.index] = races->now;
    if (u->kind != HD_UOP_LOAD && u->kind != HD_UOP_STORE && u->kind != HD_UOP_ATOMIC)
        return;

    const hd_instr *G = u->generic;
    bool atomic = u->kind == HD_UOP_ATOMIC || G->order != HD_PLAIN || G->flags & HD_VOLATILE;
    visit_lanes(w, u, atomic);
    if (G->order >= HD_RELEASE || (atomic && w->wave.sim->f->stage != HD_GENERIC))
        races->released[w->wave.index] = races->now;
    if (atomic && u->kind != HD_UOP_STORE)
        memcpy(races->acquired + (size_t)w->wave.index * races->num_waves, races->released,
               races->num_waves * sizeof *races->released);
}
