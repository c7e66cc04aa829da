/* Writing flat binaries and listings. A binary is the code of each kernel, the segments, the
 * description as text, and a footer that finds it. A listing has instructions and data in line. */
#include "flat.h"

#include "heddle/compile.h"

#include <ctype.h>
#include <inttypes.h>

enum { BYTES_A_LINE = 32, CONSTANTS_A_LINE = 8 };

const flat_key hd_flat_kernel_keys[] = {
    {"param_bytes", offsetof(hd_kernel, param_bytes)},
    {"param_align", offsetof(hd_kernel, param_align)},
    {"local_bytes", offsetof(hd_kernel, local_bytes)},
    {"private_bytes", offsetof(hd_kernel, private_bytes)},
    {"max_group_size", offsetof(hd_kernel, max_group_size)},
    {"group_size_x", offsetof(hd_kernel, group_size[0])},
    {"group_size_y", offsetof(hd_kernel, group_size[1])},
    {"group_size_z", offsetof(hd_kernel, group_size[2])},
    {"flush_denormals", offsetof(hd_kernel, flush_denormals)},
    {"registers", offsetof(hd_kernel, registers[HD_FILE_LANE])},
    {"uniform_registers", offsetof(hd_kernel, registers[HD_FILE_UNIFORM])},
    {"predicates", offsetof(hd_kernel, registers[HD_FILE_PRED])},
    {"spills", offsetof(hd_kernel, spills[HD_FILE_LANE])},
    {0},
};

const flat_key hd_flat_param_keys[] = {
    {"offset", offsetof(hd_param, offset)},
    {"size", offsetof(hd_param, size)},
    {"pointee_align", offsetof(hd_param, pointee_align)},
    {0},
};

/* ---- The description ---- */

/* One word, whatever bytes the name has. */
static void write_name(FILE *out, const char *name)
{
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        if (*c < 128 && is_word_char((char)*c))
            fputc(*c, out);
        else
            fprintf(out, "%%%02X", *c);
    }
    if (!*name)
        fputs("%00", out);
}

static void write_keys(FILE *out, const flat_key *keys, const void *object)
{
    for (; keys->name; keys++) {
        uint32_t value = *(const uint32_t *)((const char *)object + keys->offset);
        if (value)
            fprintf(out, " %s=%u", keys->name, value);
    }
}

static void write_param(FILE *out, const hd_param *param)
{
    fprintf(out, FLAT_MARK "param %s", param_words[param->kind]);
    if (param->kind == HD_PARAM_HIDDEN)
        fprintf(out, " %s", sysval_words[param->sysval]);
    write_keys(out, hd_flat_param_keys, param);
    if (param->name) {
        fputs(" name=", out);
        write_name(out, param->name);
    }
    fputc('\n', out);
}

static void write_constants(FILE *out, const hd_indices *constants)
{
    for (uint32_t i = 0; i < constants->count; i++) {
        if (i % CONSTANTS_A_LINE == 0)
            fputs(FLAT_MARK "constants", out);
        fprintf(out, " 0x%08x", constants->at[i]);
        if ((i + 1) % CONSTANTS_A_LINE == 0 || i + 1 == constants->count)
            fputc('\n', out);
    }
}

static void write_kernel(FILE *out, const hd_func *f)
{
    const hd_kernel *kernel = &f->kernel;

    fputs("\n" FLAT_MARK "kernel ", out);
    write_name(out, kernel->name);
    write_keys(out, hd_flat_kernel_keys, kernel);
    fputs("\n" FLAT_MARK "abi", out);
    for (const hd_field *field = f->target->abi_fields; field && field->name; field++) {
        uint64_t value = hd_field_value(field, kernel->abi);
        if (field->values && field->values[value])
            fprintf(out, " %s=%s", field->name, field->values[value]);
        else if (value)
            fprintf(out, " %s=%" PRIu64, field->name, value);
    }
    fputc('\n', out);
    hd_foreach(kernel->params, param)
        write_param(out, param);
    write_constants(out, &kernel->constants);
}

