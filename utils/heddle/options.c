/* The part of the command line that several subcommands share. */
#include "heddle/options.h"
#include "command.h"

#include <stdlib.h>

/* The pass manager's options take the keys from FIRST_PASS_OPTION on, in their order. */
enum { WAVE64 = 0x1000, LINK, CLANG_ARG, FIRST_PASS_OPTION };

static const struct argp_option target_options[] = {
    {"target", 't', "GPU", 0, "The GPU, such as gfx1100"},
    {"wave64", WAVE64, NULL, 0, "Use waves of 64 lanes, where there is a choice"},
    {0},
};

static const struct argp_option output_options[] = {
    {"output", 'o', "FILE", 0, "Where to write; - or nothing is standard output"},
    {0},
};

static const struct argp_option input_options[] = {
    {"link", LINK, "FILE", 0, "Take undefined functions from this LLVM module, such as libclc"},
    {"define", 'D', "NAME[=VALUE]", 0, "Define a macro in a .cl, .cu or .hip file"},
    {"include-dir", 'I', "DIR", 0, "Look for its headers here too"},
    {"clang-arg", CLANG_ARG, "WORD", 0, "Add a word to clang's command line"},
    {"verbose", 'v', NULL, 0, "Show clang's command line"},
    {0},
};

static void reject_if(const struct argp_state *state, const char *error)
{
    if (error)
        argp_error(state, "%s", error);
}

uint64_t parse_number(const struct argp_state *state, const char *text, uint64_t min, uint64_t max)
{
    invocation *call = state->input;
    uint64_t number;
    reject_if(state, hd_parse_number(&call->arena, text, min, max, &number));
    return number;
}

const char *parse_path(const struct argp_state *state, const char *text)
{
    if (!*text)
        argp_error(state, "the name of a file or a folder is empty");
    return text;
}

void parse_target(const struct argp_state *state, invocation *call)
{
    reject_if(state, hd_choose_target(&call->arena, call->chip, call->wave64, &call->target));
}

void load_passes(invocation *call, const char *path)
{
    const char *error = hd_load_passes(&call->arena, &call->options, path);
    if (error) {
        fprintf(stderr, "%s: error: %s\n", path, error);
        exit(EXIT_REFUSED);
    }
    hd_push(&call->arena, call->other_inputs, path);
}

static error_t parse_shared(int key, char *arg, struct argp_state *state)
{
    invocation *call = state->input;
    hd_arena *arena = &call->arena;
    switch (key) {
    case 't': call->chip = arg; break;
    case WAVE64: call->wave64 = true; break;
    case 'o': call->output = parse_path(state, arg); break;
    case LINK:
        hd_push(arena, call->libraries, arg);
        hd_push(arena, call->other_inputs, arg);
        break;
    case CLANG_ARG: hd_push(arena, call->clang_args, arg); break;
    case 'D':
    case 'I': hd_push(arena, call->clang_args, hd_format(arena, "-%c%s", key, arg)); break;
    case 'v': call->verbose = true; break;
    case ARGP_KEY_ARG:
        if (call->input)
            return ARGP_ERR_UNKNOWN;
        call->input = parse_path(state, arg);
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* ---- The pass manager's options ---- */

static const struct argp_option *list_pass_options(hd_arena *arena)
{
    size_t count;
    const hd_option *all = hd_all_options(&count);
    struct argp_option *list = hd_new(arena, struct argp_option, count + 1);
    for (int i = 0; i < (int)count; i++)
        list[i] =
            (struct argp_option){all[i].name, FIRST_PASS_OPTION + i, all[i].value, 0, all[i].help};
    return list;
}

static error_t parse_pass_option(int key, char *arg, struct argp_state *state)
{
    invocation *call = state->input;
    size_t count, index = key - FIRST_PASS_OPTION;
    const hd_option *all = hd_all_options(&count);
    if (index >= count)
        return ARGP_ERR_UNKNOWN;

    /* A file that does not load is refused input, and not wrong usage. */
    if (strcmp(all[index].name, "load") == 0)
        load_passes(call, arg);
    else
        reject_if(state, hd_set_option(&call->arena, &call->options, all[index].name, arg));
    return 0;
}

/* ---- The line as a whole ---- */

typedef struct command_line {
    invocation *call;
    unsigned groups, num_children;
} command_line;

static void check_whole(const struct argp_state *state, invocation *call, unsigned groups)
{
    call->reader = call->chip && groups & TAKES_ANY_CHIP ? hd_find_reader(call->chip) : NULL;
    if (call->chip && !call->reader)
        parse_target(state, call);
    if (!call->input)
        argp_error(state, "no input file");
    if (!call->chip && (groups & NEEDS_TARGET || call->wave64))
        argp_error(state, "no target: name one with -t");

    /* Without -t the input may still name a target, and so decide the pipeline. */
    if (groups & TAKES_PIPELINE && (call->target || call->options.passes))
        reject_if(state, hd_check_options(&call->arena, &call->options, call->target));
}

static error_t parse_whole(int key, char *arg, struct argp_state *state)
{
    const command_line *line = state->input;
    if (key == ARGP_KEY_INIT)
        for (unsigned i = 0; i < line->num_children; i++)
            state->child_inputs[i] = line->call;
    else if (key == ARGP_KEY_END)
        check_whole(state, line->call, line->groups);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

void parse_command_line(const struct argp *own, unsigned groups, int argc, char **argv,
                        invocation *call)
{
    const struct argp target = {target_options, parse_shared};
    const struct argp output = {output_options, parse_shared};
    const struct argp passes = {list_pass_options(&call->arena), parse_pass_option};
    const struct argp input = {input_options, parse_shared};

    struct argp_child children[6] = {{own}, {&target}};
    command_line line = {call, groups, 2};
    if (groups & TAKES_OUTPUT)
        children[line.num_children++] = (struct argp_child){&output};
    if (groups & TAKES_PIPELINE) {
        children[line.num_children++] = (struct argp_child){&passes, 0, "Passes:", 1};
        children[line.num_children++] = (struct argp_child){&input, 0, "Input:", 2};
    }
    argp_parse(&(struct argp){.parser = parse_whole, .children = children}, argc, argv, 0, NULL,
               &line);
}
