/* Trees that grow at their leaves, in which any ancestor is found in logarithmic time. Each node
 * has a skew-binary jump pointer (Myers, "An Applicative Random-Access Stack", 1983). */
#ifndef HEDDLE_ANALYSIS_FOREST_H
#define HEDDLE_ANALYSIS_FOREST_H

#include <stdbool.h>
#include <stdint.h>

/* Ancestors have lower numbers, and a root is its own parent. A zeroed node 0 is a root. */
typedef struct node {
    uint32_t parent, jump, depth;
} node;

static inline void attach(node *forest, uint32_t child, uint32_t parent)
{
    if (child == parent) {
        forest[child] = (node){child, child, 0};
        return;
    }
    const node *up = &forest[parent], *far = &forest[up->jump];
    bool doubles = up->depth - far->depth == far->depth - forest[far->jump].depth;
    forest[child] = (node){parent, doubles ? far->jump : parent, up->depth + 1};
}

/* The last ancestor whose number is not below `floor`. */
static inline uint32_t climb(const node *forest, uint32_t n, uint32_t floor)
{
    while (forest[n].parent != n && forest[n].parent >= floor)
        n = forest[n].jump >= floor ? forest[n].jump : forest[n].parent;
    return n;
}

static inline uint32_t climb_to_depth(const node *forest, uint32_t n, uint32_t depth)
{
    while (forest[n].depth > depth)
        n = forest[forest[n].jump].depth >= depth ? forest[n].jump : forest[n].parent;
    return n;
}

/* The nearest common ancestor of two nodes of one tree. */
static inline uint32_t meet(const node *forest, uint32_t a, uint32_t b)
{
    a = climb_to_depth(forest, a, forest[b].depth);
    b = climb_to_depth(forest, b, forest[a].depth);
    while (a != b) {
        bool far = forest[a].jump != forest[b].jump;
        a = far ? forest[a].jump : forest[a].parent;
        b = far ? forest[b].jump : forest[b].parent;
    }
    return a;
}

#endif
