/* Remove needless blocks and branches, and turn short ones into selects.
 *
 *    head: branch %c, then, join            head: %y = add %x, 1
 *    then: %y = add %x, 1             =>          %r = select %c, %y, %x
 *          jump join
 *    join: %r = phi %x, %y
 *
 * Likewise `if (a) if (b)` becomes `if (a && b)`. Only cheap, pure instructions come to run for
 * more lanes than before; nothing is duplicated, and no place where lanes meet is removed, so each
 * convergent operation keeps its lanes.
 *
 * One sweep in reverse post-order; a block that shrinks gives its parent another try. Each edit of
 * an edge takes constant time for each phi, however many predecessors its block has. */
#include "graph.h"
#include "optimise.h"

/* A branch that lanes may disagree on costs about this many instructions. */
enum { BUDGET = 16, TOO_DEAR = BUDGET + 1 };

typedef struct simplifier {
    hd_func *f;
    hd_edge_places *places;
    bool cut_edges; /* of constant branches */
} simplifier;

static hd_blocks *preds(const hd_block *B)
{
    return hd_preds(B, HD_LANE_GRAPH);
}

static hd_blocks *succs(const hd_block *B)
{
    return hd_succs(B, HD_LANE_GRAPH);
}

static hd_ref *incoming(simplifier *z, hd_instr *phi, const hd_block *from)
{
    return &phi->src[*hd_edge_place(z->places, from, phi->block)];
}

/* Takes `from` off the predecessors of `to`; the last one fills the gap. */
static void forget_pred(simplifier *z, const hd_block *from, hd_block *to)
{
    uint32_t place = *hd_edge_place(z->places, from, to);
    hd_block *last = hd_pop(*preds(to));
    preds(to)->at[place] = last;
    *hd_edge_place(z->places, last, to) = place;
    hd_foreach_phi(to, phi)
        phi->src[place] = phi->src[--phi->num_srcs];
}

/* Makes B's edge number `side` the one that was `old`'s number `old_side`. */
static void adopt_edge(simplifier *z, hd_block *B, unsigned side, hd_block *old, unsigned old_side)
{
    hd_block *to = succs(old)->at[old_side];
    uint32_t place = z->places[old->index].of[old_side];
    hd_reserve(&z->f->arena, *succs(B), side + 1);
    succs(B)->at[side] = to;
    z->places[B->index].of[side] = place;
    preds(to)->at[place] = B;
}

/* The caller sees to the other successor's list of predecessors. */
static void make_jump(simplifier *z, hd_block *B, unsigned kept_side)
{
    adopt_edge(z, B, 0, B, kept_side);
    succs(B)->count = 1;
    B->last->op = HD_OP_JUMP;
    B->last->num_srcs = 0;
}

/* Moves the work of S, whose one predecessor is B, to B's end, and leaves S without edges. */
static void absorb(hd_block *B, hd_block *S)
{
    hd_builder b = hd_at_end(B);
    hd_foreach_phi(S, phi)
        phi->op = HD_OP_MOV;
    while (S->first != S->last)
        hd_move(&b, S->first);
    preds(S)->count = succs(S)->count = 0;
}

static bool merge_successor(simplifier *z, hd_block *B)
{
    hd_block *S = succs(B)->at[0];
    if (S == B || preds(S)->count != 1)
        return false;

    hd_instr *jump = B->last;
    succs(B)->count = succs(S)->count;
    for (unsigned side = 0; side < succs(S)->count; side++)
        adopt_edge(z, B, side, S, side);
    absorb(B, S);
    hd_builder b = hd_before(jump);
    hd_move(&b, S->last);
    hd_remove(jump);
    return true;
}

static bool simplify_condition(simplifier *z, hd_block *B)
{
    hd_ref condition = hd_original(z->f, B->last->src[0]);
    if (condition.kind != HD_SSA) {
        unsigned taken = hd_is_imm(condition, false) ? 1 : 0;
        forget_pred(z, B, succs(B)->at[!taken]);
        make_jump(z, B, taken);
        z->cut_edges = true;
        return true;
    }

    const hd_instr *negation = hd_def_if(z->f, condition, HD_OP_NOT);
    if (!negation || negation->type != HD_BOOL)
        return false;
    hd_block *first = succs(B)->at[0];
    uint32_t *of = z->places[B->index].of;
    succs(B)->at[0] = succs(B)->at[1];
    succs(B)->at[1] = first;
    z->places[B->index] = (hd_edge_places){{of[1], of[0]}};
    B->last->src[0] = negation->src[0];
    return true;
}

