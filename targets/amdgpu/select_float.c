/* Selection of float arithmetic. Kernels run in IEEE mode and keep denormals. */
#include "select.h"

/* By type: f16, f32, f64. */
static const uint16_t simple_ops[HD_OP_TARGET][3] = {
    [HD_OP_FADD] = {AMD_V_ADD_F16, AMD_V_ADD_F32, AMD_V_ADD_F64},
    [HD_OP_FSUB] = {AMD_V_SUB_F16, AMD_V_SUB_F32, AMD_V_ADD_F64},
    [HD_OP_FMUL] = {AMD_V_MUL_F16, AMD_V_MUL_F32, AMD_V_MUL_F64},
    [HD_OP_FMA] = {AMD_V_FMA_F16, AMD_V_FMA_F32, AMD_V_FMA_F64},
    [HD_OP_FMULADD] = {AMD_V_FMA_F16, AMD_V_FMA_F32, AMD_V_FMA_F64},
    [HD_OP_FMIN] = {AMD_V_MIN_F16, AMD_V_MIN_F32, AMD_V_MIN_F64},
    [HD_OP_FMAX] = {AMD_V_MAX_F16, AMD_V_MAX_F32, AMD_V_MAX_F64},
    [HD_OP_FLOOR] = {AMD_V_FLOOR_F16, AMD_V_FLOOR_F32, AMD_V_FLOOR_F64},
    [HD_OP_CEIL] = {AMD_V_CEIL_F16, AMD_V_CEIL_F32, AMD_V_CEIL_F64},
    [HD_OP_TRUNC] = {AMD_V_TRUNC_F16, AMD_V_TRUNC_F32, AMD_V_TRUNC_F64},
    [HD_OP_RINT] = {AMD_V_RNDNE_F16, AMD_V_RNDNE_F32, AMD_V_RNDNE_F64},
    [HD_OP_LDEXP] = {0, AMD_V_LDEXP_F32, AMD_V_LDEXP_F64},
    [HD_OP_FDIV] = {0, AMD_V_DIV_FIXUP_F32, AMD_V_DIV_FIXUP_F64},
    [HD_OP_RCP] = {AMD_V_RCP_F16, AMD_V_RCP_F32, AMD_V_RCP_F64},
    [HD_OP_RSQ] = {AMD_V_RSQ_F16, AMD_V_RSQ_F32, AMD_V_RSQ_F64},
    [HD_OP_SQRT] = {0, AMD_V_SQRT_F32},
    [HD_OP_EXP2] = {0, AMD_V_EXP_F32},
    [HD_OP_LOG2] = {0, AMD_V_LOG_F32},
    [HD_OP_SIN] = {0, AMD_V_SIN_F32},
    [HD_OP_COS] = {0, AMD_V_COS_F32},
};

static const struct conversion {
    uint16_t generic, to, from, op;
} conversions[] = {
    {HD_OP_F2F, HD_F16, HD_F32, AMD_V_CVT_F16_F32}, {HD_OP_F2F, HD_F32, HD_F16, AMD_V_CVT_F32_F16},
    {HD_OP_F2F, HD_F32, HD_F64, AMD_V_CVT_F32_F64}, {HD_OP_F2F, HD_F64, HD_F32, AMD_V_CVT_F64_F32},
    {HD_OP_S2F, HD_F32, HD_I32, AMD_V_CVT_F32_I32}, {HD_OP_U2F, HD_F32, HD_I32, AMD_V_CVT_F32_U32},
    {HD_OP_S2F, HD_F64, HD_I32, AMD_V_CVT_F64_I32}, {HD_OP_U2F, HD_F64, HD_I32, AMD_V_CVT_F64_U32},
    {HD_OP_F2S, HD_I32, HD_F32, AMD_V_CVT_I32_F32}, {HD_OP_F2U, HD_I32, HD_F32, AMD_V_CVT_U32_F32},
    {HD_OP_F2S, HD_I32, HD_F64, AMD_V_CVT_I32_F64}, {HD_OP_F2U, HD_I32, HD_F64, AMD_V_CVT_U32_F64},
};

static unsigned opcode_for(const hd_instr *I)
{
    if (!I->from)
        return simple_ops[I->op][I->type - HD_F16];
    for (const struct conversion *c = conversions; c < conversions + HD_COUNT(conversions); c++)
        if (c->generic == I->op && c->to == I->type && c->from == I->from)
            return c->op;
    return 0;
}

bool hd_amd_float_is_native(const hd_instr *I)
{
    return I->op == HD_OP_FNEG || I->op == HD_OP_FABS || opcode_for(I);
}

/* Signs that no reader took as a modifier are bit operations, which leave a NaN as it is. */
static void select_sign(hd_builder *b, const hd_instr *I)
{
    hd_ref dst = I->dst[0], words[2];
    hd_ref x = hd_fold_float_mods(b->f, dst, I->type);
    if (!x.neg && !x.abs) {
        hd_build(b, HD_OP_MOV, &dst, 1, &x, 1);
        return;
    }
    uint32_t sign = I->type == HD_F16 ? 0x8000 : 0x80000000;
    bool is_scalar = hd_amd_is_scalar(I);
    unsigned op = !x.abs  ? (is_scalar ? AMD_S_XOR_B32 : AMD_V_XOR_B32)
                  : x.neg ? (is_scalar ? AMD_S_OR_B32 : AMD_V_OR_B32)
                          : (is_scalar ? AMD_S_AND_B32 : AMD_V_AND_B32);
    hd_split(b, hd_plain(x), words);
    hd_ref *top = &words[dst.size - 1];
    hd_ref changed = dst.size == 1 ? dst : hd_new_value(b->f, dst.file, 1);
    *top = put(b, op, changed, hd_imm(x.neg ? sign : ~sign), *top)->dst[0];
    if (dst.size == 2)
        hd_build(b, HD_OP_COLLECT, &dst, 1, words, 2);
}

