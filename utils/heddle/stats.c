/* heddle stats: compiles many files, on all cores, and writes figures for each kernel as JSON. */
#include "heddle/hazards.h"
#include "json.h"

#include <dirent.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct kernel_record {
    hd_func *f;
    uint32_t waits, idle_cycles;
    double seconds;
} kernel_record;

typedef struct file_job {
    invocation call; /* a copy, with this file as its input */
    json_t *kernels;
    json_t *error;
    hd_vec(kernel_record) records;
    double last_seen;
} file_job;

typedef struct stats_call {
    invocation call;
    hd_strings files;
    unsigned num_threads;
    file_job *jobs;
    atomic_uint next, done;
} stats_call;

static int is_input(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return has_suffix(name, ".bc") || has_suffix(name, ".ll") || has_suffix(name, ".hir");
}

/* A file, or the modules in a folder. */
static void add_input(stats_call *s, const char *path)
{
    hd_arena *arena = &s->call.arena;
    struct dirent **entries;
    int count = scandir(path, &entries, is_input, alphasort);
    if (count < 0) {
        hd_push(arena, s->files, path);
        return;
    }
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        const char *file = hd_format(arena, "%s%s%s", path, separator, entries[i]->d_name);
        hd_push(arena, s->files, file);
        free(entries[i]);
    }
    free(entries);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    stats_call *s = state->input;
    if (key == 'j') {
        s->num_threads = parse_number(state, arg, 1, 1024);
    } else if (key == ARGP_KEY_ARG) {
        s->call.input = s->call.input ? s->call.input : arg;
        add_input(s, parse_path(state, arg));
    } else if (key == ARGP_KEY_SUCCESS) {
        hd_foreach(s->files, file)
            hd_push(&s->call.arena, s->call.other_inputs, *file);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* Functions go through the pipeline one after another. */
static kernel_record *record_of(file_job *job, hd_func *f)
{
    if (!job->records.count || hd_last(job->records).f != f)
        hd_push(&f->module->arena, job->records, (kernel_record){f});
    return &hd_last(job->records);
}

static void note_pass(hd_func *f, const hd_pass *pass, bool changed, void *data)
{
    file_job *job = data;
    double now = hd_cpu_seconds();
    record_of(job, f)->seconds += now - job->last_seen;
    job->last_seen = now;
}

static void note_hazard(const hd_hazard *hazard, void *data)
{
    kernel_record *record = record_of(data, hazard->consumer->block->func);
    record->waits += !hazard->is_delay;
    record->idle_cycles += hazard->is_delay ? hazard->needed - hazard->found : 0;
}

static json_t *describe(const char *file, const kernel_record *record)
{
    hd_func *f = record->f;
    hd_metrics metrics = hd_measure(f);
    uint32_t spills = 0;
    for (unsigned i = 0; i < HD_NUM_FILES; i++)
        spills += f->kernel.spills[i];
    /* clang-format off */
    return json_pack("{so so si si si si si si si sI si sf}",
                     "file", json_text(file),
                     "name", json_text(f->kernel.name),
                     "instructions", metrics.instructions,
                     "registers", f->kernel.registers[HD_FILE_LANE],
                     "uniform_registers", f->kernel.registers[HD_FILE_UNIFORM],
                     "spills", spills,
                     "occupancy", f->target->occupancy(f),
                     "waits", record->waits,
                     "idle_cycles", record->idle_cycles,
                     "cycles", (json_int_t)metrics.cycles,
                     "code_bytes", metrics.code_bytes,
                     "compile_us", round(1e7 * record->seconds) / 10);
    /* clang-format on */
}

static void measure_file(hd_module *m, void *data)
{
    file_job *job = data;
    hd_options *options = &job->call.options;
    options->observe = note_pass;
    options->tuning.on_hazard = note_hazard;
    options->observer_data = options->tuning.on_hazard_data = job;
    load_input(m, &job->call);
    job->last_seen = hd_cpu_seconds();
    hd_run_passes(m, options);
    hd_write_code(m, false);
    hd_foreach(job->records, record)
        json_array_append_new(job->kernels, describe(job->call.input, record));
}

static void show_progress(unsigned done, unsigned total)
{
    static const char bar[] = "########################################";
    enum { WIDTH = sizeof bar - 1 };
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r[%-*.*s] %u of %u files", WIDTH, (int)(WIDTH * done / total), bar, done,
                total);
}

static void *work(void *data)
{
    stats_call *s = data;
    for (unsigned i; (i = s->next++) < s->files.count;) {
        file_job *job = &s->jobs[i];
        *job = (file_job){s->call, json_array()};
        job->call.input = s->files.at[i];
        hd_module *m = hd_new_module(job->call.input, s->call.target);
        if (!hd_try(m, measure_file, job))
            job->error = json_text(m->error);
        hd_free_module(m);
        show_progress(++s->done, s->files.count);
    }
    return NULL;
}

static void run_jobs(hd_module *m, stats_call *s)
{
    s->jobs = hd_new(&m->arena, file_job, s->files.count);
    pthread_t *threads = hd_new(&m->arena, pthread_t, s->num_threads);
    unsigned started = 0;
    json_object_seed(0); /* Jansson would otherwise seed itself in some thread */
    while (started + 1 < HD_MIN(s->num_threads, s->files.count) &&
           pthread_create(&threads[started], NULL, work, s) == 0)
        started++;
    work(s);
    while (started)
        pthread_join(threads[--started], NULL);
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void gather(hd_module *m, void *data)
{
    stats_call *s = data;
    if (s->call.options.stop_after)
        hd_fail(m, 0, "statistics are of finished code, so --stop-after cannot be used");
    run_jobs(m, s);

    json_t *kernels = json_array(), *refused = json_array();
    for (file_job *job = s->jobs; job < s->jobs + s->files.count; job++) {
        if (job->error) {
            fprintf(stderr, "%s\n", json_string_value(job->error));
            json_array_append_new(refused, json_pack("{so so}", "file", json_text(job->call.input),
                                                     "error", job->error));
        } else {
            json_array_extend(kernels, job->kernels);
        }
        json_decref(job->kernels);
    }
    size_t num_kernels = json_array_size(kernels), num_refused = json_array_size(refused);
    json_t *all =
        json_pack("{ss si ss ss si so so}", "format", STATS_FORMAT, "version", STATS_VERSION,
                  "heddle", HEDDLE_VERSION, "target", m->target->name, "wave_size",
                  m->target->wave_size, "kernels", kernels, "refused", refused);
    if (!num_kernels) {
        json_decref(all);
        hd_fail(m, 0, "no kernel was compiled");
    }
    write_json(m, s->call.output, all);
    fprintf(stderr, "%zu kernels measured; %zu of %u files refused\n", num_kernels, num_refused,
            s->files.count);
}

static int run_stats(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"jobs", 'j', "N", 0, "Compile N files at once; the default is one for each core"},
        {0},
    };
    static const struct argp argp = {
        options, parse_option, "FILE|FOLDER...",
        "Compiles the files, and the .bc, .ll and .hir files of the folders, and writes figures "
        "for each kernel as JSON. Files that are refused are listed there too."};
    stats_call s = {.num_threads = sysconf(_SC_NPROCESSORS_ONLN)};
    parse_command_line(&argp, NEEDS_TARGET | TAKES_OUTPUT | TAKES_PIPELINE, argc, argv, &s.call);
    return with_module(&s.call, gather);
}

HD_COMMAND("stats", run_stats, "measure many kernels");
