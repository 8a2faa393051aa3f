#include "support/sample_cable.h"
#include "tests/solvers/cable/rig.h"

Test(cable_clearance, of_a_ball_beside_a_straight_part)
{
    test_rig rig = rig_on_cylinder(1, (vec3){0, -1, -2}, (vec3){0, -0.7, 0.7}, (vec3){0, 3, 1});
    tac_shape *ball;
    tac_swept_result result;
    const tac_pose pose = tac_pose_at(0, 2, 2);
    assert_ok(tac_shape_sphere(0.4, &ball));
    solve(&rig);
    assert_ok(tac_cable_clearance(rig.state, 1, 0.1, ball, &pose, NULL, NULL, &result, NULL));
    assert_near(result.alpha, 2, 1e-8);
    assert_near(result.clearance, 0.5, 1e-8);
    assert_near(result.time, 2.0 / 3, 1e-7);
    assert_invalid(tac_cable_clearance(rig.state, 2, 0.1, ball, &pose, NULL, NULL, &result, NULL), "element");
    assert_invalid(tac_cable_clearance(rig.state, 1, 0, ball, &pose, NULL, NULL, &result, NULL), "radius");
    assert_invalid(tac_cable_clearance(rig.state, 1, 0.1, NULL, &pose, NULL, NULL, &result, NULL), "NULL");
    tac_shape_destroy(ball);
    destroy_rig(&rig);
}

Test(cable_clearance, derivatives_match_differences)
{
    enum { N = SAMPLE_COORDINATES + 6, BETWEEN_POINTS = SAMPLE_ELEMENTS - 2 };
    random_stream random = {11};
    sample_cable sample;
    tac_shape *shape;
    assert_ok(make_sample_cable(&random, &sample));
    assert_ok(tac_shape_ellipsoid((vec3){0.1, 0.2, 0.3}, &shape));
    for (int element = 0; element < SAMPLE_ELEMENTS - 1; element++) {
        sample_clearance query = clearance_beside(&sample, element, shape, &random);
        double gradient[N], hessian[N * N], alpha;
        assert_ok(
            measure_clearance(&query, query.poses, &alpha, &(tac_cable_clearance_derivatives){gradient, hessian}));
        tac_check_function function = {sample_alpha, &query, query.poses, SAMPLE_BODIES + 1, NULL, 0, 1};
        assert_ok(tac_check_jacobian(&function, gradient, NULL, NULL));
        function.evaluate = sample_alpha_gradient;
        function.output_count = N;
        if (element == BETWEEN_POINTS)
            assert_ok(tac_check_hessian(&function, hessian, NULL, NULL));
    }
    tac_shape_destroy(shape);
    destroy_sample_cable(&sample);
}
