/* What a source can be: its swizzles, the constants and special values, and its place in the word.
 */
#include "mali.h"

// clang-format off

const char *const hd_mali_swizzle_names[] = {
    "",
#define X(name) #name,
    MALI_SWIZZLES(X)
#undef X
};

static const mali_swizzle_set
    unswizzled = {0, 0},
    widen8 = {4, 0, {0, SWZ_b3210, SWZ_b0101, SWZ_b2323, SWZ_b0000, SWZ_b1111, SWZ_b2222, SWZ_b3333,
                     SWZ_b2301, SWZ_b1032, SWZ_b0011, SWZ_b2233}},
    widen16 = {4, 2, {SWZ_h00, SWZ_h10, 0, SWZ_h11, SWZ_b00, SWZ_b20, SWZ_b02, SWZ_b22, SWZ_b11,
                      SWZ_b31, SWZ_b13, SWZ_b33, SWZ_b01, SWZ_b23}},
    widen32 = {4, 0, {0, 0, SWZ_h0, SWZ_h1, SWZ_b0, SWZ_b1, SWZ_b2, SWZ_b3}},
    widen64 = {4, 0, {0, 0, SWZ_h0, SWZ_h1, SWZ_b0, SWZ_b1, SWZ_b2, SWZ_b3, SWZ_w0}},
    halves16 = {2, 2, {SWZ_h00, SWZ_h10, 0, SWZ_h11}},
    halves32 = {2, 0, {0, SWZ_h0, SWZ_h1}},
    counts = {4, -1, {[4] = SWZ_b00, SWZ_b11, SWZ_b22, SWZ_b33}},
    conditions = {3, 0, {0, SWZ_h0, SWZ_h1, SWZ_and, SWZ_lowbits}},
    one_half = {1, -1, {SWZ_h0, SWZ_h1}},
    one_byte = {2, -1, {SWZ_b0, SWZ_b1, SWZ_b2, SWZ_b3}},
    two_bytes = {4, -1, {SWZ_b00, SWZ_b10, SWZ_b20, SWZ_b30, SWZ_b01, SWZ_b11, SWZ_b21, SWZ_b31,
                         SWZ_b02, SWZ_b12, SWZ_b22, SWZ_b32, SWZ_b03, SWZ_b13, SWZ_b23, SWZ_b33}};

const uint32_t hd_mali_constants[] = {
    0x00000000, 0xFFFFFFFF, 0x7FFFFFFF, 0xFAFCFDFE, 0x01000000, 0x80002000, 0x70605030, 0xC0B0A090,
    0x03020100, 0x07060504, 0x0B0A0908, 0x0F0E0D0C, 0x13121110, 0x17161514, 0x1B1A1918, 0x1F1E1D1C,
    0x3F800000, 0x3DCCCCCD, 0x3EA2F983, 0x3F317218, 0x40490FDB, 0x00000000, 0x477FFF00, 0x5C005BF8,
    0x2E660000, 0x34000000, 0x38000000, 0x3C000000, 0x40000000, 0x44000000, 0x48000000, 0x42480000,
};

static const char *const special_names[4][16] = {
    [0] = {[2] = "warp_id", [4] = "framebuffer_size", "atest_datum", "sample",
           [8] = "blend_descriptor_0", "blend_descriptor_1", "blend_descriptor_2",
           "blend_descriptor_3", "blend_descriptor_4", "blend_descriptor_5", "blend_descriptor_6",
           "blend_descriptor_7"},
    [1] = {[1] = "thread_local_pointer", [3] = "workgroup_local_pointer",
           [7] = "resource_table_pointer"},
    [3] = {[1] = "lane_id", [3] = "core_id", [15] = "program_counter"},
};

// clang-format on

const char *hd_mali_special_name(unsigned word)
{
    if (word < MALI_SPECIALS || word >= MALI_SPECIALS_END)
        return NULL;
    return special_names[mali_page(word)][word % 32 / 2];
}

int hd_mali_find_constant(uint32_t bits)
{
    for (unsigned i = 0; i < HD_COUNT(hd_mali_constants); i++) {
        if (hd_mali_constants[i] == bits)
            return (int)i;
    }
    return -1;
}

int hd_mali_find_swizzle(const mali_swizzle_set *set, unsigned swizzle)
{
    if (swizzle == SWZ_PLAIN)
        return set->plain;
    for (int i = 0; i < 1 << set->width; i++) {
        if (set->swizzles[i] == swizzle)
            return i;
    }
    return -1;
}

/* Sources take a byte each from bit 0 on. Their modifiers go down from these bits, two a source. */
enum { FIRST_NEG_AT = 38, FIRST_SELECT_AT = 28 };
enum { FIRST_WIDEN_AT = 36, SECOND_WIDEN_AT = 26, INV_AT = 35, CONDITION_AT = 37 };

mali_place hd_mali_place(const mali_row *row, unsigned s)
{
    static const mali_swizzle_set *const widenings[] = {&widen8, &widen16, &widen32, &widen64};
    const char *letters = row->format->sources;
    unsigned index = s - (letters[0] == '@'), bits = mali_bits(row->type);
    unsigned at = 8 * index, size = bits == 64 ? 2 : 1;
    unsigned neg_at = FIRST_NEG_AT - 2 * index, select_at = FIRST_SELECT_AT - 2 * index;
    unsigned widen_at = index == 1 ? SECOND_WIDEN_AT : FIRST_WIDEN_AT;
    const mali_swizzle_set *halves = bits == 32 ? &halves32 : &halves16;

#define SOURCE(set, its_size, ...)                                                                 \
    (mali_place)                                                                                   \
    {                                                                                              \
        set, MALI_SOURCE, at, 8, its_size, __VA_ARGS__                                             \
    }
    switch (letters[s]) {
    case 'w': return SOURCE(widenings[__builtin_ctz(bits / 8)], size, widen_at);
    case 's': return SOURCE(halves, size, select_at);
    case 'f': return SOURCE(halves, size, select_at, neg_at);
    case 'n': return SOURCE(&unswizzled, size, .neg_at = neg_at);
    case 'i': return SOURCE(&unswizzled, size, .inv_at = INV_AT);
    case 'a': return SOURCE(&unswizzled, 2);
    case 'c': return SOURCE(&counts, 1, widen_at);
    case 'b': return SOURCE(&conditions, size, CONDITION_AT);
    case '1': return SOURCE(&one_byte, size, select_at);
    case '2': return SOURCE(&two_bytes, size, widen_at);
    case 'h': return SOURCE(&one_half, size, select_at, neg_at);
    case 'm': return SOURCE(&one_byte, size, neg_at);
    case '@': return (mali_place){&unswizzled, MALI_STAGING, .at = 40, .width = 6};
    case '#': return (mali_place){&unswizzled, MALI_LITERAL, .at = 8, .width = 32, .size = 1};
    case 'x': return (mali_place){&unswizzled, MALI_LITERAL, .at = 20, .width = 3, .size = 1};
    default: return SOURCE(&unswizzled, size);
    }
#undef SOURCE
}
