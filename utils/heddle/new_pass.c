/* heddle new-pass: a project with a small working pass and its test. */
#include "command.h"

#include <ctype.h>

EMBED(pass_template, "template/pass.c");
EMBED(project_template, "template/project.cmake");
EMBED(test_template, "template/test.hir");

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    invocation *call = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the pass");
    if (key != ARGP_KEY_ARG || call->input)
        return ARGP_ERR_UNKNOWN;

    bool valid = isalpha((unsigned char)*arg);
    for (const char *c = arg; *c; c++)
        valid &= isalnum((unsigned char)*c) || *c == '-' || *c == '_';
    if (!valid)
        argp_error(state, "a name starts with a letter, and holds letters, digits, '-' and '_'");
    if (hd_find_pass(&call->options, arg))
        argp_error(state, "there is a built-in pass '%s' already", arg);
    call->input = arg;
    return 0;
}

static const char *substitute(hd_arena *arena, const char *text, const char *mark,
                              const char *value)
{
    const char *done = "";
    for (const char *at; (at = strstr(text, mark)); text = at + strlen(mark))
        done = hd_format(arena, "%s%.*s%s", done, (int)(at - text), text, value);
    return hd_format(arena, "%s%s", done, text);
}

static void create(hd_module *m, void *data)
{
    const char *name = ((const invocation *)data)->input;
    hd_arena *arena = &m->arena;
    const char *prefix = install_prefix(m);

    const struct {
        const char *path, *text;
    } files[] = {
        {"@NAME@/CMakeLists.txt", project_template},
        {"@NAME@/@NAME@.c", pass_template},
        {"@NAME@/test/@NAME@.hir", test_template},
    };
    make_new_folder(m, name);
    make_new_folder(m, hd_format(arena, "%s/test", name));
    for (size_t i = 0; i < HD_COUNT(files); i++) {
        const char *text = substitute(arena, files[i].text, "@NAME@", name);
        text = substitute(arena, text, "@PREFIX@", prefix);
        write_file(m, substitute(arena, files[i].path, "@NAME@", name), text, strlen(text));
    }
    fputs(substitute(arena,
                     "Made @NAME@/@NAME@.c and its test. Next:\n"
                     "  cmake -S @NAME@ -B @NAME@/build -G Ninja\n"
                     "  cmake --build @NAME@/build --target check\n"
                     "  heddle compile FILE -t GPU -S --load @NAME@/build/@NAME@.so "
                     "--insert @NAME@:after=opt-if\n",
                     "@NAME@", name),
          stdout);
}

static int run_new_pass(int argc, char **argv)
{
    static const struct argp argp = {
        NULL, parse_option, "NAME",
        "Makes ./NAME, a CMake project that builds NAME.so and tests it with lit."};
    invocation call = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &call);
    return with_module(&call, create);
}

HD_COMMAND("new-pass", run_new_pass, "start a pass of your own");
