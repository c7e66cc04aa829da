/* What a target calls to say what an instruction means, and the meaning of the instructions that
 * belong to no target. All of it only adds generic operations to a scratch block. */
#include "machine.h"

static hd_translator *translator_of(const hd_lifter *l)
{
    return (hd_translator *)l;
}

static const hd_sim_model *model_of(const hd_lifter *l)
{
    return translator_of(l)->machine->model;
}

static bool holds_booleans(hd_file file)
{
    return file == HD_FILE_PRED || file == HD_FILE_UPRED;
}

static hd_instr *add_effect(hd_lifter *l, unsigned op, hd_ref source)
{
    return hd_build(&l->b, op, HD_NO_REFS, &source, 1);
}

/* An immediate as `size` words. */
static hd_ref sign_extend(hd_lifter *l, hd_ref immediate, unsigned size)
{
    hd_ref words[HD_MAX_SIZE] = {hd_imm(immediate.value)};
    for (unsigned i = 1; i < size; i++)
        words[i] = hd_imm((int32_t)immediate.value >> 31);
    return size == 1 ? words[0] : hd_collect(&l->b, HD_FILE_LANE, words, size);
}

static hd_ref is_not_zero(hd_lifter *l, hd_ref x)
{
    if (holds_booleans(x.file))
        return hd_mov(&l->b, HD_FILE_PRED, x);
    return hd_cmp(&l->b, HD_NE, x.size == 2 ? HD_I64 : HD_I32, x, hd_imm(0));
}

static hd_ref to_boolean(hd_lifter *l, hd_ref x, bool is_mask)
{
    if (!is_mask)
        return is_not_zero(l, x);
    hd_ref mask = x.kind == HD_IMM ? sign_extend(l, x, 2) : x;
    hd_ref bit = hd_new_value(l->b.f, HD_FILE_PRED, 1), lane = hd_read_sysval(&l->b, HD_LANE_ID);
    hd_build(&l->b, HD_OP_MASK_BIT, &bit, 1, HD_REFS(mask, lane));
    return bit;
}

static hd_ref apply_modifiers(hd_builder *b, hd_ref x, hd_ref operand, hd_type type)
{
    hd_type bits = type == HD_BOOL ? HD_BOOL : hd_type_size(type) == 2 ? HD_I64 : HD_I32;
    if (operand.abs && hd_is_float(type))
        x = hd_op(b, HD_OP_FABS, type, x);
    else if (operand.abs)
        x = hd_op(b, HD_OP_SMAX, bits, x, hd_op(b, HD_OP_SUB, bits, hd_imm(0), x));
    if (operand.neg && hd_is_float(type))
        x = hd_op(b, HD_OP_FNEG, type, x);
    else if (operand.neg)
        x = hd_op(b, HD_OP_SUB, bits, hd_imm(0), x);
    return operand.inv ? hd_op(b, HD_OP_NOT, bits, x) : x;
}

hd_ref hd_lift_read(hd_lifter *l, hd_ref operand, hd_type type)
{
    const hd_sim_model *model = model_of(l);
    hd_ref x = hd_plain(operand);
    x.swizzle = operand.swizzle;
    x = hd_plain(model->read ? model->read(l, x, type) : x);

    if (type == HD_BOOL) {
        bool is_mask = model->flow == HD_FLOW_EXEC && !holds_booleans(operand.file) &&
                       (operand.kind == HD_IMM || operand.file == HD_FILE_UNIFORM);
        x = to_boolean(l, x, is_mask);
    } else if (x.kind == HD_IMM && type == HD_F64) {
        x = hd_pair(&l->b, hd_imm(0), hd_imm(x.value));
    } else if (x.kind == HD_IMM && (type != HD_UNTYPED || x.file != HD_FILE_PRED)) {
        x = sign_extend(l, x, type == HD_UNTYPED ? x.size : hd_type_size(type));
    } else if (type != HD_UNTYPED && holds_booleans(x.file)) {
        x = hd_mov(&l->b, HD_FILE_LANE, x);
    }

    /* On a copy, neg and abs are those of a float. */
    if (type == HD_UNTYPED)
        type = holds_booleans(x.file) ? HD_BOOL : x.size == 2 ? HD_F64 : HD_F32;
    return apply_modifiers(&l->b, x, operand, type);
}

