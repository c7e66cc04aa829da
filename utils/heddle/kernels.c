/* Choosing a kernel of a module. */
#include "command.h"

enum { MAX_LISTED = 20 };

/* For a message. */
static const char *list_kernels(hd_module *m)
{
    const char *names = "";
    for (uint32_t i = 0; i < HD_MIN(m->funcs.count, MAX_LISTED); i++)
        names = hd_format(&m->arena, "%s%s%s", names, i ? ", " : "", m->funcs.at[i]->kernel.name);
    return m->funcs.count > MAX_LISTED ? hd_format(&m->arena, "%s, ...", names) : names;
}

/* By its symbol, or by its name in C++ if no other kernel has that. */
static uint32_t find_kernel(hd_module *m, const char *name)
{
    uint32_t found = 0, matches = 0;
    for (uint32_t i = 0; i < m->funcs.count; i++) {
        const char *symbol = m->funcs.at[i]->kernel.name;
        if (strcmp(symbol, name) == 0)
            return i;
        if (hd_is_mangled_name(symbol, name)) {
            found = i;
            matches++;
        }
    }
    if (matches != 1)
        hd_fail(m, 0, "there is %s kernel %s; there is %s", matches ? "more than one" : "no", name,
                list_kernels(m));
    return found;
}

static void require_kernels(hd_module *m)
{
    if (!m->funcs.count)
        hd_fail(m, 0, "there is no kernel");
}

void keep_kernel(hd_module *m, const char *name)
{
    require_kernels(m);
    uint32_t index = find_kernel(m, name);
    hd_func *f = m->funcs.at[index];
    m->funcs.at[index] = m->funcs.at[0];
    m->funcs.at[0] = f;

    /* Decoded kernels stay, because one may call another. */
    while (m->funcs.count > 1 && f->stage != HD_FINAL)
        hd_free_func(hd_pop(m->funcs));
}

hd_func *only_kernel(hd_module *m)
{
    require_kernels(m);
    if (m->funcs.count > 1)
        hd_fail(m, 0, "choose a kernel with -k: there is %s", list_kernels(m));
    return m->funcs.at[0];
}
