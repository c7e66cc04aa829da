/* Finds passes by name, and turns options into a list of them. */
#include "plan.h"

const hd_pass *const *hd_builtin_passes(size_t *count)
{
    *count = hd_passes_here.end - hd_passes_here.first;
    return hd_passes_here.first;
}

const hd_pass *hd_find_pass(const hd_options *options, const char *name)
{
    hd_foreach(options->extra_passes, pass)
        if (strcmp((*pass)->name, name) == 0)
            return *pass;
    size_t count;
    const hd_pass *const *builtin = hd_builtin_passes(&count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(builtin[i]->name, name) == 0)
            return builtin[i];
    return NULL;
}

/* The first place of a name, or the list's length. */
static uint32_t find_name(const hd_strings *names, const char *name)
{
    uint32_t i = 0;
    while (i < names->count && strcmp(names->at[i], name) != 0)
        i++;
    return i;
}

static bool has_name(const hd_strings *names, const char *name)
{
    return find_name(names, name) < names->count;
}

static hd_strings split_list(hd_arena *arena, const char *list)
{
    hd_strings names = {0};
    char *rest = hd_copy(arena, list, strlen(list));
    for (char *name; (name = strtok_r(NULL, ", ", &rest));)
        hd_push(arena, names, name);
    return names;
}

static const char *insert_pass(hd_arena *arena, hd_strings *names, const char *request)
{
    const char *after = strstr(request, ":after="), *before = strstr(request, ":before=");
    const char *colon = after ? after : before;
    if (!colon)
        return hd_format(arena, "'%s' is neither NAME:after=OTHER nor NAME:before=OTHER", request);
    const char *other = strchr(colon, '=') + 1;
    uint32_t place = find_name(names, other);
    if (after && strcmp(other, "import") == 0)
        place = 0;
    else if (place == names->count)
        return hd_format(arena, "'%s' is not in the pipeline", other);
    else
        place += after != NULL;

    hd_push(arena, *names, NULL);
    for (uint32_t i = names->count - 1; i > place; i--)
        names->at[i] = names->at[i - 1];
    names->at[place] = hd_copy(arena, request, colon - request);
    return NULL;
}

/* Stopping after a stage is stopping before the pass that leaves it. */
static const char *cut_pipeline(hd_arena *arena, hd_strings *names, const char *last,
                                const hd_target *target)
{
    if (strcmp(last, "import") == 0)
        names->count = 0;
    else if (strcmp(last, "generic") == 0)
        names->count = find_name(names, "select");
    else if (strcmp(last, "selected") == 0)
        names->count = find_name(names, "allocate");
    else if (strcmp(last, "allocated") == 0)
        names->count = HD_MIN(find_name(names, "lower-copies") + 1, names->count);
    else if (has_name(names, last))
        names->count = find_name(names, last) + 1;
    else if (strcmp(last, "final") != 0)
        return hd_format(arena, "'%s' is neither a stage nor in the pipeline%s", last,
                         target ? "" : ", which ends early without a target");
    return NULL;
}

static const char *check_names(hd_arena *arena, const hd_options *options, const hd_strings *names)
{
    hd_foreach(*names, name)
        if (!hd_find_pass(options, *name))
            return hd_format(arena, "there is no pass '%s'", *name);
    return NULL;
}

const char *hd_make_plan(hd_arena *arena, const hd_options *options, const hd_target *target,
                         plan *out)
{
    hd_strings names =
        options->passes ? split_list(arena, options->passes) : hd_default_pipeline(arena, target);
    const char *error = NULL;
    hd_foreach(options->inserted, request)
        error = error ? error : insert_pass(arena, &names, *request);
    error = error ? error : check_names(arena, options, &names);
    error = error ? error : check_names(arena, options, &options->disabled);
    error = error ? error : check_names(arena, options, &options->print_after);
    if (!error && options->stop_after)
        error = cut_pipeline(arena, &names, options->stop_after, target);
    if (error)
        return error;

    hd_foreach(options->disabled, name)
        if (hd_find_pass(options, *name)->required)
            return hd_format(arena, "pass '%s' cannot be disabled", *name);
    hd_foreach(names, name) {
        if (has_name(&options->disabled, *name))
            continue;
        bool print = options->print_after_all || has_name(&options->print_after, *name);
        hd_push(arena, out->steps, (step){hd_find_pass(options, *name), print});
    }
    if (options->passes && target) {
        names = hd_default_pipeline(arena, target);
        hd_foreach(names, name)
            hd_push(arena, out->usual,
                    (step){hd_find_pass(options, *name), options->print_after_all});
    }
    return NULL;
}

const char *hd_check_options(hd_arena *arena, const hd_options *options, const hd_target *target)
{
    return hd_make_plan(arena, options, target, &(plan){0});
}
