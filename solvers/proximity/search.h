/*
 * Proximity by an active-set Newton method on the normal.
 *
 * For a normal n, the plane that supports the sum of the two sides meets the unit offset d at the range
 * t = h(n) / n . d, and the least t over all n is 1 / scale. That is a convex problem in two unknowns. Each edge in
 * contact takes one of them away, and a face both. The residual t d - (the sum of the two points) lies in the plane:
 * sliding along edges and faces takes up what it can, and turning n moves the bulges over the rest.
 *
 * The certificate is built in. While n is within the walls of both features, h(n) is exact and 1 / t bounds the scale
 * from below. Two points of the shapes that add up to t d bound it from above. A lane is done when the points that its
 * step predicts are within the tolerance of doing so. Whatever else happens, the worst outcome is no answer.
 */
#ifndef TACTUS_SOLVERS_PROXIMITY_SEARCH_H
#define TACTUS_SOLVERS_PROXIMITY_SEARCH_H

#include "solvers/proximity/exchange.h"
#include "solvers/proximity/kernels.h"
#include "solvers/proximity/start.h"

/* The tangent of the widest turn that one step makes where nothing is curved enough to limit it. */
#define WIDEST_TURN 2.0

typedef struct search {
    side a, b;
    lane3 direction;
    lane3 heading;  /* Where the last step ended: the next normal, before it is made to fit the features. */
    lane slack;     /* A length that is negligible beside the tolerance. */
    lane allowance; /* The error in a length that the certificate accepts. */
    lane trust;     /* About the longest step allowed. */
    lane last_turn; /* The size of the last step. */
    lane last_range;
    lane_mask live;
    lane_mask pick_a, pick_b; /* The side is to take whatever supports the heading. */
    lane_mask may_leap;       /* See head_for_ball(). */
} search;

typedef struct step {
    lane3 normal;
    lane secant; /* 1 / n . d */
    lane range;
    lane3 residual;
    lane3 turn;            /* Square to the normal. */
    lane slide_a, slide_b; /* From the middle of each edge. */
    lane leftover;         /* Of the residual, after the slides and the turn. */
    lane_mask is_valid;    /* The normal exists, and the ray meets its plane. */
    lane_mask is_pinned;   /* The features fix the normal, and hold the contact point. */
    lane_mask has_changed; /* A feature was left during the step. */
    lane_mask is_on_border;
} step;

/* An edge keeps the unit normal on a circle: n . axis = height. Only a cone's side makes it a small circle. */
typedef struct circle {
    lane3 axis;
    lane height, radius;
} circle;

TAC_INLINE circle circle_of(const side *s)
{
    if (s->kind != TAC_SHAPE_CONE)
        return (circle){s->along, lane_of(0), lane_of(1)};
    return (circle){s->axes[0], lane_select(s->on_edge, -s->sine, lane_of(0)),
                    lane_select(s->on_edge, s->cosine, lane_of(1))};
}

/* Of the two directions in which the circles cross, the one nearer the heading. NaN if there is none. */
TAC_INLINE lane3 crossing_of(const circle *a, const circle *b, bool are_great, lane3 heading)
{
    /* Taking out the common part first keeps the answer square to edges that are nearly parallel. */
    const lane common = lane3_dot(a->axis, b->axis);
    const lane3 rest = lane3_add_scaled(b->axis, -common, a->axis), across = lane3_cross(a->axis, rest);
    const lane sign = lane_sign(lane3_dot(across, heading));
    if (are_great)
        return lane3_scale(sign, across);
    const lane both = a->radius * b->radius, skew = common - a->height * b->height;
    const lane3 middle =
        lane3_add_scaled(lane3_scale(a->height * lane3_dot(rest, rest), a->axis), b->height - common * a->height, rest);
    return lane3_add_scaled(middle, sign * lane_sqrt((both - skew) * (both + skew)), across);
}

TAC_INLINE bool has_sphere(const search *s)
{
    return s->a.kind == TAC_SHAPE_SPHERE || s->b.kind == TAC_SHAPE_SPHERE;
}

/*
 * Where balls are all that is curved, the best normal for two features is where the offset's ray leaves a sphere or,
 * along an edge, a cylinder. Heading there at once saves the steps that would converge on it. A leap ignores
 * the walls, so it is made only from remembered features, or in the first steps if one side has no walls.
 */
