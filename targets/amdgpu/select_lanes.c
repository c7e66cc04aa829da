/* Selection of the operations between lanes: ballots, shuffles and reads of the first lane. */
#include "select.h"

static void select_ballot(hd_builder *b, const hd_instr *I)
{
    hd_func *f = b->f;
    hd_ref words[2] = {hd_imm(0), hd_imm(0)};
    hd_ref mask = hd_amd_new_mask(f);
    put(b, hd_amd_mask_op(f, AMD_S_AND_B32), mask, hd_amd_mask(f, I->src[0]), hd_amd_exec(f));
    hd_split(b, mask, words);
    hd_build(b, HD_OP_COLLECT, I->dst, 1, words, I->dst[0].size);
}

/* From gfx10 on, ds_bpermute reaches only the 32 lanes of its own half. This reads the lanes one
 * by one through SGPRs, which is slow but needs no registers of inactive lanes. */
static hd_ref shuffle_across_halves(hd_builder *b, hd_ref value, hd_ref lane)
{
    hd_ref index = vector(b, AMD_V_AND_B32, hd_imm(63), lane);
    hd_ref result = value;
    for (unsigned from = 0; from < 64; from++) {
        hd_ref wanted = hd_amd_new_mask(b->f);
        put(b, AMD_V_CMP_U32, wanted, hd_imm(from), index);
        result = vector(b, AMD_V_CNDMASK_B32, result,
                        scalar(b, AMD_V_READLANE_B32, value, hd_imm(from)), wanted);
    }
    return result;
}

/* lane_id ^ k with k below 32, as in a butterfly. */
static bool stays_in_half(const hd_func *f, hd_ref lane)
{
    hd_ref flipped;
    return hd_match_butterfly(f, lane, &flipped) && flipped.kind == HD_IMM && flipped.value < 32;
}

static hd_ref shuffle(hd_builder *b, hd_ref value, hd_ref lane)
{
    unsigned lanes = b->f->target->wave_size;
    if (!hd_amd_is_vgpr(lane))
        return scalar(b, AMD_V_READLANE_B32, value,
                      lane.kind == HD_IMM ? hd_imm(lane.value % lanes) : lane);
    if (lanes == 64 && !hd_amd_is_gfx9(b->f) && !stays_in_half(b->f, lane))
        return shuffle_across_halves(b, value, lane);
    return vector(b, AMD_DS_BPERMUTE_B32, vector(b, AMD_V_LSHLREV_B32, hd_imm(2), lane), value);
}

void hd_amd_select_lanes(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    if (I->op == HD_OP_BALLOT) {
        select_ballot(b, I);
        return;
    }
    hd_ref result = I->src[0];
    if (result.kind == HD_SSA && result.file == HD_FILE_LANE)
        result = I->op == HD_OP_SHUFFLE ? shuffle(b, result, I->src[1])
                                        : scalar(b, AMD_V_READFIRSTLANE_B32, result);
    else if (result.kind == HD_UNDEF)
        result = hd_imm(0);
    hd_build(b, HD_OP_MOV, I->dst, 1, &result, 1);
}
