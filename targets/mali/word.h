/* The parts of an instruction word that the encoder and the decoder both name. */
#ifndef HEDDLE_MALI_WORD_H
#define HEDDLE_MALI_WORD_H

#include "mali.h"

enum {
    OFFSET_AT = 8,
    SECOND_STAGING_AT = 16,
    STAGING_COUNT_AT = 33,
    SECOND_COUNT_AT = 36, /* less one */
    RESULT_AT = 40,
    HALVES_WRITTEN_AT = 46,
    OPCODE_AT = 48,
    PAGE_AT = 57,
    FLOW_AT = 59,
};

enum { LOW_HALF = 1, HIGH_HALF = 2 }; /* at HALVES_WRITTEN_AT */

/* A source's byte is one of these, plus a number. */
enum {
    SOURCE_REGISTER = 0x00,
    SOURCE_LAST_USE = 0x40,
    SOURCE_UNIFORM = 0x80,
    SOURCE_CONSTANT = 0xC0,
    SOURCE_SPECIAL = 0xE0,
};

/* The word of an instruction without operands or modifiers. */
static inline uint64_t plain_word(const mali_row *row)
{
    return (uint64_t)row->opcode << OPCODE_AT | (uint64_t)row->opcode2 << row->format->opcode2_at |
           row->format->bits;
}

#endif
