/* Order each block for few registers first, and then for little waiting.
 *
 *    %k = mov 7                   %x = load %p
 *    %x = load %p                 %y = load %q
 *    %a = add %x, 1         =>    %a = add %x, 1
 *    %y = load %q                 %k = mov 7
 *    %r = mad %a, %y, %k          %r = mad %a, %y, %k
 *
 * A backward sweep sinks every instruction that frees at least as much as it holds on to. The
 * highest pressure that remains anywhere sets the kernel's budget. The list scheduler may then move
 * an instruction up only past places that have room for it, so the budget holds. Linear. */
#include "schedule.h"

#include "heddle/liveness.h"
#include "heddle/regalloc.h"

/* A number of words for each of the first four files. The others are not watched. */
enum { WATCHED = 4 };
typedef int32_t words __attribute__((vector_size(4 * WATCHED), aligned(4)));

/* A comparison of vectors gives all ones in each place where it holds. */
static inline words greater_of(words x, words y)
{
    return y ^ ((x ^ y) & (x > y));
}

static inline bool exceeds(words x, words y)
{
    words more = x > y;
    uint64_t halves[2];
    memcpy(halves, &more, sizeof halves);
    return halves[0] | halves[1];
}

/* A word that dies in some block. One that dies in two blocks is two of these. */
typedef struct mortal {
    uint32_t readers : 30; /* those below the place that is being decided */
    uint32_t file : 2;
} mortal;

/* What an instruction does to the pressure. */
typedef struct effect {
    uint32_t first_read; /* in `reads`; they end where the next node's start */
    uint32_t overwrites; /* the mortal whose register a result should take; 0 for none */
    uint8_t born[WATCHED];
} effect;

typedef struct scheduler {
    hd_schedule_guard guard;
    hd_func *f;
    const hd_liveness *live;
    hd_dependences graph;
    uint32_t *order; /* of the nodes, block by block */

    effect *effects; /* by node */
    hd_indices reads;
    hd_vec(mortal) mortals;
    uint32_t *mortal_of;   /* by word, if it is not below `first_mortal` */
    uint32_t first_mortal; /* of the current block */
    uint32_t *phi_of;      /* by word: the phi word whose register it should take, plus 1 */

    uint32_t *followers; /* by node: those that depend on it and have no place yet */
    hd_indices sinking;
    words current, peak, weights;

    words *pressure;       /* by place in `order`: before that instruction */
    words *block_pressure; /* the part of it for the current block */
    words budget, load_budget;
} scheduler;

