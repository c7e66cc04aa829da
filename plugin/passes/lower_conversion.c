/* Conversions with i64 by way of its words, and with f16 by way of f32. */
#include "lower.h"

static hd_ref negate_if(hd_builder *b, hd_ref negative, hd_ref x)
{
    return hd_select(b, negative, hd_op(b, HD_OP_SUB, HD_I64, hd_imm64(b, 0), x), x);
}

/* The top 32 bits from the leading one on, with the last set if any below it is, round as the
 * whole would. */
static hd_ref unsigned_long_to_f32(hd_builder *b, hd_ref x)
{
    hd_ref words[2], zeros = hd_op(b, HD_OP_CTLZ, HD_I32, hd_word(b, x, 1));
    hd_split(b, hd_op(b, HD_OP_SHL, HD_I64, x, zeros), words);
    hd_ref top =
        hd_convert(b, HD_OP_U2F, HD_F32, HD_I32, INT(OR, words[1], IMM(UMIN, words[0], 1)));
    return hd_op(b, HD_OP_FMUL, HD_F32, top,
                 hd_power_of_two(b, HD_F32, INT(SUB, hd_imm(32), zeros)));
}

static hd_ref long_to_float(hd_builder *b, unsigned op, hd_type type, hd_ref x)
{
    hd_ref words[2];
    hd_split(b, x, words);
    if (type == HD_F64) {
        hd_ref low = hd_convert(b, HD_OP_U2F, type, HD_I32, words[0]);
        hd_ref high = hd_convert(b, op, type, HD_I32, words[1]);
        return OP(FMULADD, high, FLOAT(0x1p32), low);
    }
    if (op == HD_OP_U2F)
        return unsigned_long_to_f32(b, x);
    hd_ref size = unsigned_long_to_f32(b, negate_if(b, hd_test_imm(b, HD_LT, words[1], 0), x));
    return hd_copysign(b, HD_F32, size, words[1]);
}

static hd_ref float_to_long(hd_builder *b, unsigned op, hd_type type, hd_ref x)
{
    hd_ref size = op == HD_OP_F2S ? OP(FABS, x) : x;
    hd_ref high = OP(TRUNC, OP(FMUL, size, FLOAT(0x1p-32)));
    hd_ref low = hd_convert(b, HD_OP_F2U, HD_I32, type, OP(FMULADD, high, FLOAT(-0x1p32), size));
    hd_ref whole = hd_pair(b, low, hd_convert(b, HD_OP_F2U, HD_I32, type, high));
    return op == HD_OP_F2S ? negate_if(b, CMP(LT, x, FLOAT(0)), whole) : whole;
}

/* An integer that an f32 cannot hold exactly is beyond the range of an f16. */
hd_ref hd_lower_conversion(hd_builder *b, const hd_instr *I)
{
    hd_ref x = I->src[0];
    if (I->op == HD_OP_F2F && (I->type == HD_F32 || I->from == HD_F32))
        return hd_none();
    if (I->from == HD_F16)
        return hd_convert(b, I->op, I->type, HD_F32, hd_convert(b, HD_OP_F2F, HD_F32, HD_F16, x));
    if (I->type == HD_F16) {
        x = I->from == HD_F64 ? hd_narrow_to_odd(b, x) : hd_convert(b, I->op, HD_F32, I->from, x);
        return hd_convert(b, HD_OP_F2F, HD_F16, HD_F32, x);
    }
    if (I->from == HD_I64)
        return long_to_float(b, I->op, I->type, x);
    return I->type == HD_I64 ? float_to_long(b, I->op, I->from, x) : hd_none();
}
