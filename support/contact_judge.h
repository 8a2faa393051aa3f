/* Judges distances and manifolds by brute force, from support points and closed forms alone. */
#ifndef TACTUS_SUPPORT_CONTACT_JUDGE_H
#define TACTUS_SUPPORT_CONTACT_JUDGE_H

#include "support/contact_trials.h"

#include <tactus/manifold.h>

typedef struct trial {
    const specimen *a, *b;
    tac_pair pair;
    double size, tolerance;
} trial;

static inline trial trial_of(const specimen *a, const specimen *b, tac_pair pair)
{
    const double radii[2] = {tac_shape_bounding_radius(a->shape), tac_shape_bounding_radius(b->shape)};
    const double size = fmin(radii[0], radii[1]);
    const double range = vector_length(pair.pose_a.position) + vector_length(pair.pose_b.position);
    return (trial){a, b, pair, size, 1e-8 * size + 1e-12 * (radii[0] + radii[1]) + 1e-13 * range};
}

static inline trial draw_trial(random_stream *random, const collection *c)
{
    const specimen *a = pick_specimen(random, c), *b = random_index(random, 8) ? pick_specimen(random, c) : a;
    return trial_of(a, b, make_trial(random, a, b));
}

/* About how far a world point near the surface is outside it. */
static inline double height_over(const specimen *s, tac_pose pose, tac_vec3 point)
{
    return distance_outside(s, into_body(&pose, vector_difference(point, pose.position)));
}

static inline double overlap_along(const tac_pair *p, tac_vec3 n)
{
    const tac_vec3 a = farthest_point(p->a, p->pose_a.attitude, n),
                   b = farthest_point(p->b, p->pose_b.attitude, vector_scaled(-1, n));
    return vector_dot(n,
                      vector_sum(vector_difference(a, b), vector_difference(p->pose_a.position, p->pose_b.position)));
}

enum { SURVEY_MEMORY = 8 };

/* Overlaps along many directions. Each finds a point of a - b, which bounds the overlap along any other from below. */
typedef struct survey {
    const tac_pair *pair;
    tac_vec3 axes[2][3]; /* Of each body, in the world. */
    int count;
    tac_vec3 points[SURVEY_MEMORY]; /* The latest. */
} survey;

static inline survey survey_of(const tac_pair *p)
{
    survey s = {.pair = p};
    for (int i = 0; i < 3; i++) {
        const tac_vec3 axis = {i == 0, i == 1, i == 2};
        s.axes[0][i] = tac_quaternion_rotate(p->pose_a.attitude, axis);
        s.axes[1][i] = tac_quaternion_rotate(p->pose_b.attitude, axis);
    }
    return s;
}

/* The lesser of `bound` and the overlap along a unit vector. */
static inline double overlap_below(survey *s, tac_vec3 n, double bound)
{
    bool is_ruled_out = false;
    for (int i = 0; i < s->count && i < SURVEY_MEMORY; i++)
        is_ruled_out |= vector_dot(n, s->points[i]) >= bound;
    if (is_ruled_out)
        return bound;
    tac_vec3 point = vector_difference(s->pair->pose_a.position, s->pair->pose_b.position);
    for (int k = 0; k < 2; k++) {
        const double sign = 1 - 2 * k;
        const tac_vec3 *axes = s->axes[k];
        const tac_vec3 own = {vector_dot(n, axes[0]), vector_dot(n, axes[1]), vector_dot(n, axes[2])};
        tac_vec3 far = {NAN, NAN, NAN};
        (void)tac_shape_support(k ? s->pair->b : s->pair->a, vector_scaled(sign, own), &far);
        far = vector_step(vector_step(vector_scaled(far.x, axes[0]), far.y, axes[1]), far.z, axes[2]);
        point = vector_step(point, sign, far);
    }
    s->points[s->count++ % SURVEY_MEMORY] = point;
    return vector_dot(n, point) < bound ? vector_dot(n, point) : bound;
}

/* A random search from the best of many directions, with steps that grow when they gain and shrink when they do not. */
static inline double search_overlap(random_stream *random, survey *s)
{
    tac_vec3 n = {1, 0, 0};
    double least = INFINITY, step = 0.3;
    for (int i = 0; i < 24; i++) {
        const tac_vec3 next = random_direction(random);
        const double found = overlap_below(s, next, least);
        n = found < least ? next : n;
        least = found;
    }
    for (int i = 0; i < 80; i++) {
        const tac_vec3 next = vector_unit(vector_step(n, step, random_direction(random)));
        const double found = overlap_below(s, next, least);
        step *= found < least ? 1.5 : 0.8;
        n = found < least ? next : n;
        least = found;
    }
    return least;
}

