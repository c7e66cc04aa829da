/* From the listing of LLVM's assembler or disassembler to one function with its control flow.
 *
 * Kernels need no telling apart, since none falls into the next. Where the listing has no sizes,
 * each instruction counts as one word: only branches by label are then possible. */
#include "foreign.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct reader {
    foreign_file *file;
    hd_arena *arena;
    hd_builder b;
    hd_names labels;    /* to their position + 1 */
    foreign_instr next; /* the place of the instruction that comes next */
    uint32_t position, section_start;
    uint32_t clause_left;
    bool in_code, has_sizes;
    const char *block_end;
    hd_vec(hd_instr *) symbols; /* the first instruction after each symbol */
    bool after_symbol;
} reader;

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

static _Noreturn void cannot_judge(const hd_instr *I, const char *why)
{
    const foreign_instr *known = hd_amd_foreign(I);
    hd_module *m = I->block->func->module;
    if (known->line)
        hd_fail(m, I->loc, "cannot judge '%s': %s", known->text, why);
    hd_fail(m, 0, "cannot judge '%s' at %s+0x%x: %s", known->text, known->kernel,
            I->position - known->kernel_start, why);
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
    } else if (strstr(line, "_metadata") == line + strlen(".amdgpu") ||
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
    *end = 0;
    char *comment = *start == '\t' ? strstr(start, "// ") : NULL, *words;
    if (hd_amd_starts_with(start, "Disassembly of section")) {
        r->section_start = r->position;
    } else if (isxdigit((unsigned char)*start) && end - start > 20 && end[-1] == ':') {
        r->position = r->section_start + strtoul(start, &words, 16);
        add_label(r, words + 2, end - words - 4);
    } else if (comment) {
        r->position = r->section_start + strtoul(comment + 3, &words, 16);
        const size_t digits = strspn(words, ": 0123456789ABCDEF");
        r->next.low_half = (int16_t)strtoul(words + 1, NULL, 16);
        add_instr(r, trim(start, comment), HD_MAX(digits / 9, 1) * 4);
    }
}

/* ---- Control flow ---- */

enum { LONGEST_JUMP = 8 }; /* in instructions */

/* s_getpc, an addition of a label's distance, and s_setpc are a long jump. Null if I ends none. */
static const char *long_jump_label(const hd_instr *I, size_t *length)
{
    for (unsigned i = 0; i < LONGEST_JUMP && I->prev; i++) {
        I = I->prev;
        const char *text = hd_amd_foreign(I)->text, *end = strstr(text, "-.Lpost_getpc");
        if (hd_amd_starts_with(text, "s_add") && end) {
            const char *start = memrchr(text, '(', end - text);
            *length = start ? end - start - 1 : 0;
            return start ? start + 1 : NULL;
        }
    }
    return NULL;
}

/* The same in a binary, which has the distance as a number. Until it is linked, a call has zero. */
static bool find_long_jump(const hd_instr *I, int64_t *target)
{
    const char *pair = strstr(hd_amd_foreign(I)->text, " s[");
    const hd_instr *add = NULL;
    const hd_instr *earlier = I->prev;
    for (unsigned i = 0; pair && earlier && i < LONGEST_JUMP; i++, earlier = earlier->prev) {
        const char *text = hd_amd_foreign(earlier)->text;
        if (hd_amd_starts_with(text, "s_add_u32 ") || hd_amd_starts_with(text, "s_add_co_u32 "))
            add = earlier;
        if (!hd_amd_starts_with(text, "s_getpc_b64 "))
            continue;
        if (!add || strcmp(strchr(text, ' '), pair) != 0)
            return false;
        const int32_t distance = (int32_t)strtoll(strrchr(hd_amd_foreign(add)->text, ' '), NULL, 0);
        *target = (int64_t)earlier->position + AMD_WORD_BYTES + distance;
        return distance != 0;
    }
    return false;
}

static void make_jump(hd_instr *I)
{
    I->op = FOREIGN_JUMP;
    I->mode |= AMD_IS_BRANCH;
}

