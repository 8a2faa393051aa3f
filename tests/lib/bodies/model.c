/* Building and changing models, and what they refuse. */
#include "tests/lib/bodies/sample_models.h"

#include <stdio.h>

static tac_model *model;

static void create_model(void)
{
    assert_ok(tac_model_create(&model));
}

static void destroy_model(void)
{
    tac_model_destroy(model);
}

TestSuite(model, .init = create_model, .fini = destroy_model);

static int add(const char *name, tac_joint_kind kind, int parent)
{
    tac_body body = random_body(&(random_stream){(uint64_t)tac_model_body_count(model)}, kind, parent);
    body.name = body.joint.name = name;
    int index;
    assert_ok(tac_model_add_body(model, &body, &index));
    return index;
}

Test(model, bad_numbers_are_refused_with_the_bodys_name)
{
    add("elbow", TAC_JOINT_REVOLUTE, TAC_WORLD);
    tac_body good = tac_model_default_body(TAC_JOINT_REVOLUTE), body;
    good.name = "elbow";
    good.joint.upper = good.mass = good.inertia[0] = good.inertia[4] = good.inertia[8] = 1;
    assert_ok(tac_model_set_body(model, 0, &good));
    const struct {
        double *field, value;
        const char *cause;
    } faults[] = {{&body.mass, -1, "mass is negative"},
                  {&body.mass, NAN, "mass"},
                  {&body.centre_of_mass.y, INFINITY, "centre"},
                  {&body.inertia[4], -0.1, "negative principal"},
                  {&body.inertia[4], 2.1, "exceeds the sum"},
                  {&body.inertia[1], 0.1, "symmetric"},
                  {&body.inertia[7], NAN, "inertia[7]"},
                  {&body.joint.friction, -1, "friction"},
                  {&body.joint.damping, NAN, "damping"},
                  {&body.joint.rotor_inertia, -1, "rotor"},
                  {&body.joint.lower, 2, "limits"},
                  {&body.joint.upper, NAN, "limits"},
                  {&body.joint.max_effort, 0, "max_effort"},
                  {&body.joint.axis.z, 0, "axis"},
                  {&body.joint.placement.attitude.w, 0, "quaternion"},
                  {&body.joint.placement.position.x, 1e300, "position"}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        body = good;
        *faults[i].field = faults[i].value;
        assert_invalid(tac_model_add_body(model, &body, NULL), faults[i].cause);
        assert_invalid(tac_model_set_body(model, 0, &body), "body \"elbow\"");
        assert_ok(tac_model_body(model, 0, &body));
        cr_assert(*faults[i].field != faults[i].value && !isnan(*faults[i].field));
    }
    cr_assert_eq(tac_model_body_count(model), 1);
}

Test(model, bad_structure_is_refused)
{
    const int hinge = add("hinge", TAC_JOINT_REVOLUTE, TAC_WORLD), slider = add("slider", TAC_JOINT_PRISMATIC, hinge);
    tac_body body = tac_model_default_body(TAC_JOINT_FIXED);
    body.parent = 2;
    assert_invalid(tac_model_add_body(model, &body, NULL), "body 2: its parent");
    assert_invalid(tac_model_set_body(model, 0, &body), "cannot be changed");
    assert_invalid(tac_model_add_body(NULL, &body, NULL), "NULL");
    assert_invalid(tac_model_add_body(model, NULL, NULL), "NULL");
    body = tac_model_default_body((tac_joint_kind)7);
    assert_invalid(tac_model_add_body(model, &body, NULL), "kind of joint");
    assert_invalid(tac_model_add_frame(model, "hinge", 0, &body.joint.placement, NULL), "already");
    assert_invalid(tac_model_add_mimic(model, add("weld", TAC_JOINT_FIXED, 0), hinge, 1, 0), "only revolute");
    assert_invalid(tac_model_add_mimic(model, slider, hinge, NAN, 0), "multiplier");
    assert_ok(tac_model_add_mimic(model, slider, hinge, 1, 0));
    assert_invalid(tac_model_add_mimic(model, slider, hinge, 1, 0), "already");
    assert_invalid(tac_model_add_mimic(model, hinge, slider, 1, 0), "cycle");
    assert_invalid(tac_model_set_gravity(model, (tac_vec3){NAN, 0, 0}), "gravity");
}

