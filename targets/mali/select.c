/* Instruction selection: what is native, the launch's values, and the way to each family. */
#include "select.h"

/* ---- What `lower` may leave ---- */

static bool is_native_access(const hd_instr *I)
{
    if (hd_is_update(I))
        return I->space != HD_PRIVATE && !hd_is_float(I->type) &&
               (I->op == HD_OP_CMPXCHG || I->atomic < HD_ATOMIC_INC);

    /* Private memory is interleaved between lanes in pieces of 16 bytes. */
    if (I->space == HD_PRIVATE || I->space == HD_FLAT)
        return I->align >= I->bytes;
    return I->align >= HD_MIN(I->bytes, 4);
}

static bool is_native_in_64_bits(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_ADD:
    case HD_OP_SUB:
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE:
    case HD_OP_CMP:
    case HD_OP_SELECT:
    case HD_OP_BALLOT: return true;
    case HD_OP_SHL:
    case HD_OP_LSHR:
    case HD_OP_ASHR: return I->src[1].kind != HD_IMM || I->src[1].value % 64 < 32;
    case HD_OP_AND:
    case HD_OP_OR:
    case HD_OP_XOR:
    case HD_OP_NOT:
        /* Words that are apart anyway are not worth bringing together. */
        hd_foreach_src(I, s) {
            if (hd_def_if(f, I->src[s], HD_OP_COLLECT))
                return false;
        }
        return true;
    default: return false;
    }
}

bool hd_mali_is_native(const hd_func *f, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_LOAD:
    case HD_OP_STORE:
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: return is_native_access(I);
    case HD_OP_UDIV:
    case HD_OP_SDIV:
    case HD_OP_UREM:
    case HD_OP_SREM:
    case HD_OP_FDIV:
    case HD_OP_FREM:
    case HD_OP_FSQRT: return false;
    case HD_OP_LDEXP:
    case HD_OP_RCP:
    case HD_OP_RSQ: return I->type == HD_F32;
    default: break;
    }
    if (I->type == HD_F64 || I->from == HD_F64 || I->from == HD_I64)
        return false;
    return I->type != HD_I64 || is_native_in_64_bits(f, I);
}

/* ---- The launch ---- */

static hd_ref preloaded(mali_selector *sel, unsigned reg)
{
    sel->f->kernel.abi |= 1U << (reg - MALI_LOCAL_XY);
    return hd_preload(sel->f, hd_reg(HD_FILE_LANE, reg, 1), &sel->preloads[reg - MALI_LOCAL_XY]);
}

static bool is_hidden_param(hd_sysval sysval)
{
    return sysval > HD_GROUP_ID_Z && sysval < HD_LOCAL_WINDOW;
}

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

static void select_sysval(mali_selector *sel, const hd_instr *I)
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

/* `copy-prop` takes these moves into the instructions that have room for them. */
static bool select_uniform(mali_selector *sel, const hd_instr *I)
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

/* ---- The driver's hooks ---- */

static hd_ref place(hd_selector *sel, const hd_instr *I, hd_ref shape)
{
    shape.file = HD_FILE_LANE;
    return shape;
}

static bool replace(hd_selector *base, hd_instr *I)
{
    mali_selector *sel = (mali_selector *)base;

    if (I->op == HD_OP_SPLIT || I->op == HD_OP_COLLECT)
        return select_uniform(sel, I);
    if (I->op == HD_OP_BRANCH)
        hd_mali_select_branch(sel, I);
    if (hd_is(sel->f, I, HD_IS_PSEUDO))
        return false;
    if (!hd_mali_is_native(sel->f, I) &&
        (I->type != HD_I64 || I->op < HD_OP_AND || I->op > HD_OP_ASHR))
        return false;

    switch (I->op) {
    case HD_OP_ADD ... HD_OP_SMAD_WIDE: hd_mali_select_integer(sel, I); break;
    case HD_OP_UMIN ... HD_OP_SMAX:
    case HD_OP_SELECT: hd_mali_select_choice(sel, I); break;
    case HD_OP_AND ... HD_OP_BITREV:
        (I->type == HD_BOOL ? hd_mali_select_boolean : hd_mali_select_bits)(sel, I);
        break;
    case HD_OP_CMP: hd_mali_select_boolean(sel, I); break;
    case HD_OP_FNEG ... HD_OP_COS: hd_mali_select_float(sel, I); break;
    case HD_OP_LOAD:
        if (!select_uniform(sel, I))
            hd_mali_select_memory(sel, I);
        break;
    case HD_OP_STORE ... HD_OP_TRAP: hd_mali_select_memory(sel, I); break;
    case HD_OP_SYSVAL:
        if (!select_uniform(sel, I))
            select_sysval(sel, I);
        break;
    case HD_OP_BALLOT ... HD_OP_SHUFFLE: hd_mali_select_across_lanes(sel, I); break;
    default: return false;
    }
    return true;
}

/* Constant booleans become words. Hidden parameters get their places before any constant does. */
static void prepare(hd_func *f)
{
    hd_foreach_instr(f, I) {
        hd_foreach_src(I, s) {
            if (I->src[s].kind != HD_SSA)
                I->src[s].file = HD_FILE_LANE;
        }
        if (I->op == HD_OP_SYSVAL && is_hidden_param(I->sysval))
            hd_hidden_param(f, I->sysval);
    }
}

void hd_mali_select(hd_func *f)
{
    mali_selector sel = {{.place = place, .replace = replace}, f, hd_get_known_bits(f)};

    prepare(f);
    hd_select_func(f, &sel.base);
}
