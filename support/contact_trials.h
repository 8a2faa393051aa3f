/* Random pairs of shapes for the tests and the soak of distances and manifolds, with awkward poses over-represented. */
#ifndef TACTUS_SUPPORT_CONTACT_TRIALS_H
#define TACTUS_SUPPORT_CONTACT_TRIALS_H

#include "support/awkward_pairs.h"
#include "support/vectors.h"

#include <stdlib.h>

/* After the nine kinds of shape come more cylinders, which have the most ways to lie flat, and three sorts of hull. */
enum { PRISM_SORT = SPECIMEN_KINDS + 1, FINE_SORT, ROUNDED_SORT, SORT_COUNT, HULL_POINTS = 300 };

/* A prism along x, a finely faceted ellipsoid, or a turned box whose corners were rounded to single precision. */
static inline tac_status make_odd_hull(random_stream *random, int sort, tac_vec3 size, specimen *s)
{
    tac_vec3 points[HULL_POINTS];
    const int sides = 3 + random_index(random, random_index(random, 4) ? 10 : HULL_POINTS / 2 - 3);
    const int count = sort == PRISM_SORT  ? 2 * sides
                      : sort == FINE_SORT ? 30 + random_index(random, HULL_POINTS - 30)
                                          : 8;
    const tac_quaternion turn = random_attitude(random);
    for (int i = 0; i < count; i++) {
        const double angle = 2 * M_PI * (i >> 1) / sides;
        tac_vec3 p = {i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1};
        if (sort != ROUNDED_SORT)
            p = sort == PRISM_SORT ? (tac_vec3){p.x, cos(angle), sin(angle)} : random_direction(random);
        points[i] = (tac_vec3){p.x * size.x, p.y * size.y, p.z * size.z};
        if (sort == ROUNDED_SORT) {
            p = tac_quaternion_rotate(turn, points[i]);
            /* Volatile, so that no optimiser drops the round trip. */
            const volatile float rounded[3] = {(float)p.x, (float)p.y, (float)p.z};
            points[i] = (tac_vec3){rounded[0], rounded[1], rounded[2]};
        }
    }
    *s = (specimen){.size = {1, 1, 1}};
    const tac_status status = tac_shape_hull(points, count, NULL, &s->shape);
    return status == TAC_OK ? tac_shape_copy(s->shape, &s->unscaled) : status;
}

/* Aborts if the shape cannot be made. */
static inline specimen make_sort(random_stream *random, int sort, double scale, double thinness)
{
    const tac_shape_kind kind = sort < SPECIMEN_KINDS ? (tac_shape_kind)sort : TAC_SHAPE_CYLINDER;
    specimen s;
    if (make_specimen(random, kind, scale, thinness, &s) != TAC_OK)
        abort();
    if (sort >= PRISM_SORT) {
        destroy_specimen(&s);
        if (make_odd_hull(random, sort, s.size, &s) != TAC_OK)
            abort();
    }
    return s;
}

/* How far a hull's listed faces may be from its surface. */
static inline double blur_of(const specimen *s)
{
    return s->unscaled ? 2e-6 * tac_shape_bounding_radius(s->shape) : 0;
}

/* The farthest point of a placed shape along a world direction, from its body's origin. */
static inline tac_vec3 farthest_point(const tac_shape *shape, tac_quaternion attitude, tac_vec3 direction)
{

    tac_vec3 point = {NAN, NAN, NAN};
    (void)tac_shape_support(shape, into_body(&(tac_pose){.attitude = attitude}, direction), &point);
    return tac_quaternion_rotate(attitude, point);
}

/* An axis of the shape, or the normal of one of its faces or of a cone's side. */
static inline tac_vec3 telling_direction(random_stream *random, const specimen *s)
{
    tac_face face;
    const int face_count = tac_shape_face_count(s->shape);
    if (face_count > 0 && random_index(random, 4) &&
        tac_shape_face(s->shape, random_index(random, face_count), &face) == TAC_OK)
        return face.normal;
    if (tac_shape_kind_of(s->shape) == TAC_SHAPE_CONE && random_index(random, 2))
        return vector_unit((tac_vec3){-s->size.y, 2 * s->size.x, 0});
    const int axis = random_index(random, 2) ? 0 : random_index(random, 3);
    return vector_scaled(2 * random_index(random, 2) - 1, (tac_vec3){axis == 0, axis == 1, axis == 2});
}

