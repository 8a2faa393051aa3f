#include "diff/cable/response.h"

#include "diff/implicit.h"

#include <string.h>

cable_response tac_cable_begin_response(tac_cable_state *state)
{
    return (cable_response){state->cable, tac_cable_linearise(state), &state->options.surface, state->motions,
                            state->step};
}

void tac_cable_clear_motions(const cable_response *response)
{
    memset(response->motions, 0, response->path->link_count * sizeof *response->motions);
}

static end_motion rigid_motion(const cable_end *end, vec3 translation, vec3 rotation, vec3 arm)
{
    return (end_motion){.shift = vec3_add(translation, vec3_cross(rotation, vec3_add(arm, end->lever))),
                        .pitch = -vec3_dot(rotation, end->binormal),
                        .turn = -vec3_dot(rotation, end->normal)};
}

void tac_cable_move_link(const cable_response *response, int link, vec3 translation, vec3 rotation, vec3 arm)
{
    response->motions[link].first = rigid_motion(&response->path->links[link].first, translation, rotation, arm);
    response->motions[link].last = rigid_motion(&response->path->links[link].last, translation, rotation, arm);
}

void tac_cable_respond_to_errors(const cable_response *response)
{
    const cable_path *path = response->path;
    /* Length is stationary, so its gradient needs no adjoint, and nothing here solves the transposed system. */
    const implicit_system system = {ARC_FREEDOMS * path->link_count, path, tac_cable_solve_jacobian, NULL};
    implicit_forward(&system, 1, response->step);
    tac_cable_add_variations(path, response->step, response->motions);
    tac_cable_find_swings(path, response->motions);
}

void tac_cable_respond(const cable_response *response)
{
    tac_cable_vary_errors(response->path, response->motions, response->step);
    tac_cable_respond_to_errors(response);
}

void tac_cable_respond_to_pose(const cable_response *response, int coordinate)
{
    const cable_path *path = response->path;
    const vec3 translation = vec3_axis(coordinate % 6), rotation = vec3_axis(coordinate % 6 - 3);
    tac_cable_clear_motions(response);
    for (int i = 0; i < path->link_count; i++) {
        if (response->cable->slots[path->links[i].element] == coordinate / 6)
            tac_cable_move_link(response, i, translation, rotation, arm_of(node_of(path, &path->links[i])));
    }
    tac_cable_respond(response);
}

/* The change of lever x direction. */
static vec3 vary_moment(vec3 lever, vec3 shift, vec3 direction, vec3 swing)
{
    return vec3_add(vec3_cross(shift, direction), vec3_cross(lever, swing));
}

void tac_cable_vary_gradient(const cable_response *response, int slot, vec3 translation, double *column, size_t stride)
{
    const cable_path *path = response->path;
    const vec3 zero = {0, 0, 0};
    for (int row = 0; row < 6 * response->cable->body_count; row++)
        column[row * stride] = 0;
    for (int i = 0; i < path->link_count; i++) {
        const cable_link *link = &path->links[i];
        const int own_slot = response->cable->slots[link->element];
        if (own_slot < 0)
            continue;
        const link_motion *motion = &response->motions[i];
        const vec3 swing_out = i + 1 < path->link_count ? motion[1].swing : zero;
        const vec3 arm = arm_of(node_of(path, link)), pivot_shift = own_slot == slot ? translation : zero;
        const vec3 in = vary_moment(vec3_add(arm, link->first.lever), vec3_sub(motion->first.shift, pivot_shift),
                                    link->direction, motion->swing);
        const vec3 out = vary_moment(vec3_add(arm, link->last.lever), vec3_sub(motion->last.shift, pivot_shift),
                                     direction_out(path, i), swing_out);
        double change[6];
        vec3_store(change, vec3_sub(motion->swing, swing_out));
        vec3_store(change + 3, vec3_sub(in, out));
        for (int k = 0; k < 6; k++)
            column[(6 * own_slot + k) * stride] += change[k];
    }
}
