/* heddle explore: one page with the IR after each pass. pages/explore.js shows what is gathered
 * here. */
#include "heddle/hazards.h"
#include "heddle/liveness.h"
#include "page.h"

#include <stdlib.h>

typedef struct explorer {
    invocation call;
    hd_module *m;
    json_t *kernels, *texts;
    hd_names text_numbers;     /* most lines outlive many passes, so each is stored once */
    uint32_t current;          /* the function that passes are running on */
    hd_vec(hd_hazard) hazards; /* cured by the pass that is running */
    FILE *line;
    char *line_text;
    size_t line_size;
} explorer;

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    if (key != 'k')
        return ARGP_ERR_UNKNOWN;
    ((invocation *)state->input)->kernel = arg;
    return 0;
}

/* What has been written to `line` since the last call. */
static const char *take_line(explorer *e)
{
    fputc(0, e->line);
    fflush(e->line);
    fseek(e->line, 0, SEEK_SET);
    return e->line_text;
}

static void add_line(explorer *e, json_t *lines)
{
    const char *text = take_line(e);
    size_t length = strlen(text);
    uint32_t *number =
        hd_name_slot(&e->m->arena, &e->text_numbers, hd_copy(&e->m->arena, text, length), length);
    if (!*number) {
        json_array_append_new(e->texts, json_text(text));
        *number = json_array_size(e->texts);
    }
    json_array_append_new(lines, json_integer(*number - 1));
}

static json_t *describe_block(explorer *e, hd_block *B, size_t line, const uint32_t *order)
{
    const hd_dominance *dom = hd_get_dominance(B->func, HD_WAVE_GRAPH);
    const hd_block *idom = dom->idom[B->index];
    json_t *succs = json_array();
    hd_foreach_succ(B, HD_WAVE_GRAPH, S)
        json_array_append_new(succs, json_integer(S->index));
    hd_print_block_name(e->line, B);
    return json_pack("{so si so si si si si sb}", "name", json_text(take_line(e)), "line",
                     (int)line, "succs", succs, "idom", idom ? (int)idom->index : -1, "pre",
                     dom->pre[B->index], "post", dom->post[B->index], "order", order[B->index],
                     "diverges", hd_block_diverges(B));
}

/* Final code is in the vendor's syntax, but for branches, whose offsets are not yet known. */
static void print_instr(FILE *out, const hd_func *f, const hd_instr *I)
{
    if (f->stage == HD_FINAL && !I->target)
        f->target->print(out, f, I);
    else
        hd_print_instr(out, f, I);
}

/* Also leaves each instruction's line in its `position`. */
static void describe_code(explorer *e, hd_func *f, json_t *step)
{
    json_t *lines = json_array(), *blocks = json_array(), *divergent = json_array();
    const hd_uniformity *u = f->stage == HD_GENERIC ? hd_get_uniformity(f) : NULL;
    const hd_blocks *reachable = &hd_get_dominance(f, HD_WAVE_GRAPH)->order;
    uint32_t *order = hd_new(&f->scratch, uint32_t, f->blocks.count);
    for (uint32_t i = 0; i < reachable->count; i++)
        order[reachable->at[i]->index] = i;

    hd_foreach_block(f, B) {
        json_array_append_new(blocks, describe_block(e, B, json_array_size(lines), order));
        hd_print_block_name(e->line, B);
        fputc(':', e->line);
        add_line(e, lines);
        hd_foreach_in_block(B, I) {
            I->position = json_array_size(lines);
            if ((u && I->num_dsts && hd_is_divergent(u, I->dst[0])) ||
                (!I->next && hd_block_diverges(B)))
                json_array_append_new(divergent, json_integer(I->position));
            fputs("  ", e->line);
            print_instr(e->line, f, I);
            add_line(e, lines);
        }
    }
    json_object_set_new(step, "lines", lines);
    json_object_set_new(step, "blocks", blocks);
    json_object_set_new(step, "divergent", divergent);
}

