/* Selection of floating-point operations. A lone half is computed in the low lane of a v2f16
 * instruction, and two that are packed into a word are computed by one. */
#include "select.h"

#include <math.h>

enum { MAX_PACKING_DEPTH = 8 };

/* The mode for floor, ceil, trunc or rint. */
static uint64_t rounding(unsigned op)
{
    static const uint8_t modes[] = {MALI_RTN, MALI_RTP, MALI_RTZ, MALI_RTE};
    return (uint64_t)modes[op - HD_OP_FLOOR] << MALI_ROUND_AT;
}

/* Adding it changes nothing, not even the sign of a zero. */
static hd_ref minus_zero(void)
{
    return hd_neg(hd_imm(0));
}

/* ---- Sources ---- */

/* A word's low half in both lanes, from the word that it was taken out of: .h00 or .h11. */
static hd_ref low_half(const mali_selector *sel, hd_ref r)
{
    if (r.kind == HD_IMM) {
        r.value = (r.value & 0xFFFF) * 0x10001;
        return r;
    }
    hd_ref part = hd_mali_narrowed(sel, hd_plain(r), false);
    if (part.swizzle == SWZ_h0 || part.swizzle == SWZ_h1)
        r.value = part.value;
    return mali_swizzled(r, part.swizzle == SWZ_h1 ? SWZ_h11 : SWZ_h00);
}

static hd_ref half_source(const mali_selector *sel, hd_ref r)
{
    return low_half(sel, hd_fold_float_mods(sel->f, r, HD_F16));
}

/* The same where an instruction takes one half: .h0 or .h1. */
static hd_ref one_half(const mali_selector *sel, hd_ref r)
{
    r = half_source(sel, r);
    return mali_swizzled(r, r.swizzle == SWZ_h11 ? SWZ_h1 : SWZ_h0);
}

static hd_ref float_source(const mali_selector *sel, hd_ref r)
{
    return hd_fold_float_mods(sel->f, r, HD_F32);
}

/* For places that can widen a half by themselves. */
static hd_ref widening_source(const mali_selector *sel, hd_ref r)
{
    r = float_source(sel, r);
    const hd_instr *convert = def_if(sel, r, HD_OP_F2F);
    if (!convert || convert->from != HD_F16)
        return r;
    return hd_apply_mods(one_half(sel, convert->src[0]), r);
}

/* ---- Arithmetic that has a form for each width ---- */

static bool is_lanewise(const hd_instr *I)
{
    return (I->op >= HD_OP_FADD && I->op <= HD_OP_FMULADD) ||
           (I->op >= HD_OP_FMIN && I->op <= HD_OP_RINT);
}

static hd_ref emit_lanewise(mali_selector *sel, hd_ref dst, const hd_instr *I, const hd_ref *x,
                            uint64_t clamp)
{
    bool half = I->type == HD_F16;
    unsigned add = half ? MALI_FADD_V2F16 : MALI_FADD_F32,
             fma = half ? MALI_FMA_V2F16 : MALI_FMA_F32;

    switch (I->op) {
    case HD_OP_FADD:
        if (!half && !clamp && x[1].kind == HD_IMM && !hd_has_mods(x[0]) && !hd_has_mods(x[1]))
            return emit_to(sel, dst, MALI_FADD_IMM_F32, 0, x[0], x[1]);
        return emit_to(sel, dst, add, clamp, x[0], x[1]);
    case HD_OP_FSUB: return emit_to(sel, dst, add, clamp, x[0], hd_neg(x[1]));
    case HD_OP_FMUL: return emit_to(sel, dst, fma, clamp, x[0], x[1], minus_zero());
    case HD_OP_FMA:
    case HD_OP_FMULADD: return emit_to(sel, dst, fma, clamp, x[0], x[1], x[2]);
    case HD_OP_FMIN:
        return emit_to(sel, dst, half ? MALI_FMIN_V2F16 : MALI_FMIN_F32, clamp, x[0], x[1]);
    case HD_OP_FMAX:
        return emit_to(sel, dst, half ? MALI_FMAX_V2F16 : MALI_FMAX_F32, clamp, x[0], x[1]);
    default:
        return emit_to(sel, dst, half ? MALI_FROUND_V2F16 : MALI_FROUND_F32, rounding(I->op), x[0]);
    }
}

static void select_lanewise(mali_selector *sel, hd_ref dst, const hd_instr *I, uint64_t clamp)
{
    hd_ref x[3];
    hd_foreach_src(I, s)
        x[s] = I->type == HD_F16 ? half_source(sel, I->src[s]) : widening_source(sel, I->src[s]);
    emit_lanewise(sel, dst, I, x, clamp);
}

