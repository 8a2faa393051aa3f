/* Forward kinematics and Jacobians. */
#include <math.h>
#include <string.h>

#include "lib/bodies/posture.h"
#include "lib/status.h"

static tac_pose place_in(const posture_link *link, const tac_pose *local)
{
    return (tac_pose){vec3_add(link->pose.position, mat3_apply(link->rotation, local->position)),
                      quaternion_multiply(link->pose.attitude, local->attitude)};
}

static void place_free_joint(const model_link *joint, const posture_link *parent, const double *q, body_tree *tree,
                             posture_link *link, freedom *freedoms)
{
    link->pose = free_pose_load(q);
    const quaternion turn = joint->placement.attitude;
    const bool in_world_axes = joint->parent == WORLD_LINK && turn.x == 0 && turn.y == 0 && turn.z == 0;
    mat3 axes = mat3_identity();
    if (in_world_axes) {
        link->pose.position = vec3_add(link->pose.position, joint->placement.position);
    } else {
        const tac_pose base = place_in(parent, &joint->placement);
        axes = quaternion_matrix(base.attitude);
        link->pose = tac_pose_compose(base, link->pose);
    }
    link->rotation = quaternion_matrix(link->pose.attitude);
    if (freedoms->link == tree->links[0]) {
        tree->origin = link->pose.position;
        tree->lone = in_world_axes && tree->link_count == 1;
    }
    const vec3 arm = vec3_sub(link->pose.position, tree->origin);
    for (int k = 0; k < 3; k++) {
        const vec3 axis = mat3_column(axes, k);
        freedoms[k].axis = (screw){.linear = axis};
        freedoms[3 + k].axis = (screw){axis, vec3_cross(arm, axis)};
    }
}

static void place_tree(tac_posture *posture, body_tree *tree, const double *q)
{
    for (int i = 0; i < tree->link_count; i++) {
        const model_link *joint = &posture->model->links[tree->links[i]];
        const posture_link *parent = &posture->links[joint->parent];
        posture_link *link = &posture->links[tree->links[i]];
        freedom *last = &posture->freedoms[link->last_freedom];
        if (joint->type == TAC_JOINT_FREE) {
            place_free_joint(joint, parent, q + joint->position, tree, link, last - 5);
            continue;
        }
        const bool turns = joint->type == TAC_JOINT_REVOLUTE;
        const double position = joint->ratio * q[joint->position] + joint->offset;
        tac_pose local = joint->placement;
        if (turns) {
            const double c = cos(position / 2), s = sin(position / 2);
            const quaternion a = local.attitude, b = joint->half_turned;
            local.attitude = (quaternion){c * a.w + s * b.w, c * a.x + s * b.x, c * a.y + s * b.y, c * a.z + s * b.z};
        }
        link->pose = place_in(parent, &local);
        link->rotation = quaternion_matrix(link->pose.attitude);
        const vec3 direction = mat3_apply(link->rotation, joint->axis);
        if (!turns)
            link->pose.position = vec3_add(link->pose.position, vec3_scale(position, direction));
        if (i == 0)
            tree->origin = link->pose.position;
        const vec3 axis = vec3_scale(joint->ratio, direction);
        last->axis = turns ? (screw){axis, vec3_cross(vec3_sub(link->pose.position, tree->origin), axis)}
                           : (screw){.linear = axis};
    }
}

void tac_posture_place(tac_posture *posture, const double *q)
{
    posture->links[WORLD_LINK].acceleration.linear = vec3_scale(-1, posture->model->gravity);
    for (int t = 0; t < posture->tree_count; t++)
        place_tree(posture, &posture->trees[t], q);
}

tac_pose tac_posture_pose_of_body(const tac_posture *posture, int body)
{
    if (body == TAC_WORLD)
        return posture->links[WORLD_LINK].pose;
    const model_body *entry = &posture->model->bodies[body];
    const posture_link *link = &posture->links[entry->link];
    return entry->description.joint.type == TAC_JOINT_FIXED ? place_in(link, &entry->in_link) : link->pose;
}

tac_pose tac_posture_pose_on_body(const tac_posture *posture, int body, const tac_pose *offset)
{
    if (body == TAC_WORLD)
        return *offset;
    const model_body *entry = &posture->model->bodies[body];
    const tac_pose in_link =
        entry->description.joint.type == TAC_JOINT_FIXED ? tac_pose_compose(entry->in_link, *offset) : *offset;
    return place_in(&posture->links[entry->link], &in_link);
}

int tac_posture_columns(const tac_posture *posture, int body, vec3 point, jacobian_column *columns)
{
    const posture_link *link = &posture->links[link_of_body(posture->model, body)];
    if (link->depth == 0)
        return 0;
    const body_tree *tree = &posture->trees[link->tree];
    const vec3 arm = vec3_sub(point, tree->origin);
    int next = link->last_freedom;
    for (int k = link->depth - 1; k >= 0; k--) {
        const freedom *f = &posture->freedoms[next];
        columns[k] =
            (jacobian_column){screw_at(f->axis, arm), f->axis.angular, tree->velocities[f->column], f->column, f->last};
        next = f->parent;
    }
    return link->depth;
}

int tac_posture_point_columns(const tac_posture *posture, tac_body_point point, jacobian_column *columns)
{
    const tac_pose offset = {point.point, {1, 0, 0, 0}};
    return tac_posture_columns(posture, point.body, tac_posture_pose_on_body(posture, point.body, &offset).position,
                               columns);
}

tac_status tac_posture_check_point(const tac_posture *posture, tac_body_point point)
{
    TAC_TRY(tac_posture_check(posture));
    TAC_TRY(tac_model_check_body_or_world(posture->model, point.body));
    if (!is_moderate_vector(point.point))
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the point (%g, %g, %g) is not finite or is too far away", point.point.x,
                        point.point.y, point.point.z);
    return TAC_OK;
}

tac_status tac_posture_set_positions(tac_posture *posture, const double *q)
{
    TAC_TRY(tac_posture_check(posture));
    TAC_TRY(tac_model_check_positions(posture->model, "q", q));
    tac_posture_place(posture, q);
    return TAC_OK;
}

tac_status tac_posture_body_pose(const tac_posture *posture, int body, tac_pose *pose)
{
    TAC_TRY(tac_posture_check(posture));
    TAC_TRY(tac_model_check_body_or_world(posture->model, body));
    TAC_REQUIRE_POINTER(pose);
    *pose = tac_posture_pose_of_body(posture, body);
    return TAC_OK;
}

tac_status tac_posture_geometry_pose(const tac_posture *posture, int geometry, tac_pose *pose)
{
    TAC_TRY(tac_posture_check(posture));
    TAC_TRY(tac_model_check_geometry_index(posture->model, geometry));
    TAC_REQUIRE_POINTER(pose);
    const tac_geometry *entry = &posture->model->geometries[geometry];
    *pose = tac_posture_pose_on_body(posture, entry->body, &entry->offset);
    return TAC_OK;
}

tac_status tac_posture_jacobian(tac_posture *posture, tac_body_point point, double *jacobian)
{
    TAC_TRY(tac_posture_check_point(posture, point));
    TAC_REQUIRE_POINTER(jacobian);
    const size_t n = (size_t)posture->model->velocity_count;
    memset(jacobian, 0, 6 * n * sizeof *jacobian);
    const int count = tac_posture_point_columns(posture, point, posture->columns);
    for (int k = 0; k < count; k++) {
        const jacobian_column *column = &posture->columns[k];
        add_pose_rate(column->linear, column->angular, jacobian + column->velocity, n);
    }
    return TAC_OK;
}
