/* Reading flat binaries and listings, a line at a time. Nothing in the file is trusted. */
#include "flat.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define BLANKS " \t\r\f\v"

enum { MAX_PARAM_BYTES = 1 << 16, MAX_SEGMENT_ALIGN = 1 << 16 };

typedef struct reader {
    hd_module *m;
    const uint8_t *image; /* of a binary: what comes before the description */
    size_t image_size;
    bool code_only; /* directives count as comments */
    bool described; /* the first directive has been read */
    uint32_t line;
    char *rest;          /* of the line */
    hd_func *f;          /* the kernel being read, */
    hd_segment *segment; /* or the segment */
    uint32_t position;   /* of the kernel's next instruction */
} reader;

static hd_loc here(const reader *r)
{
    return r->image ? 0 : hd_new_loc(r->m, r->m->places.at[0].file, r->line, 0);
}

#define fail(r, ...) hd_fail((r)->m, here(r), "launch description: " __VA_ARGS__)

/* ---- Words ---- */

/* In the style of any of the assemblers. */
static bool starts_comment(const char *text, size_t size)
{
    return *text == '#' || *text == ';' || (size >= 2 && text[0] == '/' && text[1] == '/');
}

/* Null at the end of the line, or at a comment. */
static char *next_word(reader *r)
{
    r->rest += strspn(r->rest, BLANKS);
    return starts_comment(r->rest, strnlen(r->rest, 2)) ? NULL
                                                        : strtok_r(r->rest, BLANKS, &r->rest);
}

static char *need_word(reader *r)
{
    char *word = next_word(r);
    if (!word)
        fail(r, "the line ends too soon");
    return word;
}

static uint32_t to_number(const reader *r, const char *word)
{
    char *end;
    errno = 0;
    unsigned long long n = strtoull(word, &end, strncasecmp(word, "0x", 2) ? 10 : 16);
    if (!isdigit((unsigned char)*word) || *end || errno || n > UINT32_MAX)
        fail(r, "'%.40s' is not a 32-bit number", word);
    return n;
}

static uint32_t need_number(reader *r)
{
    return to_number(r, need_word(r));
}

static uint8_t to_byte(const reader *r, const char *digits)
{
    if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
        fail(r, "expected two hex digits at '%.8s'", digits);
    return strtoul((const char[]){digits[0], digits[1], 0}, NULL, 16);
}

static const char *to_name(const reader *r, const char *word)
{
    char *name = hd_alloc(&r->m->arena, strlen(word) + 1);
    for (char *c = name; *word; word += *word == '%' ? 3 : 1)
        *c++ = (char)(*word == '%' ? to_byte(r, word + 1) : *word);
    return name;
}

static unsigned need_one_of(reader *r, const char *const *names, unsigned count)
{
    const char *word = need_word(r);
    for (unsigned i = 0; i < count; i++) {
        if (!strcmp(word, names[i]))
            return i;
    }
    fail(r, "unknown word '%.40s'", word);
}

/* Cuts "key=value" in two and returns the value. */
static const char *cut_value(const reader *r, char *word)
{
    char *equals = strchr(word, '=');
    if (!equals)
        fail(r, "expected key=value, not '%.40s'", word);
    *equals = 0;
    return equals + 1;
}

static void read_keys(reader *r, const flat_key *keys, void *object, const char **name)
{
    for (char *word; (word = next_word(r));) {
        const char *value = cut_value(r, word);
        const flat_key *key = keys;
        while (key->name && strcmp(key->name, word) != 0)
            key++;
        if (key->name)
            *(uint32_t *)((char *)object + key->offset) = to_number(r, value);
        else if (name && !strcmp(word, "name"))
            *name = to_name(r, value);
        else
            fail(r, "unknown key '%.40s'", word);
    }
}

static void check_alignment(const reader *r, uint32_t align)
{
    if (align & (align - 1) || align > MAX_SEGMENT_ALIGN)
        fail(r, "%u is not an alignment", align);
}

/* ---- Directives ---- */

static void read_head(reader *r)
{
    uint32_t version = need_number(r);
    if (version != FLAT_VERSION)
        fail(r, "it has version %u, and this heddle reads version %d", version, FLAT_VERSION);
    const char *target = need_word(r);
    if (strcmp(target, r->m->target->name) != 0)
        fail(r, "the code is for %.40s, not for %s", target, r->m->target->name);
    r->described = true;
}

static void start_kernel(reader *r, const char *name)
{
    r->f = hd_new_func(r->m, name);
    r->f->stage = HD_FINAL;
    r->f->kernel.loc = here(r);
    r->segment = NULL;
    r->position = 0;
}

