/* A kernel's parameters: where each lies, and its value. */
#include "importer.h"

/* Lays a parameter out, and gives its address. */
static memory_access place_param(importer *im, hd_param *param, LLVMTypeRef type, unsigned align,
                                 scalar shape)
{
    hd_kernel *kernel = &im->b.f->kernel;
    uint32_t limit = im->m->target ? im->m->target->max_param_bytes : MAX_STORAGE_BYTES;
    uint64_t size = im_size_of(im, type), offset = hd_align_up(kernel->param_bytes, align);

    if (size > limit || offset + size > limit)
        im_fail(im, "the parameters take more than %u bytes", limit);
    param->offset = offset;
    param->size = size;
    kernel->param_bytes = offset + size;
    kernel->param_align = HD_MAX(kernel->param_align, align);
    return (memory_access){im_pointer(shape, HD_PARAM, hd_none(), offset), align};
}

static unsigned stated_alignment(importer *im, unsigned index)
{
    LLVMAttributeRef align = im_attribute(im->kernel, index + 1, "align");
    return align ? HD_MIN(LLVMGetEnumAttributeValue(align), 1u << 30) : 0;
}

static scalar pointer_param(importer *im, unsigned index, hd_param *param, memory_access at,
                            scalar shape)
{
    if (shape.declared == HD_PRIVATE)
        im_fail(im, "parameter %u points to private memory", index);
    if (shape.declared == HD_LOCAL) {
        param->kind = HD_PARAM_LOCAL;
        param->pointee_align = HD_MAX(stated_alignment(im, index), 1);
        return im_pointer(shape, HD_LOCAL, im_load_scalar(im, at, integer(32, hd_none())).ref, 0);
    }

    scalar p = im_load_scalar(im, at, shape);
    param->kind = HD_PARAM_BUFFER;
    if (im_attribute(im->kernel, index + 1, "noalias") &&
        im_attribute(im->kernel, index + 1, "readonly"))
        p.known |= READ_ONLY;
    return p;
}

static value import_param(importer *im, unsigned index, hd_param *param)
{
    LLVMValueRef source = LLVMGetParam(im->kernel, index);
    LLVMTypeRef type = LLVMTypeOf(source);
    const layout *l = im_layout(im, type);
    LLVMAttributeRef in_memory = im_attribute(im->kernel, index + 1, "byref");
    value result = im_new_value(im, 1);

    in_memory = in_memory ? in_memory : im_attribute(im->kernel, index + 1, "byval");
    if (in_memory) {
        type = LLVMGetTypeAttributeValue(in_memory);
        im_size_of(im, type);
        unsigned align = stated_alignment(im, index);
        align = align ? align : LLVMABIAlignmentOfType(im->unit->data_layout, type);
        memory_access at = place_param(im, param, type, align, l->shapes[0]);
        bool must_copy = im->copies_params && LLVMGetFirstUse(source);
        result.at[0] = must_copy ? im_private_copy(im, at, type) : at.pointer;
        return result;
    }

    unsigned align = LLVMABIAlignmentOfType(im->unit->data_layout, type);
    memory_access at = place_param(im, param, type, align, (scalar){.kind = POINTER, .bits = 64});
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return im_load(im, at, l);
    result.at[0] = pointer_param(im, index, param, at, l->shapes[0]);
    return result;
}

static const char *param_name(importer *im, LLVMValueRef source, LLVMValueRef stated)
{
    unsigned length = 0;
    const char *name = stated ? LLVMGetMDString(stated, &length) : NULL;
    name = length ? hd_copy(&im->m->arena, name, length) : im_name(im, source);
    return *name ? name : NULL;
}

void im_import_params(importer *im)
{
    enum { OPENCL_CONSTANT = 2 };
    unsigned count = LLVMCountParams(im->kernel);
    const LLVMValueRef *names = im_kernel_metadata(im, "kernel_arg_name", count);
    const LLVMValueRef *spaces = im_kernel_metadata(im, "kernel_arg_addr_space", count);

    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef source = LLVMGetParam(im->kernel, i);
        hd_param param = {.name = param_name(im, source, names[i])};
        value x = import_param(im, i, &param);
        if (param.kind == HD_PARAM_BUFFER && im_number_in(spaces[i]) == OPENCL_CONSTANT)
            x.at[0].known |= READ_ONLY;
        hd_push(&im->b.f->arena, im->b.f->kernel.params, param);
        im_define(im, source, x);
    }
}
