#include "lib/shapes/faceted.h"

static void write_surface(tac_loops *loops, vec3 half)
{
    loops->vertex_count = 8;
    loops->face_count = 6;
    for (int v = 0; v < 8; v++)
        loops->vertices[v] = vec3_multiply(half, (vec3){v & 1 ? -1 : 1, v & 2 ? -1 : 1, v & 4 ? -1 : 1});
    for (int f = 0; f < 6; f++) {
        const int axis = f / 2, negative = f % 2;
        const int u = 1 << (axis + 1 + negative) % 3, w = 1 << (axis + 2 - negative) % 3, loop[4] = {0, u, u | w, w};
        loops->planes[f] = (tac_plane){vec3_scale(negative ? -1 : 1, vec3_axis(axis)), vec3_at(half, axis), -1};
        loops->start[f] = 4 * f;
        for (int c = 0; c < 4; c++)
            loops->corners[4 * f + c] = negative << axis | loop[c];
    }
    loops->start[6] = 24;
}

static tac_status build(tac_shape *shape, const double *parameters)
{
    for (int k = 0; k < 3; k++)
        TAC_TRY(require_size(parameters[k], "the box's size"));
    tac_shape_store *store = shape->store;
    shape->half_size = vec3_scale(0.5, vec3_load(parameters));
    write_surface(&store->linked.loops, shape->half_size);
    tac_loops_link(&store->linked);
    tac_polyhedron_fill(&store->polyhedron, &store->linked, (vec3){0, 0, 0});
    shape->polyhedron = store->polyhedron;
    tac_faceted_finish(shape);
    return TAC_OK;
}

static shape_moments moments(const tac_shape *shape)
{
    const vec3 half = shape->half_size;
    const double volume = 8 * half.x * half.y * half.z;
    return (shape_moments){.volume = volume,
                           .second = mat3_diagonal(vec3_scale(volume / 3, vec3_multiply(half, half)))};
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    for (int k = 0; k < 3; k++)
        gradient[k] += weight * vec3_at(n, k) * vec3_at(y, k) / shape->parameters[k];
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    add_support_gradient(shape, shape->polyhedron.rows[index], by_row->y, 1, gradient);
}

const shape_kind tac_box_kind = {
    "box", build, moments, add_support_gradient, add_row_gradient, NULL, tac_faceted_triangulate};

tac_status tac_shape_box(tac_vec3 size, tac_shape **shape)
{
    tac_shape_store *store = tac_shape_store_create(TAC_SHAPE_BOX, (tac_loop_counts){8, 6, 24}, 0);
    return store ? tac_shape_make(TAC_SHAPE_BOX, (const double[]){size.x, size.y, size.z}, 3, store, shape)
                 : TAC_OUT_OF_MEMORY;
}
