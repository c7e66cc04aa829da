/* `run --check-each`: simulates after every pass, and names the first that changes the result. */
#include "run.h"

#include <math.h>

/* For kernels whose flags or operations let the compiler round differently. */
#define LOOSE_TOLERANCE 1e-4

/* A sum that cancels keeps the error of its terms, so smaller results count as this large. */
#define LEAST_SCALE 1e-2

/* Words that are smaller than this as floats are more likely integers. */
#define LEAST_LIKELY_FLOAT 0x1p-100

typedef struct pass_checker {
    hd_func *f;
    hd_launch launch;
    hd_arg *before, *after; /* the arguments as the runs before and after the pass left them */
    hd_arg *defined; /* 0xff for each byte that does not hang on a value that was never set */
    hd_bytes text;   /* the IR before it */
    double tolerance;
} pass_checker;

static bool may_round_differently(const hd_func *f)
{
    hd_foreach_instr(f, I)
        if (I->op == HD_OP_FMULADD || hd_is(f, I, HD_IS_APPROXIMATE) ||
            I->flags & (HD_NSZ | HD_ARCP | HD_CONTRACT | HD_AFN | HD_REASSOC | HD_LOOSE))
            return true;
    return f->kernel.flush_denormals;
}

/* The launch's arguments, with buffers of their own. */
static hd_arg *new_arguments(hd_arena *arena, const hd_launch *launch)
{
    hd_arg *args = hd_copy(arena, launch->args, launch->num_args * sizeof *args);
    for (unsigned n = 0; n < launch->num_args; n++)
        if (args[n].kind == HD_ARG_BUFFER)
            args[n].data = hd_alloc(arena, args[n].size);
    return args;
}

static pass_checker *new_checker(run_call *c, hd_func *f)
{
    hd_arena *arena = &c->call.arena;
    pass_checker *checker = hd_new(arena, pass_checker, 1);
    *checker = (pass_checker){f, c->launch, .tolerance = c->tolerance};
    checker->launch.threads = 1; /* so that atomics come in one order */
    checker->before = new_arguments(arena, &c->launch);
    checker->after = new_arguments(arena, &c->launch);
    checker->defined = new_arguments(arena, &c->launch);
    if (c->tolerance < 0)
        checker->tolerance = may_round_differently(f) ? LOOSE_TOLERANCE : 0;
    return checker;
}

/* ---- Comparing the results ---- */

static bool floats_agree(double a, double b, double tolerance)
{
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b);
    double scale = fmax(fmax(fabs(a), fabs(b)), LEAST_SCALE);
    return tolerance > 0 && !isinf(scale) && fabs(a - b) <= tolerance * scale;
}

/* Words of unknown type are taken for f32, unless they look like small integers: the positive ones
 * are tiny floats, and the negative ones are NaNs with low bits set. */
static bool words_agree(uint32_t x, uint32_t y, double tolerance)
{
    const element f32 = {'f', 4};
    double a = float_of_bits(f32, x), b = float_of_bits(f32, y), size = fmax(fabs(a), fabs(b));
    bool are_integers =
        isnan(a) || isnan(b) ? ((x | y) & UINT16_MAX) != 0 : size > 0 && size < LEAST_LIKELY_FLOAT;
    return tolerance > 0 && !are_integers && floats_agree(a, b, tolerance);
}

static bool elements_agree(const argument *a, uint64_t x, uint64_t y, double tolerance)
{
    element type = shown_type(a);
    if (x == y)
        return true;
    if (type.kind == 'f')
        return floats_agree(float_of_bits(type, x), float_of_bits(type, y), tolerance);
    return !a->type.kind && !a->shown_as.kind && type.size == 4 && words_agree(x, y, tolerance);
}

/* Null if buffer n is as it was. */
static const char *compare_buffer(hd_arena *arena, const run_call *c, unsigned n)
{
    const pass_checker *checker = c->checker;
    const argument *a = &c->arguments.at[n];
    element type = shown_type(a);
    for (size_t i = 0; i < a->arg.size / type.size; i++) {
        uint64_t defined = element_bits(type, checker->defined[n].data + i * type.size);
        uint64_t x = element_bits(type, checker->before[n].data + i * type.size);
        uint64_t y = element_bits(type, checker->after[n].data + i * type.size);
        char was[ELEMENT_TEXT], now[ELEMENT_TEXT];
        if (!elements_agree(a, x & defined, y & defined, checker->tolerance))
            return hd_format(arena, "changes the result: arg%u[%zu] was %s and is now %s", n, i,
                             show_element(type, x, was), show_element(type, y, now));
    }
    return NULL;
}

static const char *find_difference(hd_arena *arena, const run_call *c)
{
    const char *difference = NULL;
    for (unsigned n = 0; n < c->launch.num_args && !difference; n++)
        if (c->launch.args[n].kind == HD_ARG_BUFFER)
            difference = compare_buffer(arena, c, n);
    return difference;
}

/* ---- A run after each pass ---- */

static void copy_buffers(hd_arg *to, const hd_launch *launch)
{
    for (unsigned n = 0; n < launch->num_args; n++)
        if (to[n].kind == HD_ARG_BUFFER)
            memcpy(to[n].data, launch->args[n].data, to[n].size);
}

/* The last results become `before`, and `after` starts as the launch's own arguments. */
static void reset_arguments(pass_checker *checker, const hd_launch *launch)
{
    hd_arg *args = checker->before;
    checker->before = checker->after;
    checker->launch.args = checker->after = args;
    copy_buffers(args, launch);
}

static void simulate(hd_module *m, void *data)
{
    pass_checker *checker = data;
    hd_simulate(checker->f, &checker->launch);
}

/* A pass may change what was never set, such as the padding of a float3. Those are the bytes that
 * change in a second run with other poison; if that one faults, all bytes count. */
static void find_defined_bytes(pass_checker *checker, const hd_launch *launch)
{
    pass_checker second = *checker;
    second.launch.args = checker->defined;
    second.launch.inverts_poison = true;
    copy_buffers(checker->defined, launch);
    bool ran = hd_try(checker->f->module, simulate, &second);

    for (unsigned n = 0; n < launch->num_args; n++) {
        hd_arg *bytes = &checker->defined[n];
        for (size_t i = 0; bytes->kind == HD_ARG_BUFFER && i < bytes->size; i++)
            bytes->data[i] = !ran || bytes->data[i] == checker->after[n].data[i] ? UINT8_MAX : 0;
    }
}

/* A fault here is the input's own, and the optional checks apply to this run alone. */
void check_input(run_call *c, hd_func *f)
{
    pass_checker *checker = c->checker = new_checker(c, f);
    reset_arguments(checker, &c->launch);
    hd_simulate(f, &checker->launch);
    checker->launch.check_uninitialised = checker->launch.check_races = false;
    if (!c->check_each)
        return;
    find_defined_bytes(checker, &c->launch);
    checker->text = hd_write_hir(f->module);
}

void check_pass(run_call *c, hd_func *f, const hd_pass *pass)
{
    hd_module *m = f->module;
    pass_checker *checker = c->checker;
    reset_arguments(checker, &c->launch);
    checker->launch.ignores_hazards = !c->hazards_cured;
    const char *problem = hd_try(m, simulate, checker)
                              ? find_difference(&m->arena, c)
                              : hd_format(&m->arena, "makes it fault:\n%s", m->error);
    hd_bytes text = hd_write_hir(m);
    if (problem)
        hd_fail_at(f, NULL, "pass %s %s\n*** IR Difference After %s ***%s", pass->name, problem,
                   pass->name, diff_text(&m->arena, checker->text, text));
    checker->text = text;
}
