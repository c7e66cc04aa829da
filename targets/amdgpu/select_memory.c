/* Selection of loads, stores, atomics and fences. The cache policies and waits are those of the
 * AMDHSA memory model, with a work-group spread over both halves of a work-group processor. */
#include "encoding.h"
#include "select.h"

static amd_format vector_format(const hd_instr *I)
{
    switch (I->space) {
    case HD_LOCAL: return AMD_DS;
    case HD_PRIVATE: return AMD_SCRATCH;
    case HD_FLAT: return AMD_FLAT;
    default: return AMD_GLOBAL;
    }
}

static unsigned natural_alignment(const hd_instr *I)
{
    return I->bytes == 12 ? 16 : I->bytes;
}

/* Local memory can take a half-aligned access as two elements. */
static bool is_local_pair(const hd_instr *I)
{
    return I->space == HD_LOCAL && (I->bytes == 8 || I->bytes == 16) && 2 * I->align == I->bytes;
}

bool hd_amd_access_is_native(const hd_func *f, const hd_instr *I)
{
    /* To the host's memory, PCIe carries only addition, exchange and compare-and-swap. */
    if (I->op == HD_OP_ATOMIC && I->scope == HD_SCOPE_SYSTEM && I->space != HD_LOCAL &&
        I->atomic != HD_ATOMIC_ADD && I->atomic != HD_ATOMIC_XCHG)
        return false;
    /* On one chip or another, global float atomics flush denormals or fail across a bus. */
    if (hd_is_update(I))
        return I->space != HD_PRIVATE &&
               (!hd_is_float(I->type) || (I->space == HD_LOCAL && I->atomic == HD_ATOMIC_ADD)) &&
               hd_amd_access_op(f, vector_format(I), I, true);
    switch (I->space) {
    case HD_PRIVATE: return I->align >= HD_MIN(I->bytes, 4);
    case HD_LOCAL:
    case HD_FLAT: return I->align >= natural_alignment(I) || is_local_pair(I);
    default: return true;
    }
}

bool hd_amd_is_scalar_load(const hd_instr *I)
{
    return (I->space == HD_PARAM ||
            (I->space == HD_GLOBAL && I->flags & (HD_INVARIANT | HD_UNCLOBBERED))) &&
           I->bytes >= 4 && I->align >= 4 && !I->order && !(I->flags & HD_VOLATILE);
}

/* ---- Addresses ---- */

/* The first two sources of a memory instruction, and its offset. */
typedef struct address {
    hd_ref first, second;
    int32_t offset;
} address;

static hd_address match(hd_builder *b, const hd_instr *I, amd_format format)
{
    amd_range range = hd_amd_offsets(b->f, format);
    return hd_match_address(b, I, range.min, range.max);
}

/* A constant address is all offset. The accesses of a block share its zero. */
static hd_ref in_vgprs(amd_selector *sel, hd_ref base)
{
    hd_builder *b = &sel->shared.b;
    if (!hd_is_imm(base, 0))
        return hd_amd_in_vgprs(b, base);
    if (!sel->zero || sel->zero->block != b->block) {
        hd_builder start = hd_after_phis(b->block);
        sel->zero = hd_def(b->f, hd_mov(&start, HD_FILE_LANE, base));
    }
    return sel->zero->dst[0];
}

/* The product of a `umad_wide` as one word. It goes beside it, where other accesses find it. */
static hd_ref scaled_index(amd_selector *sel, hd_instr *address, hd_file file)
{
    hd_ref x = address->src[0];
    uint32_t stride = address->src[1].value;
    bool shifts = __builtin_popcount(stride) == 1;
    unsigned op = shifts ? HD_OP_SHL : HD_OP_MUL;
    hd_ref y = hd_imm(shifts ? (uint32_t)__builtin_ctz(stride) : stride);

    const hd_instr *made = address->prev;
    if (made && made->op == op && made->dst[0].file == file &&
        made->dst[0].value >= sel->shared.num_values && hd_same(made->src[0], x) &&
        hd_same(made->src[1], y))
        return made->dst[0];

    hd_builder b = hd_before(address);
    hd_ref index = hd_new_value(b.f, file, 1);
    hd_build(&b, op, &index, 1, HD_REFS(x, y))->type = HD_I32;
    if (x.kind == HD_SSA)
        sel->shared.num_uses[x.value]++;
    return index;
}

