/* Derivatives of the public SAP solver, whose conditions are F = A (v - v*) - J'g = 0. */
#include "solvers/step/sap.h"

#include "diff/step/implicit_sap.h"

static void fill_by_free_velocity(const sap_system *system, double *F_p)
{
    dense_zero(system->size * system->size, F_p);
    for (int b = 0; b < system->block_count; b++) {
        const sap_block *block = &system->blocks[b];
        for (int i = 0; i < block->size; i++)
            for (int j = 0; j < block->size; j++)
                F_p[block->velocities[i] * system->size + block->velocities[j]] = -block->matrix[i * block->size + j];
    }
}

static void fill_by_friction(const tac_sap_problem *problem, const tac_sap_workspace *workspace, double *F_p)
{
    const sap_system *system = &workspace->system;
    const int count = problem->constraint_count;
    dense_zero(system->size * count, F_p);
    for (int c = 0; c < count; c++) {
        if (problem->constraints[c].kind == TAC_SAP_CONTACT) {
            const sap_patch *patch = &system->patches[workspace->slots[c]];
            subtract_patch_impulse(patch, patch_wrench(patch, patch_impulse_by_friction(patch)), F_p + c, count);
        } else if (problem->constraints[c].kind == TAC_SAP_JOINT_FRICTION) {
            const sap_row *row = &system->rows[workspace->slots[c]];
            F_p[row->velocity * count + c] =
                -problem->time_step * friction_by_bound(row->hessian, system->velocity[row->velocity]);
        }
    }
}

/* A wider gap lowers the target, which acts as a faster parting does. */
static void fill_by_distance(const tac_sap_problem *problem, const tac_sap_workspace *workspace, double *F_p)
{
    const sap_system *system = &workspace->system;
    const int count = problem->constraint_count;
    dense_zero(system->size * count, F_p);
    for (int c = 0; c < count; c++) {
        if (problem->constraints[c].kind == TAC_SAP_CONTACT) {
            const sap_patch *patch = &system->patches[workspace->slots[c]];
            const screw approach = {.linear = vec3_scale(-patch->target_rate, patch->normal)};
            subtract_patch_impulse(patch, patch_resistance(patch, approach), F_p + c, count);
        } else {
            const sap_row *row = &system->rows[workspace->slots[c]];
            F_p[row->velocity * count + c] =
                constraint_sign(&problem->constraints[c]) * row->target_rate * row->hessian;
        }
    }
}

tac_status tac_sap_differentiate(const tac_sap_problem *problem, const double *guess, const tac_sap_options *options,
                                 tac_sap_workspace *workspace, tac_sap_result *result,
                                 const tac_sap_derivatives *derivatives)
{
    TAC_REQUIRE_POINTER(derivatives);
    TAC_TRY(tac_sap_solve(problem, guess, options, workspace, result));
    implicit_system implicit;
    TAC_TRY(factor_sap_solution(&workspace->system, &implicit));
    if (derivatives->by_free_velocity) {
        fill_by_free_velocity(&workspace->system, derivatives->by_free_velocity);
        implicit_forward(&implicit, problem->size, derivatives->by_free_velocity);
    }
    if (derivatives->by_friction) {
        fill_by_friction(problem, workspace, derivatives->by_friction);
        implicit_forward(&implicit, problem->constraint_count, derivatives->by_friction);
    }
    if (derivatives->by_distance) {
        fill_by_distance(problem, workspace, derivatives->by_distance);
        implicit_forward(&implicit, problem->constraint_count, derivatives->by_distance);
    }
    return TAC_OK;
}
