/* What the parts of `heddle run` share. */
#ifndef HEDDLE_RUN_H
#define HEDDLE_RUN_H

#include "command.h"
#include "heddle/sim.h"

/* A type of number, named as on the command line: i8, u32, f16, or x32 for hexadecimal. */
typedef struct element {
    char kind;     /* 0 if unknown */
    unsigned size; /* in bytes */
} element;

typedef struct argument {
    hd_arg arg;
    const char *path; /* of a buffer that is still to be read */
    element type;
    bool printed;
    element shown_as;    /* if --print names a type */
    hd_bytes npy_header; /* if it came from such a file */
} argument;

typedef struct run_call {
    invocation call;
    hd_launch launch;
    hd_vec(argument) arguments;
    hd_strings words, prints; /* the arguments and the --print options, as typed */
    const char *out;
    bool npy, count, profile, check_each, device;
    double tolerance; /* negative unless given */

    bool hazards_cured;
    struct pass_checker *checker;
} run_call;

/* run_options.c */
void parse_run_command_line(int argc, char **argv, run_call *c);

/* elements.c. Numbers travel as their bits. */
enum { ELEMENT_TEXT = 32 };

bool parse_element_type(const char *name, element *type);
bool parse_element(element type, const char *text, uint64_t *bits);
const char *show_element(element type, uint64_t bits, char text[ELEMENT_TEXT]);
uint64_t element_bits(element type, const uint8_t *bytes);
uint64_t bits_of_float(element type, double x);
double float_of_bits(element type, uint64_t bits);

/* arguments.c. Both return null, or what is wrong. */
const char *parse_argument(hd_arena *arena, const char *word, uint32_t seed, argument *out);
const char *parse_print(run_call *c, const char *word);

/* buffers.c */
void load_arguments(hd_module *m, run_call *c);
void write_results(hd_module *m, const run_call *c);
element shown_type(const argument *a); /* hexadecimal if nothing is known */

/* npy.c. Reading leaves a raw file as it is. */
void read_npy(hd_module *m, argument *a);
hd_bytes write_npy(hd_arena *arena, const argument *a);

/* check_each.c: both simulate the function as it is now, on copies of the buffers. */
void check_input(run_call *c, hd_func *f);
void check_pass(run_call *c, hd_func *f, const hd_pass *pass);

/* diff.c: the first lines that have gone or come, each after a newline and a - or a +. */
const char *diff_text(hd_arena *arena, hd_bytes before, hd_bytes after);

/* profile.c */
void print_counts(const hd_func *f, hd_profile profile);
void print_profile(hd_profile profile);

#endif
