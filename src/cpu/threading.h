// The thread cap, and loops that spread over threads when they are long enough.
#ifndef PP_CPU_THREADING_H
#define PP_CPU_THREADING_H

#include "core/status.h"

// Elements in the smallest piece that a thread takes.
enum { PP_CHUNK = 16384 };

// The bytes that a thread moves in about 100 microseconds. Less work is not worth waking one for.
enum { PP_GRAIN_BYTES = 2 << 20 };

// A result of at least this size would not stay in the cache, and is written around it.
enum { PP_STREAMED_BYTES = 6 << 20 };

int pp_max_threads(void);

// Returns the cap before.
int pp_set_max_threads(int cap);

// The cap that "auto" stands for.
int pp_automatic_max_threads(void);

// Sets the cap from the text of PARPRIM_MAX_THREADS, which may be null.
pp_status pp_configure_threads(const char *setting, pp_error *error);

// For specs: while set, any job of more than one chunk uses threads. Returns the setting before.
bool pp_set_eager_threads(bool eager);

// The threads for `work` units, where `grain` units are worth one thread.
int pp_threads_for(int64_t work, int64_t grain);

typedef void (*pp_range_task)(void *context, int64_t begin, int64_t end);

// Covers [0, count) with ranges that begin at multiples of `unit`. Where the cuts fall depends on
// `threads`, so the results must not.
void pp_for_ranges(int threads, int64_t count, int64_t unit, pp_range_task task, void *context);

// The usual case of that: elements, cut at chunks.
void pp_for_elements(int64_t count, int64_t grain, pp_range_task task, void *context);

// Lowers `*first` to `index`, so that all threads agree on the first element at fault.
void pp_note_invalid(_Atomic int64_t *first, int64_t index);

#endif
