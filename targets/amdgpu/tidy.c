/* After allocation: removes the EXEC code that turned out to guard nothing, and moves short-lived
 * masks to VCC.
 *
 *    exec = %rest; skip to end               ; the `else` holds no copy after all,
 *    else:                           =>      ; and nothing runs before the program ends
 *    end: exec = %all; s_endpgm              s_endpgm
 *
 * One backward sweep, or two if there are loops, on the liveness of SGPRs, EXEC and SCC. */
#include "encoding.h"
#include "heddle/pass.h"

/* A block this short is run with EXEC zero sooner than it is skipped. */
enum { SHORT_BLOCK = 6 };

/* How many instructions may lie between a comparison and the choice that takes it in VCC. */
enum { VCC_REACH = 12 };

/* A bit for each scalar register. SCC takes that of `null`, which is never live. */
typedef unsigned __int128 scalar_set __attribute__((aligned(8)));

/* What some code does to them: it reads `reads` before it writes them. */
typedef struct effects {
    scalar_set reads, writes;
} effects;

typedef struct block_state {
    effects effects;
    scalar_set live_in;
    scalar_set swept_with; /* what was live at its end when its instructions were last tidied */
    bool is_swept;
    hd_block *first_work; /* the first block that does something once control is here */
} block_state;

static inline bool is_scalar(hd_ref r)
{
    return r.file != HD_FILE_LANE && r.kind == HD_REG;
}

static inline scalar_set set_of(hd_ref r)
{
    if (!is_scalar(r) || hd_amd_is_sgpr(r, AMD_NULL))
        return 0;
    return r.file == HD_FILE_STATE ? (scalar_set)1 << AMD_NULL
                                   : (scalar_set)hd_low_mask(r.size) << r.value;
}

static inline scalar_set set_of_all(const hd_ref *refs, unsigned count)
{
    scalar_set set = 0;
    for (const hd_ref *r = refs; r < refs + count; r++)
        if (is_scalar(*r))
            set |= set_of(*r);
    return set;
}

static inline scalar_set written_by(const hd_instr *I)
{
    return set_of_all(I->dst, I->num_dsts);
}

/* Puts I before the code that `later` tells of. */
static inline void prepend(effects *later, const hd_func *f, const hd_instr *I)
{
    const amd_unit unit = hd_amd_unit(I);
    const scalar_set writes = written_by(I);
    later->writes |= writes;
    later->reads = (later->reads & ~writes) | set_of_all(I->src, I->num_srcs);
    if ((unit >= AMD_UNIT_VALU && unit != AMD_UNIT_SMEM) || hd_is(f, I, HD_IS_WRITES))
        later->reads |= (scalar_set)(f->target->wave_size == 64 ? 3 : 1) << AMD_EXEC;
}

static inline scalar_set live_before(effects code, scalar_set live_after)
{
    return code.reads | (live_after & ~code.writes);
}

static scalar_set live_out(const hd_block *B, const block_state *states)
{
    scalar_set live = 0;
    hd_foreach_succ(B, HD_WAVE_GRAPH, S)
        live |= states[S->index].live_in;
    return live;
}

static bool has_loops(const hd_func *f)
{
    hd_foreach_block(f, B)
        hd_foreach_succ(B, HD_WAVE_GRAPH, S)
            if (S->index <= B->index)
                return true;
    return false;
}

static void find_effects(hd_func *f, block_state *states)
{
    hd_foreach_block(f, B) {
        effects all = {0};
        hd_foreach_in_block_reverse(B, I)
            prepend(&all, f, I);
        states[B->index].effects = all;
    }
}

/* The sweep itself finds what is live along forward edges; this is for the others. */
static void find_live_in_loops(hd_func *f, block_state *states)
{
    for (uint32_t i = 0; i < f->blocks.count; i++)
        states[i].live_in = 0;
    for (bool changed = true; changed;) {
        changed = false;
        hd_foreach_block_reverse(f, B) {
            const scalar_set live = live_before(states[B->index].effects, live_out(B, states));
            changed |= live != states[B->index].live_in;
            states[B->index].live_in = live;
        }
    }
}

/* ---- Branches and gates ---- */

/* mask |= EXEC */
static bool adds_lanes(const hd_func *f, const hd_instr *I)
{
    return I->op == hd_amd_mask_op(f, AMD_S_OR_B32) && hd_same(I->dst[0], I->src[0]) &&
           hd_same(I->src[1], hd_amd_exec(f));
}

static bool is_idle_without_lanes(const hd_func *f, const hd_instr *I, scalar_set live_after)
{
    if (adds_lanes(f, I))
        return !(live_after & set_of(hd_amd_scc()));
    return hd_amd_unit(I) == AMD_UNIT_VALU && !(written_by(I) & live_after) &&
           !hd_is(f, I, HD_IS_CONVERGENT);
}

