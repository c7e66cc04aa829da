/* A module as the bytes of an output file. */
#include "heddle/compile.h"

#include <stdio_ext.h>
#include <stdlib.h>

typedef struct capture {
    FILE *out;
    hd_printer *print;
    void *data;
} capture;

static void print_captured(hd_module *m, void *data)
{
    const capture *c = data;
    c->print(c->out, m, c->data);
}

hd_bytes hd_capture(hd_module *m, hd_printer *print, void *data)
{
    char *text = NULL;
    size_t length = 0;
    capture c = {open_memstream(&text, &length), print, data};
    if (!c.out)
        hd_fail(m, 0, "out of memory");
    __fsetlocking(c.out, FSETLOCKING_BYCALLER);
    bool printed = hd_try(m, print_captured, &c);
    fclose(c.out);
    hd_bytes bytes = {hd_copy(&m->arena, text, length), length, length + 1};
    free(text);
    if (!printed)
        hd_fail_again(m);
    return bytes;
}

static void print_assembly(FILE *out, hd_module *m, void *data)
{
    m->target->write_text(out, m);
}

static void print_hir(FILE *out, hd_module *m, void *data)
{
    hd_print_module(out, m);
}

hd_bytes hd_write_hir(hd_module *m)
{
    return hd_capture(m, print_hir, NULL);
}

hd_bytes hd_write_code(hd_module *m, bool assembly)
{
    if (!m->target)
        hd_fail(m, 0, "there is no target to write code for");
    hd_foreach(m->funcs, f)
        if ((*f)->stage != HD_FINAL)
            hd_fail_at(*f, NULL, "the passes did not reach the final stage");
    return assembly ? hd_capture(m, print_assembly, NULL) : m->target->write_binary(m);
}
