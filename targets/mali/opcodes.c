/* The tables that describe the instruction set: modifiers, formats and opcodes. */
#include "mali.h"

// clang-format off

/* ---- Modifiers. A field whose zero has no name is left out of the text when it is zero. ---- */

#define NAMED(name, at, width, ...) {name, at, width, (const char *const[1 << (width)]){__VA_ARGS__}}
#define FLAG(name, bit) {name, __builtin_ctzll(bit), 1}

#define CLAMP NAMED("clamp", MALI_CLAMP_AT, 2, 0, "clamp_0_inf", "clamp_m1_1", "clamp_0_1")
#define ROUND NAMED("round", MALI_ROUND_AT, 2, 0, "rtp", "rtn", "rtz")
#define COND NAMED("cmp", MALI_COND_AT, 3, "eq", "gt", "ge", "ne", "lt", "le", "gtlt", "total")
#define TRUTH NAMED("truth", MALI_TRUTH_AT, 2, "i1", "f1", "m1", "u1")
#define SLOT NAMED("slot", MALI_SLOT_AT, 3, "slot0", "slot1", "slot2", [MALI_BARRIER_SLOT] = "slot7")
#define ACCESS NAMED("access", 24, 2, 0, "istream", "estream", "force")
#define SUBGROUP NAMED("subgroup", MALI_SUBGROUP_AT, 2, 0, "subgroup8", "subgroup4", "subgroup2")
#define ATOMOP NAMED("atom", MALI_ATOMIC_AT, 4, "aadd", [MALI_AUMIN] = "aumin", "aumax", "asmin", \
                     "asmax", "axor", "axchg", "aand", "aor")
#define LANE8 NAMED("lane", MALI_LOAD_LANE_AT, 3, 0, "b1", "b2", "b3", "h0", "h1", "w0", "d0")
#define LANE16 NAMED("lane", MALI_LOAD_LANE_AT, 3, 0, "h1", "w0", "d0")
#define LANE32 NAMED("lane", MALI_LOAD_LANE_AT, 3, 0, "d0")
#define UNSIGNED FLAG("unsigned", MALI_ZERO_EXTEND)
#define BRANCHING FLAG("conservative", 1ULL << 35), FLAG("eq", MALI_IF_ZERO)
#define MUXING NAMED("mux", MALI_MUX_AT, 2, 0, "neg", "bit", "fp_zero")
#define NOTHING {0}

const hd_field hd_mali_control_fields[] = {
    NAMED("flow", 0, 4, 0, "wait0", "wait1", "wait01", "wait2", "wait02", "wait12", "wait012",
          "wait0126", "wait", "reconverge", [MALI_DISCARD] = "discard", [MALI_END] = "end"),
    {0},
};

/* ---- Formats. Sources are a letter each, which operands.c turns into a place:
 *
 *    r  plain               w  widened from a half or byte     s  with its halves swizzled
 *    n  with neg and abs    f  both `n` and `s`                i  perhaps inverted
 *    c  a count: one byte   b  a branch's condition            a  a 64-bit address
 *    1  one byte            2  two bytes                       h  one half, with neg and abs
 *    m  one byte of MKVEC   @  staging registers               #  a literal word
 *    x  the literal shift of SHADDX ---- */

#define FORMAT(name, result, sources, opcode2_at, offset, bits, ...)                               \
    static const hd_field name##_fields[] = {__VA_ARGS__, {0}};                                    \
    static const mali_format name##_format = {MALI_##result, sources, name##_fields, opcode2_at,   \
                                              MALI_##offset##_OFFSET, bits};

