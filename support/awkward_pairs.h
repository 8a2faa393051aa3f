/*
 * Random shapes in awkward poses, for the soak and the tests, and a proof of a proximity result that uses none of the
 * solvers' code: the point must lie in both scaled shapes, and the normal's support planes must meet at that scale.
 */
#ifndef TACTUS_SUPPORT_AWKWARD_PAIRS_H
#define TACTUS_SUPPORT_AWKWARD_PAIRS_H

#include "support/random.h"
#include "support/vectors.h"

#include <tactus/proximity.h>

enum { SPECIMEN_KINDS = TAC_SHAPE_HULL + 1, SPECIMEN_POINTS = 48, SPECIMEN_CORNERS = 12 };

/* A shape, and what is needed to tell whether a point is in it. */
typedef struct specimen {
    tac_shape *shape;
    tac_vec3 size;       /* Half extents, or radii, along the axes. */
    tac_shape *unscaled; /* For a polytope or hull: the hull that `size` stretches into it. */
    tac_vec3 corners[SPECIMEN_CORNERS];
    int corner_count;
} specimen;

/* A prism, a double pyramid or a cloud of points on a sphere. */
static inline tac_status make_unscaled_hull(random_stream *random, tac_shape **hull)
{
    tac_vec3 points[SPECIMEN_POINTS];
    const int style = random_index(random, 3), sides = 3 + random_index(random, 6);
    int count = 0;
    for (int i = 0; i < sides && style < 2; ++i) {
        const double y = cos(2 * M_PI * (i + 0.5) / sides), z = sin(2 * M_PI * (i + 0.5) / sides);
        points[count++] = (tac_vec3){1, style ? 0 : y, style ? 0 : z};
        points[count++] = (tac_vec3){-1, style ? 0 : y, style ? 0 : z};
        points[count++] = (tac_vec3){0, y, z};
    }
    while (style == 2 && count < 6 * sides)
        points[count++] = random_direction(random);
    return tac_shape_hull(points, count, NULL, hull);
}

static inline tac_status make_faceted_specimen(random_stream *random, tac_shape_kind kind, specimen *s)
{
    const tac_status status = make_unscaled_hull(random, &s->unscaled);
    if (status != TAC_OK)
        return status;
    tac_vec3 points[SPECIMEN_POINTS];
    double A[3 * 2 * SPECIMEN_POINTS], b[2 * SPECIMEN_POINTS];
    int count = 0;
    if (kind == TAC_SHAPE_HULL) {
        while (count < tac_shape_vertex_count(s->unscaled) &&
               tac_shape_vertex(s->unscaled, count, &points[count]) == TAC_OK)
            ++count;
        return tac_shape_hull(points, count, &s->size, &s->shape);
    }
    for (tac_face face; count < tac_shape_face_count(s->unscaled); ++count) {
        tac_shape_face(s->unscaled, count, &face);
        A[3 * count] = face.normal.x / s->size.x;
        A[3 * count + 1] = face.normal.y / s->size.y;
        A[3 * count + 2] = face.normal.z / s->size.z;
        b[count] = face.offset;
    }
    return tac_shape_polytope(A, b, count, &s->shape);
}

/* A regular polygon, stretched along x and y and padded by size.z. */
static inline tac_status make_polygon_specimen(random_stream *random, specimen *s)
{
    double A[2 * SPECIMEN_CORNERS], b[SPECIMEN_CORNERS];
    s->corner_count = 3 + random_index(random, SPECIMEN_CORNERS - 2);
    const double half_turn = M_PI / s->corner_count;
    for (int i = 0; i < s->corner_count; ++i) {
        A[2 * i] = cos(2 * i * half_turn) / s->size.x;
        A[2 * i + 1] = sin(2 * i * half_turn) / s->size.y;
        b[i] = cos(half_turn);
        s->corners[i] =
            (tac_vec3){s->size.x * cos((2 * i - 1) * half_turn), s->size.y * sin((2 * i - 1) * half_turn), 0};
    }
    return tac_shape_polygon(A, b, s->corner_count, s->size.z, &s->shape);
}

