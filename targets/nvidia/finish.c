/* From allocated to final code: the stack frame, the labels of barriers, and branches.
 *
 *    @P0 BRA end;  ...;  end: EXIT     =>     @P0 EXIT;  ...
 *
 * Linear. */
#include "heddle/select.h"
#include "nvidia.h"

static hd_instr *emit_branch(hd_builder *b, unsigned op, hd_ref condition)
{
    hd_instr *I =
        hd_build(b, op == HD_OP_RET ? NV_EXIT : NV_BRA, HD_NO_REFS, &condition, op == HD_OP_BRANCH);
    I->flags |= op == HD_OP_BRANCH ? HD_GUARDED : 0;
    return I;
}

static bool uses_frame(const hd_func *f)
{
    hd_foreach_instr(f, I)
        if (I->op == NV_LDL || I->op == NV_STL ||
            (I->op == NV_MOV && I->src[0].file == HD_FILE_UNIFORM))
            return true;
    return false;
}

static void set_up_frame(hd_func *f)
{
    hd_builder b = hd_at_start(f->blocks.at[0]);
    hd_ref frame = hd_nv_frame();
    hd_build(&b, NV_ULDC, &frame, 1, HD_REFS(hd_nv_constant(0, NV_STACK_TOP, 1)))->mode =
        NV_B32 << NV_SIZE;
    hd_build(&b, NV_UIADD3, &frame, 1, HD_REFS(frame, hd_imm(-hd_nv_frame_size(f))));
}

/* ---- Barriers ---- */

/* Lanes should meet before they do the work that scheduling and spilling have put first. */
static void hoist_bsync(hd_block *B)
{
    hd_instr *I = B->first;
    while (I && !hd_nv_names_barrier(I))
        I = I->next;
    if (I && I->op == NV_BSYNC) {
        hd_builder b = hd_at_start(B);
        hd_move(&b, I);
    }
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
    hd_foreach_block(f, B)
        hoist_bsync(B);
    if (uses_frame(f))
        set_up_frame(f);
    if (f->kernel.abi & NV_LOCKSTEP)
        hd_nv_run_in_lockstep(f);
    else
        hd_nv_predicate_short_arms(f);
    label_joins(f);
    hd_lower_branches(f, emit_branch);
    exit_in_place(f);
    return true;
}

HD_PASS("nvidia-finish", finish,
        .summary = "set up the frame, predicate short arms and emit branches",
        .stages = HD_AT_ALLOCATED, .required = true);
