/* A line of Mesa's syntax as an instruction, by the templates that print.c describes. Spacing and
 * letter case are free, prefixes come in any order, and `;` or `//` starts a comment. */
#include "adreno.h"

#include "heddle/sim.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

typedef struct parser {
    const char *at;
    const char *furthest; /* where the best attempt stopped, for the message */
    hd_instr *I;
} parser;

static void skip_spaces(parser *p)
{
    while (isspace((unsigned char)*p->at))
        p->at++;
    p->furthest = HD_MAX(p->furthest, p->at);
}

static bool accept(parser *p, const char *text)
{
    skip_spaces(p);
    size_t length = strlen(text);
    if (strncasecmp(p->at, text, length) != 0)
        return false;
    p->at += length;
    return true;
}

static bool accept_char(parser *p, char c)
{
    return c == ' ' || accept(p, (char[]){c, 0});
}

static bool at_end(parser *p)
{
    skip_spaces(p);
    return !*p->at || *p->at == ';' || strncmp(p->at, "//", 2) == 0;
}

static bool parse_number(parser *p, int64_t min, int64_t max, int64_t *number)
{
    bool negative = accept(p, "-");
    int base = accept(p, "0x") ? 16 : 10;
    char *end;
    if (!isxdigit((unsigned char)*p->at))
        return false;
    *number = strtoll(p->at, &end, base) * (negative ? -1 : 1);
    if (end == p->at || *number < min || *number > max)
        return false;
    p->at = end;
    return true;
}

/* Nothing, or a sign and a number. */
static bool parse_displacement(parser *p, int64_t limit, int64_t *number)
{
    *number = 0;
    return !(accept(p, "+") || *p->at == '-') || parse_number(p, -limit, limit - 1, number);
}

static bool parse_component(parser *p, int64_t vector, int64_t *number)
{
    if (!accept(p, "."))
        return false;
    for (int i = 0; i < 4; i++) {
        *number = 4 * vector + i;
        if (accept_char(p, "xyzw"[i]))
            return true;
    }
    return false;
}

static bool parse_register(parser *p, bool half, hd_ref *r)
{
    int64_t number;
    bool constant = accept(p, "c");
    if (!constant && !accept(p, "r")) {
        number = accept(p, "a0") ? IR3_A0 / 4 : accept(p, "p0") ? IR3_P0 / 4 : 0;
        if (!number)
            return false;
    } else if (accept(p, "<")) {
        if (!accept(p, "a0.x") || !parse_displacement(p, 512, &number))
            return false;
        *r = (hd_ref){.kind = constant ? HD_SLOT : HD_REG, .value = number & 0x3ff};
        r->swizzle = IR3_RELATIVE | (half ? IR3_HALF : 0);
        return accept(p, ">");
    } else if (!parse_number(p, 0, constant ? IR3_SLOTS / 4 - 1 : 63, &number)) {
        return false;
    }
    if (!parse_component(p, number, &number))
        return false;
    hd_ref slot = {.kind = HD_SLOT, .value = number, .swizzle = half ? IR3_HALF : 0};
    *r = constant ? slot : hd_ir3_register(number, half, 1);
    return true;
}

/* What follows a "(": a float from the table, any float in a move, or an integer. */
static bool parse_bracketed(parser *p, hd_ir3_codec codec, bool half, hd_ref *r)
{
    const char *start = p->at;
    bool reads_floats = hd_ir3_row(p->I->op)->reads == IR3_FLOAT;
    for (int i = 0; i < IR3_FLOATS && codec == IR3_IN_ALU; i++, p->at = start) {
        if (accept(p, hd_ir3_floats[i].name) && accept(p, ")")) {
            *r = hd_imm_f32(hd_ir3_floats[i].value);
            r->swizzle = i == 0 && !reads_floats ? IR3_ODD_ZERO : 0;
            return true;
        }
    }
    int64_t number;
    if (codec == IR3_IN_MOVE_SRC && hd_ir3_get(p->I->mode, IR3_FROM) <= IR3_F32) {
        char *end;
        float value = strtof(start, &end);
        *r = half ? hd_imm(hd_to_half(value)) : hd_imm_f32(value);
        p->at = end;
        return end != start && accept(p, ")");
    }
    if (!parse_number(p, INT32_MIN, UINT32_MAX, &number))
        return false;
    *r = hd_imm(number);
    r->swizzle = number == 0 && reads_floats ? IR3_ODD_ZERO : 0;
    return accept(p, ")");
}

static bool parse_value(parser *p, hd_ir3_codec codec, hd_ref *r)
{
    int64_t number;
    bool half = accept(p, "h");
    if (accept(p, "(")) {
        bool parsed = parse_bracketed(p, codec, half, r);
        r->swizzle |= half ? IR3_HALF : 0;
        return parsed;
    }
    if (half || isalpha((unsigned char)*p->at))
        return parse_register(p, half, r);
    if (!parse_number(p, INT32_MIN, UINT32_MAX, &number))
        return false;
    *r = hd_imm(number);
    r->swizzle = number == 0 && hd_ir3_row(p->I->op)->reads == IR3_FLOAT ? IR3_ODD_ZERO : 0;
    return true;
}