/* One that leaves its function is a call. */
static void resolve_long_jumps(reader *r)
{
    for (uint32_t i = 0; i < r->symbols.count; i++) {
        const hd_instr *end = i + 1 < r->symbols.count ? r->symbols.at[i + 1] : NULL;
        const int64_t first = r->symbols.at[i]->position, limit = end ? end->position : r->position;
        for (hd_instr *I = r->symbols.at[i]; I != end; I = I->next) {
            int64_t target;
            if (I->op == FOREIGN_STOP && I->mode & AMD_IS_CALL && find_long_jump(I, &target) &&
                target > first && target < limit) {
                I->offset = (int32_t)(target - I->position);
                make_jump(I);
            }
        }
    }
}

/* Returns false if the branch is by number and sizes are not known. */
static bool resolve_branch(reader *r, hd_instr *I)
{
    const char *text = hd_amd_foreign(I)->text;
    const char *name = strrchr(text, ' ');
    name = name ? name + 1 : text;
    size_t length = strlen(name);
    if (I->op == FOREIGN_STOP) {
        name = I->mode & AMD_IS_CALL ? long_jump_label(I, &length) : NULL;
        if (!name)
            return true;
        make_jump(I);
    }
    if (r->file->is_binary || isdigit((unsigned char)*name) || *name == '-') {
        const int16_t words =
            r->file->is_binary ? hd_amd_foreign(I)->low_half : (int16_t)strtol(name, NULL, 0);
        I->offset = hd_amd_branch_offset(words);
        I->mode |= words == 0x3f && hd_amd_is_on(r->b.f, ON_1010) ? AMD_IS_FORBIDDEN : 0;
        hd_amd_foreign(I)->is_by_number = true;
        return r->has_sizes;
    }
    const uint32_t place = *hd_name_slot(r->arena, &r->labels, name, length);
    if (!place)
        cannot_judge(I, "its target is no label of this file");
    I->offset = (int32_t)(place - 1 - I->position);
    return true;
}

static bool is_padding(const hd_instr *I)
{
    const char *text = hd_amd_foreign(I)->text;
    return hd_amd_starts_with(text, "s_nop") || hd_amd_starts_with(text, "s_code_end");
}

/* Data is harmless only where no instruction leads to it, and none of its kernel follows it. No-ops
 * after the end of a kernel are padding, and lead nowhere. */
static void check_data(hd_func *f)
{
    bool *reached = hd_new(&f->scratch, bool, f->blocks.count);
    hd_foreach_block(f, B)
        if (B->last && B->last->target)
            reached[B->last->target->index] = true;

    bool running = false;
    hd_foreach_block(f, B) {
        running |= reached[B->index];
        hd_foreach_in_block(B, I) {
            const foreign_instr *known = hd_amd_foreign(I);
            const bool leads_on = I->next && I->next->op != FOREIGN_DATA && !is_padding(I->next) &&
                                  hd_amd_foreign(I->next)->kernel == known->kernel;
            if (I->op == FOREIGN_DATA && (running || leads_on))
                cannot_judge(I, "it is data or an unknown instruction, and may be run");
            running = I->op != FOREIGN_DATA && !hd_stops(f, I) && (running || !is_padding(I));
        }
    }
}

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
        (file->is_binary ? read_disassembler_line : read_assembler_line)(&r, line, end);
    }

    hd_foreach(r.symbols, first) {
        const char *name = hd_amd_foreign(*first)->kernel;
        if (*hd_name_slot(r.arena, &file->kernels, name, strlen(name)) == FUNCTION_SYMBOL)
            (*first)->mode |= AMD_IS_ENTRY;
    }
    hd_foreach_in_block(r.b.block, I) {
        if (I->op != FOREIGN_PLAIN && I->op != FOREIGN_DATA && !resolve_branch(&r, I)) {
            hd_free_func(hd_pop(file->m->funcs));
            return NULL;
        }
    }
    if (file->is_binary)
        resolve_long_jumps(&r);
    hd_find_blocks(f);
    check_data(f);
    if (hd_amd_is_on(f, ON_90A))
        check_shifts(f);
    hd_amd_mark_scalars(f, AMD_MARKS_OF_LLVM);
    return f;
}
