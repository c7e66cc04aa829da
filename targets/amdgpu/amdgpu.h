/* AMD GPUs: registers, opcodes and the kernel ABI. docs/amdgpu.md gives the overview.
 *
 * Operands are in the order of opcodes.def's signatures, which is the assembler's with the implicit
 * ones added. Memory formats leave HD_NONE in unused places and add the instruction's `offset`:
 *
 *    SMEM     result = base pair, SGPR offset or none
 *    GLOBAL   result = VGPR pair, none [, data]      or   VGPR offset, SGPR pair [, data]
 *    FLAT     result = VGPR pair, none [, data]
 *    SCRATCH  result = VGPR or none, SGPR or none [, data]
 *    BUFFER   result = VGPR or none, SGPR or constant, [data,] four SGPRs of descriptor
 *    DS       result = VGPR [, data [, data]]
 *
 * SCRATCH takes exactly one of its two on gfx900, and at most one on gfx1030.
 *
 * A GLOBAL or FLAT atomic gives the old value if it has a result. `cmpswap` takes one operand that
 * holds the new value, then the expected one; `ds_cmpstore` takes two in that order on every chip.
 *
 * EXEC is an operand only where it is written, or read as data. A comparison whose last result is
 * EXEC is `v_cmpx`, which on gfx9 writes a mask before it. */
#ifndef HEDDLE_AMDGPU_H
#define HEDDLE_AMDGPU_H

#include "heddle/target.h"

typedef enum amd_chip {
    AMD_GFX900,
    AMD_GFX942,
    AMD_GFX1030,
    AMD_GFX1100,
    AMD_NUM_CHIPS,

    /* Only `heddle check` and `heddle fix` know these. */
    AMD_GFX803 = AMD_NUM_CHIPS,
    AMD_GFX906,
    AMD_GFX908,
    AMD_GFX90A,
    AMD_GFX950,
    AMD_GFX1010,
    AMD_GFX1200,
    AMD_NUM_KNOWN_CHIPS
} amd_chip;

static inline bool hd_amd_is_gfx9(const hd_func *f)
{
    return f->target->chip <= AMD_GFX942;
}

static inline bool hd_amd_is_gfx11(const hd_func *f)
{
    return f->target->chip == AMD_GFX1100;
}

/* ---- Registers ---- */

/* In HD_FILE_UNIFORM, by gfx11's numbers. `lower-copies` may overwrite M0 anywhere. */
enum {
    AMD_FLAT_SCRATCH_GFX9 = 102,
    AMD_VCC = 106,
    AMD_TRAP_TEMPS = 108,
    AMD_NULL = 124,
    AMD_M0 = 125,
    AMD_EXEC = 126
};

/* In HD_FILE_LANE. */
enum { AMD_NUM_VGPRS = 256, AMD_FIRST_AGPR = AMD_NUM_VGPRS };

/* HD_SLOT values. The windows of flat addresses are right only when read as two words. */
enum { AMD_LOCAL_WINDOW = 235, AMD_PRIVATE_WINDOW = 237, AMD_INVERSE_2PI = 248 };

/* How many have no special purpose. */
static inline unsigned hd_amd_num_sgprs(const hd_func *f)
{
    return hd_amd_is_gfx9(f) ? AMD_FLAT_SCRATCH_GFX9 : AMD_VCC;
}

static inline unsigned hd_amd_mask_size(const hd_func *f)
{
    return f->target->wave_size / 32;
}

static inline hd_ref hd_amd_sgpr(unsigned first, unsigned size)
{
    return hd_reg(HD_FILE_UNIFORM, first, size);
}

static inline hd_ref hd_amd_exec(const hd_func *f)
{
    return hd_amd_sgpr(AMD_EXEC, hd_amd_mask_size(f));
}

static inline hd_ref hd_amd_vcc(const hd_func *f)
{
    return hd_amd_sgpr(AMD_VCC, hd_amd_mask_size(f));
}

static inline hd_ref hd_amd_scc(void)
{
    return hd_reg(HD_FILE_STATE, 0, 1);
}

static inline bool hd_amd_is_sgpr(hd_ref r, unsigned number)
{
    return r.kind == HD_REG && r.file == HD_FILE_UNIFORM && r.value == number;
}