static bool parse_operand(parser *p, unsigned i)
{
    const hd_ir3_format *format = hd_ir3_row(p->I->op)->format;
    hd_ir3_codec codec = format->places[i].codec;
    hd_ref *r = hd_ir3_operand(p->I, i);
    bool neg = codec == IR3_IN_PRED && accept(p, "!"), abs = false;
    unsigned swizzle = 0;
    for (;;) {
        if (accept(p, "(neg)"))
            neg = true;
        else if (accept(p, "(abs)"))
            abs = true;
        else if (accept(p, "(absneg)"))
            neg = abs = true;
        else if (accept(p, "(r)"))
            swizzle |= IR3_STEPS;
        else if (accept(p, "(last)"))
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
        hd_ir3_type_is_half(hd_ir3_get(format->bits | p->I->mode, IR3_FROM)))
        r->value &= 0xffff;
    if (codec == IR3_IN_MIDDLE && hd_ir3_is_half(*r) && p->I->src[0].kind == HD_IMM)
        p->I->src[0].swizzle |= IR3_HALF;
    return true;
}

static bool parse_field(parser *p, hd_ir3_name name)
{
    const hd_field *field = name.field;
    if (!field)
        return false;
    int64_t value = 1;
    if (field->values) {
        /* From the last, since a name may start with an earlier one. */
        value = (int64_t)hd_low_mask(field->width);
        while (value >= 0 && !(field->values[value] && accept(p, field->values[value])))
            value--;
    } else if (field->width > 1 &&
               !parse_number(p, 0, (int64_t)hd_low_mask(field->width), &value)) {
        return false;
    }
    if (value < 0)
        return false;
    if (name.is_control)
        p->I->control |= hd_ir3_put(value, field->shift, field->width);
    else
        p->I->mode |= hd_ir3_put(value, field->shift, field->width);
    return true;
}

static bool parse_offset(parser *p, char directive)
{
    unsigned unit_log2 = hd_ir3_row(p->I->op)->format->offset.unit_log2;
    int64_t offset = 0, limit = INT32_MAX >> unit_log2;
    if (directive == 'n' ? !parse_number(p, -limit, limit, &offset)
                         : !parse_displacement(p, limit, &offset))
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
            matched = accept_char(p, *at);
        }
        if (!matched)
            return NULL;
    }
    return at;
}

static bool parse_template(parser *p, const char *at)
{
    while ((at = parse_run(p, at)) && *at == '{') {
        const char *start = p->at, *other = strpbrk(at, "|}");
        hd_instr before = *p->I;
        if (!parse_run(p, at + 1)) {
            p->at = start;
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
    p->at = line;
    for (const char *before = NULL; before != p->at;) {
        before = p->at;
        parse_template(p, hd_ir3_prefixes);
    }
    const hd_ir3_op *row = hd_ir3_row(p->I->op);
    return accept(p, row->mnemonic) && parse_template(p, row->format->syntax) && at_end(p);
}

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
static void assemble(hd_builder *b, const hd_instr *I)
{
    hd_module *m = b->f->module;
    const hd_ir3_op *row = hd_ir3_row(I->op);
    hd_ir3_draft decoded;
    if (!hd_ir3_decode_word(b->f, hd_ir3_encode_word(I), &decoded) ||
        hd_ir3_row(decoded.I.op)->bits != row->bits)
        hd_fail(m, b->loc, "'%s' cannot take these operands", row->mnemonic);
    if (decoded.I.control != I->control)
        hd_fail(m, b->loc, "'%s' cannot carry these flags", row->mnemonic);
    if (decoded.I.offset != I->offset)
        hd_fail(m, b->loc, "the offset is out of range for '%s'", row->mnemonic);
    hd_ir3_foreach_place(row->format, i) {
        if (!survives(row->format->places[i], *hd_ir3_operand(I, i), decoded.operands[i]))
            hd_fail(m, b->loc,
                    "an operand of '%s' has a kind, size, value or modifier that "
                    "cannot be encoded",
                    row->mnemonic);
    }
    hd_ir3_append_draft(b, &decoded);
}

void hd_ir3_parse(hd_builder *b, const char *line)
{
    parser p = {line, line};
    if (at_end(&p))
        return;
    while (*p.at == '(' && strchr(p.at, ')')) {
        p.at = strchr(p.at, ')') + 1;
        skip_spaces(&p);
    }
    const char *name = p.at;
    bool known = false;
    p.furthest = line;
    for (unsigned op = HD_OP_TARGET; op < IR3_AFTER_LAST; op++) {
        const char *mnemonic = hd_ir3_row(op)->mnemonic;
        size_t length = strlen(mnemonic);
        hd_ir3_draft draft;
        if (strncasecmp(name, mnemonic, length) != 0 || isalnum((unsigned char)name[length]) ||
            !(p.I = hd_ir3_start_draft(&draft, b->f, op)))
            continue;
        known = true;
        if (parse_as(&p, line)) {
            assemble(b, p.I);
            return;
        }
    }
    if (!known)
        hd_fail(b->f->module, b->loc, "unknown opcode '%.*s' for %s", (int)strcspn(name, " \t\r;"),
                name, b->f->target->name);
    if (!*p.furthest)
        hd_fail(b->f->module, b->loc, "the instruction ends too soon");
    hd_fail(b->f->module, b->loc, "unexpected '%.*s'", (int)strcspn(p.furthest + 1, " ,\t\r") + 1,
            p.furthest);
}
