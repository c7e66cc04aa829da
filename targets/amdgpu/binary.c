/* The loadable HSA code object, version 5: a shared library with a descriptor for each kernel.
 * For a host that will run the linker, the same as a relocatable object. */
#include "binary.h"
#include "heddle/elf.h"

enum {
    OSABI_HSA = 64,
    ABI_VERSION_5 = 3,
    PAGE_SIZE = 4096,
    NUM_DYNAMIC_TAGS = 9,
};

#define S_NOP 0xbf800000U
#define S_CODE_END 0xbf9f0000U

const uint8_t hd_amd_machines[AMD_NUM_KNOWN_CHIPS] = {
    [AMD_GFX803] = 0x2a,  [AMD_GFX900] = 0x2c,  [AMD_GFX906] = 0x2f,  [AMD_GFX908] = 0x30,
    [AMD_GFX90A] = 0x3f,  [AMD_GFX942] = 0x4c,  [AMD_GFX950] = 0x4f,  [AMD_GFX1010] = 0x33,
    [AMD_GFX1030] = 0x36, [AMD_GFX1100] = 0x41, [AMD_GFX1200] = 0x48,
};

amd_padding hd_amd_end_padding(const hd_target *target)
{
    static const amd_padding paddings[AMD_NUM_CHIPS] = {
        [AMD_GFX900] = {S_NOP, 4, 0},
        [AMD_GFX942] = {S_NOP, 64, 16 * 64},
        [AMD_GFX1030] = {S_CODE_END, 64, 3 * 64},
        [AMD_GFX1100] = {S_CODE_END, 128, 3 * 128},
    };
    return paddings[target->chip];
}

void hd_amd_check_branches(const hd_func *f, uint32_t code_bytes)
{
    if (code_bytes < AMD_BRANCH_REACH)
        return;
    hd_foreach_block(f, B) {
        const hd_instr *I = B->last;
        if (I && I->target && I->op != AMD_S_FAR_BRANCH &&
            hd_amd_branch_words(I) != (int16_t)hd_amd_branch_words(I))
            hd_fail_at(f, I, "this branch cannot reach %d bytes", I->offset);
    }
}

typedef struct writer {
    hd_module *m;
    hd_elf elf;
    const amd_usage *usages;
    unsigned note, strings, symbols, hash, relocs, descriptors, text, dynamic;
    unsigned segments[HD_NUM_SEGMENTS]; /* 0 for one that the module lacks */
} writer;

static hd_elf_section *section(writer *w, unsigned index)
{
    return &w->elf.sections.at[index];
}

static unsigned add_section(writer *w, const char *name, uint32_t type, uint64_t flags,
                            uint64_t align, unsigned link, unsigned entry_size)
{
    return hd_elf_add_section(&w->elf, name,
                              (Elf64_Shdr){.sh_type = type,
                                           .sh_flags = SHF_ALLOC | flags,
                                           .sh_addralign = align,
                                           .sh_link = link,
                                           .sh_entsize = entry_size});
}

static void add_data(writer *w, hd_segment_id id, const char *name, uint64_t flags)
{
    const hd_segment *segment = &w->m->segments[id];
    if (!hd_amd_has_segment(w->m, w->usages, id))
        return;
    w->segments[id] = add_section(w, name, SHT_PROGBITS, flags, HD_MAX(segment->align, 8), 0, 0);
    section(w, w->segments[id])->bytes = segment->bytes;
}

static void add_segment(writer *w, uint32_t type, uint32_t flags, uint64_t align, unsigned first,
                        unsigned last)
{
    hd_push(w->elf.arena, w->elf.segments,
            (hd_elf_segment){{.p_type = type, .p_flags = flags, .p_align = align}, first, last});
}

