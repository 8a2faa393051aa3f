/*
 * The augmented-Lagrangian iterative LQR. Each round minimises the merit at fixed multipliers, by steps of the
 * linear-quadratic model with a line search; then the multipliers are updated and the penalty grows.
 *
 * States need not obey the dynamics: a step of fraction f closes that fraction of every defect.
 */
#include "solvers/trajectory/merit.h"

#include "lib/dense.h"
#include "lib/status.h"
#include "solvers/trajectory/calls.h"

#include <stdio.h>
#include <time.h>

enum {
    ROUND_ITERATIONS = 10, /* On a kink the model keeps promising; the next multipliers move the path off it. */
    MAX_HALVINGS = 20,
    FRUITLESS_ROUNDS = 3, /* at the largest penalty, before the problem is called infeasible */
};
#define NOT_BLOCKED INT64_MAX
static const double penalty_growth = 10, penalty_range = 1e8;
static const double least_damping = 1e-6, greatest_damping = 1e20;
static const double accepted_share = 1e-4; /* of the decrease that the model predicts */

typedef struct solver {
    tac_trajectory *trajectory;
    tac_trajectory_options options;
    double deadline;
    int iterations;
    merit merit;
    double defect, penalty, damping;
    double urgency;     /* what closing the defects may cost, over the model's estimate of that */
    double least_scale; /* of the cost; below it lies rounding */
    double predicted;   /* the model's change of the merit for a whole step */
    double step;
    int64_t blocked_since; /* the trial from which on rows have cut the step short, or NOT_BLOCKED */
    bool is_linearised;    /* the dynamics, at the present path */
    bool is_struggling; /* a search has failed and the damping has not yet fallen back, so it shrinks the prediction */
    bool is_settled;    /* the last model had next to nothing to offer */

    int round_iterations, fruitless_rounds;
    double round_merit, least_violation;
} solver;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool is_late(const solver *s)
{
    return s->deadline < INFINITY && seconds_now() > s->deadline;
}

static bool is_feasible(const solver *s)
{
    return s->merit.violation <= s->options.tolerance && s->defect <= s->options.tolerance;
}

/* The change of cost that is too small to matter. */
static double cost_resolution(const solver *s)
{
    return s->options.cost_tolerance * larger(fabs(s->merit.cost) + s->merit.unshifted, s->least_scale);
}

static tac_trajectory_result progress_of(const solver *s)
{
    return (tac_trajectory_result){.iterations = s->iterations,
                                   .cost = s->merit.cost,
                                   .violation = s->merit.violation,
                                   .defect = s->defect,
                                   .penalty = s->penalty,
                                   .step = s->step,
                                   .worst_term = s->merit.worst ? s->merit.worst->term.name : NULL,
                                   .worst_knot = s->merit.worst_knot,
                                   .worst_row = s->merit.worst_row,
                                   .stationary = s->is_settled && !s->is_struggling};
}

static void log_progress(const solver *s)
{
    if (s->options.log) {
        const tac_trajectory_result progress = progress_of(s);
        s->options.log(s->options.log_context, &progress);
    }
}

static tac_status fail_short(const solver *s, tac_status status, const char *cause)
{
    const merit *m = &s->merit;
    if (m->violation <= s->options.tolerance)
        return TAC_FAIL(status, "%s after %d iterations; the constraints hold, and the dynamics to %.3g", cause,
                        s->iterations, s->defect);
    const tac_term *term = &m->worst->term;
    char row[MESSAGE_CAPACITY / 2];
    (void)snprintf(row, sizeof row, "row %d", m->worst_row);
    if (term->describe)
        term->describe(term->context, m->worst_row, row, sizeof row);
    return TAC_FAIL(status, "%s after %d iterations; the worst constraint is \"%s\" at knot %d (%s), violated by %.3g",
                    cause, s->iterations, term->name, m->worst_knot, row, m->violation);
}

