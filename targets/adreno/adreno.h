/* Qualcomm Adreno, whose instruction set Mesa calls ir3. docs/adreno.md describes the machine. */
#ifndef HEDDLE_ADRENO_H
#define HEDDLE_ADRENO_H

#include "heddle/pass.h"

enum { IR3_A6XX = 6, IR3_A7XX = 7 }; /* hd_target's `chip` */
enum { IR3_LANES = 64 };

static inline bool hd_ir3_is_a7xx(const hd_func *f)
{
    return f->target->chip == IR3_A7XX;
}

/* ---- Operands ----
 *
 * r0.x to r47.w are HD_FILE_LANE, the shared r48.x to r55.w HD_FILE_UNIFORM, p0 HD_FILE_PRED and
 * the rest HD_FILE_STATE. A half register is the full one that holds it, with a swizzle. An HD_SLOT
 * counts words of the constant file. */

enum {
    IR3_LANE_REGISTERS = 192,
    IR3_HALF_REACH = 96, /* half registers overlay only the full ones below this */
    IR3_SHARED_BASE = 192,
    IR3_STATE_BASE = 224,
    IR3_A0 = 244,
    IR3_A1 = 245,
    IR3_P0 = 248,
    IR3_SLOTS = 2048,
    IR3_GROUP_ID_SLOT = IR3_SLOTS, /* until the final stage, the read-only r48.x to r48.z */
};

/* Swizzles. */
enum {
    IR3_HALF = 1 << 0,
    IR3_HIGH = 1 << 1,     /* of a half register: it starts in the high half */
    IR3_STEPS = 1 << 2,    /* (r): each repeat takes the next register */
    IR3_LAST = 1 << 3,     /* (last) */
    IR3_RELATIVE = 1 << 4, /* `value` is ten signed bits, to which a0.x is added */
    IR3_ODD_ZERO = 1 << 5, /* a zero written as a float for integers, or the reverse */
};

static inline bool hd_ir3_is_half(hd_ref r)
{
    return r.swizzle & IR3_HALF;
}

static inline hd_ref hd_ir3_half(hd_ref r)
{
    r.swizzle |= IR3_HALF;
    return r;
}

/* `count` registers from the one that has this number in an instruction word; and back. */
hd_ref hd_ir3_register(unsigned number, bool half, unsigned count);

static inline unsigned hd_ir3_number(hd_ref reg)
{
    if (reg.swizzle & IR3_RELATIVE)
        return reg.value;
    unsigned index = reg.value;
    if (hd_ir3_is_half(reg) && reg.file <= HD_FILE_UNIFORM)
        index = 2 * index + !!(reg.swizzle & IR3_HIGH);
    switch (reg.file) {
    case HD_FILE_LANE: return index;
    case HD_FILE_UNIFORM: return IR3_SHARED_BASE + index;
    case HD_FILE_PRED: return IR3_P0 + index;
    default: return IR3_STATE_BASE + index;
    }
}

/* The floats that an instruction can name by their place in this table. */
typedef struct hd_ir3_float {
    const char *name;
    float value;
} hd_ir3_float;

enum { IR3_FLOATS = 12 };
extern const hd_ir3_float hd_ir3_floats[IR3_FLOATS];

int hd_ir3_find_float(uint32_t bits); /* or -1 */

/* ---- Opcodes ---- */

enum {
    IR3_BEFORE_FIRST = HD_OP_TARGET - 1,
#define OP(id, ...) IR3_##id,
#include "opcodes.def"
#undef OP
    IR3_AFTER_LAST,
    IR3_NUM_OPS = IR3_AFTER_LAST - HD_OP_TARGET
};

typedef enum hd_ir3_category {
    IR3_FLOW,
    IR3_MOVES,
    IR3_ALU2,
    IR3_ALU3,
    IR3_SFU,
    IR3_TEXTURE,
    IR3_MEMORY,
    IR3_SYNC,
} hd_ir3_category;

typedef enum hd_ir3_reads { IR3_BITS, IR3_UNSIGNED, IR3_SIGNED, IR3_FLOAT } hd_ir3_reads;

enum { IR3_OWN = HD_OP_TARGET, IR3_UNKNOWN }; /* meanings beside the generic opcodes */

typedef enum hd_ir3_type {
    IR3_F16,
    IR3_F32,
    IR3_U16,
    IR3_U32,
    IR3_S16,
    IR3_S32,
    IR3_U8,
    IR3_U8_32,
    IR3_U64 = IR3_U8, /* in a global atomic */
} hd_ir3_type;

