/* Chooses registers.
 *
 * When the first word of a group is defined, the whole group is planned: it gets the lowest
 * registers that are free whenever its columns need them, and books them for those times. Other
 * words fill the gaps between bookings. While plans fit, nothing is ever copied. */
#include "allocator.h"

bool hd_ra_is_window(const bank *k, unsigned reg, unsigned size)
{
    if (reg + size > k->limit)
        return false;
    if (size == 1)
        return hd_test_bit(k->usable.bits, reg);

    unsigned number = register_ref(k, reg).value;
    if (number & (hd_register_alignment(k->shape, size) - 1) || number + size > k->shape->count)
        return false;
    return number >= 64 || !(k->shape->reserved >> number & hd_low_mask(size));
}

bool hd_ra_widen(bank *k)
{
    while (k->limit < k->ceiling) {
        unsigned reg = k->limit++;
        if (!is_reserved(k->shape, register_ref(k, reg).value)) {
            hd_set_bit(k->usable.bits, reg);
            hd_set_bit(k->free.bits, reg);
            return true;
        }
    }
    return false;
}

unsigned hd_ra_planned(word *w)
{
    const group *g = hd_ra_group_of(w);
    return g && g->base != NO_REG ? g->base + w->offset : NO_REG;
}

/* The start of the soonest booking that is not over. */
static inline uint32_t next_booking(const allocator *ra, bank *k, unsigned reg)
{
    hd_ranges *bookings = &k->bookings[reg];
    while (bookings->count && hd_last(*bookings).end <= ra->now + 1)
        bookings->count--;
    return bookings->count ? hd_last(*bookings).start : UINT32_MAX;
}

bool hd_ra_is_booked(const allocator *ra, bank *k, unsigned reg, const word *w)
{
    return next_booking(ra, k, reg) < w->range->end;
}

static hd_ranges remaining_ranges(const word *w)
{
    return (hd_ranges){w->range, w->last_range - w->range + 1};
}

/* Whether the register is neither held nor booked at any of these times. */
static bool fits(const allocator *ra, bank *k, unsigned reg, hd_ranges times)
{
    if (!times.count)
        return true;
    if (k->until[reg] > HD_MAX(times.at[0].start, ra->now + 1))
        return false;
    if (next_booking(ra, k, reg) >= times.at[times.count - 1].end)
        return true;

    const hd_ranges *bookings = &k->bookings[reg];
    for (uint32_t i = 0, b = bookings->count; i < times.count && b;) {
        if (bookings->at[b - 1].end <= times.at[i].start)
            b--;
        else if (times.at[i].end <= bookings->at[b - 1].start)
            i++;
        else
            return false;
    }
    return true;
}

/* Books the ranges from number `from` on, which must fit. */
static void book(allocator *ra, bank *k, unsigned reg, hd_ranges times, uint32_t from)
{
    hd_ranges *bookings = &k->bookings[reg];
    uint32_t old = bookings->count, next = old + times.count - from;
    hd_reserve(ra->arena, *bookings, next);
    bookings->count = next;
    for (uint32_t i = from; i < times.count;) {
        bool old_is_sooner = old && bookings->at[old - 1].start < times.at[i].start;
        bookings->at[--next] = old_is_sooner ? bookings->at[--old] : times.at[i++];
    }
}

static void settle(allocator *ra, bank *k, group *g, unsigned base)
{
    g->base = base;
    for (unsigned c = 0; c < g->width; c++)
        if (fits(ra, k, base + c, g->columns[c].ranges))
            book(ra, k, base + c, g->columns[c].ranges, 0);
}

void hd_ra_plan_around(allocator *ra, bank *k, word *w)
{
    group *g = hd_ra_group_of(w);
    if (!g || g->base != NO_REG || w->reg < w->offset ||
        !hd_ra_is_window(k, w->reg - w->offset, g->width))
        return;
    unsigned reg = w->reg;
    k->until[reg] = 0; /* a word is not in its own way */
    settle(ra, k, g, reg - w->offset);
    k->until[reg] = w->range->end;
}

/* The first member of the set from `reg` on, or HD_MAX_REGISTERS. */
static inline unsigned next_in(const reg_set *set, unsigned reg)
{
    for (; reg < HD_MAX_REGISTERS; reg = (reg | 63) + 1) {
        uint64_t rest = set->bits[reg / 64] >> reg % 64;
        if (rest)
            return reg + __builtin_ctzll(rest);
    }
    return HD_MAX_REGISTERS;
}

