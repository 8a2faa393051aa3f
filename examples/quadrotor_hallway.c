/* Flies a quadrotor down a hallway, past nine obstacles. The problem is stated in plans/hallway.h. */
#include "examples/plans/hallway.h"
#include "examples/plans/show.h"

int main(int argc, char **argv)
{
    bool swept = false;
    int seed = 1;
    const flag flags[] = {{"--seed", "places the obstacles (default: 1)", .integer = &seed},
                          {"--swept", "keep the motion between knots clear too, and verify it", .is_given = &swept},
                          {0}};
    example_begin(argc, argv, "Flies a quadrotor down a hallway, past nine obstacles.", flags);

    static plan hallway;
    plan_hallway(&hallway, seed, swept);
    solve_and_show(&hallway, "Quadrotor in a hallway", swept);
    plan_destroy(&hallway);
    return example_end();
}