#define foreach_word(s, r, w)                                                                      \
    for (uint32_t w = (s)->live->first_word[(r).value], w##_end = w + (r).size; w < w##_end; w++)

#define foreach_read(s, node, m)                                                                   \
    for (uint32_t *m = (s)->reads.at + (s)->effects[node].first_read,                              \
                  *m##_end = (s)->reads.at + (s)->effects[(node) + 1].first_read;                  \
         m < m##_end; m++)

/* ---- Effects ---- */

static void note_phi_word(scheduler *s, hd_ref r, uint32_t phi_word)
{
    if (r.kind == HD_SSA)
        foreach_word(s, r, w)
            s->phi_of[w] = ++phi_word;
}

static void note_phi(scheduler *s, const hd_instr *phi)
{
    hd_foreach_ssa_src(phi, p) {
        uint32_t word = s->live->first_word[phi->dst[0].value];
        const hd_instr *def = hd_def(s->f, phi->src[p]);
        note_phi_word(s, phi->src[p], word);
        for (unsigned i = 0; def->op == HD_OP_COLLECT && i < def->num_srcs; i++) {
            note_phi_word(s, def->src[i], word);
            word += def->src[i].size;
        }
    }
}

static bool dies_before(const scheduler *s, uint32_t word, uint32_t block_end)
{
    const hd_ranges *ranges = &s->live->ranges[word];
    return hd_last(*ranges).end < block_end ||
           (ranges->count > 1 && !hd_is_live_at(s->live, word, block_end - 1));
}

static void note_read(scheduler *s, const effect *e, uint32_t word, hd_file file,
                      uint32_t block_end)
{
    uint32_t *id = &s->mortal_of[word];
    if (*id < s->first_mortal) {
        if (!dies_before(s, word, block_end))
            return;
        *id = s->mortals.count;
        hd_push(&s->f->scratch, s->mortals, (mortal){.file = file});
    } else {
        for (uint32_t i = e->first_read; i < s->reads.count; i++)
            if (s->reads.at[i] == *id)
                return;
    }
    hd_push(&s->f->scratch, s->reads, *id);
}

/* For now `overwrites` is a word's number plus 1. */
static void find_effect(scheduler *s, const hd_instr *I, effect *e, uint32_t block_end)
{
    hd_foreach_src(I, i) {
        hd_ref src = I->src[i];
        if (src.kind != HD_SSA || src.file >= WATCHED)
            continue;
        foreach_word(s, src, w)
            note_read(s, e, w, src.file, block_end);
        if (src.tied)
            e->overwrites = s->live->first_word[src.value] + 1;
    }
    hd_foreach_dst(I, d) {
        hd_ref dst = I->dst[d];
        if (dst.kind != HD_SSA || dst.file >= WATCHED)
            continue;
        foreach_word(s, dst, w) {
            const hd_ranges *ranges = &s->live->ranges[w];
            bool is_read = ranges->at[0].end - ranges->at[0].start > 1U + dst.early;
            e->born[dst.file] += is_read;
            e->overwrites = e->overwrites ? e->overwrites : s->phi_of[w];
        }
    }
}

static void find_effects(scheduler *s, const hd_block *B)
{
    uint32_t first = s->graph.first_node[B->index], end = s->graph.first_node[B->index + 1];
    s->first_mortal = s->mortals.count;
    for (uint32_t node = first; node < end; node++) {
        const hd_instr *I = s->graph.nodes[node].I;
        if (I->op != HD_OP_PHI && I->op != HD_OP_PRELOAD && !hd_is_renaming(I))
            find_effect(s, I, &s->effects[node], s->live->block_start[B->index + 1]);
        s->effects[node + 1].first_read = s->reads.count;
    }
    for (effect *e = s->effects + first; e < s->effects + end; e++) {
        uint32_t id = e->overwrites ? s->mortal_of[e->overwrites - 1] : 0;
        e->overwrites = id >= s->first_mortal ? id : 0;
    }
}

/* How many more words are live after the node than before it, if a word dies there when it has
 * this many readers. */
static inline words growth_at(const scheduler *s, uint32_t node, unsigned last)
{
    static const words one[WATCHED] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    const uint8_t *born = s->effects[node].born;
    words growth = {born[0], born[1], born[2], born[3]};
    foreach_read(s, node, m)
        if (s->mortals.at[*m].readers == last)
            growth -= one[s->mortals.at[*m].file];
    return growth;
}

/* ---- Sinking ---- */

static bool should_sink(const scheduler *s, uint32_t node)
{
    words gain = growth_at(s, node, 0) * s->weights;
    return gain[0] + gain[1] + gain[2] + gain[3] >= 0;
}

enum { PLACED = UINT32_MAX };

static void place_above(scheduler *s, uint32_t node, uint32_t place, uint32_t first)
{
    s->order[place] = node;
    s->followers[node] = PLACED;
    s->peak = greater_of(s->peak, s->current);
    s->pressure[place] = s->current -= growth_at(s, node, 0);
    foreach_read(s, node, m)
        s->mortals.at[*m].readers++;
    hd_foreach_dependence(&s->graph, node, edge)
        if (--s->followers[edge->on] == 0 && edge->on >= first)
            s->sinking.at[s->sinking.count++] = edge->on;
}

/* Orders the nodes from `first` up to `end`, none of which but the last is fixed. Each gets a
 * chance to sink when all its followers have their places, and otherwise waits for its turn. */
static void sink_region(scheduler *s, uint32_t first, uint32_t end)
{
    for (uint32_t node = first; node < end - 1; node++)
        if (!s->followers[node])
            s->sinking.at[s->sinking.count++] = node;

    for (uint32_t place = end, turn = end; turn-- > first;) {
        if (s->followers[turn] != PLACED)
            place_above(s, turn, --place, first);
        while (s->sinking.count) {
            uint32_t node = hd_pop(s->sinking);
            if (should_sink(s, node))
                place_above(s, node, --place, first);
        }
    }
}

/* A file that overflows matters most, and otherwise the per-lane one. */
static void weigh_files(scheduler *s, const hd_block *B, uint32_t *const *pressure)
{
    uint32_t start = s->live->block_start[B->index], end = s->live->block_start[B->index + 1];
    for (unsigned file = 0; file < WATCHED; file++) {
        unsigned count = s->f->target->registers->files[file].count;
        s->current[file] = pressure[file] ? (int32_t)pressure[file][end - 1] : 0;
        s->weights[file] = file == HD_FILE_LANE ? 4 : 1;
        for (uint32_t at = start; file != HD_FILE_LANE && pressure[file] && at < end; at += 2)
            if (pressure[file][at] > count)
                s->weights[file] = 16;
    }
}

static void sink(scheduler *s)
{
    uint32_t *pressure[WATCHED] = {0};
    for (unsigned file = 0; file < WATCHED; file++)
        if (memchr(s->live->file, (int)file, s->live->num_words))
            pressure[file] = hd_pressure(s->live, file, &s->f->scratch);

    hd_foreach_block(s->f, B) {
        find_effects(s, B);
        weigh_files(s, B, pressure);
        uint32_t first = s->graph.first_node[B->index], end = s->graph.first_node[B->index + 1];
        for (uint32_t start = end; start-- > first;) {
            if (start == first || s->graph.nodes[start - 1].is_fixed) {
                sink_region(s, start, end);
                end = start;
            }
        }
    }
}

/* ---- The list scheduler's guard ---- */

static void set_budgets(scheduler *s)
{
    const hd_register_model *model = s->f->target->registers;
    for (unsigned file = 0; file < WATCHED; file++)
        s->budget[file] = model->files[file].count * 7 / 8;

    /* The allocator needs some slack to do without copies. */
    int slack = 2 + __builtin_popcountll(model->files[HD_FILE_LANE].reserved);
    int most = (int)hd_register_limit(s->f) - model->spill_temporaries - slack;
    int needed = HD_MAX(s->peak[HD_FILE_LANE], model->plenty - slack);
    s->budget[HD_FILE_LANE] = HD_MIN(needed, most);

    /* Early loads are worth some more registers, but not a wave. */
    int wanted = HD_MIN(s->peak[HD_FILE_LANE] * 3 / 2, most);
    s->load_budget = s->budget;
    if (wanted > needed)
        s->load_budget[HD_FILE_LANE] =
            (int)hd_affordable_registers(s->f, needed + slack, wanted + slack) - slack;
}

/* Whether the node would take a register whose old value is still to be read: that costs a copy. */
static bool overwrites_too_soon(const scheduler *s, uint32_t node)
{
    uint32_t old = s->effects[node].overwrites, others = s->mortals.at[old].readers;
    if (others == 1)
        foreach_read(s, node, m)
            others -= *m == old;
    return others;
}

static uint32_t earliest_place(hd_schedule_guard *guard, hd_schedule_move move)
{
    const scheduler *s = (scheduler *)guard;
    if (overwrites_too_soon(s, move.node))
        return move.head + 1;
    words growth = growth_at(s, move.node, 1), grows = growth > 0;
    if (!exceeds(growth, (words){0}))
        return move.head;

    words allowed = (move.leads_to_load ? s->load_budget : s->budget) - growth;
    allowed = (allowed & grows) | (INT32_MAX & ~grows); /* no limit on a file that does not grow */
    for (uint32_t at = move.place + 1; at-- > move.head;)
        if (exceeds(s->block_pressure[at], allowed))
            return HD_MIN(at + 1, move.place);
    return move.head;
}

static void issued(hd_schedule_guard *guard, hd_schedule_move move)
{
    scheduler *s = (scheduler *)guard;
    if (move.place != move.head) {
        words growth = growth_at(s, move.node, 1);
        for (uint32_t at = move.head; at <= move.place; at++)
            s->block_pressure[at] += growth;
    }
    foreach_read(s, move.node, m)
        s->mortals.at[*m].readers--;
}

/* ---- The pass ---- */

static void prepare(scheduler *s)
{
    hd_arena *arena = &s->f->scratch;
    uint32_t count = s->graph.first_node[s->f->blocks.count];
    s->order = hd_new(arena, uint32_t, count);
    s->effects = hd_new(arena, effect, count + 1);
    s->followers = hd_new(arena, uint32_t, count);
    s->pressure = hd_new(arena, words, count);
    s->mortal_of = hd_new(arena, uint32_t, s->live->num_words);
    s->phi_of = hd_new(arena, uint32_t, s->live->num_words);
    hd_reserve(arena, s->sinking, count);
    hd_reserve(arena, s->reads, 2 * (size_t)count);
    hd_reserve(arena, s->mortals, (size_t)s->live->num_words + 1);
    s->mortals.count = 1;

    for (uint32_t i = 0; i < s->graph.nodes[count].first_edge; i++)
        s->followers[s->graph.edges[i].on]++;
    hd_foreach_block(s->f, B)
        hd_foreach_phi(B, phi)
            note_phi(s, phi);
}

static bool schedule(hd_func *f)
{
    if (!f->target->registers)
        return false;
    scheduler s = {{earliest_place, issued},
                   f,
                   hd_compute_liveness(f, &f->scratch),
                   hd_find_dependences(f, &f->scratch)};
    prepare(&s);
    sink(&s);
    set_budgets(&s);

    bool changed = false;
    hd_list_scheduler *ls = hd_new_list_scheduler(f, &s.graph);
    hd_foreach_block(f, B) {
        uint32_t first = s.graph.first_node[B->index];
        s.block_pressure = s.pressure + first;
        changed |= hd_schedule_block(ls, B, s.order + first, &s.guard);
    }
    return changed;
}

HD_PASS("schedule", schedule, .summary = "order blocks for few registers and early loads",
        .stages = HD_AT_SELECTED, .keeps = HD_CFG);
