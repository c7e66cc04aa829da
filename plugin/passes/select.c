/* The driver of instruction selection, and what it offers the targets; see heddle/select.h.
 * Two sweeps, and one more for each step that a loop's values take out of the uniform files. */
#include "heddle/select.h"

/* An instruction's `position` says whether it was there before selection. */
enum { EMITTED, ORIGINAL };

/* ---- Files ---- */

typedef struct placement {
    hd_ref generic, placed;
} placement;

/* Returns whether a result has moved. */
static bool place_instr(hd_selector *sel, placement *values, hd_instr *I)
{
    hd_foreach_ssa_src(I, s) {
        hd_ref placed = values[I->src[s].value].placed;
        I->src[s].file = placed.kind == HD_NONE ? HD_FILE_UNIFORM : placed.file;
        I->src[s].size = placed.kind == HD_NONE ? I->src[s].size : placed.size;
    }
    bool moved = false;
    hd_foreach_dst(I, d) {
        placement *value = &values[I->dst[d].value];
        if (value->generic.kind == HD_NONE)
            value->generic = I->dst[d];
        hd_ref shape = sel->place(sel, I, value->generic);
        I->dst[d].file = shape.file;
        I->dst[d].size = shape.size;
        moved |= !hd_same(value->placed, I->dst[d]);
        value->placed = I->dst[d];
    }
    return moved;
}

static void place_values(hd_func *f, hd_selector *sel)
{
    placement *values = hd_new(&f->scratch, placement, f->defs.count);
    for (bool moved = true; moved;) {
        moved = false;
        hd_foreach_block(f, B) {
            hd_foreach_in_block(B, I)
                place_instr(sel, values, I);
            hd_foreach_succ(B, HD_LANE_GRAPH, S)
                if (S->index <= B->index)
                    hd_foreach_phi(S, phi)
                        moved |= place_instr(sel, values, phi);
        }
    }
}

/* An undefined boolean becomes false. Other bits would spoil `undefined | true`, which is true. */
static void place_in_lanes(hd_instr *I)
{
    hd_foreach_dst(I, d)
        I->dst[d].file = HD_FILE_LANE;
    hd_foreach_src(I, s) {
        if (I->src[s].kind == HD_UNDEF && I->src[s].file == HD_FILE_PRED)
            I->src[s] = hd_imm(0);
        I->src[s].file = HD_FILE_LANE;
    }
}

/* ---- Replacement ---- */

static void count_uses(hd_selector *sel, const hd_ref *srcs, unsigned count, int change)
{
    for (unsigned s = 0; s < count; s++)
        sel->num_uses[HD_MIN(hd_value_or(srcs[s], UINT32_MAX), sel->num_values)] += change;
}

static bool is_dead(const hd_selector *sel, const hd_instr *I)
{
    hd_foreach_dst(I, d)
        if (I->dst[d].value >= sel->num_values || sel->num_uses[I->dst[d].value])
            return false;
    return !hd_has_effects(sel->b.f, I);
}

typedef hd_vec(hd_ref) refs;

static void replace_instr(hd_selector *sel, hd_instr *I, refs *old_srcs)
{
    hd_block *B = I->block;
    const hd_instr *prev = I->prev, *next = I->next;
    hd_reserve(&B->func->scratch, *old_srcs, I->num_srcs);
    old_srcs->count = I->num_srcs;
    hd_foreach_src(I, s)
        old_srcs->at[s] = I->src[s];

    sel->b = hd_before(I);
    I->position = EMITTED;
    if (I->op == HD_OP_LANE_COPY)
        I->op = HD_OP_MOV;
    if (is_dead(sel, I) || sel->replace(sel, I))
        hd_remove(I);
    else if (I->op < HD_OP_TARGET && !hd_is(B->func, I, HD_IS_PSEUDO))
        hd_fail_at(B->func, I, "%s has no instruction for this", B->func->target->name);

    count_uses(sel, old_srcs->at, old_srcs->count, -1);
    for (const hd_instr *E = prev ? prev->next : B->first; E && E != next; E = E->next)
        count_uses(sel, E->src, E->num_srcs, 1);
}

static void replace_block(hd_selector *sel, hd_block *B, refs *old_srcs)
{
    for (hd_instr *I = B->last; I;) {
        bool is_due =
            I->op < HD_OP_TARGET && (I->position == ORIGINAL || !hd_is(B->func, I, HD_IS_PSEUDO));
        if (!is_due) {
            I = I->prev;
            continue;
        }
        hd_instr *next = I->next;
        replace_instr(sel, I, old_srcs);
        I = next ? next->prev : B->last; /* the last of what was emitted */
    }
}