static tac_status begin(solver *s)
{
    tac_trajectory *trajectory = s->trajectory;
    TAC_TRY(tac_trajectory_complete_guess(trajectory));
    for (int knot = 0; knot < trajectory->knot_count - 1; knot++) {
        double *defect = defect_of(trajectory, knot);
        dense_zero(trajectory->space.tangent, defect);
        if (trajectory->guess_states)
            continue;
        const tac_knot at = knot_of(trajectory, &trajectory->now, knot);
        TAC_TRY(tac_dynamics_step(trajectory, &at, trajectory->landing));
        tac_space_difference(&trajectory->space, trajectory->landing, state_of(trajectory, &trajectory->now, knot + 1),
                             defect);
        s->defect = larger(s->defect, dense_largest(trajectory->space.tangent, defect));
    }
    tac_merit_mark_held_rows(trajectory);
    TAC_TRY(tac_merit_evaluate(trajectory, &trajectory->now, s->penalty, INFINITY, &s->merit));
    tac_merit_accept(trajectory);
    s->round_merit = merit_total(&s->merit);
    if (!isfinite(s->round_merit))
        return TAC_FAIL(TAC_STALLED,
                        "the cost of the guess overflows; if its controls make it diverge, give its states too");
    trajectory->guess_states = trajectory->guess_controls = false;
    s->least_scale = DBL_EPSILON * (fabs(s->merit.cost) + s->merit.unshifted);
    return TAC_OK;
}

static void raise_damping(solver *s, double factor)
{
    s->damping = larger(factor * s->damping, least_damping);
}

/* Builds the model and solves it, with as much damping as makes it convex. */
static tac_status plan(solver *s)
{
    if (!s->is_linearised)
        TAC_TRY(tac_merit_model_dynamics(s->trajectory));
    s->is_linearised = true;
    double offset;
    const model_settings settings = {s->penalty, s->options.use_hessians, s->blocked_since};
    TAC_TRY(tac_merit_model_costs(s->trajectory, &settings, &offset));
    while (!TAC_SELECT_KERNEL(tac_riccati_solve)(&s->trajectory->model, s->damping, &s->predicted)) {
        raise_damping(s, 10);
        if (s->damping > greatest_damping)
            return fail_short(s, TAC_STALLED, "the derivatives overflow");
    }
    s->predicted += offset;
    s->is_settled = s->defect <= s->options.tolerance && fabs(s->predicted) <= cost_resolution(s);
    return TAC_OK;
}

/*
 * A row that is about to turn active is not in the model, and so cuts every step short without ever being reached.
 * Such rows are taken as active, for as long as that leaves something to gain.
 */
static tac_status plan_past_blocks(solver *s)
{
    TAC_TRY(plan(s));
    if (s->blocked_since == NOT_BLOCKED || s->defect > 0 || s->predicted < -cost_resolution(s))
        return TAC_OK;
    s->blocked_since = NOT_BLOCKED;
    return plan(s);
}

/* Follows the model's policy, with a fraction of its feedforward, into the trial path. */
static tac_status roll_out(const solver *s, double fraction, bool *moves)
{
    tac_trajectory *trajectory = s->trajectory;
    const state_space *space = &trajectory->space;
    const int controls = trajectory->control_size;
    dense_copy(space->size, trajectory->now.states, trajectory->trial.states);
    *moves = false;
    for (int knot = 0; knot < trajectory->knot_count - 1; knot++) {
        const tac_knot at = knot_of(trajectory, &trajectory->trial, knot);
        double *control = control_of(trajectory, &trajectory->trial, knot),
               *next = state_of(trajectory, &trajectory->trial, knot + 1);
        const double *feedforward = trajectory->model.feedforward + (size_t)knot * controls;
        tac_trajectory_apply_gain(trajectory, knot, at.state, trajectory->error, control);
        dense_add_scaled(controls, fraction, feedforward, control);
        TAC_TRY(tac_dynamics_step(trajectory, &at, next));
        if (s->defect > 0 && fraction < 1)
            tac_space_displace(space, next, defect_of(trajectory, knot), fraction - 1, next);
        *moves = *moves || dense_largest(controls, feedforward) >
                               1e-12 * (dense_largest(controls, control) + dense_largest(space->size, next));
    }
    return TAC_OK;
}

