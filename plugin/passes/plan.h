/* The list of passes that some options ask for. */
#ifndef HEDDLE_PASSES_PLAN_H
#define HEDDLE_PASSES_PLAN_H

#include "heddle/compile.h"

typedef struct step {
    const hd_pass *pass;
    bool print;
    double seconds;
} step;

typedef struct plan {
    const hd_options *options;
    FILE *log;
    hd_vec(step) steps;
    hd_vec(step) usual;    /* with `passes` and a target: the default pipeline */
    unsigned num_optional; /* optional passes met so far, in all functions */
} plan;

/* Fills in the two lists; returns what is wrong with the options, or null. */
const char *hd_make_plan(hd_arena *arena, const hd_options *options, const hd_target *target,
                         plan *out);

#endif
