/* Newton's method along the central path, with an exact line search. */
#include "solvers/proximity/barrier.h"

#include "solvers/proximity/row_factor.h"

enum { MAX_CORRECTIONS = 2000 };

static void cone_slack(const barrier_side *side, double rows[4][LOCAL_SIZE], double *slack)
{
    const tac_conic_form *form = &side->placed->shape->conic;
    for (int i = 0; i < 4; i++) {
        row_entries(i < form->cone_size ? form->cone[i] : (tac_conic_row){0}, rows[i]);
        slack[i] = dense_dot(LOCAL_SIZE, rows[i], side->q);
    }
}

/* The least alpha that makes a side feasible, while its q has none. */
static double least_alpha(const barrier_side *side)
{
    const tac_conic_form *form = &side->placed->shape->conic;
    double least = 0, rows[4][LOCAL_SIZE], slack[4];
    for (int i = 0; i < form->orthant_count; i++) {
        const tac_conic_row row = shape_orthant_row(side->placed->shape, i);
        least = larger(-vec3_dot(row.y, vec3_load(side->q)) / row.alpha, least);
    }
    if (form->cone_size == 0)
        return least;
    cone_slack(side, rows, slack);
    return larger(-cone_margin(slack, 4) / form->cone[0].alpha, least);
}

/* Between the centres, half way through any sweep, and well inside both shapes. */
static void start(const placed_pair *pair, const vec3 *sweep, double smoothing, barrier *centre)
{
    centre->is_swept = sweep != NULL;
    centre->sweep = sweep ? *sweep : (vec3){0, 0, 0};
    centre->time = 0.5;
    centre->unknowns = LOCAL_EXTRA;
    centre->degree = sweep ? 2 : 0;

    const vec3 offset = vec3_add_scaled(placed_offset(&pair->sides[0], &pair->sides[1]), centre->time, centre->sweep);
    const double shares[2] = {pair->sides[0].shape->outer_radius, -pair->sides[1].shape->outer_radius};
    double least = 0;
    for (int k = 0; k < 2; k++) {
        barrier_side *side = &centre->sides[k];
        const tac_conic_form *form = &pair->sides[k].shape->conic;
        side->placed = &pair->sides[k];
        side->first_extra = centre->unknowns;
        dense_zero(LOCAL_SIZE, side->q);
        const vec3 y = vec3_scale(shares[k] / (shares[0] - shares[1]), offset);
        vec3_store(side->q, mat3_apply_transposed(side->placed->rotation, y));
        least = larger(least_alpha(side), least);
        centre->unknowns += form->extra_count;
        centre->degree += form->orthant_count + (form->cone_size > 0);
    }
    centre->unknowns += centre->is_swept;
    centre->sides[0].q[LOCAL_ALPHA] = centre->sides[1].q[LOCAL_ALPHA] = 1.5 * least + smoothing;
    centre->mu = (0.5 * least + smoothing) / centre->degree;
}

static void linearise_cone(barrier_side *side)
{
    double rows[4][LOCAL_SIZE], slack[4];
    cone_slack(side, rows, slack);
    side->scaling = cone_scaling_to_axis(slack, 4, side->w);
    for (int j = 0; j < LOCAL_SIZE; j++) {
        double column[4] = {rows[0][j], rows[1][j], rows[2][j], rows[3][j]};
        cone_unscale(&side->scaling, side->w, column, 4, column);
        for (int i = 0; i < 4; i++)
            side->scaled_rows[i][j] = rows[i][j] = column[i];
    }
    dense_add_scaled(LOCAL_SIZE, -1, rows[0], side->gradient);
    for (int i = 0; i < side->placed->shape->conic.cone_size; i++)
        row_factor_add(LOCAL_SIZE, side->factor, 1, rows[i]);
}

