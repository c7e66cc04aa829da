/* Places the convergence barriers that make lanes meet again.
 *
 *    parent: branch %p -> a, b         parent: %b = bssy -> join;  %r = bmov_from %b;  branch ...
 *    a:      branch %q -> join, out    a:      %c = bmov_to %r;  %d = break.guarded %c, ~%q;  ...
 *    join:   ...                       join:   %e = bmov_to (%r or its successor);  bsync %e
 *
 * A join's region is the blocks from its parent up to it, in region order. Lanes enrol at the
 * parent, or before the loop if the join is a loop's exit, and break out on each edge that leaps
 * over the join. Between these points a barrier is a plain word, until `bar-prop`.
 *
 * A barrier register belongs to the whole warp, and the order in which parted lanes run is not
 * documented. So liveness is not enough: regions that different lanes may be in at once get
 * different registers here, which `assign-barriers` hands out. Linear in blocks times that number.
 */
#include "select.h"

/* Lanes run through a block this short twice, rather than meet for it, if not all of them come. */
enum { SHORT_BLOCK = 8 };

/* What lanes can do in some blocks, other than come out at the end. */
typedef struct escapes {
    uint32_t furthest; /* the last block that an edge leads to, short of exits */
    bool exit, poll;
} escapes;

typedef struct place {
    bool is_join;
    escapes inside, before; /* in the subtree; in the parent and the children so far */
    uint32_t num_joins;     /* among the children that are still to come */
    uint32_t base, top;     /* the subtree uses the registers from `base` up to `top` */
    struct place *joins;    /* those that enrol here, outermost first */

    /* Of a join: */
    struct place *next;
    uint64_t mode;
    bool has_breaks;
    hd_variable *variable; /* if a guarded break changes it */
    hd_ref value;          /* as last set, in block `set_in` */
    hd_block *set_in;
} place;

typedef struct read {
    place *join;
    hd_instr *bmov;
} read;

typedef struct planner {
    hd_func *f;
    const hd_uniformity *u;
    const hd_regions *regions;
    place *places; /* by block */
    bool crowded;  /* some barrier that needs a register of its own gets none */
    hd_vec(place *) open;
    hd_vec(read) reads;
} planner;

static hd_block *only_successor(const hd_block *B)
{
    return B->last->op == HD_OP_JUMP ? hd_succs(B, HD_LANE_GRAPH)->at[0] : NULL;
}

/* A lane that ends leaves its barriers by itself. */
static bool is_exit(const hd_block *B)
{
    return (B->first->op == HD_OP_JUMP ? only_successor(B) : B)->first->op == HD_OP_RET;
}

static bool is_loop_exit(const planner *p, const hd_block *B)
{
    return B->index >= p->regions->body_end[p->regions->parent[B->index]->index];
}

/* ---- Which blocks are joins ---- */

static bool is_short(const planner *p, const hd_block *B)
{
    unsigned length = 0, most = p->regions->gathers[B->index] ? 1 : SHORT_BLOCK;
    hd_foreach_in_block(B, I)
        if (hd_is(p->f, I, HD_IS_CONVERGENT) || (length += I->op >= HD_OP_TARGET) > most)
            return false;
    return true;
}

static bool is_join(const planner *p, const hd_block *B)
{
    const hd_loop *loop = p->u->loops->of[p->regions->parent[B->index]->index];
    bool straggles =
        p->u->divergent_join[B->index] || (is_loop_exit(p, B) && p->u->divergent_loop[loop->index]);
    if (!straggles || is_exit(B))
        return false;
    const hd_block *next = only_successor(B);
    return !(next && p->u->divergent_join[next->index] && is_short(p, B));
}

static escapes either(escapes a, escapes b)
{
    return (escapes){HD_MAX(a.furthest, b.furthest), a.exit || b.exit, a.poll || b.poll};
}

