/* Reads an HSA code object, linked or not, heddle's or LLVM's. */
#include "binary.h"
#include "heddle/elf.h"

enum { MAX_SEGMENT_BYTES = 1 << 30, OLDEST_ABI_VERSION = 2, DYNAMIC_STACK_BYTES = 16384 };

typedef struct reader {
    hd_module *m;
    hd_elf elf;
    const hd_elf_section *symbols;
    hd_names by_name; /* a symbol's index */
} reader;

static _Noreturn void broken(const reader *r, const char *what)
{
    hd_fail(r->m, 0, "broken code object: %s", what);
}

static void check_header(const reader *r)
{
    const Elf64_Ehdr *header = &r->elf.header;
    const hd_target *target = r->m->target;
    if ((header->e_flags & AMD_MACHINE) != hd_amd_machines[target->chip])
        hd_fail(r->m, 0, "this code object is for another GPU than %s", target->name);
    if (header->e_type != ET_DYN && header->e_type != ET_REL)
        broken(r, "it is neither shared nor relocatable");
    if (header->e_ident[EI_ABIVERSION] < OLDEST_ABI_VERSION)
        hd_fail(r->m, 0, "code objects before version 4 are not supported");
}

static const char *name_of(const reader *r, const Elf64_Sym *symbol)
{
    const char *name = hd_elf_string(&r->elf, r->symbols->header.sh_link, symbol->st_name);
    if (!name)
        broken(r, "a symbol's name lies outside its table");
    return name;
}

static uint32_t *slot_of(reader *r, const char *name)
{
    return hd_name_slot(&r->m->arena, &r->by_name, name, strlen(name));
}

static void index_symbols(reader *r)
{
    r->symbols = hd_elf_find_section(&r->elf, ".symtab");
    if (!r->symbols)
        r->symbols = hd_elf_find_section(&r->elf, ".dynsym");
    Elf64_Sym symbol;
    for (uint32_t i = 1; hd_elf_entry(r->symbols, i, &symbol, sizeof symbol); i++)
        *slot_of(r, name_of(r, &symbol)) = i;
}

static const uint8_t *contents_of(const reader *r, const Elf64_Sym *symbol, uint64_t size)
{
    const hd_elf_section *section = hd_elf_section_at(&r->elf, symbol->st_shndx);
    const uint8_t *bytes =
        section ? hd_elf_range(section, symbol->st_value - section->header.sh_addr, size) : NULL;
    if (!bytes)
        broken(r, "a symbol lies outside its section");
    return bytes;
}

static Elf64_Sym find_symbol(reader *r, const char *name)
{
    Elf64_Sym symbol;
    const uint32_t index = *slot_of(r, name);
    if (!index || !hd_elf_entry(r->symbols, index, &symbol, sizeof symbol))
        broken(r, hd_format(&r->m->arena, "there is no symbol '%s'", name));
    return symbol;
}

static void read_code(const reader *r, hd_func *f, const Elf64_Sym *symbol)
{
    if (!symbol->st_size)
        hd_fail_at(f, NULL, "its symbol has no size");
    f->address = symbol->st_value;
    hd_decode_func(f, contents_of(r, symbol, symbol->st_size), symbol->st_size);
    hd_find_blocks(f);
}

