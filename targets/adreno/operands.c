/* Which registers an operand names. */
#include "adreno.h"

hd_ref hd_ir3_register(unsigned number, bool half, unsigned count)
{
    if (number >= IR3_P0 && number < IR3_P0 + 4)
        return hd_reg(HD_FILE_PRED, number - IR3_P0, count);
    if (number >= IR3_STATE_BASE) {
        hd_ref reg = hd_reg(HD_FILE_STATE, number - IR3_STATE_BASE, count);
        return half ? hd_ir3_half(reg) : reg;
    }
    hd_file file = number < IR3_SHARED_BASE ? HD_FILE_LANE : HD_FILE_UNIFORM;
    unsigned index = number % IR3_SHARED_BASE;
    if (!half)
        return hd_reg(file, index, count);
    hd_ref reg = hd_reg(file, index / 2, (index % 2 + count + 1) / 2);
    reg.swizzle = IR3_HALF | (index % 2 ? IR3_HIGH : 0);
    return reg;
}

static bool has_half_sources(const hd_instr *I, uint64_t word)
{
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    return format->full_bit ? !(word >> format->full_bit & 1) : format->is_half;
}

hd_ir3_extent hd_ir3_extent_of(const hd_instr *I, uint64_t word, hd_ir3_shape shape, bool steps)
{
    unsigned issues = steps ? hd_ir3_repeats(I) + 1 : 1;
    hd_ir3_type type = hd_get_bits(word, IR3_TYPE);
    switch (shape) {
    case IR3_AS_WORD: return (hd_ir3_extent){false, 1};
    case IR3_AS_PAIR: return (hd_ir3_extent){false, 2};
    case IR3_AS_ALU_SRC: return (hd_ir3_extent){has_half_sources(I, word), issues};
    case IR3_AS_ALU_DST:
        return (hd_ir3_extent){has_half_sources(I, word) != (word >> IR3_OTHER_SIZE_BIT & 1),
                               issues};
    case IR3_AS_FROM:
        return (hd_ir3_extent){hd_ir3_type_is_half(hd_get_bits(word, IR3_FROM)), issues};
    case IR3_AS_TO: return (hd_ir3_extent){hd_ir3_type_is_half(hd_get_bits(word, IR3_TO)), issues};
    case IR3_AS_ELEMENT: return (hd_ir3_extent){hd_ir3_type_is_half(type), issues};
    case IR3_AS_DATA:
    case IR3_AS_BARE_DATA:
        return (hd_ir3_extent){hd_ir3_type_is_half(type),
                               HD_MAX(1, HD_MIN(hd_ir3_count(I), HD_MAX_SIZE))};
    default: break;
    }
    unsigned words = I->op == IR3_ATOMIC_G && type == IR3_U64 ? 2 : 1;
    bool has_both = shape == IR3_AS_NEW && hd_get_bits(word, IR3_OPERATION) == IR3_ATOMIC_CMPXCHG;
    return (hd_ir3_extent){false, has_both ? 2 * words : words};
}
