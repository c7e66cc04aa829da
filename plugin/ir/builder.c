/* Cursors, and the instructions that they make. */
#include "heddle/pass.h"

hd_builder hd_before(hd_instr *I)
{
    return (hd_builder){I->block->func, I->block, I, I->loc};
}

static bool must_come_first(const hd_instr *I)
{
    return I && (I->op == HD_OP_PHI || I->op == HD_OP_PRELOAD);
}

hd_builder hd_after(hd_instr *I)
{
    hd_builder b = hd_before(I);
    b.before = I->next;
    while (must_come_first(b.before))
        b.before = b.before->next;
    return b;
}

hd_builder hd_at_start(hd_block *B)
{
    return (hd_builder){B->func, B, B->first};
}

hd_builder hd_after_phis(hd_block *B)
{
    return must_come_first(B->first) ? hd_after(B->first) : hd_at_start(B);
}

hd_builder hd_at_end(hd_block *B)
{
    bool ended = B->last && hd_is(B->func, B->last, HD_IS_TERMINATOR | HD_IS_BRANCH);
    return ended ? hd_before(B->last) : (hd_builder){B->func, B};
}

hd_builder hd_before_use(hd_instr *I, unsigned s)
{
    return I->op == HD_OP_PHI ? hd_at_end(hd_phi_preds(I)->at[s]) : hd_before(I);
}

hd_ref hd_new_value(hd_func *f, hd_file file, unsigned size)
{
    hd_push(&f->arena, f->defs, NULL);
    return (hd_ref){.kind = HD_SSA, .value = f->defs.count - 1, .file = file, .size = size};
}

static void link_instr(hd_builder *b, hd_instr *I)
{
    hd_block *B = b->block;
    I->block = B;
    I->next = b->before;
    I->prev = b->before ? b->before->prev : B->last;
    *(I->prev ? &I->prev->next : &B->first) = I;
    *(I->next ? &I->next->prev : &B->last) = I;
}

static void unlink_instr(hd_instr *I)
{
    *(I->prev ? &I->prev->next : &I->block->first) = I->next;
    *(I->next ? &I->next->prev : &I->block->last) = I->prev;
    I->block = NULL;
}

static hd_instr *new_instr(hd_func *f, unsigned num_dsts, unsigned num_srcs)
{
    return hd_alloc(&f->code, sizeof(hd_instr) + ((size_t)num_dsts + num_srcs) * sizeof(hd_ref));
}

static void find_operands(hd_instr *I)
{
    I->dst = (hd_ref *)(I + 1);
    I->src = I->dst + I->num_dsts;
    I->srcs_moved = false;
}

hd_instr *hd_emit(hd_builder *b, unsigned op, unsigned num_dsts, unsigned num_srcs)
{
    hd_instr *I = new_instr(b->f, num_dsts, num_srcs);
    I->op = op;
    I->num_dsts = num_dsts;
    I->num_srcs = num_srcs;
    I->loc = b->loc;
    I->flags = b->flags;
    find_operands(I);
    b->f->num_instrs++;
    link_instr(b, I);
    return I;
}

hd_instr *hd_build(hd_builder *b, unsigned op, const hd_ref *dsts, size_t num_dsts,
                   const hd_ref *srcs, size_t num_srcs)
{
    hd_instr *I = hd_emit(b, op, num_dsts, num_srcs);
    for (size_t d = 0; d < num_dsts; d++)
        hd_set_dst(b->f, I, d, dsts[d]);
    for (size_t s = 0; s < num_srcs; s++)
        I->src[s] = srcs[s];
    return I;
}

/* All but the results. */
static inline hd_instr *copy_instr(hd_builder *b, const hd_instr *I)
{
    hd_instr *copy = new_instr(b->f, I->num_dsts, I->num_srcs);
    *copy = *I;
    find_operands(copy);
    hd_foreach_src(I, s)
        copy->src[s] = I->src[s];
    b->f->num_instrs++;
    link_instr(b, copy);
    return copy;
}

hd_instr *hd_clone(hd_builder *b, const hd_instr *I)
{
    hd_instr *copy = copy_instr(b, I);
    hd_foreach_dst(I, d) {
        hd_ref r = I->dst[d];
        if (r.kind == HD_SSA)
            r.value = hd_new_value(b->f, r.file, r.size).value;
        hd_set_dst(b->f, copy, d, r);
    }
    return copy;
}

