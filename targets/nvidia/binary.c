/* A module as a cubin, the ELF file that the CUDA driver loads. The driver's needs are not
 * documented, so the sections and attributes are those of CUDA 13's own files, and
 * numbers without a name are those files' too. */
#include "cubin.h"

enum { MAX_ATTRIBUTE_WORDS = UINT16_MAX / 4 };
enum { CUDA_VERSION = 130, CODE_ALIGN = 128, MAX_KERNELS = 16000, MAX_STATIC_SHARED = 48 << 10 };

/* A kernel's sections and symbols, by their indices. */
typedef struct kernel {
    hd_func *f;
    unsigned info, text, shared, bank;
    uint32_t bank_symbol, symbol;
} kernel;

/* The same for the file as a whole. */
typedef struct cubin {
    hd_module *m;
    unsigned sm;
    hd_elf elf;
    hd_vec(kernel) kernels;
    unsigned symbols, info, params, bank_relocs, data_relocs, address_bank, data, reserved;
    uint32_t segment_symbols[HD_NUM_SEGMENTS], segment_offsets[HD_NUM_SEGMENTS];
} cubin;

static Elf64_Shdr *header_of(cubin *c, unsigned section)
{
    return &c->elf.sections.at[section].header;
}

static unsigned add_section(cubin *c, const char *name, uint32_t type, uint64_t flags,
                            unsigned align)
{
    bool names_symbols = type == SHT_CUDA_INFO || type == SHT_CUDA_CALLGRAPH || type == SHT_RELA ||
                         type == SHT_REL || flags & SHF_EXECINSTR;
    return hd_elf_add_section(&c->elf, name,
                              (Elf64_Shdr){.sh_type = type,
                                           .sh_flags = flags,
                                           .sh_addralign = align,
                                           .sh_link = names_symbols ? c->symbols : 0});
}

static unsigned add_table(cubin *c, const char *name, uint32_t type, unsigned align,
                          size_t entry_size)
{
    unsigned section =
        add_section(c, name, type, type == SHT_REL || type == SHT_RELA ? SHF_INFO_LINK : 0, align);
    header_of(c, section)->sh_entsize = entry_size;
    return section;
}

static uint32_t add_symbol(cubin *c, const char *name, unsigned binding, unsigned type,
                           Elf64_Sym symbol)
{
    symbol.st_info = ELF64_ST_INFO(binding, type);
    return hd_elf_add_symbol(&c->elf, c->symbols, name, symbol);
}

static uint32_t add_section_symbol(cubin *c, unsigned section)
{
    return add_symbol(c, c->elf.sections.at[section].name, STB_LOCAL, STT_SECTION,
                      (Elf64_Sym){.st_shndx = section});
}

static const char *name_for(const cubin *c, const char *prefix, const kernel *k)
{
    return hd_format(&c->m->arena, "%s.%s", prefix, k->f->kernel.name);
}

static void add_value(cubin *c, unsigned section, uint8_t format, uint8_t id, uint16_t value)
{
    hd_elf_append(&c->elf, section, &(attribute){format, id, value}, sizeof(attribute));
}

static void add_words(cubin *c, unsigned section, uint8_t id, const uint32_t *words, size_t count)
{
    add_value(c, section, FORMAT_BYTES, id, count * sizeof *words);
    hd_elf_append(&c->elf, section, words, count * sizeof *words);
}

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / 4

/* ---- Sections ---- */

static unsigned add_compatibility(cubin *c)
{
    static const attribute values[] = {{FORMAT_BYTE, 9, 0}, {FORMAT_BYTE, 2, 1},
                                       {FORMAT_BYTE, 5, 5}, {FORMAT_HALF, 7, 0x101},
                                       {FORMAT_BYTE, 3, 0}, {FORMAT_BYTE, 6, 1}};
    unsigned section = add_section(c, ".nv.compat", SHT_CUDA_COMPAT, 0, 4);
    hd_elf_append(&c->elf, section, values, sizeof values);
    add_words(c, section, 0xb, WORDS(0, 0));
    return section;
}