static void find_joins(planner *p)
{
    hd_foreach_block_reverse(p->f, B) {
        place *here = &p->places[B->index];
        here->before.poll = hd_nv_polls(B);
        here->before.exit = B->last->op == HD_OP_RET;
        hd_foreach_succ(B, HD_LANE_GRAPH, S)
            here->before = either(here->before, (escapes){is_exit(S) ? 0 : S->index, is_exit(S)});
        here->inside = either(here->inside, here->before);
        if (!B->index)
            break;
        place *parent = &p->places[p->regions->parent[B->index]->index];
        parent->inside = either(parent->inside, here->inside);
        here->is_join = is_join(p, B);
        parent->num_joins += here->is_join;
    }
}

/* ---- Their registers: a stack, on which a parent's last join lies lowest ---- */

/* Whether no lane can still be in B's earlier siblings when one is in B. */
static bool runs_alone(const planner *p, const hd_block *B, const hd_block *parent)
{
    const hd_loop *loop = p->u->loops->of[parent->index];
    bool is_uniform_arm = hd_preds(B, HD_LANE_GRAPH)->count == 1 &&
                          hd_preds(B, HD_LANE_GRAPH)->at[0] == parent &&
                          !(parent->last->flags & HD_DIVERGES) && !(loop && loop->header == parent);
    bool straggles =
        is_loop_exit(p, B) ? p->u->divergent_loop[loop->index] : p->u->divergent_join[B->index];
    return is_uniform_arm || (!straggles && p->places[parent->index].before.furthest <= B->index);
}

static void plan_join(planner *p, const hd_block *B, const hd_block *parent)
{
    place *join = &p->places[B->index];
    escapes region = p->places[parent->index].before;
    join->has_breaks = region.furthest > B->index;
    bool must_stay = join->has_breaks || region.exit || region.poll;
    unsigned number = region.poll ? NV_SHARED_BARRIER : HD_MIN(join->base, NV_SHARED_BARRIER);
    p->crowded |= must_stay && number == NV_SHARED_BARRIER;
    join->mode = (uint64_t)(number + 1) << NV_CHOSEN | (must_stay ? NV_STAYS : 0);

    place *start =
        &p->places[(is_loop_exit(p, B) ? p->regions->parent[parent->index] : parent)->index];
    join->next = start->joins;
    start->joins = join;
}

static void plan_registers(planner *p)
{
    hd_block *const *parents = p->regions->parent;
    p->places[0].top = p->places[0].num_joins;
    for (uint32_t i = 1; i < p->f->blocks.count; i++) {
        const hd_block *B = p->f->blocks.at[i];
        for (uint32_t done = i - 1; done != parents[i]->index; done = parents[done]->index) {
            place *outer = &p->places[parents[done]->index];
            outer->top = HD_MAX(outer->top, p->places[done].top);
        }
        place *here = &p->places[i], *parent = &p->places[parents[i]->index];
        parent->num_joins -= here->is_join;
        here->base = here->is_join || runs_alone(p, B, parents[i])
                         ? parent->base + parent->num_joins
                         : parent->top;
        here->top = here->base + here->num_joins;
        if (here->is_join)
            plan_join(p, B, parents[i]);
        parent->before = either(parent->before, here->inside);
    }
}

/* ---- The instructions ---- */

static hd_block *block_of(const planner *p, const place *join)
{
    return p->f->blocks.at[join - p->places];
}

static void keep_in_register(planner *p, hd_builder *b, place *join, hd_ref barrier)
{
    join->value = hd_new_value(p->f, HD_FILE_LANE, 1);
    join->set_in = b->block;
    hd_build(b, NV_BMOV_FROM, &join->value, 1, HD_REFS(hd_plain(barrier)));
    if (join->variable)
        hd_set_variable(join->variable, b->block, join->value);
}

