/* What the two files of the parser share. */
#ifndef HEDDLE_AMDGPU_PARSE_H
#define HEDDLE_AMDGPU_PARSE_H

#include "heddle/line.h"
#include "syntax.h"

enum { AMD_MAX_OPERANDS = 6 };

/* An operand as it is written. A number's bits depend on the type of its place. */
typedef struct amd_operand {
    hd_ref ref;
    double real;
    bool is_real, is_literal;
    bool is_negative; /* else an integer is not sign-extended to 64 bits */
} amd_operand;

typedef struct amd_parser {
    hd_line line;
    const hd_func *f;

    amd_operand operands[AMD_MAX_OPERANDS];
    unsigned num_operands, num_used;

    /* The modifiers that belong to operands, under their names in the text. */
    unsigned op_sel, op_sel_hi, neg_lo, neg_hi; /* a bit for each source */
    unsigned src_sel[2], dst_sel;
    bool has_offen, has_dst_unused;

    hd_instr I;
    hd_ref dst[3], src[AMD_MAX_OPERANDS];
} amd_parser;

/* Reads all that follows the mnemonic. Modifiers of the whole instruction go straight to I. */
void hd_amd_parse_operands(amd_parser *p);

#endif
