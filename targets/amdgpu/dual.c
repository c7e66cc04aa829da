/* `v_dual`: two short VALU instructions that gfx11 issues as one. */
#include "encoding.h"

/* clang-format off */
#define DUAL_OPS(X) \
    X(0, FMAC_F32) X(1, FMAAK_F32) X(2, FMAMK_F32) X(3, MUL_F32) X(4, ADD_F32) X(5, SUB_F32) \
    X(6, SUBREV_F32) X(8, MOV_B32) X(9, CNDMASK_B32) X(10, MAX_F32) X(11, MIN_F32) \
    X(16, ADD_NC_U32) X(17, LSHLREV_B32) X(18, AND_B32)

#define OPCODE_AT(index, id) [index] = AMD_V_##id,
#define INDEX_OF(index, id) case AMD_V_##id: return index;
/* clang-format on */

const uint16_t hd_amd_dual_ops[AMD_NUM_DUAL_Y] = {DUAL_OPS(OPCODE_AT)};

int hd_amd_dual_index(const hd_instr *I)
{
    if (hd_amd_mode(I, AMD_FORM) != AMD_SHORT || I->mode & AMD_DPP)
        return -1;
    switch (I->op) {
        DUAL_OPS(INDEX_OF)
    default: return -1;
    }
}

/* Each source has a port that reaches one bank at a time: of four, or for the third of two. */
bool hd_amd_banks_differ(const hd_ref *x, unsigned num_x, const hd_ref *y, unsigned num_y)
{
    for (unsigned s = 0; s < HD_MIN(num_x, num_y); s++) {
        const unsigned banks = s < 2 ? 4 : 2;
        if (hd_amd_is_vgpr(x[s]) && hd_amd_is_vgpr(y[s]) &&
            x[s].value % banks == y[s].value % banks)
            return false;
    }
    return true;
}

hd_instr hd_amd_dual_half(const hd_instr *I, unsigned half)
{
    const unsigned x = hd_amd_dual_ops[hd_amd_mode(I, AMD_DUAL_X)];
    hd_instr part = *I;
    part.op = half ? hd_amd_dual_ops[hd_amd_mode(I, AMD_DUAL_Y)] : x;
    part.dst += half;
    part.src += half ? hd_amd_op(x)->num_srcs : 0;
    part.num_dsts = 1;
    part.num_srcs = hd_amd_op(part.op)->num_srcs;
    part.mode = 0;
    hd_amd_set_mode(&part, AMD_FORM, AMD_SHORT);
    return part;
}
