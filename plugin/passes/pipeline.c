/* The default pipeline, top to bottom. docs/passes.md gives the reasons for the order. */
#include "heddle/compile.h"

static void add(hd_arena *arena, hd_strings *pipeline, const char *const *names)
{
    for (; names && *names; names++)
        hd_push(arena, *pipeline, *names);
}

#define ADD(...) add(arena, &pipeline, (const char *const[]){__VA_ARGS__, NULL})

hd_strings hd_default_pipeline(hd_arena *arena, const hd_target *target)
{
    hd_strings pipeline = {0};
    ADD("simplify-cfg", "opt-if", "narrow", "fold", "promote-private", "fold-offsets");
    ADD("mark-loads", "cse", "dce");
    if (!target)
        return pipeline;

    ADD("fuse", "merge-memory", "lower", "opt-if", "fold", "simplify-cfg");
    ADD("lower", "cse", "dce"); /* selects and folds may be operations that the target lacks */
    ADD("hoist", "sink", "structurize", "select");
    add(arena, &pipeline, target->after_select);
    ADD("copy-prop", "hoist-constants", "dce", "schedule", "allocate", "lower-copies");
    add(arena, &pipeline, target->after_allocate);
    ADD("insert-hazards");
    add(arena, &pipeline, target->after_hazards);
    return pipeline;
}
