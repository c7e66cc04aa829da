/* A module's dialect, and each kernel's attributes, parameters and storage. */
#include "importer.h"

#include <stdlib.h>

/* ---- Attributes ---- */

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
static LLVMValueRef *kernel_metadata(importer *im, const char *name, unsigned count)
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

static uint32_t number_in(LLVMValueRef operand)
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
    const LLVMValueRef *required = kernel_metadata(im, "reqd_work_group_size", 3);

    kernel->max_group_size =
        read_dimensions(im_string_attribute(im, im->kernel, "nvvm.maxntid"), bounds);
    if (read_dimensions(im_string_attribute(im, im->kernel, "amdgpu-flat-work-group-size"), bounds))
        kernel->max_group_size = bounds[1];
    read_dimensions(im_string_attribute(im, im->kernel, "nvvm.reqntid"), kernel->group_size);
    if (number_in(required[0]) && number_in(required[1]) && number_in(required[2]))
        for (unsigned i = 0; i < 3; i++)
            kernel->group_size[i] = HD_MIN(number_in(required[i]), 1u << 20);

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

/* ---- Storage ---- */

hd_builder im_enter_prologue(importer *im)
{
    hd_builder back = im->b;
    im->b.block = im->prologue->block;
    im->b.before = im->prologue;
    return back;
}

static uint32_t reserve(importer *im, uint32_t *top, uint64_t size, unsigned align, uint32_t limit,
                        const char *what)
{
    uint64_t offset = hd_align_up(*top, HD_MAX(align, 4));
    if (size > limit || offset + size > limit)
        im_fail(im, "too much %s: it needs %llu bytes, and the limit is %u", what,
                (unsigned long long)(offset + size), limit);
    *top = hd_align_up(offset + size, 4);
    return offset;
}

uint32_t im_reserve_private(importer *im, uint64_t size, unsigned align)
{
    uint32_t limit = im->m->target ? im->m->target->max_private_bytes : MAX_STORAGE_BYTES;
    uint32_t offset =
        reserve(im, &im->private_top, HD_MAX(size, 1), align, limit, "private memory");
    hd_kernel *kernel = &im->b.f->kernel;
    kernel->private_bytes = HD_MAX(kernel->private_bytes, im->private_top);
    return offset;
}

uint32_t im_reserve_local(importer *im, uint64_t size, unsigned align, const char *name)
{
    uint32_t limit = im->m->target ? im->m->target->max_local_bytes : MAX_STORAGE_BYTES;
    return reserve(im, &im->b.f->kernel.local_bytes, size, align, limit,
                   hd_format(&im->scratch, "local memory with '%s'", name));
}

/* ---- Parameters ---- */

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

static void import_params(importer *im)
{
    enum { OPENCL_CONSTANT = 2 };
    unsigned count = LLVMCountParams(im->kernel);
    const LLVMValueRef *names = kernel_metadata(im, "kernel_arg_name", count);
    const LLVMValueRef *spaces = kernel_metadata(im, "kernel_arg_addr_space", count);

    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef source = LLVMGetParam(im->kernel, i);
        hd_param param = {.name = param_name(im, source, names[i])};
        value x = import_param(im, i, &param);
        if (param.kind == HD_PARAM_BUFFER && number_in(spaces[i]) == OPENCL_CONSTANT)
            x.at[0].known |= READ_ONLY;
        hd_push(&im->b.f->arena, im->b.f->kernel.params, param);
        im_define(im, source, x);
    }
}

/* ---- Kernels ---- */

static void start_kernel(importer *im)
{
    hd_func *f = hd_new_func(im->m, im_name(im, im->kernel));
    const source_block *entry = im_block_info(im, LLVMGetEntryBasicBlock(im->kernel));

    hd_arena_release(&im->scratch);
    im->values = (table){0};
    memset(&im->origins, 0, sizeof im->origins);
    im->dynamic_local = NULL;
    memset(im->segment_base, 0, sizeof im->segment_base);
    im->work = im->private_top = im->dynamic_local_align = 0;
    im->escapes = im->retry = im->has_dead_code = false;

    f->kernel.loc = im_locate_function(im, im->kernel);
    im->b = (hd_builder){.f = f, .block = hd_new_block(f, entry->label), .loc = f->kernel.loc};
    im->prologue = hd_emit(&im->b, HD_OP_PCOPY, 0, 0);
    f->kernel.flush_denormals = flushes_denormals(im);
    read_launch_bounds(im, &f->kernel);
}

static void finish_kernel(importer *im)
{
    hd_func *f = im->b.f;
    im->current = im->kernel;
    if (im->dynamic_local)
        im->dynamic_local->src[0] =
            hd_imm(im_reserve_local(im, 0, im->dynamic_local_align, "extern"));
    hd_remove(im->prologue);
    if (im->has_dead_code)
        hd_remove_unreachable(f);

    /* If no local or private address was ever made flat, every flat address is a global one. */
    if (im->has_flat_access && !im->escapes)
        hd_foreach_instr(f, I)
            I->space = I->space == HD_FLAT ? HD_GLOBAL : I->space;
    im->module_work += HD_MAX(im->work / 2, f->defs.count);
    hd_release_scratch(f);
}

