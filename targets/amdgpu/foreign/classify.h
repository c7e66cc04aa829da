/* What the files share that tell an instruction's footprint from its text. */
#ifndef HEDDLE_AMDGPU_CLASSIFY_H
#define HEDDLE_AMDGPU_CLASSIFY_H

#include "statement.h"

typedef struct classifier {
    const hd_func *f;
    hd_instr *I;
    foreign_instr *known;
    hd_footprint *fp;
    statement s;
} classifier;

static inline bool is_on(const classifier *c, uint32_t chips)
{
    return hd_amd_is_on(c->f, chips);
}

static inline void add_if(classifier *c, bool holds, uint64_t classes)
{
    c->fp->classes |= holds ? classes : 0;
}

/* The same number for the same text. */
static inline int32_t number_of(const classifier *c, const char *text, size_t length)
{
    foreign_file *file = hd_amd_file_of(c->f);
    uint32_t *number = hd_name_slot(&file->m->arena, &file->numbers, text, length);
    return (int32_t)(*number = *number ? *number : file->numbers.count);
}

/* The registers of the first `num_results` operands are written, and the others read. */
static inline void touch_operands(classifier *c, unsigned num_results)
{
    for (unsigned i = 0; i < c->s.num_registers; i++) {
        hd_span span = c->s.registers[i];
        span.writes = span.operand < num_results;
        hd_touch(c->fp, span);
    }
}

static inline void also_read(classifier *c, unsigned operand, unsigned roles)
{
    for (unsigned i = 0; i < c->s.num_registers; i++)
        if (c->s.registers[i].operand == operand)
            hd_touch(c->fp,
                     (hd_span){c->s.registers[i].first, c->s.registers[i].count, .roles = roles});
}

/* The register of an operand, or a spare one that nothing reads. */
static inline hd_span *operand(classifier *c, unsigned number, hd_span *spare)
{
    for (unsigned i = 0; i < c->s.num_registers; i++)
        if (c->s.registers[i].operand == number)
            return &c->s.registers[i];
    *spare = (hd_span){0};
    return spare;
}

#define OPERAND(c, number) operand(c, number, &(hd_span){0})

static inline void touch_mask(classifier *c, unsigned first, bool writes, unsigned roles)
{
    hd_touch(c->fp, (hd_span){first, hd_amd_mask_size(c->f), writes, .roles = roles});
}

/* `slow_on` is the chips on which this instruction is slow to see a new M0. */
static inline void read_m0(classifier *c, uint32_t slow_on)
{
    hd_touch(c->fp, (hd_span){AMD_M0, 1, .roles = is_on(c, slow_on) ? AMD_AS_M0 : 0});
}

/* A count past the counter's largest is no wait. */
static inline void set_wait(classifier *c, unsigned counter, long count)
{
    if (count <= hd_amd_file_of(c->f)->counters[counter].max)
        c->fp->waits.count[counter] = count;
}

void hd_amd_classify_scalar(classifier *c);
void hd_amd_classify_vector(classifier *c);

#endif
