/* Fits a finger's pulleys to given moment arms, then finds the tensions that reach round a bar and press a button. */
#include "examples/example.h"

#include <math.h>
#include <stdio.h>
#include <tactus/model_terms.h>
#include <tactus/step_adapter.h>
#include <tactus/tendon.h>

/* The finger points along x and curls down, about y. Flexor j ends after joint j; the extensor passes all three. */
enum { JOINTS = 3, TENDONS = 4, EXTENSOR = 3, TIP = 3, PAD = 2, BUTTON = 3, KNOTS = 61, PRESS = 45, SAMPLES = 13 };
static const double lengths[JOINTS] = {0.045, 0.032, 0.026}, time_step = 0.02, thickness = 0.006, clearance = 0.002;
static const double stiffness = 1000; /* Of the fingertip, in N/m. */
static const tac_vec3 button_top = {0.066, 0, -0.055};
static const char *const bone_names[JOINTS] = {"first bone", "second bone", "third bone"};
static const tac_view_style skin = {0xe0b89a, .opacity = 0.35}, steel = {0x868e96, .opacity = 0.5};

typedef struct finger {
    tac_model *model;
    tac_shape *shapes[BUTTON + 1];
    tac_surface *pulleys[2][JOINTS]; /* The flexors', then the extensor's. */
    tac_cable *cables[TENDONS];
} finger;

static void build_body(finger *made)
{
    check(tac_model_create(&made->model));
    for (int j = 0; j < JOINTS; j++) {
        tac_body bone = tac_model_default_body(TAC_JOINT_REVOLUTE);
        bone.parent = j - 1;
        bone.joint.placement = tac_pose_at(j > 0 ? lengths[j - 1] : 0, 0, 0);
        bone.joint.axis = (tac_vec3){0, 1, 0};
        bone.joint.lower = j == 0 ? -0.6 : -0.1;
        bone.joint.upper = 1.5;
        bone.joint.damping = 0.02;
        bone.joint.friction = 0.002;
        check(tac_model_add_body(made->model, &bone, NULL));
        check(tac_shape_capsule(thickness, lengths[j], &made->shapes[j]));
        tac_geometry flesh = tac_model_default_geometry(j, made->shapes[j]);
        flesh.offset = tac_pose_at(lengths[j] / 2, 0, 0);
        flesh.material.stiffness = stiffness;
        flesh.material.friction = 0.3;
        flesh.material.dissipation_time = time_step;
        check(tac_model_add_geometry(made->model, &flesh, NULL));
        check(tac_model_set_density(made->model, j, 1100));
    }
    const tac_pose tip = tac_pose_at(lengths[JOINTS - 1], 0, 0);
    check(tac_model_add_frame(made->model, "tip", JOINTS - 1, &tip, NULL));
    check(tac_shape_box((tac_vec3){0.02, 0.02, 0.006}, &made->shapes[BUTTON]));
    tac_geometry button = tac_model_default_geometry(TAC_WORLD, made->shapes[BUTTON]);
    button.material.dissipation_time = time_step;
    button.offset = tac_pose_at(button_top.x, 0, button_top.z - 0.003);
    check(tac_model_add_geometry(made->model, &button, NULL));
}

/* Each tendon passes a pulley at each joint, and an eyelet in each bone. The extensor's knuckle is an ellipsoid. */
static void thread_tendons(finger *made)
{
    for (int j = 0; j < JOINTS; j++) {
        check(tac_surface_cylinder(j == 2 ? 0.004 : 0.0045, &made->pulleys[0][j]));
        check(j == 0 ? tac_surface_ellipsoid((tac_vec3){0.007, 0.02, 0.007}, &made->pulleys[1][j])
                     : tac_surface_cylinder(0.005, &made->pulleys[1][j]));
    }
    for (int t = 0; t < TENDONS; t++) {
        const int joints = t == EXTENSOR ? JOINTS : t + 1;
        const double side = t == EXTENSOR ? 1 : -1;
        tac_cable_element route[1 + 2 * JOINTS] = {tac_cable_point(TAC_WORLD, (tac_vec3){-0.025, 0, -0.005 * side})};
        for (int j = 0; j < joints; j++) {
            const tac_vec3 turn = {0, 0, t == EXTENSOR && j == 0 ? 0 : M_PI / 2};
            const tac_pose axle = {{j > 0 ? lengths[j - 1] : 0, 0, 0}, tac_quaternion_from_rotation_vector(turn)};
            route[1 + 2 * j] =
                tac_cable_obstacle(made->pulleys[t == EXTENSOR][j], j - 1, &axle, (tac_vec3){0, 0, 0.005 * side});
            route[2 + 2 * j] = tac_cable_point(j, (tac_vec3){lengths[j] / 2, 0, t == EXTENSOR ? 0 : 0.004});
        }
        check(tac_cable_create(route, 1 + 2 * joints, &made->cables[t]));
    }
}