/* Splits a 64-bit address into a base in SGPRs and an unsigned word, computed in `file`. */
static bool match_base_and_index(amd_selector *sel, hd_ref whole, hd_file file, hd_ref *base,
                                 hd_ref *index)
{
    hd_builder *b = &sel->shared.b;
    hd_instr *def = hd_def(b->f, whole);
    for (unsigned s = 0; def && def->op == HD_OP_ADD && s < 2; s++) {
        *base = def->src[s];
        if (base->kind == HD_SSA && base->file == HD_FILE_UNIFORM &&
            hd_match_zext(b->f, def->src[!s], index) && index->kind == HD_SSA)
            return true;
    }
    if (!def || def->op != HD_OP_UMAD_WIDE || def->src[1].kind != HD_IMM ||
        def->src[2].kind != HD_SSA || def->src[2].file != HD_FILE_UNIFORM)
        return false;
    uint32_t stride = def->src[1].value;
    if (hd_greatest(hd_known_of(sel->known, def->src[0])) * stride > UINT32_MAX)
        return false;

    *base = def->src[2];
    *index = scaled_index(sel, def, file);
    return true;
}

static address global_address(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    if (I->space == HD_PARAM) {
        /* The index is unsigned here, so nothing negative may be left in it. */
        hd_address at = hd_match_address(
            b, I, 0, I->src[0].kind == HD_IMM ? hd_amd_offsets(b->f, AMD_GLOBAL).max : 0);
        return (address){hd_amd_in_vgprs(b, at.base), sel->preloads[AMD_KERNARG_PTR], at.offset};
    }
    hd_address at = match(b, I, AMD_GLOBAL);
    hd_ref base, index;
    if (match_base_and_index(sel, at.base, HD_FILE_LANE, &base, &index))
        return (address){hd_amd_in_vgprs(b, index), base, at.offset};
    if (at.base.file == HD_FILE_UNIFORM)
        return (address){in_vgprs(sel, hd_imm(0)), at.base, at.offset};
    return (address){at.base, hd_none(), at.offset};
}

/* The hardware checks the base before it adds the offset, so the base must not be negative. */
static address scratch_address(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_address at = match(b, I, AMD_SCRATCH);
    if (at.offset && !hd_fits_unsigned(sel->known, at.base, 31))
        at = hd_match_address(b, I, 0, 0);
    if (hd_amd_is_vgpr(at.base))
        return (address){at.base, hd_none(), at.offset};
    if (hd_is_imm(at.base, 0) && b->f->target->chip != AMD_GFX900)
        return (address){hd_none(), hd_none(), at.offset};
    return (address){hd_none(),
                     at.base.kind == HD_IMM ? hd_mov(b, HD_FILE_UNIFORM, at.base) : at.base,
                     at.offset};
}

static address vector_address(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    hd_address at;
    switch (vector_format(I)) {
    case AMD_GLOBAL: return global_address(sel, I);
    case AMD_SCRATCH: return scratch_address(sel, I);
    case AMD_DS: at = match(b, I, AMD_DS); break;
    default: at = hd_match_address(b, I, 0, 0); /* the base alone decides which memory it is */
    }
    return (address){in_vgprs(sel, at.base), hd_none(), at.offset};
}

static address scalar_address(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    int32_t max = hd_amd_offsets(b->f, AMD_SMEM).max - I->bytes;
    if (I->space == HD_PARAM) {
        hd_address at = hd_match_address(b, I, 0, I->src[0].kind == HD_IMM ? max : 0);
        hd_ref index = hd_is_imm(at.base, 0) ? hd_none() : hd_mov(b, HD_FILE_UNIFORM, at.base);
        return (address){sel->preloads[AMD_KERNARG_PTR], index, at.offset};
    }
    /* Each part of a scalar address loses its two low bits. */
    hd_address at = hd_match_address(b, I, 0, max);
    if (at.offset % 4)
        at = hd_match_address(b, I, 0, 0);
    const hd_instr *def = hd_def(b->f, at.base);
    bool whole_words = def && def->op == HD_OP_UMAD_WIDE && def->src[1].value % 4 == 0;
    hd_ref base, index;
    if (whole_words && match_base_and_index(sel, at.base, HD_FILE_UNIFORM, &base, &index))
        return (address){base, index, at.offset};
    return (address){at.base, hd_none(), at.offset};
}

/* ---- Ordering ---- */

/* One wave's accesses keep their order. So do a gfx9 work-group's vector accesses, in its one
 * cache. */