static unsigned cost_of(const hd_func *f, const hd_instr *I)
{
    if (I->op == HD_OP_PHI || hd_is_free(I))
        return 0;
    bool divides = (I->op >= HD_OP_UDIV && I->op <= HD_OP_SREM) || I->op == HD_OP_FDIV ||
                   I->op == HD_OP_FREM || I->op == HD_OP_FSQRT;
    if (divides || I->op == HD_OP_LOAD || !hd_is_pure(f, I))
        return TOO_DEAR;
    if (I->type == HD_F64 || I->from == HD_F64)
        return 4;
    return hd_is(f, I, HD_IS_APPROXIMATE) ? 2 : hd_type_size(I->type);
}

/* Of running `arm` at the end of its only predecessor. */
static unsigned cost_of_arm(const hd_func *f, const hd_block *arm)
{
    enum { MOST_COPIES = 8 * BUDGET };
    if (preds(arm)->count != 1)
        return TOO_DEAR;
    unsigned cost = 0, count = 0;
    for (const hd_instr *I = arm->first; I != arm->last && cost <= BUDGET; I = I->next)
        cost += ++count > MOST_COPIES ? TOO_DEAR : cost_of(f, I);
    return cost;
}

/* Of choosing, for the phis of `join`, between what comes from two of its predecessors. */
static unsigned cost_of_selects(simplifier *z, const hd_block *join, const hd_block *A,
                                const hd_block *B)
{
    unsigned cost = 0;
    hd_foreach_phi(join, phi) {
        hd_ref x = hd_original(z->f, *incoming(z, phi, A));
        hd_ref y = hd_original(z->f, *incoming(z, phi, B));
        if (hd_same(x, y))
            continue;
        cost += x.size;
        if (x.size > 2 || cost > 2 * BUDGET) /* no select takes more than two words */
            return TOO_DEAR;
    }
    return (cost + 1) / 2; /* a phi often takes a move too */
}

/* Makes the edge from `head` to `join` serve for that from `arm` too, which is its side `side`. */
static void select_phis(simplifier *z, hd_block *head, unsigned side, hd_block *arm, hd_block *join)
{
    hd_builder b = hd_at_end(head);
    hd_ref condition = head->last->src[0];
    hd_foreach_phi(join, phi) {
        hd_ref *direct = incoming(z, phi, head);
        hd_ref x = hd_original(z->f, *incoming(z, phi, arm)), y = hd_original(z->f, *direct);
        if (!hd_same(x, y))
            *direct = side ? hd_select(&b, condition, y, x) : hd_select(&b, condition, x, y);
    }
}

static hd_block *jump_target(const hd_block *B)
{
    return B->last->op == HD_OP_JUMP && preds(B)->count == 1 ? succs(B)->at[0] : NULL;
}

/* Lets B go straight to where its arm `side` jumps, which must not be B's other successor. */
static void bypass_arm(simplifier *z, hd_block *B, unsigned side)
{
    hd_block *arm = succs(B)->at[side];
    adopt_edge(z, B, side, arm, 0);
    absorb(B, arm);
}

static bool skip_empty_arm(simplifier *z, hd_block *B, unsigned side)
{
    hd_block *arm = succs(B)->at[side], *to = jump_target(arm);
    if (arm->first != arm->last || !to || to == succs(B)->at[!side])
        return false;
    bypass_arm(z, B, side);
    return true;
}

/* B's side `side` leads through one block to its other successor, and perhaps elsewhere too. */
static void flatten_triangle(simplifier *z, hd_block *B, unsigned side)
{
    hd_block *arm = succs(B)->at[side], *join = succs(B)->at[!side];
    absorb(B, arm);
    select_phis(z, B, side, arm, join);
    forget_pred(z, arm, join);

    if (arm->last->op == HD_OP_JUMP) {
        make_jump(z, B, !side);
    } else {
        /* Lanes go on if both branches say so: `and` for side 0, which is true, else `or`. */
        unsigned onward = succs(arm)->at[0] == join ? 1 : 0;
        hd_builder b = hd_at_end(B);
        hd_ref second = arm->last->src[0];
        if (onward != side)
            second = hd_op(&b, HD_OP_NOT, HD_BOOL, second);
        B->last->src[0] = hd_op(&b, side ? HD_OP_OR : HD_OP_AND, HD_BOOL, B->last->src[0], second);
        adopt_edge(z, B, side, arm, onward);
    }
}

