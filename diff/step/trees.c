/* A step's partial derivatives that come from the equations of motion and from the joints' friction and limits. */
#include "diff/bodies/derivatives.h"
#include "diff/step/partials.h"

/* M (v - v0) + h bias is h times the inverse dynamics at the step's mean acceleration. */
static void replay_dynamics(tac_stepper *stepper, const body_tree *tree, const double *velocity)
{
    tac_posture *posture = stepper->posture;
    const double rate = 1 / stepper->options.time_step;
    for (int i = 0; i < tree->size; i++) {
        const int v = tree->velocities[i];
        posture->part_v[i] = velocity[v];
        posture->part_a[i] = rate * (stepper->system.velocity[v] - velocity[v]);
    }
    tac_tree_inverse_dynamics(posture, tree, posture->part_v, posture->part_a, posture->part_tau);
}

/* Whether any of a tree's impulses depends on the diagonal of its mass matrix. */
static bool is_regularised(const tac_stepper *stepper, int t)
{
    const sap_block *block = &stepper->system.blocks[t];
    bool depends = block->first_link >= 0;
    for (int i = 0; !depends && i < block->size; i++)
        depends = stepper->joint_rates[block->velocities[i]].by_diagonal != 0;
    return depends;
}

static void add_by_state(tac_stepper *stepper, int t, const partial_sink *sink)
{
    const body_tree *tree = &stepper->posture->trees[t];
    const int n = tree->size;
    const double h = stepper->options.time_step;
    double *by_position = stepper->posture->blocks, *by_velocity = by_position + n * n;
    tac_tree_differentiate_dynamics(stepper->posture, tree, by_position, by_velocity);
    if (is_regularised(stepper, t))
        tac_tree_differentiate_diagonal(stepper->posture, tree, stepper->diagonal_by_position[t]);
    else
        dense_zero(n * n, stepper->diagonal_by_position[t]);
    const double *matrix = stepper->system.blocks[t].matrix, *diagonal = stepper->diagonal_by_position[t];
    const int offset = stepper->system.size;
    for (int i = 0; i < n; i++) {
        const int v = tree->velocities[i];
        const joint_rates rates = stepper->joint_rates[v];
        for (int j = 0; j < n; j++) {
            add_partial(sink, v, tree->velocities[j],
                        h * by_position[i * n + j] - rates.by_diagonal * diagonal[i * n + j]);
            add_partial(sink, v, offset + tree->velocities[j], h * by_velocity[i * n + j] - matrix[i * n + j]);
        }
        add_partial(sink, v, v, -rates.by_position);
        add_partial(sink, v, offset + v, h * stepper->model->coordinates[v].damping); /* M is A less this */
    }
}

static void add_by_mass(tac_stepper *stepper, int t, const partial_sink *sink)
{
    const body_tree *tree = &stepper->posture->trees[t];
    double *efforts = stepper->posture->blocks, *diagonal = efforts + tree->size;
    for (int body = stepper->first_body[t]; body >= 0; body = stepper->next_body[body]) {
        tac_tree_differentiate_by_mass(stepper->posture, body, efforts, diagonal);
        for (int i = 0; i < tree->size; i++) {
            const int v = tree->velocities[i];
            add_partial(sink, v, body,
                        stepper->options.time_step * efforts[i] - stepper->joint_rates[v].by_diagonal * diagonal[i]);
        }
    }
}

/* A row that holds, rather than slips or stays open, is a spring whose stiffness may follow the joint's inertia. */
static void find_joint_rates(tac_stepper *stepper)
{
    const sap_system *system = &stepper->system;
    memset(stepper->joint_rates, 0, (size_t)system->size * sizeof *stepper->joint_rates);
    for (int r = 0; r < system->row_count; r++) {
        const sap_row *row = &system->rows[r];
        if (row->hessian == 0)
            continue;
        joint_rates *rates = &stepper->joint_rates[row->velocity];
        rates->by_position -= row->target_rate * row->hessian;
        if (row->follows_inertia)
            rates->by_diagonal += row->impulse * system->inverse_diagonal[row->velocity];
        if (row->target_rate == 0)
            rates->friction_hessian = row->hessian;
    }
}

void tac_step_add_tree_partials(tac_stepper *stepper, const double *state, const step_partials *partials)
{
    const sap_system *system = &stepper->system;
    const double h = stepper->options.time_step;
    find_joint_rates(stepper);
    for (int t = 0; (partials->state.values || partials->mass.values) && t < system->block_count; t++) {
        replay_dynamics(stepper, &stepper->posture->trees[t], state + stepper->model->position_count);
        if (partials->mass.values)
            add_by_mass(stepper, t, &partials->mass);
        if (partials->state.values)
            add_by_state(stepper, t, &partials->state);
    }
    for (int v = 0; partials->control.values && v < system->size; v++)
        add_partial(&partials->control, v, v, -h);
    for (int v = 0; partials->joint_friction.values && v < system->size; v++)
        if (stepper->model->coordinates[v].position >= 0)
            add_partial(&partials->joint_friction, v, v,
                        -h * friction_by_bound(stepper->joint_rates[v].friction_hessian, system->velocity[v]));
}
