/* Arm Mali Valhall: what the files of this target share. docs/mali.md describes the machine. */
#ifndef HEDDLE_MALI_H
#define HEDDLE_MALI_H

#include "heddle/pass.h"

enum {
    MALI_LANES = 16,
    MALI_REGISTERS = 64,
    MALI_WAIT_SLOTS = 3,
    MALI_WORD_BYTES = 8,
    MALI_MAX_SOURCES = 4
};

/* ---- Opcodes ---- */

enum {
    MALI_BEFORE_FIRST = HD_OP_TARGET - 1,
#define OP(id, ...) MALI_##id,
#include "opcodes.def"
#undef OP
    MALI_AFTER_LAST,
    MALI_NUM_OPS = MALI_AFTER_LAST - HD_OP_TARGET
};

typedef enum mali_unit { MALI_UNIT_FMA, MALI_UNIT_CVT, MALI_UNIT_SFU, MALI_UNIT_LS } mali_unit;

/* A type is its number of bits, and perhaps one of these. */
enum { MALI_SIGNED = 1, MALI_FLOAT = 2 };

typedef enum mali_type {
    MALI_U8 = 8,
    MALI_S8,
    MALI_U16 = 16,
    MALI_S16,
    MALI_F16,
    MALI_U32 = 32,
    MALI_S32,
    MALI_F32,
    MALI_U64 = 64,
    MALI_S64,
} mali_type;

static inline unsigned mali_bits(mali_type type)
{
    return type & ~(MALI_SIGNED | MALI_FLOAT);
}

// clang-format off
typedef enum mali_meaning {
    DOES_UNKNOWN, DOES_NOP, DOES_BRANCH, DOES_BARRIER, DOES_LOAD, DOES_STORE, DOES_ATOMIC,
    DOES_ATOMIC1, DOES_WMASK, DOES_CLPER, DOES_MOV, DOES_MKVEC16, DOES_MKVEC8, DOES_CSEL, DOES_MUX,
    DOES_ADD, DOES_SUB, DOES_MUL, DOES_SHADDX, DOES_HADD, DOES_ABS, DOES_CLZ, DOES_POPCOUNT,
    DOES_BITREV, DOES_LSHIFT, DOES_RSHIFT, DOES_COMPARE, DOES_FMA, DOES_RSCALE, DOES_MIN, DOES_MAX,
    DOES_ROUND, DOES_LDEXP, DOES_FREXPM, DOES_FREXPE, DOES_RCP, DOES_RSQ, DOES_EXP, DOES_LOGD,
    DOES_LSCALE, DOES_SIN, DOES_COS, DOES_BUFFER, DOES_LEA,

    /* A conversion is DOES_CONVERT plus the type of its result. */
    DOES_CONVERT = 64,
    DOES_TO_U16 = DOES_CONVERT + MALI_U16, DOES_TO_S16, DOES_TO_F16,
    DOES_TO_U32 = DOES_CONVERT + MALI_U32, DOES_TO_S32, DOES_TO_F32,
} mali_meaning;
// clang-format on

typedef enum mali_result {
    MALI_NO_RESULT,
    MALI_RESULT,
    MALI_STAGED_RESULT,
    MALI_SECOND_STAGED_RESULT, /* of a message that also reads staging registers */
} mali_result;

typedef enum mali_offset {
    MALI_NO_OFFSET,
    MALI_BRANCH_OFFSET,
    MALI_MEMORY_OFFSET,
    MALI_ATOMIC_OFFSET,
} mali_offset;

typedef struct mali_format {
    mali_result result;
    const char *sources; /* a letter each: see opcodes.c */
    const hd_field *fields;
    uint8_t opcode2_at;
    mali_offset offset;
    uint64_t bits; /* that are set unless `mode` flips them */
} mali_format;

typedef struct mali_row {
    const mali_format *format;
    uint16_t opcode, opcode2;
    uint8_t type;    /* mali_type */
    uint8_t meaning; /* mali_meaning */
} mali_row;

extern const mali_row hd_mali_rows[MALI_NUM_OPS];
extern const hd_op_info hd_mali_ops[MALI_NUM_OPS];

