/* How instructions lie in bits: what legality, the encoder, the decoder and the printer share. */
#ifndef HEDDLE_AMDGPU_ENCODING_H
#define HEDDLE_AMDGPU_ENCODING_H

#include "amdgpu.h"

/* ---- Operands. A `letter` or `type` is one of those that opcodes.def explains. ---- */

/* Codes of a source beside the scalar registers. */
enum {
    AMD_CODE_ZERO = 128,
    AMD_CODE_FLOATS = 240,
    AMD_CODE_SDWA = 249,
    AMD_CODE_DPP,
    AMD_CODE_LITERAL = 255,
    AMD_CODE_VGPR = 256,
    AMD_NO_CODE = 1024,
};

static inline bool hd_amd_is_half(char type)
{
    return type == 'u' || type == 'i' || type == 'h';
}

static inline bool hd_amd_is_wide(char type)
{
    return type == 'W' || type == 'S' || type == 'F';
}

static inline bool hd_amd_is_float(char type)
{
    return type == 'h' || type == 'f' || type == 'F';
}

/* Whether an operand with this letter has no field of its own. */
static inline bool hd_amd_is_implicit(char letter)
{
    return letter == 'c' || letter == 'z' || letter == 'o' || letter == 'a' || letter == 'x' ||
           letter == 'C' || letter == 'M' || letter == 't';
}

/* The letter of source s, or that of the result for those which take its type. */
static inline char hd_amd_source_type(const amd_op *row, unsigned s)
{
    const char letter = row->srcs[s];
    if (letter != 't' && letter != 'l')
        return letter;
    return row->num_dsts ? row->dsts[0] : 'w';
}

unsigned hd_amd_operand_size(const hd_func *f, const amd_op *row, char type);

/* hd_amd_implicit, in the size that this row gives it. */
hd_ref hd_amd_fixed_operand(const hd_func *f, const amd_op *row, char letter);

/* The type in which source s reads a constant; 'p' is two halves. */
char hd_amd_constant_type(const hd_instr *I, unsigned s);

/* gfx11 exchanged the codes of M0 and the null register. The mapping is its own inverse. */
static inline unsigned hd_amd_scalar_code(const hd_func *f, unsigned number)
{
    return (number | 1) == AMD_M0 && !hd_amd_is_gfx11(f) ? number ^ 1 : number;
}

static inline unsigned hd_amd_register_code(const hd_func *f, hd_ref r)
{
    return r.file == HD_FILE_LANE ? AMD_CODE_VGPR + r.value % AMD_FIRST_AGPR
                                  : hd_amd_scalar_code(f, r.value);
}

/* AMD_CODE_LITERAL unless it is small. */
unsigned hd_amd_integer_code(int32_t n);

/* The code of a register, slot or immediate, with `*literal` set for AMD_CODE_LITERAL; and back. */
unsigned hd_amd_operand_code(const hd_func *f, hd_ref r, char type, uint32_t *literal);
hd_ref hd_amd_operand_of(const hd_func *f, unsigned code, char type, unsigned size,
                         uint32_t literal);

/* The registers of a memory instruction's result and of each of its data operands. */
unsigned hd_amd_result_size(const amd_op *row);
unsigned hd_amd_data_size(const amd_op *row);

/* ---- Forms ---- */

static inline bool hd_amd_writes_exec(const hd_instr *I)
{
    return I->num_dsts && hd_amd_is_sgpr(I->dst[I->num_dsts - 1], AMD_EXEC);
}

static inline bool hd_amd_is_cmpx(const hd_func *f, const hd_instr *I)
{
    return I->op >= AMD_V_CMP_F16 && I->op <= AMD_V_CMP_CLASS_F64 && hd_amd_writes_exec(I) &&
           I->num_dsts == (hd_amd_is_gfx9(f) ? 2 : 1);
}

/* The opcode field, conditions included; for VOP that of the long form. */
unsigned hd_amd_number(const hd_func *f, const hd_instr *I);

/* Where the short forms lie among the numbers of the long ones. */
enum { AMD_VOP2_BASE = 0x100, AMD_VOP2_END = 0x140, AMD_NUM_VOP1 = 0x80 };

/* In gfx11's short forms, this bit of a 16-bit VGPR's field says that it is the high half. */
enum { AMD_HIGH_HALF_BIT = 0x80 };

static inline unsigned hd_amd_vop1_base(const hd_func *f)
{
    return hd_amd_is_gfx9(f) ? 0x140 : 0x180;
}

static inline bool hd_amd_has_short_form(const hd_func *f, const amd_op *row)
{
    const unsigned number = row->numbers[f->target->chip];
    return row->format == AMD_VOP &&
           (number < AMD_VOP2_END || number - hd_amd_vop1_base(f) < AMD_NUM_VOP1);
}

/* RDNA's `v_cmpx` has no field for its result. */
static inline bool hd_amd_hides_result(const hd_func *f, const hd_instr *I)
{
    return !hd_amd_is_gfx9(f) && hd_amd_is_cmpx(f, I);
}