/* The vertices of a face in the world, up to `room` of them. Returns how many it has. */
static inline int face_corners(const tac_shape *shape, tac_pose pose, int index, tac_vec3 *corners, int room,
                               tac_vec3 *normal)
{
    tac_face face = {0};
    (void)tac_shape_face(shape, index, &face);
    *normal = tac_quaternion_rotate(pose.attitude, face.normal);
    for (int i = 0; i < face.vertex_count && i < room; i++) {
        (void)tac_shape_vertex(shape, face.vertices[i], &corners[i]);
        corners[i] = tac_pose_apply(pose, corners[i]);
    }
    return face.vertex_count;
}

enum { JUDGED_EDGES = 24, JUDGED_CORNERS = 12 };

/* Lowers `least` to the overlap along any face normal of a shape. Lists the directions of its first few edges. */
static inline double try_faces(survey *s, int k, double least, tac_vec3 *edges, int *edge_count)
{
    const tac_pair *p = s->pair;
    const tac_shape *shape = k ? p->b : p->a;
    *edge_count = 0;
    for (int f = 0; f < tac_shape_face_count(shape); f++) {
        tac_vec3 corners[JUDGED_CORNERS], normal;
        const int room = *edge_count < JUDGED_EDGES ? JUDGED_CORNERS : 0;
        const int count = face_corners(shape, k ? p->pose_b : p->pose_a, f, corners, room, &normal);
        least = overlap_below(s, vector_scaled(1 - 2 * k, normal), least);
        for (int i = 0; i < count && count <= room && *edge_count < JUDGED_EDGES; i++)
            edges[(*edge_count)++] = vector_difference(corners[(i + 1) % count], corners[i]);
    }
    return least;
}

/* The least of a claimed depth, the overlaps along the separating axes of polyhedra, and three random searches. */
static inline double brute_force_depth(random_stream *random, const tac_pair *p, double claimed)
{
    survey s = survey_of(p);
    tac_vec3 edges[2][JUDGED_EDGES];
    int counts[2];
    double least = claimed;
    for (int k = 0; k < 2; k++)
        least = try_faces(&s, k, least, edges[k], &counts[k]);
    for (int j = 0; j < counts[1]; j++)
        for (int i = 0; i < counts[0]; i++) {
            const tac_vec3 axis = vector_cross(edges[0][i], edges[1][j]);
            if (vector_length(axis) > 0)
                least = overlap_below(&s, vector_unit(axis), least);
        }
    for (int round = 0; round < 3; round++)
        least = fmin(search_overlap(random, &s), least);
    return least;
}

static inline const char *judge_points(const trial *t, tac_vec3 a, tac_vec3 b, double depth, tac_vec3 n,
                                       double tolerance)
{
    if (!(fabs(height_over(t->a, t->pair.pose_a, a)) <= tolerance + blur_of(t->a)))
        return "point a is off its surface";
    if (!(fabs(height_over(t->b, t->pair.pose_b, b)) <= tolerance + blur_of(t->b)))
        return "point b is off its surface";
    if (!(vector_length(vector_step(vector_difference(b, a), depth, n)) <= tolerance))
        return "the points do not face each other along the normal";
    return NULL;
}

/* Returns what is wrong, or NULL. Witnesses in the shapes and an equal gap along the normal prove a positive distance.
 */
static inline const char *judge_distance(random_stream *random, const trial *t, const tac_distance_result *r)
{
    if (!(fabs(vector_length(r->normal) - 1) <= 1e-12))
        return "the normal is not a unit vector";
    if (!(fabs(overlap_along(&t->pair, r->normal) + r->distance) <= t->tolerance))
        return "the distance is not the gap along the normal";
    if (-r->distance > t->tolerance && brute_force_depth(random, &t->pair, -r->distance) < -r->distance - t->tolerance)
        return "a shorter translation parts the shapes";
    return judge_points(t, r->point_a, r->point_b, -r->distance, r->normal, t->tolerance);
}

static inline double area_along(tac_vec3 n, tac_vec3 p, tac_vec3 q, tac_vec3 r)
{
    return vector_dot(n, vector_cross(vector_difference(q, p), vector_difference(r, p))) / 2;
}

/* The largest area, seen along n, of a quadrilateral or a triangle on the points: two triangles on one diagonal. */
static inline double best_area(const tac_vec3 *points, int count, tac_vec3 n)
{
    double best = 0;
    for (int pair = 0; pair < count * count; pair++) {
        double left = 0, right = 0;
        for (int k = 0; k < count; k++) {
            const double area = area_along(n, points[pair / count], points[pair % count], points[k]);
            left = fmax(area, left);
            right = fmax(-area, right);
        }
        best = fmax(left + right, best);
    }
    return best;
}

/* A face of few corners that lies across the outward normal to within 0.01 rad. */
typedef struct level_face {
    int count;
    tac_vec3 normal, corners[JUDGED_CORNERS];
} level_face;

