/* Feeds libFuzzer's input to the OBJ and STL readers, with each way of splitting. */
#include <tactus/mesh.h>

#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *const names[] = {"input.obj", "input.stl"};
    const tac_mesh_options options = {.scale = {1, size % 2 ? -2 : 1, 1}, .split = (tac_mesh_split)(size % 3)};
    for (int format = 0; format < 2; format++) {
        tac_mesh *mesh = NULL;
        const tac_status status = tac_mesh_parse(names[format], data, size, &options, &mesh);
        if ((status == TAC_OK) != (tac_mesh_hull_count(mesh) > 0))
            abort();
        for (int i = 0; i < tac_mesh_hull_count(mesh); i++) {
            tac_mesh_hull hull;
            if (tac_mesh_hull_at(mesh, i, &hull) != TAC_OK || !isfinite(hull.mesh_volume + hull.added_volume))
                abort();
        }
        tac_mesh_destroy(mesh);
    }
    return 0;
}
