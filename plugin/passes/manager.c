/* The pass manager: turns options into a list of passes, and runs it on one function after another.
 * Printing, timing and checking are done here, so that a pass holds only its idea. */
#include "heddle/compile.h"

#include <time.h>

typedef struct step {
    const hd_pass *pass;
    bool print;
    double seconds;
} step;

typedef struct plan {
    const hd_options *options;
    FILE *log;
    hd_vec(step) steps;
    hd_vec(step) usual;    /* with `passes` and a target: the default pipeline */
    unsigned num_optional; /* optional passes met so far, in all functions */
} plan;

const hd_pass *const *hd_builtin_passes(size_t *count)
{
    *count = hd_passes_here.end - hd_passes_here.first;
    return hd_passes_here.first;
}

const hd_pass *hd_find_pass(const hd_options *options, const char *name)
{
    hd_foreach(options->extra_passes, pass)
        if (strcmp((*pass)->name, name) == 0)
            return *pass;
    size_t count;
    const hd_pass *const *builtin = hd_builtin_passes(&count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(builtin[i]->name, name) == 0)
            return builtin[i];
    return NULL;
}

const hd_tuning *hd_tuning_of(const hd_func *f)
{
    static const hd_tuning usual = {0};
    return f->module->tuning ? f->module->tuning : &usual;
}

/* ---- Planning ---- */

/* The first place of a name, or the list's length. */
static uint32_t find_name(const hd_strings *names, const char *name)
{
    uint32_t i = 0;
    while (i < names->count && strcmp(names->at[i], name) != 0)
        i++;
    return i;
}

static bool has_name(const hd_strings *names, const char *name)
{
    return find_name(names, name) < names->count;
}

static hd_strings split_list(hd_arena *arena, const char *list)
{
    hd_strings names = {0};
    char *rest = hd_copy(arena, list, strlen(list));
    for (char *name; (name = strtok_r(NULL, ", ", &rest));)
        hd_push(arena, names, name);
    return names;
}

static const char *insert_pass(hd_arena *arena, hd_strings *names, const char *request)
{
    const char *after = strstr(request, ":after="), *before = strstr(request, ":before=");
    const char *colon = after ? after : before;
    if (!colon)
        return hd_format(arena, "'%s' is neither NAME:after=OTHER nor NAME:before=OTHER", request);
    const char *other = strchr(colon, '=') + 1;
    uint32_t place = find_name(names, other);
    if (after && strcmp(other, "import") == 0)
        place = 0;
    else if (place == names->count)
        return hd_format(arena, "'%s' is not in the pipeline", other);
    else
        place += after != NULL;

    hd_push(arena, *names, NULL);
    for (uint32_t i = names->count - 1; i > place; i--)
        names->at[i] = names->at[i - 1];
    names->at[place] = hd_copy(arena, request, colon - request);
    return NULL;
}

/* Stopping after a stage is stopping before the pass that leaves it. */
static const char *cut_pipeline(hd_arena *arena, hd_strings *names, const char *last,
                                const hd_target *target)
{
    if (strcmp(last, "import") == 0)
        names->count = 0;
    else if (strcmp(last, "generic") == 0)
        names->count = find_name(names, "select");
    else if (strcmp(last, "selected") == 0)
        names->count = find_name(names, "allocate");
    else if (strcmp(last, "allocated") == 0)
        names->count = HD_MIN(find_name(names, "lower-copies") + 1, names->count);
    else if (has_name(names, last))
        names->count = find_name(names, last) + 1;
    else if (strcmp(last, "final") != 0)
        return hd_format(arena, "'%s' is neither a stage nor in the pipeline%s", last,
                         target ? "" : ", which ends early without a target");
    return NULL;
}

static const char *check_names(hd_arena *arena, const hd_options *options, const hd_strings *names)
{
    hd_foreach(*names, name)
        if (!hd_find_pass(options, *name))
            return hd_format(arena, "there is no pass '%s'", *name);
    return NULL;
}

static const char *make_plan(hd_arena *arena, const hd_options *options, const hd_target *target,
                             plan *out)
{
    hd_strings names =
        options->passes ? split_list(arena, options->passes) : hd_default_pipeline(arena, target);
    const char *error = NULL;
    hd_foreach(options->inserted, request)
        error = error ? error : insert_pass(arena, &names, *request);
    error = error ? error : check_names(arena, options, &names);
    error = error ? error : check_names(arena, options, &options->disabled);
    error = error ? error : check_names(arena, options, &options->print_after);
    if (!error && options->stop_after)
        error = cut_pipeline(arena, &names, options->stop_after, target);
    if (error)
        return error;

    hd_foreach(options->disabled, name)
        if (hd_find_pass(options, *name)->required)
            return hd_format(arena, "pass '%s' cannot be disabled", *name);
    hd_foreach(names, name) {
        if (has_name(&options->disabled, *name))
            continue;
        bool print = options->print_after_all || has_name(&options->print_after, *name);
        hd_push(arena, out->steps, (step){hd_find_pass(options, *name), print});
    }
    if (options->passes && target) {
        names = hd_default_pipeline(arena, target);
        hd_foreach(names, name)
            hd_push(arena, out->usual,
                    (step){hd_find_pass(options, *name), options->print_after_all});
    }
    return NULL;
}

const char *hd_check_options(hd_arena *arena, const hd_options *options, const hd_target *target)
{
    return make_plan(arena, options, target, &(plan){0});
}

/* ---- Running ---- */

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
    hd_arena_release(&f->scratch);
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
    const char *error = make_plan(&m->arena, options, m->target, &p);
    if (error)
        hd_fail(m, 0, "%s", error);

    hd_tuning *tuning = hd_copy(&m->arena, &options->tuning, sizeof *tuning);
    tuning->report = tuning->report ? tuning->report : stdout;
    m->tuning = tuning;
    hd_work_on_funcs(m, needs_one_thread(options) ? 1 : options->threads, run_plan, &p);
    if (options->time_passes)
        report_times(p.log, &p);
}
