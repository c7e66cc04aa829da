/* From allocated to final code: the stack frame, branches, and predication of short arms.
 *
 *    BSSY B0, join;  @P0 BRA else;  a;  BRA join;  else: b;  join: BSYNC B0    =>    @!P0 a;  @P0 b
 *    @P0 BRA end;  ...;  end: EXIT                                             =>    @P0 EXIT;  ...
 *
 * Linear. */
#include "heddle/regalloc.h"
#include "heddle/select.h"
#include "nvidia.h"

/* A divergent branch, with its barrier and its switch between the lanes, costs as much as this many
 * idle instructions; a uniform one far less. */
enum { MAX_DIVERGENT_ARMS = 16, MAX_UNIFORM_ARMS = 6 };

static hd_instr *emit_branch(hd_builder *b, unsigned op, hd_ref condition)
{
    hd_instr *I =
        hd_build(b, op == HD_OP_RET ? NV_EXIT : NV_BRA, HD_NO_REFS, &condition, op == HD_OP_BRANCH);
    I->flags |= op == HD_OP_BRANCH ? HD_GUARDED : 0;
    return I;
}

static bool uses_frame(const hd_instr *I)
{
    return I->op == NV_LDL || I->op == NV_STL ||
           (I->op == NV_MOV && I->src[0].file == HD_FILE_UNIFORM);
}

static void set_up_frame(hd_func *f)
{
    hd_builder b = hd_at_start(f->blocks.at[0]);
    hd_ref frame = hd_nv_frame();
    hd_build(&b, NV_ULDC, &frame, 1, HD_REFS(hd_nv_constant(0, NV_STACK_TOP, 1)))->mode =
        NV_B32 << NV_SIZE;
    hd_build(&b, NV_UIADD3, &frame, 1, HD_REFS(frame, hd_imm(-hd_nv_frame_size(f))));
}

/* ---- Predication, while blocks still have their terminators ---- */

/* The instructions of an arm that has one way in and leaves by a jump, or a great many if they
 * cannot all be guarded. Notes whether they change the condition. */
static unsigned arm_length(const hd_block *arm, hd_ref condition, bool *overwrites)
{
    enum { TOO_MANY = MAX_DIVERGENT_ARMS + 1 };
    if (hd_preds(arm, HD_LANE_GRAPH)->count != 1 || arm->last->op != HD_OP_JUMP)
        return TOO_MANY;
    unsigned length = 0;
    for (const hd_instr *I = arm->first; I != arm->last; I = I->next) {
        if (I->flags & HD_GUARDED || hd_is(arm->func, I, HD_IS_CONVERGENT) || ++length == TOO_MANY)
            return TOO_MANY;
        hd_foreach_dst(I, d)
            *overwrites |= hd_regs_overlap(I->dst[d], condition);
    }
    return length;
}

static void guard_arm(hd_block *arm, hd_instr *branch, hd_ref guard)
{
    hd_builder b = hd_before(branch);
    while (arm->first != arm->last) {
        hd_instr *I = arm->first;
        hd_resize_srcs(I, I->num_srcs + 1);
        I->src[I->num_srcs - 1] = guard;
        I->flags |= HD_GUARDED;
        hd_move(&b, I);
    }
}

static hd_block *successor(const hd_block *B, unsigned s)
{
    return hd_succs(B, HD_LANE_GRAPH)->at[s];
}

/* The BSSY in B for a join, unless more than a plain BSYNC there goes with it. */
static hd_instr *find_enrolment(const hd_block *B, const hd_block *join)
{
    hd_foreach_in_block_reverse(B, I) {
        if (I->op == NV_BSSY && I->target == join)
            return I;
        if (I->op == NV_BREAK || I->op == NV_BMOV_FROM)
            break;
    }
    return NULL;
}

static void drop_barrier(hd_block *B, hd_block *join)
{
    hd_instr *bssy = find_enrolment(B, join);
    if (!bssy || join->first->op != NV_BSYNC || hd_preds(join, HD_LANE_GRAPH)->count != 1)
        return;
    hd_remove(bssy);
    hd_remove(join->first);
}

/* A predicate that the kernel does not use, or NV_PT. `known` is 0 until it has been looked for. */
static unsigned spare_predicate(const hd_func *f, unsigned *known)
{
    if (!*known)
        hd_foreach_instr(f, I)
            hd_foreach_dst(I, d)
                if (I->dst[d].file == HD_FILE_PRED)
                    *known = HD_MAX(*known, I->dst[d].value + 1);
    return *known;
}

