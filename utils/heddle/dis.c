/* heddle dis: machine code to the vendor's assembly. */
#include "command.h"
#include "heddle/flat.h"

typedef struct dis_call {
    invocation call;
    bool raw;
} dis_call;

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    if (key != 'r')
        return ARGP_ERR_UNKNOWN;
    ((dis_call *)state->input)->raw = true;
    return 0;
}

static void print_instrs(FILE *out, hd_module *m, void *data)
{
    hd_foreach(m->funcs, f) {
        hd_foreach_instr(*f, I) {
            m->target->print(out, *f, I);
            fputc('\n', out);
        }
    }
}

/* Whether the rest is the zeros that follow a kernel in a flat binary. */
static bool is_padding(hd_bytes bytes, size_t from)
{
    size_t end = from;
    while (end < bytes.count && !bytes.at[end])
        end++;
    return from && end == bytes.count && end == hd_align_up(from + HD_FLAT_PADDING, HD_FLAT_ALIGN);
}

static void disassemble(hd_module *m, void *data)
{
    const dis_call *c = data;
    const hd_target *target = m->target;
    hd_bytes bytes = read_file(m, c->call.input);

    if (target->read_binary && target->read_binary(m, bytes.at, bytes.count)) {
        bytes = c->raw ? hd_capture(m, print_instrs, NULL) : hd_write_code(m, true);
        write_file(m, c->call.output, bytes.at, bytes.count);
        return;
    }
    if (!c->raw)
        hd_fail(m, 0, "not a binary for %s; bare instructions need --raw", target->name);

    size_t known = hd_decode_known(hd_new_func(m, "raw"), bytes.at, bytes.count);
    bool whole = known == bytes.count || is_padding(bytes, known);
    if (whole || !c->call.output)
        write_text_file(m, c->call.output, print_instrs, NULL);
    if (!whole)
        hd_fail(m, 0, "unknown or incomplete %s instruction at offset 0x%zx", target->name, known);
}

static int run_dis(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"raw", 'r', NULL, 0, "Read bare instructions, and print nothing but a line for each"},
        {0},
    };
    static const struct argp argp = {options, parse_option, "FILE",
                                     "Prints machine code as the vendor's assembly."};
    dis_call c = {0};
    parse_command_line(&argp, NEEDS_TARGET | TAKES_OUTPUT, argc, argv, &c.call);
    return with_module(&c.call, disassemble);
}

HD_COMMAND("dis", run_dis, "print machine code as assembly");