static void accept(solver *s, double fraction, const merit *reached)
{
    tac_trajectory *trajectory = s->trajectory;
    const path old = trajectory->now;
    trajectory->now = trajectory->trial;
    trajectory->trial = old;
    tac_merit_accept(trajectory);
    if (s->defect > 0)
        dense_scale(trajectory->knot_count * trajectory->space.tangent, 1 - fraction, trajectory->defects);
    s->defect *= 1 - fraction;
    s->merit = *reached;
    s->step = fraction;
    s->is_linearised = false;
}

/* Halves the step until the merit falls enough. Leaves the step at 0 if none does. */
static tac_status search_line(solver *s)
{
    /* Closing defects may raise the merit, so it earns a reward that outbids what the model expects it to cost. */
    const double reward = s->defect > 0 ? s->urgency * (fabs(s->predicted) + cost_resolution(s)) : 0;
    const double slope = reward + accepted_share * (s->predicted - reward);
    const int halvings = s->is_settled && is_feasible(s) ? 0 : MAX_HALVINGS;
    tac_status status = TAC_OK;
    s->step = 0;
    for (int halving = 0; halving <= halvings && !(halving > 0 && is_late(s)); halving++) {
        const double fraction = ldexp(1, -halving), ceiling = merit_total(&s->merit) + fraction * slope;
        bool moves;
        merit reached;
        status = roll_out(s, fraction, &moves);
        if (status == TAC_OK)
            status = tac_merit_evaluate(s->trajectory, &s->trajectory->trial, s->penalty, ceiling, &reached);
        if (status != TAC_OK)
            continue;
        s->is_settled |= !moves && s->defect <= s->options.tolerance;
        if (merit_total(&reached) <= ceiling && isfinite(merit_total(&reached)))
            accept(s, fraction, &reached);
        if (s->step > 0 || !moves)
            return TAC_OK;
    }
    return halvings > 0 && !is_late(s) ? status : TAC_OK;
}

static void adapt_to_step(solver *s)
{
    s->blocked_since = s->step > 0 && s->step <= 0.25 ? s->trajectory->evaluations - 1 : NOT_BLOCKED;
    if (s->step == 1) {
        s->damping = s->damping > least_damping ? s->damping / 10 : 0;
        s->is_struggling &= s->damping > 0;
    } else if (s->step == 0 && !s->is_settled) {
        raise_damping(s, 100);
        s->is_struggling = true;
        s->urgency *= penalty_growth;
    }
}

static bool round_is_over(const solver *s)
{
    const bool violates = s->merit.violation > s->options.tolerance;
    return s->round_iterations == ROUND_ITERATIONS || (s->is_settled && (violates || !s->is_struggling)) ||
           (s->step == 0 && violates && s->defect == 0);
}

/* Judges a round that has ended. Returns true, with the status, if the solve ends too. */
static bool reach_verdict(solver *s, tac_status *status)
{
    if (is_feasible(s)) {
        const double resolution = cost_resolution(s);
        const bool stationary = s->is_settled && !s->is_struggling;
        const bool stuck = fabs(s->round_merit - merit_total(&s->merit)) <= resolution;
        *status = TAC_OK;
        if (!stationary && stuck && s->merit.active_count == 0)
            *status = fail_short(s, TAC_STALLED, "no step lowers the cost as its derivatives promise");
        return (stationary || stuck) && s->merit.slack_cost <= resolution;
    }
    const double violation = larger(s->merit.violation, s->defect);
    const bool at_limit = s->penalty >= penalty_range * larger(1, sqrt(s->options.initial_penalty));
    s->fruitless_rounds = at_limit && violation > 0.9 * s->least_violation ? s->fruitless_rounds + 1 : 0;
    s->least_violation = at_limit ? smaller(s->least_violation, violation) : violation;
    if (s->fruitless_rounds < FRUITLESS_ROUNDS)
        return false;
    *status = fail_short(s, TAC_INFEASIBLE, "no solution was found near the guess");
    return true;
}

