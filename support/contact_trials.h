/* Random pairs of shapes for the tests and the soak of distances and manifolds, with awkward poses over-represented. */
#ifndef TACTUS_SUPPORT_CONTACT_TRIALS_H
#define TACTUS_SUPPORT_CONTACT_TRIALS_H

#include "lib/vec3.h"
#include "support/random.h"

#include <tactus/shape.h>

#include <stdlib.h>

enum { SPECIMEN_KINDS = 12, SPECIMEN_CORNERS = 8, SPECIMEN_POINTS = 300 };

/* A shape, and what it was made from. */
typedef struct specimen {
    tac_shape *shape;
    vec3 sizes;       /* Its first three parameters. */
    int corner_count; /* Of a polygon. */
    vec3 corners[SPECIMEN_CORNERS];
    double blur; /* How far its listed faces may be from its surface. */
} specimen;

static inline tac_status make_random_polygon(random_stream *random, vec3 sizes, specimen *s)
{
    double A[2 * SPECIMEN_CORNERS], b[SPECIMEN_CORNERS];
    const int count = s->corner_count = 3 + random_index(random, SPECIMEN_CORNERS - 2);
    const double jitter = 0.3 * random_index(random, 2);
    for (int i = 0; i < count; i++) {
        const double angle = 2 * M_PI * (i + random_uniform(random, -jitter, jitter)) / count;
        s->corners[i] = (vec3){sizes.y * cos(angle), sizes.z * sin(angle), 0};
    }
    for (int i = 0; i < count; i++) {
        const vec3 outward = vec3_cross(vec3_sub(s->corners[(i + 1) % count], s->corners[i]), vec3_axis(2));
        A[2 * i] = outward.x;
        A[2 * i + 1] = outward.y;
        b[i] = vec3_dot(outward, s->corners[i]);
    }
    s->sizes.x *= 0.3;
    return tac_shape_polygon(A, b, count, s->sizes.x, &s->shape);
}

/* A cloud, a prism along x, a finely faceted ellipsoid, or a turned box whose corners were rounded to single precision.
 */
static inline tac_status make_random_hull(random_stream *random, int style, vec3 sizes, specimen *s)
{
    vec3 points[SPECIMEN_POINTS];
    const int sides = 3 + random_index(random, random_index(random, 8) ? 10 : SPECIMEN_POINTS / 2 - 3);
    const int counts[] = {4 + random_index(random, 20), 2 * sides, 30 + random_index(random, SPECIMEN_POINTS - 30), 8};
    const tac_quaternion turn = random_attitude(random);
    for (int i = 0; i < counts[style]; i++) {
        const double angle = 2 * M_PI * (i >> 1) / sides;
        const vec3 unit = style == 1   ? (vec3){i & 1 ? 1 : -1, cos(angle), sin(angle)}
                          : style == 3 ? (vec3){i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1}
                                       : random_direction(random);
        points[i] = vec3_multiply(unit, sizes);
        if (style == 3) {
            const vec3 p = tac_quaternion_rotate(turn, points[i]);
            /* Volatile, since GCC 12 drops a round trip through float when it vectorises it. */
            const volatile float rounded[3] = {(float)p.x, (float)p.y, (float)p.z};
            points[i] = (vec3){rounded[0], rounded[1], rounded[2]};
        }
    }
    s->blur = 2e-6 * vec3_norm(sizes);
    return tac_shape_hull(points, counts[style], NULL, &s->shape);
}

/* Often with equal or round sizes, which make ties. Aborts if the shape cannot be made. */
static inline specimen make_specimen(random_stream *random, int kind, double scale)
{
    const int style = random_index(random, 4);
    double lengths[3];
    for (int i = 0; i < 3; i++)
        lengths[i] = style == 0   ? 0.25 * (1 + random_index(random, 2))
                     : style == 1 ? random_magnitude(random, 0.01, 1)
                                  : random_uniform(random, 0.2, 0.8);
    specimen s = {.sizes = vec3_scale(scale, vec3_load(lengths))};
    tac_status status;
    switch (kind) {
    case 0:
        status = tac_shape_sphere(s.sizes.x, &s.shape);
        break;
    case 1:
        status = tac_shape_capsule(s.sizes.x, s.sizes.y *= 2, &s.shape);
        break;
    case 2:
    case 3:
        status = tac_shape_cylinder(s.sizes.x, s.sizes.y *= 2, &s.shape);
        break;
    case 4:
        status = tac_shape_cone(s.sizes.x *= 2, s.sizes.y = 1.5 * lengths[1], &s.shape);
        break;
    case 5:
        status = tac_shape_ellipsoid(s.sizes, &s.shape);
        break;
    case 6:
        status = tac_shape_box(s.sizes = vec3_scale(2, s.sizes), &s.shape);
        break;
    case 7:
        status = make_random_polygon(random, s.sizes, &s);
        break;
    default:
        status = make_random_hull(random, kind - 8, s.sizes, &s);
    }
    if (status != TAC_OK)
        abort();
    return s;
}