Test(model, names_and_indices_are_found)
{
    char name[16];
    for (int b = 0; b < 100; b++) {
        (void)snprintf(name, sizeof name, "part %d", b);
        add(name, b == 0 ? TAC_JOINT_FREE : TAC_JOINT_REVOLUTE, b - 1);
    }
    assert_ok(tac_model_add_mimic(model, 1, 50, 1, 0));
    int body, position, velocity;
    assert_ok(tac_model_find_joint(model, "part 7", &body));
    assert_ok(tac_model_joint_indices(model, body, &position, &velocity));
    cr_assert(body == 7 && position == 12 && velocity == 11);
    assert_ok(tac_model_find_body(model, "part 1", &body));
    assert_ok(tac_model_joint_indices(model, body, &position, &velocity));
    cr_assert(position == -1 && velocity == -1);
    assert_invalid(tac_model_find_body(model, "part 100", &body), "part 100");
}

Test(model, neutral_positions_respect_the_limits)
{
    add(NULL, TAC_JOINT_FREE, TAC_WORLD);
    tac_body body = tac_model_default_body(TAC_JOINT_REVOLUTE);
    body.joint.lower = -3;
    body.joint.upper = -0.1;
    body.joint.max_effort = 5;
    assert_ok(tac_model_add_body(model, &body, NULL));
    double q[8], lower[8], effort[7];
    assert_ok(tac_model_neutral_positions(model, q));
    assert_all_near(q, ((double[]){0, 0, 0, 1, 0, 0, 0, -0.1}), 8, 0);
    assert_ok(tac_model_limits(model, lower, NULL, NULL, effort));
    cr_assert(lower[6] == -INFINITY && lower[7] == -3 && effort[5] == INFINITY && effort[6] == 5);
}

Test(model, changing_every_body_equals_building_afresh)
{
    sample changed = random_sample(2, 0);
    random_stream random = {9};
    for (int b = changed.body_count - 1; b >= 0; b--) {
        tac_body body;
        assert_ok(tac_model_body(changed.model, b, &body));
        body = random_body(&random, body.joint.kind, body.parent);
        assert_ok(tac_model_set_body(changed.model, b, &body));
    }
    for (int b = 0; b < changed.body_count; b++) {
        tac_body body;
        assert_ok(tac_model_body(changed.model, b, &body));
        assert_ok(tac_model_add_body(model, &body, NULL));
    }
    tac_posture *fresh;
    assert_ok(tac_posture_create(model, &fresh));
    double got[MOST], want[MOST];
    assert_ok(tac_posture_set_positions(changed.posture, changed.q));
    assert_ok(tac_posture_set_positions(fresh, changed.q));
    assert_ok(tac_posture_inverse_dynamics(changed.posture, changed.v, changed.a, got));
    assert_ok(tac_posture_inverse_dynamics(fresh, changed.v, changed.a, want));
    assert_all_near(got, want, changed.n, 1e-11);
    tac_posture_destroy(fresh);
    destroy_sample(&changed);
}

Test(model, a_posture_outlives_a_new_frame_but_not_a_new_joint)
{
    tac_posture *posture;
    tac_pose pose;
    assert_ok(tac_posture_create(model, &posture));
    assert_ok(tac_posture_body_pose(posture, add("shelf", TAC_JOINT_FIXED, TAC_WORLD), &pose));
    assert_invalid(tac_posture_body_pose(posture, add("door", TAC_JOINT_REVOLUTE, 0), &pose), "changed");
    tac_posture_destroy(posture);
}

Test(model, size_limits_are_enforced)
{
    for (int b = 0; b < TAC_MAX_BODIES; b++)
        add(NULL, TAC_JOINT_REVOLUTE, b - 1);
    const tac_body body = tac_model_default_body(TAC_JOINT_FIXED);
    assert_fails(tac_model_add_body(model, &body, NULL), TAC_TOO_LARGE, "bodies");
    tac_posture *posture;
    assert_fails(tac_posture_create(model, &posture), TAC_TOO_LARGE, "body 1024");
}

static int count_pairs(void)
{
    int count;
    assert_ok(tac_model_collision_pairs(model, NULL, 0, &count));
    return count;
}

