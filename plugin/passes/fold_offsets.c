/* Move the constant parts of an address into its instruction's offset.
 *
 *    %j = add.nsw %i, 1
 *    %w = sign extension of %j            %w = sign extension of %i
 *    %s = shl %w, 2                 =>    %s = shl %w, 2
 *    %a = add %p, %s                      %a = add %p, %s
 *    %x = load %a                         %x = load %a offset=4
 *
 * Neighbouring accesses then share one address, once `cse` has run. A constant leaves an extension
 * only where a flag promises no wrap. One sweep; each value is taken apart once. */
#include "fold.h"
#include "heddle/select.h"

enum {
    MAX_DEPTH = 8,
    REMEMBERED = 4,
    NEAR = 1 << 12, /* about what the offset of a global access holds on every target */
};

/* How the arithmetic of a term is to be read. */
typedef enum reading { WRAPPING, UNSIGNED, SIGNED } reading;

/* A value as `rest` + `constant`. */
typedef struct term {
    hd_ref rest;
    int32_t constant;
    reading how;
} term;

typedef struct peeler {
    hd_func *f;
    uint32_t *place; /* by value: where in `terms`, plus one */
    uint32_t num_values;
    hd_vec(term) terms;
    const hd_block *block; /* of the access in hand */
    /* A ring of signed sums that earlier accesses use, and that therefore do not overflow. */
    const hd_instr *sound[REMEMBERED];
    unsigned num_sound;
} peeler;

/* A 64-bit sum gives up any constant, which saves the wide arithmetic that follows it. Beyond the
 * other limits, some target would need a dearer addition than the one that goes. */
static bool may_peel(int64_t constant, hd_ref address, reading how)
{
    int64_t limit = how != WRAPPING ? NEAR : address.size == 1 ? 1 << 16 : 1 << 30;
    return constant > -limit && constant < limit;
}

static term peel(peeler *p, hd_ref r, reading how, unsigned depth);

static bool constant_source(const peeler *p, const hd_instr *I, reading how, int64_t *c)
{
    uint64_t bits;
    if (!hd_constant(p->f, I->src[1], &bits))
        return false;
    *c = how == UNSIGNED ? (int64_t)bits : hd_sign_extend(bits, 32 * I->src[1].size);
    return *c == (int32_t)*c;
}

/* `fuse` goes by known bits. */
static hd_ref noted(const peeler *p, hd_ref made)
{
    hd_deduce_bits((hd_known_table *)hd_get_known_bits(p->f), hd_def(p->f, made));
    return made;
}

static term rebuilt(const peeler *p, hd_instr *I, hd_ref x, hd_ref y, int64_t constant, reading how)
{
    if (!constant || !may_peel(constant, I->dst[0], how))
        return (term){I->dst[0]};
    hd_builder b = hd_after(I);
    b.flags = how == UNSIGNED ? HD_NUW : 0;
    return (term){noted(p, hd_op(&b, I->op, I->type, x, y)), (int32_t)constant};
}

/* What is left of a signed sum may overflow where the whole does not, unless an earlier address of
 * the block has that very sum, as in an unrolled loop. */
static term peel_signed_sum(peeler *p, hd_instr *I, term x, term y)
{
    if (I->block != p->block)
        return (term){I->dst[0]};
    for (unsigned i = 0; i < HD_MIN(p->num_sound, REMEMBERED); i++) {
        const hd_instr *sum = p->sound[i];
        bool swapped = !hd_same(sum->src[0], x.rest);
        if (sum->block == I->block && hd_same(sum->src[swapped], x.rest) &&
            hd_same(sum->src[!swapped], y.rest))
            return rebuilt(p, I, sum->src[0], sum->src[1], (int64_t)x.constant + y.constant,
                           SIGNED);
    }
    p->sound[p->num_sound++ % REMEMBERED] = I;
    return (term){I->dst[0]};
}

