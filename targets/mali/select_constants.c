/* Emitting a legal instruction, whatever its constants are.
 *
 * There are no free-form immediates. A constant comes from the hardware's table if it is there, as
 * a word, half or byte; failing that from the kernel's own constants, which follow its parameters
 * in the FAU; and from a register only if the limits on the FAU leave no other way. */
#include "heddle/sim.h"
#include "select.h"

enum { FIRST_COUNTING_WORD = 8 };

/* ---- The hardware's table ---- */

/* The table's word that has this byte or half, with the swizzle of its lane. */
static hd_ref find_part(uint32_t part, unsigned bits, const uint8_t *swizzles)
{
    if (bits == 8 && part < 32) /* the table counts from 0 to 31 in bytes */
        return mali_swizzled(hd_imm(hd_mali_constants[part ? FIRST_COUNTING_WORD + part / 4 : 0]),
                             swizzles[part % 4]);
    for (unsigned i = 0; i < HD_COUNT(hd_mali_constants); i++) {
        for (unsigned lane = 0; lane < 32 / bits; lane++) {
            if ((hd_mali_constants[i] >> lane * bits & hd_low_mask(bits)) == part)
                return mali_swizzled(hd_imm(hd_mali_constants[i]), swizzles[lane]);
        }
    }
    return hd_none();
}

static const uint8_t bytes[] = {SWZ_b0, SWZ_b1, SWZ_b2, SWZ_b3}, halves[] = {SWZ_h0, SWZ_h1};
static const uint8_t byte_pairs[] = {SWZ_b00, SWZ_b11, SWZ_b22, SWZ_b33};
static const uint8_t half_pairs[] = {SWZ_h00, SWZ_h11};

/* Whether a value of this type is the extension of its low bits. */
static bool fits(uint64_t value, unsigned bits, mali_type type)
{
    uint64_t low = value & hd_low_mask(bits);
    uint64_t extended = type & MALI_SIGNED ? (uint64_t)hd_sign_extend(low, bits) : low;
    return value == (extended & hd_low_mask(mali_bits(type)));
}

/* A word of the table, or a part that the place widens to `value`. */
static hd_ref find_widened_in_table(uint64_t value, mali_place place, mali_type type)
{
    hd_ref found = hd_none();

    if (value <= UINT32_MAX && hd_mali_find_constant(value) >= 0)
        return hd_imm(value);
    if (!place.swizzles->width)
        return found;
    if (mali_bits(type) == 16)
        return value >> 16 == (value & 0xFFFF) ? find_part(value >> 16, 16, half_pairs) : found;
    if (type == MALI_F32) {
        enum { BITS_BELOW_HALF = 0x1FFF, HALF_EXPONENT = 0x7C00 };
        float x = hd_as_f32(value);
        uint16_t half = value & BITS_BELOW_HALF ? 0 : hd_to_half(x);
        bool is_normal_half = half & HALF_EXPONENT && hd_from_half(half) == x;
        return is_normal_half ? find_part(half, 16, halves) : found;
    }
    if (fits(value, 8, type))
        found = find_part(value & 0xFF, 8, bytes);
    if (found.kind == HD_NONE && fits(value, 16, type))
        found = find_part(value & 0xFFFF, 16, halves);
    return found;
}

/* `r` is the source as it was asked for, and `value` its bits. */
static hd_ref find_in_table(hd_ref r, uint64_t value, mali_place place, mali_type type)
{
    if (r.swizzle == SWZ_b00)
        return find_part(value & 0xFF, 8, byte_pairs);
    if (r.swizzle)
        return r.kind == HD_IMM && hd_mali_find_constant(r.value) >= 0 ? r : hd_none();

    hd_ref found = find_widened_in_table(value, place, type);
    if (found.kind == HD_NONE && place.neg_at) {
        found = find_widened_in_table(value ^ (type == MALI_F32 ? 0x80000000 : 0x80008000), place,
                                      type);
        found.neg = found.kind != HD_NONE;
    }
    if (found.kind == HD_NONE)
        return found;
    found = r.abs ? hd_abs(found) : found;
    found.neg ^= r.neg;
    found.inv = r.inv;
    return found;
}

/* ---- The kernel's constants ---- */