static inline const mali_row *mali_row_of(unsigned op)
{
    return &hd_mali_rows[op - HD_OP_TARGET];
}

static inline bool mali_is_message(const hd_instr *I)
{
    return hd_mali_ops[I->op - HD_OP_TARGET].unit == MALI_UNIT_LS;
}

/* The bytes that a load, store or atomic moves. */
static inline unsigned mali_access_bytes(const mali_row *row)
{
    return (const uint8_t[]){1, 2, 3, 4, 6, 8, 12, 16}[row->opcode2 & 7];
}

/* A load of up to a word has this many ways to place it. The last two extend it to 32 and 64 bits,
 * and those before them write one byte or half of a register. */
static inline unsigned mali_load_lanes(unsigned bytes)
{
    return 8 / bytes;
}

/* `opcode2` of shifts, and of comparisons. */
enum { MALI_THEN_AND, MALI_THEN_OR, MALI_THEN_XOR };
enum { MALI_OR_WITH, MALI_AND_WITH, MALI_GOING_ON_FROM };

/* ---- Modifiers ---- */

/* `mode` holds the bits in which the word differs from the plain instruction's. */
enum {
    MALI_ATOMIC_AT = 22,
    MALI_INACTIVE_AT = 22,
    MALI_ROUND_AT = 30,
    MALI_TRUTH_AT = 30,
    MALI_SLOT_AT = 30,
    MALI_COND_AT = 32,
    MALI_CLAMP_AT = 32,
    MALI_MUX_AT = 32,
    MALI_LANE_OP_AT = 32,
    MALI_LOAD_LANE_AT = 36,
    MALI_SUBGROUP_AT = 36,
};

#define MALI_FREXP_SQRT (1ULL << 24)
#define MALI_FREXP_LOG (1ULL << 25)
#define MALI_FORCE (3ULL << 24)
#define MALI_COMPARE_FIRST (1ULL << 26)
#define MALI_SATURATE (1ULL << 30)
#define MALI_NOT_RESULT (1ULL << 30)
#define MALI_ROUND_UP_HALF (1ULL << 30)
#define MALI_ARITHMETIC (1ULL << 34)
#define MALI_IF_ZERO (1ULL << 36)
#define MALI_ZERO_EXTEND (1ULL << 39)

// clang-format off
enum { MALI_RTE, MALI_RTP, MALI_RTN, MALI_RTZ };
enum { MALI_TRUE_IS_1, MALI_TRUE_IS_FLOAT_1, MALI_TRUE_IS_MINUS_1, MALI_THREE_WAY };
enum { MALI_EQ, MALI_GT, MALI_GE, MALI_NE, MALI_LT, MALI_LE, MALI_GTLT, MALI_TOTAL };
enum { MALI_NO_CLAMP, MALI_CLAMP_0_INF, MALI_CLAMP_M1_1, MALI_CLAMP_0_1 };
enum { MALI_MUX_INT_ZERO, MALI_MUX_NEG, MALI_MUX_BIT, MALI_MUX_FP_ZERO };
enum { MALI_LANE_AS_GIVEN, MALI_LANE_XOR };
enum { MALI_AADD, MALI_AUMIN = 8, MALI_AUMAX, MALI_ASMIN, MALI_ASMAX,
       MALI_AXOR, MALI_AXCHG, MALI_AAND, MALI_AOR };
enum { MALI_BARRIER_SLOT = 7 };
// clang-format on

static inline unsigned mali_field(const hd_instr *I, unsigned at, unsigned width)
{
    return hd_get_bits(I->mode, at, width);
}

/* The slot of a message, by which later instructions wait for it. */
static inline unsigned mali_wait_slot(const hd_instr *I)
{
    return mali_field(I, MALI_SLOT_AT, 3);
}

/* `control` is the flow, which takes effect after the instruction. 1 to 7 are sets of slots. */
enum {
    MALI_WAIT_SLOTS_ALL = 7,
    MALI_WAIT_0126,
    MALI_WAIT_BARRIER,
    MALI_RECONVERGE,
    MALI_DISCARD = 13,
    MALI_END = 15,
};

extern const hd_field hd_mali_control_fields[];