static void import_kernel(importer *im, LLVMValueRef kernel)
{
    im->kernel = kernel;
    uint32_t size = im_label_blocks(im, kernel);
    im->copies_params = im->has_flat_access = false;
    for (im->attempt = 0;; im->attempt++) {
        start_kernel(im);
        im_make_room(&im->scratch, &im->values, HD_MIN(size + size / 4, MAX_KERNEL_WORK));
        import_params(im);
        im_import_body(im, kernel);
        im_write_variables(im);
        if (!im->retry)
            break;
        hd_free_func(hd_pop(im->m->funcs));
    }
    finish_kernel(im);
}

/* ---- The module ---- */

static const struct {
    const char *architecture;
    LLVMCallConv convention;
    const char *data_layout; /* for a module that states none */
} dialects[] = {
    [AMDGCN] = {"amdgcn", LLVMAMDGPUKERNELCallConv,
                "e-p3:32:32-p5:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256"},
    [NVPTX] = {"nvptx64", LLVMPTXKernelCallConv, "e-i64:64-i128:128-v16:16-v32:32"},
    [SPIR] = {"spir64", LLVMSPIRKERNELCallConv,
              "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256"},
};

static bool is_kernel(LLVMValueRef function)
{
    for (dialect d = 0; d < HD_COUNT(dialects); d++)
        if (LLVMGetFunctionCallConv(function) == dialects[d].convention)
            return !LLVMIsDeclaration(function);
    return false;
}

static LLVMValueRef next_kernel(LLVMValueRef function)
{
    while (function && !is_kernel(function))
        function = LLVMGetNextFunction(function);
    return function;
}

/* Without a triple, the kernels' calling convention tells; a library then has the input's. */
static dialect find_dialect(importer *im, const unit *u)
{
    const char *triple = LLVMGetTarget(u->source);
    LLVMValueRef kernel = next_kernel(LLVMGetFirstFunction(u->source));
    size_t length = strcspn(triple, "-");

    for (dialect d = 0; d < HD_COUNT(dialects); d++) {
        const char *name = dialects[d].architecture;
        if (length ? length == strlen(name) && strncmp(triple, name, length) == 0
                   : kernel && LLVMGetFunctionCallConv(kernel) == dialects[d].convention)
            return d;
    }
    if (length)
        im_fail(im, "%s is for %s, but device code for amdgcn, nvptx64 or spir64 is needed",
                u->path ? u->path : "the module", triple);
    return im->main.dialect;
}

void im_describe_unit(importer *im, unit *u)
{
    LLVMContextRef context = LLVMGetModuleContext(u->source);
    const char *stated = LLVMGetDataLayoutStr(u->source);

    u->dialect = find_dialect(im, u);
    u->data_layout = LLVMCreateTargetData(*stated ? stated : dialects[u->dialect].data_layout);
    u->fpmath_kind = LLVMGetMDKindIDInContext(context, "fpmath", strlen("fpmath"));
    u->invariant_kind =
        LLVMGetMDKindIDInContext(context, "invariant.load", strlen("invariant.load"));
    if (LLVMByteOrder(u->data_layout) != LLVMLittleEndian)
        im_fail(im, "big-endian modules are not supported");
}

static bool is_wanted(LLVMValueRef kernel, const char *name)
{
    size_t length;
    const char *symbol = LLVMGetValueName2(kernel, &length);
    return name && (strcmp(symbol, name) == 0 || hd_is_mangled_name(symbol, name));
}

static void import_module(hd_module *m, void *data)
{
    importer *im = data;
    LLVMModuleRef source = im->main.source;
    const char *only = im->input->only_kernel;

    im->unit = &im->main;
    im_describe_unit(im, im->unit);
    LLVMValueRef kernel = next_kernel(LLVMGetFirstFunction(source));
    if (!kernel)
        im_fail(im, "there is no kernel: no function is defined as amdgpu_kernel, ptx_kernel or "
                    "spir_kernel");
    im_open_libraries(im);

    /* If none has the name, the caller will want to say which there are. */
    bool is_chosen = false;
    for (LLVMValueRef k = kernel; k; k = next_kernel(LLVMGetNextFunction(k)))
        is_chosen |= is_wanted(k, only);
    for (; kernel; kernel = next_kernel(LLVMGetNextFunction(kernel)))
        if (!is_chosen || is_wanted(kernel, only))
            import_kernel(im, kernel);
}

void im_import(hd_module *m, const hd_input *input, LLVMModuleRef source, text_functions text)
{
    importer im = {.m = m, .input = input, .main.source = source};
    hd_foreach(text, function) {
        LLVMValueRef found = LLVMGetNamedFunction(source, function->name);
        if (found)
            ((source_function *)im_fact(&im, found, sizeof(source_function)))->text = function;
    }

    bool done = hd_try(m, import_module, &im);
    if (im.main.data_layout)
        LLVMDisposeTargetData(im.main.data_layout);
    im_close_libraries(&im);
    hd_arena_release(&im.scratch);
    hd_arena_release(&im.arena);
    if (!done)
        hd_fail_again(m);
}
