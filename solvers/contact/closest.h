/* The whole of a distance query on a placed pair: where to start, the solve, and what to report. */
#ifndef TACTUS_SOLVERS_CONTACT_CLOSEST_H
#define TACTUS_SOLVERS_CONTACT_CLOSEST_H

#include "solvers/contact/borders.h"
#include "solvers/contact/overlap.h"

#include <string.h>

/* What a cache holds. None of it is trusted. */
typedef struct memory {
    vec3 normal;
    tac_feature features[2];
} memory;

_Static_assert(sizeof(memory) <= sizeof(tac_distance_cache), "the cache is too small");

/* Features closer to parallel than this, in radians, count as tied. */
static const double tie_angle = 1e-9;

TAC_INLINE bool has_feature(const solid *s, tac_feature feature)
{
    const tac_shape *shape = s->shape;
    const unsigned index = (unsigned)feature.index;
    const tac_feature_kind kind = feature.kind;
    if (s->family == SOLID_POLYHEDRON)
        return index < (unsigned)(kind == TAC_FEATURE_VERTEX ? shape->polyhedron.vertex_count
                                  : kind == TAC_FEATURE_EDGE ? shape->polyhedron.edge_count
                                  : kind == TAC_FEATURE_FACE ? shape->polyhedron.face_count
                                                             : 0);
    if (s->family == SOLID_POLYGON)
        return kind == TAC_FEATURE_FACE
                   ? index < 2
                   : (kind == TAC_FEATURE_DOME || kind == TAC_FEATURE_SIDE) && index < (unsigned)shape->polygon.count;
    if (s->family != SOLID_LATHE || index >= 2)
        return false;
    const tac_feature_kind end = lathe_end(shape, feature.index).kind;
    return kind == end || (kind == TAC_FEATURE_SIDE && index == 0) ||
           (kind == TAC_FEATURE_FACE && end == TAC_FEATURE_RIM);
}

/* Of any line but a cone's, which turns with the normal. */
TAC_INLINE vec3 line_direction(const solid *s, int line)
{
    if (s->family == SOLID_LATHE)
        return mat3_column(s->axes, 0);
    return mat3_apply(s->axes, s->family == SOLID_POLYGON ? polygon_direction(&s->shape->polygon, line)
                                                          : s->shape->polyhedron.edges[line].direction);
}

/* The sine of the angle by which a normal that is square to a line lies inside the line's arc. */
TAC_INLINE double arc_clearance(const solid *s, int line, vec3 n)
{
    if (s->family == SOLID_LATHE)
        return 1;
    const vec3 m = solid_local_normal(s, n);
    if (s->family == SOLID_POLYGON)
        return vec3_dot(m, s->shape->polygon.normals[line]);
    const tac_edge *edge = &s->shape->polyhedron.edges[line];
    const vec3 *normals = s->shape->polyhedron.normals, ahead = vec3_cross(edge->direction, m);
    return smaller(vec3_dot(ahead, normals[edge->faces[1]]), -vec3_dot(ahead, normals[edge->faces[0]]));
}

/* The point feature that owns a normal, which is mostly the known one or a neighbour. */
TAC_INLINE tac_feature resume_point(const solid *s, tac_feature known, vec3 n)
{
    if (s->family != SOLID_POLYHEDRON || known.kind == TAC_FEATURE_FACE)
        return farthest_feature(s, n, -1);
    border crossed;
    if (known.kind == TAC_FEATURE_VERTEX && !first_border(s, known, n, n, &crossed))
        return known;
    return farthest_feature(s, n, known.kind == TAC_FEATURE_EDGE ? line_end(s, known.index, 0).index : known.index);
}

/* Keeps the known line of solid k, and the other's too if it can, and moves the normal to suit them. */
TAC_INLINE bool resume_lines(const solid_pair *pair, const memory *known, int k, overlap *o)
{
    const solid *s = &pair->solids[k], *other = &pair->solids[1 - k];
    const tac_feature line = known->features[k], second = known->features[1 - k];
    const vec3 direction = line_direction(s, line.index);
    if (s->shape->kind == TAC_SHAPE_CONE)
        return false;
    o->touches[k].feature = line;
    if (is_line(second) && other->shape->kind != TAC_SHAPE_CONE) {
        const vec3 across = vec3_cross(direction, line_direction(other, second.index));
        const double square = vec3_dot(across, across);
        o->normal = vec3_scale(copysign(1, vec3_dot(across, known->normal)) / sqrt(larger(square, 1e-4)), across);
        o->touches[1 - k].feature = second;
        if (square > 1e-4 && arc_clearance(s, line.index, o->normal) >= 0 &&
            arc_clearance(other, second.index, o->normal) >= 0)
            return true;
    }
    const vec3 across = vec3_add_scaled(known->normal, -vec3_dot(known->normal, direction), direction);
    if (vec3_dot(across, across) < 0.5)
        return false;
    o->normal = vec3_unit(across);
    o->touches[1 - k].feature = resume_point(other, second, o->normal);
    return arc_clearance(s, line.index, o->normal) >= 0;
}

