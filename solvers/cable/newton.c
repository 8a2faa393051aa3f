/* Newton's method at fixed poses: from a path that is nearly smooth to a minimum of length. */
#include "solvers/cable/path.h"

#include <string.h>

static tac_status vary_frame(const tac_surface *surface, const tac_surface_frame *end, vec3 variation,
                             const tac_surface_options *options, tac_surface_frame *varied)
{
    const vec3 point = vec3_add(end->point, frame_slide(end, variation.x, variation.y));
    const vec3 direction = vec3_add_scaled(vec3_add_scaled(end->tangent, variation.z, end->binormal),
                                           -frame_pitch(end, variation.x, variation.y), end->normal);
    return surface->type->frame(surface, point, direction, options, varied);
}

tac_status tac_cable_vary_arc(const cable_node *node, const double step[ARC_FREEDOMS],
                              const tac_surface_options *options, tac_geodesic *arc)
{
    TAC_TRY(vary_frame(node->surface, &node->arc.first, vec3_load(step), options, &arc->first));
    arc->length = node->arc.length + step[STRETCH];
    return node->surface->type->shoot(node->surface, options, arc);
}

/* Applies a step so small that the Jacobi fields give the new end as well as the integrator would. */
static tac_status nudge_arc(cable_node *node, const double step[ARC_FREEDOMS], const tac_surface_options *options)
{
    tac_geodesic *arc = &node->arc;
    arc->length += step[STRETCH];
    TAC_TRY(vary_frame(node->surface, &arc->last, variation_at_last(arc, step), options, &arc->last));
    return vary_frame(node->surface, &arc->first, vec3_load(step), options, &arc->first);
}

static bool turned_little(const tac_surface_frame *before, const tac_surface_frame *after)
{
    const double least_cosine = 0.7;
    return vec3_dot(before->normal, after->normal) > least_cosine &&
           vec3_dot(before->tangent, after->tangent) > least_cosine;
}

/* Shortens the step where it runs off the domain, or into curvature that the Jacobian could not foresee. */
static tac_status move_arc(cable_node *node, double step[ARC_FREEDOMS], const tac_surface_options *options)
{
    const vec3 last = variation_at_last(&node->arc, step);
    node->drift +=
        (fabs(step[SLIDE]) + fabs(step[SHIFT]) + fabs(last.x) + fabs(last.y)) / node->surface->size + fabs(step[TURN]);
    if (!node->is_rough && node->drift * node->drift < options->geodesic_tolerance)
        return nudge_arc(node, step, options);

    /* The step leaves an error of about its square, so integrating much more finely than that is wasted. */
    tac_surface_options effort = *options;
    if (node->drift > 5e-3 && !node->surface->type->span)
        effort.geodesic_tolerance =
            larger(options->geodesic_tolerance, smaller(1e-4 * node->drift * node->drift, 1e-7));

    tac_status status = TAC_OK;
    for (int attempt = 0; attempt < 10; attempt++) {
        tac_geodesic arc;
        status = tac_cable_vary_arc(node, step, &effort, &arc);
        if (status == TAC_OK && turned_little(&node->arc.first, &arc.first) &&
            turned_little(&node->arc.last, &arc.last)) {
            node->arc = arc;
            node->drift = 0;
            node->is_rough = effort.geodesic_tolerance > options->geodesic_tolerance;
            return TAC_OK;
        }
        for (int i = 0; i < ARC_FREEDOMS; i++)
            step[i] /= 2;
    }
    return status == TAC_OK ? TAC_STALLED : status;
}

static void find_step(const cable_path *path, double *steps, double push)
{
    for (int i = 0; i < path->link_count; i++)
        for (int j = 0; j < ARC_FREEDOMS; j++)
            steps[ARC_FREEDOMS * i + j] = -path->links[i].errors[j];
    steps[ARC_FREEDOMS * path->unstable + LAST_BINORMAL] -= push;
    tac_cable_solve_jacobian(path, 1, steps);
}

/* On a saddle the errors vanish, so push the unstable arc sideways, the way that it already leans. */
static void push_off_saddle(const cable_path *path, double *steps, double turn)
{
    const cable_link *link = &path->links[path->unstable];
    const cable_node *node = node_of(path, link);
    const double lean = variation_at_last(&node->arc, steps + ARC_FREEDOMS * path->unstable).y;
    find_step(path, steps, copysign(turn * node->surface->size / (2 * link->inverse_pivot), lean));
}

/* Moves every arc. `*agreement` is negative if that undoes the step before. */
static tac_status take_step(cable_solver *solver, cable_path *path, double *agreement)
{
    *agreement = 0;
    for (int i = 1; i + 1 < path->link_count; i++) {
        const int element = path->links[i].element;
        cable_node *node = &path->nodes[element];
        if (!node->surface)
            continue;
        double *step = solver->step + ARC_FREEDOMS * i, *before = solver->last_step + ARC_FREEDOMS * element;
        solver->culprit = element;
        node->is_rough = node->is_rough || path->neutral; /* A small pivot's sign needs fresh Jacobi fields. */
        TAC_TRY(move_arc(node, step, &solver->options->surface));
        for (int j = 0; j < ARC_FREEDOMS; j++) {
            const double angle = j == TURN ? step[j] : step[j] / node->surface->size;
            *agreement += angle * before[j];
            before[j] = angle;
        }
    }
    return TAC_OK;
}

