/* Dominators and post-dominators, by Cooper, Harvey and Kennedy, "A Simple, Fast Dominance
 * Algorithm": in reverse post-order, a block's immediate dominator is where its predecessors meet
 * in the tree so far.
 *
 * The paper meets two blocks a step at a time, which is quadratic on a ladder of exits and on a
 * deep nest. Here a meeting takes O(log n). A reducible graph needs one round. */
#include "forest.h"
#include "heddle/analysis.h"

/* Nodes are numbered in reverse post-order from 1. Node 0 is before the entry, or after the exits.
 */
typedef struct tree {
    hd_dominance public;
    node *nodes;
    uint32_t *number; /* by block: its node, or 0 if it is unreachable */
    hd_block **gate;  /* by block: the one predecessor that it does not dominate, or null */
    hd_graph graph;
    bool reversed;
} tree;

static const hd_blocks *edges_out(const tree *t, const hd_block *B)
{
    return t->reversed ? hd_preds(B, t->graph) : hd_succs(B, t->graph);
}

static const hd_blocks *edges_in(const tree *t, const hd_block *B)
{
    return t->reversed ? hd_succs(B, t->graph) : hd_preds(B, t->graph);
}

static bool is_start(const tree *t, const hd_block *B)
{
    return t->reversed ? edges_in(t, B)->count == 0 : B->index == 0;
}

static hd_block *block_of(const tree *t, uint32_t n)
{
    return n ? t->public.order.at[n - 1] : NULL;
}

static void number_blocks(tree *t, hd_func *f, hd_arena *arena)
{
    struct visit {
        hd_block *block;
        uint32_t edges_left;
    } *stack = hd_new(&f->scratch, struct visit, f->blocks.count);
    hd_block **end = hd_new(arena, hd_block *, f->blocks.count) + f->blocks.count;
    hd_block **first = end;

    hd_foreach_block(f, start) {
        if (!is_start(t, start))
            continue;
        uint32_t depth = 0;
        stack[depth++] = (struct visit){start, edges_out(t, start)->count};
        t->number[start->index] = 1;
        while (depth) {
            struct visit *top = &stack[depth - 1];
            if (!top->edges_left) {
                *--first = top->block;
                depth--;
                continue;
            }
            /* The last edge first, so that the order has a "then" before its "else". */
            hd_block *next = edges_out(t, top->block)->at[--top->edges_left];
            if (!t->number[next->index]) {
                t->number[next->index] = 1;
                stack[depth++] = (struct visit){next, edges_out(t, next)->count};
            }
        }
    }
    t->public.order = (hd_blocks){first, end - first, end - first};
    hd_foreach_in_list(&t->public.order, B)
        t->number[B->index] = B_i + 1;
}

/* `bound` holds for each node one that its dominator is at or above, or the node itself. */
static void follow_forward_edges(tree *t, uint32_t *bound)
{
    for (uint32_t n = 1; n <= t->public.order.count; n++) {
        hd_foreach_in_list(edges_in(t, block_of(t, n)), P) {
            uint32_t p = t->number[P->index];
            if (p && p < n)
                bound[n] = bound[n] == n ? p : meet(t->nodes, bound[n], p);
        }
        attach(t->nodes, n, bound[n]);
    }
}

/* Returns whether any bound rose, as only a cycle with two entries can make it. */
static bool follow_backward_edges(const tree *t, uint32_t *bound)
{
    bool changed = false;
    for (uint32_t n = t->public.order.count; n > 0; n--) {
        hd_foreach_in_list(edges_in(t, block_of(t, n)), P) {
            uint32_t p = t->number[P->index];
            if (p > n)
                bound[n] = meet(t->nodes, bound[n], bound[p]);
        }
        changed |= bound[n] != t->nodes[n].parent;
    }
    return changed;
}