TAC_INLINE void head_for_ball(search *s)
{
    const side *a = &s->a, *b = &s->b;
    const lane_mask chosen = s->live & s->may_leap & ~(a->on_face | b->on_face | (a->on_edge & b->on_edge));
    if (!is_padded(a) || !is_padded(b) || !(has_ball(a) || has_ball(b)) || !mask_any(chosen))
        return;
    const lane3 edge = lane3_select(a->on_edge, a->along, lane3_select(b->on_edge, b->along, lane3_zero()));
    const lane3 corner = lane3_add(a->corner, b->corner);
    const lane3 centre = lane3_add_scaled(corner, -lane3_dot(corner, edge), edge);
    const lane3 ray = lane3_add_scaled(s->direction, -lane3_dot(s->direction, edge), edge);
    const lane radius = a->radius + b->radius, square = lane3_dot(ray, ray), middle = lane3_dot(centre, ray);
    const lane chord = middle * middle - square * (lane3_dot(centre, centre) - radius * radius);
    const lane3 heading = lane3_sub(lane3_scale(middle + lane_sqrt(chord), ray), lane3_scale(square, centre));
    s->heading = lane3_select(chosen & lane_less(lane_of(0), chord), heading, s->heading);
}

/* The unit normal nearest the heading that fits both features. NaN if there is none. */
TAC_INLINE lane3 fit_normal(const search *s)
{
    const side *a = &s->a, *b = &s->b;
    const lane_mask on_one = s->live & (a->on_edge ^ b->on_edge), on_both = s->live & a->on_edge & b->on_edge;
    const bool are_great = a->kind != TAC_SHAPE_CONE && b->kind != TAC_SHAPE_CONE;
    lane3 normal = s->heading;
    if (mask_any(on_one | on_both)) {
        const circle circle_a = circle_of(a), circle_b = circle_of(b);
        if (mask_any(on_both))
            normal = lane3_select(on_both, crossing_of(&circle_a, &circle_b, are_great, normal), normal);
        const lane3 axis = lane3_select(a->on_edge, circle_a.axis, circle_b.axis);
        normal = lane3_select(on_one, lane3_add_scaled(normal, -lane3_dot(normal, axis), axis), normal);
        if (!are_great && mask_any(on_one & lane_less(circle_a.height + circle_b.height, lane_of(0)))) {
            const lane3 lifted =
                lane3_add_scaled(lane3_scale(circle_a.radius * circle_b.radius, normal),
                                 (circle_a.height + circle_b.height) * lane_sqrt(lane3_dot(normal, normal)), axis);
            normal = lane3_select(on_one, lifted, normal);
        }
    }
    return lane3_select(a->on_face, a->along, lane3_select(b->on_face, b->along, lane3_unit(normal)));
}

TAC_INLINE lane3 residual_of(const search *s, const step *t)
{
    const lane3 sum = lane3_add(side_point(&s->a, t->normal), side_point(&s->b, t->normal));
    return lane3_sub(lane3_scale(t->range, s->direction), sum);
}

TAC_INLINE void measure(search *s, step *t)
{
    if (mask_any(s->pick_a))
        side_pick(&s->a, s->pick_a, s->heading);
    if (mask_any(s->pick_b))
        side_pick(&s->b, s->pick_b, s->heading);
    side_describe(&s->a);
    side_describe(&s->b);
    head_for_ball(s);
    t->normal = fit_normal(s);
    side_face_towards(&s->a, t->normal, s->allowance);
    side_face_towards(&s->b, t->normal, s->allowance);
    const lane3 sum = lane3_add(side_point(&s->a, t->normal), side_point(&s->b, t->normal));
    t->secant = 1 / lane3_dot(t->normal, s->direction);
    t->range = lane3_dot(t->normal, sum) * t->secant;
    t->residual = lane3_sub(lane3_scale(t->range, s->direction), sum);
    t->is_valid = lane_less(lane_of(0), lane_min(t->secant, t->range)) & lane_less(t->range, lane_of(DBL_MAX));
    t->is_valid &= ~((s->a.on_face & (s->b.on_face | s->b.on_edge)) | (s->a.on_edge & s->b.on_face));
    t->turn = lane3_zero();
    t->slide_a = t->slide_b = t->leftover = lane_of(0);
    t->is_pinned = t->has_changed = t->is_on_border = mask_of_bits(0);
}

