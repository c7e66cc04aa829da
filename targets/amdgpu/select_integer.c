/* Selection of integer arithmetic, on the scalar or the vector unit. */
#include "select.h"

static const struct simple {
    uint16_t scalar, vector;
} simple_ops[HD_OP_TARGET] = {
    [HD_OP_ADD] = {AMD_S_ADD_I32, AMD_V_ADD_NC_U32},
    [HD_OP_SUB] = {AMD_S_SUB_I32, AMD_V_SUB_NC_U32},
    [HD_OP_MUL] = {AMD_S_MUL_I32, AMD_V_MUL_LO_U32},
    [HD_OP_UMULH] = {AMD_S_MUL_HI_U32, AMD_V_MUL_HI_U32},
    [HD_OP_SMULH] = {AMD_S_MUL_HI_I32, AMD_V_MUL_HI_I32},
    [HD_OP_UMIN] = {AMD_S_MIN_U32, AMD_V_MIN_U32},
    [HD_OP_UMAX] = {AMD_S_MAX_U32, AMD_V_MAX_U32},
    [HD_OP_SMIN] = {AMD_S_MIN_I32, AMD_V_MIN_I32},
    [HD_OP_SMAX] = {AMD_S_MAX_I32, AMD_V_MAX_I32},
    [HD_OP_AND] = {AMD_S_AND_B32, AMD_V_AND_B32},
    [HD_OP_OR] = {AMD_S_OR_B32, AMD_V_OR_B32},
    [HD_OP_XOR] = {AMD_S_XOR_B32, AMD_V_XOR_B32},
    [HD_OP_NOT] = {AMD_S_NOT_B32, AMD_V_NOT_B32},
    [HD_OP_SHL] = {AMD_S_LSHL_B32, AMD_V_LSHLREV_B32},
    [HD_OP_LSHR] = {AMD_S_LSHR_B32, AMD_V_LSHRREV_B32},
    [HD_OP_ASHR] = {AMD_S_ASHR_I32, AMD_V_ASHRREV_I32},
    [HD_OP_FSHR] = {0, AMD_V_ALIGNBIT_B32},
    [HD_OP_UBFE] = {AMD_S_BFE_U32, AMD_V_BFE_U32},
    [HD_OP_SBFE] = {AMD_S_BFE_I32, AMD_V_BFE_I32},
    [HD_OP_CTLZ] = {AMD_S_CLZ_I32_U32, AMD_V_CLZ_I32_U32},
    [HD_OP_CTTZ] = {AMD_S_CTZ_I32_B32, AMD_V_CTZ_I32_B32},
    [HD_OP_CTPOP] = {AMD_S_BCNT1_I32_B32, AMD_V_BCNT_U32_B32},
    [HD_OP_BITREV] = {AMD_S_BREV_B32, AMD_V_BFREV_B32},
};

static void take_low_word(hd_builder *b, hd_ref dst, hd_ref wide)
{
    hd_build(b, HD_OP_SPLIT, HD_REFS(dst, hd_new_value(b->f, wide.file, 1)), &wide, 1);
}

/* ---- Patterns ---- */

/* outer(inner(a, b), c) as one vector instruction, best first. */
static const struct fusion {
    uint16_t outer, inner, op;
} fusions[] = {
    {HD_OP_ADD, HD_OP_SHL, AMD_V_LSHL_ADD_U32}, {HD_OP_ADD, HD_OP_ADD, AMD_V_ADD3_U32},
    {HD_OP_ADD, HD_OP_XOR, AMD_V_XAD_U32},      {HD_OP_SHL, HD_OP_ADD, AMD_V_ADD_LSHL_U32},
    {HD_OP_OR, HD_OP_SHL, AMD_V_LSHL_OR_B32},   {HD_OP_OR, HD_OP_AND, AMD_V_AND_OR_B32},
    {HD_OP_OR, HD_OP_OR, AMD_V_OR3_B32},        {HD_OP_XOR, HD_OP_XOR, AMD_V_XOR3_B32},
    {HD_OP_SMIN, HD_OP_SMIN, AMD_V_MIN3_I32},   {HD_OP_SMAX, HD_OP_SMAX, AMD_V_MAX3_I32},
    {HD_OP_UMIN, HD_OP_UMIN, AMD_V_MIN3_U32},   {HD_OP_UMAX, HD_OP_UMAX, AMD_V_MAX3_U32},
    {HD_OP_SMAX, HD_OP_SMIN, AMD_V_MINMAX_I32}, {HD_OP_SMIN, HD_OP_SMAX, AMD_V_MAXMIN_I32},
    {HD_OP_UMAX, HD_OP_UMIN, AMD_V_MINMAX_U32}, {HD_OP_UMIN, HD_OP_UMAX, AMD_V_MAXMIN_U32},
};

