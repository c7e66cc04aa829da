/* Options and targets by name, so that the command and the LLVM plugin take the same words. Each
 * function that can be given a wrong one returns null, or in the arena what is wrong. */
#ifndef HEDDLE_OPTIONS_H
#define HEDDLE_OPTIONS_H

#include "heddle/compile.h"

typedef struct hd_option {
    const char *name;
    const char *value; /* what it takes, for a help text; null for a switch */
    const char *help;
} hd_option;

const hd_option *hd_all_options(size_t *count);

/* `value` is null for a switch, and must live as long as the options. */
const char *hd_set_option(hd_arena *arena, hd_options *options, const char *name,
                          const char *value);

const char *hd_choose_target(hd_arena *arena, const char *name, bool wave64,
                             const hd_target **target);

/* A decimal one, from `min` to `max`. */
const char *hd_parse_number(hd_arena *arena, const char *text, uint64_t min, uint64_t max,
                            uint64_t *number);

#endif
