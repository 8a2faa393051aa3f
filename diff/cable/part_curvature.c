/*
 * Between two points the curvature is that of the bodies' turning. At an arc it holds the second variation of a
 * geodesic, and so the slope of Gaussian curvature across it: a third derivative of F, which surfaces do not supply.
 * There it is a central difference of the analytic gradient, on a copy of the path that is stepped along its analytic
 * response. The copy is off the true path by the square of the step, alike on both sides, so nothing is solved again.
 */
#include "diff/cable/part_curvature.h"

#include "diff/cable/response.h"
#include "diff/implicit.h"

/* The most that a step turns anything, in radians, and the accuracy of the arcs whose difference it divides. */
static const double step_turn = 1e-5, arc_tolerance = 1e-13;

/* The links from the point before a straight part to the point after it. Nothing beyond them moves the part. */
typedef struct link_span {
    int first, last;
} link_span;

static link_span span_around(const cable_path *path, int link)
{
    link_span span = {link - 1, link};
    while (node_of(path, &path->links[span.first])->surface)
        span.first--;
    while (node_of(path, &path->links[span.last])->surface)
        span.last++;
    return span;
}

static int slot_of(const cable_response *response, int link)
{
    return response->cable->slots[response->path->links[link].element];
}

static bool span_has_body(const cable_response *response, link_span span, int slot)
{
    for (int i = span.first; i <= span.last; i++) {
        if (slot_of(response, i) == slot)
            return true;
    }
    return false;
}

/* An end that turns with its body moves on a circle. */
static void add_turning(const tac_cable_state *state, int element, vec3 load, double *hessian, size_t stride)
{
    const int slot = state->cable->slots[element];
    if (slot < 0)
        return;
    const mat3 curvature = rotation_curvature(load, arm_of(&state->path.nodes[element]));
    for (int k = 0; k < 3; k++) {
        double *row = hessian + (6 * slot + 3 + k) * stride + 6 * slot + 3;
        vec3_store(row, vec3_add(vec3_load(row), curvature.row[k]));
    }
}

/*
 * Writes minus the gradient of the loads' work, for the cost of one response. By reciprocity that is how the gradient
 * of length changes when the loads kink the straight part at its ends. A load along the part works through the
 * contact's slide, which keeps the part tangent, so it acts as a couple across the part and a wrench on the obstacle.
 */
static void find_reaction(const cable_response *response, const loaded_part *part, double *reaction)
{
    const cable_path *path = response->path;
    const cable_link *link = &path->links[part->link];
    const cable_end *ends[2] = {&link[-1].last, &link->first};
    double *errors[2] = {response->step + ARC_FREEDOMS * (part->link - 1) + LAST_NORMAL,
                         response->step + ARC_FREEDOMS * part->link + FIRST_NORMAL};
    double leverage[2] = {0, 0}, twist[2] = {0, 0};
    vec3 couple = {0, 0, 0};
    for (int k = 0; k < 2; k++) {
        const cable_node *node = node_of(path, link - 1 + k);
        if (!node->surface)
            continue;
        const tac_surface_frame *at = k == 0 ? &node->arc.last : &node->arc.first;
        leverage[k] = slide_for(node, at, vec3_dot(part->loads[k], link->direction));
        twist[k] = leverage[k] * at->torsion;
        couple = vec3_add_scaled(couple, leverage[k] * link->inverse_length, ends[k]->normal);
    }
    const vec3 forces[2] = {vec3_add(part->loads[0], couple), vec3_sub(part->loads[1], couple)};

    dense_zero(ARC_FREEDOMS * path->link_count, response->step);
    for (int k = 0; k < 2; k++) {
        const double sign = k == 0 ? 1 : -1;
        errors[k][0] = sign * vec3_dot(forces[k], ends[k]->normal);
        errors[k][1] = sign * (vec3_dot(forces[k], ends[k]->binormal) - twist[k]);
    }
    tac_cable_clear_motions(response);
    tac_cable_respond_to_errors(response);
    tac_cable_vary_gradient(response, -1, (vec3){0, 0, 0}, reaction, 1);

    for (int k = 0; k < 2; k++) {
        const int slot = slot_of(response, part->link - 1 + k);
        if (slot < 0)
            continue;
        const vec3 lever = vec3_add(arm_of(node_of(path, link - 1 + k)), ends[k]->lever);
        const vec3 torque = vec3_add_scaled(vec3_cross(lever, forces[k]), leverage[k], ends[k]->binormal);
        double *wrench = reaction + 6 * slot;
        vec3_store(wrench, vec3_sub(vec3_load(wrench), forces[k]));
        vec3_store(wrench + 3, vec3_sub(vec3_load(wrench + 3), torque));
    }
}

