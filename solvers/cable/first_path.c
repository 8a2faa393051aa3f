/*
 * The first path, from the hints.
 *
 * Each obstacle gets a short cable of its own, between two guides that start at its hint. They are paid out along the
 * straight lines towards its neighbours, passing over the obstacle where a line runs through it. The cable is taut at
 * every stage, so it winds as those lines do however far off the hint is. Then the guides are drawn, in turn, to where
 * the neighbours' cables lie (Birkhoff's curve shortening), until the pieces are one nearly smooth path.
 */
#include "solvers/cable/path.h"

#include <stdlib.h>

enum { GENTLE_SWEEPS = 4, MAX_SWEEPS = 200 };

/* Where an element's own cable is to be joined from before (side 0) or from after (side 1). */
static vec3 anchor_of(const cable_node *node, int side)
{
    if (!node->surface)
        return node->placement.origin;
    if (node->touching)
        return frame_to_world(&node->placement, side == 0 ? node->arc.first.point : node->arc.last.point);
    return frame_to_world(&node->placement, point_between(node->from, node->to, clamp(node->dip.fraction, 0.25, 0.75)));
}

/* At first a guide goes only half way to a neighbour, so that no obstacle meets cable that belongs to another. */
static vec3 target_of(const cable_path *path, int element, int side, bool gently, const tac_surface_options *options)
{
    const cable_node *node = &path->nodes[element], *other = node;
    do
        other += side == 0 ? -1 : 1;
    while (!gently && !other->touching);
    vec3 target = anchor_of(other, 1 - side);
    if (other->surface && gently)
        target = point_between(target, anchor_of(node, side), 0.5);
    tac_cable_keep_clear(node, other->surface || abs((int)(other - node)) > 1 ? passing_height : 0, options, &target);
    return target;
}

static void start_at_hint(cable_node *node, const tac_surface_options *options, vec3 guides[2])
{
    /* A line through the very centre of an obstacle has no nearest way out, so lean a little in no special direction.
     */
    const vec3 lean = {0.31e-6, 0.53e-6, 0.79e-6};
    vec3 start = frame_to_world(&node->placement, vec3_add_scaled(node->hint, node->surface->size, lean));
    tac_cable_keep_clear(node, passing_height, options, &start);
    tac_cable_start_piece(node, start, guides);
}

/* `targets` holds this sweep's for all obstacles, if they are to move together, or else is NULL. */
static tac_status sweep(cable_solver *solver, cable_path *path, vec3 *guides, const vec3 *targets, bool *moved)
{
    for (int i = 1; i + 1 < path->node_count; i++) {
        cable_node *node = &path->nodes[i];
        if (!node->surface)
            continue;
        vec3 own[2];
        for (int side = 0; side < 2; side++) {
            own[side] = targets ? targets[2 * i + side] : target_of(path, i, side, false, &solver->options->surface);
            *moved = *moved || distance_between(own[side], guides[2 * i + side]) > 1e-3 * node->surface->size;
        }
        const tac_status status = tac_cable_move_guides(solver, node, guides + 2 * i, own);
        solver->culprit = i;
        TAC_TRY(status);
    }
    return TAC_OK;
}

static tac_status shorten(cable_solver *solver, cable_path *path, vec3 *guides)
{
    const tac_surface_options *options = &solver->options->surface;
    vec3 *targets = guides + 2 * path->node_count;
    bool moved = true;
    for (int round = 0; round < MAX_SWEEPS && (moved || round <= GENTLE_SWEEPS); round++) {
        const bool gently = round < GENTLE_SWEEPS;
        for (int i = 0; gently && i < 2 * path->node_count; i++) {
            if (path->nodes[i / 2].surface)
                targets[i] = target_of(path, i / 2, i % 2, true, options);
        }
        moved = false;
        TAC_TRY(sweep(solver, path, guides, gently ? targets : NULL, &moved));
    }
    return TAC_OK;
}

tac_status tac_cable_lay(cable_solver *solver, cable_path *path, vec3 *guides)
{
    const tac_cable_options *options = solver->options;
    for (int i = 0; i < path->node_count; i++) {
        if (path->nodes[i].surface)
            start_at_hint(&path->nodes[i], &options->surface, guides + 2 * i);
    }
    tac_cable_options rough = *options;
    rough.tolerance = larger(options->tolerance, 1e-6);
    solver->options = &rough;
    const tac_status status = shorten(solver, path, guides);
    solver->options = options;
    TAC_TRY(status);
    tac_cable_link(path);
    return tac_cable_settle(solver, path, INFINITY);
}
