/*
 * Walking over the features of a polytope, a hull or the core of a polygon, in the shape's centred frame.
 *
 * A feature's index is that of its vertex, edge or face. A polygon has two faces: 0 looks along z and 1 against it.
 * The normals that a feature supports form a cone, and beyond each wall of that cone lies a feature of the next kind.
 */
#ifndef TACTUS_SOLVERS_PROXIMITY_FACETS_H
#define TACTUS_SOLVERS_PROXIMITY_FACETS_H

#include "solvers/proximity/pair.h"

#include <float.h>

typedef struct facet_geometry {
    vec3 corner;  /* The vertex, the middle of the edge, or a point of the face's plane. */
    vec3 along;   /* The edge's direction or the face's normal; unit. */
    double reach; /* Half the edge's length. */
} facet_geometry;

/* The first wall that a normal meets on its way from `from` to `to`. */
typedef struct facet_wall {
    double fraction; /* Of the way; above 1 if there is none. */
    double highest;  /* How far past any wall the way ends, as a length; negative inside the cone. */
    shape_feature beyond;
} facet_wall;

/* polyhedron_support(), out of line: it is long, and a search calls it once. */
int tac_solid_farthest(const tac_polyhedron *solid, vec3 direction);

/* Whether a point is within `error` of being inside a polytope, and of being the farthest along a unit normal. */
bool tac_solid_confirms(const tac_polyhedron *solid, vec3 normal, vec3 point, double error);

TAC_INLINE int facet_count(const tac_shape *shape, bool is_polygon, int kind)
{
    const tac_polyhedron *solid = &shape->polyhedron;
    if (is_polygon)
        return kind == FEATURE_FACE ? 2 : shape->polygon.count;
    return kind == FEATURE_VERTEX ? solid->vertex_count : kind == FEATURE_EDGE ? solid->edge_count : solid->face_count;
}

TAC_INLINE int polygon_next(const tac_polygon *polygon, int index)
{
    return index + 1 == polygon->count ? 0 : index + 1;
}

TAC_INLINE shape_feature facet_farthest(const tac_shape *shape, bool is_polygon, vec3 direction)
{
    return (shape_feature){FEATURE_VERTEX,
                           is_polygon ? farthest_by_scan(shape->polygon.vertices, shape->polygon.count, direction)
                                      : tac_solid_farthest(&shape->polyhedron, direction)};
}

TAC_INLINE facet_geometry polygon_facet_geometry(const tac_polygon *polygon, shape_feature feature)
{
    if (feature.kind == FEATURE_VERTEX)
        return (facet_geometry){.corner = polygon->vertices[feature.index]};
    if (feature.kind == FEATURE_FACE)
        return (facet_geometry){.along = {0, 0, 1 - 2 * feature.index}};
    const vec3 normal = polygon->normals[feature.index], along = {-normal.y, normal.x, 0};
    const double reach = 0.5 * polygon->lengths[feature.index];
    return (facet_geometry){vec3_add_scaled(polygon->vertices[feature.index], reach, along), along, reach};
}

TAC_INLINE facet_geometry solid_facet_geometry(const tac_polyhedron *solid, shape_feature feature)
{
    if (feature.kind == FEATURE_VERTEX)
        return (facet_geometry){.corner = solid->vertices[feature.index]};
    if (feature.kind == FEATURE_FACE) {
        const vec3 normal = solid->normals[feature.index];
        return (facet_geometry){.corner = vec3_scale(solid->offsets[feature.index], normal), .along = normal};
    }
    const tac_edge *edge = &solid->edges[feature.index];
    const double reach = 0.5 * edge->length;
    return (facet_geometry){vec3_add_scaled(solid->vertices[edge->vertices[0]], reach, edge->direction),
                            edge->direction, reach};
}

TAC_INLINE facet_geometry facet_geometry_of(const tac_shape *shape, bool is_polygon, shape_feature feature)
{
    return is_polygon ? polygon_facet_geometry(&shape->polygon, feature)
                      : solid_facet_geometry(&shape->polyhedron, feature);
}

/* The vertex at the far or the near end of an edge. */
TAC_INLINE shape_feature facet_edge_end(const tac_shape *shape, bool is_polygon, int edge, bool far)
{
    if (is_polygon)
        return (shape_feature){FEATURE_VERTEX, far ? polygon_next(&shape->polygon, edge) : edge};
    return (shape_feature){FEATURE_VERTEX, shape->polyhedron.edges[edge].vertices[far]};
}

