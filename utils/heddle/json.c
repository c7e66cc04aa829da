/* JSON output, through Jansson. */
#include "json.h"

#include <stdlib.h>

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    hd_arena arena = {0};
    char *escaped = hd_alloc(&arena, 4 * strlen(text) + 1), *out = escaped;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        out += sprintf(out, *c < 128 ? "%c" : "\\x%02x", *c);
    string = json_string(escaped);
    hd_arena_release(&arena);
    return string;
}

const char *dump_json(hd_module *m, json_t *data, size_t flags)
{
    char *text = json_dumps(data, flags | JSON_REAL_PRECISION(15));
    const char *copy = hd_format(&m->arena, "%s\n", text);
    free(text);
    json_decref(data);
    return copy;
}

void write_json(hd_module *m, const char *path, json_t *data)
{
    const char *text = dump_json(m, data, JSON_INDENT(1));
    write_file(m, path, text, strlen(text));
}
