/*
 * One step of the dynamics, and its Jacobian. Rates are integrated by the classical Runge-Kutta method on the
 * displacement from the knot, which keeps quaternions unit and the order at four (Munthe-Kaas).
 */
#include "solvers/trajectory/calls.h"

#include "lib/dense.h"
#include "lib/status.h"

enum { STAGES = 4 };
static const double stage_times[STAGES] = {0, 0.5, 0.5, 1},
                    stage_weights[STAGES] = {1 / 6.0, 1 / 3.0, 1 / 3.0, 1 / 6.0};

/* Each Jacobian is tangent x inputs. */
typedef struct stages {
    double *state, *rate, *offset, *sum;
    double *given, *by_state, *by_rate, *by_offset, *by_sum;
} stages;

size_t tac_dynamics_scratch_size(const tac_dynamics *dynamics)
{
    return (size_t)dynamics->state_size * (4 + 5 * (dynamics->state_size + dynamics->control_size));
}

static stages stages_of(const tac_trajectory *trajectory)
{
    const size_t vector = trajectory->space.size, matrix = (size_t)trajectory->space.tangent * trajectory->input_count;
    double *v = trajectory->stages, *m = v + 4 * vector;
    return (stages){v,          v + vector,     v + 2 * vector, v + 3 * vector, m,
                    m + matrix, m + 2 * matrix, m + 3 * matrix, m + 4 * matrix};
}

static tac_status call_function(const tac_dynamics *dynamics, const tac_knot *knot, double *output)
{
    const tac_status status = dynamics->function(dynamics->context, knot, output);
    return status == TAC_OK ? TAC_OK : tac_callback_failed("dynamics", "function", knot, status);
}

static tac_status call_jacobian(const tac_dynamics *dynamics, const tac_knot *knot, int entries, double *jacobian)
{
    dense_zero(entries, jacobian);
    const tac_status status = dynamics->jacobian(dynamics->context, knot, jacobian);
    return status == TAC_OK ? TAC_OK : tac_callback_failed("dynamics", "Jacobian", knot, status);
}

/* The rate of a rotation vector w under the angular velocity o is o - w x o / 2 + w x (w x o) / 12, to the order
 * needed. */
static void correct_rotation_rates(const tac_trajectory *trajectory, const stages *s, bool differentiate)
{
    const int columns = trajectory->input_count;
    for (int i = 0; i < trajectory->space.quaternion_count; i++) {
        const int first = space_rotation(&trajectory->space, i);
        const vec3 w = vec3_load(s->offset + first), spin = vec3_load(s->rate + first), once = vec3_cross(w, spin);
        vec3_store(s->rate + first, vec3_add_scaled(vec3_add_scaled(spin, -0.5, once), 1 / 12.0, vec3_cross(w, once)));
        if (!differentiate)
            continue;
        const mat3 series = mat3_add(mat3_scale(-0.5, mat3_identity()), mat3_scale(1 / 12.0, mat3_skew(w)));
        const mat3 by_spin = mat3_add(mat3_identity(), mat3_multiply(series, mat3_skew(w)));
        const mat3 by_w =
            mat3_scale(-1, mat3_add(mat3_multiply(series, mat3_skew(spin)), mat3_scale(1 / 12.0, mat3_skew(once))));
        double *rows = s->by_rate + first * columns;
        turn_rows(by_spin, columns, rows, false, rows);
        turn_rows(by_w, columns, s->by_offset + first * columns, true, rows);
    }
}

/* The chain rule through a stage's state. Most entries of a rate's Jacobian are zero. */
static void differentiate_stage(const tac_trajectory *trajectory, const stages *s, double lead)
{
    const int tangent = trajectory->space.tangent, columns = trajectory->input_count;
    for (int i = 0; i < tangent * columns; i++)
        s->by_state[i] = s->by_offset[i] = lead * s->by_rate[i];
    tac_space_differentiate_displaced(&trajectory->space, s->offset, trajectory->input_count, s->by_state);
    dense_zero(tangent * columns, s->by_rate);
    for (int i = 0; i < tangent; i++) {
        const double *given = s->given + i * columns;
        double *row = s->by_rate + i * columns;
        for (int j = tangent; j < columns; j++)
            row[j] = given[j];
        for (int k = 0; k < tangent; k++)
            if (given[k] != 0)
                dense_add_scaled(columns, given[k], s->by_state + k * columns, row);
    }
}

