// Mappings for large blocks. They are parprim's own, so that asking for huge pages leaves the
// host's heap alone. Some are kept when they are given back, as fresh pages cost a fault and a
// clearing.
#ifndef PP_CORE_PAGES_H
#define PP_CORE_PAGES_H

#include "core/common.h"

// Null if memory has run out. The contents are arbitrary.
void *pp_take_pages(size_t bytes);

// `bytes` is as it was when they were taken.
void pp_give_back_pages(void *start, size_t bytes);

// Returns the kept pages to the system. False if there were none.
bool pp_drop_spare_pages(void);

#endif
