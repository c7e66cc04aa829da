/* A module as a file for LLVM's assembler. */
#include "binary.h"
#include "encoding.h"

#include <ctype.h>

/* A name is quoted unless it is an ordinary identifier. */
static const char *symbol_text(hd_module *m, const char *name)
{
    bool is_plain = isalpha((uint8_t)name[0]) || name[0] == '_';
    for (const uint8_t *c = (const uint8_t *)name; *c; c++) {
        if (iscntrl(*c) || *c == '"' || *c == '\\')
            hd_fail(m, 0,
                    "assembly text cannot hold a name with a quote, a backslash or a control "
                    "character");
        is_plain &= isalnum(*c) || *c == '_';
    }
    return is_plain ? name : hd_format(&m->arena, "\"%s\"", name);
}

static void declare(FILE *out, const char *symbol, const char *type)
{
    fprintf(out, "\t.globl %s\n\t.protected %s\n\t.type %s,@%s\n", symbol, symbol, symbol, type);
}

static void print_code(FILE *out, hd_func *f, uint32_t index)
{
    bool *is_named = hd_new(&f->scratch, bool, f->blocks.count);
    hd_foreach_block(f, B) {
        if (B->last && B->last->target)
            is_named[B->last->target->index] = true;
    }
    hd_foreach_block(f, B) {
        if (is_named[B->index]) {
            hd_amd_print_label(out, index, B);
            fputs(":\n", out);
        }
        hd_foreach_in_block(B, I) {
            fputc('\t', out);
            hd_amd_print_in(out, f, index, I);
            fputc('\n', out);
        }
    }
}

static void print_function(FILE *out, hd_func *f, uint32_t index, amd_usage usage)
{
    const char *symbol = symbol_text(f->module, f->kernel.name);
    const uint32_t size = hd_lay_out_code(f);
    hd_amd_check_branches(f, size);

    fputs("\n\t.text\n", out);
    declare(out, symbol, "function");
    fprintf(out, "\t.p2align %d\n%s:\n", __builtin_ctz(AMD_CODE_ALIGN), symbol);
    print_code(out, f, index);
    fprintf(out, ".Lend%u:\n\t.size %s, .Lend%u - %s\n", index, symbol, index, symbol);
    if (!hd_amd_is_kernel(f))
        return;
    fprintf(out, "\n\t.rodata\n\t.p2align 6\n\t.amdhsa_kernel %s\n", symbol);
    hd_amd_descriptor(f, usage, size, out);
    fputs("\t.end_amdhsa_kernel\n", out);
}

/* Runs of zeros are counted; anything else is listed, sixteen bytes a line. */
static void print_bytes(FILE *out, const uint8_t *bytes, uint32_t from, uint32_t to)
{
    while (from < to) {
        uint32_t end = from;
        while (end < to && !bytes[end])
            end++;
        if (end - from >= 16) {
            fprintf(out, "\t.zero %u\n", end - from);
        } else {
            end = HD_MIN(from + 16, to);
            for (uint32_t i = from; i < end; i++)
                fprintf(out, "%s%u", i == from ? "\t.byte " : ", ", bytes[i]);
            fputc('\n', out);
        }
        from = end;
    }
}

static void print_segment(FILE *out, hd_module *m, hd_segment_id id)
{
    const hd_segment *segment = &m->segments[id];
    const char *label = hd_amd_segment_labels[id];
    const char *section = id == HD_DATA_SEGMENT   ? ".data"
                          : segment->relocs.count ? ".section .data.rel.ro,\"aw\""
                                                  : ".rodata";

    fprintf(out, "\n\t%s\n\t.p2align %d\n%s:\n", section, __builtin_ctz(HD_MAX(segment->align, 8)),
            label);
    print_bytes(out, segment->bytes.at, 0, segment->bytes.count);
    hd_foreach(segment->relocs, reloc) {
        int64_t addend;
        memcpy(&addend, segment->bytes.at + reloc->offset, sizeof addend);
        fprintf(out, "\t.reloc %s+%u, R_AMDGPU_ABS64, %s%+lld\n", label, reloc->offset,
                hd_amd_segment_labels[reloc->to], (long long)addend);
    }
    hd_foreach(segment->symbols, variable) {
        const char *symbol = symbol_text(m, variable->name);
        declare(out, symbol, "object");
        fprintf(out, "\t.set %s, %s+%u\n\t.size %s, %u\n", symbol, label, variable->offset, symbol,
                variable->size);
    }
}

void hd_amd_write_text(FILE *out, hd_module *m)
{
    fprintf(out, "\t.amdgcn_target \"amdgcn-amd-amdhsa--%s\"\n\t.amdhsa_code_object_version 5\n",
            m->target->name);
    const amd_usage *usages = hd_amd_usages(m);
    for (uint32_t i = 0; i < m->funcs.count; i++)
        print_function(out, m->funcs.at[i], i, usages[i]);

    const amd_padding padding = hd_amd_end_padding(m->target);
    if (padding.bytes)
        fprintf(out, "\n\t.text\n\t.p2alignl %d, 0x%x\n\t.fill %u, 4, 0x%x\n",
                __builtin_ctz(padding.align), padding.word, padding.bytes / 4, padding.word);
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++) {
        if (hd_amd_has_segment(m, usages, id))
            print_segment(out, m, id);
    }
    fputc('\n', out);
    hd_amd_print_metadata(out, m, usages);
}
