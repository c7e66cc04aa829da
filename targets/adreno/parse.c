/* A line of Mesa's syntax as an instruction, by the templates that print.c describes. Spacing and
 * letter case are free, prefixes come in any order, and `;` or `//` starts a comment. */
#include "word.h"

#include "heddle/line.h"
#include "heddle/sim.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct parser {
    hd_line line;
    const char *furthest; /* where the best attempt stopped, for the message */
    hd_instr *I;
} parser;

static bool accept_char(hd_line *line, char c)
{
    return hd_accept(line, (char[]){c, 0});
}

static void note_mismatch(parser *p)
{
    p->furthest = HD_MAX(p->furthest, p->line.at);
}

/* ---- Operands ---- */

/* Nothing, or a sign and a number. Mesa writes a negative one after a "+" too. */
static bool parse_displacement(hd_line *line, int64_t limit, int64_t *number)
{
    *number = 0;
    if (!hd_accept(line, "+") && hd_peek(line) != '-')
        return true;
    return hd_accept_integer(line, -limit, limit - 1, number);
}

/* ".x" to ".w", after the number of a vector of four. */
static bool parse_component(hd_line *line, int64_t vector, unsigned *number)
{
    if (!hd_accept(line, "."))
        return false;
    for (int i = 0; i < 4; i++) {
        *number = 4 * vector + i;
        if (accept_char(line, "xyzw"[i]))
            return true;
    }
    return false;
}

/* What follows "r<" or "c<". */
static bool parse_relative(hd_line *line, hd_kind kind, bool half, hd_ref *r)
{
    int64_t offset;
    if (!hd_accept(line, "a0.x") || !parse_displacement(line, 512, &offset))
        return false;
    *r = (hd_ref){.kind = kind, .value = hd_get_bits(offset, RELATIVE_OFFSET)};
    r->swizzle = IR3_RELATIVE | (half ? IR3_HALF : 0);
    return hd_accept(line, ">");
}

static bool parse_register(hd_line *line, bool half, hd_ref *r)
{
    int64_t vector;
    unsigned number;
    bool is_constant = hd_accept(line, "c");
    if (is_constant || hd_accept(line, "r")) {
        if (hd_accept(line, "<"))
            return parse_relative(line, is_constant ? HD_SLOT : HD_REG, half, r);
        if (!hd_accept_integer(line, 0, is_constant ? IR3_SLOTS / 4 - 1 : 63, &vector))
            return false;
    } else if (hd_accept(line, "a0")) {
        vector = IR3_A0 / 4;
    } else if (hd_accept(line, "p0")) {
        vector = IR3_P0 / 4;
    } else {
        return false;
    }
    if (!parse_component(line, vector, &number))
        return false;
    *r = !is_constant ? hd_ir3_register(number, half, 1)
         : half       ? hd_ir3_half(hd_slot(number, 1))
                      : hd_slot(number, 1);
    return true;
}

static bool reads_floats(const parser *p)
{
    return hd_ir3_row(p->I->op)->reads == IR3_FLOAT;
}

static bool parse_integer(parser *p, hd_ref *r)
{
    int64_t number;
    if (!hd_accept_integer(&p->line, INT32_MIN, UINT32_MAX, &number))
        return false;
    *r = hd_imm(number);
    r->swizzle = number == 0 && reads_floats(p) ? IR3_ODD_ZERO : 0;
    return true;
}

/* What follows a "(": a float from the table, any float in a move, or an integer. */
static bool parse_bracketed(parser *p, hd_ir3_codec codec, bool half, hd_ref *r)
{
    hd_line *line = &p->line;
    const char *start = line->at;
    for (int i = 0; i < IR3_FLOATS && codec == IR3_IN_ALU; i++, line->at = start) {
        if (hd_accept(line, hd_ir3_floats[i].name) && hd_accept(line, ")")) {
            *r = hd_imm_f32(hd_ir3_floats[i].value);
            r->swizzle = i == 0 && !reads_floats(p) ? IR3_ODD_ZERO : 0;
            return true;
        }
    }
    if (codec == IR3_IN_MOVE_SRC && hd_get_bits(p->I->mode, IR3_FROM) <= IR3_F32) {
        char *end;
        float value = strtof(start, &end);
        *r = half ? hd_imm(hd_to_half(value)) : hd_imm_f32(value);
        line->at = end;
        return end != start && hd_accept(line, ")");
    }
    return parse_integer(p, r) && hd_accept(line, ")");
}

