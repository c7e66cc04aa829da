/* A scanner for one line of a vendor's assembly, for a target's `parse`.
 *
 * Letter case is free, and blanks and block comments may come before anything. A function that
 * returns false has not moved. To look further ahead, scan a copy. */
#ifndef HEDDLE_LINE_H
#define HEDDLE_LINE_H

#include "heddle/builder.h"

typedef struct hd_line {
    const char *at;
    hd_builder *b;             /* where the instruction goes, and the place for errors */
    const char *comment_marks; /* each of these starts a comment, as "//" does */
    bool has_octal;            /* a number that starts with 0 is in base 8 */
} hd_line;

/* Moves to the next character and returns it; zero if only a comment is left. */
char hd_peek(hd_line *line);

/* The length of the run of letters, digits and underscores at the start of `text`. */
size_t hd_word_length(const char *text);

bool hd_accept(hd_line *line, const char *text);

/* The same, unless that would stop in the middle of a word. */
bool hd_accept_word(hd_line *line, const char *text);

/* A dot, and then this word. */
bool hd_accept_suffix(hd_line *line, const char *word);

/* Decimal, or hexadecimal after "0x", perhaps with a sign. */
bool hd_accept_integer(hd_line *line, int64_t min, int64_t max, int64_t *value);

/* ---- Errors ---- */

#define hd_fail_line(line, ...) hd_fail((line)->b->f->module, (line)->b->loc, __VA_ARGS__)

/* These two quote what comes next. */
_Noreturn void hd_fail_unexpected(hd_line *line);
_Noreturn void hd_fail_expected(hd_line *line, const char *what);

void hd_expect_word(hd_line *line, const char *text);
int64_t hd_expect_integer(hd_line *line, int64_t min, int64_t max);

#endif
