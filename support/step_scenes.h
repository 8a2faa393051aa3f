/* Small random scenes whose step is smooth, and that step as a function for the derivative checker. */
#ifndef TACTUS_SUPPORT_STEP_SCENES_H
#define TACTUS_SUPPORT_STEP_SCENES_H

#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tactus/check.h>
#include <tactus/step.h>

enum { SCENE_ROOM = 32 }; /* for shapes, bodies, and the entries of a state or a control */

typedef struct step_scene {
    random_stream *random;
    tac_model *model;
    tac_stepper *stepper;
    tac_shape *shapes[SCENE_ROOM];
    int shape_count;
    tac_surface *pulley;
    tac_cable *cable;
    int n, position_count;
    double state[SCENE_ROOM], control[SCENE_ROOM];
    int from, on; /* geometries in contact, if they differ */
} step_scene;

static inline void scene_require(tac_status status)
{
    if (status == TAC_OK)
        return;
    (void)fprintf(stderr, "%s\n", tac_last_message());
    abort();
}

static inline step_scene scene_begin(random_stream *random)
{
    step_scene scene = {.random = random};
    scene_require(tac_model_create(&scene.model));
    return scene;
}

static inline void scene_destroy(step_scene *scene)
{
    tac_stepper_destroy(scene->stepper);
    tac_cable_destroy(scene->cable);
    tac_surface_destroy(scene->pulley);
    tac_model_destroy(scene->model);
    for (int s = 0; s < scene->shape_count; s++)
        tac_shape_destroy(scene->shapes[s]);
}

/* A body of about a kilogram, lopsided in every way. */
static inline int scene_add_body(step_scene *scene, int parent, tac_joint_kind kind, tac_vec3 place, double friction)
{
    tac_body body = tac_model_default_body(kind);
    body.parent = parent;
    body.mass = random_uniform(scene->random, 0.7, 1.5);
    body.centre_of_mass = random_vec3(scene->random, 0.01);
    for (int k = 0; k < 3; k++)
        body.inertia[4 * k] = random_uniform(scene->random, 0.004, 0.006);
    body.inertia[1] = body.inertia[3] = 0.0005;
    body.joint.placement.position = place;
    body.joint.axis = random_direction(scene->random);
    body.joint.friction = friction;
    body.joint.damping = 0.05;
    body.joint.rotor_inertia = 0.002;
    int index;
    scene_require(tac_model_add_body(scene->model, &body, &index));
    return index;
}

/* Gives a body a box of these sides or, if `is_round`, the ellipsoid inside that box. */
static inline int scene_add_shape(step_scene *scene, int body, tac_vec3 size, bool is_round, tac_pose offset)
{
    tac_shape **shape = &scene->shapes[scene->shape_count++];
    scene_require(is_round ? tac_shape_ellipsoid((tac_vec3){size.x / 2, size.y / 2, size.z / 2}, shape)
                           : tac_shape_box(size, shape));
    tac_geometry geometry = tac_model_default_geometry(body, *shape);
    geometry.offset = offset;
    geometry.material = (tac_material){random_uniform(scene->random, 0.4, 0.7), 1e6, 0.005};
    int index;
    scene_require(tac_model_add_geometry(scene->model, &geometry, &index));
    return index;
}

/* Makes the stepper, and a state at the neutral positions with random velocities of about this size. */
static inline void scene_finish(step_scene *scene, double speed)
{
    tac_step_options options = tac_step_default_options();
    options.time_step = 0.005;
    options.tolerance = 1e-13;
    scene_require(tac_stepper_create(scene->model, &options, &scene->stepper));
    scene_require(tac_model_neutral_positions(scene->model, scene->state));
    scene->n = tac_model_velocity_count(scene->model);
    scene->position_count = tac_model_position_count(scene->model);
    for (int v = 0; v < scene->n; v++) {
        scene->state[scene->position_count + v] = speed * random_normal(scene->random);
        scene->control[v] = 0.01 * random_normal(scene->random);
    }
}

static inline void scene_add_arm(step_scene *scene, double friction)
{
    for (int j = 0; j < 4; j++)
        scene_add_body(scene, j - 1, j == 2 ? TAC_JOINT_PRISMATIC : TAC_JOINT_REVOLUTE, (tac_vec3){0.2, 0, 0},
                       friction);
}

/* Four joints with this dry friction. */
static inline step_scene arm_scene(random_stream *random, double friction, double speed)
{
    step_scene scene = scene_begin(random);
    scene_add_arm(&scene, friction);
    scene_finish(&scene, speed);
    return scene;
}

static inline step_scene stuck_arm(random_stream *random)
{
    return arm_scene(random, 100, 0.01);
}

static inline step_scene sliding_arm(random_stream *random)
{
    return arm_scene(random, 0.1, 2);
}

