/* heddle-runner: `heddle run` for ready binaries, without LLVM.
 *
 * With no arguments it takes one launch from each line of standard input, as words parted by tabs,
 * and answers each with a line that holds its exit status. That spares a GPU's start-up. */
#include "../heddle/command.h"

#include <stdlib.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name; `run` is the only command */
extern const hd_command *const __start_hd_commands[];

/* It stands in for input.c, which needs LLVM. */
void load_input(hd_module *m, const invocation *call)
{
    hd_bytes file = read_file(m, call->input);
    if (!m->target || !m->target->read_binary(m, file.at, file.count))
        hd_fail(m, 0, "heddle-runner takes what `heddle compile` wrote, and its target with -t");
    if (call->kernel)
        keep_kernel(m, call->kernel);
}

static int run_line(char *name, char *line)
{
    hd_arena arena = {0};
    hd_vec(char *) words = {0};
    hd_push(&arena, words, name);
    line[strcspn(line, "\r\n")] = 0;
    while (line)
        hd_push(&arena, words, strsep(&line, "\t"));
    hd_reserve(&arena, words, words.count + 1);
    int status = __start_hd_commands[0]->run((int)words.count, words.at);
    hd_arena_release(&arena);
    return status;
}

int main(int argc, char **argv)
{
    argp_err_exit_status = EXIT_USAGE;
    if (argc > 1)
        return __start_hd_commands[0]->run(argc, argv);

    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0; fflush(stdout))
        printf("%d\n", run_line(argv[0], line));
    free(line);
    return EXIT_SUCCESS;
}
