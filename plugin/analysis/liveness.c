/* Live ranges, found by walking back from each word's uses to its definition.
 *
 * Visiting every block on the way would cost blocks times live words. But in this layout a word
 * that enters a loop is live in all of it, and one that is live after a stretch of blocks with one
 * entry and no other way out is live in all of that. Both nest, so each is a forest over the
 * blocks, and the walk climbs it in logarithmic time. The cost follows the ranges that come out. */
#include "heddle/liveness.h"
#include "forest.h"
#include "heddle/target.h"

/* One graph, by block number. The entry stands for the loop around everything. */
typedef struct shape {
    uint32_t *header; /* of the innermost loop */
    uint32_t *latch;  /* of a header */
    node *loops;

    /* All edges into the blocks after before[B], up to B, come from among them or from before[B].
     * Each of them leads on to a block that is at most reach[B]. */
    uint32_t *before, *reach;
    node *stretches; /* the parent is before[B], if they all lead to B */
} shape;

static void find_loop(shape *s, const hd_block *B, hd_graph graph)
{
    uint32_t around = s->header[B->index - 1], latch = 0, first = UINT32_MAX;
    while (s->latch[around] < B->index)
        around = s->loops[around].parent;

    hd_foreach_pred(B, graph, P) {
        if (P->index < around || P->index > s->latch[around])
            hd_fail_at(B->func, B->first,
                       "a loop's blocks must lie together, with its header first");
        latch = HD_MAX(latch, P->index);
        first = HD_MIN(first, P->index);
    }
    bool is_wave_only = first == UINT32_MAX && hd_preds(B, HD_WAVE_GRAPH)->count;
    if (first >= B->index && !is_wave_only)
        hd_fail_at(B->func, B->first, "each block must be reached from one above it in the layout");
    s->header[B->index] = latch >= B->index ? B->index : around;
    if (latch >= B->index) {
        attach(s->loops, B->index, around);
        s->latch[B->index] = latch;
    }
}

/* The first block after B that B is sure to lead to. For a latch that is through the header. */
static uint32_t next_reached(const hd_block *B, hd_graph graph, const shape *s)
{
    const hd_blocks *blocks = &B->func->blocks;
    uint32_t next = UINT32_MAX, header = s->header[B->index];
    hd_foreach_succ(B, graph, S)
        if (S->index > B->index)
            next = HD_MIN(next, S->index);
    if (s->latch[header] != B->index)
        return next;

    uint32_t after = B->index + 1;
    while (after < blocks->count && !hd_preds(blocks->at[after], graph)->count)
        after++;
    if (after < blocks->count)
        hd_foreach_pred(blocks->at[after], graph, P)
            if (P->index >= header && P->index <= B->index)
                return after;
    return next;
}

static void find_stretch(shape *s, const hd_block *B, hd_graph graph)
{
    uint32_t i = B->index, first = i - 1, furthest = 0;
    hd_foreach_pred(B, graph, P)
        first = HD_MIN(first, P->index);
    if (s->latch[s->header[i]] == i)
        first = HD_MIN(first, s->header[i] - 1);

    /* Each stretch that this passes over is swallowed, and never seen again. */
    for (uint32_t inner = i - 1; inner > first; inner = s->before[inner]) {
        first = HD_MIN(first, s->before[inner]);
        furthest = HD_MAX(furthest, s->reach[inner]);
    }
    bool in_graph = hd_preds(B, graph)->count;
    attach(s->stretches, i, in_graph && furthest <= i ? first : i);
    s->before[i] = first;
    s->reach[i] = in_graph ? HD_MAX(furthest, next_reached(B, graph, s)) : furthest;
}

static shape new_shape(hd_func *f)
{
    uint32_t count = f->blocks.count;
    shape s = {
        .header = hd_new(&f->scratch, uint32_t, count),
        .latch = hd_new(&f->scratch, uint32_t, count),
        .before = hd_new(&f->scratch, uint32_t, count),
        .reach = hd_new(&f->scratch, uint32_t, count),
        .loops = hd_new(&f->scratch, node, count),
        .stretches = hd_new(&f->scratch, node, count),
    };
    s.latch[0] = count;
    return s;
}

/* A word is live from the start of `block`, or its definition, until `end`. */
typedef struct demand {
    uint32_t end, block;
    uint32_t next; /* of the same word; 0 ends the list */
} demand;

typedef struct life {
    hd_range local; /* its range in the block that defines it */
    uint32_t block;
    uint32_t demands; /* the latest */
    uint8_t file;
} life;

