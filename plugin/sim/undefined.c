/* Finds uses of values that were never initialised.
 *
 * Each bit of each row, and of local and private memory, has a shadow bit that says so. Such bits
 * may be copied and computed with; it is a fault to store them in global memory, to branch on them
 * or to use them as an address. No operation needs a rule of its own: it is repeated with the
 * undefined bits cleared and then set, and the bits of the result that change are undefined. */
#include "machine.h"

typedef struct hd_shadow {
    uint32_t *rows;
    uint8_t *private_memory;
} hd_shadow;

enum { AS_IT_IS, CLEARED, SET, NUM_TRIALS };

static uint32_t *shadow_of(const hd_wave_state *w, uint32_t row)
{
    return w->shadow->rows + (size_t)row * w->wave.size;
}

static void fill_shadow(const hd_wave_state *w, uint32_t row, uint32_t bits)
{
    for (unsigned lane = 0; lane < w->wave.size; lane++)
        shadow_of(w, row)[lane] = bits;
}

void hd_define_row(const hd_wave_state *w, uint32_t row)
{
    if (w->shadow)
        fill_shadow(w, row, 0);
}

void hd_reset_shadow(hd_wave_state *w)
{
    const hd_machine *machine = w->machine;
    hd_arena *arena = &w->worker->arena;
    size_t private_bytes = (size_t)machine->sim.private_bytes * machine->lanes;
    if (!w->shadow) {
        w->shadow = hd_new(arena, hd_shadow, 1);
        w->shadow->rows = hd_new(arena, uint32_t, (size_t)machine->rows.count * machine->lanes);
        w->shadow->private_memory = hd_alloc(arena, private_bytes);
    }
    memset(w->shadow->private_memory, UINT8_MAX, private_bytes);
    for (uint32_t row = 0; row < machine->rows.count; row++)
        fill_shadow(w, row, row < HD_NUM_MASKS || machine->rows.at[row].constant ? 0 : UINT32_MAX);
    for (unsigned i = 0; i < HD_NUM_WAVE_SYSVALS; i++)
        hd_define_row(w, machine->sysval_rows[i]);
}

static uint64_t undefined_lanes(const hd_wave_state *w, const uint32_t *rows, unsigned count)
{
    uint64_t lanes = 0;
    for (unsigned i = 0; i < count; i++)
        for (unsigned lane = 0; lane < w->wave.size; lane++)
            lanes |= (uint64_t)(shadow_of(w, rows[i])[lane] != 0) << lane;
    return lanes;
}

static void require_defined(hd_wave_state *w, uint64_t undefined, const char *use)
{
    if (undefined)
        hd_lane_fault(w, (int)hd_first_lane(undefined), "it %s a value that was never initialised",
                      use);
}

static uint32_t try_word(const hd_wave_state *w, uint32_t row, unsigned lane, unsigned trial)
{
    uint32_t word = hd_row_of(w, row)[lane], undefined = shadow_of(w, row)[lane];
    return trial == AS_IT_IS ? word : trial == CLEARED ? word & ~undefined : word | undefined;
}

/* Three trials would seldom find the one value that makes an equality hold. */
static bool may_be_equal(const hd_wave_state *w, const hd_uop *u, unsigned lane)
{
    uint32_t undefined = 0, different = 0;
    uint32_t bits = u->generic->type == HD_F16 ? UINT16_MAX : UINT32_MAX;
    for (unsigned i = 0; i < 2; i++) {
        uint32_t x = u->src[i], y = u->src[2 + i];
        uint32_t either = (shadow_of(w, x)[lane] | shadow_of(w, y)[lane]) & bits;
        undefined |= either;
        different |= (hd_row_of(w, x)[lane] ^ hd_row_of(w, y)[lane]) & bits & ~either;
    }
    return undefined && !different;
}

/* A little wave for the trials has these rows: the sources, a mask, and each trial's two results.
 */
enum { TRIAL_MASK = HD_SOURCE_ROWS, TRIAL_RESULTS, TRIAL_ROWS = TRIAL_RESULTS + 2 * NUM_TRIALS };

