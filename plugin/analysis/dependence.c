/* The dependence graph. Each physical register and each address space is a resource that remembers
 * its last writer and the readers since, so an access adds only the edges that it ends. */
#include "heddle/dependence.h"
#include "heddle/regalloc.h"

/* Nodes are counted from 1 here. One from an earlier block is as good as none. */
typedef struct resource {
    uint32_t writer;
    uint32_t readers;  /* a list in `links` */
    uint32_t clobbers; /* likewise: writes since `writer` that nothing reads, in any order */
    bool is_clobbered; /* `writer` is such a write itself */
} resource;

typedef struct link {
    uint32_t node, next;
} link;

typedef struct tracker {
    hd_func *f;
    hd_arena *arena;
    hd_dependence_node *nodes;
    uint32_t current, first_in_block;
    hd_vec(hd_dependence) edges;
    hd_vec(link) links;
    hd_vec(resource) registers[HD_NUM_FILES];
    resource spaces[HD_PARAM];
} tracker;

static void depend(tracker *t, uint32_t on, unsigned latency, hd_dependence_kind kind)
{
    hd_push(t->arena, t->edges, (hd_dependence){on - 1, latency, kind, t->current - 1});
    t->edges.count -= (on < t->first_in_block) | (on == t->current); /* cheaper than a branch */
}

static void depend_on_list(tracker *t, uint32_t list, hd_dependence_kind kind)
{
    for (; t->links.at[list].node >= t->first_in_block; list = t->links.at[list].next)
        depend(t, t->links.at[list].node, 0, kind);
}

static void join_list(tracker *t, uint32_t *list)
{
    hd_push(&t->f->scratch, t->links, (link){t->current, *list});
    *list = t->links.count - 1;
}

static void depend_on_result(tracker *t, uint32_t on, const hd_instr *consumer, unsigned s)
{
    if (on < t->first_in_block)
        return;
    const hd_register_model *model = t->f->target->registers;
    const hd_instr *producer = t->nodes[on - 1].I;
    bool asks =
        model && model->latency && producer->op >= HD_OP_TARGET && consumer->op >= HD_OP_TARGET;
    depend(t, on,
           asks ? model->latency(t->f, producer, consumer, s) : hd_info(t->f, producer)->latency,
           HD_ON_RESULT);
}

static void overwrite(tracker *t, resource *r, hd_dependence_kind kind)
{
    /* A load's register cannot be overwritten before the load is done. */
    const hd_instr *earlier = r->writer >= t->first_in_block ? t->nodes[r->writer - 1].I : NULL;
    bool waits = earlier && kind == HD_ON_REGISTER && hd_is(t->f, earlier, HD_IS_READS);
    depend(t, r->writer, waits ? hd_info(t->f, earlier)->latency : 0, kind);
    depend_on_list(t, r->readers, kind);
    depend_on_list(t, r->clobbers, kind);
    *r = (resource){.writer = t->current};
}

/* Most scalar instructions may clobber one flag, and they should not form a chain for that. */
static void clobber(tracker *t, resource *r)
{
    if (r->is_clobbered && r->writer >= t->first_in_block && !r->readers) {
        depend(t, r->writer, 0, HD_ON_REGISTER);
        join_list(t, &r->clobbers);
    } else {
        overwrite(t, r, HD_ON_REGISTER);
        r->is_clobbered = true;
    }
}

static resource *registers_of(tracker *t, hd_ref r)
{
    hd_reserve(&t->f->scratch, t->registers[r.file], (size_t)r.value + r.size);
    return &t->registers[r.file].at[r.value];
}

static void track_operands(tracker *t, const hd_instr *I)
{
    hd_foreach_src(I, s) {
        hd_ref src = I->src[s];
        if (src.kind == HD_SSA && hd_def(t->f, src)->block == I->block)
            depend_on_result(t, hd_def(t->f, src)->position + 1, I, s);
        for (unsigned i = 0; src.kind == HD_REG && i < src.size; i++) {
            resource *r = registers_of(t, src) + i;
            if (i == 0 || r->writer != r[-1].writer)
                depend_on_result(t, r->writer, I, s);
            join_list(t, &r->readers);
        }
    }
    hd_foreach_dst(I, d) {
        for (unsigned i = 0; I->dst[d].kind == HD_REG && i < I->dst[d].size; i++) {
            if (I->dst[d].last)
                clobber(t, registers_of(t, I->dst[d]) + i);
            else
                overwrite(t, registers_of(t, I->dst[d]) + i, HD_ON_REGISTER);
        }
    }
}

static void track_memory(tracker *t, const hd_instr *I, uint32_t properties)
{
    bool is_ordered = I->flags & HD_VOLATILE || I->order > HD_RELAXED;
    bool writes = properties & HD_IS_WRITES || I->order != HD_PLAIN || is_ordered;
    if (!writes && (I->flags & HD_INVARIANT || I->space == HD_PARAM))
        return;

    bool is_anywhere = is_ordered || I->space == HD_FLAT || I->space == HD_NO_SPACE;
    for (hd_space space = HD_GLOBAL; space < HD_PARAM; space++) {
        resource *r = &t->spaces[space];
        if (space == HD_FLAT || (space != I->space && !is_anywhere))
            continue;
        if (writes) {
            overwrite(t, r, HD_ON_MEMORY);
        } else {
            depend(t, r->writer, 0, HD_ON_MEMORY);
            join_list(t, &r->readers);
        }
    }
}

/* An effect on no address space may be any: a fence, a trap, a change of the active lanes. */
static bool is_fixed(const hd_instr *I, uint32_t properties)
{
    uint32_t fixing =
        HD_IS_TERMINATOR | HD_IS_BRANCH | HD_IS_LABELLED | HD_IS_PINNED | HD_IS_PADDING;
    return I->op == HD_OP_PHI || (properties & fixing && I->op != HD_OP_LANE_COPY) ||
           (properties & HD_IS_WRITES && I->space == HD_NO_SPACE);
}

hd_dependences hd_find_dependences(hd_func *f, hd_arena *arena)
{
    uint32_t *first_node = hd_new(arena, uint32_t, f->blocks.count + 1);
    tracker t = {f, arena, hd_new(arena, hd_dependence_node, f->num_instrs + 1)};
    size_t expected = (f->stage == HD_SELECTED ? 2 : 4) * (size_t)f->num_instrs;
    hd_reserve(arena, t.edges, expected + 1);
    hd_reserve(&f->scratch, t.links, f->stage == HD_SELECTED ? 1 : expected * 3 / 4);
    hd_push(&f->scratch, t.links, (link){0});
    hd_foreach_block(f, B) {
        first_node[B->index] = t.current;
        t.first_in_block = t.current + 1;
        hd_foreach_in_block(B, I) {
            I->position = t.current;
            uint32_t properties = hd_info(f, I)->properties;
            t.nodes[t.current++] = (hd_dependence_node){I, t.edges.count, is_fixed(I, properties)};
            if (I->op != HD_OP_PHI)
                track_operands(&t, I);
            if (properties & (HD_IS_READS | HD_IS_WRITES))
                track_memory(&t, I, properties);
        }
    }
    first_node[f->blocks.count] = t.current;
    t.nodes[t.current].first_edge = t.edges.count;
    return (hd_dependences){t.nodes, t.edges.at, first_node};
}