typedef struct walker {
    hd_func *f;
    hd_arena *arena; /* of the result */
    hd_liveness *live;
    shape shapes[2];
    hd_vec(const hd_instr *) phis;
    hd_vec(life) words;
    hd_vec(demand) demands, heap;
    hd_ranges found; /* descending */
} walker;

static inline void define(walker *w, hd_ref dst, uint32_t block, uint32_t start, uint32_t end)
{
    w->live->first_word[dst.value] = w->words.count;
    for (unsigned i = 0; i < dst.size; i++) {
        life fresh = {{start, end, w->words.count}, block, .file = dst.file};
        hd_push(w->arena, w->words, fresh);
    }
}

static inline uint32_t first_word_of(const walker *w, hd_ref src)
{
    uint32_t first = w->live->first_word[src.value];
    if (first == UINT32_MAX)
        hd_fail_at(w->f, hd_def(w->f, src), "a value is read above its definition in the layout");
    return first;
}

static inline void use(walker *w, hd_ref src, uint32_t block, uint32_t end)
{
    life *first = &w->words.at[first_word_of(w, src)];
    for (life *x = first; x < first + src.size; x++) {
        if (x->block == block) {
            x->local.end = end;
        } else if (w->demands.at[x->demands].block == block) {
            w->demands.at[x->demands].end = end;
        } else {
            hd_push(&w->f->scratch, w->demands, (demand){end, block, x->demands});
            x->demands = w->demands.count - 1;
        }
    }
}

static void visit(walker *w, const hd_instr *I, uint32_t position)
{
    uint32_t block = I->block->index, start = w->live->block_start[block];
    if (I->op == HD_OP_PHI)
        hd_push(&w->f->scratch, w->phis, I);
    if (I->op == HD_OP_PHI || I->op == HD_OP_PRELOAD) {
        hd_foreach_ssa_dst(I, d)
            define(w, I->dst[d], block, start, start + 1);
        return;
    }

    if (hd_is_renaming(I)) {
        uint32_t next = first_word_of(w, I->src[0]);
        hd_foreach_dst(I, d) {
            w->live->first_word[I->dst[d].value] = next;
            next += I->dst[d].size;
        }
        return;
    }
    hd_foreach_ssa_src(I, s)
        use(w, I->src[s], block, position + 1);
    hd_foreach_ssa_dst(I, d)
        define(w, I->dst[d], block, position + !I->dst[d].early, position + 2);
}

static void walk_forwards(walker *w)
{
    uint32_t *block_start = w->live->block_start, position = 0;
    hd_foreach_block(w->f, B) {
        for (hd_graph graph = 0; B->index && graph <= w->f->has_wave_graph; graph++) {
            find_loop(&w->shapes[graph], B, graph);
            find_stretch(&w->shapes[graph], B, graph);
        }
        block_start[B->index] = position;
        hd_foreach_in_block(B, I)
            visit(w, I, position += 2);
        position += 2;
    }
    block_start[w->f->blocks.count] = w->live->num_positions = position;

    hd_foreach(w->phis, phi) {
        hd_block **preds = hd_phi_preds(*phi)->at;
        hd_foreach_ssa_src(*phi, s) {
            if ((*phi)->src[s].size != (*phi)->dst[0].size)
                hd_fail_at(w->f, *phi, "a copy's source must fit its result");
            use(w, (*phi)->src[s], preds[s]->index, block_start[preds[s]->index + 1]);
        }
    }
}

static void push_demand(walker *w, demand d)
{
    uint32_t i = w->heap.count;
    hd_push(&w->f->scratch, w->heap, d);
    for (; i && w->heap.at[(i - 1) / 2].end < d.end; i = (i - 1) / 2)
        w->heap.at[i] = w->heap.at[(i - 1) / 2];
    w->heap.at[i] = d;
}

static demand pop_latest_demand(walker *w)
{
    demand *heap = w->heap.at, latest = heap[0], moved = hd_pop(w->heap);
    uint32_t i = 0;
    for (uint32_t child = 1; child < w->heap.count; i = child, child = 2 * i + 1) {
        child += child + 1 < w->heap.count && heap[child + 1].end > heap[child].end;
        if (heap[child].end <= moved.end)
            break;
        heap[i] = heap[child];
    }
    heap[i] = moved;
    return latest;
}

static void demand_at_end(walker *w, uint32_t block)
{
    push_demand(w, (demand){.end = w->live->block_start[block + 1], .block = block});
}

static void cover(walker *w, uint32_t start, uint32_t end)
{
    if (w->found.count && hd_last(w->found).start == end)
        hd_last(w->found).start = start;
    else
        hd_push(&w->f->scratch, w->found, (hd_range){start, end});
}