static void add_sections(writer *w)
{
    const bool relocates_constants = w->m->segments[HD_CONST_SEGMENT].relocs.count;
    w->note = add_section(w, ".note", SHT_NOTE, 0, 4, 0, 0);
    w->strings = add_section(w, ".dynstr", SHT_STRTAB, 0, 1, 0, 0);
    w->symbols = add_section(w, ".dynsym", SHT_DYNSYM, 0, 8, w->strings, 0);
    w->hash = add_section(w, ".hash", SHT_HASH, 0, 4, w->symbols, sizeof(Elf64_Word));
    w->relocs = add_section(w, ".rela.dyn", SHT_RELA, 0, 8, w->symbols, sizeof(Elf64_Rela));
    w->descriptors = add_section(w, ".rodata", SHT_PROGBITS, 0, sizeof(amd_descriptor), 0, 0);
    if (!relocates_constants)
        add_data(w, HD_CONST_SEGMENT, ".rodata.constants", 0);
    w->text = add_section(w, ".text", SHT_PROGBITS, SHF_EXECINSTR, AMD_CODE_ALIGN, 0, 0);
    w->dynamic =
        add_section(w, ".dynamic", SHT_DYNAMIC, SHF_WRITE, 8, w->strings, sizeof(Elf64_Dyn));
    if (relocates_constants)
        add_data(w, HD_CONST_SEGMENT, ".data.rel.ro", SHF_WRITE);
    add_data(w, HD_DATA_SEGMENT, ".data", SHF_WRITE);

    add_segment(w, PT_LOAD, PF_R, PAGE_SIZE, 0, w->text - 1);
    add_segment(w, PT_LOAD, PF_R | PF_X, PAGE_SIZE, w->text, w->text);
    add_segment(w, PT_LOAD, PF_R | PF_W, PAGE_SIZE, w->dynamic, w->elf.sections.count - 1);
    add_segment(w, PT_DYNAMIC, PF_R | PF_W, 8, w->dynamic, w->dynamic);
    add_segment(w, PT_NOTE, PF_R, 4, w->note, w->note);
}

/* Its value is an offset in its section until the sections have their addresses. */
static void add_symbol(writer *w, const char *name, unsigned type, unsigned in, uint64_t offset,
                       uint64_t size)
{
    hd_elf_add_symbol(&w->elf, w->symbols, name,
                      (Elf64_Sym){.st_info = ELF64_ST_INFO(STB_GLOBAL, type),
                                  .st_other = STV_PROTECTED,
                                  .st_shndx = in,
                                  .st_value = offset,
                                  .st_size = size});
}

static void pad_code(writer *w, uint32_t word, uint32_t align, uint32_t more)
{
    const uint32_t end = hd_align_up(section(w, w->text)->bytes.count, align) + more;
    while (section(w, w->text)->bytes.count < end)
        hd_elf_append(&w->elf, w->text, &word, sizeof word);
}

static void add_function(writer *w, hd_func *f, amd_usage usage)
{
    pad_code(w, S_NOP, AMD_CODE_ALIGN, 0);
    hd_bytes *code = &section(w, w->text)->bytes;
    f->address = code->count;
    hd_encode_func(f, code);

    const uint32_t size = code->count - f->address;
    hd_amd_check_branches(f, size);
    add_symbol(w, f->kernel.name, STT_FUNC, w->text, f->address, size);
    if (!hd_amd_is_kernel(f))
        return;
    const amd_descriptor descriptor = hd_amd_descriptor(f, usage, size, NULL);
    add_symbol(w, hd_format(w->elf.arena, "%s.kd", f->kernel.name), STT_OBJECT, w->descriptors,
               hd_elf_append(&w->elf, w->descriptors, &descriptor, sizeof descriptor),
               sizeof descriptor);
}

static uint32_t elf_hash(const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (uint8_t)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

/* A bucket for each symbol. */
static void add_hash_table(writer *w)
{
    const uint32_t count = section(w, w->symbols)->bytes.count / sizeof(Elf64_Sym);
    const Elf64_Sym *symbols = (const Elf64_Sym *)section(w, w->symbols)->bytes.at;
    uint32_t *table = hd_new(w->elf.arena, uint32_t, 2 + 2 * count);
    uint32_t *buckets = table + 2, *chains = buckets + count;

    table[0] = table[1] = count;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t *bucket =
            &buckets[elf_hash(hd_elf_string(&w->elf, w->strings, symbols[i].st_name)) % count];
        chains[i] = *bucket;
        *bucket = i;
    }
    hd_elf_append(&w->elf, w->hash, table, (2 + 2 * (size_t)count) * sizeof *table);
}

static void add_contents(writer *w)
{
    for (uint32_t i = 0; i < w->m->funcs.count; i++)
        add_function(w, w->m->funcs.at[i], w->usages[i]);
    const amd_padding padding = hd_amd_end_padding(w->m->target);
    pad_code(w, padding.word, padding.align, padding.bytes);

    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++)
        hd_foreach(w->m->segments[id].symbols, symbol)
            add_symbol(w, symbol->name, STT_OBJECT, w->segments[id], symbol->offset, symbol->size);

    const hd_bytes metadata = hd_amd_pack_metadata(w->m, w->usages);
    hd_elf_add_note(&w->elf, w->note, "AMDGPU", AMD_METADATA_NOTE, metadata.at, metadata.count);
}

