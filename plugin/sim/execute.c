/* The loop that runs a wave's micro-operations. */
#include "machine.h"

/* Instructions until the other waves of the work-group get a turn, as this one may wait for them.
 */
enum { TURN = 20000 };

static _Noreturn void stop(hd_wave_state *w, int lane, const char *cause)
{
    hd_worker *worker = w->worker;
    const uint32_t *group = w->wave.group_id;
    const char *who = lane < 0 ? "" : hd_format(&worker->arena, "lane %d of ", lane);
    worker->fault = hd_format(&worker->arena, "%s (%swave %u of work-group %u,%u,%u)", cause, who,
                              w->wave.index, group[0], group[1], group[2]);
    worker->faulty = w->uop->I;
    longjmp(worker->on_fault, 1);
}

void hd_lane_fault(hd_wave_state *w, int lane, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *cause = hd_vformat(&w->worker->arena, format, args);
    va_end(args);
    stop(w, lane, cause);
}

void hd_wave_fault(hd_wave *wave, const char *format, ...)
{
    hd_wave_state *w = (hd_wave_state *)wave;
    va_list args;
    va_start(args, format);
    const char *cause = hd_vformat(&w->worker->arena, format, args);
    va_end(args);
    stop(w, -1, cause);
}

uint32_t *hd_wave_register(hd_wave *wave, hd_file file, unsigned number)
{
    const hd_wave_state *w = (hd_wave_state *)wave;
    const hd_indices *rows = &w->machine->register_rows[file];
    if (number >= rows->count || !rows->at[number])
        hd_wave_fault(wave, "register %u is past those that the kernel has", number);
    hd_define_row(w, rows->at[number]);
    return hd_row_of(w, rows->at[number]);
}

/* The active lanes in which the first source is true. */
static uint64_t true_lanes(const hd_wave_state *w, const hd_uop *u)
{
    const uint32_t *row = hd_row_of(w, u->src[0]);
    uint64_t lanes =
        u->uniform ? -(uint64_t)(row[0] != 0) : w->machine->row.gather(row, w->wave.size);
    return lanes & w->masks[u->mask];
}

/* Those that a branch or an exit takes. A wave with one program counter may have no active lane. */
static uint64_t taken_lanes(const hd_wave_state *w, const hd_uop *u, bool as_a_whole)
{
    if (!as_a_whole)
        return true_lanes(w, u);
    uint64_t active = w->masks[u->mask];
    bool taken = hd_row_of(w, u->src[0])[hd_first_lane(active)] && (active || u->mask != HD_GUARD);
    return taken ? UINT64_MAX : 0;
}

static uint64_t wide_source(const hd_wave_state *w, const hd_uop *u)
{
    return hd_wide_source(w, u, hd_first_lane(w->masks[u->mask]));
}

static void run_function(const hd_wave_state *w, const hd_uop *u)
{
    uint32_t words[UINT8_MAX];
    for (unsigned lane = 0; lane < (u->uniform ? 1 : w->wave.size); lane++) {
        for (unsigned s = 0; s < u->num_srcs; s++)
            words[s] = hd_row_of(w, u->src[s])[lane];
        uint64_t result = u->function(u->I, words);
        for (unsigned d = 0; d < u->num_dsts; d++, result >>= 32) {
            if (u->uniform)
                hd_fill_row(w, u->dst[d], result);
            else
                hd_row_of(w, u->dst[d])[lane] = result;
        }
    }
}

static void run_call(hd_wave_state *w, const hd_uop *u)
{
    uint32_t *result[HD_MAX_SIZE];
    const uint32_t *words[UINT8_MAX];
    for (unsigned d = 0; d < u->num_dsts; d++)
        result[d] = hd_row_of(w, u->dst[d]);
    for (unsigned s = 0; s < u->num_srcs; s++)
        words[s] = hd_row_of(w, u->src[s]);
    w->wave.active = w->masks[u->mask];
    u->call(&w->wave, u->I, result, words);
}

static void run_shuffle(const hd_wave_state *w, const hd_uop *u)
{
    const uint32_t *value = hd_row_of(w, u->src[0]), *index = hd_row_of(w, u->src[1]);
    uint32_t *result = hd_row_of(w, u->dst[0]);
    uint64_t readable = hd_shuffled_lanes(w, u);
    for (unsigned lane = 0; lane < w->wave.size; lane++) {
        unsigned from = index[lane] & (w->wave.size - 1);
        result[lane] = readable >> from & 1 ? value[from] : w->machine->poison;
    }
}

