/* Identities of integer arithmetic, for either width. */
#include "fold.h"

/* The instruction in hand as `x op y`. */
typedef struct binary {
    hd_folder *fo;
    const hd_instr *I;
    hd_ref x, y;
    unsigned width;
    uint64_t all; /* the bits of that width */
    uint64_t c;   /* y, if it is constant */
    bool has_constant;
} binary;

static hd_ref make(const binary *e, unsigned op, hd_ref x, hd_ref y)
{
    return hd_op(&e->fo->b, op, e->I->type, x, y);
}

static hd_ref constant(const binary *e, uint64_t bits)
{
    return hd_imm_of(&e->fo->b, e->I->type, bits & e->all);
}

static hd_ref make_with(const binary *e, unsigned op, hd_ref x, uint64_t c)
{
    return make(e, op, x, constant(e, c));
}

static hd_ref flagged(const binary *e, hd_ref made, unsigned flags)
{
    hd_def(e->fo->f, made)->flags = flags;
    return made;
}

/* The definition of x, if both it and the instruction in hand have a constant. */
static const hd_instr *inner(const binary *e, unsigned op, uint64_t *c)
{
    return e->has_constant ? hd_def_with_constant(e->fo->f, e->x, op, c) : NULL;
}

static uint64_t sign_bit(const binary *e)
{
    return e->all ^ e->all >> 1;
}

static bool is_natural(const binary *e, hd_ref r)
{
    return hd_bits(e->fo, r).zeros & sign_bit(e);
}

static hd_ref negated_value(const hd_func *f, hd_ref r)
{
    const hd_instr *sub = hd_def_if(f, r, HD_OP_SUB);
    uint64_t c;
    return sub && hd_constant(f, sub->src[0], &c) && c == 0 ? sub->src[1] : hd_none();
}

static hd_ref fold_add(const binary *e)
{
    const hd_func *f = e->fo->f;
    const hd_instr *def;
    uint64_t c;
    hd_ref r;

    if (e->has_constant && e->c == 0)
        return e->x;
    if ((def = inner(e, HD_OP_ADD, &c))) {
        uint64_t total = c + e->c;
        bool overflows = (total ^ c) & (total ^ e->c) & sign_bit(e);
        unsigned flags = e->I->flags & def->flags & ~(overflows ? HD_NSW : 0);
        return flagged(e, make_with(e, HD_OP_ADD, def->src[0], total), flags);
    }
    if (e->has_constant && (def = hd_def_if(f, e->x, HD_OP_SUB)) && hd_constant(f, def->src[0], &c))
        return make(e, HD_OP_SUB, constant(e, c + e->c), def->src[1]);
    if (hd_is_some(r = negated_value(f, e->y)))
        return make(e, HD_OP_SUB, e->x, r);
    if (hd_is_some(r = negated_value(f, e->x)))
        return make(e, HD_OP_SUB, e->y, r);
    return hd_none();
}

static hd_ref fold_sub(const binary *e)
{
    if (e->has_constant) {
        unsigned flags = e->c == sign_bit(e) ? 0 : e->I->flags & HD_NSW;
        return flagged(e, make_with(e, HD_OP_ADD, e->x, -e->c), flags);
    }
    if (hd_same(e->x, e->y))
        return constant(e, 0);

    const hd_instr *add = hd_def_if(e->fo->f, e->x, HD_OP_ADD);
    for (unsigned s = 0; add && s < 2; s++)
        if (hd_same(add->src[s], e->y))
            return add->src[!s];
    hd_ref r = negated_value(e->fo->f, e->y);
    return hd_is_some(r) ? make(e, HD_OP_ADD, e->x, r) : r;
}

static hd_ref fold_mul(const binary *e)
{
    const hd_instr *def;
    uint64_t c;

    if (e->has_constant && e->c == e->all)
        return make(e, HD_OP_SUB, constant(e, 0), e->x);
    if (e->has_constant && hd_is_power_of_two(e->c)) {
        unsigned flags = e->I->flags & ~(e->c == sign_bit(e) ? HD_NSW : 0);
        return flagged(e, make(e, HD_OP_SHL, e->x, hd_imm(__builtin_ctzll(e->c))), flags);
    }
    if ((def = inner(e, HD_OP_MUL, &c)))
        return make_with(e, HD_OP_MUL, def->src[0], c * e->c);
    return hd_none();
}