/* Whether the block is short, and does nothing when EXEC is zero. */
static bool is_harmless(const hd_block *B, scalar_set live_after)
{
    unsigned count = 0;
    hd_foreach_in_block(B, I)
        if (I->op != HD_OP_JUMP &&
            (!is_idle_without_lanes(B->func, I, live_after) || ++count > SHORT_BLOCK))
            return false;
    return true;
}

/* Whether running `body` without lanes leads to `skip` as well, and costs less than the branch. */
static bool may_run_idle(const hd_block *body, const hd_block *skip, const block_state *states)
{
    if (body->last->op != HD_OP_JUMP)
        return false;
    const hd_block *after = hd_succs(body, HD_WAVE_GRAPH)->at[0];
    return after->index > body->index && states[after->index].first_work == skip &&
           is_harmless(body, states[skip->index].live_in);
}

static bool drop_needless_branch(hd_block *B, const block_state *states)
{
    hd_instr *branch = B->last;
    hd_block *const *succs = hd_succs(B, HD_WAVE_GRAPH)->at;
    if (branch->op != HD_OP_BRANCH || succs[0]->index <= B->index || succs[1]->index <= B->index)
        return false;
    const hd_block *body = states[succs[0]->index].first_work;
    const hd_block *skip = states[succs[1]->index].first_work;
    if (body != skip &&
        !(hd_amd_is_sgpr(branch->src[0], AMD_EXEC) && may_run_idle(body, skip, states)))
        return false;
    hd_remove_edge(B, succs[1], HD_WAVE_GRAPH);
    branch->op = HD_OP_JUMP;
    branch->num_srcs = 0;
    return true;
}

/* The fork two blocks before the gate, if only an empty arm lies between and no other way leads
 * to either. */
static const hd_block *fork_of_empty_arm(const hd_func *f, const hd_block *gate)
{
    if (gate->index < 2)
        return NULL;
    const hd_block *arm = f->blocks.at[gate->index - 1], *fork = f->blocks.at[gate->index - 2];
    const hd_blocks *to_gate = hd_preds(gate, HD_WAVE_GRAPH),
                    *to_arm = hd_preds(arm, HD_WAVE_GRAPH);
    const bool is_empty =
        arm->first->op == HD_OP_JUMP && to_arm->count == 1 && to_arm->at[0] == fork;
    const bool joins_both =
        to_gate->count == 2 && hd_find_block(to_gate, arm) < 2 && hd_find_block(to_gate, fork) < 2;
    return is_empty && joins_both ? fork : NULL;
}

/* If the first arm of a fork is empty, the fork can choose the second, in place of its gate. */
static bool skip_empty_arm(const hd_func *f, hd_block *gate)
{
    hd_instr *others = gate->first;
    const bool wants_true = others->op == hd_amd_mask_op(f, AMD_S_AND_B32);
    if ((!wants_true && others->op != hd_amd_mask_op(f, AMD_S_AND_NOT1_B32)) ||
        !hd_same(others->dst[0], hd_amd_exec(f)))
        return false;

    const hd_block *fork = fork_of_empty_arm(f, gate);
    hd_instr *save = fork ? fork->last->prev : NULL;
    const unsigned keeps_true = hd_amd_mask_op(f, AMD_S_AND_SAVEEXEC_B32);
    const unsigned keeps_false = hd_amd_mask_op(f, AMD_S_AND_NOT0_SAVEEXEC_B32);
    if (!save || save->op != (wants_true ? keeps_false : keeps_true) ||
        !hd_same(save->dst[0], others->src[0]) || !hd_same(save->src[0], others->src[1]))
        return false;
    save->op = wants_true ? keeps_true : keeps_false;
    hd_remove(others);
    return true;
}

/* ---- Single instructions ---- */

/* The comparison that makes `mask`, if it ends one block and I starts the next. */
static hd_instr *comparison_before(const hd_instr *I, hd_ref mask)
{
    const hd_blocks *preds = hd_preds(I->block, HD_WAVE_GRAPH);
    if (I->prev || preds->count != 1 || preds->at[0]->last->op != HD_OP_JUMP ||
        preds->at[0]->index >= I->block->index)
        return NULL;
    hd_instr *last = preds->at[0]->last->prev;
    bool compares = last && hd_amd_is_valu(last) && hd_amd_op(last->op)->conditional;
    return compares && hd_same(last->dst[0], mask) ? last : NULL;
}

/* Where nothing reads the old EXEC, a plain `and` will do, or on RDNA the comparison by itself.
 * Returns what is left of I, which may be nothing. */
