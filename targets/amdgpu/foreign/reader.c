/* The target that stands for other people's code: its hazard model, and cures as text. */
#include "../encoding.h"
#include "foreign.h"
#include "heddle/elf.h"

static const char *const chip_names[] = {
    [AMD_GFX803] = "gfx803",   [AMD_GFX900] = "gfx900",   [AMD_GFX906] = "gfx906",
    [AMD_GFX908] = "gfx908",   [AMD_GFX90A] = "gfx90a",   [AMD_GFX942] = "gfx942",
    [AMD_GFX950] = "gfx950",   [AMD_GFX1010] = "gfx1010", [AMD_GFX1030] = "gfx1030",
    [AMD_GFX1100] = "gfx1100", [AMD_GFX1200] = "gfx1200", NULL,
};

static const hd_op_info ops[] = {
    {"plain"},
    {"conditional", .properties = HD_IS_BRANCH},
    {"unconditional", .properties = HD_IS_BRANCH | HD_IS_TERMINATOR},
    {"stop", .properties = HD_IS_TERMINATOR},
    {"data"},
};

static void describe(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    const hd_footprint *known = hd_amd_foreign(I)->footprint;
    memcpy(fp, known, hd_footprint_bytes(known));
    fp->classes = I->mode;
    hd_amd_complete(f, I, fp);
    if (fp->classes & AMD_IS_DS && hd_amd_file_of(f)->options.like_llvm)
        fp->events[0].writes_in_order = 0;
}

static unsigned cycles(const hd_func *f, const hd_instr *I)
{
    return hd_amd_foreign(I)->wait_states;
}

static bool is_no_op(const hd_func *f, const hd_instr *I)
{
    return hd_amd_starts_with(hd_amd_foreign(I)->text, "s_nop");
}

static size_t size_of(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES])
{
    return hd_amd_foreign(I)->size;
}

static void print(FILE *out, const hd_func *f, const hd_instr *I)
{
    fputs(hd_amd_foreign(I)->text, out);
}

static hd_origin origin(const hd_func *f, const hd_instr *I)
{
    const foreign_instr *known = hd_amd_foreign(I);
    const hd_loc use =
        known->macro_use != known->line ? hd_amd_file_of(f)->lines.at[known->macro_use].loc : 0;
    return (hd_origin){known->kernel, I->position - known->kernel_start, use};
}

/* ---- Cures ---- */

HD_PRINTF(2, 3) static void add_cure(hd_instr *I, const char *format, ...)
{
    hd_builder b = hd_before(I);
    foreign_instr like = *hd_amd_foreign(I);
    like.is_cure = true;
    va_list args;
    va_start(args, format);
    hd_amd_add_foreign(&b, hd_vformat(&b.f->module->arena, format, args), like);
    va_end(args);
}

static const char *field(hd_arena *arena, const char *name, unsigned count)
{
    return count == HD_NO_WAIT ? "" : hd_format(arena, " %s(%u)", name, count);
}

static void wait(hd_instr *I, hd_waits waits)
{
    const hd_func *f = I->block->func;
    hd_arena *arena = &f->module->arena;
    uint8_t *count = waits.count;
    const bool is_gfx12 = hd_amd_is_on(f, ON_1200);
    if (!is_gfx12 && (count[AMD_VMCNT] & count[AMD_LGKMCNT] & count[AMD_EXPCNT]) != HD_NO_WAIT)
        add_cure(I, "s_waitcnt%s%s%s", field(arena, "vmcnt", count[AMD_VMCNT]),
                 field(arena, "expcnt", count[AMD_EXPCNT]),
                 field(arena, "lgkmcnt", count[AMD_LGKMCNT]));
    if (is_gfx12 && count[AMD_VMCNT] != HD_NO_WAIT && count[AMD_LGKMCNT] != HD_NO_WAIT) {
        add_cure(I, "s_wait_loadcnt_dscnt 0x%x", count[AMD_VMCNT] << 8 | count[AMD_LGKMCNT]);
        count[AMD_VMCNT] = count[AMD_LGKMCNT] = HD_NO_WAIT;
    }
    for (unsigned c = 0; is_gfx12 && c < AMD_SA_SDST_CNT; c++)
        if (count[c] != HD_NO_WAIT)
            add_cure(I, "s_wait_%s 0x%x", hd_amd_gfx12_counters[c].name, count[c]);

    if (hd_amd_pack_depctr(waits) != AMD_NO_WAITS)
        add_cure(I, "%s%s%s%s%s%s", is_gfx12 ? "s_wait_alu" : "s_waitcnt_depctr",
                 field(arena, "depctr_sa_sdst", count[AMD_SA_SDST_CNT] & count[AMD_SA_VCC_CNT]),
                 field(arena, "depctr_va_vdst", count[AMD_VA_VDST_CNT]),
                 field(arena, "depctr_va_sdst", count[AMD_VA_SDST_CNT]),
                 field(arena, "depctr_va_vcc", count[AMD_VA_VCC_CNT]),
                 field(arena, "depctr_vm_vsrc", count[AMD_VM_VSRC_CNT]));
}