/* A minimum or maximum of source s, if that is another, and the other source. */
static bool fuse_min_max(amd_selector *sel, const hd_instr *I, unsigned s, hd_ref other)
{
    /* By whether the outer one is a maximum, then the inner one. */
    static const uint16_t fused[2][2] = {{AMD_V_MIN3_F32, AMD_V_MAXMIN_F32},
                                         {AMD_V_MINMAX_F32, AMD_V_MAX3_F32}};
    hd_builder *b = &sel->shared.b;
    const hd_instr *inner = hd_foldable(&sel->shared, I->src[s], HD_OP_FMIN);
    inner = inner ? inner : hd_foldable(&sel->shared, I->src[s], HD_OP_FMAX);
    /* max(x, x) is there to quiet a NaN, which the fused instruction would not. */
    if (!inner || I->type != HD_F32 || inner->type != HD_F32 ||
        hd_same(inner->src[0], inner->src[1]))
        return false;
    const unsigned op = fused[I->op == HD_OP_FMAX][inner->op == HD_OP_FMAX];
    if (!hd_amd_has(b->f, op))
        return false;
    put(b, op, I->dst[0], hd_amd_source(b->f, inner->src[0], HD_F32),
        hd_amd_source(b->f, inner->src[1], HD_F32), other);
    return true;
}

/* The hardware counts in turns, and gfx9 only up to 256 of them. */
static hd_ref in_turns(hd_builder *b, hd_ref radians)
{
    hd_ref turns = vector(b, AMD_V_MUL_F32, hd_imm_f32(0.15915494F), radians);
    return hd_amd_is_gfx9(b->f) ? vector(b, AMD_V_FRACT_F32, turns) : turns;
}

static bool convert_byte(amd_selector *sel, const hd_instr *I)
{
    hd_ref word = hd_amd_as_part(sel, I->src[0]);
    unsigned byte = word.swizzle - AMD_BYTE0;
    if (I->type != HD_F32 || byte >= 4)
        return false;
    put(&sel->shared.b, AMD_V_CVT_F32_UBYTE0 + byte, I->dst[0], hd_plain(word));
    return true;
}

/* A plain source in a form that takes no instruction to make: the high half of a VGPR, or a literal
 * for the high word of a double. Otherwise HD_NONE. */
static hd_ref in_place(const amd_selector *sel, hd_ref r, hd_type type)
{
    uint64_t bits;
    if (type == HD_F16) {
        hd_ref half = hd_amd_as_part(sel, r);
        return half.swizzle == AMD_WORD1 ? half : hd_none();
    }
    if (r.size != 2 || !hd_constant(sel->shared.b.f, r, &bits) || (uint32_t)bits)
        return hd_none();
    return (hd_ref){.kind = HD_IMM, .size = 2, .value = bits >> 32, .swizzle = AMD_HIGH_WORD};
}

/* Leaves an instruction legal. */
static void shorten_sources(const amd_selector *sel, hd_instr *I, hd_type type)
{
    if (type != HD_F16 && type != HD_F64)
        return;
    hd_foreach_ssa_src(I, s) {
        hd_ref shorter = in_place(sel, hd_plain(I->src[s]), type);
        if (shorter.kind == HD_NONE)
            continue;
        shorter = hd_apply_mods(shorter, I->src[s]);
        if (hd_src_is_legal(sel->shared.b.f, I, s, shorter))
            I->src[s] = shorter;
    }
}

void hd_amd_select_float(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_ref srcs[3] = {0};
    hd_foreach_src(I, s)
        srcs[s] = I->op == HD_OP_LDEXP && s == 1
                      ? I->src[s]
                      : hd_amd_source(b->f, I->src[s], I->from ? I->from : I->type);
    switch (I->op) {
    case HD_OP_FNEG:
    case HD_OP_FABS: select_sign(b, I); return;
    case HD_OP_FMIN:
    case HD_OP_FMAX:
        if (fuse_min_max(sel, I, 0, srcs[1]) || fuse_min_max(sel, I, 1, srcs[0]))
            return;
        break;
    case HD_OP_U2F:
        if (convert_byte(sel, I))
            return;
        break;
    case HD_OP_FDIV: hd_amd_select_divide(sel, I, srcs[0], srcs[1]); return;
    case HD_OP_SIN:
    case HD_OP_COS: srcs[0] = in_turns(b, srcs[0]); break;
    case HD_OP_FSUB: srcs[1].neg ^= I->type == HD_F64; break; /* which has only an addition */
    default: break;
    }
    if (hd_amd_is_scalar(I))
        put(b, AMD_V_READFIRSTLANE_B32, I->dst[0], vector(b, opcode_for(I), srcs[0]));
    else
        shorten_sources(sel, hd_amd_put_n(b, opcode_for(I), I->dst[0], srcs, I->num_srcs),
                        I->from ? I->from : I->type);
}
