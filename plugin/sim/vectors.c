/* Between rows and single words or lane masks. These use the same vectors as the arithmetic does,
 * as a wide load must wait long for two narrow stores. */
#include "machine.h"

/* Each lane's bit in a mask. A wave has at least two vectors. */
#define BITS ((hd_vector){1, 2, 4, 8, 16, 32, 64, 128})

#define ROW_FUNCTIONS(attribute, name)                                                             \
    attribute static void fill_##name(uint32_t *row, size_t lanes, uint32_t word)                  \
    {                                                                                              \
        hd_vector *out = (hd_vector *)row, *end = (hd_vector *)(row + lanes);                      \
        for (; out < end; out += 2)                                                                \
            out[0] = out[1] = (hd_vector){0} + word;                                               \
    }                                                                                              \
    attribute static void spread_##name(uint32_t *row, size_t lanes, uint64_t mask)                \
    {                                                                                              \
        hd_vector *out = (hd_vector *)row, *end = (hd_vector *)(row + lanes);                      \
        for (; out < end; out += 2, mask >>= 16) {                                                 \
            out[0] = (BITS & (uint32_t)mask) != 0;                                                 \
            out[1] = (BITS << 8 & (uint32_t)mask) != 0;                                            \
        }                                                                                          \
    }                                                                                              \
    attribute static uint64_t gather_##name(const uint32_t *row, size_t lanes)                     \
    {                                                                                              \
        uint64_t mask = 0;                                                                         \
        for (size_t first = 0; first < lanes; first += 32) {                                       \
            hd_vector bits = {0}, bit = BITS;                                                      \
            for (size_t i = first; i < HD_MIN(first + 32, lanes); i += 8, bit <<= 8)               \
                bits |= (*(const hd_vector *)(row + i) != 0) & bit;                                \
            bits |= __builtin_shufflevector(bits, bits, 4, 5, 6, 7, 0, 1, 2, 3);                   \
            bits |= __builtin_shufflevector(bits, bits, 2, 3, 0, 1, 6, 7, 4, 5);                   \
            mask |= (uint64_t)(bits[0] | bits[1]) << first;                                        \
        }                                                                                          \
        return mask;                                                                               \
    }

ROW_FUNCTIONS(, narrow)
ROW_FUNCTIONS(HD_WIDE_VECTORS, wide)

hd_row_functions hd_choose_row_functions(void)
{
    if (hd_has_wide_vectors())
        return (hd_row_functions){fill_wide, spread_wide, gather_wide};
    return (hd_row_functions){fill_narrow, spread_narrow, gather_narrow};
}
