/* The straight parts of a path, and its errors. */
#include "solvers/cable/path.h"

#include <string.h>

TAC_INLINE cable_end end_of(const cable_node *node, const tac_surface_frame *end)
{
    const mat3 rotation = node->placement.rotation;
    return (cable_end){mat3_apply(rotation, end->point), mat3_apply(rotation, end->normal),
                       mat3_apply(rotation, end->binormal)};
}

TAC_INLINE double coordinate_size(vec3 v)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

/* Sets the two errors where a straight part meets an arc. */
TAC_INLINE void measure_kink(cable_path *path, int element, const cable_end *end, vec3 direction, double rounding,
                             double *errors)
{
    errors[0] = vec3_dot(direction, end->normal);
    errors[1] = vec3_dot(direction, end->binormal);
    /* The errors also vanish where the cable doubles back. */
    const bool forward = vec3_dot(direction, tangent_of(end)) > 0;
    const double error = forward ? larger(fabs(errors[0]), fabs(errors[1])) - rounding : INFINITY;
    if (error > path->error) {
        path->error = error;
        path->worst = element;
    }
}

TAC_INLINE void join(cable_path *path, cable_link *before, cable_link *link)
{
    const cable_node *from = node_of(path, before), *to = node_of(path, link);
    const vec3 gap = vec3_sub(to->placement.origin, from->placement.origin);
    const vec3 along = vec3_add(gap, vec3_sub(link->first.lever, before->last.lever));
    link->length = vec3_norm(along);
    link->inverse_length = link->length > 0 ? 1 / link->length : 0;
    link->direction = vec3_scale(link->inverse_length, along);
    link->coupling = vec3_dot(before->last.binormal, link->first.binormal) * link->inverse_length;

    const double reach = coordinate_size(link->first.lever) + coordinate_size(before->last.lever) + link->length;
    const double rounding = 4 * DBL_EPSILON * reach * link->inverse_length;
    if (from->surface)
        measure_kink(path, before->element, &before->last, link->direction, rounding, before->errors + LAST_NORMAL);
    if (to->surface)
        measure_kink(path, link->element, &link->first, link->direction, rounding, link->errors + FIRST_NORMAL);
}

void tac_cable_link(cable_path *path)
{
    path->error = 0;
    path->worst = 0;
    cable_link *link = path->links;
    for (int i = 0; i < path->node_count; i++) {
        const cable_node *node = &path->nodes[i];
        if (!node->touching)
            continue;
        link->element = i;
        link->allowance = INFINITY;
        if (node->surface) {
            link->first = end_of(node, &node->arc.first);
            link->last = end_of(node, &node->arc.last);
        } else {
            link->first = link->last = (cable_end){0};
            memset(link->errors, 0, sizeof link->errors);
        }
        if (i > 0) {
            join(path, link - 1, link);
        } else {
            link->direction = (vec3){0, 0, 0};
            link->length = link->inverse_length = link->coupling = 0;
        }
        link++;
    }
    path->link_count = (int)(link - path->links);
}

void tac_cable_copy_path(const cable_path *path, cable_path *copy)
{
    cable_node *nodes = memcpy(copy->nodes, path->nodes, path->node_count * sizeof *nodes);
    cable_link *links = memcpy(copy->links, path->links, path->link_count * sizeof *links);
    *copy = *path;
    copy->nodes = nodes;
    copy->links = links;
}

double tac_cable_path_length(const cable_path *path)
{
    double length = 0;
    for (int i = 1; i < path->link_count; i++) {
        const cable_node *node = node_of(path, &path->links[i]);
        length += path->links[i].length + (node->surface ? node->arc.length : 0);
    }
    return length;
}
