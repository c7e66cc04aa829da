/* The forms that one operation can take, and the choice of the shortest.
 *
 *    v_fma_f32 v0, v1, s2, v0     =>   v_fmac_f32_e32 v0, s2, v1
 *    v_sub_f32 v0, v1, 1.0        =>   v_subrev_f32_e32 v0, 1.0, v1
 *    s_mov_b32 s0, 1000           =>   s_movk_i32 s0, 1000 */
#include "encoding.h"

/* What a condition adds to the number of a comparison's row. */
static unsigned condition_number(const hd_func *f, const hd_instr *I)
{
    static const uint8_t scalar_order[AMD_COND + 1] = {
        [HD_NE] = 1, [HD_GT] = 2, [HD_GE] = 3, [HD_LT] = 4, [HD_LE] = 5};
    enum { GFX10_UNORDERED_F16 = 0x20 }; /* that half of its conditions lies apart */
    const unsigned cond = I->mode & AMD_COND;
    if (hd_amd_op(I->op)->format != AMD_VOP)
        return scalar_order[cond];
    if (I->op == AMD_V_CMP_F16 && f->target->chip == AMD_GFX1030 && cond & HD_U)
        return GFX10_UNORDERED_F16 + cond - HD_U;
    return cond;
}

/* And what the write to EXEC adds. */
static unsigned cmpx_number(const hd_func *f, const amd_op *row)
{
    if (hd_amd_is_gfx11(f))
        return 0x80;
    return hd_amd_is_gfx9(f) && !row->conditional ? 1 : 0x10;
}

unsigned hd_amd_number(const hd_func *f, const hd_instr *I)
{
    const amd_op *row = hd_amd_op(I->op);
    return row->numbers[f->target->chip] + (row->conditional ? condition_number(f, I) : 0) +
           (hd_amd_is_cmpx(f, I) ? cmpx_number(f, row) : 0);
}

static inline bool is_literal(const hd_func *f, const hd_instr *I, unsigned s)
{
    uint32_t literal;
    return I->src[s].kind == HD_IMM && hd_amd_operand_code(f, I->src[s], hd_amd_constant_type(I, s),
                                                           &literal) == AMD_CODE_LITERAL;
}

static bool has_literal(const hd_func *f, const hd_instr *I)
{
    hd_foreach_src(I, s) {
        if (is_literal(f, I, s))
            return true;
    }
    return false;
}

static unsigned part_of(hd_ref r)
{
    return r.swizzle & (AMD_PART | AMD_SIGN_EXTEND);
}

/* gfx11 spends the top bit of a 16-bit operand's register field on the half. */
static inline bool fits_short(const hd_func *f, hd_ref r, char letter, char type)
{
    if (letter == 'm')
        return hd_amd_is_sgpr(r, AMD_VCC);
    if (hd_amd_is_gfx11(f) && hd_amd_is_half(type) && hd_amd_is_vgpr(r))
        return r.kind == HD_REG && r.value < AMD_HIGH_HALF_BIT &&
               (!part_of(r) || part_of(r) == AMD_WORD1);
    return !part_of(r);
}

static bool can_be_short(const hd_func *f, const hd_instr *I, const amd_op *row)
{
    if (!hd_amd_has_short_form(f, row) || I->mode & (AMD_CLAMP | AMD_OMOD | AMD_UNUSED))
        return false;
    hd_foreach_src(I, s) {
        const char letter = row->srcs[s];
        const bool is_vector_field = s > 0 && letter != 'm' && letter != 'l' && letter != 'M';
        if ((I->src[s].neg || I->src[s].abs) && !(I->mode & AMD_DPP && s < 2))
            return false;
        if (!fits_short(f, I->src[s], letter, hd_amd_source_type(row, s)) ||
            (is_vector_field && !hd_amd_is_vgpr(I->src[s])))
            return false;
    }
    for (unsigned d = 0; d < row->num_dsts; d++) {
        if (!fits_short(f, I->dst[d], row->dsts[d], row->dsts[d]) && !hd_amd_hides_result(f, I))
            return false;
    }
    return true;
}

/* Before gfx11, only the 16-bit operations without a short form can name a half. */
static bool long_form_names_half(const hd_func *f, const amd_op *row, hd_ref r)
{
    if (hd_amd_is_gfx11(f))
        return hd_amd_is_vgpr(r) || row != hd_amd_op(AMD_V_CNDMASK_B16);
    return !hd_amd_has_short_form(f, row) && row != hd_amd_op(AMD_V_MAD_LEGACY_U16);
}