static void run_trials(const hd_wave_state *w, const hd_uop *u, uint32_t *rows)
{
    static const uint32_t sources[HD_SOURCE_ROWS] = {0, 1, 2, 3, 4, 5};
    size_t lanes = w->wave.size;
    memset(rows + TRIAL_MASK * lanes, UINT8_MAX, lanes * sizeof *rows);
    for (unsigned trial = 0; trial < NUM_TRIALS; trial++) {
        for (unsigned s = 0; s < HD_SOURCE_ROWS; s++)
            for (unsigned lane = 0; lane < lanes; lane++)
                rows[s * lanes + lane] = try_word(w, u->src[s], lane, trial);
        uint32_t results[] = {TRIAL_RESULTS + 2 * trial, TRIAL_RESULTS + 2 * trial + 1};
        u->kernel(rows, lanes, results, sources, TRIAL_MASK);
    }
}

/* Of word d of a lane's result, once the trials have run. */
static uint32_t undefined_bits(const hd_wave_state *w, const hd_uop *u, const uint32_t *rows,
                               unsigned d, unsigned lane)
{
    size_t lanes = w->wave.size;
    const uint32_t *result = rows + (TRIAL_RESULTS + d) * lanes + lane;
    uint32_t bits = 0;
    for (size_t trial = 1; trial < NUM_TRIALS; trial++)
        bits |= result[0] ^ result[2 * trial * lanes];

    unsigned op = u->generic ? u->generic->op : HD_OP_MOV;
    if (op == HD_OP_CMP)
        bits |= may_be_equal(w, u, lane);
    if (op == HD_OP_SELECT && shadow_of(w, u->src[0])[lane])
        bits |= shadow_of(w, u->src[2 + d])[lane] | shadow_of(w, u->src[4 + d])[lane];
    return bits;
}

static void follow_compute(const hd_wave_state *w, const hd_uop *u)
{
    uint32_t rows[TRIAL_ROWS * HD_MAX_LANES];
    bool reads_undefined = undefined_lanes(w, u->src, u->num_srcs);
    if (reads_undefined)
        run_trials(w, u, memset(rows, 0, sizeof rows));

    for (unsigned lane = 0; lane < w->wave.size; lane++) {
        /* A result may be a source too, so both words are judged before either is set. */
        uint32_t bits[2] = {0};
        for (unsigned d = 0; reads_undefined && d < u->num_dsts; d++)
            bits[d] = undefined_bits(w, u, rows, d, lane);
        for (unsigned d = 0; d < u->num_dsts; d++) {
            if (shadow_of(w, u->mask)[lane])
                shadow_of(w, u->dst[d])[lane] = UINT32_MAX;
            else if (hd_row_of(w, u->mask)[lane])
                shadow_of(w, u->dst[d])[lane] = bits[d];
        }
    }
}

static void follow_function(const hd_wave_state *w, const hd_uop *u)
{
    for (unsigned lane = 0; lane < w->wave.size; lane++) {
        uint32_t words[UINT8_MAX];
        uint64_t results[NUM_TRIALS];
        for (unsigned trial = 0; trial < NUM_TRIALS; trial++) {
            for (unsigned s = 0; s < u->num_srcs; s++)
                words[s] = try_word(w, u->src[s], lane, trial);
            results[trial] = u->function(u->I, words);
        }
        uint64_t bits = (results[AS_IT_IS] ^ results[CLEARED]) | (results[AS_IT_IS] ^ results[SET]);
        for (unsigned d = 0; d < u->num_dsts; d++)
            shadow_of(w, u->dst[d])[lane] = bits >> (32 * d);
    }
}

static void follow_shuffle(const hd_wave_state *w, const hd_uop *u)
{
    for (unsigned lane = 0; lane < w->wave.size; lane++) {
        unsigned from = hd_row_of(w, u->src[1])[lane] & (w->wave.size - 1);
        bool known = !shadow_of(w, u->src[1])[lane] && hd_shuffled_lanes(w, u) >> from & 1;
        shadow_of(w, u->dst[0])[lane] = known ? shadow_of(w, u->src[0])[from] : UINT32_MAX;
    }
}

/* Null for global memory, which is always defined. */
static uint8_t *shadow_of_memory(const hd_wave_state *w, const uint8_t *place)
{
    const hd_sim *sim = w->wave.sim;
    size_t in_local = (uintptr_t)place - (uintptr_t)w->worker->local_memory;
    size_t in_private = (uintptr_t)place - (uintptr_t)w->private_memory;
    if (in_local < sim->local_bytes)
        return w->worker->local_shadow + in_local;
    return in_private < (size_t)sim->private_bytes * w->wave.size
               ? w->shadow->private_memory + in_private
               : NULL;
}

