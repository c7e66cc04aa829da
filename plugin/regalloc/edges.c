/* Carries the registers' contents from block to block.
 *
 * A block starts with what its first predecessor ended with, less what has died, plus its phis.
 * Every other edge into it gets a parallel copy that makes the two states agree. A state has only
 * the words that are in registers, so the cost of a block does not grow with what is spilled. */
#include "allocator.h"

static state current_state(const bank *k)
{
    return (state){(word **)k->owner, k->used};
}

/* Many blocks change nothing, and share the copy of the one before. */
static state save_state(allocator *ra, bank *k)
{
    size_t size = k->used * sizeof(word *);
    if (k->saved.count != k->used ||
        (size && memcmp((const void *)k->saved.owner, (const void *)k->owner, size) != 0))
        k->saved = (state){hd_copy(ra->arena, (const void *)k->owner, size), k->used};
    return k->saved;
}

/* Sets or clears the `noted_reg` of the words in a state. */
static void note_state(state s, bool present)
{
    for (unsigned reg = 0; reg < s.count; reg++)
        if (s.owner[reg])
            s.owner[reg]->noted_reg = present ? reg : NO_REG;
}

static void inherit(allocator *ra, bank *k, state s)
{
    for (unsigned reg = 0; reg < k->used; reg++) {
        word *w = reg < s.count ? s.owner[reg] : NULL;
        if (k->owner[reg] == w && (!w || k->until[reg] > ra->now))
            continue;
        if (k->owner[reg])
            vacate(k, reg);
        if (!w || !catch_up(ra, w))
            continue;
        if (w->reg != NO_REG)
            vacate(k, w->reg);
        occupy(k, reg, w);
    }
}

/* What one path has spilled stays spilled: it may not be read for a long time. */
static void keep_common(bank *k, state other)
{
    note_state(other, true);
    for (unsigned reg = 0; reg < k->used; reg++)
        if (k->owner[reg] && k->owner[reg]->noted_reg == NO_REG)
            vacate(k, reg);
    note_state(other, false);
}

static void define_phi_word(allocator *ra, bank *k, hd_instr *phi, word *w, unsigned reg)
{
    w->def = phi;
    w->first_reg = reg;
    if (reg != NO_REG)
        occupy(k, reg, w);
    else
        w->is_stored = k->has_spilled = true;
}

/* A register for a phi whose planned one is taken, or NO_REG if it had better live in its slot. */
static unsigned find_phi_register(allocator *ra, bank *k, word *w)
{
    unsigned reg = hd_ra_place(ra, k, &w, 1, &k->free);
    if (reg == NO_REG && (hd_ra_widen(k) || hd_ra_evict(ra, k, hd_ra_next_use(ra, w) + 1)))
        reg = hd_ra_place(ra, k, &w, 1, &k->free);
    return reg;
}

static void define_phis(allocator *ra, bank *k, hd_block *B, bool only_planned)
{
    hd_foreach_phi(B, I) {
        for (unsigned i = 0; is_in(k, I->dst[0]) && i < I->dst[0].size; i++) {
            word *w = words_of(ra, I->dst[0])[i];
            if (w->def || is_never_read(w))
                continue;
            unsigned planned = hd_ra_planned(w);
            if (!only_planned)
                define_phi_word(ra, k, I, w, find_phi_register(ra, k, w));
            else if (planned != NO_REG && hd_test_bit(k->free.bits, planned))
                define_phi_word(ra, k, I, w, planned);
        }
    }
}

/* A phi that lost its register to another phi never had it. */
static void demote_evicted_phis(allocator *ra, bank *k, hd_block *B)
{
    hd_foreach_phi(B, I) {
        for (unsigned i = 0; is_in(k, I->dst[0]) && i < I->dst[0].size; i++) {
            word *w = words_of(ra, I->dst[0])[i];
            if (w->def && w->reg == NO_REG)
                define_phi_word(ra, k, I, w, NO_REG);
        }
    }
}

/* The state at the start of an edge. Its words are noted only when one is out of place. */
typedef struct departure {
    state state;
    bool is_noted;
} departure;

