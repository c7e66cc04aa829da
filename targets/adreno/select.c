/* Instruction selection: operands, booleans, branches, ids and the operations between lanes.
 *
 * Every value lives in a per-lane register, a boolean as 0 or 1. A predicate cannot be read back
 * into a register, so p0.x is written only for the branch that follows. */
#include "select.h"

/* ---- Operands ---- */

/* Word i of what `def` gives, if that lies in the constant file. */
static hd_ref find_parameter(const selector *s, const hd_instr *def, unsigned i)
{
    uint32_t offset;
    if (!def || !hd_match_param(def, &offset) || def->bytes < 4)
        return hd_none();
    uint32_t number = offset / 4 + i;
    return number < hd_ir3_first_literal(s->f) ? hd_slot(number, 1) : hd_undef(HD_FILE_LANE, 1);
}

hd_ref hd_ir3_source(const selector *s, hd_ref r)
{
    if (r.kind == HD_IMM || r.kind == HD_UNDEF)
        r.file = HD_FILE_LANE;
    if (r.kind != HD_SSA || r.size != 1)
        return r;

    unsigned word;
    const hd_instr *def = hd_def_of_whole(s->f, r, &word);
    hd_ref found = def && def->op == HD_OP_SYSVAL && def->sysval >= HD_GROUP_ID_X
                       ? hd_slot(IR3_GROUP_ID_SLOT + def->sysval - HD_GROUP_ID_X, 1)
                       : find_parameter(s, def, word);
    return found.kind == HD_NONE ? r : hd_apply_mods(found, r);
}

void hd_ir3_words(selector *s, hd_ref r, hd_ref *words)
{
    const hd_instr *def = hd_def(s->f, r);
    bool is_parameter = find_parameter(s, def, 0).kind != HD_NONE;
    if (!is_parameter)
        hd_split(s->b, r, words);
    for (unsigned i = 0; i < r.size; i++)
        words[i] = is_parameter ? find_parameter(s, def, i) : hd_ir3_source(s, words[i]);
}

/* The immediate as a slot, unless the constant file is full. */
static hd_ref make_literal(selector *s, hd_ref immediate)
{
    hd_indices *constants = &s->f->kernel.constants;
    uint32_t first = hd_ir3_first_literal(s->f), at = immediate.value * 0x9e3779b1U >> 16;
    if (!s->literals)
        s->literals = hd_new(&s->f->scratch, uint16_t, LITERAL_BUCKETS);
    uint16_t *place;
    while (*(place = &s->literals[at % LITERAL_BUCKETS]) &&
           constants->at[*place - 1] != immediate.value)
        at++;
    if (!*place) {
        if (4 * (first + constants->count) >= s->f->target->max_param_bytes)
            return immediate;
        hd_push(&s->f->arena, *constants, immediate.value);
        *place = constants->count;
    }
    return hd_apply_mods(hd_slot(first + *place - 1, 1), immediate);
}

static hd_ref fit_immediate(selector *s, const hd_instr *I, unsigned i)
{
    const hd_ir3_op *row = hd_ir3_row(I->op);
    hd_ir3_codec codec = row->format->places[I->num_dsts + i].codec;
    hd_ref x = I->src[i];
    if (row->reads == IR3_FLOAT && codec == IR3_IN_ALU && x.value >> 31) {
        x.value &= INT32_MAX;
        x.neg ^= !x.abs;
    }
    if (hd_ir3_immediate_fits(I, codec, x.value))
        return x;
    bool port_is_free = I->num_srcs == 1 || I->src[!i].kind != HD_SLOT;
    if (codec == IR3_IN_THREE || (row->category == IR3_ALU2 && port_is_free))
        return make_literal(s, x);
    return x;
}

hd_instr *hd_ir3_emit_n(selector *s, unsigned op, uint64_t mode, hd_ref dst, const hd_ref *srcs,
                        size_t count)
{
    hd_instr *I = hd_ir3_build_n(s->b, op, mode, dst, srcs, count);
    hd_foreach_src(I, i)
        I->src[i] = hd_ir3_source(s, I->src[i]);
    if (hd_ir3_category_of(I) == IR3_ALU3 && hd_is(s->f, I, HD_IS_COMMUTES) &&
        I->src[1].kind != HD_SSA) {
        hd_ref middle = I->src[0];
        I->src[0] = I->src[1];
        I->src[1] = middle;
    }
    hd_foreach_src(I, i) {
        if (I->src[i].kind == HD_IMM)
            I->src[i] = fit_immediate(s, I, i);
    }
    return hd_legalize(I, HD_FILE_LANE);
}

/* ---- Booleans ---- */

static void emit_compare(selector *s, hd_ref dst, const hd_instr *compare, hd_cond cond)
{
    static const uint8_t conditions[] = {[HD_LT] = IR3_LT, [HD_EQ] = IR3_EQ, [HD_LE] = IR3_LE,
                                         [HD_GT] = IR3_GT, [HD_NE] = IR3_NE, [HD_GE] = IR3_GE};
    uint64_t mode = hd_put_bits(conditions[cond & ~HD_U], IR3_COND);
    if (compare->type != HD_F32) {
        emit(s, cond & HD_U ? IR3_CMPS_U : IR3_CMPS_S, mode, dst, compare->src[0], compare->src[1]);
        return;
    }
    emit(s, IR3_CMPS_F, mode, dst, hd_fold_float_mods(s->f, compare->src[0], HD_F32),
         hd_fold_float_mods(s->f, compare->src[1], HD_F32));
}

