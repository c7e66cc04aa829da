/* Form the compound operations that the target has.
 *
 *    %w = sign extension of %i
 *    %s = shl.i64 %w, 4               =>    %a = smad_wide %i, 16, %p
 *    %a = add.i64 %p, %s
 *
 * Likewise bit fields from shifts and masks, inverted comparisons, and `fmuladd` where both the
 * product and the sum allow contraction. They come last because they hide their parts from the
 * other passes. One backward sweep, after counting uses. */
#include "fold.h"

#include "heddle/expand.h"

typedef struct fuser {
    hd_func *f;
    hd_builder b;
    const hd_known_table *known;
    uint32_t *num_uses; /* by value, and a spare */
    uint32_t num_values;
} fuser;

static hd_instr *sole_def(const fuser *u, hd_ref r, unsigned op)
{
    hd_instr *def = hd_def_if(u->f, r, op);
    return def && r.value < u->num_values && u->num_uses[r.value] == 1 ? def : NULL;
}

/* `product` + `addend` as one operation on words. Without an addend it is the product alone. */
static hd_ref wide_mad(fuser *u, const hd_instr *product, hd_ref addend)
{
    hd_ref x = product->src[0], y = product->src[1];
    bool is_shift = product->op == HD_OP_SHL;
    if (is_shift && (y.kind != HD_IMM || y.value > 30)) /* the factor must be a positive word */
        return hd_none();

    for (int is_signed = 0; is_signed < 2; is_signed++) {
        unsigned op = is_signed ? HD_OP_SMAD_WIDE : HD_OP_UMAD_WIDE;
        if (!hd_fits_word(u->known, x, is_signed) ||
            !(is_shift || hd_fits_word(u->known, y, is_signed)) ||
            !hd_has_native_with(u->f, op, HD_I64, is_shift ? hd_imm(1U << y.value) : y))
            continue;
        x = hd_word(&u->b, x, 0);
        y = is_shift ? hd_imm(1U << y.value) : hd_word(&u->b, y, 0);
        return hd_op(&u->b, op, HD_I64, x, y, hd_is_some(addend) ? addend : hd_imm64(&u->b, 0));
    }
    return hd_none();
}

static hd_ref fuse_wide_sum(fuser *u, const hd_instr *I)
{
    for (unsigned s = 2; s-- > 0;) {
        const hd_instr *product = hd_def_if(u->f, I->src[s], HD_OP_SHL);
        product = product ? product : hd_def_if(u->f, I->src[s], HD_OP_MUL);
        hd_ref r = product ? wide_mad(u, product, I->src[!s]) : hd_none();
        if (hd_is_some(r))
            return r;
    }
    return hd_none();
}

static hd_ref field(fuser *u, unsigned op, hd_ref x, unsigned first, unsigned length)
{
    unsigned last_end = op == HD_OP_SBFE ? 32 : 31; /* an unsigned field at the top is a shift */
    if (length == 0 || first + length > last_end ||
        !hd_has_native_with(u->f, op, HD_I32, hd_imm(first)))
        return hd_none();
    return hd_op(&u->b, op, HD_I32, x, hd_imm(first), hd_imm(length));
}

/* (x >> first) & low_mask, or (x << inner) >> c. */
static hd_ref fuse_field(fuser *u, const hd_instr *I)
{
    const hd_instr *shift = sole_def(u, I->src[0], I->op == HD_OP_AND ? HD_OP_LSHR : HD_OP_SHL);
    if (!shift || shift->src[1].kind != HD_IMM || I->src[1].kind != HD_IMM)
        return hd_none();
    uint32_t inner = shift->src[1].value % 32, c = I->src[1].value;

    if (I->op == HD_OP_AND) {
        unsigned length = __builtin_popcount(c);
        bool is_low_mask = c == hd_low_mask(length);
        return is_low_mask ? field(u, HD_OP_UBFE, shift->src[0], inner, length) : hd_none();
    }
    if (c < inner || c == 0 || c >= 32)
        return hd_none();
    return field(u, I->op == HD_OP_ASHR ? HD_OP_SBFE : HD_OP_UBFE, shift->src[0], c - inner,
                 32 - c);
}

static hd_ref contract(fuser *u, const hd_instr *I)
{
    for (unsigned s = 0; s < 2 && I->flags & HD_CONTRACT; s++) {
        const hd_instr *product = sole_def(u, I->src[s], HD_OP_FMUL);
        if (!product || !(product->flags & HD_CONTRACT) || product->type != I->type ||
            product->block != I->block)
            continue;
        hd_ref x = product->src[0], addend = I->src[!s];
        hd_ref *subtrahend = s ? &x : &addend;
        u->b.flags = I->flags & product->flags;
        if (I->op == HD_OP_FSUB)
            *subtrahend = hd_op(&u->b, HD_OP_FNEG, I->type, *subtrahend);
        return hd_op(&u->b, HD_OP_FMULADD, I->type, x, product->src[1], addend);
    }
    return hd_none();
}

static hd_ref invert_comparison(fuser *u, const hd_instr *I)
{
    const hd_instr *cmp = sole_def(u, I->src[0], HD_OP_CMP);
    if (!cmp)
        return hd_none();
    hd_builder b = hd_after((hd_instr *)cmp);
    hd_instr *inverse = hd_clone(&b, cmp);
    inverse->cond = hd_invert_cond(cmp->cond, cmp->type);
    return inverse->dst[0];
}

static hd_ref fuse_instr(fuser *u, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_ADD: return I->type == HD_I64 ? fuse_wide_sum(u, I) : hd_none();
    case HD_OP_MUL: return I->type == HD_I64 ? wide_mad(u, I, hd_none()) : hd_none();
    case HD_OP_AND:
    case HD_OP_LSHR:
    case HD_OP_ASHR: return I->type == HD_I32 ? fuse_field(u, I) : hd_none();
    case HD_OP_FADD:
    case HD_OP_FSUB: return contract(u, I);
    case HD_OP_NOT: return invert_comparison(u, I);
    default: return hd_none();
    }
}

static bool fuse(hd_func *f)
{
    fuser u = {f,
               {f},
               hd_get_known_bits(f),
               hd_new(&f->scratch, uint32_t, f->defs.count + 1),
               f->defs.count};
    hd_foreach_instr(f, I)
        hd_foreach_src(I, s)
            u.num_uses[hd_value_or(I->src[s], u.num_values)]++;

    bool changed = false;
    hd_foreach_block_reverse(f, B) {
        hd_foreach_in_block_reverse(B, I) {
            u.b = (hd_builder){f, B, I, I->loc};
            hd_ref r = fuse_instr(&u, I);
            if (hd_is_some(r)) {
                hd_replace_with(I, r);
                changed = true;
            }
        }
    }
    return changed;
}

HD_PASS("fuse", fuse, .summary = "form the compound operations that the target has",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG);