void hd_lift_write(hd_lifter *l, hd_ref operand, hd_ref value)
{
    const hd_sim_model *model = model_of(l);
    if (operand.kind != HD_NONE && model->write)
        value = model->write(l, &operand, value);
    if (operand.kind != HD_SSA && operand.kind != HD_REG)
        return;

    if (value.kind == HD_UNDEF) {
        value = hd_undef(operand.file, operand.size);
    } else if (value.file == HD_FILE_PRED) {
        if (operand.file == HD_FILE_UNIFORM && model->flow == HD_FLOW_EXEC)
            value = hd_op(&l->b, HD_OP_BALLOT, HD_I64, value);
    } else if (holds_booleans(operand.file)) {
        value = is_not_zero(l, value);
    } else if (value.kind == HD_IMM) {
        value = sign_extend(l, value, operand.size);
    }
    hd_build(&l->b, HD_OP_WRITE, HD_NO_REFS, HD_REFS(operand, value));
}

static hd_type type_of_letter(char letter, hd_meaning meaning)
{
    switch (letter) {
    case 'f': return meaning.from;
    case 'w': return HD_I32;
    case 'd': return HD_I64;
    case 'b': return HD_BOOL;
    default: return meaning.type;
    }
}

hd_ref hd_lift_meaning(hd_lifter *l, hd_meaning meaning)
{
    const char *letters = hd_generic_ops[meaning.op].srcs;
    const char *order = meaning.order ? meaning.order : "012";
    hd_ref x[3] = {0};
    unsigned count = 0;
    for (; letters[count]; count++)
        x[count] = hd_lift_src(l, order[count] - '0', type_of_letter(letters[count], meaning));

    if (meaning.op == HD_OP_MOV)
        return x[0];
    if (meaning.op == HD_OP_CMP)
        return hd_cmp(&l->b, meaning.cond, meaning.type, x[0], x[1]);
    if (letters[0] == 'f')
        return hd_convert(&l->b, meaning.op, meaning.type, meaning.from, x[0]);
    return hd_op_n(&l->b, meaning.op, meaning.type, x, count);
}

void hd_lift_guard(hd_lifter *l, hd_ref condition)
{
    add_effect(l, HD_OP_GUARD, condition);
}

void hd_lift_go(hd_lifter *l, hd_ref condition, const uint32_t *label)
{
    add_effect(l, HD_OP_GO, condition)->mode = (uintptr_t)label;
}

uint64_t hd_lift_address(const hd_lifter *l)
{
    return translator_of(l)->machine->regions.at[HD_IMAGE_REGION].base + hd_address_of(l->I);
}

void hd_lift_branch(hd_lifter *l, hd_ref condition)
{
    if (l->I->target) {
        hd_lift_go(l, condition, &translator_of(l)->labels[l->I->target->index]);
        return;
    }
    /* Decoded code may branch out of its function. */
    hd_lift_guard(l, condition);
    hd_lift_jump_to(l, hd_imm64(&l->b, hd_lift_address(l) + l->I->offset));
}

void hd_lift_exit(hd_lifter *l, hd_ref condition)
{
    add_effect(l, HD_OP_EXIT, condition);
}

void hd_lift_jump_to(hd_lifter *l, hd_ref address)
{
    add_effect(l, HD_OP_GO_TO, address);
}

void hd_lift_gather(hd_lifter *l, hd_ref lanes)
{
    add_effect(l, HD_OP_GATHER, lanes);
}

static hd_ref add_c_code(hd_lifter *l, unsigned op, uintptr_t function, unsigned size,
                         const hd_ref *srcs, size_t count)
{
    hd_ref result = size ? hd_new_value(l->b.f, HD_FILE_LANE, size) : hd_none();
    hd_build(&l->b, op, &result, size != 0, srcs, count)->mode = function;
    return result;
}

hd_ref hd_lift_function(hd_lifter *l, hd_lane_function *function, unsigned size, const hd_ref *srcs,
                        size_t count)
{
    return add_c_code(l, HD_OP_FUNCTION, (uintptr_t)function, size, srcs, count);
}