enum { IR3_LT, IR3_LE, IR3_GT, IR3_GE, IR3_EQ, IR3_NE };
enum { IR3_TO_ZERO, IR3_TO_EVEN, IR3_UPWARDS, IR3_DOWNWARDS };
enum { IR3_SHFL_XOR = 1, IR3_SHFL_UP, IR3_SHFL_DOWN, IR3_SHFL_RUP = 6, IR3_SHFL_RDOWN };

enum {
    IR3_ATOMIC_ADD,
    IR3_ATOMIC_SUB,
    IR3_ATOMIC_XCHG,
    IR3_ATOMIC_INC,
    IR3_ATOMIC_DEC,
    IR3_ATOMIC_CMPXCHG,
    IR3_ATOMIC_MIN,
    IR3_ATOMIC_MAX,
    IR3_ATOMIC_AND,
    IR3_ATOMIC_OR,
    IR3_ATOMIC_XOR,
};

/* ---- Modes and marks ---- */

/* `mode` holds its fields where the instruction word does. These are their shifts and widths. */
#define IR3_REPEAT 40, 2
#define IR3_IDLE_REPEAT 40, 3
#define IR3_SATURATE 42, 1
#define IR3_LAST_RELATIVE 45, 1
#define IR3_COND 48, 3
#define IR3_TO 46, 3
#define IR3_FROM 50, 3
#define IR3_ROUND 55, 2
#define IR3_TYPE 49, 3
#define IR3_COUNT 24, 3
#define IR3_LONG_COUNT 24, 8
#define IR3_INDEX_SHIFT 12, 2
#define IR3_OPERATION 54, 4
#define IR3_PATTERN 45, 3
#define IR3_BROADCAST_CLUSTER 19, 2
#define IR3_ORDERS_WRITES 51, 1
#define IR3_ORDERS_READS 52, 1
#define IR3_ORDERS_LOCAL 53, 1
#define IR3_ORDERS_GLOBAL 54, 1

/* `control`. */
enum { IR3_SS = 1 << 0, IR3_SY = 1 << 1, IR3_JP = 1 << 2 };
#define IR3_NOPS 3, 2

/* A kernel's `abi`: where the launch puts the ids, and the depth of the branch stack. */
#define IR3_LOCAL_ID 0, 8
#define IR3_GROUP_ID 8, 8
#define IR3_BRANCH_STACK 16, 7

/* ---- Formats ---- */

/* How an operand is written into the word. */
typedef enum hd_ir3_codec {
    IR3_IN_REG,        /* a register's number */
    IR3_IN_REG_OR_IMM, /* or a byte, if `flag` is set */
    IR3_IN_REG_OR_CONST,
    IR3_IN_BYTE,
    IR3_IN_PRED,     /* `flag` inverts it */
    IR3_IN_FIXED,    /* nowhere: it is always the register that `shift` numbers */
    IR3_IN_MOVE_DST, /* relative if `flag` is set */
    IR3_IN_MOVE_SRC,
    IR3_IN_ALU,       /* sixteen bits that hold any source, with abs and neg */
    IR3_IN_THREE,     /* thirteen bits that hold a register or a constant; `flag` negates */
    IR3_IN_THREE_IMM, /* the same with an immediate for the constant */
    IR3_IN_MIDDLE,    /* a register; `flag` negates */
} hd_ir3_codec;

/* What decides an operand's size. */
typedef enum hd_ir3_shape {
    IR3_AS_WORD,
    IR3_AS_PAIR,
    IR3_AS_ALU_SRC, /* the format's `full_bit` */
    IR3_AS_ALU_DST, /* like the sources, unless a bit says otherwise */
    IR3_AS_FROM,    /* a move's two types */
    IR3_AS_TO,
    IR3_AS_ELEMENT,   /* the type */
    IR3_AS_DATA,      /* the type and the count */
    IR3_AS_BARE_DATA, /* the same, but Mesa prints no "h" */
    IR3_AS_OLD,       /* an atomic's result */
    IR3_AS_NEW,       /* and its source, which is twice as long for cmpxchg */
} hd_ir3_shape;

typedef struct hd_ir3_place {
    uint8_t codec, shape, shift;
    uint8_t flag, steps; /* the numbers of bits; 0 for none */
} hd_ir3_place;

enum { IR3_MAX_OPERANDS = 4, IR3_OTHER_SIZE_BIT = 46, IR3_MAX_THREE_IMMEDIATE = 4095 };

