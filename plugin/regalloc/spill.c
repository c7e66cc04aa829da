/* Decides which words leave their registers, and keeps their slots.
 *
 * The word to go is the one that is read last (Belady). A read in a loop counts again at the loop's
 * end, and words that a crowded loop does not read go before it starts, as in Braun and Hack,
 * "Register Spilling and Live-Range Splitting for SSA-Form Programs", 2009. Leaving costs nothing
 * where it happens: a word that is ever reloaded is stored once, at its definition or after the
 * loop around that, and a constant is simply made again. */
#include "allocator.h"

#include <stdlib.h>

typedef struct slot {
    uint32_t start, end; /* the positions between which it is in use */
    uint32_t number;
    hd_file file;
} slot;

typedef struct stored_word {
    word *w;
    uint32_t first_reload;
} stored_word;

typedef struct spiller {
    const hd_loops *loops[2];
    hd_indices *uses; /* by word: positions, the soonest last */
    hd_vec(slot) slots;
    hd_vec(stored_word) stored;
    hd_vec(hd_ref) wanted; /* by the loop that is being entered, and not in registers */
} spiller;

static uint32_t loop_end(const allocator *ra, const hd_block *header, hd_graph graph)
{
    uint32_t latch = 0;
    hd_foreach_pred(header, graph, P)
        latch = HD_MAX(latch, P->index);
    return ra->live->block_start[latch + 1];
}

static void note_use(allocator *ra, hd_ref r, const hd_block *B, uint32_t position)
{
    if (!ra->banks[r.file]->may_spill)
        return;
    hd_graph graph = hd_graph_of(r.file);
    const hd_loop *loop = ra->spiller->loops[graph]->of[B->index];
    for (unsigned i = 0; i < r.size; i++) {
        const word *w = words_of(ra, r)[i];
        hd_indices *uses = &ra->spiller->uses[w - ra->all_words];
        if (loop && w->born < ra->live->block_start[loop->header->index])
            hd_push(ra->arena, *uses, loop_end(ra, loop->header, graph) - 1);
        hd_push(ra->arena, *uses, position);
    }
}

static int descending(const void *x, const void *y)
{
    uint32_t a = *(const uint32_t *)x, b = *(const uint32_t *)y;
    return (a < b) - (a > b);
}

static void sort_descending(hd_indices *list)
{
    for (uint32_t i = 1; i < list->count; i++) {
        if (list->at[i - 1] < list->at[i]) {
            qsort(list->at, list->count, sizeof *list->at, descending);
            return;
        }
    }
}

/* A copy whose words were all coalesced reads nothing. */
static bool reads_nothing(const allocator *ra, const hd_instr *I, uint32_t position)
{
    if (!hd_ra_is_plain_copy(I))
        return false;
    hd_foreach_ssa_dst(I, d)
        for (unsigned i = 0; i < I->dst[d].size; i++)
            if (words_of(ra, I->dst[d])[i]->born > position)
                return false;
    return true;
}

static void find_uses(allocator *ra)
{
    const uint32_t *block_start = ra->live->block_start;
    ra->spiller->uses = hd_new(ra->arena, hd_indices, ra->live->num_words);
    hd_foreach_block_reverse(ra->f, B) {
        uint32_t position = block_start[B->index + 1];
        hd_foreach_in_block_reverse(B, I) {
            position -= 2;
            if (reads_nothing(ra, I, position))
                continue;
            hd_foreach_ssa_src(I, s) {
                const hd_block *at = I->op == HD_OP_PHI ? hd_phi_preds(I)->at[s] : B;
                uint32_t when = I->op == HD_OP_PHI ? block_start[at->index + 1] - 1 : position;
                note_use(ra, I->src[s], at, when);
            }
        }
    }
    for (uint32_t i = 0; i < ra->live->num_words; i++)
        sort_descending(&ra->spiller->uses[i]);
}