Test(model, adjacent_and_welded_bodies_do_not_collide)
{
    tac_shape *ball;
    assert_ok(tac_shape_sphere(1, &ball));
    const int base = add("base", TAC_JOINT_FIXED, TAC_WORLD), arm = add("arm", TAC_JOINT_REVOLUTE, base);
    const int tool = add("tool", TAC_JOINT_FIXED, arm), loose = add("loose", TAC_JOINT_FREE, base);
    for (int b = TAC_WORLD; b <= loose; b++) {
        const tac_geometry geometry = tac_model_default_geometry(b, ball);
        assert_ok(tac_model_add_geometry(model, &geometry, NULL));
    }
    int pairs[4], count;
    assert_ok(tac_model_collision_pairs(model, pairs, 2, &count));
    cr_assert(count == 7 && pairs[0] == 0 && pairs[1] == 2 && pairs[2] == 0 && pairs[3] == 3);
    assert_ok(tac_model_set_collision(model, tool, TAC_WORLD, false));
    cr_assert_eq(count_pairs(), 6);
    assert_ok(tac_model_set_collision(model, base, arm, true));
    assert_ok(tac_model_set_collision(model, arm, tool, true));
    cr_assert_eq(count_pairs(), 7);

    tac_geometry geometry = tac_model_default_geometry(arm, ball);
    geometry.material.friction = -1;
    assert_invalid(tac_model_set_geometry(model, 0, &geometry), "\"arm\": its friction");
    geometry = tac_model_default_geometry(arm, NULL);
    assert_invalid(tac_model_add_geometry(model, &geometry, NULL), "shape is NULL");
    assert_invalid(tac_model_collision_pairs(model, NULL, 1, &count), "NULL");
    tac_shape_destroy(ball);
}

Test(model, two_cubes_weigh_as_one_long_box)
{
    tac_shape *cube;
    assert_ok(tac_shape_box((tac_vec3){1, 1, 1}, &cube));
    tac_geometry geometry = tac_model_default_geometry(add("bar", TAC_JOINT_FREE, TAC_WORLD), cube);
    assert_invalid(tac_model_set_density(model, 0, 6), "no geometry");
    assert_ok(tac_model_add_geometry(model, &geometry, NULL));
    geometry.offset = (tac_pose){{1, 0, 0}, {1, 0, 0, 1}};
    assert_ok(tac_model_add_geometry(model, &geometry, NULL));
    assert_invalid(tac_model_set_density(model, 0, -6), "\"bar\"");
    assert_ok(tac_model_set_density(model, 0, 6));
    tac_body body;
    assert_ok(tac_model_body(model, 0, &body));
    assert_near(body.mass, 12, 1e-13);
    assert_vec3_near(body.centre_of_mass, (tac_vec3){0.5, 0, 0}, 1e-14);
    assert_all_near(body.inertia, ((double[]){2, 0, 0, 0, 5, 0, 0, 0, 5}), 9, 1e-13);
    tac_shape_destroy(cube);
}

Test(model, only_moving_bodies_move_in_a_view)
{
    tac_shape *ball;
    assert_ok(tac_shape_sphere(1, &ball));
    add("base", TAC_JOINT_FIXED, TAC_WORLD);
    add(NULL, TAC_JOINT_REVOLUTE, 0);
    for (int g = 0; g < 6; g++) {
        const tac_geometry geometry = tac_model_default_geometry(g % 3 - 1, ball);
        assert_ok(tac_model_add_geometry(model, &geometry, NULL));
    }
    tac_posture *posture;
    tac_view *view;
    assert_ok(tac_posture_create(model, &posture));
    assert_ok(tac_view_create("model", &view));
    assert_ok(tac_view_add_bodies(view, posture));
    assert_ok(tac_view_begin_frame(view, 0));
    assert_ok(tac_view_set_posture(view, posture));
    cr_assert_eq(tac_view_moving_count(view), 1);
    assert_invalid(tac_view_set_posture(NULL, posture), "NULL");
    tac_view_destroy(view);
    tac_posture_destroy(posture);
    tac_shape_destroy(ball);
}

static tac_status build_everything(void *shape)
{
    tac_model *built = NULL;
    tac_posture *posture = NULL;
    tac_body body = tac_model_default_body(TAC_JOINT_REVOLUTE);
    tac_geometry geometry = tac_model_default_geometry(0, shape);
    body.name = body.joint.name = geometry.name = "part";
    tac_status status = tac_model_create(&built);
    status = status != TAC_OK ? status : tac_model_add_body(built, &body, NULL);
    status = status != TAC_OK ? status : tac_model_add_geometry(built, &geometry, NULL);
    status = status != TAC_OK ? status : tac_model_set_collision(built, 0, TAC_WORLD, false);
    status = status != TAC_OK ? status : tac_posture_create(built, &posture);
    tac_posture_destroy(posture);
    tac_model_destroy(built);
    return status;
}

Test(model, failed_allocations_leak_nothing)
{
    tac_shape *ball;
    assert_ok(tac_shape_sphere(1, &ball));
    assert_survives_failed_allocations(build_everything, ball);
    tac_shape_destroy(ball);
}