/* One joint is past its lower limit and one past its upper. */
static inline step_scene arm_at_limits(random_stream *random)
{
    step_scene scene = arm_scene(random, 0.1, 0.2);
    for (int b = 1; b <= 3; b += 2) {
        tac_body body;
        scene_require(tac_model_body(scene.model, b, &body));
        body.joint.lower = b == 1 ? 0.01 : -1;
        body.joint.upper = b == 1 ? 1 : -0.01;
        scene_require(tac_model_set_body(scene.model, b, &body));
    }
    return scene;
}

/* A tendon over a pulley, and a load on the tip. */
static inline step_scene arm_with_cable(random_stream *random)
{
    step_scene scene = scene_begin(random);
    scene_add_arm(&scene, 0.1);
    const int weight = scene_add_body(&scene, TAC_WORLD, TAC_JOINT_FREE, (tac_vec3){0, 0, 0}, 0);
    scene_finish(&scene, 1);
    scene_require(tac_surface_ellipsoid((tac_vec3){0.06, 0.1, 0.05}, &scene.pulley));
    const tac_cable_element route[] = {tac_cable_point(weight, (tac_vec3){0.03, 0.01, 0.02}),
                                       tac_cable_obstacle(scene.pulley, 1, NULL, (tac_vec3){0, 0, 0.05}),
                                       tac_cable_point(3, (tac_vec3){0.02, -0.01, 0.01})};
    scene_require(tac_cable_create(route, 3, &scene.cable));
    scene_require(tac_stepper_add_cable(scene.stepper, scene.cable, NULL));
    scene.control[scene.n] = 30;
    for (int b = 3; b <= weight; b++)
        scene_require(tac_stepper_set_load(scene.stepper, (tac_body_point){b, random_vec3(random, 0.1)},
                                           random_vec3(random, 10), random_vec3(random, 1)));
    return scene;
}

/* Boxes of different sizes, turned and slightly tilted, each sunk a little into what is below it. */
static inline step_scene pile_scene(random_stream *random, int count, double speed)
{
    step_scene scene = scene_begin(random);
    scene_add_shape(&scene, TAC_WORLD, (tac_vec3){2, 2, 0.1}, false, tac_pose_at(0, 0, -0.05));
    for (int b = 0; b < count; b++) {
        scene_add_body(&scene, TAC_WORLD, TAC_JOINT_FREE, (tac_vec3){0, 0, 0}, 0);
        scene.on = scene_add_shape(&scene, b, (tac_vec3){0.2, 0.12, 0.1}, false, tac_pose_at(0.01, 0, 0));
    }
    scene.from = scene.on - 1;
    scene_finish(&scene, speed);
    for (int b = 0; b < count; b++) {
        tac_vec3 turn = random_vec3(random, 2e-4);
        turn.z = 0.3 + 1.2 * b;
        const tac_quaternion q = tac_quaternion_from_rotation_vector(turn);
        const double pose[7] = {0.01 * b, 0, 0.0499 + 0.0999 * b, q.w, q.x, q.y, q.z};
        memcpy(scene.state + 7 * b, pose, sizeof pose);
    }
    return scene;
}

static inline step_scene stuck_box(random_stream *random)
{
    return pile_scene(random, 1, 0.001);
}

static inline step_scene sliding_box(random_stream *random)
{
    step_scene scene = pile_scene(random, 1, 0.05);
    scene.state[7] = 0.5;
    return scene;
}

static inline step_scene two_sliding_boxes(random_stream *random)
{
    step_scene scene = pile_scene(random, 2, 0.05);
    scene.state[14 + 6] = 0.5;
    return scene;
}

/* The arm's round tip presses on a round free body, so that the normal turns with both. */
static inline step_scene arm_touching_body(random_stream *random)
{
    step_scene scene = scene_begin(random);
    scene_add_arm(&scene, 0.1);
    const int ball = scene_add_body(&scene, TAC_WORLD, TAC_JOINT_FREE, (tac_vec3){0.8, 0.01, 0.095}, 0);
    scene.on = scene_add_shape(&scene, 3, (tac_vec3){0.2, 0.15, 0.1}, true, tac_pose_at(0.01, 0, 0));
    scene.from = scene_add_shape(&scene, ball, (tac_vec3){0.12, 0.2, 0.1}, true, tac_pose_at(0, 0, 0));
    scene_finish(&scene, 0.1);
    return scene;
}

/* Two fingers of a floating hand touch each other, and a joint of one mimics a joint of the other. */
static inline step_scene hand_touching_itself(random_stream *random)
{
    step_scene scene = scene_begin(random);
    const int palm = scene_add_body(&scene, TAC_WORLD, TAC_JOINT_FREE, (tac_vec3){0, 0, 0}, 0);
    for (int side = -1; side <= 1; side += 2) {
        const int knuckle = scene_add_body(&scene, palm, TAC_JOINT_REVOLUTE, (tac_vec3){0.1, 0, side * 0.1}, 0.1);
        const int tip = scene_add_body(&scene, knuckle, TAC_JOINT_REVOLUTE, (tac_vec3){0.1, 0.1, 0}, 0.1);
        scene.on =
            scene_add_shape(&scene, tip, (tac_vec3){0.2, 0.15, 0.1}, side > 0, tac_pose_at(0.1, 0, -side * 0.052));
    }
    scene_require(tac_model_add_mimic(scene.model, 3, 1, -0.7, 0));
    scene_finish(&scene, 0.1);
    return scene;
}

