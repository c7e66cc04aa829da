/* Use what a branch tells about its condition in the code that only one side reaches.
 *
 *          %both = and %a, %b                  %both = and %a, %b
 *          %n = select %a, 1, 0                %n = select %a, 1, 0
 *          branch %both, yes, no     =>        branch %both, yes, no
 *    yes:  store %p, %n                  yes:  store %p, 1
 *          branch %b, more, no                 branch true, more, no
 *
 * A fact passes through logic and selects. Where what remains is neither a constant nor an existing
 * value, one clone serves all the uses below the fact. A fact holds only for the lanes that took
 * the edge, so the pass ends at selection, where a boolean may become the whole wave's mask.
 *
 * Changes no edges. One sweep over the dominator tree, with bounded work for each use. */
#include "graph.h"

enum { REACH = 64 }; /* instructions that one use may look through */

/* A boolean or a select equals `value` in the blocks that `scope` dominates. */
typedef struct fact {
    hd_ref value;
    hd_block *scope;
    hd_block *settled_in; /* nothing more can be learned while this is the innermost scope */
} fact;

typedef struct assumption {
    hd_ref condition;
    bool truth;
} assumption;

typedef struct walk {
    hd_func *f;
    const hd_dominance *dom;
    uint32_t *slot; /* by value: its place in `facts`, or 0 if it is no boolean or select */
    uint32_t num_values;
    hd_vec(fact) facts;
    hd_vec(assumption) pending;
    hd_block **innermost; /* by block: the nearest dominator that begins with a fact */
    hd_instr **top;       /* by block: its first instruction but for phis and clones */
    hd_block *block;
    unsigned reach;
} walk;

static fact *fact_of(const walk *w, hd_ref r)
{
    bool tracked = r.kind == HD_SSA && r.value < w->num_values && w->slot[r.value];
    return tracked ? &w->facts.at[w->slot[r.value]] : NULL;
}

static bool holds(const walk *w, const fact *x)
{
    return x->scope && hd_dominates(w->dom, x->scope, w->block);
}

static bool carries_facts(const hd_instr *I)
{
    return I->op == HD_OP_SELECT ||
           (I->type == HD_BOOL &&
            (I->op == HD_OP_AND || I->op == HD_OP_OR || I->op == HD_OP_XOR || I->op == HD_OP_NOT));
}

static void expect(walk *w, hd_ref condition, bool truth)
{
    hd_push(&w->f->scratch, w->pending, (assumption){condition, truth});
}

/* What a boolean's being `truth` says about its sources. */
static void expect_sources(walk *w, const hd_instr *I, bool truth)
{
    const hd_ref *src = I->src;
    if (I->op == HD_OP_NOT) {
        expect(w, src[0], !truth);
    } else if (I->op == HD_OP_XOR && src[1].kind == HD_IMM) {
        expect(w, src[0], truth != src[1].value);
    } else if (I->op == (truth ? HD_OP_AND : HD_OP_OR)) {
        expect(w, src[0], truth);
        expect(w, src[1], truth);
    } else if (I->op == HD_OP_SELECT && (hd_is_imm(src[1], !truth) || hd_is_imm(src[2], !truth))) {
        bool chose_first = hd_is_imm(src[2], !truth);
        expect(w, src[0], chose_first);
        expect(w, src[chose_first ? 1 : 2], truth);
    }
}

static void assume(walk *w, hd_ref condition, bool truth)
{
    w->pending.count = 0;
    expect(w, condition, truth);
    for (unsigned i = 0; i < w->pending.count && i < REACH; i++) {
        assumption a = w->pending.at[i];
        fact *x = fact_of(w, a.condition);
        if (!x || a.condition.file != HD_FILE_PRED || (holds(w, x) && x->value.kind == HD_IMM))
            continue;
        *x = (fact){hd_bool(a.truth), w->block};
        expect_sources(w, hd_def(w->f, a.condition), a.truth);
    }
}

/* What I gives with these sources, if that takes no instruction. */
static hd_ref shortcut(const hd_instr *I, const hd_ref *src)
{
    if (I->op == HD_OP_SELECT)
        return src[0].kind == HD_IMM ? src[src[0].value ? 1 : 2] : hd_none();
    if (I->op == HD_OP_NOT)
        return src[0].kind == HD_IMM ? hd_bool(!src[0].value) : hd_none();

    for (unsigned s = 0; s < 2; s++) {
        if (hd_is_imm(src[s], I->op == HD_OP_AND)) /* x & true, x | false, x ^ false */
            return src[!s];
        if (src[s].kind == HD_IMM && I->op != HD_OP_XOR)
            return src[s];
    }
    bool is_true_xor_true = src[0].kind == HD_IMM && src[1].kind == HD_IMM;
    return is_true_xor_true ? hd_bool(false) : hd_none();
}

