/* The fixed-size interior-point method behind tac_proximity_interior(). */
#ifndef TACTUS_SOLVERS_PROXIMITY_INTERIOR_H
#define TACTUS_SOLVERS_PROXIMITY_INTERIOR_H

#include "lib/instruction_set.h"
#include "solvers/proximity/methods.h"

/* As tac_proximity_interior(), but sets no message. Without the finish, the iterations alone must prove the answer. */
typedef tac_status interior_function(const placed_pair *pair, const tac_proximity_options *options, bool may_finish,
                                     proximity_solution *solution);

TAC_DECLARE_KERNEL(interior_function, tac_interior_iterate);

#endif
