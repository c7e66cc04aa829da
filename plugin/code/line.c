/* The scanner that the targets' assemblers share. */
#include "heddle/line.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_QUOTE = 40 };

static const char *after_blanks(const char *at)
{
    for (;;) {
        while (isspace((uint8_t)*at))
            at++;
        const char *comment_end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (!comment_end)
            return at;
        at = comment_end + 2;
    }
}

char hd_peek(hd_line *line)
{
    const char *at = line->at = after_blanks(line->at);
    bool is_comment = strchr(line->comment_marks, *at) || (at[0] == '/' && at[1] == '/');
    return (char)(is_comment ? '\0' : *at);
}

static bool is_word_char(char c)
{
    return isalnum((uint8_t)c) || c == '_';
}

size_t hd_word_length(const char *text)
{
    size_t length = 0;
    while (is_word_char(text[length]))
        length++;
    return length;
}

bool hd_accept(hd_line *line, const char *text)
{
    const char *at = after_blanks(line->at);
    size_t length = strlen(text);
    if (strncasecmp(at, text, length) != 0)
        return false;
    line->at = at + length;
    return true;
}

bool hd_accept_word(hd_line *line, const char *text)
{
    hd_line ahead = *line;
    if (!*text || !hd_accept(&ahead, text) ||
        (is_word_char(ahead.at[-1]) && is_word_char(*ahead.at)))
        return false;
    *line = ahead;
    return true;
}

bool hd_accept_suffix(hd_line *line, const char *word)
{
    hd_line ahead = *line;
    if (!hd_accept(&ahead, ".") || !hd_accept_word(&ahead, word))
        return false;
    *line = ahead;
    return true;
}

bool hd_accept_integer(hd_line *line, int64_t min, int64_t max, int64_t *value)
{
    hd_line ahead = *line;
    bool negative = hd_accept(&ahead, "-");
    if (!negative)
        hd_accept(&ahead, "+");
    if (!isdigit((uint8_t)hd_peek(&ahead)))
        return false;

    char *end;
    int base = strncasecmp(ahead.at, "0x", 2) == 0 ? 16 : line->has_octal ? 0 : 10;
    int64_t magnitude = strtoll(ahead.at, &end, base), n = negative ? -magnitude : magnitude;
    if (n < min || n > max)
        return false;
    line->at = end;
    *value = n;
    return true;
}

/* ---- Errors ---- */

static int quote_length(const char *text)
{
    return (int)HD_MIN(strcspn(text, "\r\n"), LONGEST_QUOTE);
}

void hd_fail_unexpected(hd_line *line)
{
    if (!hd_peek(line))
        hd_fail_line(line, "the instruction is cut short");
    hd_fail_line(line, "unexpected '%.*s'", quote_length(line->at), line->at);
}

void hd_fail_expected(hd_line *line, const char *what)
{
    if (!hd_peek(line))
        hd_fail_line(line, "expected %s", what);
    hd_fail_line(line, "expected %s at '%.*s'", what, quote_length(line->at), line->at);
}

void hd_expect_word(hd_line *line, const char *text)
{
    if (!hd_accept_word(line, text))
        hd_fail_expected(line, hd_format(&line->b->f->scratch, "'%s'", text));
}

int64_t hd_expect_integer(hd_line *line, int64_t min, int64_t max)
{
    int64_t n;
    if (hd_accept_integer(line, min, max, &n))
        return n;
    hd_peek(line);
    const char *start = line->at;
    if (!hd_accept_integer(line, INT64_MIN, INT64_MAX, &n))
        hd_fail_unexpected(line);
    hd_fail_line(line, "%.*s is out of range (%" PRId64 " to %" PRId64 ")",
                 (int)HD_MIN(line->at - start, LONGEST_QUOTE), start, min, max);
}
