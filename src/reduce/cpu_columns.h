// Reductions down the columns of a table.
#ifndef PP_REDUCE_CPU_COLUMNS_H
#define PP_REDUCE_CPU_COLUMNS_H

#include "reduce/cpu_folding.h"

// The job's `out` has an element for each column.
pp_status pp_fold_columns(pp_folding *job, pp_error *error);

#endif
