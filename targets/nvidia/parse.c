/* Reads a line of a listing, by matching it against the syntax of each row. Spaces and letter case
 * are free, and a line without control fields gets none. */
#include "heddle/line.h"
#include "nvidia.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct parser {
    hd_line line;
    const hd_func *f;
    hd_instr *I;
    const hd_nv_row *row;
} parser;

/* ---- Operands ---- */

static bool read_integer(hd_line *line, uint32_t *value)
{
    int64_t n;
    if (!hd_accept_integer(line, INT32_MIN, UINT32_MAX, &n))
        return false;
    *value = n;
    return true;
}

/* Of a double, `bits` is the high word; the low one must be zero. */
static bool read_float(hd_line *line, bool is_double, uint32_t *bits)
{
    static const struct {
        const char *name;
        uint32_t as_float, as_double;
    } nans[] = {{"QNAN", 0x7fc00000, 0x7ff80000}, {"SNAN", 0x7fa00000, 0x7ff40000}};

    hd_line ahead = *line;
    uint32_t sign = !hd_accept(&ahead, "+") && hd_accept(&ahead, "-") ? 1U << 31 : 0;
    for (unsigned i = 0; i < HD_COUNT(nans); i++) {
        if (hd_accept(&ahead, nans[i].name)) {
            *line = ahead;
            *bits = sign | (is_double ? nans[i].as_double : nans[i].as_float);
            return true;
        }
    }

    char *end;
    union {
        double value;
        uint32_t words[2];
    } x = {strtod(line->at, &end)};
    if (end == line->at)
        return false;
    line->at = end;
    *bits = is_double ? x.words[1] : hd_imm_f32((float)x.value).value;
    return !is_double || !x.words[0];
}

static bool read_register(hd_line *line, unsigned size, hd_ref *r)
{
    static const char *const prefixes[] = {[HD_FILE_LANE] = "R",
                                           [HD_FILE_UNIFORM] = "UR",
                                           [HD_FILE_PRED] = "P",
                                           [HD_FILE_UPRED] = "UP",
                                           [HD_FILE_BARRIER] = "B"};
    bool is_zero = hd_accept_word(line, "RZ");
    if (is_zero || hd_accept_word(line, "PT")) {
        *r = is_zero ? hd_imm(0) : hd_bool(true);
        return true;
    }
    for (unsigned file = 0; file < HD_COUNT(prefixes); file++) {
        hd_line ahead = *line;
        int64_t number;
        if (hd_accept(&ahead, prefixes[file]) && isdigit((uint8_t)*ahead.at) &&
            hd_accept_integer(&ahead, 0, NV_RZ, &number)) {
            *line = ahead;
            *r = hd_reg(file, number, size);
            return true;
        }
    }
    return false;
}

/* "[R2+UR4+-0x10]", with any of the parts that are asked for. */
static bool read_brackets(hd_line *line, unsigned size, hd_ref *base, hd_ref *frame,
                          uint32_t *offset)
{
    *offset = 0;
    if (!hd_accept(line, "["))
        return false;
    do {
        hd_ref r;
        uint32_t term;
        if (read_register(line, size, &r)) {
            hd_ref **place = r.file == HD_FILE_UNIFORM ? &frame : &base;
            if (!*place)
                return false;
            **place = r;
            *place = NULL; /* there is room for one */
        } else if (read_integer(line, &term)) {
            *offset += term;
        } else {
            return false;
        }
    } while (hd_accept(line, "+") || hd_peek(line) == '-');
    return hd_accept(line, "]");
}

/* "c[0x0][R2+0x10]". The offset has 16 bits, with or without a sign. */
static bool read_constant(hd_line *line, unsigned size, hd_ref *index, hd_ref *slot)
{
    uint32_t bank, offset;
    if (!hd_accept(line, "c") || !read_brackets(line, 1, NULL, NULL, &bank) ||
        !read_brackets(line, 1, index, NULL, &offset))
        return false;
    *slot = hd_nv_constant(bank, (uint16_t)offset, size);
    return bank < 32 && (int32_t)offset >= INT16_MIN && (int32_t)offset <= UINT16_MAX;
}