static void find_loop_pressure(allocator *ra, bank *k)
{
    const hd_loops *loops = ra->spiller->loops[hd_graph_of(k->file)];
    const uint32_t *block_start = ra->live->block_start;
    uint32_t *highest = k->loop_pressure = hd_new(ra->arena, uint32_t, loops->all.count);
    hd_foreach_block(ra->f, B) {
        const hd_loop *loop = loops->of[B->index];
        for (uint32_t at = block_start[B->index]; loop && at < block_start[B->index + 1]; at++)
            highest[loop->index] = HD_MAX(highest[loop->index], k->pressure[at]);
    }
    for (uint32_t i = loops->all.count; i--;) {
        const hd_loop *parent = loops->all.at[i]->parent;
        if (parent)
            highest[parent->index] = HD_MAX(highest[parent->index], highest[i]);
    }
}

void hd_ra_prepare_spilling(allocator *ra)
{
    foreach_bank(ra, k) {
        if (!k->may_spill)
            continue;
        if (!ra->spiller)
            ra->spiller = hd_new(ra->arena, spiller, 1);
        hd_graph graph = hd_graph_of(k->file);
        ra->spiller->loops[graph] = hd_get_loops(ra->f, graph);
        find_loop_pressure(ra, k);
    }
    if (ra->spiller)
        find_uses(ra);
}

uint32_t hd_ra_next_use(allocator *ra, const word *w)
{
    hd_indices *uses = &ra->spiller->uses[w - ra->all_words];
    while (uses->count && hd_last(*uses) < ra->now)
        uses->count--;
    return uses->count ? hd_last(*uses) : ra->live->num_positions;
}

bool hd_ra_evict(allocator *ra, bank *k, uint32_t not_before)
{
    unsigned victim = NO_REG;
    uint64_t highest = 0;
    for (unsigned reg = 0; reg < k->used; reg++) {
        const word *w = k->owner[reg];
        uint32_t next = w ? hd_ra_next_use(ra, w) : 0;
        if (!w || next < not_before)
            continue;
        /* The distance, over what it costs to go: a store and a load, a load, or a move. */
        uint64_t gain = (uint64_t)(next - ra->now + 1) * (w->is_constant ? 8
                                                          : w->is_stored ? 2
                                                                         : 1);
        if (gain > highest) {
            victim = reg;
            highest = gain;
        }
    }
    if (victim == NO_REG)
        return false;
    vacate(k, victim);
    return k->has_spilled = true;
}

/* ---- Loops ---- */

static bool is_spilled_on_entry(const allocator *ra, const word *w)
{
    return w->born < ra->now && w->reg == NO_REG && !w->is_undefined;
}

/* Lists what an innermost loop reads of the words that are spilled on entry. Returns how many. */
static unsigned find_wanted(allocator *ra, bank *k, const hd_block *header, uint32_t end)
{
    spiller *sp = ra->spiller;
    unsigned count = 0;
    for (uint32_t i = header->index; ra->live->block_start[i] < end; i++) {
        hd_foreach_in_block(ra->f->blocks.at[i], I) {
            hd_foreach_src(I, s) {
                if (!is_in(k, I->src[s]) || I->op == HD_OP_PHI || hd_is_renaming(I))
                    continue;
                unsigned before = count;
                for (unsigned j = 0; j < I->src[s].size; j++) {
                    word *w = words_of(ra, I->src[s])[j];
                    if (is_spilled_on_entry(ra, w) && w->noted_reg == NO_REG) {
                        w->noted_reg = 0;
                        count++;
                    }
                }
                if (count > before)
                    hd_push(ra->arena, sp->wanted, I->src[s]);
            }
        }
    }
    hd_foreach(sp->wanted, r)
        for (unsigned j = 0; j < r->size; j++)
            words_of(ra, *r)[j]->noted_reg = NO_REG;
    return count;
}

