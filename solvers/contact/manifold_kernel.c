/* Contact manifolds: the closest points give the normal, clipping gives a patch, and four of its corners are kept. */
#include "solvers/contact/clip.h"
#include "solvers/contact/contact.h"
#include "solvers/contact/overlap.h"
#include "solvers/contact/spread.h"

/* As shares of the smaller shape's radius: depths this close are tied, and points this close are one. */
static const double depth_band = 1e-7, least_spacing = 1e-4;

typedef struct contact {
    const solid_pair *pair;
    const tac_distance_result *closest;
    mat3 across; /* The contact's axes, as rows. */
    int subject; /* The solid whose outline is clipped. */
    int witness; /* The spot that stands for the closest points, or -1. */
    double depths[PATCH_CAPACITY];
    patch found;
} contact;

TAC_INLINE uint64_t id_of(tac_feature a, tac_feature b)
{
    return ((uint64_t)a.index << 3 | a.kind) << 32 | (uint64_t)b.index << 3 | b.kind;
}

TAC_INLINE tac_manifold_point witness_point(const tac_distance_result *closest, uint64_t id)
{
    return (tac_manifold_point){
        closest->point_a, closest->point_b, -closest->distance, id, closest->feature_a, closest->feature_b, true};
}

/* Faces come before lines, and round before straight, since only a window is taken as truly round. */
TAC_INLINE int choose_window(const solid_pair *pair, const outline outlines[2])
{
    const int dimensions[2] = {feature_dimension(outlines[0].feature), feature_dimension(outlines[1].feature)};
    if (dimensions[0] != dimensions[1])
        return dimensions[1] > dimensions[0];
    if (outlines[0].radius != outlines[1].radius)
        return outlines[1].radius > outlines[0].radius;
    return pair->solids[1].shape->outer_radius > pair->solids[0].shape->outer_radius;
}

/* Returns how near the witness a corner must be to count as the same point of a rounded shape. */
TAC_INLINE double find_patch(contact *c, const tac_feature features[2])
{
    const solid_pair *pair = c->pair;
    outline outlines[2];
    for (int k = 0; k < 2; k++)
        trace_outline(&pair->solids[k], features[k], &c->across, &outlines[k]);
    c->subject = 1 - choose_window(pair, outlines);
    const outline *subject = &outlines[c->subject], *window = &outlines[1 - c->subject];

    c->found.band = depth_band * pair->size + pair->rounding;
    c->found.count = 0;
    if (window->radius > 0 && is_line(window->feature))
        clip_line_by_side(subject, window, &pair->solids[1 - c->subject], &c->found);
    else if (window->radius > 0)
        clip_by_cap(subject, window, &c->found);
    else if (!is_line(subject->feature))
        clip_polygon_by_polygon(subject, window, &c->found);
    else if (!is_line(window->feature))
        clip_line_by_polygon(subject, window, &c->found);
    return 0.25 * (subject->radius + window->radius + pair->solids[0].shape->padding + pair->solids[1].shape->padding);
}

TAC_INLINE double spacing_squared(vec3 p, vec3 q)
{
    return (p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y);
}

/* On a tilted rim or a rounded end the deepest point is no corner. It takes the place and the id of one nearby. */
static void add_witness(contact *c, vec3 witness, double reach)
{
    patch *found = &c->found;
    const vec3 point = mat3_apply(c->across, witness);
    double least = reach * reach;
    c->witness = found->count;
    for (int i = 0; i < found->count; i++) {
        const double square = spacing_squared(found->spots[i].point, point);
        c->witness = square < least ? i : c->witness;
        least = smaller(square, least);
    }
    if (c->witness == found->count) {
        /* No corner lies on two faces, so this id is free. */
        const tac_feature face = {TAC_FEATURE_FACE, 0};
        found->spots[found->count++] = (spot){point, 0, {face, face}};
    }
    found->spots[c->witness].point = point;
    c->depths[c->witness] = -c->closest->distance;
}

/* Chooses among the candidates, in place. Returns how many are left. */
static int thin_out(const contact *c, int *candidates, int count, double deepest)
{
    crowd corners;
    const spot *spots = c->found.spots;
    const vec3 origin = spots[candidates[0]].point;
    const double scale = 1 / c->pair->size;
    for (int i = 0; i < count; i++) {
        const int index = candidates[i];
        corners.x[i] = (float)(scale * (spots[index].point.x - origin.x));
        corners.y[i] = (float)(scale * (spots[index].point.y - origin.y));
        corners.is_deepest[i] = c->witness < 0 ? c->depths[index] >= deepest - c->found.band : index == c->witness;
    }
    int chosen[TAC_MAX_MANIFOLD_POINTS] = {0};
    count = choose_spread(&corners, count, (float)least_spacing, chosen);
    for (int i = 0; i < count; i++)
        chosen[i] = candidates[chosen[i]];
    memcpy(candidates, chosen, sizeof chosen);
    return count;
}

TAC_INLINE bool are_few_and_distinct(const contact *c, const int *candidates, int count)
{
    if (count > TAC_MAX_MANIFOLD_POINTS)
        return false;
    double least = INFINITY;
    for (int i = 1; i < count; i++)
        for (int j = 0; j < i; j++)
            least = smaller(spacing_squared(c->found.spots[candidates[i]].point, c->found.spots[candidates[j]].point),
                            least);
    return least > least_spacing * least_spacing * c->pair->size * c->pair->size;
}