/* Puts each arc that is alone between two points straight into place, where its surface has a closed form. */
static bool span_lone_arcs(cable_path *path)
{
    bool moved = false;
    for (int i = 1; i + 1 < path->link_count; i++) {
        cable_node *node = &path->nodes[path->links[i].element];
        if (!node->surface || !node->surface->type->span || node[-1].surface || node[1].surface)
            continue;
        tac_geodesic arc;
        if (node->surface->type->span(node->surface, frame_to_local(&node->placement, node[-1].placement.origin),
                                      frame_to_local(&node->placement, node[1].placement.origin), &node->arc, &arc) &&
            turned_little(&node->arc.first, &arc.first) && turned_little(&node->arc.last, &arc.last)) {
            node->arc = arc;
            node->drift = 0;
            moved = true;
        }
    }
    if (moved)
        tac_cable_link(path);
    return moved;
}

/* Gives TAC_STALLED for a lift-off that would make the cable jump, unless it may travel any distance. */
static tac_status update_contacts(cable_solver *solver, cable_path *path, double max_travel)
{
    tac_cable_watch(path);
    if (!tac_cable_lift_off(path, false)) {
        if (isfinite(max_travel))
            return TAC_STALLED;
        tac_cable_lift_off(path, true);
    }
    return path->link_count < path->node_count ? tac_cable_touch_down(solver, path) : TAC_OK;
}

static bool has_rough_arc(const cable_path *path)
{
    for (int i = 1; i + 1 < path->link_count; i++) {
        if (node_of(path, &path->links[i])->is_rough)
            return true;
    }
    return false;
}

/* An unstable arc slides downhill as one geodesic until its kinks grow large, its steps shrink or it goes in circles.
 */
static bool must_slip(const cable_path *path, double relative_step, int iteration)
{
    return path->unstable && (path->error > (iteration < 100 ? 0.3 : 0.03) || relative_step < 0.01);
}

/* Elimination shows an instability at its arc or a later one. So while slips do not help, earlier arcs take turns. */
static int element_to_slip(const cable_path *path, int fruitless_slips)
{
    int arcs = 1;
    while (node_of(path, &path->links[path->unstable - arcs])->surface)
        arcs++;
    return path->links[path->unstable - fruitless_slips % arcs].element;
}

tac_status tac_cable_settle(cable_solver *solver, cable_path *path, double max_travel)
{
    const tac_cable_options *options = solver->options;
    double turn = options->max_turn, travel = 0, push = 1;
    memset(solver->last_step, 0, sizeof(double[ARC_FREEDOMS]) * path->node_count);
    if (path->error > options->tolerance && span_lone_arcs(path))
        count_up(&solver->iterations);
    for (int iteration = 0, slips = 0, slips_in_a_row = 0;; iteration++) {
        TAC_TRY(update_contacts(solver, path, max_travel));
        solver->culprit = path->worst;
        if (isinf(path->error))
            return TAC_STALLED;
        tac_cable_factor(path);
        path->slipped = path->slipped || path->unstable;
        if (path->error <= options->tolerance && !path->unstable && !has_rough_arc(path))
            return TAC_OK;
        if (iteration == options->max_iterations)
            return TAC_ITERATION_LIMIT;

        if (isinf(max_travel) && must_slip(path, turn / options->max_turn, iteration)) {
            if (++slips > 4 * path->node_count)
                return TAC_STALLED;
            TAC_TRY(tac_cable_slip(solver, path, element_to_slip(path, slips_in_a_row++)));
            turn = options->max_turn;
            continue;
        }

        slips_in_a_row = 0;
        find_step(path, solver->step, 0);
        if (path->unstable && path->error < 1e-3) {
            /* A push that overshoots a minimum close by comes back to the saddle, for ever unless it weakens. */
            push *= iteration < 50 ? 1 : 0.7;
            push_off_saddle(path, solver->step, push * turn);
        }
        const double size = tac_cable_limit_step(path, solver->step, turn, options->max_turn),
                     error_before = path->error;
        travel += size;
        if (!(travel <= max_travel))
            return TAC_STALLED;
        double agreement;
        TAC_TRY(take_step(solver, path, &agreement));
        count_up(&solver->iterations);
        tac_cable_link(path);

        /* Steps that swing to and fro without gain are too long for the Jacobian. */
        const bool swinging = agreement < 0 && path->error > 0.5 * error_before;
        turn = swinging ? size / 2 : smaller(1.5 * turn, options->max_turn);
    }
}
