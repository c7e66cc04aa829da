/* Orderings, scopes and atomic operations. Those that the generic IR lacks become loops. */
#include "importer.h"

static hd_order order_of(LLVMAtomicOrdering ordering)
{
    switch (ordering) {
    case LLVMAtomicOrderingNotAtomic: return HD_PLAIN;
    case LLVMAtomicOrderingUnordered:
    case LLVMAtomicOrderingMonotonic: return HD_RELAXED;
    case LLVMAtomicOrderingAcquire: return HD_ACQUIRE;
    case LLVMAtomicOrderingRelease: return HD_RELEASE;
    case LLVMAtomicOrderingAcquireRelease: return HD_ACQ_REL;
    default: return HD_SEQ_CST;
    }
}

/* A scope's number depends on the module. */
static bool is_scope(importer *im, unsigned id, const char *name)
{
    return id == LLVMGetSyncScopeID(LLVMGetModuleContext(im->unit->source), name, strlen(name));
}

/* One that is not known counts as the widest. */
static hd_scope scope_of(importer *im, LLVMValueRef instruction)
{
    static const struct {
        const char *name;
        hd_scope scope;
    } scopes[] = {
        {"agent", HD_SCOPE_DEVICE},        {"workgroup", HD_SCOPE_GROUP},
        {"device", HD_SCOPE_DEVICE},       {"block", HD_SCOPE_GROUP},
        {"agent-one-as", HD_SCOPE_DEVICE}, {"workgroup-one-as", HD_SCOPE_GROUP},
        {"wavefront", HD_SCOPE_WAVE},      {"wavefront-one-as", HD_SCOPE_WAVE},
        {"subgroup", HD_SCOPE_WAVE},
    };
    unsigned id = LLVMGetAtomicSyncScopeID(instruction);
    if (is_scope(im, id, "singlethread"))
        return HD_SCOPE_WAVE;
    for (size_t i = 0; i < HD_COUNT(scopes); i++)
        if (is_scope(im, id, scopes[i].name))
            return scopes[i].scope == HD_SCOPE_WAVE ? im_wave_scope(im) : scopes[i].scope;
    return HD_SCOPE_SYSTEM;
}

static hd_order cmpxchg_order(LLVMValueRef instruction)
{
    hd_order success = order_of(LLVMGetCmpXchgSuccessOrdering(instruction));
    hd_order failure = order_of(LLVMGetCmpXchgFailureOrdering(instruction));
    return success == HD_RELEASE && failure == HD_ACQUIRE ? HD_ACQ_REL : HD_MAX(success, failure);
}

memory_access im_access_of(importer *im, LLVMValueRef instruction, unsigned pointer_operand)
{
    memory_access at = {.pointer = im_operand(im, instruction, pointer_operand),
                        .align = LLVMGetAlignment(instruction),
                        .flags = LLVMGetVolatile(instruction) ? HD_VOLATILE : 0};
    at.align = at.align ? at.align : 16; /* 2^32 reads as zero */
    if (!LLVMIsAtomic(instruction))
        return at;

    bool exchanges = LLVMGetInstructionOpcode(instruction) == LLVMAtomicCmpXchg;
    at.order = exchanges ? cmpxchg_order(instruction) : order_of(LLVMGetOrdering(instruction));
    at.scope = scope_of(im, instruction);

    LLVMValueRef data =
        LLVMIsALoadInst(instruction) ? instruction : LLVMGetOperand(instruction, !pointer_operand);
    uint64_t bytes = LLVMStoreSizeOfType(im->unit->data_layout, LLVMTypeOf(data));
    if (bytes > 8)
        im_fail(im, "atomic operations on more than 64 bits are not supported");
    if (at.align < bytes)
        im_fail(im, "an atomic operation must be aligned to its size");
    return at;
}

void im_fence(importer *im, hd_order order, hd_scope scope)
{
    hd_instr *I = hd_emit(&im->b, HD_OP_FENCE, 0, 0);
    I->order = order;
    I->scope = scope;
}

void im_barrier(importer *im, hd_scope scope)
{
    im_fence(im, HD_RELEASE, scope);
    hd_emit(&im->b, HD_OP_BARRIER, 0, 0);
    im_fence(im, HD_ACQUIRE, scope);
}

