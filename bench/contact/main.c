/* Times manifolds beside MuJoCo's narrowphase, signed distances beside coal's, and scenes. */
#include "bench/contact/rows.h"
#include "bench/contact/scene.h"
#include "bench/support/harness.h"

int main(int argc, char **argv)
{
    bench_begin(argc, argv, "Times contact manifolds, signed distances and scenes.", NULL);
    time_manifolds();
    time_distances();
    time_scenes();
    return bench_end();
}
