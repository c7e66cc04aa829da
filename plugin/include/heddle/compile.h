/* Compiling a module from another program. hd_compile does it all; the steps before it fail by
 * hd_fail, so call them within hd_try. A module belongs to one thread at a time. C++ may
 * include this header, before any other of heddle's. */
#ifndef HEDDLE_COMPILE_H
#define HEDDLE_COMPILE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "heddle/pass.h"

/* Fills an empty module from LLVM IR as text or bitcode. With `only_kernel`, it may skip others. */
void hd_import_bytes(hd_module *m, const void *bytes, size_t size, const char *only_kernel);

/* The same from an LLVMModuleRef, which is left unchanged. */
struct LLVMOpaqueModule;
void hd_import_module(hd_module *m, struct LLVMOpaqueModule *source);

/* Fills an empty module from LLVM IR, .hir text or a binary for its target, by what the bytes are.
 */
void hd_read(hd_module *m, const void *bytes, size_t size, const char *only_kernel);

typedef hd_vec(const char *) hd_strings;

typedef struct hd_input {
    const void *bytes;
    size_t size;
    const char *only_kernel;
    hd_strings libraries; /* paths of LLVM modules that define what the input only declares */

    /* LLVM may crash on damaged bitcode. This is called with the file's name before LLVM reads from
     * it and with null afterwards, so that a program can turn such a crash into a message. */
    void (*guard)(const char *name);

    /* For a program that soon exits: freeing what LLVM has read takes a tenth as long as reading.
     */
    bool leaks_llvm;
} hd_input;

/* hd_read with more to say. */
void hd_read_input(hd_module *m, const hd_input *input);

/* Whether a C++ symbol is of a function of this name, in whatever namespace. */
bool hd_is_mangled_name(const char *symbol, const char *name);

/* The path of libclc, from which f64 and the rarer maths functions come. */
const char *hd_maths_library(void);

/* A zeroed one asks for the default pipeline. docs/commands.md describes the options. */
typedef struct hd_options {
    const char *passes; /* "a,b,c" in place of the default pipeline */
    hd_strings disabled, print_after;
    hd_strings inserted; /* "NAME:after=OTHER" or "NAME:before=OTHER" */
    hd_vec(const hd_pass *) extra_passes;
    const char *stop_after;
    bool print_after_all, print_changed, time_passes;
    bool bisects; /* runs only the first `bisect_limit` optional passes, and logs each */
    unsigned bisect_limit;
    /* For the default pipeline; the output is the same. Options that watch passes or add some
     * keep to one thread, so that dumps stay in order and callbacks need no locks. */
    unsigned threads;
    hd_tuning tuning;
    FILE *log; /* for dumps and times; standard error if null */

    /* Called after each pass that ran. */
    void (*observe)(hd_func *f, const hd_pass *pass, bool changed, void *data);
    void *observer_data;
} hd_options;

/* The names of the default passes. Without a target it ends where one is needed. */
hd_strings hd_default_pipeline(hd_arena *arena, const hd_target *target);

const hd_pass *hd_find_pass(const hd_options *options, const char *name); /* or null */
const hd_pass *const *hd_builtin_passes(size_t *count);

/* Adds the passes of a shared object to `extra_passes`. Returns null, or in the arena what went
 * wrong. The object stays loaded. */
const char *hd_load_passes(hd_arena *arena, hd_options *options, const char *path);

/* Null, or what is wrong with the options for this target, in the arena. */
const char *hd_check_options(hd_arena *arena, const hd_options *options, const hd_target *target);

/* Runs the pipeline on every function, from the stage where each stands. */
void hd_run_passes(hd_module *m, const hd_options *options);

/* The module as .hir text, or once final as a loadable file or the vendor's assembly. The bytes are
 * in its arena, and text ends in a zero that `count` leaves out. */
hd_bytes hd_write_hir(hd_module *m);
hd_bytes hd_write_code(hd_module *m, bool assembly);

/* The same for any text. */
typedef void hd_printer(FILE *out, hd_module *m, void *data);
hd_bytes hd_capture(hd_module *m, hd_printer *print, void *data);

/* ---- All in one call, which needs no hd_try. Threads may call it at once. ---- */

typedef struct hd_request {
    const void *input; /* LLVM IR as text or bitcode, or .hir text */
    size_t size;
    const char *name; /* of the input, for messages; may be null */
    const hd_target *target;
    bool assembly;
    hd_options options; /* with `stop_after`, the result is .hir text */
} hd_request;

typedef struct hd_result {
    const char *error; /* null on success */
    const uint8_t *bytes;
    size_t size;
    hd_module *module; /* owns the above; release it with hd_free_module */
} hd_result;

hd_result hd_compile(const hd_request *request);

/* ---- Measuring ---- */

typedef struct hd_metrics {
    uint32_t instructions; /* without no-ops, waits and hints */
    uint32_t code_bytes;
    uint64_t cycles; /* an estimate for one wave; docs/measuring.md has the model */
} hd_metrics;

/* Of a final function. */
hd_metrics hd_measure(hd_func *f);

double hd_cpu_seconds(void); /* of the calling thread */

#ifdef __cplusplus
}
#endif
#endif
