/* A cone flies through a square hole in a wall. The controls are a world force and a body torque. */
#ifndef TACTUS_EXAMPLES_PLANS_CONE_H
#define TACTUS_EXAMPLES_PLANS_CONE_H

#include "examples/plans/flight.h"

static inline tac_status cone_rate(void *context, const tac_knot *knot, double *rate)
{
    const tac_mass_properties *cone = context;
    const double *force = knot->control, moments[3] = {cone->inertia[0], cone->inertia[4], cone->inertia[8]};
    const double acceleration[3] = {force[0] / cone->mass, force[1] / cone->mass, force[2] / cone->mass};
    flight_rate(knot->state, acceleration, knot->control + 3, moments, rate);
    return TAC_OK;
}

static inline tac_status cone_jacobian(void *context, const tac_knot *knot, double *jacobian)
{
    enum { FORCE = FLIGHT_STATE, TORQUE = FORCE + 3, COLUMNS = TORQUE + 3 };
    const tac_mass_properties *cone = context;
    const double moments[3] = {cone->inertia[0], cone->inertia[4], cone->inertia[8]};
    flight_jacobian(knot->state, moments, COLUMNS, jacobian);
    for (int i = 0; i < 3; i++) {
        jacobian[(VELOCITY + i) * COLUMNS + FORCE + i] = 1 / cone->mass;
        jacobian[(SPIN + i) * COLUMNS + TORQUE + i] = 1 / moments[i];
    }
    return TAC_OK;
}

static inline void plan_cone(plan *p, bool swept)
{
    enum { KNOTS = 60 };
    tac_shape *cone;
    static tac_mass_properties properties;
    check(tac_shape_cone(2, 22 * M_PI / 180, &cone));
    check(tac_shape_mass_properties(cone, 1, &properties));
    const tac_dynamics dynamics = {.state_size = FLIGHT_STATE,
                                   .control_size = 6,
                                   .time_step = 0.1,
                                   .continuous = true,
                                   .function = cone_rate,
                                   .jacobian = cone_jacobian,
                                   .context = &properties};
    plan_flight(p, &dynamics, KNOTS, (tac_vec3){-4, -7, 9}, (tac_vec3){-4.5, 7, 3}, (double[]){1, 1, 1, 100, 100, 100});
    check(tac_trajectory_set_control_bounds(p->trajectory, 0, KNOTS - 1, (double[]){-20, -20, -20, -20, -20, -20},
                                            (double[]){20, 20, 20, 20, 20, 20}));

    plan_add(p, "cone", cone, tac_pose_at(0, 0, 0));
    plan_add_box(p, "left wall", (tac_vec3){10, 1, 10}, tac_pose_at(-6, 0, 5));
    plan_add_box(p, "right wall", (tac_vec3){10, 1, 10}, tac_pose_at(6, 0, 5));
    plan_add_box(p, "sill", (tac_vec3){4.1, 1.1, 4.1}, tac_pose_at(0, 0, 2.05));
    plan_add_box(p, "lintel", (tac_vec3){4.1, 1.1, 4.1}, tac_pose_at(0, 0, 7.96));
    plan_avoid_collisions(p, (tac_layout){TAC_LAYOUT_MRP, .position = POSITION, .attitude = MRP}, swept);
}

/* Where the cone's centre first crosses the middle of the wall, y = 0. */
static inline tac_vec3 cone_crossing(const plan *p)
{
    for (int knot = 1; knot < tac_trajectory_knot_count(p->trajectory); knot++) {
        const double *before = tac_trajectory_state(p->trajectory, knot - 1),
                     *after = tac_trajectory_state(p->trajectory, knot);
        const double part = before[1] / (before[1] - after[1]);
        if (after[1] >= 0)
            return (tac_vec3){before[0] + part * (after[0] - before[0]), 0, before[2] + part * (after[2] - before[2])};
    }
    return (tac_vec3){NAN, NAN, NAN};
}

static inline bool is_in_hole(tac_vec3 crossing)
{
    return fabs(crossing.x) < 1 && crossing.z > 4.1 && crossing.z < 5.91;
}

#endif
