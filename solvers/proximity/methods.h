/* The methods that answer a proximity query, and the checks that come before them. */
#ifndef TACTUS_SOLVERS_PROXIMITY_METHODS_H
#define TACTUS_SOLVERS_PROXIMITY_METHODS_H

#include "lib/status.h"
#include "solvers/proximity/pair.h"

/* Checks the options, or points them at the defaults if they are NULL. */
tac_status tac_require_proximity_options(const tac_proximity_options **options);

/* Checks two shapes and their poses, and places them. */
TAC_INLINE tac_status require_pair(const tac_shape *a, const tac_pose *pose_a, const tac_shape *b,
                                   const tac_pose *pose_b, placed_pair *pair)
{
    TAC_REQUIRE_POINTER(a);
    TAC_REQUIRE_POINTER(b);
    TAC_TRY(require_pose(pose_a, "pose_a"));
    TAC_TRY(require_pose(pose_b, "pose_b"));
    place_shape(a, pose_a, &pair->sides[0]);
    place_shape(b, pose_b, &pair->sides[1]);
    join_pair(pair);
    if (TAC_UNLIKELY(!(pair->distance <= 1e100)))
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the centres must be within 1e100 m, not %g apart", pair->distance);
    return TAC_OK;
}

/*
 * The Newton finish, from a rough normal of any length. If it proves an answer it writes all of the solution except
 * `iterations`, and returns true. It always adds to `steps`, and otherwise leaves the solution alone.
 */
bool tac_proximity_finish(const placed_pair *pair, vec3 normal, const tac_proximity_options *options,
                          proximity_solution *solution);

/*
 * The interior-point method. It sets `iterations` and adds to `steps`. Where the finish does not succeed it writes the
 * rest of the solution itself, with unknown features and `unique` false: proven by a feasible point and
 * pair_lower_bound() for TAC_OK, or else its best iterate, with the lower bound as the scale.
 */
tac_status tac_proximity_interior(const placed_pair *pair, const tac_proximity_options *options,
                                  proximity_solution *solution);

/* Every exact method in turn, as the options allow, for checked input. The cache may be NULL. */
tac_status tac_proximity_solve(const placed_pair *pair, const tac_proximity_options *options,
                               tac_proximity_cache *cache, proximity_solution *solution);

/* The whole answer for options->smoothing > 0. */
tac_status tac_proximity_smooth(const placed_pair *pair, const tac_proximity_options *options,
                                tac_proximity_result *result);

#endif
