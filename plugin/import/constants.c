/* LLVM's constants as values. */
#include "importer.h"

/* llvm-c gives an integer of more than 64 bits only as text, such as "i128 -5". */
static scalar wide_constant(importer *im, LLVMValueRef constant, unsigned bits)
{
    hd_ref *words = hd_new(&im->scratch, hd_ref, word_count(bits));
    char *text = LLVMPrintValueToString(constant);
    const char *digit = strchr(text, ' ') + 1;
    int sign = *digit == '-' ? -1 : 1;

    for (digit += sign < 0; *digit; digit++) {
        int64_t carry = (int64_t)sign * (*digit - '0');
        for (unsigned i = 0; i < word_count(bits); i++, carry >>= 32) {
            carry += (int64_t)words[i].value * 10;
            words[i] = hd_imm((uint32_t)carry);
        }
    }
    LLVMDisposeMessage(text);
    return im_from_words(im, bits, words);
}

static scalar scalar_constant(importer *im, LLVMValueRef constant, scalar shape)
{
    switch (LLVMGetValueKind(constant)) {
    case LLVMGlobalVariableValueKind: return im_variable(im, constant);
    case LLVMGlobalAliasValueKind: return im_value(im, LLVMAliasGetAliasee(constant)).at[0];
    case LLVMConstantPointerNullValueKind: return im_null(im, shape);
    case LLVMConstantIntValueKind:
        if (is_wide(shape))
            return wide_constant(im, constant, shape.bits);
        return im_constant(im, shape.bits, LLVMConstIntGetSExtValue(constant));
    case LLVMConstantFPValueKind: {
        LLVMTypeRef bits = LLVMIntTypeInContext(LLVMGetModuleContext(im->unit->source), shape.bits);
        return as_kind(scalar_constant(im, LLVMConstBitCast(constant, bits), shape), shape.kind);
    }
    case LLVMFunctionValueKind:
        im_fail(im, "the address of function '%s' is taken: indirect calls are not supported",
                im_name(im, constant));
    default: im_fail(im, "this kind of constant is not supported");
    }
}

value im_constant_value(importer *im, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    value shapes = im_undefined(im, type);

    if (LLVMIsUndef(constant))
        return shapes;
    if (LLVMGetValueKind(constant) == LLVMConstantExprValueKind) {
        hd_builder back = im_enter_prologue(im);
        value result = im_compute(im, constant, LLVMGetConstOpcode(constant));
        im->b = back;
        return result;
    }

    value result = im_new_value(im, shapes.count);
    if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind && kind != LLVMVectorTypeKind) {
        result.at[0] = scalar_constant(im, constant, shapes.at[0]);
        return result;
    }
    for (uint32_t i = 0, filled = 0; filled < result.count; i++) {
        value element = im_value(im, LLVMGetAggregateElement(constant, i));
        memcpy(result.at + filled, element.at, element.count * sizeof(scalar));
        filled += element.count;
    }
    return result;
}
