/* LLVM's instructions and constant expressions, but for calls and control flow. */
#include "importer.h"

static value operand(importer *im, LLVMValueRef v, unsigned index)
{
    return im_value(im, LLVMGetOperand(v, index));
}

static value copy_of(importer *im, value x)
{
    value copy = im_new_value(im, x.count);
    memcpy(copy.at, x.at, x.count * sizeof(scalar));
    return copy;
}

static bool allows_error(importer *im, LLVMValueRef v)
{
    LLVMValueRef node = LLVMGetMetadata(v, im->unit->fpmath_kind), ulps;
    LLVMBool inexact;
    if (!node)
        return false;
    LLVMGetMDNodeOperands(node, &ulps);
    return LLVMConstRealGetDouble(ulps, &inexact) >= 2.5;
}

uint16_t im_fast_math(importer *im, LLVMValueRef v, LLVMOpcode opcode)
{
    bool is_float = opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul ||
                    opcode == LLVMFDiv || opcode == LLVMFRem || opcode == LLVMFCmp;
    if (!is_float && (opcode != LLVMCall || !LLVMCanValueUseFastMathFlags(v)))
        return 0;

    /* The first six are in the same order. */
    LLVMFastMathFlags flags = LLVMGetFastMathFlags(v);
    uint16_t result =
        flags / LLVMFastMathNoNaNs | (flags & LLVMFastMathAllowReassoc ? HD_REASSOC : 0);
    return (opcode == LLVMFDiv || opcode == LLVMCall) && allows_error(im, v) ? result | HD_LOOSE
                                                                             : result;
}

/* ---- Element by element ---- */

static unsigned wrap_flags(LLVMValueRef v, LLVMOpcode opcode)
{
    bool may_have =
        opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl;
    if (!may_have || LLVMGetValueKind(v) != LLVMInstructionValueKind)
        return 0;
    return (LLVMGetNUW(v) ? HD_NUW : 0) | (LLVMGetNSW(v) ? HD_NSW : 0);
}

static value binary(importer *im, LLVMValueRef v, LLVMOpcode opcode, unsigned op)
{
    value x = operand(im, v, 0), y = operand(im, v, 1), result = im_new_value(im, x.count);
    unsigned flags = wrap_flags(v, opcode);

    /* As a sum, a constant can move into an address. */
    if (opcode == LLVMOr && x.at[0].bits == 32 && is_constant(y.at[0]) && LLVMGetIsDisjoint(v)) {
        op = HD_OP_ADD;
        flags = HD_NUW | HD_NSW;
    }
    for (uint32_t i = 0; i < x.count; i++)
        result.at[i] = x.at[i].kind == INTEGER ? im_arithmetic(im, op, x.at[i], y.at[i], flags)
                                               : im_float(im, op, x.at[i], y.at[i]);
    return result;
}

/* One of LLVM's integer or float predicates. */
hd_ref im_predicate(importer *im, unsigned predicate, scalar x, scalar y)
{
    static const uint8_t integer_conds[] = {HD_EQ,  HD_NE, HD_UGT, HD_UGE, HD_ULT,
                                            HD_ULE, HD_GT, HD_GE,  HD_LT,  HD_LE};
    static const uint8_t ordered_conds[] = {0, HD_EQ, HD_GT, HD_GE, HD_LT, HD_LE, HD_NE, HD_ORD};
    if (x.kind == FLOAT || x.kind == BFLOAT)
        return im_float_compare(
            im, ordered_conds[predicate % 8] | (predicate & LLVMRealUNO ? HD_U : 0), x, y);
    hd_cond cond = integer_conds[(predicate - LLVMIntEQ) % HD_COUNT(integer_conds)];
    return x.kind == POINTER ? im_compare_pointers(im, cond, x, y) : im_compare(im, cond, x, y);
}

static value compare(importer *im, LLVMValueRef v, unsigned predicate)
{
    value x = operand(im, v, 0), y = operand(im, v, 1), result = im_new_value(im, x.count);
    for (uint32_t i = 0; i < x.count; i++)
        result.at[i] = integer(1, im_predicate(im, predicate, x.at[i], y.at[i]));
    return result;
}

static value select_values(importer *im, LLVMValueRef v)
{
    value conditions = operand(im, v, 0), x = operand(im, v, 1), y = operand(im, v, 2);
    value result = im_new_value(im, x.count);
    for (uint32_t i = 0; i < x.count; i++)
        result.at[i] = im_select(im, im_use(im, conditions.at[conditions.count > 1 ? i : 0]),
                                 x.at[i], y.at[i]);
    return result;
}

