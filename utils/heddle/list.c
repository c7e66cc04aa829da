/* heddle passes, heddle targets: what exists. */
#include "command.h"

#include <stdlib.h>

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    invocation *call = state->input;
    switch (key) {
    case 'l': load_passes(call, arg); return 0;
    case 't':
        call->chip = arg;
        parse_target(state, call);
        return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(**(const char *const *const *)a, **(const char *const *const *)b);
}

/* Passes and targets both start with their name. */
static void *sorted(hd_arena *arena, const void *list, size_t count)
{
    void *copy = hd_copy(arena, list, count * sizeof(void *));
    qsort(copy, count, sizeof(void *), by_name);
    return copy;
}

static void print_pass(const hd_pass *pass)
{
    unsigned stages = pass->stages ? pass->stages : HD_AT_SSA;
    char letters[] = "gsaf"; /* generic, selected, allocated, final */
    for (hd_stage stage = HD_GENERIC; stage <= HD_FINAL; stage++)
        if (!(stages >> stage & 1))
            letters[stage] = '-';
    printf("%-20s %s %c %s\n", pass->name, letters, pass->required ? '*' : ' ',
           pass->summary ? pass->summary : "");
}

static int list_passes(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"target", 't', "GPU", 0, "List this GPU's default pipeline, in order"},
        {"load", 'l', "PASS.so", 0, "List the passes of a shared object too"},
        {0},
    };
    static const struct argp argp = {
        options, parse_option, NULL,
        "Lists the passes, each with the stages that it takes (generic, selected, allocated, "
        "final). A star marks those that cannot be disabled."};
    invocation call = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &call);

    if (call.target) {
        hd_strings names = hd_default_pipeline(&call.arena, call.target);
        hd_foreach(names, name)
            print_pass(hd_find_pass(&call.options, *name));
    } else {
        size_t count;
        const hd_pass *const *passes = hd_builtin_passes(&count);
        passes = sorted(&call.arena, passes, count);
        for (size_t i = 0; i < count; i++)
            print_pass(passes[i]);
    }
    hd_foreach(call.options.extra_passes, pass)
        print_pass(*pass);
    hd_arena_release(&call.arena);
    return EXIT_SUCCESS;
}

HD_COMMAND("passes", list_passes, "list the passes");

static int list_targets(int argc, char **argv)
{
    argp_parse(&(struct argp){.doc = "Lists the GPUs, each with its lanes in a wave."}, argc, argv,
               0, NULL, NULL);
    hd_arena arena = {0};
    size_t count;
    const hd_target *const *targets = hd_all_targets(&count);
    targets = sorted(&arena, targets, count);
    for (size_t i = 0; i < count; i++) {
        const hd_target *target = targets[i];
        printf("%-8s %u%-6s %s\n", target->name, target->wave_size,
               target->wave64 && target->wave64 != target ? " or 64" : "", target->description);
    }
    hd_arena_release(&arena);
    return EXIT_SUCCESS;
}

HD_COMMAND("targets", list_targets, "list the GPUs");
