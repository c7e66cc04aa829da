/* Selection: what AMD does natively, which file each value takes, and who selects what. */
#include "select.h"

bool hd_amd_is_native(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_ADD:
    case HD_OP_SUB:
    case HD_OP_SHL:
    case HD_OP_LSHR:
    case HD_OP_ASHR:
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE:
    case HD_OP_CMP:
    case HD_OP_BALLOT: return true;
    case HD_OP_UDIV:
    case HD_OP_SDIV:
    case HD_OP_UREM:
    case HD_OP_SREM: return false;
    case HD_OP_LOAD:
    case HD_OP_STORE:
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: return hd_amd_access_is_native(f, I);
    default:
        return hd_is_float(I->type) || hd_is_float(I->from) ? hd_amd_float_is_native(I)
                                                            : I->type != HD_I64;
    }
}

/* ---- Emitting ---- */

/* Spares most instructions the full test: those of values in the unit's own file, small integers,
 * and at most one other scalar. */
static inline bool is_plainly_legal(const hd_func *f, const hd_instr *I, hd_file file)
{
    bool takes_literals = file == HD_FILE_UNIFORM || !hd_amd_is_gfx9(f);
    unsigned others = 0;
    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        if (r.kind == HD_SSA && r.file == file && !r.swizzle)
            continue;
        bool is_word = r.kind == HD_IMM && r.size == 1 && !hd_has_mods(r);
        if (is_word && hd_amd_is_inline_integer((int32_t)r.value))
            continue;
        bool is_sgpr = r.kind == HD_SSA && r.file == HD_FILE_UNIFORM && !r.swizzle;
        if (others++ || !(is_sgpr || (is_word && takes_literals)))
            return false;
    }
    return !hd_is(f, I, HD_IS_CONVERGENT);
}

hd_instr *hd_amd_put_n(hd_builder *b, unsigned op, hd_ref dst, const hd_ref *srcs, size_t count)
{
    hd_instr *I = hd_amd_emit_n(b, op, dst, srcs, count);
    hd_file file = hd_amd_is_valu(I) ? HD_FILE_LANE : HD_FILE_UNIFORM;
    if (hd_amd_op(op)->conditional)
        hd_amd_set_mode(I, AMD_COND, HD_EQ);
    return is_plainly_legal(b->f, I, file) ? I : hd_legalize(I, file);
}

const hd_instr *hd_amd_vector_def(const amd_selector *sel, hd_ref r, unsigned op)
{
    return r.file == HD_FILE_LANE ? hd_foldable(&sel->shared, r, op) : NULL;
}

bool hd_amd_try_n(hd_builder *b, unsigned op, hd_ref dst, const hd_ref *srcs, size_t count)
{
    if (!hd_amd_has(b->f, op))
        return false;
    hd_instr *generic = hd_def(b->f, dst);
    hd_instr *I = hd_amd_emit_n(b, op, dst, srcs, count);
    if (is_plainly_legal(b->f, I, dst.file) || hd_is_legal(b->f, I))
        return true;
    hd_remove(I);
    b->f->defs.at[dst.value] = generic;
    return false;
}

hd_ref hd_amd_source(const hd_func *f, hd_ref r, hd_type type)
{
    if (hd_is_float(type))
        r = hd_fold_float_mods(f, r, type);
    uint64_t bits;
    hd_ref constant;
    if (r.size == 2 && hd_constant(f, hd_plain(r), &bits) && hd_amd_inline64(bits, &constant))
        return hd_apply_mods(constant, r);
    if (type == HD_F16 && r.kind == HD_IMM)
        r.value &= 0xffff;
    return r;
}

hd_ref hd_amd_in_vgprs(hd_builder *b, hd_ref r)
{
    if (hd_amd_is_vgpr(r))
        return r;
    const hd_instr *collect = hd_def_if(b->f, r, HD_OP_COLLECT);
    return collect ? hd_collect(b, HD_FILE_LANE, collect->src, collect->num_srcs)
                   : hd_mov(b, HD_FILE_LANE, r);
}

hd_builder hd_amd_outside_loops(hd_instr *I, hd_ref r)
{
    enum { MOST_LEVELS = 4 };
    hd_func *f = I->block->func;
    const hd_loops *loops = hd_get_loops(f, HD_LANE_GRAPH);
    const hd_loop *loop = loops->of[I->block->index];
    hd_builder b = hd_before(I);
    for (unsigned level = 0; loop && level < MOST_LEVELS; level++, loop = loop->parent) {
        if (hd_loop_contains(loops, loop, hd_def(f, r)->block))
            break;
        b = hd_at_end(hd_get_regions(f)->parent[loop->header->index]);
        if (loops->of[b.block->index] != loop->parent)
            return hd_before(I);
    }
    return b;
}

/* ---- Files ---- */

static bool has_scalar_form(const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_LOAD: return hd_amd_is_scalar_load(I);
    case HD_OP_FNEG:
    case HD_OP_FABS: return true;
    case HD_OP_BSWAP: return false;
    default: return !hd_is_float(I->type) && !hd_is_float(I->from);
    }
}

