/* An instruction in the syntax of Mesa 25.0.
 *
 * Each format has a template, which parse.c reads too:
 *    %0 .. %3   an operand             $name   a field of `mode` or `control`
 *    %n         the offset             {A|B}   A if its first field is not zero, else B if given
 *    %o         the same with a sign, or nothing for zero
 * A field of one bit stands for nothing; it only decides a choice. */
#include "heddle/text.h"
#include "word.h"

#include "heddle/sim.h"

#include <ctype.h>

const char hd_ir3_prefixes[] =
    "{(sy)$sy}{(ss)$ss}{(eq)$eq}{(jp)$jp}{(sat)$sat}{(rpt$rpt)}{(nop$nop) }{(ul)$ul}";

hd_ir3_name hd_ir3_find_name(const hd_instr *I, const char *dollar)
{
    const char *at = dollar + 1;
    hd_ir3_name name = {.after = at};
    while (islower(*name.after))
        name.after++;
    name.field = hd_find_field(hd_ir3_control_fields, at, name.after - at);
    name.is_control = name.field;
    if (!name.field)
        name.field = hd_find_field(hd_ir3_row(I->op)->format->fields, at, name.after - at);
    return name;
}

static uint32_t value_of(const hd_instr *I, hd_ir3_name name)
{
    if (!name.field)
        return 0;
    return hd_field_value(name.field, name.is_control ? I->control : I->mode);
}

/* Mesa writes it as the move's source type says. */
static void print_moved_immediate(FILE *out, const hd_instr *I, uint32_t bits)
{
    switch (hd_get_bits(hd_ir3_row(I->op)->format->bits | I->mode, IR3_FROM)) {
    case IR3_F16: fprintf(out, "h(%f)", hd_from_half(bits)); break;
    case IR3_F32: fprintf(out, "(%f)", hd_as_f32(bits)); break;
    case IR3_S16: fprintf(out, "%d", (int16_t)bits); break;
    case IR3_S32: fprintf(out, "%d", (int32_t)bits); break;
    case IR3_U32: fprintf(out, bits > 0x1000 ? "0x%x" : "%u", bits); break;
    default: hd_put_number(out, "", bits); break;
    }
}

static void print_immediate(FILE *out, const hd_instr *I, hd_ir3_codec codec, hd_ref x)
{
    int place = codec == IR3_IN_ALU ? hd_ir3_encoded_float(I, x) : -1;
    bool half = codec == IR3_IN_ALU && hd_ir3_is_half(x);
    if (codec == IR3_IN_MOVE_SRC)
        print_moved_immediate(out, I, x.value);
    else if (place >= 0)
        fprintf(out, "%s(%s)", half ? "h" : "", hd_ir3_floats[place].name);
    else
        fprintf(out, half ? "h(%d)" : "%d", (int32_t)x.value);
}

static void print_register(FILE *out, hd_ref r)
{
    static const char *const components[] = {".x", ".y", ".z", ".w"};
    const char *file = r.kind == HD_SLOT ? "c" : "r";
    unsigned number = r.kind == HD_SLOT ? r.value : hd_ir3_number(r);
    if (r.swizzle & IR3_RELATIVE) {
        fprintf(out, number ? "%s<a0.x + %d>" : "%s<a0.x>", file, (int)hd_sign_extend(number, 10));
        return;
    }
    if (r.kind == HD_REG && (number / 4 == IR3_A0 / 4 || number / 4 == IR3_P0 / 4))
        hd_put(out, number < IR3_P0 ? "a0" : "p0");
    else
        hd_put_number(out, file, number / 4);
    hd_put(out, components[number % 4]);
}

static void print_operand(FILE *out, const hd_instr *I, unsigned i)
{
    static const char *const modifiers[] = {"", "(neg)", "(abs)", "(absneg)"};
    hd_ir3_place place = hd_ir3_row(I->op)->format->places[i];
    hd_ref r = *hd_ir3_operand(I, i);
    bool last_is_late = place.codec == IR3_IN_THREE || place.codec == IR3_IN_THREE_IMM;

    if (r.swizzle & IR3_LAST && !last_is_late)
        hd_put(out, "(last)");
    hd_put(out,
           place.codec == IR3_IN_PRED && r.inv ? "!" : modifiers[(r.neg || r.inv) + 2 * r.abs]);
    if (r.swizzle & IR3_STEPS)
        hd_put(out, "(r)");
    if (r.swizzle & IR3_LAST && last_is_late)
        hd_put(out, "(last)");
    if (r.kind == HD_IMM) {
        print_immediate(out, I, place.codec, r);
        return;
    }
    if (hd_ir3_is_half(r) && place.shape != IR3_AS_BARE_DATA)
        putc_unlocked('h', out);
    print_register(out, r);
}

static void print_field(FILE *out, const hd_instr *I, hd_ir3_name name)
{
    if (name.field->values)
        hd_put(out, name.field->values[value_of(I, name)]);
    else if (name.field->width > 1)
        hd_put_number(out, "", value_of(I, name));
}

static void print_template(FILE *out, const hd_instr *I, const char *at)
{
    int32_t offset = I->offset >> hd_ir3_row(I->op)->format->offset.unit_log2;
    for (; *at; at++) {
        if (*at == '{') {
            if (!value_of(I, hd_ir3_find_name(I, strchr(at, '$'))))
                at = strpbrk(at, "|}");
        } else if (*at == '|' || *at == '}') {
            at = strchr(at, '}');
        } else if (*at == '$') {
            hd_ir3_name name = hd_ir3_find_name(I, at);
            print_field(out, I, name);
            at = name.after - 1;
        } else if (*at != '%') {
            putc_unlocked(*at, out);
        } else if (isdigit(*++at)) {
            print_operand(out, I, *at - '0');
        } else if (*at == 'n' || offset) {
            fprintf(out, *at == 'n' ? "%d" : "%+d", offset);
        }
    }
}

void hd_ir3_print(FILE *out, const hd_func *f, const hd_instr *I)
{
    print_template(out, I, hd_ir3_prefixes);
    hd_put(out, hd_ir3_row(I->op)->mnemonic);
    print_template(out, I, hd_ir3_row(I->op)->format->syntax);
}
