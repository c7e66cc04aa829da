/* JSON output, through Jansson. */
#ifndef HEDDLE_JSON_H
#define HEDDLE_JSON_H

#include "command.h"

#include <jansson.h>

/* A JSON string of any bytes: if they are not UTF-8, those above 127 become \xNN. */
json_t *json_text(const char *text);

/* These two take over the reference to `data`. The text ends in a newline. */
const char *dump_json(hd_module *m, json_t *data, size_t flags);
void write_json(hd_module *m, const char *path, json_t *data);

/* The statistics file; docs/measuring.md describes it. */
#define STATS_FORMAT "heddle-stats"
enum { STATS_VERSION = 1 };

#endif