static void add_preamble(cubin *c)
{
    unsigned strings = add_section(c, ".strtab", SHT_STRTAB, 0, 1);
    c->symbols = add_section(c, ".symtab", SHT_SYMTAB, 0, 8);
    header_of(c, c->symbols)->sh_link = strings;

    /* A version, the offsets of five strings, and the strings: the second names the tool. */
    static const struct {
        uint32_t version, object, tool, tool_version, branch, options;
        char strings[24];
    } tool = {2, 0, 1, sizeof "\0heddle", 0, 0, "\0heddle\0" HEDDLE_VERSION};
    unsigned tkinfo = add_section(c, ".note.nv.tkinfo", SHT_NOTE, SHF_CUDA_TOOL_NOTE, 4);
    hd_elf_add_note(&c->elf, tkinfo, "NVIDIA Corp", NT_CUDA_TOOL, &tool, sizeof tool);

    const uint16_t unit[] = {2, c->sm, CUDA_VERSION, 0};
    unsigned cuinfo = add_section(c, ".note.nv.cuinfo", SHT_NOTE, SHF_CUDA_UNIT_NOTE, 4);
    hd_elf_add_note(&c->elf, cuinfo, "NVIDIA Corp", NT_CUDA_UNIT, unit, sizeof unit);
    header_of(c, cuinfo)->sh_link = tkinfo;
    add_section_symbol(c, tkinfo);
    add_section_symbol(c, cuinfo);

    c->info = add_section(c, ".nv.info", SHT_CUDA_INFO, 0, 4);
    if (c->sm == 90) {
        unsigned compatibility = add_compatibility(c);
        header_of(c, cuinfo)->sh_info = compatibility;
        header_of(c, cuinfo)->sh_flags |= SHF_INFO_LINK;
    }

    Elf64_Ehdr *header = &c->elf.header;
    header->e_ident[EI_OSABI] = ELFOSABI_CUDA_13;
    header->e_ident[EI_ABIVERSION] = CUDA_ABI_VERSION;
    header->e_type = ET_EXEC;
    header->e_machine = EM_CUDA;
    header->e_flags = hd_put_bits(cuinfo, FLAGS_UNIT_NOTE) | hd_put_bits(c->sm, FLAGS_SM) | 4;
}

static void add_tables(cubin *c, bool has_data)
{
    static const int32_t no_calls[] = {0, -1, 0, -2, 0, -3, 0, -4};
    static const uint64_t actions[] = {0x73, 0x3605002511000000};
    unsigned calls = add_table(c, ".nv.callgraph", SHT_CUDA_CALLGRAPH, 4, 8);
    hd_elf_append(&c->elf, calls, no_calls, sizeof no_calls);
    add_section_symbol(c, calls);
    if (c->sm < 90)
        hd_elf_append(&c->elf, add_table(c, ".nv.rel.action", SHT_CUDA_REL_ACTION, 8, 8), actions,
                      sizeof actions);
    c->params = add_table(c, PARAMS_SECTION, SHT_PROGBITS, 4, sizeof(param_record));
    if (!has_data)
        return;
    c->bank_relocs = c->sm == 90
                         ? add_table(c, ".rela.nv.constant4", SHT_RELA, 8, sizeof(Elf64_Rela))
                         : add_table(c, ".rel.nv.constant4", SHT_REL, 8, sizeof(Elf64_Rel));
    c->data_relocs = add_table(c, ".rela" DATA_SECTION, SHT_RELA, 8, sizeof(Elf64_Rela));
}

static void add_param_banks(cubin *c)
{
    hd_foreach(c->kernels, k) {
        k->bank = add_section(c, name_for(c, ".nv.constant0", k), SHT_PROGBITS,
                              SHF_ALLOC | SHF_INFO_LINK, 4);
        hd_elf_append(&c->elf, k->bank, NULL,
                      hd_nv_param_base(c->m->target) + k->f->kernel.param_bytes);
    }
}

