/*
 * The augmented-Lagrangian iterative LQR. Each round lowers the merit at fixed multipliers, by steps of the
 * linear-quadratic model; then the multipliers and the penalty are updated.
 */
#ifndef TACTUS_SOLVERS_TRAJECTORY_SOLVER_H
#define TACTUS_SOLVERS_TRAJECTORY_SOLVER_H

#include "solvers/trajectory/merit.h"

#define NOT_BLOCKED INT64_MAX

/* What lasts from one iteration to the next. */
typedef struct solver {
    tac_trajectory *trajectory;
    tac_trajectory_options options;
    double deadline;
    int iterations;
    merit merit;
    double defect, penalty, damping;
    double urgency;        /* what closing the defects may cost, over the model's estimate of that */
    double least_scale;    /* of the cost; below it lies rounding */
    int64_t blocked_since; /* the first of the trials in which rows have been cutting steps short, or NOT_BLOCKED */
    bool is_linearised;    /* the dynamics, at the present path */

    bool may_climb; /* whether the next step may raise the merit, to leave a kink on which a violation is stuck */

    /* The last iteration. */
    double predicted; /* the model's change of the merit for a whole step */
    double step;      /* the fraction taken */
    bool had_defects;
    bool is_settled; /* the model had next to nothing to offer */
    bool is_damped;  /* the damping, more than the model, limited the step and so the prediction */
} solver;

static inline bool is_feasible(const solver *s)
{
    return s->merit.violation <= s->options.tolerance && s->defect <= s->options.tolerance;
}

static inline double cost_scale(const solver *s)
{
    return larger(fabs(s->merit.cost) + s->merit.unshifted, s->least_scale);
}

/* The change of cost that is too small to matter. */
static inline double cost_resolution(const solver *s)
{
    return s->options.cost_tolerance * cost_scale(s);
}

bool tac_solver_is_late(const solver *s);

/* Models the merit and takes one step, which may be of length 0. */
tac_status tac_solver_iterate(solver *s);

#endif
