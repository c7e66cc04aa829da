/* What the subcommands share. */
#ifndef HEDDLE_COMMAND_H
#define HEDDLE_COMMAND_H

#include "heddle/check.h"

#include <argp.h>

enum { EXIT_REFUSED = 1, EXIT_USAGE = 2, EXIT_HAZARD = 3 };

typedef struct hd_command {
    const char *name;
    int (*run)(int argc, char **argv); /* argv[0] is "heddle NAME" */
    const char *summary;
} hd_command;

#define HD_COMMAND(command_name, function, text)                                                   \
    static const hd_command function##_command = {command_name, function, text};                   \
    HD_REGISTER(hd_commands, hd_command, function##_command)

/* A subcommand's own state starts with one of these, so that the shared parsers can fill it in. */
typedef struct invocation {
    const char *input;       /* the first argument that the subcommand's parser leaves */
    hd_strings other_inputs; /* any other files that it reads */
    const char *output;      /* -o; standard output if null */
    bool edits_in_place;     /* the output may be the input */

    const char *chip; /* -t */
    bool wave64;
    const hd_target *target;
    const hd_reader *reader; /* with TAKES_ANY_CHIP: in place of `target`, if the chip has one */
    hd_options options;

    /* For load_input. */
    const char *kernel; /* if set, the other kernels of the input are dropped */
    hd_strings libraries, clang_args;
    bool verbose;
    bool exits_soon; /* memory need not be freed */

    hd_arena arena;
    int status; /* of a run that does not fail */
} invocation;

/* ---- options.c. Wrong words end the program with EXIT_USAGE. ---- */

/* Groups of options beside the input file and -t, which all have. */
enum { NEEDS_TARGET = 1, TAKES_OUTPUT = 2, TAKES_PIPELINE = 4, TAKES_ANY_CHIP = 8 };

/* `own`'s parser gets `call` as its input, and sees each argument first: it returns
 * ARGP_ERR_UNKNOWN for the input file. */
void parse_command_line(const struct argp *own, unsigned groups, int argc, char **argv,
                        invocation *call);

/* For parsers whose input is an invocation. */
uint64_t parse_number(const struct argp_state *state, const char *text, uint64_t min, uint64_t max);
const char *parse_path(const struct argp_state *state, const char *text);
void parse_target(const struct argp_state *state, invocation *call); /* from `chip` and `wave64` */

/* Exits with a message if they cannot be loaded. */
void load_passes(invocation *call, const char *path);

/* ---- invoke.c ---- */

/* Runs `work` on an empty module named after the input, reports a failure, frees everything, and
 * returns the exit status. An output that would replace an input is refused first. */
int with_module(invocation *call, void (*work)(hd_module *m, void *call));

/* That refusal alone, for a subcommand that learns late that it cannot edit in place. */
void protect_inputs(hd_module *m, const invocation *call);

/* ---- files.c. These fail by hd_fail. ---- */

/* Whether the path stands for standard input or output: "-" or null. */
bool is_standard(const char *path);

/* The bytes end in a zero that `count` leaves out. */
hd_bytes read_file(hd_module *m, const char *path);

/* A file is replaced whole or not at all. */
void write_file(hd_module *m, const char *path, const void *bytes, size_t size);
void write_text_file(hd_module *m, const char *path, hd_printer *print, void *data);
void flush_output(hd_module *m); /* of printf */

bool has_suffix(const char *path, const char *suffix); /* in any letter case */

void make_new_folder(hd_module *m, const char *path);
void make_folders(hd_module *m, const char *path); /* those along the path that are missing */

/* The folder that holds bin/heddle, built or installed. */
const char *install_prefix(hd_module *m);

/* A file of this folder, built into the command as a string. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char name[] __attribute__((visibility("hidden")))

/* ---- input.c, source.c, kernels.c ---- */

/* Fills the module from the input file, whatever it holds. The chosen kernel comes first. */
void load_input(hd_module *m, const invocation *call);

typedef enum language { NOT_SOURCE, OPENCL, CUDA, HIP } language;

language language_of(const char *path);

/* The input file as LLVM bitcode. */
hd_bytes compile_source(hd_module *m, const invocation *call, language l);

/* Puts the kernel of this name first, and drops those that it cannot need. */
void keep_kernel(hd_module *m, const char *name);

/* Fails unless there is exactly one. */
hd_func *only_kernel(hd_module *m);

/* ---- explain.c ---- */

/* Prints what `heddle check --explain` says, and returns the exit status. */
int explain_rule(const char *name);

#endif