static inline bool hd_amd_is_vgpr(hd_ref r)
{
    return r.file == HD_FILE_LANE && r.kind >= HD_UNDEF && r.kind <= HD_REG;
}

/* An operand's `swizzle`. */
enum {
    /* The part that is read or written. A 16-bit operand may be AMD_WORD1 on gfx11; any part of any
     * operand needs SDWA, which gfx11 lacks. In a packed operation: what the low half reads. */
    AMD_BYTE0 = 1,
    AMD_BYTE1,
    AMD_BYTE2,
    AMD_BYTE3,
    AMD_WORD0,
    AMD_WORD1,
    AMD_PART = 7,
    AMD_SIGN_EXTEND = 1 << 3,
    AMD_HIGH_READS_LOW = 1 << 4, /* packed */
    AMD_NEG_HIGH = 1 << 5,       /* packed, where `neg` is for the low half alone */

    /* An immediate in a 64-bit place is sign-extended, or with this is the high word. */
    AMD_HIGH_WORD = 1 << 6,
    AMD_LITERAL = 1 << 7, /* decoded: it has a word of its own, and is not sign-extended */
};

/* The integers that an operand can be at no cost. */
enum { AMD_MIN_INLINE = -16, AMD_MAX_INLINE = 64 };

static inline bool hd_amd_is_inline_integer(int64_t n)
{
    return n >= AMD_MIN_INLINE && n <= AMD_MAX_INLINE;
}

/* A constant as an operand that any 64-bit place takes at no cost; false if there is none. */
bool hd_amd_inline64(uint64_t bits, hd_ref *operand);

/* ---- Opcodes ---- */

enum {
    AMD_BEFORE_OPCODES = HD_OP_TARGET - 1,
#define OP(id, ...) AMD_##id,
#include "opcodes.def"
#undef OP
    AMD_AFTER_OPCODES
};

typedef enum amd_format {
    AMD_SOP1,
    AMD_SOP2,
    AMD_SOPC,
    AMD_SOPK,
    AMD_SOPP,
    AMD_SEQUENCE, /* several scalar instructions that stay together */
    AMD_VOP,
    AMD_VOP3P,
    AMD_MIX,
    AMD_WHOLE, /* encoded as VOP3P, with sources of either width, or plain words */
    AMD_VOPD,
    AMD_SMEM,
    AMD_DS,
    AMD_GLOBAL,
    AMD_FLAT,
    AMD_SCRATCH,
    AMD_BUFFER,
    AMD_CACHE,
} amd_format;

typedef enum amd_unit {
    AMD_UNIT_NONE, /* a generic opcode */
    AMD_UNIT_SALU,
    AMD_UNIT_CONTROL,
    AMD_UNIT_VALU,
    AMD_UNIT_SLOW,
    AMD_UNIT_TRANS,
    AMD_UNIT_DOUBLE,
    AMD_UNIT_SMEM,
    AMD_UNIT_LDS,
    AMD_UNIT_VMEM,
} amd_unit;

/* How an access treats its data. */
enum {
    AMD_SIGNED = 1 << 0,
    AMD_LOW = 1 << 1,     /* it loads the low half of a register and keeps the other */
    AMD_HIGH = 1 << 2,    /* it loads or stores the high half */
    AMD_PAIR = 1 << 3,    /* two elements, at AMD_OFFSET0 and AMD_OFFSET1 elements */
    AMD_STRIDED = 1 << 4, /* the same, in steps of 64 elements */
};

enum { AMD_NO_ENCODING = 0xffff, AMD_WORD_BYTES = 4, AMD_BRANCH_REACH = 128 * 1024 };

typedef struct amd_op {
    const char *name, *gfx10, *gfx9; /* the last two may be null: as on the later chip */
    const char *dsts, *srcs;
    uint16_t numbers[AMD_NUM_CHIPS];
    uint8_t format, unit, num_dsts, num_srcs;
    bool reversed;    /* the meaning takes the first two sources the other way round */
    bool short_only;  /* there is no e64 form */
    bool saturates;   /* an integer operation that takes AMD_CLAMP */
    bool conditional; /* AMD_COND completes the name and the number */
    struct amd_access {
        uint8_t op; /* HD_OP_LOAD, STORE, ATOMIC or CMPXCHG; else 0 */
        uint8_t bytes, how, atomic, type;
    } access;
} amd_op;

