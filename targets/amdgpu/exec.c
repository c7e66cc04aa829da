/* Divergent control flow by the EXEC mask: builds the wave's graph beside the lanes'.
 *
 * The wave runs the blocks in layout order. Lanes bound for a later block wait in that block's
 * mask, and the wave enters it through a gate, which sets EXEC and skips the block if no lane came.
 * Uniform branches stay real branches unless they would leap over waiting lanes.
 *
 *    if:   branch %c -> then, else       fork:  %all = s_and_saveexec %c
 *    then: jump -> join                         skip to gate
 *    else: jump -> join           =>     then:  ...
 *    join:                               gate:  exec = s_and_not1 %all, %c;  skip to end
 *                                        else:  ...
 *                                        end:   exec = %all
 *
 * EXEC changes only in the new blocks, which no lane's edge touches. The layout keeps each subtree
 * of the dominator tree together, so a skip never bypasses the definition of a uniform value; out
 * of divergent loops, where it would, no uniform value is carried. Near-linear. */
#include "select.h"

enum { NO_GATE = UINT32_MAX };

typedef struct block_state {
    hd_block *gate;
    uint32_t next_gate; /* the first block after this one where lanes may wait meanwhile */
    hd_variable *mask;  /* of the lanes that wait here, unless the block gathers or is an `else` */
    bool saves_exec;    /* for a later block that gathers its lanes again */
    hd_ref saved_exec, condition;
    hd_indices exits; /* of the divergent loop that it heads */
} block_state;

/* A source that is a variable's value on entry to its instruction's block. It can be read only
 * when all are set. */
typedef struct late_source {
    hd_instr *I;
    hd_variable *variable;
} late_source;

typedef struct lowering {
    hd_func *f;
    const hd_uniformity *u;
    const hd_regions *regions;
    uint32_t num_blocks; /* of the lanes' graph; `states` has one more, for the wave's end */
    block_state *states;
    hd_blocks layout;
    hd_vec(late_source) late;
} lowering;

static bool diverges(const hd_block *B)
{
    return B->last->flags & HD_DIVERGES;
}

/* The last block that runs once before every way to B: where B's variables start afresh. */
static hd_block *anchor_of(const lowering *l, const hd_block *B)
{
    hd_block *parent = l->regions->parent[B->index];
    return B->index < l->regions->body_end[parent->index] ? parent
                                                          : l->regions->parent[parent->index];
}

/* Whether all of B's lanes come from one fork, and in one go. */
static bool is_else(const lowering *l, const hd_block *B)
{
    const hd_blocks *preds = hd_preds(B, HD_LANE_GRAPH);
    return preds->count == 1 && diverges(preds->at[0]) && anchor_of(l, B) == preds->at[0];
}

static hd_instr *emit_mask_op(hd_builder *b, unsigned op, hd_ref dst, hd_ref x, hd_ref y)
{
    return hd_amd_emit(b, hd_amd_mask_op(b->f, op), dst, x, y);
}

static hd_ref no_lanes(const hd_func *f)
{
    return hd_amd_mask(f, hd_bool(false));
}

/* variable |= lanes. At most once in a block. */
static void accumulate(lowering *l, hd_builder *b, hd_variable *variable, hd_ref lanes)
{
    hd_instr *I = emit_mask_op(b, AMD_S_OR_B32, hd_amd_new_mask(l->f), hd_none(), lanes);
    hd_set_variable(variable, b->block, I->dst[0]);
    hd_push(&l->f->scratch, l->late, (late_source){I, variable});
}

/* ---- Where lanes wait ---- */

static void find_loop_exits(lowering *l)
{
    const hd_loops *loops = l->u->loops;
    for (uint32_t i = 1; i < l->num_blocks; i++) {
        const hd_block *B = l->f->blocks.at[i], *parent = l->regions->parent[i];
        const hd_block *pred = hd_preds(B, HD_LANE_GRAPH)->at[0];
        if (i >= l->regions->body_end[parent->index] &&
            pred->index < l->regions->body_end[parent->index] &&
            l->u->divergent_loop[loops->of[parent->index]->index])
            hd_push(&l->f->scratch, l->states[parent->index].exits, i);
    }
}

