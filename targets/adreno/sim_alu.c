/* What the ALU and the special-function unit compute. Half registers are widened, worked on in 32
 * bits, and narrowed again. */
#include "sim.h"

static hd_ref extend_sign(hd_lifter *l, hd_ref x, unsigned bits)
{
    return hd_i32(l, SBFE, x, hd_imm(0), hd_imm(bits));
}

static hd_ref low_bits(hd_lifter *l, hd_ref x, unsigned bits)
{
    return hd_i32(l, AND, x, hd_imm(hd_low_mask(bits)));
}

static hd_ref to_half(hd_lifter *l, hd_ref x)
{
    return hd_convert(&l->b, HD_OP_F2F, HD_F16, HD_F32, x);
}

static hd_ref from_half(hd_lifter *l, hd_ref x)
{
    return hd_convert(&l->b, HD_OP_F2F, HD_F32, HD_F16, x);
}

static hd_ref stepped(hd_ref r, unsigned issue)
{
    return hd_ir3_nth(r, r.swizzle & IR3_STEPS ? issue : 0);
}

/* A float constant is an f32 even where it is read as a half. */
static hd_ref read_float(hd_lifter *l, hd_ref r)
{
    if (!hd_ir3_is_half(r))
        return hd_ir3_read(l, r);
    if (r.kind != HD_IMM && r.kind != HD_SLOT)
        return from_half(l, hd_ir3_read(l, r));
    r.swizzle &= ~IR3_HALF;
    return from_half(l, to_half(l, hd_ir3_read(l, r)));
}

static hd_ref read_source(hd_lifter *l, hd_ref r, hd_ir3_reads reads)
{
    if (reads == IR3_FLOAT) {
        hd_ref x = read_float(l, r);
        x = r.abs ? hd_f32(l, FABS, x) : x;
        return r.neg ? hd_f32(l, FNEG, x) : x;
    }
    hd_ref x = hd_ir3_read(l, r);
    if (hd_ir3_is_half(r) && reads == IR3_SIGNED)
        x = extend_sign(l, x, 16);
    x = r.abs ? hd_lift_abs(l, x) : x;
    x = r.neg ? hd_i32(l, SUB, hd_imm(0), x) : x;
    return r.inv ? hd_i32(l, XOR, x, hd_imm(hd_ir3_is_half(r) ? 0xffff : UINT32_MAX)) : x;
}

static hd_ref multiply(hd_lifter *l, const hd_ref *x, unsigned bits)
{
    if (hd_ir3_row(l->I->op)->reads == IR3_SIGNED)
        return hd_i32(l, MUL, extend_sign(l, x[0], bits), extend_sign(l, x[1], bits));
    return hd_i32(l, MUL, low_bits(l, x[0], bits), low_bits(l, x[1], bits));
}

/* -1 for zero. */
static hd_ref leading_zeros(hd_lifter *l, hd_ref x)
{
    return hd_select(&l->b, hd_lift_is_set(l, x), hd_i32(l, CTLZ, x), hd_imm(UINT32_MAX));
}

/* HD_NONE where the meaning is not known. */
static hd_ref compute_own(hd_lifter *l, const hd_ref *x, bool half)
{
    hd_builder *b = &l->b;
    switch (l->I->op) {
    case IR3_MULL_U: return multiply(l, x, 16);
    case IR3_MUL_U24:
    case IR3_MUL_S24: return multiply(l, x, 24);
    case IR3_MAD_U16:
    case IR3_MAD_S16:
    case IR3_MAD_U24:
    case IR3_MAD_S24: return hd_i32(l, ADD, multiply(l, x, 24), x[2]);
    case IR3_MADSH_M16:
        return hd_i32(l, ADD, hd_i32(l, MUL, x[0], hd_i32(l, AND, x[1], hd_imm(0xffff0000))), x[2]);
    case IR3_MAD_F16:
    case IR3_MAD_F32: {
        hd_ref product = hd_f32(l, FMUL, x[0], x[1]);
        return hd_f32(l, FADD, half ? from_half(l, to_half(l, product)) : product, x[2]);
    }
    case IR3_SEL_B16:
    case IR3_SEL_B32: return hd_op(b, HD_OP_SELECT, HD_I32, hd_lift_is_set(l, x[1]), x[0], x[2]);
    case IR3_SAD_S16:
    case IR3_SAD_S32: return hd_i32(l, ADD, hd_i32(l, ADD, x[0], x[1]), x[2]);
    case IR3_SHRM: return hd_i32(l, AND, hd_i32(l, LSHR, x[1], x[0]), x[2]);
    case IR3_SHLM: return hd_i32(l, AND, hd_i32(l, SHL, x[1], x[0]), x[2]);
    case IR3_SHRG: return hd_i32(l, OR, hd_i32(l, LSHR, x[1], x[0]), x[2]);
    case IR3_SHLG: return hd_i32(l, OR, hd_i32(l, SHL, x[1], x[0]), x[2]);
    case IR3_ANDG: return hd_i32(l, OR, hd_i32(l, AND, x[1], x[0]), x[2]);
    case IR3_BFREV_B: return half ? hd_none() : hd_i32(l, BITREV, x[0]);
    case IR3_CLZ_B: return half ? hd_none() : leading_zeros(l, x[0]);
    case IR3_CLZ_S:
        return half ? hd_none()
                    : leading_zeros(l, hd_i32(l, XOR, x[0], hd_i32(l, ASHR, x[0], hd_imm(31))));
    default: return hd_none();
    }
}