static inline bool find_level_face(const tac_shape *shape, tac_pose pose, tac_vec3 outward, level_face *found)
{
    int level_count = 0;
    for (int f = 0; f < tac_shape_face_count(shape); f++) {
        level_face face;
        face.count = face_corners(shape, pose, f, face.corners, JUDGED_CORNERS, &face.normal);
        if (vector_dot(face.normal, outward) > cos(0.06) && level_count++ == 0)
            *found = face;
    }
    return level_count == 1 && found->count <= JUDGED_CORNERS && vector_dot(found->normal, outward) > cos(0.01);
}

/* Adds the ends of the part of each edge of `own` that `other` covers, if they are well within the margin. */
static inline int add_covered_ends(const level_face *own, const level_face *other, tac_vec3 n, double margin,
                                   tac_vec3 *ends)
{
    int count = 0;
    const tac_vec3 up = vector_scaled(copysign(1, vector_dot(n, other->normal)), n);
    for (int i = 0; i < own->count; i++) {
        const tac_vec3 from = own->corners[i], to = own->corners[(i + 1) % own->count];
        double shares[2] = {0, 1};
        for (int j = 0; j < other->count; j++) {
            const tac_vec3 p = other->corners[j], q = other->corners[(j + 1) % other->count];
            const double start = area_along(up, p, q, from), finish = area_along(up, p, q, to);
            if (start < 0)
                shares[0] = finish < 0 ? 2 : fmax(start / (start - finish), shares[0]);
            else if (finish < 0)
                shares[1] = fmin(start / (start - finish), shares[1]);
        }
        for (int e = 0; e < 2 && shares[0] < shares[1]; e++) {
            ends[count] = vector_step(from, shares[e], vector_difference(to, from));
            count += vector_dot(other->normal, vector_difference(ends[count], other->corners[0])) <=
                     margin * vector_dot(up, other->normal);
        }
    }
    return count;
}

static inline bool spans_patch(const trial *t, double margin, const tac_manifold_result *r)
{
    level_face a, b;
    if (!find_level_face(t->pair.a, t->pair.pose_a, r->normal, &a) ||
        !find_level_face(t->pair.b, t->pair.pose_b, vector_scaled(-1, r->normal), &b))
        return true;
    /* A corner's depth is uncertain where edges are flush, by the slope of the faces over the stretch that they share.
     */
    for (int i = 0; i < a.count * b.count; i++) {
        const tac_vec3 p = a.corners[i % a.count], q = a.corners[(i + 1) % a.count];
        if (fabs(area_along(r->normal, p, q, b.corners[i / a.count])) <
                1e-6 * t->size * vector_length(vector_difference(q, p)) &&
            -r->closest.distance + margin < 4 * t->size * vector_length(vector_cross(a.normal, b.normal)))
            return true;
    }
    tac_vec3 corners[4 * JUDGED_CORNERS], points[TAC_MAX_MANIFOLD_POINTS];
    margin -= t->tolerance + blur_of(t->a) + blur_of(t->b);
    int count = add_covered_ends(&a, &b, r->normal, margin, corners);
    count += add_covered_ends(&b, &a, r->normal, margin, corners + count);
    for (int i = 0; i < r->point_count; i++)
        points[i] = r->points[i].point_a;
    return best_area(points, r->point_count, r->normal) >=
           0.6 * best_area(corners, count, r->normal) - 1e-3 * t->size * t->size;
}

/* Returns what is wrong, or NULL, given the right signed distance. */
static inline const char *judge_manifold(const trial *t, double distance, double margin, const tac_manifold_result *r)
{
    if (r->point_count == 0)
        return distance < margin - t->tolerance ? "there are no points" : NULL;
    const double tolerance = t->tolerance + 2e-7 * t->size;
    if (!(overlap_along(&t->pair, r->normal) <= t->tolerance - distance))
        return "the normal is not the shortest way out";
    double deepest = -INFINITY;
    for (int i = 0; i < r->point_count; i++) {
        const tac_manifold_point *p = &r->points[i];
        const char *fault =
            judge_points(t, p->point_a, p->point_b, p->depth, r->normal, tolerance + blur_of(t->a) + blur_of(t->b));
        if (fault)
            return fault;
        if (p->depth < -margin)
            return "a point is beyond the margin";
        for (int j = 0; j < i; j++)
            if (r->points[j].id >= p->id ||
                vector_length(vector_cross(r->normal, vector_difference(p->point_a, r->points[j].point_a))) <
                    1e-5 * t->size)
                return "the points are not distinct and in order";
        deepest = fmax(p->depth, deepest);
    }
    if (!(fabs(deepest + distance) <= tolerance))
        return "the deepest point is missing";
    return spans_patch(t, margin, r) ? NULL : "the points do not span the patch";
}

#endif
