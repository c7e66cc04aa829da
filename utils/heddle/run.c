/* heddle run: compiles a kernel and runs it in the simulator. */
#include "run.h"

enum { USUAL_GROUP_SIZE = 64 };

/* The largest work-group of the usual size or less that divides the launch, x first. */
static void fit_local_size(hd_launch *launch, uint32_t max_size)
{
    uint32_t room = max_size ? HD_MIN(max_size, USUAL_GROUP_SIZE) : USUAL_GROUP_SIZE;
    for (unsigned i = 0; i < 3; i++) {
        uint32_t size = launch->global[0] ? room : 1;
        while (launch->global[i] % size)
            size--;
        launch->local[i] = size;
        room /= size;
    }
}

/* Fills in the sizes that were left out, which are zero. */
static void choose_sizes(hd_launch *launch, const hd_kernel *kernel)
{
    if (!launch->local[0])
        memcpy(launch->local, kernel->group_size, sizeof launch->local);
    if (!launch->local[0])
        fit_local_size(launch, kernel->max_group_size);
    if (!launch->global[0])
        memcpy(launch->global, launch->local, sizeof launch->global);
}

static void launch_kernel(hd_func *f, const run_call *c)
{
    hd_profile profile = hd_simulate(f, &c->launch);
    write_results(f->module, c);
    if (c->profile)
        print_profile(profile);
    if (c->count)
        print_counts(f, profile);
}

/* The bytes have lost the source lines, but each instruction is where it was. */
static void restore_lines(hd_func *decoded, const hd_func *original)
{
    hd_vec(const hd_instr *) written = {0};
    hd_foreach_instr(original, I)
        hd_push(&decoded->scratch, written, I);
    uint32_t i = 0;
    hd_foreach_instr(decoded, I) {
        while (i + 1 < written.count && written.at[i + 1]->position <= I->position)
            i++;
        I->loc = i < written.count ? written.at[i]->loc : 0;
    }
    decoded->kernel.loc = original->kernel.loc;
}

typedef struct encoded {
    const run_call *c;
    const hd_func *original;
    hd_bytes file;
} encoded;

static void launch_decoded(hd_module *m, void *data)
{
    const encoded *e = data;
    const hd_module *source = e->original->module;
    for (uint32_t i = 1; i < source->places.count; i++)
        hd_push(&m->arena, m->places, source->places.at[i]);
    if (!m->target->read_binary(m, e->file.at, e->file.count))
        hd_fail(m, 0, "heddle cannot read the binary that it wrote");
    keep_kernel(m, e->original->kernel.name);
    hd_func *f = m->funcs.at[0];
    restore_lines(f, e->original);
    launch_kernel(f, e->c);
}

/* What runs is what the binary holds, so a fault of the encoder shows too. */
static void launch_encoded(hd_func *f, const run_call *c)
{
    hd_module *m = f->module;
    encoded e = {c, f, hd_write_code(m, false)};
    hd_module *decoded = hd_new_module(m->places.at[0].file, m->target);
    bool ran = hd_try(decoded, launch_decoded, &e);
    m->error = ran ? NULL : hd_format(&m->arena, "%s", decoded->error);
    hd_free_module(decoded);
    if (!ran)
        hd_fail_again(m);
}

static void launch_on_device(hd_func *f, const run_call *c, hd_bytes file)
{
    const hd_sim_model *model = f->target ? f->target->sim : NULL;
    if (!model || !model->run_on_device)
        hd_fail(f->module, 0, "heddle cannot drive a real GPU of this kind");
    model->run_on_device(f, file.count ? file : hd_write_code(f->module, false), &c->launch);
    write_results(f->module, c);
}

static void after_pass(hd_func *f, const hd_pass *pass, bool changed, void *data)
{
    run_call *c = data;
    bool cures = strcmp(pass->name, "insert-hazards") == 0;
    c->hazards_cured |= cures;
    if (c->check_each && (changed || cures))
        check_pass(c, f, pass);
}

static void compile(run_call *c, hd_func *f)
{
    hd_options *options = &c->call.options;
    options->observe = after_pass;
    options->observer_data = c;
    if (c->check_each || f->module->as_written)
        check_input(c, f);
    c->launch.check_uninitialised = c->launch.check_races = false;
    hd_run_passes(f->module, options);
    c->launch.ignores_hazards = options->stop_after && !c->hazards_cured;
}

static void compile_and_run(hd_module *m, void *data)
{
    run_call *c = data;

    /* An optimiser may make an undefined value any value, and drop an access that races. */
    m->as_written = c->launch.check_uninitialised || c->launch.check_races;
    if (m->as_written)
        hd_push(&c->call.arena, c->call.clang_args, "-O0");
    load_input(m, &c->call);
    hd_func *f = c->call.kernel ? m->funcs.at[0] : only_kernel(m);
    choose_sizes(&c->launch, &f->kernel);
    load_arguments(m, c);
    hd_check_launch(f, &c->launch);

    /* Finished code runs as it came, without the cure of any hazard that it has. */
    bool came_finished = f->stage == HD_FINAL, stops_early = c->call.options.stop_after;
    if (!came_finished)
        compile(c, f);

    c->launch.is_decoded = came_finished || !stops_early;
    if (c->device)
        launch_on_device(f, c, came_finished ? read_file(m, c->call.input) : (hd_bytes){0});
    else if (came_finished || stops_early || !m->target)
        launch_kernel(f, c);
    else
        launch_encoded(f, c);
}

static int run_run(int argc, char **argv)
{
    run_call c = {0};
    parse_run_command_line(argc, argv, &c);
    return with_module(&c.call, compile_and_run);
}

HD_COMMAND("run", run_run, "run a kernel in the simulator");
