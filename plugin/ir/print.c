/* IR to text. The printer also serves error messages, so it copes with broken IR. */
#include "heddle/text.h"
#include "syntax.h"

#include <inttypes.h>

static void print_name(FILE *out, const char *name)
{
    bool bare = *name;
    for (const char *c = name; *c; c++)
        bare &= is_word_char(*c);
    if (bare) {
        hd_put(out, name);
        return;
    }
    putc_unlocked('"', out);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        fprintf(out, *c < ' ' || *c == 0x7f || *c == '"' || *c == '\\' ? "\\%02x" : "%c", *c);
    putc_unlocked('"', out);
}

const char *hd_stage_name(hd_stage stage)
{
    return stage_words[stage];
}

void hd_print_block_name(FILE *out, const hd_block *B)
{
    if (B->name)
        print_name(out, B->name);
    else
        hd_put_number(out, "^", B->index);
}

static char file_letter(hd_ref r)
{
    return r.file < HD_NUM_FILES ? file_letters[r.file] : '?';
}

static void print_class(FILE *out, hd_ref r)
{
    if (r.file != HD_FILE_LANE || r.size != 1)
        fprintf(out, r.size == 1 ? ":%c" : ":%c%u", file_letter(r), r.size);
}

static void print_register(FILE *out, const hd_func *f, hd_ref r)
{
    const struct hd_named_reg *named = f->target ? f->target->named_regs : NULL;
    while (named && named->name && !hd_same(named->reg, hd_plain(r)))
        named++;
    if (named && named->name)
        hd_put(out, named->name);
    else if (r.size == 1)
        fprintf(out, "%c%u", file_letter(r), r.value);
    else
        fprintf(out, "%c[%u:%u]", file_letter(r), r.value, r.value + r.size - 1);
}

static void print_bare_ref(FILE *out, const hd_func *f, hd_ref r, bool with_class)
{
    switch (r.kind) {
    case HD_NONE: putc_unlocked('_', out); return;
    case HD_REG: print_register(out, f, r); return;
    case HD_UNDEF: hd_put(out, "undef"); break;
    case HD_SLOT: fprintf(out, "slot[0x%x]", r.value); break;
    case HD_IMM:
        if (r.file == HD_FILE_PRED && r.size == 1 && r.value <= 1) {
            hd_put(out, r.value ? "true" : "false");
            return;
        }
        fprintf(out, r.value + 4096 <= 8192 ? "%d" : "0x%x", r.value);
        break;
    default:
        if (r.value < f->value_names.count && f->value_names.at[r.value])
            fprintf(out, "%%%s", f->value_names.at[r.value]);
        else
            hd_put_number(out, "%", r.value);
        if (!with_class)
            return;
    }
    print_class(out, r);
}

static void print_operand(FILE *out, const hd_func *f, hd_ref r, bool with_class)
{
    /* A minus before an immediate would be part of the number. */
    bool spell_neg = r.neg && r.kind == HD_IMM;
    hd_put(out, r.inv ? "~" : "");
    hd_put(out, r.neg && !spell_neg ? "-" : "");
    hd_put(out, r.abs ? "|" : "");
    print_bare_ref(out, f, r, with_class);
    hd_put(out, r.abs ? "|" : "");
    hd_put(out, spell_neg ? "(neg)" : "");
    if (r.swizzle)
        fprintf(out, "(swizzle=%u)", r.swizzle);
    hd_put(out, r.tied ? "(tied)" : "");
    hd_put(out, r.early ? "(early)" : "");
    hd_put(out, r.last ? "(last)" : "");
}

void hd_print_ref(FILE *out, const hd_func *f, hd_ref r)
{
    print_operand(out, f, r, false);
}

static void print_suffix(FILE *out, const char *const *words, unsigned value)
{
    while (*words && value) {
        words++;
        value--;
    }
    if (!*words || **words)
        fprintf(out, ".%s", *words ? *words : "?");
}

