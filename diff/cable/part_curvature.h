/* The second derivatives of a straight part's two ends by the poses, contracted with a load on each. */
#ifndef TACTUS_DIFF_CABLE_PART_CURVATURE_H
#define TACTUS_DIFF_CABLE_PART_CURVATURE_H

#include "solvers/cable/path.h"

typedef struct loaded_part {
    int link;      /* At which the straight part arrives. */
    vec3 loads[2]; /* On its start and on its end. */
} loaded_part;

/*
 * Adds the Hessian of loads[0] . start + loads[1] . end to the leading n x n block of `hessian`, whose rows are
 * `stride` apart. `work` has room for n numbers. It fails only if a surface does, right beside the path.
 */
tac_status tac_cable_add_part_curvature(tac_cable_state *state, const loaded_part *part, double *work, double *hessian,
                                        size_t stride);

#endif