/* The full-rate multiplication for these factors, or 0. */
static unsigned narrow_multiply(const amd_selector *sel, const hd_instr *mul, unsigned if_unsigned,
                                unsigned if_signed)
{
    hd_ref x = mul->src[0], y = mul->src[1];
    if (hd_fits_unsigned(sel->known, x, 24) && hd_fits_unsigned(sel->known, y, 24))
        return if_unsigned;
    return hd_fits_signed(sel->known, x, 24) && hd_fits_signed(sel->known, y, 24) ? if_signed : 0;
}

/* Such a multiplication reads 24 bits, whatever lies above them. */
static hd_ref narrow_factor(const hd_func *f, hd_ref r)
{
    const hd_instr *def = hd_def(f, r);
    if (!def)
        return r;
    bool is_field = (def->op == HD_OP_UBFE || def->op == HD_OP_SBFE) && hd_is_imm(def->src[1], 0) &&
                    def->src[2].value >= 24;
    return is_field || (def->op == HD_OP_AND && hd_is_imm(def->src[1], 0xffffff)) ? def->src[0] : r;
}

/* The wide form costs no more than a plain product, and its low word needs no high addend. */
static bool fuse_multiply(amd_selector *sel, const hd_instr *I, unsigned s)
{
    hd_builder *b = &sel->shared.b;
    const hd_instr *mul = hd_amd_vector_def(sel, I->src[s], HD_OP_MUL);
    if (!mul)
        return false;
    hd_ref addend = I->src[!s];
    unsigned narrow = narrow_multiply(sel, mul, AMD_V_MAD_U32_U24, AMD_V_MAD_I32_I24);
    if (narrow)
        return try_put(b, narrow, I->dst[0], narrow_factor(b->f, mul->src[0]),
                       narrow_factor(b->f, mul->src[1]), addend);
    if (addend.kind != HD_SSA)
        return false;

    hd_ref wide = hd_new_value(b->f, HD_FILE_LANE, 2);
    put(b, AMD_V_MAD_U64_U32, wide, mul->src[0], mul->src[1],
        hd_collect(b, addend.file, HD_REFS(addend, hd_undef(addend.file, 1))));
    take_low_word(b, I->dst[0], wide);
    return true;
}

static bool fuse_bit_choice(amd_selector *sel, const hd_instr *I, unsigned s)
{
    hd_builder *b = &sel->shared.b;
    hd_bit_choice choice;
    if (I->op == HD_OP_XOR && !hd_amd_vector_def(sel, I->src[s], HD_OP_AND))
        return false; /* the `and` would stay, so nothing is saved */
    return hd_match_bit_choice(b->f, I, s, &choice) &&
           try_put(b, AMD_V_BFI_B32, I->dst[0], choice.mask, choice.if_set, choice.if_clear);
}

/* x & ~m and x | ~m. */
static bool fuse_complement(amd_selector *sel, const hd_instr *I, unsigned s)
{
    hd_builder *b = &sel->shared.b;
    bool is_scalar = hd_amd_is_scalar(I), is_and = I->op == HD_OP_AND;
    const hd_instr *inverse = hd_def_if(b->f, I->src[s], HD_OP_NOT);
    if (!inverse || hd_amd_is_scalar(inverse) != is_scalar)
        return false;
    hd_ref x = I->src[!s], m = inverse->src[0];
    if (is_scalar)
        return try_put(b, is_and ? AMD_S_AND_NOT1_B32 : AMD_S_OR_NOT1_B32, I->dst[0], x, m);
    return try_put(b, AMD_V_BFI_B32, I->dst[0], m, is_and ? hd_imm(0) : x, is_and ? x : hd_imm(-1));
}