static void linearise_side(barrier_side *side)
{
    const tac_conic_form *form = &side->placed->shape->conic;
    dense_zero(LOCAL_SIZE, side->gradient);
    row_factor_begin(LOCAL_SIZE, side->factor);
    for (int i = 0; i < form->orthant_count; i++) {
        double row[LOCAL_SIZE];
        const double inverse = load_row(side, i, row);
        dense_add_scaled(LOCAL_SIZE, -inverse, row, side->gradient);
        row_factor_add(LOCAL_SIZE, side->factor, inverse * inverse, row);
    }
    if (form->cone_size > 0)
        linearise_cone(side);
}

/* Finds the barrier's gradient and factors its Hessian. */
static void linearise(barrier *centre)
{
    const int n = centre->unknowns;
    dense_zero(BARRIER_SIZE, centre->gradient);
    row_factor_begin(n, centre->factor);
    for (int k = 0; k < 2; k++) {
        barrier_side *side = &centre->sides[k];
        linearise_side(side);
        add_lifted(centre, k, side->gradient, centre->gradient);
        for (int i = 0; i < LOCAL_EXTRA + side->placed->shape->conic.extra_count; i++) {
            double column[LOCAL_SIZE], row[BARRIER_SIZE] = {0};
            for (int j = 0; j < LOCAL_SIZE; j++)
                column[j] = j == i ? 1 : side->factor[j * LOCAL_SIZE + i];
            add_lifted(centre, k, column, row);
            row_factor_add(n, centre->factor, side->factor[i * LOCAL_SIZE + i], row);
        }
    }
    if (centre->is_swept) {
        const double early = 1 / centre->time, late = 1 / (1 - centre->time);
        centre->gradient[n - 1] += late - early;
        centre->factor[n * n - 1] += early * early + late * late;
    }
    row_factor_finish(n, centre->factor);
}

/* About the relative error that rounding leaves in the least slack. */
static double slack_noise(const barrier *centre)
{
    double sum = centre->is_swept ? 1 / (1 - centre->time) : 0;
    for (int k = 0; k < 2; k++) {
        const double *q = centre->sides[k].q, *gradient = centre->sides[k].gradient;
        sum += fabs(gradient[LOCAL_ALPHA]) * q[LOCAL_ALPHA] + vec3_norm(vec3_load(gradient)) * vec3_norm(vec3_load(q));
    }
    return DBL_EPSILON * sum;
}

/* Returns the Newton decrement: the step's length in the Hessian's norm, which bounds each slack's relative change. */
static double newton_step(const barrier *centre, double mu, double *step)
{
    double descent[BARRIER_SIZE];
    for (int i = 0; i < BARRIER_SIZE; i++)
        step[i] = descent[i] = -centre->gradient[i] - (i == LOCAL_ALPHA ? 1 / mu : 0);
    cholesky_solve(centre->unknowns, centre->factor, 1, step);
    return sqrt(fabs(dense_dot(centre->unknowns, descent, step)));
}

/* The objective along a step, at one length. Each slack, or eigenvalue of a cone, grows there by 1 + length growth. */
typedef struct line_point {
    double length, slope, curvature;
    double exit_rate; /* As in cone_exit_rate(). */
} line_point;

TAC_INLINE void add_logarithm(double weight, double growth, line_point *point)
{
    const double ratio = growth / (1 + point->length * growth);
    point->slope -= weight * ratio;
    point->curvature += weight * ratio * ratio;
    point->exit_rate = larger(-growth, point->exit_rate);
}

static line_point sample_line(const barrier *centre, const double *step, double length)
{
    line_point point = {.length = length, .slope = step[LOCAL_ALPHA] / centre->mu};
    for (int k = 0; k < 2; k++) {
        const barrier_side *side = &centre->sides[k];
        const tac_conic_form *form = &side->placed->shape->conic;
        double dq[LOCAL_SIZE], row[LOCAL_SIZE], ds[4];
        local_step(centre, k, step, dq);
        for (int i = 0; i < form->orthant_count; i++) {
            const double inverse = load_row(side, i, row);
            add_logarithm(1, dense_dot(LOCAL_SIZE, row, dq) * inverse, &point);
        }
        if (form->cone_size > 0) {
            scaled_cone_step(side, dq, ds);
            const double least = cone_margin(ds, 4);
            add_logarithm(0.5, least, &point);
            add_logarithm(0.5, 2 * ds[0] - least, &point);
        }
    }
    if (centre->is_swept) {
        add_logarithm(1, step[centre->unknowns - 1] / centre->time, &point);
        add_logarithm(1, step[centre->unknowns - 1] / (centre->time - 1), &point);
    }
    return point;
}

