/* Make the constants that a short loop needs in registers once, before it.
 *
 *    loop: %k = mov 1                        %k = mov 1
 *          %y = mad %x, 3, %k     =>   loop: %y = mad %x, 3, %k
 *
 * Only selection shows which constants take a register. Each then holds one through the loop, so
 * only a few move, and only from innermost loops so short that an instruction counts. Wants
 * `copy-prop` first and `dce` after. Two sweeps of those loops. */
#include "heddle/pass.h"

enum { LONGEST_LOOP = 128, MOST_PER_LOOP = 4 };

typedef struct loop_state {
    uint32_t length;
    unsigned num_hoisted;
    hd_instr *hoisted[MOST_PER_LOOP];
} loop_state;

static bool is_constant_move(const hd_instr *I)
{
    return I->op == HD_OP_MOV && I->dst[0].kind == HD_SSA && I->dst[0].size == 1 &&
           I->dst[0].file <= HD_FILE_UNIFORM &&
           (I->src[0].kind == HD_IMM || I->src[0].kind == HD_SLOT);
}

/* The hoisted move that gives what `move` does, or null if there is no room for one. */
static hd_instr *hoisted_like(loop_state *state, const hd_instr *move, hd_block *preheader)
{
    for (unsigned i = 0; i < state->num_hoisted; i++) {
        hd_instr *old = state->hoisted[i];
        if (hd_same(old->src[0], move->src[0]) && old->dst[0].file == move->dst[0].file)
            return old;
    }
    if (state->num_hoisted == MOST_PER_LOOP)
        return NULL;
    hd_builder b = hd_at_end(preheader);
    return state->hoisted[state->num_hoisted++] = hd_clone(&b, move);
}

/* Copies, phis and ties would only copy the register again. */
static bool hoist_sources(hd_func *f, const hd_loop *loop, loop_state *state, hd_instr *I)
{
    bool changed = false;
    hd_foreach_ssa_src(I, s) {
        const hd_instr *move = hd_def(f, I->src[s]);
        if (I->op < HD_OP_TARGET || I->src[s].tied || move->block != I->block ||
            !is_constant_move(move))
            continue;
        const hd_dominance *dom = hd_get_dominance(f, hd_graph_of(I->src[s].file));
        hd_block *preheader = hd_get_dominance(f, HD_LANE_GRAPH)->idom[loop->header->index];
        const hd_instr *outside =
            hd_dominates(dom, preheader, I->block) ? hoisted_like(state, move, preheader) : NULL;
        if (outside) {
            I->src[s].value = outside->dst[0].value;
            changed = true;
        }
    }
    return changed;
}

static bool hoist_constants(hd_func *f)
{
    const hd_loops *loops = hd_get_loops(f, HD_LANE_GRAPH);
    if (!loops->all.count)
        return false;
    loop_state *states = hd_new(&f->scratch, loop_state, loops->all.count);
    hd_blocks innermost = {0};
    hd_foreach_block(f, B) {
        const hd_loop *loop = loops->of[B->index];
        if (!loop || loop->end != loop->index + 1)
            continue;
        hd_push(&f->scratch, innermost, B);
        for (hd_instr *I = B->first; I && states[loop->index].length <= LONGEST_LOOP; I = I->next)
            states[loop->index].length += I->op >= HD_OP_TARGET;
    }

    bool changed = false;
    hd_foreach_in_list(&innermost, B) {
        const hd_loop *loop = loops->of[B->index];
        if (states[loop->index].length <= LONGEST_LOOP)
            hd_foreach_in_block(B, I)
                changed |= hoist_sources(f, loop, &states[loop->index], I);
    }
    return changed;
}

HD_PASS("hoist-constants", hoist_constants, .summary = "make a short loop's constants before it",
        .stages = HD_AT_SELECTED, .keeps = HD_CFG);
