/* Compute each value once: number values along the dominator tree.
 *
 *    %a = add nsw %x, %y           %a = add %x, %y       ; the flags that both have
 *    %b = add %y, %x         =>    %b = mov %a           ; left for dce
 *    %r = mul %b, 3                %r = mul %a, 3
 *
 * After selection it looks only within a block, and not past a write of machine state: a lane mask
 * is good only for the lanes that were active where it was made. A constant is cheaper to make
 * again than to keep, so only near ones merge. Needs SSA. One sweep with a hash table. */
#include "graph.h"
#include "optimise.h"

enum {
    NEAR = 24, /* instructions */
    PROMISES = HD_NNAN | HD_NINF | HD_NSZ | HD_ARCP | HD_CONTRACT | HD_AFN | HD_REASSOC | HD_LOOSE |
               HD_NUW | HD_NSW,
};

typedef struct entry {
    uint32_t hash;
    uint32_t value; /* the first result, plus one */
} entry;

typedef struct numbering {
    hd_func *f;
    const hd_dominance *dom;
    entry *table;
    uint32_t mask;
    uint32_t num_values;
    /* By value, and a spare: its number xor that of the first value that equals it, so that a
     * zeroed table leaves each as it is. */
    uint32_t *renumber;
    uint32_t position, horizon; /* of the current instruction, and of the first that may serve */
    hd_instr *past_phis; /* the first instruction after this block's, once one was replaced */
} numbering;

static uint32_t number_of(const numbering *n, hd_ref r)
{
    return r.value ^ n->renumber[hd_value_or(r, n->num_values)];
}

static void equate(numbering *n, hd_ref r, hd_ref first)
{
    n->renumber[r.value] = r.value ^ number_of(n, first);
}

/* A source with its value's number. Two counters that start alike and take the same steps are
 * equal, so a phi's source that adds a constant to the phi stands for that step alone, under a kind
 * that no real source has. */
static inline hd_ref numbered_source(const numbering *n, const hd_instr *I, unsigned s)
{
    hd_ref r = I->src[s];
    const hd_instr *step = I->op == HD_OP_PHI ? hd_def_if(n->f, r, HD_OP_ADD) : NULL;
    if (step && hd_same(step->src[0], I->dst[0]) && step->src[1].kind == HD_IMM)
        return (hd_ref){.kind = HD_NONE, .value = step->src[1].value};
    r.value = number_of(n, r);
    return r;
}

static uint32_t hash_of(const numbering *n, const hd_instr *I)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = I->op + ((uint64_t)I->variant << 16) + ((uint64_t)I->offset << 24) + I->mode;
    hash += I->op == HD_OP_PHI ? I->block->index : 0;

    /* The first two sources count in either order. */
    hd_foreach_src(I, s) {
        uint64_t x = (numbered_source(n, I, s).value + (uint64_t)1) * odd;
        hash = (s == 1 ? hash : hash * odd) + (x ^ x >> 29);
    }
    return hash * odd >> 32;
}

static bool same_sources(const numbering *n, const hd_instr *A, const hd_instr *B, bool swapped)
{
    hd_foreach_src(A, s)
        if (!hd_same(numbered_source(n, A, s), numbered_source(n, B, swapped && s < 2 ? !s : s)))
            return false;
    return true;
}

static bool same_work(const numbering *n, const hd_instr *A, const hd_instr *B)
{
    if (A->op != B->op || A->type != B->type || A->from != B->from || A->variant != B->variant ||
        A->mode != B->mode || A->offset != B->offset || A->space != B->space ||
        A->bytes != B->bytes || A->num_srcs != B->num_srcs || A->num_dsts != B->num_dsts ||
        A->target != B->target || (A->flags ^ B->flags) & ~PROMISES)
        return false;
    if (A->op == HD_OP_PHI && A->block != B->block)
        return false;
    hd_foreach_dst(A, d) {
        hd_ref a = A->dst[d], b = B->dst[d];
        if (a.kind != b.kind || a.file != b.file || a.size != b.size)
            return false;
    }
    return same_sources(n, A, B, false) ||
           (hd_is(n->f, A, HD_IS_COMMUTES) && same_sources(n, A, B, true));
}

