/* From the listing of LLVM's assembler or disassembler to one function of instructions.
 *
 * Kernels need no telling apart, since none falls into the next. Where the listing has no sizes,
 * each instruction counts as one word: only branches by label are then possible. */
#include "listing.h"

#include <ctype.h>
#include <stdlib.h>

hd_instr *hd_amd_add_foreign(hd_builder *b, const char *text, foreign_instr like)
{
    foreign_file *file = hd_amd_file_of(b->f);
    hd_module *m = file->m;
    const hd_place place = m->places.at[like.line ? file->lines.at[like.line].loc : 0];
    b->loc = hd_new_loc(m, place.file, place.line, 0);
    hd_reserve(&m->arena, file->instrs, b->loc + 1);
    file->instrs.count = b->loc + 1;
    foreign_instr *known = &file->instrs.at[b->loc];
    *known = like;
    known->text = text;

    hd_footprint fp;
    hd_clear_footprint(&fp);
    hd_instr *I = hd_emit(b, FOREIGN_PLAIN, 0, 0);
    if (!hd_amd_classify(b->f, I, known, &fp))
        I->op = FOREIGN_DATA;
    known->footprint = hd_copy(&m->arena, &fp, hd_footprint_bytes(&fp));
    return I;
}

static void add_instr(reader *r, const char *text, uint32_t size)
{
    const hd_instr *previous = r->b.block->last;
    const bool follows_pc =
        previous && hd_amd_starts_with(hd_amd_foreign(previous)->text, "s_getpc");
    r->next.size = size;
    r->next.is_pinned =
        r->clause_left || follows_pc || strstr(text, "@rel32@") || strstr(text, "@gotpcrel32@");
    hd_instr *I = hd_amd_add_foreign(&r->b, text, r->next);
    I->position = r->position;
    r->position += size;
    r->next.starts_line = r->next.starts_macro_use = false;
    if (r->after_symbol)
        hd_push(r->arena, r->symbols, I);
    r->after_symbol = false;

    if (r->clause_left && I->mode & AMD_IS_NSA)
        I->mode |= AMD_IS_FORBIDDEN;
    r->clause_left -= r->clause_left > 0;
    if (hd_amd_starts_with(text, "s_clause"))
        r->clause_left = (strtol(text + strlen("s_clause"), NULL, 0) & 63) + 1;
}

static void add_label(reader *r, const char *name, size_t length)
{
    *hd_name_slot(r->arena, &r->labels, name, length) = r->position + 1;
    r->next.starts_line = r->next.starts_macro_use = false;
    const bool is_function = *hd_name_slot(r->arena, &r->file->kernels, name, length);
    if (is_function || (!*r->next.kernel && !hd_amd_starts_with(name, ".L"))) {
        r->next.kernel = hd_copy(r->arena, name, length);
        r->next.kernel_start = r->position;
        r->after_symbol = true;
    }
}

static char *trim(char *start, char *end)
{
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    *end = 0;
    return start + strspn(start, " \t");
}

/* ---- The assembler's listing ---- */

static void follow_mark(reader *r, uint32_t number)
{
    if (number >= r->file->lines.count)
        return;
    source_line *line = &r->file->lines.at[number];
    line->times_run++;
    r->next.line = number;
    r->next.starts_line = true;
    if (!line->in_macro) {
        r->next.macro_use = number;
        r->next.starts_macro_use = true;
    }
}

static void follow_directive(reader *r, char *line)
{
    static const char *const data[] = {".long", ".short", ".byte", ".quad",
                                       ".fill", ".zero",  ".asci", ".octa"};
    char *operand = line + strcspn(line, " \t");
    operand += strspn(operand, " \t");
    if (hd_amd_starts_with(line, ".ident")) {
        follow_mark(r, strtoul(operand + 1, NULL, 10));
    } else if (hd_amd_starts_with(line, ".type") && strstr(operand, ",@function")) {
        uint32_t *kind = hd_name_slot(r->arena, &r->file->kernels, operand, strcspn(operand, ","));
        *kind = *kind ? *kind : FUNCTION_SYMBOL;
    } else if (hd_amd_starts_with(line, ".amdhsa_kernel ")) {
        *hd_name_slot(r->arena, &r->file->kernels, operand, strlen(operand)) = KERNEL_SYMBOL;
    } else if (hd_amd_starts_with(line, ".section") || hd_amd_starts_with(line, ".text") ||
               hd_amd_starts_with(line, ".data") || hd_amd_starts_with(line, ".bss")) {
        r->in_code = strstr(line, ".text") || strstr(line, "\"ax");
    } else if (hd_amd_starts_with(line, ".amdgpu_metadata") ||
               hd_amd_starts_with(line, ".amd_kernel_code_t") ||
               hd_amd_starts_with(line, ".amdgpu_pal_metadata")) {
        r->block_end = ".end_amd";
    } else if (hd_amd_starts_with(line, ".p2align") && r->has_sizes && r->in_code &&
               r->b.block->last) {
        const uint32_t aligned = hd_align_up(r->position, 1U << (strtol(operand, NULL, 0) & 15));
        while (r->position < aligned)
            add_instr(r, "s_nop 0", 4);
    }
    for (size_t i = 0; i < HD_COUNT(data) && r->in_code; i++)
        if (hd_amd_starts_with(line, data[i]))
            add_instr(r, line, 4);
}