static bool convert_triangle(simplifier *z, hd_block *B, unsigned side)
{
    hd_block *arm = succs(B)->at[side], *join = succs(B)->at[!side];
    if (arm == B || hd_find_block(succs(arm), join) == succs(arm)->count)
        return false;
    unsigned cost = cost_of_arm(z->f, arm);
    if (cost > BUDGET || cost + cost_of_selects(z, join, B, arm) > BUDGET)
        return false;
    flatten_triangle(z, B, side);
    return true;
}

static bool convert_diamond(simplifier *z, hd_block *B)
{
    hd_block *left = succs(B)->at[0], *right = succs(B)->at[1], *join = jump_target(left);
    if (!join || join != jump_target(right))
        return false;
    unsigned cost = cost_of_arm(z->f, left) + cost_of_arm(z->f, right);
    if (cost > BUDGET || cost + cost_of_selects(z, join, left, right) > BUDGET)
        return false;
    bypass_arm(z, B, 0);
    flatten_triangle(z, B, 1);
    return true;
}

static bool simplify_block(simplifier *z, hd_block *B)
{
    if (succs(B)->count < 2)
        return succs(B)->count && merge_successor(z, B);
    return simplify_condition(z, B) || convert_diamond(z, B) || convert_triangle(z, B, 0) ||
           convert_triangle(z, B, 1) || skip_empty_arm(z, B, 0) || skip_empty_arm(z, B, 1);
}

static bool simplify_upwards(simplifier *z, hd_block *B)
{
    bool changed = false;
    for (;;) {
        bool progress = false;
        while (simplify_block(z, B))
            progress = true;
        changed |= progress;
        if (!progress || preds(B)->count != 1 || preds(B)->at[0]->last->op != HD_OP_BRANCH)
            return changed;
        B = preds(B)->at[0];
    }
}

static void cut_off(simplifier *z, hd_block *B)
{
    hd_foreach_succ(B, HD_LANE_GRAPH, S)
        forget_pred(z, B, S);
    succs(B)->count = 0;
}

/* B's other predecessors may have been cut off since this one had its turn. */
static bool is_continuation(const hd_block *B)
{
    return preds(B)->count == 1 && preds(B)->at[0]->last->op == HD_OP_JUMP;
}

static bool sweep(hd_func *f, bool *cut_edges)
{
    const hd_blocks *order = &hd_get_dominance(f, HD_LANE_GRAPH)->order;
    simplifier z = {f, hd_find_edge_places(f)};
    bool *reached = hd_new(&f->scratch, bool, f->blocks.count);
    bool changed = false;

    hd_foreach_in_list(order, B) {
        reached[B->index] = B->index == 0;
        hd_foreach_pred(B, HD_LANE_GRAPH, P)
            reached[B->index] |= reached[P->index];
        if (reached[B->index])
            changed |= simplify_upwards(&z, is_continuation(B) ? preds(B)->at[0] : B);
        else if (!preds(B)->count)
            cut_off(&z, B);
    }
    if (changed) {
        f->cfg_edits++;
        hd_invalidate(f, ~HD_KNOWN_BITS);
        hd_remove_unreachable(f);
    }
    *cut_edges = z.cut_edges;
    return changed;
}

static bool simplify_cfg(hd_func *f)
{
    bool changed = hd_remove_unreachable(f), cut_edges;
    if (!sweep(f, &cut_edges))
        return changed;
    if (cut_edges) /* a dead loop goes only at the sweep's end, and may have stood in the way */
        sweep(f, &cut_edges);
    hd_propagate_into_phis(f);
    return true;
}

HD_PASS("simplify-cfg", simplify_cfg,
        .summary = "merge blocks and turn short branches into selects", .stages = HD_AT_GENERIC,
        .keeps = HD_CFG | HD_UNLESS_EDITED | HD_KNOWN_BITS);
