/* Loads, stores, atomics and fences. An access that acquires or releases is a strong one beside a
 * fence. */
#include "select.h"

enum { MAX_OFFSET = (1 << 23) - 1, MAX_PARAM_OFFSET = 1 << 12 };

static bool atomic_is_native(const hd_func *f, const hd_instr *I)
{
    if (I->space == HD_PRIVATE)
        return false;
    if (I->op == HD_OP_CMPXCHG || I->atomic == HD_ATOMIC_XCHG)
        return I->type != HD_F16;
    if (!hd_is_float(I->type))
        return I->type == HD_I32 || (I->space == HD_GLOBAL && I->atomic < HD_ATOMIC_INC);
    /* The memory system's f32 adder flushes denormals. */
    return I->space == HD_GLOBAL && I->atomic == HD_ATOMIC_ADD &&
           (I->type == HD_F64 ||
            (I->type == HD_F32 && (f->kernel.flush_denormals || I->flags & HD_AFN)));
}

bool hd_nv_access_is_native(const hd_func *f, const hd_instr *I)
{
    if (hd_is_update(I))
        return atomic_is_native(f, I);
    if (I->space == HD_PARAM && (I->op == HD_OP_STORE || I->bytes > 8))
        return false;
    return I->bytes != 12 && I->align >= I->bytes;
}

/* ---- Fences ---- */

static void emit_fence(hd_selector *sel, hd_order order, hd_scope scope)
{
    static const uint8_t scopes[] = {[HD_SCOPE_SYSTEM] = NV_FENCE_SYSTEM,
                                     [HD_SCOPE_DEVICE] = NV_FENCE_DEVICE,
                                     [HD_SCOPE_GROUP] = NV_FENCE_GROUP,
                                     [HD_SCOPE_WAVE] = NV_FENCE_GROUP};
    hd_emit(&sel->b, NV_MEMBAR, 0, 0)->mode =
        scopes[scope] << NV_FENCE_SCOPE | (order == HD_SEQ_CST ? 0 : NV_NOT_SEQUENTIAL);
    if (scopes[scope] == NV_FENCE_GROUP)
        return;
    hd_emit(&sel->b, NV_ERRBAR, 0, 0);
    if (hd_nv_sm(sel->b.f) == 90)
        hd_emit(&sel->b, NV_CGAERRBAR, 0, 0);
    if (order != HD_RELEASE) /* L1 may hold lines that other groups have written since */
        hd_emit(&sel->b, NV_CCTL, 0, 0);
}

/* BAR orders the group's memory by itself. */
static bool is_beside_barrier(const hd_instr *fence)
{
    const hd_instr *before = fence, *after = fence->next;
    while (before && before->op == HD_OP_FENCE)
        before = before->prev;
    return (before && before->op == HD_OP_BARRIER) || (after && after->op == NV_BAR);
}

/* ---- Accesses ---- */

static uint64_t ordering_of(const hd_func *f, const hd_instr *I)
{
    const hd_nv_orderings *codes = hd_nv_orderings_of(f);
    if (I->space != HD_GLOBAL && I->space != HD_FLAT)
        return 0;
    if (I->flags & HD_VOLATILE)
        return codes->strong[HD_SCOPE_SYSTEM];
    if (I->order != HD_PLAIN || hd_is_update(I))
        return codes->strong[I->scope];
    bool is_read_only = I->flags & HD_INVARIANT && I->op == HD_OP_LOAD && I->space == HD_GLOBAL;
    return is_read_only ? codes->read_only : codes->weak;
}

static uint64_t size_of(const hd_instr *I)
{
    bool extends_sign = I->op == HD_OP_LOAD && I->flags & HD_SIGNED;
    unsigned code =
        I->bytes < 4 ? (I->bytes == 1 ? NV_U8 : NV_U16) + extends_sign : NV_B32 + I->bytes / 8;
    return code << NV_SIZE;
}

/* `dst` and `data` may be HD_NONE. */
static void emit_access(hd_selector *sel, const hd_instr *I, unsigned op, uint64_t mode, hd_ref dst,
                        hd_ref data)
{
    const hd_target *target = sel->b.f->target;
    int32_t start = I->space == HD_LOCAL ? (int32_t)hd_nv_shared_base(target) : 0;
    hd_address address = I->space == HD_PARAM
                             ? hd_match_address(&sel->b, I, 0, MAX_PARAM_OFFSET)
                             : hd_match_address(&sel->b, I, -MAX_OFFSET, MAX_OFFSET - start);
    hd_ref srcs[3] = {address.base};
    unsigned count = 1;
    if (I->space == HD_PARAM)
        srcs[count++] = hd_nv_constant(0, hd_nv_param_base(target) + address.offset, 1);
    if (I->space == HD_PRIVATE)
        srcs[count++] = hd_nv_frame();
    if (data.kind != HD_NONE)
        srcs[count++] = data;

    mode |= ordering_of(sel->b.f, I) << NV_ORDER;
    hd_instr *access = hd_nv_emit_n(sel, op, mode, dst, srcs, count);
    access->offset = I->space == HD_PARAM ? 0 : start + address.offset;
    hd_copy_access(access, I);
}

