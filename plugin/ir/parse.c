/* Text to IR: the module, its segments and the heads of its kernels. */
#include "scanner.h"

enum { MAX_SEGMENT_BYTES = 1 << 30, MAX_PARAM_BYTES = 1 << 20 };

static void parse_target(scanner *in)
{
    hd_loc loc = here(in);
    const char *name = read_name(in);
    const hd_target *target = hd_find_target(name);
    if (!target)
        hd_fail(in->m, loc, "unknown target '%s'", name);
    if (accept_word(in, "wave64") && !(target = target->wave64))
        hd_fail(in->m, loc, "%s has no wave64 mode", name);
    if (in->m->target && in->m->target != target)
        hd_fail(in->m, loc, "this file is for %s with %u lanes, not for %s with %u", name,
                target->wave_size, in->m->target->name, in->m->target->wave_size);
    in->m->target = target;
}

static uint32_t read_alignment(scanner *in)
{
    uint32_t align = read_number(in, 24);
    if (align & (align - 1))
        syntax_error(in, "an alignment must be a power of two");
    return align;
}

static uint32_t read_place_in(scanner *in, const hd_segment *segment, uint32_t start)
{
    uint64_t n = read_number(in, 32);
    if (start + n > segment->bytes.count)
        syntax_error(in, "this lies outside the segment's bytes");
    return n;
}

static void parse_segment_line(scanner *in, hd_segment *segment)
{
    hd_arena *arena = &in->m->arena;
    if (accept_word(in, "bytes")) {
        while (!at_line_end(in)) {
            uint8_t byte = read_hex_byte(in);
            hd_push(arena, segment->bytes, byte);
        }
    } else if (accept_word(in, "zeros")) {
        uint64_t count = read_number(in, 32);
        if (segment->bytes.count + count > MAX_SEGMENT_BYTES)
            syntax_error(in, "a segment holds at most %d bytes", MAX_SEGMENT_BYTES);
        hd_append(arena, &segment->bytes, NULL, count);
    } else if (accept_word(in, "symbol")) {
        hd_symbol symbol = {read_name(in)};
        symbol.offset = read_place_in(in, segment, 0);
        symbol.size = read_place_in(in, segment, symbol.offset);
        hd_push(arena, segment->symbols, symbol);
    } else if (accept_word(in, "reloc")) {
        hd_reloc reloc = {read_place_in(in, segment, sizeof(uint64_t))};
        reloc.to = read_choice(in, segment_words, "const or data");
        hd_push(arena, segment->relocs, reloc);
    } else {
        syntax_error(in, "expected bytes, zeros, symbol, reloc or '}'");
    }
}

static void parse_segment(scanner *in)
{
    hd_segment *segment = &in->m->segments[read_choice(in, segment_words, "const or data")];
    segment->align = 16;
    if (accept(in, "align="))
        segment->align = read_alignment(in);
    expect(in, "{");
    for (next_line(in); !accept(in, "}"); next_line(in))
        parse_segment_line(in, segment);
}

/* Without `offset` and `size`, a parameter follows the last and is a word or an address. */
static void parse_param(scanner *in, hd_func *f, uint32_t *end)
{
    hd_param param = {.kind = read_choice(in, param_words, "value, buffer, local or hidden")};
    param.size = param.kind == HD_PARAM_BUFFER ? 8 : 4;
    if (param.kind == HD_PARAM_HIDDEN) {
        param.sysval = read_choice(in, sysval_words, "a system value");
        param.size = 4 * hd_sysval_size(param.sysval);
    }
    bool placed = false;
    while (at_setting(in)) {
        word key = read_key(in);
        placed |= word_is(key, "offset");
        if (word_is(key, "offset"))
            param.offset = read_number(in, 20);
        else if (word_is(key, "size"))
            param.size = read_number(in, 20);
        else if (word_is(key, "pointee_align"))
            param.pointee_align = read_alignment(in);
        else if (word_is(key, "name"))
            param.name = read_name(in);
        else
            syntax_error(in, "a parameter has no '%.*s'", WORD_ARGS(key));
    }
    if (param.kind != HD_PARAM_VALUE && param.size > 8)
        syntax_error(in, "only a value parameter may have more than 8 bytes");
    if (!placed) {
        uint32_t align = natural_align(param.size | 16);
        param.offset = hd_align_up(*end, align);
        f->kernel.param_align = HD_MAX(f->kernel.param_align, align);
    }
    *end = param.offset + param.size;
    if (*end > MAX_PARAM_BYTES)
        syntax_error(in, "parameters take at most %d bytes", MAX_PARAM_BYTES);
    f->kernel.param_bytes = HD_MAX(f->kernel.param_bytes, *end);
    hd_push(&f->arena, f->kernel.params, param);
}

