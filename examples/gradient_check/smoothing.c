#include "examples/gradient_check/proximity.h"
#include "examples/gradient_check/sections.h"

/* Each kind against another at random, and then square on a box, where the exact alpha mostly has a kink. */
void check_smoothing(random_stream *random)
{
    tac_shape *first[KINDS], *second[KINDS];
    make_shapes(first);
    make_shapes(second);
    tac_proximity_options options = tac_proximity_default_options();
    options.smoothing = 0.01;
    for (int kind = 0; kind < KINDS; kind++) {
        const tac_pose pose_a = random_pose(random, 1.5), pose_b = random_pose(random, 1.5);
        check_pair(&(proximity_subject){first[(kind + 4) % KINDS], second[kind], {pose_a, pose_b}, options});
        check_pair(&(proximity_subject){
            first[TAC_SHAPE_BOX], second[kind], {tac_pose_at(0, 0, 0), tac_pose_at(0.2, -0.1, 1.2)}, options});
    }
    for (int kind = 0; kind < KINDS; kind++) {
        tac_shape_destroy(first[kind]);
        tac_shape_destroy(second[kind]);
    }
}