/* Returns whether the arms are left empty and out of reach. */
static bool predicate_arms(hd_block *B, unsigned *spare)
{
    hd_instr *branch = B->last;
    if (branch->op != HD_OP_BRANCH)
        return false;
    hd_block *yes = successor(B, 0), *no = successor(B, 1);
    hd_ref guard = branch->src[0];
    bool overwrites = false;
    unsigned most = branch->flags & HD_DIVERGES ? MAX_DIVERGENT_ARMS : MAX_UNIFORM_ARMS;
    if (arm_length(yes, guard, &overwrites) + arm_length(no, guard, &overwrites) > most ||
        successor(yes, 0) != successor(no, 0) ||
        (overwrites && spare_predicate(B->func, spare) == NV_PT))
        return false;
    hd_block *join = successor(yes, 0);
    if (join->first->op == HD_OP_RET && (yes->first == yes->last || no->first == no->last))
        return false; /* a guarded EXIT is better */

    if (overwrites) {
        hd_builder b = hd_before(branch);
        guard = hd_reg(HD_FILE_PRED, *spare, 1);
        hd_nv_registers.move(&b, guard, branch->src[0]);
        b.f->kernel.registers[HD_FILE_PRED] = *spare + 1;
    }
    guard_arm(yes, branch, guard);
    guard_arm(no, branch, hd_inv(guard));
    hd_remove(branch);
    for (unsigned s = 0; s < 2; s++) {
        hd_remove_edge(B, s ? yes : no, HD_LANE_GRAPH);
        hd_remove_edge(s ? yes : no, join, HD_LANE_GRAPH);
    }
    hd_builder b = hd_at_end(B);
    hd_jump(&b, join);
    drop_barrier(B, join);
    return true;
}

/* ---- Barriers ---- */

/* Lanes should meet before they do the work that scheduling and spilling have put first. Returns
 * whether the block uses the frame, which saves a sweep. */
static bool hoist_bsync(hd_block *B)
{
    hd_instr *first = NULL;
    bool has_frame = false;
    hd_foreach_in_block_reverse(B, I) {
        first = hd_nv_names_barrier(I) ? I : first;
        has_frame |= uses_frame(I);
    }
    if (first && first->op == NV_BSYNC) {
        hd_builder b = hd_at_start(B);
        hd_move(&b, first);
    }
    return has_frame;
}

/* BSSY counts on an empty barrier, which neither sm_75 nor the register for spills promises. */
static void clear_before(hd_instr *bssy)
{
    hd_builder b = hd_before(bssy);
    if (hd_nv_sm(b.f) == 75 || bssy->dst[0].value == NV_SHARED_BARRIER)
        hd_build(&b, NV_BMOV_CLEAR, HD_REFS(hd_none()), bssy->dst, 1);
}

/* BSSY names the instruction after its BSYNC. */
static void label_joins(hd_func *f)
{
    hd_block **after = hd_new(&f->scratch, hd_block *, f->blocks.count);
    hd_blocks layout = {0};
    hd_vec(hd_instr *) enrolments = {0};
    for (uint32_t i = 0, count = f->blocks.count; i < count; i++) {
        hd_block *B = after[i] = f->blocks.at[i];
        hd_push(&f->scratch, layout, B);
        hd_instr *bsync = NULL;
        hd_foreach_in_block(B, I) {
            if (I->op == NV_BSSY)
                hd_push(&f->scratch, enrolments, I);
            bsync = !bsync && I->op == NV_BSYNC ? I : bsync;
        }
        if (bsync) {
            after[i] = hd_split_block(bsync->next);
            hd_builder b = hd_at_end(B);
            hd_jump(&b, after[i]);
            hd_push(&f->scratch, layout, after[i]);
        }
    }
    hd_foreach(enrolments, bssy) {
        (*bssy)->target = after[(*bssy)->target->index];
        clear_before(*bssy);
    }
    hd_set_layout(f, layout.at, layout.count);
}

static void exit_in_place(hd_func *f)
{
    hd_foreach_block(f, B) {
        hd_instr *I = B->last;
        const hd_instr *there = I && I->op == NV_BRA ? I->target->first : NULL;
        if (there && there->op == NV_EXIT && !(there->flags & HD_GUARDED)) {
            I->op = NV_EXIT;
            I->target = NULL;
        }
    }
    hd_link_final_blocks(f);
}

static bool finish(hd_func *f)
{
    if (!hd_nv_is_target(f))
        hd_fail_at(f, NULL, "nvidia-finish needs an NVIDIA target");
    bool has_frame = false;
    hd_foreach_block(f, B)
        has_frame |= hoist_bsync(B);
    if (has_frame)
        set_up_frame(f);
    if (f->kernel.abi & NV_LOCKSTEP) {
        hd_nv_run_in_lockstep(f);
    } else {
        bool predicated = false;
        unsigned spare = 0;
        hd_foreach_block(f, B)
            predicated |= predicate_arms(B, &spare);
        if (predicated)
            hd_remove_unreachable(f);
    }
    label_joins(f);
    hd_lower_branches(f, emit_branch);
    exit_in_place(f);
    return true;
}

HD_PASS("nvidia-finish", finish,
        .summary = "set up the frame, predicate short arms and emit branches",
        .stages = HD_AT_ALLOCATED, .required = true);