static uint64_t address_of(writer *w, unsigned index)
{
    return section(w, index)->header.sh_addr;
}

static void link_data(writer *w)
{
    Elf64_Rela *next = (Elf64_Rela *)section(w, w->relocs)->bytes.at;
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++) {
        hd_segment *segment = &w->m->segments[id];
        segment->address = address_of(w, w->segments[id]);
        hd_foreach(segment->relocs, reloc) {
            uint64_t addend;
            memcpy(&addend, segment->bytes.at + reloc->offset, sizeof addend);
            *next++ = (Elf64_Rela){segment->address + reloc->offset, AMD_RELOC_RELATIVE,
                                   (int64_t)(address_of(w, w->segments[reloc->to]) + addend)};
        }
    }
}

/* Once the function and the segments have their addresses. */
static void encode_segment_addresses(const hd_func *f, uint8_t *code)
{
    hd_foreach_instr(f, I) {
        uint8_t again[HD_MAX_INSTR_BYTES];
        if (I->op == AMD_S_SEGMENT)
            memcpy(code + I->position, again, f->target->encode(f, I, again));
    }
}

static void link_code(writer *w)
{
    amd_descriptor *descriptor = (amd_descriptor *)section(w, w->descriptors)->bytes.at;
    uint64_t descriptor_address = address_of(w, w->descriptors);

    for (uint32_t i = 0; i < w->m->funcs.count; i++) {
        hd_func *f = w->m->funcs.at[i];
        uint8_t *code = section(w, w->text)->bytes.at + f->address;
        f->address += address_of(w, w->text);
        if (w->usages[i].segments)
            encode_segment_addresses(f, code);
        if (hd_amd_is_kernel(f)) {
            (descriptor++)->entry_offset = (int64_t)(f->address - descriptor_address);
            descriptor_address += sizeof *descriptor;
        }
    }
}

static void link_tables(writer *w)
{
    const hd_bytes symbols = section(w, w->symbols)->bytes;
    for (Elf64_Sym *symbol = (Elf64_Sym *)symbols.at;
         (uint8_t *)symbol < symbols.at + symbols.count; symbol++)
        symbol->st_value += address_of(w, symbol->st_shndx);

    const Elf64_Dyn tags[NUM_DYNAMIC_TAGS] = {
        {DT_SYMTAB, {address_of(w, w->symbols)}}, {DT_SYMENT, {sizeof(Elf64_Sym)}},
        {DT_STRTAB, {address_of(w, w->strings)}}, {DT_STRSZ, {section(w, w->strings)->bytes.count}},
        {DT_HASH, {address_of(w, w->hash)}},      {DT_RELA, {address_of(w, w->relocs)}},
        {DT_RELAENT, {sizeof(Elf64_Rela)}},       {DT_RELASZ, {section(w, w->relocs)->bytes.count}},
    };
    memcpy(section(w, w->dynamic)->bytes.at, tags, sizeof tags);

    /* Some tools look only at the static table. */
    const unsigned strings = hd_elf_add_section(
        &w->elf, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1});
    const unsigned table = hd_elf_add_section(
        &w->elf, ".symtab",
        (Elf64_Shdr){.sh_type = SHT_SYMTAB, .sh_addralign = 8, .sh_link = strings});
    section(w, strings)->bytes = section(w, w->strings)->bytes;
    section(w, table)->bytes = symbols;
}

static void write_shared(writer *w)
{
    add_sections(w);
    add_contents(w);
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++)
        hd_elf_append(&w->elf, w->relocs, NULL,
                      w->m->segments[id].relocs.count * sizeof(Elf64_Rela));
    add_hash_table(w);
    hd_elf_append(&w->elf, w->dynamic, NULL, NUM_DYNAMIC_TAGS * sizeof(Elf64_Dyn));

    hd_elf_assign_addresses(&w->elf, PAGE_SIZE);
    link_data(w);
    link_code(w);
    link_tables(w);
}

/* ---- The relocatable form. Symbol n stands for the start of section n. ---- */

static unsigned add_reloc_table(writer *w, unsigned in)
{
    return hd_elf_add_section(&w->elf, hd_format(w->elf.arena, ".rela%s", section(w, in)->name),
                              (Elf64_Shdr){.sh_type = SHT_RELA,
                                           .sh_flags = SHF_INFO_LINK,
                                           .sh_addralign = 8,
                                           .sh_link = w->symbols,
                                           .sh_info = in,
                                           .sh_entsize = sizeof(Elf64_Rela)});
}

