/* A line of LLVM's listing, taken apart. */
#ifndef HEDDLE_AMDGPU_STATEMENT_H
#define HEDDLE_AMDGPU_STATEMENT_H

#include "foreign.h"

#include <stdlib.h>

enum { MAX_REGISTER_OPERANDS = 20, MAX_MNEMONIC = 63 };

typedef struct statement {
    char mnemonic[MAX_MNEMONIC + 1];
    const char *rest;                         /* operands and modifiers */
    hd_span registers[MAX_REGISTER_OPERANDS]; /* with `operand` set, counted by commas */
    unsigned num_registers, last_operand;
} statement;

/* Whether the mnemonic starts with, or holds, any of the words, which '|' separates. */
static inline bool matches(const statement *s, const char *words, bool anywhere)
{
    /* The first two characters are mostly the same, so the third is tried first. */
    for (size_t length; *words; words += length + (words[length] == '|')) {
        length = strchrnul(words, '|') - words;
        if (anywhere ? memmem(s->mnemonic, strlen(s->mnemonic), words, length) != NULL
                     : s->mnemonic[2] == words[2] && strncmp(s->mnemonic, words, length) == 0)
            return true;
    }
    return false;
}

static inline bool starts(const statement *s, const char *words)
{
    return matches(s, words, false);
}

static inline bool holds(const statement *s, const char *words)
{
    return matches(s, words, true);
}

/* Whether a modifier stands alone after the operands. */
static inline bool has_flag(const statement *s, const char *flag)
{
    const size_t length = strlen(flag);
    for (const char *at = s->rest; (at = strstr(at, flag)); at++)
        if (at[-1] == ' ' && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

/* The number after `key`, such as "offset:" or "vmcnt(". */
static inline long setting(const statement *s, const char *key, long otherwise)
{
    const char *at = strstr(s->rest, key);
    return at ? strtol(at + strlen(key), NULL, 0) : otherwise;
}

/* Reads up to the end of the text or a "::", and returns where it stopped. */
const char *hd_amd_read_statement(const char *text, statement *s);

#endif