/* The sign of a minimum or maximum is in the type, and a difference is a sum. */
static uint64_t update_code(hd_atomic atomic)
{
    switch (atomic) {
    case HD_ATOMIC_SUB: atomic = HD_ATOMIC_ADD; break;
    case HD_ATOMIC_UMIN: atomic = HD_ATOMIC_MIN; break;
    case HD_ATOMIC_UMAX: atomic = HD_ATOMIC_MAX; break;
    default: break;
    }
    unsigned code = 0;
    while (hd_nv_updates[code] != atomic)
        code++;
    return code;
}

static uint64_t update_mode(const hd_func *f, const hd_instr *I)
{
    bool wide = I->dst[0].size == 2;
    unsigned type = wide ? NV_ATOM_U64 : NV_ATOM_U32;
    if (I->atomic == HD_ATOMIC_MIN || I->atomic == HD_ATOMIC_MAX)
        type = wide ? hd_nv_atom_s64(f) : NV_ATOM_S32;
    return update_code(I->atomic) << NV_UPDATE | type << NV_SIZE;
}

static void select_atomic(hd_selector *sel, const hd_instr *I)
{
    static const uint16_t ops[] = {
        [HD_GLOBAL] = NV_ATOMG, [HD_FLAT] = NV_ATOM, [HD_LOCAL] = NV_ATOMS};
    hd_ref dst = I->dst[0], data = I->src[1];
    if (hd_is_float(I->type) && I->atomic == HD_ATOMIC_ADD) {
        emit_access(sel, I, I->type == HD_F32 ? NV_ATOMG_F32 : NV_ATOMG_F64, 0, dst, data);
        return;
    }
    if (I->atomic == HD_ATOMIC_SUB)
        data = data.kind == HD_IMM
                   ? hd_imm(-data.value)
                   : hd_op(&sel->b, HD_OP_SUB, I->type, hd_imm_of(&sel->b, I->type, 0), data);
    bool reduces = hd_is_unread(sel, dst) && I->space == HD_GLOBAL && I->atomic != HD_ATOMIC_XCHG;
    emit_access(sel, I, reduces ? NV_RED : ops[I->space], update_mode(sel->b.f, I),
                reduces ? hd_none() : dst, data);
}

void hd_nv_select_memory(hd_selector *sel, hd_instr *I)
{
    static const uint16_t loads[] = {[HD_GLOBAL] = NV_LDG, NV_LD, NV_LDS, NV_LDL, NV_LDC};
    static const uint16_t stores[] = {[HD_GLOBAL] = NV_STG, NV_ST, NV_STS, NV_STL};
    static const uint16_t swaps[] = {[HD_GLOBAL] = NV_ATOMG_CAS, NV_ATOM_CAS, NV_ATOMS_CAS};
    if (I->op == HD_OP_FENCE) {
        if (I->scope <= HD_SCOPE_DEVICE || !is_beside_barrier(I))
            emit_fence(sel, I->order, I->scope);
        return;
    }

    hd_scope scope = I->space == HD_LOCAL ? HD_SCOPE_GROUP : I->scope;
    if (hd_releases(I))
        emit_fence(sel, I->order == HD_SEQ_CST ? HD_SEQ_CST : HD_RELEASE, scope);
    if (I->op == HD_OP_LOAD) {
        emit_access(sel, I, loads[I->space], size_of(I), I->dst[0], hd_none());
    } else if (I->op == HD_OP_STORE) {
        emit_access(sel, I, stores[I->space], size_of(I), hd_none(), I->src[1]);
    } else if (I->op == HD_OP_ATOMIC) {
        select_atomic(sel, I);
    } else {
        hd_ref both = hd_collect(&sel->b, HD_FILE_LANE, I->src + 1, 2);
        emit_access(sel, I, swaps[I->space], I->type == HD_I64 ? NV_ATOM_U64 << NV_SIZE : 0,
                    I->dst[0], both);
    }
    if (hd_acquires(I))
        emit_fence(sel, HD_ACQUIRE, scope);
}