static hd_ref place(hd_selector *sel, const hd_instr *I, hd_ref shape)
{
    if (shape.file == HD_FILE_PRED)
        return hd_undef(HD_FILE_UNIFORM, hd_amd_mask_size(sel->b.f));
    if (I->op == HD_OP_PRELOAD)
        return shape;

    /* Uniform integers come back from the float unit, or all that follows would stay there. */
    if ((I->op == HD_OP_F2S || I->op == HD_OP_F2U) && !hd_is_divergent(sel->uniformity, shape))
        return hd_undef(HD_FILE_UNIFORM, shape.size);

    /* Only the scalar unit can do the wide loads of parameters, even under --all-divergent. */
    bool uniform =
        (!hd_is_divergent(sel->uniformity, shape) || I->bytes > 16) && has_scalar_form(I);
    if (uniform && !hd_is(sel->b.f, I, HD_IS_UNIFORM))
        hd_foreach_ssa_src(I, s)
            uniform &= I->src[s].file == HD_FILE_UNIFORM;
    return hd_undef(uniform ? HD_FILE_UNIFORM : HD_FILE_LANE, shape.size);
}

/* ---- Replacement ---- */

/* Constants and undefined values take the form of the copy's result. */
static void select_copy(const hd_func *f, hd_instr *I)
{
    hd_foreach_src(I, s) {
        if (I->src[s].file == HD_FILE_PRED)
            I->src[s] = hd_amd_mask(f, I->src[s]);
        else if (I->src[s].kind == HD_UNDEF)
            I->src[s].file = I->dst[0].file;
    }
}

/* gfx11 may run a kernel as privileged, and then takes s_trap for a no-op. */
static void select_trap(hd_builder *b)
{
    enum { ABORT_TRAP = 2 };
    hd_amd_emit(b, AMD_S_TRAP, hd_none(), hd_imm(ABORT_TRAP));
    if (hd_amd_has(b->f, AMD_S_ABORT))
        hd_amd_emit_n(b, AMD_S_ABORT, hd_none(), HD_NO_REFS);
}

static bool replace(hd_selector *shared, hd_instr *I)
{
    amd_selector *sel = shared->state;
    hd_builder *b = &shared->b;
    if (hd_is(b->f, I, HD_IS_PSEUDO)) {
        if (I->op == HD_OP_BRANCH)
            hd_amd_select_branch(sel, I);
        else
            select_copy(b->f, I);
        return false;
    }
    if (!hd_amd_is_native(b->f, I))
        return false; /* `lower` has not run, and the driver refuses it */
    switch (I->op) {
    case HD_OP_SYSVAL: hd_amd_select_sysval(sel, I); break;
    case HD_OP_CMP: hd_amd_select_boolean(sel, I); break;
    case HD_OP_FENCE: hd_amd_select_fence(sel, I); break;
    case HD_OP_BARRIER: hd_amd_select_barrier(b); break;
    case HD_OP_TRAP: select_trap(b); break;
    case HD_OP_BALLOT:
    case HD_OP_READ_FIRST:
    case HD_OP_SHUFFLE: hd_amd_select_lanes(sel, I); break;
    case HD_OP_LOAD:
    case HD_OP_STORE:
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: hd_amd_select_access(sel, I); break;
    default:
        if (I->type == HD_BOOL)
            hd_amd_select_boolean(sel, I);
        else if (I->op == HD_OP_SELECT)
            hd_amd_select_choice(sel, I);
        else if (hd_is_float(I->type) || hd_is_float(I->from))
            hd_amd_select_float(sel, I);
        else
            hd_amd_select_integer(sel, I);
    }
    return true;
}

/* Each round of a loop makes a new mask, so a boolean leaves the loop as a word in each lane. */
static void widen_escaping_booleans(hd_func *f)
{
    if (!hd_get_loops(f, HD_LANE_GRAPH)->all.count)
        return;
    uint32_t num_values = f->defs.count;
    hd_ref *words = NULL; /* by boolean */
    hd_foreach_instr(f, I) {
        if (I->op == HD_OP_LANE_COPY && I->dst[0].file == HD_FILE_PRED) {
            hd_builder b = hd_before(I);
            hd_ref word = hd_select(&b, I->src[0], hd_imm(1), hd_imm(0));
            words = words ? words : hd_new(&f->scratch, hd_ref, num_values);
            words[I->dst[0].value] = hd_op(&b, HD_OP_LANE_COPY, HD_UNTYPED, word);
        }
    }
    if (!words)
        return;
    hd_foreach_instr(f, I) {
        hd_foreach_ssa_src(I, s) {
            if (I->src[s].value >= num_values || words[I->src[s].value].kind == HD_NONE)
                continue;
            hd_builder b = hd_before_use(I, s);
            I->src[s] = hd_cmp(&b, HD_NE, HD_I32, words[I->src[s].value], hd_imm(0));
        }
    }
}

void hd_amd_select(hd_func *f)
{
    amd_selector sel = {{.state = &sel, .place = place, .replace = replace}};
    widen_escaping_booleans(f);
    hd_amd_gather_inputs(f, &sel);
    hd_amd_quiet_nans(f);
    hd_invalidate(f, ~HD_CFG);
    sel.known = hd_get_known_bits(f);
    hd_select_func(f, &sel.shared);
    hd_amd_lower_divergence(f, sel.shared.uniformity);
}