/* (x << k) + y, for k from 1 to 4. */
static bool fuse_scalar_shift(amd_selector *sel, const hd_instr *I, unsigned s)
{
    const hd_instr *shift = hd_foldable(&sel->shared, I->src[s], HD_OP_SHL);
    const uint32_t count = shift && shift->src[1].kind == HD_IMM ? shift->src[1].value : 0;
    return count >= 1 && count <= 4 &&
           try_put(&sel->shared.b, AMD_S_LSHL1_ADD_U32 + count - 1, I->dst[0], shift->src[0],
                   I->src[!s]);
}

/* x + (c ? 1 : 0) takes the mask as a carry. */
static bool fuse_carry(amd_selector *sel, const hd_instr *I, unsigned s)
{
    const hd_instr *choice = hd_amd_vector_def(sel, I->src[s], HD_OP_SELECT);
    return choice && choice->src[0].kind == HD_SSA && hd_is_imm(choice->src[1], 1) &&
           hd_is_imm(choice->src[2], 0) &&
           try_put(&sel->shared.b, AMD_V_ADD_CO_CI_U32, I->dst[0], hd_imm(0), I->src[!s],
                   choice->src[0]);
}

hd_ref hd_amd_as_part(const amd_selector *sel, hd_ref r)
{
    hd_part part;
    if (r.file != HD_FILE_LANE || !hd_match_part(sel->shared.b.f, r, &part))
        return r;
    part.word.swizzle = (part.bits == 8 ? AMD_BYTE0 : AMD_WORD0) + part.index;
    part.word.swizzle |= part.is_signed ? AMD_SIGN_EXTEND : 0;
    return part.word;
}

/* The vector shifts take their count first. */
static bool try_pair(hd_builder *b, unsigned op, hd_ref dst, const hd_ref *srcs)
{
    bool reversed = hd_amd_op(op)->reversed;
    return try_put(b, op, dst, srcs[reversed], srcs[!reversed]);
}

/* Before gfx11, the short instructions can read a part of a register (SDWA). */
static bool fuse_parts(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    if (hd_amd_is_gfx11(b->f))
        return false;
    hd_ref srcs[2];
    hd_foreach_src(I, s) {
        srcs[s] = hd_amd_as_part(sel, I->src[s]);
        if (srcs[s].swizzle && !hd_foldable(&sel->shared, I->src[s], hd_def(b->f, I->src[s])->op))
            srcs[s] = I->src[s];
    }
    return (srcs[0].swizzle || srcs[1].swizzle) &&
           try_pair(b, simple_ops[I->op].vector, I->dst[0], srcs);
}

static bool fuse_special(amd_selector *sel, const hd_instr *I, unsigned s)
{
    if ((I->op == HD_OP_AND || I->op == HD_OP_OR) && fuse_complement(sel, I, s))
        return true;
    if (hd_amd_is_scalar(I))
        return I->op == HD_OP_ADD && fuse_scalar_shift(sel, I, s);
    if (I->op == HD_OP_ADD)
        return fuse_multiply(sel, I, s) || fuse_bit_choice(sel, I, s) || fuse_carry(sel, I, s);
    return fuse_bit_choice(sel, I, s);
}

/* The opcode of a source's definition, if one instruction could do that work too. */
static unsigned inner_op(const amd_selector *sel, hd_ref r)
{
    const hd_instr *def = hd_def(sel->shared.b.f, r);
    return def && hd_amd_vector_def(sel, r, def->op) ? def->op : HD_OP_TARGET;
}

