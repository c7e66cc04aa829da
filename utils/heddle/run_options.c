/* The command line of `heddle run`. */
#include "run.h"

#include <stdlib.h>

enum {
    GLOBAL = 0x100,
    LOCAL,
    OFFSET,
    SHARED,
    OUT,
    NPY,
    PRINT,
    COUNT,
    PROFILE,
    CHECK_EACH,
    TOLERANCE,
    MAX_STEPS,
    SEED,
    DEVICE,
    CHECK_UNINITIALISED,
    CHECK_RACES,
};

/* Returns how many there were; the others get `min`. */
static unsigned parse_triple(const struct argp_state *state, char *text, uint64_t min, uint64_t max,
                             uint64_t out[3])
{
    unsigned count = 0;
    for (unsigned i = 0; i < 3; i++) {
        count += text != NULL;
        out[i] = text ? parse_number(state, strsep(&text, ","), min, max) : min;
    }
    if (text)
        argp_error(state, "a launch has at most three dimensions");
    return count;
}

static unsigned parse_sizes(const struct argp_state *state, char *text, uint32_t out[3])
{
    uint64_t sizes[3];
    unsigned count = parse_triple(state, text, 1, UINT32_MAX, sizes);
    for (unsigned i = 0; i < 3; i++)
        out[i] = sizes[i];
    return count;
}

static double parse_tolerance(const struct argp_state *state, const char *text)
{
    char *stop;
    double tolerance = strtod(text, &stop);
    if (stop == text || *stop || !(tolerance >= 0))
        argp_error(state, "'%s' is no tolerance", text);
    return tolerance;
}

static void parse_arguments(const struct argp_state *state, run_call *c)
{
    hd_foreach(c->words, word) {
        argument a;
        uint32_t seed = c->launch.seed * 1024 + c->arguments.count; /* no two buffers alike */
        const char *error = parse_argument(&c->call.arena, *word, seed, &a);
        if (error)
            argp_error(state, "argument '%s': %s", *word, error);
        hd_push(&c->call.arena, c->arguments, a);
    }
    hd_foreach(c->prints, word) {
        const char *error = parse_print(c, *word);
        if (error)
            argp_error(state, "--print %s: %s", *word, error);
    }
}

