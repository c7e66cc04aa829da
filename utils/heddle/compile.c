/* heddle compile: IR to assembly or to a loadable file. */
#include "command.h"

#include <unistd.h>

typedef struct compile_call {
    invocation call;
    bool assembly;
} compile_call;

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    compile_call *c = state->input;
    switch (key) {
    case 'S': c->assembly = true; return 0;
    case 'j': c->call.options.threads = parse_number(state, arg, 1, 1024); return 0;
    case 'k': c->call.kernel = arg; return 0;
    case ARGP_KEY_SUCCESS:
        if (!c->assembly && !c->call.options.stop_after && !c->call.output && isatty(STDOUT_FILENO))
            argp_error(state, "name an output file with -o, or ask for assembly with -S");
        return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

static void compile(hd_module *m, void *data)
{
    const compile_call *c = data;
    load_input(m, &c->call);
    hd_run_passes(m, &c->call.options);
    hd_bytes out = c->call.options.stop_after ? hd_write_hir(m) : hd_write_code(m, c->assembly);
    write_file(m, c->call.output, out.at, out.count);
}

static int run_compile(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"assembly", 'S', NULL, 0, "Write the vendor's assembly"},
        {"kernel", 'k', "NAME", 0, "Compile only this kernel"},
        {"threads", 'j', "N", 0, "Compile kernels on N threads; the output is the same"},
        {0},
    };
    static const struct argp argp = {
        options, parse_option, "FILE",
        "Compiles LLVM IR (.ll, .bc), heddle IR (.hir) or source (.cl, .cu, .hip) to machine "
        "code. With --stop-after it writes heddle IR."};
    compile_call c = {.call.exits_soon = true};
    parse_command_line(&argp, NEEDS_TARGET | TAKES_OUTPUT | TAKES_PIPELINE, argc, argv, &c.call);
    return with_module(&c.call, compile);
}

HD_COMMAND("compile", run_compile, "compile IR to machine code");
