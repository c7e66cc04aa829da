/* Merge neighbouring loads, and neighbouring stores, into the widest access that the target has.
 *
 *    %x = load.b32 %p                     %v = load.b64 %p
 *    ...                            =>    %x, %y = split %v
 *    %y = load.b32 %p offset=4            ...
 *
 * Loads meet at the first and stores at the last, within a block and never across an access that
 * may touch the same memory. Repeated loads become one, and a load of what was just stored
 * becomes a copy. Bytes and halves merge where they fill whole words. Wants `fold-offsets` and
 * `cse` first, and `fold` afterwards.
 * One sweep, and a sort of each block's accesses. */
#include "heddle/expand.h"
#include "heddle/known_bits.h"
#include "heddle/pass.h"

#include <stdlib.h>

enum {
    WIDEST = 16,
    FARTHEST = 256, /* instructions; beyond, the registers cost more than the access saves */
    REMEMBERED = 16,
    NUM_SPACES = HD_PARAM + 1,
};

typedef struct access {
    uint64_t group; /* accesses that may pass each other and have the same base */
    int64_t start;
    hd_instr *I;
} access;

/* Bounds what some stores have written: nothing if `end` is `start`. */
typedef struct extent {
    hd_ref base; /* HD_NONE if they may have written anywhere */
    int64_t start, end;
} extent;

/* Nothing may merge across a change of epoch. Loads rise and stores sink, so an epoch ends at a
 * load that may read what was written in it. */
typedef struct epoch {
    uint32_t number;
    extent written;
} epoch;

typedef struct epochs {
    epoch loads, stores;
    hd_ref store_base;
    /* The latest stores, with no other write among or after them. */
    const hd_instr *recent[REMEMBERED];
    unsigned num_recent;
} epochs;

typedef struct merger {
    hd_func *f;
    hd_vec(access) accesses;
    epochs of[NUM_SPACES];
} merger;

static bool is_plain_access(const hd_instr *I)
{
    return (I->op == HD_OP_LOAD || I->op == HD_OP_STORE) && I->order == HD_PLAIN &&
           !(I->flags & HD_VOLATILE);
}

static hd_ref base_of(const hd_instr *I)
{
    return I->src[0].kind == HD_IMM ? hd_imm(0) : I->src[0];
}

static int64_t start_of(const hd_instr *I)
{
    return I->src[0].kind == HD_IMM ? (int64_t)(I->src[0].value + I->offset) : I->offset;
}

/* A far part of the offset is an addition, which `fold-offsets` leaves. */
static extent extent_of(const hd_func *f, const hd_instr *I)
{
    const hd_instr *add = I->src[0].size == 2 ? hd_def_if(f, I->src[0], HD_OP_ADD) : NULL;
    uint64_t far = 0;
    bool is_far = add && hd_constant(f, add->src[1], &far) && far <= INT32_MAX;
    hd_ref base = is_far ? add->src[0] : base_of(I);
    int64_t start = start_of(I) + (is_far ? (int64_t)far : 0);
    return (extent){base, start, start + I->bytes};
}

static void end_epoch(epoch *e)
{
    *e = (epoch){e->number + 1};
}

static void note_write(extent *all, extent one)
{
    if (all->start == all->end)
        *all = one;
    else if (hd_same(all->base, one.base))
        *all = (extent){one.base, HD_MIN(all->start, one.start), HD_MAX(all->end, one.end)};
    else
        all->base = hd_none();
}

static bool may_overlap(extent written, extent read)
{
    bool is_apart = read.base.kind != HD_NONE && hd_same(written.base, read.base) &&
                    (read.end <= written.start || written.end <= read.start) &&
                    HD_MAX(read.end, written.end) - HD_MIN(read.start, written.start) <= INT32_MAX;
    return written.start != written.end && !is_apart;
}

static void note_read(epochs *e, extent read)
{
    if (may_overlap(e->stores.written, read))
        end_epoch(&e->stores);
    if (may_overlap(e->loads.written, read)) {
        end_epoch(&e->loads);
        e->loads.written = e->stores.written; /* those stores may yet sink into the new epoch */
    }
}

static void advance_epochs(merger *m, const hd_instr *I)
{
    bool plain = is_plain_access(I);
    for (hd_space space = HD_GLOBAL; space < HD_PARAM; space++) {
        epochs *e = &m->of[space];
        if (plain && space != I->space && space != HD_FLAT && I->space != HD_FLAT)
            continue;
        if (!plain || (I->op == HD_OP_STORE && space != I->space)) {
            end_epoch(&e->loads);
            end_epoch(&e->stores);
            e->num_recent = 0;
            continue;
        }

        extent own = space == I->space ? extent_of(m->f, I) : (extent){hd_none()};
        if (I->op == HD_OP_LOAD) {
            note_read(e, own);
            continue;
        }
        if (!hd_same(e->store_base, base_of(I)))
            end_epoch(&e->stores);
        e->store_base = base_of(I);
        note_write(&e->loads.written, own);
        note_write(&e->stores.written, own);
        e->recent[e->num_recent++ % REMEMBERED] = I;
    }
}