/* Returns false for a segment that the module does not have. */
static bool write_segment(FILE *out, const hd_module *m, hd_segment_id id)
{
    const hd_segment *segment = &m->segments[id];

    if (!segment->bytes.count && !segment->symbols.count)
        return false;
    fprintf(out, "\n" FLAT_MARK "segment %s %u\n", segment_words[id], HD_MAX(segment->align, 1));
    hd_foreach(segment->symbols, symbol) {
        fputs(FLAT_MARK "symbol ", out);
        write_name(out, symbol->name);
        fprintf(out, " %u %u\n", symbol->offset, symbol->size);
    }
    hd_foreach(segment->relocs, reloc)
        fprintf(out, FLAT_MARK "reloc %u %s\n", reloc->offset, segment_words[reloc->to]);
    return true;
}

static void write_head(FILE *out, const hd_module *m)
{
    fprintf(out, FLAT_MARK "flat %d %s\n", FLAT_VERSION, m->target->name);
}

/* ---- Listings ---- */

static void write_bytes(FILE *out, const hd_bytes *bytes)
{
    for (uint32_t i = 0; i < bytes->count; i++) {
        if (i % BYTES_A_LINE == 0)
            fputs(FLAT_MARK "bytes ", out);
        fputc("0123456789abcdef"[bytes->at[i] >> 4], out);
        fputc("0123456789abcdef"[bytes->at[i] & 15], out);
        if ((i + 1) % BYTES_A_LINE == 0 || i + 1 == bytes->count)
            fputc('\n', out);
    }
}

void hd_flat_write_listing(FILE *out, hd_module *m, bool with_addresses)
{
    write_head(out, m);
    hd_foreach(m->funcs, f) {
        hd_lay_out_code(*f);
        write_kernel(out, *f);
        hd_foreach_instr(*f, I) {
            if (with_addresses)
                fprintf(out, "/*%04x*/  ", I->position);
            m->target->print(out, *f, I);
            fputc('\n', out);
        }
    }
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++) {
        if (write_segment(out, m, id))
            write_bytes(out, &m->segments[id].bytes);
    }
}

void hd_flat_write_text(FILE *out, hd_module *m)
{
    hd_flat_write_listing(out, m, false);
}

/* ---- Binaries ---- */

static void pad(hd_module *m, hd_bytes *file, uint32_t at_least)
{
    hd_append(&m->arena, file, NULL,
              hd_align_up(file->count + at_least, HD_FLAT_ALIGN) - file->count);
}

/* Appends the code and the data to the file, and says in the description where each lies. */
static void write_contents(FILE *out, hd_module *m, void *data)
{
    hd_bytes *file = data;

    write_head(out, m);
    hd_foreach(m->funcs, f) {
        uint32_t start = file->count;
        hd_encode_func(*f, file);
        write_kernel(out, *f);
        fprintf(out, FLAT_MARK "at %u %u\n", start, file->count - start);
        pad(m, file, HD_FLAT_PADDING);
    }
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++) {
        const hd_bytes *bytes = &m->segments[id].bytes;
        if (!write_segment(out, m, id))
            continue;
        uint32_t start = hd_append(&m->arena, file, bytes->at, bytes->count);
        fprintf(out, FLAT_MARK "at %u %u\n", start, bytes->count);
        pad(m, file, 0);
    }
}

hd_bytes hd_flat_write_binary(hd_module *m)
{
    hd_bytes file = {0};
    hd_bytes description = hd_capture(m, write_contents, &file);

    flat_footer footer = {hd_append(&m->arena, &file, description.at, description.count)};
    memcpy(footer.magic, FLAT_MAGIC, sizeof footer.magic);
    hd_append(&m->arena, &file, &footer, sizeof footer);
    return file;
}
