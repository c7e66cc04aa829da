/* Which generic instructions selection takes, and which operands the hardware does. The encodings
 * allow more than works; these are the rules that Mesa's compiler keeps to. */
#include "adreno.h"

static bool has_wide_atomics(const hd_func *f, hd_space space)
{
    return space == HD_GLOBAL && hd_ir3_is_a7xx(f);
}

static bool is_native_access(const hd_func *f, const hd_instr *I)
{
    if (I->space == HD_FLAT || I->align < HD_MIN(I->bytes, 4))
        return false;
    if (I->space == HD_PARAM)
        return I->bytes >= 4;
    return I->order == HD_PLAIN || I->bytes != 8 || I->space == HD_PRIVATE ||
           has_wide_atomics(f, I->space);
}

static bool is_native_atomic(const hd_func *f, const hd_instr *I)
{
    if (I->space != HD_GLOBAL && I->space != HD_LOCAL)
        return false;
    if (I->type == HD_I64)
        return I->op == HD_OP_CMPXCHG && has_wide_atomics(f, I->space);
    return I->type == HD_I32 && I->bytes == 4 &&
           (I->op == HD_OP_CMPXCHG || I->atomic < HD_ATOMIC_INC);
}

bool hd_ir3_is_native(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_ADD: return true; /* whole, so that addresses can be matched */
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE: return hd_ir3_index_shift(I);
    case HD_OP_FSHR: return I->src[2].kind == HD_IMM;
    case HD_OP_SUB:
    case HD_OP_MUL:
    case HD_OP_UMIN ... HD_OP_ASHR:
    case HD_OP_CTLZ ... HD_OP_CTPOP:
    case HD_OP_BITREV:
    case HD_OP_SELECT: return I->type != HD_I64;
    case HD_OP_CMP: return I->type == HD_I32 || I->type == HD_F32;
    case HD_OP_FNEG ... HD_OP_FMUL:
    case HD_OP_FMULADD:
    case HD_OP_FMIN ... HD_OP_RINT:
    case HD_OP_RCP ... HD_OP_COS: return I->type == HD_F32;
    case HD_OP_F2F: return I->type != HD_F64 && I->from != HD_F64;
    case HD_OP_S2F:
    case HD_OP_U2F: return I->type == HD_F32 && I->from == HD_I32;
    case HD_OP_F2S:
    case HD_OP_F2U: return I->type == HD_I32 && I->from == HD_F32;
    case HD_OP_LOAD:
    case HD_OP_STORE: return is_native_access(f, I);
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: return is_native_atomic(f, I);
    case HD_OP_SYSVAL: return I->sysval <= HD_GROUP_ID_Z;
    case HD_OP_FENCE ... HD_OP_TRAP:
    case HD_OP_BALLOT ... HD_OP_SHUFFLE: return true;
    default: return hd_is(f, I, HD_IS_PSEUDO);
    }
}

static bool is_register(hd_ref r)
{
    return r.kind == HD_SSA || r.kind == HD_REG || r.kind == HD_UNDEF;
}

static bool is_shared(hd_ref r)
{
    return r.kind == HD_SLOT ? r.value >= IR3_GROUP_ID_SLOT
                             : is_register(r) && r.file == HD_FILE_UNIFORM;
}

static bool is_lane(hd_ref r)
{
    return is_register(r) && r.file == HD_FILE_LANE;
}

bool hd_ir3_is_scalar(const hd_func *f, const hd_instr *I)
{
    return I->num_dsts && I->dst[0].file == HD_FILE_UNIFORM && hd_ir3_is_a7xx(f) &&
           hd_ir3_is_alu(I) && I->op != IR3_MOVMSK && !is_lane(I->src[0]);
}

bool hd_ir3_immediate_fits(const hd_instr *I, hd_ir3_codec codec, uint32_t bits)
{
    switch (codec) {
    case IR3_IN_MOVE_SRC: return true;
    case IR3_IN_BYTE:
    case IR3_IN_REG_OR_IMM: return bits <= 255;
    case IR3_IN_THREE_IMM: return bits <= 4095;
    case IR3_IN_ALU:
        if (hd_ir3_category_of(I) == IR3_SFU)
            return false;
        if (hd_ir3_row(I->op)->reads == IR3_FLOAT)
            return hd_ir3_find_float(bits) >= 0;
        return bits + 511 <= 2 * 511;
    default: return false;
    }
}

static bool takes_kind(const hd_func *f, const hd_instr *I, hd_ir3_codec codec, hd_ref r)
{
    if (r.kind == HD_IMM)
        return hd_ir3_immediate_fits(I, codec, r.value);
    if (codec == IR3_IN_PRED || codec == IR3_IN_FIXED)
        return r.kind == HD_REG && r.file >= HD_FILE_PRED;
    if (is_lane(r))
        return codec != IR3_IN_BYTE;

    bool shared = is_shared(r);
    if (!shared && r.kind != HD_SLOT)
        return false;
    switch (codec) {
    case IR3_IN_MOVE_SRC:
    case IR3_IN_THREE: return true;
    case IR3_IN_ALU: return hd_ir3_category_of(I) != IR3_SFU || (shared && is_shared(I->dst[0]));
    case IR3_IN_THREE_IMM:
    case IR3_IN_REG_OR_IMM: return shared;
    case IR3_IN_MIDDLE: return shared && hd_ir3_is_scalar(f, I);
    case IR3_IN_REG_OR_CONST: return r.kind == HD_SLOT && r.value <= 255;
    default: return shared && hd_ir3_row(I->op)->format->space == HD_NO_SPACE;
    }
}