/* Gives a load the words that the last store to its place wrote, if that covers it. */
static bool forward_store(const merger *m, hd_instr *I)
{
    const epochs *e = &m->of[I->space];
    for (unsigned n = e->num_recent; n > 0 && e->num_recent - n < REMEMBERED; n--) {
        const hd_instr *store = e->recent[(n - 1) % REMEMBERED];
        int64_t first = start_of(I) - start_of(store);
        if (!hd_same(base_of(I), base_of(store)))
            return false;
        if (first >= store->bytes || first + I->bytes <= 0)
            continue;
        if (first < 0 || first % 4 || I->bytes < 4 || first + I->bytes > store->bytes)
            return false;

        hd_builder b = hd_before(I);
        hd_ref words[WIDEST / 4];
        hd_split(&b, store->src[1], words);
        hd_replace_with(I, hd_collect(&b, HD_FILE_LANE, words + first / 4, I->bytes / 4));
        return true;
    }
    return false;
}

static void note_access(merger *m, hd_instr *I)
{
    bool is_invariant = I->op == HD_OP_LOAD && is_plain_access(I) && I->flags & HD_INVARIANT;
    if (!is_invariant)
        advance_epochs(m, I);
    if (!is_plain_access(I) || I->src[0].kind == HD_UNDEF || (I->space == HD_PARAM && I->bytes < 4))
        return;

    const epochs *e = &m->of[I->space];
    uint64_t when = is_invariant ? 0 : (I->op == HD_OP_LOAD ? e->loads : e->stores).number;
    uint64_t kind = I->space * 4 + is_invariant * 2 + (I->op == HD_OP_STORE);
    uint32_t base = I->src[0].kind == HD_SSA ? I->src[0].value + 1 : 0;
    hd_push(&m->f->scratch, m->accesses, (access){(when << 5 | kind) << 32 | base, start_of(I), I});
}

static int by_group_and_start(const void *left, const void *right)
{
    const access *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->I->position < b->I->position ? -1 : 1;
}

static unsigned alignment_of(uint64_t n)
{
    n |= WIDEST;
    return n & -n;
}

/* The alignment of the first of some accesses, by what any of them says. */
static unsigned best_alignment(const access *run, unsigned count)
{
    unsigned best = run->I->src[0].kind == HD_IMM ? alignment_of(run->start) : 1;
    for (unsigned i = 0; i < count; i++)
        best = HD_MAX(best, alignment_of(run[i].I->align | (run[i].start - run->start)));
    return best;
}

/* What some accesses would be as one, and the one whose place it would take. */
typedef struct span {
    unsigned count, bytes, align;
    hd_instr *anchor;
} span;

static bool is_native(const hd_func *f, const span *s)
{
    hd_instr probe = *s->anchor;
    hd_ref data = hd_undef(HD_FILE_LANE, s->bytes / 4), src[2] = {probe.src[0], data};
    probe.dst = &data;
    probe.src = src;
    probe.bytes = s->bytes;
    probe.align = s->align;
    return !f->target || f->target->is_native(f, &probe);
}

/* Whether an access that starts at byte `first` is whole words, or lies within one. */
static bool fits_words(const hd_instr *I, int64_t first)
{
    return first % 4 + HD_MIN(I->bytes, 4) <= 4 && first + I->bytes <= WIDEST;
}

static span widest_span(const hd_func *f, const access *run, const access *end)
{
    span best = {1}, s = {1, run->I->bytes, .anchor = run->I};
    bool is_load = run->I->op == HD_OP_LOAD, is_param = run->I->space == HD_PARAM;
    s.align = best_alignment(run, HD_MIN(end - run, 4));

    for (const access *a = run + 1; a < end; a++) {
        int64_t first = a->start - run->start;
        uint32_t distance = abs((int32_t)(a->I->position - s.anchor->position));
        if (!fits_words(a->I, first) || (!is_param && (first > s.bytes || distance > FARTHEST)))
            break;
        s.count++;
        s.bytes = HD_MAX(s.bytes, first + a->I->bytes);
        if ((a->I->position < s.anchor->position) == is_load)
            s.anchor = a->I;
        if (s.bytes % 4 == 0 && is_native(f, &s))
            best = s;
    }
    return best;
}

