#include "tests/solvers/cable/rig.h"

#include <limits.h>

static void assert_keeps_its_path(test_rig *rig, const tac_cable_options *options, tac_status status, const char *text)
{
    unsigned char before[2048], after[2048];
    assert_ok(tac_cable_state_save(rig->state, before, sizeof before));
    assert_fails(try_solve(rig, options), status, text);
    assert_ok(tac_cable_state_save(rig->state, after, sizeof after));
    cr_assert(memcmp(before, after, tac_cable_state_saved_size(rig->state)) == 0);
    assert_ok(tac_cable_check(rig->state, NULL));
}

Test(cable_input, a_failed_solve_names_the_element_and_keeps_the_path)
{
    for (int kind = 0; kind < SURFACE_KINDS; kind++) {
        test_rig rig = rig_over(kind);
        solve(&rig);
        rig.poses[2].position = (vec3){0, 0, 0.7};
        assert_keeps_its_path(&rig, NULL, TAC_INVALID_ARGUMENT, "element 2, at (0, 0, 0.7), is inside element 1");
        rig.poses[2].position.x = NAN;
        assert_keeps_its_path(&rig, NULL, TAC_INVALID_ARGUMENT, "element 2");
        rig.poses[2].position.x = 1e200;
        assert_keeps_its_path(&rig, NULL, TAC_INVALID_ARGUMENT, "element 2");
        rig.poses[2].position = (vec3){4, 0, -3};
        tac_cable_options options = tac_cable_default_options();
        options.max_steps = 1;
        assert_keeps_its_path(&rig, &options, TAC_ITERATION_LIMIT, "element 1");
        rig.poses[1].attitude = (tac_quaternion){0};
        assert_keeps_its_path(&rig, NULL, TAC_INVALID_ARGUMENT, "element 1");
        destroy_rig(&rig);
    }
}

Test(cable_input, a_path_that_runs_off_a_patch)
{
    test_rig rig = rig_over(TAC_SURFACE_HEIGHT_PATCH);
    rig.poses[0].position.y = rig.poses[2].position.y = 0.1;
    solve(&rig);
    rig.poses[2].position.z = -40;
    assert_keeps_its_path(&rig, NULL, TAC_INVALID_ARGUMENT, "element 1: the path runs off the domain");
    destroy_rig(&rig);
}

Test(cable_input, a_path_that_runs_into_a_crease)
{
    tac_surface *pulley;
    assert_ok(tac_surface_cylinder(1, &pulley));
    test_rig rig = rig_with(pulley, (vec3){0, -4, 0}, (const vec3[]){{0, 0, 1}, {0, 0, -1}}, 2, (vec3){0, 7, 0});
    rig.poses[2].position.y = 3;
    solve(&rig);
    rig.poses[2].position.y = 1.5;
    assert_keeps_its_path(&rig, NULL, TAC_STALLED, "element");
    destroy_rig(&rig);
}

Test(cable_input, every_limit_on_effort_is_obeyed)
{
    test_rig rig = rig_over(TAC_SURFACE_IMPLICIT);
    solve(&rig);
    rig.poses[2].position.z = 0.2;
    for (int limit = 0; limit < 3; limit++) {
        tac_cable_options options = tac_cable_default_options();
        int *limits[] = {&options.max_iterations, &options.surface.max_geodesic_steps,
                         &options.surface.max_projection_iterations};
        options.max_steps = 3;
        *limits[limit] = 1;
        assert_keeps_its_path(&rig, &options, TAC_ITERATION_LIMIT, "element 1");
        *limits[limit] = 0;
        assert_invalid(try_solve(&rig, &options), "must be at least 1");
    }
    const double accuracies[] = {0, -1, NAN, INFINITY, 0.5};
    for (int i = 0; i < TAC_LENGTH(accuracies); i++) {
        const tac_cable_options options = tac_cable_options_for_accuracy(accuracies[i]);
        assert_invalid(try_solve(&rig, &options), "tolerance");
    }
    destroy_rig(&rig);
}

Test(cable_input, any_accuracy_can_be_met)
{
    const double accuracies[] = {0.1, 1e-3, 1e-6, 1e-12, 1e-15, 1e-300};
    for (int kind = 0; kind < SURFACE_KINDS; kind++) {
        test_rig rig = rig_over(kind);
        rig.poses[0].position.y = 0.3;
        const double length = solve(&rig).length;
        for (int i = 0; i < TAC_LENGTH(accuracies); i++) {
            const tac_cable_options options = tac_cable_options_for_accuracy(accuracies[i]);
            tac_cable_result result;
            tac_cable_state_reset(rig.state);
            assert_ok(tac_cable_solve(rig.cable, rig.poses, 3, &options, rig.state, &result));
            cr_assert(result.path_error <= accuracies[i]);
            assert_near(result.length, length, 1e-9 + accuracies[i]);
        }
        destroy_rig(&rig);
    }
}