/* What the hardware goes by is the descriptor, so that is what counts here too. */
static void read_kernel(reader *r, hd_func *f)
{
    hd_kernel *kernel = &f->kernel;
    const Elf64_Sym code = find_symbol(r, kernel->name);
    const Elf64_Sym data = find_symbol(r, hd_format(&r->m->arena, "%s.kd", kernel->name));
    amd_descriptor d;
    memcpy(&d, contents_of(r, &data, sizeof d), sizeof d);

    const hd_target *narrow = hd_find_target(f->target->name);
    r->m->target = f->target = d.properties >> AMD_WAVE32_BIT & 1 ? narrow : narrow->wave64;
    if (d.properties >> AMD_PRELOADED_ARGUMENTS_SHIFT)
        hd_fail_at(f, NULL, "preloaded arguments are not supported");
    if (data.st_value + d.entry_offset != code.st_value || code.st_value % AMD_CODE_ALIGN)
        broken(r, "a descriptor does not lead to its kernel's aligned start");
    if (d.local_bytes > f->target->max_local_bytes ||
        d.private_bytes > 2 * f->target->max_private_bytes)
        broken(r, "a descriptor asks for more memory than there is");

    kernel->abi = hd_amd_described_abi(f, &d);
    kernel->local_bytes = d.local_bytes;
    kernel->private_bytes = d.rsrc2 & AMD_HAS_PRIVATE_MEMORY ? d.private_bytes : 0;
    if (d.properties >> AMD_DYNAMIC_STACK_BIT & 1)
        kernel->private_bytes += DYNAMIC_STACK_BYTES;
    read_code(r, f, &code);
    if (hd_amd_usage(f).vgprs > ((d.rsrc1 & AMD_VGPR_GRANULES) + 1) * hd_amd_vgpr_granule(f))
        broken(r, "a kernel uses more VGPRs than its descriptor asks for");
    *slot_of(r, kernel->name) = 0; /* so that it is not taken for a callee */
}

static void read_callees(reader *r)
{
    Elf64_Sym symbol;
    for (uint32_t i = 1; hd_elf_entry(r->symbols, i, &symbol, sizeof symbol); i++) {
        const char *name = name_of(r, &symbol);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size || !*slot_of(r, name))
            continue;
        hd_func *f = hd_new_func(r->m, hd_copy(&r->m->arena, name, strlen(name)));
        f->kernel.abi = 1 << AMD_CALLEE;
        read_code(r, f, &symbol);
    }
}

static bool holds_data(const Elf64_Shdr *header, hd_segment_id id)
{
    const uint64_t flags = SHF_ALLOC | (id == HD_DATA_SEGMENT ? SHF_WRITE : 0);
    return (header->sh_type == SHT_PROGBITS || header->sh_type == SHT_NOBITS) && header->sh_size &&
           (header->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == flags;
}

/* Sections that hold only descriptors, or only fill a page, are no data of the kernels. */
static bool is_wanted(const reader *r, const hd_elf_section *section, hd_segment_id id,
                      uint32_t num_kernels)
{
    if (strcmp(section->name, ".rodata") == 0 &&
        section->header.sh_size == num_kernels * sizeof(amd_descriptor))
        return false;
    return holds_data(&section->header, id) && strcmp(section->name, ".relro_padding") != 0;
}

static void read_segment(const reader *r, hd_segment_id id, uint32_t num_kernels)
{
    hd_segment *segment = &r->m->segments[id];
    hd_foreach(r->elf.sections, section) {
        const Elf64_Shdr *header = &section->header;
        if (!is_wanted(r, section, id, num_kernels))
            continue;
        if (!segment->bytes.count)
            segment->address = header->sh_addr;
        const uint64_t gap = header->sh_addr - segment->address - segment->bytes.count;
        if (gap > MAX_SEGMENT_BYTES || header->sh_size > MAX_SEGMENT_BYTES ||
            header->sh_addr > UINT32_MAX ||
            segment->bytes.count + gap + header->sh_size > MAX_SEGMENT_BYTES)
            broken(r, "its data is out of order, or larger than 1 GiB");
        hd_append(&r->m->arena, &segment->bytes, NULL, gap);
        hd_append(&r->m->arena, &segment->bytes, section->bytes.at, header->sh_size);
        segment->align = 8;
    }
}

/* HD_NUM_SEGMENTS if those bytes lie in none. */
static hd_segment_id segment_at(const hd_module *m, uint64_t address, uint64_t size)
{
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++) {
        const hd_segment *segment = &m->segments[id];
        if (size <= segment->bytes.count &&
            address - segment->address <= segment->bytes.count - size)
            return id;
    }
    return HD_NUM_SEGMENTS;
}