static void destroy_finger(finger *made)
{
    tac_model_destroy(made->model);
    for (int i = 0; i < TENDONS; i++) {
        tac_cable_destroy(made->cables[i]);
        tac_shape_destroy(made->shapes[i]);
    }
    for (int i = 0; i < 2 * JOINTS; i++)
        tac_surface_destroy(made->pulleys[i / JOINTS][i % JOINTS]);
}

/* The extensor's moment arms that the design asks for, in metres, at a joint's angle. */
static double wanted_arm(int joint, double angle)
{
    static const double curves[JOINTS][3] = {{8.5, 1.7, -0.8}, {6, 0.9, -0.3}, {3.5, 0.6, -0.2}};
    return -1e-3 * (curves[joint][0] + angle * (curves[joint][1] + angle * curves[joint][2]));
}

/*
 * One damped Gauss-Newton step on a joint's pulley, in its x, its z and its radius (for the knuckle, that along z).
 * Eyelets part the joints, so each can be fitted alone. Returns the largest miss before the step.
 */
static double fit_pulley(finger *made, tac_tendon *extensor, int joint)
{
    tac_surface *pulley = made->pulleys[1][joint];
    const int element = 1 + 2 * joint, count = tac_surface_parameter_count(pulley), columns[3] = {0, 2, 5 + count};
    double system[3][4] = {{1e-6}, {0, 1e-6}, {0, 0, 1e-6}}, worst = 0, radii[3];
    for (int i = 0; i < SAMPLES; i++) {
        const double angle = 0.1 * i, q[JOINTS] = {angle, angle, angle};
        double arms[JOINTS], jacobian[JOINTS * 9];
        check(tac_tendon_evaluate(extensor, q, NULL, &(tac_tendon_derivatives){.arms = arms}));
        check(tac_tendon_differentiate_element(extensor, element,
                                               &(tac_tendon_element_derivatives){.jacobian = jacobian}));
        const double miss = wanted_arm(joint, angle) - arms[joint], *row = jacobian + joint * (6 + count);
        worst = fmax(worst, fabs(miss));
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 4; b++)
                system[a][b] += row[columns[a]] * (b < 3 ? row[columns[b]] : miss);
    }
    for (int pivot = 0; pivot < 3; pivot++)
        for (int a = 0; a < 3; a++)
            for (int b = 3; a != pivot && b >= pivot; b--)
                system[a][b] -= system[a][pivot] / system[pivot][pivot] * system[pivot][b];
    tac_pose offset = tac_cable_elements(made->cables[EXTENSOR])[element].offset;
    check(tac_surface_parameters(pulley, radii, count));
    offset.position.x += system[0][3] / system[0][0];
    offset.position.z += system[1][3] / system[1][1];
    radii[count - 1] += system[2][3] / system[2][2];
    check(tac_cable_set_offset(made->cables[EXTENSOR], element, &offset));
    check(tac_surface_set_parameters(pulley, radii, count));
    return worst;
}

