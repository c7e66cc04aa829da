/* Where each format keeps its operands and fields, and the tables made from opcodes.def. */
#include "adreno.h"

const hd_ir3_float hd_ir3_floats[IR3_FLOATS] = {
    {"0.0", 0.0f},
    {"0.5", 0.5f},
    {"1.0", 1.0f},
    {"2.0", 2.0f},
    {"e", 2.718281828f},
    {"pi", 3.141592654f},
    {"1/pi", 0.318309886f},
    {"1/log2(e)", 0.693147181f},
    {"log2(e)", 1.442695041f},
    {"1/log2(10)", 0.301029996f},
    {"log2(10)", 3.321928095f},
    {"4.0", 4.0f},
};

int hd_ir3_find_float(uint32_t bits)
{
    for (int i = 0; i < IR3_FLOATS; i++) {
        if (hd_imm_f32(hd_ir3_floats[i].value).value == bits)
            return i;
    }
    return -1;
}

/* clang-format off */
const hd_field hd_ir3_control_fields[] = {
    {"ss", 0, 1}, {"sy", 1, 1}, {"jp", 2, 1}, {"nop", IR3_NOPS}, {NULL},
};

static const char *const types[8] = {"f16", "f32", "u16", "u32", "s16", "s32", "u8", "u8_32"};
static const char *const move_types[8] = {"f16", "f32", "u16", "u32", "s16", "s32", "u8"};
static const char *const atomic_types[8] = {"f16", "f32", "u16", "u32", "s16", "s32", "u64"};
static const char *const conditions[8] = {"lt", "le", "gt", "ge", "eq", "ne"};
static const char *const roundings[4] = {"zero", "even", "pos_infinity", "neg_infinity"};
static const char *const patterns[8] = {NULL, "xor", "up", "down", NULL, NULL, "rup", "rdown"};
static const char *const clusters[8] = {"w2", "w4", "w8", "w16", "w32", "w64", "w128", "w256"};
static const char *const mask_widths[4] = {"w32", "w64", "w96", "w128"};
static const char *const index_shifts[4] = {"2", "3", "4", "5"};
static const char *const operations[16] = {
    "add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor",
};

#define REPEAT {"rpt", IR3_REPEAT}, {"ul", IR3_LAST_RELATIVE}
#define CONVERT {"from", IR3_FROM, move_types}, {"to", IR3_TO, move_types}, {"round", IR3_ROUND, roundings}
#define TYPE {"as", IR3_TYPE, types}

#define WITH_NOTHING
#define WITH_IDLE {"rpt", IR3_IDLE_REPEAT}, {"eq", 48, 1},
#define WITH_LAST {"cluster", 52, 3, clusters},
#define WITH_REPEAT REPEAT,
#define WITH_MOVE REPEAT, CONVERT,
#define WITH_SWAP {"ul", IR3_LAST_RELATIVE}, CONVERT,
#define WITH_MASK {"lanes", IR3_REPEAT, mask_widths},
#define WITH_ALU REPEAT, {"sat", IR3_SATURATE},
#define WITH_COMPARE REPEAT, {"sat", IR3_SATURATE}, {"if", IR3_COND, conditions},
#define WITH_BROADCAST {"cluster", IR3_BROADCAST_CLUSTER, clusters},
#define WITH_GLOBAL TYPE, {"count", IR3_COUNT},
#define WITH_INDEXED TYPE, {"count", IR3_COUNT}, {"shift", IR3_INDEX_SHIFT, index_shifts},
#define WITH_SHORT TYPE, {"count", IR3_LONG_COUNT},
#define WITH_GLOBAL_ATOMIC {"do", IR3_OPERATION, operations}, {"as", IR3_TYPE, atomic_types},
#define WITH_LOCAL_ATOMIC {"do", IR3_OPERATION, operations}, TYPE,
#define WITH_SHUFFLE {"pattern", IR3_PATTERN, patterns}, TYPE,
#define WITH_BARRIER {"g", IR3_ORDERS_GLOBAL}, {"l", IR3_ORDERS_LOCAL}, {"r", IR3_ORDERS_READS}, {"w", IR3_ORDERS_WRITES},

