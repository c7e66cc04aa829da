/* heddle check, heddle fix: the hazards in assembly or in a binary, reported as a compiler reports
 * errors, or cured. */
#include "heddle/flat.h"
#include "page.h"

#include <stdlib.h>

enum { WAVE32 = 0x100, XNACK, NO_XNACK, LIKE_LLVM, FLAT_LDS, JSON, EXPLAIN, EXCESS };

typedef struct check_call {
    invocation call;
    hd_read_options options;
    bool json, excess;
    const char *explain;
    hd_module *m;
    hd_vec(hd_hazard) found;
} check_call;

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    check_call *c = state->input;
    switch (key) {
    case 'I': hd_push(&c->call.arena, c->options.include_folders, arg); break;
    case WAVE32: c->options.wave64 = HD_OFF; break;
    case XNACK: c->options.xnack = HD_ON; break;
    case NO_XNACK: c->options.xnack = HD_OFF; break;
    case LIKE_LLVM: c->options.like_llvm = true; break;
    case FLAT_LDS: c->options.flat_reaches_local = true; break;
    case JSON: c->json = true; break;
    case EXCESS: c->excess = true; break;
    case EXPLAIN: exit(explain_rule(arg));
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static void read_code(hd_module *m, check_call *c)
{
    const hd_target *target = m->target;
    const hd_bytes bytes = read_file(m, c->call.input);
    const bool is_binary = memchr(bytes.at, 0, bytes.count);
    c->m = m;
    if (is_binary) {
        c->call.edits_in_place = false; /* `fix` would put a listing in its place */
        protect_inputs(m, &c->call);
    }
    if (c->call.reader) {
        c->options.chip = c->call.chip;
        c->options.wave64 = c->call.wave64 ? HD_ON : c->options.wave64;
        c->call.reader->read(m, &c->options, bytes);
    } else if (!target->read_binary(m, bytes.at, bytes.count)) {
        if (!target->parse || is_binary)
            hd_fail(m, 0, "this is not a binary for %s%s", target->name,
                    target->parse ? ", nor assembly" : ", whose assembly heddle cannot read");
        hd_flat_read_listing(m, (const char *)bytes.at, bytes.count);
    }
    hd_foreach(m->funcs, f)
        hd_foreach_block(*f, B)
            if (B->first)
                return;
    hd_fail(m, 0, "there is no instruction to judge");
}

/* ---- Reports ---- */

static hd_origin origin_of(const check_call *c, const hd_instr *I)
{
    const hd_func *f = I->block->func;
    return c->call.reader ? c->call.reader->origin(f, I) : (hd_origin){f->kernel.name, I->position};
}

static uint32_t line_of(const check_call *c, const hd_instr *I)
{
    return c->m->places.at[I->loc].line;
}

/* A line of assembly, or an offset in a kernel of a binary. */
static const char *place_of(const check_call *c, const hd_instr *I)
{
    const hd_place *place = &c->m->places.at[I->loc];
    const hd_origin origin = origin_of(c, I);
    return place->line
               ? hd_format(&c->m->arena, "%s:%u", place->file, place->line)
               : hd_format(&c->m->arena, "%s:%s+0x%x", place->file, origin.kernel, origin.offset);
}

static const char *text_of(const check_call *c, const hd_instr *I)
{
    char *printed;
    size_t length;
    FILE *out = open_memstream(&printed, &length);
    if (!out)
        hd_fail(c->m, 0, "out of memory");
    c->m->target->print(out, I->block->func, I);
    fclose(out);
    const char *text = hd_copy(&c->m->arena, printed, length);
    free(printed);
    return text;
}

static void print_at(const check_call *c, const hd_instr *I, const char *message)
{
    fprintf(stderr, "%s: %s\n    %s\n", place_of(c, I), message, text_of(c, I));
    const hd_loc use = origin_of(c, I).macro_use;
    if (use)
        fprintf(stderr, "%s: note: in the macro used here\n", hd_describe_loc(c->m, use));
}

static const char *demand_of(hd_arena *arena, const hd_hazard *h)
{
    if (h->on_counter)
        return hd_format(arena, " (needs a wait for %u)", h->needed);
    return h->needed ? hd_format(arena, " (distance %u, needs %u)", h->found, h->needed) : "";
}

/* The branch that the path takes out of its block number i, or null if it falls through. */
static const hd_instr *branch_taken(const hd_hazard *h, uint32_t i)
{
    const hd_instr *last = h->path.at[i]->last;
    return last && last->target == h->path.at[i + 1] ? last : NULL;
}

static void print_hazard(const check_call *c, const hd_hazard *h)
{
    hd_arena *arena = &c->m->arena;
    print_at(c, h->consumer,
             hd_format(arena, "error: [%s] %s%s", h->rule, h->explanation, demand_of(arena, h)));
    if (h->producer)
        print_at(c, h->producer, "note: after this instruction");
    for (uint32_t i = 0; i + 1 < h->path.count; i++)
        if (branch_taken(h, i))
            print_at(c, branch_taken(h, i), "note: on the path that takes this branch");
}

static json_t *describe_instr(const check_call *c, const hd_instr *I)
{
    if (!I)
        return json_null();
    const hd_origin origin = origin_of(c, I);
    const uint32_t line = line_of(c, I);
    return json_pack("{so si so so}", "file", json_text(c->m->places.at[I->loc].file),
                     line ? "line" : "offset", line ? line : origin.offset, "kernel",
                     json_text(origin.kernel), "instruction", json_text(text_of(c, I)));
}

static json_t *describe_hazard(const check_call *c, const hd_hazard *h)
{
    json_t *branches = json_array();
    for (uint32_t i = 0; i + 1 < h->path.count; i++)
        if (branch_taken(h, i))
            json_array_append_new(branches, describe_instr(c, branch_taken(h, i)));
    json_t *entry =
        json_pack("{ss ss so so so si}", "rule", h->rule, "explanation", h->explanation, "consumer",
                  describe_instr(c, h->consumer), "producer", describe_instr(c, h->producer),
                  "branches_taken", branches, h->on_counter ? "wait_for" : "needed", h->needed);
    if (!h->on_counter)
        json_object_set_new(entry, "found", json_integer(h->found));
    return entry;
}

static void collect(const hd_hazard *hazard, void *data)
{
    check_call *c = data;
    hd_push(&c->m->arena, c->found, *hazard);
}

/* In the order of the code; of two reports of one rule at one place, the worse first. */
static int compare_hazards(const void *left, const void *right)
{
    const hd_hazard *a = left, *b = right;
    if (a->consumer->position != b->consumer->position)
        return a->consumer->position < b->consumer->position ? -1 : 1;
    const int by_rule = strcmp(a->rule, b->rule);
    return by_rule ? by_rule : (int)(b->needed - b->found) - (int)(a->needed - a->found);
}

static void report_hazards(check_call *c, hd_func *f, json_t *list)
{
    c->found.count = 0;
    if (!hd_find_hazards(f, f->target->hazards, false, collect, c))
        return;
    qsort(c->found.at, c->found.count, sizeof(hd_hazard), compare_hazards);
    hd_foreach(c->found, h) {
        if (h > c->found.at && h[-1].consumer == h->consumer && strcmp(h[-1].rule, h->rule) == 0)
            continue;
        json_array_append_new(list, c->json ? describe_hazard(c, h) : json_null());
        if (!c->json)
            print_hazard(c, h);
    }
}

static const char *advice_for(hd_arena *arena, const hd_excess *e)
{
    if (!e->counter)
        return hd_format(arena, "the rules need only %u of these wait states", e->enough);
    if (e->enough == HD_NO_WAIT)
        return hd_format(arena, "no register needs this wait on %s", e->counter);
    return hd_format(arena, "a wait for %u on %s would do", e->enough, e->counter);
}

static void report_excess(check_call *c, hd_func *f, json_t *list)
{
    const hd_excesses all = hd_find_excess(f);
    hd_foreach(all, e) {
        const char *advice = advice_for(&f->scratch, e);
        if (c->json)
            json_array_append_new(
                list, json_pack("{so ss}", "at", describe_instr(c, e->I), "advice", advice));
        else
            print_at(c, e->I, hd_format(&f->scratch, "remark: %s", advice));
    }
}

static void check(hd_module *m, void *data)
{
    check_call *c = data;
    read_code(m, c);
    json_t *hazards = json_array(), *excess = json_array();
    json_t *all = json_pack("{ss si ss so so}", "format", "heddle-check", "version", 1, "target",
                            m->target->name, "hazards", hazards, "excess", excess);
    hd_foreach(m->funcs, f) {
        report_hazards(c, *f, hazards);
        if (c->excess)
            report_excess(c, *f, excess);
    }
    const size_t count = json_array_size(hazards);
    c->call.status = count ? EXIT_HAZARD : EXIT_SUCCESS;
    if (c->json) {
        write_json(m, NULL, all);
        return;
    }
    json_decref(all);
    if (count)
        fprintf(stderr, "%zu hazard%s\n", count, count == 1 ? "" : "s");
}

static void fix(hd_module *m, void *data)
{
    check_call *c = data;
    read_code(m, c);
    unsigned cured = 0;
    hd_foreach(m->funcs, f)
        cured += hd_find_hazards(*f, m->target->hazards, true, NULL, NULL);
    const hd_bytes out = c->call.reader ? c->call.reader->rewrite(m) : hd_write_code(m, true);
    write_file(m, c->call.output, out.at, out.count);
    fprintf(stderr, "%u hazard%s cured\n", cured, cured == 1 ? "" : "s");
}

/* `fix` takes all but the first few. */
enum { CHECK_ONLY_OPTIONS = 3 };
static const struct argp_option options[] = {
    {"json", JSON, NULL, 0, "Write the findings to standard output as JSON"},
    {"excess", EXCESS, NULL, 0, "Also list waits and no-ops that are more than the rules need"},
    {"explain", EXPLAIN, "RULE", 0, "Describe a rule, or with 'all' list them"},
    {"include", 'I', "FOLDER", 0, "Look here too for included files (AMD)"},
    {"wave32", WAVE32, NULL, 0, "Waves have 32 lanes, whatever the file says (AMD)"},
    {"xnack", XNACK, NULL, 0, "Page faults are replayed, whatever the file says (AMD)"},
    {"no-xnack", NO_XNACK, NULL, 0, "They are not"},
    {"like-llvm", LIKE_LLVM, NULL, 0,
     "Follow LLVM where it and the hardware manual disagree (AMD)"},
    {"flat-reaches-lds", FLAT_LDS, NULL, 0, "Flat addresses may point into LDS (gfx803)"},
    {0},
};

static int run_check(int argc, char **argv)
{
    static const struct argp argp = {options, parse_option, "FILE",
                                     "Reports missing waits and delays in assembly or in a binary. "
                                     "The exit status is 3 if there are any, and 1 if an "
                                     "instruction cannot be judged."};
    check_call c = {0};
    parse_command_line(&argp, NEEDS_TARGET | TAKES_ANY_CHIP, argc, argv, &c.call);
    return with_module(&c.call, check);
}

HD_COMMAND("check", run_check, "report hazards in assembly or in a binary");

static int run_fix(int argc, char **argv)
{
    static const struct argp argp = {options + CHECK_ONLY_OPTIONS, parse_option, "FILE",
                                     "Adds the waits and delays that assembly lacks."};
    check_call c = {.call.edits_in_place = true};
    parse_command_line(&argp, NEEDS_TARGET | TAKES_ANY_CHIP | TAKES_OUTPUT, argc, argv, &c.call);
    return with_module(&c.call, fix);
}

HD_COMMAND("fix", run_fix, "cure hazards in assembly");
