/* Arenas, growable arrays and bit sets. */
#ifndef HEDDLE_SUPPORT_H
#define HEDDLE_SUPPORT_H

#include <assert.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HD_MAX(a, b) ((a) > (b) ? (a) : (b))
#define HD_NORETURN __attribute__((noreturn)) /* in headers that C++ may read */
#define HD_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Adds a pointer to a list that the linker gathers, so that no file has to name them all. */
#define HD_REGISTER(list, type, object)                                                            \
    static const type *const object##_entry __attribute__((used, section(#list))) = &(object)

/* `alignment` is a power of two. */
static inline uint64_t hd_align_up(uint64_t n, uint64_t alignment)
{
    return (n + alignment - 1) & ~(alignment - 1);
}

/* The low `bits` bits set, for 0 to 64. */
static inline uint64_t hd_low_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
}

/* The field of `width` bits from bit `first` on; and a value cut to such a field and put there. */
static inline uint64_t hd_get_bits(uint64_t bits, unsigned first, unsigned width)
{
    return bits >> first & hd_low_mask(width);
}

static inline uint64_t hd_put_bits(uint64_t value, unsigned first, unsigned width)
{
    return (value & hd_low_mask(width)) << first;
}

static inline float hd_as_f32(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* For 1 to 64 bits. */
static inline int64_t hd_sign_extend(uint64_t n, unsigned bits)
{
    return (int64_t)(n << (64 - bits)) >> (64 - bits);
}

/* ---- Arenas: memory that is released all at once. A zeroed hd_arena is an empty one. ---- */

typedef struct hd_arena {
    char *next, *end;
    struct hd_chunk *chunks;
} hd_arena;

__attribute__((cold)) void *hd_alloc_chunk(hd_arena *arena, size_t bytes);
void hd_arena_release(hd_arena *arena);

/* The same for an arena that is used again soon: it keeps a chunk. */
void hd_arena_clear(hd_arena *arena);

/* Empties `other`, whose memory then lives as long as `arena`. */
void hd_arena_adopt(hd_arena *arena, hd_arena *other);

/* Zeroed memory, aligned to 8 bytes. Never null. */
static inline void *hd_alloc(hd_arena *arena, size_t bytes)
{
    bytes = hd_align_up(bytes, 8);
    if (bytes >= (uintptr_t)arena->end - (uintptr_t)arena->next)
        return hd_alloc_chunk(arena, bytes);
    arena->next += bytes;
    return arena->next - bytes;
}

#define hd_new(arena, type, count) ((type *)hd_alloc(arena, sizeof(type) * (size_t)(count)))

/* A copy with a zero byte after it, so it serves for strings too. */
void *hd_copy(hd_arena *arena, const void *data, size_t bytes);
char *hd_format(hd_arena *arena, const char *format, ...) HD_PRINTF(2, 3);
char *hd_vformat(hd_arena *arena, const char *format, va_list args) HD_PRINTF(2, 0);

/* ---- Growable arrays in an arena. A zeroed one is empty. ---- */

#define hd_vec(type)                                                                               \
    struct {                                                                                       \
        type *at;                                                                                  \
        uint32_t count, capacity;                                                                  \
    }

__attribute__((cold)) void *hd_grow(hd_arena *arena, void *at, uint32_t *capacity, size_t wanted,
                                    size_t item_size);

/* Room for `wanted` items. Items never written are zero. */
#define hd_reserve(arena, vec, wanted)                                                             \
    ((size_t)(wanted) > (vec).capacity ? (void)((vec).at = (__typeof__((vec).at))hd_grow(          \
                                                    arena, (void *)(vec).at, &(vec).capacity,      \
                                                    wanted, sizeof(__typeof__(*(vec).at))))        \
                                       : (void)0)

/* The item must not itself read or change `vec.count`. */
#define hd_push(arena, vec, ...)                                                                   \
    (hd_reserve(arena, vec, (vec).count + 1), (void)((vec).at[(vec).count++] = __VA_ARGS__))
#define hd_pop(vec) ((vec).at[--(vec).count])
#define hd_last(vec) ((vec).at[(vec).count - 1])

/* `item` points at each element in turn. Pushing meanwhile is not safe. */
#define hd_foreach(vec, item)                                                                      \
    for (__typeof__(*(vec).at) *item = (vec).at; item && item < (vec).at + (vec).count; item++)

typedef hd_vec(uint32_t) hd_indices;
typedef hd_vec(uint8_t) hd_bytes;

/* Appends `size` bytes, zeros if `data` is null, and returns where they start. */
uint32_t hd_append(hd_arena *arena, hd_bytes *bytes, const void *data, size_t size);

/* ---- Bit sets: plain arrays of words. ---- */

static inline size_t hd_bit_words(size_t bits)
{
    return (bits + 63) / 64;
}

static inline uint64_t *hd_new_bits(hd_arena *arena, size_t bits)
{
    return hd_new(arena, uint64_t, hd_bit_words(bits));
}

static inline bool hd_test_bit(const uint64_t *set, size_t i)
{
    return set[i / 64] >> (i % 64) & 1;
}

static inline void hd_set_bit(uint64_t *set, size_t i)
{
    set[i / 64] |= (uint64_t)1 << (i % 64);
}

static inline void hd_clear_bit(uint64_t *set, size_t i)
{
    set[i / 64] &= ~((uint64_t)1 << (i % 64));
}

/* ---- A map from names to numbers. A zeroed one is empty. ---- */

typedef struct hd_names {
    struct hd_name_entry *entries;
    uint32_t count, capacity;
} hd_names;

/* The number kept for a name: zero if the name is new. The name's bytes must outlive the map, and
 * the pointer is good until the next call. */
uint32_t *hd_name_slot(hd_arena *arena, hd_names *names, const char *name, size_t length);

#endif