#define BIT(n) (UINT64_C(1) << (n))
#define MOVES(type) ((uint64_t)(type) << 46 | (uint64_t)(type) << 50)
#define AT(codec, shape, ...) {IR3_IN_##codec, IR3_AS_##shape, __VA_ARGS__}

/* FORMAT(name, syntax, fields, results, sources, {their places}, the rest of hd_ir3_format...)
 * A place is AT(codec, shape, first bit, flag bit, (r) bit). */
#define FORMAT(name, syntax, fields, ...)                                                          \
    static const hd_field name##_FIELDS[] = {fields {NULL}};                                       \
    static const hd_ir3_format format_##name = {syntax, name##_FIELDS, __VA_ARGS__}

#define TARGET .offset = {0, 32, .is_signed = true, .unit_log2 = 3}
FORMAT(IDLE, "", WITH_IDLE);
FORMAT(PLAIN, "", WITH_NOTHING);
FORMAT(PREDICATE, "", WITH_NOTHING, 0, 1, {AT(FIXED, WORD, IR3_P0)});
FORMAT(JUMP, " #%n", WITH_NOTHING, TARGET);
FORMAT(JUMP_LAST, ".$cluster #%n", WITH_LAST, TARGET);
FORMAT(BRANCH, " %0, #%n", WITH_NOTHING, 0, 1, {AT(PRED, WORD, 53, 52)}, TARGET);
FORMAT(BRANCH_TWO, " %0, %1, #%n", WITH_NOTHING, 0, 2, {AT(PRED, WORD, 53, 52), AT(PRED, WORD, 46, 45)}, TARGET);

#define MOVED AT(MOVE_SRC, FROM, 0, 0, 43)
FORMAT(MOVE_A0, " a0.x, %1", WITH_REPEAT, 1, 1, {AT(FIXED, WORD, IR3_A0), MOVED},
       .bits = MOVES(IR3_S16) | (uint64_t)IR3_A0 << 32);
FORMAT(MOVE_A1, " a1.x, %1", WITH_REPEAT, 1, 1, {AT(FIXED, WORD, IR3_A1), MOVED},
       .bits = MOVES(IR3_U16) | (uint64_t)IR3_A1 << 32);
FORMAT(MOVE, ".$from$to {($round)}%0, %1", WITH_MOVE, 1, 1, {AT(MOVE_DST, TO, 32, 49), MOVED});
FORMAT(SWAP, ".$from$to {($round)}%0, %1, %2, %3", WITH_SWAP, 2, 2,
       {AT(REG, TO, 32), AT(REG, TO, 16), AT(REG, FROM, 0), AT(REG, FROM, 8)});
FORMAT(MASK, ".$lanes %0", WITH_MASK, 1, 0, {AT(REG, TO, 32)}, .bits = MOVES(IR3_U32));

#define RESULT AT(REG, ALU_DST, 32)
#define FIRST AT(ALU, ALU_SRC, 0, 0, 43)
#define SECOND AT(ALU, ALU_SRC, 16, 0, 51)
#define THREE(outer) {RESULT, AT(outer, ALU_SRC, 0, 14, 43), AT(MIDDLE, ALU_SRC, 47, 30, 15), AT(outer, ALU_SRC, 16, 31, 29)}
FORMAT(UNARY, " %0, %1", WITH_ALU, 1, 1, {RESULT, FIRST}, .full_bit = 52);
FORMAT(BINARY, " %0, %1, %2", WITH_ALU, 1, 2, {RESULT, FIRST, SECOND}, .full_bit = 52);
FORMAT(COMPARE, ".$if %0, %1, %2", WITH_COMPARE, 1, 2, {RESULT, FIRST, SECOND}, .full_bit = 52);
FORMAT(THREE, " %0, %1, %2, %3", WITH_ALU, 1, 3, THREE(THREE));
FORMAT(THREE_HALF, " %0, %1, %2, %3", WITH_ALU, 1, 3, THREE(THREE), .is_half = true);
FORMAT(THREE_BITS, " %0, %1, %2, %3", WITH_REPEAT, 1, 3, THREE(THREE_IMM), .bits = BIT(13), .full_bit = 42);

