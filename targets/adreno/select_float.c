/* Floats and conversions. */
#include "select.h"

static hd_ref modified(const selector *sel, hd_ref r)
{
    return hd_fold_float_mods(sel->f, r, HD_F32);
}

/* Category 3 can negate, but has no abs. */
static hd_ref signed_only(const selector *sel, hd_ref r)
{
    hd_ref folded = modified(sel, r);
    return folded.abs ? r : folded;
}

static void emit_mad(selector *sel, hd_ref dst, hd_ref x, hd_ref y, hd_ref z)
{
    emit(sel, IR3_MAD_F32, 0, dst, signed_only(sel, x), signed_only(sel, y), signed_only(sel, z));
}

/* mad.f32 rounds its product, so it may stand for any fmul and fadd, whatever their flags. */
static void select_add(selector *sel, const hd_instr *I)
{
    hd_ref x[2] = {I->src[0], I->op == HD_OP_FSUB ? hd_neg(I->src[1]) : I->src[1]};
    for (int i = 0; i < 2; i++) {
        const hd_instr *mul = hd_foldable(&sel->base, hd_plain(x[i]), HD_OP_FMUL);
        if (mul && !modified(sel, mul->src[0]).abs && !modified(sel, mul->src[1]).abs &&
            !modified(sel, x[!i]).abs) {
            emit_mad(sel, I->dst[0], hd_apply_mods(mul->src[0], x[i]), mul->src[1], x[!i]);
            return;
        }
    }
    emit(sel, IR3_ADD_F, 0, I->dst[0], modified(sel, x[0]), modified(sel, x[1]));
}

/* The hardware wants -pi to pi. A turn is taken off in two parts, the first so short that its
 * multiples are exact. */
static hd_ref reduce_angle(selector *sel, hd_ref x)
{
    hd_ref turns = compute(sel, IR3_MUL_F, modified(sel, x), hd_imm_f32(0.159154943f));
    turns = compute(sel, IR3_RNDNE_F, turns);
    x = compute(sel, IR3_MAD_F32, hd_imm_f32(-6.28125f), turns, signed_only(sel, x));
    return compute(sel, IR3_MAD_F32, hd_imm_f32(-0.00193530718f), turns, x);
}

/* The rounding field of cov means "towards zero" when it is left out. */
static void convert(selector *sel, const hd_instr *I, hd_ir3_type from, hd_ir3_type to)
{
    bool rounds = to <= IR3_F32 && from != IR3_F16;
    uint64_t mode = hd_ir3_conversion(from, to) | hd_put_bits(rounds ? IR3_TO_EVEN : 0, IR3_ROUND);
    emit(sel, IR3_COV, mode, to == IR3_F16 ? hd_ir3_half(I->dst[0]) : I->dst[0],
         from == IR3_F16 ? hd_ir3_half(I->src[0]) : I->src[0]);
}

void hd_ir3_select_float(selector *sel, const hd_instr *I)
{
    static const uint16_t direct[HD_OP_TARGET] = {
        [HD_OP_FMUL] = IR3_MUL_F,    [HD_OP_FMIN] = IR3_MIN_F,  [HD_OP_FMAX] = IR3_MAX_F,
        [HD_OP_FLOOR] = IR3_FLOOR_F, [HD_OP_CEIL] = IR3_CEIL_F, [HD_OP_TRUNC] = IR3_TRUNC_F,
        [HD_OP_RINT] = IR3_RNDNE_F,  [HD_OP_RCP] = IR3_RCP,     [HD_OP_RSQ] = IR3_RSQ,
        [HD_OP_SQRT] = IR3_SQRT,     [HD_OP_EXP2] = IR3_EXP2,   [HD_OP_LOG2] = IR3_LOG2,
    };
    hd_ref x[2];
    switch (I->op) {
    /* absneg.f would flush a denormal. */
    case HD_OP_FNEG: emit(sel, IR3_XOR_B, 0, I->dst[0], I->src[0], hd_imm(1U << 31)); break;
    case HD_OP_FABS: emit(sel, IR3_AND_B, 0, I->dst[0], I->src[0], hd_imm(INT32_MAX)); break;
    case HD_OP_FADD:
    case HD_OP_FSUB: select_add(sel, I); break;
    case HD_OP_FMULADD: emit_mad(sel, I->dst[0], I->src[0], I->src[1], I->src[2]); break;
    case HD_OP_SIN: emit(sel, IR3_SIN, 0, I->dst[0], reduce_angle(sel, I->src[0])); break;
    case HD_OP_COS: emit(sel, IR3_COS, 0, I->dst[0], reduce_angle(sel, I->src[0])); break;
    case HD_OP_S2F: convert(sel, I, IR3_S32, IR3_F32); break;
    case HD_OP_U2F: convert(sel, I, IR3_U32, IR3_F32); break;
    case HD_OP_F2S: convert(sel, I, IR3_F32, IR3_S32); break;
    case HD_OP_F2U: convert(sel, I, IR3_F32, IR3_U32); break;
    case HD_OP_F2F:
        convert(sel, I, I->from == HD_F16 ? IR3_F16 : IR3_F32,
                I->type == HD_F16 ? IR3_F16 : IR3_F32);
        break;
    default:
        hd_foreach_src(I, s)
            x[s] = modified(sel, I->src[s]);
        hd_ir3_emit_n(sel, direct[I->op], 0, I->dst[0], x, I->num_srcs);
    }
}
