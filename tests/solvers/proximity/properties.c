#include "tests/solvers/proximity/fixture.h"

typedef void property(random_stream *random, const specimen specimens[2], const tac_pair *pair,
                      const tac_proximity_result *result);

/* On every pair of kinds, at random poses and at awkward ones of ordinary range. */
static void check_property(uint64_t seed, property *check)
{
    random_stream random = {seed};
    for (int index = 0; index < KIND_PAIRS; ++index) {
        specimen specimens[2];
        make_specimen_pair(&random, index, specimens);
        for (int trial = 0; trial < 30; ++trial) {
            const tac_pair pair = trial % 2 ? random_pair(&random, specimens)
                                            : awkward_pair(&random, specimens[0].shape, specimens[1].shape, 1);
            const tac_proximity_result result = answer(&pair, NULL, NULL);
            if (result.alpha > 1e-3 && result.alpha < 1e3)
                check(&random, specimens, &pair, &result);
        }
        destroy_specimen_pair(specimens);
    }
}

static void check_swap(random_stream *random, const specimen specimens[2], const tac_pair *pair,
                       const tac_proximity_result *result)
{
    (void)random, (void)specimens;
    tac_proximity_result swapped = answer(&(tac_pair){pair->b, pair->a, pair->pose_b, pair->pose_a}, NULL, NULL);
    swapped.normal = vector_scaled(-1, swapped.normal);
    assert_same_answer(&swapped, result);
}

Test(proximity_properties, swapping_the_shapes_reverses_the_normal)
{
    check_property(11, check_swap);
}

static void check_rigid_motion(random_stream *random, const specimen specimens[2], const tac_pair *pair,
                               const tac_proximity_result *result)
{
    (void)specimens;
    const tac_pose motion = random_pose(random, 3);
    const tac_pair moved = {pair->a, pair->b, tac_pose_compose(motion, pair->pose_a),
                            tac_pose_compose(motion, pair->pose_b)};
    tac_proximity_result want = *result;
    want.point = tac_pose_apply(motion, result->point);
    want.normal = tac_quaternion_rotate(motion.attitude, result->normal);
    const tac_proximity_result got = answer(&moved, NULL, NULL);
    assert_same_answer(&got, &want);
}

Test(proximity_properties, moving_both_rigidly_moves_the_answer)
{
    check_property(12, check_rigid_motion);
}

Test(proximity_properties, the_unit_of_length_does_not_matter)
{
    for (int index = 0; index < 4 * KIND_PAIRS; ++index) {
        const double units[] = {1, index % 2 ? 1e-6 : 1e6};
        tac_proximity_result results[2];
        for (int k = 0; k < 2; ++k) {
            random_stream random = {(uint64_t)index};
            specimen specimens[2];
            for (int side = 0; side < 2; ++side)
                assert_ok(make_specimen(&random,
                                        (tac_shape_kind)((side ? index / SPECIMEN_KINDS : index) % SPECIMEN_KINDS),
                                        units[k], 1, &specimens[side]));
            const tac_pose pose_a = random_pose(&random, units[k]), pose_b = random_pose(&random, units[k]);
            results[k] = answer(&(tac_pair){specimens[0].shape, specimens[1].shape, pose_a, pose_b}, NULL, NULL);
            results[k].point = vector_scaled(1 / units[k], results[k].point);
            results[k].slope *= units[k];
            destroy_specimen_pair(specimens);
        }
        assert_same_answer(&results[1], &results[0]);
    }
}

static void check_methods(random_stream *random, const specimen specimens[2], const tac_pair *pair,
                          const tac_proximity_result *result)
{
    (void)random, (void)specimens;
    const tac_proximity_options options = options_for(TAC_PROXIMITY_INTERIOR_POINT);
    const tac_proximity_result interior = answer(pair, &options, NULL);
    assert_same_answer(&interior, result);
}

Test(proximity_properties, both_methods_agree)
{
    check_property(13, check_methods);
}

static void check_warm(random_stream *random, const specimen specimens[2], const tac_pair *pair,
                       const tac_proximity_result *result)
{
    (void)specimens;
    tac_proximity_cache cache = {{0}};
    tac_pair before = *pair;
    const double size = random_magnitude(random, 1e-6, 1);
    const tac_vec3 move = random_vec3(random, size), turn = random_vec3(random, size);
    before.pose_b = tac_pose_moved(pair->pose_b, move, turn);
    answer(&before, NULL, &cache);
    const tac_proximity_result warm = answer(pair, NULL, &cache), again = answer(pair, NULL, &cache);
    assert_same_answer(&warm, result);
    assert_same_answer(&again, result);
    cr_assert(!warm.unique || again.steps <= 2);
}

Test(proximity_properties, warm_equals_cold)
{
    check_property(14, check_warm);
}

/* A cache from other shapes, with some of its bytes then spoilt. */
static void check_spoilt_cache(random_stream *random, const specimen specimens[2], const tac_pair *pair,
                               const tac_proximity_result *result)
{
    static tac_proximity_cache cache;
    for (int round = 0; round < 8; ++round) {
        unsigned char *bytes = (unsigned char *)&cache;
        for (int i = 0; i < round; ++i) {
            const int at = random_index(random, sizeof cache);
            bytes[at] = (unsigned char)random_index(random, round % 2 ? 256 : 8);
        }
        const tac_proximity_result got = answer(pair, NULL, &cache);
        assert_proven(specimens, pair, &got, 1e-8);
        assert_same_answer(&got, result);
    }
}

Test(proximity_properties, any_bytes_in_the_cache_are_safe)
{
    check_property(15, check_spoilt_cache);
}

Test(proximity_properties, steady_motion_takes_about_one_step_a_query)
{
    random_stream random = {16};
    int steps = 0;
    for (int index = 0; index < KIND_PAIRS; ++index) {
        specimen specimens[2];
        make_specimen_pair(&random, index, specimens);
        tac_pair pair = random_pair(&random, specimens);
        const tac_vec3 move = random_vec3(&random, 0.005), turn = random_vec3(&random, 0.005);
        tac_proximity_cache cache = {{0}};
        for (int frame = 0; frame < 100; ++frame) {
            pair.pose_b = tac_pose_moved(pair.pose_b, move, turn);
            const tac_proximity_result result = answer(&pair, NULL, &cache);
            assert_proven(specimens, &pair, &result, 1e-8);
            steps += result.steps;
        }
        destroy_specimen_pair(specimens);
    }
    cr_assert(steps < 120 * KIND_PAIRS);
}