typedef enum step_input { BY_STATE, BY_CONTROL, BY_JOINT_FRICTION, BY_FRICTION, BY_MASS, STEP_INPUT_COUNT } step_input;

/* The next state's tangent, or the force between the scene's two geometries, as a function of changes of one input. */
typedef struct step_probe {
    step_scene *scene;
    step_input input;
    bool is_force;
    double origin[2 * SCENE_ROOM], next_state[SCENE_ROOM];
    double jacobian[4 * SCENE_ROOM * SCENE_ROOM];
    tac_check_function function;
} step_probe;

static inline int input_width(const step_scene *scene, step_input input)
{
    const int widths[] = {2 * scene->n, tac_stepper_control_size(scene->stepper), scene->n,
                          tac_model_geometry_count(scene->model), tac_model_body_count(scene->model)};
    return widths[input];
}

/* Adds `change` to the model's frictions or masses. It stops at the first that would be negative. */
static inline tac_status change_model(tac_model *model, step_input input, const double *change)
{
    tac_status status = TAC_OK;
    for (int g = 0; status == TAC_OK && input == BY_FRICTION && g < tac_model_geometry_count(model); g++) {
        tac_geometry geometry;
        scene_require(tac_model_geometry(model, g, &geometry));
        geometry.material.friction += change[g];
        status = tac_model_set_geometry(model, g, &geometry);
    }
    for (int b = 0; status == TAC_OK && b < tac_model_body_count(model); b++) {
        tac_body body;
        int velocity;
        scene_require(tac_model_body(model, b, &body));
        scene_require(tac_model_joint_indices(model, b, NULL, &velocity));
        if (input == BY_MASS)
            body.mass += change[b];
        if (input == BY_JOINT_FRICTION && velocity >= 0 && body.joint.kind != TAC_JOINT_FREE)
            body.joint.friction += change[velocity];
        status = tac_model_set_body(model, b, &body);
    }
    return status;
}

static inline tac_status evaluate_probe(void *context, const tac_pose *poses, const double *change, double *outputs)
{
    (void)poses;
    const step_probe *probe = context;
    step_scene moved = *probe->scene;
    const int n = moved.n, width = input_width(&moved, probe->input);
    double undo[2 * SCENE_ROOM] = {0};
    for (int k = 0; k < width; k++) {
        undo[k] = -change[k];
        if (probe->input == BY_CONTROL)
            moved.control[k] += change[k];
        if (probe->input == BY_STATE && k >= n)
            moved.state[moved.position_count + k - n] += change[k];
    }
    if (probe->input == BY_STATE)
        scene_require(tac_model_displace(moved.model, moved.state, change, moved.state));
    scene_require(change_model(moved.model, probe->input, change));
    tac_step_result result;
    const tac_status status = tac_step(moved.stepper, moved.state, moved.control, moved.state, &result);
    scene_require(change_model(moved.model, probe->input, undo));
    if (status != TAC_OK)
        return status;
    if (probe->is_force) {
        const tac_vec3 force = tac_step_force(&result, moved.from, moved.on);
        memcpy(outputs, (const double[]){force.x, force.y, force.z}, 3 * sizeof *outputs);
        return TAC_OK;
    }
    memcpy(outputs + n, moved.state + moved.position_count, (size_t)n * sizeof *outputs);
    scene_require(tac_model_displacement(moved.model, probe->next_state, moved.state, outputs));
    /* The checker judges rounding by an output's size, and these are differences of numbers of about this size. */
    for (int k = 0; k < 2 * n; k++)
        outputs[k] += 1;
    return TAC_OK;
}

/* Fills in the probe's function and analytic Jacobian. The force has derivatives by the state and the control only. */
static inline void probe_step(step_scene *scene, step_input input, bool is_force, step_probe *probe)
{
    *probe = (step_probe){.scene = scene, .input = input, .is_force = is_force};
    double next[4 * SCENE_ROOM * SCENE_ROOM];
    tac_step_derivatives wanted = {.force_from = scene->from, .force_on = scene->on};
    double **outputs[] = {&wanted.by_state, &wanted.by_control, &wanted.by_joint_friction, &wanted.by_friction,
                          &wanted.by_mass};
    *outputs[input] = is_force ? next : probe->jacobian;
    if (is_force)
        *(input == BY_STATE ? &wanted.force_by_state : &wanted.force_by_control) = probe->jacobian;
    scene_require(
        tac_step_differentiate(scene->stepper, scene->state, scene->control, probe->next_state, NULL, &wanted));
    probe->function = (tac_check_function){.evaluate = evaluate_probe,
                                           .context = probe,
                                           .values = probe->origin,
                                           .value_count = input_width(scene, input),
                                           .output_count = is_force ? 3 : 2 * scene->n};
}

#endif
