/* The heddle command: finds the subcommand and runs it. */
#include "command.h"

#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the ends of a section */
extern const hd_command *const __start_hd_commands[], *const __stop_hd_commands[];
/* NOLINTEND(bugprone-reserved-identifier) */

#define foreach_command(c)                                                                         \
    for (const hd_command *const *(c) = __start_hd_commands; (c) < __stop_hd_commands; (c)++)

static void print_usage(FILE *out)
{
    fputs("Usage: heddle COMMAND [OPTION...] FILE\n"
          "A GPU back end and pass kit for LLVM IR.\n\n",
          out);
    foreach_command(c)
        fprintf(out, "  %-10s %s\n", (*c)->name, (*c)->summary);
    fputs("\n'heddle COMMAND --help' lists a command's options.\n", out);
}

/* Page faults would take a tenth of the time. So the heap never shrinks, since arenas come and go
 * with every pass, and it asks for huge pages. Where malloc or the kernel declines, all still
 * works. */
static void prepare_heap(void)
{
    enum { HUGE_PAGE = 2 << 20, RESERVED = 256 << 20 };
    static char *volatile filler; /* up to the first huge page */

    if (!mallopt(M_TRIM_THRESHOLD, INT_MAX) || !mallopt(M_MMAP_MAX, 0) ||
        !(filler = malloc(RESERVED)))
        return;
    size_t gap = HUGE_PAGE - (uintptr_t)filler % HUGE_PAGE;
    madvise(filler + gap, RESERVED - gap, MADV_HUGEPAGE);
    char *shrunk = realloc(filler, gap);
    filler = shrunk ? shrunk : filler;
}

int main(int argc, char **argv)
{
    prepare_heap();
    argp_err_exit_status = EXIT_USAGE;

    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        puts("heddle " HEDDLE_VERSION);
        return EXIT_SUCCESS;
    }
    foreach_command(c) {
        if (strcmp(name, (*c)->name) == 0) {
            char full_name[64];
            snprintf(full_name, sizeof full_name, "heddle %s", name);
            argv[1] = full_name;
            return (*c)->run(argc - 1, argv + 1);
        }
    }
    if (*name)
        fprintf(stderr, "heddle: there is no command '%s'\n", name);
    print_usage(stderr);
    return EXIT_USAGE;
}
