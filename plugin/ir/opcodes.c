/* The table of generic opcodes, and the questions that passes ask about any instruction. */
#include "heddle/target.h"

/* The short names that opcodes.def uses. */
enum {
    NONE = 1 << HD_UNTYPED,
    I32 = 1 << HD_I32,
    I64 = 1 << HD_I64,
    F32 = 1 << HD_F32,
    INT = I32 | I64,
    BITS = INT | 1 << HD_BOOL,
    FLOAT = 1 << HD_F16 | F32 | 1 << HD_F64,
    NUMBER = INT | FLOAT,

    PSEUDO = HD_IS_PSEUDO,
    TERMINATOR = HD_IS_TERMINATOR,
    READS = HD_IS_READS,
    WRITES = HD_IS_WRITES,
    CONVERGENT = HD_IS_CONVERGENT,
    PINNED = HD_IS_PINNED,
    COMMUTES = HD_IS_COMMUTES,
    DIVERGENT = HD_IS_DIVERGENT,
    UNIFORM = HD_IS_UNIFORM,
    APPROXIMATE = HD_IS_APPROXIMATE,
};

const hd_op_info hd_generic_ops[HD_OP_TARGET] = {
#define OP(id, text, results, sources, allowed, flags)                                             \
    {.name = (text),                                                                               \
     .dsts = (results),                                                                            \
     .srcs = (sources),                                                                            \
     .types = (allowed),                                                                           \
     .properties = (flags),                                                                        \
     .latency = 1},
#include "heddle/opcodes.def"
#undef OP
};

static hd_ref type_shape(hd_type type)
{
    return hd_undef(type == HD_BOOL ? HD_FILE_PRED : HD_FILE_LANE, hd_type_size(type));
}

hd_ref hd_operand_shape(const hd_instr *I, char letter)
{
    switch (letter) {
    case 't': return type_shape(I->type);
    case 'f': return type_shape(I->from);
    case 'w': return type_shape(HD_I32);
    case 'd': return type_shape(HD_I64);
    case 'b': return type_shape(HD_BOOL);
    case 'a': return hd_undef(HD_FILE_LANE, hd_address_size(I->space));
    case 'm': return hd_undef(HD_FILE_LANE, (I->bytes + 3) / 4);
    default:
        return I->op == HD_OP_SYSVAL ? hd_undef(HD_FILE_LANE, hd_sysval_size(I->sysval))
                                     : hd_none();
    }
}

bool hd_has_effects(const hd_func *f, const hd_instr *I)
{
    if (hd_is(f, I, HD_IS_WRITES | HD_IS_TERMINATOR | HD_IS_BRANCH | HD_IS_PADDING) ||
        I->flags & HD_VOLATILE || I->order > HD_RELAXED)
        return true;
    hd_foreach_dst(I, d)
        if (I->dst[d].kind == HD_REG && !I->dst[d].last)
            return true;
    return false;
}

bool hd_is_pure(const hd_func *f, const hd_instr *I)
{
    uint32_t properties = hd_info(f, I)->properties;
    if (properties & (HD_IS_CONVERGENT | HD_IS_PINNED | HD_IS_LABELLED) || I->op == HD_OP_PHI ||
        (properties & HD_IS_READS && !(I->flags & HD_INVARIANT)) || hd_has_effects(f, I))
        return false;
    if (f->stage != HD_GENERIC)
        hd_foreach_src(I, s)
            if (I->src[s].kind == HD_REG)
                return false;
    return true;
}

static bool has_shape(hd_ref r, hd_ref shape)
{
    return r.file == shape.file && r.size == shape.size;
}

static bool fits_signature(const hd_instr *I, const char *signature, const hd_ref *refs,
                           unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        hd_ref r = refs[i];
        if (r.kind == HD_NONE || r.kind == HD_REG || r.kind == HD_SLOT || hd_has_mods(r) ||
            hd_graph_of(r.file) != HD_LANE_GRAPH || !*signature)
            return false;
        if ((r.kind == HD_IMM || r.file == HD_FILE_PRED) && r.size != 1)
            return false;
        if (r.kind == HD_IMM && r.file == HD_FILE_PRED && r.value > 1)
            return false;
        hd_ref shape = hd_operand_shape(I, *signature);
        if (shape.kind != HD_NONE && !has_shape(r, shape))
            return false;
        signature += *signature != '*';
    }
    return !*signature || *signature == '*';
}

unsigned hd_atomic_opcode(const hd_instr *I)
{
    static const uint16_t ops[][2] = {
        [HD_ATOMIC_ADD] = {HD_OP_ADD, HD_OP_FADD},
        [HD_ATOMIC_SUB] = {HD_OP_SUB, HD_OP_FSUB},
        [HD_ATOMIC_MIN] = {HD_OP_SMIN, HD_OP_FMIN},
        [HD_ATOMIC_MAX] = {HD_OP_SMAX, HD_OP_FMAX},
        [HD_ATOMIC_AND] = {HD_OP_AND},
        [HD_ATOMIC_OR] = {HD_OP_OR},
        [HD_ATOMIC_XOR] = {HD_OP_XOR},
        [HD_ATOMIC_UMIN] = {HD_OP_UMIN},
        [HD_ATOMIC_UMAX] = {HD_OP_UMAX},
    };
    return I->atomic < HD_COUNT(ops) ? ops[I->atomic][hd_is_float(I->type)] : 0;
}

