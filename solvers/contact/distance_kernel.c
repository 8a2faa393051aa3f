/* Signed distance. */
#include "solvers/contact/closest.h"
#include "solvers/contact/contact.h"

bool TAC_KERNEL(tac_solve_distance)(const tac_shape *a, const tac_pose *pose_a, const tac_shape *b,
                                    const tac_pose *pose_b, const tac_distance_options *options,
                                    tac_distance_cache *cache, tac_distance_result *result)
{
    solid_pair pair;
    overlap least;
    place_pair(a, pose_a, b, pose_b, options->tolerance, &pair);
    minimise_overlap(&pair, cache, &least);
    report_closest(&pair, &least, result);
    return least.is_minimum;
}
