/* LLVM's types: their sizes, and each as a list of scalars. */
#include "importer.h"

/* LLVM lets sizes wrap, so they are checked from the inside out. */
uint64_t im_size_of(importer *im, LLVMTypeRef type)
{
    const uint64_t most = (uint64_t)1 << 40;
    layout *known = im_fact(im, type, sizeof(layout));
    if (known->is_sized)
        return known->size;

    LLVMTypeKind kind = LLVMGetTypeKind(type);
    uint64_t element = 0;
    im_descend(im);
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        im_size_of(im, LLVMStructGetTypeAtIndex(type, i));
    if (kind == LLVMArrayTypeKind)
        element = im_size_of(im, LLVMGetElementType(type));
    im->nesting--;

    if (kind == LLVMScalableVectorTypeKind || kind == LLVMTargetExtTypeKind ||
        !LLVMTypeIsSized(type))
        im_fail(im, "a type without a fixed size is not supported");
    known->size = LLVMABISizeOfType(im->unit->data_layout, type);
    known->is_sized = true;
    if (known->size > most || (element && LLVMGetArrayLength2(type) > most / element))
        im_fail(im, "a type of more than 2^40 bytes is not supported");
    return known->size;
}

static scalar shape_of(importer *im, LLVMTypeRef type)
{
    scalar shape = {.kind = FLOAT};
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind: return im_pointer_shape(im, LLVMGetPointerAddressSpace(type));
    case LLVMHalfTypeKind: shape.bits = 16; break;
    case LLVMFloatTypeKind: shape.bits = 32; break;
    case LLVMDoubleTypeKind: shape.bits = 64; break;
    case LLVMBFloatTypeKind: shape = (scalar){.kind = BFLOAT, .bits = 16}; break;
    case LLVMIntegerTypeKind:
        if (LLVMGetIntTypeWidth(type) > MAX_INTEGER_BITS)
            im_fail(im, "integers of more than %d bits are not supported", MAX_INTEGER_BITS);
        shape = (scalar){.kind = INTEGER, .bits = LLVMGetIntTypeWidth(type)};
        break;
    default: {
        char *text = LLVMPrintTypeToString(type);
        const char *name = hd_format(&im->arena, "%s", text);
        LLVMDisposeMessage(text);
        im_fail(im, "the type %s is not supported", name);
    }
    }

    if (!is_wide(shape)) {
        shape.ref = hd_undef(shape.bits == 1 ? HD_FILE_PRED : HD_FILE_LANE, word_count(shape.bits));
        return shape;
    }
    hd_ref *words = hd_new(&im->arena, hd_ref, word_count(shape.bits));
    for (unsigned i = 0; i < word_count(shape.bits); i++)
        words[i] = hd_undef(HD_FILE_LANE, 1);
    shape.words = words;
    return shape;
}

static void allocate_layout(importer *im, layout *out, uint64_t count)
{
    if (count > MAX_SCALARS)
        im_fail(im, "a value of more than %d elements is not supported", MAX_SCALARS);
    im_count_work(im, count);
    out->shapes = hd_new(&im->arena, scalar, count);
    out->offsets = hd_new(&im->arena, uint64_t, count);
}

static void append_layout(layout *out, const layout *part, uint64_t offset)
{
    for (uint32_t i = 0; i < part->count; i++, out->count++) {
        out->shapes[out->count] = part->shapes[i];
        out->offsets[out->count] = offset + part->offsets[i];
    }
}

static void lay_out_struct(importer *im, layout *out, LLVMTypeRef type)
{
    unsigned fields = LLVMCountStructElementTypes(type);
    uint64_t count = 0;
    im_size_of(im, type);
    for (unsigned i = 0; i < fields; i++)
        count += im_layout(im, LLVMStructGetTypeAtIndex(type, i))->count;
    allocate_layout(im, out, count);
    for (unsigned i = 0; i < fields; i++)
        append_layout(out, im_layout(im, LLVMStructGetTypeAtIndex(type, i)),
                      8 * LLVMOffsetOfElement(im->unit->data_layout, type, i));
}

static void lay_out_sequence(importer *im, layout *out, LLVMTypeRef type, bool is_vector)
{
    const layout *element = im_layout(im, LLVMGetElementType(type));
    uint64_t length = is_vector ? LLVMGetVectorSize(type) : LLVMGetArrayLength2(type);
    uint64_t stride =
        is_vector ? element->shapes[0].bits : 8 * im_size_of(im, LLVMGetElementType(type));

    allocate_layout(im, out, HD_MIN(length, UINT32_MAX) * element->count);
    for (uint64_t i = 0; element->count && i < length; i++)
        append_layout(out, element, i * stride);
}

const layout *im_layout(importer *im, LLVMTypeRef type)
{
    layout *out = im_fact(im, type, sizeof(layout));
    if (out->shapes)
        return out;

    im_descend(im);
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind: allocate_layout(im, out, 0); break;
    case LLVMStructTypeKind: lay_out_struct(im, out, type); break;
    case LLVMArrayTypeKind: lay_out_sequence(im, out, type, false); break;
    case LLVMVectorTypeKind: lay_out_sequence(im, out, type, true); break;
    default: allocate_layout(im, out, 1); out->shapes[out->count++] = shape_of(im, type);
    }
    im->nesting--;
    return out;
}
