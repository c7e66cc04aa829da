/* The register file as the allocator sees it: moves, spills, and how many waves fit. */
#include "adreno.h"

#include "heddle/regalloc.h"

static void move(hd_builder *b, hd_ref dst, hd_ref src)
{
    hd_ir3_move(b, dst, src);
}

static void swap(hd_builder *b, hd_ref x, hd_ref y)
{
    hd_build(b, IR3_SWZ, HD_REFS(x, y), HD_REFS(y, x))->mode = hd_ir3_conversion(IR3_U32, IR3_U32);
}

/* Private memory has no absolute addresses. `adreno-scratch` drops most of these moves. */
static void access_home(hd_builder *b, unsigned op, hd_ref reg, const hd_home *home)
{
    uint64_t mode = hd_ir3_transfer(IR3_U32, 1);
    hd_ir3_move(b, hd_ir3_scratch(), hd_imm(home->offset & ~IR3_MAX_OFFSET));
    hd_instr *I = op == IR3_LDP ? hd_ir3_build(b, op, mode, reg, hd_ir3_scratch())
                                : hd_ir3_build(b, op, mode, hd_none(), reg, hd_ir3_scratch());
    hd_access_home(I, home->offset & IR3_MAX_OFFSET);
}

static void spill(hd_builder *b, hd_ref reg, const hd_home *home)
{
    access_home(b, IR3_STP, reg, home);
}

static void reload(hd_builder *b, hd_ref reg, const hd_home *home)
{
    access_home(b, IR3_LDP, reg, home);
}

/* ---- Occupancy ---- */

static unsigned group_pairs(const hd_func *f)
{
    unsigned lanes = hd_largest_group(f);
    return lanes ? (lanes + IR3_PAIR_LANES - 1) / IR3_PAIR_LANES : IR3_MAX_PAIRS;
}

static bool has_barrier(const hd_func *f)
{
    hd_foreach_instr(f, I)
        if (I->op == IR3_BAR)
            return true;
    return false;
}

bool hd_ir3_group_fits(const hd_func *f, unsigned pairs)
{
    return pairs >= group_pairs(f) || !has_barrier(f);
}

/* Registers are dealt out in vectors of four. */
static unsigned pairs_with(unsigned registers)
{
    return HD_MIN(IR3_FILE_VECTORS / HD_MAX((registers + 3) / 4, 1U), (unsigned)IR3_MAX_PAIRS);
}

static unsigned waves(const hd_func *f, unsigned registers)
{
    return 2 * pairs_with(registers);
}

static unsigned limit(const hd_func *f)
{
    return hd_ir3_group_fits(f, pairs_with(IR3_LANE_REGISTERS))
               ? IR3_LANE_REGISTERS
               : IR3_FILE_VECTORS / group_pairs(f) * 4;
}

unsigned hd_ir3_occupancy(const hd_func *f)
{
    unsigned stack = hd_get_bits(f->kernel.abi, IR3_BRANCH_STACK);
    unsigned local_bytes = hd_align_up(f->kernel.local_bytes, 1024);
    unsigned pairs = HD_MIN(IR3_STACK_ENTRIES / HD_MAX(stack, 1U),
                            pairs_with(f->kernel.registers[HD_FILE_LANE]));
    if (local_bytes)
        pairs = HD_MIN(pairs, f->target->max_local_bytes / local_bytes * group_pairs(f));
    return 2 * pairs;
}

/* Copies are expected to vanish, and their readers to be the ALU. */
static unsigned latency(const hd_func *f, const hd_instr *producer, const hd_instr *consumer,
                        unsigned s)
{
    if (producer->op < HD_OP_TARGET || !hd_ir3_is_alu(producer))
        return hd_info(f, producer)->latency;
    if (consumer->op < HD_OP_TARGET && consumer->op != HD_OP_BRANCH)
        return 1 + hd_ir3_alu_delay(f, producer, 0);
    bool is_near = consumer->op != HD_OP_BRANCH && hd_ir3_is_alu(consumer) &&
                   producer->dst[0].file == HD_FILE_LANE &&
                   hd_ir3_is_half(producer->dst[0]) == hd_ir3_is_half(consumer->src[s]);
    return 1 + (is_near ? hd_ir3_alu_delay(f, consumer, s) : hd_ir3_long_delay(f));
}

const hd_register_model hd_ir3_registers = {
    .files[HD_FILE_LANE] = {IR3_LANE_REGISTERS, .reserved = 1 << IR3_SCRATCH, .has_swap = true},
    .plenty = IR3_FILE_VECTORS / IR3_MAX_PAIRS * 4,
    .limit = limit,
    .waves = waves,
    .rotates = true,
    .latency = latency,
    .move = move,
    .swap = swap,
    .spill = spill,
    .reload = reload,
};
