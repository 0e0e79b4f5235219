// The functions of pp_backend, which has their contracts. Each is in its family's file.
#pragma once

#include <type_traits>

#include "device/backend.h"

// Declares a function with the name and the signature of a table's member.
#define PP_IMPLEMENTS(table, member) std::remove_pointer_t<decltype(table::member)> member

namespace parprim {

PP_IMPLEMENTS(pp_backend, allocate);
PP_IMPLEMENTS(pp_backend, release);
PP_IMPLEMENTS(pp_backend, copy);
PP_IMPLEMENTS(pp_backend, convert);
PP_IMPLEMENTS(pp_backend, fill);
PP_IMPLEMENTS(pp_backend, range);
PP_IMPLEMENTS(pp_backend, random);
PP_IMPLEMENTS(pp_backend, check_offsets);
PP_IMPLEMENTS(pp_backend, trapezoid_totals);
PP_IMPLEMENTS(pp_backend, trapezoid_pairs);
PP_IMPLEMENTS(pp_backend, unravel);
PP_IMPLEMENTS(pp_backend, ravel);
PP_IMPLEMENTS(pp_backend, shuffle);
PP_IMPLEMENTS(pp_backend, vote);
PP_IMPLEMENTS(pp_backend, set_insert);
PP_IMPLEMENTS(pp_backend, set_probe);
PP_IMPLEMENTS(pp_backend, linear_search);

extern const pp_select_backend select_backend;
extern const pp_sort_backend sort_backend;
PP_IMPLEMENTS(pp_reduce_backend, reduce);
PP_IMPLEMENTS(pp_reduce_backend, locate);
PP_IMPLEMENTS(pp_reduce_backend, scan);
PP_IMPLEMENTS(pp_reduce_backend, transform);
PP_IMPLEMENTS(pp_reduce_backend, where);
extern const pp_rank_backend rank_backend;
extern const pp_embedding_backend embedding_backend;

} // namespace parprim
