/* Move work down to the block that needs it, where that takes no more registers.
 *
 *          %y = mul %x, 3                      branch %c, then, exit
 *          branch %c, then, exit    =>   then: %y = mul %x, 3
 *    then: store %p, %y                        store %p, %y
 *
 * Nothing enters or leaves a loop. Loads stay early, to hide their latency. One backward sweep, so
 * a whole chain moves at once. */
#include "heddle/pass.h"

enum { DEEPEST_CLIMB = 8 }; /* loops */

typedef struct readers {
    hd_block *home;  /* dominates them all */
    uint32_t latest; /* the greatest place in reverse post-order among their blocks */
} readers;

typedef struct sinker {
    hd_func *f;
    const hd_dominance *dom;
    const hd_loops *loops;
    readers *of;     /* by value: its readers so far */
    uint32_t *place; /* by block, from 1 */
} sinker;

static void note_reader(sinker *k, hd_ref r, hd_block *B)
{
    if (r.kind != HD_SSA || !k->place[B->index])
        return;
    readers *own = &k->of[r.value];
    if (own->home == B)
        return;
    own->home = own->home ? hd_common_dominator(k->dom, own->home, B) : B;
    own->latest = HD_MAX(own->latest, k->place[B->index]);
}

/* The deepest block of I's own loop that dominates its readers. */
static hd_block *destination(const sinker *k, const hd_instr *I)
{
    hd_block *to = NULL;
    hd_foreach_dst(I, d) {
        hd_block *home = k->of[I->dst[d].value].home;
        if (home)
            to = to ? hd_common_dominator(k->dom, to, home) : home;
    }
    const hd_loop *own = k->loops->of[I->block->index];
    if (!to || to == I->block || !hd_loop_contains(k->loops, own, to))
        return I->block;
    for (unsigned climbed = 0; k->loops->of[to->index] != own; climbed++) {
        if (climbed == DEEPEST_CLIMB)
            return I->block;
        to = k->dom->idom[k->loops->of[to->index]->header->index];
    }
    return to;
}

/* A boolean takes less than a word. */
static unsigned weight(hd_ref r)
{
    return r.file == HD_FILE_PRED ? 1 : 2 * r.size;
}

/* Whether reading `r` in B costs no register: it is a parameter or a constant, or has a later
 * reader. */
static bool is_held_anyway(const sinker *k, hd_ref r, const hd_block *B)
{
    const hd_instr *def = hd_def(k->f, r);
    if (def->op == HD_OP_SPLIT)
        def = hd_def(k->f, def->src[0]);
    uint64_t bits;
    return !def || def->space == HD_PARAM || k->of[r.value].latest >= k->place[B->index] ||
           hd_constant(k->f, r, &bits);
}

static bool saves_registers(const sinker *k, const hd_instr *I, const hd_block *to)
{
    int gain = 0;
    hd_foreach_dst(I, d)
        gain += k->of[I->dst[d].value].home ? (int)weight(I->dst[d]) : 0;
    hd_foreach_ssa_src(I, s)
        if (!is_held_anyway(k, I->src[s], to) && !(s && hd_same(I->src[s], I->src[s - 1])))
            gain -= (int)weight(I->src[s]);
    return gain >= 0;
}

static bool sink_instr(sinker *k, hd_instr *I)
{
    hd_block *to = destination(k, I);
    bool moves =
        to != I->block && I->op != HD_OP_LOAD && hd_is_pure(k->f, I) && saves_registers(k, I, to);
    if (moves) {
        hd_builder b = hd_after_phis(to);
        hd_move(&b, I);
    }
    hd_foreach_src(I, s)
        note_reader(k, I->src[s], I->block);
    return moves;
}

static bool sink(hd_func *f)
{
    if (f->blocks.count == 1)
        return false;
    sinker k = {f, hd_get_dominance(f, HD_LANE_GRAPH), hd_get_loops(f, HD_LANE_GRAPH),
                hd_new(&f->scratch, readers, f->defs.count),
                hd_new(&f->scratch, uint32_t, f->blocks.count)};
    if (k.loops->irreducible)
        return false;

    hd_foreach_in_list(&k.dom->order, B)
        k.place[B->index] = B_i + 1;
    hd_foreach_block(f, B)
        hd_foreach_phi(B, phi)
            hd_foreach_src(phi, s)
                note_reader(&k, phi->src[s], hd_phi_preds(phi)->at[s]);

    bool changed = false;
    for (uint32_t i = k.dom->order.count; i-- > 0;)
        hd_foreach_in_block_reverse(k.dom->order.at[i], I)
            if (I->op != HD_OP_PHI)
                changed |= sink_instr(&k, I);
    return changed;
}

HD_PASS("sink", sink, .summary = "move work down to the block that needs it",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG | HD_KNOWN_BITS);
