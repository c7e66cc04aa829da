/* Do not compute bits that nothing reads.
 *
 *    %s = add.i64 %x, %y
 *    %l, %h = split %s               %l = add.i32 %x.low, %y.low
 *    %m = and %l, 255          =>
 *    store bytes=1 %p, %m            store bytes=1 %p, %l
 *
 * Loads lose their unread words at both ends. It leaves copies behind, for `fold` or `copy-prop`.
 * One backward sweep finds the demanded bits, with a work list for loops; one more rewrites. */
#include "fold.h"

typedef struct demands {
    hd_func *f;
    uint64_t *of;      /* by value: its bits that matter; above two words, a bit for each word */
    uint64_t *visited; /* by value: the sweep has passed its definition */
    hd_vec(hd_instr *) work;
} demands;

static uint64_t all_of(hd_ref r)
{
    return hd_low_mask(r.size > 2 ? r.size : 32 * r.size);
}

static void demand(demands *w, hd_ref r, uint64_t bits)
{
    if (r.kind != HD_SSA || !(bits & all_of(r) & ~w->of[r.value]))
        return;
    w->of[r.value] |= bits & all_of(r);
    if (hd_test_bit(w->visited, r.value)) {
        hd_clear_bit(w->visited, r.value);
        hd_push(&w->f->scratch, w->work, hd_def(w->f, r));
    }
}

/* The demand on `part`, which lies at word `first` of `whole`. */
static uint64_t demand_on_part(hd_ref whole, uint64_t bits, hd_ref part, unsigned first)
{
    if (whole.size <= 2)
        return bits >> 32 * first;
    bits >>= first;
    return part.size > 2 ? bits : (bits & 1 ? UINT32_MAX : 0) | (bits & 2 ? UINT64_MAX << 32 : 0);
}

/* A demand on `r` as a bit for each word. */
static uint64_t demand_by_words(hd_ref r, uint64_t bits)
{
    return r.size > 2 ? bits : (bits & UINT32_MAX ? 1 : 0) | (bits >> 32 ? 2 : 0);
}

/* The demand on `whole` that comes from `part`, which lies at its word `first`. */
static uint64_t demand_on_whole(hd_ref part, uint64_t bits, hd_ref whole, unsigned first)
{
    return whole.size <= 2 ? bits << 32 * first : demand_by_words(part, bits) << first;
}

static uint64_t up_to_highest(uint64_t bits)
{
    return hd_low_mask(64 - __builtin_clzll(bits));
}

static uint64_t demand_on_shifted(const hd_instr *I, uint64_t bits)
{
    unsigned width = 32 * I->dst[0].size, n = I->src[1].value % width;
    if (I->src[1].kind != HD_IMM)
        return I->op == HD_OP_SHL ? up_to_highest(bits) : UINT64_MAX;
    if (I->op == HD_OP_SHL)
        return bits >> n;
    bool reads_sign = I->op == HD_OP_ASHR && n && bits >> (width - n);
    return bits << n | (uint64_t)reads_sign << (width - 1);
}

static uint64_t demand_on_field(const hd_instr *I, uint64_t bits)
{
    uint64_t field = hd_low_mask(I->src[2].value);
    if (I->op == HD_OP_SBFE && bits & ~field)
        bits |= field ^ field >> 1; /* its sign */
    return (bits & field) << I->src[1].value;
}

/* The bits of source s that matter to `bits` of the one result. */
static uint64_t demand_on_source(const hd_func *f, const hd_instr *I, unsigned s, uint64_t bits)
{
    uint64_t c;
    switch (I->op) {
    case HD_OP_PHI:
    case HD_OP_MOV:
    case HD_OP_XOR:
    case HD_OP_NOT: return bits;
    case HD_OP_SELECT: return s ? bits : UINT64_MAX;
    case HD_OP_AND: return s == 0 && hd_constant(f, I->src[1], &c) ? bits & c : bits;
    case HD_OP_OR: return s == 0 && hd_constant(f, I->src[1], &c) ? bits & ~c : bits;
    case HD_OP_ADD:
    case HD_OP_SUB:
    case HD_OP_MUL: return up_to_highest(bits);
    case HD_OP_SHL:
    case HD_OP_LSHR:
    case HD_OP_ASHR: return s ? 32U * I->dst[0].size - 1 : demand_on_shifted(I, bits);
    case HD_OP_FSHR: return s == 2 ? 31 : UINT64_MAX;
    case HD_OP_UBFE:
    case HD_OP_SBFE: return demand_on_field(I, bits);
    default: return UINT64_MAX;
    }
}

static void demand_parts(demands *w, const hd_instr *I)
{
    unsigned first = 0;
    if (I->op == HD_OP_COLLECT) {
        hd_foreach_src(I, s) {
            demand(w, I->src[s],
                   demand_on_part(I->dst[0], w->of[I->dst[0].value], I->src[s], first));
            first += I->src[s].size;
        }
        return;
    }
    hd_foreach_dst(I, d) {
        demand(w, I->src[0], demand_on_whole(I->dst[d], w->of[I->dst[d].value], I->src[0], first));
        first += I->dst[d].size;
    }
}

