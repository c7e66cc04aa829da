/* heddle dot: a kernel's graphs for Graphviz. */
#include "command.h"
#include "heddle/dependence.h"

typedef enum graph_kind { CONTROL_FLOW, DOMINATORS, DEPENDENCES } graph_kind;

typedef struct dot_call {
    invocation call;
    graph_kind kind;
    FILE *out;
    FILE *label; /* leads to `out`, through write_escaped */
} dot_call;

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const kinds[] = {"cfg", "dominators", "dependences"};
    dot_call *d = state->input;
    switch (key) {
    case 'k': d->call.kernel = arg; return 0;
    case 'p': d->call.options.passes = arg; return 0;
    case 'g':
        for (d->kind = 0; d->kind < HD_COUNT(kinds); d->kind++)
            if (strcmp(arg, kinds[d->kind]) == 0)
                return 0;
        argp_error(state, "the graphs are cfg, dominators and dependences");
        return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

/* Whatever is written to the stream arrives as text inside a quoted label, its lines flush left. */
static ssize_t write_escaped(void *call, const char *text, size_t size)
{
    FILE *out = ((dot_call *)call)->out;
    for (const char *c = text; c < text + size; c++) {
        switch (*c) {
        case '\n': fputs("\\l", out); break;
        case '"': fputs("\\\"", out); break;
        case '\\': fputs("\\\\", out); break;
        case '&': fputs("&amp;", out); break;
        default: fputc(*c, out);
        }
    }
    return (ssize_t)size;
}

typedef struct drawing {
    FILE *out, *label;
    hd_func *f;
    uint32_t number; /* of the function, to keep nodes apart */
} drawing;

static void draw_block(const drawing *d, const hd_block *B, bool with_code)
{
    fprintf(d->out, "    b%u_%u [label=\"", d->number, B->index);
    hd_print_block_name(d->label, B);
    if (with_code) {
        fputs(":\n", d->label);
        hd_foreach_in_block(B, I) {
            fputs("  ", d->label);
            hd_print_instr(d->label, d->f, I);
            fputc('\n', d->label);
        }
    }
    fputs("\"]\n", d->out);
}

static void draw_edge(const drawing *d, const hd_block *from, const hd_block *to, const char *style)
{
    fprintf(d->out, "    b%u_%u -> b%u_%u%s\n", d->number, from->index, d->number, to->index,
            style);
}

static void draw_control_flow(const drawing *d)
{
    hd_foreach_block(d->f, B) {
        draw_block(d, B, true);
        hd_foreach_succ(B, HD_WAVE_GRAPH, S)
            draw_edge(d, B, S, hd_block_diverges(B) ? " [color=darkorange]" : "");
        if (d->f->has_wave_graph)
            hd_foreach_succ(B, HD_LANE_GRAPH, S)
                draw_edge(d, B, S, " [style=dashed color=blue]");
    }
}

static void draw_dominators(const drawing *d)
{
    const hd_dominance *dom = hd_get_dominance(d->f, HD_WAVE_GRAPH);
    hd_foreach_block(d->f, B) {
        draw_block(d, B, false);
        if (dom->idom[B->index])
            draw_edge(d, dom->idom[B->index], B, "");
    }
}

static void draw_dependences(const drawing *d)
{
    static const char *const styles[] = {
        [HD_ON_RESULT] = "solid", [HD_ON_REGISTER] = "dashed", [HD_ON_MEMORY] = "dotted"};
    if (d->f->stage == HD_GENERIC)
        hd_fail_at(d->f, NULL, "dependences are known from selection on, which needs -t");
    const hd_dependences graph = hd_find_dependences(d->f, &d->f->scratch);
    hd_foreach_block(d->f, B) {
        fprintf(d->out, "    subgraph cluster_%u_%u {\n      label=\"", d->number, B->index);
        hd_print_block_name(d->label, B);
        fputs("\"\n", d->out);
        for (uint32_t n = graph.first_node[B->index]; n < graph.first_node[B->index + 1]; n++) {
            fprintf(d->out, "      i%u_%u [%slabel=\"", d->number, n,
                    graph.nodes[n].is_fixed ? "style=bold " : "");
            hd_print_instr(d->label, d->f, graph.nodes[n].I);
            fputs("\"]\n", d->out);
            hd_foreach_dependence(&graph, n, edge)
                fprintf(d->out, "      i%u_%u -> i%u_%u [label=%u style=%s]\n", d->number, edge->on,
                        d->number, n, edge->latency, styles[edge->kind]);
        }
        fputs("    }\n", d->out);
    }
}

static void draw_all(FILE *out, hd_module *m, void *data)
{
    static void (*const drawers[])(const drawing *) = {draw_control_flow, draw_dominators,
                                                       draw_dependences};
    dot_call *call = data;
    call->out = out;
    drawing d = {out, call->label};
    fputs("digraph heddle {\n  node [shape=box fontname=monospace]\n", out);
    for (; d.number < m->funcs.count; d.number++) {
        d.f = m->funcs.at[d.number];
        fprintf(out, "  subgraph cluster_%u {\n    label=\"", d.number);
        fputs(d.f->kernel.name, d.label);
        fputs("\"\n", out);
        drawers[call->kind](&d);
        fputs("  }\n", out);
    }
    fputs("}\n", out);
}

static void draw(hd_module *m, void *data)
{
    dot_call *call = data;
    load_input(m, &call->call);
    hd_run_passes(m, &call->call.options);
    write_text_file(m, call->call.output, draw_all, call);
}

static int run_dot(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"graph", 'g', "KIND", 0, "cfg (the default), dominators, or dependences within blocks"},
        {"kernel", 'k', "NAME", 0, "Draw only this kernel"},
        {"passes", 'p', "A,B,...", 0, "Run just these passes first, not the default pipeline"},
        {0},
    };
    static const struct argp argp = {options, parse_option, "FILE",
                                     "Writes a graph of each kernel in Graphviz's dot language. "
                                     "--stop-after chooses the point in the pipeline."};
    dot_call d = {0};
    parse_command_line(&argp, TAKES_OUTPUT | TAKES_PIPELINE, argc, argv, &d.call);
    d.label = fopencookie(&d, "w", (cookie_io_functions_t){.write = write_escaped});
    setvbuf(d.label, NULL, _IONBF, 0);
    const int status = with_module(&d.call, draw);
    fclose(d.label);
    return status;
}

HD_COMMAND("dot", run_dot, "draw a kernel's graphs");
