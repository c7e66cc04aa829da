/* The backward search of heddle/search.h. It goes breadth first, and enters a block once for each
 * state that reaches it. */
#include "heddle/search.h"

/* A block to walk from its end. The bytes from `block` on are its key. */
typedef struct hd_search_step {
    const struct hd_search_step *later;
    hd_block *block;
    uint64_t state[HD_MAX_PATH_STATE / 8];
} step;

typedef struct walk {
    hd_search *search;
    hd_arena arena;
    hd_names seen;
    hd_vec(const step *) waiting;
} walk;

static void walk_block(walk *w, const step *here, hd_instr *last)
{
    hd_search *search = w->search;
    step next = *here;
    search->step = next.later = here;
    for (hd_instr *I = last; I; I = I->prev)
        if (!search->visit(search, next.state, I))
            return;
    if (search->leave && !search->leave(search, next.state, here->block))
        return;

    hd_foreach_pred(here->block, search->graph, P) {
        next.block = P;
        const step *kept = hd_copy(&w->arena, &next, sizeof next);
        const char *key = (const char *)&kept->block;
        if (!(*hd_name_slot(&w->arena, &w->seen, key, sizeof(hd_block *) + search->state_size))++)
            hd_push(&w->arena, w->waiting, kept);
    }
}

void hd_search_backwards(hd_search *search, hd_instr *from, const void *initial_state)
{
    if (search->state_size > HD_MAX_PATH_STATE)
        hd_fail_at(from->block->func, from, "a search's state has at most %d bytes",
                   HD_MAX_PATH_STATE);
    step first = {.block = from->block};
    if (search->state_size)
        memcpy(first.state, initial_state, search->state_size);

    walk w = {search};
    walk_block(&w, &first, from->prev);
    for (uint32_t i = 0; i < w.waiting.count; i++)
        walk_block(&w, w.waiting.at[i], w.waiting.at[i]->block->last);
    search->step = NULL;
    hd_arena_release(&w.arena);
}

hd_blocks hd_search_path(const hd_search *search, hd_arena *arena)
{
    hd_blocks path = {0};
    for (const step *s = search->step; s; s = s->later)
        hd_push(arena, path, s->block);
    return path;
}
