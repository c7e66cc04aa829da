/* Which values, joins and loops are divergent.
 *
 * One sweep in region order finds both kinds of divergence. Data: a result differs between lanes if
 * a source does. Control: a region's lanes are apart from a divergent branch until a child gathers
 * them, and a join that they reach while apart has divergent phis. A loop that some lanes leave
 * while others stay is divergent, and so is all that it defines when seen from outside.
 *
 * Loops are first taken for uniform, and an outermost one is swept again while that proves wrong.
 */
#include "heddle/pass.h"

/* After this many rounds a nest is taken for divergent, which keeps the sweep linear. */
enum { MAX_ROUNDS = 12 };

typedef struct region_state {
    uint32_t apart_depth; /* on entry: 1 + the loop depth where lanes last parted, or 0 */
    bool apart;           /* its own lanes, after the children seen so far */
    bool past_body;       /* of a loop header: those children lie outside the loop */
} region_state;

typedef struct sweep {
    hd_func *f;
    hd_uniformity *u;
    const hd_regions *regions;
    region_state *states;
    bool pessimistic;
    bool changed; /* something that blocks already seen depend on */
} sweep;

bool hd_is_divergent_in(const hd_uniformity *u, hd_ref r, const hd_block *B)
{
    const hd_instr *def = hd_def(B->func, r);
    return def &&
           (hd_is_divergent(u, r) || !hd_loop_contains(u->loops, u->exit_of[def->block->index], B));
}

static hd_loop *loop_headed_by(const sweep *s, const hd_block *B)
{
    hd_loop *loop = s->u->loops->of[B->index];
    return loop && loop->header == B ? loop : NULL;
}

static bool is_divergent_instr(const sweep *s, const hd_instr *I)
{
    uint32_t properties = hd_info(s->f, I)->properties;
    if (properties & HD_IS_UNIFORM)
        return false;
    bool may_be_private = I->space == HD_PRIVATE || I->space == HD_FLAT;
    if (properties & HD_IS_DIVERGENT || s->pessimistic || may_be_private ||
        (I->op == HD_OP_SYSVAL && I->sysval <= HD_LANE_ID) ||
        (I->op == HD_OP_PHI && s->u->divergent_join[I->block->index]))
        return true;
    hd_foreach_ssa_src(I, i)
        if (hd_is_divergent_in(s->u, I->src[i], I->block))
            return true;
    return false;
}

static bool mark_results(sweep *s, const hd_instr *I)
{
    if (!I->num_dsts || hd_is_divergent(s->u, I->dst[0]) || !is_divergent_instr(s, I))
        return false;
    hd_foreach_ssa_dst(I, d)
        hd_set_bit(s->u->divergent_values, I->dst[d].value);
    return true;
}

/* What happened inside a loop matters afterwards only if it made the loop divergent. */
static region_state *leave_body(sweep *s, const hd_block *B)
{
    region_state *state = &s->states[B->index];
    const hd_loop *loop = loop_headed_by(s, B);
    if (loop && !state->past_body)
        state->apart = s->u->divergent_loop[loop->index];
    state->past_body = true;
    return state;
}

static uint32_t apart_depth_inside(const sweep *s, const hd_block *B)
{
    const hd_loop *loop = loop_headed_by(s, B);
    return loop && s->u->divergent_loop[loop->index] ? loop->depth + 1
                                                     : s->states[B->index].apart_depth;
}

/* Closes the regions between the previous block and B's parent, and hands B its lanes. */
static void enter_region(sweep *s, uint32_t place)
{
    const hd_regions *r = s->regions;
    const hd_block *B = r->order.at[place], *parent = r->parent[B->index];
    for (const hd_block *X = r->order.at[place - 1]; X != parent; X = r->parent[X->index])
        s->states[r->parent[X->index]->index].apart |= leave_body(s, X)->apart;

    bool in_body = place < r->body_end[parent->index];
    region_state *outer = in_body ? &s->states[parent->index] : leave_body(s, parent);
    const hd_loop *headed = loop_headed_by(s, B);
    uint32_t num_preds = hd_preds(B, HD_LANE_GRAPH)->count;
    /* With one entry and one latch, lanes that are at a header together came the same way. */
    s->u->divergent_join[B->index] = headed ? num_preds > 2 : outer->apart && num_preds > 1;
    outer->apart &= !r->gathers[B->index];

    const hd_loop *around = headed ? headed->parent : s->u->loops->of[B->index];
    region_state *state = &s->states[B->index];
    if (outer->apart)
        state->apart_depth = 1 + (around ? around->depth : 0);
    else
        state->apart_depth = in_body ? apart_depth_inside(s, parent) : outer->apart_depth;
}

