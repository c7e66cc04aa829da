/* Operands. A value in a constant bank becomes a `mov`, which copy-prop folds into the readers that
 * take one. */
#include "select.h"

static hd_ref slot_of_sysval(hd_func *f, hd_sysval sysval)
{
    unsigned size = hd_sysval_size(sysval);
    if (sysval >= HD_GROUP_SIZE_X && sysval <= HD_GROUP_SIZE_Z)
        return hd_nv_constant(0, NV_GROUP_SIZE + 4 * (sysval - HD_GROUP_SIZE_X), size);
    if (sysval >= HD_NUM_GROUPS_X && sysval <= HD_NUM_GROUPS_Z)
        return hd_nv_constant(0, NV_NUM_GROUPS + 4 * (sysval - HD_NUM_GROUPS_X), size);
    if (sysval >= HD_GLOBAL_OFFSET_X && sysval <= HD_WORK_DIM)
        return hd_nv_constant(0, hd_nv_param_base(f->target) + hd_hidden_param(f, sysval), size);
    if (sysval == HD_CONST_BASE || sysval == HD_DATA_BASE)
        return hd_nv_constant(NV_ADDRESS_BANK, 8 * (sysval - HD_CONST_BASE), size);
    if (sysval == HD_LOCAL_WINDOW && hd_nv_sm(f) < 90)
        return hd_nv_constant(0, NV_SHARED_WINDOW, size);
    return hd_none();
}

static hd_ref slot_of_result(hd_func *f, const hd_instr *def)
{
    if (def->op == HD_OP_SYSVAL)
        return slot_of_sysval(f, def->sysval);
    uint32_t at;
    if (!hd_match_param(def, &at) || (at | def->bytes) % 4 || at > f->target->max_param_bytes)
        return hd_none();
    return hd_nv_constant(0, hd_nv_param_base(f->target) + at, def->bytes / 4);
}

static hd_ref part_of(hd_ref slot, unsigned first_word, unsigned size)
{
    return hd_slot(slot.value + 4 * first_word, size);
}

hd_ref hd_nv_slot_of(hd_selector *sel, hd_ref r)
{
    hd_func *f = sel->b.f;
    unsigned skipped;
    const hd_instr *def = hd_def_of_whole(f, r, &skipped);
    hd_ref slot = def ? slot_of_result(f, def) : hd_none();
    return slot.kind == HD_NONE ? slot : part_of(slot, skipped, r.size);
}

bool hd_nv_is_constant(hd_selector *sel, hd_ref r)
{
    return r.kind == HD_SSA ? hd_nv_slot_of(sel, r).kind != HD_NONE : !hd_nv_is_register(r);
}

void hd_nv_split(hd_selector *sel, hd_ref r, hd_ref words[2])
{
    hd_ref slot = r.size == 2 ? hd_nv_slot_of(sel, r) : hd_none();
    if (slot.kind == HD_SLOT) {
        words[0] = part_of(slot, 0, 1);
        words[1] = part_of(slot, 1, 1);
    } else if (r.size == 2) {
        hd_split(&sel->b, hd_plain(r), words);
    } else {
        words[0] = words[1] = hd_plain(r);
    }
    words[0] = hd_apply_mods(words[0], r);
    words[1] = hd_apply_mods(words[1], r);
}

hd_instr *hd_nv_emit_n(hd_selector *sel, unsigned op, uint64_t mode, hd_ref dst, const hd_ref *srcs,
                       size_t count)
{
    hd_instr *I = hd_build_target(&sel->b, op, mode, dst, srcs, count);
    if (hd_is(sel->b.f, I, HD_IS_COMMUTES) && hd_nv_is_constant(sel, srcs[0]) &&
        !hd_nv_is_constant(sel, srcs[1])) {
        I->src[0] = srcs[1];
        I->src[1] = srcs[0];
    }
    return hd_legalize(I, HD_FILE_LANE);
}

bool hd_nv_copy_from_slot(hd_selector *sel, hd_ref dst)
{
    hd_ref slot = hd_nv_slot_of(sel, dst), words[HD_MAX_SIZE];
    if (slot.kind == HD_NONE)
        return false;
    if (slot.size <= 2 && slot.value % (4 * slot.size) == 0) {
        hd_nv_copy(sel, dst, slot);
        return true;
    }
    for (unsigned i = 0; i < slot.size; i++)
        words[i] = part_of(slot, i, 1);
    hd_build(&sel->b, HD_OP_COLLECT, &dst, 1, words, slot.size);
    return true;
}