static void visit(demands *w, hd_instr *I)
{
    hd_foreach_ssa_dst(I, d)
        hd_set_bit(w->visited, I->dst[d].value);
    if (I->op == HD_OP_COLLECT || I->op == HD_OP_SPLIT) {
        demand_parts(w, I);
    } else if (I->op < HD_OP_LOAD && I->num_dsts == 1) { /* copies and arithmetic */
        uint64_t bits = w->of[I->dst[0].value];
        /* `nuw` and `nsw` stay where the whole result is read, and then they speak of the bits that
         * a shift drops too. */
        bool promises = I->flags & (HD_NUW | HD_NSW) && bits == all_of(I->dst[0]);
        for (unsigned s = 0; bits && s < I->num_srcs; s++)
            demand(w, I->src[s],
                   promises && s == 0 ? UINT64_MAX : demand_on_source(w->f, I, s, bits));
    } else {
        hd_foreach_src(I, s) {
            bool is_short = I->op == HD_OP_STORE && s == 1 && I->bytes < 4;
            demand(w, I->src[s], is_short ? hd_low_mask(8 * I->bytes) : UINT64_MAX);
        }
    }
}

static hd_ref trimmed_load(hd_builder *b, const hd_instr *I, uint64_t bits)
{
    hd_ref whole = I->dst[0], words[4];
    uint64_t wanted = demand_by_words(whole, bits);
    unsigned first = __builtin_ctzll(wanted), count = 64 - __builtin_clzll(wanted) - first;
    if (count == whole.size || I->flags & HD_VOLATILE || I->order != HD_PLAIN)
        return hd_none();

    hd_instr *load = hd_clone(b, I);
    load->dst[0].size = count;
    load->bytes = 4 * count;
    load->offset += 4 * (int32_t)first;
    load->align = first ? HD_MIN(I->align, first == 2 ? 8 : 4) : I->align;
    const hd_target *target = b->f->target;
    if (count > 1 && target && !target->is_native(b->f, load)) {
        hd_remove(load);
        return hd_none();
    }
    for (unsigned w = 0; w < whole.size; w++)
        words[w] = hd_undef(HD_FILE_LANE, 1);
    hd_split(b, load->dst[0], words + first);
    return hd_collect(b, HD_FILE_LANE, words, whole.size);
}

static hd_ref low_word_of_phi(hd_instr *I)
{
    hd_instr *phi = hd_new_phi(I->block, HD_FILE_LANE, 1);
    hd_foreach_src(I, s) {
        hd_builder b = hd_before_use(I, s);
        phi->src[s] = hd_word(&b, I->src[s], 0);
    }
    return phi->dst[0];
}

static hd_ref low_word_only(hd_builder *b, hd_instr *I)
{
    if (I->op == HD_OP_PHI)
        return low_word_of_phi(I);
    if ((I->op == HD_OP_LSHR || I->op == HD_OP_ASHR) && I->src[1].kind == HD_IMM &&
        I->src[1].value < 32) {
        hd_ref words[2];
        hd_split(b, I->src[0], words);
        return hd_op(b, HD_OP_FSHR, HD_I32, words[1], words[0], I->src[1]);
    }
    return hd_low_word(b, I, &(hd_known_table){0});
}

/* Whether I leaves `bits` of its first source as they are. */
static bool passes_through(const hd_func *f, const hd_instr *I, uint64_t bits)
{
    uint64_t c;
    switch (I->op) {
    case HD_OP_AND: return hd_constant(f, I->src[1], &c) && !(bits & ~c);
    case HD_OP_OR:
    case HD_OP_XOR: return hd_constant(f, I->src[1], &c) && !(bits & c);
    case HD_OP_UBFE:
    case HD_OP_SBFE: return I->src[1].value == 0 && !(bits >> I->src[2].value);
    default: return false;
    }
}

/* For an instruction of whose result only `bits` are read. `past_phis` holds for each block the
 * first instruction after its phis, once one was rewritten: searching each time is quadratic. */
static bool rewrite(hd_func *f, hd_instr *I, uint64_t bits, hd_instr **past_phis)
{
    bool had_promises = I->flags & (HD_NUW | HD_NSW);
    I->flags &= ~(HD_NUW | HD_NSW);
    hd_builder b = hd_before(I);
    hd_ref r = hd_none();

    if (passes_through(f, I, bits)) {
        r = I->src[0];
    } else if (I->op == HD_OP_LOAD) {
        r = trimmed_load(&b, I, bits);
    } else if (I->dst[0].size == 2 && bits <= UINT32_MAX && hd_is_some(r = low_word_only(&b, I))) {
        if (I->op == HD_OP_PHI) {
            hd_instr **first = &past_phis[I->block->index];
            b = *first ? hd_before(*first) : hd_after(I);
            hd_remove(I);
            *first = hd_build(&b, HD_OP_COLLECT, I->dst, 1, HD_REFS(r, hd_imm(0)));
            return true;
        }
        r = hd_widen(&b, r, false);
    }
    if (hd_is_some(r))
        hd_replace_with(I, r);
    return hd_is_some(r) || had_promises;
}

static bool narrow(hd_func *f)
{
    uint32_t num_values = f->defs.count;
    demands w = {f, hd_new(&f->scratch, uint64_t, num_values),
                 hd_new_bits(&f->scratch, num_values)};

    hd_foreach_block_reverse(f, B)
        hd_foreach_in_block_reverse(B, I)
            visit(&w, I);
    while (w.work.count)
        visit(&w, hd_pop(w.work));

    hd_instr **past_phis = hd_new(&f->scratch, hd_instr *, f->blocks.count);
    bool changed = false;
    for (uint32_t v = 0; v < num_values; v++) {
        uint64_t bits = w.of[v];
        if (!bits || bits == UINT64_MAX)
            continue;
        hd_instr *I = f->defs.at[v];
        if (I->num_dsts == 1 && I->dst[0].file == HD_FILE_LANE && bits != all_of(I->dst[0]))
            changed |= rewrite(f, I, bits, past_phis);
    }
    return changed;
}

HD_PASS("narrow", narrow, .summary = "do not compute bits that nothing reads",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG);