/* The blocks where lanes wait. The second level lets a search leap to one that is far away. */
typedef struct waiting_set {
    uint64_t *blocks;
    uint64_t *words; /* those of `blocks` that are not zero */
    size_t num_words;
} waiting_set;

static void park(lowering *l, waiting_set *waiting, uint32_t index)
{
    hd_set_bit(waiting->blocks, index);
    hd_set_bit(waiting->words, index / 64);
    if (!l->states[index].gate)
        l->states[index].gate = hd_new_block(l->f, NULL);
}

static void unpark(waiting_set *waiting, uint32_t index)
{
    hd_clear_bit(waiting->blocks, index);
    if (!waiting->blocks[index / 64])
        hd_clear_bit(waiting->words, index / 64);
}

/* No lanes wait before `from`. */
static uint32_t first_waiting(const waiting_set *waiting, uint32_t from)
{
    for (size_t i = from / 64 / 64; i < hd_bit_words(waiting->num_words); i++) {
        if (waiting->words[i]) {
            const size_t word = 64 * i + __builtin_ctzll(waiting->words[i]);
            return 64 * word + __builtin_ctzll(waiting->blocks[word]);
        }
    }
    return NO_GATE;
}

static void find_gates(lowering *l)
{
    const size_t num_words = hd_bit_words(l->num_blocks + 1);
    waiting_set waiting = {hd_new(&l->f->scratch, uint64_t, num_words),
                           hd_new_bits(&l->f->scratch, num_words), num_words};
    find_loop_exits(l);
    /* An endless loop may lie after the `ret`, and returning lanes must not end it. */
    for (uint32_t i = 0; i + 1 < l->num_blocks; i++)
        if (l->f->blocks.at[i]->last->op == HD_OP_RET)
            park(l, &waiting, l->num_blocks);

    for (uint32_t i = 0; i < l->num_blocks; i++) {
        const hd_block *B = l->f->blocks.at[i];
        unpark(&waiting, i);
        hd_foreach(l->states[i].exits, exit)
            park(l, &waiting, *exit);
        uint32_t next = l->states[i].next_gate = first_waiting(&waiting, i);
        hd_foreach_succ(B, HD_LANE_GRAPH, S)
            if (S->index > next || (diverges(B) && S->index != i + 1))
                park(l, &waiting, S->index);
    }
}

static void start_masks(lowering *l)
{
    hd_func *f = l->f;
    for (uint32_t i = 1; i < l->num_blocks; i++) {
        block_state *state = &l->states[i];
        hd_block *anchor = anchor_of(l, f->blocks.at[i]);
        if (state->gate && l->regions->gathers[i]) {
            l->states[anchor->index].saves_exec = true;
        } else if (state->gate && !is_else(l, f->blocks.at[i])) {
            state->mask = hd_new_variable(f, HD_FILE_UNIFORM, hd_amd_mask_size(f));
            hd_set_variable(state->mask, anchor, no_lanes(f));
        }
    }
}

/* ---- Phis ---- */

/* A uniform phi becomes a variable, since the wave's edges are not the lanes'. Where lanes meet it
 * is a mask, to which each predecessor adds the bits of its own lanes. */
static void lower_uniform_phi(lowering *l, hd_instr *phi, hd_builder *copies)
{
    hd_func *f = l->f;
    hd_block *B = phi->block;
    hd_ref dst = phi->dst[0], exec = hd_amd_exec(f);
    bool merges = l->u->divergent_join[B->index];
    hd_variable *variable = hd_new_variable(f, HD_FILE_UNIFORM, dst.size);
    hd_set_variable(variable, anchor_of(l, B), merges ? no_lanes(f) : hd_undef(dst.file, dst.size));
    hd_foreach_src(phi, s) {
        hd_builder b = hd_before_use(phi, s);
        hd_ref value = phi->src[s];
        if (!merges)
            hd_set_variable(variable, b.block, value);
        else if (value.kind == HD_SSA)
            accumulate(l, &b, variable,
                       emit_mask_op(&b, AMD_S_AND_B32, hd_amd_new_mask(f), value, exec)->dst[0]);
        else if (value.kind == HD_IMM && value.value)
            accumulate(l, &b, variable, exec);
    }
    hd_instr *copy = hd_build(copies, HD_OP_MOV, &dst, 1, HD_REFS(hd_none()));
    hd_push(&f->scratch, l->late, (late_source){copy, variable});
    hd_remove(phi);
}