void hd_compact(hd_func *f)
{
    hd_arena old = f->code;
    f->code = (hd_arena){0};
    f->num_instrs = 0;
    f->valid_analyses &= ~HD_USES;
    hd_foreach_block(f, B) {
        const hd_instr *I = B->first;
        B->first = B->last = NULL;
        for (hd_builder b = {f, B}; I; I = I->next) {
            hd_instr *copy = copy_instr(&b, I);
            hd_foreach_dst(I, d)
                hd_set_dst(f, copy, d, I->dst[d]);
        }
    }
    hd_arena_release(&old);
}

void hd_move(hd_builder *b, hd_instr *I)
{
    if (b->before == I) {
        b->before = I->next;
        return;
    }
    unlink_instr(I);
    link_instr(b, I);
}

void hd_remove(hd_instr *I)
{
    hd_func *f = I->block->func;
    hd_foreach_ssa_dst(I, d)
        if (f->defs.at[I->dst[d].value] == I)
            f->defs.at[I->dst[d].value] = NULL;
    f->num_instrs--;
    unlink_instr(I);
}

void hd_reorder_block(hd_block *B, hd_instr *const *order, uint32_t count)
{
    B->first = order[0];
    B->last = order[count - 1];
    B->first->prev = B->last->next = NULL;
    for (uint32_t i = 1; i < count; i++) {
        order[i - 1]->next = order[i];
        order[i]->prev = order[i - 1];
    }
}

static unsigned power_of_two_above(unsigned n)
{
    return n <= 1 ? n : 1U << (32 - __builtin_clz(n - 1));
}

void hd_resize_srcs(hd_instr *I, unsigned count)
{
    /* Sources that have left their instruction have room up to a power of two, so that a phi can
     * gain them one at a time. */
    if (count > (I->srcs_moved ? power_of_two_above(I->num_srcs) : I->num_srcs)) {
        hd_ref *grown = hd_new(&I->block->func->code, hd_ref, power_of_two_above(count));
        I->src = memcpy(grown, I->src, I->num_srcs * sizeof(hd_ref));
        I->srcs_moved = true;
    }
    for (unsigned s = I->num_srcs; s < count; s++)
        I->src[s] = hd_none();
    I->num_srcs = count;
}

void hd_replace_with(hd_instr *I, hd_ref value)
{
    if (must_come_first(I)) {
        hd_builder b = hd_after(I);
        hd_move(&b, I);
    }
    hd_resize_srcs(I, 1);
    *I = (hd_instr){.prev = I->prev,
                    .next = I->next,
                    .block = I->block,
                    .loc = I->loc,
                    .op = HD_OP_MOV,
                    .dst = I->dst,
                    .num_dsts = I->num_dsts,
                    .src = I->src,
                    .num_srcs = 1};
    I->dst[0].tied = I->dst[0].early = 0;
    value.tied = value.last = 0;
    I->src[0] = value;
}

/* Gives a generic instruction the result that its signature describes. */
static hd_ref add_result(hd_builder *b, hd_instr *I)
{
    hd_ref shape = hd_operand_shape(I, hd_generic_ops[I->op].dsts[0]);
    if (shape.kind == HD_NONE)
        shape = I->src[0];
    hd_set_dst(b->f, I, 0, hd_new_value(b->f, shape.file, shape.size));
    return I->dst[0];
}

static hd_instr *build_typed(hd_builder *b, unsigned op, hd_type type, const hd_ref *srcs,
                             size_t count)
{
    hd_instr *I = hd_emit(b, op, 1, count);
    I->type = type;
    for (size_t s = 0; s < count; s++)
        I->src[s] = srcs[s];
    return I;
}

hd_ref hd_op_n(hd_builder *b, unsigned op, hd_type type, const hd_ref *srcs, size_t count)
{
    return add_result(b, build_typed(b, op, type, srcs, count));
}

hd_ref hd_cmp(hd_builder *b, hd_cond cond, hd_type type, hd_ref x, hd_ref y)
{
    hd_instr *I = build_typed(b, HD_OP_CMP, type, HD_REFS(x, y));
    I->cond = cond;
    return add_result(b, I);
}

hd_ref hd_select(hd_builder *b, hd_ref condition, hd_ref if_true, hd_ref if_false)
{
    hd_type type = if_true.file == HD_FILE_PRED ? HD_BOOL : if_true.size == 2 ? HD_I64 : HD_I32;
    return hd_op(b, HD_OP_SELECT, type, condition, if_true, if_false);
}

hd_ref hd_convert(hd_builder *b, unsigned op, hd_type to, hd_type from, hd_ref x)
{
    hd_instr *I = build_typed(b, op, to, &x, 1);
    I->from = from;
    return add_result(b, I);
}