/* Prepares a descent from the features of the last query. False if the cache holds nothing of use. */
TAC_INLINE bool resume_overlap(const solid_pair *pair, const tac_distance_cache *cache, overlap *o)
{
    memory known;
    memcpy(&known, cache, sizeof known);
    if (!(fabs(vec3_dot(known.normal, known.normal) - 1) < 1e-6))
        return false;
    const solid *solids = pair->solids;
    const bool is_known[2] = {has_feature(&solids[0], known.features[0]), has_feature(&solids[1], known.features[1])};
    for (int k = 0; k < 2; k++)
        if (!is_known[k])
            known.features[k] = (tac_feature){TAC_FEATURE_VERTEX, 0};

    const int k = feature_dimension(known.features[1]) > feature_dimension(known.features[0]);
    if (known.features[k].kind == TAC_FEATURE_FACE) {
        o->normal = solid_face_normal(&solids[k], known.features[k].index);
        o->touches[k].feature = known.features[k];
    } else if (is_line(known.features[k]) && resume_lines(pair, &known, k, o)) {
        return true;
    } else {
        o->normal = vec3_unit(known.normal);
        o->touches[k].feature = resume_point(&solids[k], known.features[k], o->normal);
    }
    o->touches[1 - k].feature = resume_point(&solids[1 - k], known.features[1 - k], o->normal);
    return true;
}

/* A shape's spread in world axes. */
TAC_INLINE mat3 spread_of(const solid *s)
{
    if (s->family == SOLID_POLYHEDRON || s->family == SOLID_POLYGON)
        return mat3_rotated(s->axes, s->shape->spread);
    if (s->family == SOLID_ELLIPSOID) {
        const mat3 square = mat3_multiply(s->axes, mat3_transpose(s->axes));
        return mat3_scale(3 / mat3_trace(s->shape->spread), square);
    }
    const double along = s->shape->spread.row[0].x, across = s->shape->spread.row[1].y;
    const vec3 axis = mat3_column(s->axes, 0);
    return mat3_add(mat3_diagonal((vec3){across, across, across}), mat3_outer(vec3_scale(along - across, axis), axis));
}

/* The normal if the shapes added up to the ellipsoid that has their spread. Far apart, the line of centres. */
TAC_INLINE vec3 first_guess(const solid_pair *pair)
{
    const vec3 offset = pair->solids[1].centre;
    const double square = vec3_dot(offset, offset),
                 reach = pair->solids[0].shape->outer_radius + pair->solids[1].shape->outer_radius;
    if (square <= pair->rounding * pair->rounding)
        return (vec3){0, 0, 1};
    if (square > reach * reach)
        return vec3_unit(offset);
    const mat3 sum = mat3_add(spread_of(&pair->solids[0]), spread_of(&pair->solids[1]));
    const mat3 adjugate = {
        {vec3_cross(sum.row[1], sum.row[2]), vec3_cross(sum.row[2], sum.row[0]), vec3_cross(sum.row[0], sum.row[1])}};
    const vec3 guess = mat3_apply(adjugate, offset);
    return vec3_unit(vec3_dot(guess, guess) > 1e-290 ? guess : offset);
}

/* Things mostly rest on faces, so a guess that is near a face's normal starts on that face and saves three steps. */
TAC_INLINE void guess_overlap(const solid_pair *pair, overlap *o)
{
    const vec3 guess = first_guess(pair);
    const int k = pair->solids[1].shape->outer_radius > pair->solids[0].shape->outer_radius;
    const solid *wider = &pair->solids[k];
    const tac_polyhedron *polyhedron = &wider->shape->polyhedron;
    o->normal = guess;
    o->touches[k].feature = farthest_feature(wider, guess, -1);
    if (wider->family == SOLID_POLYHEDRON) {
        const vec3 m = solid_local_normal(wider, guess);
        const int *spokes = &polyhedron->vertex_start[o->touches[k].feature.index];
        int face = -1;
        double most = 0.95;
        for (int i = spokes[0]; i < spokes[1]; i++) {
            const double cosine = vec3_dot(m, polyhedron->normals[polyhedron->spoke_faces[i]]);
            face = cosine > most ? polyhedron->spoke_faces[i] : face;
            most = larger(cosine, most);
        }
        if (face >= 0) {
            o->normal = solid_face_normal(wider, face);
            o->touches[k].feature = (tac_feature){TAC_FEATURE_FACE, face};
        }
    }
    o->touches[1 - k].feature = farthest_feature(&pair->solids[1 - k], o->normal, -1);
}

