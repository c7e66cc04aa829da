/* Refuses what cannot be allocated, and leaves fewer cases for the rest.
 *
 *                                           %k = mov 7               ; at the end of `then`
 *    %r = phi [7, then], [%x, else]   =>    %r = phi [%k, then], [%x, else]
 *
 * Afterwards the sources of phis and ties are values of their own file, phis stand only at joins,
 * and only registers that are handed out are preloaded. */
#include "allocator.h"

static void require(bool holds, const hd_instr *I, const char *rule)
{
    if (!holds)
        hd_fail_at(I->block->func, I, "%s", rule);
}

static bool is_value_of(hd_ref r, hd_file file)
{
    return r.kind == HD_SSA && r.file == file;
}

static bool can_fill(hd_ref src, hd_ref dst)
{
    return src.kind == HD_IMM || src.kind == HD_UNDEF || dst.kind == HD_NONE ||
           src.size == dst.size;
}

static bool is_handed_out(const hd_instr *I, hd_ref r)
{
    for (unsigned i = 0; r.kind == HD_REG && i < r.size; i++)
        if (!is_reserved(&I->block->func->target->registers->files[r.file], r.value + i))
            return true;
    return false;
}

static void isolate(hd_instr *I, unsigned s, hd_ref like)
{
    hd_builder b = hd_before_use(I, s);
    hd_ref copy = hd_new_value(b.f, like.file, like.size), *src = &I->src[s];
    hd_build(&b, HD_OP_MOV, HD_REFS(copy), HD_REFS(hd_plain(*src)));
    *src = hd_apply_mods(copy, *src);
}

static void prepare_phi(hd_instr *phi, hd_builder *after_phis)
{
    require(phi->dst[0].kind == HD_SSA && phi->num_srcs, phi, "a phi must choose between values");
    hd_foreach_src(phi, s) {
        hd_ref src = phi->src[s];
        bool is_constant = src.kind == HD_IMM || src.kind == HD_SLOT;
        require(!hd_has_mods(src), phi, "only a `mov` can have modifiers");
        if (src.kind != HD_UNDEF && !is_value_of(src, phi->dst[0].file) &&
            !(is_constant && phi->num_srcs == 1))
            isolate(phi, s, phi->dst[0]);
    }
    if (phi->num_srcs == 1) {
        hd_move(after_phis, phi);
        phi->op = HD_OP_MOV;
    }
}

static void prepare_preload(hd_instr *I, hd_builder *after_preloads)
{
    hd_ref dst = I->dst[0], src = I->src[0];
    require(src.kind == HD_REG && is_value_of(dst, src.file) && dst.size == src.size, I,
            "a preload makes a value of the registers that it names");
    if (!is_handed_out(I, src)) {
        hd_move(after_preloads, I);
        I->op = HD_OP_MOV;
    }
}

static void prepare_ties(hd_instr *I)
{
    hd_foreach_dst(I, d) {
        if (!I->dst[d].tied)
            continue;
        unsigned s = hd_ra_tied_source(I, d);
        hd_ref dst = I->dst[d], src = I->src[s];
        require(can_fill(src, dst) && (dst.kind == HD_SSA || src.kind != HD_SSA), I,
                "a tied source must fit its result");
        if (dst.kind == HD_SSA && !is_value_of(src, dst.file))
            isolate(I, s, dst);
    }
}

/* A target may assign a file by itself, but not a part of one. */
typedef struct file_use {
    unsigned with_values; /* a bit for each file */
    const hd_instr *names_register[HD_NUM_FILES];
} file_use;

static void check_operands(const hd_instr *I, bool has_lanes, file_use *use)
{
    unsigned with_values = 0;
    for (unsigned i = 0; i < I->num_dsts + I->num_srcs; i++) {
        hd_ref r = operand_of(I, i);
        with_values |= (r.kind == HD_SSA) << r.file;
        if (r.kind == HD_REG && is_handed_out(I, r))
            use->names_register[r.file] = I;
    }
    use->with_values |= with_values;
    require(has_lanes || !(with_values & (1 << HD_FILE_LANE | 1 << HD_FILE_PRED)), I,
            "a per-lane value lies in a block that no lane reaches");
    if (I->op == HD_OP_MOV || I->op == HD_OP_PCOPY || I->op == HD_OP_LANE_COPY)
        hd_foreach_dst(I, d)
            require(can_fill(I->src[d], I->dst[d]), I, "a copy's source must fit its result");
}

void hd_ra_prepare(hd_func *f)
{
    file_use use = {0};
    hd_foreach_block(f, B) {
        hd_builder after_phis = hd_after_phis(B);
        bool has_lanes = is_in_graph(B, HD_LANE_GRAPH);
        hd_foreach_in_block(B, I) {
            if (I->op == HD_OP_PRELOAD) {
                prepare_preload(I, &after_phis);
                continue;
            }
            check_operands(I, has_lanes, &use);
            if (I->op == HD_OP_PHI)
                prepare_phi(I, &after_phis);
            else
                prepare_ties(I);
        }
    }
    for (hd_file file = 0; file < HD_NUM_FILES; file++)
        require(!(use.with_values >> file & 1) || !use.names_register[file],
                use.names_register[file], "only `preload` may name a register that is handed out");
}
