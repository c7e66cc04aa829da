/* Gives one instruction's operands their registers. */
#include "allocator.h"

void hd_ra_transfer(allocator *ra, hd_ref dst, hd_ref src)
{
    if (src.kind != HD_UNDEF && !hd_same(dst, src))
        hd_push(ra->arena, ra->transfers, (transfer){dst, src});
}

hd_instr *hd_ra_emit_transfers(allocator *ra, hd_builder b)
{
    uint32_t count = ra->transfers.count;
    if (!count)
        return NULL;
    if (count > UINT16_MAX)
        hd_fail_at(ra->f, b.before, "more than %u words would have to move at once", UINT16_MAX);
    hd_instr *I = hd_emit(&b, count == 1 ? HD_OP_MOV : HD_OP_PCOPY, count, count);
    for (uint32_t i = 0; i < count; i++) {
        I->dst[i] = ra->transfers.at[i].dst;
        I->src[i] = ra->transfers.at[i].src;
    }
    ra->transfers.count = 0;
    return I;
}

static void reload(allocator *ra, bank *k, word *w, hd_instr *before)
{
    hd_ref from = hd_ra_location(ra, k, w, NO_REG);
    hd_ra_transfer(ra, register_ref(k, hd_ra_take_register(ra, k, w)), from);
    hd_ra_emit_transfers(ra, hd_before(before));
}

/* Frees those of an operand's words that are not live at `position`. */
static inline void release(allocator *ra, hd_ref r, uint32_t position)
{
    bank *k = ra->banks[r.file];
    word **words = words_of(ra, r);
    for (unsigned i = 0; i < r.size; i++)
        if (words[i]->reg != NO_REG && k->until[words[i]->reg] <= position)
            vacate(k, words[i]->reg);
}

/* ---- Copies: word by word, since nothing ties their words together ---- */

static hd_ref copy_source(allocator *ra, const copy_cursor *c, hd_instr *I)
{
    if (c->src.kind != HD_SSA)
        return c->src;
    bank *k = ra->banks[c->src.file];
    word *w = words_of(ra, c->src)[c->src_word];
    if (w->reg == NO_REG && c->src.file != c->dst.file)
        reload(ra, k, w, I);
    return hd_ra_location(ra, k, w, w->reg);
}

static void assign_copy(allocator *ra, hd_instr *I)
{
    for (copy_cursor c = {.I = I}; hd_ra_next_word(&c);) {
        word *w = c.dst.kind == HD_SSA ? words_of(ra, c.dst)[c.dst_word] : NULL;
        if (!w || w->born != ra->now + 1 || is_never_read(w) || w->is_undefined)
            continue;

        bank *k = ra->banks[c.dst.file];
        hd_ref from = copy_source(ra, &c, I);
        w->is_early = I->num_srcs > 1 || I->src[0].size > 1;
        if (c.src.kind == HD_SSA && !w->is_early)
            release(ra, c.src, ra->now + 1);
        w->first_reg = hd_ra_take_register(ra, k, w);
        w->is_constant = from.kind != HD_REG;

        hd_builder b = hd_before(I);
        w->def = hd_build(&b, HD_OP_MOV, HD_REFS(register_ref(k, w->reg)), HD_REFS(from));
    }
    hd_foreach_ssa_src(I, s)
        release(ra, I->src[s], ra->now + 1);
    hd_foreach_ssa_dst(I, d)
        release(ra, I->dst[d], ra->now + 2);
    hd_remove(I);
}

/* ---- Other instructions ---- */

/* Evicts words until there are enough registers for I, and brings back its single words. */
static void make_room(allocator *ra, bank *k, hd_instr *I)
{
    /* The sources that must come back; the early results; the other results less the sources that
     * die. `noted_reg` marks a word as counted. */
    int missing = 0, early = 0, growth = 0;
    hd_foreach_src(I, s) {
        for (unsigned i = 0; is_in(k, I->src[s]) && i < I->src[s].size; i++) {
            word *w = words_of(ra, I->src[s])[i];
            if (w->noted_reg != NO_REG || w->is_undefined)
                continue;
            w->noted_reg = 0;
            catch_up(ra, w);
            missing += w->reg == NO_REG;
            growth -= w->range->end <= ra->now + 1;
        }
    }
    hd_foreach_src(I, s)
        for (unsigned i = 0; is_in(k, I->src[s]) && i < I->src[s].size; i++)
            words_of(ra, I->src[s])[i]->noted_reg = NO_REG;
    hd_foreach_dst(I, d)
        if (is_in(k, I->dst[d]))
            *(I->dst[d].early ? &early : &growth) += I->dst[d].size;

    int lacking = missing + early + HD_MAX(growth, 0) - (int)count_regs(&k->free);
    while (lacking > 0 && (hd_ra_widen(k) || hd_ra_evict(ra, k, ra->now + 1)))
        lacking--;

    hd_foreach_src(I, s) {
        if (!is_in(k, I->src[s]) || I->src[s].size > 1)
            continue;
        word *w = *words_of(ra, I->src[s]);
        if (w->reg == NO_REG && !w->is_undefined && lacking <= 0)
            reload(ra, k, w, I);
    }
}

/* Where the operand lies if it can be read there, or NO_REG. */
static inline unsigned find_source(const allocator *ra, const bank *k, hd_ref r)
{
    word **words = words_of(ra, r);
    unsigned reg = words[0]->reg;
    if (r.size == 1 || reg == NO_REG)
        return reg;
    for (unsigned i = 1; i < r.size; i++)
        if (words[i]->reg != reg + i && !words[i]->is_undefined)
            return NO_REG;
    return hd_ra_is_window(k, reg, r.size) ? reg : NO_REG;
}

