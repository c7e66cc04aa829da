/* Identities of floats. Each holds for zeros of both signs, infinities, NaNs and denormals, or asks
 * for the flag that excuses them. */
#include "fold.h"

#include "heddle/expand.h"

static uint64_t sign_of(hd_type type)
{
    return (uint64_t)1 << (8 * hd_type_bytes(type) - 1);
}

static bool flushes_denormals(const hd_folder *fo)
{
    return fo->f->target && fo->f->target->flushes_denormals;
}

/* The bits of source s, without the undefined half of an f16. */
static bool constant_of(const hd_folder *fo, const hd_instr *I, unsigned s, uint64_t *bits)
{
    if (!hd_constant(fo->f, I->src[s], bits))
        return false;
    *bits &= 2 * sign_of(I->type) - 1;
    return true;
}

/* Whether source s is 1 or -1. */
static bool is_unit(const hd_folder *fo, const hd_instr *I, unsigned s, bool *is_negative)
{
    uint64_t c, sign = sign_of(I->type);
    if (!constant_of(fo, I, s, &c))
        return false;
    *is_negative = c & sign;
    return (c & ~sign) == hd_float_bits(I->type, 1);
}

/* Whether source s is the zero that changes nothing: -0 if it is added, +0 if it is subtracted. */
static bool is_neutral_zero(const hd_folder *fo, const hd_instr *I, unsigned s, bool is_subtracted)
{
    uint64_t c, sign = sign_of(I->type);
    if (!constant_of(fo, I, s, &c) || c & ~sign)
        return false;
    return I->flags & HD_NSZ || c == (is_subtracted ? 0 : sign);
}

static hd_ref negation(hd_folder *fo, const hd_instr *I, hd_ref x)
{
    return hd_op(&fo->b, HD_OP_FNEG, I->type, x);
}

/* Arithmetic that leaves its source as it is, unless the target flushes it on the way. */
static hd_ref fold_neutral(hd_folder *fo, const hd_instr *I)
{
    bool is_negative;
    if (flushes_denormals(fo))
        return hd_none();

    if (I->op == HD_OP_FMUL) {
        if (is_unit(fo, I, 1, &is_negative))
            return is_negative ? negation(fo, I, I->src[0]) : I->src[0];
    } else if (is_neutral_zero(fo, I, 1, I->op == HD_OP_FSUB)) {
        return I->src[0];
    } else if (I->op == HD_OP_FSUB && is_neutral_zero(fo, I, 0, false)) {
        return negation(fo, I, I->src[1]);
    }
    return hd_none();
}

static bool is_product_zero(const hd_folder *fo, const hd_instr *I)
{
    uint64_t c;
    return (I->flags & HD_NNAN) && (I->flags & HD_NSZ) && constant_of(fo, I, 1, &c) &&
           !(c & ~sign_of(I->type));
}

static hd_ref fold_fma(hd_folder *fo, const hd_instr *I)
{
    bool is_negative;
    if (is_unit(fo, I, 1, &is_negative))
        return hd_op(&fo->b, is_negative ? HD_OP_FSUB : HD_OP_FADD, I->type, I->src[2], I->src[0]);
    if (is_neutral_zero(fo, I, 2, false))
        return hd_op(&fo->b, HD_OP_FMUL, I->type, I->src[0], I->src[1]);
    return hd_none();
}

/* Multiplying by a reciprocal is exact for a power of two, while both are normal. Otherwise it is
 * within the 2.5 ulp of HD_LOOSE, and HD_ARCP asks for it. */
static hd_ref fold_division(hd_folder *fo, const hd_instr *I)
{
    hd_float_format format = hd_format_of(I->type);
    uint64_t c;
    if (!constant_of(fo, I, 1, &c))
        return hd_none();
    uint64_t top = hd_low_mask(format.exponent_bits), exponent = c >> format.fraction_bits & top;
    bool is_exact = !(c & hd_low_mask(format.fraction_bits));
    bool both_are_normal = exponent > 0 && exponent < top - 2;
    if (!both_are_normal || !(is_exact || I->flags & (HD_ARCP | HD_LOOSE)))
        return hd_none();

    hd_ref one = hd_float(&fo->b, I->type, 1);
    hd_ref reciprocal = hd_op(&fo->b, HD_OP_FDIV, I->type, one, I->src[1]);
    return hd_op(&fo->b, HD_OP_FMUL, I->type, I->src[0], reciprocal);
}

static hd_ref fold_sign(hd_folder *fo, const hd_instr *I)
{
    const hd_instr *def = hd_def(fo->f, I->src[0]);
    if (!def || def->type != I->type)
        return hd_none();
    if (def->op == HD_OP_FNEG)
        return I->op == HD_OP_FNEG ? def->src[0] : hd_op(&fo->b, HD_OP_FABS, I->type, def->src[0]);
    return def->op == HD_OP_FABS && I->op == HD_OP_FABS ? I->src[0] : hd_none();
}

/* A value that was widened has lost nothing. */
static hd_ref fold_conversion(hd_folder *fo, const hd_instr *I)
{
    const hd_instr *def = hd_def_if(fo->f, I->src[0], HD_OP_F2F);
    bool was_widened = def && def->type == I->from && def->from <= def->type;
    return was_widened && def->from == I->type && !flushes_denormals(fo) ? def->src[0] : hd_none();
}

/* A 64-bit integer that is an extended word converts as that word. */
static hd_ref fold_integer_source(hd_folder *fo, const hd_instr *I)
{
    if (I->from != HD_I64)
        return hd_none();
    hd_known k = hd_bits(fo, I->src[0]);
    bool is_signed = hd_greatest(k) > UINT32_MAX;
    if (is_signed && (I->op == HD_OP_U2F || k.sign_bits < 32))
        return hd_none();
    hd_ref word = hd_word(&fo->b, I->src[0], 0);
    return hd_convert(&fo->b, is_signed ? HD_OP_S2F : HD_OP_U2F, I->type, HD_I32, word);
}

hd_ref hd_fold_float(hd_folder *fo, const hd_instr *I)
{
    fo->b.flags = I->flags;
    switch (I->op) {
    case HD_OP_FNEG:
    case HD_OP_FABS: return fold_sign(fo, I);
    case HD_OP_FADD:
    case HD_OP_FSUB: return fold_neutral(fo, I);
    case HD_OP_FMUL: return is_product_zero(fo, I) ? I->src[1] : fold_neutral(fo, I);
    case HD_OP_FMA:
    case HD_OP_FMULADD: return fold_fma(fo, I);
    case HD_OP_FDIV: return fold_division(fo, I);
    case HD_OP_F2F: return fold_conversion(fo, I);
    case HD_OP_S2F:
    case HD_OP_U2F: return fold_integer_source(fo, I);
    default: return hd_none();
    }
}
