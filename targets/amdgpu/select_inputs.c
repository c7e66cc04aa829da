/* What a launch gives a kernel: preloaded registers, and parameters in memory.
 *
 *    %a = load.param.b64 0              %all = load.param.b128 0      ; in the entry block
 *    %n = load.param.b32 8        =>    %0, %1, %n, %3 = split %all
 *    %s = sysval.group_size_x           %a = collect %0, %1  ...
 */
#include "select.h"

/* Parameters are fetched at the start only up to this many words, since they stay in SGPRs. */
enum { MAX_GATHERED_WORDS = 56, WIDEST_LOAD = 16 };

static bool is_hidden_param(hd_sysval sysval)
{
    return sysval >= HD_GROUP_SIZE_X && sysval <= HD_WORK_DIM;
}

/* Turns the instruction into the load that it is. */
static void load_hidden_param(hd_func *f, hd_instr *I)
{
    bool is_short = I->sysval <= HD_GROUP_SIZE_Z || I->sysval == HD_WORK_DIM;
    I->offset = (int32_t)hd_amd_hidden_param(f, I->sysval);
    I->op = HD_OP_LOAD;
    I->variant = 0;
    I->space = HD_PARAM;
    I->flags = HD_INVARIANT;
    I->align = I->bytes = is_short ? 2 : 4 * I->dst[0].size;
    hd_resize_srcs(I, 1);
    I->src[0] = hd_imm(0);
}

static uint32_t param_offset(const hd_instr *I)
{
    return I->src[0].value + I->offset;
}

/* Whether the load is of whole words, or of part of one, at a known place. */
static bool can_gather(const hd_func *f, const hd_instr *I)
{
    uint32_t offset = param_offset(I);
    return I->src[0].kind == HD_IMM && offset < f->kernel.param_bytes &&
           I->bytes <= f->kernel.param_bytes - offset &&
           (offset % 4 == 0 || offset % 4 + I->bytes <= 4);
}

typedef hd_vec(hd_instr *) instrs;

/* The widest load from `first` whose upper half is wanted and that wastes less than it brings. */
static unsigned choose_width(const bool *wanted, unsigned first, unsigned num_words)
{
    unsigned best = 1, count = 1;
    for (unsigned width = 2; width <= WIDEST_LOAD && first + width <= num_words; width *= 2) {
        unsigned before = count;
        for (unsigned i = width / 2; i < width; i++)
            count += wanted[first + i];
        if (count > before && 2 * count >= width)
            best = width;
    }
    return best;
}

/* Returns each wanted word's value, or null if there are too many. */
static const hd_ref *load_words(hd_builder *b, const instrs *loads)
{
    hd_func *f = b->f;
    unsigned num_words = (f->kernel.param_bytes + 3) / 4, num_wanted = 0;
    bool *wanted = hd_new(&f->scratch, bool, num_words);
    hd_foreach(*loads, load) {
        for (unsigned i = 0; i < (*load)->dst[0].size; i++) {
            num_wanted += !wanted[param_offset(*load) / 4 + i];
            wanted[param_offset(*load) / 4 + i] = true;
        }
    }
    if (num_wanted > MAX_GATHERED_WORDS)
        return NULL;

    hd_ref *words = hd_new(&f->scratch, hd_ref, num_words);
    for (unsigned word = 0; word < num_words; word++) {
        if (!wanted[word] || words[word].kind != HD_NONE)
            continue;
        /* An even start keeps addresses in even registers. */
        bool alone = word + 1 == num_words || !wanted[word + 1];
        unsigned first = alone ? word : word & ~1U;
        unsigned width = HD_MAX(choose_width(wanted, first, num_words), word - first + 1);
        hd_split(b, hd_load(b, HD_PARAM, hd_imm(4 * first), 4 * width, 4)->dst[0], words + first);
    }
    return words;
}

/* Without `words`, only a load of less than a word changes, to one that the scalar unit can do. */
static hd_ref value_of_load(hd_instr *I, const hd_ref *words)
{
    hd_builder b = hd_before(I);
    unsigned offset = param_offset(I), size = I->dst[0].size;
    hd_ref own[4];
    if (!words && I->bytes >= 4)
        return I->dst[0];
    if (!words)
        own[0] = hd_load(&b, HD_PARAM, hd_imm(offset & ~3U), 4, 4)->dst[0];
    words = words ? words + offset / 4 : own;
    if (I->bytes < 4)
        return hd_op(&b, I->flags & HD_SIGNED ? HD_OP_SBFE : HD_OP_UBFE, HD_I32, words[0],
                     hd_imm(offset % 4 * 8), hd_imm(8 * I->bytes));
    return size == 1 ? words[0] : hd_collect(&b, HD_FILE_LANE, words, size);
}