/* The message slots that are free after I, a bit each. */
static inline unsigned mali_waits_after(const hd_instr *I)
{
    if (I->control <= MALI_WAIT_SLOTS_ALL)
        return I->control;
    return I->control <= MALI_WAIT_BARRIER || I->control == MALI_END ? MALI_WAIT_SLOTS_ALL : 0;
}

static inline bool mali_is_jump(const hd_instr *I)
{
    return I->op == MALI_BRANCHZ && I->mode & MALI_IF_ZERO && hd_is_imm(I->src[0], 0);
}

/* Whether I reads memory, or may change it. Any two accesses of which one may are kept in order. */
static inline bool mali_reads_memory(const hd_instr *I)
{
    unsigned meaning = mali_row_of(I->op)->meaning;
    return meaning == DOES_LOAD || meaning == DOES_BUFFER;
}

static inline bool mali_writes_memory(const hd_instr *I)
{
    unsigned meaning = mali_row_of(I->op)->meaning;
    return meaning == DOES_STORE || meaning == DOES_ATOMIC || meaning == DOES_ATOMIC1;
}

/* ---- Operands ---- */

/* An hd_ref's `swizzle`. A name is a unit (byte, half, word) and one of them for each lane. */
// clang-format off
#define MALI_SWIZZLES(X)                                                                           \
    X(h0) X(h1) X(b0) X(b1) X(b2) X(b3) X(w0) X(h00) X(h10) X(h11)                                 \
    X(b00) X(b10) X(b20) X(b30) X(b01) X(b11) X(b21) X(b31)                                        \
    X(b02) X(b12) X(b22) X(b32) X(b03) X(b13) X(b23) X(b33)                                        \
    X(b3210) X(b0101) X(b2323) X(b0000) X(b1111) X(b2222) X(b3333)                                 \
    X(b2301) X(b1032) X(b0011) X(b2233) X(and) X(lowbits)

typedef enum mali_swizzle {
    SWZ_PLAIN,
#define X(name) SWZ_##name,
    MALI_SWIZZLES(X)
#undef X
    MALI_NUM_SWIZZLES
} mali_swizzle;
// clang-format on

extern const char *const hd_mali_swizzle_names[MALI_NUM_SWIZZLES];

static inline hd_ref mali_swizzled(hd_ref r, unsigned swizzle)
{
    r.swizzle = swizzle;
    return r;
}

/* The swizzles that a source can have, by their encoding. The others are reserved. */
typedef struct mali_swizzle_set {
    uint8_t width;
    int8_t plain; /* the encoding of SWZ_PLAIN, or -1 */
    uint8_t swizzles[16];
} mali_swizzle_set;

/* The encoding of a swizzle, or -1. */
int hd_mali_find_swizzle(const mali_swizzle_set *set, unsigned swizzle);

typedef enum mali_place_kind {
    MALI_SOURCE,  /* a register or a word of the FAU */
    MALI_STAGING, /* the registers that a message takes its data from */
    MALI_LITERAL, /* a number in the instruction */
} mali_place_kind;

/* Where a source lies in the word, and what it may be. */
typedef struct mali_place {
    const mali_swizzle_set *swizzles;
    uint8_t kind; /* mali_place_kind */
    uint8_t at, width;
    uint8_t size; /* in registers: two even if a swizzle reads only the first */
    uint8_t swizzle_at;
    uint8_t neg_at, inv_at; /* or 0; abs follows neg */
} mali_place;

mali_place hd_mali_place(const mali_row *row, unsigned s);

static inline bool mali_is_staging(const hd_instr *I, unsigned s)
{
    return mali_row_of(I->op)->format->sources[s] == '@';
}

/* A bit for each register of an operand. */
static inline uint64_t mali_registers_of(hd_ref r)
{
    return r.kind == HD_REG ? hd_low_mask(r.size) << r.value : 0;
}

/* The registers that source s reads: a swizzle takes only from the first of a pair. */
static inline hd_ref mali_part_read(const hd_instr *I, unsigned s)
{
    hd_ref r = hd_plain(I->src[s]);
    r.size = I->src[s].swizzle ? 1 : r.size;
    return r;
}

