/*
 * Newton's method on the optimality conditions of the active rows alone. It polishes a solution, and its matrix is the
 * F_w that derivatives need; the interior point's last matrix is that only on the central path.
 *
 * With w = (x, z), F = (Px + M'z + c, Mx + s(z) - h). An inactive block has z = 0 and drops out. One with s = 0 is a
 * set of equations. A cone with s and z both on its boundary is one equation, and adds its curvature to P.
 */
#ifndef TACTUS_SOLVERS_CONIC_ACTIVE_SET_H
#define TACTUS_SOLVERS_CONIC_ACTIVE_SET_H

#include "solvers/conic/errors.h"

typedef enum activity { INACTIVE, PINNED, ON_BOUNDARY } activity;

typedef struct active_set {
    const conic_program *program;
    pivoted_factor factor;
    int most_equations, equation_count;
    activity *activities; /* By row; a cone's rows share one. */
    double *direction;    /* By row: (1, -u) for a cone on its boundary, with u the unit tail of s. */
    double *curvature;    /* By cone: z0 / s0. */
    /* The least, over all blocks, of how far s - z is from changing the block's activity, relative to the point. */
    double strictness;
    conic_point trial;
    conic_residuals residuals;
    double *packed, *row_work, *bent_rows;
} active_set;

/* The factor's storage, with room for `most_equations` beside the variables, is borrowed. */
void tac_conic_active_set_allocate(active_set *set, const conic_program *program, pivoted_factor storage,
                                   int most_equations, memory_pool *pool);

/*
 * Replaces a point and its errors by better ones, if Newton's method finds any, and returns whether it did. With a
 * finite `tolerance` the attempt is an early one: it is given up at a sign of degeneracy, and must end near rounding
 * error.
 */
bool tac_conic_polish(active_set *set, conic_point point, conic_errors *errors, double tolerance);

/* Factors F_w at a solution. TAC_NOT_DIFFERENTIABLE if it is singular, or if the active set is about to change. */
tac_status tac_conic_active_set_factor(active_set *set, conic_point solution);

/* Replaces one vector of unknowns by F_w^-1 times it. F_w is symmetric. */
void tac_conic_active_set_solve(const active_set *set, double *unknowns);

#endif
