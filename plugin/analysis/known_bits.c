/* Known bits, in one sweep: nothing is known of what comes over a back edge.
 *
 * The nuw and nsw flags are not consulted. A value that breaks them is still some value, and
 * the mask that makes it safe to use must stay. */
#include "heddle/known_bits.h"
#include "heddle/match.h"
#include "heddle/target.h"

static const hd_known unknown;

static hd_known exactly(uint64_t n)
{
    return (hd_known){~n, n};
}

static hd_known at_most(uint64_t n)
{
    return (hd_known){n ? ~hd_low_mask(64 - __builtin_clzll(n)) : UINT64_MAX};
}

static hd_known either(hd_known x, hd_known y)
{
    return (hd_known){x.zeros & y.zeros, x.ones & y.ones, HD_MIN(x.sign_bits, y.sign_bits)};
}

static hd_known inverted(hd_known x)
{
    return (hd_known){x.ones, x.zeros, x.sign_bits};
}

static unsigned low_zeros(hd_known x)
{
    return hd_greatest(x) ? __builtin_ctzll(hd_greatest(x)) : 64;
}

/* count - lost, but not below zero. */
static unsigned less(unsigned count, unsigned lost)
{
    return count > lost ? count - lost : 0;
}

/* A carry is known where the least and the greatest sum agree on it. */
static hd_known sum(hd_known x, hd_known y, bool carry)
{
    uint64_t high = ~x.zeros + ~y.zeros + carry, low = x.ones + y.ones + carry;
    uint64_t carries = ~(high ^ x.zeros ^ y.zeros) | (low ^ x.ones ^ y.ones);
    uint64_t known = (x.zeros | x.ones) & (y.zeros | y.ones) & carries;
    return (hd_known){~high & known, low & known, less(HD_MIN(x.sign_bits, y.sign_bits), 1)};
}

static hd_known product(hd_known x, hd_known y, unsigned width)
{
    uint64_t most;
    hd_known k =
        __builtin_mul_overflow(hd_greatest(x), hd_greatest(y), &most) ? unknown : at_most(most);
    k.zeros |= hd_low_mask(low_zeros(x) + low_zeros(y));
    k.sign_bits = less(x.sign_bits + y.sign_bits, width);
    return k;
}

static hd_known shifted_left(hd_known x, unsigned n)
{
    return (hd_known){x.zeros << n | hd_low_mask(n), x.ones << n, less(x.sign_bits, n)};
}

static hd_known shifted_right(hd_known x, unsigned n)
{
    return (hd_known){~(~x.zeros >> n), x.ones >> n};
}

/* The low `bits` bits of x, extended with their sign to `width`. */
static hd_known sign_extended(hd_known x, unsigned bits, unsigned width)
{
    return (hd_known){hd_sign_extend(x.zeros, bits), hd_sign_extend(x.ones, bits), width - bits};
}

static hd_known shift(unsigned op, hd_known x, hd_known count, unsigned width)
{
    /* The count is from n to `most`. */
    unsigned n = count.ones & (width - 1), most = hd_greatest(count) & (width - 1);
    hd_known k = op == HD_OP_SHL ? shifted_left(x, n) : shifted_right(x, n);

    if (op == HD_OP_ASHR) {
        k = n == most ? sign_extended(k, width - n, width) : unknown;
        k.sign_bits = HD_MIN(x.sign_bits + n, width - 1);
    } else if (n != most && op == HD_OP_LSHR) {
        k = at_most(hd_greatest(k));
    } else if (n != most) {
        k = product(k, at_most((uint64_t)1 << (most - n)), width);
    }
    return k;
}

static hd_known signed_extreme(bool is_max, hd_known x, hd_known y, unsigned width)
{
    uint64_t sign = (uint64_t)1 << (width - 1);
    hd_known k = either(x, y);
    if (is_max && (x.zeros | y.zeros) & sign)
        k.zeros |= sign;
    else if (!is_max && x.zeros & y.zeros & sign)
        k.zeros |= at_most(HD_MIN(hd_greatest(x), hd_greatest(y))).zeros;
    return k;
}

