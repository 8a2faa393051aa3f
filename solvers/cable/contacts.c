/* Lift-off and touchdown. */
#include "solvers/cable/path.h"

static bool is_on_same_surface(const cable_node *node, const cable_node *neighbour, vec3 end)
{
    const tac_surface *surface = node->surface;
    return neighbour->surface && neighbour->surface->fingerprint == surface->fingerprint &&
           fabs(surface->type->height(surface, end)) < 1e-6 * surface->size;
}

/* Where a surface is listed twice, the cable next to the arc of one listing is not for the other to catch. */
void tac_cable_find_watched_part(const cable_path *path, const cable_link *link, const cable_node *node, vec3 *from,
                                 vec3 *to)
{
    const cable_node *before = node_of(path, link - 1), *after = node_of(path, link);
    const vec3 start = end_seen_from(node, before, &link[-1].last), end = end_seen_from(node, after, &link->first);
    const double margin = smaller(node->surface->size * link->inverse_length, 0.4);
    *from = is_on_same_surface(node, before, start) ? point_between(start, end, margin) : start;
    *to = is_on_same_surface(node, after, end) ? point_between(end, start, margin) : end;
}

void tac_cable_watch(cable_path *path)
{
    for (int i = 1; i < path->link_count; i++) {
        cable_link *link = &path->links[i];
        for (int element = link[-1].element + 1; element < link->element; element++) {
            cable_node *node = &path->nodes[element];
            tac_cable_find_watched_part(path, link, node, &node->from, &node->to);
            node->dip = node->surface->type->lowest(node->surface, node->from, node->to);
            link->allowance = smaller(link->allowance, allowance_of(node));
        }
    }
}

/* How far the corner between two straight parts is from the line that would replace them, or a little more. */
static double corner_height(const cable_link *in, const cable_link *out)
{
    return distance_between(in->direction, out->direction) * in->length * out->length / (in->length + out->length);
}

bool tac_cable_lift_off(cable_path *path, bool at_any_distance)
{
    bool lifted = false, held = false;
    for (int i = 1; i + 1 < path->link_count; i++) {
        const cable_link *link = &path->links[i];
        cable_node *node = &path->nodes[link->element];
        if (!node->surface || node->arc.length > 0 || link->errors[LAST_NORMAL] <= link->errors[FIRST_NORMAL])
            continue;
        const double allowance = smaller(node->surface->size / 4, smaller(link->allowance, link[1].allowance));
        if (!at_any_distance && corner_height(link, link + 1) > allowance) {
            held = true;
            continue;
        }
        node->touching = false;
        lifted = true;
        i++; /* The next link's straight part has just changed. */
    }
    if (lifted) {
        tac_cable_link(path);
        tac_cable_watch(path);
    }
    return !held;
}

/* At either end of its straight part the fault is a neighbour's, which lies inside this obstacle. */
static bool is_entered(const cable_node *node)
{
    return node->dip.height < -1e-13 * node->surface->size && node->dip.fraction > 0 && node->dip.fraction < 1;
}

static double distance_from_hint(const cable_node *node)
{
    return distance_between(node->hint, point_between(node->from, node->to, node->dip.fraction));
}

/* The deeper of two obstacles goes first. One surface that is listed twice touches where its hint is nearer. */
static bool touches_before(const cable_node *a, const cable_node *b)
{
    if (fabs(a->dip.height - b->dip.height) > 1e-9 * a->surface->size)
        return a->dip.height < b->dip.height;
    return distance_from_hint(a) < distance_from_hint(b);
}

static tac_status start_arc(cable_node *node, const tac_surface_options *options)
{
    tac_surface_frame start;
    TAC_TRY(node->surface->type->frame(node->surface, point_between(node->from, node->to, node->dip.fraction),
                                       vec3_sub(node->to, node->from), options, &start));
    node->arc = geodesic_at(&start);
    node->drift = 0;
    node->is_rough = false;
    node->touching = true;
    return TAC_OK;
}

tac_status tac_cable_touch_down(cable_solver *solver, cable_path *path)
{
    for (;;) {
        bool touched = false;
        for (int i = 1; i < path->link_count; i++) {
            cable_node *chosen = NULL;
            for (int element = path->links[i - 1].element + 1; element < path->links[i].element; element++) {
                cable_node *node = &path->nodes[element];
                if (is_entered(node) && (!chosen || touches_before(node, chosen)))
                    chosen = node;
            }
            if (chosen) {
                solver->culprit = (int)(chosen - path->nodes);
                TAC_TRY(start_arc(chosen, &solver->options->surface));
                touched = true;
            }
        }
        if (!touched)
            return TAC_OK;
        tac_cable_link(path);
        tac_cable_watch(path);
    }
}