static void add_reloc(writer *w, unsigned table, uint64_t offset, unsigned type, unsigned to,
                      int64_t addend)
{
    const Elf64_Rela reloc = {offset, ELF64_R_INFO(to, type), addend};
    hd_elf_append(&w->elf, table, &reloc, sizeof reloc);
}

static void relocate_code(writer *w)
{
    const unsigned in_text = add_reloc_table(w, w->text);
    const unsigned in_descriptors = add_reloc_table(w, w->descriptors);
    const int64_t entry = offsetof(amd_descriptor, entry_offset);
    uint64_t descriptor = 0;

    hd_foreach(w->m->funcs, f) {
        hd_foreach_instr(*f, I) {
            if (I->op != AMD_S_SEGMENT)
                continue;
            /* Two literals, which count from the end of s_getpc. */
            const unsigned to = w->segments[hd_amd_mode(I, AMD_DATA)];
            const uint64_t pc = (*f)->address + I->position + AMD_WORD_BYTES;
            const int64_t low = hd_amd_segment_literal(*f, 0), high = hd_amd_segment_literal(*f, 1);
            add_reloc(w, in_text, pc + low, AMD_RELOC_DISTANCE_LOW, to, low);
            add_reloc(w, in_text, pc + high, AMD_RELOC_DISTANCE_HIGH, to, high);
        }
        if (hd_amd_is_kernel(*f)) {
            add_reloc(w, in_descriptors, descriptor + entry, AMD_RELOC_DISTANCE, w->text,
                      (int64_t)(*f)->address + entry);
            descriptor += sizeof(amd_descriptor);
        }
    }
}

static void write_relocatable(writer *w)
{
    const hd_segment *segments = w->m->segments;
    w->note = add_section(w, ".note", SHT_NOTE, 0, 4, 0, 0);
    w->descriptors = add_section(w, ".rodata", SHT_PROGBITS, 0, sizeof(amd_descriptor), 0, 0);
    if (segments[HD_CONST_SEGMENT].relocs.count)
        add_data(w, HD_CONST_SEGMENT, ".data.rel.ro", SHF_WRITE);
    else
        add_data(w, HD_CONST_SEGMENT, ".rodata.constants", 0);
    add_data(w, HD_DATA_SEGMENT, ".data", SHF_WRITE);
    w->text = add_section(w, ".text", SHT_PROGBITS, SHF_EXECINSTR, AMD_CODE_ALIGN, 0, 0);
    w->strings = hd_elf_add_section(&w->elf, ".strtab",
                                    (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1});
    w->symbols = hd_elf_add_section(
        &w->elf, ".symtab",
        (Elf64_Shdr){.sh_type = SHT_SYMTAB, .sh_addralign = 8, .sh_link = w->strings});
    for (unsigned i = 1; i <= w->text; i++)
        hd_elf_add_symbol(&w->elf, w->symbols, "",
                          (Elf64_Sym){.st_info = STT_SECTION, .st_shndx = i});

    add_contents(w);
    relocate_code(w);
    for (hd_segment_id id = 0; id < HD_NUM_SEGMENTS; id++) {
        const unsigned table = segments[id].relocs.count ? add_reloc_table(w, w->segments[id]) : 0;
        hd_foreach(segments[id].relocs, reloc) {
            int64_t addend;
            memcpy(&addend, segments[id].bytes.at + reloc->offset, sizeof addend);
            add_reloc(w, table, reloc->offset, AMD_RELOC_ABSOLUTE, w->segments[reloc->to], addend);
        }
    }
}

hd_bytes hd_amd_write_binary(hd_module *m)
{
    const amd_chip chip = m->target->chip;
    writer w = {m, hd_elf_new(&m->arena), hd_amd_usages(m)};
    Elf64_Ehdr *header = &w.elf.header;
    header->e_ident[EI_OSABI] = OSABI_HSA;
    header->e_ident[EI_ABIVERSION] = ABI_VERSION_5;
    header->e_type = m->relocatable ? ET_REL : ET_DYN;
    header->e_machine = EM_AMDGPU;
    header->e_flags = hd_amd_machines[chip] | (chip <= AMD_GFX942 ? AMD_XNACK_ANY : 0) |
                      (chip == AMD_GFX942 ? AMD_SRAMECC_ANY : 0);

    (m->relocatable ? write_relocatable : write_shared)(&w);
    return hd_elf_write(&w.elf);
}