static void follow_load(const hd_wave_state *w, const hd_uop *u, unsigned lane, const uint8_t *from)
{
    uint32_t words[HD_MAX_SIZE] = {0};
    unsigned bytes = hd_access_bytes(u);
    if (from)
        memcpy(words, from, bytes);
    if (bytes < 4 && u->generic->flags & HD_SIGNED)
        words[0] = hd_sign_extend(words[0], 8 * bytes);
    for (unsigned d = 0; d < u->num_dsts; d++) {
        if (u->kind == HD_UOP_LOAD && u->uniform)
            fill_shadow(w, u->dst[d], words[d]);
        shadow_of(w, u->dst[d])[lane] = words[d];
    }
}

static void follow_store(hd_wave_state *w, const hd_uop *u, unsigned lane, uint8_t *to)
{
    const hd_instr *G = u->generic;
    bool replaces = G->op == HD_OP_STORE || (G->op == HD_OP_ATOMIC && G->atomic == HD_ATOMIC_XCHG);
    for (unsigned i = 0; i < hd_access_bytes(u); i++) {
        uint8_t bits = shadow_of(w, u->src[2 + i / 4])[lane] >> (i % 4 * 8);
        if (to)
            to[i] = bits | (replaces ? 0 : to[i]);
        else
            require_defined(w, (uint64_t)(bits != 0) << lane, "stores");
    }
}

static void follow_access(hd_wave_state *w, const hd_uop *u)
{
    uint8_t *places[HD_MAX_LANES];
    require_defined(w, undefined_lanes(w, u->src, 2) & w->masks[u->mask], "finds an address by");
    hd_foreach_lane(hd_locate(w, u, places), lane) {
        uint8_t *shadow = shadow_of_memory(w, places[lane]);
        if (u->kind != HD_UOP_STORE)
            follow_load(w, u, lane, shadow);
        if (u->kind != HD_UOP_LOAD)
            follow_store(w, u, lane, shadow);
    }
}

void hd_follow_undefined(hd_wave_state *w, const hd_uop *u)
{
    uint64_t running = w->masks[HD_RUNNING], lanes;
    bool has_effect = u->kind == HD_UOP_STORE || u->kind == HD_UOP_ATOMIC || u->kind > HD_UOP_ENTER;
    if (has_effect)
        require_defined(w, undefined_lanes(w, &u->mask, 1) & running, "branches on");

    switch (u->kind) {
    case HD_UOP_COMPUTE: follow_compute(w, u); break;
    case HD_UOP_FUNCTION: follow_function(w, u); break;
    case HD_UOP_SHUFFLE: follow_shuffle(w, u); break;
    case HD_UOP_LOAD:
    case HD_UOP_STORE:
    case HD_UOP_ATOMIC: follow_access(w, u); break;
    case HD_UOP_CALL:
        for (unsigned d = 0; d < u->num_dsts; d++)
            hd_define_row(w, u->dst[d]);
        break;
    case HD_UOP_BALLOT:
        lanes = undefined_lanes(w, u->src, 1) & w->masks[u->mask];
        for (unsigned d = 0; d < u->num_dsts; d++)
            fill_shadow(w, u->dst[d], lanes >> (32 * d));
        break;
    case HD_UOP_FIRST:
        fill_shadow(w, u->dst[0], shadow_of(w, u->src[0])[hd_first_lane(w->masks[u->mask])]);
        break;
    case HD_UOP_GUARD:
        memmove(shadow_of(w, HD_GUARD), shadow_of(w, u->src[0]), w->wave.size * sizeof(uint32_t));
        break;
    case HD_UOP_EXEC:
        lanes = shadow_of(w, u->src[0])[0] | (uint64_t)shadow_of(w, u->src[1])[0] << 32;
        require_defined(w, lanes & w->wave.live, "branches on");
        break;
    case HD_UOP_BRANCH:
    case HD_UOP_EXIT:
        require_defined(w, undefined_lanes(w, u->src, 1) & w->masks[u->mask], "branches on");
        break;
    default: break;
    }
}
