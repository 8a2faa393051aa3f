/*
 * One iteration of Mehrotra's predictor-corrector method, with Nesterov-Todd scaling W.
 *
 * For rows G, a step solves G' W^-2 G dw = G' W^-1 v - c, where c selects alpha and v is the centring term, zero for
 * the predictor. Then ds = G dw and W dz = v - lambda - W^-1 ds, so a full step also removes any dual residual.
 * `n` is the number of unknowns rounded up to even, and a constant where these functions are called.
 */
#ifndef TACTUS_SOLVERS_PROXIMITY_INTERIOR_STEP_H
#define TACTUS_SOLVERS_PROXIMITY_INTERIOR_STEP_H

#include "solvers/proximity/interior_program.h"
#include "solvers/proximity/row_factor.h"

/* The work of an iteration on one shape's rows. The cone's steps are scaled: W^-1 ds and W dz. */
typedef struct side_step {
    _Alignas(64) double scaled_rows[CONE_SIZE][MAX_UNKNOWNS]; /* W^-1 G of the cone. */
    double inverse_s[WORKING_ROWS], inverse_z[WORKING_ROWS];
    double centring[WORKING_ROWS], ds[WORKING_ROWS], dz[WORKING_ROWS];
    double cone_centring[CONE_SIZE], cone_ds[CONE_SIZE], cone_dz[CONE_SIZE];
    double w[CONE_SIZE], lambda[CONE_SIZE];
    cone_scaling scaling;
} side_step;

TAC_INLINE void scale_side(int n, const interior_side *restrict side, side_step *restrict step)
{
    for (int i = 0; i < side->row_count; i++) {
        const double inverse = 1 / (side->s[i] * side->z[i]);
        step->inverse_s[i] = inverse * side->z[i];
        step->inverse_z[i] = inverse * side->s[i];
    }
    if (!side->has_cone)
        return;
    step->scaling = cone_nesterov_todd(side->cone_s, side->cone_z, CONE_SIZE, step->w, step->lambda);
    for (int j = 0; j < n; j++) {
        double column[CONE_SIZE];
        for (int i = 0; i < CONE_SIZE; i++)
            column[i] = side->cone_rows[i][j];
        cone_unscale(&step->scaling, step->w, column, CONE_SIZE, column);
        for (int i = 0; i < CONE_SIZE; i++)
            step->scaled_rows[i][j] = column[i];
    }
}

TAC_INLINE bool factor_normal_equations(int n, const interior_program *program, const side_step *steps, double *factor)
{
    dense_zero(n * n, factor);
    factor[n * n - 1] = n > program->unknowns;
    for (int k = 0; k < 2; k++) {
        const interior_side *side = &program->sides[k];
        for (int i = 0; i < side->row_count; i++)
            add_outer_product(n, side->z[i] * steps[k].inverse_s[i], side->rows[i], factor);
        for (int i = 0; side->has_cone && i < CONE_SIZE; i++)
            add_outer_product(n, 1, steps[k].scaled_rows[i], factor);
    }
    return factor_sum(n, factor, 1e-8);
}

__attribute__((cold, noinline)) static void factor_by_rotations(int n, const interior_program *program,
                                                                const side_step *steps, double *factor)
{
    double row[MAX_UNKNOWNS];
    row_factor_begin(n, factor);
    for (int k = 0; k < 2; k++) {
        const interior_side *side = &program->sides[k];
        for (int i = 0; i < side->row_count; i++) {
            dense_copy(n, side->rows[i], row);
            row_factor_add(n, factor, side->z[i] * steps[k].inverse_s[i], row);
        }
        for (int i = 0; side->has_cone && i < CONE_SIZE; i++) {
            dense_copy(n, steps[k].scaled_rows[i], row);
            row_factor_add(n, factor, 1, row);
        }
    }
    row_factor_finish(n, factor);
}