/* Leaves the step's displacement in `sum` and, if asked, its Jacobian in `by_sum`. */
TAC_INLINE tac_status integrate(const tac_trajectory *trajectory, const tac_knot *knot, const stages *s,
                                bool differentiate)
{
    const tac_dynamics *dynamics = &trajectory->dynamics;
    const int tangent = trajectory->space.tangent, entries = tangent * trajectory->input_count;
    const double step = dynamics->time_step;
    TAC_TRY(call_function(dynamics, knot, s->rate));
    for (int i = 0; i < tangent; i++)
        s->sum[i] = step * stage_weights[0] * s->rate[i];
    if (differentiate) {
        TAC_TRY(call_jacobian(dynamics, knot, entries, s->by_rate));
        for (int i = 0; i < entries; i++)
            s->by_sum[i] = step * stage_weights[0] * s->by_rate[i];
    }
    tac_knot at = *knot;
    at.state = s->state;
    for (int stage = 1; stage < STAGES; stage++) {
        const double lead = step * stage_times[stage];
        for (int i = 0; i < tangent; i++)
            s->offset[i] = lead * s->rate[i];
        tac_space_displace(&trajectory->space, knot->state, s->offset, 1, s->state);
        at.time = knot->time + lead;
        TAC_TRY(call_function(dynamics, &at, s->rate));
        if (differentiate) {
            TAC_TRY(call_jacobian(dynamics, &at, entries, s->given));
            differentiate_stage(trajectory, s, lead);
        }
        correct_rotation_rates(trajectory, s, differentiate);
        dense_add_scaled(tangent, step * stage_weights[stage], s->rate, s->sum);
        if (differentiate)
            dense_add_scaled(entries, step * stage_weights[stage], s->by_rate, s->by_sum);
    }
    return TAC_OK;
}

tac_status tac_dynamics_step(tac_trajectory *trajectory, const tac_knot *knot, double *next)
{
    const state_space *space = &trajectory->space;
    if (trajectory->dynamics.continuous) {
        const stages s = stages_of(trajectory);
        TAC_TRY(integrate(trajectory, knot, &s, false));
        tac_space_displace(space, knot->state, s.sum, 1, next);
    } else {
        TAC_TRY(call_function(&trajectory->dynamics, knot, next));
        tac_space_copy(space, next, next);
    }
    return dense_is_finite(space->size, next) ? TAC_OK : tac_callback_not_finite("dynamics", "function", knot, next, 0);
}

static tac_status difference_step(tac_trajectory *trajectory, const tac_knot *knot, double *step)
{
    const double fraction = 6e-8; /* about the square root of the rounding error, as forward differences want */
    double *ahead = trajectory->moved[1], *landing = trajectory->landing;
    TAC_TRY(tac_dynamics_step(trajectory, knot, landing));
    for (int column = 0; column < trajectory->input_count; column++) {
        tac_knot nudged;
        const double inverse = 1 / tac_knot_nudge(trajectory, knot, column, fraction, trajectory->moved[0], &nudged);
        TAC_TRY(tac_dynamics_step(trajectory, &nudged, ahead));
        tac_space_difference(&trajectory->space, ahead, landing, trajectory->error);
        for (int i = 0; i < trajectory->space.tangent; i++)
            step[i * trajectory->model.stride + column] = inverse * trajectory->error[i];
    }
    return TAC_OK;
}

tac_status tac_dynamics_linearise(tac_trajectory *trajectory, const tac_knot *knot, double *step)
{
    if (!trajectory->dynamics.jacobian)
        return difference_step(trajectory, knot, step);
    const int tangent = trajectory->space.tangent, columns = trajectory->input_count;
    const stages s = stages_of(trajectory);
    if (trajectory->dynamics.continuous) {
        TAC_TRY(integrate(trajectory, knot, &s, true));
        tac_space_differentiate_displaced(&trajectory->space, s.sum, trajectory->input_count, s.by_sum);
    } else {
        TAC_TRY(call_jacobian(&trajectory->dynamics, knot, tangent * columns, s.by_sum));
    }
    if (!dense_is_finite(tangent * columns, s.by_sum))
        return tac_callback_not_finite("dynamics", "Jacobian", knot, s.by_sum, 0);
    for (int i = 0; i < tangent; i++)
        dense_copy(columns, s.by_sum + i * columns, step + i * trajectory->model.stride);
    return TAC_OK;
}