/* There is no line search. A step that made things worse stands, and the next is shorter. */
TAC_INLINE void adjust_trust(search *s, lane range)
{
    s->trust = lane_select(lane_less(s->last_range * (1 + 1e-9), range), 0.5 * lane_min(s->last_turn, s->trust) + 1e-12,
                           lane_min(2 * s->trust, lane_of(WIDEST_TURN)));
}

/* Sorts the chosen lanes by how far the contact point is outside their features. */
TAC_INLINE void judge_excess(const search *s, step *t, lane_mask chosen, lane excess)
{
    const lane_mask is_inside = lane_at_most(excess, s->slack);
    t->is_pinned |= chosen & is_inside;
    t->has_changed |= chosen & ~is_inside;
    t->is_on_border |= chosen & lane_less(-BORDER * lane_min(s->a.inner, s->b.inner), excess);
}

/* Where a face or two edges fix the normal, either they hold the contact point or one of them is left. */
TAC_INLINE void test_fixed_normal(search *s, step *t)
{
    side *a = &s->a, *b = &s->b;
    const lane_mask on_a = s->live & a->on_face, on_b = s->live & b->on_face;
    const lane_mask on_edges = s->live & a->on_edge & b->on_edge;
    if (mask_any(on_a))
        judge_excess(s, t, on_a, side_leave_face(a, on_a, t->residual, s->slack));
    if (mask_any(on_b))
        judge_excess(s, t, on_b, side_leave_face(b, on_b, t->residual, s->slack));
    if (mask_any(on_edges)) {
        const lane3 across = lane3_cross(t->normal, a->along);
        const lane sine = lane3_dot(across, b->along);
        t->slide_b = lane3_dot(across, t->residual) / sine;
        t->slide_a = lane3_dot(a->along, t->residual) - t->slide_b * lane3_dot(a->along, b->along);
        const lane excess_a = lane_abs(t->slide_a) - a->reach, excess_b = lane_abs(t->slide_b) - b->reach;
        judge_excess(s, t, on_edges, lane_max(excess_a, excess_b));
        t->is_on_border |= on_edges & lane_less(lane_abs(sine), lane_of(BORDER));
        const lane_mask leaving = on_edges & t->has_changed, by_a = lane_less(excess_b, excess_a);
        side_leave_edge(a, leaving & by_a, t->slide_a);
        side_leave_edge(b, leaving & ~by_a, t->slide_b);
    }
    if (!mask_any(t->has_changed))
        return;
    side_describe(a);
    side_describe(b);
    t->residual = lane3_select(t->has_changed, residual_of(s, t), t->residual);
}

/* A cap that lies flat takes up what it can of the residual, after the other side has slid as near as it can. */
TAC_INLINE void spread_cap(side *cap, const side *other, step *t, lane_mask chosen)
{
    cap->is_flat &= chosen;
    if (!mask_any(cap->is_flat))
        return;
    const lane reach = lane_select(other->on_edge, other->reach, lane_of(0));
    const lane slide = lane_clamp(lane3_dot(t->residual, other->along), -reach, reach);
    t->residual = lane3_sub(t->residual, side_spread_cap(cap, lane3_add_scaled(t->residual, -slide, other->along)));
}

/* Any unit vector square to the unit vector n. */
TAC_INLINE lane3 tangent_of(lane3 n)
{
    const lane pole = lane_sign(n.z), k = n.y / (pole + n.z);
    return (lane3){-k * n.x, pole - k * n.y, -n.y};
}

/*
 * The Newton step, in the tangents u and v, with u along the edge if there is one. Eliminating the turn along v leaves
 * one equation. Sliding along the edge meets as much of it as the edge is long, and the rest turns n off the edge.
 */
