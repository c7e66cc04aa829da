/* Turns mov, collect, split and pcopy into the target's instructions.
 *
 *                                              mov r3, r0
 *    pcopy r0, r1, r3 = r1, r0, r0     =>      swap r0, r1
 *
 * A word is written once nothing is left to read it; what remains then are cycles, which need no
 * free register. A copy to or from a spill slot is a spill or a reload. Linear in the words. */
#include "homes.h"

static hd_ref word_of(const hd_instr *I, hd_ref r, unsigned i)
{
    if (r.kind == HD_SSA)
        return r;
    if (r.kind == HD_IMM)
        r.value = i ? (uint32_t)((int32_t)r.value >> 31) : r.value;
    else if (r.kind == HD_SLOT)
        r.value += i * HD_MAX(I->block->func->target->registers->slot_stride, 1);
    else if (r.kind == HD_REG)
        r.value += i;
    r.size = 1;
    r.tied = r.early = r.last = 0;
    return r;
}

bool hd_ra_next_word(copy_cursor *c)
{
    const hd_instr *I = c->I;
    if (c->started) {
        /* A lone source fills all that there is to fill, as a short immediate does. */
        bool dst_ends = ++c->dst_word >= I->dst[c->d].size;
        bool src_ends = ++c->src_word >= I->src[c->s].size && I->num_srcs > 1;
        if (I->op == HD_OP_PCOPY)
            src_ends = dst_ends;
        c->d += dst_ends;
        c->s += src_ends;
        c->dst_word = dst_ends ? 0 : c->dst_word;
        c->src_word = src_ends ? 0 : c->src_word;
    }
    c->started = true;
    if (c->d == I->num_dsts || c->s == I->num_srcs)
        return false;
    c->dst = word_of(I, I->dst[c->d], c->dst_word);
    c->src = word_of(I, I->src[c->s], c->src_word);
    return true;
}

/* A register or slot, during one parallel copy. */
typedef struct place {
    uint32_t readers;
    uint32_t writer; /* counted from 1 */
} place;

typedef struct copier {
    hd_func *f;
    const hd_register_model *model;
    hd_builder b;
    transfer waiting; /* a move that may yet pair with the next */
    hd_vec(transfer) transfers;
    hd_vec(place) places[HD_NUM_FILES];
    homes homes;
} copier;

static bool is_slot(hd_ref r)
{
    return r.kind == HD_REG && r.value >= FIRST_SLOT;
}

static hd_ref spare_slot(const copier *c, hd_file file, unsigned which)
{
    return hd_reg(file, FIRST_SLOT + c->homes.areas[file].count + which, 1);
}

/* ---- Single moves ---- */

static void flush(copier *c)
{
    if (c->waiting.dst.kind != HD_NONE)
        c->model->move(&c->b, c->waiting.dst, c->waiting.src);
    c->waiting.dst = hd_none();
}

static bool pair_with_waiting(copier *c, transfer t)
{
    transfer first = c->waiting, low = t.dst.value & 1 ? first : t,
             high = t.dst.value & 1 ? t : first;
    if (!c->model->move_pair || first.dst.kind != HD_REG || first.dst.file != t.dst.file ||
        (first.dst.value ^ t.dst.value) != 1 || hd_regs_overlap(first.dst, t.src))
        return false;
    return c->model->move_pair(&c->b, hd_reg(t.dst.file, low.dst.value, 2), low.src, high.src);
}

static void move_to_register(copier *c, hd_ref dst, hd_ref src)
{
    bool has_no_move = c->model->files[dst.file].has_no_move;
    if (is_slot(src)) {
        flush(c);
        hd_ra_access_slot(&c->homes, dst, src, false);
    } else if (src.kind == HD_REG && src.file == dst.file && has_no_move) {
        flush(c);
        hd_ra_access_slot(&c->homes, src, spare_slot(c, dst.file, 0), true);
        hd_ra_access_slot(&c->homes, dst, spare_slot(c, dst.file, 0), false);
    } else if (pair_with_waiting(c, (transfer){dst, src})) {
        c->waiting.dst = hd_none();
    } else {
        flush(c);
        c->waiting = (transfer){dst, src};
    }
}

static hd_ref any_register(const copier *c, hd_file file)
{
    const hd_register_file *shape = &c->model->files[file];
    unsigned reg = 0;
    while (is_reserved(shape, physical(shape, file, reg).value))
        reg++;
    return physical(shape, file, reg);
}

static void move(copier *c, hd_ref dst, hd_ref src)
{
    if (!is_slot(dst)) {
        move_to_register(c, dst, src);
        return;
    }
    flush(c);
    if (src.kind == HD_REG && !is_slot(src)) {
        hd_ra_access_slot(&c->homes, src, dst, true);
        return;
    }
    /* No register is known to be free, so one is borrowed. */
    hd_ref borrowed = any_register(c, dst.file);
    hd_ra_access_slot(&c->homes, borrowed, spare_slot(c, dst.file, 0), true);
    move_to_register(c, borrowed, src);
    flush(c);
    hd_ra_access_slot(&c->homes, borrowed, dst, true);
    hd_ra_access_slot(&c->homes, borrowed, spare_slot(c, dst.file, 0), false);
}

