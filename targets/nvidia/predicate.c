/* Runs the short arms of a branch under guards, in place of the branch and its barrier.
 *
 *    BSSY B0, join;  @P0 BRA else;  a;  BRA join;  else: b;  join: BSYNC B0    =>    @!P0 a;  @P0 b
 *
 * For allocated code, while blocks still have their terminators. Linear. */
#include "heddle/regalloc.h"
#include "nvidia.h"

/* A divergent branch, with its barrier and its switch between the lanes, costs as much as this many
 * idle instructions; a uniform one far less. */
enum { MAX_DIVERGENT_ARMS = 16, MAX_UNIFORM_ARMS = 6 };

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

/* The first predicate above those that the kernel uses, which may be NV_PT. `known` is 0 until it
 * has been looked for. */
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

void hd_nv_predicate_short_arms(hd_func *f)
{
    bool predicated = false;
    unsigned spare = 0;
    hd_foreach_block(f, B)
        predicated |= predicate_arms(B, &spare);
    if (predicated)
        hd_remove_unreachable(f);
}
