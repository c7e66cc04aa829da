/* Takes convergence barriers out of the general registers that selection carries them in.
 *
 *    %b:b = bssy -> join                     %b:b = bssy -> join
 *    %r = bmov_from %b                       %r = bmov_from %b         ; left for dce
 *  loop:                                   loop:
 *    %x = phi %r, %y                  =>     %n:b = phi %b, %d
 *    %c:b = bmov_to %x                       %x = bmov_from %n         ; for other readers
 *    %d:b = break.guarded %c, %p             %d:b = break.guarded %n, %p
 *    %y = bmov_from %d
 *
 * A barrier operand follows its chain of copies to the earliest barrier. A web of phis that a BMOV
 * reads moves to the barrier file if all that enters it is a barrier. Needs SSA. Linear. */
#include "nvidia.h"

typedef struct value {
    hd_instr *origin; /* where its chain of copies starts */
    hd_ref earliest;  /* the first barrier on that chain, if any */
    bool is_cleared;  /* a barrier that a BMOV wipes, so that its copies outlive it */

    /* Of a phi: */
    bool is_mixed; /* something other than a barrier may enter it */
    struct feed *feeds;
    hd_instr *moved;
} value;

/* A phi that reads a copy of another. */
typedef struct feed {
    value *phi;
    struct feed *next;
} feed;

typedef hd_vec(value *) worklist;

static bool is_word_phi(const hd_instr *I)
{
    return I && I->op == HD_OP_PHI && I->dst[0].file == HD_FILE_LANE && I->dst[0].size == 1;
}

static bool is_copy(const hd_instr *I, const value *values)
{
    return (I->op == NV_BMOV_FROM || I->op == NV_BMOV_TO || I->op == HD_OP_MOV) &&
           I->num_srcs == 1 && I->src[0].kind == HD_SSA && !values[I->src[0].value].is_cleared;
}

typedef hd_vec(hd_instr *) instrs;

/* A value that none of these defines is no barrier and no copy, and has no origin. */
static void follow_copies(const instrs *carriers, value *values)
{
    hd_foreach(*carriers, carrier) {
        hd_instr *I = *carrier;
        hd_foreach_ssa_dst(I, d) {
            value *v = &values[I->dst[d].value];
            const value *source = is_copy(I, values) ? &values[I->src[0].value] : NULL;
            v->origin = source && source->origin ? source->origin : I;
            v->earliest = source ? source->earliest : hd_none();
            if (v->earliest.kind == HD_NONE && I->dst[d].file == HD_FILE_BARRIER)
                v->earliest = hd_plain(I->dst[d]);
        }
    }
}

/* The phi of words that an operand is a copy of, or null. */
static value *phi_behind(value *values, hd_ref r)
{
    const hd_instr *origin = r.kind == HD_SSA ? values[r.value].origin : NULL;
    return is_word_phi(origin) ? &values[origin->dst[0].value] : NULL;
}

static void mark_mixed(hd_func *f, worklist *work, value *phi)
{
    if (!phi->is_mixed)
        hd_push(&f->scratch, *work, phi);
    phi->is_mixed = true;
}

static void find_mixed_phis(hd_func *f, value *values)
{
    worklist work = {0};
    hd_foreach_block(f, B) {
        hd_foreach_phi(B, phi) {
            for (unsigned s = 0; s < phi->num_srcs && is_word_phi(phi); s++) {
                value *self = &values[phi->dst[0].value], *other = phi_behind(values, phi->src[s]);
                if (phi->src[s].kind == HD_SSA &&
                    values[phi->src[s].value].earliest.kind != HD_NONE)
                    continue;
                if (other)
                    other->feeds = hd_copy(&f->scratch, &(feed){self, other->feeds}, sizeof(feed));
                else
                    mark_mixed(f, &work, self);
            }
        }
    }
    while (work.count)
        for (const feed *e = hd_pop(work)->feeds; e; e = e->next)
            mark_mixed(f, &work, e->phi);
}

/* The barrier that stands for an operand. A phi that can move does so now, and waits in `work` for
 * its sources. */
static hd_ref barrier_for(hd_func *f, value *values, worklist *work, hd_ref r)
{
    value *phi = phi_behind(values, r);
    if (!phi || phi->is_mixed)
        return values[r.value].earliest;
    if (!phi->moved) {
        phi->moved = hd_new_phi(phi->origin->block, HD_FILE_BARRIER, 1);
        hd_push(&f->scratch, *work, phi);
    }
    return phi->moved->dst[0];
}

static void annotate(hd_func *f, hd_ref r)
{
    hd_reserve(&f->arena, f->value_names, r.value + 1);
    f->value_names.count = HD_MAX(f->value_names.count, r.value + 1);
    f->value_names.at[r.value] = hd_format(&f->arena, "bar_prop.%u", r.value);
}

static void move_phis(hd_func *f, value *values, worklist *work)
{
    for (uint32_t i = 0; i < work->count; i++) {
        const value *phi = work->at[i];
        hd_foreach_src(phi->origin, s)
            phi->moved->src[s] = barrier_for(f, values, work, phi->origin->src[s]);
    }
    hd_foreach(*work, phi) {
        hd_instr *old = (*phi)->origin;
        hd_builder b = hd_after_phis(old->block);
        hd_remove(old);
        hd_build(&b, NV_BMOV_FROM, old->dst, 1, (*phi)->moved->dst, 1);
        if (hd_tuning_of(f)->annotate)
            annotate(f, (*phi)->moved->dst[0]);
    }
}

static bool bar_prop(hd_func *f)
{
    if (!hd_nv_is_target(f))
        return false;
    instrs carriers = {0};
    hd_foreach_in_list(&hd_get_dominance(f, HD_LANE_GRAPH)->order, B)
        hd_foreach_in_block(B, I)
            if (hd_nv_carries_barrier(I))
                hd_push(&f->scratch, carriers, I);

    hd_vec(hd_use) uses = {0};
    hd_foreach(carriers, I)
        hd_foreach_ssa_src(*I, s)
            if ((*I)->src[s].file == HD_FILE_BARRIER)
                hd_push(&f->scratch, uses, (hd_use){*I, s});
    if (!uses.count)
        return false;

    value *values = hd_new(&f->scratch, value, f->defs.count);
    hd_foreach(uses, use)
        values[use->I->src[use->s].value].is_cleared |= use->I->op == NV_BMOV_CLEAR;
    follow_copies(&carriers, values);
    find_mixed_phis(f, values);

    worklist work = {0};
    bool changed = false;
    hd_foreach(uses, use) {
        hd_ref *r = &use->I->src[use->s];
        if (!values[r->value].origin || values[r->value].is_cleared)
            continue;
        uint32_t barrier = barrier_for(f, values, &work, *r).value;
        changed |= barrier != r->value;
        r->value = barrier;
    }
    move_phis(f, values, &work);
    return changed;
}

HD_PASS("bar-prop", bar_prop, .summary = "keep NVIDIA's convergence barriers in the barrier file",
        .stages = HD_AT_SELECTED, .keeps = HD_CFG);
