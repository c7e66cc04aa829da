/* A function's attributes and metadata, and what they say about a kernel's launch. */
#include "importer.h"

#include <stdlib.h>

LLVMAttributeRef im_attribute(LLVMValueRef function, unsigned index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index,
                                       LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

/* Empty if there is none. */
const char *im_string_attribute(importer *im, LLVMValueRef function, const char *name)
{
    LLVMAttributeRef attribute =
        LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
    unsigned length = 0;
    const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    return length ? hd_copy(&im->scratch, text, length) : "";
}

/* The operands of the kernel's metadata of this kind, if it has `count` of them; or nulls. */
LLVMValueRef *im_kernel_metadata(importer *im, const char *name, unsigned count)
{
    LLVMContextRef context = LLVMGetModuleContext(im->unit->source);
    unsigned kind = LLVMGetMDKindIDInContext(context, name, strlen(name));
    LLVMValueRef *operands = hd_new(&im->scratch, LLVMValueRef, count);
    size_t entries;
    LLVMValueMetadataEntry *all = LLVMGlobalCopyAllMetadata(im->kernel, &entries);

    for (size_t i = 0; i < entries; i++) {
        if (LLVMValueMetadataEntriesGetKind(all, i) != kind)
            continue;
        LLVMValueRef node =
            LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(all, i));
        if (LLVMGetMDNodeNumOperands(node) == count)
            LLVMGetMDNodeOperands(node, operands);
    }
    LLVMDisposeValueMetadataEntries(all);
    return operands;
}

uint32_t im_number_in(LLVMValueRef operand)
{
    return LLVMIsAConstantInt(operand) ? LLVMConstIntGetZExtValue(operand) : 0;
}

/* Reads "x,y,z", where a missing number is 1, and returns the product. Nothing gives zeros. */
static uint32_t read_dimensions(const char *text, uint32_t out[3])
{
    uint64_t product = *text != 0;
    for (unsigned i = 0; i < 3; i++) {
        char *end;
        unsigned long n = strtoul(text, &end, 10);
        out[i] = end == text ? product != 0 : HD_MIN(n, 1u << 20);
        product *= out[i];
        text = end + (*end == ',');
    }
    return HD_MIN(product, UINT32_MAX);
}

static void read_launch_bounds(importer *im, hd_kernel *kernel)
{
    uint32_t bounds[3];
    const LLVMValueRef *required = im_kernel_metadata(im, "reqd_work_group_size", 3);

    kernel->max_group_size =
        read_dimensions(im_string_attribute(im, im->kernel, "nvvm.maxntid"), bounds);
    if (read_dimensions(im_string_attribute(im, im->kernel, "amdgpu-flat-work-group-size"), bounds))
        kernel->max_group_size = bounds[1];
    read_dimensions(im_string_attribute(im, im->kernel, "nvvm.reqntid"), kernel->group_size);
    if (im_number_in(required[0]) && im_number_in(required[1]) && im_number_in(required[2]))
        for (unsigned i = 0; i < 3; i++)
            kernel->group_size[i] = HD_MIN(im_number_in(required[i]), 1u << 20);

    uint64_t size = (uint64_t)kernel->group_size[0] * kernel->group_size[1] * kernel->group_size[2];
    const hd_target *target = im->m->target;
    if (target && size > target->max_group_size)
        im_fail(im, "it needs work-groups of %llu, and %s has at most %u", (unsigned long long)size,
                target->name, target->max_group_size);
    if (size)
        kernel->max_group_size = HD_MIN(size, UINT32_MAX);
    if (target)
        kernel->max_group_size = HD_MIN(kernel->max_group_size, target->max_group_size);
}

static bool flushes_denormals(importer *im)
{
    const char *mode = im_string_attribute(im, im->kernel, "denormal-fp-math-f32");
    mode = *mode ? mode : im_string_attribute(im, im->kernel, "denormal-fp-math");
    return strcmp(mode, "preserve-sign,preserve-sign") == 0 || strcmp(mode, "preserve-sign") == 0;
}

void im_read_attributes(importer *im, hd_kernel *kernel)
{
    kernel->flush_denormals = flushes_denormals(im);
    read_launch_bounds(im, kernel);
}
