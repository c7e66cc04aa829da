/* Selection of what the launch provides: parameters in the FAU, and ids in registers. */
#include "select.h"

static hd_ref preloaded(mali_selector *sel, unsigned reg)
{
    sel->f->kernel.abi |= 1U << (reg - MALI_LOCAL_XY);
    return hd_preload(sel->f, hd_reg(HD_FILE_LANE, reg, 1), &sel->preloads[reg - MALI_LOCAL_XY]);
}

static bool is_hidden_param(hd_sysval sysval)
{
    return sysval > HD_GROUP_ID_Z && sysval < HD_LOCAL_WINDOW;
}

void hd_mali_place_hidden_params(hd_func *f)
{
    hd_foreach_instr(f, I)
        if (I->op == HD_OP_SYSVAL && is_hidden_param(I->sysval))
            hd_hidden_param(f, I->sysval);
}

/* ---- Uniforms ---- */

static hd_ref param_slot(uint32_t offset, unsigned bytes)
{
    bool in_fau =
        offset % 4 == 0 && bytes >= 4 && (uint64_t)offset + bytes <= 4 * MALI_PARAMS_POINTER;
    return in_fau ? hd_slot(offset / 4, bytes / 4) : hd_none();
}

static hd_ref slot_of_result(const mali_selector *sel, const hd_instr *def)
{
    uint32_t offset;

    if (hd_match_param(def, &offset))
        return param_slot(offset, def->bytes);
    if (def->op != HD_OP_SYSVAL)
        return hd_none();
    switch (def->sysval) {
    case HD_LANE_ID: return hd_slot(MALI_LANE_ID, 1);
    case HD_LOCAL_WINDOW: return hd_slot(MALI_LOCAL_POINTER, 2);
    case HD_PRIVATE_WINDOW: return hd_slot(MALI_PRIVATE_POINTER, 2);
    default:
        return is_hidden_param(def->sysval)
                   ? param_slot(hd_hidden_param(sel->f, def->sysval), 4 * def->dst[0].size)
                   : hd_none();
    }
}

static hd_ref part_of_uniform(const mali_selector *sel, hd_ref r)
{
    unsigned first;
    const hd_instr *def = hd_def_of_whole(sel->f, r, &first);
    hd_ref slot = def ? slot_of_result(sel, def) : hd_none();
    return slot.kind == HD_NONE ? slot : hd_slot(slot.value + first, r.size);
}

hd_ref hd_mali_uniform(const mali_selector *sel, hd_ref r)
{
    const hd_instr *pair = def_if(sel, r, HD_OP_COLLECT);
    if (!pair)
        return part_of_uniform(sel, r);
    if (pair->num_srcs != 2 || r.size != 2)
        return hd_none();

    hd_ref low = part_of_uniform(sel, pair->src[0]);
    if (low.kind == HD_NONE ||
        !hd_same(part_of_uniform(sel, pair->src[1]), hd_slot(low.value + 1, 1)))
        return hd_none();
    return hd_slot(low.value, 2);
}

/* `copy-prop` takes these moves into the instructions that have room for them. */
bool hd_mali_select_uniform(mali_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->base.b;
    hd_ref slot = hd_mali_uniform(sel, I->dst[0]);
    unsigned at = slot.value;

    if (slot.kind == HD_NONE)
        return false;
    hd_foreach_dst(I, d) {
        hd_ref dst = I->dst[d], words[4];
        for (unsigned i = 0; i < dst.size; i++)
            words[i] = hd_slot(at + i, 1);
        if (dst.size == 1 || (dst.size == 2 && at % 2 == 0))
            emit_mov(sel, dst, hd_slot(at, dst.size));
        else
            hd_build(b, HD_OP_COLLECT, &dst, 1, words, dst.size);
        at += dst.size;
    }
    return true;
}

/* ---- Ids ---- */

static bool is_group_size(const mali_selector *sel, hd_ref r, unsigned axis)
{
    uint32_t required = sel->f->kernel.group_size[axis];
    return hd_is_sysval(sel->f, r, HD_GROUP_SIZE_X + axis) || (required && hd_is_imm(r, required));
}

static bool is_first_id_of_group(const mali_selector *sel, hd_ref r, unsigned axis)
{
    const hd_instr *product = hd_def(sel->f, r);
    if (!product || (product->op != HD_OP_MUL && product->op != HD_OP_SHL))
        return false;

    hd_ref x = product->src[0], y = product->src[1];
    if (product->op == HD_OP_SHL)
        y = y.kind == HD_IMM ? hd_imm(1U << y.value % 32) : hd_none();
    return (hd_is_sysval(sel->f, x, HD_GROUP_ID_X + axis) && is_group_size(sel, y, axis)) ||
           (hd_is_sysval(sel->f, y, HD_GROUP_ID_X + axis) && is_group_size(sel, x, axis));
}

hd_ref hd_mali_global_id(mali_selector *sel, hd_ref x, hd_ref y)
{
    hd_ref terms[] = {x, y};
    for (unsigned i = 0; i < 2; i++) {
        const hd_instr *local = def_if(sel, terms[i], HD_OP_SYSVAL);
        if (local && local->sysval <= HD_LOCAL_ID_Z &&
            is_first_id_of_group(sel, terms[!i], local->sysval - HD_LOCAL_ID_X))
            return preloaded(sel, MALI_GLOBAL_X + local->sysval - HD_LOCAL_ID_X);
    }
    return hd_none();
}

void hd_mali_select_sysval(mali_selector *sel, const hd_instr *I)
{
    hd_ref dst = I->dst[0];

    if (I->sysval == HD_LOCAL_ID_X && sel->f->kernel.group_size[1] == 1) {
        emit_mov(sel, dst, preloaded(sel, MALI_LOCAL_XY));
    } else if (I->sysval <= HD_LOCAL_ID_Z) {
        hd_ref ids = preloaded(sel, I->sysval == HD_LOCAL_ID_Z ? MALI_LOCAL_Z : MALI_LOCAL_XY);
        emit_to(sel, dst, MALI_U16_TO_U32, 0,
                mali_swizzled(ids, I->sysval == HD_LOCAL_ID_Y ? SWZ_h11 : SWZ_h00));
    } else if (I->sysval <= HD_GROUP_ID_Z) {
        emit_mov(sel, dst, preloaded(sel, MALI_GROUP_X + I->sysval - HD_GROUP_ID_X));
    } else {
        /* A hidden parameter that lies beyond the FAU. */
        uint32_t offset = hd_hidden_param(sel->f, I->sysval);
        hd_instr *load = hd_load(&sel->base.b, HD_PARAM, hd_imm(offset), 4 * dst.size, 4);
        emit_mov(sel, dst, load->dst[0]);
    }
}