/* The hardware clamps as min(max(x, low), high) does, NaN and -0 included. */
static bool select_clamp(mali_selector *sel, const hd_instr *I)
{
    const hd_instr *max = I;
    unsigned clamp = MALI_CLAMP_0_INF;

    if (I->type != HD_F32)
        return false;
    if (I->op == HD_OP_FMIN && hd_same(I->src[1], hd_imm_f32(1))) {
        max = foldable(sel, I->src[0], HD_OP_FMAX);
        clamp = max && hd_same(max->src[1], hd_imm_f32(-1)) ? MALI_CLAMP_M1_1 : MALI_CLAMP_0_1;
    }
    if (!max || max->op != HD_OP_FMAX || (clamp != MALI_CLAMP_M1_1 && !hd_is_imm(max->src[1], 0)))
        return false;

    const hd_instr *def = hd_def(sel->f, max->src[0]);
    uint64_t mode = (uint64_t)clamp << MALI_CLAMP_AT;
    if (def && is_lanewise(def) && def->op < HD_OP_FLOOR && def->type == HD_F32 &&
        foldable(sel, max->src[0], def->op))
        select_lanewise(sel, I->dst[0], def, mode);
    else
        emit_to(sel, I->dst[0], MALI_FADD_F32, mode, widening_source(sel, max->src[0]),
                minus_zero());
    return true;
}

/* ---- Packed halves ---- */

/* What computes the low half of `part`, if a 16-bit lane can and nothing else reads it. */
static const hd_instr *lane_operation(const mali_selector *sel, hd_ref part)
{
    const hd_instr *def = part.swizzle == SWZ_h00 ? hd_def(sel->f, part) : NULL;
    if (!def || !foldable(sel, hd_plain(part), def->op))
        return NULL;
    if (def->type == HD_I32)
        return def->op >= HD_OP_ADD && def->op <= HD_OP_MUL ? def : NULL;
    return def->type == HD_F16 && (is_lanewise(def) || def->op == HD_OP_F2F) ? def : NULL;
}

static hd_ref packed(mali_selector *sel, hd_ref low, hd_ref high, bool takes_signs, unsigned depth);

static hd_ref emit_twins(mali_selector *sel, const hd_instr *low, const hd_instr *high,
                         unsigned depth)
{
    static const uint16_t integer_ops[] = {MALI_IADD_V2U16, MALI_ISUB_V2U16, MALI_IMUL_V2I16};
    hd_ref srcs[3] = {0};

    if (low->op == HD_OP_F2F)
        return emit(sel, MALI_V2F32_TO_V2F16, 0, float_source(sel, low->src[0]),
                    float_source(sel, high->src[0]));
    hd_foreach_src(low, s)
        srcs[s] = packed(sel, low->src[s], high->src[s], low->type == HD_F16, depth + 1);
    if (low->type == HD_F16)
        return emit_lanewise(sel, hd_none(), low, srcs, 0);
    return emit(sel, integer_ops[low->op - HD_OP_ADD], 0, srcs[0], srcs[1]);
}

/* A source whose two lanes are the low halves of these words. */
static hd_ref packed(mali_selector *sel, hd_ref low, hd_ref high, bool takes_signs, unsigned depth)
{
    hd_ref x = half_source(sel, low), y = half_source(sel, high), both;

    if (!takes_signs || x.neg != y.neg || x.abs != y.abs) {
        x = low_half(sel, low);
        y = low_half(sel, high);
    }
    const hd_instr *first = lane_operation(sel, x), *second = lane_operation(sel, y);

    if (x.kind == HD_IMM && y.kind == HD_IMM) {
        both = hd_imm((x.value & 0xFFFF) | y.value << 16);
    } else if (hd_same(hd_plain(x), hd_plain(y))) {
        unsigned if_different = x.swizzle == SWZ_h11 ? SWZ_h10 : SWZ_PLAIN;
        both = mali_swizzled(hd_plain(x), x.swizzle == y.swizzle ? x.swizzle : if_different);
    } else if (first && second && first->op == second->op && depth < MAX_PACKING_DEPTH) {
        both = emit_twins(sel, first, second, depth);
    } else {
        both = emit(sel, MALI_MKVEC_V2I16, 0, mali_swizzled(hd_plain(x), x.swizzle),
                    mali_swizzled(hd_plain(y), y.swizzle));
    }
    return hd_apply_mods(both, mali_swizzled(x, SWZ_PLAIN));
}