/* Zero a third of the time, and otherwise of any order of magnitude up to `most`. */
static inline double tiny_or_zero(random_stream *random, double most)
{
    return random_index(random, 3) ? random_magnitude(random, 1e-15, 1) * most : 0;
}

/* Turns b so that a telling direction of it opposes `normal`, or nearly. */
static inline tac_pose facing_pose(random_stream *random, const specimen *b, tac_vec3 normal)
{
    const tac_vec3 own = telling_direction(random, b), origin = {0, 0, 0};
    tac_vec3 axis = vector_cross(normal, own);
    const double angle = atan2(vector_length(axis), -vector_dot(own, normal));
    if (vector_length(axis) < 1e-9)
        axis = vector_cross(own, random_direction(random));
    tac_pose pose = tac_pose_moved(tac_pose_at(0, 0, 0), origin, vector_scaled(angle, vector_unit(axis)));
    const double spin = random_index(random, 2) ? random_uniform(random, 0, 7) : random_index(random, 8) * M_PI / 4;
    pose = tac_pose_moved(pose, origin, vector_scaled(spin, normal));
    const double tilt = tiny_or_zero(random, 0.1);
    return tac_pose_moved(pose, origin, vector_scaled(tilt, random_direction(random)));
}

static inline tac_pair make_trial(random_stream *random, const specimen *a, const specimen *b)
{
    const double size = fmin(tac_shape_bounding_radius(a->shape), tac_shape_bounding_radius(b->shape));
    const double span = tac_shape_bounding_radius(a->shape) + tac_shape_bounding_radius(b->shape);
    if (random_index(random, 8) == 0)
        return awkward_pair(random, a->shape, b->shape, size);
    const tac_vec3 normal = random_index(random, 4) ? telling_direction(random, a) : random_direction(random);
    tac_pose pose = random_index(random, 3) ? facing_pose(random, b, normal) : random_pose(random, 0);
    const tac_quaternion level = {1, 0, 0, 0};
    const tac_vec3 kissing = vector_difference(farthest_point(a->shape, level, normal),
                                               farthest_point(b->shape, pose.attitude, vector_scaled(-1, normal)));
    const int placing = random_index(random, 8);
    if (placing == 0) {
        pose.position = random_vec3(random, random_magnitude(random, 0.05, 2) * span);
    } else if (placing == 1) {
        pose.position = vector_scaled(random_index(random, 2) * random_uniform(random, 0, span), normal);
    } else {
        /* Near contact: point to point, centre over centre, or anywhere across the normal. */
        const tac_vec3 aside = placing < 4 ? kissing : random_vec3(random, placing == 4 ? 0 : 0.2 * span);
        const double gap =
            random_index(random, 2) ? tiny_or_zero(random, size) : random_magnitude(random, 1e-4, 1) * size;
        const double height = vector_dot(normal, kissing) + (random_index(random, 3) ? -gap : gap);
        pose.position = vector_step(aside, height - vector_dot(normal, aside), normal);
    }
    if (random_index(random, 2))
        pose.position = vector_sum(pose.position, random_vec3(random, tiny_or_zero(random, 0.1 * size)));
    const tac_pose world = random_index(random, 4) ? random_pose(random, span) : tac_pose_at(0, 0, 0);
    return (tac_pair){a->shape, b->shape, world, tac_pose_compose(world, pose)};
}

/* Two specimens of each sort. Most are of one scale; a few are much larger, smaller or thinner. */
typedef struct collection {
    specimen specimens[2 * SORT_COUNT];
} collection;

static inline void make_collection(random_stream *random, collection *c)
{
    const double scale = random_index(random, 2) ? 1 : random_magnitude(random, 1e-3, 1e2);
    for (int i = 0; i < 2 * SORT_COUNT; i++) {
        const double own = random_index(random, 8) ? scale : scale * random_magnitude(random, 0.03, 30);
        const double thinness = random_index(random, 4) ? 1 : random_magnitude(random, 1e-3, 1);
        c->specimens[i] = make_sort(random, i % SORT_COUNT, own, thinness);
    }
}

static inline const specimen *pick_specimen(random_stream *random, const collection *c)
{
    return &c->specimens[random_index(random, 2 * SORT_COUNT)];
}

static inline void destroy_collection(collection *c)
{
    for (int i = 0; i < 2 * SORT_COUNT; i++)
        destroy_specimen(&c->specimens[i]);
}

#endif
