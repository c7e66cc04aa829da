/* The tables that opcodes.def makes, and the questions that they answer. */
#include "amdgpu.h"

/* clang-format off */
static const char *const conditions[16] = {
    NULL, "lt", "eq", "le", "gt", "ne", "ge", "ord", "uno", "ult", "ueq", "ule", "ugt", "une", "uge", "true"};
static const char *const forms[4] = {NULL, "e32", "e64", "sdwa"};
static const char *const scales[4] = {NULL, "mul2", "mul4", "div2"};
static const char *const rests[4] = {NULL, "sext", "preserve"};

#define FIELD(name, mask, values) {name, __builtin_ctzll(mask), __builtin_popcountll(mask), values}

static const hd_field alu_fields[] = {
    FIELD("cond", AMD_COND, conditions), FIELD("form", AMD_FORM, forms), FIELD("clamp", AMD_CLAMP, NULL),
    FIELD("omod", AMD_OMOD, scales), FIELD("unused", AMD_UNUSED, rests), FIELD("data", AMD_DATA, NULL),
    FIELD("x", AMD_DUAL_X, NULL), FIELD("y", AMD_DUAL_Y, NULL), FIELD("dpp", AMD_DPP, NULL),
    FIELD("dpp_ctrl", AMD_DPP_CONTROL, NULL), FIELD("fi", AMD_READS_INACTIVE, NULL),
    FIELD("bound_ctrl", AMD_ZERO_IF_NONE, NULL), FIELD("bank_mask", AMD_BANK_MASK, NULL),
    FIELD("row_mask", AMD_ROW_MASK, NULL), {NULL}};
static const hd_field memory_fields[] = {
    FIELD("form", AMD_FORM, forms),
    FIELD("glc", AMD_GLC, NULL), FIELD("slc", AMD_SLC, NULL), FIELD("dlc", AMD_DLC, NULL),
    FIELD("offset0", AMD_OFFSET0, NULL), FIELD("offset1", AMD_OFFSET1, NULL), {NULL}};

/* Estimated cycles, as on RDNA. */
enum {
    SALU_LATENCY = 2, CONTROL_LATENCY = 1, VALU_LATENCY = 5, SLOW_LATENCY = 8, TRANS_LATENCY = 10,
    DOUBLE_LATENCY = 38, SMEM_LATENCY = 30, LDS_LATENCY = 30, VMEM_LATENCY = 320,
};

enum {
    COMMUTES = HD_IS_COMMUTES, READS = HD_IS_READS, WRITES = HD_IS_WRITES, PINNED = HD_IS_PINNED,
    BRANCH = HD_IS_BRANCH, TERMINATOR = HD_IS_TERMINATOR, PADDING = HD_IS_PADDING,
    CONVERGENT = HD_IS_CONVERGENT, DIVERGENT = HD_IS_DIVERGENT, APPROXIMATE = HD_IS_APPROXIMATE,
    WAIT = PADDING | WRITES, UPDATES = READS | WRITES | DIVERGENT,
};

enum {
    NO = AMD_NO_ENCODING,
    SIGNED = AMD_SIGNED, LOW = AMD_LOW, HIGH = AMD_HIGH, PAIR = AMD_PAIR, STRIDED = AMD_STRIDED,
};
/* clang-format on */

