/* What a lane reads of the launch, and of the other lanes of its warp. */
#include "select.h"

static hd_ref read_special(hd_selector *sel, unsigned number, hd_ref dst)
{
    return hd_nv_emit_n(sel, NV_S2R, number << NV_SPECIAL, dst, HD_NO_REFS)->dst[0];
}

static void select_sysval(hd_selector *sel, const hd_instr *I)
{
    hd_ref dst = I->dst[0];
    if (I->sysval < HD_LANE_ID) {
        read_special(sel, NV_SR_TID + I->sysval - HD_LOCAL_ID_X, dst);
    } else if (I->sysval == HD_LANE_ID) {
        read_special(sel, NV_SR_LANEID, dst);
    } else if (I->sysval <= HD_GROUP_ID_Z) {
        read_special(sel, NV_SR_CTAID + I->sysval - HD_GROUP_ID_X, dst);
    } else if (I->sysval == HD_LOCAL_WINDOW) {
        hd_ref high = read_special(sel, NV_SR_SWINHI, hd_nv_new(sel, 1));
        hd_nv_join(sel, dst, hd_imm(hd_nv_shared_base(sel->b.f->target)), high);
    } else {
        hd_ref frame = hd_nv_word(sel, NV_MOV, 0, hd_nv_frame());
        hd_ref one = hd_mov(&sel->b, HD_FILE_LANE, hd_imm(1));
        hd_nv_emit(sel, NV_IMAD_WIDE, 0, dst, frame, one, hd_nv_constant(0, NV_PRIVATE_WINDOW, 2));
    }
}

static void select_shuffle(hd_selector *sel, const hd_instr *I)
{
    hd_ref lane = I->src[1];
    uint64_t mode = hd_match_butterfly(sel->b.f, lane, &lane) ? NV_BUTTERFLY : 0;
    lane = lane.kind == HD_IMM ? hd_imm(lane.value % 32) : lane;
    hd_nv_emit(sel, hd_nv_is_register(lane) ? NV_SHFL : NV_SHFL_IMM, mode, I->dst[0], I->src[0],
               lane);
}

static void select_read_first(hd_selector *sel, const hd_instr *I)
{
    hd_ref reversed = hd_nv_word(sel, NV_BREV, 0, hd_nv_word(sel, NV_VOTE, 0, hd_bool(true)));
    hd_nv_emit(sel, NV_SHFL, 0, I->dst[0], I->src[0],
               hd_nv_word(sel, NV_FLO, NV_FROM_TOP, reversed));
}

static void select_ballot(hd_selector *sel, const hd_instr *I)
{
    hd_ref vote = hd_nv_predicate(sel, I->src[0]);
    if (I->type == HD_I32)
        hd_nv_emit(sel, NV_VOTE, 0, I->dst[0], vote);
    else
        hd_nv_join(sel, I->dst[0], hd_nv_word(sel, NV_VOTE, 0, vote), hd_imm(0));
}

void hd_nv_select_lanes(hd_selector *sel, hd_instr *I)
{
    switch (I->op) {
    case HD_OP_SYSVAL: select_sysval(sel, I); break;
    case HD_OP_BALLOT: select_ballot(sel, I); break;
    case HD_OP_READ_FIRST: select_read_first(sel, I); break;
    default: select_shuffle(sel, I);
    }
}