static term peel_sum(peeler *p, hd_instr *I, reading how, unsigned depth)
{
    int64_t c;
    if (constant_source(p, I, how, &c)) {
        term x = may_peel(c, I->dst[0], how) ? peel(p, I->src[0], how, depth) : (term){0};
        bool fits = hd_is_some(x.rest) && may_peel(c + x.constant, I->dst[0], how);
        return fits ? (term){x.rest, (int32_t)c + x.constant} : (term){I->dst[0]};
    }
    term x = peel(p, I->src[0], how, depth), y = peel(p, I->src[1], how, depth);
    if (how == SIGNED)
        return peel_signed_sum(p, I, x, y);
    return rebuilt(p, I, x.rest, y.rest, (int64_t)x.constant + y.constant, how);
}

static term peel_product(peeler *p, hd_instr *I, reading how, unsigned depth)
{
    int64_t c;
    if (how == SIGNED || !constant_source(p, I, how, &c) || (I->op == HD_OP_SHL && c >> 5))
        return (term){I->dst[0]};
    term x = peel(p, I->src[0], how, depth);
    return rebuilt(p, I, x.rest, I->src[1], x.constant * (I->op == HD_OP_SHL ? 1LL << c : c), how);
}

static term peel_extension(peeler *p, hd_instr *I, unsigned depth)
{
    hd_ref word;
    bool is_signed = hd_match_sext(p->f, I->dst[0], &word);
    if (!is_signed && !hd_match_zext(p->f, I->dst[0], &word))
        return (term){I->dst[0]};
    term x = peel(p, word, is_signed ? SIGNED : UNSIGNED, depth);
    hd_builder b = hd_after(I);
    return (term){x.constant ? noted(p, hd_widen(&b, x.rest, is_signed)) : I->dst[0], x.constant};
}

static term peel(peeler *p, hd_ref r, reading how, unsigned depth)
{
    hd_instr *I = r.value < p->num_values ? hd_def(p->f, r) : NULL;
    if (!I || depth == MAX_DEPTH ||
        (how != WRAPPING && !(I->flags & (how == SIGNED ? HD_NSW : HD_NUW))))
        return (term){r};
    if (p->place[r.value] && p->terms.at[p->place[r.value] - 1].how == how)
        return p->terms.at[p->place[r.value] - 1];

    term t;
    switch (I->op) {
    case HD_OP_ADD: t = peel_sum(p, I, how, depth + 1); break;
    case HD_OP_MUL:
    case HD_OP_SHL: t = peel_product(p, I, how, depth + 1); break;
    case HD_OP_COLLECT: t = peel_extension(p, I, depth + 1); break;
    default: return (term){r};
    }
    t.how = how;
    hd_push(&p->f->scratch, p->terms, t);
    p->place[r.value] = p->terms.count;
    return t;
}

/* Leaves a near constant. Accesses to one neighbourhood share the addition of the rest. */
static term bring_near(const peeler *p, hd_instr *I, term t)
{
    if (t.rest.size == 1 || (t.constant > -NEAR && t.constant < NEAR))
        return t;
    int32_t near = t.constant & (NEAR / 2 - 1);
    hd_builder b = hd_before(I);
    hd_ref far = noted(p, hd_imm64(&b, (int64_t)t.constant - near));
    return (term){noted(p, hd_op(&b, HD_OP_ADD, HD_I64, t.rest, far)), near};
}

static bool fold_offsets(hd_func *f)
{
    peeler p = {f, hd_new(&f->scratch, uint32_t, f->defs.count), f->defs.count};
    bool changed = false;

    hd_foreach_instr(f, I) {
        /* Hardware may tell a flat address's space from its base alone. */
        if (!hd_is_access(I) || I->space == HD_FLAT)
            continue;
        p.block = I->block;
        term t = peel(&p, I->src[0], WRAPPING, 0);
        if (__builtin_add_overflow(I->offset, t.constant, &t.constant))
            continue;
        t = bring_near(&p, I, t);
        if (t.constant == I->offset && hd_same(t.rest, I->src[0]))
            continue;
        I->src[0] = t.rest;
        I->offset = t.constant;
        changed = true;
    }
    return changed || f->defs.count != p.num_values;
}

HD_PASS("fold-offsets", fold_offsets, .summary = "move constants from addresses into offsets",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG | HD_KNOWN_BITS);
