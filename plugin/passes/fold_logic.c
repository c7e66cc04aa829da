/* Identities of booleans, integer comparisons and selects. */
#include "fold.h"

static hd_ref negate(hd_folder *fo, hd_ref x)
{
    return hd_op(&fo->b, HD_OP_NOT, HD_BOOL, x);
}

static bool is_negation_of(const hd_func *f, hd_ref x, hd_ref y)
{
    const hd_instr *def = hd_def_if(f, x, HD_OP_NOT);
    return def && hd_same(def->src[0], y);
}

hd_ref hd_fold_logic(hd_folder *fo, const hd_instr *I)
{
    hd_ref x = I->src[0];
    if (I->op == HD_OP_NOT) {
        const hd_instr *def = hd_def_if(fo->f, x, HD_OP_NOT);
        return def ? def->src[0] : hd_none();
    }

    hd_ref y = I->src[1];
    bool neutral = I->op == HD_OP_AND; /* x & true, x | false, x ^ false */
    if (hd_is_imm(y, neutral))
        return x;
    if (y.kind == HD_IMM)
        return I->op == HD_OP_XOR ? negate(fo, x) : y;
    if (hd_same(x, y))
        return I->op == HD_OP_XOR ? hd_bool(false) : x;
    if (is_negation_of(fo->f, x, y) || is_negation_of(fo->f, y, x))
        return hd_bool(I->op != HD_OP_AND);
    return hd_none();
}

typedef struct range {
    uint64_t least, most;
} range;

/* A signed range is biased, so that it compares as an unsigned one. */
static range range_of(hd_known k, unsigned width, bool is_signed)
{
    if (!is_signed)
        return (range){k.ones, hd_greatest(k)};
    uint64_t sign = (uint64_t)1 << (width - 1), reach = sign >> k.sign_bits;
    if ((k.zeros | k.ones) & sign)
        return (range){k.ones ^ sign, hd_greatest(k) ^ sign};
    return (range){sign - reach, sign + (reach - 1)};
}

unsigned hd_possible_orders(const hd_folder *fo, hd_ref x, hd_ref y, bool is_signed)
{
    if (hd_same(x, y))
        return HD_EQ;
    hd_known kx = hd_bits(fo, x), ky = hd_bits(fo, y);
    range a = range_of(kx, 32 * x.size, is_signed), b = range_of(ky, 32 * x.size, is_signed);
    bool differ =
        (kx.zeros & ky.ones) || (kx.ones & ky.zeros) || a.most < b.least || b.most < a.least;
    return (a.least < b.most ? HD_LT : 0) | (a.most > b.least ? HD_GT : 0) | (differ ? 0 : HD_EQ);
}

/* The outcome of comparing x and y as I does, or HD_NONE. */
static hd_ref decide(const hd_folder *fo, const hd_instr *I, hd_ref x, hd_ref y)
{
    unsigned possible = hd_possible_orders(fo, x, y, !(I->cond & HD_U));
    if (!(possible & I->cond))
        return hd_bool(false);
    return possible & ~I->cond ? hd_none() : hd_bool(true);
}

hd_ref hd_fold_compare(hd_folder *fo, const hd_instr *I)
{
    hd_ref y = I->src[1], r = decide(fo, I, I->src[0], y);
    const hd_instr *def = hd_def(fo->f, I->src[0]);
    uint64_t c;
    if (hd_is_some(r) || !def || !hd_constant(fo->f, y, &c))
        return r;

    if (def->op == HD_OP_SELECT) {
        hd_ref if_true = decide(fo, I, def->src[1], y), if_false = decide(fo, I, def->src[2], y);
        if (hd_is_some(if_true) && hd_is_some(if_false))
            return hd_select(&fo->b, def->src[0], if_true, if_false);
    }
    return hd_none();
}

/* `a == b ? a : b` is b either way, and `a != b ? a : b` is a. */
static hd_ref select_of_equals(const hd_func *f, hd_ref condition, hd_ref a, hd_ref b)
{
    const hd_instr *cmp = hd_def_if(f, condition, HD_OP_CMP);
    if (!cmp || hd_is_float(cmp->type) || (cmp->cond != HD_EQ && cmp->cond != HD_NE))
        return hd_none();
    for (unsigned s = 0; s < 2; s++)
        if (hd_same(cmp->src[s], a) && hd_same(cmp->src[!s], b))
            return cmp->cond == HD_EQ ? b : a;
    return hd_none();
}

static hd_ref select_as_logic(hd_folder *fo, hd_ref c, hd_ref x, hd_ref y)
{
    if (hd_is_imm(y, false) || hd_same(y, c))
        return hd_op(&fo->b, HD_OP_AND, HD_BOOL, c, x);
    if (hd_is_imm(x, true) || hd_same(x, c))
        return hd_op(&fo->b, HD_OP_OR, HD_BOOL, c, y);
    if (hd_is_imm(x, false))
        return hd_op(&fo->b, HD_OP_AND, HD_BOOL, negate(fo, c), y);
    if (hd_is_imm(y, true))
        return hd_op(&fo->b, HD_OP_OR, HD_BOOL, negate(fo, c), x);
    return hd_none();
}

hd_ref hd_fold_select(hd_folder *fo, const hd_instr *I)
{
    hd_ref c = I->src[0], x = I->src[1], y = I->src[2];
    if (c.kind != HD_SSA)
        return hd_is_imm(c, false) ? y : x;
    if (hd_same(x, y) || y.kind == HD_UNDEF)
        return x;
    if (x.kind == HD_UNDEF)
        return y;

    const hd_instr *def = hd_def_if(fo->f, c, HD_OP_NOT);
    if (def)
        return hd_select(&fo->b, def->src[0], y, x);
    if ((def = hd_def_if(fo->f, x, HD_OP_SELECT)) && hd_same(def->src[0], c))
        return hd_select(&fo->b, c, def->src[1], y);
    if ((def = hd_def_if(fo->f, y, HD_OP_SELECT)) && hd_same(def->src[0], c))
        return hd_select(&fo->b, c, x, def->src[2]);

    hd_ref either = select_of_equals(fo->f, c, x, y);
    if (hd_is_some(either))
        return either;
    return I->type == HD_BOOL ? select_as_logic(fo, c, x, y) : hd_none();
}