/* The uniform that holds one word, or two in an aligned pair; or -1 if the FAU is full. */
static int find_in_pool(hd_func *f, const uint32_t *words, unsigned count)
{
    hd_indices *pool = &f->kernel.constants;
    unsigned first = mali_first_constant(&f->kernel), at = 0;

    while (at + count <= pool->count &&
           (pool->at[at] != words[0] || pool->at[at + count - 1] != words[count - 1]))
        at += count;
    if (at + count <= pool->count)
        return (int)(first + at);

    bool completes_pair = pool->count % 2 && hd_last(*pool) == words[0];
    at = completes_pair ? pool->count - 1 : hd_align_up(pool->count, count);
    if (first + at + count > MALI_PARAMS_POINTER)
        return -1;
    hd_reserve(&f->arena, *pool, at + count);
    memcpy(pool->at + at, words, count * sizeof *words);
    pool->count = at + count;
    return (int)(first + at);
}

/* The sources that the hardware's table cannot give, and their distinct words. */
typedef struct wanted {
    unsigned count, num_words;
    struct {
        unsigned s, word;
    } sources[MALI_MAX_SOURCES];
    uint32_t words[2];
} wanted;

/* Does nothing once the two words that an instruction can read are taken. */
static void want(wanted *w, unsigned s, uint64_t value, unsigned size)
{
    unsigned word = 0;
    while (size == 1 && word < w->num_words && w->words[word] != value)
        word++;
    if (size == 2 ? w->num_words != 0 : word == HD_COUNT(w->words))
        return;
    memcpy(w->words + word, &value, size * sizeof *w->words);
    w->num_words = HD_MAX(w->num_words, word + size);
    w->sources[w->count].s = s;
    w->sources[w->count++].word = word;
}

static void read_from_pool(hd_instr *I, const wanted *w, unsigned first)
{
    for (unsigned i = 0; i < w->count; i++) {
        hd_ref *src = &I->src[w->sources[i].s];
        src->kind = HD_SLOT;
        src->value = first + w->sources[i].word;
    }
}

/* Whether taking those words from the pool leaves the other sources their place in the FAU. */
static bool leaves_room(const hd_instr *I, const wanted *w)
{
    uint32_t table_word = 0;
    unsigned words = w->num_words, next = 0;

    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        if (next < w->count && w->sources[next].s == s) {
            next++;
        } else if (r.kind == HD_SLOT) {
            return false;
        } else if (r.kind == HD_IMM && hd_mali_place(mali_row_of(I->op), s).kind == MALI_SOURCE &&
                   hd_mali_find_constant(r.value) >= 0 &&
                   (words == w->num_words || r.value != table_word)) {
            table_word = r.value;
            words++;
        }
    }
    return words <= 2;
}

static void place_constants(mali_selector *sel, hd_instr *I)
{
    const mali_row *row = mali_row_of(I->op);
    wanted w = {0};

    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        uint64_t value = r.value;
        if (r.kind != HD_IMM && (r.size != 2 || !hd_constant(sel->f, r, &value)))
            continue;
        mali_place place = hd_mali_place(row, s);
        if (place.kind != MALI_SOURCE)
            continue;
        hd_ref found = find_in_table(r, value, place, row->type);
        if (found.kind != HD_NONE)
            I->src[s] = found;
        else
            want(&w, s, value, r.size);
    }

    if (!w.count || !leaves_room(I, &w))
        return;
    int first = find_in_pool(sel->f, w.words, w.num_words);
    if (first >= 0)
        read_from_pool(I, &w, first);
}

/* hd_legalize would copy one word of a constant that stands for two. */
static void widen_constants(mali_selector *sel, hd_instr *I)
{
    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        if (r.kind == HD_IMM && hd_mali_place(mali_row_of(I->op), s).size == 2 &&
            hd_mali_broken_rule(I))
            I->src[s] = hd_apply_mods(hd_imm64(&sel->base.b, r.value), r);
    }
}

hd_instr *hd_mali_build(mali_selector *sel, unsigned op, uint64_t mode, hd_ref dst,
                        const hd_ref *srcs, size_t count)
{
    hd_builder *b = &sel->base.b;
    hd_instr *I = hd_build_target(b, op, mode, dst, srcs, count), *before = b->before;
    bool only_values = true;

    place_constants(sel, I);
    hd_foreach_src(I, s)
        only_values &= I->src[s].kind == HD_SSA;
    if (only_values || hd_mali_takes_sources(I))
        return I;

    b->before = I;
    widen_constants(sel, I);
    b->before = before;
    return hd_legalize(I, HD_FILE_LANE);
}

hd_ref hd_mali_compute(mali_selector *sel, unsigned op, uint64_t mode, hd_ref dst,
                       const hd_ref *srcs, size_t count)
{
    if (dst.kind == HD_NONE)
        dst = hd_new_value(sel->f, HD_FILE_LANE, mali_bits(mali_row_of(op)->type) == 64 ? 2 : 1);
    hd_mali_build(sel, op, mode, dst, srcs, count);
    return dst;
}
