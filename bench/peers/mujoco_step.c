#include "bench/peers/mujoco_step.h"

#include <mujoco/mujoco.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mujoco_step {
    mjModel *model;
    mjData *data, *settled;
    int steps, calls;
    mjtNum *by_state, *by_control;
};

static void store_vec3(tac_vec3 v, double *to)
{
    memcpy(to, (double[]){v.x, v.y, v.z}, 3 * sizeof *to);
}

static void store_pose(tac_pose pose, double *position, double *attitude)
{
    const tac_quaternion q = pose.attitude;
    store_vec3(pose.position, position);
    memcpy(attitude, (double[]){q.w, q.x, q.y, q.z}, 4 * sizeof *attitude);
}

static void add_joint(mjSpec *spec, mjsBody *to, const tac_joint *joint, int index, bool is_actuated)
{
    if (joint->kind == TAC_JOINT_FREE) {
        mjs_addFreeJoint(to);
        return;
    }
    char name[32];
    (void)snprintf(name, sizeof name, "joint %d", index);
    mjsJoint *added = mjs_addJoint(to, NULL);
    mjs_setName(added->element, name);
    added->type = joint->kind == TAC_JOINT_REVOLUTE ? mjJNT_HINGE : mjJNT_SLIDE;
    added->frictionloss = joint->friction;
    store_vec3(joint->axis, added->axis);
    if (is_actuated) {
        mjsActuator *motor = mjs_addActuator(spec, NULL);
        motor->trntype = mjTRN_JOINT;
        mjs_setString(motor->target, name);
    }
}

static mjsBody *add_body(mjSpec *spec, mjsBody *parent, const tac_body *body, int index, bool is_actuated)
{
    mjsBody *added = mjs_addBody(parent, NULL);
    store_pose(body->joint.placement, added->pos, added->quat);
    if (body->joint.kind == TAC_JOINT_FIXED)
        return added;
    const double *inertia = body->inertia;
    added->explicitinertial = true;
    added->mass = body->mass;
    store_vec3(body->centre_of_mass, added->ipos);
    memcpy(added->fullinertia, (double[]){inertia[0], inertia[4], inertia[8], inertia[1], inertia[2], inertia[5]},
           sizeof added->fullinertia);
    add_joint(spec, added, &body->joint, index, is_actuated);
    return added;
}

static void add_geom(mjSpec *spec, mjsBody *body, const tac_geometry *geometry, int index)
{
    const int count = tac_shape_vertex_count(geometry->shape);
    float *coordinates = bench_allocate(3 * (size_t)count, sizeof *coordinates);
    for (int i = 0; i < count; i++) {
        tac_vec3 vertex;
        bench_check(tac_shape_vertex(geometry->shape, i, &vertex));
        memcpy(&coordinates[3 * i], (float[]){(float)vertex.x, (float)vertex.y, (float)vertex.z}, 3 * sizeof(float));
    }
    char name[32];
    (void)snprintf(name, sizeof name, "mesh %d", index);
    mjsMesh *mesh = mjs_addMesh(spec, NULL);
    mjs_setName(mesh->element, name);
    mjs_setFloat(mesh->uservert, coordinates, 3 * count);
    free(coordinates);

    mjsGeom *geom = mjs_addGeom(body, NULL);
    geom->type = mjGEOM_MESH;
    geom->friction[0] = geometry->material.friction;
    mjs_setString(geom->meshname, name);
    store_pose(geometry->offset, geom->pos, geom->quat);
}

static mjModel *compile(const tac_model *model, double time_step, bool is_actuated)
{
    mjSpec *spec = mj_makeSpec();
    tac_vec3 gravity;
    bench_check(tac_model_gravity(model, &gravity));
    store_vec3(gravity, spec->option.gravity);
    spec->option.timestep = time_step;
    spec->option.cone = mjCONE_ELLIPTIC;
    mjsBody **bodies = bench_allocate((size_t)tac_model_body_count(model) + 1, sizeof(mjsBody *));
    bodies[0] = mjs_findBody(spec, "world");
    for (int b = 0; b < tac_model_body_count(model); b++) {
        tac_body body;
        bench_check(tac_model_body(model, b, &body));
        bodies[b + 1] = add_body(spec, bodies[body.parent + 1], &body, b, is_actuated);
    }
    for (int g = 0; g < tac_model_geometry_count(model); g++) {
        tac_geometry geometry;
        bench_check(tac_model_geometry(model, g, &geometry));
        add_geom(spec, bodies[geometry.body + 1], &geometry, g);
    }
    free((void *)bodies);
    mjModel *compiled = mj_compile(spec, NULL);
    if (!compiled) {
        (void)fprintf(stderr, "MuJoCo: %s\n", mjs_getError(spec));
        exit(EXIT_FAILURE);
    }
    mj_deleteSpec(spec);
    return compiled;
}

mujoco_step *mujoco_step_create(const tac_model *model, const double *q, double time_step, bool is_actuated, int settle)
{
    mujoco_step *peer = bench_allocate(1, sizeof *peer);
    peer->model = compile(model, time_step, is_actuated);
    peer->data = mj_makeData(peer->model);
    peer->settled = mj_makeData(peer->model);
    const size_t tangent = 2 * (size_t)peer->model->nv;
    peer->by_state = bench_allocate(tangent * tangent, sizeof *peer->by_state);
    peer->by_control = is_actuated ? bench_allocate(tangent * peer->model->nu, sizeof *peer->by_control) : NULL;
    memcpy(peer->settled->qpos, q, (size_t)peer->model->nq * sizeof *q);
    for (int k = 0; k < settle; k++)
        mj_step(peer->model, peer->settled);
    return peer;
}

void mujoco_step_destroy(mujoco_step *peer)
{
    mj_deleteData(peer->data);
    mj_deleteData(peer->settled);
    mj_deleteModel(peer->model);
    free(peer->by_state);
    free(peer->by_control);
    free(peer);
}

static void restore(void *context)
{
    const mujoco_step *peer = context;
    mj_copyData(peer->data, peer->model, peer->settled);
}

static void take_steps(void *context)
{
    const mujoco_step *peer = context;
    for (int k = 0; k < peer->steps; k++)
        mj_step(peer->model, peer->data);
}

static void take_differences(void *context)
{
    const mujoco_step *peer = context;
    for (int k = 0; k < peer->calls; k++)
        mjd_transitionFD(peer->model, peer->data, 1e-6, false, peer->by_state, peer->by_control, NULL, NULL);
}

bench_job mujoco_step_job(mujoco_step *peer, int steps)
{
    peer->steps = steps;
    return (bench_job){take_steps, peer, steps, restore};
}

bench_job mujoco_jacobian_job(mujoco_step *peer, int calls)
{
    peer->calls = calls;
    return (bench_job){take_differences, peer, calls, restore};
}

const double *mujoco_step_settled(const mujoco_step *peer, int *contact_count)
{
    *contact_count = peer->settled->ncon;
    return peer->settled->qpos;
}
