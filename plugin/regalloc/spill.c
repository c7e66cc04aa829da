/* Decides which words leave their registers.
 *
 * The word to go is the one that is read last (Belady). A read in a loop counts again at the loop's
 * end, and words that a crowded loop does not read go before it starts, as in Braun and Hack,
 * "Register Spilling and Live-Range Splitting for SSA-Form Programs", 2009. */
#include "spiller.h"

#include <stdlib.h>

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
        unsigned cheapness = w->is_constant ? 8 : w->is_stored ? 2 : 1;
        uint64_t gain = (uint64_t)(next - ra->now + 1) * cheapness;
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
