/* From allocated to final code: one `end`, real branches, and the macros spelled out.
 *
 *    BALLOT r1.x, r2.x    =>    cmps.s.ne p0.y, r2.x, 0
 *                               mov r49.x, 0 ...
 *                               br !p0.y, #2
 *                               movmsk.w64 r49.x
 *                               mov r1.x, r49.x ...
 *
 * Linear. */
#include "adreno.h"

#include "heddle/select.h"

/* `end` is for the whole wave, so all lanes must meet at one, after everything else. */
static void merge_returns(hd_func *f)
{
    const hd_block *last = hd_last(f->blocks);
    bool is_alone = true;
    hd_foreach_block(f, B)
        is_alone &= B == last || B->last->op != HD_OP_RET;
    if (is_alone)
        return;
    hd_block *exit = hd_new_block(f, "exit");
    hd_foreach_block(f, B) {
        if (B != exit && B->last->op == HD_OP_RET) {
            hd_builder b = {f, B, .loc = B->last->loc};
            hd_remove(B->last);
            hd_jump(&b, exit);
        }
    }
    hd_builder b = hd_at_end(exit);
    hd_ret(&b);
}

static hd_instr *emit_branch(hd_builder *b, unsigned op, hd_ref condition)
{
    if (op == HD_OP_BRANCH)
        return hd_ir3_build(b, IR3_BR, 0, hd_none(), condition);
    if (op == HD_OP_JUMP)
        return hd_emit(b, IR3_JUMP, 0, 0);
    if (hd_ir3_is_a7xx(b->f)) { /* as Mesa ends the a740's compute shaders */
        hd_emit(b, IR3_LOCK, 0, 0)->control = IR3_SS | IR3_SY | IR3_JP;
        hd_emit(b, IR3_UNLOCK, 0, 0);
    }
    return hd_emit(b, IR3_END, 0, 0);
}

/* ---- Macros. They are expanded from last to first, so that each cut moves little. ---- */

typedef struct expander {
    hd_builder b;
    hd_blocks reversed; /* the new layout */
} expander;

static const hd_ref predicate = {.kind = HD_REG, .file = HD_FILE_PRED, .value = 1, .size = 1};

static hd_ref shared(unsigned word, unsigned size)
{
    return hd_reg(HD_FILE_UNIFORM, IR3_MACRO_SHARED + word, size);
}

static hd_block *cut_before(expander *e, hd_instr *I)
{
    hd_block *B = hd_split_block(I);
    hd_push(&B->func->scratch, e->reversed, B);
    return B;
}

static hd_instr *compare(expander *e, unsigned cond, hd_ref dst, hd_ref x, hd_ref y)
{
    return hd_ir3_build(&e->b, IR3_CMPS_U, hd_put_bits(cond, IR3_COND), dst, x, y);
}

/* Only the lanes whose predicate is true run I, which has a successor in its block. */
static void guard(expander *e, hd_instr *I)
{
    hd_builder b = hd_before(I);
    hd_instr *skip = hd_ir3_build(&b, IR3_BR, 0, hd_none(), hd_inv(predicate));
    skip->flags |= HD_DIVERGES;
    skip->target = cut_before(e, I->next);
    cut_before(e, I);
}

static void expand_ballot(expander *e, const hd_instr *I)
{
    compare(e, IR3_NE, predicate, I->src[0], hd_imm(0));
    hd_ir3_move(&e->b, shared(0, 2), hd_imm(0))->mode |= hd_put_bits(1, IR3_REPEAT);
    hd_instr *mask =
        hd_ir3_build_n(&e->b, IR3_MOVMSK, hd_put_bits(1, IR3_REPEAT), shared(0, 2), HD_NO_REFS);
    for (unsigned i = 0; i < I->dst[0].size; i++)
        hd_ir3_move(&e->b, hd_reg(HD_FILE_LANE, I->dst[0].value + i, 1), shared(i, 1));
    guard(e, mask);
}

