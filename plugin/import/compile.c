/* hd_compile. It lies here because it reads LLVM IR, which the core links without. */
#include "heddle/compile.h"

typedef struct job {
    const hd_request *request;
    hd_bytes output;
} job;

static void compile(hd_module *m, void *data)
{
    job *j = data;
    hd_read(m, j->request->input, j->request->size, NULL);
    hd_run_passes(m, &j->request->options);
    bool stops_early = j->request->options.stop_after;
    j->output = stops_early ? hd_write_hir(m) : hd_write_code(m, j->request->assembly);
}

hd_result hd_compile(const hd_request *request)
{
    hd_module *m = hd_new_module(request->name ? request->name : "<memory>", request->target);
    job j = {request};
    if (!hd_try(m, compile, &j))
        return (hd_result){.error = m->error, .module = m};
    return (hd_result){NULL, j.output.at, j.output.count, m};
}
