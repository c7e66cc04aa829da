/* Fill the time that an instruction would wait with work that need not.
 *
 *    r0 = load r4             r0 = load r4
 *    r0 = add r0, 1     =>    r1 = load r5
 *    r1 = load r5             r0 = add r0, 1
 *
 * A list scheduler: of the instructions that are ready, it issues the one that waits least, and of
 * those the one with the longest way to the block's end. It looks only so far ahead, which keeps it
 * linear. By itself it is `schedule-late`; `schedule` adds a guard that watches the pressure. */
#include "schedule.h"

/* How far ahead it looks, and how far for loads and what they need: two words of a bit set. */
enum { WINDOW = 24, LOAD_WINDOW = 128 };

/* An instruction, by its place in the given order. */
typedef struct item {
    hd_instr *I;
    uint32_t node;
    uint32_t height;   /* cycles from its issue to the block's end */
    uint32_t earliest; /* the cycle when its sources are there */
    uint32_t waits_for;
    uint32_t held_until; /* the guard keeps it back until the head is here */
    uint32_t followers;  /* the first of a list; 0 ends it */
    bool is_fixed, leads_to_load;
    uint8_t cycles;
} item;

typedef struct follower {
    uint32_t place, latency, next;
} follower;

/* The branches of a scheduler cannot be predicted, so these sets stand in for most of them. */
struct hd_list_scheduler {
    const hd_dependences *graph;
    item *items;
    hd_instr **issued;
    follower *followers;
    uint32_t *place_of;                        /* by node, from the block's first */
    uint64_t *ready, *leads_to_load, *waiting; /* by place */
    uint32_t head, fence, cycle;
};

hd_list_scheduler *hd_new_list_scheduler(hd_func *f, const hd_dependences *graph)
{
    uint32_t nodes = 0, edges = 0;
    for (const uint32_t *first = graph->first_node; first < graph->first_node + f->blocks.count;
         first++) {
        nodes = HD_MAX(nodes, first[1] - first[0]);
        edges =
            HD_MAX(edges, graph->nodes[first[1]].first_edge - graph->nodes[first[0]].first_edge);
    }
    hd_list_scheduler *ls = hd_new(&f->scratch, hd_list_scheduler, 1);
    ls->graph = graph;
    ls->items = hd_new(&f->scratch, item, nodes);
    ls->issued = hd_new(&f->scratch, hd_instr *, nodes);
    ls->followers = hd_new(&f->scratch, follower, edges + 1);
    ls->place_of = hd_new(&f->scratch, uint32_t, nodes);
    ls->ready = hd_new_bits(&f->scratch, nodes + LOAD_WINDOW + 64);
    ls->leads_to_load = hd_new_bits(&f->scratch, nodes + LOAD_WINDOW + 64);
    ls->waiting = hd_new_bits(&f->scratch, nodes + LOAD_WINDOW + 64);
    return ls;
}

static inline void set_bit_if(uint64_t *set, uint32_t i, bool condition)
{
    set[i / 64] |= (uint64_t)condition << i % 64;
}

/* The 64 bits from `first` on. */
static inline uint64_t bits_from(const uint64_t *set, uint32_t first)
{
    return ((unsigned __int128)set[first / 64 + 1] << 64 | set[first / 64]) >> first % 64;
}

static void make_items(hd_list_scheduler *ls, const hd_func *f, const uint32_t *order,
                       uint32_t first, uint32_t count)
{
    const hd_dependence_node *nodes = ls->graph->nodes;
    item *items = ls->items;
    for (uint32_t place = 0; place < count; place++) {
        const hd_dependence_node *node = &nodes[order[place]];
        const hd_op_info *info = hd_info(f, node->I);
        ls->place_of[order[place] - first] = place;
        items[place] = (item){
            .I = node->I,
            .node = order[place],
            .height = info->latency,
            .waits_for = node[1].first_edge - node->first_edge,
            .is_fixed = node->is_fixed,
            .leads_to_load = info->properties & HD_IS_READS,
            .cycles = node->I->op >= HD_OP_TARGET, /* copies mostly vanish in allocation */
        };
    }

    /* Backwards, so that each item is complete before those that it depends on. */
    const hd_dependence *edges = ls->graph->edges + nodes[first].first_edge;
    for (uint32_t n = nodes[first + count].first_edge - nodes[first].first_edge; n; n--) {
        hd_dependence edge = edges[n - 1];
        uint32_t place = ls->place_of[edge.of - first];
        item *earlier = &items[ls->place_of[edge.on - first]];
        ls->followers[n] = (follower){place, edge.latency, earlier->followers};
        earlier->followers = n;
        earlier->height = HD_MAX(earlier->height, items[place].height + edge.latency);
        earlier->leads_to_load |= items[place].leads_to_load;
    }

    for (uint32_t base = 0; base <= count; base += 64) {
        uint64_t ready = 0, leads_to_load = 0;
        for (uint32_t i = 0; i < HD_MIN(count - base, 64); i++) {
            ready |= (uint64_t)!items[base + i].waits_for << i;
            leads_to_load |= (uint64_t)items[base + i].leads_to_load << i;
        }
        ls->ready[base / 64] = ready;
        ls->leads_to_load[base / 64] = leads_to_load;
        ls->waiting[base / 64] = UINT64_MAX;
    }
}

