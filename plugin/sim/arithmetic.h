/* The arithmetic of generic operations, for one lane and for a whole wave. */
#ifndef HEDDLE_SIM_ARITHMETIC_H
#define HEDDLE_SIM_ARITHMETIC_H

#include "heddle/sim.h"

/* A row is one word in each lane. It is worked on a vector at a time. */
enum { HD_VECTOR_LANES = 8 };
typedef uint32_t hd_vector __attribute__((vector_size(4 * HD_VECTOR_LANES), aligned(4), may_alias));

enum { HD_SOURCE_ROWS = 6 };

/* Operands are the numbers of rows: a low and a high one for the
 * result and for each of three sources. Lanes whose word in `mask` is zero keep their result. */
typedef void hd_row_kernel(uint32_t *rows, size_t lanes, const uint32_t *dst, const uint32_t *src,
                           uint32_t mask);

typedef struct hd_arithmetic {
    uint64_t (*one)(uint64_t a, uint64_t b, uint64_t c);
    hd_row_kernel *rows[2]; /* for any processor, and for one with wide vectors */
} hd_arithmetic;

/* Operations that no instruction has. */
enum {
    HD_OP_UCMP = HD_OP_TARGET, /* `cmp` takes its condition as a third source */
    HD_OP_FLUSH,               /* a denormal becomes a zero of its sign */
    HD_OP_UNFUSED,             /* a * b + c */
    HD_OP_UNFUSED_FLUSHING,    /* the same, with the product flushed */
    HD_OP_MASK_BIT,            /* bit b of the two words a */
    HD_OP_FIRST_LIFTED,
};

/* Null if there is no such operation. `from` is HD_UNTYPED for all but conversions. */
const hd_arithmetic *hd_find_arithmetic(unsigned op, hd_type type, hd_type from);

/* How an instruction is computed: each null step is skipped. */
typedef struct hd_recipe {
    const hd_arithmetic *sources[3], *operation, *result;
} hd_recipe;

/* `flushes` asks for f32 denormals to be flushed even where the target can keep them. */
hd_recipe hd_find_recipe(const hd_target *target, const hd_instr *I, bool flushes);

/* Code with this attribute may run only where the function says so. */
#ifdef __x86_64__
#define HD_WIDE_VECTORS __attribute__((target("avx2,fma")))
#else
#define HD_WIDE_VECTORS
#endif

bool hd_has_wide_vectors(void);

#endif
