/* Floats. Signs become source modifiers, and a clamp to 0..1 becomes .SAT. */
#include "select.h"

#include <math.h>

hd_ref hd_nv_float(hd_selector *sel, hd_ref r, hd_type type)
{
    r = hd_fold_float_mods(sel->b.f, r, type);
    if (r.kind != HD_IMM || type != HD_F32)
        return r;
    return hd_imm((r.abs ? r.value & INT32_MAX : r.value) ^ (uint32_t)r.neg << 31);
}

/* Readies the sources of an instruction whose first two commute; returns whether it exchanged them.
 * One later source may be an immediate, which for a double is its high word. */
static bool arrange_sources(hd_selector *sel, hd_type type, hd_ref *srcs, unsigned count)
{
    uint64_t bits;
    for (unsigned s = 0; s < count; s++)
        srcs[s] = hd_nv_float(sel, srcs[s], type);
    bool swapped =
        count > 1 && (hd_nv_is_constant(sel, srcs[0]) ||
                      (type == HD_F64 && hd_constant(sel->b.f, hd_plain(srcs[0]), &bits)));
    if (swapped) {
        hd_ref first = srcs[0];
        srcs[0] = srcs[1];
        srcs[1] = first;
    }
    for (unsigned s = count - 1; s > 0 && type == HD_F64; s--) {
        /* The high word has its sign where an f32 has. */
        if (hd_constant(sel->b.f, hd_plain(srcs[s]), &bits) && !(uint32_t)bits) {
            srcs[s] = hd_nv_float(sel, hd_apply_mods(hd_imm(bits >> 32), srcs[s]), HD_F32);
            break;
        }
    }
    return swapped;
}

void hd_nv_emit_float_test(hd_selector *sel, const hd_instr *cmp, hd_ref dst, unsigned combine,
                           hd_ref other)
{
    hd_ref srcs[] = {cmp->src[0], cmp->src[1], other};
    unsigned cond = arrange_sources(sel, cmp->type, srcs, 2) ? hd_swap_cond(cmp->cond) : cmp->cond;
    unsigned op = cmp->type == HD_F32 ? NV_FSETP : cmp->type == HD_F64 ? NV_DSETP : NV_HSETP2;
    hd_nv_emit_n(sel, op,
                 cond << NV_TEST | combine << (op == NV_HSETP2 ? NV_HALF_COMBINE : NV_COMBINE), dst,
                 srcs, 3);
}

static bool is_arithmetic(const hd_instr *I)
{
    return I->op >= HD_OP_FADD && I->op <= HD_OP_FMULADD;
}

static void emit_arithmetic(hd_selector *sel, const hd_instr *I, uint64_t mode, hd_ref dst)
{
    static const uint16_t ops[][3] = {
        {NV_HADD2, NV_HMUL2, NV_HFMA2}, {NV_FADD, NV_FMUL, NV_FFMA}, {NV_DADD, NV_DMUL, NV_DFMA}};
    enum { SUM, PRODUCT, FUSED };
    unsigned kind = I->num_srcs == 3 ? FUSED : I->op == HD_OP_FMUL ? PRODUCT : SUM;
    hd_ref srcs[] = {I->src[0], I->op == HD_OP_FSUB ? hd_neg(I->src[1]) : I->src[1],
                     I->src[I->num_srcs - 1]};
    arrange_sources(sel, I->type, srcs, I->num_srcs);
    hd_nv_emit_n(sel, ops[I->type - HD_F16][kind], mode, dst, srcs, I->num_srcs);
}

/* .SAT turns a NaN into 0, as taking the maximum first does. */
static bool saturate(hd_selector *sel, const hd_instr *I)
{
    bool min_last = I->op == HD_OP_FMIN;
    const hd_instr *inner = hd_foldable(sel, I->src[0], min_last ? HD_OP_FMAX : HD_OP_FMIN);
    if (!inner || !(min_last || inner->flags & HD_NNAN))
        return false;
    const hd_instr *max = min_last ? inner : I, *min = min_last ? I : inner;
    if (!hd_is_imm(max->src[1], 0) || !hd_same(min->src[1], hd_imm_f32(1)))
        return false;

    hd_ref x = inner->src[0];
    const hd_instr *def = hd_def(sel->b.f, x);
    if (def && def->type == HD_F32 && is_arithmetic(def) && hd_foldable(sel, x, def->op))
        emit_arithmetic(sel, def, NV_SATURATE, I->dst[0]);
    else
        hd_nv_emit(sel, NV_FADD, NV_SATURATE, I->dst[0], hd_imm(0), hd_nv_float(sel, x, HD_F32));
    return true;
}