/* The hardware's `ne` is true for NaNs, and its other float conditions are false. */
static bool is_inverted(const hd_instr *compare)
{
    if (compare->type != HD_F32 || compare->flags & HD_NNAN)
        return compare->cond == HD_U;
    return compare->cond & HD_U && compare->cond != HD_UNE;
}

/* Gives `dst` the comparison, or its inverse if is_inverted says so. */
static void select_direct_compare(selector *s, hd_ref dst, const hd_instr *I)
{
    hd_cond cond = is_inverted(I) ? hd_invert_cond(I->cond, I->type) : I->cond;
    if (I->type != HD_F32 || (cond != HD_ORD && (cond != HD_NE || I->flags & HD_NNAN))) {
        emit_compare(s, dst, I, cond);
        return;
    }
    hd_ref first = fresh(s), second = fresh(s);
    emit_compare(s, first, I, HD_LT);
    emit_compare(s, second, I, cond == HD_NE ? HD_GT : HD_GE);
    emit(s, IR3_OR_B, 0, dst, first, second);
}

static void select_compare(selector *s, const hd_instr *I)
{
    hd_ref direct = is_inverted(I) ? fresh(s) : I->dst[0];
    select_direct_compare(s, direct, I);
    if (is_inverted(I))
        emit(s, IR3_XOR_B, 0, I->dst[0], direct, hd_imm(1));
}

/* Repeating a comparison is free, as `cse` merges the copies, if it keeps no source alive. */
static const hd_instr *nearby_compare(const selector *s, hd_ref condition)
{
    const hd_instr *def = hd_def_if(s->f, condition, HD_OP_CMP);
    return def && def->block == s->b->block ? def : NULL;
}

static bool tests_zero(const hd_instr *compare)
{
    return compare->type == HD_I32 && hd_is_imm(compare->src[1], 0) &&
           (compare->cond == HD_EQ || compare->cond == HD_NE);
}

static void select_select(selector *s, const hd_instr *I)
{
    hd_ref condition = hd_fold_nots(s->f, I->src[0]);
    bool inverted = condition.inv;
    hd_ref x = I->src[1 + inverted], y = I->src[2 - inverted];
    condition = hd_plain(condition);
    if (hd_is_imm(y, 0) && hd_is_imm(x, 1)) {
        define_as(s, I->dst[0], condition);
        return;
    }
    if (hd_is_imm(y, 0) && hd_is_imm(x, UINT32_MAX)) {
        emit(s, IR3_SUB_U, 0, I->dst[0], hd_imm(0), condition);
        return;
    }
    const hd_instr *compare = nearby_compare(s, condition);
    bool swaps = false;
    if (compare && tests_zero(compare)) {
        condition = compare->src[0];
        swaps = compare->cond == HD_EQ;
    } else if (compare && is_inverted(compare)) {
        select_direct_compare(s, condition = fresh(s), compare);
        swaps = true;
    }
    emit(s, IR3_SEL_B32, 0, I->dst[0], swaps ? y : x, condition, swaps ? x : y);
}

static void select_branch(selector *s, hd_instr *I)
{
    hd_ref p0 = hd_reg(HD_FILE_PRED, 0, 1), condition = hd_fold_nots(s->f, I->src[0]);
    bool inverted = condition.inv;
    condition = hd_plain(condition);
    const hd_instr *compare = nearby_compare(s, condition), *def;
    if (compare && tests_zero(compare) && fits(s, compare->src[0], 1)) {
        inverted ^= compare->cond == HD_EQ;
        condition = compare->src[0];
        compare = NULL;
    }
    if (compare) {
        select_direct_compare(s, p0, compare);
        inverted ^= is_inverted(compare);
    } else if ((def = hd_foldable(&s->base, condition, HD_OP_AND))) {
        emit(s, IR3_AND_B, 0, p0, def->src[0], def->src[1]);
    } else if ((def = hd_foldable(&s->base, condition, HD_OP_OR))) {
        emit(s, IR3_OR_B, 0, p0, def->src[0], def->src[1]);
    } else {
        emit(s, IR3_CMPS_S, hd_put_bits(IR3_NE, IR3_COND), p0, condition, hd_imm(0));
    }
    I->src[0] = inverted ? hd_inv(p0) : p0;
}

/* ---- Ids and lanes ---- */

static hd_ref local_id(selector *s, unsigned axis)
{
    return hd_preload(s->f, hd_reg(HD_FILE_LANE, IR3_FIRST_ID + axis, 1), &s->local_ids[axis]);
}

static bool needs_lane_id(const hd_instr *I)
{
    return I->op == HD_OP_SHUFFLE || (I->op == HD_OP_SYSVAL && I->sysval == HD_LANE_ID);
}