/* Before gfx11, `ds_cmpstore` has the expected value before the new one. */
static inline bool hd_amd_expects_first(const hd_func *f, const amd_op *row)
{
    return row->access.op == HD_OP_CMPXCHG && !hd_amd_is_gfx11(f);
}

/* Whether a vector instruction, whose operands suit its signature, can take this form. */
bool hd_amd_fits_form(const hd_func *f, const hd_instr *I, amd_form form);

/* Turns an instruction with AMD_ANY_FORM into the shortest that does the same. */
void hd_amd_settle(const hd_func *f, hd_instr *I);

/* The same on a copy, if there is anything to settle. */
typedef struct amd_copy {
    hd_instr I;
    hd_ref src[4];
} amd_copy;

const hd_instr *hd_amd_settled(const hd_func *f, const hd_instr *I, amd_copy *copy);

/* `v_dual` has two results, and the sources of its X half, then those of its Y half. AMD_DUAL_X and
 * AMD_DUAL_Y index this table, which has 0 for unknown ones. */
enum { AMD_NUM_DUAL_X = 16, AMD_NUM_DUAL_Y = 32 };
extern const uint16_t hd_amd_dual_ops[AMD_NUM_DUAL_Y];

/* The place there of a settled instruction, or -1. */
int hd_amd_dual_index(const hd_instr *I);

/* Whether the halves can read their sources together, given the banks of the registers. */
bool hd_amd_banks_differ(const hd_ref *x, unsigned num_x, const hd_ref *y, unsigned num_y);

/* A half as an instruction that shares I's operands. */
hd_instr hd_amd_dual_half(const hd_instr *I, unsigned half);

/* The instructions that an AMD_SEQUENCE stands for, without their implicit operands. */
typedef struct amd_sequence {
    struct amd_part {
        hd_instr I;
        hd_ref dst, src[2];
    } parts[7];
    unsigned count;
} amd_sequence;

void hd_amd_spell_out(const hd_func *f, const hd_instr *I, amd_sequence *sequence);

/* ---- Reading other lanes ---- */

/* The values of AMD_DPP_CONTROL from `first` to `last` have one name, and a number if `counts`. */
typedef struct amd_dpp_kind {
    const char *name;
    uint16_t first, last;
    uint8_t chips;
    bool counts; /* the low four bits */
} amd_dpp_kind;

enum {
    AMD_ROW_SHL = 0x100,
    AMD_ROW_SHR = 0x110,
    AMD_ROW_ROR = 0x120,
    AMD_WAVE_SHL = 0x130,
    AMD_WAVE_ROL = 0x134,
    AMD_WAVE_SHR = 0x138,
    AMD_WAVE_ROR = 0x13c,
    AMD_ROW_MIRROR = 0x140,
    AMD_ROW_HALF_MIRROR,
    AMD_ROW_BCAST15,
    AMD_ROW_BCAST31,
    AMD_ROW_SHARE = 0x150,
    AMD_ROW_XMASK = 0x160,
};

/* In a short form, where the DPP word holds `neg` and then `abs` of each source. */
enum { AMD_DPP_MODIFIERS_SHIFT = 20 };

extern const amd_dpp_kind hd_amd_dpp_kinds[]; /* a null name ends them */
const amd_dpp_kind *hd_amd_dpp_kind(const hd_func *f, const hd_instr *I); /* or null */

static inline bool hd_amd_permutes_rows(unsigned op)
{
    return op == AMD_V_PERMLANE16_B32 || op == AMD_V_PERMLANEX16_B32;
}

static inline bool hd_amd_swaps(unsigned op)
{
    return op == AMD_V_SWAP_B32 || op == AMD_V_SWAP_B16;
}

/* ---- Fields ---- */

typedef enum amd_encoding {
    AMD_IN_SOP1,
    AMD_IN_SOPC,
    AMD_IN_SOPP,
    AMD_IN_SOPK,
    AMD_IN_SOP2,
    AMD_IN_VOP1,
    AMD_IN_VOPC,
    AMD_IN_VOP2,
    AMD_IN_VOP3P,
    AMD_IN_VOP3,
    AMD_IN_VOPD,
    AMD_IN_SMEM,
    AMD_IN_DS,
    AMD_IN_FLAT,
    AMD_IN_MUBUF,
    AMD_IN_SDWA, /* the second word of a VOP1, VOP2 or VOPC */
    AMD_NUM_ENCODINGS
} amd_encoding;