/* Arithmetic would change a NaN's other bits. */
static void select_sign(hd_selector *sel, const hd_instr *I)
{
    hd_ref words[2];
    hd_nv_split(sel, I->src[0], words);
    hd_ref high = I->type == HD_F64 ? hd_nv_new(sel, 1) : I->dst[0];
    uint8_t table = I->op == HD_OP_FNEG ? NV_A ^ NV_B : NV_A & ~NV_B;
    hd_nv_emit(sel, NV_LOP3, table << NV_TABLE, high, words[1],
               hd_imm(I->type == HD_F16 ? 1U << 15 : 1U << 31), hd_imm(0));
    if (I->type == HD_F64)
        hd_nv_join(sel, I->dst[0], words[0], high);
}

static void select_approximation(hd_selector *sel, const hd_instr *I)
{
    static const uint8_t functions[] = {NV_RCP, NV_RSQ, NV_SQRT, NV_EX2, NV_LG2, NV_SIN, NV_COS};
    hd_ref x = hd_nv_float(sel, I->src[0], I->type), words[2];
    if (I->type == HD_F64) {
        hd_nv_split(sel, x, words);
        hd_nv_join(sel, I->dst[0], hd_imm(0),
                   hd_nv_word(sel, NV_MUFU_64H, (I->op == HD_OP_RSQ) << NV_FUNCTION, words[1]));
        return;
    }
    if (I->op == HD_OP_SIN || I->op == HD_OP_COS) /* the unit counts in turns */
        x = hd_nv_word(sel, NV_FMUL, 0, x, hd_imm_f32(M_1_PI / 2));
    hd_nv_emit(sel, NV_MUFU, functions[I->op - HD_OP_RCP] << NV_FUNCTION, I->dst[0], x);
}

unsigned hd_nv_find_conversion(const hd_func *f, const hd_instr *I)
{
    for (unsigned op = NV_F16_F32; op <= NV_U64_F64; op++) {
        const hd_meaning *meaning = &hd_nv_row_of(f, op)->meaning;
        if (meaning->op == I->op && meaning->type == I->type && meaning->from == I->from)
            return op;
    }
    return 0;
}

void hd_nv_select_float(hd_selector *sel, hd_instr *I)
{
    static const uint8_t roundings[] = {NV_FLOOR, NV_CEIL, NV_TRUNC, NV_NEAREST};
    hd_ref dst = I->dst[0], x = I->src[0];
    switch (I->op) {
    case HD_OP_FNEG:
    case HD_OP_FABS: select_sign(sel, I); break;
    case HD_OP_FMIN:
    case HD_OP_FMAX:
        if (!saturate(sel, I))
            hd_nv_emit(sel, NV_FMNMX, 0, dst, hd_nv_float(sel, x, HD_F32),
                       hd_nv_float(sel, I->src[1], HD_F32), hd_bool(I->op == HD_OP_FMIN));
        break;
    case HD_OP_FLOOR ... HD_OP_RINT:
        hd_nv_emit(sel, I->type == HD_F64 ? NV_FRND_F64 : NV_FRND,
                   roundings[I->op - HD_OP_FLOOR] << NV_ROUND, dst, hd_nv_float(sel, x, I->type));
        break;
    case HD_OP_F2F ... HD_OP_F2U:
        hd_nv_emit(sel, hd_nv_find_conversion(sel->b.f, I), 0, dst,
                   hd_is_float(I->from) ? hd_nv_float(sel, x, I->from) : x);
        break;
    case HD_OP_RCP ... HD_OP_COS: select_approximation(sel, I); break;
    default: emit_arithmetic(sel, I, 0, dst);
    }
}
