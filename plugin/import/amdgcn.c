/* The intrinsics of the amdgcn dialect. */
#include "importer.h"

#include <math.h>

static scalar launch_pointer(importer *im, const call *c)
{
    return im_pointer(c->result, c->variant, hd_none(), 0);
}

/* ---- Lanes ---- */

static scalar barrier(importer *im, const call *c)
{
    hd_emit(&im->b, HD_OP_BARRIER, 0, 0);
    return c->result;
}

/* Whether the operand of s_waitcnt may wait for vector memory. gfx11 moved that field, which waits
 * unless it is all ones. */
static bool waits_for_vector_memory(importer *im, uint32_t counts)
{
    enum { OLD_VMCNT = 0xc00f, GFX11_VMCNT = 0xfc00 };
    const char *chip = im_string_attribute(im, im->kernel, "target-cpu");
    bool is_new = strncmp(chip, "gfx11", strlen("gfx11")) == 0 ||
                  strncmp(chip, "gfx12", strlen("gfx12")) == 0;
    uint32_t field = is_new ? GFX11_VMCNT : *chip ? OLD_VMCNT : OLD_VMCNT | GFX11_VMCNT;
    return (counts & field) != field;
}

/* Programs use it as a fence, and with vmcnt as one between work-groups. */
static scalar wait_for_memory(importer *im, const call *c)
{
    im_fence(im, HD_ACQ_REL,
             waits_for_vector_memory(im, c->arg[0].addend) ? HD_SCOPE_DEVICE : HD_SCOPE_GROUP);
    return c->result;
}

static scalar wave_size(importer *im, const call *c)
{
    return im_constant(im, 32, im_assumed_lanes(im));
}

static scalar ballot(importer *im, const call *c)
{
    return im_resize(im, im_ballot(im, im_use(im, c->arg[0])), c->result.bits, WITH_ZEROS);
}

static scalar inverse_ballot(importer *im, const call *c)
{
    scalar lane = im_resize(im, integer(32, im_lane(im)), c->arg[0].bits, WITH_ZEROS);
    return im_resize(im, im_binary(im, HD_OP_LSHR, c->arg[0], lane), 1, ANY_BITS);
}

static scalar compare_lanes(importer *im, const call *c)
{
    hd_ref holds = im_predicate(im, c->arg[2].addend, c->arg[0], c->arg[1]);
    return im_resize(im, im_ballot(im, holds), c->result.bits, WITH_ZEROS);
}

/* Counts the mask's bits below this lane. The variant is the mask's first lane. */
static scalar count_below(importer *im, const call *c)
{
    hd_builder *b = &im->b;
    hd_ref mask = im_use(im, c->arg[0]), count = hd_int_imm(b, HD_OP_SUB, im_lane(im), c->variant);
    if (im_assumed_lanes(im) <= (unsigned)c->variant)
        return c->arg[1];
    if (im_assumed_lanes(im) > 32)
        count = hd_int_imm(b, c->variant ? HD_OP_SMAX : HD_OP_UMIN, count, 32 - c->variant);
    if (!hd_is_imm(mask, UINT32_MAX)) {
        hd_ref below = hd_int_imm(b, HD_OP_SUB, hd_int(b, HD_OP_SHL, hd_imm(1), count), 1);
        below =
            hd_choose(b, hd_test_imm(b, HD_EQ, count, 32), mask, hd_int(b, HD_OP_AND, mask, below));
        count = hd_op(b, HD_OP_CTPOP, HD_I32, below);
    }
    return im_binary(im, HD_OP_ADD, integer(32, count), c->arg[1]);
}

static scalar read_first_lane(importer *im, const call *c)
{
    return im_read_first(im, c->arg[0]);
}

static scalar read_lane(importer *im, const call *c)
{
    return im_read_first(im, im_shuffle(im, c->arg[0], im_use(im, c->arg[1])));
}

static scalar write_lane(importer *im, const call *c)
{
    hd_ref lane = hd_int_imm(&im->b, HD_OP_AND, im_use(im, c->arg[1]), im_assumed_lanes(im) - 1);
    return im_select(im, hd_test(&im->b, HD_EQ, im_lane(im), lane), c->arg[0], c->arg[2]);
}

static scalar permute(importer *im, const call *c)
{
    return im_shuffle(im, c->arg[1], hd_int_imm(&im->b, HD_OP_LSHR, im_use(im, c->arg[0]), 2));
}

static scalar swizzle(importer *im, const call *c)
{
    hd_builder *b = &im->b;
    uint32_t pattern = c->arg[1].addend;
    hd_ref lane = im_lane(im);
    if (pattern >= 0xc000)
        im_fail(im, "the rotate and FFT modes of ds.swizzle are not supported");
    if (pattern & 0x8000) { /* two bits for each lane of four */
        hd_ref place = hd_int_imm(b, HD_OP_SHL, hd_int_imm(b, HD_OP_AND, lane, 3), 1);
        hd_ref from = hd_int_imm(b, HD_OP_AND, hd_int(b, HD_OP_LSHR, hd_imm(pattern), place), 3);
        return im_shuffle(im, c->arg[0],
                          hd_int(b, HD_OP_OR, hd_int_imm(b, HD_OP_AND, lane, ~3u), from));
    }
    lane = hd_int_imm(b, HD_OP_OR, hd_int_imm(b, HD_OP_AND, lane, pattern % 32 + 32),
                      pattern >> 5 & 31);
    return im_shuffle(im, c->arg[0], hd_int_imm(b, HD_OP_XOR, lane, pattern >> 10 & 31));
}

/* ---- Arithmetic ---- */

