/* What the files of the NVIDIA target share. docs/nvidia.md describes the target. */
#ifndef HEDDLE_NVIDIA_H
#define HEDDLE_NVIDIA_H

#include "heddle/pass.h"
#include "heddle/sim.h"

/* A target's `chip` is its number: 75 for sm_75. */
static inline unsigned hd_nv_sm(const hd_func *f)
{
    return f->target->chip;
}

/* ---- Opcodes ---- */

enum {
    NV_BEFORE_FIRST = HD_OP_TARGET - 1,
#define OP(id, ...) NV_##id,
#include "opcodes.def"
#undef OP
    NV_AFTER_LAST,
    NV_NUM_OPS = NV_AFTER_LAST - HD_OP_TARGET,
    NV_INSTR_BYTES = 16,
    NV_MAX_OPERANDS = 6, /* results or sources, with a guard */
};

/* An opcode's `unit`. */
typedef enum hd_nv_unit {
    NV_UNIT_ALU,
    NV_UNIT_FMA,
    NV_UNIT_WIDE, /* 64-bit products */
    NV_UNIT_F16,
    NV_UNIT_F64,
    NV_UNIT_CS2R,
    NV_UNIT_UNIFORM,
    NV_UNIT_BRANCH,
    NV_UNIT_FENCE,
    NV_UNIT_SLOW, /* this and the rest answer through a scoreboard */
    NV_UNIT_CONSTANT,
    NV_UNIT_SHARED,
    NV_UNIT_GLOBAL,
    NV_UNIT_BMOV,
    NV_NUM_UNITS
} hd_nv_unit;

typedef struct hd_nv_row {
    const char *syntax, *dsts, *srcs;
    const char *negates; /* the integer sources that take a sign; floats take - and | | */
    const char *widths;  /* words of data, a digit for each value of the mode's NV_SIZE */
    uint64_t fixed;
    hd_meaning meaning;
    uint16_t opcode;
    uint8_t type;                        /* of its sources: HD_I32 prints immediates with a sign */
    uint8_t space;                       /* hd_space */
    uint8_t offset_bits;                 /* they end at bit 63 */
    bool inverts;                        /* the sign of a source means "not" */
    bool no_register_result, no_address; /* the field is there, and holds RZ */
} hd_nv_row;

/* Where an operand lies in an instruction. Bit 0 stands for none. */
typedef struct hd_nv_place {
    uint8_t kind; /* HD_REG, HD_IMM or HD_SLOT */
    uint8_t file;
    uint8_t at, bits;
    uint8_t neg, abs;
    uint8_t size;  /* 0 for the row's `widths` */
    bool flexible; /* one such source may be an immediate, a constant or a uniform register */
} hd_nv_place;

extern const hd_nv_place hd_nv_places[128];
extern const hd_op_info hd_nv_ops_75[], hd_nv_ops_80[], hd_nv_ops_86[], hd_nv_ops_90[];
extern const hd_field hd_nv_control_fields[];

const hd_nv_row *hd_nv_row_of(const hd_func *f, unsigned op);

static inline const hd_nv_place *hd_nv_place_of(char letter)
{
    return &hd_nv_places[(uint8_t)letter];
}

/* ---- Modes. A mode's low half is bits 64-95 of the instruction, and its high half bits 32-63. */

#define NV_AT(bit) ((bit) % 64)
#define NV_BIT(bit) ((uint64_t)1 << NV_AT(bit))

/* Where fields start. */
enum {
    NV_TABLE = NV_AT(72),
    NV_SPECIAL = NV_AT(72),
    NV_SIZE = NV_AT(73),
    NV_SHF_TYPE = NV_AT(73),
    NV_COMBINE = NV_AT(74),
    NV_HALF_COMBINE = NV_AT(69),
    NV_FUNCTION = NV_AT(74),
    NV_SHIFT = NV_AT(75),
    NV_TEST = NV_AT(76), /* an hd_cond, without HD_U for integers */
    NV_FENCE_SCOPE = NV_AT(76),
    NV_ORDER = NV_AT(77),
    NV_ROUND = NV_AT(78),
    NV_UPDATE = NV_AT(87),
};

enum {
    NV_SIGNED = NV_BIT(73),
    NV_FROM_TOP = NV_BIT(74), /* FLO counts leading zeros */
    NV_WRAP = NV_BIT(75),
    NV_RIGHT = NV_BIT(76),
    NV_SATURATE = NV_BIT(77),
    NV_NOT_SEQUENTIAL = NV_BIT(79),
    NV_HIGH = NV_BIT(80),
};

#define NV_BUTTERFLY (NV_BIT(58) | NV_BIT(59))