static bool takes_modifiers(const hd_instr *I, hd_ir3_codec codec, hd_ref r)
{
    hd_ir3_reads reads = hd_ir3_row(I->op)->reads;
    if (!r.neg && !r.abs && !r.inv)
        return true;
    if (r.inv)
        return !r.neg && !r.abs && reads == IR3_BITS && r.kind != HD_IMM &&
               (codec == IR3_IN_ALU || codec == IR3_IN_PRED);
    if (codec == IR3_IN_ALU)
        return reads == IR3_FLOAT || (I->op == IR3_ABSNEG_S && r.kind != HD_IMM);
    return reads == IR3_FLOAT && !r.abs;
}

static bool has_extent(const hd_instr *I, unsigned i, hd_ref r)
{
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    hd_ir3_shape shape = format->places[i].shape;
    if (r.kind == HD_IMM && format->places[i].codec != IR3_IN_ALU)
        return r.size == 1;
    bool steps = i < I->num_dsts || r.swizzle & IR3_STEPS;
    hd_ir3_extent extent = hd_ir3_extent_of(I, format->bits | I->mode, shape, steps);
    if (shape == IR3_AS_ALU_DST || r.file > HD_FILE_UNIFORM)
        extent.half = hd_ir3_is_half(r);
    else if (shape == IR3_AS_ALU_SRC && format->full_bit)
        extent.half = hd_ir3_is_half(I->src[0]);
    if (r.swizzle & IR3_RELATIVE || (!is_register(r) && shape != IR3_AS_PAIR))
        extent.count = 1;
    unsigned size = extent.half ? (extent.count + !!(r.swizzle & IR3_HIGH) + 1) / 2 : extent.count;
    return hd_ir3_is_half(r) == extent.half && r.size == HD_MAX(size, 1U);
}

static bool is_legal_source(const hd_func *f, const hd_instr *I, unsigned i)
{
    hd_ir3_codec codec = hd_ir3_row(I->op)->format->places[i].codec;
    hd_ref r = *hd_ir3_operand(I, i);
    /* Half of a constant is not half of its bits, so values stay in their registers. */
    bool is_mask = r.kind == HD_IMM && I->op == IR3_AND_B && is_register(I->src[0]);
    if (hd_ir3_is_half(r) && !is_register(r) && !is_mask && f->stage != HD_FINAL)
        return false;
    return takes_kind(f, I, codec, r) && takes_modifiers(I, codec, r) && has_extent(I, i, r);
}

/* Category 2 has one port for constants and shared registers, and one immediate. */
static bool sources_agree(const hd_func *f, const hd_instr *I)
{
    hd_ref x = I->src[0], y = I->src[1];
    if (x.kind == y.kind && !is_register(x))
        return false;
    return is_lane(x) || is_lane(y) || x.kind == HD_IMM || y.kind == HD_IMM ||
           hd_ir3_is_scalar(f, I);
}

static bool is_legal_pseudo(const hd_instr *I)
{
    if (I->op == HD_OP_BRANCH)
        return I->src[0].kind == HD_REG && I->src[0].file == HD_FILE_PRED;
    hd_foreach_src(I, s) {
        if (hd_has_mods(I->src[s]) || (is_register(I->src[s]) && !is_lane(I->src[s])))
            return false;
    }
    return true;
}

static bool is_legal_macro(const hd_instr *I)
{
    hd_foreach_src(I, s) {
        if (!is_lane(I->src[s]) || hd_has_mods(I->src[s]))
            return false;
    }
    return I->num_dsts == (I->op == IR3_SHUFFLE ? 4 : 1) &&
           I->num_srcs == (I->op == IR3_BALLOT ? 1 : 2);
}

bool hd_ir3_is_legal(const hd_func *f, const hd_instr *I)
{
    if (I->op < HD_OP_TARGET)
        return is_legal_pseudo(I);
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    if (!format->syntax)
        return f->stage != HD_FINAL && is_legal_macro(I);
    if (I->num_dsts != format->num_dsts || (format->chip && format->chip != f->target->chip))
        return false;

    unsigned count = 0, total = I->num_dsts + I->num_srcs;
    bool is_relative = false;
    hd_ir3_foreach_place(format, i) {
        if (++count > total)
            return false;
        hd_ref r = *hd_ir3_operand(I, i);
        if (i < I->num_dsts ? !is_register(r) || !has_extent(I, i, r) : !is_legal_source(f, I, i))
            return false;
        is_relative |= r.swizzle & IR3_RELATIVE;
    }
    return total == count + is_relative &&
           (hd_ir3_category_of(I) != IR3_ALU2 || count < 3 || sources_agree(f, I));
}
