/* Two spheres, which need no search: the line of their centres is the normal, and both bounds on alpha meet there. */
#ifndef TACTUS_SOLVERS_PROXIMITY_BALLS_H
#define TACTUS_SOLVERS_PROXIMITY_BALLS_H

#include "solvers/proximity/pair.h"

/* A log shows the search's steps, so it gets the search. */
TAC_INLINE bool are_plain_balls(const placed_pair *pair, const tac_proximity_options *options)
{
    return pair->sides[0].shape->kind == TAC_SHAPE_SPHERE && pair->sides[1].shape->kind == TAC_SHAPE_SPHERE &&
           !options->log;
}

TAC_INLINE void solve_balls(const placed_pair *pair, proximity_solution *solution)
{
    const double radii[2] = {pair->sides[0].shape->radius, pair->sides[1].shape->radius};
    solution->normal = pair->direction;
    solution->scale = 1 / (radii[0] + radii[1]);
    for (int k = 0; k < 2; ++k) {
        solution->features[k] = (shape_feature){FEATURE_VERTEX, NO_SIGNS};
        solution->points[k] = vec3_scale(k ? -radii[k] : radii[k], pair->direction);
    }
    solution->steps += 1;
    solution->unique = true;
}

#endif
