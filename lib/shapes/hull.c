/* The hull of points. Its parameters, the three scale factors, change its geometry but never its topology. */
#include "lib/shapes/faceted.h"
#include "lib/shapes/qhull.h"

static void reverse(int *items, int count)
{
    for (int i = 0; i < count / 2; i++) {
        const int held = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = held;
    }
}

static tac_status build(tac_shape *shape, const double *parameters)
{
    for (int k = 0; k < 3; k++)
        TAC_TRY(require_size(fabs(parameters[k]), "the size of the hull's scale"));
    const vec3 scale = vec3_load(parameters), inverse = {1 / scale.x, 1 / scale.y, 1 / scale.z};
    tac_loops *surface = &shape->store->surface;
    tac_loops_copy(&shape->store->unscaled, surface);
    for (int v = 0; v < surface->vertex_count; v++)
        surface->vertices[v] = vec3_multiply(scale, surface->vertices[v]);
    for (int f = 0; f < surface->face_count; f++) {
        tac_plane *plane = &surface->planes[f];
        const vec3 normal = vec3_multiply(inverse, plane->normal);
        plane->normal = vec3_unit(normal);
        plane->offset /= vec3_norm(normal);
        if (scale.x * scale.y * scale.z < 0)
            reverse(surface->corners + surface->start[f], surface->start[f + 1] - surface->start[f]);
    }
    return tac_faceted_build(shape, "the hull");
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    const vec3 moved = vec3_multiply(n, vec3_add(y, shape->centre));
    for (int k = 0; k < 3; k++)
        gradient[k] += weight * vec3_at(moved, k) / shape->parameters[k];
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    const vec3 row = shape->polyhedron.rows[index];
    add_support_gradient(shape, row, vec3_add_scaled(by_row->y, vec3_dot(by_row->y, row) - 1, shape->centre), 1,
                         gradient);
}

const shape_kind tac_hull_kind = {"hull",           build, tac_faceted_moments,    add_support_gradient,
                                  add_row_gradient, NULL,  tac_faceted_triangulate};

tac_status tac_shape_hull(const tac_vec3 *points, int point_count, const tac_vec3 *scale, tac_shape **shape)
{
    TAC_TRY(require_count(point_count, 4, TAC_MAX_SHAPE_POINTS, "point_count"));
    TAC_REQUIRE_POINTER(points);
    for (int i = 0; i < point_count; i++) {
        const vec3 p = points[i];
        if (!(fabs(p.x) + fabs(p.y) + fabs(p.z) <= 1e60))
            return TAC_FAIL(TAC_INVALID_ARGUMENT, "points[%d] must be finite and within 1e60, not (%g, %g, %g)", i, p.x,
                            p.y, p.z);
    }
    tac_shape_store *store = NULL;
    TAC_TRY(tac_qhull_store(points, point_count, &store));
    double factors[3] = {1, 1, 1};
    if (scale)
        vec3_store(factors, *scale);
    return tac_shape_make(TAC_SHAPE_HULL, factors, 3, store, shape);
}