static scalar convert(importer *im, LLVMOpcode opcode, scalar x, scalar to)
{
    switch (opcode) {
    case LLVMFreeze: return im_freeze(im, x);
    case LLVMFNeg: return im_float(im, HD_OP_FNEG, x);
    case LLVMTrunc:
    case LLVMZExt: return im_resize(im, x, to.bits, WITH_ZEROS);
    case LLVMSExt: return im_resize(im, x, to.bits, WITH_SIGN);
    case LLVMFPToUI: return im_convert(im, HD_OP_F2U, x, to);
    case LLVMFPToSI: return im_convert(im, HD_OP_F2S, x, to);
    case LLVMUIToFP: return im_convert(im, HD_OP_U2F, x, to);
    case LLVMSIToFP: return im_convert(im, HD_OP_S2F, x, to);
    case LLVMFPTrunc:
    case LLVMFPExt: return im_convert(im, HD_OP_F2F, x, to);
    case LLVMIntToPtr: return im_from_bits(im, im_resize(im, x, to.bits, WITH_ZEROS), to);
    case LLVMAddrSpaceCast: return im_cast_pointer(im, x, to);
    default: return im_resize(im, im_to_bits(im, x), to.bits, WITH_ZEROS);
    }
}

static value unary(importer *im, LLVMValueRef v, LLVMOpcode opcode)
{
    value x = operand(im, v, 0), result = im_new_value(im, x.count);
    const scalar *shapes = im_layout(im, LLVMTypeOf(v))->shapes;
    for (uint32_t i = 0; i < x.count; i++)
        result.at[i] = convert(im, opcode, x.at[i], shapes[i]);
    return result;
}

/* ---- Vectors and aggregates ---- */

static hd_ref is_index(importer *im, hd_ref index, uint32_t i)
{
    return hd_test_imm(&im->b, HD_EQ, index, i);
}

static value extract_element(importer *im, LLVMValueRef v)
{
    value x = operand(im, v, 0);
    hd_ref index = im_word(im, im_operand(im, v, 1), WITH_ZEROS);
    if (index.kind == HD_IMM)
        return (value){x.at + HD_MIN(index.value, x.count - 1), 1};

    value result = copy_of(im, (value){x.at, 1});
    for (uint32_t i = 1; i < x.count; i++)
        result.at[0] = im_select(im, is_index(im, index, i), x.at[i], result.at[0]);
    return result;
}

static value insert_element(importer *im, LLVMValueRef v)
{
    value result = copy_of(im, operand(im, v, 0));
    scalar element = im_operand(im, v, 1);
    hd_ref index = im_word(im, im_operand(im, v, 2), WITH_ZEROS);

    if (index.kind == HD_IMM)
        result.at[HD_MIN(index.value, result.count - 1)] = element;
    else
        for (uint32_t i = 0; i < result.count; i++)
            result.at[i] = im_select(im, is_index(im, index, i), element, result.at[i]);
    return result;
}

static value shuffle(importer *im, LLVMValueRef v)
{
    value x = operand(im, v, 0), y = operand(im, v, 1);
    value result = copy_of(im, im_undefined(im, LLVMTypeOf(v)));
    for (uint32_t i = 0; i < result.count; i++) {
        int from = LLVMGetMaskValue(v, i);
        if (from >= 0)
            result.at[i] = (uint32_t)from < x.count ? x.at[from] : y.at[from - x.count];
    }
    return result;
}

/* The first scalar of the member that an extractvalue or insertvalue names. */
static uint32_t member_start(importer *im, LLVMValueRef v)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(v, 0));
    uint32_t start = 0;
    for (unsigned i = 0; i < LLVMGetNumIndices(v); i++) {
        unsigned index = LLVMGetIndices(v)[i];
        if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
            type = LLVMGetElementType(type);
            start += index * im_layout(im, type)->count;
            continue;
        }
        for (unsigned field = 0; field < index; field++)
            start += im_layout(im, LLVMStructGetTypeAtIndex(type, field))->count;
        type = LLVMStructGetTypeAtIndex(type, index);
    }
    return start;
}

static value extract_member(importer *im, LLVMValueRef v)
{
    value whole = operand(im, v, 0);
    return (value){whole.at + member_start(im, v), im_layout(im, LLVMTypeOf(v))->count};
}

static value insert_member(importer *im, LLVMValueRef v)
{
    value result = copy_of(im, operand(im, v, 0)), member = operand(im, v, 1);
    memcpy(result.at + member_start(im, v), member.at, member.count * sizeof(scalar));
    return result;
}

