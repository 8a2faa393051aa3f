/*
 * The interior-point method's linear system, with N = W^-1 M and the multipliers' step scaled by W:
 *
 *     [ P + d I   N' ] [ dx   ]
 *     [ N        -E  ] [ W dz ] = right side,     E = d on the equalities and 1 on all other rows.
 *
 * The small d is a proximal term, which keeps it regular despite redundant rows and unused variables.
 */
#ifndef TACTUS_SOLVERS_CONIC_NEWTON_H
#define TACTUS_SOLVERS_CONIC_NEWTON_H

#include "solvers/conic/cone.h"
#include "solvers/conic/program.h"

typedef struct newton_system {
    const conic_program *program;
    double proximal_weight; /* d */
    cone_scaling *cones;
    double *w, *lambda; /* By row. On the equalities they are 1 and 0. */
    conic_rows N;
    /*
     * The normal equations are several times faster, but square the conditioning. Once they lose too much, the heavy
     * rows are kept in a pivoted factorisation for the rest of the solve.
     */
    bool is_pivoted;
    matrix normal, coupling, schur; /* L with L L' = P + d I + N'N; A L'^-1; the factor of its rows' Gram matrix. */
    pivoted_factor pivoted;
    int most_kept;
    double *kept_scale; /* By row: 0 if the row is eliminated. */
    double *packed, *miss, *correction;
} newton_system;

/* How many rows, besides the variables, a pivoted factorisation has room for. */
static inline double most_kept_rows(const tac_conic_sizes *sizes)
{
    return sizes->equality_count + fmin(sizes->inequality_count, 2.0 * sizes->variable_count + 64);
}

void tac_conic_newton_allocate(newton_system *system, const conic_program *program, memory_pool *pool);

/* Takes W from a point inside the cone, and factors. False if that is not possible. */
bool tac_conic_newton_factor(newton_system *system, conic_point point);

/* Solves and refines until the residual is within `accuracy`. False if it stays larger. */
bool tac_conic_newton_solve(const newton_system *system, const double *right_side, double accuracy, double *solution);

/* Replace a vector of rows by W v, and by W^-1 v. */
void tac_conic_newton_scale(const newton_system *system, double *v);
void tac_conic_newton_unscale(const newton_system *system, double *v);

#endif