hd_ref hd_read_sysval(hd_builder *b, hd_sysval sysval)
{
    hd_ref value = hd_new_value(b->f, HD_FILE_LANE, hd_sysval_size(sysval));
    hd_build(b, HD_OP_SYSVAL, &value, 1, HD_NO_REFS)->sysval = sysval;
    return value;
}

static hd_instr *describe_access(hd_instr *I, hd_space space, unsigned bytes, unsigned align)
{
    I->space = space;
    I->bytes = bytes;
    I->align = HD_MIN(align, 16);
    return I;
}

hd_instr *hd_load(hd_builder *b, hd_space space, hd_ref address, unsigned bytes, unsigned align)
{
    hd_instr *I = build_typed(b, HD_OP_LOAD, HD_UNTYPED, &address, 1);
    add_result(b, describe_access(I, space, bytes, align));
    if (space == HD_PARAM)
        I->flags |= HD_INVARIANT;
    return I;
}

hd_instr *hd_store(hd_builder *b, hd_space space, hd_ref address, hd_ref value, unsigned bytes,
                   unsigned align)
{
    hd_instr *I = hd_build(b, HD_OP_STORE, HD_NO_REFS, HD_REFS(address, value));
    return describe_access(I, space, bytes, align);
}

void hd_copy_access(hd_instr *to, const hd_instr *from)
{
    to->space = from->space;
    to->bytes = from->bytes;
    to->align = from->align;
    to->order = from->order;
    to->scope = from->scope;
    to->flags |= from->flags & (HD_VOLATILE | HD_INVARIANT | HD_UNCLOBBERED);
}

static hd_ref build_copy(hd_builder *b, unsigned op, hd_file file, const hd_ref *srcs, size_t count)
{
    unsigned size = 0;
    for (size_t s = 0; s < count; s++)
        size += srcs[s].size;
    hd_ref value = hd_new_value(b->f, file, size);
    hd_build(b, op, &value, 1, srcs, count)->flags = 0;
    return value;
}

hd_ref hd_mov(hd_builder *b, hd_file file, hd_ref x)
{
    return build_copy(b, HD_OP_MOV, file, &x, 1);
}

hd_ref hd_collect(hd_builder *b, hd_file file, const hd_ref *parts, size_t count)
{
    return build_copy(b, HD_OP_COLLECT, file, parts, count);
}

hd_ref hd_pair(hd_builder *b, hd_ref low, hd_ref high)
{
    return hd_collect(b, HD_FILE_LANE, HD_REFS(low, high));
}

hd_ref hd_imm64(hd_builder *b, uint64_t bits)
{
    return hd_pair(b, hd_imm(bits), hd_imm(bits >> 32));
}

hd_ref hd_imm_of(hd_builder *b, hd_type type, uint64_t bits)
{
    if (type == HD_BOOL)
        return hd_bool(bits & 1);
    return hd_type_size(type) == 2 ? hd_imm64(b, bits) : hd_imm(bits);
}

void hd_split(hd_builder *b, hd_ref x, hd_ref *words)
{
    const hd_instr *collect = hd_def_if(b->f, x, HD_OP_COLLECT);
    if (x.size == 1) {
        words[0] = x;
    } else if (collect && collect->num_srcs == x.size) {
        hd_foreach_src(collect, s)
            words[s] = hd_plain(collect->src[s]);
    } else if (x.kind == HD_UNDEF || x.kind == HD_REG) {
        for (unsigned i = 0; i < x.size; i++)
            words[i] = x.kind == HD_REG ? hd_reg(x.file, x.value + i, 1) : hd_undef(x.file, 1);
    } else {
        for (unsigned i = 0; i < x.size; i++)
            words[i] = hd_new_value(b->f, x.file, 1);
        hd_build(b, HD_OP_SPLIT, words, x.size, HD_REFS(hd_plain(x)))->flags = 0;
    }
}

hd_ref hd_word(hd_builder *b, hd_ref x, unsigned index)
{
    hd_ref words[HD_MAX_SIZE];
    hd_split(b, x, words);
    return words[index];
}

hd_instr *hd_new_phi(hd_block *B, hd_file file, unsigned size)
{
    hd_builder b = hd_at_start(B);
    hd_instr *phi = hd_emit(&b, HD_OP_PHI, 1, hd_preds(B, hd_graph_of(file))->count);
    hd_set_dst(b.f, phi, 0, hd_new_value(b.f, file, size));
    hd_foreach_src(phi, s)
        phi->src[s] = hd_undef(file, size);
    return phi;
}