/* Newton's method on the slope times the room that is left, which has no pole at the boundary. */
static double line_search(const barrier *centre, const double *step)
{
    line_point point = sample_line(centre, step, 0);
    const double rate = point.exit_rate;
    double low = 0, high = rate > 0 ? 1 / rate : INFINITY;
    for (int trial = 0; trial < 40; trial++) {
        if (point.slope < 0)
            low = point.length;
        else
            high = point.length;
        const double pole = rate / (1 - rate * point.length);
        double length = point.length - point.slope / (point.curvature - point.slope * pole);
        if (!(length > low && length < high))
            length = 0.5 * (low + high);
        if (point.slope * point.slope < 0.25 * point.curvature)
            return length;
        point = sample_line(centre, step, length);
    }
    return low;
}

static void advance(barrier *centre, const double *step, double length)
{
    for (int k = 0; k < 2; k++) {
        double dq[LOCAL_SIZE];
        local_step(centre, k, step, dq);
        dense_add_scaled(LOCAL_SIZE, length, dq, centre->sides[k].q);
    }
    if (centre->is_swept)
        centre->time += length * step[centre->unknowns - 1];
    linearise(centre);
}

/* The normal of the plane that the multipliers give, not normalised. */
static vec3 net_force(const barrier *centre)
{
    return mat3_apply(centre->sides[0].placed->rotation, vec3_load(centre->sides[0].gradient));
}

/* The least separation of the centres along a direction, over any sweep. */
static double least_separation(const placed_pair *pair, const barrier *centre, vec3 direction)
{
    return pair->distance * vec3_dot(direction, pair->direction) + smaller(vec3_dot(direction, centre->sweep), 0);
}

static double lower_bound(const placed_pair *pair, const barrier *centre)
{
    const vec3 force = net_force(centre);
    return larger(least_separation(pair, centre, force) / placed_width(&pair->sides[0], &pair->sides[1], force), 0);
}

/* From near a central point, steps along the path's tangent towards `next_mu`, as far as the boundary allows. */
static void predict(barrier *centre, double next_mu)
{
    /* One solve gives both the step back to the path and the step along it. */
    const double fall = 1 - next_mu / centre->mu;
    double step[BARRIER_SIZE];
    newton_step(centre, centre->mu / (1 + fall), step);
    const double reach = 0.8, length = reach / larger(sample_line(centre, step, 0).exit_rate, reach);
    advance(centre, step, length);
    centre->mu = length == 1 ? next_mu : centre->mu * (1 - length * fall);
}

/* Newton steps at fixed mu, until the decrement is `enough` or is rounding noise. False if they do not get there. */
static bool correct(barrier *centre, double enough, int *steps)
{
    double last_decrement = INFINITY;
    for (int count = 0; count < MAX_CORRECTIONS; count++, ++*steps) {
        double step[BARRIER_SIZE];
        const double decrement = newton_step(centre, centre->mu, step);
        const bool is_stuck = last_decrement < 0.05 && decrement > 0.5 * last_decrement;
        if (decrement < larger(enough, smaller(slack_noise(centre), 0.05)) || is_stuck)
            return true;
        const double length = decrement < 0.2 ? 1 : line_search(centre, step);
        if (!(isfinite(decrement) && length > 0))
            return false;
        advance(centre, step, length);
        last_decrement = decrement;
    }
    return false;
}

