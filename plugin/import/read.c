/* From bytes to a module: telling the kinds of input apart, and LLVM's readers. */
#include "importer.h"

#include <ctype.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <pthread.h>
#include <stdlib.h>

static bool has_prefix(const void *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static bool is_bitcode(const void *bytes, size_t size)
{
    return has_prefix(bytes, size, "BC\xc0\xde") || has_prefix(bytes, size, "\xde\xc0\x17\x0b");
}

/* A copy of one of LLVM's messages, without the blank lines at its end. */
static const char *take_message(hd_arena *arena, char *message)
{
    size_t length = strnlen(message, 1000);
    while (length && isspace((unsigned char)message[length - 1]))
        length--;
    const char *copy = hd_copy(arena, message, length);
    LLVMDisposeMessage(message);
    return copy;
}

static void guard(const hd_input *input, const char *name)
{
    if (input->guard)
        input->guard(name);
}

/* Keeps LLVM's first error in the module. */
static void note_diagnostic(LLVMDiagnosticInfoRef info, void *data)
{
    hd_module *m = data;
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError && !m->error)
        m->error = take_message(&m->arena, LLVMGetDiagInfoDescription(info));
}

static LLVMModuleRef parse_bitcode(hd_module *m, const hd_input *input, LLVMContextRef context,
                                   const char *name, bool is_lazy)
{
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(input->bytes, input->size, "", false);
    LLVMModuleRef source;

    guard(input, name);
    bool failed = (is_lazy ? LLVMGetBitcodeModuleInContext2
                           : LLVMParseBitcodeInContext2)(context, buffer, &source);
    guard(input, NULL);
    if (failed || !is_lazy)
        LLVMDisposeMemoryBuffer(buffer);
    if (failed)
        hd_fail(m, hd_new_loc(m, name, 0, 0), "cannot read this bitcode: %s",
                m->error ? m->error : "it is damaged");
    return source;
}

/* Of zero bytes in what should be text. */
static const char *guess_cause(const hd_module *m, const hd_input *input)
{
    if (has_prefix(input->bytes, input->size, "\xff\xfe"))
        return ": text must be UTF-8, not UTF-16";
    return m->target ? "" : ": a binary needs its target named";
}

static LLVMModuleRef parse_text(hd_module *m, const hd_input *input, LLVMContextRef context,
                                const char *name)
{
    if (memchr(input->bytes, 0, input->size))
        hd_fail(m, hd_new_loc(m, name, 0, 0),
                "this is neither LLVM IR, heddle IR nor code for the target%s",
                guess_cause(m, input));

    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(input->bytes, input->size, "in");
    LLVMModuleRef source;
    char *message;
    guard(input, name);
    bool failed = LLVMParseIRInContext2(context, buffer, &source, &message);
    guard(input, NULL);
    LLVMDisposeMemoryBuffer(buffer);
    if (!failed)
        return source;

    /* "in:LINE:COLUMN: error: CAUSE" */
    const char *text = take_message(&m->arena, message), *cause = strstr(text, "error: ");
    char *rest;
    uint32_t line = strtoul(text + strcspn(text, "0123456789 "), &rest, 10);
    uint32_t column = *rest == ':' ? strtoul(rest + 1, NULL, 10) : 0;
    hd_fail(m, hd_new_loc(m, name, line, column), "%s", cause ? cause + strlen("error: ") : text);
}

LLVMModuleRef im_parse(hd_module *m, const hd_input *input, LLVMContextRef context,
                       const char *name, bool is_lazy)
{
    LLVMContextSetDiagnosticHandler(context, note_diagnostic, m);
    return is_bitcode(input->bytes, input->size) ? parse_bitcode(m, input, context, name, is_lazy)
                                                 : parse_text(m, input, context, name);
}

/* Running no passes on a function is llvm-c's way to have it read. */
void im_read_body(importer *im, definition function)
{
    LLVMPassManagerRef no_passes = LLVMCreateFunctionPassManagerForModule(function.unit->source);
    guard(im->input, function.unit->path);
    LLVMRunFunctionPassManager(no_passes, function.value);
    bool broken = LLVMVerifyFunction(function.value, LLVMReturnStatusAction);
    guard(im->input, NULL);
    LLVMDisposePassManager(no_passes);
    if (broken)
        im_fail(im, "'%s' in %s is not valid LLVM IR", im_name(im, function.value),
                function.unit->path);
}

/* ---- The input ---- */

typedef struct reader {
    const hd_input *input;
    LLVMModuleRef source;       /* the caller's, or else parsed from the input */
    LLVMContextRef contexts[2]; /* for that, and for its optimised form */
    hd_arena arena;
} reader;