static void parse_kernel_numbers(scanner *in, hd_kernel *kernel, word key)
{
    for (size_t i = 0; i < HD_COUNT(kernel_numbers); i++) {
        if (!word_is(key, kernel_numbers[i].name))
            continue;
        uint32_t *numbers = (uint32_t *)kernel + kernel_numbers[i].offset / 4;
        unsigned n = 0;
        do
            numbers[n++] = read_number(in, 30);
        while (n < kernel_numbers[i].count && accept(in, ","));
        return;
    }
    syntax_error(in, "a kernel has no '%.*s'", WORD_ARGS(key));
}

static void parse_kernel_setting(scanner *in, hd_func *f)
{
    word key = read_key(in);
    if (word_is(key, "stage")) {
        f->stage = read_choice(in, stage_words, "generic, selected, allocated or final");
    } else if (word_is(key, "graphs")) {
        f->has_wave_graph = read_number(in, 2) == 2;
    } else if (word_is(key, "abi")) {
        f->kernel.abi = read_number(in, 64);
    } else if (word_is(key, "constants")) {
        do {
            uint32_t constant = read_number(in, 32);
            hd_push(&f->arena, f->kernel.constants, constant);
        } while (accept(in, ","));
    } else {
        parse_kernel_numbers(in, &f->kernel, key);
    }
}

static void parse_kernel(scanner *in, hd_names *seen)
{
    hd_loc loc = here(in);
    hd_func *f = hd_new_func(in->m, read_name(in));
    if ((*hd_name_slot(&in->m->arena, seen, f->kernel.name, strlen(f->kernel.name)))++)
        hd_fail(in->m, loc, "kernel %s is defined twice", f->kernel.name);
    while (at_setting(in))
        parse_kernel_setting(in, f);
    if (f->stage != HD_GENERIC && !f->target)
        hd_fail(in->m, loc, "the %s stage needs a target", stage_words[f->stage]);
    f->kernel.loc = read_loc(in, loc);
    expect(in, "{");

    uint32_t params_end = 0;
    for (next_line(in); !looking_at(in, "param:") && accept_word(in, "param"); next_line(in))
        parse_param(in, f, &params_end);
    hd_parse_body(in, f);
    hd_verify(f, "as written");
    hd_release_scratch(f);
}

void hd_parse(hd_module *m, const char *text, size_t length)
{
    const char *copy = hd_copy(&m->arena, text, length);
    scanner in = {m, copy, copy + length, copy, 1};
    accept(&in, "\xef\xbb\xbf");
    skip_blank_lines(&in);
    if (!accept_word(&in, "hir"))
        syntax_error(&in, "a .hir file starts with its format version: 'hir %d'", HIR_VERSION);
    uint32_t version = read_number(&in, 32);
    if (version != HIR_VERSION)
        syntax_error(&in, "this heddle reads format version %d, not %u", HIR_VERSION, version);

    hd_names kernels = {0};
    while (next_line(&in)) {
        if (!m->funcs.count && accept_word(&in, "target"))
            parse_target(&in);
        else if (accept_word(&in, "segment"))
            parse_segment(&in);
        else if (accept_word(&in, "kernel"))
            parse_kernel(&in, &kernels);
        else
            syntax_error(&in, "expected a kernel or a segment");
    }
}
