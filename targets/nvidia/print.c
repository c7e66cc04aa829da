/* Listings in nvdisasm's syntax, each line headed by the control fields that nvdisasm hides:
 *
 *    [B0-----:R-:W1:Y:S04]  @!P0 LDG.E R4, [R2+0x10] ;
 *
 * This waits for scoreboard 0, has no read scoreboard, signals its result on 1, lets another warp
 * go next, and stalls for 4 cycles. */
#include "heddle/flat.h"
#include "heddle/text.h"
#include "nvidia.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

static void print_signed(FILE *out, int32_t n)
{
    hd_put(out, n < 0 ? "-" : "");
    hd_put_hex(out, n < 0 ? -(uint32_t)n : (uint32_t)n);
}

/* Of a double, `bits` is the high word. A zero that is not RZ is the negative one. */
static void print_float(FILE *out, uint32_t bits, hd_type type)
{
    union {
        uint64_t bits;
        double as_double;
        float as_float;
    } cast = {type == HD_F64 ? (uint64_t)bits << 32 : bits};
    double x = type == HD_F64 ? cast.as_double : cast.as_float;
    bool quiet = bits >> (type == HD_F64 ? 19 : 22) & 1;

    if (!isfinite(x))
        fprintf(out, "%c%s", bits >> 31 ? '-' : '+', isinf(x) ? "INF" : quiet ? "QNAN" : "SNAN");
    else if (x == 0)
        hd_put(out, "-0.0");
    else
        fprintf(out, fabs(x) < 1e9 ? "%.20g" : "%.20e", x);
}

static void print_constant(FILE *out, hd_ref slot, hd_ref index)
{
    unsigned offset = hd_nv_offset_of(slot);
    fprintf(out, "c[0x%x][", hd_nv_bank_of(slot));
    if (index.kind == HD_REG)
        fprintf(out, offset ? "R%u+" : "R%u", index.value);
    if (offset || index.kind == HD_NONE)
        print_signed(out, (int16_t)offset);
    else if (index.kind != HD_REG)
        hd_put(out, "RZ");
    putc_unlocked(']', out);
}

static void print_plain(FILE *out, const hd_nv_row *row, const hd_nv_place *place, hd_ref r)
{
    static const char *const prefixes[HD_NUM_FILES] = {"R", "UR", "P", "UP", "B", "?"};
    if (r.kind == HD_REG)
        hd_put_number(out, prefixes[r.file], r.value);
    else if (r.kind == HD_SSA)
        hd_put_number(out, "%", r.value);
    else if (r.kind == HD_SLOT)
        print_constant(out, r, hd_none());
    else if (place->file == HD_FILE_PRED)
        hd_put(out, "PT");
    else if (r.kind != HD_IMM || (!r.value && place->kind != HD_IMM))
        hd_put(out, "RZ");
    else if (hd_is_float(row->type))
        print_float(out, r.value, row->type);
    else if (row->type == HD_I32)
        print_signed(out, (int32_t)r.value);
    else
        hd_put_hex(out, r.value);
}

static void print_operand(FILE *out, const hd_nv_row *row, char letter, hd_ref r)
{
    const hd_nv_place *place = hd_nv_place_of(letter);
    if (place->file == HD_FILE_PRED)
        hd_put(out, r.inv != hd_is_imm(r, false) ? "!" : "");
    else
        hd_put(out, r.inv ? "~" : r.neg ? "-" : "");
    hd_put(out, r.abs ? "|" : "");
    print_plain(out, row, place, r);
    hd_put(out, r.abs ? "|" : "");
    if (letter == 'W') {
        hd_put(out, ", ");
        print_plain(out, row, place, hd_nv_second_half(r));
    }
}

static void print_address(FILE *out, const hd_nv_row *row, const hd_instr *I)
{
    if (row->space == HD_PARAM) {
        print_constant(out, I->src[1], I->src[0]);
        return;
    }
    bool has_frame = row->space == HD_PRIVATE;
    bool has_base = I->src[0].kind == HD_REG || (!has_frame && !I->offset);
    putc_unlocked('[', out);
    if (has_base)
        print_operand(out, row, 'a', I->src[0]);
    if (has_frame)
        fprintf(out, "%sUR%u", has_base ? "+" : "", I->src[1].value);
    if (I->offset && (has_base || has_frame)) {
        putc_unlocked('+', out);
        print_signed(out, I->offset);
    } else if (I->offset) {
        fprintf(out, "0x%" PRIx64, I->offset & hd_low_mask(row->offset_bits));
    }
    putc_unlocked(']', out);
}