static void delay(hd_instr *I, unsigned wait_states)
{
    const foreign_instr *before = I->prev ? hd_amd_foreign(I->prev) : NULL;
    if (before && before->is_cure && hd_amd_starts_with(before->text, "s_nop")) {
        wait_states += before->wait_states;
        hd_remove(I->prev);
    }
    const unsigned most = hd_amd_is_on(I->block->func, ON_803) ? 8 : 16;
    for (; wait_states > most; wait_states -= most)
        add_cure(I, "s_nop %u", most - 1);
    add_cure(I, "s_nop %u", wait_states - 1);
}

static void insert(hd_instr *I, unsigned cure)
{
    const foreign_instr *known = hd_amd_foreign(I);
    const unsigned source = known->footprint->spans[1].first - AMD_VECTOR_UNITS;
    switch (cure) {
    case AMD_CURE_SELF_MOVE: add_cure(I, "v_mov_b32_e32 v%u, v%u", source, source); break;
    case AMD_CURE_V_NOP: add_cure(I, "v_nop"); break;
    case AMD_CURE_NULL_MOVE: add_cure(I, "s_mov_b32 null, 0"); break;
    case AMD_CURE_STORE_WAIT: add_cure(I, "s_waitcnt_vscnt null, 0x0"); break;
    default:
        hd_fail(I->block->func->module, I->loc, "no wait cures '%s'; 'heddle check' says why",
                known->text);
    }
}

/* ---- Reading ---- */

static void add_rules(foreign_file *file, const hd_rule *rules, unsigned count)
{
    const uint32_t ruled_out = (file->options.xnack == HD_ON ? 0 : IF_XNACK) |
                               (file->options.like_llvm ? IF_UNLIKE_LLVM : IF_LIKE_LLVM);
    hd_rule *chosen = (hd_rule *)file->model.rules;
    for (unsigned i = 0; i < count; i++)
        if (rules[i].chips >> file->target.chip & 1 && !(rules[i].chips & ruled_out))
            chosen[file->model.num_rules++] = rules[i];
}

static void build_model(foreign_file *file)
{
    const uint32_t chip = 1U << file->target.chip;
    file->target.wave_size = chip & ON_GCN || file->options.wave64 == HD_ON ? 64 : 32;
    memcpy(file->counters,
           chip & ON_GCN    ? hd_amd_gfx9_counters
           : chip & ON_1200 ? hd_amd_gfx12_counters
                            : hd_amd_rdna_counters,
           sizeof file->counters);
    if (chip & ON_803)
        file->counters[AMD_VMCNT].max = 14;
    for (unsigned c = 0; c < AMD_NUM_COUNTERS; c++)
        file->counters[c].stalls = !file->options.like_llvm;

    file->model = (hd_hazard_model){
        .describe = describe,
        .cycles = cycles,
        .counters = file->counters,
        .num_counters = AMD_NUM_COUNTERS,
        .rules = hd_new(&file->m->arena, hd_rule, AMD_NUM_RULES + hd_amd_num_more_rules),
        .wait = wait,
        .delay = delay,
        .insert = insert,
        .is_no_op = is_no_op};
    add_rules(file, hd_amd_rules, AMD_NUM_RULES);
    add_rules(file, hd_amd_more_rules, hd_amd_num_more_rules);
}

static void read_foreign(hd_module *m, const hd_read_options *options, hd_bytes bytes)
{
    unsigned chip = 0;
    while (strcmp(chip_names[chip], options->chip) != 0)
        chip++;
    foreign_file *file = hd_new(&m->arena, foreign_file, 1);
    *file = (foreign_file){
        {chip_names[chip], .chip = chip, .ops = ops, .num_ops = HD_COUNT(ops),
         .hazards = &file->model, .encode = size_of, .print = print},
        .m = m,
        .options = *options,
        .bytes = bytes,
        .triple = "amdgcn-amd-amdhsa",
        .features = "",
        .is_binary = hd_is_elf(bytes.at, bytes.count, EM_AMDGPU),
    };
    m->target = &file->target;

    /* gfx803 has no global_ instructions. Compilers use flat ones that they know to be global. */
    static const char metadata[] = "amdhsa.kernels";
    file->flat_is_global = chip == AMD_GFX803 && !options->flat_reaches_local && bytes.count &&
                           memmem(bytes.at, bytes.count, metadata, strlen(metadata));

    if (file->is_binary) {
        hd_amd_inspect_binary(file);
        build_model(file);
        hd_amd_read_listing(file, hd_amd_disassemble(file));
        return;
    }
    if (bytes.count && memchr(bytes.at, 0, bytes.count))
        hd_fail(m, 0, "this is neither assembly in UTF-8 nor an AMD code object");
    const hd_bytes marked = bytes.count ? hd_amd_mark_source(file) : bytes;
    build_model(file);
    while (bytes.count && !hd_amd_read_listing(file, hd_amd_expand(file, marked)))
        file->needs_sizes = true;
}

static const hd_reader reader = {chip_names, read_foreign, origin, hd_amd_rewrite};

HD_READER(reader);
