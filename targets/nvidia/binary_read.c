/* Reads back a cubin or a listing that heddle wrote. Nothing in the file is trusted. */
#include "cubin.h"
#include "heddle/flat.h"

typedef struct reader {
    hd_module *m;
    hd_elf elf;
    const hd_elf_section *symbols, *data;
    hd_func **kernels; /* by symbol */
    uint32_t num_symbols;
    uint32_t segment_symbols[HD_NUM_SEGMENTS];
    uint64_t segment_offsets[HD_NUM_SEGMENTS];
} reader;

static void require(const reader *r, bool holds, const char *what)
{
    if (!holds)
        hd_fail(r->m, 0, "the cubin has a broken %s", what);
}

static const char *symbol_at(const reader *r, uint32_t index, Elf64_Sym *symbol)
{
    require(r, hd_elf_entry(r->symbols, index, symbol, sizeof *symbol), "symbol table");
    const char *name = hd_elf_string(&r->elf, r->symbols->header.sh_link, symbol->st_name);
    require(r, name, "symbol name");
    return hd_copy(&r->m->arena, name, strlen(name));
}

static hd_func *kernel_at(const reader *r, uint64_t symbol)
{
    return symbol < r->num_symbols ? r->kernels[symbol] : NULL;
}

/* ---- Kernels ---- */

static void read_code(const reader *r, hd_func *f, const hd_elf_section *text)
{
    require(r, text && text->bytes.count, "code section");
    hd_decode_func(f, text->bytes.at, text->bytes.count);

    /* What the writer put after the code is no part of it. */
    hd_block *B = f->blocks.at[0];
    while (B->last->prev && B->last->op == NV_NOP)
        hd_remove(B->last);
    if (B->last->prev && B->last->op == NV_BRA && B->last->offset == 0)
        hd_remove(B->last);
    hd_find_blocks(f);
}

static void read_attribute(const reader *r, hd_func *f, attribute head, const uint32_t words[3])
{
    hd_func *named = kernel_at(r, words[0]);
    if (named && head.id == ATTR_REGCOUNT) {
        require(r, words[1] - NV_SPARE_REGISTERS <= NV_NUM_REGISTERS, "register count");
        named->kernel.registers[HD_FILE_LANE] = words[1] - NV_SPARE_REGISTERS;
    } else if (named && head.id == ATTR_FRAME_SIZE) {
        require(r, words[1] <= r->m->target->max_private_bytes, "frame size");
        named->kernel.private_bytes = words[1];
    } else if (f && head.id == ATTR_CBANK_PARAM_SIZE) {
        require(r, head.value <= r->m->target->max_param_bytes, "parameter size");
        f->kernel.param_bytes = head.value;
    } else if (f && head.id == ATTR_MAX_THREADS) {
        f->kernel.max_group_size = words[0] * words[1] * words[2];
    } else if (f && head.id == ATTR_REQNTID) {
        memcpy(f->kernel.group_size, words, sizeof f->kernel.group_size);
    }
}

/* `f` is null for the attributes of the whole file. */
static void read_attributes(const reader *r, hd_func *f, const hd_elf_section *section)
{
    for (size_t at = 0; at < section->bytes.count;) {
        attribute head;
        require(r, hd_elf_range(section, at, sizeof head), "attribute");
        memcpy(&head, section->bytes.at + at, sizeof head);
        at += sizeof head;

        uint32_t words[3] = {0};
        size_t size = head.format == FORMAT_BYTES ? head.value : 0;
        require(r, hd_elf_range(section, at, size), "attribute");
        memcpy(words, section->bytes.at + at, HD_MIN(size, sizeof words));
        at += size;
        read_attribute(r, f, head, words);
    }
}

/* A kernel's other sections name its code, which names its symbol. */
static void read_kernel_section(const reader *r, const hd_elf_section *section)
{
    const Elf64_Shdr *header = &section->header;
    const hd_elf_section *text =
        header->sh_flags & SHF_INFO_LINK ? hd_elf_section_at(&r->elf, header->sh_info) : NULL;
    hd_func *f = text ? kernel_at(r, hd_get_bits(text->header.sh_info, TEXT_SYMBOL)) : NULL;
    if (header->sh_type == SHT_CUDA_INFO) {
        read_attributes(r, f, section);
    } else if (f && header->sh_type == SHT_NOBITS) {
        uint64_t size = header->sh_size - hd_nv_shared_base(r->m->target);
        require(r, size <= r->m->target->max_local_bytes, "shared memory size");
        f->kernel.local_bytes = size;
    }
}