/* ---- Memory ---- */

static value load(importer *im, LLVMValueRef v)
{
    memory_access from = im_access_of(im, v, 0);
    const layout *type = im_layout(im, LLVMTypeOf(v));
    LLVMUseRef use = LLVMGetFirstUse(v);

    if (type->count == 1 && type->shapes[0].bits < 32 && use && LLVMIsASExtInst(LLVMGetUser(use)))
        from.flags |= HD_SIGNED;
    if (LLVMGetMetadata(v, im->unit->invariant_kind))
        from.pointer.known |= READ_ONLY;
    return im_load(im, from, type);
}

static value store(importer *im, LLVMValueRef v)
{
    value x = operand(im, v, 0);
    im_store(im, im_access_of(im, v, 1), im_layout(im, LLVMTypeOf(LLVMGetOperand(v, 0))), x);
    return (value){0};
}

static value allocate(importer *im, LLVMValueRef v)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(v);
    LLVMValueRef function = LLVMGetBasicBlockParent(block);
    const source_function *body = im_fact(im, function, sizeof(source_function));
    scalar count = im_operand(im, v, 0);

    if (!is_constant(count))
        im_fail(im, "a private array whose size is not a constant is not supported");
    if (body->has_loop && block != LLVMGetEntryBasicBlock(function))
        im_fail(im, "in a function with loops, alloca must be in the entry block");

    uint64_t size = HD_MIN(im_size_of(im, LLVMGetAllocatedType(v)), UINT32_MAX) *
                    HD_MIN(count.addend, UINT32_MAX);
    value result = copy_of(im, im_undefined(im, LLVMTypeOf(v)));
    result.at[0] = im_pointer(result.at[0], HD_PRIVATE, hd_none(),
                              im_reserve_private(im, size, LLVMGetAlignment(v)));
    return result;
}

value im_compute(importer *im, LLVMValueRef v, LLVMOpcode opcode)
{
    static const uint16_t binary_ops[] = {
        [LLVMAdd] = HD_OP_ADD,   [LLVMFAdd] = HD_OP_FADD, [LLVMSub] = HD_OP_SUB,
        [LLVMFSub] = HD_OP_FSUB, [LLVMMul] = HD_OP_MUL,   [LLVMFMul] = HD_OP_FMUL,
        [LLVMUDiv] = HD_OP_UDIV, [LLVMSDiv] = HD_OP_SDIV, [LLVMFDiv] = HD_OP_FDIV,
        [LLVMURem] = HD_OP_UREM, [LLVMSRem] = HD_OP_SREM, [LLVMFRem] = HD_OP_FREM,
        [LLVMShl] = HD_OP_SHL,   [LLVMLShr] = HD_OP_LSHR, [LLVMAShr] = HD_OP_ASHR,
        [LLVMAnd] = HD_OP_AND,   [LLVMOr] = HD_OP_OR,     [LLVMXor] = HD_OP_XOR,
    };
    switch (opcode) {
    case LLVMAdd ... LLVMXor: return binary(im, v, opcode, binary_ops[opcode]);
    case LLVMTrunc ... LLVMIntToPtr:
    case LLVMPtrToAddr:
    case LLVMAddrSpaceCast:
    case LLVMFNeg:
    case LLVMFreeze: return unary(im, v, opcode);
    case LLVMBitCast: return im_reinterpret(im, operand(im, v, 0), im_layout(im, LLVMTypeOf(v)));
    case LLVMICmp: return compare(im, v, LLVMGetICmpPredicate(v));
    case LLVMFCmp: return compare(im, v, LLVMGetFCmpPredicate(v));
    case LLVMSelect: return select_values(im, v);
    case LLVMGetElementPtr: return im_element_address(im, v);
    case LLVMExtractElement: return extract_element(im, v);
    case LLVMInsertElement: return insert_element(im, v);
    case LLVMShuffleVector: return shuffle(im, v);
    case LLVMExtractValue: return extract_member(im, v);
    case LLVMInsertValue: return insert_member(im, v);
    case LLVMAlloca: return allocate(im, v);
    case LLVMLoad: return load(im, v);
    case LLVMStore: return store(im, v);
    case LLVMFence:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return im_atomic_instruction(im, v, opcode);
    case LLVMVAArg: im_fail(im, "variable arguments are not supported");
    case LLVMIndirectBr:
    case LLVMCallBr: im_fail(im, "indirect branches are not supported");
    default: im_fail(im, "exceptions are not supported");
    }
}
