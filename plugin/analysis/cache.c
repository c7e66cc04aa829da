/* The cache behind every analysis. Each result has an arena of its own, which goes with it. */
#include "heddle/analysis.h"

void *hd_analysis(hd_func *f, unsigned which, hd_graph graph, hd_compute *compute)
{
    graph &= f->has_wave_graph;
    which <<= graph;
    struct hd_cached *cached = &f->analyses[__builtin_ctz(which)];
    if (!(f->valid_analyses & which)) {
        hd_arena_release(&cached->arena);
        cached->result = compute(f, graph, &cached->arena);
        f->valid_analyses |= which;
    }
    return cached->result;
}