TAC_INLINE void find_turn(search *s, step *t, lane_mask chosen)
{
    side *a = &s->a, *b = &s->b;
    spread_cap(a, b, t, chosen);
    spread_cap(b, a, t, chosen);
    const lane_mask on_edge = a->on_edge | b->on_edge;
    const lane zero = lane_of(0), reach = lane_select(a->on_edge, a->reach, lane_select(b->on_edge, b->reach, zero));
    lane3 u = lane3_select(a->on_edge, a->along, b->along);
    if (mask_any(chosen & ~on_edge))
        u = lane3_select(on_edge, u, tangent_of(t->normal));
    const lane3 v = lane3_cross(t->normal, u);
    const lane want_u = lane3_dot(t->residual, u), want_v = lane3_dot(t->residual, v);
    curvature bend = {zero, zero, zero};
    side_add_curvature(a, u, v, want_u, &bend);
    side_add_curvature(b, u, v, want_u, &bend);

    /* Raising the pivots bounds the step, and makes it steepest descent where nothing is curved. */
    const lane size = lane_max(lane_abs(want_u) - reach, zero) + lane_abs(want_v);
    const lane least_pivot = size * (1 / s->trust) + DBL_MIN;
    const lane give_v = 1 / lane_max(bend.second, least_pivot), coupling = bend.mixed * give_v;
    const lane pivot_u = bend.first - coupling * bend.mixed, rest_u = want_u - coupling * want_v;
    const lane slide = lane_clamp(rest_u, -reach, reach), beyond = rest_u - slide;
    const lane_mask moves = chosen & lane_less(s->slack, size);
    const lane_mask leaves = moves & on_edge & lane_less(s->slack, lane_abs(beyond));
    const lane turn_u = lane_select(leaves | (moves & ~on_edge), beyond / lane_max(pivot_u, least_pivot), zero);
    const lane turn_v = lane_select(moves, want_v * give_v - coupling * turn_u, zero);
    t->turn = lane3_add_scaled(lane3_scale(turn_u, u), turn_v, v);
    t->turn = lane3_select(chosen, t->turn, lane3_zero());

    const lane leftover = lane_abs(want_u - slide - bend.first * turn_u - bend.mixed * turn_v) +
                          lane_abs(want_v - bend.mixed * turn_u - bend.second * turn_v);
    t->leftover = lane_select(chosen, leftover, zero);
    t->slide_a = lane_select(chosen, slide, t->slide_a);
    t->slide_b = lane_select(chosen, slide, t->slide_b);
    const lane flat = 1e-14 * (bend.first + bend.second);
    const lane_mask at_end = lane_less((1 - BORDER) * reach, lane_abs(rest_u));
    t->is_on_border |=
        chosen & (lane_at_most(bend.second, flat) | (on_edge & at_end) | (lane_at_most(pivot_u, flat) & ~on_edge));
    t->has_changed |= leaves;
    side_leave_edge(a, leaves & a->on_edge, slide);
    side_leave_edge(b, leaves & b->on_edge, slide);
}

/* The point that the step predicts. Adds to `drop` what the turn takes off the support function. */
TAC_INLINE lane3 predicted_point(const side *s, const step *t, lane slide, lane *square, lane *drop)
{
    const lane3 bend = side_bend(s, t->turn, lane3_dot(t->residual, s->along), square);
    const lane3 point = lane3_add(side_point(s, t->normal), bend);
    *drop += 0.5 * lane3_dot(bend, t->turn);
    slide = lane_clamp(slide, -s->reach, s->reach);
    return lane3_select(s->on_edge, lane3_add_scaled(point, slide, s->along), point);
}

/* What the support function would gain at an end of the edge, if the normal is not quite square to it. */
TAC_INLINE lane edge_error(const side *s, lane3 normal)
{
    return lane_select(s->on_edge, s->reach * lane_abs(lane3_dot(s->along, normal)), lane_of(0));
}

