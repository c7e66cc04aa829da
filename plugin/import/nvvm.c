/* The nvptx64 dialect's intrinsics. */
#include "importer.h"

/* ---- The block ---- */

static scalar barrier(importer *im, const call *c)
{
    im_barrier(im, HD_SCOPE_GROUP);
    return c->result;
}

/* Counts in a word of local memory. The first barrier keeps one round from the next. */
static scalar reducing_barrier(importer *im, const call *c)
{
    scalar shape = {.kind = POINTER, .bits = 32, .declared = HD_LOCAL};
    uint32_t offset = im_reserve_local(im, 4, 4, "a barrier's count");
    memory_access at = {im_pointer(shape, HD_LOCAL, hd_none(), offset), 4, 0, HD_RELAXED,
                        HD_SCOPE_GROUP};
    scalar vote = c->variant == HD_OP_AND ? im_binary_imm(im, HD_OP_XOR, c->arg[1], 1) : c->arg[1];
    vote = im_resize(im, vote, 32, WITH_ZEROS);

    im_barrier(im, HD_SCOPE_GROUP);
    im_store_scalar(im, at, im_constant(im, 32, 0));
    im_barrier(im, HD_SCOPE_GROUP);
    im_atomic(im, at, LLVMAtomicRMWBinOpAdd, (value){&vote, 1});
    im_barrier(im, HD_SCOPE_GROUP);
    scalar count = im_load_scalar(im, at, vote);
    if (c->variant == HD_OP_ADD)
        return count;
    return integer(1, im_compare_imm(im, c->variant == HD_OP_AND ? HD_EQ : HD_NE, count, 0));
}

static scalar fence(importer *im, const call *c)
{
    im_fence(im, HD_SEQ_CST, c->variant);
    return c->result;
}

static scalar exit_thread(importer *im, const call *c)
{
    hd_construct flow = hd_begin_if(&im->b, hd_bool(true));
    hd_ret(&im->b);
    im->b.block = flow.rest;
    return c->result;
}

enum { COMPARE_AND_SWAP = -1 }; /* the other variants are LLVM's operations */

static scalar scoped_atomic(importer *im, const call *c)
{
    size_t length;
    bool in_block = strstr(LLVMGetValueName2(LLVMGetCalledValue(c->site), &length), ".cta");
    scalar x = c->arg[1];
    memory_access at = {c->arg[0], x.bits / 8, 0, HD_RELAXED,
                        in_block ? HD_SCOPE_GROUP : HD_SCOPE_SYSTEM};
    if (x.bits != 16 && x.bits != 32 && x.bits != 64)
        im_fail(im, "atomic operations on %u bits are not supported", x.bits);
    if (c->variant == COMPARE_AND_SWAP)
        return im_compare_exchange(im, at, x, c->arg[2]);
    return im_atomic(im, at, c->variant, (value){&x, 1}).at[0];
}

/* ---- The warp. A `mask` is the first argument, and names the lanes that take part. ---- */

static scalar warp_size(importer *im, const call *c)
{
    return im_constant(im, 32, 32);
}

static scalar lane_id(importer *im, const call *c)
{
    return integer(32, im_lane(im));
}

/* The variant is a condition between other lanes and this one. */
static scalar lane_mask(importer *im, const call *c)
{
    hd_builder *b = &im->b;
    bool inverted = c->variant & HD_GT;
    hd_cond cond = inverted ? hd_invert_cond(c->variant, HD_I32) : (hd_cond)c->variant;
    hd_ref mask = hd_int(b, HD_OP_SHL, hd_imm(cond == HD_LE ? 2 : 1), im_lane(im));
    mask = cond == HD_EQ ? mask : hd_int_imm(b, HD_OP_SUB, mask, 1);
    return integer(32, inverted ? hd_op(b, HD_OP_NOT, HD_I32, mask) : mask);
}

static scalar active_mask(importer *im, const call *c)
{
    return im_ballot(im, hd_bool(true));
}

static scalar masked_ballot(importer *im, const call *c, hd_ref condition)
{
    return im_binary(im, HD_OP_AND, im_ballot(im, condition), c->arg[0]);
}

enum { BALLOT, ANY, ALL, AGREE };

static scalar vote(importer *im, const call *c)
{
    scalar ayes = masked_ballot(im, c, im_use(im, c->arg[1]));
    if (c->variant == BALLOT)
        return ayes;
    if (c->variant == ANY)
        return integer(1, im_compare_imm(im, HD_NE, ayes, 0));
    hd_ref all = im_compare(im, HD_EQ, ayes, masked_ballot(im, c, hd_bool(true)));
    return integer(1, c->variant == ALL
                          ? all
                          : hd_logic(&im->b, HD_OP_OR, all, im_compare_imm(im, HD_EQ, ayes, 0)));
}