static void add_shared_memory(cubin *c)
{
    if (c->sm == 90)
        c->reserved = add_section(c, ".nv.shared.reserved.0", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 1);
    hd_foreach(c->kernels, k) {
        uint32_t size = k->f->kernel.local_bytes;
        if (size > MAX_STATIC_SHARED)
            hd_fail_at(k->f, NULL, "%u bytes of static shared memory; CUDA allows %d", size,
                       MAX_STATIC_SHARED);
        size += hd_nv_shared_base(c->m->target);
        if (!size)
            continue;
        k->shared = add_section(c, name_for(c, ".nv.shared", k), SHT_NOBITS,
                                SHF_ALLOC | SHF_WRITE | SHF_INFO_LINK, 16);
        header_of(c, k->shared)->sh_size = size;
    }
}

/* Makes a segment of the sections since `first`, if there are any; returns the next `first`. */
static unsigned end_segment(cubin *c, unsigned first, uint32_t flags)
{
    unsigned end = c->elf.sections.count;
    if (first < end)
        hd_push(&c->m->arena, c->elf.segments,
                (hd_elf_segment){{PT_LOAD, flags, .p_align = 8}, first, end - 1});
    return end;
}

static void add_loaded_sections(cubin *c, bool has_data)
{
    uint32_t table_flags = c->sm == 90 ? PF_R : PF_R | PF_X;
    hd_push(&c->m->arena, c->elf.segments, (hd_elf_segment){{PT_PHDR, table_flags, .p_align = 8}});
    hd_push(&c->m->arena, c->elf.segments, (hd_elf_segment){{PT_LOAD, table_flags, .p_align = 8}});

    unsigned first = c->elf.sections.count;
    if (has_data)
        c->address_bank = add_section(c, ".nv.constant4", SHT_PROGBITS, SHF_ALLOC, 8);
    if (c->sm == 90)
        first = end_segment(c, first, PF_R);
    else
        add_param_banks(c);
    hd_foreach(c->kernels, k)
        k->text = add_section(c, name_for(c, ".text", k), SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR,
                              CODE_ALIGN);
    first = end_segment(c, first, PF_R | PF_X);

    if (has_data)
        c->data = add_section(c, DATA_SECTION, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 16);
    add_shared_memory(c);
    first = end_segment(c, first, PF_R | PF_W);
    if (c->sm == 90)
        add_param_banks(c);
    end_segment(c, first, PF_R);
}

/* ---- Contents ---- */

static uint32_t add_object(cubin *c, const char *name, uint32_t offset, uint32_t size)
{
    return add_symbol(c, name, STB_LOCAL, STT_OBJECT,
                      (Elf64_Sym){.st_shndx = c->data, .st_value = offset, .st_size = size});
}

static void add_segment(cubin *c, hd_segment_id id)
{
    const hd_segment *segment = &c->m->segments[id];
    Elf64_Shdr *header = header_of(c, c->data);
    header->sh_addralign = HD_MAX(header->sh_addralign, segment->align);

    uint32_t end = c->elf.sections.at[c->data].bytes.count;
    hd_elf_append(&c->elf, c->data, NULL, hd_align_up(end, header->sh_addralign) - end);
    uint32_t start = hd_elf_append(&c->elf, c->data, segment->bytes.at, segment->bytes.count);
    c->segment_offsets[id] = start;
    c->segment_symbols[id] = add_object(c, segment_symbols[id], start, segment->bytes.count);
    hd_foreach(segment->symbols, symbol)
        add_object(c, symbol->name, start + symbol->offset, symbol->size);

    Elf64_Rela address = {8 * (size_t)id, ELF64_R_INFO(c->segment_symbols[id], R_CUDA_64)};
    hd_elf_append(&c->elf, c->bank_relocs, &address, header_of(c, c->bank_relocs)->sh_entsize);
}