/* The edge of a face that a point of its plane is farthest outside, and by what length: negative inside. */
TAC_INLINE shape_feature facet_face_exit(const tac_shape *shape, bool is_polygon, int face, vec3 point, double *excess)
{
    if (is_polygon) {
        const int edge = farthest_by_scan(shape->polygon.rows, shape->polygon.count, point);
        *excess = vec3_dot(shape->polygon.normals[edge], point) - shape->polygon.offsets[edge];
        return (shape_feature){FEATURE_EDGE, edge};
    }
    const tac_polyhedron *solid = &shape->polyhedron;
    int worst = solid->face_start[face];
    double highest = -DBL_MAX;
    for (int corner = worst; corner < solid->face_start[face + 1]; ++corner) {
        const tac_edge *edge = &solid->edges[solid->corner_edges[corner]];
        const vec3 arm = vec3_sub(point, solid->vertices[solid->corner_vertices[corner]]);
        const double leftwards = vec3_dot(edge->direction, vec3_cross(arm, solid->normals[face]));
        const double height = edge->faces[0] == face ? -leftwards : leftwards;
        worst = height > highest ? corner : worst;
        highest = larger(height, highest);
    }
    *excess = highest;
    return (shape_feature){FEATURE_EDGE, solid->corner_edges[worst]};
}

/* The wall that keeps normal . outward <= 0. Ending within `slack` past it does not count. */
TAC_INLINE void meet_wall(facet_wall *first, vec3 outward, vec3 from, vec3 to, double slack, int beyond)
{
    const double past = vec3_dot(outward, to);
    first->highest = larger(past, first->highest);
    if (!(past > slack))
        return;
    const double room = larger(-vec3_dot(outward, from), 0), fraction = room / (room + past);
    first->beyond.index = fraction < first->fraction ? beyond : first->beyond.index;
    first->fraction = smaller(fraction, first->fraction);
}

TAC_INLINE facet_wall polygon_wall(const tac_polygon *polygon, shape_feature feature, vec3 from, vec3 to, double slack)
{
    facet_wall first = {2, -DBL_MAX, {feature.kind + 1, 0}};
    const int here = feature.index;
    if (feature.kind == FEATURE_VERTEX) {
        const int before = here ? here - 1 : polygon->count - 1;
        const vec3 vertex = polygon->vertices[here];
        meet_wall(&first, vec3_sub(polygon->vertices[before], vertex), from, to, slack, before);
        meet_wall(&first, vec3_sub(polygon->vertices[polygon_next(polygon, here)], vertex), from, to, slack, here);
    } else {
        meet_wall(&first, vec3_scale(-polygon->offsets[here], polygon->normals[here]), from, to, slack, 0);
        first.beyond.index = from.z + first.fraction * (to.z - from.z) < 0;
    }
    return first;
}

/* Every edge and face counts as spanning the shape, since a tiny one can hide a long one behind it. */
TAC_INLINE facet_wall solid_wall(const tac_shape *shape, shape_feature feature, vec3 from, vec3 to, double slack)
{
    const tac_polyhedron *solid = &shape->polyhedron;
    const double span = 2 * shape->outer_radius;
    facet_wall first = {2, -DBL_MAX, {feature.kind + 1, 0}};
    if (feature.kind == FEATURE_VERTEX) {
        for (int spoke = solid->vertex_start[feature.index]; spoke < solid->vertex_start[feature.index + 1]; ++spoke) {
            const tac_edge *edge = &solid->edges[solid->spoke_edges[spoke]];
            const double length = edge->vertices[0] == feature.index ? span : -span;
            meet_wall(&first, vec3_scale(length, edge->direction), from, to, slack, solid->spoke_edges[spoke]);
        }
    } else {
        const tac_edge *edge = &solid->edges[feature.index];
        const vec3 along = vec3_scale(span, edge->direction);
        meet_wall(&first, vec3_cross(solid->normals[edge->faces[0]], along), from, to, slack, edge->faces[0]);
        meet_wall(&first, vec3_cross(along, solid->normals[edge->faces[1]]), from, to, slack, edge->faces[1]);
    }
    return first;
}

/* For a vertex or an edge. A face supports one normal, and has no walls. */
TAC_INLINE facet_wall facet_first_wall(const tac_shape *shape, bool is_polygon, shape_feature feature, vec3 from,
                                       vec3 to, double slack)
{
    return is_polygon ? polygon_wall(&shape->polygon, feature, from, to, slack)
                      : solid_wall(shape, feature, from, to, slack);
}

#endif