static hd_schedule_move move_from(const hd_list_scheduler *ls, uint32_t place)
{
    return (hd_schedule_move){ls->items[place].node, place, ls->head,
                              ls->items[place].leads_to_load};
}

/* Lower is better. From the top down: whether the guard holds it back, the cycles that it would
 * wait, its height inverted, and in the lowest byte how far it lies from the head. */
static inline uint64_t rank(const hd_list_scheduler *ls, uint32_t place)
{
    const item *it = &ls->items[place];
    uint64_t is_held = it->held_until > ls->head;
    uint64_t wait = HD_MAX(it->earliest, ls->cycle) - ls->cycle;
    return is_held << 63 | wait << 40 | (uint64_t)~it->height << 8 | (place - ls->head);
}

static inline uint64_t lowest_rank(const hd_list_scheduler *ls, uint64_t lowest, uint32_t first,
                                   uint64_t candidates)
{
    for (; candidates; candidates &= candidates - 1) {
        uint64_t candidate = rank(ls, first + __builtin_ctzll(candidates));
        lowest = HD_MIN(lowest, candidate);
    }
    return lowest;
}

static uint32_t find_best(const hd_list_scheduler *ls)
{
    uint32_t head = ls->head, open = ls->fence - head;
    uint64_t near = bits_from(ls->leads_to_load, head) | hd_low_mask(WINDOW);
    near &= bits_from(ls->ready, head) & hd_low_mask(open) & ~(uint64_t)1;
    uint64_t lowest = lowest_rank(ls, rank(ls, head), head, near);
    if (open > 64) {
        uint64_t far = bits_from(ls->leads_to_load, head + 64) & bits_from(ls->ready, head + 64);
        lowest = lowest_rank(ls, lowest, head + 64, far & hd_low_mask(open - 64));
    }
    return head + (uint8_t)lowest;
}

static uint32_t choose(hd_list_scheduler *ls, hd_schedule_guard *guard)
{
    for (;;) {
        uint32_t place = find_best(ls);
        if (!guard || place == ls->head)
            return place;
        ls->items[place].held_until = guard->earliest_place(guard, move_from(ls, place));
        if (ls->items[place].held_until <= ls->head)
            return place;
    }
}

static void issue(hd_list_scheduler *ls, uint32_t place)
{
    const item *it = &ls->items[place];
    uint32_t cycle = HD_MAX(ls->cycle, it->earliest);
    ls->cycle = it->cycles ? cycle + it->cycles : ls->cycle;
    hd_clear_bit(ls->ready, place);
    hd_clear_bit(ls->waiting, place);
    for (uint32_t n = it->followers; n; n = ls->followers[n].next) {
        follower edge = ls->followers[n];
        item *next = &ls->items[edge.place];
        next->earliest = HD_MAX(next->earliest, cycle + edge.latency);
        set_bit_if(ls->ready, edge.place, --next->waits_for == 0);
    }
}

/* Nothing may pass the first fixed instruction from the head on. */
static void find_fence(hd_list_scheduler *ls, uint32_t count)
{
    for (ls->fence = ls->head; ls->fence < count && !ls->items[ls->fence].is_fixed;)
        ls->fence++;
}

static void advance_head(hd_list_scheduler *ls, uint32_t count)
{
    uint64_t waiting;
    while (!(waiting = bits_from(ls->waiting, ls->head)))
        ls->head += 64;
    ls->head += __builtin_ctzll(waiting);
    if (ls->fence < ls->head)
        find_fence(ls, count);
}

bool hd_schedule_block(hd_list_scheduler *ls, hd_block *B, const uint32_t *order,
                       hd_schedule_guard *guard)
{
    uint32_t first = ls->graph->first_node[B->index];
    uint32_t count = ls->graph->first_node[B->index + 1] - first;
    if (count < 2 || (count == 2 && ls->graph->nodes[first + 1].is_fixed))
        return false;
    make_items(ls, B->func, order, first, count);

    bool changed = false;
    ls->head = ls->cycle = 0;
    find_fence(ls, count);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t place = choose(ls, guard);
        issue(ls, place);
        if (guard)
            guard->issued(guard, move_from(ls, place));
        advance_head(ls, count);
        ls->issued[n] = ls->items[place].I;
        changed |= ls->items[place].node != first + n;
    }
    if (changed)
        hd_reorder_block(B, ls->issued, count);
    return changed;
}

static bool schedule_late(hd_func *f)
{
    hd_dependences graph = hd_find_dependences(f, &f->scratch);
    hd_list_scheduler *ls = hd_new_list_scheduler(f, &graph);
    uint32_t count = graph.first_node[f->blocks.count],
             *order = hd_new(&f->scratch, uint32_t, count);
    for (uint32_t node = 0; node < count; node++)
        order[node] = node;

    bool changed = false;
    hd_foreach_block(f, B)
        changed |= hd_schedule_block(ls, B, order + graph.first_node[B->index], NULL);
    return changed;
}

HD_PASS("schedule-late", schedule_late, .summary = "fill delays with independent instructions",
        .stages = HD_AT_ALLOCATED | HD_AT_FINAL, .keeps = HD_CFG);