/* Covers as much as one step can, and returns the first block of that. */
static uint32_t meet_demand(walker *w, demand d, uint32_t home, hd_graph graph)
{
    const shape *s = &w->shapes[graph];
    if (s->header[d.block] > home) {
        d.block = climb(s->loops, s->header[d.block], home + 1);
        d.end = w->live->block_start[s->latch[d.block] + 1];
    }

    uint32_t before = climb(s->stretches, d.block, home);
    if (before != d.block) {
        d.block = before + 1;
        demand_at_end(w, before);
    } else {
        hd_foreach_pred(w->f->blocks.at[d.block], graph, P)
            if (P->index < d.block)
                demand_at_end(w, P->index);
    }
    cover(w, w->live->block_start[d.block], d.end);
    return d.block;
}

static hd_ranges find_ranges(walker *w, life *x)
{
    hd_graph graph = hd_graph_of(x->file);
    uint32_t home = x->block, covered = UINT32_MAX;
    hd_range local = x->local;

    w->found.count = 0;
    for (uint32_t i = x->demands; i; i = w->demands.at[i].next)
        push_demand(w, w->demands.at[i]);
    while (w->heap.count) {
        demand d = pop_latest_demand(w);
        if (d.block < home)
            hd_fail_at(w->f, NULL, "a definition does not dominate its uses");
        if (d.block == home)
            local.end = d.end;
        else if (d.block < covered)
            covered = meet_demand(w, d, home, graph);
    }
    cover(w, local.start, local.end);

    uint32_t count = w->found.count;
    hd_ranges ranges = {count == 1 ? &x->local : hd_new(w->arena, hd_range, count), count, count};
    for (uint32_t i = 0; i < count; i++)
        ranges.at[count - 1 - i] = (hd_range){w->found.at[i].start, w->found.at[i].end, local.word};
    return ranges;
}

hd_liveness *hd_compute_liveness(hd_func *f, hd_arena *arena)
{
    hd_liveness *live = hd_new(arena, hd_liveness, 1);
    live->first_word = hd_new(arena, uint32_t, f->defs.count);
    live->block_start = hd_new(arena, uint32_t, f->blocks.count + 1);
    memset(live->first_word, 0xff, f->defs.count * sizeof(uint32_t));

    walker w = {f, arena, live, .shapes[HD_LANE_GRAPH] = new_shape(f)};
    w.shapes[HD_WAVE_GRAPH] = f->has_wave_graph ? new_shape(f) : w.shapes[HD_LANE_GRAPH];
    hd_reserve(arena, w.words, f->num_instrs + f->num_instrs / 3);
    hd_push(&f->scratch, w.demands, (demand){.block = UINT32_MAX});
    walk_forwards(&w);

    live->num_words = w.words.count;
    live->file = hd_new(arena, uint8_t, live->num_words);
    live->ranges = hd_new(arena, hd_ranges, live->num_words);
    for (uint32_t i = 0; i < live->num_words; i++) {
        life *x = &w.words.at[i];
        live->file[i] = x->file;
        live->ranges[i] = x->demands ? find_ranges(&w, x) : (hd_ranges){&x->local, 1, 1};
    }
    return live;
}

static void *compute(hd_func *f, hd_graph graph, hd_arena *arena)
{
    return hd_compute_liveness(f, arena);
}

const hd_liveness *hd_get_liveness(hd_func *f)
{
    return hd_analysis(f, HD_LIVENESS, HD_LANE_GRAPH, compute);
}

uint32_t hd_find_range(const hd_ranges *ranges, uint32_t position)
{
    uint32_t low = 0, high = ranges->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (ranges->at[middle].end <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool hd_is_live_at(const hd_liveness *live, uint32_t word, uint32_t position)
{
    const hd_ranges *ranges = &live->ranges[word];
    uint32_t i = hd_find_range(ranges, position);
    return i < ranges->count && ranges->at[i].start <= position;
}

uint32_t *hd_pressure(const hd_liveness *live, hd_file file, hd_arena *arena)
{
    uint32_t *pressure = hd_new(arena, uint32_t, live->num_positions + 1);
    for (uint32_t i = 0; i < live->num_words; i++) {
        if (live->file[i] != file)
            continue;
        hd_foreach(live->ranges[i], range) {
            pressure[range->start]++;
            pressure[range->end]--;
        }
    }
    for (uint32_t position = 0, sum = 0; position <= live->num_positions; position++)
        pressure[position] = sum += pressure[position];
    return pressure;
}