/* Has the edge copy a word to `to`, unless it already lies in `reg`. */
static void fetch(allocator *ra, bank *k, departure *from, word *w, unsigned reg, hd_ref to)
{
    if (reg < from->state.count && from->state.owner[reg] == w)
        return;
    if (!from->is_noted)
        note_state(from->state, true);
    from->is_noted = true;
    hd_ra_transfer(ra, to, hd_ra_location(ra, k, w, w->noted_reg));
}

static void transfer_phi(allocator *ra, bank *k, departure *from, const hd_instr *phi, uint32_t p,
                         uint32_t end)
{
    for (unsigned i = 0; i < phi->dst[0].size; i++) {
        word *w = words_of(ra, phi->dst[0])[i], *source = words_of(ra, phi->src[p])[i];
        if (!w->def)
            continue;
        hd_ref to = w->first_reg != NO_REG ? register_ref(k, w->first_reg)
                                           : hd_ra_slot(ra, k, w, end - 1, end);
        bool shares_slot = w->first_reg == NO_REG && source->is_stored && source->slot == w->slot;
        if (!shares_slot)
            fetch(ra, k, from, source, w->first_reg, to);
    }
}

static void connect(allocator *ra, bank *k, hd_block *B, uint32_t p, state from, state to)
{
    hd_graph graph = hd_graph_of(k->file);
    hd_block *P = hd_preds(B, graph)->at[p];
    uint32_t start = ra->live->block_start[B->index];

    departure d = {from};
    for (unsigned reg = 0; reg < to.count; reg++) {
        word *w = to.owner[reg];
        if (w && (reg >= from.count || from.owner[reg] != w) && w->born != start)
            fetch(ra, k, &d, w, reg, register_ref(k, reg));
    }
    hd_foreach_phi(B, I)
        if (is_in(k, I->dst[0]) && I->src[p].kind == HD_SSA)
            transfer_phi(ra, k, &d, I, p, ra->live->block_start[P->index + 1]);
    if (d.is_noted)
        note_state(from, false);

    if (!ra->transfers.count)
        return;
    if (hd_succs(P, graph)->count == 1) {
        hd_ra_emit_transfers(ra, hd_at_end(P));
        return;
    }
    if (ra->f->has_wave_graph && graph == HD_LANE_GRAPH)
        hd_fail_at(ra->f, P->last, "a critical edge of the lanes' graph needs a copy");

    /* The edge is split after the sweep, so that block numbers stay good until then. */
    hd_instr *copy = hd_ra_emit_transfers(ra, hd_at_end(P));
    hd_push(ra->arena, ra->edge_copies, (edge_copy){copy, B, p});
}

void hd_ra_enter_block(allocator *ra, bank *k, hd_block *B)
{
    const hd_blocks *preds = hd_preds(B, hd_graph_of(k->file));
    uint32_t first = B->index;
    bool is_header = false;
    hd_foreach_in_list(preds, P) {
        first = HD_MIN(first, P->index);
        is_header |= P->index >= B->index;
    }
    if (!preds->count)
        return;
    inherit(ra, k, k->exits[first]);
    if (preds->count == 1) {
        if (k->free_on_entry)
            k->free_on_entry[B->index] = k->free;
        return;
    }

    hd_foreach_in_list(preds, P)
        if (k->has_spilled && P->index < B->index && P->index != first)
            keep_common(k, k->exits[P->index]);
    if (is_header && k->may_spill)
        hd_ra_evict_for_loop(ra, k, B);
    define_phis(ra, k, B, true);
    define_phis(ra, k, B, false);
    if (k->has_spilled)
        demote_evicted_phis(ra, k, B);
    if (is_header && k->has_spilled)
        hd_ra_reload_for_loop(ra, k, B);

    for (uint32_t p = 0; p < preds->count; p++)
        if (preds->at[p]->index < B->index)
            connect(ra, k, B, p, k->exits[preds->at[p]->index], current_state(k));
    if (is_header)
        k->entries[B->index] = save_state(ra, k);
}