/* All of a file moves by the same amount, so any segment serves as the base of an address. */
static void read_relocs(const reader *r, const hd_elf_section *table)
{
    hd_module *m = r->m;
    Elf64_Rela reloc;
    for (uint32_t i = 0; hd_elf_entry(table, i, &reloc, sizeof reloc); i++) {
        const unsigned type = ELF64_R_TYPE(reloc.r_info);
        const hd_segment_id id = segment_at(m, reloc.r_offset, 8);
        Elf64_Sym symbol = {0};
        if (id == HD_NUM_SEGMENTS || (type != AMD_RELOC_ABSOLUTE && type != AMD_RELOC_RELATIVE))
            hd_fail(m, 0, "relocations of code, or of type %u, are not supported", type);
        if (type == AMD_RELOC_ABSOLUTE &&
            (!hd_elf_entry(hd_elf_section_at(&r->elf, table->header.sh_link),
                           ELF64_R_SYM(reloc.r_info), &symbol, sizeof symbol) ||
             !symbol.st_shndx))
            hd_fail(m, 0, "the code object refers to a symbol that it does not define");

        const uint64_t address = symbol.st_value + reloc.r_addend;
        const hd_segment_id found = segment_at(m, address, 0);
        const hd_segment_id to = found == HD_NUM_SEGMENTS ? id : found;
        const uint64_t addend = address - m->segments[to].address;
        hd_segment *segment = &m->segments[id];
        memcpy(segment->bytes.at + (reloc.r_offset - segment->address), &addend, sizeof addend);
        hd_push(&m->arena, segment->relocs, (hd_reloc){reloc.r_offset - segment->address, to});
    }
}

static void read_variables(const reader *r)
{
    Elf64_Sym symbol;
    for (uint32_t i = 1; hd_elf_entry(r->symbols, i, &symbol, sizeof symbol); i++) {
        const hd_segment_id id = segment_at(r->m, symbol.st_value, symbol.st_size);
        const char *name = name_of(r, &symbol);
        const size_t length = strlen(name);
        if (symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT) || id == HD_NUM_SEGMENTS ||
            (length >= 3 && strcmp(name + length - 3, ".kd") == 0))
            continue;
        hd_segment *segment = &r->m->segments[id];
        hd_push(&r->m->arena, segment->symbols,
                (hd_symbol){hd_copy(&r->m->arena, name, length), symbol.st_value - segment->address,
                            symbol.st_size});
    }
}

bool hd_amd_read_binary(hd_module *m, const uint8_t *bytes, size_t size)
{
    if (!hd_is_elf(bytes, size, EM_AMDGPU))
        return false;
    reader r = {m};
    const char *problem = hd_elf_read(&r.elf, &m->arena, bytes, size);
    if (problem)
        broken(&r, problem);
    check_header(&r);
    if (r.elf.header.e_type == ET_REL)
        hd_amd_link_object(m, &r.elf);

    size_t metadata_size;
    const uint8_t *metadata = hd_elf_find_note(&r.elf, "AMDGPU", AMD_METADATA_NOTE, &metadata_size);
    if (!metadata)
        broken(&r, "it has no metadata");
    hd_amd_read_metadata(m, metadata, metadata_size);

    const uint32_t num_kernels = m->funcs.count;
    index_symbols(&r);
    hd_foreach(m->funcs, f)
        read_kernel(&r, *f);
    read_callees(&r);
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++)
        read_segment(&r, id, num_kernels);
    hd_foreach(r.elf.sections, section) {
        if (section->header.sh_type == SHT_RELA && section->header.sh_flags & SHF_ALLOC)
            read_relocs(&r, section);
    }
    read_variables(&r);
    return true;
}
