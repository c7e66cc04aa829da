/* Where things came from: source lines from debug information, or else lines of the .ll text. */
#include "importer.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>

/* ---- LLVM keeps no line numbers, so the text is scanned for one instruction a line. A function
 * for which that gives the wrong count has only its first line. ---- */

static bool starts_with(const char *line, const char *end, const char *word)
{
    return (size_t)(end - line) >= strlen(word) && memcmp(line, word, strlen(word)) == 0;
}

static bool is_instruction(const char *line, const char *end)
{
    if (line == end || (*line != '%' && !islower((unsigned char)*line)))
        return false;
    while (line < end && !isspace((unsigned char)*line) && *line != ':')
        line++;
    return line == end || *line != ':';
}

text_functions im_scan_text(hd_arena *arena, const char *text, size_t size)
{
    text_functions functions = {0};
    bool in_body = false, in_cases = false;
    uint32_t number = 1;

    for (const char *line = text, *end; line < text + size; line = end + 1, number++) {
        end = memchr(line, '\n', text + size - line);
        end = end ? end : text + size;
        while (line < end && isspace((unsigned char)*line))
            line++;
        const char *comment = memchr(line, ';', end - line);
        size_t length = (comment ? comment : end) - line;

        if (starts_with(line, end, "define") && is_instruction(line, end)) {
            hd_push(arena, functions, (text_function){.line = number});
            in_body = true;
        } else if (starts_with(line, end, "}")) {
            in_body = false;
        } else if (in_body && !in_cases && is_instruction(line, end)) {
            hd_push(arena, hd_last(functions).instruction_lines, number);
            in_cases = starts_with(line, end, "switch");
        }
        in_cases = in_cases && !memchr(line, ']', length);
    }
    return functions;
}

const char *im_name(importer *im, LLVMValueRef v)
{
    size_t length;
    const char *name = LLVMGetValueName2(v, &length);
    return hd_copy(&im->m->arena, length ? name : "", length);
}

static const char *file_of(importer *im, LLVMValueRef v)
{
    unsigned length;
    const char *name = LLVMGetDebugLocFilename(v, &length);
    if (!length)
        return im->m->places.at[0].file;
    uint32_t *slot = hd_name_slot(&im->arena, &im->file_names, name, length);
    if (!*slot) {
        hd_push(&im->arena, im->files, hd_copy(&im->m->arena, name, length));
        *slot = im->files.count;
    }
    return im->files.at[*slot - 1];
}

/* What follows comes from this instruction. One without a place keeps that of the one before. */
void im_locate(importer *im, LLVMValueRef v, uint32_t text_line)
{
    LLVMMetadataRef place = LLVMInstructionGetDebugLoc(v);
    im->current = v;
    if (place && place != im->last_place && LLVMDILocationGetLine(place)) {
        im->b.loc = hd_new_loc(im->m, file_of(im, v), LLVMDILocationGetLine(place),
                               LLVMDILocationGetColumn(place));
        im->last_place = place;
    } else if (text_line && !im->last_place) {
        im->b.loc = hd_new_loc(im->m, im->m->places.at[0].file, text_line, 0);
    }
}

hd_loc im_locate_function(importer *im, LLVMValueRef function)
{
    const text_function *text =
        ((source_function *)im_fact(im, function, sizeof(source_function)))->text;
    im->current = function;
    im->last_place = NULL;
    if (LLVMGetSubprogram(function))
        return hd_new_loc(im->m, file_of(im, function), LLVMGetDebugLocLine(function), 0);
    return text ? hd_new_loc(im->m, im->m->places.at[0].file, text->line, 0) : 0;
}

static bool is_numbered(LLVMValueRef v)
{
    size_t length;
    LLVMGetValueName2(v, &length);
    return !length && LLVMGetTypeKind(LLVMTypeOf(v)) != LLVMVoidTypeKind;
}

/* Gives each block the label that LLVM would print: its name, or its number among the unnamed. */
uint32_t im_label_blocks(importer *im, LLVMValueRef function)
{
    unsigned number = 0, count = 0;
    for (LLVMValueRef param = LLVMGetFirstParam(function); param; param = LLVMGetNextParam(param))
        number += is_numbered(param);

    for (LLVMBasicBlockRef B = LLVMGetFirstBasicBlock(function), next; B; B = next) {
        source_block *block = im_block_info(im, B);
        block->label = LLVMGetBasicBlockName(B);
        if (!*block->label)
            block->label = hd_format(&im->arena, "%u", number++);
        next = LLVMGetNextBasicBlock(B);
        for (LLVMValueRef I = LLVMGetFirstInstruction(B); I; I = LLVMGetNextInstruction(I), count++)
            number += next && is_numbered(I);
    }
    return count;
}

void im_fail(importer *im, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *cause = hd_vformat(&im->arena, format, args);
    va_end(args);

    LLVMValueRef v = im->current;
    if (!v)
        hd_fail(im->m, 0, "%s", cause);
    if (LLVMIsAGlobalVariable(v))
        hd_fail(im->m, 0, "in variable %s: %s", im_name(im, v), cause);
    if (LLVMIsAFunction(v))
        hd_fail(im->m, im->b.loc, "in kernel %s: %s", im_name(im, v), cause);

    char *text = LLVMPrintValueToString(v);
    const char *instruction = hd_format(&im->arena, "%.300s", text + strspn(text, " "));
    LLVMDisposeMessage(text);

    LLVMBasicBlockRef block = LLVMGetInstructionParent(v);
    LLVMValueRef function = LLVMGetBasicBlockParent(block);
    im_label_blocks(im, function);
    const char *label = im_block_info(im, block)->label;
    const char *inside =
        function == im->kernel ? "" : hd_format(&im->arena, ", function %s", im_name(im, function));
    hd_fail(im->m, im->b.loc, "in kernel %s%s: %s\n  %s: %s", im_name(im, im->kernel), inside,
            cause, label, instruction);
}