TAC_INLINE void report_spot(const contact *c, int index, uint64_t id, tac_manifold_point *point)
{
    if (index == c->witness) {
        *point = witness_point(c->closest, id);
        return;
    }
    const spot *s = &c->found.spots[index];
    const double depth = c->depths[index];
    const vec3 on_subject = vec3_add(c->pair->origin, mat3_apply_transposed(c->across, s->point));
    const vec3 on_window = vec3_add_scaled(on_subject, c->subject ? depth : -depth, c->across.row[2]);
    *point = c->subject ? (tac_manifold_point){on_window, on_subject, depth, id, s->features[1], s->features[0], false}
                        : (tac_manifold_point){on_subject, on_window, depth, id, s->features[0], s->features[1], false};
}

/* Reports the spots in order of their ids. */
TAC_INLINE void report_spots(const contact *c, const int *chosen, int count, tac_manifold_result *result)
{
    uint64_t ids[TAC_MAX_MANIFOLD_POINTS];
    for (int i = 0; i < count; i++) {
        const tac_feature *features = c->found.spots[chosen[i]].features;
        ids[i] = id_of(features[c->subject], features[1 - c->subject]);
    }
    for (int i = 0; i < count; i++) {
        int rank = 0;
        for (int j = 0; j < count; j++)
            rank += ids[j] < ids[i] + (j < i);
        report_spot(c, chosen[i], ids[i], &result->points[rank]);
    }
    result->point_count = count;
}

/* Leaves the result without points unless the features at the closest points make a patch. */
TAC_INLINE void span_patch(const solid_pair *pair, const overlap *least, double margin, tac_manifold_result *result)
{
    tac_feature features[2];
    for (int k = 0; k < 2; k++) {
        features[k] = best_aligned(&pair->solids[k], least->touches[k].feature, least->normal);
        if (feature_dimension(features[k]) == 0)
            return;
    }
    contact c;
    c.pair = pair;
    c.closest = &result->closest;
    c.witness = -1;
    c.across.row[2] = least->normal;
    vec3_tangents(least->normal, &c.across.row[0], &c.across.row[1]);
    const double reach = find_patch(&c, features) + least_spacing * pair->size;
    if (c.found.count == 0)
        return;

    /* A merged face may stand a little proud of the true surface. */
    const double true_depth = -result->closest.distance, sign = pair->solids[c.subject].sign;
    double deepest = -INFINITY;
    for (int i = 0; i < c.found.count; i++) {
        c.depths[i] = smaller(sign * (c.found.spots[i].point.z - c.found.spots[i].window_z), true_depth);
        deepest = larger(c.depths[i], deepest);
    }
    if (deepest < larger(true_depth - c.found.band, -margin))
        add_witness(&c, witness_of(pair, least, c.subject), reach);

    int candidates[PATCH_CAPACITY], count = 0;
    for (int i = 0; i < c.found.count; i++) {
        candidates[count] = i;
        count += c.depths[i] >= -margin;
    }
    if (!are_few_and_distinct(&c, candidates, count))
        count = thin_out(&c, candidates, count, deepest);
    report_spots(&c, candidates, count, result);
}

/* Which of a flat face's corners is deepest does not matter while they all rest inside the face that gives the normal.
 */
TAC_INLINE bool rests_inside_face(const solid_pair *pair, const overlap *least, const tac_manifold_result *result)
{
    const bool is_on_b = least->touches[1].feature.kind == TAC_FEATURE_FACE;
    bool rests = least->is_minimum && !least->is_tied && least->room > depth_band * pair->size &&
                 least->touches[is_on_b].feature.kind == TAC_FEATURE_FACE;
    for (int i = 0; i < result->point_count; i++) {
        const tac_manifold_point *point = &result->points[i];
        rests &= !point->is_witness && (is_on_b ? point->feature_b : point->feature_a).kind == TAC_FEATURE_FACE;
    }
    return rests;
}

bool TAC_KERNEL(tac_solve_manifold)(const tac_shape *a, const tac_pose *pose_a, const tac_shape *b,
                                    const tac_pose *pose_b, const tac_manifold_options *options,
                                    tac_manifold_cache *cache, tac_manifold_result *result)
{
    solid_pair pair;
    overlap least;
    place_pair(a, pose_a, b, pose_b, options->tolerance, &pair);
    pair.cutoff = -options->margin - a->padding - b->padding - pair.rounding;
    TAC_KERNEL(tac_find_closest)(&pair, cache ? &cache->closest : NULL, &least, &result->closest);
    result->point_count = 0;
    result->unique = true;
    if (least.depth < pair.cutoff || result->closest.distance > options->margin)
        return true;

    result->normal = least.normal;
    if (!options->single_point)
        span_patch(&pair, &least, options->margin, result);
    if (result->point_count == 0)
        result->points[result->point_count++] =
            witness_point(&result->closest, id_of(result->closest.feature_a, result->closest.feature_b));
    result->unique = result->closest.unique || rests_inside_face(&pair, &least, result);
    return least.is_minimum;
}
