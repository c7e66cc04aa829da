/* For the register allocator: the files, and moves, swaps and spills that leave SCC alone. */
#include "hooks.h"

/* The last three SGPRs are kept for spill code: an address, and a pair to hold EXEC. */
enum { GFX9_SGPRS = AMD_FLAT_SCRATCH_GFX9 - 3, RDNA_SGPRS = AMD_VCC - 3 };

static unsigned first_spare(const hd_func *f)
{
    return hd_amd_is_gfx9(f) ? GFX9_SGPRS : RDNA_SGPRS;
}

static void move(hd_builder *b, hd_ref dst, hd_ref src)
{
    if (dst.file == HD_FILE_STATE)
        hd_amd_set_mode(hd_amd_emit(b, AMD_S_CMP_U32, dst, src, hd_imm(0)), AMD_COND, HD_NE);
    else if (src.file == HD_FILE_STATE)
        hd_amd_emit(b, AMD_S_CSELECT_B32, dst, hd_imm(1), hd_imm(0));
    else
        hd_amd_emit(b, dst.file == HD_FILE_LANE ? AMD_V_MOV_B32 : AMD_S_MOV_B32, dst, src);
}

static bool move_pair(hd_builder *b, hd_ref dst, hd_ref low, hd_ref high)
{
    const unsigned op = dst.file == HD_FILE_LANE ? AMD_V_MOV_B64 : AMD_S_MOV_B64;
    hd_ref src = hd_reg(low.file, low.value, 2);
    if (!hd_amd_has(b->f, op) || low.kind != high.kind)
        return false;

    if (low.kind == HD_IMM) {
        if (!hd_amd_inline64((uint64_t)high.value << 32 | low.value, &src))
            return false;
    } else if (low.kind != HD_REG || low.file != high.file || low.value % 2 ||
               high.value != low.value + 1) {
        return false;
    }
    hd_amd_emit(b, op, hd_reg(dst.file, dst.value, 2), src);
    return true;
}

static void swap(hd_builder *b, hd_ref x, hd_ref y)
{
    hd_build(b, AMD_V_SWAP_B32, HD_REFS(x, y), HD_REFS(y, x));
}

static void access_scratch(hd_builder *b, hd_ref reg, const hd_home *home, bool stores)
{
    const hd_func *f = b->f;
    const hd_ref saved_exec = hd_amd_sgpr(first_spare(f) + 1, hd_amd_mask_size(f));
    const unsigned move_mask = hd_amd_mask_op(f, AMD_S_MOV_B32);
    if (home->all_lanes) {
        hd_amd_emit(b, move_mask, saved_exec, hd_amd_exec(f));
        hd_amd_emit(b, move_mask, hd_amd_exec(f), hd_imm(UINT32_MAX));
    }

    const uint32_t offset = home->offset & hd_amd_offsets(f, AMD_SCRATCH).max;
    hd_ref base = hd_none();
    if (offset != home->offset || f->target->chip == AMD_GFX900) {
        base = hd_amd_sgpr(first_spare(f), 1);
        move(b, base, hd_imm(home->offset - offset));
    }
    hd_instr *I = stores ? hd_amd_emit(b, AMD_SCRATCH_STORE_B32, hd_none(), hd_none(), base, reg)
                         : hd_amd_emit(b, AMD_SCRATCH_LOAD_B32, reg, hd_none(), base);
    hd_access_home(I, offset);

    if (home->all_lanes)
        hd_amd_emit(b, move_mask, hd_amd_exec(f), saved_exec);
}

static void spill(hd_builder *b, hd_ref reg, const hd_home *home)
{
    if (reg.file == HD_FILE_LANE)
        access_scratch(b, reg, home, true);
    else
        hd_amd_emit(b, AMD_V_WRITELANE_B32, home->holder, reg, hd_imm(home->part), home->holder);
}

static void reload(hd_builder *b, hd_ref reg, const hd_home *home)
{
    if (reg.file == HD_FILE_LANE)
        access_scratch(b, reg, home, false);
    else
        hd_amd_emit(b, AMD_V_READLANE_B32, reg, home->holder, hd_imm(home->part));
}

#define MODEL(sgprs, vector_align, lanes, distance)                                                \
    {                                                                                              \
        .files[HD_FILE_LANE] = {.count = AMD_NUM_VGPRS,                                            \
                                .max_align = (vector_align),                                       \
                                .has_swap = true},                                                 \
        .files[HD_FILE_UNIFORM] = {.count = (sgprs),                                               \
                                   .max_align = 4,                                                 \
                                   .spills_per_holder = (lanes),                                   \
                                   .temporary = AMD_SGPRS(AMD_M0, 1)},                             \
        .plenty = 24,                                                                              \
        .latency = (distance),                                                                     \
        .limit = hd_amd_vgpr_limit,                                                                \
        .move = move,                                                                              \
        .move_pair = move_pair,                                                                    \
        .swap = swap,                                                                              \
        .waves = hd_amd_waves_with,                                                                \
        .spill = spill,                                                                            \
        .reload = reload,                                                                          \
    }

const hd_register_model hd_amd_registers[AMD_NUM_CHIPS] = {
    [AMD_GFX900] = MODEL(GFX9_SGPRS, 1, 64, hd_amd_gfx9_latency),
    [AMD_GFX942] = MODEL(GFX9_SGPRS, 2, 64, hd_amd_gfx9_latency),
    [AMD_GFX1030] = MODEL(RDNA_SGPRS, 1, 32, NULL),
    [AMD_GFX1100] = MODEL(RDNA_SGPRS, 1, 32, NULL),
};
