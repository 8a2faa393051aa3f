/* The convex hull of points, by Qhull. */
#ifndef TACTUS_LIB_SHAPES_QHULL_H
#define TACTUS_LIB_SHAPES_QHULL_H

#include "lib/shapes/store.h"

/* Makes a hull's store, with the hull of the finite points in its unscaled loops. */
tac_status tac_qhull_store(const vec3 *points, int count, tac_shape_store **store);

#endif
