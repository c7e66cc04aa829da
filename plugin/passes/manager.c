/* The pass manager: runs a plan on one function after another. Printing, timing and checking are
 * done here, so that a pass holds only its idea. */
#include "plan.h"

#include <time.h>

const hd_tuning *hd_tuning_of(const hd_func *f)
{
    static const hd_tuning usual = {0};
    return f->module->tuning ? f->module->tuning : &usual;
}

double hd_cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void dump(FILE *log, const hd_func *f, const char *after)
{
    fprintf(log, "*** IR Dump After %s ***\n", after);
    hd_print_func(log, f);
}

static unsigned stages_of(const hd_pass *pass)
{
    return pass->stages ? pass->stages : HD_AT_SSA;
}

static bool accepts(const hd_pass *pass, const hd_func *f)
{
    return stages_of(pass) >> f->stage & 1;
}

static bool is_loaded(const hd_pass *pass, const hd_options *options)
{
    hd_foreach(options->extra_passes, extra)
        if (*extra == pass)
            return true;
    return false;
}

static void run_step(hd_func *f, step *s, const hd_options *options, FILE *log)
{
    const hd_pass *pass = s->pass;
    if (pass->needs_target && !f->target)
        hd_fail_at(f, NULL, "pass %s needs a target", pass->name);
    if (pass->only_for && (!f->target || f->target->ops != pass->only_for))
        hd_fail_at(f, NULL, "pass %s is for another vendor's GPUs", pass->name);

    uint32_t cfg_edits = f->cfg_edits;
    double start = options->time_passes ? hd_cpu_seconds() : 0;
    bool changed = pass->run(f);
    if (changed)
        f->valid_analyses &= pass->keeps;
    hd_arena_clear(&f->scratch);
    for (unsigned i = 0; i < HD_MAX_ANALYSES; i++)
        if (f->analyses[i].arena.chunks && !(f->valid_analyses >> i & 1))
            hd_arena_release(&f->analyses[i].arena);
    if (options->time_passes)
        s->seconds += hd_cpu_seconds() - start;

    if (s->print || (changed && options->print_changed))
        dump(log, f, pass->name);

    /* IR that a new pass breaks would otherwise crash some later one. */
    if (options->tuning.verify_each || is_loaded(pass, options)) {
        bool keeps_graph = pass->keeps & HD_CFG && !(pass->keeps & HD_UNLESS_EDITED);
        if (f->cfg_edits != cfg_edits && (!changed || keeps_graph))
            hd_fail_at(f, NULL, "pass %s changed the control flow, but says that it did not",
                       pass->name);
        hd_verify(f, hd_format(&f->scratch, "after %s", pass->name));
    }
    if (options->observe)
        options->observe(f, pass, changed, options->observer_data);
}

/* Skipping `insert-hazards` would break every kernel, and so hide the pass that is sought. */
static bool bisect_allows(const hd_func *f, const hd_pass *pass, plan *p, const hd_options *options,
                          FILE *log)
{
    if (!options->bisects || pass->required || strcmp(pass->name, "insert-hazards") == 0)
        return true;
    bool runs = ++p->num_optional <= options->bisect_limit;
    fprintf(log, "BISECT: %srunning pass (%u) %s on %s\n", runs ? "" : "NOT ", p->num_optional,
            pass->name, f->kernel.name);
    return runs;
}

/* Before a pass that was asked for and needs a later stage, runs the required passes that lead
 * there. `next` is the place in the default pipeline that f has reached; the new one is returned.
 */
static uint32_t catch_up(hd_func *f, plan *p, const hd_pass *pass, uint32_t next)
{
    uint32_t place = next;
    while (place < p->usual.count && p->usual.at[place].pass != pass)
        place++;
    bool is_usual = place < p->usual.count;
    bool is_early = !accepts(pass, f) && stages_of(pass) >> f->stage;
    if (is_early || (is_usual && strcmp(pass->name, "select") == 0))
        for (; next < place && (is_usual || !accepts(pass, f)); next++)
            if (p->usual.at[next].pass->required && accepts(p->usual.at[next].pass, f))
                run_step(f, &p->usual.at[next], p->options, p->log);
    return is_usual && pass->required ? place + 1 : next;
}

static void run_plan(hd_func *f, void *data)
{
    plan *p = data;
    const hd_options *options = p->options;
    FILE *log = p->log;
    if (options->print_after_all || options->print_changed)
        dump(log, f, "import");
    if (options->tuning.verify_each)
        hd_verify(f, "after import");

    /* The default pipeline takes a function up at its stage; a pass that was asked for must fit. */
    bool started = options->passes || f->stage == HD_GENERIC;
    uint32_t reached = 0;
    hd_foreach(p->steps, s) {
        reached = catch_up(f, p, s->pass, reached);
        if (accepts(s->pass, f) && bisect_allows(f, s->pass, p, options, log))
            run_step(f, s, options, log);
        else if (started && !accepts(s->pass, f))
            hd_fail_at(f, NULL, "pass %s does not take the %s stage", s->pass->name,
                       hd_stage_name(f->stage));
    }
    hd_release_scratch(f);
}

static void report_times(FILE *log, const plan *p)
{
    double total = 0;
    hd_foreach(p->steps, s)
        total += s->seconds;
    fputs("      ms      %  pass\n", log);
    hd_foreach(p->steps, s)
        fprintf(log, "%8.3f %6.1f  %s\n", 1e3 * s->seconds,
                total > 0 ? 100 * s->seconds / total : 0, s->pass->name);
    fprintf(log, "%8.3f %6.1f  total\n", 1e3 * total, 100.0);
}

static bool needs_one_thread(const hd_options *options)
{
    return options->passes || options->inserted.count || options->extra_passes.count ||
           options->print_after.count || options->print_after_all || options->print_changed ||
           options->time_passes || options->bisects || options->observe ||
           options->tuning.on_hazard;
}

void hd_run_passes(hd_module *m, const hd_options *options)
{
    plan p = {options, options->log ? options->log : stderr};
    const char *error = hd_make_plan(&m->arena, options, m->target, &p);
    if (error)
        hd_fail(m, 0, "%s", error);

    hd_tuning *tuning = hd_copy(&m->arena, &options->tuning, sizeof *tuning);
    tuning->report = tuning->report ? tuning->report : stdout;
    m->tuning = tuning;
    hd_work_on_funcs(m, needs_one_thread(options) ? 1 : options->threads, run_plan, &p);
    if (options->time_passes)
        report_times(p.log, &p);
}