TAC_INLINE double cone_step_rate(const side_step *step)
{
    return larger(cone_exit_rate(step->lambda, step->scaling.determinant, step->cone_ds, CONE_SIZE),
                  cone_exit_rate(step->lambda, step->scaling.determinant, step->cone_dz, CONE_SIZE));
}

/* Fills in ds and dz from dw, and returns the rate at which they leave the cones. */
TAC_INLINE double expand_step(int n, const interior_side *restrict side, const double *restrict dw, bool is_centred,
                              side_step *restrict step)
{
    double rate = 0;
    for (int i = 0; i < side->row_count; i++) {
        const double ds = dense_dot(n, side->rows[i], dw), growth = ds * step->inverse_s[i];
        const double dz = (is_centred ? step->centring[i] : 0) - side->z[i] * (1 + growth);
        step->ds[i] = ds;
        step->dz[i] = dz;
        rate = larger(larger(-growth, -dz * step->inverse_z[i]), rate);
    }
    if (!side->has_cone)
        return rate;
    for (int i = 0; i < CONE_SIZE; i++) {
        step->cone_ds[i] = dense_dot(n, step->scaled_rows[i], dw);
        step->cone_dz[i] = (is_centred ? step->cone_centring[i] : 0) - step->lambda[i] - step->cone_ds[i];
    }
    return larger(cone_step_rate(step), rate);
}

/* Sets v to aim each s z at mu, less the predictor's second-order term, and adds G' W^-1 v to the right-hand side. */
TAC_INLINE void add_centring(int n, const interior_side *restrict side, double mu, side_step *restrict step,
                             double *restrict right)
{
    for (int i = 0; i < side->row_count; i++) {
        step->centring[i] = (mu - step->ds[i] * step->dz[i]) * step->inverse_s[i];
        dense_add_scaled(n, step->centring[i], side->rows[i], right);
    }
    if (!side->has_cone)
        return;
    double aim[CONE_SIZE];
    cone_product(step->cone_ds, step->cone_dz, CONE_SIZE, aim);
    for (int i = 0; i < CONE_SIZE; i++)
        aim[i] = (i == 0 ? mu : 0) - aim[i];
    cone_divide(step->lambda, step->scaling.determinant, aim, CONE_SIZE, step->cone_centring);
    for (int i = 0; i < CONE_SIZE; i++)
        dense_add_scaled(n, step->cone_centring[i], step->scaled_rows[i], right);
}

/*
 * Removes the dual residual that rounding leaves after an ill-conditioned solve, which would tilt the normal of a thin
 * shape. It corrects dz rather than finding it anew, since that is where the digits go. Returns the new exit rate.
 */
__attribute__((cold, noinline)) static double refine_step(int n, const interior_program *program, const double *factor,
                                                          side_step *steps, double *dw)
{
    double change[MAX_UNKNOWNS] = {[ALPHA] = -1}, rate = 0;
    for (int k = 0; k < 2; k++) {
        const interior_side *side = &program->sides[k];
        for (int i = 0; i < side->row_count; i++)
            dense_add_scaled(MAX_UNKNOWNS, side->z[i] + steps[k].dz[i], side->rows[i], change);
        for (int i = 0; side->has_cone && i < CONE_SIZE; i++)
            dense_add_scaled(n, steps[k].lambda[i] + steps[k].cone_dz[i], steps[k].scaled_rows[i], change);
    }
    cholesky_solve(n, factor, 1, change);
    dense_add_scaled(MAX_UNKNOWNS, 1, change, dw);
    for (int k = 0; k < 2; k++) {
        const interior_side *side = &program->sides[k];
        side_step *step = &steps[k];
        for (int i = 0; i < side->row_count; i++) {
            const double ds = dense_dot(MAX_UNKNOWNS, side->rows[i], change);
            step->ds[i] += ds;
            step->dz[i] -= ds * step->inverse_s[i] * side->z[i];
        }
        rate = larger(orthant_exit_rate(side->s, step->ds, side->row_count), rate);
        rate = larger(orthant_exit_rate(side->z, step->dz, side->row_count), rate);
        for (int i = 0; side->has_cone && i < CONE_SIZE; i++) {
            const double ds = dense_dot(n, step->scaled_rows[i], change);
            step->cone_ds[i] += ds;
            step->cone_dz[i] -= ds;
        }
        rate = side->has_cone ? larger(cone_step_rate(step), rate) : rate;
    }
    return rate;
}

