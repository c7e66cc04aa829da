/* Writing ELF files: the header, the program headers, the sections in order and the section
 * headers. The names of the sections come after the others, so as not to lie within a segment. */
#include "heddle/elf.h"

enum { NAMES = 1 }; /* the index of ".shstrtab" */

hd_elf hd_elf_new(hd_arena *arena)
{
    hd_elf elf = {
        .arena = arena,
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_version = EV_CURRENT,
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shstrndx = NAMES},
    };
    hd_push(arena, elf.sections, (hd_elf_section){.name = ""});
    hd_elf_add_section(&elf, ".shstrtab", (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1});
    return elf;
}

unsigned hd_elf_add_section(hd_elf *elf, const char *name, Elf64_Shdr header)
{
    const unsigned index = elf->sections.count;
    hd_push(elf->arena, elf->sections, (hd_elf_section){.header = header, .name = name});

    if (header.sh_type == SHT_STRTAB)
        hd_elf_add_string(elf, index, "");
    if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
        hd_elf_append(elf, index, NULL, sizeof(Elf64_Sym));
        elf->sections.at[index].header.sh_entsize = sizeof(Elf64_Sym);
        elf->sections.at[index].header.sh_info = 1;
    }
    elf->sections.at[index].header.sh_name = hd_elf_add_string(elf, NAMES, name);
    return index;
}

uint32_t hd_elf_append(hd_elf *elf, unsigned section, const void *data, size_t size)
{
    return hd_append(elf->arena, &elf->sections.at[section].bytes, data, size);
}

uint32_t hd_elf_add_string(hd_elf *elf, unsigned section, const char *string)
{
    return hd_elf_append(elf, section, string, strlen(string) + 1);
}

uint32_t hd_elf_add_symbol(hd_elf *elf, unsigned section, const char *name, Elf64_Sym symbol)
{
    Elf64_Shdr *header = &elf->sections.at[section].header;
    symbol.st_name = hd_elf_add_string(elf, header->sh_link, name);
    const uint32_t index = hd_elf_append(elf, section, &symbol, sizeof symbol) / sizeof symbol;
    if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL)
        header->sh_info = index + 1;
    return index;
}

static void append_padded(hd_elf *elf, unsigned section, const void *data, size_t size)
{
    hd_elf_append(elf, section, data, size);
    hd_elf_append(elf, section, NULL, hd_align_up(size, 4) - size);
}

void hd_elf_add_note(hd_elf *elf, unsigned section, const char *owner, uint32_t type,
                     const void *data, size_t size)
{
    const Elf64_Nhdr header = {.n_namesz = strlen(owner) + 1, .n_descsz = size, .n_type = type};
    hd_elf_append(elf, section, &header, sizeof header);
    append_padded(elf, section, owner, header.n_namesz);
    append_padded(elf, section, data, size);
}

static uint64_t place_section(hd_elf_section *section, uint64_t offset)
{
    Elf64_Shdr *header = &section->header;
    header->sh_offset = hd_align_up(offset, HD_MAX(header->sh_addralign, 1));
    if (header->sh_type != SHT_NOBITS)
        header->sh_size = section->bytes.count;
    return header->sh_offset + section->bytes.count;
}

static void assign_offsets(hd_elf *elf)
{
    elf->header.e_phoff = elf->segments.count ? sizeof(Elf64_Ehdr) : 0;
    elf->header.e_phnum = elf->segments.count;
    elf->header.e_shnum = elf->sections.count;

    uint64_t offset = sizeof(Elf64_Ehdr) + elf->segments.count * sizeof(Elf64_Phdr);
    for (unsigned i = NAMES + 1; i < elf->sections.count; i++)
        offset = place_section(&elf->sections.at[i], offset);
    elf->header.e_shoff = hd_align_up(place_section(&elf->sections.at[NAMES], offset), 8);
}

void hd_elf_assign_addresses(hd_elf *elf, uint64_t page_size)
{
    assign_offsets(elf);

    /* Sections with other permissions start on another page, at the same offset within it. */
    uint64_t shift = 0, flags = SHF_ALLOC;
    hd_foreach(elf->sections, section) {
        Elf64_Shdr *header = &section->header;
        if (!(header->sh_flags & SHF_ALLOC))
            continue;
        if (header->sh_flags != flags)
            shift += page_size;
        flags = header->sh_flags;
        header->sh_addr = header->sh_offset + shift;
    }
}

static Elf64_Phdr segment_header(const hd_elf *elf, const hd_elf_segment *segment)
{
    Elf64_Phdr header = segment->header;
    if (!segment->last) {
        header.p_offset = elf->header.e_phoff;
        header.p_filesz = header.p_memsz = elf->segments.count * sizeof(Elf64_Phdr);
        return header;
    }

    const Elf64_Shdr *first = &elf->sections.at[segment->first].header;
    header.p_offset = first->sh_offset;
    header.p_vaddr = header.p_paddr = first->sh_addr;
    for (unsigned i = segment->first; i <= segment->last; i++) {
        const Elf64_Shdr *section = &elf->sections.at[i].header;
        if (i <= NAMES)
            continue;
        if (section->sh_type == SHT_NOBITS) {
            header.p_memsz = hd_align_up(header.p_memsz, HD_MAX(section->sh_addralign, 1));
            header.p_memsz += section->sh_size;
        } else {
            header.p_filesz = header.p_memsz =
                section->sh_offset + section->sh_size - header.p_offset;
        }
    }
    return header;
}

hd_bytes hd_elf_write(hd_elf *elf)
{
    assign_offsets(elf);

    hd_bytes file = {0};
    hd_append(elf->arena, &file, NULL,
              elf->header.e_shoff + elf->sections.count * sizeof(Elf64_Shdr));
    memcpy(file.at, &elf->header, sizeof elf->header);
    for (unsigned i = 0; i < elf->segments.count; i++) {
        const Elf64_Phdr header = segment_header(elf, &elf->segments.at[i]);
        memcpy(file.at + elf->header.e_phoff + i * sizeof header, &header, sizeof header);
    }
    for (unsigned i = 0; i < elf->sections.count; i++) {
        const hd_elf_section *section = &elf->sections.at[i];
        memcpy(file.at + elf->header.e_shoff + i * sizeof(Elf64_Shdr), &section->header,
               sizeof(Elf64_Shdr));
        if (section->bytes.count)
            memcpy(file.at + section->header.sh_offset, section->bytes.at, section->bytes.count);
    }
    return file;
}
