/* The numbers in a buffer: their types, and to and from text. */
#include "run.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool parse_element_type(const char *name, element *type)
{
    static const element known[] = {
        {'i', 1}, {'i', 2}, {'i', 4}, {'i', 8}, {'u', 1}, {'u', 2}, {'u', 4}, {'u', 8},
        {'x', 1}, {'x', 2}, {'x', 4}, {'x', 8}, {'f', 2}, {'f', 4}, {'f', 8},
    };
    for (size_t i = 0; i < HD_COUNT(known); i++) {
        char spelling[ELEMENT_TEXT];
        snprintf(spelling, sizeof spelling, "%c%u", known[i].kind, 8 * known[i].size);
        if (strcasecmp(name, spelling) == 0) {
            *type = known[i];
            return true;
        }
    }
    return false;
}

uint64_t element_bits(element type, const uint8_t *bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, type.size);
    return bits;
}

typedef union float_pun {
    uint64_t bits;
    float single;
    double wide;
} float_pun;

uint64_t bits_of_float(element type, double x)
{
    if (type.size == 2)
        return hd_to_half(x);
    return type.size == 4 ? hd_imm_f32((float)x).value : (float_pun){.wide = x}.bits;
}

double float_of_bits(element type, uint64_t bits)
{
    if (type.size == 2)
        return hd_from_half(bits);
    return type.size == 4 ? (float_pun){bits}.single : (float_pun){bits}.wide;
}

/* A number that is too small becomes zero, but only "inf" becomes infinite. */
static bool parse_float(element type, const char *text, uint64_t *bits)
{
    char *stop;
    *bits = bits_of_float(type, type.size == 4 ? strtof(text, &stop) : strtod(text, &stop));
    bool overflows = isinf(float_of_bits(type, *bits)) && !strcasestr(text, "inf");
    return stop != text && !*stop && !overflows;
}

/* It may be written signed or unsigned, whatever its type. A negative one is sign-extended. */
static bool parse_integer(element type, const char *text, uint64_t *bits)
{
    char *stop;
    int base = type.kind == 'x' || strcasestr(text, "0x") ? 16 : 10;
    bool negative = strchr(text, '-');
    errno = 0;
    *bits = negative ? (uint64_t)strtoll(text, &stop, base) : strtoull(text, &stop, base);
    bool fits = negative ? (uint64_t)hd_sign_extend(*bits, 8 * type.size) == *bits
                         : *bits <= hd_low_mask(8 * type.size);
    return !errno && stop != text && !*stop && fits;
}

bool parse_element(element type, const char *text, uint64_t *bits)
{
    return type.kind == 'f' ? parse_float(type, text, bits) : parse_integer(type, text, bits);
}

/* With the fewest digits that tell it from its neighbours. */
static void show_float(element type, uint64_t bits, char text[ELEMENT_TEXT])
{
    double x = float_of_bits(type, bits);
    if (isnan(x)) {
        snprintf(text, ELEMENT_TEXT, "nan");
        return;
    }
    int digits = 0;
    uint64_t again;
    do
        snprintf(text, ELEMENT_TEXT, "%.*g", ++digits, x);
    while (digits < DBL_DECIMAL_DIG && !(parse_float(type, text, &again) && again == bits));

    double shortest = strtod(text, NULL);
    if (fabs(shortest) >= 1 && fabs(shortest) < 1e15) /* 100, not 1e+02 */
        snprintf(text, ELEMENT_TEXT, "%.*g", HD_MAX(digits, DBL_DIG), shortest);
}

const char *show_element(element type, uint64_t bits, char text[ELEMENT_TEXT])
{
    if (type.kind == 'i')
        snprintf(text, ELEMENT_TEXT, "%" PRId64, hd_sign_extend(bits, 8 * type.size));
    else if (type.kind == 'u')
        snprintf(text, ELEMENT_TEXT, "%" PRIu64, bits);
    else if (type.kind == 'x')
        snprintf(text, ELEMENT_TEXT, "%0*" PRIx64, 2 * (int)type.size, bits);
    else
        show_float(type, bits, text);
    return text;
}