/* `opcode2` follows the sources. */
#define ALU(name, sources, bits, ...)                                                              \
    FORMAT(name##_, RESULT, sources, sizeof(sources) > 3 ? 24 : 16, NO, bits, __VA_ARGS__)
#define MESSAGE(name, result, sources, offset, bits, ...)                                          \
    FORMAT(name##_, result, sources, 27, offset, bits, __VA_ARGS__)

#define READS (1ULL << 46)
#define WRITES (1ULL << 47)
#define NO_DESTINATION (READS | WRITES)
#define AADD (2ULL << MALI_ATOMIC_AT)
#define SUBGROUP16 (3ULL << MALI_SUBGROUP_AT)
#define INT_ZERO (1ULL << MALI_MUX_AT)

FORMAT(NONE_,      NO_RESULT, "",    0, NO,     NO_DESTINATION, NOTHING)
FORMAT(BARRIER_,   NO_RESULT, "",    0, NO,     NO_DESTINATION, SLOT)
FORMAT(BRANCH_,    NO_RESULT, "b",   0, BRANCH, NO_DESTINATION, BRANCHING)
FORMAT(BRANCH_TO_, NO_RESULT, "br",  0, NO,     NO_DESTINATION, BRANCHING, FLAG("absolute", 1ULL << 40))
FORMAT(SHADDX_,    RESULT,    "rwx", 16, NO,    0,              NOTHING)

MESSAGE(LOAD8,    STAGED_RESULT, "a",  MEMORY, WRITES, ACCESS, LANE8, UNSIGNED, SLOT)
MESSAGE(LOAD16,   STAGED_RESULT, "a",  MEMORY, WRITES, ACCESS, LANE16, UNSIGNED, SLOT)
MESSAGE(LOAD32,   STAGED_RESULT, "a",  MEMORY, WRITES, ACCESS, LANE32, UNSIGNED, SLOT)
MESSAGE(LOAD,     STAGED_RESULT, "a",  MEMORY, WRITES, ACCESS, UNSIGNED, SLOT)
MESSAGE(BUFFER8,  STAGED_RESULT, "rr", NO,     WRITES, LANE8, UNSIGNED, SLOT)
MESSAGE(BUFFER16, STAGED_RESULT, "rr", NO,     WRITES, LANE16, UNSIGNED, SLOT)
MESSAGE(BUFFER32, STAGED_RESULT, "rr", NO,     WRITES, LANE32, UNSIGNED, SLOT)
MESSAGE(BUFFER,   STAGED_RESULT, "rr", NO,     WRITES, UNSIGNED, SLOT)
MESSAGE(LEA,      STAGED_RESULT, "rr", NO,     WRITES, SLOT)
MESSAGE(STORE,    NO_RESULT,     "@a", MEMORY, READS,  ACCESS, SLOT)
MESSAGE(ATOM,     NO_RESULT,     "@a", ATOMIC, READS | AADD, SLOT, ATOMOP)
MESSAGE(ATOM1,    STAGED_RESULT, "a",  ATOMIC, WRITES, SLOT,
        NAMED("atom", MALI_ATOMIC_AT, 4, "ainc", "adec", "aumax1", "asmax1", "aor1"))
MESSAGE(ATOM_RETURN, SECOND_STAGED_RESULT, "@a", ATOMIC, READS | WRITES | AADD, SLOT,
        FLAG("compare", MALI_COMPARE_FIRST), ATOMOP)

ALU(UNARY,    "r",    0, NOTHING)
ALU(WIDEN,    "w",    0, NOTHING)
ALU(HALF,     "s",    0, NOTHING)
ALU(BYTE,     "1",    0, NOTHING)
ALU(BYTES,    "2",    0, NOTHING)
ALU(MKVEC16,  "ss",   0, NOTHING)
ALU(MKVEC8,   "mmr",  0, NOTHING)
ALU(CSEL,     "rrrr", 0, COND)
ALU(MUX,      "rrr",  INT_ZERO, MUXING)
ALU(MUX16,    "sss",  INT_ZERO, MUXING)
ALU(LITERAL,  "r#",   0, NOTHING)
ALU(INT,      "ww",   0, FLAG("saturate", MALI_SATURATE))
ALU(DOT,      "rrr",  0, FLAG("saturate", MALI_SATURATE))
ALU(HADD,     "ww",   0, FLAG("rhadd", MALI_ROUND_UP_HALF))
ALU(SEG_ADD,  "rw",   0, FLAG("neg", 1ULL << 38), FLAG("preserve_null", 1ULL << 39))
ALU(LSHIFT,   "wci",  0, FLAG("not_result", MALI_NOT_RESULT))
ALU(RSHIFT,   "wci",  0, FLAG("signed", MALI_ARITHMETIC), FLAG("not_result", MALI_NOT_RESULT))
ALU(ICMP,     "wwr",  0, COND, TRUTH)
ALU(FCMP,     "ffr",  0, COND, TRUTH)
ALU(FLOAT1,   "f",    0, NOTHING)
ALU(FLOAT2,   "ff",   0, CLAMP)
ALU(FLOAT3,   "fff",  0, CLAMP)
ALU(RSCALE,   "nnnr", 0, CLAMP)
ALU(LSCALE,   "nn",   0, CLAMP)
ALU(FEXP,     "rn",   0, CLAMP)
ALU(LDEXP,    "nr",   0, ROUND)
ALU(PACK,     "nn",   0, CLAMP, ROUND)
ALU(ROUND,    "f",    0, ROUND)
ALU(FROM_INT, "w",    0, ROUND)
ALU(FROM_F32, "n",    0, ROUND)
ALU(FROM_F16, "h",    0, ROUND)
ALU(FREXP,    "s",    0, FLAG("sqrt", MALI_FREXP_SQRT), FLAG("log", MALI_FREXP_LOG))
ALU(ATAN,     "rr",   0, FLAG("second", 1ULL << 24))
ALU(FLUSH,    "f",    0, NAMED("nan", 8, 2, 0, "flush_nan", "quiet_nan"), FLAG("ftz", 1ULL << 10),
    FLAG("flush_inf", 1ULL << 11))
ALU(WMASK,    "r",    SUBGROUP16, SUBGROUP)
ALU(CLPER,    "rc",   SUBGROUP16, SUBGROUP,
    NAMED("lane_op", MALI_LANE_OP_AT, 2, 0, "xor", "accumulate", "shift"),
    NAMED("inactive", MALI_INACTIVE_AT, 4, 0, "umax", "i1", "v2i1", "smin", "smax", "v2smin", "v2smax",
          "v4smin", "v4smax", "f1", "v2f1", "infn", "inf", "v2infn", "v2inf"))

/* ---- Opcodes ---- */

const mali_row hd_mali_rows[] = {
#define OP(id, name, opcode, opcode2, format, type, unit, meaning)                                 \
    {&format##__format, opcode, opcode2, MALI_##type, DOES_##meaning},
#include "opcodes.def"
#undef OP
};

#define PROPERTIES(does, unit)                                                                     \
    ((does) == DOES_NOP     ? HD_IS_PADDING | HD_IS_READS | HD_IS_WRITES :                         \
     (does) == DOES_BRANCH  ? HD_IS_BRANCH :                                                       \
     (does) == DOES_BARRIER ? HD_IS_READS | HD_IS_WRITES | HD_IS_CONVERGENT :                      \
     (does) == DOES_LOAD    ? HD_IS_READS :                                                        \
     (does) == DOES_STORE   ? HD_IS_WRITES :                                                       \
     (does) == DOES_WMASK   ? HD_IS_CONVERGENT | HD_IS_UNIFORM :                                   \
     (does) == DOES_CLPER   ? HD_IS_CONVERGENT | HD_IS_DIVERGENT :                                 \
     (unit) == MALI_UNIT_LS ? HD_IS_READS | HD_IS_WRITES | HD_IS_DIVERGENT : 0)

/* A NOP stands for a fence. Arithmetic is interlocked, so latencies only guide the scheduler. */
#define LATENCY(unit) ((unit) == MALI_UNIT_LS ? 40 : (unit) == MALI_UNIT_SFU ? 4 : 1)

const hd_op_info hd_mali_ops[] = {
#define OP(id, mnemonic, opcode, opcode2, format, type, its_unit, meaning)                         \
    {.name = (mnemonic), .mode_fields = format##__fields, .unit = MALI_UNIT_##its_unit,            \
     .properties = PROPERTIES(DOES_##meaning, MALI_UNIT_##its_unit),                               \
     .latency = LATENCY(MALI_UNIT_##its_unit)},
#include "opcodes.def"
#undef OP
};

const mali_offset_field hd_mali_offsets[] = {
    [MALI_BRANCH_OFFSET] = {27, -(1 << 26), (1 << 26) - 1},
    [MALI_MEMORY_OFFSET] = {16, INT16_MIN, INT16_MAX},
    [MALI_ATOMIC_OFFSET] = {8, 0, UINT8_MAX},
};

// clang-format on
