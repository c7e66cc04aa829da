/* From an instruction's text to its footprint. The families of mnemonics are regular enough that a
 * start or a part of the name says what an instruction does. Those of memory are here. */
#include "classify.h"

static void classify_vector_memory(classifier *c)
{
    const statement *s = &c->s;
    const bool is_image = starts(s, "image_"), has_descriptor = is_image || holds(s, "buffer_");
    const bool is_atomic = holds(s, "atomic"), stores = is_atomic || holds(s, "store");
    const bool fills_lds = !stores && (holds(s, "_lds_") || has_flag(s, "lds"));
    const bool returns = has_flag(s, "glc") || has_flag(s, "sc0") || strstr(s->rest, "_RETURN");
    const bool has_result = is_atomic ? returns : !stores && !fills_lds;

    c->fp->classes = AMD_IS_VMEM;
    add_if(c, stores, AMD_IS_STORE);
    add_if(c, has_descriptor, AMD_IS_BUFFER);
    add_if(c, starts(s, "flat_") && !hd_amd_file_of(c->f)->flat_is_global, AMD_IS_FLAT);
    add_if(c, is_image && holds(s, "sample|gather|get_lod|msaa_load"), AMD_IS_SAMPLE);
    add_if(c, holds(s, "bvh"), AMD_IS_BVH);
    add_if(c, fills_lds || starts(s, "global_inv"), AMD_IS_COUNTED_LOAD);
    add_if(c, starts(s, "buffer_") && holds(s, "inv"), AMD_IS_UNCOUNTED);
    add_if(c, is_atomic && holds(s, "atomic_f|_f32|_f64|_f16|_bf16|_flt"), AMD_IS_FLOAT_ATOMIC);
    add_if(c, has_descriptor && !is_image && setting(s, "offset:", 0) & 6, AMD_HAS_ODD_OFFSET);
    if (is_image && strstr(s->rest, ", [")) {
        /* Two words hold the first address, and each further word four more. */
        unsigned addresses = 0;
        for (unsigned i = 0; i < s->num_registers; i++)
            addresses += s->registers[i].operand == 1;
        c->fp->classes |= AMD_IS_NSA | (addresses > 5 ? AMD_IS_LONG_NSA : 0);
    }

    hd_span *data = OPERAND(c, has_descriptor ? 0 : 1 + has_result);
    if (stores && !is_image && data->count > 2)
        data->roles |=
            has_descriptor && OPERAND(c, 3)->count ? AMD_AS_WIDE_DATA_AT_SGPR : AMD_AS_WIDE_DATA;
    if (has_descriptor && is_atomic && has_result) {
        const hd_span sent = *data;
        data->count /= holds(s, "cmpswap") && data->count > 1 ? 2 : 1;
        touch_operands(c, 1);
        hd_touch(c->fp, sent);
    } else {
        touch_operands(c, has_result);
    }
    if (fills_lds || holds(s, "_lds_"))
        read_m0(c, ON_GFX9);
}

static void classify_local_memory(classifier *c)
{
    const statement *s = &c->s;
    const bool is_gds = has_flag(s, "gds");
    c->fp->classes = AMD_IS_DS | (is_gds ? AMD_IS_GDS : 0);
    add_if(c, starts(s, "ds_nop"), AMD_IS_DS_NOP | AMD_IS_UNCOUNTED);
    touch_operands(c, holds(s, "read|load|_rtn|permute|swizzle|consume|append|ordered_count"));
    if (is_gds || holds(s, "addtid|append|consume") || is_on(c, ON_803))
        read_m0(c, is_gds ? ON_GCN : ON_GFX9);
}

static void classify_direct_load(classifier *c)
{
    c->I->variant = setting(&c->s, "vdst:", 0);
    c->fp->classes = AMD_IS_LDS_DIRECT;
    set_wait(c, AMD_VM_VSRC_CNT, setting(&c->s, "wait_vm_vsrc:", 1));
    set_wait(c, AMD_VA_VDST_CNT, c->I->variant);
    add_if(c, c->fp->waits.count[AMD_VM_VSRC_CNT], AMD_IS_EAGER_DIRECT);
    touch_operands(c, 1);
    read_m0(c, 0);
}

/* Exports to one kind of target finish in order. */
static void classify_export(classifier *c)
{
    enum { OTHER, POSITION, PARAMETER };
    c->fp->classes = AMD_IS_EXPORT;
    c->I->variant = strstr(c->s.rest, " pos")     ? POSITION
                    : strstr(c->s.rest, " param") ? PARAMETER
                                                  : OTHER;
    touch_operands(c, 0);
}

bool hd_amd_classify(const hd_func *f, hd_instr *I, foreign_instr *known, hd_footprint *fp)
{
    classifier c; /* not zeroed, for speed */
    c.f = f;
    c.I = I;
    c.known = known;
    c.fp = fp;
    const char *second = hd_amd_read_statement(known->text, &c.s);
    const statement *s = &c.s;
    I->offset = number_of(&c, known->text, s->rest - known->text);
    known->wait_states = 1;

    if (hd_amd_starts_with(s->mnemonic, "s_")) {
        hd_amd_classify_scalar(&c);
    } else if (hd_amd_starts_with(s->mnemonic, "v_")) {
        hd_amd_classify_vector(&c);
        if (*second) {
            hd_amd_read_statement(second + strspn(second, ": "), &c.s);
            hd_amd_classify_vector(&c);
        }
    } else if (starts(s, "lds_|ds_param_load|ds_direct_load")) {
        classify_direct_load(&c);
    } else if (starts(s, "ds_")) {
        classify_local_memory(&c);
    } else if (starts(s, "buffer_|tbuffer_|image_|flat_|global_|scratch_")) {
        classify_vector_memory(&c);
    } else if (starts(s, "exp")) {
        classify_export(&c);
    } else {
        return false;
    }
    if (fp->classes & (AMD_IS_VMEM | AMD_IS_DS | AMD_IS_EXPORT))
        touch_mask(&c, AMD_EXEC, false, AMD_AS_EXEC);
    fp->orders_memory = fp->classes & (AMD_IS_STORE | AMD_IS_CALL | AMD_IS_UNCOUNTED |
                                       AMD_IS_MESSAGE | AMD_IS_DS) ||
                        starts(s, "s_barrier|s_endpgm|global_inv|global_wb");
    I->mode = fp->classes;
    return true;
}