bool hd_mali_select_packed(mali_selector *sel, const hd_instr *I)
{
    for (unsigned s = 0; s < 2 && I->op == HD_OP_OR && I->type == HD_I32; s++) {
        const hd_instr *shift = foldable(sel, I->src[s], HD_OP_SHL);
        unsigned part = hd_mali_narrowed(sel, I->src[!s], false).swizzle;
        if (!shift || !hd_is_imm(shift->src[1], 16) || (part != SWZ_h0 && part != SWZ_h1))
            continue;

        hd_ref both = packed(sel, I->src[!s], shift->src[0], false, 0);
        if (both.swizzle)
            emit_to(sel, I->dst[0], MALI_IADD_V2U16, 0, both, hd_imm(0));
        else
            emit_mov(sel, I->dst[0], both);
        return true;
    }
    return false;
}

/* ---- Conversions ---- */

static void select_from_integer(mali_selector *sel, const hd_instr *I)
{
    bool is_signed = I->op == HD_OP_S2F;
    hd_ref dst = I->type == HD_F32 ? I->dst[0] : hd_none();
    hd_ref x = hd_mali_narrowed(sel, I->src[0], is_signed);

    if (!x.swizzle && is_signed && hd_mali_narrowed(sel, x, false).swizzle) {
        x = hd_mali_narrowed(sel, x, false);
        is_signed = false;
    }
    if (x.swizzle == SWZ_h0 || x.swizzle == SWZ_h1)
        x = emit_to(sel, dst, is_signed ? MALI_S16_TO_F32 : MALI_U16_TO_F32, 0,
                    mali_swizzled(x, x.swizzle == SWZ_h0 ? SWZ_h00 : SWZ_h11));
    else if (x.swizzle)
        x = emit_to(sel, dst, is_signed ? MALI_S8_TO_F32 : MALI_U8_TO_F32, 0, x);
    else
        x = emit_to(sel, dst, is_signed ? MALI_S32_TO_F32 : MALI_U32_TO_F32, 0, x);

    /* An integer that f32 has to round is far beyond f16, so nothing is rounded twice. */
    if (I->type == HD_F16)
        emit_to(sel, I->dst[0], MALI_V2F32_TO_V2F16, 0, x, x);
}

static void select_to_integer(mali_selector *sel, const hd_instr *I)
{
    bool is_signed = I->op == HD_OP_F2S;
    const hd_instr *def = hd_def(sel->f, I->src[0]);
    bool rounded = def && def->op >= HD_OP_FLOOR && def->op <= HD_OP_RINT && def->type == I->from;
    uint64_t mode = rounding(rounded ? def->op : HD_OP_TRUNC);
    hd_ref x = rounded ? def->src[0] : I->src[0];

    if (I->from == HD_F16)
        emit_to(sel, I->dst[0], is_signed ? MALI_F16_TO_S32 : MALI_F16_TO_U32, mode,
                half_source(sel, x));
    else
        emit_to(sel, I->dst[0], is_signed ? MALI_F32_TO_S32 : MALI_F32_TO_U32, mode,
                float_source(sel, x));
}

static void select_resize(mali_selector *sel, const hd_instr *I)
{
    if (I->type == I->from) {
        emit_mov(sel, I->dst[0], I->src[0]);
    } else if (I->type == HD_F32) {
        emit_to(sel, I->dst[0], MALI_F16_TO_F32, 0, one_half(sel, I->src[0]));
    } else {
        hd_ref x = float_source(sel, I->src[0]);
        emit_to(sel, I->dst[0], MALI_V2F32_TO_V2F16, 0, x, x);
    }
}

/* ---- Special functions ---- */

/* x * 2^24, together with the product that made x. */
static hd_ref scaled_exponent(mali_selector *sel, hd_ref x)
{
    const hd_instr *product = foldable(sel, x, HD_OP_FMUL);
    float factor = 1;

    if (product && product->type == HD_F32 && product->src[1].kind != HD_IMM)
        return emit(sel, MALI_FMA_RSCALE_F32, 0, float_source(sel, product->src[0]),
                    float_source(sel, product->src[1]), minus_zero(), hd_imm(24));
    if (product && product->type == HD_F32) {
        factor = hd_as_f32(product->src[1].value);
        if (isfinite(factor * 0x1p24F))
            x = float_source(sel, product->src[0]);
        else
            factor = 1;
    }
    return emit(sel, MALI_FMA_F32, 0, x, hd_imm_f32(factor * 0x1p24F), minus_zero());
}

/* FEXP takes 8:24 fixed point, and the same as a float for the special cases. */
static void select_exp2(mali_selector *sel, hd_ref dst, hd_ref x)
{
    hd_ref scaled = scaled_exponent(sel, x);
    emit_to(sel, dst, MALI_FEXP_F32, 0, emit(sel, MALI_F32_TO_S32, 0, scaled), scaled);
}