static void fit_extensor(finger *made)
{
    tac_tendon *extensor;
    check(tac_tendon_create(made->model, made->cables[EXTENSOR], NULL, NULL, &extensor));
    for (int joint = 0; joint < JOINTS; joint++) {
        const double before = fit_pulley(made, extensor, joint);
        double after = before;
        for (int iteration = 0; iteration < 8; iteration++)
            after = fit_pulley(made, extensor, joint);
        claim(after < 0.01 * fabs(wanted_arm(joint, 0)),
              "joint %d: the fit cuts the arm's worst miss from %.3f mm to %.3f, within 1%%", joint, 1e3 * before,
              1e3 * after);
    }
    tac_tendon_destroy(extensor);
}

static void state_problem(const finger *made, tac_step_adapter *adapter, tac_trajectory *reach, double force)
{
    const double smoothness[2 * JOINTS] = {0, 0, 0, 0.02, 0.02, 0.02}, effort[TENDONS] = {1e-5, 1e-5, 1e-5, 1e-5};
    check(tac_trajectory_set_weights(reach, 0, KNOTS - 1, smoothness, effort));
    check(tac_trajectory_set_reference(reach, 0, KNOTS - 1, NULL, (const double[TENDONS]){4, 3, 6, 2}));
    /* At least 1 N keeps each tendon taut. */
    check(tac_trajectory_set_control_bounds(reach, 0, KNOTS - 2, (const double[TENDONS]){1, 1, 1, 1}, NULL));
    check(tac_trajectory_limit_joints(reach, made->model));
    /* A force has no gradient across a gap, so a goal just inside the button brings the tip there. */
    const tac_frame_goal touch = {.body = TIP,
                                  .pose = tac_pose_at(button_top.x, 0, button_top.z + thickness - force / stiffness),
                                  .kind = TAC_TERM_LEAST_SQUARES,
                                  .weight = 1e5};
    check(tac_trajectory_add_frame_goal(reach, made->model, PRESS - 5, KNOTS - 1, &touch, NULL));
    const tac_force_term press = {.from = PAD,
                                  .on = BUTTON,
                                  .direction = {0, 0, -1},
                                  .force = force,
                                  .kind = TAC_TERM_LEAST_SQUARES,
                                  .weight = 500};
    check(tac_step_adapter_add_force(adapter, reach, PRESS, KNOTS - 2, &press));
}

/* Plays the tensions with no feedback. Returns the largest miss of the force while the button is to be held. */
static double play(const tac_model *model, const tac_trajectory *reach, tac_stepper *stepper, double force,
                   tac_view *view)
{
    static const char *const names[TENDONS] = {"tension (N)/flexor 1", "tension (N)/flexor 2", "tension (N)/flexor 3",
                                               "tension (N)/extensor"};
    double state[2 * JOINTS], worst = 0;
    for (int i = 0; i < 2 * JOINTS; i++)
        state[i] = tac_trajectory_state(reach, 0)[i];
    tac_posture *posture;
    check(tac_posture_create(model, &posture));
    for (int k = 0; k < KNOTS - 1; k++) {
        double control[JOINTS + TENDONS] = {0};
        for (int t = 0; t < TENDONS; t++)
            control[JOINTS + t] = fmax(tac_trajectory_control(reach, k)[t], 0);
        tac_step_result step;
        check(tac_posture_set_positions(posture, state));
        check(tac_step(stepper, state, control, state, &step));
        const double pressed = -tac_step_force(&step, PAD, BUTTON).z;
        worst = k >= PRESS ? fmax(worst, fabs(pressed - force)) : 0;
        check(tac_view_begin_frame(view, k * time_step));
        for (int j = 0; j < JOINTS; j++) {
            tac_pose pose;
            check(tac_posture_geometry_pose(posture, j, &pose));
            check(tac_view_set_pose(view, bone_names[j], &pose));
        }
        check(tac_view_draw_obstacles(view, "flexor pulley", tac_stepper_cable_state(stepper, 2), 0.004, &steel));
        check(tac_view_draw_obstacles(view, "extensor pulley", tac_stepper_cable_state(stepper, EXTENSOR), 0.008,
                                      &steel));
        check(tac_view_plot(view, "force on the button (N)", pressed));
        for (int t = 0; t < TENDONS; t++) {
            check(tac_view_draw_cable(view, names[t] + sizeof "tension (N)", tac_stepper_cable_state(stepper, t),
                                      &(tac_view_style){.radius = 3e-4}));
            check(tac_view_plot(view, names[t], control[JOINTS + t]));
        }
    }
    tac_posture_destroy(posture);
    return worst;
}