enum { NV_U8, NV_S8, NV_U16, NV_S16, NV_B32, NV_B64, NV_B128 };
enum { NV_SHF_S64, NV_SHF_U64, NV_SHF_S32, NV_SHF_U32 };
enum { NV_AND, NV_OR, NV_XOR };
enum { NV_COS, NV_SIN, NV_EX2, NV_LG2, NV_RCP, NV_RSQ, NV_SQRT = 8 };
enum { NV_NEAREST, NV_FLOOR, NV_CEIL, NV_TRUNC };
enum { NV_SR_LANEID = 0, NV_SR_TID = 0x21, NV_SR_CTAID = 0x25, NV_SR_SWINHI = 0x2f };
enum { NV_FENCE_GROUP, NV_FENCE_DEVICE = 2, NV_FENCE_SYSTEM };

/* The values of NV_ORDER. A strong access is coherent within its scope. */
typedef struct hd_nv_orderings {
    uint8_t weak, read_only;
    uint8_t strong[HD_SCOPE_WAVE + 1]; /* by hd_scope */
} hd_nv_orderings;

static inline const hd_nv_orderings *hd_nv_orderings_of(const hd_func *f)
{
    static const hd_nv_orderings turing = {.weak = 7, .read_only = 3, .strong = {11, 10, 8, 8}};
    static const hd_nv_orderings later = {.weak = 0, .read_only = 4, .strong = {10, 7, 5, 5}};
    return hd_nv_sm(f) == 75 ? &turing : &later;
}

/* The truth tables of LOP3's and PLOP3's sources, to be combined with & | ^ ~. */
enum { NV_A = 0xf0, NV_B = 0xcc, NV_C = 0xaa };

static inline unsigned hd_nv_field(const hd_instr *I, unsigned at, unsigned bits)
{
    return hd_get_bits(I->mode, at, bits);
}

/* The number that $# shows, such as a truth table, and the mode that holds one. */
unsigned hd_nv_immediate(const hd_func *f, const hd_instr *I);
uint64_t hd_nv_immediate_mode(const hd_func *f, unsigned op, unsigned value);

/* The mode's bit that makes IMNMX signed. */
static inline uint64_t hd_nv_signed_min_max(const hd_func *f)
{
    return hd_nv_sm(f) == 90 ? NV_BIT(72) : NV_SIGNED;
}

/* The values of NV_UPDATE, and those of an atomic's NV_SIZE. */
extern const uint8_t hd_nv_updates[9]; /* hd_atomic, signed */
enum { NV_ATOM_U32, NV_ATOM_S32, NV_ATOM_U64 };

static inline unsigned hd_nv_atom_s64(const hd_func *f)
{
    return hd_nv_sm(f) == 90 ? 3 : 5;
}

/* ---- Operands. An immediate zero is RZ, and an immediate boolean PT or !PT. ---- */

enum { NV_RZ = 255, NV_URZ = 63, NV_PT = 7, NV_NUM_BARRIERS = 16, NV_NUM_REGISTERS = 253 };

/* UR4 holds the address of the lane's private memory. */
static inline hd_ref hd_nv_frame(void)
{
    return hd_reg(HD_FILE_UNIFORM, 4, 1);
}

enum { NV_NUM_BANKS = 18 };

/* c[bank][offset] */
static inline hd_ref hd_nv_constant(unsigned bank, unsigned offset, unsigned size)
{
    return hd_slot(bank << 16 | offset, size);
}

static inline unsigned hd_nv_bank_of(hd_ref slot)
{
    return slot.value >> 16;
}

static inline unsigned hd_nv_offset_of(hd_ref slot)
{
    return slot.value & 0xffff;
}

/* Whether it can be named in a field for a per-lane register. */
static inline bool hd_nv_is_register(hd_ref r)
{
    if (r.kind == HD_IMM)
        return r.value == 0;
    return r.kind == HD_UNDEF || (r.kind != HD_SLOT && r.file == HD_FILE_LANE);
}

static inline hd_ref hd_nv_second_half(hd_ref r)
{
    return hd_reg(r.file, r.value + r.size / 2, r.size / 2);
}

/* The words that the operand in this place has. */
unsigned hd_nv_operand_size(const hd_nv_row *row, const hd_instr *I, char letter);

/* ---- Control: an instruction's `control`. Scoreboards count from 1 here, and 0 is none. ---- */

/* Where its fields start. */
enum {
    NV_STALL = 0, /* cycles until the warp's next instruction */
    NV_KEEP = 4,  /* no other warp should go in between */
    NV_WRITE = 5, /* the scoreboard that tells when the result is there */
    NV_READ = 8,  /* and when the sources have been read */
    NV_WAIT = 11, /* a bit for each scoreboard to wait for first */
    NV_CONTROL_BITS = 17,
};
enum { NV_MAX_STALL = 15, NV_MAX_KEPT_STALL = 11, NV_NUM_SCOREBOARDS = 6 };

static inline unsigned hd_nv_control(const hd_instr *I, unsigned at)
{
    unsigned bits = at == NV_STALL ? 4 : at == NV_KEEP ? 1 : at == NV_WAIT ? 6 : 3;
    return I->control >> at & hd_low_mask(bits);
}

