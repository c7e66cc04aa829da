/* Names in C++ symbols: _Z4blurPf is blur(float *), and _ZN5image4blurEPf is image::blur. */
#include "heddle/compile.h"

#include <stdlib.h>

bool hd_is_mangled_name(const char *symbol, const char *name)
{
    if (strncmp(symbol, "_Z", 2) != 0)
        return false;

    /* Each part of the name is its length and its letters; the last is the function's own. */
    bool is_nested = symbol[2] == 'N', found = false;
    char *rest = (char *)symbol + 2 + is_nested;
    do {
        rest += *rest == 'L'; /* static */
        size_t length = strtoul(rest, &rest, 10);
        if (!length || length > strlen(rest))
            break;
        found = length == strlen(name) && strncmp(rest, name, length) == 0;
        rest += length;
    } while (is_nested);
    return found;
}