static hd_ref fold_division(const binary *e)
{
    unsigned op = e->I->op;
    bool is_quotient = op == HD_OP_UDIV || op == HD_OP_SDIV;

    if (e->has_constant && e->c == 1)
        return is_quotient ? e->x : constant(e, 0);
    if (op == HD_OP_SDIV || op == HD_OP_SREM) {
        bool natural = is_natural(e, e->x) && is_natural(e, e->y);
        return natural ? make(e, is_quotient ? HD_OP_UDIV : HD_OP_UREM, e->x, e->y) : hd_none();
    }
    if (e->has_constant && hd_is_power_of_two(e->c))
        return is_quotient ? make(e, HD_OP_LSHR, e->x, hd_imm(__builtin_ctzll(e->c)))
                           : make_with(e, HD_OP_AND, e->x, e->c - 1);
    if (!is_quotient && hd_greatest(hd_bits(e->fo, e->x)) < hd_bits(e->fo, e->y).ones)
        return e->x;
    return hd_none();
}

static hd_ref fold_extreme(const binary *e)
{
    unsigned op = e->I->op;
    bool is_max = op == HD_OP_UMAX || op == HD_OP_SMAX;
    unsigned outcomes = hd_possible_orders(e->fo, e->x, e->y, op == HD_OP_SMIN || op == HD_OP_SMAX);

    if (!(outcomes & HD_GT))
        return is_max ? e->y : e->x;
    if (!(outcomes & HD_LT))
        return is_max ? e->x : e->y;
    return hd_none();
}

static hd_ref fold_bitwise(const binary *e)
{
    unsigned op = e->I->op;
    hd_known x = hd_bits(e->fo, e->x), y = hd_bits(e->fo, e->y);
    const hd_instr *def;
    uint64_t c;

    if (hd_same(e->x, e->y))
        return op == HD_OP_XOR ? constant(e, 0) : e->x;
    if (op != HD_OP_XOR && (x.zeros | y.ones) == UINT64_MAX) /* x is within y */
        return op == HD_OP_AND ? e->x : e->y;
    if (op != HD_OP_XOR && (y.zeros | x.ones) == UINT64_MAX)
        return op == HD_OP_AND ? e->y : e->x;
    if (op == HD_OP_XOR && e->has_constant && (e->c == 0 || e->c == e->all))
        return e->c ? hd_op(&e->fo->b, HD_OP_NOT, e->I->type, e->x) : e->x;
    if ((def = inner(e, op, &c)))
        return make_with(e, op, def->src[0],
                         op == HD_OP_AND ? c & e->c : (op == HD_OP_OR ? c | e->c : c ^ e->c));

    /* Two fields of one word, put together again. */
    uint64_t other_c;
    const hd_instr *other =
        op == HD_OP_OR ? hd_def_with_constant(e->fo->f, e->y, HD_OP_AND, &other_c) : NULL;
    if (other && (def = hd_def_with_constant(e->fo->f, e->x, HD_OP_AND, &c)) &&
        hd_same(def->src[0], other->src[0]))
        return make_with(e, HD_OP_AND, def->src[0], c | other_c);

    /* A mask that keeps one of two packed fields. */
    if (op == HD_OP_AND && e->has_constant && (def = hd_def_if(e->fo->f, e->x, HD_OP_OR)))
        for (unsigned s = 0; s < 2; s++)
            if (!(hd_greatest(hd_bits(e->fo, def->src[s])) & e->c))
                return make(e, HD_OP_AND, def->src[!s], e->y);
    return hd_none();
}

static hd_ref fold_shift_of_shift(const binary *e, unsigned n)
{
    unsigned op = e->I->op;
    const hd_instr *def = hd_def(e->fo->f, e->x);
    if (!def || def->op < HD_OP_SHL || def->op > HD_OP_ASHR || def->src[1].kind != HD_IMM)
        return hd_none();
    hd_ref x = def->src[0];
    unsigned m = def->src[1].value;

    if (def->op == op) {
        if (m + n >= e->width && op != HD_OP_ASHR)
            return constant(e, 0);
        hd_ref total = hd_imm(HD_MIN(m + n, e->width - 1));
        return flagged(e, make(e, op, x, total), e->I->flags & def->flags);
    }
    if (def->op == HD_OP_SHL && op == HD_OP_ASHR && hd_bits(e->fo, x).sign_bits >= m)
        return m > n ? make(e, HD_OP_SHL, x, hd_imm(m - n)) : make(e, op, x, hd_imm(n - m));
    if (m == n && op == HD_OP_SHL)
        return make_with(e, HD_OP_AND, x, e->all << n);
    if (m == n && op == HD_OP_LSHR && def->op == HD_OP_SHL)
        return make_with(e, HD_OP_AND, x, e->all >> n);
    return hd_none();
}