Test(cable_input, bad_routes)
{
    const vec3 zero = {0, 0, 0};
    tac_surface *ball;
    tac_cable *cable = NULL;
    assert_ok(tac_surface_sphere(1, &ball));
    tac_cable_element route[] = {tac_cable_point(-1, zero), tac_cable_obstacle(ball, 0, NULL, zero),
                                 tac_cable_point(0, zero)};
    assert_invalid(tac_cable_create(NULL, 3, &cable), "elements");
    assert_invalid(tac_cable_create(route, 3, NULL), "cable");
    assert_invalid(tac_cable_create(route, -1, &cable), "element_count");
    assert_fails(tac_cable_create(route, INT_MAX, &cable), TAC_TOO_LARGE, "element_count");
    assert_invalid(tac_cable_create(route, 2, &cable), "element 1: an end must be a point");
    route[1] = tac_cable_obstacle(NULL, 0, NULL, zero);
    assert_invalid(tac_cable_create(route, 3, &cable), "element 1: the obstacle's surface is NULL");
    route[1] = tac_cable_obstacle(ball, -2, NULL, zero);
    assert_invalid(tac_cable_create(route, 3, &cable), "element 1: body");
    route[1] = tac_cable_obstacle(ball, 0, NULL, (vec3){0, NAN, 0});
    assert_invalid(tac_cable_create(route, 3, &cable), "element 1: hint");
    route[1] = tac_cable_point(0, (vec3){INFINITY, 0, 0});
    assert_invalid(tac_cable_create(route, 3, &cable), "element 1");
    cr_assert(!cable);
    tac_surface_destroy(ball);
}

Test(cable_input, nulls_and_bad_counts)
{
    test_rig rig = rig_over(TAC_SURFACE_SPHERE), other = rig_over(TAC_SURFACE_SPHERE);
    double numbers[18] = {0}, out;
    vec3 points[2];
    int count = 2;
    assert_invalid(tac_cable_solve(NULL, rig.poses, 3, NULL, rig.state, NULL), "cable");
    assert_invalid(tac_cable_solve(rig.cable, NULL, 3, NULL, rig.state, NULL), "poses");
    assert_invalid(tac_cable_solve(rig.cable, rig.poses, 2, NULL, rig.state, NULL), "pose_count");
    assert_fails(tac_cable_solve(rig.cable, rig.poses, INT_MAX, NULL, rig.state, NULL), TAC_TOO_LARGE, "pose_count");
    assert_invalid(tac_cable_solve(rig.cable, rig.poses, 3, NULL, NULL, NULL), "state");
    assert_invalid(tac_cable_solve(rig.cable, rig.poses, 3, NULL, other.state, NULL), "another cable");
    assert_invalid(tac_cable_state_copy(rig.state, other.state), "different cables");
    assert_invalid(tac_cable_differentiate(rig.state, &(tac_cable_derivatives){0}), "no path");
    solve(&rig);
    assert_invalid(tac_cable_state_create(NULL, &other.state), "cable");
    assert_invalid(tac_cable_state_save(rig.state, NULL, 9999), "bytes");
    assert_invalid(tac_cable_state_load(NULL, numbers, 8), "state");
    assert_invalid(tac_cable_set_offset(rig.cable, 3, rig.poses), "element");
    assert_invalid(tac_cable_set_offset(rig.cable, 0, NULL), "offset");
    assert_invalid(tac_cable_contact_at(rig.state, -1, &(tac_cable_contact){0}), "element");
    assert_invalid(tac_cable_contact_at(rig.state, 1, NULL), "contact");
    assert_invalid(tac_cable_length_rate(rig.state, NULL, 3, &out), "velocities");
    assert_invalid(tac_cable_length_rate(rig.state, (const double[18]){[9] = NAN}, 3, &out), "body 1");
    assert_invalid(tac_cable_power(rig.state, -1, numbers, 3, &out), "tension");
    assert_invalid(tac_cable_add_wrenches(rig.state, INFINITY, numbers, 3), "tension");
    assert_invalid(tac_cable_add_wrenches(rig.state, 1, numbers, -3), "pose_count");
    assert_invalid(tac_cable_sample(rig.state, points, 1), "point_count");
    assert_invalid(tac_cable_trace(rig.state, NAN, points, &count), "spacing");
    assert_invalid(tac_cable_differentiate(rig.state, NULL), "derivatives");
    assert_invalid(tac_cable_differentiate_element(rig.state, 3, &(tac_cable_element_derivatives){0}), "element");
    assert_invalid(tac_cable_check(NULL, NULL), "state");
    cr_assert(!tac_cable_element_count(NULL) && !tac_cable_elements(NULL) && !tac_cable_body_count(NULL) &&
              !tac_cable_bodies(NULL) && !tac_cable_state_saved_size(NULL));
    tac_cable_state_reset(NULL);
    destroy_rig(&rig);
    destroy_rig(&other);
}
