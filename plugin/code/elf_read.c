/* Reading ELF files. Every offset and size is checked against the file. */
#include "heddle/elf.h"

bool hd_is_elf(const uint8_t *bytes, size_t size, unsigned machine)
{
    const size_t at = offsetof(Elf64_Ehdr, e_machine);
    return size >= at + 2 && memcmp(bytes, ELFMAG, SELFMAG) == 0 &&
           (unsigned)(bytes[at] | bytes[at + 1] << 8) == machine;
}

static bool lies_within(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

const char *hd_elf_read(hd_elf *elf, hd_arena *arena, const uint8_t *bytes, size_t size)
{
    *elf = (hd_elf){.arena = arena};
    if (size < sizeof elf->header)
        return "the ELF header is cut short";
    memcpy(&elf->header, bytes, sizeof elf->header);

    const Elf64_Ehdr *header = &elf->header;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return "it is not a 64-bit little-endian ELF file";
    if (size > UINT32_MAX)
        return "the file is larger than 4 GiB";
    if (header->e_shentsize != sizeof(Elf64_Shdr) ||
        !lies_within(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return "the section headers lie outside the file";

    for (unsigned i = 0; i < header->e_shnum; i++) {
        hd_elf_section section = {0};
        memcpy(&section.header, bytes + header->e_shoff + i * sizeof(Elf64_Shdr),
               sizeof(Elf64_Shdr));
        if (section.header.sh_type != SHT_NOBITS) {
            if (!lies_within(section.header.sh_offset, section.header.sh_size, size))
                return "a section lies outside the file";
            section.bytes.at = (uint8_t *)bytes + section.header.sh_offset;
            section.bytes.count = section.header.sh_size;
        }
        hd_push(arena, elf->sections, section);
    }
    hd_foreach(elf->sections, section) {
        section->name = hd_elf_string(elf, header->e_shstrndx, section->header.sh_name);
        if (!section->name)
            return "a section's name lies outside the table of names";
    }
    return NULL;
}

const hd_elf_section *hd_elf_section_at(const hd_elf *elf, uint64_t index)
{
    return index < elf->sections.count ? &elf->sections.at[index] : NULL;
}

const hd_elf_section *hd_elf_find_section(const hd_elf *elf, const char *name)
{
    hd_foreach(elf->sections, section) {
        if (strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

const uint8_t *hd_elf_range(const hd_elf_section *section, uint64_t offset, uint64_t size)
{
    if (!section || !section->bytes.at || !lies_within(offset, size, section->bytes.count))
        return NULL;
    return section->bytes.at + offset;
}

const char *hd_elf_string(const hd_elf *elf, uint64_t section, uint64_t offset)
{
    const hd_elf_section *table = hd_elf_section_at(elf, section);
    const uint8_t *start = hd_elf_range(table, offset, 1);
    return start && memchr(start, 0, table->bytes.count - offset) ? (const char *)start : NULL;
}

bool hd_elf_entry(const hd_elf_section *section, uint64_t index, void *entry, size_t size)
{
    const uint8_t *bytes = index <= UINT32_MAX ? hd_elf_range(section, index * size, size) : NULL;
    if (bytes)
        memcpy(entry, bytes, size);
    return bytes != NULL;
}

const uint8_t *hd_elf_find_note(const hd_elf *elf, const char *owner, uint32_t type, size_t *size)
{
    hd_foreach(elf->sections, section) {
        Elf64_Nhdr note;
        for (uint64_t at = 0;
             section->header.sh_type == SHT_NOTE && hd_elf_range(section, at, sizeof note);) {
            memcpy(&note, section->bytes.at + at, sizeof note);
            const uint8_t *name = hd_elf_range(section, at + sizeof note, note.n_namesz);
            at += sizeof note + hd_align_up(note.n_namesz, 4);
            if (name && note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
                memcmp(name, owner, note.n_namesz) == 0) {
                *size = note.n_descsz;
                return hd_elf_range(section, at, note.n_descsz);
            }
            at += hd_align_up(note.n_descsz, 4);
        }
    }
    return NULL;
}
