/* System values that the target has no register for. */
#include "lower.h"

/* Waves are filled in the order of the flattened local id. */
static hd_ref lane_from_local_id(hd_builder *b)
{
    hd_ref index = hd_read_sysval(b, HD_LOCAL_ID_Z);
    for (unsigned axis = 2; axis--;) {
        index = INT(MUL, index, hd_read_sysval(b, HD_GROUP_SIZE_X + axis));
        index = INT(ADD, index, hd_read_sysval(b, HD_LOCAL_ID_X + axis));
    }
    return IMM(AND, index, b->f->target->wave_size - 1);
}

hd_ref hd_lower_sysval(hd_builder *b, const hd_instr *I)
{
    if (I->sysval <= HD_GROUP_ID_Z)
        return I->sysval == HD_LANE_ID ? lane_from_local_id(b) : hd_none();
    unsigned bytes = 4 * hd_sysval_size(I->sysval);
    return hd_load(b, HD_PARAM, hd_imm(hd_hidden_param(b->f, I->sysval)), bytes, bytes)->dst[0];
}