static uint32_t jump_to(hd_wave_state *w, const hd_uop *u, uint32_t next)
{
    const hd_machine *machine = w->machine;
    if (u->mask == HD_GUARD && !w->masks[HD_GUARD])
        return next;
    uint64_t address = wide_source(w, u);
    uint64_t wanted = address - machine->regions.at[HD_IMAGE_REGION].base;
    uint32_t low = 0, high = machine->entries.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        const hd_entry *entry = &machine->entries.at[middle];
        uint64_t found = hd_address_of(entry->I);
        if (found == wanted)
            return entry->uop;
        if (found < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    hd_wave_fault(&w->wave, "it jumps to 0x%llx, where no instruction starts",
                  (unsigned long long)address);
}

/* Returns where to go on. */
static uint32_t enter_run(hd_wave_state *w, const hd_uop *u, uint32_t pc, uint64_t end_of_turn)
{
    hd_worker *worker = w->worker;
    if (pc >= w->next_parked) {
        uint32_t lowest = hd_reach_parked(w, pc);
        if (lowest != pc)
            return lowest;
    }
    if (worker->steps >= end_of_turn) {
        if (worker->steps >= worker->max_steps)
            hd_wave_fault(&w->wave, "the work-group has not ended after %llu instructions",
                          (unsigned long long)worker->max_steps);
        hd_end_turn(w, pc);
        return HD_PAUSE;
    }
    w->run = &w->machine->runs.at[u->target];
    w->runs_entered++;
    if (w->run->first_issue)
        hd_time_run(w, u->target);
    worker->steps += w->run->length;
    worker->tallies[u->target].waves++;
    worker->tallies[u->target].lanes += __builtin_popcountll(w->masks[HD_RUNNING]);
    return pc + 1;
}

static inline __attribute__((always_inline)) uint32_t step(hd_wave_state *w, const hd_uop *u,
                                                           uint32_t pc, uint64_t end_of_turn)
{
    bool as_a_whole = w->machine->model->flow == HD_FLOW_EXEC;
    uint64_t lanes;
    switch ((hd_uop_kind)u->kind) {
    case HD_UOP_COMPUTE: u->kernel(w->rows, w->wave.size, u->dst, u->src, u->mask); break;
    case HD_UOP_FUNCTION: run_function(w, u); break;
    case HD_UOP_CALL: run_call(w, u); break;
    case HD_UOP_BALLOT:
        lanes = true_lanes(w, u);
        for (unsigned d = 0; d < u->num_dsts; d++)
            hd_fill_row(w, u->dst[d], lanes >> (32 * d));
        break;
    case HD_UOP_FIRST:
        hd_fill_row(w, u->dst[0], hd_row_of(w, u->src[0])[hd_first_lane(w->masks[u->mask])]);
        break;
    case HD_UOP_SHUFFLE: run_shuffle(w, u); break;
    case HD_UOP_LOAD: hd_run_load(w, u); break;
    case HD_UOP_STORE: hd_run_store(w, u); break;
    case HD_UOP_ATOMIC: hd_run_atomic(w, u); break;
    case HD_UOP_FENCE: break;
    case HD_UOP_GUARD: hd_set_mask(w, HD_GUARD, true_lanes(w, u)); break;
    case HD_UOP_EXEC: hd_set_mask(w, HD_RUNNING, wide_source(w, u)); break;
    case HD_UOP_TRAP:
        if (w->masks[u->mask] || u->scalar)
            hd_lane_fault(w, u->scalar ? -1 : (int)hd_first_lane(w->masks[u->mask]), "it traps");
        break;
    case HD_UOP_FAULT: hd_wave_fault(&w->wave, "%s", u->message);
    case HD_UOP_ENTER: return enter_run(w, u, pc, end_of_turn);
    case HD_UOP_BRANCH:
        lanes = taken_lanes(w, u, as_a_whole);
        if (lanes && w->masks[HD_RUNNING] & ~lanes)
            return hd_branch_lanes(w, lanes, u->target, pc + 1);
        return lanes ? u->target : pc + 1;
    case HD_UOP_JUMP_TO: return jump_to(w, u, pc + 1);
    case HD_UOP_EXIT:
        lanes = taken_lanes(w, u, as_a_whole);
        return lanes ? hd_end_lanes(w, lanes, pc + 1) : pc + 1;
    case HD_UOP_GATHER: return hd_gather_lanes(w, wide_source(w, u), pc + 1);
    case HD_UOP_BARRIER: return hd_reach_barrier(w, w->masks[u->mask], pc + 1);
    }
    return pc + 1;
}

void hd_execute(hd_wave_state *w)
{
    const hd_uop *uops = w->machine->uops.at;
    uint64_t end_of_turn = HD_MIN(w->worker->steps + TURN, w->worker->max_steps);
    bool watched = w->shadow || w->worker->races;
    for (uint32_t pc = w->pc; pc != HD_PAUSE;) {
        /* Most are arithmetic, which needs none of the rest. */
        const hd_uop *u = &uops[pc];
        for (; !watched && u->kind == HD_UOP_COMPUTE; u++, pc++)
            u->kernel(w->rows, w->wave.size, u->dst, u->src, u->mask);
        w->uop = u;
        if (watched && w->worker->races)
            hd_find_races(w, u);
        if (watched && w->shadow)
            hd_follow_undefined(w, u);
        pc = step(w, u, pc, end_of_turn);
    }
}
