/* Runs a launch: sets up its memory and its program, and reports its fault or its counts. */
#include "machine.h"

enum { DEFAULT_LANES = 32, MAX_PRIVATE_BYTES = 1 << 20 };

/* As an address it is in no buffer, and as a float it is a NaN. */
#define POISON 0xffbadbadU

typedef struct simulation {
    hd_machine machine;
    hd_crew crew;
    hd_profile profile;
} simulation;

/* A line of a message, as the user would find it in a dump or a listing. */
static const char *show_instr(hd_arena *arena, const char *prefix, const hd_instr *I,
                              bool is_decoded)
{
    if (!I)
        return "";
    const hd_func *f = I->block->func;
    char text[400] = "";
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    if (f->stage == HD_FINAL) {
        if (is_decoded)
            fprintf(out, "0x%04x: ", I->position);
        f->target->print(out, f, I);
    } else {
        hd_print_block_name(out, I->block);
        fputs(": ", out);
        hd_print_instr(out, f, I);
    }
    fclose(out);
    return hd_format(arena, "\n  %s%s", prefix, text);
}

/* Of several faults, the one in the earliest work-group is reported, as on one thread. */
static void report_fault(const simulation *s)
{
    const hd_func *f = s->machine.sim.f;
    hd_worker *first = NULL;
    hd_foreach(s->crew, worker)
        if (worker->fault && (!first || worker->group < first->group))
            first = worker;
    if (!first)
        return;
    const hd_instr *I = first->faulty;
    bool is_decoded = s->machine.sim.launch->is_decoded;
    hd_fail(f->module, I && I->loc ? I->loc : f->kernel.loc, "in kernel %s: %s%s%s", f->kernel.name,
            first->fault, show_instr(&first->arena, "", I, is_decoded),
            show_instr(&first->arena, "after ", first->culprit, is_decoded));
}

static void add_up_counts(simulation *s)
{
    hd_foreach(s->machine.entries, entry) {
        hd_count count = {entry->I};
        hd_foreach(s->crew, worker) {
            count.waves += worker->tallies[entry->run].waves;
            count.lanes += worker->tallies[entry->run].lanes;
        }
        hd_push(&s->machine.sim.f->module->arena, s->profile, count);
    }
}

static void set_up_waves(hd_machine *machine)
{
    static const hd_sim_model generic_model = {HD_FLOW_LOWEST_FIRST};
    const hd_func *f = machine->sim.f;
    const hd_launch *launch = machine->sim.launch;
    machine->model = f->stage == HD_GENERIC ? &generic_model : f->target->sim;
    if (!machine->model)
        hd_fail_at(f, NULL, "there is no simulator for %s", f->target->name);
    machine->row = hd_choose_row_functions();
    machine->poison = launch->inverts_poison ? ~POISON : POISON;
    machine->checks_hazards = f->stage == HD_FINAL && !launch->ignores_hazards;

    machine->lanes = f->target ? f->target->wave_size : DEFAULT_LANES;
    machine->group_lanes = launch->local[0] * launch->local[1] * launch->local[2];
    machine->group_waves = (machine->group_lanes + machine->lanes - 1) / machine->lanes;
    for (unsigned i = 0; i < 3; i++)
        machine->num_groups[i] = launch->global[i] / launch->local[i];
}

static void set_up_memory(hd_machine *machine)
{
    hd_sim *sim = &machine->sim;
    const hd_launch *launch = sim->launch;
    hd_map_module(machine);
    uint64_t *buffers = hd_new(&sim->arena, uint64_t, launch->num_args);
    for (unsigned n = 0; n < launch->num_args; n++)
        if (launch->args[n].kind == HD_ARG_BUFFER)
            buffers[n] = hd_map_buffer(machine, hd_format(&sim->arena, "argument %u", n),
                                       launch->args[n].data, launch->args[n].size);
    machine->addresses.buffers = buffers;
    machine->addresses.local_window = machine->regions.at[HD_LOCAL_REGION].base;
    machine->addresses.private_window = machine->regions.at[HD_PRIVATE_REGION].base;

    /* Hardware reads parameters by the word. */
    sim->param_bytes = hd_align_up(sim->f->kernel.param_bytes, 4);
    sim->params = hd_alloc(&sim->arena, sim->param_bytes);
    sim->local_bytes = hd_pack_params(sim->f, launch, &machine->addresses, sim->params);
    sim->private_bytes = sim->f->kernel.private_bytes;
}

static void simulate(hd_module *m, void *data)
{
    simulation *s = data;
    hd_machine *machine = &s->machine;
    hd_sim *sim = &machine->sim;

    hd_check_launch(sim->f, sim->launch);
    set_up_waves(machine);
    set_up_memory(machine);
    if (machine->model->prepare)
        machine->model->prepare(sim);
    if (sim->private_bytes > MAX_PRIVATE_BYTES)
        hd_fail_at(sim->f, NULL, "it needs more than %d bytes of private memory",
                   MAX_PRIVATE_BYTES);
    hd_build_program(machine);
    if (machine->has_cached_loads)
        hd_remember_buffers(machine);

    hd_run_groups(machine, &s->crew);
    report_fault(s);
    add_up_counts(s);
}

hd_profile hd_simulate(hd_func *f, const hd_launch *launch)
{
    simulation s = {
        .machine.sim = {f, launch, .lane_files = 1 << HD_FILE_LANE | 1 << HD_FILE_PRED}};
    bool done = hd_try(f->module, simulate, &s);
    hd_foreach(s.crew, worker) {
        hd_arena_release(&worker->arena);
        hd_arena_release(&worker->timer_arena);
    }
    hd_free_func(&s.machine.scratch);
    hd_arena_release(&s.machine.sim.arena);
    if (!done)
        hd_fail_again(f->module);
    return s.profile;
}