typedef struct hd_ir3_format {
    const char *syntax; /* what follows the mnemonic: see print.c */
    const hd_field *fields;
    uint8_t num_dsts, num_srcs;
    hd_ir3_place places[IR3_MAX_OPERANDS]; /* results first */
    struct hd_ir3_offset {
        uint8_t shift, width, high_shift, high_width;
        bool is_signed;
        uint8_t unit_log2; /* of a branch: `offset` counts bytes */
    } offset;
    uint64_t bits;    /* that are always set */
    uint8_t full_bit; /* set for full sources; with none, `is_half` decides */
    bool is_half;
    uint8_t chip;  /* the only generation that has it, or 0 */
    uint8_t space; /* hd_space */
} hd_ir3_format;

typedef struct hd_ir3_op {
    const char *mnemonic;
    const hd_ir3_format *format;
    uint64_t bits; /* category and opcode */
    uint8_t category, reads, meaning;
} hd_ir3_op;

extern const hd_ir3_op hd_ir3_ops[IR3_NUM_OPS];
extern const hd_op_info hd_ir3_infos[IR3_NUM_OPS];
extern const hd_field hd_ir3_control_fields[];

static inline const hd_ir3_op *hd_ir3_row(unsigned op)
{
    return &hd_ir3_ops[op - HD_OP_TARGET];
}

static inline bool hd_ir3_has_format(const hd_func *f, const hd_ir3_format *format)
{
    return !format->chip || format->chip == f->target->chip;
}

/* A sequence that stands as one instruction until `adreno-finish`. */
static inline bool hd_ir3_is_macro(unsigned op)
{
    return op >= IR3_BALLOT;
}

static inline hd_ir3_category hd_ir3_category_of(const hd_instr *I)
{
    return hd_ir3_row(I->op)->category;
}

static inline bool hd_ir3_is_alu(const hd_instr *I)
{
    return hd_ir3_category_of(I) >= IR3_MOVES && hd_ir3_category_of(I) <= IR3_ALU3;
}

static inline bool hd_ir3_predicates(const hd_instr *I)
{
    return I->op >= IR3_PREDT && I->op <= IR3_PREDE;
}

static inline bool hd_ir3_synchronises(const hd_instr *I)
{
    return I->op >= IR3_BAR && I->op <= IR3_CCINV;
}

static inline bool hd_ir3_type_is_half(hd_ir3_type type)
{
    return type % 2 == 0;
}

/* Operand number i of the format: results come first. A relative operand adds a0.x after them. */
static inline hd_ref *hd_ir3_operand(const hd_instr *I, unsigned i)
{
    return i < I->num_dsts ? &I->dst[i] : &I->src[i - I->num_dsts];
}

#define hd_ir3_foreach_place(format, i)                                                            \
    for (unsigned i = 0; i < (unsigned)(format)->num_dsts + (format)->num_srcs; i++)

/* How many more times than once an instruction issues. */
static inline unsigned hd_ir3_repeats(const hd_instr *I)
{
    if (I->op == IR3_NOP)
        return hd_get_bits(I->mode, IR3_IDLE_REPEAT);
    return hd_get_bits(I->mode, IR3_REPEAT);
}

/* How many elements a load or store moves. */
static inline unsigned hd_ir3_count(const hd_instr *I)
{
    return hd_get_bits(I->mode, IR3_LONG_COUNT);
}

/* An operand's registers, given the bits of its instruction and whether it steps with repeats. */
typedef struct hd_ir3_extent {
    bool half;
    unsigned count;
} hd_ir3_extent;

hd_ir3_extent hd_ir3_extent_of(const hd_instr *I, uint64_t word, hd_ir3_shape shape, bool steps);

/* How many full or half registers operand number i names. */
static inline unsigned hd_ir3_registers_in(const hd_instr *I, unsigned i)
{
    hd_ref r = *hd_ir3_operand(I, i);
    if (!hd_ir3_is_half(r) && !(r.swizzle & IR3_RELATIVE))
        return r.size;
    hd_ir3_shape shape = hd_ir3_row(I->op)->format->places[i].shape;
    return hd_ir3_extent_of(I, I->mode, shape, i < I->num_dsts || r.swizzle & IR3_STEPS).count;
}

/* The cycles between an ALU result and an ALU instruction that reads it at the same size. */
unsigned hd_ir3_alu_delay(const hd_func *f, const hd_instr *reader, unsigned source);

/* And any other reader. */
static inline unsigned hd_ir3_long_delay(const hd_func *f)
{
    return hd_ir3_is_a7xx(f) ? 5 : 6;
}

/* The idle cycles that the a740 needs after prede, or after the second of predt and predf. */
unsigned hd_ir3_idle_after(const hd_instr *predication);

