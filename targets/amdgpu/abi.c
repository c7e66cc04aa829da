/* Where a kernel finds what the launch gives it: preloaded registers and hidden parameters. */
#include "binary.h"

/* In SGPRs. */
static unsigned preload_size(amd_preload which)
{
    return which == AMD_PRIVATE_BUFFER ? 4 : which <= AMD_FLAT_SCRATCH_INIT ? 2 : 1;
}

static bool is_compiled(const hd_func *f)
{
    return !(f->kernel.abi >> AMD_DESCRIBED & 1);
}

/* Whether a kernel spills is known only when the other registers have their places, so chips that
 * must set up scratch memory themselves always get its base. The wave's offset comes last. */
bool hd_amd_is_preloaded(const hd_func *f, amd_preload which)
{
    if (is_compiled(f) && !hd_amd_has_architected_scratch(f)) {
        if (which == AMD_FLAT_SCRATCH_INIT)
            return true;
        if (which == AMD_WAVE_OFFSET)
            return f->kernel.private_bytes > 0;
    }
    return which == AMD_LOCAL_ID_X || (which == AMD_GROUP_ID_X && is_compiled(f)) ||
           f->kernel.abi >> which & 1;
}

void hd_amd_enable(hd_func *f, amd_preload which)
{
    f->kernel.abi |= 1U << which;
    if (which == AMD_LOCAL_ID_Z)
        f->kernel.abi |= 1U << AMD_LOCAL_ID_Y;
}

static unsigned sgprs_between(const hd_func *f, amd_preload first, amd_preload end)
{
    unsigned count = 0;
    for (amd_preload which = first; which < end; which++)
        count += hd_amd_is_preloaded(f, which) ? preload_size(which) : 0;
    return count;
}

unsigned hd_amd_user_sgprs(const hd_func *f)
{
    if (!is_compiled(f))
        return f->kernel.abi >> AMD_USER_SGPRS & hd_low_mask(AMD_USER_SGPRS_BITS);

    /* In wave32, gfx1100 does not initialise SGPRs reliably unless there are at least 16. */
    const unsigned count = sgprs_between(f, AMD_PRIVATE_BUFFER, AMD_GROUP_ID_X);
    if (hd_amd_is_gfx11(f) && f->target->wave_size == 32)
        return HD_MAX(count, 16 - sgprs_between(f, AMD_GROUP_ID_X, AMD_WAVE_OFFSET));
    return count;
}

unsigned hd_amd_preloaded_sgprs(const hd_func *f)
{
    return hd_amd_user_sgprs(f) + sgprs_between(f, AMD_GROUP_ID_X, AMD_LOCAL_ID_X);
}

hd_ref hd_amd_preload_reg(const hd_func *f, amd_preload which)
{
    if (which >= AMD_LOCAL_ID_X)
        return hd_reg(HD_FILE_LANE, hd_amd_packs_local_ids(f) ? 0 : which - AMD_LOCAL_ID_X, 1);
    const unsigned first = which < AMD_GROUP_ID_X
                               ? sgprs_between(f, AMD_PRIVATE_BUFFER, which)
                               : hd_amd_user_sgprs(f) + sgprs_between(f, AMD_GROUP_ID_X, which);
    return hd_amd_sgpr(first, preload_size(which));
}

const amd_hidden hd_amd_hidden[HD_NUM_SYSVALS] = {
    [HD_NUM_GROUPS_X] = {"hidden_block_count_x", 0, 4},
    [HD_NUM_GROUPS_Y] = {"hidden_block_count_y", 4, 4},
    [HD_NUM_GROUPS_Z] = {"hidden_block_count_z", 8, 4},
    [HD_GROUP_SIZE_X] = {"hidden_group_size_x", 12, 2},
    [HD_GROUP_SIZE_Y] = {"hidden_group_size_y", 14, 2},
    [HD_GROUP_SIZE_Z] = {"hidden_group_size_z", 16, 2},
    [HD_GLOBAL_OFFSET_X] = {"hidden_global_offset_x", 40, 8},
    [HD_GLOBAL_OFFSET_Y] = {"hidden_global_offset_y", 48, 8},
    [HD_GLOBAL_OFFSET_Z] = {"hidden_global_offset_z", 56, 8},
    [HD_WORK_DIM] = {"hidden_grid_dims", 64, 2},
};

enum { HIDDEN_BYTES = 256 };

/* Runtimes fill in the whole block, so all of it is declared at once. */
static void add_hidden_params(hd_func *f)
{
    hd_kernel *kernel = &f->kernel;
    const uint32_t base = hd_align_up(kernel->param_bytes, 8);
    static const hd_sysval by_offset[] = {
        HD_NUM_GROUPS_X,    HD_NUM_GROUPS_Y, HD_NUM_GROUPS_Z,    HD_GROUP_SIZE_X,
        HD_GROUP_SIZE_Y,    HD_GROUP_SIZE_Z, HD_GLOBAL_OFFSET_X, HD_GLOBAL_OFFSET_Y,
        HD_GLOBAL_OFFSET_Z, HD_WORK_DIM};

    for (unsigned i = 0; i < HD_COUNT(by_offset); i++) {
        const amd_hidden *hidden = &hd_amd_hidden[by_offset[i]];
        hd_push(&f->arena, kernel->params,
                (hd_param){.kind = HD_PARAM_HIDDEN,
                           .sysval = by_offset[i],
                           .offset = base + hidden->offset,
                           .size = hidden->size});
    }
    kernel->param_bytes = base + HIDDEN_BYTES;
    kernel->param_align = HD_MAX(kernel->param_align, 8);
}

uint32_t hd_amd_hidden_param(hd_func *f, hd_sysval sysval)
{
    if (!f->kernel.params.count || hd_last(f->kernel.params).kind != HD_PARAM_HIDDEN)
        add_hidden_params(f);
    return f->kernel.param_bytes - HIDDEN_BYTES + hd_amd_hidden[sysval].offset;
}