static inline uint64_t mali_read_by(const hd_instr *I)
{
    uint64_t read = 0;
    hd_foreach_src(I, s)
        read |= mali_registers_of(mali_part_read(I, s));
    return read;
}

/* A result that is one half of a register keeps the other. */
static inline uint64_t mali_overwritten_by(const hd_instr *I)
{
    return I->num_dsts && !I->dst[0].swizzle ? mali_registers_of(I->dst[0]) : 0;
}

/* The fast-access uniforms (FAU). An HD_SLOT is a word of the launch's table or a special value.
 * An HD_IMM source is a word of the table of constants. */
enum {
    MALI_FAU_WORDS = 128,
    MALI_PAGE_WORDS = 64,
    MALI_SPECIALS = 256, /* the first; each page has 32 words of them */
    MALI_WARP_ID = MALI_SPECIALS + 4,
    MALI_PRIVATE_POINTER = MALI_SPECIALS + 32 + 2,
    MALI_LOCAL_POINTER = MALI_SPECIALS + 32 + 6,
    MALI_LANE_ID = MALI_SPECIALS + 3 * 32 + 2,
    MALI_SPECIALS_END = MALI_SPECIALS + 4 * 32,
};

static inline unsigned mali_page(unsigned word)
{
    return word < MALI_SPECIALS ? word / MALI_PAGE_WORDS : (word - MALI_SPECIALS) / 32;
}

const char *hd_mali_special_name(unsigned word); /* of its pair, or null */

extern const uint32_t hd_mali_constants[32];
int hd_mali_find_constant(uint32_t bits); /* or -1 */

/* An offset's field in the word, which starts at bit 8. A branch's counts instructions. */
typedef struct mali_offset_field {
    uint8_t width;
    int32_t min, max;
} mali_offset_field;

extern const mali_offset_field hd_mali_offsets[];

/* ---- The launch: an hd_kernel's `abi` ---- */

enum { MALI_LOCAL_XY = 55, MALI_LOCAL_Z, MALI_GROUP_X, MALI_GLOBAL_X = 60, MALI_PRELOADS_END = 63 };

enum {
    /* Bits 0 to 7 ask for the preloads, from r55 on. */
    MALI_ABI_ALL_REGISTERS = 1 << 8,  /* 64, and not r0-r15 with r48-r63 */
    MALI_ABI_PARAMS_POINTER = 1 << 9, /* the last two uniforms are the parameters' address */
};

/* With 32 registers, these are missing. */
#define MALI_OPTIONAL_REGISTERS 0x0000FFFFFFFF0000ULL

enum { MALI_PARAMS_POINTER = MALI_FAU_WORDS - 2 };

/* The uniform at which a kernel's `constants` start. Those before it are its parameters. */
static inline unsigned mali_first_constant(const hd_kernel *kernel)
{
    return hd_align_up(kernel->param_bytes, 8) / 4;
}

/* ---- Legality ---- */

/* The rule that a target instruction breaks, or null. */
const char *hd_mali_broken_rule(const hd_instr *I);

/* Whether it can read its constants and uniforms. Its values are taken to be as they should. */
bool hd_mali_takes_sources(const hd_instr *I);

/* The broken limit on the FAU, or null, taking each source for the one word that it names. */
const char *hd_mali_broken_word_rule(const hd_instr *I);

/* ---- The target's hooks ---- */

bool hd_mali_is_legal(const hd_func *f, const hd_instr *I);
bool hd_mali_is_native(const hd_func *f, const hd_instr *I);
bool hd_mali_stops(const hd_instr *I);
void hd_mali_select(hd_func *f);

/* Final code: by block, the registers that are read later. Cached like any analysis. */
const uint64_t *hd_mali_live_out(hd_func *f);

size_t hd_mali_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES]);
size_t hd_mali_decode(hd_builder *b, const uint8_t *bytes, size_t size);
void hd_mali_print(FILE *out, const hd_func *f, const hd_instr *I);
void hd_mali_parse(hd_builder *b, const char *line);

extern const struct hd_register_model hd_mali_registers;
extern const struct hd_hazard_model hd_mali_hazards;
extern const struct hd_sim_model hd_mali_sim;

#endif
