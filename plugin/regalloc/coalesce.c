/* Finds out which words should share a register, and which should be neighbours.
 *
 *    %a = collect %lo, %hi          one group of two columns:   [ %lo, %a.0, %b.0 ]
 *    %b = phi %a, %c                                            [ %hi, %a.1, %b.1 ]
 *    load %b
 *
 * The operands of real instructions make groups; copies, ties and phis then merge them wherever
 * no column would have to hold two values at once. A copy whose two ends land in one column is
 * gone: they become one word. All else is only a wish, which the sweep may have to deny. */
#include "allocator.h"

bool hd_ra_is_plain_copy(const hd_instr *I)
{
    if (!is_copy_op(I->op) || I->flags & HD_GUARDED)
        return false;
    hd_foreach_dst(I, d)
        if (I->dst[d].kind == HD_REG)
            return false;
    hd_foreach_src(I, s)
        if (hd_has_mods(I->src[s]))
            return false;
    return true;
}

unsigned hd_ra_tied_source(const hd_instr *I, unsigned d)
{
    unsigned earlier = 0;
    for (unsigned i = 0; i < d; i++)
        earlier += I->dst[i].tied;
    hd_foreach_src(I, s)
        if (I->src[s].tied && earlier-- == 0)
            return s;
    return I->num_srcs;
}

group *hd_ra_group_of(word *w)
{
    for (; w->group && w->group->parent; w->group = w->group->parent)
        w->offset += w->group->offset;
    return w->group;
}

static group *new_group(allocator *ra, unsigned width)
{
    group *g = hd_alloc(ra->arena, sizeof(group) + width * sizeof(column));
    g->width = width;
    g->base = NO_REG;
    return g;
}

/* The column must be empty. */
static void move_in(allocator *ra, word *w, group *g, unsigned offset)
{
    w->group = g;
    w->offset = offset;
    if (w->is_undefined)
        return;
    uint32_t count = w->last_range - w->range + 1;
    hd_range *ranges = hd_copy(ra->arena, w->range, count * sizeof *ranges);
    g->columns[offset].ranges = (hd_ranges){ranges, count, count};
}

static group *own_group(allocator *ra, word *w)
{
    if (!w->group)
        move_in(ra, w, new_group(ra, 1), 0);
    return hd_ra_group_of(w);
}

static bool columns_clash(const column *x, const column *y)
{
    const hd_ranges *few = x->ranges.count < y->ranges.count ? &x->ranges : &y->ranges;
    const hd_ranges *many = few == &x->ranges ? &y->ranges : &x->ranges;
    hd_foreach(*few, range) {
        for (uint32_t i = hd_find_range(many, range->start);
             i < many->count && many->at[i].start < range->end; i++)
            if (many->at[i].word != range->word)
                return true;
    }
    return false;
}

/* The range fuses with those of the same word that it touches. It overlaps no other. */
static void insert_range(allocator *ra, hd_ranges *ranges, hd_range range)
{
    uint32_t first = hd_find_range(ranges, range.start), end;
    const hd_range *at = ranges->at;
    first -= first && at[first - 1].end == range.start && at[first - 1].word == range.word;
    for (end = first; end < ranges->count && at[end].start <= range.end; end++) {
        if (at[end].word != range.word)
            break;
        range.start = HD_MIN(range.start, at[end].start);
        range.end = HD_MAX(range.end, at[end].end);
    }

    uint32_t after = ranges->count - end;
    hd_reserve(ra->arena, *ranges, first + 1 + after);
    if (after && end != first + 1)
        memmove(ranges->at + first + 1, ranges->at + end, after * sizeof range);
    ranges->at[first] = range;
    ranges->count = first + 1 + after;
}

/* Leaves `from` empty. */
static void merge_ranges(allocator *ra, hd_ranges *into, hd_ranges *from)
{
    hd_ranges few = from->count > into->count ? *into : *from;
    *into = from->count > into->count ? *from : *into;
    hd_foreach(few, range)
        insert_range(ra, into, *range);
    from->count = 0;
}

/* Merges two groups so that column `i` of `g` and column `j` of `h` become one. One group must lie
 * within the other, or sliding windows would make them ever wider. */
static bool merge_groups(allocator *ra, hd_file file, group *g, unsigned i, group *h, unsigned j)
{
    if (g == h)
        return i == j;
    bool g_is_outer = g->width != h->width
                          ? g->width > h->width
                          : g->columns[i].ranges.count >= h->columns[j].ranges.count;
    group *outer = g_is_outer ? g : h, *inner = g_is_outer ? h : g;
    int offset = g_is_outer ? (int)(i - j) : (int)(j - i);
    if (offset < 0 || offset + inner->width > outer->width ||
        offset % hd_register_alignment(&ra->model->files[file], inner->width))
        return false;

    for (unsigned c = 0; c < inner->width; c++)
        if (columns_clash(&outer->columns[offset + c], &inner->columns[c]))
            return false;
    for (unsigned c = 0; c < inner->width; c++)
        merge_ranges(ra, &outer->columns[offset + c].ranges, &inner->columns[c].ranges);
    inner->parent = outer;
    inner->offset = offset;
    return true;
}

static bool merge_words(allocator *ra, hd_file file, word *x, word *y)
{
    group *g = own_group(ra, x), *h = own_group(ra, y);
    return merge_groups(ra, file, g, x->offset, h, y->offset);
}