static void read_params(const reader *r, const hd_elf_section *section)
{
    param_record p;
    for (uint32_t i = 0; hd_elf_entry(section, i, &p, sizeof p); i++) {
        hd_func *f = kernel_at(r, p.symbol);
        bool fits = f && p.offset + p.size <= f->kernel.param_bytes && p.kind <= HD_PARAM_HIDDEN &&
                    p.sysval < HD_NUM_SYSVALS && !(p.pointee_align & (p.pointee_align - 1));
        require(r, fits && (p.kind == HD_PARAM_VALUE || p.size == 4 || p.size == 8), "parameter");
        hd_push(&f->arena, f->kernel.params,
                (hd_param){NULL, p.kind, p.sysval, p.offset, p.size, p.pointee_align});
    }
}

/* ---- Data ---- */

/* The segment that holds these bytes of the data section, whose place in it goes to `offset`. */
static hd_segment *segment_around(const reader *r, uint64_t *offset, uint64_t size)
{
    for (unsigned id = 0; id < HD_NUM_SEGMENTS; id++) {
        hd_segment *segment = &r->m->segments[id];
        uint64_t inside = *offset - r->segment_offsets[id];
        if (inside <= segment->bytes.count && size <= segment->bytes.count - inside) {
            *offset = inside;
            return segment;
        }
    }
    hd_fail(r->m, 0, "the cubin has a variable or a pointer outside its data");
}

static void read_object(reader *r, uint32_t index, const char *name, const Elf64_Sym *symbol)
{
    for (unsigned id = 0; id < HD_NUM_SEGMENTS; id++) {
        if (strcmp(name, segment_symbols[id]) != 0)
            continue;
        const uint8_t *bytes = hd_elf_range(r->data, symbol->st_value, symbol->st_size);
        uint64_t align = r->data->header.sh_addralign;
        require(r, bytes && align <= UINT32_MAX && !(align & (align - 1)), "data section");
        hd_append(&r->m->arena, &r->m->segments[id].bytes, bytes, symbol->st_size);
        r->m->segments[id].align = align;
        r->segment_symbols[id] = index;
        r->segment_offsets[id] = symbol->st_value;
        return;
    }
    uint64_t offset = symbol->st_value;
    hd_segment *segment = segment_around(r, &offset, symbol->st_size);
    hd_push(&r->m->arena, segment->symbols, (hd_symbol){name, offset, symbol->st_size});
}

static void read_pointers(const reader *r, const hd_elf_section *section)
{
    Elf64_Rela pointer;
    for (uint32_t i = 0; section && hd_elf_entry(section, i, &pointer, sizeof pointer); i++) {
        hd_segment *segment = segment_around(r, &pointer.r_offset, sizeof pointer.r_addend);
        bool to_data = ELF64_R_SYM(pointer.r_info) == r->segment_symbols[HD_DATA_SEGMENT];
        memcpy(segment->bytes.at + pointer.r_offset, &pointer.r_addend, sizeof pointer.r_addend);
        hd_push(&r->m->arena, segment->relocs,
                (hd_reloc){pointer.r_offset, to_data ? HD_DATA_SEGMENT : HD_CONST_SEGMENT});
    }
}

static void read_symbols(reader *r)
{
    require(r, r->symbols, "symbol table");
    r->num_symbols = r->symbols->bytes.count / sizeof(Elf64_Sym);
    r->kernels = hd_new(&r->m->arena, hd_func *, r->num_symbols);
    for (uint32_t i = 1; i < r->num_symbols; i++) {
        Elf64_Sym symbol;
        const char *name = symbol_at(r, i, &symbol);
        const hd_elf_section *section = hd_elf_section_at(&r->elf, symbol.st_shndx);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
            r->kernels[i] = hd_new_func(r->m, name);
            read_code(r, r->kernels[i], section);
        } else if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && section && section == r->data) {
            read_object(r, i, name, &symbol);
        }
    }
}

bool hd_nv_read_cubin(hd_module *m, const uint8_t *bytes, size_t size)
{
    if (!hd_is_elf(bytes, size, EM_CUDA))
        return hd_flat_read(m, bytes, size);
    reader r = {m};
    const char *problem = hd_elf_read(&r.elf, &m->arena, bytes, size);
    if (problem)
        hd_fail(m, 0, "the cubin is broken: %s", problem);
    const hd_elf_section *params = hd_elf_find_section(&r.elf, PARAMS_SECTION);
    if (!params)
        hd_fail(m, 0, "heddle reads only the cubins that it wrote");
    unsigned sm = hd_get_bits(r.elf.header.e_flags, FLAGS_SM);
    if (sm != m->target->chip)
        hd_fail(m, 0, "the cubin is for sm_%u, not %s", sm, m->target->name);

    r.symbols = hd_elf_find_section(&r.elf, ".symtab");
    r.data = hd_elf_find_section(&r.elf, DATA_SECTION);
    read_symbols(&r);
    hd_foreach(r.elf.sections, section)
        read_kernel_section(&r, section);
    read_params(&r, params);
    read_pointers(&r, hd_elf_find_section(&r.elf, ".rela" DATA_SECTION));
    return true;
}
