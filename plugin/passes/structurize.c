/* Brings the control flow into the shape that selection and allocation rely on:
 *
 *  - the graph is reducible and has no critical edge; there is at most one `ret`;
 *  - each loop has a preheader and one latch, and only blocks with several predecessors have phis;
 *  - the layout is the region order, so that running the earliest block first reconverges lanes;
 *  - a value leaves a divergent loop only through a `lane_copy`.
 *
 * No instruction is duplicated. A cycle with several entries gets one, which sends lanes on:
 *
 *    x -> a <-> b <- y     =>     x, y, a, b -> head;  head: %to = phi ...; branch -> a, b
 */
#include "heddle/pass.h"

/* `dom` does not know the blocks from `num_known` on, which are no latches. */
static bool is_back_edge(const hd_dominance *dom, uint32_t num_known, const hd_block *from,
                         const hd_block *to)
{
    return from->index < num_known && hd_dominates(dom, to, from);
}

/* Sends the back edges of a loop header, or its other edges, through one block. */
static void gather_edges(hd_block *B, const hd_dominance *dom, uint32_t num_known, bool back_edges)
{
    hd_func *f = B->func;
    hd_blocks *preds = hd_preds(B, HD_LANE_GRAPH);
    bool *is_back = hd_new(&f->scratch, bool, preds->count);
    uint32_t count = 0;
    for (uint32_t p = 0; p < preds->count; p++) {
        is_back[p] = is_back_edge(dom, num_known, preds->at[p], B);
        count += is_back[p] == back_edges;
    }
    if (count <= 1)
        return;

    hd_block *joint = hd_new_block(f, NULL);
    uint32_t kept = 0, total = preds->count;
    for (uint32_t p = 0; p < total; p++) {
        hd_block *P = preds->at[p];
        if (is_back[p] != back_edges) {
            preds->at[kept++] = P;
            continue;
        }
        hd_blocks *succs = hd_succs(P, HD_LANE_GRAPH);
        succs->at[hd_find_block(succs, B)] = joint;
        hd_push(&f->arena, *hd_preds(joint, HD_LANE_GRAPH), P);
    }
    preds->at[kept] = joint;
    preds->count = kept + 1;
    hd_push(&f->arena, *hd_succs(joint, HD_LANE_GRAPH), B);
    hd_emit(&(hd_builder){f, joint}, HD_OP_JUMP, 0, 0);

    hd_foreach_phi(B, phi) {
        hd_instr *inner = hd_new_phi(joint, phi->dst[0].file, phi->dst[0].size);
        uint32_t moved = 0, stayed = 0;
        hd_foreach_src(phi, s) {
            if (is_back[s] == back_edges)
                inner->src[moved++] = phi->src[s];
            else
                phi->src[stayed++] = phi->src[s];
        }
        bool all_same = true;
        hd_foreach_src(inner, s)
            all_same &= hd_same(inner->src[s], inner->src[0]);
        phi->src[stayed] = all_same ? inner->src[0] : inner->dst[0];
        phi->num_srcs = stayed + 1;
        if (all_same)
            hd_remove(inner);
    }
}

/* ---- Irreducible cycles ----
 *
 * The entries of such a cycle are siblings in the dominator tree, so leading all edges to them
 * through one block changes no dominance between the old blocks: only their phis need care. */

/* Gives `head` a stub on each edge to `entry` but its own back edges. For now a stub leads to both.
 */
static void add_stubs(hd_block *head, hd_block *entry, const hd_dominance *dom, uint32_t num_known)
{
    const hd_blocks *preds = hd_preds(entry, HD_LANE_GRAPH);
    for (uint32_t p = 0; p < preds->count; p++)
        if (!is_back_edge(dom, num_known, preds->at[p], entry))
            hd_add_edge(hd_split_edge(entry, p, HD_LANE_GRAPH), head, HD_LANE_GRAPH);
}

/* Makes `test` the way to the entry in place of its stubs, which are head's predecessors from
 * `first` on. Returns the place after them. */
static uint32_t reroute(hd_instr *which, uint32_t first, hd_block *test, hd_block *entry,
                        uint32_t number)
{
    hd_block *head = which->block;
    const hd_blocks *stubs = hd_preds(head, HD_LANE_GRAPH), *preds = hd_preds(entry, HD_LANE_GRAPH);
    hd_add_edge(test, entry, HD_LANE_GRAPH);
    hd_foreach_phi(entry, phi)
        phi->src[phi->num_srcs - 1] = hd_new_phi(head, phi->dst[0].file, phi->dst[0].size)->dst[0];

    uint32_t end = first;
    for (uint32_t p = 0; p < preds->count && end < stubs->count; p++) {
        if (preds->at[p] != stubs->at[end])
            continue;
        hd_foreach_phi(entry, phi)
            hd_def(head->func, phi->src[phi->num_srcs - 1])->src[end] = phi->src[p];
        which->src[end++] = hd_imm(number);
    }
    for (uint32_t i = end; i-- > first;)
        hd_remove_edge(stubs->at[i], entry, HD_LANE_GRAPH);
    return end;
}

static void add_dispatch(hd_block *const *entries, uint32_t count, const hd_dominance *dom,
                         uint32_t num_known)
{
    hd_func *f = entries[0]->func;
    hd_block *head = hd_new_block(f, "dispatch");
    for (uint32_t i = 0; i < count; i++)
        add_stubs(head, entries[i], dom, num_known);

    hd_instr *which = hd_new_phi(head, HD_FILE_LANE, 1);
    hd_builder b = hd_at_end(head);
    for (uint32_t i = 0, first = 0; i < count; i++) {
        first = reroute(which, first, b.block, entries[i], i);
        if (i + 1 == count) {
            hd_emit(&b, HD_OP_JUMP, 0, 0);
        } else {
            hd_build(&b, HD_OP_BRANCH, HD_NO_REFS,
                     HD_REFS(hd_cmp(&b, HD_EQ, HD_I32, which->dst[0], hd_imm(i))));
            hd_block *next = hd_new_block(f, NULL);
            hd_add_edge(b.block, next, HD_LANE_GRAPH);
            b = hd_at_end(next);
        }
    }
}

