/* Selection of float division: exact, to 2.5 ulp, or by a bare reciprocal, as its flags allow. */
#include "select.h"

enum { FRACTION_BITS = 23, EXPONENT_MASK = 0xff, BIAS = 127 };

/* A fresh result as wide as the first source, by the first opcode for an f32 and else the second.
 */
static hd_instr *put_either(hd_builder *b, unsigned narrow, unsigned wide, const hd_ref *srcs,
                            size_t count)
{
    const unsigned size = srcs[0].size;
    return hd_amd_put_n(b, size == 1 ? narrow : wide, hd_new_value(b->f, HD_FILE_LANE, size), srcs,
                        count);
}

#define step(b, name, ...)                                                                         \
    put_either(b, AMD_V_##name##_F32, AMD_V_##name##_F64, HD_REFS(__VA_ARGS__))

static hd_ref multiply_add(hd_builder *b, hd_ref x, hd_ref y, hd_ref z)
{
    return step(b, FMA, x, y, z)->dst[0];
}

/* The first source of v_div_scale must be one of the others, so neither may be copied for it. */
static hd_ref fit_for_scaling(hd_builder *b, hd_ref r)
{
    const hd_ref plain = hd_plain(r);
    const bool needs_copy =
        plain.kind == HD_SSA ? hd_amd_is_gfx9(b->f) && plain.file != HD_FILE_LANE : plain.size == 1;
    return needs_copy ? hd_apply_mods(hd_amd_in_vgprs(b, plain), r) : r;
}

/* Newton's method between v_div_scale, which keeps every step in range, and v_div_fixup. */
static void divide_exactly(hd_builder *b, hd_ref dst, hd_ref n, hd_ref d)
{
    const bool wide = dst.size == 2;
    hd_ref one = hd_imm_f32(1);
    if (wide)
        hd_amd_inline64(0x3ff0000000000000, &one);
    n = fit_for_scaling(b, n);
    d = fit_for_scaling(b, d);

    const hd_ref scaled_d = step(b, DIV_SCALE, d, d, n)->dst[0];
    hd_ref r = step(b, RCP, scaled_d)->dst[0];
    for (unsigned round = 0; round < (wide ? 2 : 1); round++)
        r = multiply_add(b, multiply_add(b, hd_neg(scaled_d), r, one), r, r);

    hd_instr *scale = step(b, DIV_SCALE, n, d, n);
    scale->dst[1] = hd_amd_vcc(b->f); /* for v_div_fmas */
    const hd_ref scaled_n = scale->dst[0];
    hd_ref q = step(b, MUL, scaled_n, r)->dst[0];
    hd_ref rest = multiply_add(b, hd_neg(scaled_d), q, scaled_n);
    if (!wide) {
        q = multiply_add(b, rest, r, q);
        rest = multiply_add(b, hd_neg(scaled_d), q, scaled_n);
    }
    q = step(b, DIV_FMAS, rest, r, q)->dst[0];
    put(b, wide ? AMD_V_DIV_FIXUP_F64 : AMD_V_DIV_FIXUP_F32, dst, q, d, n);
}

static unsigned biased_exponent(uint32_t bits)
{
    return bits >> FRACTION_BITS & EXPONENT_MASK;
}

static bool is_normal_constant(hd_ref r)
{
    return r.kind == HD_IMM && !hd_has_mods(r) && biased_exponent(r.value) != 0 &&
           biased_exponent(r.value) != EXPONENT_MASK;
}

/* Emits d's mantissa, the reciprocal of that, and d's exponent; returns the first. They go where
 * the block's other divisions by d can share them, or before the loops in which d stays the same.
 */
static const hd_instr *prepare_divisor(amd_selector *sel, hd_ref d)
{
    hd_builder b = sel->shared.b;
    hd_instr *def = hd_def(b.f, d), **known = &sel->divisors[d.value % HD_COUNT(sel->divisors)];
    if (def) {
        b = hd_amd_outside_loops(b.before, d);
        if (b.block == sel->shared.b.block)
            b = def->block == b.block ? hd_after(def) : hd_after_phis(b.block);
        if (*known && (*known)->block == b.block && hd_same((*known)->src[0], d))
            return *known;
        sel->shared.num_uses[d.value]++;
    }
    *known = put(&b, AMD_V_FREXP_MANT_F32, hd_new_value(b.f, HD_FILE_LANE, 1), d);
    (void)vector(&b, AMD_V_RCP_F32, (*known)->dst[0]);
    (void)vector(&b, AMD_V_FREXP_EXP_I32_F32, (*known)->src[0]);
    return *known;
}

/* Dividing the mantissas keeps v_rcp_f32 away from denormals, which it flushes. */
static void divide_loosely(amd_selector *sel, hd_ref dst, hd_ref n, hd_ref d)
{
    hd_builder *b = &sel->shared.b;
    const hd_instr *reciprocal = prepare_divisor(sel, d)->next;
    hd_ref r = reciprocal->dst[0];
    hd_ref exponent = hd_imm(0);
    if (is_normal_constant(n)) {
        exponent = hd_imm(biased_exponent(n.value) - BIAS);
        const uint32_t mantissa =
            (n.value & ~(EXPONENT_MASK << FRACTION_BITS)) | BIAS << FRACTION_BITS;
        if (n.value & hd_low_mask(FRACTION_BITS))
            r = vector(b, AMD_V_MUL_F32, hd_imm(mantissa), r);
        else
            r.neg = n.value >> 31;
    } else {
        exponent = vector(b, AMD_V_FREXP_EXP_I32_F32, n);
        r = vector(b, AMD_V_MUL_F32, vector(b, AMD_V_FREXP_MANT_F32, n), r);
    }
    exponent = vector(b, AMD_V_SUB_NC_U32, exponent, reciprocal->next->dst[0]);
    put(b, AMD_V_LDEXP_F32, dst, r, exponent);
}

void hd_amd_select_divide(amd_selector *sel, const hd_instr *I, hd_ref n, hd_ref d)
{
    hd_builder *b = &sel->shared.b;
    hd_ref dst = I->dst[0];
    /* v_div_scale has no room for `abs`. */
    if (I->type == HD_F64 || !(I->flags & (HD_AFN | HD_LOOSE)))
        divide_exactly(b, dst, n.abs ? I->src[0] : n, d.abs ? I->src[1] : d);
    else if (!(I->flags & HD_AFN))
        divide_loosely(sel, dst, n, d);
    else if (hd_same(n, hd_imm_f32(1)))
        put(b, AMD_V_RCP_F32, dst, d);
    else
        put(b, AMD_V_MUL_F32, dst, n, vector(b, AMD_V_RCP_F32, d));
}
