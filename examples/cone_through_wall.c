/* Flies a cone through a hole in a wall. The problem is stated in plans/cone.h. */
#include "examples/plans/cone.h"
#include "examples/plans/show.h"

int main(int argc, char **argv)
{
    bool swept = false;
    const flag flags[] = {{"--swept", "keep the motion between knots clear too, and verify it", .is_given = &swept},
                          {0}};
    example_begin(argc, argv, "Flies a cone through a hole in a wall.", flags);

    static plan cone;
    plan_cone(&cone, swept);
    solve_and_show(&cone, "Cone through a wall", swept);
    const tac_vec3 crossing = cone_crossing(&cone);
    claim(is_in_hole(crossing), "it passes through the hole, at x = %.2f, z = %.2f", crossing.x, crossing.z);
    plan_destroy(&cone);
    return example_end();
}