/* Writes the solution of each candidate that the certificate proves, and returns those lanes. */
TAC_INLINE lane_mask certify(const search *s, const step *t, lane_mask candidates, double tolerance,
                             proximity_solution *const solutions[LANE_COUNT])
{
    lane square_a, square_b, drop = lane_of(0);
    const lane3 own_a = predicted_point(&s->a, t, t->slide_a, &square_a, &drop);
    const lane3 own_b = predicted_point(&s->b, t, t->slide_b, &square_b, &drop);
    const lane3 sum = lane3_scale(t->range, s->direction);
    const lane3 point_a = lane3_select(s->a.on_face, lane3_sub(sum, own_b), own_a);
    const lane3 point_b = lane3_select(s->b.on_face, lane3_sub(sum, own_a), own_b);
    const lane error = t->leftover + edge_error(&s->a, t->normal) + edge_error(&s->b, t->normal);
    lane_mask proven =
        candidates & lane_at_most(lane_max(square_a, square_b), lane_of(tolerance)) & lane_at_most(error, s->allowance);
    proven = side_confirm(&s->a, proven, t->normal, point_a, s->allowance);
    proven = side_confirm(&s->b, proven, t->normal, point_b, s->allowance);
    if (!mask_any(proven))
        return proven;

    /* The last turn improves the range to third order. The points shrink with it, so that x is the one proven. */
    const lane range = t->range - drop * t->secant, shrink = range / t->range;
    const lane3_array on_a = {lane3_scale(shrink, point_a)}, on_b = {lane3_scale(-shrink, point_b)};
    const lane square = lane3_dot(t->turn, t->turn);
    const lane3_array normal = {
        lane3_scale(1 - square * (0.5 - square * (0.375 - 0.3125 * square)), lane3_add(t->normal, t->turn))};
    const lane_array scale = {1 / range}, codes_a = {sign_code(&s->a)}, codes_b = {sign_code(&s->b)};
    for (unsigned rest = mask_bits(proven); rest;) {
        const int i = next_lane(&rest);
        proximity_solution *solution = solutions[i];
        solution->normal = lane3_get(&normal, i);
        solution->features[0] = side_feature(&s->a, codes_a.at[i], i);
        solution->features[1] = side_feature(&s->b, codes_b.at[i], i);
        solution->scale = scale.at[i];
        solution->points[0] = lane3_get(&on_a, i);
        solution->points[1] = lane3_get(&on_b, i);
        solution->unique = !(mask_bits(t->is_on_border) >> i & 1);
    }
    return proven;
}

/* Takes the step as far as the first wall, and crosses that. */
TAC_INLINE void advance(search *s, int steps, const step *t, const wall *wall_a, const wall *wall_b)
{
    const lane one = lane_of(1), fraction = lane_min(lane_min(wall_a->fraction, wall_b->fraction), one);
    const lane_mask is_blocked = s->live & lane_at_most(lane_min(wall_a->fraction, wall_b->fraction), one);
    /* Features that have no normal in common, or whose only one is outside a wall, are chosen afresh. */
    const lane_mask is_lost = s->live & (~t->is_valid | (is_blocked & t->is_pinned));
    const lane_mask crosses = is_blocked & ~is_lost, by_a = lane_at_most(wall_a->fraction, wall_b->fraction);
    s->heading = lane3_select(t->is_valid, lane3_add_scaled(t->normal, fraction, t->turn), s->heading);

    /* A wall that was passed before the step began makes the range too low to compare with. */
    s->last_range = lane_select(lane_less(lane_of(0), fraction), t->range, lane_of(INFINITY));
    s->last_turn = fraction * (lane_abs(t->turn.x) + lane_abs(t->turn.y) + lane_abs(t->turn.z));

    s->may_leap = has_sphere(s) && steps < 4 ? crosses | t->has_changed : mask_of_bits(0);
    const lane_mask cap_a = side_cross_wall(&s->a, crosses & by_a, wall_a);
    const lane_mask cap_b = side_cross_wall(&s->b, crosses & ~by_a, wall_b);
    s->pick_a = is_lost | cap_b;
    s->pick_b = is_lost | cap_a;
    const lane_mask jumps = s->pick_a | s->pick_b;
    if (!mask_any(jumps))
        return;
    const lane_mask is_backwards = is_lost & ~lane_less(lane_of(0), lane3_dot(s->heading, s->direction));
    s->heading = lane3_select(is_backwards, s->direction, s->heading);
    s->heading = lane3_select(cap_a, lane3_scale(s->a.signs[0], s->a.axes[0]), s->heading);
    s->heading = lane3_select(cap_b, lane3_scale(s->b.signs[0], s->b.axes[0]), s->heading);
    s->last_range = lane_select(jumps, lane_of(INFINITY), s->last_range);
}