static void check_combination(const struct argp_state *state, const run_call *c)
{
    const hd_launch *launch = &c->launch;
    for (unsigned i = 0; i < 3 && launch->local[0]; i++)
        if (launch->global[i] % launch->local[i])
            argp_error(state, "--global counts work-items, and must be a multiple of --local");
    if (c->npy && !c->out)
        argp_error(state, "--npy needs --out");
    if (c->device && (c->call.options.stop_after || c->count || c->profile || c->check_each ||
                      launch->check_races || launch->check_uninitialised))
        argp_error(state, "--device runs finished code, without counts or checks");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    run_call *c = state->input;
    hd_launch *launch = &c->launch;
    switch (key) {
    case 'k': c->call.kernel = arg; break;
    case 'j': launch->threads = parse_number(state, arg, 1, 256); break;
    case GLOBAL:
        /* "8,1" is two dimensions, but "8,1,1" is also how a script writes one. */
        launch->work_dim = parse_sizes(state, arg, launch->global) == 2 ? 2 : 0;
        break;
    case LOCAL: parse_sizes(state, arg, launch->local); break;
    case OFFSET: parse_triple(state, arg, 0, UINT64_MAX, launch->offset); break;
    case SHARED: launch->shared_bytes = parse_number(state, arg, 0, UINT32_MAX); break;
    case OUT: c->out = parse_path(state, arg); break;
    case NPY: c->npy = true; break;
    case PRINT: hd_push(&c->call.arena, c->prints, arg); break;
    case COUNT: c->count = true; break;
    case PROFILE: c->profile = true; break;
    case CHECK_EACH: c->check_each = c->call.options.tuning.verify_each = true; break;
    case TOLERANCE: c->tolerance = parse_tolerance(state, arg); break;
    case MAX_STEPS: launch->max_steps = parse_number(state, arg, 1, INT64_MAX); break;
    case SEED: launch->seed = parse_number(state, arg, 0, UINT32_MAX); break;
    case DEVICE: c->device = true; break;
    case CHECK_UNINITIALISED: launch->check_uninitialised = true; break;
    case CHECK_RACES: launch->check_races = true; break;
    case ARGP_KEY_ARG:
        if (!c->call.input)
            return ARGP_ERR_UNKNOWN;
        hd_push(&c->call.arena, c->words, arg);
        break;
    case ARGP_KEY_SUCCESS:
        check_combination(state, c);
        parse_arguments(state, c);
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

void parse_run_command_line(int argc, char **argv, run_call *c)
{
    static const struct argp_option options[] = {
        {"kernel", 'k', "NAME", 0, "The kernel, if there are several"},
        {"global", GLOBAL, "X,Y,Z", 0, "Work-items in all; one work-group if left out"},
        {"local", LOCAL, "X,Y,Z", 0, "Work-items in a work-group"},
        {"offset", OFFSET, "X,Y,Z", 0, "The first global id"},
        {"shared", SHARED, "BYTES", 0, "The size of extern __shared__"},
        {"out", OUT, "DIR", 0, "Write each buffer to DIR/argN.bin"},
        {"npy", NPY, NULL, 0, "And to DIR/argN.npy"},
        {"print", PRINT, "N[:TYPE]", 0, "Print argument N, counting from 0"},
        {"count", COUNT, NULL, 0, "Print how many instructions ran"},
        {"profile", PROFILE, NULL, 0, "Print the code, with how often each instruction ran"},
        {"check-each", CHECK_EACH, NULL, 0, "Run after every pass; name the first that is wrong"},
        {"tolerance", TOLERANCE, "X", 0, "The relative change in a float that a pass may make"},
        {"check-uninitialised", CHECK_UNINITIALISED, NULL, 0,
         "Fault where a value that was never set is stored, branched on or used as an address"},
        {"check-uninitialized", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN},
        {"check-races", CHECK_RACES, NULL, 0, "Fault at a race on local memory"},
        {"max-steps", MAX_STEPS, "N", 0, "Instructions that a work-group may run"},
        {"seed", SEED, "N", 0, "For random buffers, and the order of lanes where that is free"},
        {"jobs", 'j', "N", 0, "Threads; by default all cores for a large launch"},
        {"device", DEVICE, NULL, 0, "Run on a real GPU"},
        {0},
    };
    static const struct argp argp = {
        options, parse_option, "FILE [ARG...]",
        "Compiles a kernel and runs the encoded code in the simulator, or the IR if --stop-after "
        "is given or -t is not. FILE may also be a binary.\v"
        "One ARG for each of the kernel's parameters:\n"
        "  TYPE:X[,Y...]                  a number or a vector, as in f32:2.5\n"
        "  bytes:HEX                      any value, as it lies in memory\n"
        "  buf:PATH                       a buffer from a raw or a .npy file\n"
        "  list:TYPE:X,Y,...              a buffer of these numbers\n"
        "  zeros:TYPE:COUNT               a buffer of zeros\n"
        "  out:TYPE:COUNT                 the same, and printed afterwards\n"
        "  fill:TYPE:COUNT:X              a buffer of one number\n"
        "  ramp:TYPE:COUNT[:FIRST[:STEP]] 0, 1, 2, ...\n"
        "  random:TYPE:COUNT[:FROM:TO]    any integers, or floats from 0 to 1\n"
        "  local:BYTES                    local memory\n"
        "  null                           a null pointer\n"
        "TYPE is i8 to i64, u8 to u64, x8 to x64 (hexadecimal), f16, f32 or f64."};
    c->tolerance = -1;
    parse_command_line(&argp, TAKES_PIPELINE, argc, argv, &c->call);
}
