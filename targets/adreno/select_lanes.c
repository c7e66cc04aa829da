/* Ids, and operations between lanes. Those that need branches become macros: see finish.c. */
#include "select.h"

static hd_ref local_id(selector *sel, unsigned axis)
{
    return hd_preload(sel->f, hd_reg(HD_FILE_LANE, IR3_FIRST_ID + axis, 1), &sel->local_ids[axis]);
}

/* Work-items fill the waves in order, x first. */
static hd_ref lane_id(selector *sel)
{
    const uint32_t *required = sel->f->kernel.group_size;
    bool is_row = required[1] == 1 && required[2] == 1;
    hd_ref index = local_id(sel, is_row ? 0 : 2);
    for (int axis = 1; axis >= 0 && !is_row; axis--) {
        hd_ref size = hd_slot(hd_hidden_param(sel->f, HD_GROUP_SIZE_X + axis) / 4, 1);
        index = compute(sel, IR3_MAD_U24, size, index, local_id(sel, axis));
    }
    return compute(sel, IR3_AND_B, index, hd_imm(IR3_LANES - 1));
}

static void select_sysval(selector *sel, const hd_instr *I)
{
    if (I->sysval == HD_LANE_ID)
        define_as(sel, I->dst[0], lane_id(sel));
    else if (I->sysval < HD_LANE_ID)
        define_as(sel, I->dst[0], local_id(sel, I->sysval - HD_LOCAL_ID_X));
    else
        define_as(sel, I->dst[0], I->dst[0]); /* a group id, which is read as its slot */
}

/* A move to a shared register takes the first active lane's value. */
static void select_read_first(selector *sel, const hd_instr *I)
{
    hd_ref shared = hd_reg(HD_FILE_UNIFORM, IR3_READ_FIRST, 1);
    hd_ir3_move(sel->b, shared, hd_ir3_source(sel, I->src[0]));
    hd_ir3_move(sel->b, I->dst[0], shared);
}

static void select_shuffle(selector *sel, const hd_instr *I)
{
    hd_ref value = I->src[0], from = I->src[1], flipped;
    if (hd_match_butterfly(sel->f, from, &flipped) && flipped.kind == HD_IMM) {
        uint64_t mode = hd_put_bits(IR3_SHFL_XOR, IR3_PATTERN) | hd_put_bits(IR3_U32, IR3_TYPE);
        emit(sel, IR3_SHFL, mode, I->dst[0], value, hd_imm(flipped.value % IR3_LANES));
        return;
    }
    hd_ref distance =
        compute(sel, IR3_AND_B, compute(sel, IR3_SUB_U, from, lane_id(sel)), hd_imm(IR3_LANES - 1));
    if (!hd_is_divergent_in(sel->base.uniformity, from, I->block)) {
        hd_legalize(hd_ir3_build(sel->b, IR3_READ_LANE, 0, I->dst[0], value, distance),
                    HD_FILE_LANE);
        return;
    }
    hd_ref results[1 + IR3_SHUFFLE_TEMPORARIES];
    for (size_t d = 0; d < HD_COUNT(results); d++) {
        results[d] = d ? fresh(sel) : I->dst[0];
        results[d].early = true;
    }
    hd_legalize(hd_build(sel->b, IR3_SHUFFLE, results, HD_COUNT(results), HD_REFS(value, distance)),
                HD_FILE_LANE);
}

void hd_ir3_select_lanes(selector *sel, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_SYSVAL: select_sysval(sel, I); break;
    case HD_OP_BALLOT:
        hd_legalize(hd_ir3_build(sel->b, IR3_BALLOT, 0, I->dst[0], I->src[0]), HD_FILE_LANE);
        break;
    case HD_OP_READ_FIRST: select_read_first(sel, I); break;
    default: select_shuffle(sel, I); break;
    }
}
