/* The register files, with their moves and spills, and how many warps fit. */
#include "heddle/regalloc.h"
#include "nvidia.h"

static void emit_logic(hd_builder *b, unsigned table, hd_ref dst, hd_ref x, hd_ref y)
{
    unsigned op = dst.file == HD_FILE_PRED ? NV_PLOP3 : NV_LOP3;
    hd_ref unused = op == NV_PLOP3 ? hd_bool(true) : hd_imm(0);
    hd_build_target(b, op, hd_nv_immediate_mode(b->f, op, table), dst, HD_REFS(x, y, unused));
}

static void move(hd_builder *b, hd_ref dst, hd_ref src)
{
    if (dst.file == HD_FILE_PRED)
        emit_logic(b, NV_A, dst, src.kind == HD_IMM ? hd_bool(src.value) : src, hd_bool(true));
    else
        hd_build_target(b, NV_MOV, 0, dst, &src, 1);
}

/* A pair is copied as 0 * 0 + pair. */
static bool move_pair(hd_builder *b, hd_ref dst, hd_ref low, hd_ref high)
{
    if (dst.file != HD_FILE_LANE)
        return false;
    dst.size = 2;
    if (hd_is_imm(low, 0) && hd_is_imm(high, 0))
        return hd_build_target(b, NV_ZERO_PAIR, 0, dst, HD_NO_REFS);
    unsigned step = low.kind == HD_SLOT ? 4 : 1;
    if (low.kind == HD_IMM || low.kind != high.kind || low.value % (2 * step) ||
        high.value != low.value + step)
        return false;
    low.size = 2;
    return hd_build_target(b, NV_IMAD_WIDE, 0, dst, HD_REFS(hd_imm(0), hd_imm(0), low));
}

static void swap(hd_builder *b, hd_ref x, hd_ref y)
{
    emit_logic(b, NV_A ^ NV_B, x, x, y);
    emit_logic(b, NV_A ^ NV_B, y, x, y);
    emit_logic(b, NV_A ^ NV_B, x, x, y);
}

static void spill(hd_builder *b, hd_ref reg, const hd_home *home)
{
    if (reg.file == HD_FILE_PRED)
        hd_build_target(b, NV_SEL, 0, home->holder, HD_REFS(hd_imm(0), hd_imm(1), hd_inv(reg)));
    else if (reg.file == HD_FILE_BARRIER)
        hd_build_target(b, NV_BMOV_FROM, 0, home->holder, &reg, 1);
    else
        hd_access_home(hd_build_target(b, NV_STL, NV_B32 << NV_SIZE, hd_none(),
                                       HD_REFS(hd_imm(0), hd_nv_frame(), reg)),
                       home->offset);
}

static void reload(hd_builder *b, hd_ref reg, const hd_home *home)
{
    if (reg.file == HD_FILE_PRED)
        hd_build_target(b, NV_ISETP, HD_NE << NV_TEST, reg,
                        HD_REFS(home->holder, hd_imm(0), hd_bool(true)));
    else if (reg.file == HD_FILE_BARRIER)
        hd_build_target(b, NV_BMOV_TO, 0, reg, &home->holder, 1);
    else
        hd_access_home(
            hd_build_target(b, NV_LDL, NV_B32 << NV_SIZE, reg, HD_REFS(hd_imm(0), hd_nv_frame())),
            home->offset);
}

/* ---- Occupancy. A multiprocessor has four quarters, and each deals out its own registers. ---- */

enum { QUARTERS = 4, QUARTER_REGISTERS = 512, GRANULE = 8 }; /* registers of one lane */

static unsigned warps_per_group(const hd_func *f)
{
    return (hd_largest_group(f) + f->target->wave_size - 1) / f->target->wave_size;
}

/* A group must fit one multiprocessor. */
static unsigned limit(const hd_func *f)
{
    unsigned warps = HD_MAX((warps_per_group(f) + QUARTERS - 1) / QUARTERS, 1);
    unsigned granted = QUARTER_REGISTERS / warps / GRANULE * GRANULE;
    unsigned most = HD_MIN(granted - NV_SPARE_REGISTERS, NV_NUM_REGISTERS);
    return most - (f->kernel.abi & NV_LOCKSTEP ? NV_LOCKSTEP_REGISTERS : 0);
}

static unsigned waves(const hd_func *f, unsigned registers)
{
    unsigned sm = hd_nv_sm(f), most = sm == 75 ? 8 : sm == 86 || sm == 89 ? 12 : 16;
    return HD_MIN(QUARTER_REGISTERS / hd_align_up(registers + NV_SPARE_REGISTERS, GRANULE), most);
}

unsigned hd_nv_occupancy(const hd_func *f)
{
    unsigned most = waves(f, f->kernel.registers[HD_FILE_LANE]);
    uint32_t shared = f->kernel.local_bytes, warps = warps_per_group(f);
    if (!shared || !warps)
        return most;
    return HD_MIN(HD_MAX(f->target->max_local_bytes / shared * warps / QUARTERS, 1), most);
}

static unsigned latency(const hd_func *f, const hd_instr *producer, const hd_instr *consumer,
                        unsigned s)
{
    if (consumer->op == HD_OP_BRANCH)
        return NV_GUARD_LATENCY;
    if (producer->op < HD_OP_TARGET || consumer->op < HD_OP_TARGET || hd_nv_is_late(f, producer))
        return hd_info(f, producer)->latency;
    return hd_nv_read_latency(f, producer, consumer, s);
}

const hd_register_model hd_nv_registers = {
    .files =
        {
            [HD_FILE_LANE] = {NV_NUM_REGISTERS, .max_align = 4, .has_swap = true},
            [HD_FILE_PRED] = {NV_PT, .has_swap = true},
            [HD_FILE_BARRIER] = {NV_NUM_BARRIERS, .has_no_move = true},
        },
    .plenty = 24 - NV_SPARE_REGISTERS,
    .limit = limit,
    .waves = waves,
    .latency = latency,
    .slot_stride = 4,
    .move = move,
    .move_pair = move_pair,
    .swap = swap,
    .spill = spill,
    .reload = reload,
};