/* Of two blocks on one path of the dominator tree; either may be null. */
static hd_block *deeper(const walk *w, hd_block *A, hd_block *B)
{
    return !A || (B && hd_dominates(w->dom, A, B)) ? B : A;
}

static hd_ref evaluate(walk *w, hd_ref r, hd_block **scope);

/* Works I out again from what is now known of its sources. */
static void reconsider(walk *w, const hd_instr *I, fact *x)
{
    hd_ref src[3] = {0};
    hd_block *scope = NULL;
    hd_foreach_src(I, s) {
        bool is_arm = s > 0 && I->type != HD_BOOL;
        src[s] = is_arm ? I->src[s] : evaluate(w, I->src[s], &scope);
    }
    hd_ref value = shortcut(I, src);
    if (value.kind != HD_NONE && w->innermost[I->block->index])
        scope = deeper(w, scope, I->block); /* the sweep has put constants in I itself */
    if (!scope || (holds(w, x) && hd_dominates(w->dom, scope, x->scope)))
        return;

    if (value.kind != HD_NONE) {
        value = evaluate(w, value, &scope);
    } else if (I->block != scope && hd_dominates(w->dom, I->block, scope)) {
        hd_builder b = hd_before(w->top[scope->index]);
        hd_instr *clone = hd_clone(&b, I);
        memcpy(clone->src, src, I->num_srcs * sizeof(hd_ref));
        value = clone->dst[0];
    } else {
        return;
    }
    x->value = value;
    x->scope = scope;
}

/* What `r` is in the current block. Narrows `scope` to where that is so. */
static hd_ref evaluate(walk *w, hd_ref r, hd_block **scope)
{
    fact *x = fact_of(w, r);
    if (!x)
        return r;

    hd_block *innermost = w->innermost[w->block->index];
    const hd_instr *def = hd_def(w->f, r);
    bool is_final = holds(w, x) && x->value.kind == HD_IMM;
    if (!is_final && x->settled_in != innermost && w->reach && carries_facts(def)) {
        w->reach--;
        reconsider(w, def, x);
        x->settled_in = innermost;
    }
    if (!holds(w, x))
        return r;
    *scope = deeper(w, *scope, x->scope);
    return x->value;
}

static bool update_use(walk *w, hd_ref *use)
{
    if (!fact_of(w, *use))
        return false;
    hd_block *scope = NULL;
    w->reach = REACH;
    *use = evaluate(w, *use, &scope);
    return scope;
}

static void enter_block(walk *w, hd_block *B)
{
    hd_block *parent = w->dom->idom[B->index];
    w->block = B;
    w->top[B->index] = hd_after_phis(B).before;
    if (!parent)
        return;
    w->innermost[B->index] = w->innermost[parent->index];
    if (parent->last->op == HD_OP_BRANCH && hd_edge_dominates(w->f, HD_LANE_GRAPH, parent, B, B)) {
        w->innermost[B->index] = B;
        assume(w, parent->last->src[0], B == hd_succs(parent, HD_LANE_GRAPH)->at[0]);
    }
}

/* `places` holds the block's place among the predecessors of each of its successors. */
static bool visit_block(walk *w, hd_block *B, const uint32_t *places)
{
    bool changed = false;
    enter_block(w, B);

    for (hd_instr *I = B->first; I; I = I->next) {
        if (w->innermost[B->index] && I->op != HD_OP_PHI)
            hd_foreach_src(I, s)
                changed |= update_use(w, &I->src[s]);
        if (I->num_dsts == 1 && (I->dst[0].file == HD_FILE_PRED || I->op == HD_OP_SELECT)) {
            w->slot[I->dst[0].value] = w->facts.count;
            hd_push(&w->f->scratch, w->facts, (fact){0});
        }
    }
    hd_foreach_succ(B, HD_LANE_GRAPH, S)
        hd_foreach_phi(S, phi)
            changed |= update_use(w, &phi->src[places[S_i]]);
    return changed;
}

static bool opt_if(hd_func *f)
{
    if (f->blocks.count == 1)
        return false;
    walk w = {.f = f,
              .dom = hd_get_dominance(f, HD_LANE_GRAPH),
              .slot = hd_new(&f->scratch, uint32_t, f->defs.count),
              .num_values = f->defs.count,
              .innermost = hd_new(&f->scratch, hd_block *, f->blocks.count),
              .top = hd_new(&f->scratch, hd_instr *, f->blocks.count)};
    hd_push(&f->scratch, w.facts, (fact){0});
    const hd_edge_places *places = hd_find_edge_places(f);

    bool changed = false;
    hd_blocks preorder = hd_preorder(f, w.dom);
    hd_foreach_in_list(&preorder, B)
        changed |= visit_block(&w, B, places[B->index].of);
    return changed;
}

HD_PASS("opt-if", opt_if, .summary = "use a branch's condition where only one side leads",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG | HD_KNOWN_BITS);
