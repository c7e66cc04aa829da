/* Gives spilled words their slots and their stores.
 *
 * Leaving a register costs nothing where it happens: a word that is ever reloaded is stored once,
 * at its definition or after the loop around that, and a constant is simply made again. The words
 * of a column share a slot, so a spilled phi seldom needs a copy. */
#include "spiller.h"

#include <stdlib.h>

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

/* Linear scan over the slots' starts and ends. An event is a position, a bit that sorts starts
 * after ends, and the slot. */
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