extern const amd_op hd_amd_ops[];
extern const hd_op_info hd_amd_op_infos[];

static inline const amd_op *hd_amd_op(unsigned op)
{
    return &hd_amd_ops[op - HD_OP_TARGET];
}

static inline bool hd_amd_is_atomic(const amd_op *row)
{
    return row->access.op == HD_OP_ATOMIC || row->access.op == HD_OP_CMPXCHG;
}

static inline bool hd_amd_has_two_elements(const amd_op *row)
{
    return row->access.how & (AMD_PAIR | AMD_STRIDED);
}

static inline bool hd_amd_has(const hd_func *f, unsigned op)
{
    return hd_amd_op(op)->numbers[f->target->chip] != AMD_NO_ENCODING;
}

static inline amd_unit hd_amd_unit(const hd_instr *I)
{
    return I->op < HD_OP_TARGET ? AMD_UNIT_NONE : hd_amd_op(I->op)->unit;
}

static inline bool hd_amd_is_valu(const hd_instr *I)
{
    return hd_amd_unit(I) >= AMD_UNIT_VALU && hd_amd_unit(I) <= AMD_UNIT_DOUBLE;
}

/* A branch's field counts words from the next instruction. */
static inline int32_t hd_amd_branch_words(const hd_instr *I)
{
    return I->offset / AMD_WORD_BYTES - 1;
}

static inline int32_t hd_amd_branch_offset(int16_t words)
{
    return (words + 1) * AMD_WORD_BYTES;
}

enum { AMD_SEGMENT_LENGTH = 3 }; /* the instructions of `s_segment`, without a wait */

/* Whether `s_segment` has a wait after its s_getpc_b64. In wave64, gfx11 needs one to read an SGPR
 * that may have served as a lane mask, and `insert-hazards` sees only the whole. */
static inline bool hd_amd_segment_waits(const hd_func *f)
{
    return hd_amd_is_gfx11(f) && f->target->wave_size == 64;
}

/* Where one of its two literals lies, in bytes from the end of that s_getpc_b64. */
static inline unsigned hd_amd_segment_literal(const hd_func *f, unsigned word)
{
    return AMD_WORD_BYTES * (hd_amd_segment_waits(f) + 1 + 2 * word);
}

/* The opcode for a lane mask, given the scalar _B32 one. */
static inline unsigned hd_amd_mask_op(const hd_func *f, unsigned op)
{
    return op + hd_amd_mask_size(f) - 1;
}

/* The opcode of this format that does a generic load, store, atomic or cmpxchg, or 0 if the chip
 * has none. Local memory has other opcodes for atomics whose result is `wanted`. */
unsigned hd_amd_access_op(const hd_func *f, amd_format format, const hd_instr *I, bool wanted);

/* The `offset`s that a memory format holds. */
typedef struct amd_range {
    int32_t min, max;
} amd_range;

amd_range hd_amd_offsets(const hd_func *f, amd_format format);

/* The register that a letter of a signature fixes, or HD_NONE. */
hd_ref hd_amd_implicit(const hd_func *f, char letter);

/* Emits an instruction from its first result, or HD_NONE, and its leading sources. What the
 * signature fixes is added: SCC, EXEC, VCC, M0, ties and early clobbers. Later results are marked
 * `last`, as unwanted, but for EXEC; set them afresh to use them. */
hd_instr *hd_amd_emit_n(hd_builder *b, unsigned op, hd_ref dst, const hd_ref *srcs, size_t count);

#define hd_amd_emit(b, op, dst, ...) hd_amd_emit_n(b, op, dst, HD_REFS(__VA_ARGS__))

/* ---- An instruction's `mode`, as masks ---- */