/* Finds the least overlap, or stops at one below the cutoff. */
TAC_INLINE void minimise_overlap(const solid_pair *pair, tac_distance_cache *cache, overlap *o)
{
    if (!cache || !resume_overlap(pair, cache, o))
        guess_overlap(pair, o);
    o->iterations = 0;
    o->is_tied = false;
    TAC_KERNEL(tac_descend_overlap)(pair, o);
    if (o->depth > pair->tolerance)
        TAC_KERNEL(tac_search_overlap)(pair, o);
    if (cache) {
        const memory known = {o->normal, {o->touches[0].feature, o->touches[1].feature}};
        memcpy(cache, &known, sizeof known);
    }
}

/* Whether a feature's normal is also that of a larger one. */
TAC_INLINE bool is_on_border(const solid *s, tac_feature feature, vec3 n)
{
    if (feature.kind == TAC_FEATURE_FACE || s->family == SOLID_BALL || s->family == SOLID_ELLIPSOID)
        return false;
    if (is_line(feature))
        return arc_clearance(s, feature.index, n) < tie_angle;
    const vec3 m = solid_local_normal(s, n);
    if (s->family == SOLID_LATHE)
        return fabs(m.x - lathe_of(s->shape).side_level) < tie_angle;
    if (s->family == SOLID_POLYGON) {
        const tac_polygon *polygon = &s->shape->polygon;
        return vec3_dot(m, polygon_direction(polygon, feature.index)) > -tie_angle ||
               vec3_dot(m, polygon_direction(polygon, previous_around(feature.index, polygon->count))) < tie_angle;
    }
    const tac_polyhedron *polyhedron = &s->shape->polyhedron;
    bool is_level = false;
    for (int i = polyhedron->vertex_start[feature.index]; i < polyhedron->vertex_start[feature.index + 1]; i++)
        is_level |= fabs(vec3_dot(m, polyhedron->edges[polyhedron->spoke_edges[i]].direction)) < tie_angle;
    return is_level;
}

TAC_INLINE bool has_unique_normal(const solid_pair *pair, const overlap *o, int dimensions)
{
    if (fabs(o->depth) > pair->tolerance)
        return !o->is_tied;
    const bool are_thin = pair->solids[0].shape->padding > 0 && pair->solids[1].shape->padding > 0;
    return !are_thin && (dimensions >= 2 || o->touches[0].bend > 0 || o->touches[1].bend > 0);
}

TAC_INLINE bool is_unique(const solid_pair *pair, const overlap *o)
{
    const tac_feature a = o->touches[0].feature, b = o->touches[1].feature;
    const int dimensions = feature_dimension(a) + feature_dimension(b);
    if (dimensions > 2 || !has_unique_normal(pair, o, dimensions))
        return false;
    if (is_line(a) && is_line(b) &&
        fabs(vec3_dot(o->normal, vec3_cross(o->touches[0].direction, o->touches[1].direction))) < tie_angle)
        return false;
    return !(feature_dimension(b) > 0 && is_on_border(&pair->solids[0], a, o->normal)) &&
           !(feature_dimension(a) > 0 && is_on_border(&pair->solids[1], b, o->normal));
}

/* On the padded surface, from the pair's origin. */
TAC_INLINE vec3 witness_of(const solid_pair *pair, const overlap *o, int k)
{
    return vec3_add_scaled(o->touches[k].point, pair->solids[k].sign * pair->solids[k].shape->padding, o->normal);
}

TAC_INLINE void report_closest(const solid_pair *pair, const overlap *o, tac_distance_result *result)
{
    result->distance = -o->depth - (pair->solids[0].shape->padding + pair->solids[1].shape->padding);
    result->normal = o->normal;
    result->point_a = vec3_add(pair->origin, witness_of(pair, o, 0));
    result->point_b = vec3_add(pair->origin, witness_of(pair, o, 1));
    result->feature_a = o->touches[0].feature;
    result->feature_b = o->touches[1].feature;
    result->iterations = o->iterations;
    result->unique = o->is_minimum && is_unique(pair, o);
}

#endif