/* The angle is in whole turns. */
static scalar trigonometry(importer *im, const call *c)
{
    scalar x = c->arg[0];
    x = im_float(im, HD_OP_FSUB, x, im_float(im, HD_OP_RINT, x));
    return im_float(im, c->variant, im_float(im, HD_OP_FMUL, x, im_float_constant(x, 2 * M_PI)));
}

static scalar frexp_part(importer *im, const call *c)
{
    call part = *c;
    part.field = c->variant;
    return im_frexp(im, &part);
}

static scalar fraction(importer *im, const call *c)
{
    scalar x = c->arg[0], almost_one = im_float_constant(x, 1);
    almost_one.addend--;
    return im_minimum(im, HD_OP_FMIN, im_float(im, HD_OP_FSUB, x, im_float(im, HD_OP_FLOOR, x)),
                      almost_one);
}

/* With a NaN among them, the least. */
static scalar median(importer *im, const call *c)
{
    scalar low = im_float(im, HD_OP_FMIN, c->arg[0], c->arg[1]);
    scalar high = im_minimum(im, HD_OP_FMAX, c->arg[0], c->arg[1]);
    scalar middle = im_float(im, HD_OP_FMAX, low, im_float(im, HD_OP_FMIN, high, c->arg[2]));
    hd_ref any_nan = im_float_compare(im, HD_U, high, c->arg[2]);
    return im_select(im, any_nan, im_float(im, HD_OP_FMIN, low, c->arg[2]), middle);
}

static scalar bit_field(importer *im, const call *c)
{
    unsigned bits = c->result.bits;
    scalar first =
        im_resize(im, im_binary_imm(im, HD_OP_AND, c->arg[1], bits - 1), bits, WITH_ZEROS);
    scalar width =
        im_resize(im, im_binary_imm(im, HD_OP_AND, c->arg[2], bits - 1), bits, WITH_ZEROS);
    scalar spare = im_binary(im, HD_OP_SUB, im_constant(im, bits, bits), width);
    scalar top = im_binary(im, HD_OP_SHL, im_binary(im, c->variant, c->arg[0], first), spare);
    return im_select(im, im_compare_imm(im, HD_EQ, width, 0), width,
                     im_binary(im, c->variant, top, spare));
}

static scalar align_bytes(importer *im, const call *c)
{
    hd_ref count = hd_int_imm(&im->b, HD_OP_SHL, im_use(im, c->arg[2]), 3);
    return integer(32, hd_funnel(&im->b, im_use(im, c->arg[0]), im_use(im, c->arg[1]), count));
}

const intrinsic im_amdgcn_intrinsics[] = {
    {"amdgcn.workitem.id.x", im_sysval, HD_LOCAL_ID_X},
    {"amdgcn.workitem.id.y", im_sysval, HD_LOCAL_ID_Y},
    {"amdgcn.workitem.id.z", im_sysval, HD_LOCAL_ID_Z},
    {"amdgcn.workgroup.id.x", im_sysval, HD_GROUP_ID_X},
    {"amdgcn.workgroup.id.y", im_sysval, HD_GROUP_ID_Y},
    {"amdgcn.workgroup.id.z", im_sysval, HD_GROUP_ID_Z},
    {"amdgcn.implicitarg.ptr", launch_pointer, IMPLICIT_ARGS},
    {"amdgcn.dispatch.ptr", launch_pointer, DISPATCH_PACKET},
    {"amdgcn.kernarg.segment.ptr", launch_pointer, HD_PARAM},
    {"amdgcn.is.shared", im_points_into, HD_LOCAL},
    {"amdgcn.is.private", im_points_into, HD_PRIVATE},
    {"amdgcn.s.barrier", barrier},
    {"amdgcn.wave.barrier", im_wave_barrier},
    {"amdgcn.s.waitcnt", wait_for_memory},
    {"amdgcn.sched.*"},
    {"amdgcn.iglp.opt"},
    {"amdgcn.s.sleep"},
    {"amdgcn.s.nop"},
    {"amdgcn.s.setprio"},
    {"amdgcn.wavefrontsize", wave_size},
    {"amdgcn.ballot", ballot},
    {"amdgcn.inverse.ballot", inverse_ballot},
    {"amdgcn.icmp", compare_lanes},
    {"amdgcn.fcmp", compare_lanes},
    {"amdgcn.mbcnt.lo", count_below, 0},
    {"amdgcn.mbcnt.hi", count_below, 32},
    {"amdgcn.readfirstlane", read_first_lane},
    {"amdgcn.readlane", read_lane},
    {"amdgcn.writelane", write_lane},
    {"amdgcn.ds.bpermute", permute},
    {"amdgcn.ds.swizzle", swizzle},
    {"amdgcn.exp2", im_float_operation, HD_OP_EXP2},
    {"amdgcn.log", im_float_operation, HD_OP_LOG2},
    {"amdgcn.rcp", im_float_operation, HD_OP_RCP},
    {"amdgcn.rsq", im_float_operation, HD_OP_RSQ},
    {"amdgcn.sqrt", im_float_operation, HD_OP_FSQRT},
    {"amdgcn.sin", trigonometry, HD_OP_SIN},
    {"amdgcn.cos", trigonometry, HD_OP_COS},
    {"amdgcn.frexp.mant", frexp_part, 0},
    {"amdgcn.frexp.exp", frexp_part, 1},
    {"amdgcn.class", im_float_class},
    {"amdgcn.fract", fraction},
    {"amdgcn.fmed3", median},
    {"amdgcn.ubfe", bit_field, HD_OP_LSHR},
    {"amdgcn.sbfe", bit_field, HD_OP_ASHR},
    {"amdgcn.alignbyte", align_bytes},
    {"amdgcn.mul.u24", im_multiply_24, WITH_ZEROS},
    {"amdgcn.mul.i24", im_multiply_24, WITH_SIGN},
    {0},
};