static void print_opcode(FILE *out, const hd_func *f, const hd_instr *I)
{
    hd_put(out, hd_info(f, I)->name);
    if (variant_words(I->op))
        print_suffix(out, variant_words(I->op), I->variant);
    print_suffix(out, space_words, I->space);
    if (I->bytes && !(hd_is_update(I) && I->bytes == hd_type_bytes(I->type)))
        hd_put_number(out, ".b", 8 * I->bytes);
    print_suffix(out, type_words, I->type);
    print_suffix(out, type_words, I->from);
    print_suffix(out, order_words, I->order);
    print_suffix(out, scope_words, I->scope);
    for (unsigned bit = 0; flag_words[bit]; bit++)
        if (I->flags >> bit & 1)
            fprintf(out, ".%s", flag_words[bit]);
}

static void print_fields(FILE *out, const hd_field *fields, uint64_t bits, const char *rest)
{
    for (const hd_field *field = fields; field && field->name; field++) {
        uint64_t value = hd_field_value(field, bits);
        bits &= ~(value << field->shift);
        if (!value)
            continue;
        fprintf(out, " %s=", field->name);
        if (field->values && field->values[value] && *field->values[value])
            print_name(out, field->values[value]);
        else
            fprintf(out, "%" PRIu64, value);
    }
    if (bits)
        fprintf(out, " %s=0x%" PRIx64, rest, bits);
}

static void print_block_list(FILE *out, const hd_blocks *list)
{
    for (uint32_t i = 0; i < list->count; i++) {
        hd_put(out, i ? ", " : " -> ");
        hd_print_block_name(out, list->at[i]);
    }
}

/* Only places in other files than the input are worth keeping: those of the source program. */
static void print_loc(FILE *out, const hd_module *m, hd_loc loc)
{
    const hd_place *place = &m->places.at[loc];
    if (!place->line || strcmp(place->file, m->places.at[0].file) == 0)
        return;
    hd_put(out, " @ ");
    print_name(out, place->file);
    fprintf(out, ":%u:%u", place->line, place->column);
}

static void print_source(FILE *out, const hd_func *f, const hd_instr *I, unsigned s)
{
    bool labelled = I->op == HD_OP_PHI && I->block && I->num_dsts && s < hd_phi_preds(I)->count;
    hd_put(out, s ? ", " : " ");
    hd_put(out, labelled ? "[" : "");
    hd_print_ref(out, f, I->src[s]);
    if (labelled) {
        hd_put(out, ", ");
        hd_print_block_name(out, hd_phi_preds(I)->at[s]);
        putc_unlocked(']', out);
    }
}

void hd_print_instr(FILE *out, const hd_func *f, const hd_instr *I)
{
    bool generic = I->op < HD_OP_TARGET;
    bool implied = generic && f->stage == HD_GENERIC && !hd_is(f, I, HD_IS_PSEUDO);
    hd_foreach_dst(I, d) {
        print_operand(out, f, I->dst[d], !implied);
        hd_put(out, d + 1 < I->num_dsts ? ", " : " = ");
    }
    print_opcode(out, f, I);
    hd_foreach_src(I, s)
        print_source(out, f, I, s);

    if (I->variant && !variant_words(I->op))
        hd_put_number(out, " variant=", I->variant);
    if (I->offset && !I->target)
        fprintf(out, " offset=%d", I->offset);
    if (I->align != natural_align(I->bytes))
        hd_put_number(out, " align=", I->align);
    print_fields(out, hd_info(f, I)->mode_fields, I->mode, "mode");
    print_fields(out, f->target ? f->target->control_fields : NULL, I->control, "control");

    if (I->target) {
        hd_put(out, " -> ");
        hd_print_block_name(out, I->target);
    } else if (generic && hd_is(f, I, HD_IS_TERMINATOR) && I->block) {
        print_block_list(out, hd_succs(I->block, HD_WAVE_GRAPH));
    }
}

static void print_numbers(FILE *out, const char *name, const uint32_t *numbers, unsigned count)
{
    fprintf(out, " %s", name);
    for (unsigned i = 0; i < count; i++)
        fprintf(out, "%c%u", i ? ',' : '=', numbers[i]);
}