enum { INDEXED, UP, DOWN, BUTTERFLY };

/* (mask, value, lane or distance, segment mask << 8 | bound), as the PTX manual has it. */
static scalar shuffle(importer *im, const call *c)
{
    static const uint16_t steps[] = {[UP] = HD_OP_SUB, [DOWN] = HD_OP_ADD, [BUTTERFLY] = HD_OP_XOR};
    hd_builder *b = &im->b;
    hd_ref lane = im_lane(im), control = im_use(im, c->arg[3]);
    hd_ref segment = hd_bit_field(b, control, 8, 5, false),
           within = hd_int_imm(b, HD_OP_XOR, segment, 31);
    hd_ref first = hd_int(b, HD_OP_AND, lane, segment);
    hd_ref bound = hd_int(b, HD_OP_OR, first, hd_int(b, HD_OP_AND, control, within));
    hd_ref distance = im_use(im, c->arg[2]);

    hd_ref from = c->variant == INDEXED
                      ? hd_int(b, HD_OP_OR, first, hd_int(b, HD_OP_AND, distance, within))
                      : hd_int(b, steps[c->variant], lane, hd_int_imm(b, HD_OP_AND, distance, 31));
    hd_ref valid = hd_test(b, c->variant == UP ? HD_GE : HD_LE, from, bound);
    return c->field ? integer(1, valid)
                    : im_shuffle(im, c->arg[1], hd_choose(b, valid, from, lane));
}

enum { MATCH = HD_OP_CMP };

/* Every lane looks at every other's value: to find its equals, or to reduce with an opcode. */
static scalar visit_lanes(importer *im, const call *c, scalar x, scalar members, int64_t start)
{
    hd_builder *b = &im->b;
    members = im_binary(im, HD_OP_AND, members, im_ballot(im, hd_bool(true)));
    hd_construct loop = hd_begin_loop(b);
    hd_ref lane = hd_loop_value(&loop, hd_imm(0)), total = hd_loop_value(&loop, hd_imm(start));

    scalar other = im_shuffle(im, x, lane);
    hd_ref bit = hd_int(b, HD_OP_AND, hd_int(b, HD_OP_SHL, hd_imm(1), lane), im_use(im, members));
    hd_ref next = c->variant == MATCH
                      ? hd_int(b, HD_OP_OR, total,
                               hd_choose(b, im_compare(im, HD_EQ, other, x), bit, hd_imm(0)))
                      : hd_int(b, c->variant, total, im_use(im, other));
    next = hd_choose(b, hd_test_imm(b, HD_NE, bit, 0), next, total);
    hd_ref next_lane = hd_int_imm(b, HD_OP_ADD, lane, 1);
    hd_end_loop(b, &loop, hd_test_imm(b, HD_NE, next_lane, 32));
    hd_set_next(b->f, lane, next_lane);
    hd_set_next(b->f, total, next);
    return integer(32, next);
}

static scalar match_any(importer *im, const call *c)
{
    return visit_lanes(im, c, c->arg[1], c->arg[0], 0);
}

static scalar match_all(importer *im, const call *c)
{
    hd_ref all = im_compare(im, HD_EQ, match_any(im, c), masked_ballot(im, c, hd_bool(true)));
    return c->field ? integer(1, all) : im_select(im, all, c->arg[0], im_constant(im, 32, 0));
}

static scalar reduce_warp(importer *im, const call *c)
{
    int64_t start = c->variant == HD_OP_SMIN ? INT32_MAX
                    : c->variant == HD_OP_SMAX
                        ? INT32_MIN
                        : -(c->variant == HD_OP_UMIN || c->variant == HD_OP_AND);
    return visit_lanes(im, c, c->arg[0], c->arg[1], start);
}

/* ---- Arithmetic ---- */

static scalar with_denormals(importer *im, const call *c)
{
    return im_with_denormals(im, c->variant, c->arg[0]);
}

/* One that names its rounding is never fused or loosened, whatever flags the call has. */
static scalar rounded_operation(importer *im, const call *c)
{
    call exact = *c;
    exact.fast_math = 0;
    return im_float_operation(im, &exact);
}

static scalar reciprocal(importer *im, const call *c)
{
    return im_float(im, HD_OP_FDIV, im_float_constant(c->arg[0], 1), c->arg[0]);
}

