/* heddle report: compares two runs of `heddle stats`, kernel by kernel. */
#include "page.h"

#include <math.h>
#include <stdlib.h>

static const struct metric {
    const char *key;
    bool more_is_better;
} metrics[] = {
    {"instructions"},    {"registers"},  {"uniform_registers"}, {"spills"},
    {"occupancy", true}, {"waits"},      {"idle_cycles"},       {"cycles"},
    {"code_bytes"},      {"compile_us"},
};

enum { NUM_METRICS = HD_COUNT(metrics) };

typedef struct kernel {
    const char *label; /* FILE:NAME */
    double values[NUM_METRICS];
} kernel;

typedef hd_vec(kernel) kernels;

typedef struct run {
    const char *path, *target;
    kernels kernels;
} run;

typedef struct pair {
    const kernel *before, *after;
    double harm; /* in the metric being sorted by: above 1 is worse */
} pair;

typedef hd_vec(pair) pairs;

typedef struct report_call {
    invocation call;
    const char *second;
    unsigned num_worst;
} report_call;

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    report_call *r = state->input;
    switch (key) {
    case 'o': r->call.output = parse_path(state, arg); return 0;
    case 'n': r->num_worst = parse_number(state, arg, 0, UINT32_MAX); return 0;
    case ARGP_KEY_ARG:
        if (r->second)
            return ARGP_ERR_UNKNOWN;
        *(r->call.input ? &r->second : &r->call.input) = parse_path(state, arg);
        hd_push(&r->call.arena, r->call.other_inputs, arg);
        return 0;
    case ARGP_KEY_END:
        if (!r->second)
            argp_error(state, "name two files that 'heddle stats' wrote");
        return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

/* Returns what is wrong, or null. */
static const char *unpack_run(hd_arena *arena, json_t *all, run *out)
{
    const char *format, *target;
    int version;
    json_t *list, *entry;
    if (json_unpack(all, "{ss si}", "format", &format, "version", &version) ||
        strcmp(format, STATS_FORMAT) != 0)
        return "this is not a file of 'heddle stats'";
    if (version != STATS_VERSION)
        return hd_format(arena, "this heddle reads format version %d, not %d", STATS_VERSION,
                         version);
    if (json_unpack(all, "{ss so}", "target", &target, "kernels", &list))
        return "the target or the kernels are missing";

    out->target = hd_format(arena, "%s", target);
    size_t i;
    json_array_foreach(list, i, entry)
    {
        const char *file, *name;
        if (json_unpack(entry, "{ss ss}", "file", &file, "name", &name))
            return hd_format(arena, "kernel number %zu has no file or no name", i + 1);
        kernel k = {hd_format(arena, "%s:%s", file, name)};
        for (unsigned n = 0; n < NUM_METRICS; n++)
            if (json_unpack(entry, "{sF}", metrics[n].key, &k.values[n]) ||
                !(k.values[n] >= 0 && k.values[n] < 1e18))
                return hd_format(arena, "kernel %s has no figure for %s", name, metrics[n].key);
        hd_push(arena, out->kernels, k);
    }
    return NULL;
}

static run read_run(hd_module *m, const char *path)
{
    hd_bytes text = read_file(m, path);
    size_t skip = strncmp((const char *)text.at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; /* a BOM */
    json_error_t error;
    json_t *all = json_loadb((const char *)text.at + skip, text.count - skip, 0, &error);
    if (!all)
        hd_fail(m, hd_new_loc(m, path, HD_MAX(error.line, 0), 0), "%s", error.text);
    run result = {path};
    const char *problem = unpack_run(&m->arena, all, &result);
    json_decref(all);
    if (problem)
        hd_fail(m, hd_new_loc(m, path, 0, 0), "%s", problem);
    return result;
}

static pairs match_kernels(hd_arena *arena, const run *before, const run *after)
{
    hd_names index = {0};
    hd_foreach(before->kernels, k)
        *hd_name_slot(arena, &index, k->label, strlen(k->label)) = k - before->kernels.at + 1;
    pairs matched = {0};
    hd_foreach(after->kernels, k) {
        uint32_t *number = hd_name_slot(arena, &index, k->label, strlen(k->label));
        if (*number)
            hd_push(arena, matched, (pair){&before->kernels.at[*number - 1], k});
        *number = 0;
    }
    return matched;
}

static int worst_first(const void *a, const void *b)
{
    const pair *x = a, *y = b;
    return x->harm != y->harm ? (x->harm < y->harm ? 1 : -1)
                              : strcmp(x->after->label, y->after->label);
}

typedef struct summary {
    double before, after, geometric_mean;
    unsigned helped, hurt;
} summary;

/* Also sorts the pairs, the most hurt first. A figure of zero counts as one in ratios. */
static summary summarise(pairs *all, unsigned n)
{
    summary s = {0};
    double log_sum = 0;
    hd_foreach(*all, p) {
        double before = p->before->values[n], after = p->after->values[n];
        double ratio = fmax(after, 1) / fmax(before, 1);
        bool hurt = metrics[n].more_is_better ? after < before : after > before;
        s.before += before;
        s.after += after;
        s.hurt += hurt;
        s.helped += !hurt && after != before;
        log_sum += log(ratio);

        /* Unlike the ratio, this tells 0 from 1, so all that are hurt come first. */
        double growth = (after + 0.5) / (before + 0.5);
        p->harm = metrics[n].more_is_better ? 1 / growth : growth;
    }
    s.geometric_mean = exp(log_sum / all->count);
    qsort(all->at, all->count, sizeof(pair), worst_first);
    return s;
}

static void print_pair(const char *verdict, const pair *p, unsigned n)
{
    printf("  %-6s %8.0f -> %-8.0f %s\n", verdict, p->before->values[n], p->after->values[n],
           p->after->label);
}

static void print_report(const run *runs, pairs *all, unsigned num_worst)
{
    printf("%u kernels in both runs; %u only in %s (%s), %u only in %s (%s)\n\n", all->count,
           runs[0].kernels.count - all->count, runs[0].path, runs[0].target,
           runs[1].kernels.count - all->count, runs[1].path, runs[1].target);
    printf("%-18s %12s %12s %9s %9s %7s %7s\n", "", "before", "after", "total", "geomean", "helped",
           "hurt");
    for (unsigned n = 0; n < NUM_METRICS; n++) {
        summary s = summarise(all, n);
        printf("%-18s %12.0f %12.0f %+8.2f%% %+8.2f%% %7u %7u\n", metrics[n].key, s.before, s.after,
               100 * (s.after - s.before) / fmax(s.before, 1), 100 * (s.geometric_mean - 1),
               s.helped, s.hurt);
    }
    for (unsigned n = 0; n < NUM_METRICS && num_worst; n++) {
        summary s = summarise(all, n);
        if (!(s.hurt + s.helped) || strcmp(metrics[n].key, "compile_us") == 0)
            continue;
        printf("\n%s\n", metrics[n].key);
        for (unsigned i = 0; i < HD_MIN(s.hurt, num_worst); i++)
            print_pair("HURT", &all->at[i], n);
        for (unsigned i = 0; i < HD_MIN(s.helped, num_worst); i++)
            print_pair("helped", &all->at[all->count - 1 - i], n);
    }
}

static json_t *page_data(const run *runs, pairs *all)
{
    json_t *list = json_array();
    for (unsigned n = 0; n < NUM_METRICS; n++) {
        summary s = summarise(all, n);
        json_t *changed = json_array();
        hd_foreach(*all, p)
            if (p->harm != 1)
                json_array_append_new(changed,
                                      json_pack("[s f f]", p->after->label, p->before->values[n],
                                                p->after->values[n]));
        json_array_append_new(list,
                              json_pack("{ss sf sf sf si si so}", "name", metrics[n].key, "before",
                                        s.before, "after", s.after, "geomean", s.geometric_mean,
                                        "helped", s.helped, "hurt", s.hurt, "changed", changed));
    }
    json_t *about = json_array();
    for (unsigned i = 0; i < 2; i++)
        json_array_append_new(about,
                              json_pack("{so ss si}", "path", json_text(runs[i].path), "target",
                                        runs[i].target, "kernels", runs[i].kernels.count));
    return json_pack("{so si so}", "runs", about, "kernels", all->count, "metrics", list);
}

static void compare(hd_module *m, void *data)
{
    const report_call *r = data;
    run runs[2] = {read_run(m, r->call.input)};
    runs[1] = read_run(m, r->second);
    pairs all = match_kernels(&m->arena, &runs[0], &runs[1]);
    if (!all.count)
        hd_fail(m, 0, "no kernel is in both runs under the same file name");
    if (r->call.output)
        write_page(m, r->call.output, REPORT_PAGE, page_data(runs, &all));
    if (!r->call.output || strcmp(r->call.output, "-") != 0)
        print_report(runs, &all, r->num_worst);
}

static int run_report(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "PAGE.html", 0, "Also write a page with plots"},
        {"worst", 'n', "N", 0, "List the N most hurt and most helped kernels (default 3)"},
        {0},
    };
    static const struct argp argp = {options, parse_option, "BEFORE.json AFTER.json",
                                     "Compares two runs of 'heddle stats'."};
    report_call r = {.num_worst = 3};
    argp_parse(&argp, argc, argv, 0, NULL, &r);
    return with_module(&r.call, compare);
}

HD_COMMAND("report", run_report, "compare two measurements");