static void add_data(cubin *c)
{
    add_section_symbol(c, c->address_bank);
    add_section_symbol(c, c->data);
    hd_elf_append(&c->elf, c->address_bank, NULL, sizeof(uint64_t) * HD_NUM_SEGMENTS);
    header_of(c, c->bank_relocs)->sh_info = c->address_bank;
    header_of(c, c->data_relocs)->sh_info = c->data;

    for (unsigned id = 0; id < HD_NUM_SEGMENTS; id++)
        if (c->m->segments[id].bytes.count)
            add_segment(c, id);

    /* A pointer's addend moves from the data into its relocation. */
    for (unsigned id = 0; id < HD_NUM_SEGMENTS; id++) {
        hd_foreach(c->m->segments[id].relocs, reloc) {
            Elf64_Rela pointer = {c->segment_offsets[id] + reloc->offset,
                                  ELF64_R_INFO(c->segment_symbols[reloc->to], R_CUDA_G64)};
            uint8_t *place = c->elf.sections.at[c->data].bytes.at + pointer.r_offset;
            memcpy(&pointer.r_addend, place, sizeof pointer.r_addend);
            memset(place, 0, sizeof pointer.r_addend);
            hd_elf_append(&c->elf, c->data_relocs, &pointer, sizeof pointer);
        }
    }
}

/* Instruction fetch runs ahead, so the code ends with a branch to itself and a line of no-ops. */
static void add_code(cubin *c, const kernel *k)
{
    hd_bytes *code = &c->elf.sections.at[k->text].bytes;
    hd_reserve(&c->m->arena, *code, (size_t)k->f->num_instrs * NV_INSTR_BYTES + 3 * CODE_ALIGN);
    hd_encode_func(k->f, code);
    size_t size = hd_align_up(code->count + NV_INSTR_BYTES, CODE_ALIGN) + CODE_ALIGN;
    for (hd_instr filler = {.op = NV_BRA}; code->count < size; filler.op = NV_NOP) {
        uint8_t bytes[HD_MAX_INSTR_BYTES];
        hd_append(&c->m->arena, code, bytes, hd_nv_encode(k->f, &filler, bytes));
    }
}

static void describe_params(cubin *c, const kernel *k)
{
    const hd_kernel *about = &k->f->kernel;
    if (!about->params.count)
        return;
    add_words(c, k->info, ATTR_PARAM_CBANK,
              WORDS(k->bank_symbol, hd_nv_param_base(c->m->target) | about->param_bytes << 16));
    add_value(c, k->info, FORMAT_HALF, ATTR_CBANK_PARAM_SIZE, about->param_bytes);
    for (uint32_t i = about->params.count; i--;) {
        const hd_param *param = &about->params.at[i];
        uint32_t where = i | param->offset << 16, what = param->size << 18 | 0x1f000;
        add_words(c, k->info, ATTR_KPARAM_INFO, WORDS(0, where, what));
    }
    hd_foreach(about->params, param) {
        param_record record = {k->symbol,   param->pointee_align, param->offset,
                               param->size, param->kind,          param->sysval};
        hd_elf_append(&c->elf, c->params, &record, sizeof record);
    }
}

static void describe_code(cubin *c, const kernel *k)
{
    hd_indices exits = {0};
    bool has_barrier = false;
    hd_foreach_instr(k->f, I) {
        has_barrier |= I->op == NV_BAR;
        if (I->op == NV_EXIT && exits.count < MAX_ATTRIBUTE_WORDS)
            hd_push(&c->m->arena, exits, I->position);
    }
    if (has_barrier)
        add_value(c, k->info, FORMAT_BYTE, ATTR_NUM_BARRIERS, 1);
    if (exits.count)
        add_words(c, k->info, ATTR_EXIT_OFFSETS, exits.at, exits.count);
}

