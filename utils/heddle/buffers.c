/* The buffers of a launch: read from files before it, printed and written to files after it. */
#include "run.h"

enum { PER_LINE = 16 };

void load_arguments(hd_module *m, run_call *c)
{
    hd_arg *args = hd_new(&m->arena, hd_arg, c->arguments.count);
    c->launch.args = args;
    c->launch.num_args = c->arguments.count;
    hd_foreach(c->arguments, a) {
        if (a->path) {
            hd_bytes bytes = read_file(m, a->path);
            a->arg = (hd_arg){HD_ARG_BUFFER, bytes.at, bytes.count};
            read_npy(m, a);
        }
        *args++ = a->arg;
    }
}

element shown_type(const argument *a)
{
    if (a->shown_as.kind)
        return a->shown_as;
    return a->type.kind ? a->type : (element){'x', a->arg.size % 4 ? 1 : 4};
}

static void print_buffer(unsigned n, const argument *a)
{
    element type = shown_type(a);
    size_t count = a->arg.size / type.size;
    for (size_t i = 0; i < count; i++) {
        char text[ELEMENT_TEXT];
        if (i % PER_LINE == 0)
            printf("arg%u[%zu]:", n, i);
        printf(" %s", show_element(type, element_bits(type, a->arg.data + i * type.size), text));
        if (i % PER_LINE == PER_LINE - 1 || i == count - 1)
            putchar('\n');
    }
}

static void save_buffer(hd_module *m, const run_call *c, unsigned n, const argument *a)
{
    write_file(m, hd_format(&m->arena, "%s/arg%u.bin", c->out, n), a->arg.data, a->arg.size);
    if (c->npy || a->npy_header.count) {
        hd_bytes npy = write_npy(&m->arena, a);
        write_file(m, hd_format(&m->arena, "%s/arg%u.npy", c->out, n), npy.at, npy.count);
    }
}

void write_results(hd_module *m, const run_call *c)
{
    if (c->out)
        make_folders(m, c->out);
    for (unsigned n = 0; n < c->arguments.count; n++) {
        const argument *a = &c->arguments.at[n];
        if (a->printed)
            print_buffer(n, a);
        if (c->out && a->arg.kind == HD_ARG_BUFFER)
            save_buffer(m, c, n, a);
    }
}