static void read_kernel(reader *r)
{
    start_kernel(r, to_name(r, need_word(r)));

    hd_kernel *kernel = &r->f->kernel;
    const hd_target *target = r->m->target;
    read_keys(r, hd_flat_kernel_keys, kernel, NULL);
    check_alignment(r, kernel->param_align);
    if (kernel->param_bytes > MAX_PARAM_BYTES || kernel->local_bytes > target->max_local_bytes ||
        kernel->private_bytes > target->max_private_bytes)
        fail(r, "the kernel asks for more memory than %s has", target->name);
}

/* One of the field's names, or a number. */
static uint64_t to_field_value(const reader *r, const hd_field *field, const char *word)
{
    for (uint64_t n = 0; field->values && n <= hd_low_mask(field->width); n++)
        if (field->values[n] && !strcmp(field->values[n], word))
            return n;
    return to_number(r, word);
}

static void read_abi(reader *r)
{
    for (char *word; (word = next_word(r));) {
        const char *value = cut_value(r, word);
        const hd_field *field = hd_find_field(r->m->target->abi_fields, word, strlen(word));
        if (!field)
            fail(r, "unknown key '%.40s'", word);

        uint64_t n = to_field_value(r, field, value);
        if (n > hd_low_mask(field->width))
            fail(r, "%s cannot be %s", field->name, value);
        r->f->kernel.abi |= n << field->shift;
    }
}

static void read_param(reader *r)
{
    hd_param param = {.kind = need_one_of(r, param_words, HD_PARAM_HIDDEN + 1)};
    hd_kernel *kernel = &r->f->kernel;

    if (param.kind == HD_PARAM_HIDDEN)
        param.sysval = need_one_of(r, sysval_words, HD_NUM_SYSVALS);
    else if (kernel->params.count && hd_last(kernel->params).kind == HD_PARAM_HIDDEN)
        fail(r, "hidden parameters come last");
    read_keys(r, hd_flat_param_keys, &param, &param.name);
    check_alignment(r, param.pointee_align);
    if ((uint64_t)param.offset + param.size > kernel->param_bytes)
        fail(r, "a parameter lies beyond param_bytes");
    if (param.kind != HD_PARAM_VALUE && param.size != 8 &&
        (param.size != 4 || param.kind == HD_PARAM_BUFFER))
        fail(r, "a %s parameter cannot have %u bytes", param_words[param.kind], param.size);
    hd_push(&r->f->arena, kernel->params, param);
}

static void read_constants(reader *r)
{
    for (const char *word; (word = next_word(r));)
        hd_push(&r->f->arena, r->f->kernel.constants, to_number(r, word));
}

static void read_segment(reader *r)
{
    r->f = NULL;
    r->segment = &r->m->segments[need_one_of(r, segment_words, HD_NUM_SEGMENTS)];
    r->segment->align = need_number(r);
    check_alignment(r, r->segment->align);
}

static void read_symbol(reader *r)
{
    hd_symbol symbol = {.name = to_name(r, need_word(r))};
    symbol.offset = need_number(r);
    symbol.size = need_number(r);
    hd_push(&r->m->arena, r->segment->symbols, symbol);
}

static void read_reloc(reader *r)
{
    hd_reloc reloc = {.offset = need_number(r)};
    reloc.to = need_one_of(r, segment_words, HD_NUM_SEGMENTS);
    hd_push(&r->m->arena, r->segment->relocs, reloc);
}

static void read_bytes(reader *r)
{
    for (const char *digits = need_word(r); *digits; digits += 2)
        hd_push(&r->m->arena, r->segment->bytes, to_byte(r, digits));
}

static void read_extent(reader *r)
{
    uint64_t start = need_number(r), size = need_number(r);

    if (!r->image || start + size > r->image_size)
        fail(r, "'at' points outside the file");
    if (r->segment && !r->segment->bytes.count)
        hd_append(&r->m->arena, &r->segment->bytes, r->image + start, size);
    else if (r->f && !r->f->blocks.count)
        hd_decode_func(r->f, r->image + start, size);
    else
        fail(r, "'at' is out of place");
}

static void read_directive(reader *r)
{
    enum { ANYWHERE, FIRST, IN_KERNEL, IN_SEGMENT };
    static const struct {
        const char *name;
        void (*read)(reader *r);
        int place;
    } directives[] = {
        {"flat", read_head, FIRST},
        {"kernel", read_kernel},
        {"abi", read_abi, IN_KERNEL},
        {"param", read_param, IN_KERNEL},
        {"constants", read_constants, IN_KERNEL},
        {"segment", read_segment},
        {"symbol", read_symbol, IN_SEGMENT},
        {"reloc", read_reloc, IN_SEGMENT},
        {"bytes", read_bytes, IN_SEGMENT},
        {"at", read_extent},
    };

    const char *word = need_word(r);
    for (unsigned i = 0; i < HD_COUNT(directives); i++) {
        if (strcmp(word, directives[i].name) != 0)
            continue;
        int place = directives[i].place;
        if ((place == FIRST) == r->described || (place == IN_KERNEL && !r->f) ||
            (place == IN_SEGMENT && !r->segment))
            fail(r, "'%s' is out of place", word);
        directives[i].read(r);
        if ((word = next_word(r)))
            fail(r, "unexpected '%.40s'", word);
        return;
    }
    fail(r, "unknown directive '%.40s'", word);
}

