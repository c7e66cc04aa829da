/* Modules, functions, and the recovery point for errors. */
#include "heddle/target.h"

#include <setjmp.h>
#include <stdlib.h>

hd_module *hd_new_module(const char *file_name, const hd_target *target)
{
    hd_arena arena = {0};
    hd_module *m = hd_new(&arena, hd_module, 1);
    m->arena = arena;
    m->target = target;
    hd_new_loc(m, hd_copy(&m->arena, file_name, strlen(file_name)), 0, 0);
    return m;
}

void hd_free_module(hd_module *m)
{
    hd_foreach(m->funcs, f)
        hd_free_func(*f);
    hd_arena_release(&m->arena);
}

hd_loc hd_new_loc(hd_module *m, const char *file, uint32_t line, uint32_t column)
{
    hd_push(&m->arena, m->places, (hd_place){file, line, column});
    return m->places.count - 1;
}

hd_func *hd_new_func(hd_module *m, const char *name)
{
    hd_func *f = hd_new(&m->arena, hd_func, 1);
    f->module = m;
    f->target = m->target;
    f->kernel.name = hd_copy(&m->arena, name, strlen(name));
    hd_push(&m->arena, m->funcs, f);
    return f;
}

void hd_free_func(hd_func *f)
{
    hd_release_scratch(f);
    hd_arena_release(&f->code);
    hd_arena_release(&f->arena);
}

void hd_release_scratch(hd_func *f)
{
    hd_arena_release(&f->scratch);
    for (unsigned i = 0; i < HD_MAX_ANALYSES; i++)
        hd_arena_release(&f->analyses[i].arena);
    f->valid_analyses = 0;
}

unsigned hd_sysval_size(hd_sysval sysval)
{
#define X(id, name, words) words,
    static const uint8_t sizes[] = {HD_SYSVALS(X)};
#undef X
    return sizes[sysval];
}

uint32_t hd_hidden_param(hd_func *f, hd_sysval sysval)
{
    hd_kernel *kernel = &f->kernel;
    hd_foreach(kernel->params, param)
        if (param->kind == HD_PARAM_HIDDEN && param->sysval == sysval)
            return param->offset;

    uint32_t size = 4 * hd_sysval_size(sysval);
    uint32_t offset = hd_align_up(kernel->param_bytes, size);
    hd_push(&f->arena, kernel->params,
            (hd_param){.kind = HD_PARAM_HIDDEN, .sysval = sysval, .offset = offset, .size = size});
    kernel->param_bytes = offset + size;
    kernel->param_align = HD_MAX(kernel->param_align, size);
    return offset;
}

bool hd_try(hd_module *m, void (*work)(hd_module *m, void *data), void *data)
{
    void *outer = m->recovery;
    jmp_buf recovery;
    m->recovery = recovery;
    if (setjmp(recovery)) {
        m->recovery = outer;
        return false;
    }
    work(m, data);
    m->recovery = outer;
    return true;
}

const char *hd_describe_loc(hd_module *m, hd_loc loc)
{
    const hd_place *place = &m->places.at[loc];
    if (place->line && place->column)
        return hd_format(&m->arena, "%s:%u:%u", place->file, place->line, place->column);
    return place->line ? hd_format(&m->arena, "%s:%u", place->file, place->line) : place->file;
}

void hd_fail(hd_module *m, hd_loc loc, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *cause = hd_vformat(&m->arena, format, args);
    va_end(args);
    m->error = hd_format(&m->arena, "%s: error: %s", hd_describe_loc(m, loc), cause);
    hd_fail_again(m);
}

void hd_fail_again(hd_module *m)
{
    if (!m->recovery) {
        fprintf(stderr, "%s (outside hd_try)\n", m->error);
        abort();
    }
    longjmp(m->recovery, 1);
}

void hd_fail_at(const hd_func *f, const hd_instr *I, const char *format, ...)
{
    hd_module *m = f->module;
    va_list args;
    va_start(args, format);
    const char *cause = hd_vformat(&m->arena, format, args);
    va_end(args);

    char context[400] = "";
    if (I) {
        FILE *out = fmemopen(context, sizeof context - 1, "w");
        fputs("\n  ", out);
        if (I->block) {
            hd_print_block_name(out, I->block);
            fputs(": ", out);
        }
        hd_print_instr(out, f, I);
        fclose(out);
    }
    hd_loc loc = I && I->loc ? I->loc : f->kernel.loc;
    hd_fail(m, loc, "in kernel %s: %s%s", f->kernel.name, cause, context);
}