/* About `scale` in size. Half have round dimensions, so that they line up. One axis is shrunk by `thinness`. */
static inline tac_status make_specimen(random_stream *random, tac_shape_kind kind, double scale, double thinness,
                                       specimen *s)
{
    const bool is_round = random_index(random, 2);
    const int thin_axis = random_index(random, 3);
    double size[3];
    for (int k = 0; k < 3; ++k) {
        size[k] = is_round ? 0.5 * (1 + random_index(random, 2)) : random_magnitude(random, 0.3, 1.5);
        size[k] *= k == thin_axis ? scale * thinness : scale;
    }
    *s = (specimen){.size = {size[0], size[1], size[2]}};
    switch (kind) {
    case TAC_SHAPE_SPHERE:
        return tac_shape_sphere(size[1], &s->shape);
    case TAC_SHAPE_CAPSULE:
        return tac_shape_capsule(size[1], 2 * size[0], &s->shape);
    case TAC_SHAPE_CYLINDER:
        return tac_shape_cylinder(size[1], 2 * size[0], &s->shape);
    case TAC_SHAPE_CONE:
        return tac_shape_cone(2 * size[0], atan2(size[1], 2 * size[0]), &s->shape);
    case TAC_SHAPE_ELLIPSOID:
        return tac_shape_ellipsoid(s->size, &s->shape);
    case TAC_SHAPE_BOX:
        return tac_shape_box(vector_scaled(2, s->size), &s->shape);
    case TAC_SHAPE_POLYGON:
        return make_polygon_specimen(random, s);
    default:
        return make_faceted_specimen(random, kind, s);
    }
}

static inline void destroy_specimen(specimen *s)
{
    tac_shape_destroy(s->shape);
    tac_shape_destroy(s->unscaled);
}

static inline double distance_outside_polygon(const specimen *s, tac_vec3 p)
{
    double nearest = INFINITY;
    bool is_over = true;
    for (int i = 0; i < s->corner_count; ++i) {
        const tac_vec3 edge = vector_difference(s->corners[(i + 1) % s->corner_count], s->corners[i]);
        const tac_vec3 to = vector_difference(p, s->corners[i]);
        const tac_vec3 gap = vector_step(to, -fmin(fmax(vector_dot(to, edge) / vector_dot(edge, edge), 0), 1), edge);
        nearest = fmin(nearest, vector_dot(gap, gap));
        is_over &= edge.x * to.y >= edge.y * to.x;
    }
    return (is_over ? fabs(p.z) : sqrt(nearest)) - s->size.z;
}

static inline double distance_outside_faces(const specimen *s, tac_vec3 p)
{
    double farthest = -INFINITY;
    tac_face face;
    for (int i = 0; i < tac_shape_face_count(s->unscaled) && tac_shape_face(s->unscaled, i, &face) == TAC_OK; ++i) {
        const tac_vec3 row = {face.normal.x / s->size.x, face.normal.y / s->size.y, face.normal.z / s->size.z};
        farthest = fmax(farthest, (vector_dot(row, p) - face.offset) / sqrt(vector_dot(row, row)));
    }
    return farthest;
}

/* Negative inside. Near the surface it is about the distance from it, for a point of the shape's own frame. */
static inline double distance_outside(const specimen *s, tac_vec3 p)
{
    const tac_vec3 size = s->size, unit = {p.x / size.x, p.y / size.y, p.z / size.z};
    const tac_vec3 slope = {unit.x / size.x, unit.y / size.y, unit.z / size.z};
    const double across = hypot(p.y, p.z);
    switch (tac_shape_kind_of(s->shape)) {
    case TAC_SHAPE_SPHERE:
        return hypot(p.x, across) - size.y;
    case TAC_SHAPE_CAPSULE:
        return hypot(fmax(fabs(p.x) - size.x, 0), across) - size.y;
    case TAC_SHAPE_CYLINDER:
        return fmax(fabs(p.x) - size.x, across - size.y);
    case TAC_SHAPE_CONE: {
        double cone[2] = {0};
        tac_shape_parameters(s->shape, cone, 2);
        return fmax(p.x - 0.25 * cone[0], across * cos(cone[1]) - (p.x + 0.75 * cone[0]) * sin(cone[1]));
    }
    case TAC_SHAPE_ELLIPSOID:
        return (vector_dot(unit, unit) - 1) / (2 * sqrt(vector_dot(slope, slope)) + 1e-300);
    case TAC_SHAPE_BOX:
        return fmax(fmax(fabs(p.x) - size.x, fabs(p.y) - size.y), fabs(p.z) - size.z);
    case TAC_SHAPE_POLYGON:
        return distance_outside_polygon(s, p);
    default:
        return distance_outside_faces(s, p);
    }
}

static inline tac_vec3 into_body(const tac_pose *pose, tac_vec3 v)
{
    const tac_quaternion q = pose->attitude;
    return tac_quaternion_rotate((tac_quaternion){q.w, -q.x, -q.y, -q.z}, v);
}

