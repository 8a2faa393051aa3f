#ifndef TACTUS_LIB_SHAPES_CONVEX_HULL_H
#define TACTUS_LIB_SHAPES_CONVEX_HULL_H

#include "lib/shapes/loops.h"

/* The surface of the convex hull of points, in arrays from `pool`. Refuses points that are not finite, or flat. */
tac_status tac_convex_hull(const vec3 *points, int count, memory_pool *pool, tac_loops *loops);

#endif