static hd_known of_sysval(const hd_func *f, hd_sysval sysval)
{
    bool is_id = sysval <= HD_LOCAL_ID_Z;
    if (sysval == HD_LANE_ID && f->target)
        return at_most(f->target->wave_size - 1);
    if (!is_id && (sysval < HD_GROUP_SIZE_X || sysval > HD_GROUP_SIZE_Z))
        return unknown;

    uint32_t required = f->kernel.group_size[sysval - (is_id ? HD_LOCAL_ID_X : HD_GROUP_SIZE_X)];
    if (required)
        return is_id ? at_most(required - 1) : exactly(required);
    return f->target ? at_most(f->target->max_group_size - is_id) : unknown;
}

/* `lower` turns system values into loads of hidden parameters, which come last. */
static hd_known of_param(const hd_func *f, const hd_instr *I)
{
    for (uint32_t i = f->kernel.params.count;
         i-- && f->kernel.params.at[i].kind == HD_PARAM_HIDDEN;) {
        const hd_param *param = &f->kernel.params.at[i];
        if (hd_is_imm(I->src[0], param->offset - I->offset) && param->size == 4)
            return of_sysval(f, param->sysval);
    }
    return unknown;
}

static hd_known of_pair(const hd_instr *I, hd_known low, hd_known high)
{
    hd_ref word;
    bool is_sext = hd_match_sext(I->block->func, I->dst[0], &word);
    return (hd_known){high.zeros << 32 | (uint32_t)low.zeros, high.ones << 32 | low.ones,
                      is_sext ? 32 + low.sign_bits : high.sign_bits};
}

static hd_known of_phi(const hd_known_table *table, const hd_instr *I)
{
    hd_known k = I->num_srcs ? hd_known_of(table, I->src[0]) : unknown;
    for (unsigned s = 1; s < I->num_srcs; s++)
        k = either(k, hd_known_of(table, I->src[s]));
    return k;
}

static hd_known of_ternary(const hd_instr *I, hd_known x, hd_known y, hd_known z)
{
    switch (I->op) {
    case HD_OP_SELECT: return either(y, z);
    case HD_OP_SBFE: return sign_extended(shifted_right(x, y.ones), z.ones, 32);
    case HD_OP_UBFE:
        x = shifted_right(x, y.ones);
        return (hd_known){x.zeros | ~hd_low_mask(z.ones), x.ones & hd_low_mask(z.ones)};
    case HD_OP_UMAD_WIDE:
        x.sign_bits = y.sign_bits = 0; /* those of a word are not those of its extension */
        return sum(product(x, y, 64), z, false);
    case HD_OP_SMAD_WIDE:
        return sum(product(sign_extended(x, 32, 64), sign_extended(y, 32, 64), 64), z, false);
    default: return unknown;
    }
}

static hd_known of_binary(const hd_instr *I, hd_known x, hd_known y, unsigned width)
{
    unsigned sign_bits = HD_MIN(x.sign_bits, y.sign_bits);
    switch (I->op) {
    case HD_OP_COLLECT: return of_pair(I, x, y);
    case HD_OP_ADD: return sum(x, y, false);
    case HD_OP_SUB: return sum(x, inverted(y), true);
    case HD_OP_MUL: return product(x, y, width);
    case HD_OP_UMULH: return at_most((unsigned __int128)hd_greatest(x) * hd_greatest(y) >> width);
    case HD_OP_UDIV: return y.ones ? at_most(hd_greatest(x) / y.ones) : unknown;
    case HD_OP_UREM: return y.ones ? at_most(HD_MIN(hd_greatest(x), hd_greatest(y) - 1)) : unknown;
    case HD_OP_UMIN: return at_most(HD_MIN(hd_greatest(x), hd_greatest(y)));
    case HD_OP_UMAX: return either(x, y);
    case HD_OP_SMIN:
    case HD_OP_SMAX: return signed_extreme(I->op == HD_OP_SMAX, x, y, width);
    case HD_OP_AND: return (hd_known){x.zeros | y.zeros, x.ones & y.ones, sign_bits};
    case HD_OP_OR: return (hd_known){x.zeros & y.zeros, x.ones | y.ones, sign_bits};
    case HD_OP_XOR:
        return (hd_known){(x.zeros & y.zeros) | (x.ones & y.ones),
                          (x.zeros & y.ones) | (x.ones & y.zeros), sign_bits};
    case HD_OP_SHL:
    case HD_OP_LSHR:
    case HD_OP_ASHR: return shift(I->op, x, y, width);
    default: return unknown;
    }
}