/* Returns the side's new share of the gap. */
TAC_INLINE double advance_side(int n, const side_step *restrict step, const double *restrict dw, double length,
                               interior_side *restrict side)
{
    double gap = 0;
    side->y = vec3_add_scaled(side->y, length, vec3_load(dw));
    for (int i = 0; i < side->row_count; i++) {
        side->s[i] += length * step->ds[i];
        side->z[i] += length * step->dz[i];
        gap += side->s[i] * side->z[i];
    }
    if (!side->has_cone)
        return gap;
    double dz[CONE_SIZE];
    cone_unscale(&step->scaling, step->w, step->cone_dz, CONE_SIZE, dz);
    for (int i = 0; i < CONE_SIZE; i++) {
        side->cone_s[i] += length * dense_dot(n, side->cone_rows[i], dw);
        side->cone_z[i] += length * dz[i];
        gap += side->cone_s[i] * side->cone_z[i];
    }
    return gap;
}

TAC_INLINE bool is_near_floor(const interior_program *program, double least_mu)
{
    return program->gap < 3 * program->degree * least_mu;
}

/* Makes the corrector a plain Newton step towards the central path. */
static inline void forget_predictor(const interior_side *side, side_step *step)
{
    dense_zero(side->row_count, step->ds);
    dense_zero(CONE_SIZE, step->cone_ds);
}

/*
 * Aims each s z no lower than `least_mu`. Returns the part of the step taken, which is 0 if rounding has put the
 * iterate on a boundary.
 */
TAC_INLINE double take_interior_step(int n, interior_program *program, double least_mu)
{
    interior_side *sides = program->sides;
    side_step steps[2];
    double factor[MAX_UNKNOWNS * MAX_UNKNOWNS];
    for (int k = 0; k < 2; k++)
        scale_side(n, &sides[k], &steps[k]);
    const bool is_ill_conditioned = !factor_normal_equations(n, program, steps, factor);
    if (TAC_UNLIKELY(is_ill_conditioned))
        factor_by_rotations(n, program, steps, factor);

    double predictor[MAX_UNKNOWNS] = {[ALPHA] = -1}, rate = 1;
    cholesky_solve(n, factor, 1, predictor);
    for (int k = 0; k < 2; k++)
        rate = larger(expand_step(n, &sides[k], predictor, false, &steps[k]), rate);

    /* The predictor can close all but this part of the gap. The less that is, the less the need to centre. */
    const double left = 1 - 1 / rate, mu = left * left * left * (program->gap / program->degree);
    double dw[MAX_UNKNOWNS] = {[ALPHA] = -1};
    for (int k = 0; k < 2; k++) {
        if (TAC_UNLIKELY(is_near_floor(program, least_mu)))
            forget_predictor(&sides[k], &steps[k]);
        add_centring(n, &sides[k], larger(mu, least_mu), &steps[k], dw);
    }
    cholesky_solve(n, factor, 1, dw);
    if (TAC_UNLIKELY(!isfinite(dw[0])))
        return 0;

    /* One length for the primal and the dual, since with two the method can stall. */
    const double reach = 0.99;
    rate = reach;
    for (int k = 0; k < 2; k++)
        rate = larger(expand_step(n, &sides[k], dw, true, &steps[k]), rate);
    if (TAC_UNLIKELY(is_ill_conditioned))
        rate = larger(refine_step(n, program, factor, steps, dw), reach);
    const double length = reach / rate;
    program->gap = 0;
    for (int k = 0; k < 2; k++)
        program->gap += advance_side(n, &steps[k], dw, length, &sides[k]);
    dense_add_scaled(n, length, dw, program->w);
    return length;
}

#endif