static void follow_edges(sweep *s, const hd_block *B)
{
    const hd_loops *loops = s->u->loops;
    uint32_t apart_depth = s->states[B->index].apart ? UINT32_MAX : apart_depth_inside(s, B);
    hd_foreach_succ(B, HD_LANE_GRAPH, S) {
        for (const hd_loop *loop = loops->of[B->index]; !hd_loop_contains(loops, loop, S);
             loop = loop->parent) {
            if (apart_depth > loop->depth && !s->u->divergent_loop[loop->index])
                s->changed = s->u->divergent_loop[loop->index] = true;
        }
        if (s->regions->place[S->index] <= s->regions->place[B->index])
            hd_foreach_phi(S, phi)
                s->changed |= mark_results(s, phi);
    }
}

static void visit_block(sweep *s, const hd_block *B)
{
    hd_uniformity *u = s->u;
    hd_loop *loop = u->loops->of[B->index];
    if (loop && loop->header != B)
        u->exit_of[B->index] = u->exit_of[loop->header->index];
    else if (loop && u->divergent_loop[loop->index])
        u->exit_of[B->index] = loop;
    else if (loop && loop->parent)
        u->exit_of[B->index] = u->exit_of[loop->parent->header->index];
    u->partial[B->index] = apart_depth_inside(s, B) > 0;

    hd_foreach_in_block(B, I)
        mark_results(s, I);
    region_state *state = &s->states[B->index];
    state->apart = B->last->op == HD_OP_BRANCH && hd_is_divergent_in(u, B->last->src[0], B);
    state->past_body = false;
    follow_edges(s, B);
}

static void sweep_reducible(sweep *s)
{
    const hd_regions *r = s->regions;
    bool always = s->pessimistic;
    for (uint32_t place = 0, end; place < r->order.count; place = end) {
        const hd_block *first = r->order.at[place];
        end = loop_headed_by(s, first) ? r->body_end[first->index] : place + 1;
        if (place)
            enter_region(s, place);
        s->changed = true;
        for (unsigned round = 0; s->changed; round++) {
            s->changed = false;
            s->pessimistic = always || round >= MAX_ROUNDS;
            visit_block(s, first);
            for (uint32_t inner = place + 1; inner < end; inner++) {
                enter_region(s, inner);
                visit_block(s, r->order.at[inner]);
            }
        }
    }
}

static void assume_the_worst(hd_func *f, hd_uniformity *u)
{
    memset(u->divergent_values, 0xff, 8 * hd_bit_words(f->defs.count));
    memset(u->divergent_join, true, f->blocks.count);
    memset(u->partial, true, f->blocks.count);
    memset(u->divergent_loop, true, u->loops->all.count);
    hd_foreach_block(f, B)
        u->exit_of[B->index] = u->loops->of[B->index];
}

static void *compute_uniformity(hd_func *f, hd_graph graph, hd_arena *arena)
{
    const hd_loops *loops = hd_get_loops(f, graph);
    hd_uniformity *u = hd_new(arena, hd_uniformity, 1);
    *u = (hd_uniformity){
        .divergent_values = hd_new_bits(arena, f->defs.count),
        .num_values = f->defs.count,
        .divergent_join = hd_new(arena, bool, f->blocks.count),
        .partial = hd_new(arena, bool, f->blocks.count),
        .divergent_loop = hd_new(arena, bool, loops->all.count),
        .exit_of = hd_new(arena, hd_loop *, f->blocks.count),
        .loops = loops,
    };
    if (loops->irreducible)
        assume_the_worst(f, u);
    else
        sweep_reducible(&(sweep){f, u, hd_get_regions(f),
                                 hd_new(&f->scratch, region_state, f->blocks.count),
                                 hd_tuning_of(f)->all_divergent});
    return u;
}

const hd_uniformity *hd_get_uniformity(hd_func *f)
{
    return hd_analysis(f, HD_UNIFORMITY, HD_LANE_GRAPH, compute_uniformity);
}

bool hd_block_diverges(const hd_block *B)
{
    hd_func *f = B->func;
    if (hd_succs(B, HD_LANE_GRAPH)->count < 2)
        return false;
    if (f->stage == HD_GENERIC)
        return hd_is_divergent_in(hd_get_uniformity(f), B->last->src[0], B);
    return B->last->flags & HD_DIVERGES || (f->has_wave_graph && B->last->op == HD_OP_JUMP);
}
