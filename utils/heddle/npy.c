/* NumPy's .npy files as buffers. The header is a Python dictionary, of which only the element type
 * matters: shape and order are the kernel's business, and are written back as they came. */
#include "run.h"

#include <stdlib.h>

/* The magic string, two bytes of version, and the header's length: 2 bytes in version 1, then 4. */
#define MAGIC "\x93NUMPY"
enum { VERSION_AT = sizeof MAGIC - 1, LENGTH_AT = VERSION_AT + 2, WRITTEN_HEADER_BYTES = 128 };

/* What follows a key and its colon. */
static const char *find_entry(const char *header, const char *key)
{
    const char *at = strstr(header, key), *colon = at ? strchr(at, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

/* Of a shape such as (), (3,) or (2L, 3L). A double does not overflow. */
static double count_elements(const char *shape)
{
    double count = 1;
    for (char *stop; *shape == '(' || *shape == ','; shape = stop + strspn(stop, " L")) {
        double length = (double)strtoull(shape + 1, &stop, 10);
        count *= stop == shape + 1 ? 1 : length;
    }
    return count;
}

/* Leaves only the array's bytes in the argument, and returns the dictionary. */
static const char *split_header(hd_module *m, hd_loc loc, argument *a)
{
    uint8_t *file = a->arg.data;
    size_t length = 0, start = LENGTH_AT + (file[VERSION_AT] == 1 ? 2 : 4);
    if (a->arg.size >= start)
        memcpy(&length, file + LENGTH_AT, start - LENGTH_AT);
    if (start + length > a->arg.size)
        hd_fail(m, loc, "the .npy header is cut short");
    a->npy_header = (hd_bytes){file, start + length};
    a->arg.size -= start + length;
    a->arg.data = hd_copy(&m->arena, file + start + length, a->arg.size);
    return hd_copy(&m->arena, file + start, length);
}

/* `descr` is as in '<f4': a quote, the byte order, the kind and the size. */
static void read_type(hd_module *m, hd_loc loc, const char *descr, double count, argument *a)
{
    if (strlen(descr) < 4 || !strchr("<|=", descr[1]) || !strchr("biufc", descr[2]))
        hd_fail(m, loc, "the array does not hold little-endian numbers");
    element type = {descr[2], strtoul(descr + 3, NULL, 10)};
    if (count * type.size != (double)a->arg.size)
        hd_fail(m, loc, "the array's %zu bytes do not fit its shape", a->arg.size);

    if (type.kind == 'b') /* booleans */
        type.kind = 'u';
    if (type.kind == 'c') /* complex numbers, which are pairs */
        type = (element){'f', type.size / 2};
    if (!parse_element_type(hd_format(&m->arena, "%c%llu", type.kind, 8ULL * type.size), &a->type))
        hd_fail(m, loc, "no GPU has numbers of this size");
}

void read_npy(hd_module *m, argument *a)
{
    hd_loc loc = hd_new_loc(m, a->path, 0, 0);
    if (a->arg.size < VERSION_AT || memcmp(a->arg.data, MAGIC, VERSION_AT) != 0) {
        if (has_suffix(a->path, ".npy") || has_suffix(a->path, ".npz"))
            hd_fail(m, loc, "this is not one array as numpy.save writes it");
        return;
    }

    const char *header = split_header(m, loc, a), *descr = find_entry(header, "descr");
    bool holds_plain_records = *descr == '[' && !strstr(descr, ", '>") && !strstr(descr, ", '|O");
    if (!holds_plain_records)
        read_type(m, loc, descr, count_elements(find_entry(header, "shape")), a);
}

/* For a row of elements, or of bytes if their type is unknown. */
static void append_header(hd_arena *arena, hd_bytes *file, const argument *a)
{
    element type = a->type.kind ? a->type : (element){'u', 1};
    const char *header =
        hd_format(arena, "{'descr': '<%c%u', 'fortran_order': False, 'shape': (%zu,), }",
                  type.kind == 'x' ? 'u' : type.kind, type.size, a->arg.size / type.size);
    uint16_t length = WRITTEN_HEADER_BYTES - LENGTH_AT - sizeof length;
    hd_append(arena, file, MAGIC "\1\0", LENGTH_AT);
    hd_append(arena, file, &length, sizeof length);
    hd_append(arena, file, hd_format(arena, "%-*s\n", length - 1, header), length);
}

hd_bytes write_npy(hd_arena *arena, const argument *a)
{
    hd_bytes file = {0};
    if (a->npy_header.count)
        hd_append(arena, &file, a->npy_header.at, a->npy_header.count);
    else
        append_header(arena, &file, a);
    hd_append(arena, &file, a->arg.data, a->arg.size);
    return file;
}
