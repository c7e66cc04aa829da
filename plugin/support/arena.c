/* Arenas, and the arrays and strings that live in them; see heddle/support.h. */
#include "heddle/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct hd_chunk {
    struct hd_chunk *older;
    size_t size;
};

/* Chunks double, so that a small arena wastes little and a large one calls malloc seldom. Each is
 * zeroed whole, which is quicker than in pieces. ASan sees an overrun only at a chunk's end, so
 * there each allocation has its own. */
#ifdef __SANITIZE_ADDRESS__
enum { FIRST_CHUNK = 1, LARGEST_CHUNK = 1 };
#else
enum { FIRST_CHUNK = 2 << 10, LARGEST_CHUNK = 32 << 10 };
#endif

void *hd_alloc_chunk(hd_arena *arena, size_t bytes)
{
    size_t usual = arena->chunks ? HD_MIN(2 * arena->chunks->size, LARGEST_CHUNK) : FIRST_CHUNK;
    size_t size = HD_MAX(usual, bytes);
    struct hd_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk) {
        fputs("heddle: out of memory\n", stderr);
        abort();
    }
    *chunk = (struct hd_chunk){arena->chunks, size};
    char *start = (char *)(chunk + 1);
    arena->chunks = chunk;
    if (size - bytes >= (uintptr_t)arena->end - (uintptr_t)arena->next) {
        arena->next = start + bytes;
        arena->end = start + size;
    }
    return memset(start, 0, size);
}

void hd_arena_release(hd_arena *arena)
{
    struct hd_chunk *chunk = arena->chunks;
    *arena = (hd_arena){0};
    while (chunk) {
        struct hd_chunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

void hd_arena_clear(hd_arena *arena)
{
    struct hd_chunk **current = &arena->chunks;
    while (*current && (char *)(*current + 1) + (*current)->size != arena->end)
        current = &(*current)->older;
    struct hd_chunk *kept = *current && (*current)->size <= LARGEST_CHUNK ? *current : NULL;
    if (!kept) {
        hd_arena_release(arena);
        return;
    }
    char *start = (char *)(kept + 1);
    memset(start, 0, arena->next - start);
    *current = kept->older;
    kept->older = NULL;
    hd_arena_release(arena);
    *arena = (hd_arena){start, start + kept->size, kept};
}

void hd_arena_adopt(hd_arena *arena, hd_arena *other)
{
    struct hd_chunk **end = &other->chunks;
    while (*end)
        end = &(*end)->older;
    *end = arena->chunks;
    arena->chunks = other->chunks;
    *other = (hd_arena){0};
}

void *hd_copy(hd_arena *arena, const void *data, size_t bytes)
{
    void *copy = hd_alloc(arena, bytes + 1);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *hd_vformat(hd_arena *arena, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = hd_alloc(arena, size);
    vsnprintf(text, size, format, args);
    return text;
}

char *hd_format(hd_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = hd_vformat(arena, format, args);
    va_end(args);
    return text;
}

void *hd_grow(hd_arena *arena, void *at, uint32_t *capacity, size_t wanted, size_t item_size)
{
    size_t old = *capacity;
    *capacity = HD_MAX(HD_MAX(wanted, 2), HD_MIN(2 * old, UINT32_MAX));
    void *grown = hd_alloc(arena, *capacity * item_size);
    return old ? memcpy(grown, at, old * item_size) : grown;
}

uint32_t hd_append(hd_arena *arena, hd_bytes *bytes, const void *data, size_t size)
{
    uint32_t start = bytes->count;
    hd_reserve(arena, *bytes, start + size);
    if (size && data)
        memcpy(bytes->at + start, data, size);
    else if (size)
        memset(bytes->at + start, 0, size);
    bytes->count += size;
    return start;
}
