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

/* How far ahead it looks, and how far for loads and what they need. */
enum { WINDOW = 24, LOAD_WINDOW = 128 };

/* An instruction, by its place in the given order. */
typedef struct item {
    uint32_t node;
    uint32_t height;   /* cycles from its issue to the block's end */
    uint32_t earliest; /* the cycle when its sources are there */
    uint32_t waits_for;
    uint32_t held_until;     /* the guard keeps it back until the head is here */
    uint32_t first_follower; /* in `followers`; they end where the next item's start */
    bool is_fixed, leads_to_load, has_issued;
    uint8_t cycles;
} item;

typedef struct follower {
    uint32_t place, latency;
} follower;

struct hd_list_scheduler {
    const hd_dependences *graph;
    item *items;
    follower *followers;
    uint32_t *place_of;              /* by node, from the block's first */
    uint64_t *ready, *leads_to_load; /* by place */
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
    ls->items = hd_new(&f->scratch, item, nodes + 1);
    ls->followers = hd_new(&f->scratch, follower, edges);
    ls->place_of = hd_new(&f->scratch, uint32_t, nodes);
    ls->ready = hd_new_bits(&f->scratch, nodes);
    ls->leads_to_load = hd_new_bits(&f->scratch, nodes);
    return ls;
}

static void make_items(hd_list_scheduler *ls, const hd_func *f, const uint32_t *order,
                       uint32_t first, uint32_t count)
{
    item *items = ls->items;
    for (uint32_t place = 0; place < count; place++) {
        const hd_dependence_node *node = &ls->graph->nodes[order[place]];
        ls->place_of[order[place] - first] = place;
        const hd_op_info *info = hd_info(f, node->I);
        items[place] = (item){
            .node = order[place],
            .height = info->latency,
            .waits_for = node[1].first_edge - node->first_edge,
            .is_fixed = node->is_fixed,
            .leads_to_load = info->properties & HD_IS_READS,
            .cycles = node->I->op >= HD_OP_TARGET, /* copies mostly vanish in allocation */
        };
        hd_foreach_dependence(ls->graph, order[place], edge)
            items[ls->place_of[edge->on - first]].first_follower++;
    }
    items[count] = (item){0};
    for (uint32_t place = 0; place < count; place++)
        items[place + 1].first_follower += items[place].first_follower;

    memset(ls->leads_to_load, 0, hd_bit_words(count) * sizeof(uint64_t));
    for (uint32_t place = count; place--;) {
        if (items[place].leads_to_load)
            hd_set_bit(ls->leads_to_load, place);
        if (!items[place].waits_for)
            hd_set_bit(ls->ready, place);
        hd_foreach_dependence(ls->graph, order[place], edge) {
            item *earlier = &items[ls->place_of[edge->on - first]];
            ls->followers[--earlier->first_follower] = (follower){place, edge->latency};
            earlier->height = HD_MAX(earlier->height, items[place].height + edge->latency);
            earlier->leads_to_load |= items[place].leads_to_load;
        }
    }
}

static hd_schedule_move move_from(const hd_list_scheduler *ls, uint32_t place)
{
    return (hd_schedule_move){ls->items[place].node, place, ls->head,
                              ls->items[place].leads_to_load};
}

/* Lower is better. It has no branches, for none could be predicted. */
static inline uint64_t rank(const hd_list_scheduler *ls, uint32_t place)
{
    const item *it = &ls->items[place];
    uint64_t stall = HD_MAX(it->earliest, ls->cycle) - ls->cycle;
    uint64_t is_held = it->held_until > ls->head;
    return is_held << 63 | stall << 40 | (uint64_t)~it->height << 8 | (place - ls->head);
}

static uint32_t find_best(const hd_list_scheduler *ls)
{
    uint32_t end = HD_MIN(ls->fence, ls->head + LOAD_WINDOW), near = ls->head + WINDOW;
    uint64_t lowest = rank(ls, ls->head);
    for (uint32_t base = ls->head & ~63U; base < end; base += 64) {
        uint64_t bits = ls->leads_to_load[base / 64] | hd_low_mask(HD_MAX(near, base) - base);
        for (bits &= ls->ready[base / 64] & hd_low_mask(end - base); bits; bits &= bits - 1) {
            uint64_t candidate = rank(ls, base + __builtin_ctzll(bits));
            lowest = HD_MIN(lowest, candidate);
        }
    }
    return ls->head + (uint8_t)lowest;
}

static uint32_t choose(hd_list_scheduler *ls, hd_schedule_guard *guard)
{
    for (;;) {
        uint32_t place = find_best(ls);
        if (place == ls->head || !guard)
            return place;
        ls->items[place].held_until = guard->earliest_place(guard, move_from(ls, place));
        if (ls->items[place].held_until <= ls->head)
            return place;
    }
}

static void issue(hd_list_scheduler *ls, uint32_t place)
{
    item *it = &ls->items[place];
    uint32_t cycle = HD_MAX(ls->cycle, it->earliest);
    if (it->cycles)
        ls->cycle = cycle + it->cycles;
    it->has_issued = true;
    hd_clear_bit(ls->ready, place);
    for (uint32_t i = it->first_follower; i < it[1].first_follower; i++) {
        item *next = &ls->items[ls->followers[i].place];
        next->earliest = HD_MAX(next->earliest, cycle + ls->followers[i].latency);
        if (--next->waits_for == 0)
            hd_set_bit(ls->ready, ls->followers[i].place);
    }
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
    hd_builder b = {B->func, B, B->first};
    for (ls->head = ls->fence = ls->cycle = 0; ls->head < count;) {
        while (ls->fence < count && (ls->fence < ls->head || !ls->items[ls->fence].is_fixed))
            ls->fence++;
        uint32_t place = choose(ls, guard);
        hd_instr *I = ls->graph->nodes[ls->items[place].node].I;
        issue(ls, place);
        if (guard)
            guard->issued(guard, move_from(ls, place));
        while (ls->items[ls->head].has_issued)
            ls->head++;

        if (I == b.before) {
            b.before = I->next;
        } else {
            hd_move(&b, I);
            changed = true;
        }
    }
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
