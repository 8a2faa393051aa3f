/* The life of a cable's state. */
#include "solvers/cable/path.h"

void tac_cable_clear_path(const tac_cable *cable, cable_path *path)
{
    for (int i = 0; i < cable->element_count; i++) {
        const tac_surface *surface = cable->elements[i].surface;
        path->nodes[i] = (cable_node){.surface = surface,
                                      .touching = !surface,
                                      .hint = cable->elements[i].hint,
                                      .fingerprint = surface ? surface->fingerprint : 0,
                                      .size = surface ? surface->size : 0};
    }
}

tac_status tac_cable_state_create(const tac_cable *cable, tac_cable_state **state)
{
    TAC_REQUIRE_POINTER(cable);
    TAC_REQUIRE_POINTER(state);
    const int count = cable->element_count;
    tac_cable_state fresh = {.cable = cable, .options = tac_cable_default_options()};
    tac_cable_state *made = tac_pool_take(&fresh.pool, 1, sizeof *made);
    cable_path *paths[] = {&fresh.path, &fresh.spares[0], &fresh.spares[1], &fresh.refitted};
    for (int i = 0; i < TAC_LENGTH(paths); i++) {
        paths[i]->node_count = count;
        paths[i]->nodes = tac_pool_take(&fresh.pool, count, sizeof(cable_node));
        paths[i]->links = tac_pool_take(&fresh.pool, count, sizeof(cable_link));
    }
    fresh.goals = tac_pool_take(&fresh.pool, count, sizeof(cable_goal));
    fresh.guides = tac_pool_take(&fresh.pool, count, sizeof(vec3[4]));
    fresh.step = tac_pool_take(&fresh.pool, count, sizeof(double[ARC_FREEDOMS]));
    fresh.last_step = tac_pool_take(&fresh.pool, count, sizeof(double[ARC_FREEDOMS]));
    fresh.motions = tac_pool_take(&fresh.pool, count, sizeof(link_motion));
    fresh.chain = tac_pool_take(&fresh.pool, cable->body_count + 1, sizeof(double[2 * SWEPT_COLUMNS * 6]));
    if (fresh.pool.failed || tac_shape_sphere(1, &fresh.ball) != TAC_OK) {
        tac_pool_release(fresh.pool);
        return TAC_OUT_OF_MEMORY;
    }
    for (int i = 0; i < TAC_LENGTH(paths); i++)
        tac_cable_clear_path(cable, paths[i]);
    *made = fresh;
    *state = made;
    return TAC_OK;
}

void tac_cable_state_destroy(tac_cable_state *state)
{
    if (!state)
        return;
    tac_shape_destroy(state->ball);
    tac_pool_release(state->pool);
}

void tac_cable_state_reset(tac_cable_state *state)
{
    if (state)
        state->has_path = false;
}

tac_status tac_cable_state_copy(const tac_cable_state *state, tac_cable_state *copy)
{
    TAC_REQUIRE_POINTER(state);
    TAC_REQUIRE_POINTER(copy);
    if (copy->cable != state->cable)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the two states belong to different cables");
    if (copy != state) {
        copy->has_path = state->has_path;
        copy->options = state->options;
        tac_cable_copy_path(&state->path, &copy->path);
    }
    return TAC_OK;
}

tac_status tac_cable_require_fresh(const tac_cable_state *state, int element)
{
    TAC_REQUIRE_POINTER(state);
    if (!state->has_path)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the state has no path: solve first");
    TAC_TRY(require_index(element, state->path.node_count, "element"));
    if (is_stale(&state->path.nodes[element]))
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "element %d: its surface has changed since the last solve", element);
    return TAC_OK;
}

tac_status tac_cable_require_path(const tac_cable_state *state)
{
    TAC_REQUIRE_POINTER(state);
    for (int i = 0; i < state->path.node_count; i++)
        TAC_TRY(tac_cable_require_fresh(state, i));
    return TAC_OK;
}
