/* Loading a subcommand's input file, whatever it holds. */
#include "command.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* LLVM trusts bitcode, and some damaged files crash it. Those are refused like any other. */
static _Thread_local const char *file_being_read;

static void write_error(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(EXIT_REFUSED);
}

static void handle_crash(int number)
{
    if (!file_being_read) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    write_error(file_being_read);
    write_error(": error: LLVM cannot read this file: it is damaged or nested too deeply\n");
    _exit(EXIT_REFUSED);
}

static void guard_llvm(const char *name)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
    enum { STACK_BYTES = 1 << 16 };
    static _Thread_local bool is_ready;

    file_being_read = name;
    if (is_ready)
        return;
    is_ready = true;

    /* The crash may be an overflow of the usual stack. */
    void *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack != MAP_FAILED)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL);
    for (size_t i = 0; i < HD_COUNT(crashes); i++)
        sigaction(crashes[i],
                  &(struct sigaction){.sa_handler = handle_crash, .sa_flags = SA_ONSTACK}, NULL);
}

void load_input(hd_module *m, const invocation *call)
{
    hd_input input = {.only_kernel = call->kernel, .guard = guard_llvm};
    language l = language_of(call->input);
    hd_bytes bytes = read_file(m, call->input); /* source too, for the usual message if it fails */

    hd_foreach(call->libraries, path)
        hd_push(&m->arena, input.libraries, *path);
    if (l != NOT_SOURCE)
        bytes = compile_source(m, call, l);
    if (l == OPENCL)
        hd_push(&m->arena, input.libraries, hd_maths_library());
    input.bytes = bytes.at;
    input.size = bytes.count;
#ifndef __SANITIZE_ADDRESS__
    input.leaks_llvm = call->exits_soon && input.size < 512 << 10; /* more is worth using again */
#endif
    hd_read_input(m, &input);
    if (call->kernel)
        keep_kernel(m, call->kernel);
}
