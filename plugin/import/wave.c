/* Cross-lane operations. Code that assumes fewer lanes than the target's waves have sees each wave
 * as several of its own; code that assumes more is refused. */
#include "importer.h"

unsigned im_assumed_lanes(importer *im)
{
    if (im->main.dialect == NVPTX)
        return 32;
    const char *features = im_string_attribute(im, im->kernel, "target-features");
    const char *chip = im_string_attribute(im, im->kernel, "target-cpu");
    if (strstr(features, "+wavefrontsize64"))
        return 64;
    if (strstr(features, "+wavefrontsize32") || strncmp(chip, "gfx1", strlen("gfx1")) == 0)
        return 32;
    if (strncmp(chip, "gfx", strlen("gfx")) == 0)
        return 64;
    return im->m->target ? HD_MIN(im->m->target->wave_size, 64) : 32;
}

static _Noreturn void refuse_wave_size(importer *im)
{
    const hd_target *target = im->m->target;
    im_fail(im, "the code assumes waves of %u lanes, and %s has %u%s", im_assumed_lanes(im),
            target->name, target->wave_size, target->wave64 ? " without --wave64" : "");
}

/* Whether an assumed wave is several of the target's. */
static bool spans_waves(importer *im)
{
    return im->m->target && im->m->target->wave_size < im_assumed_lanes(im);
}

/* Whether a wave holds several of the assumed ones. */
static bool is_divided(importer *im)
{
    const hd_target *target = im->m->target;
    if (spans_waves(im) || (target && target->wave_size > 64))
        refuse_wave_size(im);
    return target && target->wave_size > im_assumed_lanes(im);
}

hd_scope im_wave_scope(importer *im)
{
    return spans_waves(im) ? HD_SCOPE_GROUP : HD_SCOPE_WAVE;
}

/* Lanes of one wave need no more than a fence to meet. */
scalar im_wave_barrier(importer *im, const call *c)
{
    if (spans_waves(im))
        refuse_wave_size(im);
    im_fence(im, HD_SEQ_CST, HD_SCOPE_WAVE);
    return c->result;
}

hd_ref im_lane(importer *im)
{
    hd_ref lane = hd_read_sysval(&im->b, HD_LANE_ID);
    return is_divided(im) ? hd_int_imm(&im->b, HD_OP_AND, lane, 31) : lane;
}

static hd_ref first_lane(importer *im)
{
    return hd_int_imm(&im->b, HD_OP_AND, hd_read_sysval(&im->b, HD_LANE_ID), 32);
}

/* An i32 or an i64. */
scalar im_ballot(importer *im, hd_ref condition)
{
    hd_builder *b = &im->b;
    if (is_divided(im)) {
        hd_ref halves[2];
        hd_split(b, hd_op(b, HD_OP_BALLOT, HD_I64, condition), halves);
        return integer(
            32, hd_select(b, hd_test_imm(b, HD_EQ, first_lane(im), 0), halves[0], halves[1]));
    }
    bool is_long = im_assumed_lanes(im) > 32;
    return integer(is_long ? 64 : 32, hd_op(b, HD_OP_BALLOT, is_long ? HD_I64 : HD_I32, condition));
}

/* Without a lane, from the first active one. */
static scalar exchange(importer *im, scalar x, hd_ref lane)
{
    const hd_ref *words = im_words(im, im_to_bits(im, x), ANY_BITS);
    hd_ref *out = hd_new(&im->scratch, hd_ref, word_count(x.bits));
    for (unsigned i = 0; i < word_count(x.bits); i++)
        out[i] = lane.kind == HD_NONE ? hd_op(&im->b, HD_OP_READ_FIRST, HD_I32, words[i])
                                      : hd_op(&im->b, HD_OP_SHUFFLE, HD_I32, words[i], lane);
    x.known = 0;
    return im_from_bits(im, im_from_words(im, x.bits, out), x);
}

scalar im_shuffle(importer *im, scalar x, hd_ref lane)
{
    if (is_divided(im))
        lane = hd_int(&im->b, HD_OP_OR, hd_int_imm(&im->b, HD_OP_AND, lane, 31), first_lane(im));
    return exchange(im, x, lane);
}

scalar im_read_first(importer *im, scalar x)
{
    if (!is_divided(im))
        return exchange(im, x, hd_none());
    return im_shuffle(im, x,
                      im_use(im, im_count_bits(im, HD_OP_CTTZ, im_ballot(im, hd_bool(true)))));
}