static bool parse_value(parser *p, hd_ir3_codec codec, hd_ref *r)
{
    bool half = hd_accept(&p->line, "h");
    if (hd_accept(&p->line, "(")) {
        bool parsed = parse_bracketed(p, codec, half, r);
        r->swizzle |= half ? IR3_HALF : 0;
        return parsed;
    }
    if (half || isalpha((unsigned char)hd_peek(&p->line)))
        return parse_register(&p->line, half, r);
    return parse_integer(p, r);
}

static bool parse_operand(parser *p, unsigned i)
{
    const hd_ir3_format *format = hd_ir3_row(p->I->op)->format;
    hd_ir3_codec codec = format->places[i].codec;
    hd_ref *r = hd_ir3_operand(p->I, i);
    bool neg = codec == IR3_IN_PRED && hd_accept(&p->line, "!"), abs = false;
    unsigned swizzle = 0;
    for (;;) {
        if (hd_accept(&p->line, "(neg)"))
            neg = true;
        else if (hd_accept(&p->line, "(abs)"))
            abs = true;
        else if (hd_accept(&p->line, "(absneg)"))
            neg = abs = true;
        else if (hd_accept(&p->line, "(r)"))
            swizzle |= IR3_STEPS;
        else if (hd_accept(&p->line, "(last)"))
            swizzle |= IR3_LAST;
        else
            break;
    }
    if (!parse_value(p, codec, r))
        return false;
    r->neg = neg;
    r->abs = abs;
    r->swizzle |= swizzle;

    /* Here the type, or the next operand, gives an immediate its size. */
    if (r->kind == HD_IMM && codec == IR3_IN_MOVE_SRC && (int32_t)r->value >= INT16_MIN &&
        (int32_t)r->value < 0 &&
        hd_ir3_type_is_half(hd_get_bits(format->bits | p->I->mode, IR3_FROM)))
        r->value &= 0xffff;
    if (codec == IR3_IN_MIDDLE && hd_ir3_is_half(*r) && p->I->src[0].kind == HD_IMM)
        p->I->src[0].swizzle |= IR3_HALF;
    return true;
}

/* ---- Templates ---- */

static bool parse_field(parser *p, hd_ir3_name name)
{
    const hd_field *field = name.field;
    if (!field)
        return false;
    int64_t value = 1;
    if (field->values) {
        /* From the last, since a name may start with an earlier one. */
        value = (int64_t)hd_low_mask(field->width);
        while (value >= 0 && !(field->values[value] && hd_accept(&p->line, field->values[value])))
            value--;
    } else if (field->width > 1 &&
               !hd_accept_integer(&p->line, 0, (int64_t)hd_low_mask(field->width), &value)) {
        return false;
    }
    if (value < 0)
        return false;
    if (name.is_control)
        p->I->control |= hd_put_bits(value, field->shift, field->width);
    else
        p->I->mode |= hd_put_bits(value, field->shift, field->width);
    return true;
}

static bool parse_offset(parser *p, char directive)
{
    unsigned unit_log2 = hd_ir3_row(p->I->op)->format->offset.unit_log2;
    int64_t offset = 0, limit = INT32_MAX >> unit_log2;
    if (directive == 'n' ? !hd_accept_integer(&p->line, -limit, limit, &offset)
                         : !parse_displacement(&p->line, limit, &offset))
        return false;
    p->I->offset = (int32_t)(offset * (1 << unit_log2));
    return true;
}

/* Matches a template up to its end or the next brace or bar, which it returns; else null. */
static const char *parse_run(parser *p, const char *at)
{
    for (; !strchr("{|}", *at); at++) {
        bool matched;
        if (*at == '$') {
            hd_ir3_name name = hd_ir3_find_name(p->I, at);
            matched = parse_field(p, name);
            at = name.after - 1;
        } else if (*at == '%') {
            matched = isdigit(*++at) ? parse_operand(p, *at - '0') : parse_offset(p, *at);
        } else {
            matched = *at == ' ' || accept_char(&p->line, *at);
        }
        if (!matched) {
            note_mismatch(p);
            return NULL;
        }
    }
    return at;
}