/* Gives a load its part of `words`, from byte `first` on. */
static void take_loaded(const hd_instr *I, hd_builder b, const hd_ref *words, unsigned first)
{
    const hd_ref *own = words + first / 4;
    hd_ref field;
    if (I->bytes < 4) {
        field = hd_bit_field(&b, *own, first % 4 * 8, I->bytes * 8, I->flags & HD_SIGNED);
        own = &field;
    }
    hd_build(&b, I->bytes > 4 ? HD_OP_COLLECT : HD_OP_MOV, I->dst, 1, own, (I->bytes + 3) / 4);
}

/* Puts a store's value in `words` from byte `first` on. The bytes before that are there. */
static void put_stored(const hd_instr *I, hd_builder *b, hd_ref *words, unsigned first)
{
    hd_ref *own = words + first / 4, value = I->src[1];
    unsigned shift = first % 4 * 8, width = I->bytes * 8;
    if (I->bytes >= 4) {
        hd_split(b, value, own);
        return;
    }
    if (shift + width < 32)
        value = hd_bit_field(b, value, 0, width, false);
    *own = shift
               ? hd_op(b, HD_OP_OR, HD_I32, *own, hd_op(b, HD_OP_SHL, HD_I32, value, hd_imm(shift)))
               : value;
}

static void merge_span(const access *run, span s)
{
    hd_builder b = hd_before(s.anchor);
    hd_ref words[WIDEST / 4];
    hd_instr *wide;

    if (run->I->op == HD_OP_LOAD) {
        wide = hd_load(&b, run->I->space, run->I->src[0], s.bytes, s.align);
        wide->flags = s.anchor->flags & ~HD_SIGNED;
        hd_split(&b, wide->dst[0], words);
        for (const access *a = run; a < run + s.count; a++)
            take_loaded(a->I, hd_before(a->I), words, a->start - run->start);
    } else {
        for (const access *a = run; a < run + s.count; a++)
            put_stored(a->I, &b, words, a->start - run->start);
        hd_ref data = hd_collect(&b, HD_FILE_LANE, words, s.bytes / 4);
        wide = hd_store(&b, run->I->space, run->I->src[0], data, s.bytes, s.align);
    }
    wide->offset = run->I->offset;
    for (const access *a = run; a < run + s.count; a++)
        hd_remove(a->I);
}

/* The order of such stores matters. */
static bool stores_overlap(const access *run, const access *end)
{
    for (const access *a = run + 1; a < end && run->I->op == HD_OP_STORE; a++)
        if (a[-1].start + a[-1].I->bytes > a->start)
            return true;
    return false;
}

/* A local array lies at a known place, so an address may be better aligned than its type says. */
static void raise_alignment(hd_func *f, const access *run, const access *end)
{
    hd_known base = hd_known_of(hd_get_known_bits(f), base_of(run->I));
    for (const access *a = run; a < end; a++)
        a->I->align = HD_MAX(a->I->align, alignment_of(hd_greatest(base) | a->start));
}

static bool merge_group(hd_func *f, const access *run, const access *end)
{
    bool changed = false;
    if (stores_overlap(run, end))
        return false;
    if (run->I->space == HD_LOCAL && run + 1 < end)
        raise_alignment(f, run, end);
    while (run + 1 < end) {
        span s = widest_span(f, run, end);
        if (s.count > 1) {
            merge_span(run, s);
            changed = true;
        }
        run += s.count;
    }
    return changed;
}

static bool merge_block(merger *m, hd_block *B)
{
    uint32_t position = 0;
    bool changed = false;
    m->accesses.count = 0;
    for (unsigned space = 0; space < NUM_SPACES; space++)
        m->of[space].num_recent = 0;

    hd_foreach_in_block(B, I) {
        I->position = position++;
        if (I->op == HD_OP_LOAD && is_plain_access(I) && forward_store(m, I))
            changed = true;
        else if (hd_is(m->f, I, HD_IS_READS | HD_IS_WRITES))
            note_access(m, I);
    }
    if (m->accesses.count < 2)
        return changed;
    qsort(m->accesses.at, m->accesses.count, sizeof(access), by_group_and_start);

    const access *end = m->accesses.at + m->accesses.count;
    for (const access *run = m->accesses.at, *next = run; run < end; run = next) {
        while (next < end && next->group == run->group)
            next++;
        changed |= merge_group(m->f, run, next);
    }
    return changed;
}

static bool merge_memory(hd_func *f)
{
    merger m = {f};
    bool changed = false;
    hd_foreach_block(f, B)
        changed |= merge_block(&m, B);
    return changed;
}

HD_PASS("merge-memory", merge_memory, .summary = "merge neighbouring loads and stores",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG);
