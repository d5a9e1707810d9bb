/* Where a producer records no grid, the free symbols grid_x, grid_y and grid_z stand for it. */
#ifndef TC_MODEL_GRID_H
#define TC_MODEL_GRID_H

#include "model/entry.h"

enum { GRID_AXES = 3 };

extern const char *const grid_symbols[GRID_AXES];

/*
 * Puts a grid, one to three expressions over the entry's other symbols, in their place: in the
 * entry's signature, and in a copy of `*launch`. An axis that is left out is 1.
 */
tc_status grid_substitute(tc_entry *entry, const char *grid_text, const char **launch,
                          int *axis_count);

#endif
