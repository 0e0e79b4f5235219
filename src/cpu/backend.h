// The CPU's backend. Its drivers cut work into ranges for threads, and hand those to kernels.
// device/backend.h says what each function does.
#ifndef PP_CPU_BACKEND_H
#define PP_CPU_BACKEND_H

#include "device/backend.h"

extern const pp_backend pp_cpu_backend;

// The type of the function that a member of the backend points to.
#define PP_DRIVER(member) __typeof__(*pp_cpu_backend.member)

PP_DRIVER(copy) pp_cpu_copy;
PP_DRIVER(convert) pp_cpu_convert;
PP_DRIVER(fill) pp_cpu_fill;
PP_DRIVER(range) pp_cpu_range;
PP_DRIVER(random) pp_cpu_random;
PP_DRIVER(check_offsets) pp_cpu_check_offsets;
PP_DRIVER(trapezoid_totals) pp_cpu_trapezoid_totals;
PP_DRIVER(trapezoid_pairs) pp_cpu_trapezoid_pairs;
PP_DRIVER(unravel) pp_cpu_unravel;
PP_DRIVER(ravel) pp_cpu_ravel;
PP_DRIVER(shuffle) pp_cpu_shuffle;
PP_DRIVER(vote) pp_cpu_vote;
PP_DRIVER(set_insert) pp_cpu_set_insert;
PP_DRIVER(set_probe) pp_cpu_set_probe;
PP_DRIVER(linear_search) pp_cpu_linear_search;

PP_DRIVER(select->mark) pp_cpu_mark;
PP_DRIVER(select->marked_values) pp_cpu_marked_values;
PP_DRIVER(select->marked_positions) pp_cpu_marked_positions;
PP_DRIVER(select->marked_distances) pp_cpu_marked_distances;
PP_DRIVER(select->check_positions) pp_cpu_check_positions;
PP_DRIVER(select->gather) pp_cpu_gather;
PP_DRIVER(select->scatter) pp_cpu_scatter;
PP_DRIVER(select->column) pp_cpu_column;
PP_DRIVER(select->expand) pp_cpu_expand;
PP_DRIVER(select->searchsorted) pp_cpu_searchsorted;
PP_DRIVER(select->finite_extremes) pp_cpu_finite_extremes;
PP_DRIVER(select->histogram) pp_cpu_histogram;

PP_DRIVER(sort->sort) pp_cpu_sort;
PP_DRIVER(sort->argsort) pp_cpu_argsort;
PP_DRIVER(sort->shorten_segments) pp_cpu_shorten_segments;
PP_DRIVER(sort->topk) pp_cpu_topk;

PP_DRIVER(reduce->reduce) pp_cpu_reduce;
PP_DRIVER(reduce->locate) pp_cpu_locate;
PP_DRIVER(reduce->scan) pp_cpu_scan;
PP_DRIVER(reduce->transform) pp_cpu_transform;
PP_DRIVER(reduce->where) pp_cpu_where;

PP_DRIVER(rank->check_range) pp_cpu_check_range;
PP_DRIVER(rank->measure) pp_cpu_rank_measure;
PP_DRIVER(rank->weigh) pp_cpu_rank_weigh;
PP_DRIVER(rank->gradients) pp_cpu_rank_gradients;

PP_DRIVER(embedding->quantise) pp_cpu_quantise;
PP_DRIVER(embedding->repack) pp_cpu_repack;
PP_DRIVER(embedding->check_bags) pp_cpu_check_bags;
PP_DRIVER(embedding->lookup) pp_cpu_embedding_lookup;
PP_DRIVER(embedding->gather) pp_cpu_embedding_gather;
PP_DRIVER(embedding->dot) pp_cpu_embedding_dot;

#endif
