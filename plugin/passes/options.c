/* The pass manager's options, and the choice of a target, from the words that a user writes. */
#include "heddle/options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAX_REGISTERS_ASKED = 1024 };

typedef enum option_id {
    ALL_DIVERGENT,
    ANNOTATE,
    BISECT_LIMIT,
    DISABLE_PASS,
    INSERT,
    LOAD,
    MAX_REGISTERS,
    PRINT_AFTER,
    PRINT_AFTER_ALL,
    PRINT_CHANGED,
    STOP_AFTER,
    TIME_PASSES,
    VERIFY_EACH,
    WAIT_EVERYWHERE,
} option_id;

static const hd_option all_options[] = {
    [ALL_DIVERGENT] = {"all-divergent", NULL, "Take every value and branch for divergent"},
    [ANNOTATE] = {"annotate", NULL, "Let passes name the values that they make"},
    [BISECT_LIMIT] = {"bisect-limit", "N", "Run only the first N optional passes, and list them"},
    [DISABLE_PASS] = {"disable-pass", "NAME", "Drop an optional pass"},
    [INSERT] = {"insert", "NAME:after=OTHER", "Put a pass into the pipeline (or before=OTHER)"},
    [LOAD] = {"load", "PASS.so", "Add the passes of a shared object"},
    [MAX_REGISTERS] = {"max-registers", "N", "Use at most N per-lane registers"},
    [PRINT_AFTER] = {"print-after", "NAME", "Print the IR after this pass"},
    [PRINT_AFTER_ALL] = {"print-after-all", NULL, "Print the IR after every pass"},
    [PRINT_CHANGED] = {"print-changed", NULL, "Print the IR after each pass that changes it"},
    [STOP_AFTER] = {"stop-after", "NAME",
                    "Stop after a pass, or after import, generic, selected or allocated"},
    [TIME_PASSES] = {"time-passes", NULL, "Print the CPU time of each pass"},
    [VERIFY_EACH] = {"verify-each", NULL, "Verify the IR after every pass"},
    [WAIT_EVERYWHERE] = {"wait-everywhere", NULL, "Wait for every result at once"},
};

const hd_option *hd_all_options(size_t *count)
{
    *count = HD_COUNT(all_options);
    return all_options;
}

const char *hd_parse_number(hd_arena *arena, const char *text, uint64_t min, uint64_t max,
                            uint64_t *number)
{
    char *stop;
    errno = 0;
    *number = strtoull(text, &stop, 10);
    bool is_number = !errno && stop != text && !*stop && !strchr(text, '-');
    if (is_number && *number >= min && *number <= max)
        return NULL;
    return hd_format(arena, "'%s' is not a number from %" PRIu64 " to %" PRIu64, text, min, max);
}

static const char *set_count(hd_arena *arena, unsigned *count, const char *text, unsigned min,
                             unsigned max)
{
    uint64_t number;
    const char *error = hd_parse_number(arena, text, min, max, &number);
    *count = number;
    return error;
}

static const char *apply_option(hd_arena *arena, hd_options *options, option_id id,
                                const char *value)
{
    hd_tuning *tuning = &options->tuning;
    switch (id) {
    case ALL_DIVERGENT: tuning->all_divergent = true; break;
    case ANNOTATE: tuning->annotate = true; break;
    case BISECT_LIMIT:
        options->bisects = true;
        return set_count(arena, &options->bisect_limit, value, 0, UINT32_MAX);
    case DISABLE_PASS: hd_push(arena, options->disabled, value); break;
    case INSERT: hd_push(arena, options->inserted, value); break;
    case LOAD: return hd_load_passes(arena, options, value);
    case MAX_REGISTERS:
        return set_count(arena, &tuning->max_registers, value, 1, MAX_REGISTERS_ASKED);
    case PRINT_AFTER: hd_push(arena, options->print_after, value); break;
    case PRINT_AFTER_ALL: options->print_after_all = true; break;
    case PRINT_CHANGED: options->print_changed = true; break;
    case STOP_AFTER: options->stop_after = value; break;
    case TIME_PASSES: options->time_passes = true; break;
    case VERIFY_EACH: tuning->verify_each = true; break;
    case WAIT_EVERYWHERE: tuning->wait_everywhere = true; break;
    }
    return NULL;
}

const char *hd_set_option(hd_arena *arena, hd_options *options, const char *name, const char *value)
{
    for (option_id id = 0; id < HD_COUNT(all_options); id++) {
        if (strcmp(name, all_options[id].name) != 0)
            continue;
        if (all_options[id].value && !value)
            return hd_format(arena, "option '%s' needs a value", name);
        if (!all_options[id].value && value)
            return hd_format(arena, "option '%s' takes no value", name);
        return apply_option(arena, options, id, value);
    }
    return hd_format(arena, "unknown option '%s'", name);
}

static const char *list_targets(hd_arena *arena)
{
    size_t count;
    const hd_target *const *all = hd_all_targets(&count);
    const char *names = "";
    for (size_t i = 0; i < count; i++)
        names = hd_format(arena, "%s %s", names, all[i]->name);
    return names;
}

const char *hd_choose_target(hd_arena *arena, const char *name, bool wave64,
                             const hd_target **target)
{
    const hd_target *chip = hd_find_target(name);
    if (!chip)
        return hd_format(arena, "unknown target '%s'; the targets are%s", name,
                         list_targets(arena));
    *target = wave64 && chip->wave_size != 64 ? chip->wave64 : chip;
    return *target ? NULL : hd_format(arena, "%s has no waves of 64 lanes", name);
}