static scalar reciprocal_root(importer *im, const call *c)
{
    scalar root = im_float(im, HD_OP_FSQRT, c->arg[0]);
    return im_float(im, HD_OP_FDIV, im_float_constant(root, 1), root);
}

static scalar loose_division(importer *im, const call *c)
{
    im->fast_math = c->variant;
    return im_float(im, HD_OP_FDIV, c->arg[0], c->arg[1]);
}

static scalar clamp_to_unit(importer *im, const call *c)
{
    scalar x = im_float(im, HD_OP_FMAX, c->arg[0], im_float_constant(c->arg[0], 0));
    return im_float(im, HD_OP_FMIN, x, im_float_constant(x, 1));
}

enum { UNSIGNED = 1 << 16 };

/* It saturates. A NaN gives zero, or only the top bit if either type has 64 bits. */
static scalar round_to_integer(importer *im, const call *c)
{
    scalar x = c->arg[0], whole = im_float(im, c->variant & ~UNSIGNED, x);
    scalar result =
        im_saturate(im, c->variant & UNSIGNED ? HD_OP_F2U : HD_OP_F2S, whole, c->result);
    if (x.bits < 64 && result.bits < 64)
        return result;
    scalar top_bit = im_constant(im, result.bits, (int64_t)((uint64_t)1 << (result.bits - 1)));
    return im_select(im, im_float_compare(im, HD_U, x, x), top_bit, result);
}

static scalar convert(importer *im, const call *c)
{
    return im_convert(im, c->variant, c->arg[0], c->result);
}

static scalar word_of_double(importer *im, const call *c)
{
    return integer(32, im_words(im, as_kind(c->arg[0], INTEGER), ANY_BITS)[c->variant]);
}

static scalar double_of_words(importer *im, const call *c)
{
    hd_ref words[] = {im_use(im, c->arg[0]), im_use(im, c->arg[1])};
    return as_kind(im_from_words(im, 64, words), FLOAT);
}

/* Each nibble of the selector picks one of eight bytes, or with its top bit that byte's sign. */
static scalar permute_bytes(importer *im, const call *c)
{
    hd_builder *b = &im->b;
    hd_ref low = im_use(im, c->arg[0]), high = im_use(im, c->arg[1]), result = hd_imm(0);
    for (unsigned i = 0; i < 4; i++) {
        hd_ref nibble = hd_int_imm(b, HD_OP_LSHR, im_use(im, c->arg[2]), 4 * i);
        hd_ref word =
            hd_choose(b, hd_test_imm(b, HD_NE, hd_int_imm(b, HD_OP_AND, nibble, 4), 0), high, low);
        hd_ref byte = hd_int(b, HD_OP_LSHR, word,
                             hd_int_imm(b, HD_OP_SHL, hd_int_imm(b, HD_OP_AND, nibble, 3), 3));
        byte = hd_choose(b, hd_test_imm(b, HD_NE, hd_int_imm(b, HD_OP_AND, nibble, 8), 0),
                         hd_bit_field(b, byte, 7, 1, true), byte);
        result = hd_int(b, HD_OP_OR, result,
                        hd_int_imm(b, HD_OP_SHL, hd_bit_field(b, byte, 0, 8, false), 8 * i));
    }
    return integer(32, result);
}

