/* Which operands the hardware takes. The encodings allow more than works; these are the rules that
 * Mesa's compiler keeps to. */
#include "adreno.h"

enum { MAX_ALU_IMMEDIATE = 511 };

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

bool hd_ir3_immediate_fits(const hd_instr *I, hd_ir3_codec codec, uint32_t bits)
{
    switch (codec) {
    case IR3_IN_MOVE_SRC: return true;
    case IR3_IN_BYTE:
    case IR3_IN_REG_OR_IMM: return bits <= UINT8_MAX;
    case IR3_IN_THREE_IMM: return bits <= IR3_MAX_THREE_IMMEDIATE;
    case IR3_IN_ALU:
        if (hd_ir3_category_of(I) == IR3_SFU)
            return false;
        if (hd_ir3_row(I->op)->reads == IR3_FLOAT)
            return hd_ir3_find_float(bits) >= 0;
        return (int32_t)bits >= -MAX_ALU_IMMEDIATE && (int32_t)bits <= MAX_ALU_IMMEDIATE;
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
    case IR3_IN_REG_OR_CONST: return r.kind == HD_SLOT && r.value <= UINT8_MAX;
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

/* Whether operand i has the size, and is of the half or full kind, that the instruction implies. */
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

static bool takes_source(const hd_func *f, const hd_instr *I, hd_ir3_codec codec, hd_ref r)
{
    /* Half of a constant is not half of its bits, so values stay in their registers. */
    if (hd_ir3_is_half(r) && !is_register(r) && f->stage != HD_FINAL) {
        bool is_mask = r.kind == HD_IMM && I->op == IR3_AND_B && is_register(I->src[0]);
        if (!is_mask)
            return false;
    }
    return takes_kind(f, I, codec, r) && takes_modifiers(I, codec, r);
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

bool hd_ir3_takes_sources(const hd_func *f, const hd_instr *I)
{
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    const hd_ir3_place *places = format->places + format->num_dsts;
    for (unsigned s = 0; s < format->num_srcs; s++)
        if (!takes_source(f, I, places[s].codec, I->src[s]))
            return false;
    return hd_ir3_category_of(I) != IR3_ALU2 || format->num_srcs < 2 || sources_agree(f, I);
}

/* Until `adreno-scratch` any register may be named as a half, and until `adreno-finish` the group
 * ids are slots. */
static bool exists(const hd_func *f, hd_ref r)
{
    bool is_final = f->stage == HD_FINAL;
    if (r.kind == HD_SLOT)
        return r.value + r.size <= (is_final ? IR3_SLOTS : IR3_GROUP_ID_SLOT + 3);
    if (r.kind != HD_REG || r.file != HD_FILE_LANE || r.swizzle & IR3_RELATIVE)
        return true;
    return r.value < (is_final && hd_ir3_is_half(r) ? IR3_HALF_REACH : IR3_LANE_REGISTERS);
}

static bool offset_fits(const hd_ir3_format *format, int32_t offset)
{
    unsigned width = format->offset.width + format->offset.high_width;
    return format->offset.is_signed ? offset == hd_sign_extend(offset, width)
                                    : (uint32_t)offset <= hd_low_mask(width);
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
    return I->num_dsts == (I->op == IR3_SHUFFLE ? 1 + IR3_SHUFFLE_TEMPORARIES : 1) &&
           I->num_srcs == (I->op == IR3_BALLOT ? 1 : 2);
}

bool hd_ir3_is_legal(const hd_func *f, const hd_instr *I)
{
    if (I->op < HD_OP_TARGET)
        return is_legal_pseudo(I);
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    if (hd_ir3_is_macro(I->op))
        return f->stage != HD_FINAL && is_legal_macro(I);
    if (I->num_dsts != format->num_dsts || I->num_srcs < format->num_srcs ||
        !hd_ir3_has_format(f, format) || !offset_fits(format, I->offset) ||
        !hd_ir3_takes_sources(f, I))
        return false;

    bool is_relative = false;
    hd_ir3_foreach_place(format, i) {
        hd_ref r = *hd_ir3_operand(I, i);
        if ((i < I->num_dsts && !is_register(r)) || !exists(f, r) || !has_extent(I, i, r))
            return false;
        is_relative |= r.swizzle & IR3_RELATIVE;
    }
    return I->num_srcs == (unsigned)format->num_srcs + is_relative;
}
