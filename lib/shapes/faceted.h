/* What boxes, polytopes, hulls and polygons share: from a surface of loops to the arrays that kernels read. */
#ifndef TACTUS_LIB_SHAPES_FACETED_H
#define TACTUS_LIB_SHAPES_FACETED_H

#include "lib/shapes/kinds.h"
#include "lib/shapes/store.h"

/* Fills a polyhedron's arrays from linked loops, with `centre` as the origin. */
void tac_polyhedron_fill(tac_polyhedron *polyhedron, const tac_linked_loops *linked, vec3 centre);

/*
 * Checks that the store's surface is a solid, leaves it tidied in the store's linked loops, and chooses the shape's
 * centre. `thickness` gets a length near the least width.
 */
tac_status tac_faceted_settle(tac_shape *shape, const char *name, double *thickness);

/* Builds a polytope or a hull from the store's surface. */
tac_status tac_faceted_build(tac_shape *shape, const char *name);

/* Sets the radii and the conic form from the shape's polyhedron. */
void tac_faceted_finish(tac_shape *shape);

shape_moments tac_faceted_moments(const tac_shape *shape);
void tac_faceted_triangulate(const tac_shape *shape, triangle_sink *sink);

/* Makes a polytope or, given a radius, a polygon. */
tac_status tac_faceted_from_rows(tac_shape_kind kind, const double *A, const double *b, int row_count,
                                 const double *radius, tac_shape **shape);

/* Gives the store's half-spaces the rows of parameters laid out as A (rows x columns), then b. */
tac_status tac_faceted_set_rows(const tac_shape *shape, const double *parameters, int columns, int rows);

/*
 * For row `source` of A and b, scaled to a unit normal n and an offset d from the centre: adds the gradient of
 * weight d - lever . n, that scale held still. With lever = weight y it is the plane's outward motion at y.
 */
void tac_faceted_add_plane_gradient(const tac_shape *shape, int columns, int source, double weight, vec3 lever,
                                    double *gradient);

#endif