/* For each block, the last sibling whose subtree has an edge to it; siblings are in reverse
 * post-order, so an edge from a later one closes a cycle. */
static uint32_t *find_last_feeders(hd_func *f, const hd_dominance *dom)
{
    uint32_t *last = hd_new(&f->scratch, uint32_t, f->blocks.count);
    hd_foreach_block(f, B) {
        if (!dom->idom[B->index])
            continue;
        const hd_blocks *siblings = &dom->children[dom->idom[B->index]->index];
        hd_foreach_pred(B, HD_LANE_GRAPH, P) {
            uint32_t low = 0, high = siblings->count;
            while (high - low > 1) {
                uint32_t middle = (low + high) / 2;
                if (dom->pre[siblings->at[middle]->index] <= dom->pre[P->index])
                    low = middle;
                else
                    high = middle;
            }
            last[B->index] = HD_MAX(last[B->index], low);
        }
    }
    return last;
}

static void make_reducible(hd_func *f)
{
    const hd_dominance *dom = hd_get_dominance(f, HD_LANE_GRAPH);
    const uint32_t *last_feeder = find_last_feeders(f, dom);
    uint32_t num_known = f->blocks.count;
    hd_foreach_in_list(&dom->order, B) {
        const hd_blocks *children = &dom->children[B->index];
        for (uint32_t first = 0, last; first < children->count; first = last + 1) {
            last = first;
            for (uint32_t i = first; i <= last; i++)
                last = HD_MAX(last, last_feeder[children->at[i]->index]);
            if (last > first)
                add_dispatch(children->at + first, last - first + 1, dom, num_known);
        }
    }
}

/* ---- The other shapes ---- */

static void normalize_loops(hd_func *f)
{
    const hd_loops *loops = hd_get_loops(f, HD_LANE_GRAPH);
    const hd_dominance *dom = hd_get_dominance(f, HD_LANE_GRAPH);
    uint32_t num_known = f->blocks.count;
    hd_foreach(loops->all, loop) {
        gather_edges((*loop)->header, dom, num_known, false);
        gather_edges((*loop)->header, dom, num_known, true);
    }
}

static void merge_returns(hd_func *f)
{
    hd_blocks returning = {0};
    hd_foreach_block(f, B)
        if (B->last->op == HD_OP_RET)
            hd_push(&f->scratch, returning, B);
    if (returning.count < 2)
        return;

    hd_builder b = hd_at_end(hd_new_block(f, "exit"));
    hd_ret(&b);
    hd_foreach_in_list(&returning, B) {
        B->last->op = HD_OP_JUMP;
        hd_add_edge(B, b.block, HD_LANE_GRAPH);
    }
}

static void split_critical_edges(hd_func *f)
{
    hd_foreach_block(f, B) {
        const hd_blocks *preds = hd_preds(B, HD_LANE_GRAPH);
        if (preds->count == 1) {
            hd_builder b = hd_after_phis(B);
            hd_foreach_phi(B, phi) {
                hd_build(&b, HD_OP_MOV, phi->dst, 1, phi->src, 1);
                hd_remove(phi);
            }
            continue;
        }
        for (uint32_t p = 0; p < preds->count; p++)
            if (hd_succs(preds->at[p], HD_LANE_GRAPH)->count > 1)
                hd_split_edge(B, p, HD_LANE_GRAPH);
    }
}

/* Divergent values are copied too: selection must not look through them to uniform ones. */
static void close_divergent_loops(hd_func *f)
{
    if (!hd_get_loops(f, HD_LANE_GRAPH)->all.count)
        return;
    const hd_uniformity *u = hd_get_uniformity(f);
    if (!memchr(u->divergent_loop, true, u->loops->all.count))
        return;
    hd_invalidate(f, HD_UNIFORMITY);
    hd_ref *copies = hd_new(&f->scratch, hd_ref, f->defs.count);
    hd_foreach_instr(f, I) {
        hd_foreach_ssa_src(I, s) {
            hd_ref r = I->src[s];
            hd_instr *def = hd_def(f, r);
            if (def->op == HD_OP_LANE_COPY ||
                hd_loop_contains(u->loops, u->exit_of[def->block->index], I->block))
                continue;
            uint64_t bits;
            if (I->op != HD_OP_PHI && hd_constant(f, r, &bits)) {
                hd_builder b = hd_before(I);
                I->src[s] = hd_imm64(&b, bits);
                continue;
            }
            if (copies[r.value].kind == HD_NONE) {
                hd_builder b = hd_after(def);
                copies[r.value] = hd_op(&b, HD_OP_LANE_COPY, HD_UNTYPED, r);
            }
            I->src[s] = copies[r.value];
        }
    }
}

static bool structurize(hd_func *f)
{
    bool pruned = hd_remove_unreachable(f);
    if (f->blocks.count == 1)
        return pruned;
    if (hd_get_loops(f, HD_LANE_GRAPH)->irreducible)
        make_reducible(f);
    normalize_loops(f);
    merge_returns(f);
    split_critical_edges(f);
    const hd_blocks *order = &hd_get_regions(f)->order;
    hd_set_layout(f, order->at, order->count);
    close_divergent_loops(f);
    return true;
}

HD_PASS("structurize", structurize, .summary = "make the control flow reducible and lay it out",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG | HD_UNIFORMITY | HD_UNLESS_EDITED,
        .required = true);