/* The entry of an instruction that does the same as I, or a free one. */
static entry *find(numbering *n, const hd_instr *I)
{
    uint32_t hash = hash_of(n, I);
    for (uint32_t i = hash;; i++) {
        entry *e = &n->table[i & n->mask];
        if (!e->value)
            e->hash = hash;
        if (!e->value || (e->hash == hash && same_work(n, n->f->defs.at[e->value - 1], I)))
            return e;
    }
}

/* A 64-bit constant or, after selection, whatever reads no value. */
static bool is_constant(const hd_func *f, const hd_instr *I)
{
    hd_foreach_ssa_src(I, s)
        return false;
    return f->stage != HD_GENERIC || I->op == HD_OP_COLLECT;
}

static bool is_candidate(const hd_func *f, const hd_instr *I)
{
    if (!I->num_dsts || I->dst[0].kind != HD_SSA)
        return false;
    if (f->stage != HD_GENERIC)
        return hd_is_pure(f, I);
    return hd_is_arithmetic(I) || I->op == HD_OP_PHI || I->flags & HD_UNCLOBBERED ||
           (I->op != HD_OP_MOV && hd_is_pure(f, I));
}

static void replace(numbering *n, hd_instr *I, hd_instr *first)
{
    first->flags &= I->flags; /* they differ only in PROMISES */
    hd_foreach_ssa_dst(I, d)
        equate(n, I->dst[d], first->dst[d]);
    if (I->op == HD_OP_PHI) {
        hd_builder b = n->past_phis ? hd_before(n->past_phis) : hd_after(I);
        hd_move(&b, I);
        n->past_phis = I;
    }
    if (I->num_dsts == 1) {
        hd_replace_with(I, hd_plain(first->dst[0]));
        return;
    }
    hd_builder b = hd_after(I);
    hd_remove(I);
    hd_foreach_ssa_dst(I, d)
        hd_build(&b, HD_OP_MOV, HD_REFS(hd_plain(I->dst[d])), HD_REFS(hd_plain(first->dst[d])));
}

static bool number_instr(numbering *n, hd_instr *I)
{
    entry *e = find(n, I);
    hd_instr *first = e->value ? n->f->defs.at[e->value - 1] : NULL;

    if (first && first->position >= n->horizon && hd_dominates(n->dom, first->block, I->block)) {
        if (!is_constant(n->f, I) ||
            (first->block == I->block && I->position - first->position <= NEAR)) {
            first->position = I->position;
            replace(n, I, first);
            return true;
        }
    }
    if (first && is_constant(n->f, I)) /* it stays, but what reads it can still merge */
        equate(n, I->dst[0], first->dst[0]);
    e->value = I->dst[0].value + 1;
    return false;
}

static bool writes_state(const hd_instr *I)
{
    hd_foreach_dst(I, d)
        if (I->dst[d].kind == HD_REG && !I->dst[d].last)
            return true;
    return false;
}

static bool number_block(numbering *n, hd_block *B)
{
    bool generic = n->f->stage == HD_GENERIC, changed = false;
    n->past_phis = NULL;
    if (!generic)
        n->horizon = n->position + 1;

    hd_foreach_in_block(B, I) {
        I->position = ++n->position;
        if (generic)
            changed |= hd_skip_moves(n->f, I);
        else if (writes_state(I))
            n->horizon = n->position + 1;
        if (is_candidate(n->f, I))
            changed |= number_instr(n, I);
    }
    return changed;
}

static bool cse(hd_func *f)
{
    uint32_t size = 16;
    while (size < 5 * (uint64_t)f->num_instrs / 2)
        size *= 2;
    numbering n = {f,
                   hd_get_dominance(f, HD_WAVE_GRAPH),
                   hd_new(&f->scratch, entry, size),
                   size - 1,
                   f->defs.count,
                   hd_new(&f->scratch, uint32_t, f->defs.count + 1)};

    /* In pre-order, an entry that does not dominate this block dominates no later one. */
    hd_blocks preorder = hd_preorder(f, n.dom);
    bool changed = false;
    hd_foreach_in_list(&preorder, B)
        changed |= number_block(&n, B);
    if (changed && f->stage == HD_GENERIC)
        hd_propagate_into_phis(f);
    return changed;
}

HD_PASS("cse", cse, .summary = "compute each value once", .stages = HD_AT_SSA,
        .keeps = HD_CFG | HD_KNOWN_BITS);
