/* The integer ALU takes an instruction only every other cycle, and so does the multiplier. Where
 * the ALU is the bottleneck of a block, work that a product can do goes to the multiplier.
 *
 *    IADD3 R0, R1, -R2, RZ        =>   IMAD R0, R1, 1, -R2
 *    SHF.L.U32 R0, R1, 4, RZ      =>   IMAD R0, R1, 16, RZ
 *    MOV R0, R1                   =>   IMAD R0, RZ, RZ, R1
 *
 * Two sweeps of each block. */
#include "nvidia.h"

/* Cycles that the block's instructions take to issue, and on the two units. */
typedef struct load {
    unsigned issue, alu, multiplier;
} load;

static void add_load(const hd_func *f, const hd_instr *I, load *sum)
{
    unsigned unit = hd_info(f, I)->unit;
    sum->issue++;
    sum->alu += unit == NV_UNIT_ALU ? 2 : 0;
    sum->multiplier += unit == NV_UNIT_WIDE ? 4 : I->op == NV_IMAD ? 2 : unit == NV_UNIT_FMA;
}

/* factor * by + addend */
typedef struct product {
    hd_ref factor, by, addend;
} product;

static bool as_product(const hd_instr *I, product *p)
{
    const hd_ref *src = I->src, zero = hd_imm(0);
    if (I->op == NV_MOV) {
        *p = (product){zero, zero, src[0]};
        return true;
    }
    if (I->op == NV_IADD3 && hd_is_imm(src[2], 0) && src[1].kind == HD_REG) {
        bool swapped = src[0].neg; /* only the addend takes a sign */
        *p = (product){src[swapped], hd_imm(1), src[!swapped]};
    } else if (I->op == NV_SHF && I->mode == NV_SHF_U32 << NV_SHF_TYPE && src[1].kind == HD_IMM &&
               src[1].value < 32) {
        *p = (product){src[0], hd_imm(1U << src[1].value), zero};
    } else if (I->op == NV_LEA && src[1].kind == HD_REG) {
        *p = (product){src[0], hd_imm(1U << hd_nv_field(I, NV_SHIFT, 5)), src[1]};
    } else {
        return false;
    }
    return hd_nv_is_register(p->factor) && hd_nv_is_register(p->addend);
}

static void make_imad(hd_instr *I, product p)
{
    const hd_ref guard = I->src[I->num_srcs - 1], srcs[] = {p.factor, p.by, p.addend, guard};
    hd_resize_srcs(I, I->flags & HD_GUARDED ? 4 : 3);
    memcpy(I->src, srcs, I->num_srcs * sizeof *srcs);
    I->op = NV_IMAD;
    I->mode = 0;
}

static bool balance_block(hd_func *f, hd_block *B)
{
    load whole = {0}, so_far = {0};
    hd_foreach_in_block(B, I)
        add_load(f, I, &whole);

    bool changed = false;
    hd_foreach_in_block(B, I) {
        product p;
        if (whole.alu > HD_MAX(whole.issue, whole.multiplier + 2) &&
            so_far.alu > so_far.multiplier && as_product(I, &p)) {
            make_imad(I, p);
            whole.alu -= 2;
            whole.multiplier += 2;
            changed = true;
        }
        add_load(f, I, &so_far);
    }
    return changed;
}

static bool balance_units(hd_func *f)
{
    bool changed = false;
    if (hd_nv_is_target(f))
        hd_foreach_block(f, B)
            changed |= balance_block(f, B);
    return changed;
}

HD_PASS("balance-units", balance_units,
        .summary = "give NVIDIA's multiplier some of the integer work", .stages = HD_AT_FINAL,
        .keeps = HD_CFG);
