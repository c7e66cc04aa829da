/* What the instructions mean that steer a wave: branches, modes, and registers by index. */
#include "sim.h"

/* ---- Branches ---- */

hd_ref hd_amd_lift_branch(amd_lift *x)
{
    const unsigned op = x->I->op;
    const bool on_zero =
        op == AMD_S_CBRANCH_SCC0 || op == AMD_S_CBRANCH_VCCZ || op == AMD_S_CBRANCH_EXECZ;
    hd_ref taken = hd_bool(true);
    if (x->I->num_srcs) {
        const hd_type type = x->I->src[0].size == 2 ? HD_I64 : HD_I32;
        taken = hd_cmp(x->b, on_zero ? HD_EQ : HD_NE, type, hd_lift_src(x->l, 0, type),
                       hd_imm_of(x->b, type, 0));
    }
    hd_lift_branch(x->l, taken);
    return hd_none();
}

hd_ref hd_amd_lift_end(amd_lift *x)
{
    hd_lift_exit(x->l, hd_bool(true));
    return hd_none();
}

hd_ref hd_amd_lift_trap(amd_lift *x)
{
    x->l->scalar = true;
    hd_emit(x->b, HD_OP_TRAP, 0, 0);
    return hd_none();
}

hd_ref hd_amd_lift_barrier(amd_lift *x)
{
    hd_emit(x->b, HD_OP_BARRIER, 0, 0);
    return hd_none();
}

hd_ref hd_amd_lift_get_pc(amd_lift *x)
{
    return hd_imm64(x->b, hd_lift_address(x->l) + AMD_WORD_BYTES);
}

hd_ref hd_amd_lift_set_pc(amd_lift *x)
{
    hd_lift_jump_to(x->l, hd_amd_value(x, 0));
    return x->I->num_dsts ? hd_amd_lift_get_pc(x) : hd_none();
}

hd_ref hd_amd_lift_segment(amd_lift *x)
{
    hd_lift_dst(x->l, 0,
                hd_read_sysval(x->b, x->I->mode & AMD_DATA ? HD_DATA_BASE : HD_CONST_BASE));
    hd_lift_dst(x->l, 1, hd_undef(HD_FILE_STATE, 1));
    return hd_none();
}

/* ---- Modes ---- */

/* Denormals are always kept, which is right wherever a kernel lets them be flushed. Any other
 * change of mode is unknown. */
enum { DENORMAL_BITS = 0xf0, FLOAT_BITS = 0xff };

hd_ref hd_amd_lift_set_mode(amd_lift *x)
{
    const uint32_t selector = x->I->src[0].value, id = hd_amd_hwreg_id(selector);
    if (x->I->op == AMD_S_ROUND_MODE || x->I->op == AMD_S_DENORM_MODE)
        x->unknown = x->I->op == AMD_S_ROUND_MODE && selector;
    else if (id == AMD_HWREG_SCRATCH_LO)
        hd_lift_write(x->l, hd_amd_scratch_hwreg(), hd_amd_value(x, 1));
    else
        x->unknown = id != AMD_HWREG_SCRATCH_HI &&
                     (id != AMD_HWREG_MODE || hd_amd_hwreg_bits(selector) & ~DENORMAL_BITS);
    return hd_none();
}

hd_ref hd_amd_lift_get_mode(amd_lift *x)
{
    const uint32_t selector = x->I->src[0].value;
    x->unknown =
        hd_amd_hwreg_id(selector) != AMD_HWREG_MODE || hd_amd_hwreg_bits(selector) & ~FLOAT_BITS;
    return hd_imm((DENORMAL_BITS & hd_amd_hwreg_bits(selector)) >>
                  hd_amd_hwreg_first_bit(selector));
}

/* ---- Registers by index ---- */

enum { INDEXES_SOURCE = 1, INDEXES_RESULT = 8 };

/* gfx9 indexes ordinary moves between s_set_gpr_idx_on and _off, which LLVM keeps this close. */
enum { INDEXING_REACH = 64 };

unsigned hd_amd_indexing_mode(const hd_instr *I)
{
    if (I->op == AMD_S_MOVRELS_B32 || I->op == AMD_V_MOVRELS_B32)
        return INDEXES_SOURCE;
    if (I->op == AMD_S_MOVRELD_B32 || I->op == AMD_V_MOVRELD_B32)
        return INDEXES_RESULT;
    for (unsigned looked = 0; looked < INDEXING_REACH && I->prev && I->op != AMD_S_SET_GPR_IDX_OFF;
         looked++) {
        I = I->prev;
        if (I->op == AMD_S_SET_GPR_IDX_ON)
            return I->src[1].value;
    }
    return 0;
}

/* The words are the source and the index. */
static void move_indexed(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                         const uint32_t *const *words)
{
    const unsigned mode = hd_amd_indexing_mode(I), index = words[1][0] & 0xff;
    const uint64_t lanes = hd_amd_is_valu(I) ? w->active : hd_low_mask(w->size);
    const uint32_t *from = mode & INDEXES_SOURCE
                               ? hd_wave_register(w, I->src[0].file, I->src[0].value + index)
                               : words[0];
    uint32_t *to =
        hd_wave_register(w, I->dst[0].file, I->dst[0].value + (mode & INDEXES_RESULT ? index : 0));
    hd_foreach_lane(lanes, lane)
        to[lane] = from[lane];
}

hd_ref hd_amd_lift_move_indexed(amd_lift *x)
{
    x->unknown = x->I->dst[0].kind != HD_REG ||
                 (hd_amd_indexing_mode(x->I) & INDEXES_SOURCE && x->I->src[0].kind != HD_REG);
    hd_lift_call(x->l, move_indexed, 0, HD_REFS(hd_amd_value(x, 0), hd_amd_sgpr(AMD_M0, 1)));
    return hd_none();
}

/* Only moves are known under indexing. */
hd_ref hd_amd_lift_set_indexing(amd_lift *x)
{
    const hd_instr *I = x->I;
    if (I->op == AMD_S_SET_GPR_IDX_OFF)
        return hd_none();
    unsigned looked = 0;
    for (I = I->next; I && I->op != AMD_S_SET_GPR_IDX_OFF && !x->unknown; I = I->next)
        x->unknown = ++looked == INDEXING_REACH || (hd_amd_is_valu(I) && I->op != AMD_V_MOV_B32);
    x->unknown |= !I;
    return hd_amd_value(x, 0);
}