/* Parents come before their children, so two sweeps do the work of a walk. */
static void publish(tree *t, hd_func *f, hd_arena *arena)
{
    hd_dominance *dom = &t->public;
    uint32_t count = dom->order.count;
    uint32_t *size = hd_new(&f->scratch, uint32_t, count + 1);
    uint32_t *given = hd_new(&f->scratch, uint32_t, count + 1); /* the last pre-order index */
    hd_block **pool = hd_new(arena, hd_block *, count);

    for (uint32_t n = count; n > 0; n--) {
        hd_block *parent = block_of(t, t->nodes[n].parent);
        size[t->nodes[n].parent] += ++size[n];
        dom->idom[block_of(t, n)->index] = parent;
        if (parent)
            dom->children[parent->index].capacity++;
    }
    for (uint32_t n = 1; n <= count; n++) {
        hd_block *B = block_of(t, n), *parent = dom->idom[B->index];
        dom->pre[B->index] = given[n] = given[t->nodes[n].parent] + 1;
        dom->post[B->index] = given[n] + size[n] - t->nodes[n].depth;
        given[t->nodes[n].parent] += size[n];
        dom->children[B->index].at = pool;
        pool += dom->children[B->index].capacity;
        if (parent)
            hd_push(arena, dom->children[parent->index], B);
    }
}

static hd_block *find_gate(const tree *t, const hd_block *B)
{
    hd_block *gate = NULL;
    hd_foreach_in_list(edges_in(t, B), P) {
        if (!hd_is_reachable(&t->public, P) || hd_dominates(&t->public, B, P))
            continue;
        if (gate)
            return NULL;
        gate = P;
    }
    return gate;
}

static tree *build_tree(hd_func *f, hd_graph graph, hd_arena *arena, bool reversed)
{
    uint32_t count = f->blocks.count;
    tree *t = hd_new(arena, tree, 1);
    *t = (tree){.public = {.idom = hd_new(arena, hd_block *, count),
                           .children = hd_new(arena, hd_blocks, count),
                           .pre = hd_new(arena, uint32_t, count),
                           .post = hd_new(arena, uint32_t, count)},
                .nodes = hd_new(arena, node, count + 1),
                .number = hd_new(arena, uint32_t, count),
                .gate = hd_new(arena, hd_block *, count),
                .graph = graph,
                .reversed = reversed};
    number_blocks(t, f, arena);

    uint32_t *bound = hd_new(&f->scratch, uint32_t, count + 1);
    hd_foreach_in_list(&t->public.order, B)
        bound[B_i + 1] = is_start(t, B) ? 0 : B_i + 1;
    do
        follow_forward_edges(t, bound);
    while (follow_backward_edges(t, bound));

    publish(t, f, arena);
    hd_foreach_in_list(&t->public.order, B)
        t->gate[B->index] = find_gate(t, B);
    return t;
}

static void *compute_dominance(hd_func *f, hd_graph graph, hd_arena *arena)
{
    return build_tree(f, graph, arena, false);
}

static void *compute_post_dominance(hd_func *f, hd_graph graph, hd_arena *arena)
{
    return build_tree(f, graph, arena, true);
}

static void *compute_frontiers(hd_func *f, hd_graph graph, hd_arena *arena)
{
    const hd_dominance *dom = hd_get_dominance(f, graph);
    hd_blocks *frontiers = hd_new(arena, hd_blocks, f->blocks.count);

    hd_foreach_in_list(&dom->order, join) {
        hd_foreach_pred(join, graph, P) {
            if (!hd_is_reachable(dom, P))
                continue;
            for (hd_block *B = P; B != dom->idom[join->index]; B = dom->idom[B->index]) {
                hd_blocks *frontier = &frontiers[B->index];
                if (frontier->count && hd_last(*frontier) == join)
                    break; /* an earlier predecessor came this way */
                hd_push(arena, *frontier, join);
            }
        }
    }
    return frontiers;
}

const hd_dominance *hd_get_dominance(hd_func *f, hd_graph graph)
{
    return hd_analysis(f, HD_DOMINANCE, graph, compute_dominance);
}

const hd_dominance *hd_get_post_dominance(hd_func *f, hd_graph graph)
{
    return hd_analysis(f, HD_POST_DOMINANCE, graph, compute_post_dominance);
}

const hd_blocks *hd_get_frontiers(hd_func *f, hd_graph graph)
{
    return hd_analysis(f, HD_FRONTIERS, graph, compute_frontiers);
}

hd_block *hd_common_dominator(const hd_dominance *dom, hd_block *A, hd_block *B)
{
    const tree *t = (const tree *)dom;
    return A == B ? A : block_of(t, meet(t->nodes, t->number[A->index], t->number[B->index]));
}

bool hd_edge_dominates(hd_func *f, hd_graph graph, const hd_block *from, const hd_block *to,
                       const hd_block *B)
{
    const hd_dominance *dom = hd_get_dominance(f, graph);
    return ((const tree *)dom)->gate[to->index] == from && hd_dominates(dom, to, B);
}
