/* What the encoder and the decoder both know of an instruction's 128 bits. */
#ifndef HEDDLE_NVIDIA_WORD_H
#define HEDDLE_NVIDIA_WORD_H

#include "nvidia.h"

typedef unsigned __int128 word;

enum { FORM_AT = 9, UNIFORM_BIT = 91, CONTROL_AT = 105 };

/* What bits 32-63 hold, if not a per-lane register, and which source that is. */
typedef struct form {
    uint8_t kind;
    bool last;
} form;

enum { PLAIN_FORM = 1 };
static const form forms[8] = {
    [2] = {HD_IMM, true},   [3] = {HD_SLOT, true}, [4] = {HD_IMM, false},
    [5] = {HD_SLOT, false}, [6] = {HD_REG, false}, [7] = {HD_REG, true},
};

static inline bool is_last_source(char letter)
{
    return letter != 'b' && letter != 'B';
}

/* Where a source lies under a form: the odd one out takes bits 32-63, and a register that it
 * displaces goes to 64. */
static inline hd_nv_place place_in_form(char letter, form form)
{
    hd_nv_place place = *hd_nv_place_of(letter);
    if (!place.flexible || !form.kind)
        return place;
    if (is_last_source(letter) != form.last)
        return *hd_nv_place_of('c');
    place = *hd_nv_place_of(form.kind == HD_IMM ? 'z' : form.kind == HD_REG ? 'i' : 'k');
    if (form.kind != HD_IMM) {
        place.neg = hd_nv_place_of('b')->neg;
        place.abs = hd_nv_place_of('b')->abs;
    }
    return place;
}

/* The hardware numbers scoreboards from 0, and has 7 for none. The steps are modulo 8. */
enum { TO_HARDWARE = 7, FROM_HARDWARE = 1 };

static inline uint32_t renumber_scoreboards(uint32_t control, unsigned step)
{
    for (unsigned at = NV_WRITE; at <= NV_READ; at += 3)
        control = (control & ~(7U << at)) | ((control >> at) + step) % 8 << at;
    return control;
}

#endif