/* ---- Instructions ---- */

/* Mesa's dumps put the encoding before the text. The text counts. */
static const char *skip_encoding(const char *line)
{
    size_t digits = strspn(line, "0123456789abcdefABCDEF");
    size_t blanks = strspn(line + digits, BLANKS);
    return digits == 16 && blanks && line[digits + blanks] ? line + digits + blanks : line;
}

static void read_instruction(reader *r)
{
    if (r->image || r->segment)
        fail(r, "unexpected '%.40s'", r->rest);
    if (!r->f)
        start_kernel(r, "main");

    hd_func *f = r->f;
    hd_block *B = f->blocks.count ? f->blocks.at[0] : hd_new_block(f, NULL);
    hd_instr *last = B->last;
    hd_builder b = {.f = f, .block = B, .loc = here(r)};
    f->target->parse(&b, skip_encoding(r->rest));
    for (hd_instr *I = last ? last->next : B->first; I; I = I->next) {
        uint8_t bytes[HD_MAX_INSTR_BYTES];
        I->position = r->position;
        r->position += f->target->encode(f, I, bytes);
    }
}

static size_t byte_order_mark(const char *text, size_t size)
{
    return size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
}

static void read_lines(reader *r, const char *text, size_t size)
{
    if (memchr(text, 0, size))
        hd_fail(r->m, 0, "neither a listing nor a whole flat binary");

    char *next = (char *)hd_copy(&r->m->arena, text, size) + byte_order_mark(text, size);
    while (next) {
        char *line = strsep(&next, "\n");
        r->line++;
        r->rest = line + strspn(line, BLANKS);
        if (!r->code_only && !strncmp(r->rest, FLAT_MARK, strlen(FLAT_MARK))) {
            r->rest += strlen(FLAT_MARK);
            read_directive(r);
        } else if (*r->rest && !starts_comment(r->rest, strlen(r->rest))) {
            read_instruction(r);
        }
    }
}

static void check_segment(hd_module *m, const hd_segment *segment)
{
    bool fits = true;
    hd_foreach(segment->symbols, symbol)
        fits &= (uint64_t)symbol->offset + symbol->size <= segment->bytes.count;
    hd_foreach(segment->relocs, reloc)
        fits &= reloc->offset + sizeof(uint64_t) <= segment->bytes.count;
    if (!fits)
        hd_fail(m, 0, "launch description: a symbol or relocation lies outside its segment");
}

static void read_module(reader *r, const char *text, size_t size)
{
    read_lines(r, text, size);
    hd_foreach(r->m->funcs, f) {
        if (!(*f)->blocks.count || !(*f)->blocks.at[0]->first)
            hd_fail(r->m, (*f)->kernel.loc, "kernel '%s' has no code", (*f)->kernel.name);
        hd_find_blocks(*f);
    }
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++)
        check_segment(r->m, &r->m->segments[id]);
}

void hd_flat_read_listing(hd_module *m, const char *text, size_t size)
{
    read_module(&(reader){.m = m}, text, size);
}

void hd_flat_assemble(hd_func *f, const char *text, size_t size)
{
    f->stage = HD_FINAL;
    hd_new_block(f, NULL);
    read_lines(&(reader){.m = f->module, .f = f, .code_only = true}, text, size);
}

/* Whether the first line that is neither blank nor a comment starts a description. */
static bool is_listing(const char *text, size_t size)
{
    static const char head[] = FLAT_MARK "flat";
    const char *end = text + size;

    for (text += byte_order_mark(text, size); text < end; text++) {
        if ((size_t)(end - text) >= strlen(head) && !memcmp(text, head, strlen(head)))
            return true;
        if (starts_comment(text, end - text))
            text = memchr(text, '\n', end - text);
        else if (!isspace((uint8_t)*text))
            break;
        if (!text)
            break;
    }
    return false;
}

bool hd_flat_read(hd_module *m, const uint8_t *bytes, size_t size)
{
    flat_footer footer = {0};

    if (size >= sizeof footer)
        memcpy(&footer, bytes + size - sizeof footer, sizeof footer);
    if (!memcmp(footer.magic, FLAT_MAGIC, sizeof footer.magic)) {
        size -= sizeof footer;
        if (footer.description_at >= size)
            hd_fail(m, 0, "the flat binary is damaged: its description lies outside it");
        reader r = {.m = m, .image = bytes, .image_size = footer.description_at};
        read_module(&r, (const char *)bytes + r.image_size, size - r.image_size);
        return true;
    }
    if (!is_listing((const char *)bytes, size))
        return false;
    hd_flat_read_listing(m, (const char *)bytes, size);
    return true;
}
