/* One module from a host, through heddle, and back as bytes or a message. */
#include "host.h"
#include "heddle/options.h"

#include <llvm-c/Core.h>

typedef struct work {
    const hd_job *job;
    LLVMModuleRef source;
    hd_bytes output;
} work;

static void refuse_if(hd_module *m, const char *error)
{
    if (error)
        hd_fail(m, 0, "%s", error);
}

/* Sets the module's target, and the options that follow its name. */
static void read_words(hd_module *m, const char *words, hd_options *options)
{
    char *rest = hd_format(&m->arena, "%s", words);
    const char *chip = strsep(&rest, ";");
    bool wave64 = false;
    while (rest) {
        char *value = strsep(&rest, ";");
        const char *name = strsep(&value, "=");
        if (!value && strcmp(name, "wave64") == 0)
            wave64 = true;
        else if (value || *name)
            refuse_if(m, hd_set_option(&m->arena, options, name, value));
    }
    refuse_if(m, hd_choose_target(&m->arena, chip, wave64, &m->target));
    refuse_if(m, hd_check_options(&m->arena, options, m->target));
}

static void compile(hd_module *m, void *data)
{
    work *w = data;
    hd_options options = {.passes = w->job->passes};
    read_words(m, w->job->target, &options);
    m->relocatable = true;
    hd_import_module(m, w->source);
    hd_run_passes(m, &options);
    w->output =
        options.passes || options.stop_after ? hd_write_hir(m) : hd_write_code(m, w->job->assembly);
}

/* The host says "error:" itself. */
static const char *without_severity(hd_module *m)
{
    const char *severity = strstr(m->error, ": error: ");
    return hd_format(&m->arena, "%.*s%s", (int)(severity - m->error), m->error,
                     severity + strlen(": error"));
}

void hd_run_job(const hd_job *job, LLVMModuleRef source)
{
    size_t length;
    hd_module *m = hd_new_module(LLVMGetModuleIdentifier(source, &length), NULL);
    work w = {job, source};

    bool done = hd_try(m, compile, &w);
    const char *bytes = done ? (const char *)w.output.at : without_severity(m);
    fflush(stdout); /* what printing passes wrote comes first */
    job->deliver(job->host, !done, bytes, done ? w.output.count : strlen(bytes));
    hd_free_module(m);
}