static bool fuse_by_table(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    const unsigned inner_ops[2] = {inner_op(sel, I->src[0]), hd_is(b->f, I, HD_IS_COMMUTES)
                                                                 ? inner_op(sel, I->src[1])
                                                                 : HD_OP_TARGET};
    if (inner_ops[0] == HD_OP_TARGET && inner_ops[1] == HD_OP_TARGET)
        return false;
    for (const struct fusion *fusion = fusions; fusion < fusions + HD_COUNT(fusions); fusion++) {
        for (unsigned s = 0; fusion->outer == I->op && s < 2; s++) {
            const hd_instr *inner = hd_def(b->f, I->src[s]);
            if (fusion->inner == inner_ops[s] &&
                try_put(b, fusion->op, I->dst[0], inner->src[0], inner->src[1], I->src[!s]))
                return true;
        }
    }
    return false;
}

static bool fuse(amd_selector *sel, const hd_instr *I)
{
    if (I->num_srcs != 2)
        return false;
    if (fuse_special(sel, I, 0) || fuse_special(sel, I, 1))
        return true;
    return !hd_amd_is_scalar(I) && (fuse_by_table(sel, I) || fuse_parts(sel, I));
}

/* ---- Words, one instruction at a time ---- */

static void put_in_order(hd_builder *b, unsigned op, hd_ref dst, const hd_ref *srcs, unsigned count)
{
    if (hd_amd_op(op)->reversed)
        put(b, op, dst, srcs[1], srcs[0]);
    else
        hd_amd_put_n(b, op, dst, srcs, count);
}

static void select_scalar_field(hd_builder *b, const hd_instr *I, unsigned op)
{
    uint32_t first = I->src[1].value, width = I->src[2].value;
    if (I->op == HD_OP_UBFE && first == 0)
        put(b, AMD_S_AND_B32, I->dst[0], I->src[0], hd_imm(hd_low_mask(width)));
    else
        put(b, op, I->dst[0], I->src[0], hd_imm(first | width << 16));
}

/* The scalar unit has no funnel shift, but shifts 64 bits. */
static void select_scalar_funnel(hd_builder *b, const hd_instr *I)
{
    hd_ref count = I->src[2].kind == HD_IMM ? hd_imm(I->src[2].value % 32)
                                            : scalar(b, AMD_S_AND_B32, I->src[2], hd_imm(31));
    hd_ref wide = hd_new_value(b->f, HD_FILE_UNIFORM, 2);
    put(b, AMD_S_LSHR_B64, wide, hd_collect(b, HD_FILE_UNIFORM, HD_REFS(I->src[1], I->src[0])),
        count);
    take_low_word(b, I->dst[0], wide);
}

static void select_word(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_ref dst = I->dst[0], x = I->src[0];
    bool is_scalar = hd_amd_is_scalar(I);
    unsigned op = is_scalar ? simple_ops[I->op].scalar : simple_ops[I->op].vector;
    unsigned narrow = I->op == HD_OP_MUL && !is_scalar
                          ? narrow_multiply(sel, I, AMD_V_MUL_U32_U24, AMD_V_MUL_I32_I24)
                          : 0;

    if (I->op == HD_OP_BSWAP) {
        put(b, AMD_V_PERM_B32, dst, hd_imm(0), x, hd_imm(0x00010203));
    } else if (I->op == HD_OP_CTLZ || I->op == HD_OP_CTTZ) {
        /* The hardware gives -1 for zero. */
        hd_ref count = put(b, op, hd_new_value(b->f, dst.file, 1), x)->dst[0];
        put(b, is_scalar ? AMD_S_MIN_U32 : AMD_V_MIN_U32, dst, count, hd_imm(32));
    } else if (I->op == HD_OP_CTPOP && !is_scalar) {
        put(b, op, dst, x, hd_imm(0));
    } else if ((I->op == HD_OP_UBFE || I->op == HD_OP_SBFE) && is_scalar) {
        select_scalar_field(b, I, op);
    } else if (I->op == HD_OP_FSHR && is_scalar) {
        select_scalar_funnel(b, I);
    } else if (narrow) {
        put(b, narrow, dst, narrow_factor(b->f, x), narrow_factor(b->f, I->src[1]));
    } else {
        put_in_order(b, op, dst, I->src, I->num_srcs);
    }
}

/* ---- 64 bits ---- */