#define AMD_COND 0xfULL /* hd_cond; for integers without HD_U, which is in the opcode */
#define AMD_FORM (3ULL << 4)
#define AMD_CLAMP (1ULL << 6)
#define AMD_OMOD (3ULL << 7)
#define AMD_GLC (1ULL << 9)  /* gfx942: sc0. Not for atomics, where it follows from the result. */
#define AMD_SLC (1ULL << 10) /* gfx942: nt */
#define AMD_DLC (1ULL << 11) /* gfx942: sc1 */
#define AMD_UNUSED (3ULL << 12) /* SDWA: what becomes of the rest of the result */
#define AMD_DATA (1ULL << 14)   /* s_segment: HD_DATA_SEGMENT, not the constant one */
#define AMD_OFFSET0 (0xffULL << 16)
#define AMD_OFFSET1 (0xffULL << 24)
#define AMD_DUAL_X (0x1fULL << 16)
#define AMD_DUAL_Y (0x1fULL << 24)

/* With AMD_DPP the first source comes from another lane. The high word of `mode` is laid out as the
 * instruction's last. `v_permlane16` takes the two flags too. */
#define AMD_DPP (1ULL << 15)
#define AMD_DPP_CONTROL (0x1ffULL << 40)
#define AMD_READS_INACTIVE (1ULL << 50)
#define AMD_ZERO_IF_NONE (1ULL << 51) /* else a lane that has nothing to read does not write */
#define AMD_BANK_MASK (0xfULL << 56)
#define AMD_ROW_MASK (0xfULL << 60)
#define AMD_DPP_FIELDS                                                                             \
    (AMD_DPP_CONTROL | AMD_READS_INACTIVE | AMD_ZERO_IF_NONE | AMD_BANK_MASK | AMD_ROW_MASK)

/* Selection leaves AMD_ANY_FORM, and the encoder then takes the shortest instruction that does the
 * same. Any other is encoded as it stands. */
typedef enum amd_form { AMD_ANY_FORM, AMD_SHORT, AMD_LONG, AMD_SDWA } amd_form;

/* The values of AMD_UNUSED. */
enum { AMD_REST_ZERO, AMD_REST_SIGN, AMD_REST_KEPT };

static inline unsigned hd_amd_mode(const hd_instr *I, uint64_t mask)
{
    return (I->mode & mask) >> __builtin_ctzll(mask);
}

static inline void hd_amd_set_mode(hd_instr *I, uint64_t mask, uint64_t value)
{
    I->mode = (I->mode & ~mask) | (value << __builtin_ctzll(mask) & mask);
}

/* ---- The kernel's ABI ---- */

/* What the hardware can put in registers, in their order. `kernel.abi` has a bit for each that is
 * enabled. Selection needs only the parameters' address and the ids. */
typedef enum amd_preload {
    AMD_PRIVATE_BUFFER,
    AMD_DISPATCH_PTR,
    AMD_QUEUE_PTR,
    AMD_KERNARG_PTR,
    AMD_DISPATCH_ID,
    AMD_FLAT_SCRATCH_INIT,
    AMD_PRIVATE_SIZE,
    AMD_GROUP_ID_X,
    AMD_GROUP_ID_Y,
    AMD_GROUP_ID_Z,
    AMD_GROUP_INFO,
    AMD_WAVE_OFFSET,
    AMD_LOCAL_ID_X,
    AMD_LOCAL_ID_Y,
    AMD_LOCAL_ID_Z,
    AMD_NUM_PRELOADS
} amd_preload;

/* Enables one, and those that it implies. */
void hd_amd_enable(hd_func *f, amd_preload which);

/* Its registers. They move when another is enabled, so ask once all are. */
hd_ref hd_amd_preload_reg(const hd_func *f, amd_preload which);

enum { AMD_LOCAL_ID_BITS = 10 };

/* Whether the local ids share v0, with so many bits each; those not enabled are zero. */
static inline bool hd_amd_packs_local_ids(const hd_func *f)
{
    return f->target->chip == AMD_GFX942 || f->target->chip == AMD_GFX1100;
}

/* In place of hd_hidden_param: the offset that code object version 5 gives a group size, a number
 * of groups, a global offset or the work dimension. The first and the last have 16 bits. */
uint32_t hd_amd_hidden_param(hd_func *f, hd_sysval sysval);

#endif