static bool read_source(parser *p, char letter, hd_ref *r)
{
    hd_line *line = &p->line, start = *line;
    unsigned size = hd_nv_operand_size(p->row, p->I, letter);
    bool is_predicate = hd_nv_place_of(letter)->file == HD_FILE_PRED;
    bool neg = hd_accept(line, "-");
    bool inv = hd_accept(line, is_predicate ? "!" : "~");
    bool abs = hd_accept(line, "|");
    if (read_register(line, size, r) || read_constant(line, size, NULL, r)) {
        r->neg = neg;
        r->abs = abs;
        r->inv = inv;
        return (!abs || hd_accept(line, "|")) && is_predicate == (r->file == HD_FILE_PRED);
    }
    if (is_predicate)
        return false;

    *line = start;
    *r = hd_imm(0);
    return hd_is_float(p->row->type) ? read_float(line, p->row->type == HD_F64, &r->value)
                                     : read_integer(line, &r->value);
}

static bool read_address(parser *p)
{
    hd_ref *src = p->I->src;
    src[0] = hd_imm(0);
    if (p->row->space == HD_PARAM)
        return read_constant(&p->line, 1, &src[0], &src[1]);
    uint32_t offset;
    if (!read_brackets(&p->line, hd_address_size(p->row->space), &src[0],
                       p->row->space == HD_PRIVATE ? &src[1] : NULL, &offset))
        return false;
    /* Without a register, an offset is printed without its sign. */
    bool is_unsigned = src[0].kind == HD_IMM && offset <= hd_low_mask(p->row->offset_bits);
    p->I->offset =
        is_unsigned ? (int32_t)hd_sign_extend(offset, p->row->offset_bits) : (int32_t)offset;
    return true;
}

static bool read_result(parser *p, char letter, hd_ref *dst)
{
    hd_ref r;
    if (!read_register(&p->line, hd_nv_operand_size(p->row, p->I, letter), &r) ||
        r.file != hd_nv_place_of(letter)->file)
        return false;
    *dst = r.kind == HD_REG ? r : hd_none();
    return true;
}

/* The two values of a compare-and-swap are one operand, but are written apart. */
static bool read_both_values(parser *p)
{
    hd_ref *both = &p->I->src[1], second;
    return read_source(p, 'W', both) && hd_accept(&p->line, ",") && read_source(p, 'y', &second) &&
           hd_same(second, hd_nv_second_half(*both));
}

static bool read_target(parser *p)
{
    uint32_t address;
    if (!read_integer(&p->line, &address))
        return false;
    p->I->offset = (int32_t)(address - p->I->position);
    return address % NV_INSTR_BYTES == 0;
}

/* ---- Modes ---- */

/* A value whose name is in lower case is the one that the text leaves out. */
static bool read_field(parser *p, const hd_field *field, bool (*accept)(hd_line *, const char *))
{
    int found = -1;
    for (int value = 0; value < 1 << field->width; value++) {
        const char *name = field->values[value];
        if (name && accept(&p->line, name)) {
            found = value;
            break;
        }
        if (name && islower(*name))
            found = value;
    }
    p->I->mode |= hd_put_bits(found, field->shift, field->width);
    return found >= 0;
}

static bool read_suffixes(parser *p)
{
    static const char *const imad_aliases[] = {"MOV", "IADD", "SHL"};
    for (unsigned i = 0; i < HD_COUNT(imad_aliases) && p->I->op == NV_IMAD; i++)
        if (hd_accept_suffix(&p->line, imad_aliases[i]))
            break;
    for (const hd_field *field = hd_info(p->f, p->I)->mode_fields; field->name; field++)
        if (!read_field(p, field, hd_accept_suffix))
            return false;
    return true;
}

/* A mode that is written among the operands: a special register, a truth table or a shift. */
static bool read_mode_operand(parser *p)
{
    const hd_field *field = hd_info(p->f, p->I)->mode_fields;
    if (field->values)
        return read_field(p, field, hd_accept_word);
    uint32_t number;
    if (!read_integer(&p->line, &number))
        return false;
    p->I->mode = hd_nv_immediate_mode(p->f, p->I->op, number);
    return hd_nv_immediate(p->f, p->I) == number;
}

/* ---- Rows ---- */

