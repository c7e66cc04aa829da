/* The register file, and how its words are moved, exchanged and spilled. */
#include "heddle/regalloc.h"
#include "mali.h"

static void move(hd_builder *b, hd_ref dst, hd_ref src)
{
    if (src.kind == HD_IMM && hd_mali_find_constant(src.value) < 0)
        hd_build(b, MALI_IADD_IMM_I32, &dst, 1, HD_REFS(hd_imm(0), hd_imm(src.value)));
    else
        hd_build(b, MALI_MOV_I32, &dst, 1, HD_REFS(src.kind == HD_IMM ? hd_imm(src.value) : src));
}

/* Adding zero in 64 bits copies a pair of registers, or extends a register or a constant. */
static bool move_pair(hd_builder *b, hd_ref dst, hd_ref low, hd_ref high)
{
    bool even = low.kind == HD_REG && low.value % 2 == 0;
    hd_ref src = hd_reg(HD_FILE_LANE, low.value, 2);

    if (even && hd_is_imm(high, 0))
        src.swizzle = SWZ_w0;
    else if (low.kind == HD_IMM && hd_mali_find_constant(low.value) >= 0 && hd_is_imm(high, 0))
        src = hd_imm(low.value);
    else if (!even || high.kind != HD_REG || high.value != low.value + 1)
        return false;
    hd_build(b, MALI_IADD_U64, HD_REFS(hd_reg(HD_FILE_LANE, dst.value, 2)),
             HD_REFS(hd_imm(0), src));
    return true;
}

/* By sums, because logic is four times as dear. */
static void swap(hd_builder *b, hd_ref x, hd_ref y)
{
    hd_build(b, MALI_IADD_U32, &x, 1, HD_REFS(x, y));
    hd_build(b, MALI_ISUB_U32, &y, 1, HD_REFS(x, y));
    hd_build(b, MALI_ISUB_U32, &x, 1, HD_REFS(x, y));
}

/* Fills in the last source and the offset of a spill or a reload. */
static void address_home(hd_instr *I, const hd_home *home)
{
    hd_ref *address = &I->src[I->num_srcs - 1];
    bool is_near = home->offset <= INT16_MAX;

    hd_access_home(I, is_near ? home->offset : 0);
    if (is_near) {
        *address = hd_slot(MALI_PRIVATE_POINTER, 2);
        return;
    }
    hd_builder b = hd_before(I);
    hd_ref low = hd_reg(HD_FILE_LANE, home->temporary.value, 1);
    *address = hd_reg(HD_FILE_LANE, low.value, 2);
    move(&b, low, hd_imm(home->offset));
    hd_build(&b, MALI_SHADDX_U64, address, 1,
             HD_REFS(hd_slot(MALI_PRIVATE_POINTER, 2), mali_swizzled(*address, SWZ_w0), hd_imm(0)));
}

static void spill(hd_builder *b, hd_ref reg, const hd_home *home)
{
    hd_instr *store = hd_build(b, MALI_STORE_I32, HD_NO_REFS, HD_REFS(reg, hd_none()));
    store->mode = MALI_FORCE;
    address_home(store, home);
}

static void reload(hd_builder *b, hd_ref reg, const hd_home *home)
{
    hd_instr *load = hd_build(b, MALI_LOAD_I32, &reg, 1, HD_REFS(hd_none()));
    load->mode = MALI_ZERO_EXTEND;
    address_home(load, home);
}

/* All 64 registers halve the lanes that a core holds, and with them the largest work-group. */
static unsigned limit(const hd_func *f)
{
    return hd_largest_group(f) > f->target->max_group_size / 2 ? MALI_REGISTERS / 2
                                                               : MALI_REGISTERS;
}

/* A core holds at least the largest work-group. */
static unsigned waves(const hd_func *f, unsigned registers)
{
    unsigned most = f->target->max_group_size / MALI_LANES;
    return registers > MALI_REGISTERS / 2 ? most / 2 : most;
}

const hd_register_model hd_mali_registers = {
    /* Starting at r48 keeps a kernel that needs 32 within r48-r63 and r0-r15. */
    .files[HD_FILE_LANE] = {.count = MALI_REGISTERS, .first = 48, .max_align = 2, .has_swap = true},
    .plenty = MALI_REGISTERS / 2,
    .limit = limit,
    .waves = waves,
    .spill_temporaries = 2,
    .move = move,
    .move_pair = move_pair,
    .swap = swap,
    .spill = spill,
    .reload = reload,
};
