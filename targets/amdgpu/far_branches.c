/* A branch reaches 128 KiB. One that may have to go further computes its target's address.
 *
 *    s_cbranch_scc1 far                s_cbranch_scc0 on
 *    ...                        =>     s[8:9], scc = s_far_branch far
 *                                on:   ...
 *
 * SCC must be dead at the target, as selection leaves it. Runs last, since it only lengthens the
 * distances that hazards ask for. One sweep, which goes by the most that each instruction can take
 * and so encodes nothing. */
#include "binary.h"
#include "heddle/pass.h"

/* A branch counts as if it were far already, so making one far puts no other out of reach. */
static unsigned most_bytes(const hd_func *f, const hd_instr *I)
{
    if (I->target || hd_amd_op(I->op)->format == AMD_SEQUENCE)
        return HD_MAX_INSTR_BYTES;
    return hd_amd_is_gfx9(f) ? 8 : 12;
}

/* By block, and one more for the function's end. */
static const uint64_t *find_latest_starts(hd_func *f)
{
    uint64_t *starts = hd_new(&f->scratch, uint64_t, f->blocks.count + 1), position = 0;
    hd_foreach_block(f, B) {
        hd_foreach_in_block(B, I)
            position += most_bytes(f, I);
        starts[B->index + 1] = position;
    }
    return starts;
}

static bool may_be_far(const hd_block *B, const uint64_t *starts)
{
    if (!B->last || !B->last->target || B->last->op == AMD_S_FAR_BRANCH)
        return false;
    const uint64_t from = starts[B->index + 1], to = starts[B->last->target->index];
    return HD_MAX(from, to) - HD_MIN(from, to) >= AMD_BRANCH_REACH;
}

/* The first that the kernel does not use; at worst the last, which only spill code borrows. */
static hd_ref free_pair(const hd_func *f)
{
    const unsigned unused = hd_align_up(hd_amd_usage(f).sgprs, 2);
    return hd_amd_sgpr(HD_MIN(unused, hd_amd_num_sgprs(f) - 2), 2);
}

/* The rows of conditional branches come in pairs of opposites. */
static unsigned opposite_branch(unsigned op)
{
    return AMD_S_CBRANCH_SCC0 + ((op - AMD_S_CBRANCH_SCC0) ^ 1);
}

/* Returns the block of the far branch: a new one if the old was conditional. */
static hd_block *make_far(hd_instr *branch, hd_block *next, hd_ref pair)
{
    hd_builder b = hd_before(branch);
    if (branch->op != AMD_S_BRANCH)
        b = (hd_builder){b.f, hd_new_block(b.f, NULL), .loc = branch->loc};
    hd_amd_emit_n(&b, AMD_S_FAR_BRANCH, pair, HD_NO_REFS)->target = branch->target;
    if (branch->op == AMD_S_BRANCH) {
        hd_remove(branch);
    } else {
        branch->op = opposite_branch(branch->op);
        branch->target = next;
    }
    return b.block;
}

static bool make_far_branches(hd_func *f)
{
    const uint32_t num_blocks = f->blocks.count;
    const uint64_t *starts = find_latest_starts(f);
    if (starts[num_blocks] < AMD_BRANCH_REACH)
        return false;

    hd_ref pair = hd_none();
    hd_blocks layout = {0};
    for (uint32_t i = 0; i < num_blocks; i++) {
        hd_block *B = f->blocks.at[i];
        hd_push(&f->scratch, layout, B);
        if (!may_be_far(B, starts))
            continue;
        if (i + 1 == num_blocks && B->last->op != AMD_S_BRANCH)
            hd_fail_at(f, B->last, "this branch falls through past the end of the code");
        if (pair.kind == HD_NONE)
            pair = free_pair(f);
        hd_block *home = make_far(B->last, i + 1 < num_blocks ? f->blocks.at[i + 1] : NULL, pair);
        if (home != B)
            hd_push(&f->scratch, layout, home);
    }
    if (pair.kind == HD_NONE)
        return false;
    hd_set_layout(f, layout.at, layout.count);
    hd_link_final_blocks(f);
    return true;
}

HD_PASS("amd-far-branches", make_far_branches, .summary = "let branches reach beyond 128 KiB",
        .only_for = hd_amd_op_infos, .stages = HD_AT_FINAL, .required = true);
