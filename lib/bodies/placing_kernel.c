/* Forward kinematics. */
#include "lib/bodies/posture.h"

/* A cosine and a sine, worked side by side. */
typedef double phase __attribute__((vector_size(2 * sizeof(double))));

/* Taylor's series within a quarter turn, which is exact to rounding and cheaper than a call of sincos(). */
TAC_INLINE phase phase_of(double angle)
{
    if (TAC_UNLIKELY(fabs(angle) > 1e5))
        return (phase){cos(angle), sin(angle)};
    /* The first part of pi is short enough for its multiples to be exact. */
    const int half_turns = (int)(angle * M_1_PI + copysign(0.5, angle));
    const double x = angle - half_turns * 0x1.921fb544p+1 - half_turns * 0x1.0b4611a626331p-33, square = x * x;
    static const phase terms[] = {{1, 1},
                                  {-1 / 2.0, -1 / 6.0},
                                  {1 / 24.0, 1 / 120.0},
                                  {-1 / 720.0, -1 / 5040.0},
                                  {1 / 40320.0, 1 / 362880.0},
                                  {-1 / 3628800.0, -1 / 39916800.0},
                                  {1 / 479001600.0, 1 / 6227020800.0},
                                  {-1 / 87178291200.0, -1 / 1307674368000.0},
                                  {1 / 20922789888000.0, 1 / 355687428096000.0},
                                  {-1 / 6402373705728000.0, -1 / 121645100408832000.0},
                                  {1 / 2432902008176640000.0, 1 / 51090942171709440000.0}};
    const double fourth = square * square;
    phase sum = terms[10];
    for (int k = 8; k >= 0; k -= 2)
        sum = sum * fourth + (terms[k + 1] * square + terms[k]);
    return sum * (phase){1, x} * (double)(1 - 2 * (half_turns & 1));
}

TAC_INLINE mat3 unit_quaternion_matrix(quaternion q)
{
    const double x = 2 * q.x, y = 2 * q.y, z = 2 * q.z;
    const double wx = q.w * x, wy = q.w * y, wz = q.w * z, xx = 1 - q.x * x, yy = 1 - q.y * y;
    return (mat3){{{yy - q.z * z, q.x * y - wz, q.x * z + wy},
                   {q.x * y + wz, xx - q.z * z, q.y * z - wx},
                   {q.x * z - wy, q.y * z + wx, xx - q.y * y}}};
}

TAC_INLINE double joint_position(const model_link *joint, const double *q)
{
    return joint->ratio * q[joint->position] + joint->offset;
}

/* Done for all joints first: these do not wait for each other, so the processor overlaps them. */
static void turn_joints(tac_posture *posture, const double *q)
{
    for (int l = 1; l < posture->link_count; l++) {
        const model_link *joint = &posture->model->links[l];
        quaternion turn = joint->placement.attitude;
        if (joint->kind == TAC_JOINT_REVOLUTE) {
            const phase half = phase_of(joint_position(joint, q) / 2);
            const quaternion a = quaternion_scale(half[0], turn), b = quaternion_scale(half[1], joint->half_turned);
            turn = (quaternion){a.w + b.w, a.x + b.x, a.y + b.y, a.z + b.z};
        }
        posture->links[l].turn = turn;
    }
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
    link->rotation = unit_quaternion_matrix(link->pose.attitude);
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
        if (joint->kind == TAC_JOINT_FREE) {
            place_free_joint(joint, parent, q + joint->position, tree, link, last - 5);
            continue;
        }
        const bool turns = joint->kind == TAC_JOINT_REVOLUTE;
        link->pose = place_in(parent, &(tac_pose){joint->placement.position, link->turn});
        link->rotation = unit_quaternion_matrix(link->pose.attitude);
        const vec3 direction = mat3_apply(link->rotation, joint->axis);
        if (!turns)
            link->pose.position = vec3_add_scaled(link->pose.position, joint_position(joint, q), direction);
        if (i == 0)
            tree->origin = link->pose.position;
        const vec3 axis = vec3_scale(joint->ratio, direction);
        last->axis = turns ? (screw){axis, vec3_cross(vec3_sub(link->pose.position, tree->origin), axis)}
                           : (screw){.linear = axis};
    }
}

void TAC_KERNEL(tac_place_links)(tac_posture *posture, const double *q)
{
    posture->links[WORLD_LINK].acceleration.linear = vec3_scale(-1, posture->model->gravity);
    turn_joints(posture, q);
    for (int t = 0; t < posture->tree_count; t++)
        place_tree(posture, &posture->trees[t], q);
}