static void merge_values(allocator *ra, hd_ref x, hd_ref y)
{
    if (x.kind != HD_SSA || y.kind != HD_SSA)
        return;
    word **xs = words_of(ra, x), **ys = words_of(ra, y);
    for (unsigned i = 0; i < x.size; i++)
        if (x.tied || !(is_never_read(xs[i]) || ys[i]->is_undefined))
            merge_words(ra, x.file, xs[i], ys[i]);
}

/* Asks for the operand's words to be neighbours. */
static void make_vector(allocator *ra, hd_ref r)
{
    word **words = words_of(ra, r);
    group *first = hd_ra_group_of(words[0]);
    if (first && first == hd_ra_group_of(words[r.size - 1]))
        return;

    group *g = new_group(ra, r.size);
    for (unsigned i = 0; i < r.size; i++)
        if (!words[i]->group)
            move_in(ra, words[i], g, i);
    for (unsigned i = 0; i < r.size && !g->parent; i++) {
        group *other = hd_ra_group_of(words[i]);
        merge_groups(ra, r.file, g, i, other, words[i]->offset);
    }
}

/* Returns whether any is tied. */
static bool note_operands(allocator *ra, const hd_instr *I)
{
    bool has_tie = false;
    unsigned named[HD_NUM_FILES] = {0};
    for (unsigned i = 0; i < I->num_dsts + I->num_srcs; i++) {
        hd_ref r = operand_of(I, i);
        if (r.kind != HD_SSA)
            continue;
        bank *k = ra->banks[r.file];
        named[r.file] += r.size;
        k->widest = HD_MAX(k->widest, named[r.file]);
        if (r.size > 1)
            make_vector(ra, r);
        has_tie |= r.tied;
    }
    return has_tie;
}

/* Makes `copy` live on as `source`. */
static void absorb(allocator *ra, word *source, word *copy)
{
    hd_ranges *mine = &ra->live->ranges[source - ra->all_words];
    merge_ranges(ra, mine, &ra->live->ranges[copy - ra->all_words]);
    source->range = mine->at;
    source->last_range = &hd_last(*mine);
    ra->words[copy - ra->all_words] = source;
}

static bool is_within_file(const copy_cursor *c)
{
    return c->dst.kind == HD_SSA && c->src.kind == HD_SSA && c->dst.file == c->src.file;
}

static void note_origins(allocator *ra, const hd_instr *I)
{
    for (copy_cursor c = {.I = I}; hd_ra_next_word(&c);) {
        if (c.dst.kind != HD_SSA)
            continue;
        word *copy = words_of(ra, c.dst)[c.dst_word];
        const word *source = c.src.kind == HD_SSA ? words_of(ra, c.src)[c.src_word] : NULL;
        copy->is_undefined = source ? source->is_undefined : c.src.kind == HD_UNDEF;
        if (copy->is_undefined)
            ra->live->ranges[copy - ra->all_words].count = 0;
        for (hd_range *range = copy->range; is_within_file(&c) && range <= copy->last_range;
             range++)
            range->word = source->range->word;
    }
}

static bool coalesce_word(allocator *ra, const copy_cursor *c)
{
    word *copy = words_of(ra, c->dst)[c->dst_word], *source = words_of(ra, c->src)[c->src_word];
    bool are_alone = !copy->group && !source->group;
    if (copy->is_undefined || !(are_alone || merge_words(ra, c->dst.file, source, copy)))
        return false;
    absorb(ra, source, copy);
    return true;
}

/* The words that remain take their registers before the copy's sources give up theirs. */
static void coalesce_copy(allocator *ra, const hd_instr *I)
{
    unsigned remaining[HD_NUM_FILES] = {0};
    for (copy_cursor c = {.I = I}; hd_ra_next_word(&c);) {
        if (c.dst.kind != HD_SSA || (is_within_file(&c) && coalesce_word(ra, &c)))
            continue;
        bank *k = ra->banks[c.dst.file];
        remaining[c.dst.file]++;
        k->widest = HD_MAX(k->widest, remaining[c.dst.file]);
    }
}

static void coalesce_tie(allocator *ra, const hd_instr *I)
{
    hd_foreach_ssa_dst(I, d)
        if (I->dst[d].tied)
            merge_values(ra, I->dst[d], I->src[hd_ra_tied_source(I, d)]);
}

/* Over the edges that enter a loop, or over the others. */
static void coalesce_phi(allocator *ra, const hd_instr *phi, bool entries)
{
    const hd_blocks *preds = hd_phi_preds(phi);
    bool in_header = false;
    hd_foreach_in_list(preds, P)
        in_header |= P->index >= phi->block->index;
    for (uint32_t p = 0; p < preds->count && (in_header || !entries); p++)
        if (entries == (in_header && preds->at[p]->index < phi->block->index))
            merge_values(ra, phi->dst[0], phi->src[p]);
}

void hd_ra_coalesce(allocator *ra)
{
    hd_vec(hd_instr *) copies = {0}, ties = {0}, phis = {0};
    hd_foreach_instr(ra->f, I) {
        if (I->op == HD_OP_PHI) {
            hd_push(ra->arena, phis, I);
        } else if (!hd_ra_is_plain_copy(I)) {
            if (note_operands(ra, I))
                hd_push(ra->arena, ties, I);
        } else if (!hd_is_renaming(I)) {
            note_origins(ra, I);
            hd_push(ra->arena, copies, I);
        }
    }

    hd_foreach(copies, I)
        coalesce_copy(ra, *I);
    hd_foreach(ties, I)
        coalesce_tie(ra, *I);
    hd_foreach(phis, I)
        coalesce_phi(ra, *I, false);

    /* The edge into a loop runs least often, so it chooses last; inner loops come first. */
    while (phis.count)
        coalesce_phi(ra, hd_pop(phis), true);
}
