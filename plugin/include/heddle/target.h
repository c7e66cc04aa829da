/* What shared code may ask of a GPU. Each target registers one description for each chip. */
#ifndef HEDDLE_TARGET_H
#define HEDDLE_TARGET_H

#include "heddle/builder.h"

enum { HD_MAX_INSTR_BYTES = 32 };

typedef struct hd_target {
    const char *name;
    const char *description;
    unsigned chip; /* the target's own numbering */
    unsigned wave_size;
    const struct hd_target *wave64; /* the same chip with 64 lanes, where there is a choice */
    uint32_t max_group_size, max_local_bytes, max_private_bytes, max_param_bytes;
    bool has_f64;
    bool flushes_denormals; /* always, for f16 and f32, and so at every stage of the simulator */

    /* Opcode HD_OP_TARGET + i is ops[i]. */
    const hd_op_info *ops;
    unsigned num_ops;
    const hd_field *control_fields; /* name the bits of hd_instr.control */
    const hd_field *abi_fields;     /* and of hd_kernel.abi */

    /* Registers that .hir calls by name, such as exec. A null name ends the list. */
    const struct hd_named_reg {
        const char *name;
        hd_ref reg;
    } *named_regs;

    /* Whether selection takes this generic instruction as it is. `lower` expands the others. */
    bool (*is_native)(const hd_func *f, const hd_instr *I);

    /* Whether the hardware can encode a target instruction: operand counts, kinds, files, sizes,
     * modifiers and limits such as the constant bus. It also judges a pseudo-instruction, where it
     * should accept what `lower-copies` can do. Asked of both SSA values and registers. */
    bool (*is_legal)(const hd_func *f, const hd_instr *I);

    /* Generic SSA to target SSA, by way of heddle/select.h. */
    void (*select)(hd_func *f);

    /* The target's own passes by name, each list ending in null. The last of `after_allocate`
     * brings the function to the final stage. */
    const char *const *after_select, *const *after_allocate, *const *after_hazards;

    /* How many waves of an allocated kernel one SIMD holds, by its registers and local memory. */
    unsigned (*occupancy)(const hd_func *f);

    const struct hd_register_model *registers; /* heddle/regalloc.h */
    const struct hd_hazard_model *hazards;     /* heddle/hazards.h */
    const struct hd_sim_model *sim;            /* heddle/sim.h */

    /* Optional: whether a final instruction never falls through, though its opcode may. */
    bool (*stops)(const hd_instr *I);

    /* One final instruction to bytes; returns how many. That must not depend on a branch's
     * `offset`. */
    size_t (*encode)(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES]);

    /* Appends the instruction that starts at `bytes` and returns its length, or 0 if it is
     * unknown. A branch gets its `offset`. */
    size_t (*decode)(hd_builder *b, const uint8_t *bytes, size_t size);

    /* One instruction in the vendor's syntax, without a newline; and back, where the target has an
     * assembler. `parse` appends nothing for a blank or comment line, and fails at `b->loc`. */
    void (*print)(FILE *out, const hd_func *f, const hd_instr *I);
    void (*parse)(hd_builder *b, const char *line);

    /* A final module as the vendor's assembly, or as a loadable file in the module's arena. */
    void (*write_text)(FILE *out, hd_module *m);
    hd_bytes (*write_binary)(hd_module *m);

    /* Fills an empty module with the decoded kernels and the data of such a file. Returns false,
     * having added nothing, if the bytes are not of this kind at all. */
    bool (*read_binary)(hd_module *m, const uint8_t *bytes, size_t size);
} hd_target;

#define HD_TARGET(description) HD_REGISTER(hd_targets, hd_target, description)

const hd_target *hd_find_target(const char *name); /* or null */
const hd_target *const *hd_all_targets(size_t *count);

static inline const hd_op_info *hd_info(const hd_func *f, const hd_instr *I)
{
    return I->op < HD_OP_TARGET ? &hd_generic_ops[I->op] : &f->target->ops[I->op - HD_OP_TARGET];
}

/* Whether I's opcode has any of these HD_IS_ properties. */
static inline bool hd_is(const hd_func *f, const hd_instr *I, uint32_t properties)
{
    return hd_info(f, I)->properties & properties;
}

/* The most lanes that a work-group of this kernel may have; 0 if its source does not say. */
static inline unsigned hd_largest_group(const hd_func *f)
{
    const uint32_t *size = f->kernel.group_size;
    uint64_t lanes = size[0] ? (uint64_t)size[0] * size[1] * size[2] : f->kernel.max_group_size;
    return HD_MIN(lanes, f->target->max_group_size);
}

/* Whether control never passes from this final instruction to the next. */
static inline bool hd_stops(const hd_func *f, const hd_instr *I)
{
    return (hd_is(f, I, HD_IS_TERMINATOR) && !(I->flags & HD_GUARDED)) ||
           (f->target->stops && f->target->stops(I));
}

/* Whether I must stay even if nothing reads its SSA results. Writing a physical register counts,
 * unless that result is marked `last`, as a clobbered flag is. */
bool hd_has_effects(const hd_func *f, const hd_instr *I);

/* Whether I's results depend on its operands alone, and no operand is live machine state: it may
 * be merged, repeated or moved. Loads of invariant memory count, though they may not be hoisted
 * above a test. A lane mask is good only for the lanes that were active where it was made. */
bool hd_is_pure(const hd_func *f, const hd_instr *I);

/* Whether I is legal at the function's stage, as it is or with `r` as source s. */
bool hd_is_legal(const hd_func *f, const hd_instr *I);
bool hd_src_is_legal(const hd_func *f, hd_instr *I, unsigned s, hd_ref r);

/* ---- Whole functions to bytes and back ---- */

/* Sets each instruction's `position` and each branch's `offset`; returns the size in bytes. */
uint32_t hd_lay_out_code(hd_func *f);

/* Lays the function out and appends its code to `out`, in the module's arena. */
void hd_encode_func(hd_func *f, hd_bytes *out);

/* For `decode` and `parse`: emits a copy of an instruction that was put together in no block. */
hd_instr *hd_emit_draft(hd_builder *b, const hd_instr *draft);

/* Decodes `bytes` into an empty function, as one block. Fails at an unknown opcode. */
void hd_decode_func(hd_func *f, const uint8_t *bytes, size_t size);

/* The same, but it stops there, and returns how many bytes it decoded. */
size_t hd_decode_known(hd_func *f, const uint8_t *bytes, size_t size);

/* Cuts such a block at its branches and their targets, by `position` and `offset`, and adds the
 * edges. */
void hd_find_blocks(hd_func *f);

/* Makes a function final: its one graph is rebuilt from its branches and its layout. */
void hd_link_final_blocks(hd_func *f);

#endif
