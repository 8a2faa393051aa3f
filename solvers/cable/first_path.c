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

enum { PIECE_NODES = 3, GENTLE_SWEEPS = 4, MAX_SWEEPS = 200 };

static cable_place place_at(vec3 point)
{
    return (cable_place){tac_pose_at(point.x, point.y, point.z), tac_pose_at(0, 0, 0)};
}

/* Moves the two guides of an obstacle's own cable, at the same speed. */
static tac_status move_guides(cable_solver *solver, cable_node *obstacle, vec3 guides[2], const vec3 targets[2])
{
    cable_node nodes[3][PIECE_NODES];
    cable_link links[3][PIECE_NODES];
    cable_path pieces[3];
    cable_goal goals[PIECE_NODES] = {[1] = {obstacle->place, 1}};
    const double ways[] = {distance_between(guides[0], targets[0]), distance_between(guides[1], targets[1])};
    for (int side = 0; side < 2; side++) {
        const cable_place place = place_at(guides[side]);
        for (int i = 0; i < 3; i++)
            nodes[i][2 * side] = (cable_node){.touching = true, .place = place, .placement = placement_of(&place)};
        goals[2 * side] = (cable_goal){place_at(targets[side]), clamp(ways[1 - side] / ways[side], 1, 1e6)};
    }
    for (int i = 0; i < 3; i++) {
        nodes[i][1] = *obstacle;
        pieces[i] = (cable_path){.nodes = nodes[i], .links = links[i], .node_count = PIECE_NODES};
    }
    tac_cable_link(&pieces[0]);
    tac_cable_watch(&pieces[0]);
    TAC_TRY(tac_cable_move(solver, &pieces[0], goals, pieces + 1));
    *obstacle = pieces[1].nodes[1];
    guides[0] = pieces[1].nodes[0].placement.origin;
    guides[1] = pieces[1].nodes[2].placement.origin;
    return TAC_OK;
}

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
    guides[0] = guides[1] = start;
    node->from = node->to = frame_to_local(&node->placement, start);
    node->dip = (surface_dip){0};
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
        const tac_status status = move_guides(solver, node, guides + 2 * i, own);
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