static hd_ref bring_back(planner *p, hd_builder *b, place *join)
{
    hd_ref barrier = hd_new_value(p->f, HD_FILE_BARRIER, 1);
    hd_instr *bmov = hd_build(b, NV_BMOV_TO, &barrier, 1, &join->value, 1);
    if (join->set_in != b->block)
        hd_push(&p->f->scratch, p->reads, (read){join, bmov});
    return barrier;
}

/* Lanes that pass `guard` leave for block `to`. They break out of the innermost barrier first, so
 * that its register is free by the time an outer one lets the others go. */
static void emit_breaks(planner *p, hd_builder *b, const hd_block *to, hd_ref guard)
{
    for (uint32_t i = p->open.count;
         i-- && block_of(p, p->open.at[i])->index < to->index && !is_exit(to);) {
        place *join = p->open.at[i];
        hd_ref srcs[] = {bring_back(p, b, join), guard},
               after = hd_new_value(p->f, HD_FILE_BARRIER, 1);
        srcs[0].tied = after.tied = 1;
        hd_instr *I = hd_build(b, NV_BREAK, &after, 1, srcs, guard.kind == HD_NONE ? 1 : 2);
        if (guard.kind == HD_NONE)
            continue;
        I->flags |= HD_GUARDED;
        if (!join->variable) {
            join->variable = hd_new_variable(p->f, HD_FILE_LANE, 1);
            hd_set_variable(join->variable, join->set_in, join->value);
        }
        keep_in_register(p, b, join, after);
    }
}

/* Whether B only carries an edge of a branch, which then breaks for it. */
static bool is_edge(const planner *p, const hd_block *B)
{
    const hd_blocks *preds = hd_preds(B, HD_LANE_GRAPH);
    return B->first->op == HD_OP_JUMP && !p->places[B->index].is_join && preds->count == 1 &&
           preds->at[0]->last->op == HD_OP_BRANCH && only_successor(B)->index > B->index;
}

static void emit_for_block(planner *p, hd_block *B)
{
    place *here = &p->places[B->index];
    if (here->is_join) {
        hd_builder b = hd_after_phis(B);
        hd_build(&b, NV_BSYNC, HD_NO_REFS, HD_REFS(bring_back(p, &b, here)));
        p->open.count -= p->open.count && hd_last(p->open) == here;
    }

    hd_builder b = hd_at_end(B);
    for (place *join = here->joins; join; join = join->next) {
        hd_instr *bssy =
            hd_build(&b, NV_BSSY, HD_REFS(hd_new_value(p->f, HD_FILE_BARRIER, 1)), HD_NO_REFS);
        bssy->target = block_of(p, join);
        bssy->mode = join->mode;
        keep_in_register(p, &b, join, bssy->dst[0]);
        if (join->has_breaks && !p->crowded)
            hd_push(&p->f->scratch, p->open, join);
    }

    if (B->last->op == HD_OP_JUMP && !is_edge(p, B))
        emit_breaks(p, &b, only_successor(B), hd_none());
    for (unsigned s = 0; s < 2 && B->last->op == HD_OP_BRANCH; s++) {
        const hd_block *S = hd_succs(B, HD_LANE_GRAPH)->at[s];
        emit_breaks(p, &b, is_edge(p, S) ? only_successor(S) : S,
                    s ? hd_inv(B->last->src[0]) : B->last->src[0]);
    }
}

void hd_nv_place_barriers(hd_func *f, const hd_uniformity *u)
{
    if (f->blocks.count == 1)
        return;
    planner p = {f, u, hd_get_regions(f), hd_new(&f->scratch, place, f->blocks.count)};
    find_joins(&p);
    plan_registers(&p);

    /* Emitting changes what is_edge and is_exit see only in blocks that are behind. */
    hd_foreach_block(f, B)
        emit_for_block(&p, B);
    hd_foreach(p.reads, r)
        if (r->join->variable)
            r->bmov->src[0] = hd_variable_in(r->join->variable, r->bmov->block);
}