static void wait_for_memory(hd_builder *b, hd_scope scope)
{
    if (scope == HD_SCOPE_WAVE)
        return;
    amd_wait wait = {0};
    if (scope == HD_SCOPE_GROUP && hd_amd_is_gfx9(b->f)) {
        wait = hd_amd_unpack_wait(b->f, AMD_NO_WAITS);
        wait.lgkm = 0;
    }
    hd_amd_emit(b, AMD_S_WAITCNT, hd_none(), hd_imm(hd_amd_pack_wait(b->f, wait)));
    if (hd_amd_has(b->f, AMD_S_WAITCNT_VSCNT))
        hd_amd_emit(b, AMD_S_WAITCNT_VSCNT, hd_none(), hd_amd_sgpr(AMD_NULL, 1), hd_imm(0));
}

/* On gfx942 two bits name the scope. */
static uint64_t scope_bits(hd_scope scope)
{
    static const uint64_t bits[] = {[HD_SCOPE_SYSTEM] = AMD_GLC | AMD_DLC,
                                    [HD_SCOPE_DEVICE] = AMD_DLC,
                                    [HD_SCOPE_GROUP] = AMD_GLC,
                                    [HD_SCOPE_WAVE] = 0};
    return bits[scope];
}

static hd_instr *control_cache(hd_builder *b, unsigned op)
{
    return hd_amd_emit_n(b, op, hd_none(), HD_NO_REFS);
}

static void release(hd_builder *b, hd_scope scope)
{
    if (scope <= HD_SCOPE_DEVICE && hd_amd_has(b->f, AMD_BUFFER_WBL2))
        control_cache(b, AMD_BUFFER_WBL2)->mode = scope_bits(scope);
    wait_for_memory(b, scope);
}

/* Follows a wait. */
static void invalidate(hd_builder *b, hd_scope scope)
{
    bool beyond_group = scope <= HD_SCOPE_DEVICE;
    if (!hd_amd_is_gfx9(b->f)) {
        if (beyond_group)
            control_cache(b, AMD_BUFFER_GL1_INV);
        if (scope != HD_SCOPE_WAVE)
            control_cache(b, AMD_BUFFER_GL0_INV);
    } else if (beyond_group && hd_amd_has(b->f, AMD_BUFFER_INV)) {
        control_cache(b, AMD_BUFFER_INV)->mode = scope_bits(scope);
    } else if (beyond_group) {
        control_cache(b, AMD_BUFFER_WBINVL1_VOL);
    }
}

/* Whether another fence has waited for all that this fence would, with only a barrier since. */
static bool follows_fence(const hd_instr *fence)
{
    const hd_instr *I = fence->prev;
    if (I && I->op == HD_OP_BARRIER)
        I = I->prev;
    return I && I->op == HD_OP_FENCE && I->scope <= fence->scope;
}

/* A work-group of one wave has no other to wait for. */
void hd_amd_select_barrier(hd_builder *b)
{
    unsigned lanes = hd_largest_group(b->f);
    if (!lanes || lanes > b->f->target->wave_size)
        hd_amd_emit_n(b, AMD_S_BARRIER, hd_none(), HD_NO_REFS);
}

void hd_amd_select_fence(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    if (I->order != HD_ACQUIRE)
        release(b, I->scope);
    else if (!follows_fence(I))
        wait_for_memory(b, I->scope);
    if (I->order != HD_RELEASE)
        invalidate(b, I->scope);
}

/* The caches that a load must pass by to see the stores of its scope. */
static uint64_t load_policy(const hd_func *f, hd_scope scope, bool is_volatile)
{
    if (scope == HD_SCOPE_WAVE)
        return 0;
    if (scope == HD_SCOPE_GROUP)
        return hd_amd_is_gfx9(f) ? 0 : AMD_GLC;
    const bool needs_dlc = f->target->chip == AMD_GFX1030 || (hd_amd_is_gfx11(f) && is_volatile);
    return needs_dlc ? AMD_GLC | AMD_DLC : AMD_GLC;
}

static uint64_t cache_policy(const hd_func *f, const hd_instr *I)
{
    bool is_volatile = I->flags & HD_VOLATILE && !hd_is_update(I);
    if ((!I->order && !is_volatile) || I->space == HD_LOCAL || I->space == HD_PRIVATE)
        return 0;
    hd_scope scope = is_volatile ? HD_SCOPE_SYSTEM : I->scope;
    if (f->target->chip == AMD_GFX942)
        return !hd_is_update(I) ? scope_bits(scope) : scope == HD_SCOPE_SYSTEM ? AMD_DLC : 0;
    if (I->op == HD_OP_LOAD)
        return load_policy(f, scope, is_volatile);
    return is_volatile && hd_amd_is_gfx11(f) ? AMD_DLC : 0;
}

/* ---- Accesses ---- */