void hd_select_func(hd_func *f, hd_selector *sel)
{
    sel->b.f = f;
    sel->uniformity = hd_get_uniformity(f);
    sel->num_values = f->defs.count;
    sel->num_uses = hd_new(&f->scratch, uint32_t, f->defs.count + 1);
    hd_foreach_instr(f, I) {
        I->position = ORIGINAL;
        count_uses(sel, I->src, I->num_srcs, 1);
        if (I->op == HD_OP_BRANCH && hd_is_divergent_in(sel->uniformity, I->src[0], I->block))
            I->flags |= HD_DIVERGES;
        if (sel->only_lane_registers)
            place_in_lanes(I);
    }
    if (sel->place)
        place_values(f, sel);

    f->stage = HD_SELECTED;
    refs old_srcs = {0};
    hd_foreach_block_reverse(f, B)
        replace_block(sel, B, &old_srcs);
}

static void require_structure(hd_func *f)
{
    const hd_regions *regions = hd_get_regions(f);
    bool structured =
        !hd_get_loops(f, HD_LANE_GRAPH)->irreducible && regions->order.count == f->blocks.count;
    hd_foreach_block(f, B) {
        structured &= regions->place[B->index] == B->index;
        if (hd_succs(B, HD_LANE_GRAPH)->count > 1)
            hd_foreach_succ(B, HD_LANE_GRAPH, S)
                structured &= hd_preds(S, HD_LANE_GRAPH)->count == 1;
    }
    if (!structured)
        hd_fail_at(f, NULL, "select needs the control flow that structurize leaves");
}

static bool select_instructions(hd_func *f)
{
    require_structure(f);
    f->target->select(f);
    hd_compact(f); /* over half of its memory is now that of generic instructions */
    return true;
}

HD_PASS("select", select_instructions, .summary = "choose the target's instructions and files",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG | HD_UNLESS_EDITED, .required = true,
        .needs_target = true);

/* ---- For the targets ---- */

hd_instr *hd_foldable(const hd_selector *sel, hd_ref r, unsigned op)
{
    hd_instr *def = hd_def_if(sel->b.f, r, op);
    bool alone = def && r.value < sel->num_values && sel->num_uses[r.value] == 1;
    return alone && def->block == sel->b.block && !hd_has_mods(r) ? def : NULL;
}

hd_ref hd_preload(hd_func *f, hd_ref reg, hd_ref *known)
{
    if (known->kind == HD_NONE) {
        hd_builder b = hd_at_start(f->blocks.at[0]);
        *known = hd_new_value(f, reg.file, reg.size);
        hd_build(&b, HD_OP_PRELOAD, known, 1, &reg, 1);
    }
    return *known;
}

static bool may_copy(hd_ref r, hd_file file)
{
    if (r.kind == HD_SSA)
        return r.file != file && r.file <= HD_FILE_UNIFORM;
    return r.kind == HD_IMM || r.kind == HD_SLOT || r.kind == HD_UNDEF;
}

/* Instructions have few sources, so every set of them is tried, the smallest and last first. */
hd_instr *hd_legalize(hd_instr *I, hd_file file)
{
    hd_func *f = I->block->func;
    if (hd_is_legal(f, I))
        return I;

    enum { MAX_CANDIDATES = 6 };
    struct {
        hd_ref *place, original, copy;
    } candidates[MAX_CANDIDATES];
    int count = 0;
    for (hd_ref *r = I->src + I->num_srcs; r-- > I->src && count < MAX_CANDIDATES;) {
        if (!may_copy(*r, file))
            continue;
        candidates[count].place = r;
        candidates[count].original = *r;
        candidates[count++].copy = hd_apply_mods(hd_new_value(f, file, r->size), *r);
    }

    for (int copies = 1; copies <= count; copies++) {
        for (unsigned set = 1; set < 1U << count; set++) {
            if (__builtin_popcount(set) != copies)
                continue;
            for (int i = 0; i < count; i++)
                *candidates[i].place = set >> i & 1 ? candidates[i].copy : candidates[i].original;
            if (!hd_is_legal(f, I))
                continue;
            hd_builder b = hd_before(I);
            for (int i = 0; i < count; i++)
                if (set >> i & 1)
                    hd_build(&b, HD_OP_MOV, HD_REFS(hd_plain(candidates[i].copy)),
                             HD_REFS(hd_plain(candidates[i].original)));
            return I;
        }
    }
    hd_fail_at(f, I, "no copies make this instruction legal on %s", f->target->name);
}