/* A constant for the lanes that skip an `if` is cheaper to give to all lanes before the branch. */
static void hoist_phi_constants(hd_instr *phi)
{
    hd_foreach_src(phi, s) {
        const hd_block *P = hd_phi_preds(phi)->at[s];
        const hd_blocks *before = hd_preds(P, HD_LANE_GRAPH);
        hd_ref value = phi->src[s];
        if (hd_amd_is_vgpr(value) || value.size != 1 || P->first != P->last || before->count != 1 ||
            !diverges(before->at[0]))
            continue;
        hd_builder b = hd_at_end(before->at[0]);
        phi->src[s] = vector(&b, AMD_V_MOV_B32, value);
    }
}

static void lower_phis(lowering *l)
{
    for (uint32_t i = 1; i < l->num_blocks; i++) {
        hd_builder copies = hd_after_phis(l->f->blocks.at[i]);
        hd_foreach_phi(copies.block, phi) {
            if (phi->dst[0].file == HD_FILE_UNIFORM)
                lower_uniform_phi(l, phi, &copies);
            else
                hoist_phi_constants(phi);
        }
    }
}

/* ---- The wave's edges ---- */

static void enter_or_skip(lowering *l, hd_builder *b, hd_block *B)
{
    uint32_t next = l->states[B->index].next_gate;
    if (next == NO_GATE || l->regions->gathers[B->index])
        hd_jump(b, B);
    else
        hd_branch(b, hd_amd_exec(l->f), B, l->states[next].gate)->flags = HD_DIVERGES;
}

/* The lanes that the fork after B left out. */
static hd_ref emit_others(const lowering *l, hd_builder *b, const hd_block *B, hd_ref dst)
{
    const block_state *state = &l->states[B->index];
    bool true_first = hd_succs(B, HD_LANE_GRAPH)->at[0]->index == B->index + 1;
    return emit_mask_op(b, true_first ? AMD_S_AND_NOT1_B32 : AMD_S_AND_B32, dst, state->saved_exec,
                        state->condition)
        ->dst[0];
}

static void build_gate(lowering *l, hd_block *B)
{
    const block_state *state = &l->states[B->index];
    const hd_block *anchor = anchor_of(l, B);
    hd_builder b = {l->f, state->gate, .loc = B->first->loc};
    hd_ref exec = hd_amd_exec(l->f);
    unsigned move = hd_amd_mask_op(l->f, AMD_S_MOV_B32);
    if (state->mask)
        hd_push(&l->f->scratch, l->late,
                (late_source){hd_amd_emit(&b, move, exec, hd_none()), state->mask});
    else if (l->regions->gathers[B->index])
        hd_amd_emit(&b, move, exec, l->states[anchor->index].saved_exec);
    else
        emit_others(l, &b, anchor, exec);
    enter_or_skip(l, &b, B);
    hd_push(&l->f->scratch, l->layout, state->gate);
}

/* The block after B is always one of its successors; the other's lanes wait. */
static void build_fork(lowering *l, hd_builder *b, hd_block *B, hd_ref condition)
{
    hd_func *f = l->f;
    block_state *state = &l->states[B->index];
    hd_block *const *succs = hd_succs(B, HD_LANE_GRAPH)->at;
    bool true_first = succs[0]->index == B->index + 1;
    hd_variable *others = l->states[succs[true_first]->index].mask;
    hd_ref exec = hd_amd_exec(f);

    hd_builder fork = {f, hd_new_block(f, NULL), .loc = b->loc};
    hd_jump(b, fork.block);
    hd_push(&f->scratch, l->layout, fork.block);
    state->saved_exec = hd_amd_new_mask(f);
    state->condition = condition;
    emit_mask_op(&fork, true_first ? AMD_S_AND_SAVEEXEC_B32 : AMD_S_AND_NOT0_SAVEEXEC_B32,
                 state->saved_exec, condition, exec);
    if (others)
        accumulate(l, &fork, others, emit_others(l, &fork, B, hd_amd_new_mask(f)));
    enter_or_skip(l, &fork, succs[!true_first]);
}