static hd_ref compare(hd_lifter *l, const hd_ref *x, hd_ir3_reads reads)
{
    static const uint8_t conditions[] = {HD_LT, HD_LE, HD_GT, HD_GE, HD_EQ, HD_NE};
    hd_cond cond = conditions[hd_get_bits(l->I->mode, IR3_COND)];
    if (reads == IR3_FLOAT ? cond == HD_NE
                           : reads == IR3_UNSIGNED && cond != HD_EQ && cond != HD_NE)
        cond |= HD_U;
    return hd_cmp(&l->b, cond, reads == IR3_FLOAT ? HD_F32 : HD_I32, x[0], x[1]);
}

/* A result for a register of the destination's size. */
static hd_ref finish_result(hd_lifter *l, hd_ref value, bool half)
{
    const hd_instr *I = l->I;
    hd_ir3_reads reads = hd_ir3_row(I->op)->reads;
    if (reads != IR3_FLOAT) {
        if (half)
            value = reads == IR3_SIGNED ? extend_sign(l, value, 16) : low_bits(l, value, 16);
        return I->dst[0].file == HD_FILE_PRED ? hd_lift_is_set(l, value) : value;
    }
    if (hd_get_bits(I->mode, IR3_SATURATE))
        value = hd_lift_saturate(l, value);
    if (hd_ir3_is_half(I->dst[0]))
        return to_half(l, value);
    return half ? from_half(l, to_half(l, value)) : value;
}

static hd_ref compute(hd_lifter *l, unsigned issue)
{
    const hd_instr *I = l->I;
    const hd_ir3_op *row = hd_ir3_row(I->op);
    bool half = hd_ir3_is_half(I->src[0]), saturates = hd_get_bits(I->mode, IR3_SATURATE);
    if (row->meaning == IR3_UNKNOWN ||
        (saturates && (row->reads != IR3_FLOAT || row->meaning == HD_OP_CMP)))
        return hd_none();

    hd_ref x[3], value;
    unsigned count = row->format->num_srcs;
    for (unsigned s = 0; s < count; s++)
        x[s] = read_source(l, stepped(I->src[s], issue), row->reads);
    if (row->meaning == HD_OP_CMP) {
        value = compare(l, x, row->reads);
        return I->dst[0].file == HD_FILE_PRED ? value : hd_one_if(&l->b, value);
    }
    if (row->meaning == IR3_OWN)
        value = compute_own(l, x, half);
    else if (row->meaning == HD_OP_MOV)
        value = x[0];
    else
        value = hd_op_n(&l->b, row->meaning, row->reads == IR3_FLOAT ? HD_F32 : HD_I32, x, count);
    return value.kind == HD_NONE ? value : finish_result(l, value, half);
}

/* ---- Conversions ---- */

static bool is_float(hd_ir3_type type)
{
    return type <= IR3_F32;
}

static bool is_signed(hd_ir3_type type)
{
    return type >= IR3_S16; /* bytes too */
}

static hd_ref convert(hd_lifter *l, hd_ref source)
{
    hd_builder *b = &l->b;
    uint64_t mode = l->I->mode | hd_ir3_row(l->I->op)->format->bits;
    hd_ir3_type from = hd_get_bits(mode, IR3_FROM), to = hd_get_bits(mode, IR3_TO);
    unsigned rounding = hd_get_bits(mode, IR3_ROUND);
    hd_ref x = from == IR3_F16 && source.kind == HD_SLOT ? to_half(l, read_float(l, source))
                                                         : hd_ir3_read(l, source);
    if (from == to && l->I->op != IR3_MOVA)
        return x;

    if (from == IR3_F16)
        x = from_half(l, x);
    else if (from == IR3_S16 || from == IR3_U8)
        x = extend_sign(l, x, from == IR3_U8 ? 8 : 16);
    if (!is_float(to) && is_float(from)) {
        hd_ref whole = hd_convert(b, is_signed(to) ? HD_OP_F2S : HD_OP_F2U, HD_I32, HD_F32, x);
        return rounding == IR3_TO_ZERO ? whole : hd_none();
    }
    if (!is_float(to) || from == IR3_F16)
        return x;

    /* Mesa's programs name no rounding and expect the nearest. The compiler always names it. */
    if (rounding > IR3_TO_EVEN)
        return hd_none();
    if (is_float(from))
        return to_half(l, x);
    return hd_convert(b, is_signed(from) ? HD_OP_S2F : HD_OP_U2F, to == IR3_F16 ? HD_F16 : HD_F32,
                      HD_I32, x);
}

bool hd_ir3_lift_alu(hd_lifter *l)
{
    const hd_instr *I = l->I;
    bool moves = hd_ir3_category_of(I) == IR3_MOVES;
    for (unsigned issue = 0; issue <= hd_ir3_repeats(I); issue++) {
        hd_foreach_dst(I, d) {
            hd_ref value = moves ? convert(l, stepped(I->src[d], issue)) : compute(l, issue);
            if (value.kind == HD_NONE)
                return false;
            hd_ir3_write(l, hd_ir3_nth(I->dst[d], issue), value);
        }
    }
    return true;
}
