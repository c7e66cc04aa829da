/* The footprints of instructions that start with v_. */
#include "classify.h"

static void classify_mfma(classifier *c)
{
    const statement *s = &c->s;
    char *at = strchr(s->mnemonic, 'x'); /* of the shape, MxNxK */
    while (at[-1] != '_')
        at--;
    const long m = strtol(at, &at, 10);
    const long k = strtol(strchr(at + 1, 'x') + 1, &at, 10);
    const bool is_cdna3 = is_on(c, ON_CDNA3);
    const bool is_f64 = strstr(at, "f64") != NULL;
    const bool is_xf32 = holds(s, "xf32");

    unsigned passes = m == 4 ? 2 : m == 16 ? 8 : 16;
    if (is_f64)
        passes = m;
    else if (is_cdna3 && m > 4 && (k >= 8 || is_xf32))
        passes /= 2;
    /* A factor of eight registers has 8-bit elements. */
    if (holds(s, "f8f6f4") && (OPERAND(c, 1)->count == 8 || OPERAND(c, 2)->count == 8))
        passes *= 2;
    c->I->variant = passes;
    const bool is_sgemm = is_cdna3 && strstr(at, "f32") && !is_xf32;
    c->fp->classes |= AMD_IS_MFMA | (is_f64 ? AMD_IS_DGEMM : is_sgemm ? 0 : AMD_IS_XDL);
}

/* Products that keep their sum in the result have no operand for it. */
static void classify_product(classifier *c)
{
    statement *s = &c->s;
    const bool sums_in_result =
        starts(s, "v_smfmac|v_swmmac") || holds(s, "dot2c|dot4c|dot8c|dot2acc");
    if (starts(s, "v_mfma|v_smfmac"))
        classify_mfma(c);
    else
        c->fp->classes |= holds(s, "dot") ? AMD_IS_DOT : AMD_IS_WMMA;
    for (hd_span *r = s->registers; r < s->registers + s->num_registers; r++)
        r->roles |= !r->operand                          ? 0
                    : r->operand == 3 && !sums_in_result ? AMD_AS_ADDEND
                                                         : AMD_AS_FACTOR;
    if (sums_in_result)
        also_read(c, 0, AMD_AS_VECTOR | AMD_AS_ADDEND);
}

/* The last bit of op_sel is the result's. Conversions to 8 and 4 bits use the last two. */
static bool writes_part(const statement *s)
{
    const char *select = strstr(s->rest, "dst_sel:"), *op_sel = strstr(s->rest, "op_sel:[");
    if (select)
        return !hd_amd_starts_with(select, "dst_sel:DWORD");
    if (starts(s, "v_pk_|v_dot|v_fma_mix|v_mad_mix|v_mfma|v_permlane"))
        return holds(s, "mixhi");
    const char *end = op_sel ? strchr(op_sel, ']') : NULL;
    const bool picks_byte = starts(s, "v_cvt_sr_|v_cvt_scalef32_pk_fp4|v_cvt_scalef32_sr_");
    return end && (end[-1] == '1' || (picks_byte && end[-3] == '1')) && end[-2] == ',';
}

static bool has_carry_out(const classifier *c)
{
    return starts(&c->s, "v_add_co|v_sub_co|v_subrev_co|v_addc|v_subb|v_div_scale|"
                         "v_mad_u64|v_mad_i64|v_mad_co") ||
           (is_on(c, ON_803) && starts(&c->s, "v_add_u32|v_sub_u32|v_subrev_u32"));
}

static void classify_lanes(classifier *c)
{
    const statement *s = &c->s;
    if (starts(s, "v_readlane|v_readfirstlane|v_writelane")) {
        c->fp->classes |= AMD_IS_LANE_ACCESS | (starts(s, "v_writelane") ? AMD_IS_WRITELANE : 0);
        OPERAND(c, 2)->roles |= AMD_AS_LANE;
    } else if (starts(s, "v_permlane")) {
        c->fp->classes |= holds(s, "swap") ? AMD_IS_PERMLANE_SWAP : AMD_IS_PERMLANE;
    }
    add_if(c, holds(s, "_dpp"), AMD_IS_DPP);
    if (c->fp->classes & AMD_IS_DPP)
        OPERAND(c, 1 + has_carry_out(c))->roles |= AMD_AS_SHUFFLED;
    if (c->fp->classes & (AMD_IS_DPP | AMD_IS_WRITELANE) && OPERAND(c, 0)->roles & AMD_AS_VECTOR)
        also_read(c, 0, AMD_AS_KEPT);
}

/* Whether the rest of the result's register stays as it was. */
static bool keeps_part(const statement *s)
{
    if (strstr(s->rest, "UNUSED_PRESERVE"))
        return writes_part(s);
    return holds(s, "mixlo|mixhi") || (writes_part(s) && !holds(s, "sdwa"));
}

static void classify_kind(classifier *c)
{
    const statement *s = &c->s;
    c->fp->classes |= AMD_IS_VALU;
    add_if(c, starts(s, "v_exp_|v_log_|v_rcp_|v_rsq_|v_sqrt_|v_sin_|v_cos_|v_s_"), AMD_IS_TRANS);
    add_if(c, starts(s, "v_nop"), AMD_IS_NOP);
    add_if(c, starts(s, "v_fma_f64|v_fmac_f64"), AMD_IS_FMA64);
    add_if(c, starts(s, "v_accvgpr_read"), AMD_IS_ACC_READ);
    add_if(c, starts(s, "v_accvgpr_write"), AMD_IS_ACC_WRITE);
    add_if(c, starts(s, "v_pk_|v_dot") && !holds(s, "_e32") && !strstr(s->rest, "op_sel_hi:[0"),
           AMD_HAS_OP_SEL_HI);
    add_if(c, starts(s, "v_div_fmas"), AMD_IS_DIV_FMAS);
    add_if(c, writes_part(s), AMD_WRITES_PART);
}

void hd_amd_classify_vector(classifier *c)
{
    const statement *s = &c->s;
    const bool swaps = holds(s, "swap"), sets_exec = starts(s, "v_cmpx");
    const bool carries = has_carry_out(c);
    classify_kind(c);
    if (starts(s, "v_mfma|v_smfmac|v_wmma|v_swmmac|v_dot|v_dual_dot") && !holds(s, "_ld_scale"))
        classify_product(c);
    classify_lanes(c);

    if (starts(s, "v_cndmask|v_addc|v_subb") || holds(s, "_co_ci_"))
        OPERAND(c, carries ? 4 : 3)->roles = AMD_AS_MASK;
    if (starts(s, "v_div_fmas|v_dual_cndmask"))
        touch_mask(c, AMD_VCC, false, AMD_AS_MASK);

    touch_operands(c, swaps || carries ? 2 : sets_exec && !is_on(c, ON_GCN) ? 0 : 1);
    if (sets_exec)
        touch_mask(c, AMD_EXEC, true, AMD_AS_SCALAR);
    if (swaps || holds(s, "_mac_|_fmac_|interp_p2_f32_e|pkaccum"))
        also_read(c, 0, AMD_AS_VECTOR);
    if (swaps)
        also_read(c, 1, AMD_AS_VECTOR);
    if (keeps_part(s))
        also_read(c, 0, AMD_AS_KEPT);
    if (starts(s, "v_interp|v_movrel"))
        read_m0(c, starts(s, "v_interp") ? ON_GFX9 : 0);
    if (starts(s, "v_interp"))
        set_wait(c, AMD_EXPCNT, setting(s, "wait_exp:", HD_NO_WAIT));
}