static bool claim(reg_set *open, unsigned reg, unsigned size)
{
    for (unsigned i = reg; i < reg + size; i++) {
        if (!hd_test_bit(open->bits, i))
            return false;
        hd_clear_bit(open->bits, i);
    }
    return true;
}

/* The usual case: the sources stay where they are, and the results find open registers. */
static bool assign_in_place(allocator *ra, bank *k, const hd_instr *I, uint16_t *at)
{
    reg_set open = k->free, unread = k->free;
    uint16_t *src_at = at + I->num_dsts;
    hd_foreach_src(I, s) {
        if (!is_in(k, I->src[s]))
            continue;
        unsigned reg = src_at[s] = find_source(ra, k, I->src[s]);
        if (reg == NO_REG)
            return false;
        for (unsigned i = reg; i < reg + I->src[s].size; i++) {
            hd_clear_bit(unread.bits, i);
            if (k->until[i] <= ra->now + 1)
                hd_set_bit(open.bits, i);
        }
    }

    hd_foreach_dst(I, d) {
        if (!is_in(k, I->dst[d]) || !I->dst[d].tied)
            continue;
        at[d] = src_at[hd_ra_tied_source(I, d)];
        if (I->dst[d].early || !claim(&open, at[d], I->dst[d].size))
            return false;
    }
    hd_foreach_dst(I, d) {
        hd_ref dst = I->dst[d];
        if (!is_in(k, dst) || dst.tied)
            continue;
        reg_set allowed = open;
        for (unsigned i = 0; dst.early && i < HD_COUNT(open.bits); i++)
            allowed.bits[i] &= unread.bits[i];
        at[d] = hd_ra_place(ra, k, words_of(ra, dst), dst.size, &allowed);
        if (at[d] == NO_REG)
            return false;
        claim(&open, at[d], dst.size);
    }
    return true;
}

static inline void rewrite(bank *k, hd_ref *r, unsigned reg)
{
    k->used = HD_MAX(k->used, reg + r->size);
    r->kind = HD_REG;
    r->value = register_ref(k, reg).value;
    r->last = 0;
}

static inline void read_source(allocator *ra, hd_ref *src, unsigned reg)
{
    release(ra, *src, ra->now + 1);
    rewrite(ra->banks[src->file], src, reg);
}

static inline void write_result(allocator *ra, hd_instr *I, hd_ref *dst, unsigned reg)
{
    bank *k = ra->banks[dst->file];
    word **words = words_of(ra, *dst);
    for (unsigned i = 0; i < dst->size; i++) {
        words[i]->def = I;
        words[i]->first_reg = reg + i;
        if (words[i]->range->end > ra->now + 2)
            occupy(k, reg + i, words[i]);
    }
    rewrite(k, dst, reg);
}

static void assign_file(allocator *ra, bank *k, hd_instr *I, uint16_t *at)
{
    if (k->may_spill)
        make_room(ra, k, I);
    if (!assign_in_place(ra, k, I, at))
        hd_ra_rearrange(ra, k, I, at);

    hd_foreach_src(I, s)
        if (is_in(k, I->src[s]))
            read_source(ra, &I->src[s], at[I->num_dsts + s]);
    hd_foreach_dst(I, d)
        if (is_in(k, I->dst[d]))
            write_result(ra, I, &I->dst[d], at[d]);
}

/* Most instructions find their sources in place and need one free register, or none. */
static inline bool assign_simply(allocator *ra, hd_instr *I, uint16_t *at)
{
    hd_ref *result = NULL;
    hd_foreach_ssa_dst(I, d) {
        hd_ref dst = I->dst[d];
        if (result || dst.size > 1 || dst.tied || dst.early || is_empty(&ra->banks[dst.file]->free))
            return false;
        result = &I->dst[d];
    }
    hd_foreach_src(I, s) {
        hd_ref src = I->src[s];
        at[s] = src.kind == HD_SSA ? find_source(ra, ra->banks[src.file], src) : 0;
        if (at[s] == NO_REG || src.kind == HD_UNDEF)
            return false;
    }

    hd_foreach_ssa_src(I, s)
        read_source(ra, &I->src[s], at[s]);
    if (result) {
        bank *k = ra->banks[result->file];
        write_result(ra, I, result, hd_ra_place(ra, k, words_of(ra, *result), 1, &k->free));
    }
    return true;
}

/* Any register will do for an undefined source, but the encoder needs one. */
static void assign_undefined(allocator *ra, hd_instr *I, hd_ref *r)
{
    const hd_register_file *shape = &ra->model->files[r->file];
    if (r->size > shape->count)
        return;
    uint32_t *used = &ra->f->kernel.registers[r->file];
    *used = HD_MAX(*used, r->size);
    r->kind = HD_REG;
    r->value = shape->first;
}

void hd_ra_assign(allocator *ra, hd_instr *I)
{
    if (hd_is_renaming(I)) {
        hd_remove(I);
        return;
    }
    if (is_copy_op(I->op) && hd_ra_is_plain_copy(I)) {
        assign_copy(ra, I);
        return;
    }

    unsigned files = 0, count = I->num_dsts + I->num_srcs;
    uint16_t few[16], *at = count <= HD_COUNT(few) ? few : hd_new(ra->arena, uint16_t, count);
    if (assign_simply(ra, I, at))
        return;

    hd_foreach_ssa_dst(I, d)
        files |= 1 << I->dst[d].file;
    hd_foreach_src(I, s) {
        if (I->src[s].kind == HD_SSA)
            files |= 1 << I->src[s].file;
        else if (I->src[s].kind == HD_UNDEF)
            assign_undefined(ra, I, &I->src[s]);
    }
    for (; files; files &= files - 1)
        assign_file(ra, ra->banks[__builtin_ctz(files)], I, at);
}
