/* Before selection: keeps signalling NaNs from minima and maxima. In IEEE mode one wins there,
 * where it should lose; max(x, x) quiets it.
 *
 *    %x = load ...                     %x = load ...
 *                               =>     %q = fmax %x, %x
 *    %r = fmin %x, 1.0                 %r = fmin %q, 1.0
 *
 * One sweep, which looks a fixed way back from each source. */
#include "select.h"

enum { MOST_STEPS = 4, MOST_PHI_SOURCES = 4 };

static bool is_nan(uint64_t bits, hd_type type)
{
    const unsigned width = type == HD_F16 ? 16 : 32 * hd_type_size(type);
    const unsigned fraction = type == HD_F16 ? 10 : type == HD_F32 ? 23 : 52;
    const uint64_t magnitude = hd_low_mask(width - 1),
                   infinity = magnitude & ~hd_low_mask(fraction);
    return (bits & magnitude) > infinity;
}

/* Arithmetic of the same type gives only quiet NaNs. */
static bool may_signal(const hd_func *f, hd_ref r, hd_type type, unsigned depth)
{
    uint64_t bits;
    if (hd_constant(f, hd_plain(r), &bits))
        return is_nan(bits, type);
    const hd_instr *def = hd_def(f, r);
    if (!def || !depth || def->op >= HD_OP_TARGET)
        return true;
    switch (def->op) {
    case HD_OP_FNEG:
    case HD_OP_FABS: return def->type != type || may_signal(f, def->src[0], type, depth - 1);
    case HD_OP_SELECT:
    case HD_OP_PHI:
        if (def->num_srcs > MOST_PHI_SOURCES)
            return true;
        for (unsigned s = def->op == HD_OP_SELECT; s < def->num_srcs; s++)
            if (may_signal(f, def->src[s], type, depth - 1))
                return true;
        return false;
    default: return def->type != type || def->op == HD_OP_CMP || def->space;
    }
}

void hd_amd_quiet_nans(hd_func *f)
{
    hd_instr **latest =
        hd_new(&f->scratch, hd_instr *, f->defs.count); /* by value: its last quiet copy */
    hd_foreach_instr(f, I) {
        if ((I->op != HD_OP_FMIN && I->op != HD_OP_FMAX) || I->flags & HD_NNAN)
            continue;
        hd_foreach_src(I, s) {
            hd_ref x = I->src[s];
            if (!may_signal(f, x, I->type, MOST_STEPS))
                continue;
            hd_builder b = x.kind == HD_SSA ? hd_amd_outside_loops(I, x) : hd_before(I);
            hd_instr *own = NULL, **quiet = x.kind == HD_SSA ? &latest[x.value] : &own;
            if (!*quiet || (*quiet)->block != b.block || (*quiet)->type != I->type)
                *quiet = hd_def(f, hd_op(&b, HD_OP_FMAX, I->type, x, x));
            I->src[s] = (*quiet)->dst[0];
        }
    }
}
