/* The difference between two texts, by lines. It takes linear time, and so is not always the
 * shortest. */
#include "run.h"

enum { MAX_SHOWN = 60 };

typedef struct text {
    hd_strings lines;
    uint32_t next;
    hd_names left; /* how often each line stands at `next` or later */
} text;

static uint32_t *times_left(hd_arena *arena, text *t, const char *line)
{
    return hd_name_slot(arena, &t->left, line, strlen(line));
}

static text read_lines(hd_arena *arena, hd_bytes bytes)
{
    text t = {0};
    char *rest = hd_copy(arena, bytes.at, bytes.count);
    for (const char *line; (line = strtok_r(NULL, "\n", &rest));) {
        hd_push(arena, t.lines, line);
        ++*times_left(arena, &t, line);
    }
    return t;
}

/* Null at the end. */
static const char *next_line(const text *t)
{
    return t->next < t->lines.count ? t->lines.at[t->next] : NULL;
}

static const char *take_line(hd_arena *arena, text *t)
{
    const char *line = t->lines.at[t->next++];
    --*times_left(arena, t, line);
    return line;
}

/* Of two lines that differ, whether the new one has come; otherwise the old one has gone or moved.
 */
static bool is_addition(hd_arena *arena, text *old, text *new)
{
    const char *was = next_line(old), *now = next_line(new);
    return !was || (now && *times_left(arena, new, was) && !*times_left(arena, old, now));
}

const char *diff_text(hd_arena *arena, hd_bytes before, hd_bytes after)
{
    text old = read_lines(arena, before), new = read_lines(arena, after);
    const char *diff = "";
    for (unsigned shown = 0; next_line(&old) || next_line(&new);) {
        if (next_line(&old) && next_line(&new) && strcmp(next_line(&old), next_line(&new)) == 0) {
            take_line(arena, &old);
            take_line(arena, &new);
        } else if (shown++ == MAX_SHOWN) {
            return hd_format(arena, "%s\n...", diff);
        } else if (is_addition(arena, &old, &new)) {
            diff = hd_format(arena, "%s\n+%s", diff, take_line(arena, &new));
        } else {
            diff = hd_format(arena, "%s\n-%s", diff, take_line(arena, &old));
        }
    }
    return diff;
}