static hd_instr *drop_unwanted_save(hd_func *f, hd_instr *I, scalar_set live, block_state *states)
{
    const bool keeps_true = I->op == hd_amd_mask_op(f, AMD_S_AND_SAVEEXEC_B32);
    if ((!keeps_true && I->op != hd_amd_mask_op(f, AMD_S_AND_NOT0_SAVEEXEC_B32)) ||
        set_of(I->dst[0]) & live)
        return I;

    hd_instr *cmp = comparison_before(I, I->src[0]), *plain = NULL;
    if (cmp && !hd_amd_is_gfx9(f) && !(live & (set_of(I->src[0]) | set_of(hd_amd_scc())))) {
        cmp->dst[0] = hd_amd_exec(f);
        states[cmp->block->index].is_swept = false;
        hd_type type = hd_amd_is_float(hd_amd_op(cmp->op)->srcs[0]) ? HD_F32 : HD_I32;
        if (!keeps_true)
            hd_amd_set_mode(cmp, AMD_COND, hd_invert_cond(hd_amd_mode(cmp, AMD_COND), type));
    } else {
        hd_builder b = hd_before(I);
        plain = hd_amd_emit(&b, hd_amd_mask_op(f, keeps_true ? AMD_S_AND_B32 : AMD_S_AND_NOT1_B32),
                            hd_amd_exec(f), hd_amd_exec(f), I->src[0]);
    }
    hd_remove(I);
    return plain;
}

/* The instruction shortly before `reader` that makes its mask, if VCC could hold that meanwhile. */
static hd_instr *maker_within_reach(const hd_func *f, hd_instr *reader, hd_ref mask)
{
    scalar_set both = set_of(mask) | set_of(hd_amd_vcc(f));
    hd_instr *I = reader;
    for (unsigned n = 0; I && n < VCC_REACH; n++, I = I->prev) {
        if (I != reader && written_by(I) & both)
            return hd_amd_is_valu(I) && hd_same(I->dst[I->num_dsts - 1], mask) ? I : NULL;
        hd_foreach_src(I, s)
            if (set_of(I->src[s]) & both && !(hd_amd_is_valu(I) && hd_same(I->src[s], mask)))
                return NULL;
    }
    return NULL;
}

/* Only VCC fits the short encodings of comparisons and choices, which can also issue in pairs. */
static void prefer_vcc(const hd_func *f, hd_instr *choice, scalar_set live)
{
    hd_ref mask = choice->src[2], vcc = hd_amd_vcc(f);
    hd_instr *maker =
        live & (set_of(mask) | set_of(vcc)) ? NULL : maker_within_reach(f, choice, mask);
    if (!maker || !hd_amd_op(maker->op)->conditional)
        return;
    maker->dst[0] = vcc;
    for (hd_instr *I = choice; I != maker; I = I->prev)
        hd_foreach_src(I, s)
            if (hd_same(I->src[s], mask))
                I->src[s] = vcc;
}

static bool is_dead(const hd_func *f, const hd_instr *I, scalar_set live)
{
    return I->num_dsts && !(written_by(I) & live) && !hd_is(f, I, HD_IS_WRITES | HD_IS_PINNED);
}

/* Returns whether it removed dead code. */
static bool sweep_block(hd_block *B, block_state *states, scalar_set live_at_end)
{
    hd_func *f = B->func;
    effects later = {0};
    bool removed = false;
    hd_foreach_in_block_reverse(B, I) {
        const hd_instr *kept = I;
        if (I->op == AMD_V_CNDMASK_B32) {
            prefer_vcc(f, I, live_before(later, live_at_end));
        } else if (hd_amd_unit(I) == AMD_UNIT_SALU) {
            const scalar_set live = live_before(later, live_at_end);
            if (is_dead(f, I, live)) {
                hd_remove(I);
                removed = true;
                continue;
            }
            kept = drop_unwanted_save(f, I, live, states);
        }
        if (kept)
            prepend(&later, f, kept);
    }
    states[B->index] = (block_state){later, .swept_with = live_at_end, .is_swept = true};
    return removed;
}

static bool sweep(hd_func *f, block_state *states)
{
    bool removed = false;
    hd_foreach_block_reverse(f, B) {
        block_state *state = &states[B->index];
        state->is_swept &= !skip_empty_arm(f, B);
        state->is_swept &= !drop_needless_branch(B, states);
        const scalar_set live = live_out(B, states);
        if (!state->is_swept || state->swept_with != live)
            removed |= sweep_block(B, states, live);
        state->live_in = live_before(state->effects, live);

        const hd_block *next = B->first->op == HD_OP_JUMP ? hd_succs(B, HD_WAVE_GRAPH)->at[0] : B;
        state->first_work = next->index > B->index ? states[next->index].first_work : B;
    }
    return removed;
}

static bool tidy(hd_func *f)
{
    block_state *states = hd_new(&f->scratch, block_state, f->blocks.count);
    if (!has_loops(f)) {
        sweep(f, states);
        return true;
    }
    find_effects(f, states);
    find_live_in_loops(f, states);
    /* A loop keeps alive what dead code after it read, so a second sweep may find more. */
    if (sweep(f, states)) {
        find_live_in_loops(f, states);
        sweep(f, states);
    }
    return true;
}

HD_PASS("amd-tidy-exec", tidy, .summary = "remove EXEC changes and skips that guard nothing",
        .only_for = hd_amd_op_infos, .stages = HD_AT_ALLOCATED);