/* The lane at distance zero writes a shared register. */
static void expand_read_lane(expander *e, const hd_instr *I)
{
    compare(e, IR3_EQ, predicate, I->src[1], hd_imm(0));
    hd_instr *offer = hd_ir3_move(&e->b, shared(0, 1), I->src[0]);
    hd_ir3_move(&e->b, I->dst[0], shared(0, 1));
    guard(e, offer);
}

/* shfl moves all lanes by one distance, so each round serves those that want the same as the first
 * lane that still waits. A lane that has been served adds the wave size to its distance. */
static void expand_shuffle(expander *e, hd_instr *I)
{
    hd_builder *b = &e->b;
    hd_ref result = hd_plain(I->dst[0]), distance = hd_plain(I->dst[1]);
    hd_ref arrived = hd_plain(I->dst[2]), is_mine = hd_plain(I->dst[3]);
    uint64_t rotate = hd_put_bits(IR3_SHFL_RDOWN, IR3_PATTERN) | hd_put_bits(IR3_U32, IR3_TYPE);

    hd_ir3_move(b, distance, I->src[1]);
    hd_ir3_move(b, result, I->src[0]);
    hd_instr *start = compare(e, IR3_LT, predicate, distance, hd_imm(IR3_LANES));
    hd_instr *done = hd_ir3_build(b, IR3_BALL, 0, hd_none(), hd_inv(predicate));
    hd_instr *choose = hd_ir3_move(b, shared(0, 1), distance);
    hd_ir3_build(b, IR3_SHFL, rotate, arrived, I->src[0], shared(0, 1));
    compare(e, IR3_EQ, is_mine, distance, shared(0, 1));
    hd_ir3_build(b, IR3_SEL_B32, 0, result, arrived, is_mine, result);
    hd_ir3_build(b, IR3_SHLG, 0, distance, hd_imm(__builtin_ctz(IR3_LANES)), is_mine, distance);
    hd_instr *again = hd_emit(b, IR3_JUMP, 0, 0);

    done->target = cut_before(e, I);
    guard(e, choose);
    cut_before(e, done->next);
    again->target = cut_before(e, start);
}

static void expand_macros(hd_func *f)
{
    expander e = {0};
    for (uint32_t i = f->blocks.count; i--;) {
        hd_block *B = f->blocks.at[i];
        hd_foreach_in_block_reverse(B, I) {
            if (!hd_ir3_is_macro(I->op))
                continue;
            e.b = hd_before(I);
            if (I->op == IR3_SHUFFLE)
                expand_shuffle(&e, I);
            else
                (I->op == IR3_BALLOT ? expand_ballot : expand_read_lane)(&e, I);
            hd_remove(I);
        }
        hd_push(&f->scratch, e.reversed, B);
    }
    hd_blocks layout = {0};
    while (e.reversed.count)
        hd_push(&f->scratch, layout, hd_pop(e.reversed));
    hd_set_layout(f, layout.at, layout.count);
    hd_link_final_blocks(f);
}

/* A group id's slot becomes the shared register that it stood for. */
static void name_group_ids(hd_instr *I)
{
    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        if (r.kind == HD_SLOT && r.value >= IR3_GROUP_ID_SLOT)
            I->src[s] = hd_apply_mods(hd_reg(HD_FILE_UNIFORM, r.value - IR3_GROUP_ID_SLOT, 1), r);
    }
}

static bool finish(hd_func *f)
{
    bool has_macros = false;
    hd_foreach_instr(f, I) {
        name_group_ids(I);
        has_macros |= hd_ir3_is_macro(I->op);
    }
    /* The launch writes all three local ids, wanted or not. */
    uint32_t *registers = &f->kernel.registers[HD_FILE_LANE];
    *registers = HD_MAX(*registers, IR3_FIRST_ID + 3U);
    merge_returns(f);
    hd_lower_branches(f, emit_branch);
    if (has_macros)
        expand_macros(f);
    return true;
}

HD_PASS("adreno-finish", finish, .summary = "expand Adreno's macros and emit its branches",
        .stages = HD_AT_ALLOCATED, .required = true, .only_for = hd_ir3_infos);