/* What memory holds after `op`. */
static scalar apply(importer *im, LLVMAtomicRMWBinOp op, scalar old, scalar x)
{
    static const uint16_t simple[] = {
        [LLVMAtomicRMWBinOpAdd] = HD_OP_ADD,   [LLVMAtomicRMWBinOpSub] = HD_OP_SUB,
        [LLVMAtomicRMWBinOpAnd] = HD_OP_AND,   [LLVMAtomicRMWBinOpOr] = HD_OP_OR,
        [LLVMAtomicRMWBinOpXor] = HD_OP_XOR,   [LLVMAtomicRMWBinOpMax] = HD_OP_SMAX,
        [LLVMAtomicRMWBinOpMin] = HD_OP_SMIN,  [LLVMAtomicRMWBinOpUMax] = HD_OP_UMAX,
        [LLVMAtomicRMWBinOpUMin] = HD_OP_UMIN, [LLVMAtomicRMWBinOpFAdd] = HD_OP_FADD,
        [LLVMAtomicRMWBinOpFSub] = HD_OP_FSUB, [LLVMAtomicRMWBinOpFMax] = HD_OP_FMAX,
        [LLVMAtomicRMWBinOpFMin] = HD_OP_FMIN,
    };
    switch (op) {
    case LLVMAtomicRMWBinOpXchg: return x;
    case LLVMAtomicRMWBinOpNand:
        return im_binary_imm(im, HD_OP_XOR, im_binary(im, HD_OP_AND, old, x), -1);
    case LLVMAtomicRMWBinOpUSubSat:
        return im_binary(im, HD_OP_SUB, im_binary(im, HD_OP_UMAX, old, x), x);
    case LLVMAtomicRMWBinOpUSubCond:
        return im_binary(im, HD_OP_UMIN, im_binary(im, HD_OP_SUB, old, x), old);
    case LLVMAtomicRMWBinOpFMaximum: return im_minimum(im, HD_OP_FMAX, old, x);
    case LLVMAtomicRMWBinOpFMinimum: return im_minimum(im, HD_OP_FMIN, old, x);
    case LLVMAtomicRMWBinOpUIncWrap: {
        hd_ref wraps = im_compare(im, HD_UGE, old, x);
        return im_select(im, wraps, im_constant(im, x.bits, 0),
                         im_binary_imm(im, HD_OP_ADD, old, 1));
    }
    case LLVMAtomicRMWBinOpUDecWrap:
        return im_binary(im, HD_OP_UMIN, im_binary_imm(im, HD_OP_SUB, old, 1), x);
    default:
        return x.kind == INTEGER ? im_binary(im, simple[op], old, x)
                                 : im_float(im, simple[op], old, x);
    }
}

static value apply_to_all(importer *im, LLVMAtomicRMWBinOp op, value old, value operand)
{
    value result = im_new_value(im, old.count);
    for (uint32_t i = 0; i < old.count; i++)
        result.at[i] = apply(im, op, old.at[i], operand.at[i]);
    return result;
}

static bool generic_atomic(LLVMAtomicRMWBinOp op, hd_atomic *out)
{
    switch (op) {
    case LLVMAtomicRMWBinOpXchg: *out = HD_ATOMIC_XCHG; return true;
    case LLVMAtomicRMWBinOpFAdd:
    case LLVMAtomicRMWBinOpFSub:
    case LLVMAtomicRMWBinOpAdd: *out = HD_ATOMIC_ADD; return true;
    case LLVMAtomicRMWBinOpSub: *out = HD_ATOMIC_SUB; return true;
    case LLVMAtomicRMWBinOpAnd: *out = HD_ATOMIC_AND; return true;
    case LLVMAtomicRMWBinOpOr: *out = HD_ATOMIC_OR; return true;
    case LLVMAtomicRMWBinOpXor: *out = HD_ATOMIC_XOR; return true;
    case LLVMAtomicRMWBinOpFMax:
    case LLVMAtomicRMWBinOpMax: *out = HD_ATOMIC_MAX; return true;
    case LLVMAtomicRMWBinOpFMin:
    case LLVMAtomicRMWBinOpMin: *out = HD_ATOMIC_MIN; return true;
    case LLVMAtomicRMWBinOpUMax: *out = HD_ATOMIC_UMAX; return true;
    case LLVMAtomicRMWBinOpUMin: *out = HD_ATOMIC_UMIN; return true;
    case LLVMAtomicRMWBinOpUIncWrap: *out = HD_ATOMIC_INC; return true;
    case LLVMAtomicRMWBinOpUDecWrap: *out = HD_ATOMIC_DEC; return true;
    default: return false;
    }
}

/* An atomic or a cmpxchg on a whole word or two. `like` has its attributes. */
static hd_instr *emit_atomic(importer *im, const hd_instr *like, unsigned op, hd_type type,
                             const hd_ref *srcs, size_t count)
{
    hd_ref old = hd_new_value(im->b.f, HD_FILE_LANE, hd_type_size(type));
    hd_instr *I = hd_build(&im->b, op, &old, 1, srcs, count);
    I->type = type;
    hd_copy_access(I, like);
    I->offset = like->offset;
    I->flags = like->flags;
    return I;
}