/* The bit of the scoreboard in the NV_WRITE or NV_READ field, or 0. */
static inline unsigned hd_nv_signals(const hd_instr *I, unsigned at)
{
    return 1U << hd_nv_control(I, at) >> 1;
}

/* ---- Latencies ---- */

/* Whether I may read and write its registers at an unknown time, and so needs scoreboards. Before
 * sm_90 the chip decides whether f64 does, so it needs stalls as well. */
static inline bool hd_nv_is_late(const hd_func *f, const hd_instr *I)
{
    unsigned unit = hd_info(f, I)->unit;
    return unit >= NV_UNIT_SLOW || (unit == NV_UNIT_F64 && hd_nv_sm(f) < 90);
}

enum { NV_GUARD_LATENCY = 13 };

/* Whether a predicate source is read as a guard is, long before the other sources. */
bool hd_nv_reads_at_issue(const hd_func *f, const hd_instr *I, unsigned s);

/* The least cycles from one instruction's issue to the other's; 0 if a scoreboard must see to it.
 * `wrote` tells whether the earlier one wrote the register or only read it. */
unsigned hd_nv_read_latency(const hd_func *f, const hd_instr *writer, const hd_instr *reader,
                            unsigned s);
unsigned hd_nv_overwrite_latency(const hd_func *f, const hd_instr *earlier, bool wrote,
                                 const hd_instr *writer, hd_file file);

/* ---- Convergence ---- */

/* Until `assign-barriers`, a BSSY's mode holds 1 + the register chosen for it, and whether it must
 * stay there because lanes can leave it. The last register serves all barriers that are spilled. */
enum { NV_CHOSEN = 26, NV_SHARED_BARRIER = NV_NUM_BARRIERS - 1 };
#define NV_STAYS ((uint64_t)1 << 31)

/* A kernel's `abi`: it needs lockstep.c, and registers for that. */
enum { NV_LOCKSTEP = 1, NV_LOCKSTEP_REGISTERS = 3 };

static inline bool hd_nv_names_barrier(const hd_instr *I)
{
    return I->op >= NV_BSSY && I->op <= NV_BMOV_TO;
}

/* Whether I may read or write a barrier, or a word that holds one. */
static inline bool hd_nv_carries_barrier(const hd_instr *I)
{
    return I->op == HD_OP_PHI || I->op == HD_OP_MOV || hd_nv_names_barrier(I);
}

/* Whether a result depends on which lanes run together. */
bool hd_nv_uses_warp(const hd_func *f);
void hd_nv_run_in_lockstep(hd_func *f);
void hd_nv_predicate_short_arms(hd_func *f);

/* ---- What the driver gives a kernel ---- */

/* Constant bank 0, and the bank that holds the address of each segment. */
enum {
    NV_GROUP_SIZE = 0,
    NV_NUM_GROUPS = 0xc,
    NV_SHARED_WINDOW = 0x18,
    NV_PRIVATE_WINDOW = 0x20,
    NV_STACK_TOP = 0x28
};
enum { NV_ADDRESS_BANK = 4 };

static inline unsigned hd_nv_param_base(const hd_target *target)
{
    return target->chip == 90 ? 0x210 : 0x160;
}

/* Shared memory that the driver keeps for itself, ahead of the kernel's. */
static inline unsigned hd_nv_shared_base(const hd_target *target)
{
    return target->chip == 90 ? 0x400 : 0;
}

/* A warp needs more registers than its code names. */
enum { NV_SPARE_REGISTERS = 2 };

static inline unsigned hd_nv_register_count(const hd_func *f)
{
    return HD_MAX(f->kernel.registers[HD_FILE_LANE], 2) + NV_SPARE_REGISTERS;
}

static inline uint32_t hd_nv_frame_size(const hd_func *f)
{
    return hd_align_up(f->kernel.private_bytes, 16);
}

/* ---- The parts of hd_target ---- */

extern const struct hd_register_model hd_nv_registers;
extern const struct hd_hazard_model hd_nv_hazards;
extern const hd_sim_model hd_nv_sim;

bool hd_nv_is_native(const hd_func *f, const hd_instr *I);
bool hd_nv_is_legal(const hd_func *f, const hd_instr *I);
void hd_nv_select(hd_func *f);
size_t hd_nv_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES]);
size_t hd_nv_decode(hd_builder *b, const uint8_t *bytes, size_t size);
void hd_nv_print(FILE *out, const hd_func *f, const hd_instr *I);
void hd_nv_parse(hd_builder *b, const char *line);
void hd_nv_write_text(FILE *out, hd_module *m);
hd_bytes hd_nv_write_cubin(hd_module *m);
unsigned hd_nv_occupancy(const hd_func *f);
void hd_nv_run_on_device(hd_func *f, hd_bytes cubin, const hd_launch *launch);
bool hd_nv_read_cubin(hd_module *m, const uint8_t *bytes, size_t size);

/* Any target's code can be given to NVIDIA's passes by name. */
static inline bool hd_nv_is_target(const hd_func *f)
{
    return f->target->is_legal == hd_nv_is_legal;
}

#endif