static hd_known of_result(const hd_known_table *table, const hd_instr *I, unsigned d)
{
    const hd_ref *src = I->src;
    switch (I->op) {
    case HD_OP_PHI: return of_phi(table, I);
    case HD_OP_MOV:
    case HD_OP_LANE_COPY:
    case HD_OP_READ_FIRST: return hd_known_of(table, src[0]);
    case HD_OP_NOT: return inverted(hd_known_of(table, src[0]));
    case HD_OP_SYSVAL: return of_sysval(I->block->func, I->sysval);
    case HD_OP_CTLZ:
    case HD_OP_CTTZ:
    case HD_OP_CTPOP: return at_most(32);
    case HD_OP_SPLIT:
        return src[0].size == 2 ? shifted_right(hd_known_of(table, src[0]), 32 * d) : unknown;
    case HD_OP_LOAD:
        if (I->space == HD_PARAM && I->bytes == 4)
            return of_param(I->block->func, I);
        if (I->bytes >= 4)
            return unknown;
        return I->flags & HD_SIGNED ? sign_extended(unknown, 8 * I->bytes, 32)
                                    : at_most(hd_low_mask(8 * I->bytes));
    default: break;
    }

    if (I->num_srcs < 2)
        return unknown;
    hd_known x = hd_known_of(table, src[0]), y = hd_known_of(table, src[1]);
    return I->num_srcs == 2 ? of_binary(I, x, y, 32 * I->dst[d].size)
                            : of_ternary(I, x, y, hd_known_of(table, src[2]));
}

/* Cuts k to its width, and lets known leading bits count as sign bits. */
static hd_known normalised(hd_known k, unsigned width)
{
    k.zeros |= ~hd_low_mask(width);
    k.ones &= hd_low_mask(width);
    uint64_t like_sign = (k.ones >> (width - 1) ? k.ones : k.zeros) << (64 - width);
    unsigned leading = ~like_sign ? __builtin_clzll(~like_sign) : 64;
    k.sign_bits = HD_MAX(k.sign_bits, less(leading, 1));
    return k;
}

static bool is_blank(const hd_known_table *table, hd_ref r)
{
    hd_known k = hd_known_of(table, r);
    return r.size == 1 && !(uint32_t)k.zeros && !k.ones && !k.sign_bits;
}

/* A short cut for most of the instructions of most kernels. */
static bool tells_nothing(const hd_known_table *table, const hd_instr *I)
{
    if (I->op == HD_OP_ADD || I->op == HD_OP_SUB || I->op == HD_OP_XOR)
        return is_blank(table, I->src[0]) || is_blank(table, I->src[1]);
    return hd_is_float(I->type) || I->op == HD_OP_FSHR;
}

void hd_deduce_bits(hd_known_table *table, const hd_instr *I)
{
    uint32_t num_values = I->block->func->defs.count;
    hd_reserve(table->arena, table->of, num_values);
    table->of.count = num_values;

    hd_foreach_ssa_dst(I, d) {
        hd_ref r = I->dst[d];
        if (r.size > 2 || r.file != HD_FILE_LANE)
            continue;
        if (tells_nothing(table, I))
            table->of.at[r.value] = (hd_known){~hd_low_mask(32 * r.size)};
        else
            table->of.at[r.value] = normalised(of_result(table, I, d), 32 * r.size);
    }
}

static void *new_table(hd_func *f, hd_graph graph, hd_arena *arena)
{
    hd_known_table *table = hd_new(arena, hd_known_table, 1);
    table->arena = arena;
    hd_reserve(arena, table->of, f->defs.count + f->defs.count / 4);
    return table;
}

static void *compute_known_bits(hd_func *f, hd_graph graph, hd_arena *arena)
{
    hd_known_table *table = new_table(f, graph, arena);
    const hd_dominance *dom = hd_get_dominance(f, graph);
    hd_foreach_in_list(&dom->order, B)
        hd_foreach_in_block(B, I)
            hd_deduce_bits(table, I);
    return table;
}

const hd_known_table *hd_get_known_bits(hd_func *f)
{
    return hd_analysis(f, HD_KNOWN_BITS, HD_LANE_GRAPH, compute_known_bits);
}

hd_known_table *hd_restart_known_bits(hd_func *f)
{
    hd_invalidate(f, HD_KNOWN_BITS);
    return hd_analysis(f, HD_KNOWN_BITS, HD_LANE_GRAPH, new_table);
}