/* Whether the a740 runs it once for the wave: see docs/adreno.md. */
static inline bool hd_ir3_is_scalar(const hd_func *f, const hd_instr *I)
{
    if (!I->num_dsts || I->dst[0].file != HD_FILE_UNIFORM || !hd_ir3_is_a7xx(f) ||
        !hd_ir3_is_alu(I) || I->op == IR3_MOVMSK)
        return false;
    return I->src[0].kind == HD_IMM || I->src[0].kind == HD_SLOT || I->src[0].file != HD_FILE_LANE;
}

/* ---- What the compiler keeps for itself ---- */

enum {
    IR3_SCRATCH = 0,             /* r0.x reaches halves of high registers, and addresses spills */
    IR3_FIRST_ID = 1,            /* the local ids follow it */
    IR3_READ_FIRST = 3,          /* shared registers: r48.w, after the group ids */
    IR3_MACRO_SHARED = 4,        /* and r49.x and r49.y, for the macros */
    IR3_SHUFFLE_TEMPORARIES = 3, /* further results of that macro */
};

static inline hd_ref hd_ir3_scratch(void)
{
    return hd_reg(HD_FILE_LANE, IR3_SCRATCH, 1);
}

/* ---- Emitting ---- */

enum { IR3_MAX_OFFSET = 4095 }; /* of a load or store, in either direction */

/* The `mode` of a move, and of a load or store. */
static inline uint64_t hd_ir3_conversion(hd_ir3_type from, hd_ir3_type to)
{
    return hd_put_bits(from, IR3_FROM) | hd_put_bits(to, IR3_TO);
}

static inline uint64_t hd_ir3_transfer(hd_ir3_type type, unsigned count)
{
    return hd_put_bits(type, IR3_TYPE) | hd_put_bits(count, IR3_COUNT);
}

/* The slot of `kernel.constants`, which follow the parameters. */
static inline uint32_t hd_ir3_first_literal(const hd_func *f)
{
    return hd_align_up(f->kernel.param_bytes, 16) / 4;
}

/* hd_ir3_build(b, IR3_ADD_U, 0, sum, x, y); `dst` is HD_NONE where there is none. */
static inline hd_instr *hd_ir3_build_n(hd_builder *b, unsigned op, uint64_t mode, hd_ref dst,
                                       const hd_ref *srcs, size_t count)
{
    hd_instr *I = hd_build_target(b, op, mode, dst, srcs, count);
    I->space = hd_ir3_row(op)->format->space;
    return I;
}

#define hd_ir3_build(b, op, mode, dst, ...) hd_ir3_build_n(b, op, mode, dst, HD_REFS(__VA_ARGS__))

static inline hd_instr *hd_ir3_move(hd_builder *b, hd_ref dst, hd_ref src)
{
    return hd_ir3_build(b, IR3_MOV, hd_ir3_conversion(IR3_U32, IR3_U32), dst, src);
}

/* ---- Occupancy ---- */

/* Waves are resident in pairs, which share the register file and the branch stack. */
enum {
    IR3_PAIR_LANES = 2 * IR3_LANES,
    IR3_MAX_PAIRS = 8,
    IR3_FILE_VECTORS = 96,
    IR3_STACK_ENTRIES = 64
};

/* Whether so many pairs are enough: a work-group that meets at a barrier is resident as a whole. */
bool hd_ir3_group_fits(const hd_func *f, unsigned pairs);

/* ---- Selection and legality ---- */

/* The n of a wide multiply-add that is base + (index << n), or 0. */
static inline unsigned hd_ir3_index_shift(const hd_instr *mad)
{
    hd_ref factor = mad->src[1];
    bool is_power =
        factor.kind == HD_IMM && (int32_t)factor.value > 0 && __builtin_popcount(factor.value) == 1;
    return is_power ? __builtin_ctz(factor.value) : 0;
}

bool hd_ir3_immediate_fits(const hd_instr *I, hd_ir3_codec codec, uint32_t bits);

/* The part of legality that concerns the kinds and modifiers of a real instruction's sources. */
bool hd_ir3_takes_sources(const hd_func *f, const hd_instr *I);

/* ---- The target's hooks ---- */

bool hd_ir3_is_native(const hd_func *f, const hd_instr *I);
bool hd_ir3_is_legal(const hd_func *f, const hd_instr *I);
void hd_ir3_select(hd_func *f);
unsigned hd_ir3_occupancy(const hd_func *f);

extern const struct hd_register_model hd_ir3_registers;
extern const struct hd_hazard_model hd_ir3_hazards;
extern const struct hd_sim_model hd_ir3_sim;

size_t hd_ir3_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES]);
size_t hd_ir3_decode(hd_builder *b, const uint8_t *bytes, size_t size);
void hd_ir3_print(FILE *out, const hd_func *f, const hd_instr *I);
void hd_ir3_parse(hd_builder *b, const char *line);

#endif