hd_ref hd_lift_call(hd_lifter *l, hd_wave_function *function, unsigned size, const hd_ref *srcs,
                    size_t count)
{
    return add_c_code(l, HD_OP_CALL, (uintptr_t)function, size, srcs, count);
}

/* ---- Instructions that belong to no target ---- */

void hd_lift_copy(hd_lifter *l, hd_ref to, hd_ref from)
{
    if (from.kind == HD_IMM)
        from.size = to.size;
    hd_lift_write(l, to, hd_lift_read(l, from, HD_UNTYPED));
}

hd_ref hd_lift_test(hd_lifter *l, hd_ref operand)
{
    bool inverted = operand.inv;
    operand.inv = false;
    hd_ref test = is_not_zero(l, hd_lift_read(l, operand, HD_UNTYPED));
    return inverted ? hd_op(&l->b, HD_OP_NOT, HD_BOOL, test) : test;
}

/* `collect` and `split` alike: the words of the sources, in a row, become those of the results. */
static void lift_regrouping(hd_lifter *l, unsigned num_srcs)
{
    hd_ref words[2 * HD_MAX_SIZE];
    unsigned count = 0, used = 0;
    for (unsigned s = 0; s < num_srcs && count <= HD_MAX_SIZE; s++) {
        hd_ref x = hd_lift_src(l, s, HD_UNTYPED);
        hd_split(&l->b, x, words + count);
        count += x.size;
    }
    hd_foreach_dst(l->I, d) {
        unsigned size = HD_MIN(HD_MAX(l->I->dst[d].size, 1U), count - used);
        hd_lift_dst(l, d, hd_collect(&l->b, HD_FILE_LANE, words + used, size));
        used += size;
    }
}

static void copy_attributes(hd_instr *to, const hd_instr *from)
{
    to->flags = from->flags;
    to->type = from->type;
    to->from = from->from;
    to->variant = from->variant;
    to->offset = from->offset;
    hd_copy_access(to, from);
}

static void lift_generic(hd_lifter *l, unsigned num_srcs)
{
    const hd_instr *I = l->I;
    hd_ref srcs[3], result = hd_none();
    for (unsigned s = 0; s < num_srcs; s++)
        srcs[s] = hd_lift_src(l, s, HD_UNTYPED);
    if (I->num_dsts)
        result = hd_new_value(l->b.f, I->dst[0].file, I->dst[0].size);

    hd_instr *copy = hd_build(&l->b, I->op, &result, I->num_dsts, srcs, num_srcs);
    copy_attributes(copy, I);
    if (I->num_dsts)
        hd_lift_dst(l, 0, result);
}

/* A tied result starts as its source, for the lanes and the bits that the instruction leaves. */
static void copy_tied_sources(hd_lifter *l)
{
    const hd_instr *I = l->I;
    unsigned s = 0;
    hd_foreach_ssa_dst(I, d) {
        while (I->dst[d].tied && s < I->num_srcs && !I->src[s].tied)
            s++;
        if (!I->dst[d].tied || s == I->num_srcs)
            continue;
        hd_lift_copy(l, hd_plain(I->dst[d]), hd_plain(I->src[s++]));
        hd_end_instr(translator_of(l));
        hd_begin_instr(translator_of(l), I);
    }
}

bool hd_lift_instr(hd_lifter *l)
{
    const hd_instr *I = l->I;
    unsigned num_srcs = I->num_srcs;
    copy_tied_sources(l);
    if (I->flags & HD_GUARDED && num_srcs)
        hd_lift_guard(l, hd_lift_src(l, --num_srcs, HD_BOOL));

    switch (I->op) {
    case HD_OP_MOV:
    case HD_OP_PCOPY:
    case HD_OP_PRELOAD:
    case HD_OP_LANE_COPY:
        hd_foreach_dst(I, d)
            hd_lift_copy(l, I->dst[d], I->src[d]);
        return true;
    case HD_OP_COLLECT:
    case HD_OP_SPLIT: lift_regrouping(l, num_srcs); return true;
    default:
        if (I->op >= HD_OP_TARGET)
            return model_of(l)->lift(l);
        lift_generic(l, num_srcs);
        return true;
    }
}
