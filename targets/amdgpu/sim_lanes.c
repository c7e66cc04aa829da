/* What the operations between lanes mean. */
#include "sim.h"

hd_ref hd_amd_lift_read_lane(amd_lift *x)
{
    if (x->I->num_srcs == 1)
        return hd_op(x->b, HD_OP_READ_FIRST, HD_I32, hd_amd_value(x, 0));
    return hd_op(x->b, HD_OP_SHUFFLE, HD_I32, hd_amd_value(x, 0), hd_amd_value(x, 1));
}

hd_ref hd_amd_lift_write_lane(amd_lift *x)
{
    const hd_ref lane =
        hd_op(x->b, HD_OP_AND, HD_I32, hd_amd_value(x, 1), hd_imm(x->l->f->target->wave_size - 1));
    x->l->all_lanes = true;
    return hd_select(x->b, hd_cmp(x->b, HD_EQ, HD_I32, hd_read_sysval(x->b, HD_LANE_ID), lane),
                     hd_amd_value(x, 0), hd_amd_value(x, 2));
}

hd_ref hd_amd_lift_swap_halves(amd_lift *x)
{
    const hd_ref other =
        hd_op(x->b, HD_OP_XOR, HD_I32, hd_read_sysval(x->b, HD_LANE_ID), hd_imm(32));
    return x->l->f->target->wave_size == 32
               ? hd_none()
               : hd_op(x->b, HD_OP_SHUFFLE, HD_I32, hd_amd_value(x, 0), other);
}

/* ds_swizzle's patterns: with this bit a source for each lane of four; else masks of five bits for
 * `and`, `or` and `xor`. From the last on come rotations and FFT orders, which are not known. */
enum { BY_QUADS = 0x8000, UNKNOWN_SWIZZLES = 0xc000 };

static unsigned swizzled_lane(unsigned pattern, unsigned lane)
{
    if (pattern & BY_QUADS)
        return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
    return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

/* From gfx10 on, each half of a wave of 64 keeps to itself. Inactive lanes give zero. */
static void permute_lanes(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                          const uint32_t *const *words)
{
    const unsigned reach = hd_amd_is_gfx9(w->sim->f) ? 63 : 31;
    memset(result[0], 0, w->size * sizeof(uint32_t));
    hd_foreach_lane(w->active, lane) {
        const unsigned other = I->op == AMD_DS_SWIZZLE_B32
                                   ? swizzled_lane(I->offset, lane)
                                   : (lane & ~reach) | ((words[0][lane] + I->offset) / 4 & reach);
        if (I->op == AMD_DS_PERMUTE_B32)
            result[0][other] = words[1][lane];
        else if (w->active >> other & 1)
            result[0][lane] = words[1][other];
    }
}

hd_ref hd_amd_lift_permute_lanes(amd_lift *x)
{
    const hd_ref address = hd_lift_src(x->l, 0, HD_I32),
                 data = hd_lift_src(x->l, x->I->num_srcs - 1, HD_I32);
    x->unknown = x->I->op == AMD_DS_SWIZZLE_B32 && x->I->offset >= UNKNOWN_SWIZZLES;
    hd_lift_dst(x->l, 0, hd_lift_call(x->l, permute_lanes, 1, HD_REFS(address, data)));
    return hd_none();
}

/* A row has sixteen lanes and a bank four. Negative or past the wave if there is none. */
static int dpp_lane(int control, int lane)
{
    const int n = control & 15, row = lane & ~15, column = lane & 15;
    if (control < AMD_ROW_SHL)
        return (int)swizzled_lane(control | BY_QUADS, lane);
    switch (control < AMD_WAVE_SHL || control >= AMD_ROW_SHARE ? control - n : control) {
    case AMD_ROW_SHL: return column + n < 16 ? lane + n : -1;
    case AMD_ROW_SHR: return column >= n ? lane - n : -1;
    case AMD_ROW_ROR: return row | ((column - n) & 15);
    case AMD_WAVE_SHL: return lane + 1;
    case AMD_WAVE_ROL: return (lane + 1) & 63;
    case AMD_WAVE_SHR: return lane - 1;
    case AMD_WAVE_ROR: return (lane - 1) & 63;
    case AMD_ROW_MIRROR: return lane ^ 15;
    case AMD_ROW_HALF_MIRROR: return lane ^ 7;
    case AMD_ROW_BCAST15: return row - 1;
    case AMD_ROW_BCAST31: return lane >= 32 ? 31 : -1;
    case AMD_ROW_SHARE: return row | n;
    default: return lane ^ n;
    }
}

/* Gives the value, and whether the lane writes. `v_permlane16` has a selector for each column. */
static void read_other_lane(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                            const uint32_t *const *words)
{
    for (unsigned lane = 0; lane < w->size; lane++) {
        bool is_enabled = true;
        unsigned other = (lane & ~15U) ^ (I->op == AMD_V_PERMLANEX16_B32 ? 16 : 0);
        if (I->mode & AMD_DPP) {
            other = dpp_lane((int)hd_amd_mode(I, AMD_DPP_CONTROL), (int)lane);
            is_enabled = hd_amd_mode(I, AMD_ROW_MASK) >> lane / 16 &
                         hd_amd_mode(I, AMD_BANK_MASK) >> lane / 4 % 4 & 1;
        } else {
            other |= words[1 + lane / 8 % 2][0] >> lane % 8 * 4 & 15;
        }
        const bool is_there =
            other < w->size && (w->active >> other & 1 || I->mode & AMD_READS_INACTIVE);
        result[0][lane] = is_there ? words[0][other] : 0;
        result[1][lane] = is_enabled && (is_there || I->mode & AMD_ZERO_IF_NONE);
    }
}

hd_ref hd_amd_read_other_lane(amd_lift *x)
{
    const unsigned count = x->I->mode & AMD_DPP ? 1 : 3;
    hd_ref srcs[3], found[2];
    for (unsigned s = 0; s < count; s++)
        srcs[s] = hd_lift_read(x->l, hd_plain(x->I->src[s]), HD_I32);
    hd_split(x->b, hd_lift_call(x->l, read_other_lane, 2, srcs, count), found);
    hd_lift_guard(x->l, hd_lift_is_set(x->l, found[1]));
    return found[0];
}

hd_ref hd_amd_lift_permute_rows(amd_lift *x)
{
    return hd_amd_read_other_lane(x);
}
