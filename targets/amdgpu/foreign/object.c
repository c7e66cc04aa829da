/* What a code object tells beside its instructions: its chip, wave size, XNACK and kernels. */
#include "../binary.h"
#include "foreign.h"

static void note_symbol(foreign_file *file, const hd_elf *elf, const Elf64_Sym *symbol,
                        const char *name)
{
    const size_t length = strlen(name);
    const bool is_descriptor = length > 3 && strcmp(name + length - 3, ".kd") == 0;
    if (!is_descriptor && ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return;
    uint32_t *kind =
        hd_name_slot(elf->arena, &file->kernels, name, length - (is_descriptor ? 3 : 0));
    *kind = is_descriptor || *kind == KERNEL_SYMBOL ? KERNEL_SYMBOL : FUNCTION_SYMBOL;

    const hd_elf_section *section = is_descriptor ? hd_elf_section_at(elf, symbol->st_shndx) : NULL;
    amd_descriptor descriptor;
    const uint8_t *bytes =
        section
            ? hd_elf_range(section, symbol->st_value - section->header.sh_addr, sizeof descriptor)
            : NULL;
    if (!bytes)
        return;
    memcpy(&descriptor, bytes, sizeof descriptor);
    hd_amd_choose(&file->options.wave64, !(descriptor.properties >> AMD_WAVE32_BIT & 1));
}

void hd_amd_inspect_binary(foreign_file *file)
{
    hd_elf elf;
    const char *error = hd_elf_read(&elf, &file->m->arena, file->bytes.at, file->bytes.count);
    if (error)
        hd_fail(file->m, 0, "%s", error);
    if ((elf.header.e_flags & AMD_MACHINE) != hd_amd_machines[file->target.chip])
        hd_fail(file->m, 0, "this code object is not for %s", file->options.chip);
    hd_amd_choose(&file->options.xnack, (elf.header.e_flags & AMD_XNACK_ON) == AMD_XNACK_ON);

    hd_foreach(elf.sections, section) {
        const bool has_symbols =
            section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_DYNSYM;
        Elf64_Sym symbol;
        for (uint64_t i = 0; has_symbols && hd_elf_entry(section, i, &symbol, sizeof symbol); i++) {
            const char *name = hd_elf_string(&elf, section->header.sh_link, symbol.st_name);
            if (name)
                note_symbol(file, &elf, &symbol, name);
        }
    }
}