/* nvdisasm names an IMAD for what it amounts to. */
static const char *imad_alias(const hd_instr *I)
{
    hd_ref a = I->src[0], b = I->src[1], c = I->src[2];
    bool adds = c.kind != HD_UNDEF && !hd_is_imm(c, 0);
    if (b.file == HD_FILE_UNIFORM || c.file == HD_FILE_UNIFORM)
        return "";
    if (a.kind != HD_REG || (hd_nv_is_register(b) && b.kind != HD_REG))
        return ".MOV";
    if (hd_is_imm(b, 1))
        return adds ? ".IADD" : ".MOV";
    bool shifts =
        b.kind == HD_IMM && !(b.value & (b.value - 1)) && b.value != 1 << 16 && b.value != 1U << 31;
    return shifts && !adds ? ".SHL" : "";
}

static void print_suffixes(FILE *out, const hd_func *f, const hd_instr *I)
{
    if (I->op == NV_IMAD)
        hd_put(out, imad_alias(I));
    for (const hd_field *field = hd_info(f, I)->mode_fields; field->name; field++) {
        const char *name = field->values[hd_nv_field(I, field->shift, field->width)];
        if (islower(*name)) /* it goes without saying */
            continue;
        hd_put(out, ".");
        hd_put(out, name);
    }
}

/* What follows a "$" in a row's syntax. */
static void print_part(FILE *out, const hd_func *f, const hd_instr *I, char letter)
{
    const hd_nv_row *row = hd_nv_row_of(f, I->op);
    const char *const *names = hd_info(f, I)->mode_fields->values;
    const char *dst = strchr(row->dsts, letter);
    if (letter == '@')
        print_address(out, row, I);
    else if (letter == '#' && names)
        hd_put(out, names[hd_nv_immediate(f, I)]);
    else if (letter == '#')
        hd_put_hex(out, hd_nv_immediate(f, I));
    else if (letter == '>')
        print_signed(out, (int32_t)(I->position + I->offset));
    else
        print_operand(out, row, letter,
                      dst ? I->dst[dst - row->dsts]
                          : I->src[strchr(row->srcs, letter) - row->srcs]);
}

static void print_control(FILE *out, const hd_instr *I)
{
    unsigned stall = hd_nv_control(I, NV_STALL);
    hd_put(out, "[B");
    for (unsigned i = 0; i < NV_NUM_SCOREBOARDS; i++)
        putc_unlocked(hd_nv_control(I, NV_WAIT) >> i & 1 ? '0' + (int)i : '-', out);
    hd_put(out, ":R");
    putc_unlocked("-012345?"[hd_nv_control(I, NV_READ)], out);
    hd_put(out, ":W");
    putc_unlocked("-012345?"[hd_nv_control(I, NV_WRITE)], out);
    hd_put(out, hd_nv_control(I, NV_KEEP) ? ":-" : ":Y");
    hd_put_number(out, stall < 10 ? ":S0" : ":S", stall);
    hd_put(out, "]  ");
}

void hd_nv_print(FILE *out, const hd_func *f, const hd_instr *I)
{
    const hd_nv_row *row = hd_nv_row_of(f, I->op);
    print_control(out, I);
    if (I->flags & HD_GUARDED) {
        putc_unlocked('@', out);
        print_operand(out, row, '@', I->src[I->num_srcs - 1]);
        putc_unlocked(' ', out);
    }
    for (const char *c = row->syntax; *c; c++) {
        if (*c == '~')
            print_suffixes(out, f, I);
        else if (*c == '$')
            print_part(out, f, I, *++c);
        else
            putc_unlocked(*c, out);
    }
    hd_put(out, " ;");
}

void hd_nv_write_text(FILE *out, hd_module *m)
{
    hd_flat_write_listing(out, m, true);
}
