#include "lib/shapes/faceted.h"

#include <string.h>

/* Neighbours closer than this share of their size may seem level to a climb. */
static const double closeness = 1e-7;

static bool are_close(vec3 a, vec3 b, double share)
{
    const vec3 between = vec3_sub(a, b);
    return vec3_dot(between, between) < share * share * larger(vec3_dot(a, a), vec3_dot(b, b));
}

int tac_confirm_farthest(const tac_vec3 *points, int count, const int *start, const int *neighbours, tac_vec3 direction,
                         int best)
{
    const double reach = vec3_dot(points[best], direction);
    const double rounding = 8 * DBL_EPSILON * vec3_dot(vec3_abs(points[best]), vec3_abs(direction));
    for (int i = start[best]; i < start[best + 1]; i++)
        if (vec3_dot(points[neighbours[i]], direction) >= reach - rounding &&
            are_close(points[best], points[neighbours[i]], closeness))
            return farthest_by_scan(points, count, direction);
    return best;
}

static void fill_map(tac_cube_map *map, const vec3 *points, int count, const int *start, const int *neighbours)
{
    const int side_cells = map->resolution = cube_map_resolution(count);
    for (int cell = 0, best = 0; cell < 6 * side_cells * side_cells; cell++) {
        const int side = cell / (side_cells * side_cells), axis = side / 2;
        double d[3];
        d[axis] = side % 2 ? -1 : 1;
        d[(axis + 1) % 3] = (2.0 * (cell / side_cells % side_cells) + 1) / side_cells - 1;
        d[(axis + 2) % 3] = (2.0 * (cell % side_cells) + 1) / side_cells - 1;
        map->cells[cell] = best = farthest_by_climb(points, start, neighbours, vec3_load(d), best);
    }
}

/* By Minkowski's relation, the faces' areas times their normals sum to zero: that gives the multipliers. */
static void fill_faces(tac_polyhedron *p, const tac_loops *loops, vec3 centre)
{
    double total = 0;
    for (int f = 0; f < p->face_count; f++) {
        const tac_plane *plane = &loops->planes[f];
        p->normals[f] = plane->normal;
        p->offsets[f] = plane->offset - vec3_dot(plane->normal, centre);
        p->rows[f] = vec3_scale(1 / p->offsets[f], plane->normal);
        p->sources[f] = plane->source;
        total += p->multipliers[f] = larger(loop_area(loops, f) * p->offsets[f], DBL_MIN);
    }
    for (int f = 0; f < p->face_count; f++)
        p->multipliers[f] /= total;
}

static void fill_edges(tac_polyhedron *p, const tac_linked_loops *linked)
{
    p->edge_count = 0;
    p->has_close_vertices = p->has_close_rows = false;
    for (int c = 0; c < p->face_start[p->face_count]; c++) {
        const int twin = linked->twins[c], face = linked->corner_faces[c];
        const int from = p->corner_vertices[c], to = p->corner_vertices[twin];
        p->corner_neighbours[c] = face_across(linked, c);
        if (twin < c)
            continue;
        const vec3 along = vec3_sub(p->vertices[to], p->vertices[from]),
                   crease = vec3_cross(p->normals[face], p->normals[p->corner_neighbours[c]]);
        const double length = vec3_norm(along);
        /* A short edge's direction is better known from its faces than from its ends. */
        const bool is_short = are_close(p->vertices[from], p->vertices[to], 1e-3 * vec3_norm(crease));
        const vec3 direction = is_short ? crease : length > 0 ? along : vec3_axis(0);
        p->corner_edges[c] = p->corner_edges[twin] = p->edge_count;
        p->edges[p->edge_count++] =
            (tac_edge){{from, to}, {face, p->corner_neighbours[c]}, vec3_unit(direction), length};
        p->has_close_vertices |= are_close(p->vertices[from], p->vertices[to], closeness);
        p->has_close_rows |= are_close(p->rows[face], p->rows[p->corner_neighbours[c]], closeness);
    }
}

static void fill_spokes(tac_polyhedron *p, const tac_linked_loops *linked)
{
    for (int v = 0; v < p->vertex_count; v++) {
        int corner = linked->vertex_corners[p->vertex_start[v]];
        for (int spoke = p->vertex_start[v]; spoke < p->vertex_start[v + 1]; spoke++) {
            p->spoke_vertices[spoke] = p->corner_vertices[linked->twins[corner]];
            p->spoke_edges[spoke] = p->corner_edges[corner];
            p->spoke_faces[spoke] = linked->corner_faces[corner];
            corner = linked->twins[previous_corner(linked, corner)];
        }
    }
}

void tac_polyhedron_fill(tac_polyhedron *polyhedron, const tac_linked_loops *linked, vec3 centre)
{
    tac_polyhedron *p = polyhedron;
    const tac_loops *loops = &linked->loops;
    p->vertex_count = loops->vertex_count;
    p->face_count = loops->face_count;
    for (int v = 0; v < p->vertex_count; v++)
        p->vertices[v] = vec3_sub(loops->vertices[v], centre);
    memcpy(p->vertex_start, linked->vertex_start, (p->vertex_count + 1) * sizeof(int));
    memcpy(p->face_start, loops->start, (p->face_count + 1) * sizeof(int));
    memcpy(p->corner_vertices, loops->corners, loops->start[p->face_count] * sizeof(int));
    fill_faces(p, loops, centre);
    fill_edges(p, linked);
    fill_spokes(p, linked);
    fill_map(&p->vertex_map, p->vertices, p->vertex_count, p->vertex_start, p->spoke_vertices);
    fill_map(&p->face_map, p->rows, p->face_count, p->face_start, p->corner_neighbours);
}