/* Work-items fill the waves in order, x first. */
static hd_ref lane_id(selector *s)
{
    const uint32_t *required = s->f->kernel.group_size;
    bool is_row = required[1] == 1 && required[2] == 1;
    hd_ref index = local_id(s, is_row ? 0 : 2);
    for (int axis = 1; axis >= 0 && !is_row; axis--) {
        hd_ref size = hd_slot(hd_hidden_param(s->f, HD_GROUP_SIZE_X + axis) / 4, 1);
        index = compute(s, IR3_MAD_U24, size, index, local_id(s, axis));
    }
    return compute(s, IR3_AND_B, index, hd_imm(63));
}

static void select_sysval(selector *s, const hd_instr *I)
{
    if (I->sysval == HD_LANE_ID)
        define_as(s, I->dst[0], lane_id(s));
    else if (I->sysval < HD_LANE_ID)
        define_as(s, I->dst[0], local_id(s, I->sysval - HD_LOCAL_ID_X));
    else
        define_as(s, I->dst[0], I->dst[0]);
}

static void select_read_first(selector *s, const hd_instr *I)
{
    hd_ref shared = hd_reg(HD_FILE_UNIFORM, IR3_READ_FIRST, 1);
    hd_ir3_move(s->b, shared, hd_ir3_source(s, I->src[0]));
    hd_ir3_move(s->b, I->dst[0], shared);
}

static void select_shuffle(selector *s, const hd_instr *I)
{
    hd_ref value = I->src[0], from = I->src[1], flipped;
    if (hd_match_butterfly(s->f, from, &flipped) && flipped.kind == HD_IMM) {
        uint64_t mode = hd_put_bits(IR3_SHFL_XOR, IR3_PATTERN) | hd_put_bits(IR3_U32, IR3_TYPE);
        emit(s, IR3_SHFL, mode, I->dst[0], value, hd_imm(flipped.value % 64));
        return;
    }
    hd_ref distance = compute(s, IR3_AND_B, compute(s, IR3_SUB_U, from, lane_id(s)), hd_imm(63));
    if (!hd_is_divergent_in(s->base.uniformity, from, I->block)) {
        emit(s, IR3_READ_LANE, 0, I->dst[0], value, distance);
        return;
    }
    hd_ref results[] = {I->dst[0], fresh(s), fresh(s), fresh(s)}; /* and three temporaries */
    for (size_t d = 0; d < HD_COUNT(results); d++)
        results[d].early = true;
    hd_legalize(hd_build(s->b, IR3_SHUFFLE, results, HD_COUNT(results),
                         HD_REFS(hd_ir3_source(s, value), distance)),
                HD_FILE_LANE);
}

/* ---- The driver's hooks ---- */

static hd_ref place(hd_selector *sel, const hd_instr *I, hd_ref shape)
{
    shape.file = HD_FILE_LANE;
    return shape;
}

static bool replace(hd_selector *sel, hd_instr *I)
{
    selector *s = sel->state;
    switch (I->op) {
    case HD_OP_BRANCH: select_branch(s, I); return false;
    case HD_OP_CMP: select_compare(s, I); return true;
    case HD_OP_SELECT: select_select(s, I); return true;
    case HD_OP_SYSVAL: select_sysval(s, I); return true;
    case HD_OP_BALLOT: emit(s, IR3_BALLOT, 0, I->dst[0], I->src[0]); return true;
    case HD_OP_READ_FIRST: select_read_first(s, I); return true;
    case HD_OP_SHUFFLE: select_shuffle(s, I); return true;
    default: break;
    }
    if (!hd_is(s->f, I, HD_IS_PSEUDO))
        return hd_ir3_select_integer(s, I) || hd_ir3_select_float(s, I) ||
               hd_ir3_select_memory(s, I);
    hd_foreach_src(I, i) {
        if (I->src[i].kind != HD_SSA)
            I->src[i] = hd_ir3_source(s, I->src[i]);
    }
    return false;
}

void hd_ir3_select(hd_func *f)
{
    selector s = {{.place = place, .replace = replace, .state = &s}, f, &s.base.b};
    hd_foreach_instr(f, I) {
        if (!hd_ir3_is_native(f, I))
            hd_fail_at(f, I, "%s has no instruction for this", f->target->name);
        /* The literals follow the parameters, so those must all be known. */
        for (int axis = 0; axis < 2 && needs_lane_id(I); axis++)
            hd_hidden_param(f, HD_GROUP_SIZE_X + axis);
    }
    if (f->kernel.param_bytes > f->target->max_param_bytes)
        hd_fail_at(f, NULL, "the parameters take %u bytes, and the constant file of %s has %u",
                   f->kernel.param_bytes, f->target->name, f->target->max_param_bytes);
    f->kernel.abi =
        hd_put_bits(IR3_FIRST_ID, IR3_LOCAL_ID) | hd_put_bits(IR3_SHARED_BASE, IR3_GROUP_ID);
    s.known = hd_get_known_bits(f);
    hd_select_func(f, &s.base);
}
