/* A module's dialect, and the steps that import each of its kernels. */
#include "importer.h"

/* ---- Kernels ---- */

hd_builder im_enter_prologue(importer *im)
{
    hd_builder back = im->b;
    im->b.block = im->prologue->block;
    im->b.before = im->prologue;
    return back;
}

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
    im->frozen = (hd_indices){0};
    im->prologue = hd_emit(&im->b, HD_OP_PCOPY, 0, 0);
    im_read_attributes(im, &f->kernel);
}

static void finish_kernel(importer *im)
{
    hd_func *f = im->b.f;
    im->current = im->kernel;
    if (im->dynamic_local)
        im->dynamic_local->src[0] =
            hd_imm(im_reserve_local(im, 0, im->dynamic_local_align, "extern"));
    im_settle_frozen(im);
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
        im_import_params(im);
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