/* The farthest point of a placed shape along a world direction, from its body's origin. */
static inline vec3 farthest_point(const tac_shape *shape, tac_quaternion attitude, vec3 direction)
{
    const tac_quaternion inverse = {attitude.w, -attitude.x, -attitude.y, -attitude.z};
    vec3 point = {NAN, NAN, NAN};
    (void)tac_shape_support(shape, tac_quaternion_rotate(inverse, direction), &point);
    return tac_quaternion_rotate(attitude, point);
}

/* An axis of the shape, or the normal of one of its faces or of a cone's side. */
static inline vec3 telling_direction(random_stream *random, const specimen *s)
{
    tac_face face;
    const int face_count = tac_shape_face_count(s->shape);
    if (face_count > 0 && random_index(random, 4) &&
        tac_shape_face(s->shape, random_index(random, face_count), &face) == TAC_OK)
        return face.normal;
    if (tac_shape_kind_of(s->shape) == TAC_SHAPE_CONE && random_index(random, 2))
        return (vec3){-sin(s->sizes.y), cos(s->sizes.y), 0};
    const double sign = 2 * random_index(random, 2) - 1;
    return vec3_scale(sign, vec3_axis(random_index(random, 2) * random_index(random, 3)));
}

/* Zero a third of the time, and otherwise of any order of magnitude up to `most`. */
static inline double tiny_or_zero(random_stream *random, double most)
{
    return random_index(random, 3) ? random_magnitude(random, 1e-15, 1) * most : 0;
}

/* Turns b so that a telling direction of it opposes `normal`, or nearly. */
static inline tac_pose facing_pose(random_stream *random, const specimen *b, vec3 normal)
{
    const vec3 own = telling_direction(random, b), origin = {0, 0, 0};
    vec3 axis = vec3_cross(normal, own), other;
    const double angle = atan2(vec3_norm(axis), -vec3_dot(own, normal));
    if (vec3_norm(axis) < 1e-9)
        vec3_tangents(own, &axis, &other);
    tac_pose pose = tac_pose_moved(tac_pose_at(0, 0, 0), origin, vec3_scale(angle, vec3_unit(axis)));
    const double spin = random_index(random, 2) ? random_uniform(random, 0, 7) : random_index(random, 8) * M_PI / 4;
    pose = tac_pose_moved(pose, origin, vec3_scale(spin, normal));
    const double tilt = tiny_or_zero(random, 0.1);
    return tac_pose_moved(pose, origin, vec3_scale(tilt, random_direction(random)));
}

static inline tac_pair make_trial(random_stream *random, const specimen *a, const specimen *b)
{
    const double size = smaller(tac_shape_bounding_radius(a->shape), tac_shape_bounding_radius(b->shape));
    const double span = tac_shape_bounding_radius(a->shape) + tac_shape_bounding_radius(b->shape);
    const vec3 normal = random_index(random, 4) ? telling_direction(random, a) : random_direction(random);
    tac_pose pose = random_index(random, 3) ? facing_pose(random, b, normal) : random_pose(random, 0);
    const tac_quaternion level = {1, 0, 0, 0};
    const vec3 kissing =
        vec3_sub(farthest_point(a->shape, level, normal), farthest_point(b->shape, pose.attitude, vec3_negate(normal)));
    const int placing = random_index(random, 8);
    if (placing == 0) {
        pose.position = random_vec3(random, random_magnitude(random, 0.05, 2) * span);
    } else if (placing == 1) {
        pose.position = vec3_scale(random_index(random, 2) * random_uniform(random, 0, span), normal);
    } else {
        /* Near contact: point to point, centre over centre, or anywhere across the normal. */
        const vec3 aside = placing < 4 ? kissing : random_vec3(random, placing == 4 ? 0 : 0.2 * span);
        const double gap =
            random_index(random, 2) ? tiny_or_zero(random, size) : random_magnitude(random, 1e-4, 1) * size;
        const double height = vec3_dot(normal, kissing) + (random_index(random, 3) ? -gap : gap);
        pose.position = vec3_add_scaled(aside, height - vec3_dot(normal, aside), normal);
    }
    if (random_index(random, 2))
        pose.position = vec3_add(pose.position, random_vec3(random, tiny_or_zero(random, 0.1 * size)));
    const tac_pose world = random_index(random, 4) ? random_pose(random, span) : tac_pose_at(0, 0, 0);
    return (tac_pair){a->shape, b->shape, world, tac_pose_compose(world, pose)};
}

/* Two specimens of each kind at one scale, and a few much larger or smaller. */
typedef struct collection {
    specimen specimens[2 * SPECIMEN_KINDS];
} collection;

static inline void make_collection(random_stream *random, collection *c)
{
    const double scale = random_index(random, 2) ? 1 : random_magnitude(random, 1e-3, 1e2);
    for (int i = 0; i < 2 * SPECIMEN_KINDS; i++) {
        const double own = random_index(random, 8) ? scale : scale * random_magnitude(random, 0.03, 30);
        c->specimens[i] = make_specimen(random, i % SPECIMEN_KINDS, own);
    }
}

static inline const specimen *pick_specimen(random_stream *random, const collection *c)
{
    return &c->specimens[random_index(random, 2 * SPECIMEN_KINDS)];
}

static inline void destroy_collection(collection *c)
{
    for (int i = 0; i < 2 * SPECIMEN_KINDS; i++)
        tac_shape_destroy(c->specimens[i].shape);
}

#endif