static bool fits_long(const hd_func *f, const amd_op *row, hd_ref r, char type)
{
    return !part_of(r) || (part_of(r) == AMD_WORD1 && hd_amd_is_half(type) && r.kind != HD_IMM &&
                           long_form_names_half(f, row, r));
}

static bool names_part(const hd_instr *I)
{
    unsigned parts = I->num_dsts ? part_of(I->dst[0]) : 0;
    hd_foreach_src(I, s)
        parts |= part_of(I->src[s]);
    return parts || I->mode & AMD_UNUSED;
}

static bool can_be_long(const hd_func *f, const hd_instr *I, const amd_op *row)
{
    if (row->short_only || I->mode & AMD_UNUSED || (I->mode & AMD_DPP && !hd_amd_is_gfx11(f)) ||
        ((hd_amd_is_gfx9(f) || row->format == AMD_MIX) && has_literal(f, I)))
        return false;
    if (row->format != AMD_VOP)
        return !(I->mode & AMD_OMOD) && !part_of(I->dst[0]);
    if (!names_part(I))
        return true;
    hd_foreach_src(I, s) {
        if (!fits_long(f, row, I->src[s], hd_amd_source_type(row, s)))
            return false;
    }
    return !row->num_dsts || fits_long(f, row, I->dst[0], row->dsts[0]);
}

static bool can_be_sdwa(const hd_func *f, const hd_instr *I, const amd_op *row)
{
    if (hd_amd_is_gfx11(f) || !hd_amd_has_short_form(f, row) || row->short_only || !row->num_dsts ||
        hd_amd_is_wide(row->dsts[0]) || I->mode & AMD_DPP || has_literal(f, I))
        return false;
    hd_foreach_src(I, s) {
        const char letter = row->srcs[s];
        if (hd_amd_is_wide(letter) || hd_amd_is_implicit(letter) ||
            (letter == 'm' && !hd_amd_is_sgpr(I->src[s], AMD_VCC)) ||
            (hd_amd_is_float(letter) && I->src[s].swizzle & AMD_SIGN_EXTEND))
            return false;
    }
    if (row->dsts[0] == 'm')
        return !(I->mode & (AMD_CLAMP | AMD_OMOD | AMD_UNUSED));
    return row->num_dsts == 1 || hd_amd_is_sgpr(I->dst[1], AMD_VCC);
}

bool hd_amd_fits_form(const hd_func *f, const hd_instr *I, amd_form form)
{
    const amd_op *row = hd_amd_op(I->op);
    return form == AMD_SHORT  ? can_be_short(f, I, row)
           : form == AMD_LONG ? can_be_long(f, I, row)
                              : can_be_sdwa(f, I, row);
}

/* The opcode that does the same with its first two sources exchanged, or 0. */
static unsigned mirror_of(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case AMD_V_SUB_F32:
    case AMD_V_SUB_F16:
    case AMD_V_SUB_NC_U32:
    case AMD_V_SUB_NC_U16:
    case AMD_V_SUB_CO_U32:
    case AMD_V_SUB_CO_CI_U32: return I->op + 1; /* the row of v_subrev */
    default: return hd_amd_op(I->op)->conditional || hd_is(f, I, HD_IS_COMMUTES) ? I->op : 0;
    }
}

/* Exchanges the first two sources, if there is a way to keep the meaning. */
static bool commute(const hd_func *f, hd_instr *I)
{
    const unsigned op = I->mode & AMD_DPP ? 0 : mirror_of(f, I);
    if (!op || !hd_amd_has(f, op))
        return false;
    const hd_ref first = I->src[0];
    I->src[0] = I->src[1];
    I->src[1] = first;
    I->op = op;
    if (hd_amd_op(op)->conditional)
        hd_amd_set_mode(I, AMD_COND, hd_swap_cond(I->mode & AMD_COND));
    return true;
}

static bool is_same_register(hd_ref a, hd_ref b)
{
    return a.kind == HD_REG && hd_same(a, b);
}

static bool is_signed16(uint32_t bits)
{
    return (int32_t)bits == (int16_t)bits;
}

/* The opcode that compares with this constant in 16 bits, or I's own. */
static unsigned short_comparison(const hd_instr *I, uint32_t constant)
{
    const bool is_equality = (I->mode & AMD_COND) == HD_EQ || (I->mode & AMD_COND) == HD_NE;
    if (is_signed16(constant) && (is_equality || I->op == AMD_S_CMP_I32))
        return AMD_S_CMPK_I32;
    if (constant <= UINT16_MAX && (is_equality || I->op == AMD_S_CMP_U32))
        return AMD_S_CMPK_U32;
    return I->op;
}