static void print_kernel(FILE *out, const hd_func *f)
{
    const hd_kernel *kernel = &f->kernel;
    hd_put(out, "kernel ");
    print_name(out, kernel->name);
    if (f->stage != HD_GENERIC)
        fprintf(out, " stage=%s", stage_words[f->stage]);
    if (f->has_wave_graph)
        hd_put(out, " graphs=2");
    for (size_t i = 0; i < HD_COUNT(kernel_numbers); i++) {
        const uint32_t *numbers = (const uint32_t *)kernel + kernel_numbers[i].offset / 4;
        unsigned count = kernel_numbers[i].count;
        while (count && !numbers[count - 1])
            count--;
        if (count)
            print_numbers(out, kernel_numbers[i].name, numbers, count);
    }
    if (kernel->abi)
        fprintf(out, " abi=0x%" PRIx64, kernel->abi);
    if (kernel->constants.count)
        print_numbers(out, "constants", kernel->constants.at, kernel->constants.count);
    print_loc(out, f->module, kernel->loc);
    hd_put(out, " {\n");

    hd_foreach(kernel->params, param) {
        fprintf(out, "  param %s", param_words[param->kind]);
        if (param->kind == HD_PARAM_HIDDEN)
            fprintf(out, " %s", sysval_words[param->sysval]);
        fprintf(out, " offset=%u size=%u", param->offset, param->size);
        if (param->pointee_align)
            hd_put_number(out, " pointee_align=", param->pointee_align);
        if (param->name) {
            hd_put(out, " name=");
            print_name(out, param->name);
        }
        putc_unlocked('\n', out);
    }
}

void hd_print_func(FILE *out, const hd_func *f)
{
    print_kernel(out, f);
    hd_foreach_block(f, B) {
        hd_print_block_name(out, B);
        putc_unlocked(':', out);
        if (f->has_wave_graph && hd_succs(B, HD_LANE_GRAPH)->count) {
            hd_put(out, " lanes");
            print_block_list(out, hd_succs(B, HD_LANE_GRAPH));
        }
        putc_unlocked('\n', out);
        hd_foreach_in_block(B, I) {
            hd_put(out, "  ");
            hd_print_instr(out, f, I);
            print_loc(out, f->module, I->loc);
            putc_unlocked('\n', out);
        }
    }
    hd_put(out, "}\n");
}

static void print_segment(FILE *out, const hd_segment *segment, const char *name)
{
    enum { BYTES_A_LINE = 32 };
    fprintf(out, "\nsegment %s align=%u {\n", name, segment->align);
    const uint8_t *bytes = segment->bytes.at;
    for (uint32_t at = 0, end = segment->bytes.count; at < end;) {
        uint32_t zeros = 0;
        while (at + zeros < end && !bytes[at + zeros])
            zeros++;
        if (zeros >= BYTES_A_LINE) {
            fprintf(out, "  zeros %u\n", zeros);
            at += zeros;
            continue;
        }
        hd_put(out, "  bytes ");
        for (uint32_t stop = HD_MIN(at + BYTES_A_LINE, end); at < stop; at++)
            fprintf(out, "%02x", bytes[at]);
        putc_unlocked('\n', out);
    }
    hd_foreach(segment->symbols, symbol) {
        hd_put(out, "  symbol ");
        print_name(out, symbol->name);
        fprintf(out, " %u %u\n", symbol->offset, symbol->size);
    }
    hd_foreach(segment->relocs, reloc)
        fprintf(out, "  reloc %u %s\n", reloc->offset, segment_words[reloc->to]);
    hd_put(out, "}\n");
}

void hd_print_module(FILE *out, const hd_module *m)
{
    fprintf(out, "hir %d\n", HIR_VERSION);
    if (m->target)
        fprintf(out, "target %s%s\n", m->target->name,
                m->target == hd_find_target(m->target->name) ? "" : " wave64");
    for (unsigned i = 0; i < HD_NUM_SEGMENTS; i++)
        if (m->segments[i].bytes.count || m->segments[i].symbols.count)
            print_segment(out, &m->segments[i], segment_words[i]);
    hd_foreach(m->funcs, f) {
        putc_unlocked('\n', out);
        hd_print_func(out, *f);
    }
}