void hd_ra_evict_for_loop(allocator *ra, bank *k, hd_block *header)
{
    hd_graph graph = hd_graph_of(k->file);
    const hd_loop *loop = ra->spiller->loops[graph]->of[header->index];
    uint32_t end = loop_end(ra, header, graph);
    ra->spiller->wanted.count = 0;
    if (!loop)
        return;

    /* What the loop adds to the words that enter it must find free registers. */
    int64_t needed = (int64_t)k->loop_pressure[loop->index] - k->pressure[ra->now];
    hd_foreach_phi(header, I)
        needed += is_in(k, I->dst[0]) ? I->dst[0].size : 0;
    if (k->has_spilled && loop->end == loop->index + 1)
        needed += find_wanted(ra, k, header, end);

    needed -= count_regs(&k->free);
    while (needed > 0 && (hd_ra_widen(k) || hd_ra_evict(ra, k, end)))
        needed--;
}

void hd_ra_reload_for_loop(allocator *ra, bank *k, hd_block *header)
{
    hd_foreach(ra->spiller->wanted, r) {
        word **words = words_of(ra, *r);
        bool all_spilled = true;
        for (unsigned i = 0; i < r->size; i++)
            all_spilled &= is_spilled_on_entry(ra, words[i]) && catch_up(ra, words[i]);
        unsigned reg = all_spilled ? hd_ra_place(ra, k, words, r->size, &k->free) : NO_REG;
        for (unsigned i = 0; reg != NO_REG && i < r->size; i++)
            if (words[i]->reg == NO_REG)
                occupy(k, reg + i, words[i]);
    }
}

/* ---- Slots. The words of a column share one, so a spilled phi seldom needs a copy. ---- */

hd_ref hd_ra_slot(allocator *ra, bank *k, word *w, uint32_t start, uint32_t end)
{
    spiller *sp = ra->spiller;
    group *g = hd_ra_group_of(w);
    uint32_t *id = g && !w->is_early ? &g->columns[w->offset].slot : &w->slot;
    if (!*id) {
        hd_push(ra->arena, sp->slots, (slot){.start = UINT32_MAX, .file = k->file});
        *id = sp->slots.count;
    }
    w->slot = *id;

    slot *s = &sp->slots.at[*id - 1];
    s->start = HD_MIN(s->start, HD_MIN(start, w->born - w->is_early));
    s->end = HD_MAX(s->end, HD_MAX(end, w->last_range->end));
    return hd_reg(k->file, FIRST_SLOT + *id - 1, 1);
}

hd_ref hd_ra_location(allocator *ra, bank *k, word *w, unsigned reg)
{
    if (reg != NO_REG)
        return register_ref(k, reg);
    if (w->is_undefined)
        return hd_undef(k->file, 1);
    if (w->is_constant)
        return w->def->src[0];
    if (!w->is_stored)
        hd_push(ra->arena, ra->spiller->stored, (stored_word){w, ra->now});
    w->is_stored = true;
    return hd_ra_slot(ra, k, w, UINT32_MAX, 0);
}

/* ---- Stores ---- */

static void store(allocator *ra, bank *k, const word *w, unsigned reg, hd_builder b)
{
    hd_ra_transfer(ra, hd_reg(k->file, FIRST_SLOT + w->slot - 1, 1), register_ref(k, reg));
    hd_ra_emit_transfers(ra, b);
}

/* For each loop with no loop in it: the one block that it leaves for, if it has no other way in. */
static hd_block **find_sole_exits(allocator *ra)
{
    const hd_loops *loops = ra->spiller->loops[HD_LANE_GRAPH];
    hd_block **exits = hd_new(ra->arena, hd_block *, loops->all.count);
    uint32_t *counts = hd_new(ra->arena, uint32_t, loops->all.count);
    hd_foreach_block(ra->f, B) {
        const hd_loop *loop = loops->of[B->index];
        hd_foreach_succ(B, HD_LANE_GRAPH, S) {
            if (hd_loop_contains(loops, loop, S))
                continue;
            bool is_sole = !counts[loop->index]++ && loop->end == loop->index + 1 &&
                           hd_preds(S, HD_LANE_GRAPH)->count == 1;
            exits[loop->index] = is_sole ? S : NULL;
        }
    }
    return exits;
}

