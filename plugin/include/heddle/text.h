/* The pieces of an instruction's text. Through fputs and fprintf they took a quarter of the time of
 * compiling to assembly. These do not lock the stream. */
#ifndef HEDDLE_TEXT_H
#define HEDDLE_TEXT_H

#include <stdint.h>
#include <stdio.h>

static inline void hd_put(FILE *out, const char *text)
{
    for (; *text; text++)
        putc_unlocked(*text, out);
}

static inline void hd_put_in_base(FILE *out, uint32_t n, unsigned base)
{
    char digits[sizeof "4294967295"] = {0}, *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[n % base];
    while (n /= base);
    hd_put(out, first);
}

/* As in "v12". */
static inline void hd_put_number(FILE *out, const char *prefix, uint32_t n)
{
    hd_put(out, prefix);
    hd_put_in_base(out, n, 10);
}

static inline void hd_put_hex(FILE *out, uint32_t n)
{
    hd_put(out, "0x");
    hd_put_in_base(out, n, 16);
}

#endif