/* All active lanes go from B to S. Returns where the wave goes. */
static hd_block *send_lanes(lowering *l, hd_builder *b, const hd_block *B, hd_block *S)
{
    const block_state *to = &l->states[S->index];
    if (!to->gate)
        return S;
    if (to->mask)
        accumulate(l, b, to->mask, hd_amd_exec(l->f));
    return l->states[HD_MIN(S->index, l->states[B->index].next_gate)].gate;
}

static hd_block *send_lanes_on_edge(lowering *l, const hd_block *B, hd_block *S)
{
    if (!l->states[S->index].gate)
        return S;
    hd_builder b = {l->f, hd_new_block(l->f, NULL)};
    hd_jump(&b, send_lanes(l, &b, B, S));
    hd_push(&l->f->scratch, l->layout, b.block);
    return b.block;
}

static void build_exit(lowering *l, hd_block *B)
{
    hd_func *f = l->f;
    block_state *state = &l->states[B->index];
    hd_block *const *succs = hd_succs(B, HD_LANE_GRAPH)->at;
    hd_instr *old = B->last;
    hd_builder b = {f, B, .loc = old->loc};
    hd_remove(old);
    if (old->flags & HD_DIVERGES) {
        build_fork(l, &b, B, old->src[0]);
        return;
    }
    if (state->saves_exec) {
        state->saved_exec = hd_amd_new_mask(f);
        hd_amd_emit(&b, hd_amd_mask_op(f, AMD_S_MOV_B32), state->saved_exec, hd_amd_exec(f));
    }
    if (old->op == HD_OP_JUMP) {
        hd_jump(&b, send_lanes(l, &b, B, succs[0]));
    } else if (old->op == HD_OP_BRANCH) {
        hd_block *if_true = send_lanes_on_edge(l, B, succs[0]);
        hd_branch(&b, old->src[0], if_true, send_lanes_on_edge(l, B, succs[1]));
    } else if (state->next_gate == NO_GATE) {
        hd_ret(&b);
    } else {
        hd_jump(&b, l->states[state->next_gate].gate);
    }
}

/* Adding lanes to an empty mask is a copy. */
static void fill_late_sources(lowering *l)
{
    hd_func *f = l->f;
    hd_foreach(l->late, late) {
        hd_instr *I = late->I;
        I->src[0] = hd_variable_in(late->variable, I->block);
        if (I->num_srcs != 2 || !hd_is_imm(I->src[0], 0))
            continue;
        hd_builder b = hd_before(I);
        if (I->src[1].kind == HD_SSA)
            hd_build(&b, HD_OP_MOV, I->dst, 1, &I->src[1], 1);
        else
            hd_amd_emit(&b, hd_amd_mask_op(f, AMD_S_MOV_B32), I->dst[0], I->src[1]);
        hd_remove(I);
    }
}

void hd_amd_lower_divergence(hd_func *f, const hd_uniformity *u)
{
    bool any = false;
    hd_foreach_block(f, B)
        any |= diverges(B);
    if (!any)
        return;

    lowering l = {f, u, hd_get_regions(f), f->blocks.count};
    l.states = hd_new(&f->scratch, block_state, l.num_blocks + 1);
    find_gates(&l);
    start_masks(&l);
    lower_phis(&l);

    f->has_wave_graph = true;
    for (uint32_t i = 0; i < l.num_blocks; i++) {
        hd_block *B = f->blocks.at[i];
        if (l.states[i].gate)
            build_gate(&l, B);
        hd_push(&f->scratch, l.layout, B);
        build_exit(&l, B);
    }
    if (l.states[l.num_blocks].gate) {
        hd_builder b = hd_at_end(l.states[l.num_blocks].gate);
        hd_ret(&b);
        hd_push(&f->scratch, l.layout, b.block);
    }
    hd_set_layout(f, l.layout.at, l.layout.count);
    fill_late_sources(&l);
}