/* From the rotor upwards, then from the bottom. */
#define foreach_open(k, open, reg)                                                                 \
    for (unsigned reg##_end = HD_MAX_REGISTERS, reg = next_in(open, (k)->rotor);                   \
         reg < reg##_end ||                                                                        \
         (reg##_end == HD_MAX_REGISTERS && (reg = next_in(open, 0)) < (reg##_end = (k)->rotor));   \
         reg = next_in(open, reg + 1))

static bool is_open(const bank *k, unsigned reg, unsigned size, const reg_set *open)
{
    if (size > 1 && !hd_ra_is_window(k, reg, size))
        return false;
    for (unsigned i = 0; i < size; i++)
        if (!hd_test_bit(open->bits, reg + i))
            return false;
    return true;
}

/* Plans a group so that the `size` words from `offset` on can be placed now. If it fits nowhere,
 * it goes where the fewest columns are in trouble. */
static void plan(allocator *ra, bank *k, group *g, unsigned offset, unsigned size,
                 const reg_set *open)
{
    unsigned best = NO_REG, fewest = g->width + 1;
    foreach_open(k, open, reg) {
        if (reg < offset || !hd_ra_is_window(k, reg - offset, g->width) ||
            !is_open(k, reg, size, open))
            continue;
        unsigned misfits = 0;
        for (unsigned c = 0; c < g->width && misfits < fewest; c++)
            misfits += !fits(ra, k, reg - offset + c, g->columns[c].ranges);
        if (misfits < fewest) {
            best = reg - offset;
            fewest = misfits;
        }
        if (!fewest)
            break;
    }
    if (best != NO_REG)
        settle(ra, k, g, best);
}

/* A place for these words alone: one that fits, or else the one that is wanted last. */
static unsigned search(allocator *ra, bank *k, word **words, unsigned size, const reg_set *open)
{
    unsigned best = NO_REG;
    uint32_t latest = 0;
    foreach_open(k, open, reg) {
        if (size > 1 && !is_open(k, reg, size, open))
            continue;
        uint32_t wanted = UINT32_MAX;
        for (unsigned i = 0; i < size; i++)
            if (!fits(ra, k, reg + i, remaining_ranges(words[i])))
                wanted = HD_MIN(wanted, next_booking(ra, k, reg + i));

        if (wanted == UINT32_MAX) {
            /* Spilled words come and go, so their later ranges are not worth a booking. */
            for (unsigned i = 0; i < size && words[i]->born >= ra->now; i++)
                if (words[i]->range < words[i]->last_range)
                    book(ra, k, reg + i, remaining_ranges(words[i]), 1);
            return reg;
        }
        if (best == NO_REG || wanted > latest) {
            best = reg;
            latest = wanted;
        }
    }
    return best;
}

unsigned hd_ra_place(allocator *ra, bank *k, word **words, unsigned size, const reg_set *open)
{
    /* The commonest case, cut short. */
    unsigned first = next_in(open, k->rotor);
    if (!words[0]->group && size == 1 && words[0]->range == words[0]->last_range &&
        first < HD_MAX_REGISTERS && !ra->model->rotates && !hd_ra_is_booked(ra, k, first, words[0]))
        return first;

    group *g = hd_ra_group_of(words[0]);
    bool is_new = !g || g->base == NO_REG;
    if (g && is_new)
        plan(ra, k, g, words[0]->offset, size, open);

    unsigned reg = hd_ra_planned(words[0]);
    if (reg == NO_REG || !is_open(k, reg, size, open))
        reg = search(ra, k, words, size, open);
    if (is_new && reg != NO_REG && ra->model->rotates)
        k->rotor = (reg + size) % k->limit;
    return reg;
}

unsigned hd_ra_take_register(allocator *ra, bank *k, word *w)
{
    catch_up(ra, w);
    if (is_empty(&k->free) && !hd_ra_widen(k))
        hd_ra_evict(ra, k, 0);
    unsigned reg = hd_ra_place(ra, k, &w, 1, &k->free);
    occupy(k, reg, w);
    return reg;
}
