/* A line in Mesa 25.0's syntax to an instruction. */
#include "heddle/line.h"
#include "mali.h"

#include <ctype.h>

/* ---- Mnemonics ---- */

static unsigned parse_opcode(hd_line *line)
{
    int initial = toupper((unsigned char)hd_peek(line));
    for (unsigned i = 0; i < MALI_NUM_OPS; i++) {
        if (hd_mali_ops[i].name[0] == initial && hd_accept_word(line, hd_mali_ops[i].name))
            return HD_OP_TARGET + i;
    }
    hd_fail_line(line, "unknown instruction '%.*s'", (int)HD_MIN(strcspn(line->at, " \t\r"), 40),
                 line->at);
}

/* `given` gathers the bits of the fields that have been named. */
static bool accept_field(hd_line *line, const hd_field *field, uint64_t *bits, uint64_t *given)
{
    for (; field->name; field++) {
        uint64_t max = hd_low_mask(field->width);
        for (uint64_t value = !field->values; value <= max; value++) {
            const char *name = field->values ? field->values[value] : field->name;
            if (!name || !hd_accept_suffix(line, name))
                continue;
            if (*given >> field->shift & max)
                hd_fail_line(line, "'.%s' conflicts with an earlier modifier", name);
            *given |= max << field->shift;
            *bits |= value << field->shift;
            return true;
        }
    }
    return false;
}

static void parse_modifiers(hd_line *line, hd_instr *I, const hd_field *fields)
{
    uint64_t given = 0, flow = 0, flow_given = 0;

    while (hd_peek(line) == '.') {
        if (!accept_field(line, fields, &I->mode, &given) &&
            !accept_field(line, hd_mali_control_fields, &flow, &flow_given))
            hd_fail_expected(line, "a modifier of this instruction");
    }
    I->control = flow;
    for (; fields->name; fields++) {
        if (fields->values && fields->values[0] && !(given >> fields->shift & 1))
            hd_fail_line(line, "a modifier such as '.%s' is missing", fields->values[0]);
    }
}

/* ---- Operands ---- */

static hd_ref parse_register(hd_line *line, unsigned size)
{
    if (!hd_accept(line, "r"))
        hd_fail_expected(line, "a register");
    return hd_reg(HD_FILE_LANE, hd_expect_integer(line, 0, MALI_REGISTERS - 1), size);
}

static hd_ref parse_staging(hd_line *line, unsigned min, unsigned max)
{
    if (!hd_accept(line, "@"))
        hd_fail_expected(line, "staging registers, such as @r4:r5,");
    hd_ref r = isalpha((unsigned char)hd_peek(line)) ? parse_register(line, 1)
                                                     : hd_reg(HD_FILE_LANE, 0, 0);
    for (; r.size && r.size <= max && hd_accept(line, ":"); r.size++) {
        if (parse_register(line, 1).value != r.value + r.size)
            hd_fail_line(line, "staging registers must be consecutive");
    }
    if (r.size < min || r.size > max)
        hd_fail_line(line, "expected %u to %u staging registers", min, max);
    if (r.size > 1 && r.value % 2)
        hd_fail_line(line, "a run of staging registers must start at an even one");
    return r;
}

static hd_ref parse_value(hd_line *line, unsigned size)
{
    if (isdigit((unsigned char)hd_peek(line))) {
        hd_ref r = hd_imm(hd_expect_integer(line, 0, UINT32_MAX));
        if (hd_mali_find_constant(r.value) < 0)
            hd_fail_line(line, "0x%X is not in the table of constants", r.value);
        return r;
    }
    if (hd_accept(line, "u"))
        return hd_slot(hd_expect_integer(line, 0, MALI_SPECIALS - 1), size);

    bool last = hd_accept(line, "^");
    if (last || (*line->at && isdigit((unsigned char)line->at[1]))) {
        hd_ref r = parse_register(line, size);
        r.last = last;
        return r;
    }
    for (unsigned word = MALI_SPECIALS; word < MALI_SPECIALS_END; word += 2) {
        const char *name = hd_mali_special_name(word);
        if (!name || !hd_accept_word(line, name))
            continue;
        if (!hd_accept(line, ".w"))
            hd_fail_expected(line, ".w0 or .w1");
        return hd_slot(word + hd_expect_integer(line, 0, 1), size);
    }
    hd_fail_expected(line, "an operand");
}

