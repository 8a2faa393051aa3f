/* A rigid body in flight. Its state is position, world velocity, attitude as MRP, and angular velocity in body axes. */
#ifndef TACTUS_EXAMPLES_PLANS_FLIGHT_H
#define TACTUS_EXAMPLES_PLANS_FLIGHT_H

#include "examples/plans/plan.h"

enum { POSITION = 0, VELOCITY = 3, MRP = 6, SPIN = 9, FLIGHT_STATE = 12 };

/* Writes the state's rate under a world acceleration and a body torque, for these principal moments of inertia. */
static inline void flight_rate(const double *state, const double acceleration[3], const double torque[3],
                               const double moments[3], double *rate)
{
    const double *p = state + MRP, *w = state + SPIN;
    const double square = p[0] * p[0] + p[1] * p[1] + p[2] * p[2], along = p[0] * w[0] + p[1] * w[1] + p[2] * w[2];
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        rate[POSITION + i] = state[VELOCITY + i];
        rate[VELOCITY + i] = acceleration[i];
        rate[MRP + i] = (1 - square) * w[i] / 4 + (p[j] * w[k] - p[k] * w[j] + along * p[i]) / 2;
        rate[SPIN + i] = (torque[i] + (moments[j] - moments[k]) * w[j] * w[k]) / moments[i];
    }
}

/* Writes the derivative of that rate by the state, at a fixed acceleration and torque, to rows of `columns` entries. */
static inline void flight_jacobian(const double *state, const double moments[3], int columns, double *jacobian)
{
    const double *p = state + MRP, *w = state + SPIN;
    const double square = p[0] * p[0] + p[1] * p[1] + p[2] * p[2], along = p[0] * w[0] + p[1] * w[1] + p[2] * w[2];
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        double *turning = jacobian + (MRP + i) * columns, *spinning = jacobian + (SPIN + i) * columns;
        jacobian[(POSITION + i) * columns + VELOCITY + i] = 1;
        turning[MRP + i] = along / 2;
        turning[MRP + j] = (p[i] * w[j] - w[i] * p[j] + w[k]) / 2;
        turning[MRP + k] = (p[i] * w[k] - w[i] * p[k] - w[j]) / 2;
        turning[SPIN + i] = (1 - square) / 4 + p[i] * p[i] / 2;
        turning[SPIN + j] = (p[i] * p[j] - p[k]) / 2;
        turning[SPIN + k] = (p[i] * p[k] + p[j]) / 2;
        spinning[SPIN + j] = (moments[j] - moments[k]) * w[k] / moments[i];
        spinning[SPIN + k] = (moments[j] - moments[k]) * w[j] / moments[i];
    }
}

/* From rest to rest, with the straight line between them at a steady speed as the reference. */
static inline void plan_flight(plan *p, const tac_dynamics *dynamics, int knot_count, tac_vec3 from, tac_vec3 to,
                               const double *control_weights)
{
    const double start[FLIGHT_STATE] = {from.x, from.y, from.z}, goal[FLIGHT_STATE] = {to.x, to.y, to.z};
    plan_begin(p, dynamics, knot_count, start, goal);
    const int last = knot_count - 1;
    for (int knot = 0; knot <= last; knot++) {
        double line[FLIGHT_STATE] = {0};
        for (int i = 0; i < 3; i++) {
            line[POSITION + i] = start[i] + (goal[i] - start[i]) * knot / last;
            line[VELOCITY + i] = (goal[i] - start[i]) / (last * dynamics->time_step);
        }
        check(tac_trajectory_set_reference(p->trajectory, knot, knot, line, NULL));
    }
    check(tac_trajectory_set_weights(p->trajectory, 0, last, (double[]){1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
                                     control_weights));
}

#endif
