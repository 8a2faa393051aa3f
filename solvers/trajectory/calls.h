/* Calls the user's functions: checks what they return, integrates rates, and differences what has no derivative. */
#ifndef TACTUS_SOLVERS_TRAJECTORY_CALLS_H
#define TACTUS_SOLVERS_TRAJECTORY_CALLS_H

#include "solvers/trajectory/problem.h"

/* The errors of a callback, such as the "Jacobian" of the owner "dynamics". Both return TAC_CALLBACK_FAILED. */
tac_status tac_callback_failed(const char *owner, const char *callback, const tac_knot *knot, tac_status status);
tac_status tac_callback_not_finite(const char *owner, const char *callback, const tac_knot *knot, const double *output,
                                   int first_entry);

/*
 * Moves a knot along one column by `fraction` of that entry's size, and returns the step that this makes. The state or
 * control that changes is copied to `storage`.
 */
double tac_knot_nudge(const tac_trajectory *trajectory, const tac_knot *knot, int column, double fraction,
                      double *storage, tac_knot *nudged);

/* Writes the state that follows a knot, with unit quaternions. */
tac_status tac_dynamics_step(tac_trajectory *trajectory, const tac_knot *knot, double *next);

/* Writes [A B] at the model's stride. */
tac_status tac_dynamics_linearise(tac_trajectory *trajectory, const tac_knot *knot, double *step);

/* How many doubles of `stages` those two need. */
size_t tac_dynamics_scratch_size(const tac_dynamics *dynamics);

/* Writes a term's rows. They are finite, except that an inequality may be minus infinity. */
tac_status tac_term_values(const tac_term *term, const tac_knot *knot, double *values);

/* Writes the active rows of a term's Jacobian to the scratch. */
tac_status tac_term_jacobian(tac_trajectory *trajectory, const tac_term *term, const tac_knot *knot);

/* Writes the sum of the active rows' gradients, each times its multiplier. Uses the scratch Jacobian. */
tac_status tac_term_gradient(tac_trajectory *trajectory, const tac_term *term, const tac_knot *knot, double *gradient);

/* Writes a term's weighted Hessian to trajectory->hessian. May use the scratch Jacobian. */
tac_status tac_term_hessian(tac_trajectory *trajectory, const tac_term *term, const tac_knot *knot);

#endif