static bool atomic_is_legal(const hd_instr *I)
{
    bool takes_type = !hd_is_float(I->type) || I->atomic == HD_ATOMIC_XCHG || hd_atomic_opcode(I);
    return takes_type && I->bytes == hd_type_bytes(I->type);
}

static bool access_is_legal(const hd_instr *I)
{
    if (I->space == HD_NO_SPACE || (I->space == HD_PARAM && I->op != HD_OP_LOAD))
        return false;
    if (hd_is_update(I))
        return atomic_is_legal(I);
    return I->bytes && I->bytes <= 16 && (I->bytes <= 2 || I->bytes % 4 == 0) && I->align &&
           !(I->align & (I->align - 1));
}

static bool generic_is_legal(const hd_instr *I)
{
    const hd_op_info *info = &hd_generic_ops[I->op];
    if (!(info->types >> I->type & 1) || !fits_signature(I, info->dsts, I->dst, I->num_dsts) ||
        !fits_signature(I, info->srcs, I->src, I->num_srcs))
        return false;

    switch (I->op) {
    case HD_OP_PHI:
    case HD_OP_MOV:
    case HD_OP_LANE_COPY:
        hd_foreach_src(I, s)
            if (!has_shape(I->src[s], I->dst[0]))
                return false;
        return true;
    case HD_OP_COLLECT:
    case HD_OP_SPLIT:
        hd_foreach_src(I, s)
            if (I->src[s].file == HD_FILE_PRED)
                return false;
        hd_foreach_dst(I, d)
            if (I->dst[d].file == HD_FILE_PRED)
                return false;
        return true;
    case HD_OP_BRANCH: return I->src[0].file == HD_FILE_PRED;
    case HD_OP_CMP:
        return I->cond && (hd_is_float(I->type) ? I->cond <= HD_UGE
                                                : (I->cond & HD_ORD) % HD_ORD != 0 &&
                                                      I->cond != HD_UEQ && I->cond != HD_UNE);
    case HD_OP_UBFE:
    case HD_OP_SBFE:
        return I->src[1].kind == HD_IMM && I->src[2].kind == HD_IMM && I->src[2].value - 1 < 31 &&
               I->src[1].value <= 32 - I->src[2].value;
    case HD_OP_S2F:
    case HD_OP_U2F: return INT >> I->from & 1;
    case HD_OP_F2F: return hd_is_float(I->from) && I->from != I->type;
    case HD_OP_F2S:
    case HD_OP_F2U: return hd_is_float(I->from);
    case HD_OP_LOAD:
    case HD_OP_STORE:
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: return access_is_legal(I);
    default: return true;
    }
}

static unsigned total_size(const hd_ref *refs, unsigned count)
{
    unsigned size = 0;
    for (unsigned i = 0; i < count; i++)
        size += refs[i].size;
    return size;
}

/* What holds for a pseudo-instruction at every stage. */
static bool pseudo_is_whole(const hd_instr *I)
{
    const hd_op_info *info = &hd_generic_ops[I->op];
    if ((*info->dsts != '*' && I->num_dsts != strlen(info->dsts)) ||
        (*info->srcs != '*' && I->num_srcs != strlen(info->srcs)))
        return false;
    if (I->op == HD_OP_COLLECT || I->op == HD_OP_SPLIT)
        return total_size(I->dst, I->num_dsts) == total_size(I->src, I->num_srcs);
    return I->op != HD_OP_PCOPY || I->num_dsts == I->num_srcs;
}

bool hd_is_legal(const hd_func *f, const hd_instr *I)
{
    bool pseudo = hd_is(f, I, HD_IS_PSEUDO) && I->op < HD_OP_TARGET;
    if (pseudo && !pseudo_is_whole(I))
        return false;
    if (f->stage == HD_GENERIC)
        return I->op < HD_OP_TARGET && generic_is_legal(I);
    if (I->op < HD_OP_TARGET && (!pseudo || f->stage == HD_FINAL))
        return false;
    return f->target->is_legal(f, I);
}

bool hd_src_is_legal(const hd_func *f, hd_instr *I, unsigned s, hd_ref r)
{
    /* Sources of a phi do not limit each other, and there may be thousands. */
    if (I->op == HD_OP_PHI) {
        hd_instr alone = *I;
        alone.src = &r;
        alone.num_srcs = 1;
        return !hd_has_mods(r) && hd_is_legal(f, &alone);
    }
    hd_ref old = I->src[s];
    I->src[s] = r;
    bool legal = hd_is_legal(f, I);
    I->src[s] = old;
    return legal;
}