static void begin_round(solver *s)
{
    const double old = s->penalty;
    if (s->merit.violation > s->options.tolerance && old < penalty_range * larger(1, sqrt(s->options.initial_penalty)))
        s->penalty *= penalty_growth;
    tac_merit_update_multipliers(s->trajectory, old, s->penalty, &s->merit);
    if (s->defect > 0)
        s->urgency *= penalty_growth;
    s->round_merit = merit_total(&s->merit);
    s->round_iterations = 0;
    s->blocked_since = NOT_BLOCKED;
}

static tac_status iterate(solver *s)
{
    for (;;) {
        TAC_TRY(plan_past_blocks(s));
        TAC_TRY(search_line(s));
        s->iterations++;
        s->round_iterations++;
        adapt_to_step(s);
        log_progress(s);
        tac_status status;
        const bool is_over = round_is_over(s);
        if (is_over && reach_verdict(s, &status))
            return status;
        if (s->iterations == s->options.max_iterations)
            return fail_short(s, TAC_ITERATION_LIMIT, "the limit was reached");
        if (is_late(s))
            return fail_short(s, TAC_TIME_LIMIT, "time ran out");
        if (is_over)
            begin_round(s);
    }
}

tac_trajectory_options tac_trajectory_default_options(void)
{
    return (tac_trajectory_options){
        .tolerance = 1e-4, .cost_tolerance = 1e-4, .max_iterations = 500, .time_limit = INFINITY, .initial_penalty = 1};
}

static tac_status require_options(const tac_trajectory_options *options)
{
    TAC_TRY(require_positive(options->tolerance, "tolerance"));
    TAC_TRY(require_fraction(options->cost_tolerance, "cost_tolerance"));
    TAC_TRY(require_count(options->max_iterations, 1, INT32_MAX, "max_iterations"));
    if (!(options->time_limit > 0))
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "time_limit must be positive, not %g", options->time_limit);
    return require_positive(options->initial_penalty, "initial_penalty");
}

tac_status tac_trajectory_solve(tac_trajectory *trajectory, const tac_trajectory_options *options,
                                tac_trajectory_result *result)
{
    TAC_REQUIRE_POINTER(trajectory);
    solver s = {.trajectory = trajectory,
                .options = options ? *options : tac_trajectory_default_options(),
                .merit = {.worst_knot = -1, .worst_row = -1},
                .urgency = 2,
                .blocked_since = NOT_BLOCKED,
                .least_violation = INFINITY};
    TAC_TRY(require_options(&s.options));
    s.deadline = seconds_now() + s.options.time_limit;
    s.penalty = s.options.initial_penalty;
    tac_set_message("%s", ""); /* so that no older message is quoted as the cause of a callback's failure */

    tac_status status = begin(&s);
    if (status == TAC_OK) {
        log_progress(&s);
        status = iterate(&s);
    }
    if (result)
        *result = progress_of(&s);
    if (status == TAC_OK || status == TAC_ITERATION_LIMIT || status == TAC_TIME_LIMIT) {
        tac_merit_update_multipliers(trajectory, s.penalty, s.penalty, &s.merit);
    } else {
        tac_trajectory_forget_multipliers(trajectory);
        memset(trajectory->model.gains, 0,
               (size_t)(riccati_gain(&trajectory->model, trajectory->knot_count) - trajectory->model.gains) *
                   sizeof(double));
    }
    return status;
}

void tac_trajectory_print_progress(void *file, const tac_trajectory_result *progress)
{
    if (!progress)
        return;
    FILE *stream = file ? file : stdout;
    if (progress->iterations == 0)
        (void)fputs("iteration          cost  violation     defect    penalty       step  worst constraint\n", stream);
    (void)fprintf(stream, "%9d %13.7g %10.2e %10.2e %10.0e %10.3g", progress->iterations, progress->cost,
                  progress->violation, progress->defect, progress->penalty, progress->step);
    if (progress->worst_term)
        (void)fprintf(stream, "  %s, knot %d", progress->worst_term, progress->worst_knot);
    (void)fputc('\n', stream);
}