static void describe_kernel(cubin *c, const kernel *k)
{
    const hd_kernel *about = &k->f->kernel;
    unsigned registers = hd_nv_register_count(k->f);
    add_words(c, c->info, ATTR_REGCOUNT, WORDS(k->symbol, registers));
    add_words(c, c->info, ATTR_FRAME_SIZE, WORDS(k->symbol, hd_nv_frame_size(k->f)));
    add_words(c, c->info, ATTR_MIN_STACK_SIZE, WORDS(k->symbol, hd_nv_frame_size(k->f)));

    header_of(c, k->text)->sh_info =
        k->symbol | (c->sm < 90 ? hd_put_bits(registers, TEXT_REGISTERS) : 0);
    header_of(c, k->info)->sh_info = header_of(c, k->bank)->sh_info = k->text;
    if (k->shared)
        header_of(c, k->shared)->sh_info = k->text;

    add_words(c, k->info, ATTR_API_VERSION, WORDS(CUDA_VERSION));
    describe_params(c, k);
    describe_code(c, k);
    add_value(c, k->info, FORMAT_HALF, ATTR_MAXREG_COUNT, 255);
    add_value(c, k->info, FORMAT_HALF, ATTR_MERCURY_ISA_VERSION, c->sm == 90 ? 0x101 : 0);
    if (about->group_size[0])
        add_words(c, k->info, ATTR_REQNTID, about->group_size, 3);
    else if (about->max_group_size)
        add_words(c, k->info, ATTR_MAX_THREADS, WORDS(about->max_group_size, 1, 1));

    if (c->sm == 90)
        add_value(c, k->info, FORMAT_HALF, ATTR_SPARSE_MMA_MASK, 0);
    if (c->sm == 75 || c->sm == 90)
        add_words(c, k->info, ATTR_SW_WAR, WORDS(c->sm == 90 ? 8 : 1));
    else if (c->sm != 89)
        add_value(c, k->info, FORMAT_FLAG, ATTR_SW2861232_WAR, 0);
}

static void add_kernels(cubin *c)
{
    hd_foreach(c->kernels, k) {
        add_code(c, k);
        add_section_symbol(c, k->text);
        if (k->shared)
            add_section_symbol(c, k->shared);
        k->bank_symbol = add_section_symbol(c, k->bank);
    }
    if (c->reserved) {
        add_symbol(c, ".nv.reservedSmem.offset0", STB_WEAK, STT_OBJECT, (Elf64_Sym){.st_size = 4});
        add_symbol(c, "__nv_reservedSMEM_offset_0_alias", STB_WEAK, STT_NOTYPE,
                   (Elf64_Sym){.st_other = STO_CUDA_RESERVED_SHARED, .st_shndx = c->reserved});
    }
    hd_foreach(c->kernels, k) {
        Elf64_Sym entry = {.st_other = STO_CUDA_ENTRY,
                           .st_shndx = k->text,
                           .st_size = c->elf.sections.at[k->text].bytes.count};
        k->symbol = add_symbol(c, k->f->kernel.name, STB_GLOBAL, STT_FUNC, entry);
        describe_kernel(c, k);
    }
}

hd_bytes hd_nv_write_cubin(hd_module *m)
{
    if (m->funcs.count > MAX_KERNELS)
        hd_fail(m, 0, "%u kernels; a cubin holds %d", m->funcs.count, MAX_KERNELS);
    cubin c = {m, m->target->chip, hd_elf_new(&m->arena)};
    bool has_data =
        m->segments[HD_CONST_SEGMENT].bytes.count || m->segments[HD_DATA_SEGMENT].bytes.count;

    add_preamble(&c);
    hd_foreach(m->funcs, f) {
        kernel k = {*f};
        k.info = add_section(&c, name_for(&c, ".nv.info", &k), SHT_CUDA_INFO, SHF_INFO_LINK, 4);
        hd_push(&m->arena, c.kernels, k);
    }
    add_tables(&c, has_data);
    add_loaded_sections(&c, has_data);
    if (has_data)
        add_data(&c);
    add_kernels(&c);
    return hd_elf_write(&c.elf);
}