void hd_ra_leave_block(allocator *ra, bank *k, hd_block *B)
{
    hd_graph graph = hd_graph_of(k->file);
    if (!is_in_graph(B, graph))
        return;

    /* The state need not be saved if only the next block goes on from it. */
    bool is_needed = hd_succs(B, graph)->count > 1;
    hd_foreach_succ(B, graph, S) {
        const hd_blocks *preds = hd_preds(S, graph);
        if (S->index <= B->index)
            connect(ra, k, S, hd_find_block(preds, B), current_state(k), k->entries[S->index]);
        else
            is_needed |= S->index != B->index + 1 || preds->count > 1;
    }
    k->exits[B->index] = is_needed ? save_state(ra, k) : current_state(k);
}

/* Whether a copy may as well run on the way to `other`, before the branch that ends `top`. */
static bool is_harmless(const bank *k, const hd_instr *I, const hd_block *top,
                        const hd_block *other)
{
    if (I->op != HD_OP_MOV && I->op != HD_OP_PCOPY)
        return false;
    hd_foreach_dst(I, d) {
        hd_ref dst = I->dst[d], src = I->src[d];
        if (dst.file != k->file || dst.size > 1 || is_reserved(k->shape, dst.value) ||
            (src.kind == HD_REG && (src.file != k->file || is_reserved(k->shape, src.value))) ||
            (top->last->num_srcs && hd_regs_overlap(dst, top->last->src[0])) ||
            !hd_test_bit(k->free_on_entry[other->index].bits,
                         counted_from_first(k->shape, dst.value)))
            return false;
    }
    return true;
}

static bool hoist_arm(const bank *k, hd_block *top, hd_block *arm, const hd_block *other)
{
    const hd_blocks *succs = hd_succs(arm, HD_LANE_GRAPH);
    if (succs->count != 1 || hd_preds(arm, HD_LANE_GRAPH)->count != 1)
        return false;

    /* The other way pays for the copies, so they must be few, unless it leaves a loop. */
    unsigned words = 0, most = succs->at[0]->index <= arm->index ? HD_MAX_REGISTERS : 2;
    for (const hd_instr *I = arm->first; I != arm->last; I = I->next)
        if ((words += I->num_dsts) > most || !is_harmless(k, I, top, other))
            return false;
    for (hd_builder b = hd_at_end(top); arm->first != arm->last;)
        hd_move(&b, arm->first);
    return words;
}

/* An arm that only copies costs a jump. Empty, it costs nothing. */
void hd_ra_hoist_copies(allocator *ra)
{
    const bank *k = ra->banks[HD_FILE_LANE];
    hd_foreach_block(ra->f, B) {
        const hd_blocks *arms = hd_succs(B, HD_LANE_GRAPH);
        if (k && arms->count == 2 && !hoist_arm(k, B, arms->at[0], arms->at[1]))
            hoist_arm(k, B, arms->at[1], arms->at[0]);
    }
}

/* A new block goes just before its successor, or on a back edge just after its predecessor. */
void hd_ra_split_edges(allocator *ra)
{
    hd_func *f = ra->f;
    uint32_t count = f->blocks.count;
    if (!ra->edge_copies.count)
        return;

    hd_blocks *before = hd_new(ra->arena, hd_blocks, 2 * (size_t)count), *after = before + count;
    hd_foreach(ra->edge_copies, edge) {
        hd_block *P = hd_preds(edge->to, HD_WAVE_GRAPH)->at[edge->p], *middle = P;
        if (P->index < count) {
            middle = hd_split_edge(edge->to, edge->p, HD_WAVE_GRAPH);
            hd_blocks *list =
                P->index < edge->to->index ? &before[edge->to->index] : &after[P->index];
            hd_push(ra->arena, *list, middle);
        }
        hd_builder b = hd_at_end(middle);
        hd_move(&b, edge->copy);
    }

    hd_blocks order = {0};
    for (uint32_t i = 0; i < count; i++) {
        hd_foreach_in_list(&before[i], B)
            hd_push(ra->arena, order, B);
        hd_push(ra->arena, order, f->blocks.at[i]);
        hd_foreach_in_list(&after[i], B)
            hd_push(ra->arena, order, B);
    }
    hd_set_layout(f, order.at, order.count);
}