#define SREG(name, sysval)                                                                         \
    {"nvvm.read.ptx.sreg." name ".x", im_sysval, sysval##_X},                                      \
        {"nvvm.read.ptx.sreg." name ".y", im_sysval, sysval##_Y},                                  \
    {                                                                                              \
        "nvvm.read.ptx.sreg." name ".z", im_sysval, sysval##_Z                                     \
    }

#define ROUNDINGS(name, sign)                                                                      \
    {"nvvm." name ".rn*", round_to_integer, HD_OP_RINT | (sign)},                                  \
        {"nvvm." name ".rz*", round_to_integer, HD_OP_TRUNC | (sign)},                             \
        {"nvvm." name ".rm*", round_to_integer, HD_OP_FLOOR | (sign)},                             \
    {                                                                                              \
        "nvvm." name ".rp*", round_to_integer, HD_OP_CEIL | (sign)                                 \
    }

/* Keeping denormals is allowed where .ftz lets them go. */
#define FLOATS(name, ...)                                                                          \
    {"nvvm." name ".f", __VA_ARGS__}, {"nvvm." name ".ftz.f", __VA_ARGS__},                        \
    {                                                                                              \
        "nvvm." name ".d", __VA_ARGS__                                                             \
    }

const intrinsic im_nvvm_intrinsics[] = {
    SREG("tid", HD_LOCAL_ID),
    SREG("ntid", HD_GROUP_SIZE),
    SREG("ctaid", HD_GROUP_ID),
    SREG("nctaid", HD_NUM_GROUPS),
    {"nvvm.barrier.cta.sync.aligned.all", barrier},
    {"nvvm.barrier.cta.sync.all", barrier},
    {"nvvm.barrier.cta.red.popc.aligned.all", reducing_barrier, HD_OP_ADD},
    {"nvvm.barrier.cta.red.and.aligned.all", reducing_barrier, HD_OP_AND},
    {"nvvm.barrier.cta.red.or.aligned.all", reducing_barrier, HD_OP_OR},
    {"nvvm.membar.cta", fence, HD_SCOPE_GROUP},
    {"nvvm.membar.gl", fence, HD_SCOPE_DEVICE},
    {"nvvm.membar.sys", fence, HD_SCOPE_SYSTEM},
    {"nvvm.bar.warp.sync", im_wave_barrier},
    {"nvvm.atomic.add.gen.i.*", scoped_atomic, LLVMAtomicRMWBinOpAdd},
    {"nvvm.atomic.add.gen.f.*", scoped_atomic, LLVMAtomicRMWBinOpFAdd},
    {"nvvm.atomic.exch.gen.*", scoped_atomic, LLVMAtomicRMWBinOpXchg},
    {"nvvm.atomic.min.gen.*", scoped_atomic, LLVMAtomicRMWBinOpMin},
    {"nvvm.atomic.max.gen.*", scoped_atomic, LLVMAtomicRMWBinOpMax},
    {"nvvm.atomic.and.gen.*", scoped_atomic, LLVMAtomicRMWBinOpAnd},
    {"nvvm.atomic.or.gen.*", scoped_atomic, LLVMAtomicRMWBinOpOr},
    {"nvvm.atomic.xor.gen.*", scoped_atomic, LLVMAtomicRMWBinOpXor},
    {"nvvm.atomic.inc.gen.*", scoped_atomic, LLVMAtomicRMWBinOpUIncWrap},
    {"nvvm.atomic.dec.gen.*", scoped_atomic, LLVMAtomicRMWBinOpUDecWrap},
    {"nvvm.atomic.cas.gen.*", scoped_atomic, COMPARE_AND_SWAP},
    {"nvvm.exit", exit_thread},
    {"nvvm.nanosleep"},
    {"nvvm.isspacep.shared", im_points_into, HD_LOCAL},
    {"nvvm.isspacep.local", im_points_into, HD_PRIVATE},
    {"nvvm.isspacep.global", im_points_into, HD_GLOBAL},
    {"nvvm.read.ptx.sreg.warpsize", warp_size},
    {"nvvm.read.ptx.sreg.laneid", lane_id},
    {"nvvm.read.ptx.sreg.lanemask.eq", lane_mask, HD_EQ},
    {"nvvm.read.ptx.sreg.lanemask.lt", lane_mask, HD_LT},
    {"nvvm.read.ptx.sreg.lanemask.le", lane_mask, HD_LE},
    {"nvvm.read.ptx.sreg.lanemask.gt", lane_mask, HD_GT},
    {"nvvm.read.ptx.sreg.lanemask.ge", lane_mask, HD_GE},
    {"nvvm.activemask", active_mask},
    {"nvvm.vote.ballot.sync", vote, BALLOT},
    {"nvvm.vote.any.sync", vote, ANY},
    {"nvvm.vote.all.sync", vote, ALL},
    {"nvvm.vote.uni.sync", vote, AGREE},
    {"nvvm.shfl.sync.idx.*", shuffle, INDEXED},
    {"nvvm.shfl.sync.up.*", shuffle, UP},
    {"nvvm.shfl.sync.down.*", shuffle, DOWN},
    {"nvvm.shfl.sync.bfly.*", shuffle, BUTTERFLY},
    {"nvvm.match.any.sync.*", match_any, MATCH},
    {"nvvm.match.all.sync.*", match_all, MATCH},
    {"nvvm.redux.sync.add", reduce_warp, HD_OP_ADD},
    {"nvvm.redux.sync.min", reduce_warp, HD_OP_SMIN},
    {"nvvm.redux.sync.max", reduce_warp, HD_OP_SMAX},
    {"nvvm.redux.sync.umin", reduce_warp, HD_OP_UMIN},
    {"nvvm.redux.sync.umax", reduce_warp, HD_OP_UMAX},
    {"nvvm.redux.sync.and", reduce_warp, HD_OP_AND},
    {"nvvm.redux.sync.or", reduce_warp, HD_OP_OR},
    {"nvvm.redux.sync.xor", reduce_warp, HD_OP_XOR},
    {"nvvm.ex2.approx", with_denormals, HD_OP_EXP2},
    {"nvvm.ex2.approx.ftz", im_float_operation, HD_OP_EXP2},
    {"nvvm.lg2.approx.f", with_denormals, HD_OP_LOG2},
    {"nvvm.lg2.approx.ftz.f", im_float_operation, HD_OP_LOG2},
    {"nvvm.sqrt.approx.f", with_denormals, HD_OP_SQRT},
    {"nvvm.sqrt.approx.ftz.f", im_float_operation, HD_OP_SQRT},
    {"nvvm.rsqrt.approx.f", with_denormals, HD_OP_RSQ},
    {"nvvm.rsqrt.approx.d", reciprocal_root},
    {"nvvm.rsqrt.approx.ftz.*", im_float_operation, HD_OP_RSQ},
    {"nvvm.rcp.approx.ftz.*", im_float_operation, HD_OP_RCP},
    {"nvvm.sin.approx.*", im_float_operation, HD_OP_SIN},
    {"nvvm.cos.approx.*", im_float_operation, HD_OP_COS},
    {"nvvm.div.approx.*", loose_division, HD_AFN | HD_ARCP | HD_LOOSE},
    {"nvvm.div.full*", loose_division, HD_LOOSE},
    {"nvvm.sqrt.f", im_float_operation, HD_OP_FSQRT},
    {"nvvm.fabs", im_float_operation, HD_OP_FABS},
    {"nvvm.fabs.ftz", im_float_operation, HD_OP_FABS},
    FLOATS("add.rn", rounded_operation, HD_OP_FADD),
    FLOATS("mul.rn", rounded_operation, HD_OP_FMUL),
    FLOATS("fma.rn", rounded_operation, HD_OP_FMA),
    FLOATS("div.rn", rounded_operation, HD_OP_FDIV),
    FLOATS("sqrt.rn", rounded_operation, HD_OP_FSQRT),
    FLOATS("rcp.rn", reciprocal),
    FLOATS("fmin", im_float_operation, HD_OP_FMIN),
    FLOATS("fmax", im_float_operation, HD_OP_FMAX),
    FLOATS("floor", im_float_operation, HD_OP_FLOOR),
    FLOATS("ceil", im_float_operation, HD_OP_CEIL),
    FLOATS("trunc", im_float_operation, HD_OP_TRUNC),
    FLOATS("round", im_float_operation, HD_OP_RINT),
    FLOATS("saturate", clamp_to_unit),
    ROUNDINGS("f2i", 0),
    ROUNDINGS("d2i", 0),
    ROUNDINGS("f2ll", 0),
    ROUNDINGS("d2ll", 0),
    ROUNDINGS("f2ui", UNSIGNED),
    ROUNDINGS("d2ui", UNSIGNED),
    ROUNDINGS("f2ull", UNSIGNED),
    ROUNDINGS("d2ull", UNSIGNED),
    {"nvvm.i2f.rn", convert, HD_OP_S2F},
    {"nvvm.ui2f.rn", convert, HD_OP_U2F},
    {"nvvm.ll2f.rn", convert, HD_OP_S2F},
    {"nvvm.ull2f.rn", convert, HD_OP_U2F},
    {"nvvm.i2d.*", convert, HD_OP_S2F},
    {"nvvm.ui2d.*", convert, HD_OP_U2F},
    {"nvvm.ll2d.rn", convert, HD_OP_S2F},
    {"nvvm.ull2d.rn", convert, HD_OP_U2F},
    {"nvvm.d2f.rn*", convert, HD_OP_F2F},
    {"nvvm.d2i.lo", word_of_double, 0},
    {"nvvm.d2i.hi", word_of_double, 1},
    {"nvvm.lohi.i2d", double_of_words},
    {"nvvm.mulhi.u*", im_multiply_high, WITH_ZEROS},
    {"nvvm.mulhi.*", im_multiply_high, WITH_SIGN},
    {"nvvm.mul24.ui", im_multiply_24, WITH_ZEROS},
    {"nvvm.mul24.i", im_multiply_24, WITH_SIGN},
    {"nvvm.prmt", permute_bytes},
    {0},
};