static text_functions locate_functions(reader *r)
{
    text_functions text = im_scan_text(&r->arena, r->input->bytes, r->input->size);
    uint32_t count = 0;
    size_t length;
    for (LLVMValueRef f = LLVMGetFirstFunction(r->source); f; f = LLVMGetNextFunction(f))
        if (!LLVMIsDeclaration(f) && count++ < text.count)
            text.at[count - 1].name = LLVMGetValueName2(f, &length);
    return count == text.count ? text : (text_functions){0};
}

static void verify(hd_module *m, const reader *r, text_functions text)
{
    const char *name = m->places.at[0].file;
    char *message;
    guard(r->input, name);
    bool broken = LLVMVerifyModule(r->source, LLVMReturnStatusAction, &message);
    LLVMValueRef f = broken ? LLVMGetFirstFunction(r->source) : NULL;
    uint32_t index = 0;
    for (; f && (LLVMIsDeclaration(f) || !LLVMVerifyFunction(f, LLVMReturnStatusAction));
         f = LLVMGetNextFunction(f))
        index += !LLVMIsDeclaration(f);
    guard(r->input, NULL);

    const char *cause = take_message(&m->arena, message);
    size_t length;
    if (f)
        hd_fail(m, hd_new_loc(m, name, index < text.count ? text.at[index].line : 0, 0),
                "in function %s: invalid LLVM IR: %s", LLVMGetValueName2(f, &length), cause);
    if (broken)
        hd_fail(m, 0, "invalid LLVM IR: %s", cause);
}

static void read_llvm(hd_module *m, void *data)
{
    reader *r = data;
    const char *name = m->places.at[0].file;
    text_functions text = {0};

    if (!r->source) {
        r->contexts[0] = LLVMContextCreate();
        r->source = im_parse(m, r->input, r->contexts[0], name, false);
        text = is_bitcode(r->input->bytes, r->input->size) ? text : locate_functions(r);
        verify(m, r, text);
    }
    guard(r->input, name);
    bool optimises = !m->as_written && im_is_unoptimised(r->source);
    hd_bytes optimised = optimises ? im_optimise(m, r->source) : (hd_bytes){0};
    guard(r->input, NULL);
    if (optimised.count) {
        r->contexts[1] = LLVMContextCreate();
        r->source =
            im_parse(m, &(hd_input){optimised.at, optimised.count}, r->contexts[1], name, false);
        hd_foreach(text, function)
            function->instruction_lines.count = 0;
    }
    im_import(m, r->input, r->source, text);
}

static void import(hd_module *m, const hd_input *input, LLVMModuleRef source)
{
    reader r = {input, source};
    bool done = hd_try(m, read_llvm, &r);
    guard(input, m->places.at[0].file);
    for (unsigned i = 0; i < HD_COUNT(r.contexts); i++)
        if (r.contexts[i] && !input->leaks_llvm)
            LLVMContextDispose(r.contexts[i]);
    guard(input, NULL);
    hd_arena_release(&r.arena);
    if (!done)
        hd_fail_again(m);
}

void hd_import_module(hd_module *m, LLVMModuleRef source)
{
    import(m, &(hd_input){0}, source);
}

/* Otherwise the readers end the process at broken IR that has debug information. */
static void configure_llvm(void)
{
    const char *const words[] = {"heddle", "-disable-auto-upgrade-debug-info"};
    LLVMParseCommandLineOptions(HD_COUNT(words), words, "");
}

static void import_input(hd_module *m, const hd_input *input)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_llvm);
    import(m, input, NULL);
}

void hd_import_bytes(hd_module *m, const void *bytes, size_t size, const char *only_kernel)
{
    import_input(m, &(hd_input){bytes, size, only_kernel});
}

/* Whether the first word outside comments is "hir". */
static bool is_hir(const char *text, const char *end)
{
    for (bool in_comment = false; text < end; text++) {
        in_comment = *text == ';' || (in_comment && *text != '\n');
        if (!in_comment && !isspace((unsigned char)*text))
            break;
    }
    return has_prefix(text, end - text, "hir");
}

void hd_read_input(hd_module *m, const hd_input *input)
{
    const char *suffix = strrchr(m->places.at[0].file, '.');
    const hd_target *target = m->target;
    size_t mark = has_prefix(input->bytes, input->size, "\xef\xbb\xbf") ? 3 : 0;
    const char *text = (const char *)input->bytes + mark;
    hd_input plain = *input;

    plain.bytes = text;
    plain.size -= mark;
    if (is_bitcode(input->bytes, input->size))
        import_input(m, input);
    else if (is_hir(text, text + plain.size) || (suffix && strcmp(suffix, ".hir") == 0))
        hd_parse(m, text, plain.size);
    else if (!target || !target->read_binary || !target->read_binary(m, input->bytes, input->size))
        import_input(m, &plain);
}

void hd_read(hd_module *m, const void *bytes, size_t size, const char *only_kernel)
{
    hd_read_input(m, &(hd_input){bytes, size, only_kernel});
}