/* What a loop computes, and keeps in a register to its end, is stored once and not in each round.
 */
static bool store_after_loop(allocator *ra, bank *k, stored_word stored, hd_block *const *exits)
{
    const hd_loop *loop = ra->spiller->loops[HD_LANE_GRAPH]->of[stored.w->def->block->index];
    hd_block *out = loop ? exits[loop->index] : NULL;
    if (!out || stored.first_reload < ra->live->block_start[out->index])
        return false;
    state last = k->exits[hd_preds(out, HD_LANE_GRAPH)->at[0]->index];
    unsigned reg = stored.w->first_reg;
    if (reg >= last.count || last.owner[reg] != stored.w)
        return false;
    store(ra, k, stored.w, reg, hd_after_phis(out));
    return true;
}

static void store_words(allocator *ra)
{
    hd_block **exits = ra->spiller->loops[HD_LANE_GRAPH] ? find_sole_exits(ra) : NULL;
    hd_instr **last_phi = hd_new(ra->arena, hd_instr *, ra->f->blocks.count);
    hd_foreach(ra->spiller->stored, stored) {
        word *w = stored->w;
        bank *k = ra->banks[ra->live->file[w - ra->all_words]];
        if (k->file == HD_FILE_LANE && store_after_loop(ra, k, *stored, exits))
            continue;

        hd_instr *def = w->def;
        if (def->op == HD_OP_PHI || def->op == HD_OP_PRELOAD) {
            hd_instr **cached = &last_phi[def->block->index];
            def = *cached = *cached ? *cached : hd_after_phis(def->block).before->prev;
        }
        store(ra, k, w, w->first_reg, hd_after(def));
    }
}

static int ascending(const void *x, const void *y)
{
    uint64_t a = *(const uint64_t *)x, b = *(const uint64_t *)y;
    return (a > b) - (a < b);
}

/* Linear scan over the slots' starts and ends. */
static void number_slots(allocator *ra, uint32_t num_slots[HD_NUM_FILES])
{
    const uint64_t starts = (uint64_t)1 << 31;
    slot *slots = ra->spiller->slots.at;
    size_t count = 2 * (size_t)ra->spiller->slots.count;
    uint64_t *events = hd_new(ra->arena, uint64_t, count);
    for (size_t i = 0; i < count / 2; i++) {
        events[2 * i] = (uint64_t)slots[i].start << 32 | starts | i;
        events[2 * i + 1] = (uint64_t)slots[i].end << 32 | i;
    }
    qsort(events, count, sizeof *events, ascending);

    hd_indices unused[HD_NUM_FILES] = {0};
    for (size_t i = 0; i < count; i++) {
        slot *s = &slots[events[i] & (starts - 1)];
        if (events[i] & starts)
            s->number = unused[s->file].count ? hd_pop(unused[s->file]) : num_slots[s->file]++;
        else
            hd_push(ra->arena, unused[s->file], s->number);
    }
}

static void renumber(const allocator *ra, hd_ref *r)
{
    if (r->kind == HD_REG && r->value >= FIRST_SLOT)
        r->value = FIRST_SLOT + ra->spiller->slots.at[r->value - FIRST_SLOT].number;
}

void hd_ra_finish_spilling(allocator *ra, uint32_t num_slots[HD_NUM_FILES])
{
    if (!ra->spiller || !ra->spiller->slots.count)
        return;
    store_words(ra);
    number_slots(ra, num_slots);
    hd_foreach_instr(ra->f, I) {
        if (!is_copy_op(I->op))
            continue;
        hd_foreach_dst(I, d)
            renumber(ra, &I->dst[d]);
        hd_foreach_src(I, s)
            renumber(ra, &I->src[s]);
    }
}
