/* The register file as the allocator sees it, and the uses of the one register that it lacks. */
#include "adreno.h"

#include "heddle/regalloc.h"

hd_instr *hd_ir3_build_n(hd_builder *b, unsigned op, uint64_t mode, hd_ref dst, const hd_ref *srcs,
                         size_t count)
{
    hd_instr *I = hd_build_target(b, op, mode, dst, srcs, count);
    I->space = hd_ir3_row(op)->format->space;
    return I;
}

hd_instr *hd_ir3_move(hd_builder *b, hd_ref dst, hd_ref src)
{
    return hd_ir3_build(b, IR3_MOV, hd_ir3_conversion(IR3_U32, IR3_U32), dst, src);
}

static hd_ref scratch(void)
{
    return hd_reg(HD_FILE_LANE, IR3_SCRATCH, 1);
}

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
    hd_ir3_move(b, scratch(), hd_imm(home->offset & ~IR3_MAX_OFFSET));
    hd_instr *I = op == IR3_LDP ? hd_ir3_build(b, op, mode, reg, scratch())
                                : hd_ir3_build(b, op, mode, hd_none(), reg, scratch());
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

static unsigned waves(const hd_func *f, unsigned registers)
{
    return 2 * HD_MIN(IR3_FILE_VECTORS / HD_MAX((registers + 3) / 4, 1U), (unsigned)IR3_MAX_PAIRS);
}

static unsigned limit(const hd_func *f)
{
    return HD_MIN(IR3_FILE_VECTORS / hd_ir3_pairs_needed(f) * 4, IR3_LANE_REGISTERS);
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
    .plenty = 48,
    .limit = limit,
    .waves = waves,
    .rotates = true,
    .latency = latency,
    .move = move,
    .swap = swap,
    .spill = spill,
    .reload = reload,
};

/* ---- The pass ----
 *
 * A narrow value is the low half of a full register, and the allocator may pick one that no half
 * register overlays. Such an operand goes through hr0.x; selection gives an instruction at most
 * one.
 *
 *    stg.u8 g[r1.x], "low half of r30.x"    =>    cov.u32u16 hr0.x, r30.x
 *                                                 stg.u8 g[r1.x], hr0.x
 *
 * It also drops a move of the address that r0.x still holds. One sweep, after allocation. */

static bool is_out_of_reach(hd_ref r)
{
    return r.kind == HD_REG && r.file == HD_FILE_LANE && hd_ir3_is_half(r) &&
           r.value >= IR3_HALF_REACH;
}

static bool reach_halves(hd_instr *I)
{
    hd_ref half = hd_ir3_half(scratch());
    bool changed = false;
    hd_foreach_src(I, s) {
        if (is_out_of_reach(I->src[s])) {
            hd_builder b = hd_before(I);
            hd_ir3_build(&b, IR3_COV, hd_ir3_conversion(IR3_U32, IR3_U16), half,
                         hd_plain(I->src[s]));
            I->src[s] = half;
            changed = true;
        }
    }
    if (I->num_dsts && is_out_of_reach(I->dst[0])) {
        hd_builder b = hd_after(I);
        hd_ir3_build(&b, IR3_COV, hd_ir3_conversion(IR3_U16, IR3_U32), hd_plain(I->dst[0]), half);
        I->dst[0] = half;
        changed = true;
    }
    return changed;
}

static bool use_scratch(hd_func *f)
{
    bool changed = false;
    hd_foreach_block(f, B) {
        hd_ref held = hd_none();
        hd_foreach_in_block(B, I) {
            if (reach_halves(I)) {
                held = hd_none();
                changed = true;
            } else if (I->num_dsts && hd_regs_overlap(I->dst[0], scratch())) {
                bool repeats = I->op == IR3_MOV && hd_same(held, I->src[0]);
                held = I->op == IR3_MOV && I->src[0].kind == HD_IMM ? I->src[0] : hd_none();
                if (repeats)
                    hd_remove(I);
                changed |= repeats;
            }
        }
    }
    return changed;
}

HD_PASS("adreno-scratch", use_scratch, .summary = "reach half registers and spills through r0.x",
        .stages = HD_AT_ALLOCATED, .keeps = HD_CFG, .required = true, .only_for = hd_ir3_infos);
