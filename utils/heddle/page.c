/* Puts a page together from its data, and the style and scripts that are built into the command. */
#include "page.h"

EMBED(page_style, "pages/page.css");
EMBED(page_script, "pages/page.js");
EMBED(explore_script, "pages/explore.js");
EMBED(report_script, "pages/report.js");

static void append(hd_module *m, hd_bytes *out, const char *text)
{
    hd_append(&m->arena, out, text, strlen(text));
}

/* A '<' stands only inside strings, where it could end the element. */
static void append_data(hd_module *m, hd_bytes *out, json_t *data)
{
    for (const char *text = dump_json(m, data, JSON_COMPACT); *text;) {
        size_t plain = strcspn(text, "<");
        hd_append(&m->arena, out, text, plain);
        text += plain;
        if (*text) {
            append(m, out, "\\u003c");
            text++;
        }
    }
}

void write_page(hd_module *m, const char *path, page which, json_t *data)
{
    hd_bytes out = {0};
    append(m, &out,
           "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
           "<title>heddle</title>\n<style>\n");
    append(m, &out, page_style);
    append(m, &out, "</style>\n<body>\n<script id=\"data\" type=\"application/json\">");

    append_data(m, &out, data);
    append(m, &out, "</script>\n<script>\n");
    append(m, &out, page_script);
    append(m, &out, which == EXPLORE_PAGE ? explore_script : report_script);
    append(m, &out, "</script>\n</html>\n");
    write_file(m, path, out.at, out.count);
}