const hd_op_info hd_amd_op_infos[] = {
#define OP(id, text, format, dsts, srcs, n900, n942, n1030, n1100, where, flags, ...)              \
    {.name = text,                                                                                 \
     .mode_fields = AMD_##format >= AMD_SMEM ? memory_fields : alu_fields,                         \
     .properties = flags,                                                                          \
     .latency = where##_LATENCY,                                                                   \
     .unit = AMD_UNIT_##where},
#include "opcodes.def"
#undef OP
};

/* Of the meanings, only the accesses matter here. */
#define NOTHING .access = {0}
#define GENERIC(...) NOTHING
#define IS(...) NOTHING
#define REAL(...) NOTHING
#define OWN(...) NOTHING
#define LOAD(...) .access = {HD_OP_LOAD, __VA_ARGS__}
#define STORE(...) .access = {HD_OP_STORE, __VA_ARGS__}
#define BYTES_OF(type) (HD_##type == HD_I64 || HD_##type == HD_F64 ? 8 : 4)
#define ATOMIC(kind, type) .access = {HD_OP_ATOMIC, BYTES_OF(type), 0, HD_ATOMIC_##kind, HD_##type}
#define CMPXCHG(type) .access = {HD_OP_CMPXCHG, BYTES_OF(type), 0, 0, HD_##type}

const amd_op hd_amd_ops[] = {
#define OP(id, text, shape, results, sources, n900, n942, n1030, n1100, where, flags, ...)         \
    {.name = text,                                                                                 \
     .dsts = results,                                                                              \
     .srcs = sources,                                                                              \
     .numbers = {n900, n942, n1030, n1100},                                                        \
     .format = AMD_##shape,                                                                        \
     .unit = AMD_UNIT_##where,                                                                     \
     .num_dsts = sizeof(results) - 1,                                                              \
     .num_srcs = sizeof(sources) - 1,                                                              \
     __VA_ARGS__},
#include "opcodes.def"
#undef OP
};

static bool does_access(const amd_op *row, const hd_instr *I)
{
    if (row->access.op != I->op)
        return false;
    if (I->op == HD_OP_LOAD || I->op == HD_OP_STORE) {
        const bool extends_sign = I->op == HD_OP_LOAD && I->bytes < 4 && I->flags & HD_SIGNED;
        return row->access.bytes == I->bytes && row->access.how == (extends_sign ? AMD_SIGNED : 0);
    }
    if (I->op == HD_OP_ATOMIC && row->access.atomic != I->atomic)
        return false;
    if (I->op == HD_OP_CMPXCHG || I->atomic == HD_ATOMIC_XCHG)
        return I->type != HD_F16 && hd_type_size(row->access.type) == hd_type_size(I->type);
    return row->access.type == I->type;
}

/* Where the search for a row can start. */
static unsigned first_access_row(amd_format format, const hd_instr *I)
{
    if (format == AMD_SMEM)
        return AMD_S_LOAD_B32;
    if (format == AMD_DS)
        return I->op == HD_OP_LOAD ? AMD_DS_LOAD_U8 : AMD_DS_STORE_B8;
    return I->op == HD_OP_LOAD ? AMD_GLOBAL_LOAD_U8 : AMD_GLOBAL_STORE_B8;
}

unsigned hd_amd_access_op(const hd_func *f, amd_format format, const hd_instr *I, bool wanted)
{
    const bool is_atomic = I->op == HD_OP_ATOMIC || I->op == HD_OP_CMPXCHG;
    const bool has_two_kinds =
        format == AMD_DS && is_atomic && !(I->op == HD_OP_ATOMIC && I->atomic == HD_ATOMIC_XCHG);

    for (unsigned op = first_access_row(format, I); op < AMD_AFTER_OPCODES; op++) {
        const amd_op *row = hd_amd_op(op);
        if (row->format == format && does_access(row, I) && hd_amd_has(f, op) &&
            (!has_two_kinds || row->num_dsts == wanted))
            return op;
    }
    return 0;
}

amd_range hd_amd_offsets(const hd_func *f, amd_format format)
{
    const int32_t limit = f->target->chip == AMD_GFX1030 ? 2048 : 4096;

    /* A negative offset faults with an SGPR base in scratch, and is unsafe in scalar loads. */
    switch (format) {
    case AMD_SMEM: return (amd_range){0, 0xfffff};
    case AMD_DS: return (amd_range){0, 0xffff};
    case AMD_BUFFER: return (amd_range){0, 4095};
    case AMD_GLOBAL: return (amd_range){-limit, limit - 1};
    default: return (amd_range){0, limit - 1};
    }
}

hd_ref hd_amd_implicit(const hd_func *f, char letter)
{
    switch (letter) {
    case 'c':
    case 'z':
    case 'o':
    case 'a': return hd_amd_scc();
    case 'x': return hd_amd_exec(f);
    case 'C': return hd_amd_vcc(f);
    case 'M': return hd_amd_sgpr(AMD_M0, 1);
    default: return hd_none();
    }
}

/* gfx9 has no null register. */
static hd_ref unwanted_result(hd_func *f, char letter)
{
    hd_ref r = hd_amd_implicit(f, letter);
    if (letter == 'm' && hd_amd_is_gfx9(f))
        return hd_new_value(f, HD_FILE_UNIFORM, 2);
    if (letter == 'm')
        r = hd_amd_sgpr(AMD_NULL, hd_amd_mask_size(f));
    r.last = letter != 'x';
    return r;
}

/* gfx11 forwards a half-written product to its own sources. gfx9 may replay a run of loads after a
 * page fault, when part of the results has already arrived. */
static bool clobbers_early(const hd_func *f, unsigned op)
{
    if (op == AMD_V_MAD_U64_U32 || op == AMD_V_MAD_I64_I32)
        return hd_amd_is_gfx11(f);
    return hd_amd_is_gfx9(f) && op >= AMD_S_LOAD_B32 && op <= AMD_S_LOAD_B512;
}

hd_instr *hd_amd_emit_n(hd_builder *b, unsigned op, hd_ref dst, const hd_ref *srcs, size_t count)
{
    hd_func *f = b->f;
    const amd_op *row = hd_amd_op(op);
    /* These have as many operands as they are given. */
    const bool is_open = row->format >= AMD_GLOBAL && row->format <= AMD_BUFFER;
    const unsigned num_dsts = is_open ? dst.kind != HD_NONE : row->num_dsts;
    hd_instr *I = hd_emit(b, op, num_dsts, is_open ? count : row->num_srcs);

    if (num_dsts) {
        dst = dst.kind == HD_NONE ? hd_amd_implicit(f, row->dsts[0]) : dst;
        dst.early = dst.kind == HD_SSA && clobbers_early(f, op);
        hd_set_dst(f, I, 0, dst);
    }
    for (unsigned d = 1; d < num_dsts; d++)
        hd_set_dst(f, I, d, unwanted_result(f, row->dsts[d]));
    hd_foreach_src(I, s) {
        const char letter = is_open ? '?' : row->srcs[s];
        I->src[s] = s < count ? srcs[s] : hd_amd_implicit(f, letter);
        if (letter == 't')
            I->src[s].tied = I->dst[0].tied = true;
    }
    return I;
}
