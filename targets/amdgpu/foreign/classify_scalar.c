/* The footprints of instructions that start with s_: waits, control flow, loads and arithmetic. */
#include "classify.h"

static void classify_depctr(classifier *c)
{
    static const struct {
        const char *key;
        unsigned counter;
    } fields[] = {
        {"sa_sdst(", AMD_SA_SDST_CNT}, {"sa_sdst(", AMD_SA_VCC_CNT},  {"va_sdst(", AMD_VA_SDST_CNT},
        {"va_vcc(", AMD_VA_VCC_CNT},   {"va_vdst(", AMD_VA_VDST_CNT}, {"vm_vsrc(", AMD_VM_VSRC_CNT},
    };
    if (!strchr(c->s.rest, '('))
        hd_amd_unpack_depctr(strtol(c->s.rest, NULL, 0), &c->fp->waits);
    for (size_t i = 0; i < HD_COUNT(fields); i++)
        set_wait(c, fields[i].counter, setting(&c->s, fields[i].key, 1));
}

/* s_wait_loadcnt_dscnt has a byte for each, dscnt first. */
static long count_in_pair(long both, unsigned counter)
{
    return (counter == AMD_LGKMCNT ? both : both >> 8) & 63;
}

static void classify_wait(classifier *c)
{
    static const struct {
        const char *name;
        unsigned counter;
    } counters[] = {
        {"vmcnt", AMD_VMCNT},         {"loadcnt", AMD_VMCNT}, {"lgkmcnt", AMD_LGKMCNT},
        {"dscnt", AMD_LGKMCNT},       {"expcnt", AMD_EXPCNT}, {"kmcnt", AMD_KMCNT},
        {"samplecnt", AMD_SAMPLECNT}, {"bvhcnt", AMD_BVHCNT},
    };
    const statement *s = &c->s;
    if (holds(s, "depctr|wait_alu")) {
        classify_depctr(c);
        return;
    }
    c->fp->classes |= AMD_IS_WAIT;
    const bool names_fields = strcmp(s->mnemonic, "s_waitcnt") == 0;
    const bool is_pair = holds(s, "cnt_dscnt");
    const char *comma = strchr(s->rest, ',');
    const long count = s->num_registers ? HD_NO_WAIT : strtol(comma ? comma + 1 : s->rest, NULL, 0);
    add_if(c, holds(s, "vscnt") && !count, AMD_WAITS_FOR_STORES);
    for (size_t i = 0; i < HD_COUNT(counters); i++) {
        const unsigned counter = counters[i].counter;
        const char *field = names_fields ? strstr(s->rest, counters[i].name) : NULL;
        if (field)
            set_wait(c, counter, strtol(field + strlen(counters[i].name) + 1, NULL, 0));
        else if (holds(s, counters[i].name))
            set_wait(c, counter, is_pair ? count_in_pair(count, counter) : count);
        else if (holds(s, "idle") || (names_fields && is_on(c, ON_1200)))
            set_wait(c, counter, 0);
    }
}

/* Registers are told apart by their names, of which a chip has fewer than there are units. */
static unsigned hwreg_unit(const classifier *c, const char *name, size_t length)
{
    foreign_file *file = hd_amd_file_of(c->f);
    uint32_t *number = hd_name_slot(&file->m->arena, &file->hwregs, name, length);
    if (!*number)
        *number = file->hwregs.count;
    return AMD_HWREG_UNITS + *number % (AMD_VECTOR_UNITS - AMD_HWREG_UNITS);
}

static unsigned named_hwreg_unit(const classifier *c, const char *name)
{
    return hwreg_unit(c, name, strlen(name));
}

static void classify_hardware_register(classifier *c)
{
    enum { VSKIP_BIT = 28 };
    const char *name = strstr(c->s.rest, "hwreg(");
    name = name ? name + strlen("hwreg(") : "";
    const size_t length = strcspn(name, ",)");
    char *after_offset;
    const long first = name[length] == ',' ? strtol(name + length + 1, &after_offset, 0) : 0;
    const long count = name[length] == ',' ? strtol(after_offset + 1, NULL, 0) : 32;
    const bool writes = starts(&c->s, "s_setreg");
    hd_touch(c->fp, (hd_span){hwreg_unit(c, name, length), 1, writes, .roles = AMD_AS_HWREG});
    add_if(c,
           writes && hd_amd_starts_with(name, "HW_REG_MODE") && first <= VSKIP_BIT &&
               VSKIP_BIT < first + count,
           AMD_SETS_VSKIP);
}

