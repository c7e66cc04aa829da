/* An instruction in the syntax of Mesa 25.0's disassembler. */
#include "heddle/text.h"
#include "mali.h"

static void print_fields(FILE *out, const hd_field *field, uint64_t bits)
{
    for (; field->name; field++) {
        unsigned value = hd_field_value(field, bits);
        const char *name = field->values ? field->values[value] : value ? field->name : NULL;
        if (name)
            fprintf(out, ".%s", name);
    }
}

static void print_staging(FILE *out, hd_ref r)
{
    putc_unlocked('@', out);
    for (unsigned i = 0; i < r.size; i++)
        hd_put_number(out, i ? ":r" : "r", r.value + i);
}

static void print_operand(FILE *out, hd_ref r, bool marks_last)
{
    if (r.kind == HD_IMM)
        fprintf(out, "0x%X", r.value);
    else if (r.kind != HD_SLOT)
        hd_put_number(out, r.last && marks_last ? "^r" : "r", r.value);
    else if (r.value < MALI_SPECIALS)
        hd_put_number(out, "u", r.value);
    else
        fprintf(out, "%s.w%u", hd_mali_special_name(r.value), r.value % 2);

    hd_put(out, r.neg ? ".neg" : "");
    hd_put(out, r.abs ? ".abs" : "");
    if (r.swizzle)
        fprintf(out, ".%s", hd_mali_swizzle_names[r.swizzle]);
    hd_put(out, r.inv ? ".not" : "");
}

static void print_source(FILE *out, mali_place place, hd_ref r)
{
    if (place.kind == MALI_STAGING)
        print_staging(out, r);
    else if (place.kind == MALI_LITERAL)
        fprintf(out, place.width == 32 ? "#0x%X" : "shift:0x%X", r.value);
    else
        print_operand(out, r, true);
}

void hd_mali_print(FILE *out, const hd_func *f, const hd_instr *I)
{
    const mali_row *row = mali_row_of(I->op);
    const mali_format *format = row->format;

    hd_put(out, hd_info(f, I)->name);
    print_fields(out, format->fields, I->mode);
    print_fields(out, hd_mali_control_fields, I->control);

    if (format->result)
        putc_unlocked(' ', out);
    if (format->result == MALI_RESULT)
        print_operand(out, I->dst[0], false);
    else if (format->result)
        print_staging(out, I->dst[0]);
    hd_foreach_src(I, s) {
        hd_put(out, s || format->result ? ", " : " ");
        print_source(out, hd_mali_place(row, s), I->src[s]);
    }

    if (format->offset == MALI_BRANCH_OFFSET)
        fprintf(out, ", offset:%d", I->offset / MALI_WORD_BYTES - 1);
    else if (format->offset)
        fprintf(out, format->offset == MALI_ATOMIC_OFFSET ? ", offset:0x%X" : ", offset:%d",
                I->offset);
}