/* Lanes that get no value keep their old one. Mesa uses it on u32 alone. */
FORMAT(BROADCAST, ".$cluster (u32)(x)%0, %1", WITH_BROADCAST, 1, 1, {AT(REG, WORD, 32), AT(REG, WORD, 1)},
       .bits = BIT(0) | BIT(40) | (uint64_t)IR3_U32 << 44);

#define LOADS (BIT(0) | BIT(23))
#define STORES (BIT(23) | BIT(40))
#define LOAD_OFFSET .offset = {1, 13, .is_signed = true}
#define STORE_OFFSET .offset = {32, 8, 9, 5, .is_signed = true}
#define INDEX "{%2<<$shift%o|(%2%o)}<<2"
FORMAT(LOAD_GLOBAL, ".$as %0, g[%1%o], $count", WITH_GLOBAL, 1, 1, {AT(REG, DATA, 32), AT(REG, PAIR, 14)},
       LOAD_OFFSET, LOADS, .space = HD_GLOBAL);
FORMAT(LOAD_A6, ".$as %0, g[%1+" INDEX "], $count", WITH_INDEXED, 1, 2,
       {AT(REG, DATA, 32), AT(REG, PAIR, 14), AT(REG, WORD, 1)},
       .offset = {9, 2}, LOADS | BIT(22), .chip = IR3_A6XX, .space = HD_GLOBAL);
FORMAT(LOAD_A7, ".$as %0, g[%1+%2+%n], $count", WITH_GLOBAL, 1, 2,
       {AT(REG, DATA, 32), AT(REG_OR_CONST, PAIR, 14, 13), AT(REG, WORD, 1)},
       .offset = {41, 8}, LOADS | BIT(22), .chip = IR3_A7XX, .space = HD_GLOBAL);
FORMAT(LOAD_LOCAL, ".$as %0, l[%1%o], $count", WITH_SHORT, 1, 1, {AT(REG, BARE_DATA, 32), AT(REG, WORD, 14)},
       LOAD_OFFSET, LOADS, .space = HD_LOCAL);
FORMAT(LOAD_PRIVATE, ".$as %0, p[%1%o], $count", WITH_SHORT, 1, 1, {AT(REG, DATA, 32), AT(REG, WORD, 14)},
       LOAD_OFFSET, LOADS, .space = HD_PRIVATE);
FORMAT(STORE_GLOBAL, ".$as g[%1%o], %0, $count", WITH_GLOBAL, 0, 2, {AT(REG, DATA, 1), AT(REG, PAIR, 41)},
       STORE_OFFSET, STORES, .space = HD_GLOBAL);
FORMAT(STORE_A6, ".$as g[%1+" INDEX "], %0, $count", WITH_INDEXED, 0, 3,
       {AT(REG, DATA, 1), AT(REG, PAIR, 41), AT(REG, WORD, 32)},
       .offset = {9, 2}, STORES | BIT(52), .chip = IR3_A6XX, .space = HD_GLOBAL);
FORMAT(STORE_A7, ".$as g[%1+%2+%n], %0, $count", WITH_GLOBAL, 0, 3,
       {AT(REG, DATA, 1), AT(REG_OR_CONST, PAIR, 41, 13), AT(REG, WORD, 32)},
       .offset = {14, 8}, STORES | BIT(52), .chip = IR3_A7XX, .space = HD_GLOBAL);
FORMAT(STORE_LOCAL, ".$as l[%1%o], %0, $count", WITH_SHORT, 0, 2, {AT(REG, BARE_DATA, 1), AT(REG, WORD, 41)},
       STORE_OFFSET, STORES, .space = HD_LOCAL);
FORMAT(STORE_PRIVATE, ".$as p[%1%o], %0, $count", WITH_SHORT, 0, 2, {AT(REG, BARE_DATA, 1), AT(REG, WORD, 41)},
       STORE_OFFSET, STORES, .space = HD_PRIVATE);
FORMAT(ATOMIC_GLOBAL, ".$do.untyped.1d.$as.1.g %0, %1, %2", WITH_GLOBAL_ATOMIC, 1, 2,
       {AT(REG, OLD, 32), AT(REG, PAIR, 14), AT(REG, NEW, 24)}, .bits = BIT(0) | BIT(52), .space = HD_GLOBAL);
