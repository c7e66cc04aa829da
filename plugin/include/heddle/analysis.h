/* Cached analyses. Ask for one when you need it: it is computed unless it still holds. A result
 * stays readable until the pass ends or asks for it again after a change. */
#ifndef HEDDLE_ANALYSIS_H
#define HEDDLE_ANALYSIS_H

#include "heddle/ir.h"

/* Those of a graph take two bits: HD_DOMINANCE << graph. */
enum {
    HD_DOMINANCE = 1 << 0,
    HD_POST_DOMINANCE = 1 << 2,
    HD_FRONTIERS = 1 << 4,
    HD_LOOPS = 1 << 6,
    HD_REGIONS = 1 << 8,
    HD_CFG = (1 << 9) - 1, /* all that depend on the blocks and edges alone */
    HD_USES = 1 << 9,
    HD_UNIFORMITY = 1 << 10,
    HD_LIVENESS = 1 << 11,
    HD_KNOWN_BITS = 1 << 12,
    HD_UNLESS_EDITED = 1 << 16, /* with HD_CFG: the pass may edit the graph, which drops them */
};

typedef void *hd_compute(hd_func *f, hd_graph graph, hd_arena *arena);

/* The cache behind every hd_get_ function. Analyses of no graph pass HD_LANE_GRAPH. */
void *hd_analysis(hd_func *f, unsigned which, hd_graph graph, hd_compute *compute);

/* For a pass that changes instructions and then asks again. */
static inline void hd_invalidate(hd_func *f, unsigned which)
{
    f->valid_analyses &= ~which;
}

/* ---- Dominance. Arrays are indexed by block. ---- */

typedef struct hd_dominance {
    hd_block **idom;      /* null for a root and for unreachable blocks */
    hd_blocks *children;  /* in reverse post-order */
    uint32_t *pre, *post; /* in the tree, from 1; 0 for unreachable blocks */
    hd_blocks order;      /* the reachable blocks in reverse post-order */
} hd_dominance;

const hd_dominance *hd_get_dominance(hd_func *f, hd_graph graph);

/* The roots are the blocks that only the function's end post-dominates. */
const hd_dominance *hd_get_post_dominance(hd_func *f, hd_graph graph);
const hd_blocks *hd_get_frontiers(hd_func *f, hd_graph graph);

static inline bool hd_is_reachable(const hd_dominance *dom, const hd_block *B)
{
    return dom->pre[B->index] != 0;
}

/* True for A == B; otherwise false if either is unreachable. */
static inline bool hd_dominates(const hd_dominance *dom, const hd_block *A, const hd_block *B)
{
    return A == B || (hd_is_reachable(dom, A) && dom->pre[A->index] <= dom->pre[B->index] &&
                      dom->post[B->index] <= dom->post[A->index]);
}

/* Null if there is none. */
hd_block *hd_common_dominator(const hd_dominance *dom, hd_block *A, hd_block *B);

/* Whether every path to B takes the edge. */
bool hd_edge_dominates(hd_func *f, hd_graph graph, const hd_block *from, const hd_block *to,
                       const hd_block *B);

/* ---- Natural loops ---- */

typedef struct hd_loop {
    hd_block *header;
    struct hd_loop *parent;
    uint32_t depth; /* 1 for an outermost loop */
    uint32_t index; /* in `all` */
    uint32_t end;   /* the loops inside it are those after `index` and before `end` */
} hd_loop;

typedef struct hd_loops {
    hd_vec(hd_loop *) all; /* each before those inside it */
    hd_loop **of;          /* by block: the innermost, or null */
    bool irreducible;      /* some cycle has two entries, and so is no loop */
} hd_loops;

const hd_loops *hd_get_loops(hd_func *f, hd_graph graph);

/* A null loop is the whole function. */
static inline bool hd_loop_contains(const hd_loops *loops, const hd_loop *loop, const hd_block *B)
{
    const hd_loop *inner = loops->of[B->index];
    return !loop || (inner && loop->index <= inner->index && inner->index < loop->end);
}

/* ---- Regions: where lanes part and meet, on a reducible lane graph ----
 *
 * The dominator tree, except that a block outside a loop hangs from the loop's header and not from
 * its inside. Its pre-order is the order in which a wave runs the blocks: forward edges go
 * forwards, and each loop and each subtree is contiguous. `structurize` makes it the layout. */

typedef struct hd_regions {
    hd_blocks order;
    uint32_t *place;    /* by block: where in `order` */
    uint32_t *end;      /* by block: the place after its subtree */
    uint32_t *body_end; /* by loop header: the place after its loop; for other blocks, `end` */
    hd_block **parent;  /* by block */
    bool *gathers;      /* by block: every lane that enters its parent comes here next, or hangs */
} hd_regions;

const hd_regions *hd_get_regions(hd_func *f);

/* ---- Uniformity, at the generic stage ---- */

typedef struct hd_uniformity {
    uint64_t *divergent_values;
    uint32_t num_values;
    bool *divergent_join; /* by block: lanes may arrive together over different edges */
    bool *partial;        /* by block: some of the wave's lanes may be elsewhere */
    bool *divergent_loop; /* by loop: lanes may leave it at different times or places */
    hd_loop **exit_of;    /* by block: the innermost divergent loop around it, or null */
    const hd_loops *loops;
} hd_uniformity;

const hd_uniformity *hd_get_uniformity(hd_func *f);

/* Whether the active lanes may see different values where it is defined; true for newer values. */
static inline bool hd_is_divergent(const hd_uniformity *u, hd_ref r)
{
    return r.kind == HD_SSA &&
           (r.value >= u->num_values || hd_test_bit(u->divergent_values, r.value));
}

/* Whether they may in block B, which they may reach from different rounds of a loop. */
bool hd_is_divergent_in(const hd_uniformity *u, hd_ref r, const hd_block *B);

/* Whether lanes may part at the block's end, at any stage. On AMD that is known only while the
 * lanes have their own graph. */
bool hd_block_diverges(const hd_block *B);

/* ---- Uses ---- */

typedef struct hd_use {
    hd_instr *I;
    uint32_t s;
} hd_use;

/* The uses of value v are all[first[v]] up to all[first[v + 1]], as they were when asked for. */
typedef struct hd_uses {
    hd_use *all;
    uint32_t *first;
    uint32_t num_values;
} hd_uses;

const hd_uses *hd_get_uses(hd_func *f);

static inline uint32_t hd_num_uses(const hd_uses *uses, hd_ref r)
{
    return uses->first[r.value + 1] - uses->first[r.value];
}

#define hd_foreach_use(uses, r, use)                                                               \
    for (const hd_use *use = (uses)->all + (uses)->first[(r).value];                               \
         use < (uses)->all + (uses)->first[(r).value + 1]; use++)

/* Each use keeps its modifiers. Legality is the caller's business. */
void hd_replace_uses(hd_func *f, hd_ref old, hd_ref replacement);

#endif
