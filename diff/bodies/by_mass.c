/* Derivatives by a body's mass. The dynamics are linear in it, so they are those of a unit mass at its centre. */
#include "diff/bodies/derivatives.h"

#include <string.h>

void tac_tree_differentiate_by_mass(const tac_posture *posture, int body, double *tau, double *diagonal)
{
    const model_body *entry = &posture->model->bodies[body];
    const posture_link *link = &posture->links[entry->link];
    const body_tree *tree = &posture->trees[link->tree];
    const vec3 centre =
        vec3_add(vec3_sub(link->pose.position, tree->origin),
                 mat3_apply(link->rotation, tac_pose_apply(entry->in_link, entry->description.centre_of_mass)));
    const vec3 acceleration = vec3_add(screw_at(link->acceleration, centre),
                                       vec3_cross(link->velocity.angular, screw_at(link->velocity, centre)));
    if (tau)
        memset(tau, 0, (size_t)tree->size * sizeof *tau);
    if (diagonal)
        memset(diagonal, 0, (size_t)tree->size * sizeof *diagonal);
    const freedom *freedoms = posture->freedoms;
    for (int k = link->last_freedom; k >= 0; k = freedoms[k].parent) {
        const vec3 rate = screw_at(freedoms[k].axis, centre);
        if (tau)
            tau[freedoms[k].column] += vec3_dot(rate, acceleration);
        if (!diagonal)
            continue;
        diagonal[freedoms[k].column] += vec3_dot(rate, rate);
        for (int j = freedoms[k].twin; j >= 0; j = freedoms[j].twin)
            diagonal[freedoms[k].column] += 2 * vec3_dot(rate, screw_at(freedoms[j].axis, centre));
    }
}