static hd_ref fold_shift(const binary *e)
{
    unsigned op = e->I->op, n = e->c & (e->width - 1);
    if (op == HD_OP_ASHR && is_natural(e, e->x))
        return make(e, HD_OP_LSHR, e->x, e->y);
    if (op == HD_OP_ASHR && hd_bits(e->fo, e->x).sign_bits == e->width - 1)
        return e->x;
    if (!e->has_constant)
        return hd_none();
    if (n != e->c || n == 0)
        return n ? make(e, op, e->x, hd_imm(n)) : e->x;

    /* A shift that drops the lower of two packed fields. */
    const hd_instr *def = op == HD_OP_LSHR ? hd_def_if(e->fo->f, e->x, HD_OP_OR) : NULL;
    for (unsigned s = 0; def && s < 2; s++)
        if (!(hd_greatest(hd_bits(e->fo, def->src[s])) >> n))
            return make(e, op, def->src[!s], e->y);
    return fold_shift_of_shift(e, n);
}

static hd_ref fold_funnel(const binary *e)
{
    hd_ref count = e->I->src[2];
    if (hd_is_imm(e->x, 0))
        return make(e, HD_OP_LSHR, e->y, count);
    if (count.kind != HD_IMM)
        return hd_none();
    unsigned n = count.value % 32;
    if (n == 0)
        return e->y;
    if (!(hd_greatest(hd_bits(e->fo, e->y)) >> n))
        return make(e, HD_OP_SHL, e->x, hd_imm(32 - n));
    if (!(uint32_t)(hd_greatest(hd_bits(e->fo, e->x)) << (32 - n)))
        return make(e, HD_OP_LSHR, e->y, hd_imm(n));
    return n != count.value ? hd_op(&e->fo->b, HD_OP_FSHR, HD_I32, e->x, e->y, hd_imm(n))
                            : hd_none();
}

static hd_ref fold_field(const binary *e)
{
    unsigned first = e->c, length = e->I->src[2].value, end = first + length;
    hd_known x = hd_bits(e->fo, e->x);
    bool is_signed = e->I->op == HD_OP_SBFE;

    if (is_signed ? x.sign_bits >= 32 - end : !(hd_greatest(x) >> end))
        return make(e, is_signed ? HD_OP_ASHR : HD_OP_LSHR, e->x, e->y);
    if (first == 0 && (!is_signed || x.zeros >> (end - 1) & 1))
        return make_with(e, HD_OP_AND, e->x, hd_low_mask(length));

    const hd_instr *def = hd_def(e->fo->f, e->x);
    uint64_t c;
    if (inner(e, HD_OP_AND, &c) && !(~c >> first & hd_low_mask(length)))
        return hd_op(&e->fo->b, e->I->op, HD_I32, def->src[0], e->y, e->I->src[2]);
    return hd_none();
}

hd_ref hd_fold_integer(hd_folder *fo, const hd_instr *I)
{
    if (I->num_srcs == 1) {
        bool undoes_itself = I->op == HD_OP_NOT || I->op == HD_OP_BSWAP || I->op == HD_OP_BITREV;
        const hd_instr *def = undoes_itself ? hd_def_if(fo->f, I->src[0], I->op) : NULL;
        return def ? def->src[0] : hd_none();
    }

    unsigned width = 32 * I->dst[0].size;
    binary e = {fo, I, I->src[0], I->src[1], width, hd_low_mask(width)};
    e.has_constant = hd_constant(fo->f, e.y, &e.c);

    switch (I->op) {
    case HD_OP_ADD: return fold_add(&e);
    case HD_OP_SUB: return fold_sub(&e);
    case HD_OP_MUL: return fold_mul(&e);
    case HD_OP_UDIV:
    case HD_OP_SDIV:
    case HD_OP_UREM:
    case HD_OP_SREM: return fold_division(&e);
    case HD_OP_UMIN:
    case HD_OP_UMAX:
    case HD_OP_SMIN:
    case HD_OP_SMAX: return fold_extreme(&e);
    case HD_OP_AND:
    case HD_OP_OR:
    case HD_OP_XOR: return fold_bitwise(&e);
    case HD_OP_SHL:
    case HD_OP_LSHR:
    case HD_OP_ASHR: return fold_shift(&e);
    case HD_OP_FSHR: return fold_funnel(&e);
    case HD_OP_UBFE:
    case HD_OP_SBFE: return fold_field(&e);
    case HD_OP_UMULH:
        if (e.has_constant && hd_is_power_of_two(e.c))
            return make(&e, HD_OP_LSHR, e.x, hd_imm(width - __builtin_ctzll(e.c)));
        return hd_none();
    default: return hd_none();
    }
}