/* ---- Parallel copies ---- */

static place *place_of(copier *c, hd_ref r)
{
    hd_reserve(&c->f->scratch, c->places[r.file], (size_t)r.value + 1);
    return &c->places[r.file].at[r.value];
}

/* Marks a transfer as done, and returns the one that overwrites its source, if that is now free. */
static transfer *retire(copier *c, transfer *t)
{
    place_of(c, t->dst)->writer = 0;
    t->dst = hd_none();
    if (t->src.kind != HD_REG)
        return NULL;
    place *source = place_of(c, t->src);
    return --source->readers == 0 && source->writer ? &c->transfers.at[source->writer - 1] : NULL;
}

static void rotate(copier *c, transfer *first)
{
    hd_ref start = first->dst;
    const hd_register_file *shape = &c->model->files[start.file];
    bool has_slots = false;
    for (const transfer *t = first; !has_slots;) {
        if (t->src.file != start.file)
            hd_fail_at(c->f, c->b.before, "a cycle of copies crosses register files");
        has_slots = is_slot(t->src);
        if (hd_same(t->src, start))
            break;
        t = &c->transfers.at[place_of(c, t->src)->writer - 1];
    }

    bool swaps = shape->has_swap && !has_slots;
    hd_ref saved =
        has_slots || shape->has_no_move ? spare_slot(c, start.file, 1) : shape->temporary;
    if (!swaps && saved.kind == HD_NONE)
        hd_fail_at(c->f, c->b.before, "%s cannot exchange these registers", c->f->target->name);
    if (!swaps)
        move(c, saved, start);

    for (transfer *t = first; t; t = retire(c, t)) {
        bool closes = hd_same(t->src, start);
        if (!swaps) {
            move(c, t->dst, closes ? saved : t->src);
        } else if (!closes) {
            flush(c);
            c->model->swap(&c->b, t->dst, t->src);
        }
    }
}

static void sequence(copier *c)
{
    hd_foreach(c->transfers, t) {
        if (place_of(c, t->dst)->writer)
            hd_fail_at(c->f, c->b.before, "a copy writes a register twice");
        place_of(c, t->dst)->writer = t - c->transfers.at + 1;
        if (t->src.kind == HD_REG)
            place_of(c, t->src)->readers++;
    }
    hd_foreach(c->transfers, first) {
        if (first->dst.kind == HD_NONE || place_of(c, first->dst)->readers)
            continue;
        for (transfer *t = first; t; t = retire(c, t))
            move(c, t->dst, t->src);
    }
    hd_foreach(c->transfers, first)
        if (first->dst.kind != HD_NONE)
            rotate(c, first);
}

static void lower(copier *c, hd_instr *I)
{
    c->b = hd_before(I);
    if (I->flags & HD_GUARDED)
        hd_fail_at(c->f, I, "a copy cannot be guarded");
    if (I->num_srcs == 1 && I->num_dsts == 1 && hd_has_mods(I->src[0])) {
        flush(c);
        c->model->move(&c->b, I->dst[0], I->src[0]);
        return;
    }

    c->transfers.count = 0;
    for (copy_cursor w = {.I = I}; hd_ra_next_word(&w);) {
        if (hd_has_mods(w.src))
            hd_fail_at(c->f, I, "only a `mov` can have modifiers");
        if (!c->homes.has_slots && (is_slot(w.dst) || is_slot(w.src)))
            hd_fail_at(c->f, I, "there is no such register");
        if (w.dst.kind == HD_REG && w.src.kind != HD_UNDEF && !hd_same(w.dst, w.src))
            hd_push(&c->f->scratch, c->transfers, (transfer){w.dst, w.src});
    }
    if (c->transfers.count == 1)
        move(c, c->transfers.at[0].dst, c->transfers.at[0].src);
    else
        sequence(c);
    if (!I->next || !is_copy_op(I->next->op))
        flush(c);
}

bool hd_ra_lower_copies(hd_func *f, const uint32_t num_slots[HD_NUM_FILES])
{
    copier c = {.f = f, .model = f->target->registers};
    c.homes = (homes){f, c.model, &c.b};
    hd_ra_lay_out_homes(&c.homes, num_slots);

    bool changed = false;
    hd_foreach_instr(f, I) {
        if (is_copy_op(I->op)) {
            lower(&c, I);
            hd_remove(I);
            changed = true;
        }
    }
    return changed;
}

static bool lower_copies(hd_func *f)
{
    if (!f->target->registers)
        hd_fail_at(f, NULL, "%s describes no registers", f->target->name);
    return hd_ra_lower_copies(f, (const uint32_t[HD_NUM_FILES]){0});
}

HD_PASS("lower-copies", lower_copies, .summary = "turn copies into the target's moves and swaps",
        .stages = HD_AT_ALLOCATED, .keeps = HD_CFG, .required = true);