/* A literal of 16 bits can lie in the instruction's own word. */
static void settle_scalar(const hd_func *f, hd_instr *I)
{
    const bool is_compare = I->op == AMD_S_CMP_I32 || I->op == AMD_S_CMP_U32;
    const bool is_update = I->op == AMD_S_ADD_I32 || I->op == AMD_S_MUL_I32;
    if (!is_compare && !is_update && I->op != AMD_S_MOV_B32)
        return;
    if (I->op != AMD_S_MOV_B32 && I->src[0].kind == HD_IMM)
        commute(f, I);

    const unsigned last = I->num_srcs - 1;
    const hd_ref constant = I->src[last];
    if (!is_literal(f, I, last) || constant.swizzle)
        return;
    if (I->op == AMD_S_MOV_B32 && is_signed16(constant.value))
        I->op = AMD_S_MOVK_I32;
    else if (is_update && is_signed16(constant.value) && is_same_register(I->dst[0], I->src[0]))
        I->op = I->op == AMD_S_ADD_I32 ? AMD_S_ADDK_I32 : AMD_S_MULK_I32;
    else if (is_compare && I->src[0].kind == HD_REG)
        I->op = short_comparison(I, constant.value);
}

static bool becomes_short(const hd_func *f, hd_instr *I, unsigned op)
{
    if (!hd_amd_has(f, op) || !can_be_short(f, I, hd_amd_op(op)))
        return false;
    I->op = op;
    return true;
}

/* The rows of a multiply-add's short forms follow its own. The factors are tried in both orders. */
static bool shorten_multiply_add(const hd_func *f, hd_instr *I)
{
    enum { ACCUMULATING = 1, LITERAL_FACTOR, LITERAL_ADDEND };
    const unsigned op = I->op;
    const bool accumulates = is_same_register(I->dst[0], I->src[2]);
    const bool takes_literal = op != AMD_V_FMA_F64 && has_literal(f, I);
    for (unsigned order = 0; order < 2 && (accumulates || takes_literal); order++) {
        if ((accumulates && becomes_short(f, I, op + ACCUMULATING)) ||
            (takes_literal && is_literal(f, I, 1) && becomes_short(f, I, op + LITERAL_FACTOR)) ||
            (takes_literal && is_literal(f, I, 2) && becomes_short(f, I, op + LITERAL_ADDEND)))
            return true;
        commute(f, I);
    }
    return false;
}

static amd_form settle_vector(const hd_func *f, hd_instr *I)
{
    const bool is_multiply_add = I->op == AMD_V_FMA_F32 || I->op == AMD_V_FMA_F16 ||
                                 I->op == AMD_V_FMA_F64 || I->op == AMD_V_MAD_F32;
    if (is_multiply_add)
        return shorten_multiply_add(f, I) ? AMD_SHORT : AMD_LONG;
    if (hd_amd_has_short_form(f, hd_amd_op(I->op)) && I->num_srcs >= 2 &&
        hd_amd_is_vgpr(I->src[0]) && !hd_amd_is_vgpr(I->src[1]))
        commute(f, I);

    const amd_op *row = hd_amd_op(I->op);
    if (can_be_short(f, I, row))
        return AMD_SHORT;
    return names_part(I) && !can_be_long(f, I, row) ? AMD_SDWA : AMD_LONG;
}

static bool is_unsettled(const hd_instr *I)
{
    const amd_format format = hd_amd_op(I->op)->format;
    return !(I->mode & AMD_FORM) && (format <= AMD_SOPC || format == AMD_VOP);
}

void hd_amd_settle(const hd_func *f, hd_instr *I)
{
    if (!is_unsettled(I))
        return;
    if (hd_amd_is_valu(I)) {
        hd_amd_set_mode(I, AMD_FORM, settle_vector(f, I));
    } else {
        settle_scalar(f, I);
        hd_amd_set_mode(I, AMD_FORM, AMD_SHORT);
    }
}

const hd_instr *hd_amd_settled(const hd_func *f, const hd_instr *I, amd_copy *copy)
{
    if (!is_unsettled(I))
        return I;
    copy->I = *I;
    copy->I.src = copy->src;
    hd_foreach_src(I, s)
        copy->src[s] = I->src[s];
    hd_amd_settle(f, &copy->I);
    return &copy->I;
}
