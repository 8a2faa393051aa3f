/* Moves a piano round a corner, clear of three walls. The problem is stated in plans/piano.h. */
#include "examples/plans/piano.h"
#include "examples/plans/show.h"

int main(int argc, char **argv)
{
    bool swept = false;
    const flag flags[] = {{"--swept", "keep the motion between knots clear too, and verify it", .is_given = &swept},
                          {0}};
    example_begin(argc, argv, "Moves a piano round a corner, clear of three walls.", flags);

    static plan piano;
    plan_piano(&piano, swept);
    solve_and_show(&piano, "Piano mover", swept);
    plan_destroy(&piano);
    return example_end();
}
