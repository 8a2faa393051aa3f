/* The memory of a shape with faces or edges: one block, with room for whatever its parameters can make of it. */
#ifndef TACTUS_LIB_SHAPES_STORE_H
#define TACTUS_LIB_SHAPES_STORE_H

#include "lib/shapes/half_spaces.h"
#include "lib/shapes/shape.h"

typedef struct tac_shape_store {
    tac_shape_kind kind;
    tac_loop_counts capacity;
    int row_count;          /* Of the half-spaces. */
    tac_half_spaces spaces; /* Polytope, polygon. */
    tac_loops unscaled;     /* Hull. */
    tac_loops surface;      /* What the parameters give, before it is tidied. */
    tac_linked_loops linked;
    tac_polyhedron polyhedron, merged; /* Their arrays. */
    tac_polygon polygon;
} tac_shape_store;

/* NULL if there is no memory. Free it with tac_release(). */
tac_shape_store *tac_shape_store_create(tac_shape_kind kind, tac_loop_counts capacity, int row_count);

/* Cells along an edge of the cube map for so many points. */
static inline int cube_map_resolution(int count)
{
    return count <= TAC_SCAN_LIMIT ? 1 : (int)smaller(sqrt(count / 2.0) + 1, 64);
}

#endif
