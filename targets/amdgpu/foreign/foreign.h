/* Anybody's AMD code, for `heddle check` and `heddle fix`.
 *
 * LLVM's assembler expands the file, or its disassembler lists the binary; either way each
 * instruction arrives as a line in one spelling. Its mnemonic and operands then tell all that the
 * rules ask, so no table of the eleven chips' opcodes is needed. */
#ifndef HEDDLE_AMDGPU_FOREIGN_H
#define HEDDLE_AMDGPU_FOREIGN_H

#include "../hazards.h"
#include "heddle/check.h"

/* The opcodes of such code. */
enum { FOREIGN_PLAIN = HD_OP_TARGET, FOREIGN_BRANCH, FOREIGN_JUMP, FOREIGN_STOP, FOREIGN_DATA };

/* A line of the user's files that holds a statement. */
typedef struct source_line {
    hd_loc loc;
    bool in_main_file, in_macro;
    uint32_t start;     /* its offset in the file */
    uint32_t statement; /* that of what follows its labels and comments */
    uint32_t times_run;
} source_line;

/* What is known of an instruction. Its hd_loc finds it. */
typedef struct foreign_instr {
    const char *text;
    const hd_footprint *footprint;
    const char *kernel;
    uint32_t kernel_start, size;
    uint32_t line, macro_use;           /* in `lines`; 0 is none */
    bool starts_line, starts_macro_use; /* no instruction or label of theirs comes before it */
    bool is_pinned;                     /* it must directly follow the one before */
    bool is_by_number;                  /* a branch, which code put in its way would mislead */
    bool is_cure;
    uint8_t wait_states;
    int16_t low_half; /* of its first word, in a binary */
} foreign_instr;

typedef struct foreign_file {
    hd_target target; /* first, so that a function leads here */
    hd_hazard_model model;
    hd_counter counters[AMD_NUM_COUNTERS];
    hd_module *m;
    hd_read_options options;
    hd_bytes bytes;
    bool is_binary;
    const char *triple, *features; /* for the assembler */
    hd_vec(source_line) lines;
    hd_vec(foreign_instr) instrs; /* by hd_loc */
    hd_names numbers, hwregs;     /* of mnemonics and addresses; of hardware registers */
    bool flat_is_global;          /* no flat address can point into LDS */
    hd_names kernels;             /* KERNEL_SYMBOL or FUNCTION_SYMBOL, by name */
    bool needs_sizes;             /* of instructions, because a branch is by number */
} foreign_file;

enum { KERNEL_SYMBOL = 1, FUNCTION_SYMBOL };

static inline foreign_file *hd_amd_file_of(const hd_func *f)
{
    return (foreign_file *)f->target;
}

static inline foreign_instr *hd_amd_foreign(const hd_instr *I)
{
    return &hd_amd_file_of(I->block->func)->instrs.at[I->loc];
}

static inline bool hd_amd_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* An option that the user gave wins over the file. */
static inline void hd_amd_choose(hd_choice *choice, bool on)
{
    if (*choice == HD_AS_FILE_SAYS)
        *choice = on ? HD_ON : HD_OFF;
}

static inline const char *hd_amd_folder_of(hd_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? hd_copy(arena, path, slash - path) : ".";
}

/* Each learns the wave size and XNACK from the file. The first returns the assembly with a mark,
 * `.ident "N"`, before each statement, N being its place in `lines`. */
hd_bytes hd_amd_mark_source(foreign_file *file);
void hd_amd_inspect_binary(foreign_file *file);

/* What LLVM's tools print for the marked source, or for the binary. */
char *hd_amd_expand(foreign_file *file, hd_bytes marked);
char *hd_amd_disassemble(foreign_file *file);

/* Makes the module's one function from such a listing. Returns null, having made none, if the
 * listing turns out to need the sizes of its instructions. */
hd_func *hd_amd_read_listing(foreign_file *file, char *listing);

/* Inserts an instruction from its text, which must outlive the module. `like` gives its place. */
hd_instr *hd_amd_add_foreign(hd_builder *b, const char *text, foreign_instr like);

/* Sets I's opcode, `mode`, `offset` and `variant`. False if the mnemonic is of no known kind. */
bool hd_amd_classify(const hd_func *f, hd_instr *I, foreign_instr *known, hd_footprint *fp);

hd_bytes hd_amd_rewrite(hd_module *m);

#endif