/* The operand's elements as one integer, and back. */
static layout plain_layout(importer *im, value x)
{
    layout l = {x.at, hd_new(&im->scratch, uint64_t, x.count), x.count};
    for (uint32_t i = 0; i < x.count; i++)
        l.offsets[i] = (uint64_t)i * x.at[0].bits;
    return l;
}

static value retry_loop(importer *im, const hd_instr *like, hd_ref address, LLVMAtomicRMWBinOp op,
                        value operand)
{
    hd_retry retry = hd_begin_retry(&im->b, like, address);
    scalar bits = integer(8 * like->bytes, retry.old);
    layout parts = plain_layout(im, operand), whole = plain_layout(im, (value){&bits, 1});
    value old = im_reinterpret(im, (value){&bits, 1}, &parts);
    value updated = im_reinterpret(im, apply_to_all(im, op, old, operand), &whole);
    hd_end_retry(&im->b, &retry, im_use(im, updated.at[0]));
    return old;
}

static value exchange_pointer(importer *im, memory_access at, scalar pointer)
{
    scalar bits = im_to_bits(im, pointer);
    value old = im_atomic(im, at, LLVMAtomicRMWBinOpXchg, (value){&bits, 1});
    pointer.known = 0;
    old.at[0] = im_from_bits(im, old.at[0], pointer);
    return old;
}

value im_atomic(importer *im, memory_access at, LLVMAtomicRMWBinOp op, value operand)
{
    scalar x = operand.at[0];
    if (x.kind == POINTER)
        return exchange_pointer(im, at, x);
    if (at.pointer.space == HD_PRIVATE) {
        layout l = plain_layout(im, operand);
        value old = im_load(im, at, &l);
        im_store(im, at, &l, apply_to_all(im, op, old, operand));
        return old;
    }

    hd_instr like = {0};
    hd_atomic atomic;
    hd_ref address = im_describe_access(im, &like, at, x.bits * operand.count / 8, true);
    if (operand.count > 1 || x.bits < 32 || !generic_atomic(op, &atomic))
        return retry_loop(im, &like, address, op, operand);

    bool is_float = x.kind == FLOAT && atomic != HD_ATOMIC_XCHG;
    hd_type type = is_float ? im_float_type(x) : x.bits == 64 ? HD_I64 : HD_I32;
    hd_ref data = im_use(im, op == LLVMAtomicRMWBinOpFSub ? im_float(im, HD_OP_FNEG, x) : x);
    hd_instr *I = emit_atomic(im, &like, HD_OP_ATOMIC, type, HD_REFS(address, data));
    I->atomic = atomic;

    value old = im_new_value(im, 1);
    old.at[0] = with_ref(x, I->dst[0]);
    return old;
}

/* On integers; gives the old value. */
scalar im_compare_exchange(importer *im, memory_access at, scalar expected, scalar desired)
{
    if (at.pointer.space == HD_PRIVATE) {
        scalar old = im_load_scalar(im, at, expected);
        im_store_scalar(im, at, im_select(im, im_compare(im, HD_EQ, old, expected), desired, old));
        return old;
    }

    hd_instr like = {0};
    hd_ref address = im_describe_access(im, &like, at, expected.bits / 8, true);
    if (expected.bits < 32) {
        hd_retry retry = hd_begin_retry(&im->b, &like, address);
        scalar old = integer(expected.bits, retry.old);
        scalar updated = im_select(im, im_compare(im, HD_EQ, old, expected), desired, old);
        hd_end_retry(&im->b, &retry, im_use(im, updated));
        return old;
    }
    hd_ref srcs[] = {address, im_use(im, expected), im_use(im, desired)};
    hd_type type = expected.bits == 64 ? HD_I64 : HD_I32;
    return integer(expected.bits, emit_atomic(im, &like, HD_OP_CMPXCHG, type, srcs, 3)->dst[0]);
}

value im_atomic_instruction(importer *im, LLVMValueRef instruction, LLVMOpcode opcode)
{
    if (opcode == LLVMFence) {
        im_fence(im, order_of(LLVMGetOrdering(instruction)), scope_of(im, instruction));
        return (value){0};
    }
    memory_access at = im_access_of(im, instruction, 0);
    if (opcode == LLVMAtomicRMW)
        return im_atomic(im, at, LLVMGetAtomicRMWBinOp(instruction),
                         im_value(im, LLVMGetOperand(instruction, 1)));

    scalar expected = im_to_bits(im, im_operand(im, instruction, 1));
    scalar old =
        im_compare_exchange(im, at, expected, im_to_bits(im, im_operand(im, instruction, 2)));
    value result = im_new_value(im, 2);
    result.at[0] = im_from_bits(im, old, im_layout(im, LLVMTypeOf(instruction))->shapes[0]);
    result.at[1] = integer(1, im_compare(im, HD_EQ, old, expected));
    return result;
}