static void read_assembler_line(reader *r, char *start, char *end)
{
    char *comment = memchr(start, ';', end - start);
    uint32_t size = 4;
    if (comment && hd_amd_starts_with(comment, "; encoding:")) {
        size = 1;
        for (const char *c = comment; c < end; c++)
            size += *c == ',';
    }
    char *line = trim(start, comment ? comment : end);
    const size_t length = strlen(line);
    if (r->block_end)
        r->block_end = hd_amd_starts_with(line, r->block_end) ? NULL : r->block_end;
    else if (length && line[length - 1] == ':')
        add_label(r, line, length - 1);
    else if (*line == '.')
        follow_directive(r, line);
    else if (length && !strstr(line, " = "))
        add_instr(r, line, size);
}

/* ---- The disassembler's: "ADDRESS <symbol>:", and "instruction // ADDRESS: WORD..." ---- */

static void read_disassembler_line(reader *r, char *start, char *end)
{
    enum { SHORTEST_SYMBOL_LINE = 20 };
    *end = 0;
    char *comment = *start == '\t' ? strstr(start, "// ") : NULL, *words;
    if (hd_amd_starts_with(start, "Disassembly of section")) {
        r->section_start = r->position;
    } else if (isxdigit((unsigned char)*start) && end - start > SHORTEST_SYMBOL_LINE &&
               end[-1] == ':') {
        r->position = r->section_start + strtoul(start, &words, 16);
        add_label(r, words + strlen(" <"), end - words - strlen(" <>:"));
    } else if (comment) {
        r->position = r->section_start + strtoul(comment + 3, &words, 16);
        const size_t digits = strspn(words, ": 0123456789ABCDEF");
        r->next.low_half = (int16_t)strtoul(words + 1, NULL, 16);
        add_instr(r, trim(start, comment),
                  HD_MAX(digits / strlen(" 01234567"), 1) * AMD_WORD_BYTES);
    }
}

/* ---- The whole ---- */

/* gfx90a's 64-bit shifts also read the register after the amount, which must exist. */
static void check_shifts(const hd_func *f)
{
    unsigned highest = 0;
    hd_foreach_instr(f, I)
        hd_foreach_span(hd_amd_foreign(I)->footprint, span)
            highest = HD_MAX(highest, span->first + span->count - 1U);
    hd_foreach_instr(f, I) {
        const foreign_instr *known = hd_amd_foreign(I);
        const bool shifts = strstr(known->text, "rev_b64 ") || strstr(known->text, "rev_i64 ");
        hd_foreach_span(known->footprint, span)
            if (shifts && span->operand == 1 && span->first == highest && highest % 8 == 7)
                I->mode |= AMD_IS_FORBIDDEN;
    }
}

hd_func *hd_amd_read_listing(foreign_file *file, char *listing)
{
    hd_func *f = hd_new_func(file->m, "");
    reader r = {file,
                &file->m->arena,
                hd_at_end(hd_new_block(f, NULL)),
                .next.kernel = "",
                .in_code = true,
                .has_sizes = file->is_binary || file->needs_sizes};
    f->stage = HD_FINAL;
    hd_foreach(file->lines, line)
        line->times_run = 0;
    for (char *line = listing, *end; *line; line = end + 1) {
        end = strchr(line, '\n');
        if (!end)
            break;
        if (file->is_binary)
            read_disassembler_line(&r, line, end);
        else
            read_assembler_line(&r, line, end);
    }

    if (!hd_amd_find_flow(&r)) {
        hd_free_func(hd_pop(file->m->funcs));
        return NULL;
    }
    if (hd_amd_is_on(f, ON_90A))
        check_shifts(f);
    hd_amd_mark_scalars(f, AMD_MARKS_OF_LLVM);
    return f;
}
