/* What happens around every subcommand's work: its module, its failure and its exit status. */
#include "command.h"

#include <sys/stat.h>

typedef struct job {
    invocation *call;
    void (*work)(hd_module *m, void *call);
} job;

static void protect_input(hd_module *m, const char *input, const struct stat *output)
{
    struct stat file;
    if (!is_standard(input) && stat(input, &file) == 0 && file.st_dev == output->st_dev &&
        file.st_ino == output->st_ino)
        hd_fail(m, hd_new_loc(m, input, 0, 0), "the output would overwrite this file");
}

void protect_inputs(hd_module *m, const invocation *call)
{
    struct stat output;
    if (is_standard(call->output) || stat(call->output, &output) || !S_ISREG(output.st_mode))
        return;
    if (!call->edits_in_place)
        protect_input(m, call->input, &output);
    hd_foreach(call->other_inputs, path)
        protect_input(m, *path, &output);
}

static void do_job(hd_module *m, void *data)
{
    const job *j = data;
    protect_inputs(m, j->call);
    j->work(m, j->call);
    flush_output(m);
}

int with_module(invocation *call, void (*work)(hd_module *m, void *call))
{
    hd_module *m = hd_new_module(is_standard(call->input) ? "<stdin>" : call->input, call->target);
    if (!hd_try(m, do_job, &(job){call, work})) {
        fflush(stdout);
        fprintf(stderr, "%s\n", m->error);
        call->status = EXIT_REFUSED;
    }
    hd_free_module(m);
    hd_arena_release(&call->arena);
    return call->status;
}
