/* Self-contained HTML pages: data as JSON, and a script from pages/ that shows it. */
#ifndef HEDDLE_PAGE_H
#define HEDDLE_PAGE_H

#include "json.h"

typedef enum page { EXPLORE_PAGE, REPORT_PAGE } page;

/* Takes over the reference to `data`. */
void write_page(hd_module *m, const char *path, page which, json_t *data);

#endif
