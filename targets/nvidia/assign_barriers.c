/* Gives each convergence barrier the register that selection chose for it (see barriers.c).
 *
 * Those past the fifteenth spill: each lane keeps the mask in a word, and loads it into b15 to
 * wait.
 *
 *    %b = bssy chosen=16;  ...;  bsync %b     =>     b15 = bssy;  %r = bmov_from b15;  ...
 *                                                    b15 = bmov_to %r;  bsync b15
 *
 * Such a copy goes stale when other lanes leave the barrier. If one that lanes can leave would have
 * to be copied, because registers have run out or `bar-prop` has not run, the kernel does without:
 * where results depend on which lanes are together it runs in lockstep, and elsewhere it keeps
 * just the barriers that can spill. One sweep. */
#include "nvidia.h"

/* All the values that carry one barrier. */
typedef struct web {
    hd_instr *bssy;
    hd_ref reg;  /* HD_NONE once it is dropped */
    hd_ref copy; /* the word that holds it while it is spilled */
} web;

typedef struct assignment {
    hd_func *f;
    web **webs; /* by value */
    uint32_t num_values;
    hd_vec(hd_instr *) members; /* of all webs, in layout order */
    bool does_without;
} assignment;

bool hd_nv_uses_warp(const hd_func *f)
{
    hd_foreach_instr(f, I)
        if ((I->op >= HD_OP_BALLOT && I->op <= HD_OP_SHUFFLE) ||
            (I->op >= NV_VOTE && I->op <= NV_SHFL_IMM))
            return true;
    return false;
}

static web *web_of(const assignment *a, hd_ref r)
{
    return r.kind == HD_SSA && r.value < a->num_values ? a->webs[r.value] : NULL;
}

static void find_webs(assignment *a)
{
    hd_foreach_instr(a->f, I) {
        if (!hd_nv_carries_barrier(I))
            continue;
        web *w = NULL;
        if (I->op == NV_BSSY && I->mode) {
            hd_ref reg = hd_reg(HD_FILE_BARRIER, hd_nv_field(I, NV_CHOSEN, 5) - 1, 1);
            w = hd_copy(&a->f->scratch, &(web){I, reg}, sizeof *w);
        }
        for (unsigned s = 0; s < I->num_srcs && !w; s++)
            w = web_of(a, I->src[s]);
        if (!w)
            continue;
        hd_push(&a->f->scratch, a->members, I);
        hd_foreach_ssa_dst(I, d)
            a->webs[I->dst[d].value] = w;
        bool is_copied = w->reg.value == NV_SHARED_BARRIER ||
                         (I->op == NV_BSYNC && hd_def_if(a->f, I->src[0], NV_BMOV_TO));
        a->does_without |= is_copied && w->bssy->mode & NV_STAYS;
    }
}

static void assign_bssy(const assignment *a, web *w, hd_instr *I)
{
    if (a->does_without)
        w->reg = I->mode & NV_STAYS || a->f->kernel.abi & NV_LOCKSTEP
                     ? hd_none()
                     : hd_reg(HD_FILE_BARRIER, NV_SHARED_BARRIER, 1);
    if (w->reg.kind == HD_NONE) {
        hd_remove(I);
        return;
    }
    a->f->defs.at[I->dst[0].value] = NULL;
    I->dst[0] = w->reg;
    I->mode = 0;

    if (w->reg.value == NV_SHARED_BARRIER) {
        hd_builder b = hd_after(I);
        w->copy = hd_new_value(a->f, HD_FILE_LANE, 1);
        hd_build(&b, NV_BMOV_FROM, &w->copy, 1, &w->reg, 1);
    }
}

/* Nothing but this pass reads the `bmov_to`s and barrier phis, so they go, and a BSYNC that needs a
 * `bmov_to` gets a new one. */
static void assign_user(const assignment *a, const web *w, hd_instr *I, hd_ref copied_from)
{
    hd_builder b = hd_before(I);
    if (I->op == NV_BMOV_FROM && w->reg.kind == HD_NONE) {
        hd_replace_with(I, hd_imm(0));
    } else if (w->reg.kind == HD_NONE || I->op == NV_BMOV_TO || I->op < HD_OP_TARGET) {
        hd_remove(I);
    } else {
        hd_ref copy = w->copy.kind != HD_NONE ? w->copy : copied_from;
        if (I->op == NV_BSYNC && copy.kind != HD_NONE)
            hd_build(&b, NV_BMOV_TO, &w->reg, 1, &copy, 1);
        I->src[0] = w->reg;
        if (I->op == NV_BREAK) {
            a->f->defs.at[I->dst[0].value] = NULL;
            I->dst[0] = w->reg;
        }
    }
}

/* Lanes that were not made to meet must do so before they wait for the other warps. */
static void meet_at_group_barriers(hd_func *f)
{
    hd_foreach_instr(f, I) {
        if (I->op == NV_BAR) {
            hd_builder b = hd_before(I);
            hd_emit(&b, NV_WARPSYNC, 0, 0);
        }
    }
}

static bool assign_barriers(hd_func *f)
{
    if (!hd_nv_is_target(f) || f->blocks.count == 1)
        return false;
    assignment a = {f, hd_new(&f->scratch, web *, f->defs.count), f->defs.count};
    find_webs(&a);
    if (!a.members.count)
        return false;
    if (a.does_without && hd_nv_uses_warp(f))
        f->kernel.abi |= NV_LOCKSTEP;
    if (a.does_without && !(f->kernel.abi & NV_LOCKSTEP))
        meet_at_group_barriers(f);

    hd_ref *sources = hd_new(&f->scratch, hd_ref, a.num_values); /* of each `bmov_to` */
    hd_foreach(a.members, member) {
        hd_instr *I = *member;
        hd_ref barrier = I->num_dsts && I->dst[0].file == HD_FILE_BARRIER ? I->dst[0] : I->src[0];
        web *w = barrier.file == HD_FILE_BARRIER ? web_of(&a, barrier) : NULL;
        if (w && I->op == NV_BMOV_TO)
            sources[barrier.value] = I->src[0];
        if (w && I->op == NV_BSSY)
            assign_bssy(&a, w, I);
        else if (w)
            assign_user(&a, w, I, sources[barrier.value]);
    }
    return true;
}

HD_PASS("assign-barriers", assign_barriers,
        .summary = "give NVIDIA's convergence barriers their registers", .stages = HD_AT_SELECTED,
        .keeps = HD_CFG, .required = true);