static void add_halves(hd_builder *b, hd_ref dst, const hd_ref *x, const hd_ref *y, bool subtract)
{
    hd_ref low = hd_new_value(b->f, dst.file, 1), high = hd_new_value(b->f, dst.file, 1);
    if (dst.file == HD_FILE_UNIFORM) {
        put(b, subtract ? AMD_S_SUB_U32 : AMD_S_ADD_U32, low, x[0], y[0])->dst[1] = hd_amd_scc();
        put(b, subtract ? AMD_S_SUBB_U32 : AMD_S_ADDC_U32, high, x[1], y[1]);
    } else {
        hd_ref carry = hd_amd_new_mask(b->f);
        hd_set_dst(b->f, put(b, subtract ? AMD_V_SUB_CO_U32 : AMD_V_ADD_CO_U32, low, x[0], y[0]), 1,
                   carry);
        put(b, subtract ? AMD_V_SUB_CO_CI_U32 : AMD_V_ADD_CO_CI_U32, high, x[1], y[1], carry);
    }
    hd_build(b, HD_OP_COLLECT, &dst, 1, HD_REFS(low, high));
}

static void select_wide_add(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_ref dst = I->dst[0], x[2], y[2];
    if (I->op == HD_OP_ADD && dst.file == HD_FILE_LANE && hd_amd_has(b->f, AMD_V_LSHL_ADD_U64)) {
        const hd_instr *shift = hd_amd_vector_def(sel, I->src[1], HD_OP_SHL);
        bool fuses = shift && shift->src[1].kind == HD_IMM && shift->src[1].value <= 4;
        put(b, AMD_V_LSHL_ADD_U64, dst,
            hd_amd_source(b->f, fuses ? shift->src[0] : I->src[1], HD_I64),
            fuses ? shift->src[1] : hd_imm(0), hd_amd_source(b->f, I->src[0], HD_I64));
        return;
    }
    hd_split(b, I->src[0], x);
    hd_split(b, I->src[1], y);
    add_halves(b, dst, x, y, I->op == HD_OP_SUB);
}

static void select_wide_multiply(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    bool is_signed = I->op == HD_OP_SMAD_WIDE;
    hd_ref dst = I->dst[0], x = I->src[0], y = I->src[1];
    if (dst.file == HD_FILE_LANE) {
        put(b, is_signed ? AMD_V_MAD_I64_I32 : AMD_V_MAD_U64_U32, dst, x, y,
            hd_amd_source(b->f, I->src[2], HD_I64));
        return;
    }
    hd_ref addend[2], product[2];
    product[0] = scalar(b, AMD_S_MUL_I32, x, y);
    uint64_t most =
        hd_greatest(hd_known_of(sel->known, x)) * hd_greatest(hd_known_of(sel->known, y));
    product[1] = most <= INT32_MAX
                     ? hd_imm(0)
                     : scalar(b, is_signed ? AMD_S_MUL_HI_I32 : AMD_S_MUL_HI_U32, x, y);
    hd_split(b, I->src[2], addend);
    if (hd_is_imm(addend[0], 0) && hd_is_imm(addend[1], 0))
        hd_build(b, HD_OP_COLLECT, &dst, 1, product, 2);
    else
        add_halves(b, dst, product, addend, false);
}

static void select_wide_shift(hd_builder *b, const hd_instr *I)
{
    static const struct simple shifts[] = {
        {AMD_S_LSHL_B64, AMD_V_LSHLREV_B64},
        {AMD_S_LSHR_B64, AMD_V_LSHRREV_B64},
        {AMD_S_ASHR_I64, AMD_V_ASHRREV_I64},
    };
    const struct simple *ops = &shifts[I->op - HD_OP_SHL];
    put_in_order(b, hd_amd_is_scalar(I) ? ops->scalar : ops->vector, I->dst[0],
                 HD_REFS(hd_amd_source(b->f, I->src[0], HD_I64), I->src[1]));
}

void hd_amd_select_integer(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    if (I->type == HD_I32) {
        if (!fuse(sel, I))
            select_word(sel, I);
        return;
    }
    switch (I->op) {
    case HD_OP_ADD:
    case HD_OP_SUB: select_wide_add(sel, I); break;
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE: select_wide_multiply(sel, I); break;
    default: select_wide_shift(b, I);
    }
}