/* What follows a "$" in a row's syntax. */
static bool read_part(parser *p, char letter)
{
    switch (letter) {
    case '@': return read_address(p);
    case '#': return read_mode_operand(p);
    case '>': return read_target(p);
    case 'W': return read_both_values(p);
    default: break;
    }
    const char *dst = strchr(p->row->dsts, letter);
    if (dst)
        return read_result(p, letter, &p->I->dst[dst - p->row->dsts]);
    return read_source(p, letter, &p->I->src[strchr(p->row->srcs, letter) - p->row->srcs]);
}

static bool match_row(parser *p)
{
    for (const char *c = p->row->syntax; *c; c++) {
        bool matches;
        switch (*c) {
        case ' ': matches = c[-1] == ',' || !isalnum((uint8_t)*p->line.at); break;
        case '~': matches = read_suffixes(p); break;
        case '$': matches = read_part(p, *++c); break;
        default: matches = hd_accept(&p->line, (char[]){*c, 0});
        }
        if (!matches)
            return false;
    }
    hd_accept(&p->line, ";");
    return !hd_peek(&p->line);
}

/* "-" or a digit, as a control field counts it. */
static uint32_t scoreboard_of(char c)
{
    return c == '-' ? 0 : c - '0' + 1;
}

static bool read_control(hd_line *line, uint32_t *control)
{
    char waits[NV_NUM_SCOREBOARDS + 1], read, write, yield, stall[3];
    int length = 0;
    sscanf(line->at, "[%*1[Bb]%6[-0-5]:%*1[Rr]%c:%*1[Ww]%c:%c:%*1[Ss]%2[0-9]]%n", waits, &read,
           &write, &yield, stall, &length);
    if (!length || !strchr("-012345", read) || !strchr("-012345", write) || !strchr("-Yy", yield))
        return false;
    line->at += length;
    uint32_t cycles = strtoul(stall, NULL, 10);
    *control = cycles | (yield == '-') << NV_KEEP | scoreboard_of(write) << NV_WRITE |
               scoreboard_of(read) << NV_READ;
    for (const char *c = waits; *c; c++)
        *control |= *c == '-' ? 0 : 1U << (NV_WAIT + *c - '0');
    return cycles <= NV_MAX_STALL;
}

void hd_nv_parse(hd_builder *b, const char *line)
{
    hd_instr start = {.position = b->block->last ? b->block->last->position + NV_INSTR_BYTES : 0};
    parser p = {{line, b, ""}, b->f, &start, hd_nv_row_of(b->f, NV_NOP)};
    hd_ref guard = hd_none();
    if (!hd_peek(&p.line))
        return;
    if (hd_peek(&p.line) == '[' && !read_control(&p.line, &start.control))
        hd_fail_line(&p.line, "expected control fields like [B0-----:R-:W1:Y:S04]");
    if (hd_accept(&p.line, "@") && !read_source(&p, '@', &guard))
        hd_fail_line(&p.line, "expected a predicate after '@'");

    const char *problem = "knows no such instruction";
    for (unsigned op = HD_OP_TARGET; op < NV_AFTER_LAST; op++) {
        hd_ref dsts[NV_MAX_OPERANDS] = {0}, srcs[NV_MAX_OPERANDS] = {0};
        const hd_nv_row *row = hd_nv_row_of(b->f, op);
        hd_instr I = {.dst = dsts,
                      .src = srcs,
                      .control = start.control,
                      .position = start.position,
                      .num_srcs = strlen(row->srcs),
                      .num_dsts = strlen(row->dsts),
                      .op = op,
                      .space = row->space};
        if (!match_row(&(parser){p.line, b->f, &I, row}))
            continue;
        if (op == NV_BREAK)
            srcs[0] = dsts[0];
        if (guard.kind != HD_NONE) {
            I.flags = HD_GUARDED;
            srcs[I.num_srcs++] = guard;
        }
        if (hd_nv_is_legal(b->f, &I)) {
            hd_emit_draft(b, &I)->position = I.position;
            return;
        }
        problem = "cannot encode these operands or control fields";
    }
    hd_fail_line(&p.line, "heddle's %s %s", b->f->target->name, problem);
}