/* For each line, the per-lane and the uniform registers that are live after it. */
static json_t *describe_pressure(hd_func *f)
{
    const hd_liveness *live = hd_get_liveness(f);
    json_t *files = json_array();
    for (hd_file file = HD_FILE_LANE; file <= HD_FILE_UNIFORM; file++) {
        const uint32_t *pressure = hd_pressure(live, file, &f->scratch);
        json_t *lines = json_array();
        hd_foreach_block(f, B) {
            uint32_t position = live->block_start[B->index];
            json_array_append_new(lines, json_integer(pressure[position]));
            hd_foreach_in_block(B, I) {
                position += 2;
                json_array_append_new(lines, json_integer(pressure[position]));
            }
        }
        json_array_append_new(files, lines);
    }
    return files;
}

static json_t *describe_hazards(explorer *e)
{
    json_t *list = json_array();
    hd_foreach(e->hazards, h)
        json_array_append_new(
            list, json_pack("{ss ss? si si sb si si}", "rule", h->rule, "explanation",
                            h->explanation, "consumer", h->consumer->position, "producer",
                            (h->producer ? h->producer : h->consumer)->position, "counter",
                            h->on_counter, "found", h->found, "needed", h->needed));
    e->hazards.count = 0;
    return list;
}

static void add_step(explorer *e, hd_func *f, json_t *steps, const char *name, bool changed)
{
    json_t *step = json_pack("{so ss}", "pass", json_text(name), "stage", hd_stage_name(f->stage));
    json_array_append_new(steps, step);
    if (!changed)
        return;
    describe_code(e, f, step);
    json_object_set_new(step, "hazards", describe_hazards(e));
    if (f->stage == HD_SELECTED)
        json_object_set_new(step, "pressure", describe_pressure(f));
}

static void note_hazard(const hd_hazard *hazard, void *data)
{
    explorer *e = data;
    hd_push(&e->m->arena, e->hazards, *hazard);
}

static void note_pass(hd_func *f, const hd_pass *pass, bool changed, void *data)
{
    explorer *e = data;
    while (e->m->funcs.at[e->current] != f)
        e->current++;
    add_step(e, f, json_object_get(json_array_get(e->kernels, e->current), "steps"), pass->name,
             changed);
}

static void explore(hd_module *m, void *data)
{
    explorer *e = data;
    e->m = m;
    load_input(m, &e->call);
    if (!m->funcs.count)
        hd_fail(m, 0, "there is no kernel");
    hd_foreach(m->funcs, f) {
        json_t *steps = json_array();
        json_array_append_new(
            e->kernels, json_pack("{so so}", "name", json_text((*f)->kernel.name), "steps", steps));
        add_step(e, *f, steps, "import", true);
    }

    hd_options *options = &e->call.options;
    options->observe = note_pass;
    options->tuning.on_hazard = note_hazard;
    options->observer_data = options->tuning.on_hazard_data = e;
    hd_run_passes(m, options);
    write_page(m, e->call.output, EXPLORE_PAGE,
               json_pack("{so ss sO sO}", "file", json_text(m->places.at[0].file), "target",
                         m->target->name, "kernels", e->kernels, "texts", e->texts));
}

static int run_explore(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"kernel", 'k', "NAME", 0, "Show only this kernel"},
        {0},
    };
    static const struct argp argp = {
        options, parse_option, "FILE",
        "Writes one self-contained HTML page: the IR after each pass and what changed, the control "
        "flow, register pressure, and each hazard that was cured."};
    explorer e = {0};
    parse_command_line(&argp, NEEDS_TARGET | TAKES_OUTPUT | TAKES_PIPELINE, argc, argv, &e.call);
    e.kernels = json_array();
    e.texts = json_array();
    e.line = open_memstream(&e.line_text, &e.line_size);
    int status = with_module(&e.call, explore);
    fclose(e.line);
    free(e.line_text);
    json_decref(e.kernels);
    json_decref(e.texts);
    return status;
}

HD_COMMAND("explore", run_explore, "write a page that shows every pass");