static void put_scalar_load(hd_builder *b, const hd_instr *I, hd_ref dst, address at)
{
    hd_instr *load =
        hd_amd_emit(b, AMD_S_LOAD_B32 + __builtin_ctz(dst.size), dst, at.first, at.second);
    hd_copy_access(load, I);
    load->offset = at.offset;
    load->bytes = 4 * dst.size;
    load->align = HD_MIN(load->align, load->bytes);
    hd_legalize(load, HD_FILE_UNIFORM);
}

static void select_scalar_load(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    address at = scalar_address(sel, I);
    if (I->bytes != 12) {
        put_scalar_load(b, I, I->dst[0], at);
        return;
    }
    hd_ref parts[] = {hd_new_value(b->f, HD_FILE_UNIFORM, 2),
                      hd_new_value(b->f, HD_FILE_UNIFORM, 1)};
    put_scalar_load(b, I, parts[0], at);
    at.offset += 8;
    put_scalar_load(b, I, parts[1], at);
    hd_build(b, HD_OP_COLLECT, I->dst, 1, parts, 2);
}

static hd_instr *select_local_pair(hd_builder *b, const hd_instr *I)
{
    unsigned element = I->bytes / 2;
    hd_address at = hd_match_address(b, I, 0, (UINT8_MAX - 1) * (int32_t)element);
    if (at.offset % element)
        at = hd_match_address(b, I, 0, 0);
    hd_ref base = hd_amd_in_vgprs(b, at.base), words[4];
    hd_instr *access;
    if (I->op == HD_OP_LOAD) {
        access = hd_amd_emit(b, element == 4 ? AMD_DS_LOAD_2ADDR_B32 : AMD_DS_LOAD_2ADDR_B64,
                             I->dst[0], base);
    } else {
        hd_split(b, I->src[1], words);
        hd_ref first = hd_collect(b, HD_FILE_LANE, words, element / 4);
        hd_ref second = hd_collect(b, HD_FILE_LANE, words + element / 4, element / 4);
        access = hd_amd_emit(b, element == 4 ? AMD_DS_STORE_2ADDR_B32 : AMD_DS_STORE_2ADDR_B64,
                             hd_none(), base, first, second);
    }
    hd_amd_set_mode(access, AMD_OFFSET0, at.offset / element);
    hd_amd_set_mode(access, AMD_OFFSET1, at.offset / element + 1);
    return access;
}

static hd_instr *select_vector_access(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    amd_format format = vector_format(I);
    bool wanted = I->num_dsts && !hd_is_unread(&sel->shared, I->dst[0]);
    unsigned op = hd_amd_access_op(b->f, format, I, wanted);
    if (!op)
        hd_fail_at(b->f, I, "%s has no instruction for this", b->f->target->name);

    address at = vector_address(sel, I);
    hd_ref srcs[4] = {at.first, at.second};
    unsigned count = format == AMD_DS ? 1 : 2;
    if (I->op == HD_OP_CMPXCHG && format != AMD_DS)
        srcs[count++] = hd_collect(b, HD_FILE_LANE, HD_REFS(I->src[2], I->src[1]));
    else
        for (unsigned s = I->num_srcs - 1; s > 0; s--)
            srcs[count++] = hd_amd_in_vgprs(b, I->src[s]);

    bool has_result = I->num_dsts &&
                      (wanted || !hd_is_update(I) || (format == AMD_DS && hd_amd_op(op)->num_dsts));
    hd_instr *access = hd_amd_emit_n(b, op, has_result ? I->dst[0] : hd_none(), srcs, count);
    access->offset = at.offset;
    access->mode |= cache_policy(b->f, I);
    return access;
}

void hd_amd_select_access(amd_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->shared.b;
    if (I->op == HD_OP_LOAD && hd_amd_is_scalar(I)) {
        select_scalar_load(sel, I);
        return;
    }
    hd_scope scope = I->space == HD_LOCAL ? HD_MAX(I->scope, HD_SCOPE_GROUP) : I->scope;
    if (hd_releases(I) && I->op == HD_OP_LOAD)
        wait_for_memory(b, scope);
    else if (hd_releases(I))
        release(b, scope);
    bool is_pair = !hd_is_update(I) && is_local_pair(I);
    hd_copy_access(is_pair ? select_local_pair(b, I) : select_vector_access(sel, I), I);

    bool reaches_out = I->space == HD_GLOBAL || I->space == HD_FLAT;
    if (I->flags & HD_VOLATILE && reaches_out && !hd_is_update(I))
        wait_for_memory(b, HD_SCOPE_SYSTEM);
    else if (hd_acquires(I))
        wait_for_memory(b, scope);
    if (hd_acquires(I))
        invalidate(b, scope);
}
