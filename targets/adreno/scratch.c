/* The uses of r0.x, which the allocator never hands out.
 *
 * A narrow value is the low half of a full register, and the allocator may pick one that no half
 * register overlays. Such an operand goes through hr0.x; selection gives an instruction at most
 * one.
 *
 *    stg.u8 g[r1.x], "low half of r30.x"    =>    cov.u32u16 hr0.x, r30.x
 *                                                 stg.u8 g[r1.x], hr0.x
 *
 * It also drops a move of the address that r0.x still holds. One sweep, after allocation. */
#include "adreno.h"

static bool is_out_of_reach(hd_ref r)
{
    return r.kind == HD_REG && r.file == HD_FILE_LANE && hd_ir3_is_half(r) &&
           r.value >= IR3_HALF_REACH;
}

static bool reach_halves(hd_instr *I)
{
    hd_ref half = hd_ir3_half(hd_ir3_scratch());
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
            } else if (I->num_dsts && hd_regs_overlap(I->dst[0], hd_ir3_scratch())) {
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
