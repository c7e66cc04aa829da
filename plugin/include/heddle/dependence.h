/* Which instructions of a block must stay in order, at any stage after selection. */
#ifndef HEDDLE_DEPENDENCE_H
#define HEDDLE_DEPENDENCE_H

#include "heddle/ir.h"

typedef enum hd_dependence_kind {
    HD_ON_RESULT,   /* reads what the earlier instruction wrote */
    HD_ON_REGISTER, /* overwrites what it read or wrote */
    HD_ON_MEMORY,
} hd_dependence_kind;

typedef struct hd_dependence {
    uint32_t on;      /* an earlier node of the same block */
    uint16_t latency; /* cycles from its issue to this one's */
    uint16_t kind;
    uint32_t of; /* the node that depends */
} hd_dependence;

typedef struct hd_dependence_node {
    hd_instr *I;
    uint32_t first_edge; /* its edges end where the next node's start */
    bool is_fixed;       /* nothing may pass it; no edges say so */
} hd_dependence_node;

typedef struct hd_dependences {
    hd_dependence_node *nodes; /* the instructions in layout order, and one more */
    hd_dependence *edges;
    uint32_t *first_node; /* by block, and one more */
} hd_dependences;

/* Linear in the operands. Each instruction's `position` becomes the number of its node. */
hd_dependences hd_find_dependences(hd_func *f, hd_arena *arena);

#define hd_foreach_dependence(graph, n, edge)                                                      \
    for (const hd_dependence *edge = (graph)->edges + (graph)->nodes[n].first_edge,                \
                             *edge##_end = (graph)->edges + (graph)->nodes[(n) + 1].first_edge;    \
         edge < edge##_end; edge++)

#endif