TAC_INLINE void begin(search *s, const placed_pair *const pairs[LANE_COUNT],
                      proximity_solution *const solutions[LANE_COUNT], double tolerance)
{
    lane3_array direction, normal;
    shape_feature features[2][LANE_COUNT];
    for (int i = 0; i < LANE_COUNT; ++i) {
        lane3_set(&direction, i, pairs[i]->direction);
        lane3_set(&normal, i, solutions[i]->normal);
        features[0][i] = solutions[i]->features[0];
        features[1][i] = solutions[i]->features[1];
    }
    side *a = &s->a, *b = &s->b;
    side_load(a, pairs, 0);
    side_load(b, pairs, 1);
    s->direction = direction.all;
    s->heading = normal.all;
    const lane error = tolerance * lane_min(a->inner, b->inner), rounding = 2e-15 * (a->outer + b->outer);
    s->slack = 1e-3 * error + rounding;
    s->allowance = 0.05 * error + 2 * rounding;

    s->trust = s->last_turn = lane_of(WIDEST_TURN);
    s->last_range = lane_of(INFINITY);

    const lane_mask has_normal = lane_less(lane_of(0), lane3_dot(s->heading, s->direction)) &
                                 lane_less(lane_abs(lane3_dot(s->heading, s->heading) - 1), lane_of(0.5));
    if (mask_any(s->live & ~has_normal))
        s->heading = lane3_select(has_normal, s->heading, guess_normal(a, b, s->direction));
    side_stretch_axes(a);
    side_stretch_axes(b);

    lane_mask is_known = has_normal;
    if (mask_any(is_known))
        is_known &= side_recall(a, features[0]) & side_recall(b, features[1]);
    s->may_leap = has_sphere(s) ? s->live : is_known;
    s->pick_a = s->pick_b = s->live & ~is_known;
    a->is_new = b->is_new = s->live;
}

/* The lanes that may take another step. A walk over many facets needs about the root of their number. */
TAC_INLINE lane_mask has_patience(const search *s, int steps)
{
    enum { USUAL_STEPS = 32 };
    if (steps < USUAL_STEPS)
        return s->live;
    unsigned patient = 0;
    for (int i = 0; i < LANE_COUNT; ++i) {
        int facets = 0;
        if (has_facets(&s->a))
            facets += facet_count(s->a.shapes[i], s->a.kind == TAC_SHAPE_POLYGON, FEATURE_VERTEX);
        if (has_facets(&s->b))
            facets += facet_count(s->b.shapes[i], s->b.kind == TAC_SHAPE_POLYGON, FEATURE_VERTEX);
        patient |= (unsigned)((steps - USUAL_STEPS) * (steps - USUAL_STEPS) < 16 * facets) << i;
    }
    return s->live & mask_of_bits(patient);
}

/*
 * Searches in the first `count` lanes, whose pairs all have the same two kinds; the others repeat one of them. Each
 * solution comes in with a start: a unit normal or else zero, and features that may be unknown or wrong. Returns the
 * lanes that are proven, as bits. The others only have their steps counted.
 */
TAC_INLINE unsigned search_lanes(const placed_pair *const pairs[LANE_COUNT], int count,
                                 const tac_proximity_options *options, proximity_solution *const solutions[LANE_COUNT])
{
    const double tolerance = options->tolerance;
    search s;
    s.live = mask_of_bits((1U << count) - 1);
    begin(&s, pairs, solutions, tolerance);
    unsigned solved = 0;
    for (int steps = 1; mask_any(s.live); ++steps) {
        step t;
        measure(&s, &t);
        adjust_trust(&s, t.range);
        test_fixed_normal(&s, &t);
        if (mask_any(s.live & ~t.is_pinned))
            find_turn(&s, &t, s.live & ~t.is_pinned);
        wall wall_a, wall_b;
        side_first_wall(&s.a, s.live, t.normal, t.turn, s.slack, &wall_a);
        side_first_wall(&s.b, s.live, t.normal, t.turn, s.slack, &wall_b);
        t.is_on_border |= wall_a.is_near | wall_b.is_near;

        lane_mask done = s.live & ~t.has_changed & t.is_valid &
                         lane_at_most(lane3_dot(t.turn, t.turn), lane_of(smaller(tolerance, 1e-4))) &
                         lane_less(lane_of(1), lane_min(wall_a.fraction, wall_b.fraction));
        if (mask_any(done))
            done = certify(&s, &t, done, tolerance, solutions);
        solved |= mask_bits(done);
        if (LANE_COUNT == 1 && TAC_UNLIKELY(options->log))
            tac_proximity_log_step(pairs[0], options, steps, lane3_get(&(lane3_array){t.normal}, 0), solved);
        const lane_mask goes_on = has_patience(&s, steps) & ~done;
        for (unsigned rest = mask_bits(s.live & ~goes_on); rest;)
            solutions[next_lane(&rest)]->steps += steps;
        s.live = goes_on;
        if (mask_any(s.live))
            advance(&s, steps, &t, &wall_a, &wall_b);
    }
    return solved;
}

#endif