FORMAT(ATOMIC_LOCAL, ".$do.untyped.1d.$as.1.l %0, l[%1], %2", WITH_LOCAL_ATOMIC, 1, 2,
       {AT(REG, OLD, 32), AT(REG, WORD, 14), AT(REG, NEW, 24)}, .bits = BIT(0), .space = HD_LOCAL);
FORMAT(SHUFFLE, ".$pattern.$as %0, %1, %2", WITH_SHUFFLE, 1, 2,
       {AT(REG, ELEMENT, 32), AT(REG, ELEMENT, 1), AT(REG_OR_IMM, WORD, 24, 23)}, .bits = BIT(53));
FORMAT(CONSTANT, ".$as c[%n], %0, $count", WITH_GLOBAL, 0, 1, {AT(REG, BARE_DATA, 1)},
       .offset = {32, 8}, BIT(23));
FORMAT(CONSTANT_A1, ".$as c[a1.x%o], %0, $count", WITH_GLOBAL, 0, 2,
       {AT(REG, BARE_DATA, 1), AT(FIXED, WORD, IR3_A1)}, .offset = {32, 8}, BIT(23) | BIT(40));
FORMAT(PUSHED, ".$as c[%n], %0, $count", WITH_SHORT, 0, 1, {AT(BYTE, WORD, 1)},
       .offset = {32, 8, 9, 5}, BIT(22) | BIT(23), .chip = IR3_A7XX);

FORMAT(BARRIER, "{.g$g}{.l$l}{.r$r}{.w$w}", WITH_BARRIER, .bits = BIT(49));
FORMAT(CACHE, "", WITH_NOTHING, .bits = BIT(49), .chip = IR3_A7XX);
FORMAT(MACRO, NULL, WITH_NOTHING);

/* Where each category keeps its opcode. That of category 0 is in three pieces. */
#define OPCODE_0(n) (((n) & 15) << 55 | ((n) >> 4 & 1) << 49 | (n) >> 5 << 37)
#define OPCODE_1(n) ((n) << 57)
#define OPCODE_2(n) ((n) << 53)
#define OPCODE_3(n) ((n) << 55)
#define OPCODE_4(n) ((n) << 53)
#define OPCODE_5(n) ((n) << 53)
#define OPCODE_6(n) ((n) << 54)
#define OPCODE_7(n) ((n) << 51)

enum { HD_OP_OWN = IR3_OWN, HD_OP_UNKNOWN = IR3_UNKNOWN };

const hd_ir3_op hd_ir3_ops[IR3_NUM_OPS] = {
#define OP(id, mnemonic, format, category, opcode, reads, meaning, properties)                     \
    {mnemonic, &format_##format, UINT64_C(category) << 61 | OPCODE_##category(UINT64_C(opcode)),   \
     category, IR3_##reads, HD_OP_##meaning},
#include "opcodes.def"
#undef OP
};

enum {
    PADDING = HD_IS_PADDING, TERMINATOR = HD_IS_TERMINATOR, BRANCH = HD_IS_BRANCH,
    READS = HD_IS_READS, WRITES = HD_IS_WRITES, CONVERGENT = HD_IS_CONVERGENT,
    COMMUTES = HD_IS_COMMUTES, APPROXIMATE = HD_IS_APPROXIMATE,
};

/* Beyond the ALU these are guesses for the scheduler: the hardware's times vary. */
#define LATENCY(id, category)                                                                      \
    ((category) <= IR3_ALU3 ? 4 : (category) == IR3_SFU ? 10 :                                     \
     (id) == IR3_LDL || (id) == IR3_ATOMIC_L || (id) >= IR3_SHFL ? 16 : 100)

const hd_op_info hd_ir3_infos[IR3_NUM_OPS] = {
#define OP(id, mnemonic, format, category, opcode, reads, meaning, flags)                          \
    {#id, .mode_fields = format##_FIELDS, .properties = flags,                                     \
     .latency = LATENCY(IR3_##id, category), .unit = category},
#include "opcodes.def"
#undef OP
};
/* clang-format on */
