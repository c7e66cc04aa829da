/* What the encoder, the decoder, the printer and the parser share. */
#ifndef HEDDLE_ADRENO_WORD_H
#define HEDDLE_ADRENO_WORD_H

#include "adreno.h"

/* Fields of the word, each a first bit and a width; then single bits. */
#define CATEGORY 61, 3
#define ALU_OPCODE 53, 6

enum { SS_BIT = 44, MOVES_CONST_BIT = 53, MOVES_IMMEDIATE_BIT = 54, JP_BIT = 59, SY_BIT = 60 };

/* The same within a source. */
#define REGISTER_NUMBER 0, 8
#define RELATIVE_OFFSET 0, 10
#define FLOAT_NUMBER 0, 10
#define CONST_NUMBER 0, 11
#define ALU_IMMEDIATE 0, ALU_IMMEDIATE_BITS
#define THREE_IMMEDIATE 0, 12

enum {
    ALU_IMMEDIATE_BITS = 11,
    LAST_BIT = 10,           /* of a register */
    RELATIVE_CONST_BIT = 10, /* of a relative source */
    HALF_FLOAT_BIT = 10,     /* of an immediate, as is the next */
    FLOAT_BIT = 11,
    RELATIVE_BIT = 11,
    CONST_BIT = 12,
    IMMEDIATE_BIT = 13,
    NEG_BIT = 14,
    ABS_BIT = 15,
};

/* Where an instruction keeps (ss) and the two bits of (nopN); 0 if it has no room. */
typedef struct control_bits {
    uint8_t ss, nops[2];
} control_bits;

/* (nopN) borrows the (r) bits of the first two sources. */
static inline control_bits control_bits_of(const hd_instr *I)
{
    switch (hd_ir3_category_of(I)) {
    case IR3_ALU2: return (control_bits){SS_BIT, {43, 51}};
    case IR3_ALU3: return (control_bits){SS_BIT, {43, 15}};
    case IR3_TEXTURE:
    case IR3_MEMORY: return (control_bits){0};
    default: return (control_bits){SS_BIT};
    }
}

/* An instruction that lies in no block, with room for its operands. */
typedef struct hd_ir3_draft {
    hd_instr I;
    hd_ref operands[IR3_MAX_OPERANDS + 1];
} hd_ir3_draft;

/* Null if the generation lacks the opcode. The operands are still HD_NONE. */
hd_instr *hd_ir3_start_draft(hd_ir3_draft *draft, const hd_func *f, unsigned op);

uint64_t hd_ir3_encode_word(const hd_instr *I);
bool hd_ir3_decode_word(const hd_func *f, uint64_t word, hd_ir3_draft *draft);

/* The place in hd_ir3_floats by which an immediate is encoded, or -1 for an integer. */
int hd_ir3_encoded_float(const hd_instr *I, hd_ref immediate);

/* A `$name` in a syntax template: see print.c. */
typedef struct hd_ir3_name {
    const hd_field *field; /* null if the instruction has none of this name */
    bool is_control;
    const char *after;
} hd_ir3_name;

hd_ir3_name hd_ir3_find_name(const hd_instr *I, const char *dollar);

extern const char hd_ir3_prefixes[]; /* the template of what comes before the mnemonic */

#endif