static unsigned parse_swizzle(hd_line *line, const mali_swizzle_set *set)
{
    for (unsigned i = 0; i < 1U << set->width; i++) {
        if (set->swizzles[i] && hd_accept_suffix(line, hd_mali_swizzle_names[set->swizzles[i]]))
            return set->swizzles[i];
    }
    hd_fail_expected(line, "a modifier of this operand");
}

static hd_ref parse_source(hd_line *line, mali_place place)
{
    if (place.kind == MALI_STAGING)
        return parse_staging(line, 0, 7);
    if (place.kind == MALI_LITERAL) {
        const char *mark = place.width == 32 ? "#" : "shift:";
        if (!hd_accept(line, mark))
            hd_fail_expected(line, place.width == 32 ? "'#' and a literal" : "'shift:'");
        return hd_imm(hd_expect_integer(line, place.width == 32 ? INT32_MIN : 0,
                                        (int64_t)hd_low_mask(place.width)));
    }

    hd_ref r = parse_value(line, place.size);
    while (hd_peek(line) == '.') {
        if (place.neg_at && !r.neg && hd_accept_suffix(line, "neg"))
            r.neg = 1;
        else if (place.neg_at && !r.abs && hd_accept_suffix(line, "abs"))
            r.abs = 1;
        else if (place.inv_at && !r.inv && hd_accept_suffix(line, "not"))
            r.inv = 1;
        else if (r.swizzle)
            hd_fail_expected(line, "no second swizzle");
        else
            r.swizzle = parse_swizzle(line, place.swizzles);
    }
    if (hd_mali_find_swizzle(place.swizzles, r.swizzle) < 0)
        hd_fail_line(line, "an operand needs a byte or half select");
    return r;
}

static hd_ref parse_result(hd_line *line, const mali_row *row)
{
    if (row->format->result != MALI_RESULT) {
        bool second = row->format->result == MALI_SECOND_STAGED_RESULT;
        return parse_staging(line, second, 7 + second);
    }
    hd_ref r = parse_register(line, mali_bits(row->type) == 64 ? 2 : 1);
    r.swizzle = hd_accept_suffix(line, "h0")   ? SWZ_h0
                : hd_accept_suffix(line, "h1") ? SWZ_h1
                                               : SWZ_PLAIN;
    return r;
}

static void next_operand(hd_line *line, bool first)
{
    if (!first && !hd_accept(line, ","))
        hd_fail_expected(line, "',' and another operand");
}

static int32_t parse_offset(hd_line *line, mali_offset kind)
{
    next_operand(line, false);
    if (!hd_accept(line, "offset:"))
        hd_fail_expected(line, "'offset:'");
    int64_t offset = hd_expect_integer(line, hd_mali_offsets[kind].min, hd_mali_offsets[kind].max);
    return (int32_t)(kind == MALI_BRANCH_OFFSET ? (offset + 1) * MALI_WORD_BYTES : offset);
}

void hd_mali_parse(hd_builder *b, const char *text)
{
    hd_line *line = &(hd_line){text, b, "#;"};

    if (!hd_peek(line))
        return;
    unsigned op = parse_opcode(line);
    const mali_row *row = mali_row_of(op);
    const mali_format *format = row->format;
    hd_instr *I = hd_emit(b, op, format->result != MALI_NO_RESULT, strlen(format->sources));

    parse_modifiers(line, I, format->fields);
    if (format->result) {
        next_operand(line, true);
        I->dst[0] = parse_result(line, row);
    }
    hd_foreach_src(I, s) {
        next_operand(line, !s && !format->result);
        I->src[s] = parse_source(line, hd_mali_place(row, s));
    }
    if (format->offset)
        I->offset = parse_offset(line, format->offset);
    if (hd_peek(line))
        hd_fail_expected(line, "the end of the line");

    const char *rule = hd_mali_broken_word_rule(I);
    if (rule)
        hd_fail_line(line, "%s", rule);
}