typedef enum amd_field {
    F_OP,
    F_DST,
    F_SRC0,
    F_SRC1,
    F_SRC2,
    F_SDST,
    F_IMM,
    F_ABS,
    F_NEG,
    F_OP_SEL,
    F_OP_SEL_HI,
    F_OP_SEL_HI2,
    F_CLAMP,
    F_OMOD,
    F_OP_Y,
    F_DST_Y,
    F_SRC0_Y,
    F_SRC1_Y,
    F_DST_SEL,
    F_UNUSED,
    F_HAS_SDST,
    F_SEL0,
    F_SEL1,
    F_ADDRESS,
    F_BASE,
    F_SOFFSET,
    F_DATA0,
    F_DATA1,
    F_SEGMENT,
    F_GLC,
    F_SLC,
    F_DLC,
    F_ACC,
    F_HAS_ADDRESS,
    F_HAS_IMM,
    F_HAS_SOFFSET,
    AMD_NUM_FIELDS
} amd_field;

/* F_OP_SEL has a bit for each source, then this one. */
enum { AMD_RESULT_OP_SEL = 1 << 3 };

/* The bits of F_SEL0 and F_SEL1. */
enum { AMD_SDWA_DWORD = 6, AMD_SDWA_NEG = 1 << 4, AMD_SDWA_ABS = 1 << 5, AMD_SDWA_SCALAR = 1 << 7 };

typedef struct amd_layout {
    uint32_t match, mask; /* of the first word */
    uint8_t bytes;        /* without a literal; 0 if the chip has no such encoding */
    struct {
        uint8_t shift, width; /* a field that is missing has no width */
    } fields[AMD_NUM_FIELDS];
} amd_layout;

extern const amd_layout hd_amd_layouts[AMD_NUM_CHIPS][AMD_NUM_ENCODINGS];

static inline const amd_layout *hd_amd_layout(const hd_func *f, amd_encoding encoding)
{
    return &hd_amd_layouts[f->target->chip][encoding];
}

/* F_SEGMENT's values. */
enum { AMD_FLAT_SEGMENT, AMD_SCRATCH_SEGMENT, AMD_GLOBAL_SEGMENT };

/* The code in F_BASE that says there is no scalar base. */
unsigned hd_amd_no_base(const hd_func *f, amd_format format, bool has_address);

/* ---- Waits and messages ---- */

/* The operand with which s_waitcnt and s_waitcnt_depctr wait for nothing. */
enum { AMD_NO_WAITS = 0xffff };

/* How many operations may stay outstanding. A counter's largest value, or more, is no wait. */
typedef struct amd_wait {
    unsigned vm, exp, lgkm;
} amd_wait;

uint32_t hd_amd_pack_wait(const hd_func *f, amd_wait wait);
amd_wait hd_amd_unpack_wait(const hd_func *f, uint32_t bits);

/* The fields of s_waitcnt_depctr, which wait when they are zero. */
enum {
    AMD_SA_SDST = 1 << 0,
    AMD_VA_VCC = 1 << 1,
    AMD_VM_VSRC = 7 << 2,
    AMD_HOLD_CNT = 1 << 7,
    AMD_VA_SSRC = 1 << 8,
    AMD_VA_SDST = 7 << 9,
    AMD_VA_VDST = 15 << 12,
};

/* s_delay_alu has a producer, how many instructions later it waits again, and a second producer. */
enum { AMD_DELAY_SKIP_SHIFT = 4, AMD_DELAY_SECOND_SHIFT = 7, AMD_DELAY_BITS = 11 };

/* The message that gives a wave's registers back before its stores have finished. */
enum { AMD_DEALLOC_VGPRS = 3 };

/* ---- s_getreg and s_setreg, whose operand selects some bits of a hardware register ---- */

/* The last two hold the base of scratch memory on gfx1030. */
enum { AMD_HWREG_MODE = 1, AMD_HWREG_SCRATCH_LO = 20, AMD_HWREG_SCRATCH_HI };

static inline unsigned hd_amd_hwreg_id(uint32_t selector)
{
    return selector & 63;
}

static inline unsigned hd_amd_hwreg_first_bit(uint32_t selector)
{
    return selector >> 6 & 31;
}

static inline uint32_t hd_amd_hwreg_bits(uint32_t selector)
{
    return hd_low_mask((selector >> 11 & 31) + 1) << hd_amd_hwreg_first_bit(selector);
}

static inline uint32_t hd_amd_whole_hwreg(unsigned id)
{
    return 31 << 11 | id;
}

/* ---- The target's hooks ---- */

bool hd_amd_is_legal(const hd_func *f, const hd_instr *I);
size_t hd_amd_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES]);
size_t hd_amd_decode(hd_builder *b, const uint8_t *bytes, size_t size);
void hd_amd_print(FILE *out, const hd_func *f, const hd_instr *I);
void hd_amd_parse(hd_builder *b, const char *line);

/* Labels hold the function's place in its module, which hd_amd_print has to search for. */
void hd_amd_print_in(FILE *out, const hd_func *f, uint32_t function, const hd_instr *I);
void hd_amd_print_label(FILE *out, uint32_t function, const hd_block *B);

/* The labels of the data segments in assembly text. */
extern const char *const hd_amd_segment_labels[HD_NUM_SEGMENTS];

#endif