static void classify_scalar_memory(classifier *c)
{
    const statement *s = &c->s;
    const bool is_atomic = holds(s, "atomic"), stores = is_atomic || holds(s, "store");
    const bool has_result =
        holds(s, "load|memtime|memrealtime|waveid") || (is_atomic && has_flag(s, "glc"));
    const char *address = strchrnul(s->rest, ',');
    c->fp->classes = AMD_IS_SMEM | (stores ? AMD_IS_STORE | AMD_IS_SCALAR_STORE : 0);
    const char *policy = strstr(address, " glc");
    c->I->offset = number_of(c, address, policy ? (size_t)(policy - address) : strlen(address));
    touch_operands(c, has_result);
    if (is_atomic && has_result)
        also_read(c, 0, AMD_AS_SCALAR);
}

static void classify_control_flow(classifier *c)
{
    const statement *s = &c->s;
    if (starts(s, "s_branch|s_cbranch|s_subvector_loop")) {
        c->fp->classes |= AMD_IS_BRANCH;
        c->I->op = starts(s, "s_branch") ? FOREIGN_JUMP : FOREIGN_BRANCH;
        if (holds(s, "vcc|exec"))
            touch_mask(c, holds(s, "vcc") ? AMD_VCC : AMD_EXEC, false, AMD_AS_SCALAR);
    } else if (starts(s, "s_swappc|s_call")) {
        /* By the calling convention, the callee waits for everything. */
        c->fp->classes |= AMD_IS_CALL | AMD_IS_SALU_WORK;
        memset(&c->fp->waits_after, 0, AMD_SA_SDST_CNT);
    } else {
        c->I->op = FOREIGN_STOP;
        add_if(c, starts(s, "s_setpc"), AMD_IS_CALL);
        add_if(c, starts(s, "s_rfe"), AMD_IS_RFE);
        /* It borrows a role, so that no rule of s_getreg sees it. */
        if (starts(s, "s_rfe"))
            hd_touch(c->fp, (hd_span){named_hwreg_unit(c, "HW_REG_TRAPSTS"), 1,
                                      .roles = AMD_AS_ZERO_FLAG});
    }
    touch_operands(c, starts(s, "s_swappc|s_call|s_subvector_loop"));
}

static void classify_implicit_operands(classifier *c)
{
    const statement *s = &c->s;
    if (starts(s, "s_addk|s_mulk|s_cmov|s_bitset|s_fmac"))
        also_read(c, 0, AMD_AS_SCALAR);
    if (holds(s, "saveexec|wrexec")) {
        touch_mask(c, AMD_EXEC, false, AMD_AS_SCALAR);
        touch_mask(c, AMD_EXEC, true, AMD_AS_SCALAR);
    }
    if (starts(s, "s_sendmsg|s_ttracedata|s_movrel"))
        read_m0(c, starts(s, "s_movrel") ? ON_GFX9 : ON_GCN);
    if (starts(s, "s_set_gpr_idx_on|s_set_gpr_idx_idx|s_set_gpr_idx_mode"))
        hd_touch(c->fp, (hd_span){AMD_M0, 1, true, .roles = AMD_AS_SCALAR});
    if (starts(s, "s_setreg|s_getreg"))
        classify_hardware_register(c);
    if (starts(s, "s_setvskip"))
        hd_touch(c->fp, (hd_span){named_hwreg_unit(c, "HW_REG_MODE"), 1, true});
}

static void classify_arithmetic(classifier *c)
{
    const statement *s = &c->s;
    const bool only_reads = starts(s, "s_cmp|s_bitcmp|s_set|s_barrier|s_sleep|s_alloc|s_wakeup");
    const bool has_operands = s->num_registers || s->last_operand;
    touch_operands(c, !only_reads);
    add_if(c, has_operands && !starts(s, "s_setvskip|s_sendmsg|s_delay"), AMD_IS_SALU_WORK);
    add_if(c, starts(s, "s_sendmsg"), AMD_IS_MESSAGE);
    add_if(c, starts(s, "s_denorm_mode"), AMD_IS_DENORM_MODE);
    add_if(c, starts(s, "s_inst_prefetch") && is_on(c, ON_1010), AMD_IS_FORBIDDEN);
    classify_implicit_operands(c);
}

void hd_amd_classify_scalar(classifier *c)
{
    const statement *s = &c->s;
    c->fp->classes = AMD_IS_SALU;
    if (starts(s, "s_wait"))
        classify_wait(c);
    else if (starts(s, "s_nop"))
        c->known->wait_states = 1 + (strtol(s->rest, NULL, 0) & (is_on(c, ON_1200) ? 127 : 15));
    else if (starts(s, "s_load|s_store|s_buffer|s_scratch|s_atomic|s_dcache|s_mem|s_atc|s_gl1|"
                       "s_prefetch|s_get_waveid"))
        classify_scalar_memory(c);
    else if (starts(s, "s_branch|s_cbranch|s_subvector_loop|s_swappc|s_call|s_setpc|s_rfe|"
                       "s_endpgm|s_code_end"))
        classify_control_flow(c);
    else
        classify_arithmetic(c);
}