/* What is wrong with a result, or NULL. Rounding is allowed for, as a few units in the last place of the lengths. */
static inline const char *find_proximity_fault(const specimen specimens[2], const tac_pair *pair,
                                               const tac_proximity_result *result, double tolerance)
{
    const tac_pose *poses[2] = {&pair->pose_a, &pair->pose_b};
    const double alpha = result->alpha, sizes = tac_shape_bounding_radius(pair->a) + tac_shape_bounding_radius(pair->b);
    if (!(alpha >= 0 && isfinite(alpha + result->clearance) && result->slope > 0 &&
          fabs(vector_dot(result->normal, result->normal) - 1) < 1e-12))
        return "a number is not finite, or the normal is not unit";
    double width = 0, along = 0, magnitude = 0;
    for (int side = 0; side < 2; ++side)
        magnitude += sqrt(vector_dot(poses[side]->position, poses[side]->position)) +
                     sqrt(vector_dot(tac_shape_centre(specimens[side].shape), tac_shape_centre(specimens[side].shape)));
    const double rounding = 2e-14 * (magnitude + alpha * sizes);
    for (int side = 0; side < 2; ++side) {
        const tac_shape *shape = specimens[side].shape;
        const tac_vec3 centre = tac_shape_centre(shape), world_centre = tac_pose_apply(*poses[side], centre);
        const tac_vec3 outward = into_body(poses[side], vector_scaled(side ? -1 : 1, result->normal));
        tac_vec3 farthest = {0, 0, 0};
        tac_shape_support(shape, outward, &farthest);
        width += vector_dot(outward, vector_difference(farthest, centre));
        along += (side ? 1 : -1) * vector_dot(result->normal, world_centre);
        if (alpha == 0)
            continue;
        const tac_vec3 arm = into_body(poses[side], vector_difference(result->point, world_centre));
        const tac_vec3 shrunk = vector_step(centre, 1 / (alpha * (1 + tolerance)), arm);
        const tac_vec3 own = tac_pose_apply(tac_pose_inverse(tac_shape_offset(shape)), shrunk);
        if (!(alpha * distance_outside(&specimens[side], own) <= rounding))
            return "the point is outside a scaled shape";
    }
    if (!(alpha * width * (1 - tolerance) <= along + rounding && (alpha > 0 || fabs(along) <= rounding)))
        return "the normal does not prove alpha";
    if (!(result->clearance <= along - width + tolerance * (fabs(along) + width) + rounding + 2e-14 * sizes))
        return "the clearance is more than the gap along the normal";
    return NULL;
}

/* Quarter turns about two axes, and sometimes an eighth or a twelfth of a turn about a third. */
static inline tac_pose aligned_attitude(random_stream *random)
{
    const double extra[] = {0, 0, 0, 0, M_PI / 4, M_PI / 6, atan(0.5), atan(0.25)};
    tac_pose pose = tac_pose_at(0, 0, 0);
    for (int k = 0; k < 3; ++k) {
        const double angle = k < 2 ? M_PI / 2 * random_index(random, 4) : extra[random_index(random, 8)];
        const int axis = random_index(random, 3);
        pose = tac_pose_moved(pose, (tac_vec3){0, 0, 0},
                              vector_scaled(angle, (tac_vec3){axis == 0, axis == 1, axis == 2}));
    }
    return pose;
}

/* Each coordinate is zero, a multiple of a quarter, or anything. */
static inline tac_vec3 aligned_offset(random_stream *random)
{
    double offset[3];
    for (int k = 0; k < 3; ++k) {
        const int style = random_index(random, 3);
        offset[k] = style == 0 ? 0 : style == 1 ? 0.25 * (random_index(random, 17) - 8) : random_normal(random);
    }
    return (tac_vec3){offset[0], offset[1], offset[2]};
}

/* Random, aligned, barely tilted or planar; near, deep or far; and for half, then turned together. */
static inline tac_pair awkward_pair(random_stream *random, const tac_shape *a, const tac_shape *b, double scale)
{
    const tac_vec3 zero = {0, 0, 0};
    tac_pair pair = {a, b, tac_pose_at(0, 0, 0), aligned_attitude(random)};
    pair.pose_b.position = aligned_offset(random);
    const int style = random_index(random, 6), range = random_index(random, 12);
    if (style < 2) {
        pair.pose_b = random_pose(random, 2);
    } else if (style == 2) {
        const tac_vec3 tilt = random_vec3(random, random_magnitude(random, 1e-15, 1e-2));
        pair.pose_b =
            tac_pose_moved(pair.pose_b, random_index(random, 2) ? zero : (tac_vec3){tilt.y, tilt.z, tilt.x}, tilt);
    } else if (style == 3) {
        const int axis = random_index(random, 3);
        pair.pose_b =
            tac_pose_moved(pair.pose_b, zero,
                           vector_scaled(random_uniform(random, -3, 3), (tac_vec3){axis == 0, axis == 1, axis == 2}));
    }
    const double stretch = range == 0   ? random_magnitude(random, 1e-9, 1)
                           : range == 1 ? random_magnitude(random, 1, 1e9)
                                        : 1;
    pair.pose_b.position = vector_scaled(stretch * scale, pair.pose_b.position);
    if (random_index(random, 2)) {
        pair.pose_a.attitude = random_attitude(random);
        pair.pose_b = tac_pose_compose(pair.pose_a, pair.pose_b);
    }
    return pair;
}

#endif