static bool parse_template(parser *p, const char *at)
{
    while ((at = parse_run(p, at)) && *at == '{') {
        const char *start = p->line.at, *other = strpbrk(at, "|}");
        hd_instr before = *p->I;
        if (!parse_run(p, at + 1)) {
            p->line.at = start;
            *p->I = before;
            if (*other == '|' && !parse_run(p, other + 1))
                return false;
        }
        at = strchr(at, '}') + 1;
    }
    return at;
}

static bool parse_as(parser *p, const char *line)
{
    p->line.at = line;
    for (const char *before = NULL; before != p->line.at;) {
        before = p->line.at;
        parse_template(p, hd_ir3_prefixes);
    }
    const hd_ir3_op *row = hd_ir3_row(p->I->op);
    if (!hd_accept(&p->line, row->mnemonic) || !parse_template(p, row->format->syntax))
        return false;
    note_mismatch(p);
    return !hd_peek(&p->line);
}

/* ---- Instructions ---- */

/* Whether an operand comes back from the word as it was written. */
static bool survives(hd_ir3_place place, hd_ref written, hd_ref decoded)
{
    if (place.codec == IR3_IN_FIXED)
        return true;
    bool size_is_implied =
        place.shape == IR3_AS_BARE_DATA || (written.kind == HD_IMM && place.codec != IR3_IN_ALU);
    unsigned implied = IR3_HIGH | (size_is_implied && !hd_ir3_is_half(written) ? IR3_HALF : 0);
    return written.kind == decoded.kind && written.abs == decoded.abs &&
           written.neg == (decoded.neg || decoded.inv) &&
           ((written.swizzle ^ decoded.swizzle) & ~implied) == 0 &&
           (written.kind == HD_REG ? hd_ir3_number(written) == hd_ir3_number(decoded)
                                   : written.value == decoded.value);
}

/* Appends what the instruction's word decodes to, if that is all that was written. */
static void assemble(const hd_line *line, const hd_instr *I)
{
    hd_builder *b = line->b;
    const hd_ir3_op *row = hd_ir3_row(I->op);
    hd_ir3_draft decoded;
    if (!hd_ir3_decode_word(b->f, hd_ir3_encode_word(I), &decoded) ||
        hd_ir3_row(decoded.I.op)->bits != row->bits)
        hd_fail_line(line, "'%s' cannot take these operands", row->mnemonic);
    if (decoded.I.control != I->control)
        hd_fail_line(line, "'%s' cannot carry these flags", row->mnemonic);
    if (decoded.I.offset != I->offset)
        hd_fail_line(line, "the offset is out of range for '%s'", row->mnemonic);
    hd_ir3_foreach_place(row->format, i) {
        if (!survives(row->format->places[i], *hd_ir3_operand(I, i), decoded.operands[i]))
            hd_fail_line(line,
                         "an operand of '%s' has a kind, size, value or modifier that "
                         "cannot be encoded",
                         row->mnemonic);
    }
    hd_emit_draft(b, &decoded.I);
}

/* Prefixes are in brackets. */
static hd_line after_prefixes(hd_line line)
{
    while (hd_peek(&line) == '(' && strchr(line.at, ')'))
        line.at = strchr(line.at, ')') + 1;
    return line;
}

void hd_ir3_parse(hd_builder *b, const char *text)
{
    parser p = {{text, b, ";"}, .furthest = text};
    if (!hd_peek(&p.line))
        return;

    const hd_line name = after_prefixes(p.line);
    bool is_known = false;
    for (unsigned op = HD_OP_TARGET; op < IR3_AFTER_LAST; op++) {
        hd_line ahead = name;
        hd_ir3_draft draft;
        if (!hd_accept_word(&ahead, hd_ir3_row(op)->mnemonic))
            continue;
        p.I = hd_ir3_start_draft(&draft, b->f, op);
        is_known |= p.I != NULL;
        if (p.I && parse_as(&p, text)) {
            assemble(&p.line, p.I);
            return;
        }
    }
    if (!is_known)
        hd_fail_line(&name, "unknown opcode '%.*s' for %s", (int)strcspn(name.at, " \t\r;"),
                     name.at, b->f->target->name);
    p.line.at = p.furthest;
    hd_fail_unexpected(&p.line);
}