static tac_status follow_path(const placed_pair *pair, const tac_proximity_options *options, barrier *centre,
                              tac_proximity_result *result)
{
    const double final_mu = options->smoothing / centre->degree;
    linearise(centre);
    while (correct(centre, 0.5, &result->steps)) {
        result->iterations++;
        if (options->log)
            options->log(options->log_context,
                         &(tac_proximity_iteration){true, result->iterations, lower_bound(pair, centre),
                                                    centre->sides[0].q[LOCAL_ALPHA]});
        /* The path ends early where the slacks would be left with fewer than three digits. */
        const double least_ratio = 1e3 * slack_noise(centre);
        if (centre->mu <= final_mu || least_ratio > 0.5)
            return correct(centre, 1e-11, &result->steps) ? TAC_OK : TAC_STALLED;
        if (result->iterations >= options->max_iterations)
            return TAC_ITERATION_LIMIT;
        predict(centre, larger(centre->mu * larger(0.1, least_ratio), final_mu));
    }
    return TAC_STALLED;
}

/* The smoothed value's own gradient by b's position, from the response of the central point to a force on alpha. */
static vec3 position_gradient(const barrier *centre)
{
    double response[BARRIER_SIZE] = {[LOCAL_ALPHA] = 1}, dq[LOCAL_SIZE];
    cholesky_solve(centre->unknowns, centre->factor, 1, response);
    local_step(centre, 1, response, dq);
    apply_hessian(&centre->sides[1], dq);
    return mat3_apply(centre->sides[1].placed->rotation, vec3_load(dq));
}

static void write_smoothed(const placed_pair *pair, const barrier *centre, tac_proximity_result *result)
{
    const placed_shape *a = &pair->sides[0], *b = &pair->sides[1];
    const double alpha = centre->sides[0].q[LOCAL_ALPHA];
    const vec3 from_a = mat3_apply(a->rotation, vec3_load(centre->sides[0].q));
    const vec3 from_b = mat3_apply(b->rotation, vec3_load(centre->sides[1].q));
    const vec3 gradient = position_gradient(centre);
    const double slope = vec3_norm(gradient);

    result->alpha = alpha - centre->degree * centre->mu;
    result->point = vec3_add(placed_centre(a), from_a);
    result->point_a = vec3_add_scaled(placed_centre(a), 1 / alpha, from_a);
    result->point_b = vec3_add_scaled(placed_centre(b), 1 / alpha, from_b);
    result->slope = slope > 1e-140 ? slope : 0;
    result->normal = slope > 1e-140 ? vec3_scale(1 / slope, gradient) : pair->direction;
    result->clearance = least_separation(pair, centre, result->normal) - placed_width(a, b, result->normal);
    result->unique = true;
}

tac_status tac_barrier_solve(const placed_pair *pair, const vec3 *sweep, const tac_proximity_options *options,
                             barrier *centre, tac_proximity_result *result)
{
    start(pair, sweep, options->smoothing, centre);
    result->iterations = result->steps = 0;
    const tac_status status = follow_path(pair, options, centre, result);
    write_smoothed(pair, centre, result);
    if (status == TAC_OK && !sweep && is_cut_short(centre, options)) {
        proximity_solution exact;
        TAC_TRY(tac_proximity_solve(pair, options, NULL, &exact));
        result->alpha = larger(exact.scale * pair->distance - options->smoothing, result->alpha);
    }
    if (status == TAC_OK)
        return TAC_OK;
    result->alpha = lower_bound(pair, centre);
    return TAC_FAIL(status, "proximity with a smoothing of %g %s after %d iterations", options->smoothing,
                    status == TAC_STALLED ? "stalled" : "reached max_iterations", result->iterations);
}

tac_status tac_proximity_smooth(const placed_pair *pair, const tac_proximity_options *options,
                                tac_proximity_result *result)
{
    barrier centre;
    return tac_barrier_solve(pair, NULL, options, &centre, result);
}