/* With x = m * 2^e: log2(m) / (m - 1) * (m - 1) + e. */
static void select_log2(mali_selector *sel, hd_ref dst, hd_ref x)
{
    hd_ref e = emit(sel, MALI_S32_TO_F32, 0, emit(sel, MALI_FREXPE_F32, MALI_FREXP_LOG, x));
    hd_ref m_less_1 = emit(sel, MALI_FADD_LSCALE_F32, 0, hd_imm_f32(-1), x);
    emit_to(sel, dst, MALI_FMA_F32, 0, emit(sel, MALI_FLOGD_F32, 0, x), m_less_1, e);
}

/* The tables give sine and cosine at the nearest multiple a of pi / 32, whose number the bias
 * leaves in the low bits. Taylor's series goes on from there: with f the function and g its
 * derivative, f(a + e) = f + e * (g - e / 2 * (f + g * e / 3)), which is off by less than 2^-21. */
static void select_sine(mali_selector *sel, hd_ref dst, hd_ref x, bool cosine)
{
    const float bias = 0x1.8p19F, quarter_turn = (float)M_PI_2;
    hd_ref index = emit(sel, MALI_FMA_F32, 0, x, hd_imm_f32((float)M_2_PI), hd_imm_f32(bias));
    hd_ref quarters = emit(sel, MALI_FADD_IMM_F32, 0, index, hd_imm_f32(-bias));
    hd_ref e = emit(sel, MALI_FMA_F32, 0, quarters, hd_imm_f32(-quarter_turn), x);
    e = emit(sel, MALI_FMA_F32, 0, quarters, hd_imm_f32((float)(quarter_turn - M_PI_2)), e);

    hd_ref sin_a = emit(sel, MALI_FSIN_TABLE_U6, 0, index),
           cos_a = emit(sel, MALI_FCOS_TABLE_U6, 0, index);
    hd_ref f = cosine ? cos_a : sin_a, g = cosine ? hd_neg(sin_a) : cos_a;
    hd_ref third = emit(sel, MALI_FMA_F32, 0, e, hd_imm_f32(1.0F / 3), minus_zero());
    hd_ref half = emit(sel, MALI_FMA_F32, 0, e, hd_imm_f32(-0.5F), minus_zero());
    hd_ref series = emit(sel, MALI_FMA_F32, 0, half, emit(sel, MALI_FMA_F32, 0, g, third, f), g);

    /* Beyond 400,000 radians the index is lost, but the result stays within -1 to 1. The clamp
     * would swallow a NaN, so x * 0 brings it back. */
    hd_ref result =
        emit(sel, MALI_FMA_F32, (uint64_t)MALI_CLAMP_M1_1 << MALI_CLAMP_AT, e, series, f);
    emit_to(sel, dst, MALI_FMA_F32, 0, x, hd_imm(0), result);
}

/* Logic, because arithmetic may change a NaN. */
static void select_sign(mali_selector *sel, const hd_instr *I)
{
    uint32_t sign = I->type == HD_F16 ? 0x8000 : 0x80000000;
    bool negates = I->op == HD_OP_FNEG;
    emit_to(sel, I->dst[0], negates ? MALI_LSHIFT_XOR_I32 : MALI_LSHIFT_AND_I32, 0, I->src[0],
            as_count(hd_imm(0)), hd_imm(negates ? sign : ~sign));
}

void hd_mali_select_float(mali_selector *sel, const hd_instr *I)
{
    hd_ref dst = I->dst[0], x = I->src[0];

    switch (I->op) {
    case HD_OP_FNEG:
    case HD_OP_FABS: select_sign(sel, I); break;
    case HD_OP_LDEXP: emit_to(sel, dst, MALI_LDEXP_F32, 0, float_source(sel, x), I->src[1]); break;
    case HD_OP_F2F: select_resize(sel, I); break;
    case HD_OP_S2F:
    case HD_OP_U2F: select_from_integer(sel, I); break;
    case HD_OP_F2S:
    case HD_OP_F2U: select_to_integer(sel, I); break;
    case HD_OP_RCP: emit_to(sel, dst, MALI_FRCP_F32, 0, float_source(sel, x)); break;
    case HD_OP_RSQ: emit_to(sel, dst, MALI_FRSQ_F32, 0, float_source(sel, x)); break;
    case HD_OP_SQRT:
        emit_to(sel, dst, MALI_FRCP_F32, 0, emit(sel, MALI_FRSQ_F32, 0, float_source(sel, x)));
        break;
    case HD_OP_EXP2: select_exp2(sel, dst, float_source(sel, x)); break;
    case HD_OP_LOG2: select_log2(sel, dst, x); break;
    case HD_OP_SIN:
    case HD_OP_COS: select_sine(sel, dst, float_source(sel, x), I->op == HD_OP_COS); break;
    default:
        if (!select_clamp(sel, I))
            select_lanewise(sel, dst, I, 0);
        break;
    }
}