/* The step along a pose coordinate, whose response has just been found, that turns the span by `step_turn`. */
static double choose_step(const cable_response *response, link_span span, int coordinate)
{
    double rate = coordinate % 6 < 3 ? 0 : 1;
    for (int i = span.first + 1; i <= span.last; i++) {
        const cable_link *link = &response->path->links[i];
        const link_motion *motion = &response->motions[i];
        rate = larger(rate, link->inverse_length * (vec3_norm(motion->first.shift) + vec3_norm(motion[-1].last.shift)));
        const cable_node *node = node_of(response->path, link);
        if (!node->surface)
            continue;
        const double *step = response->step + ARC_FREEDOMS * i;
        const vec3 ends[2] = {vec3_load(step), variation_at_last(&node->arc, step)};
        for (int k = 0; k < 2; k++)
            rate = larger(rate, (fabs(ends[k].x) + fabs(ends[k].y)) / node->surface->size + fabs(ends[k].z));
    }
    return rate > 0 ? step_turn / rate : step_turn;
}

static void step_body(cable_node *node, int axis, double step)
{
    const vec3 arm = arm_of(node);
    node->place.body = tac_pose_moved(node->place.body, (vec3){0, 0, 0}, vec3_scale(step, vec3_axis(axis - 3)));
    const vec3 shift = vec3_add_scaled(vec3_sub(arm_of(node), arm), step, vec3_axis(axis));
    node->placement = (frame){placement_of(&node->place).rotation, vec3_add(node->placement.origin, shift)};
}

/* An arc that only grazes may be stepped to a negative length. It is continued there, to keep the same contacts. */
static tac_status step_arc(cable_node *node, const double *rates, double step, const tac_surface_options *options)
{
    double variation[ARC_FREEDOMS];
    for (int j = 0; j < ARC_FREEDOMS; j++)
        variation[j] = step * rates[j];
    const double overshoot = smaller(node->arc.length + variation[STRETCH], 0);
    if (overshoot < 0)
        variation[STRETCH] = -node->arc.length;
    tac_geodesic arc;
    TAC_TRY(tac_cable_vary_arc(node, variation, options, &arc));
    node->arc = arc;
    if (overshoot == 0)
        return TAC_OK;
    const tac_surface_frame *at = &arc.first;
    node->arc.jacobi[SHIFT_BY_TURN] = overshoot;
    node->arc.jacobi[TURN_BY_SHIFT] = -overshoot * (at->curvature * at->cross_curvature - at->torsion * at->torsion);
    return node->surface->type->frame(node->surface, vec3_add_scaled(at->point, overshoot, at->tangent), at->tangent,
                                      options, &node->arc.last);
}

/* Makes `copy` the path after a step along a pose coordinate, to which the arcs answer at `rates`. */
static tac_status step_path(const cable_response *response, link_span span, int coordinate, const double *rates,
                            double step, cable_path *copy)
{
    tac_surface_options fine = *response->options;
    fine.geodesic_tolerance = arc_tolerance;
    fine.projection_tolerance = smaller(fine.projection_tolerance, arc_tolerance);
    fine.max_geodesic_steps = (int)smaller(1000.0 * fine.max_geodesic_steps, INT32_MAX);

    tac_cable_copy_path(response->path, copy);
    /* Far from the world's origin, a position would round the step away. */
    const vec3 origin = node_of(copy, &copy->links[span.first])->placement.origin;
    for (int i = span.first; i <= span.last; i++) {
        const int element = copy->links[i].element;
        cable_node *node = &copy->nodes[element];
        node->placement.origin = vec3_sub(node->placement.origin, origin);
        if (slot_of(response, i) == coordinate / 6)
            step_body(node, coordinate % 6, step);
        if (node->surface)
            TAC_TRY(tac_cable_blame(response->cable, element, step_arc(node, rates + ARC_FREEDOMS * i, step, &fine)));
    }
    tac_cable_link(copy);
    copy->error = response->path->error; /* It sets the least pivot, and the links outside the span were left behind. */
    tac_cable_factor(copy);
    return TAC_OK;
}

tac_status tac_cable_add_part_curvature(tac_cable_state *state, const loaded_part *part, double *work, double *hessian,
                                        size_t stride)
{
    const link_span span = span_around(&state->path, part->link);
    if (span.last == span.first + 1) {
        for (int k = 0; k < 2; k++)
            add_turning(state, state->path.links[span.first + k].element, part->loads[k], hessian, stride);
        return TAC_OK;
    }
    const int n = 6 * state->cable->body_count;
    const cable_response response = tac_cable_begin_response(state);
    cable_response stepped = response;
    stepped.path = &state->spares[0];
    stepped.step = state->last_step;
    for (int column = 0; column < n; column++) {
        if (!span_has_body(&response, span, column / 6))
            continue;
        tac_cable_respond_to_pose(&response, column);
        const double size = choose_step(&response, span, column);
        for (int side = -1; side <= 1; side += 2) {
            TAC_TRY(step_path(&response, span, column, response.step, side * size, &state->spares[0]));
            find_reaction(&stepped, part, work);
            /* Half goes to the transpose, which drops the skew part that rotations give the differences. */
            for (int row = 0; row < n; row++) {
                const double half = -side * work[row] / (4 * size);
                hessian[row * stride + column] += half;
                hessian[column * stride + row] += half;
            }
        }
    }
    return TAC_OK;
}