int main(int argc, char **argv)
{
    double force = 1.5;
    example_begin(argc, argv, "Fits a finger's pulleys, then drives it by tendons round a bar to press a button.",
                  (const flag[]){{"--force", "on the button, in newtons (1.5)", .number = &force}, {0}});
    finger made;
    build_body(&made);
    thread_tendons(&made);
    fit_extensor(&made);

    tac_step_options step_options = tac_step_default_options();
    step_options.time_step = time_step;
    tac_stepper *stepper;
    tac_step_adapter *adapter;
    tac_trajectory *reach;
    check(tac_stepper_create(made.model, &step_options, &stepper));
    for (int t = 0; t < TENDONS; t++)
        check(tac_stepper_add_cable(stepper, made.cables[t], NULL));
    check(tac_step_adapter_create(stepper, (const int[]){3, 4, 5, 6}, TENDONS, KNOTS, &adapter));
    check(tac_trajectory_create(tac_step_adapter_dynamics(adapter), KNOTS, &reach));
    check(tac_trajectory_set_start(reach, (const double[2 * JOINTS]){-0.3, 0.05, 0.05}));
    state_problem(&made, adapter, reach, force);

    tac_shape *rod;
    tac_collision *collision;
    check(tac_shape_capsule(0.008, 0.05, &rod));
    tac_geometry bar = tac_model_default_geometry(TAC_WORLD, rod);
    bar.name = "bar";
    bar.offset = (tac_pose){{0.1, 0, -0.022}, tac_quaternion_from_rotation_vector((tac_vec3){0, 0, M_PI / 2})};
    tac_collision_options keep_off = tac_collision_default_options();
    keep_off.measure = TAC_MEASURE_DISTANCE;
    keep_off.clearance = clearance;
    keep_off.weight = 1e5;
    const tac_collision_set set = {made.model, &bar, 1, (const int[]){1, 4, 2, 4}, 2};
    check(tac_trajectory_add_collision(reach, &set, NULL, &keep_off, &collision));

    tac_trajectory_result result;
    tac_trajectory_options options = tac_trajectory_default_options();
    options.initial_penalty = 100;
    const double began = example_seconds();
    /* Dry friction gives the dynamics kinks, so the search may stall at one. The claims judge it. */
    const tac_status status = tac_trajectory_solve(reach, &options, &result);
    check(status == TAC_STALLED ? TAC_OK : status);
    printf("%d iterations in %.0f ms\n", result.iterations, 1e3 * (example_seconds() - began));

    tac_view *view;
    double least;
    check(tac_view_create("A tendon-driven finger presses a button", &view));
    const tac_pose button = tac_pose_at(button_top.x, 0, button_top.z - 0.003);
    check(tac_view_add_shape(view, "button", made.shapes[BUTTON], &button, NULL));
    check(tac_view_add_shape(view, "bar", rod, &bar.offset, NULL));
    for (int j = 0; j < JOINTS; j++)
        check(tac_view_add_shape(view, bone_names[j], made.shapes[j], NULL, &skin));
    check(tac_collision_least(collision, 0, KNOTS - 1, &least));
    const double miss = play(made.model, reach, stepper, force, view);
    claim(least > clearance - 1e-4, "the finger passes the bar at %.2f mm, and must keep %.0f", 1e3 * least,
          1e3 * clearance);
    claim(miss < 0.01 * force, "played without feedback, the tensions hold %g N on the button to %.1e N", force, miss);
    example_save(view);
    tac_view_destroy(view);
    tac_trajectory_destroy(reach);
    tac_step_adapter_destroy(adapter);
    tac_stepper_destroy(stepper);
    tac_shape_destroy(rod);
    destroy_finger(&made);
    return example_end();
}