static void gather_loads(hd_func *f, const instrs *loads)
{
    hd_ref *replacements = hd_new(&f->scratch, hd_ref, f->defs.count);
    uint32_t num_values = f->defs.count;
    hd_builder b = hd_after_phis(f->blocks.at[0]);
    const hd_ref *words = load_words(&b, loads);
    hd_foreach(*loads, load)
        replacements[(*load)->dst[0].value] = value_of_load(*load, words);
    hd_foreach_instr(f, I)
        hd_foreach_ssa_src(I, s)
            if (I->src[s].value < num_values && replacements[I->src[s].value].kind != HD_NONE)
                I->src[s] = replacements[I->src[s].value];
}

/* AMD_NUM_PRELOADS if the value is computed. */
static amd_preload preload_for(hd_sysval sysval)
{
    if (sysval <= HD_LOCAL_ID_Z)
        return AMD_LOCAL_ID_X + (sysval - HD_LOCAL_ID_X);
    if (sysval >= HD_GROUP_ID_X && sysval <= HD_GROUP_ID_Z)
        return AMD_GROUP_ID_X + (sysval - HD_GROUP_ID_X);
    return AMD_NUM_PRELOADS;
}

static void add_preloads(hd_func *f, amd_selector *sel, unsigned used)
{
    for (amd_preload which = 0; which < AMD_NUM_PRELOADS; which++)
        if (used >> which & 1)
            hd_amd_enable(f, which);

    hd_builder b = hd_at_start(f->blocks.at[0]);
    hd_ref previous = hd_none(), value = hd_none();
    for (amd_preload which = 0; which < AMD_NUM_PRELOADS; which++) {
        if (!(used >> which & 1))
            continue;
        hd_ref reg = hd_amd_preload_reg(f, which);
        if (!hd_same(reg, previous)) {
            value = hd_new_value(f, reg.file, reg.size);
            hd_build(&b, HD_OP_PRELOAD, &value, 1, &reg, 1);
        }
        sel->preloads[which] = value;
        previous = reg;
    }
}

void hd_amd_gather_inputs(hd_func *f, amd_selector *sel)
{
    unsigned used = 0;
    instrs loads = {0};
    hd_foreach_instr(f, I) {
        if (I->op == HD_OP_SYSVAL && is_hidden_param(I->sysval))
            load_hidden_param(f, I);
        if (I->op == HD_OP_SYSVAL)
            used |= 1U << preload_for(I->sysval);
        if (I->op == HD_OP_LOAD && I->space == HD_PARAM) {
            used |= 1U << AMD_KERNARG_PTR;
            if (can_gather(f, I))
                hd_push(&f->scratch, loads, I);
        }
    }
    if (loads.count)
        gather_loads(f, &loads);
    add_preloads(f, sel, used);
}

static void select_local_id(amd_selector *sel, hd_ref dst, unsigned dimension)
{
    hd_builder *b = &sel->shared.b;
    hd_ref ids = sel->preloads[AMD_LOCAL_ID_X + dimension];
    bool shares = hd_amd_packs_local_ids(b->f) && b->f->kernel.abi >> AMD_LOCAL_ID_Y & 1;
    if (!shares)
        hd_build(b, HD_OP_MOV, &dst, 1, &ids, 1);
    else if (dimension == 0)
        put(b, AMD_V_AND_B32, dst, hd_imm(hd_low_mask(AMD_LOCAL_ID_BITS)), ids);
    else
        put(b, AMD_V_BFE_U32, dst, ids, hd_imm(AMD_LOCAL_ID_BITS * dimension),
            hd_imm(AMD_LOCAL_ID_BITS));
}

void hd_amd_select_sysval(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_ref dst = I->dst[0];
    if (I->sysval <= HD_LOCAL_ID_Z) {
        select_local_id(sel, dst, I->sysval - HD_LOCAL_ID_X);
        return;
    }

    hd_ref value = hd_new_value(b->f, HD_FILE_UNIFORM, dst.size);
    switch (I->sysval) {
    case HD_LANE_ID:
        value = vector(b, AMD_V_MBCNT_LO_U32_B32, hd_imm(-1), hd_imm(0));
        if (b->f->target->wave_size == 64)
            value = vector(b, AMD_V_MBCNT_HI_U32_B32, hd_imm(-1), value);
        break;
    case HD_CONST_BASE:
    case HD_DATA_BASE:
        hd_amd_set_mode(hd_amd_emit_n(b, AMD_S_SEGMENT, value, HD_NO_REFS), AMD_DATA,
                        I->sysval == HD_DATA_BASE);
        break;
    case HD_LOCAL_WINDOW: put(b, AMD_S_MOV_B64, value, hd_slot(AMD_LOCAL_WINDOW, 2)); break;
    case HD_PRIVATE_WINDOW: put(b, AMD_S_MOV_B64, value, hd_slot(AMD_PRIVATE_WINDOW, 2)); break;
    default: value = sel->preloads[preload_for(I->sysval)];
    }
    hd_build(b, HD_OP_MOV, &dst, 1, &value, 1);
}
