/* All that a pass needs. docs/passes.md lists the built-in ones. */
#ifndef HEDDLE_PASS_H
#define HEDDLE_PASS_H

#include "heddle/analysis.h"
#include "heddle/target.h"

/* Sets of stages. */
enum {
    HD_AT_GENERIC = 1 << HD_GENERIC,
    HD_AT_SELECTED = 1 << HD_SELECTED,
    HD_AT_ALLOCATED = 1 << HD_ALLOCATED,
    HD_AT_FINAL = 1 << HD_FINAL,
    HD_AT_SSA = HD_AT_GENERIC | HD_AT_SELECTED,
    HD_AT_ANY = HD_AT_SSA | HD_AT_ALLOCATED | HD_AT_FINAL,
};

struct hd_hazard;

/* What the user asked of the passes. */
typedef struct hd_tuning {
    unsigned max_registers; /* per-lane ones; 0 leaves it to the target */
    bool all_divergent;     /* take every value and branch for divergent */
    bool wait_everywhere;   /* the safest schedule: wait for all after each instruction */
    bool annotate;          /* passes name the values that they make */
    bool verify_each;       /* passes run their own checkers too */
    FILE *report;           /* where printing passes write */
    void (*on_hazard)(const struct hd_hazard *hazard, void *data); /* told of each one cured */
    void *on_hazard_data;
} hd_tuning;

const hd_tuning *hd_tuning_of(const hd_func *f);

typedef struct hd_pass {
    const char *name;
    bool (*run)(hd_func *f); /* returns whether it changed anything */
    const char *summary;
    unsigned stages;            /* those it accepts */
    unsigned keeps;             /* analyses that hold even after a change, such as HD_CFG */
    bool required;              /* the output is wrong or missing without it */
    const hd_op_info *only_for; /* if set, only targets with these opcodes may run it */
    bool needs_target;          /* even at the generic stage */
} hd_pass;

/* HD_PASS("fold-neg", fold_neg, .summary = "...", .stages = HD_AT_SSA, .keeps = HD_CFG); */
#define HD_PASS(pass_name, function, ...)                                                          \
    static const hd_pass function##_pass = {.name = pass_name, .run = function, __VA_ARGS__};      \
    HD_REGISTER(hd_passes, hd_pass, function##_pass)

/* Rises whenever a pass must be rebuilt. */
#define HD_API_VERSION 2

/* The passes of one program or shared object, for hd_load_passes. Every file that includes this
 * header defines it, and the linker keeps one. */
typedef struct hd_pass_library {
    unsigned api_version;
    const hd_pass *const *first, *const *end;
} hd_pass_library;

#ifndef __cplusplus
/* NOLINTBEGIN(bugprone-reserved-identifier, misc-definitions-in-headers): the linker's names */
extern const hd_pass *const __start_hd_passes[] __attribute__((weak, visibility("hidden")));
extern const hd_pass *const __stop_hd_passes[] __attribute__((weak, visibility("hidden")));
__attribute__((weak, visibility("protected")))
const hd_pass_library hd_passes_here = {HD_API_VERSION, __start_hd_passes, __stop_hd_passes};
/* NOLINTEND(bugprone-reserved-identifier, misc-definitions-in-headers) */
#endif

#endif
