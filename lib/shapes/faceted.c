#include "lib/shapes/faceted.h"

#include "lib/dense.h"
#include "lib/memory.h"

/* As shares of the size: features lost in rounding, and the flatness of a face whose points were single precision. */
static const double exact_tolerance = 4e-15, merging_tolerance = 5e-7;

/* The share of the width across each face by which the origin must be inside, to be the centre. */
static const double origin_margin = 1e-3;

/* Sums the tetrahedra that the faces make with `apex`, about it. */
static shape_moments surface_moments(const vec3 *vertices, const int *start, const int *corners, int face_count,
                                     vec3 apex)
{
    shape_moments sum = {0};
    for (int f = 0; f < face_count; f++) {
        const vec3 a = vec3_sub(vertices[corners[start[f]]], apex);
        for (int k = start[f] + 1; k + 1 < start[f + 1]; k++) {
            const vec3 b = vec3_sub(vertices[corners[k]], apex), c = vec3_sub(vertices[corners[k + 1]], apex);
            const vec3 all = vec3_add(a, vec3_add(b, c));
            const double volume = vec3_dot(a, vec3_cross(vec3_sub(b, a), vec3_sub(c, a))) / 6;
            const mat3 squares = mat3_add(mat3_add(mat3_outer(a, a), mat3_outer(b, b)),
                                          mat3_add(mat3_outer(c, c), mat3_outer(all, all)));
            sum.volume += volume;
            sum.first = vec3_add_scaled(sum.first, volume / 4, all);
            sum.second = mat3_add(sum.second, mat3_scale(volume / 20, squares));
        }
    }
    return sum;
}

shape_moments tac_faceted_moments(const tac_shape *shape)
{
    const tac_polyhedron *p = &shape->polyhedron;
    return surface_moments(p->vertices, p->face_start, p->corner_vertices, p->face_count, (vec3){0, 0, 0});
}

static double least_depth(const tac_loops *loops, vec3 point)
{
    double depth = INFINITY;
    for (int f = 0; f < loops->face_count; f++)
        depth = smaller(loops->planes[f].offset - vec3_dot(loops->planes[f].normal, point), depth);
    return depth;
}

static int lowest_vertex(const tac_linked_loops *linked, vec3 up, int lowest)
{
    const tac_loops *loops = &linked->loops;
    for (int here = -1; here != lowest;) {
        here = lowest;
        for (int i = linked->vertex_start[here]; i < linked->vertex_start[here + 1]; i++) {
            const int next = loops->corners[linked->twins[linked->vertex_corners[i]]];
            if (vec3_dot(up, loops->vertices[next]) < vec3_dot(up, loops->vertices[lowest]))
                lowest = next;
        }
    }
    return lowest;
}

static bool holds_origin(const tac_linked_loops *linked, double diameter)
{
    const tac_loops *loops = &linked->loops;
    for (int f = 0, lowest = 0; f < loops->face_count; f++) {
        const tac_plane *plane = &loops->planes[f];
        if (plane->offset >= origin_margin * diameter)
            continue;
        lowest = lowest_vertex(linked, plane->normal, lowest);
        if (plane->offset < origin_margin * (plane->offset - vec3_dot(plane->normal, loops->vertices[lowest])))
            return false;
    }
    return true;
}

tac_status tac_faceted_settle(tac_shape *shape, const char *name, double *thickness)
{
    tac_shape_store *store = shape->store;
    const tac_loops *surface = &store->surface;
    vec3 low = surface->vertices[0], high = low;
    for (int v = 1; v < surface->vertex_count; v++) {
        low = vec3_min(low, surface->vertices[v]);
        high = vec3_max(high, surface->vertices[v]);
    }
    double area = 0;
    for (int f = 0; f < surface->face_count; f++)
        area += loop_area(surface, f);
    const shape_moments moments =
        surface_moments(surface->vertices, surface->start, surface->corners, surface->face_count, surface->vertices[0]);
    const double diameter = vec3_norm(vec3_sub(high, low)), reach = vec3_norm(vec3_max(vec3_abs(low), vec3_abs(high)));
    *thickness = area > 0 ? 2 * moments.volume / area : 0;
    const vec3 centroid = vec3_add_scaled(surface->vertices[0], 1 / moments.volume, moments.first);
    if (!(*thickness > 1e-13 * reach && least_depth(surface, centroid) > 0))
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "%s is flat: it is %g across and %g thick", name, diameter,
                        fabs(*thickness));
    TAC_TRY(require_size(diameter, "the shape's width"));

    const bool was_built = shape->outer_radius > 0;
    const bool holds_centre = was_built && least_depth(surface, shape->centre) > 1e-6 * *thickness;
    if (shape->centre_is_given && !holds_centre)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the centre (%g, %g, %g) is not strictly inside %s", shape->centre.x,
                        shape->centre.y, shape->centre.z, name);
    tac_loops_simplify(surface, smaller(exact_tolerance * reach, 1e-3 * *thickness), &store->linked);
    if (!holds_centre)
        shape->centre = holds_origin(&store->linked, diameter) ? (vec3){0, 0, 0} : centroid;
    return TAC_OK;
}

void tac_faceted_finish(tac_shape *shape)
{
    const tac_polyhedron *p = &shape->polyhedron;
    shape->inner_radius = INFINITY;
    shape->outer_radius = 0;
    for (int f = 0; f < p->face_count; f++)
        shape->inner_radius = smaller(p->offsets[f], shape->inner_radius);
    for (int v = 0; v < p->vertex_count; v++)
        shape->outer_radius = larger(vec3_norm(p->vertices[v]), shape->outer_radius);
    shape->conic = (tac_conic_form){.orthant_count = p->face_count};
    shape->merged = *p;
}

tac_status tac_faceted_build(tac_shape *shape, const char *name)
{
    tac_shape_store *store = shape->store;
    double thickness;
    TAC_TRY(tac_faceted_settle(shape, name, &thickness));
    tac_polyhedron_fill(&store->polyhedron, &store->linked, shape->centre);
    shape->polyhedron = store->polyhedron;
    tac_faceted_finish(shape);

    const tac_loops *merged = &store->linked.loops;
    tac_loops_simplify(&store->surface,
                       smaller(merging_tolerance * 2 * shape->outer_radius, 1e-3 * shape->inner_radius),
                       &store->linked);
    if (merged->face_count < shape->polyhedron.face_count || merged->vertex_count < shape->polyhedron.vertex_count) {
        tac_polyhedron_fill(&store->merged, &store->linked, shape->centre);
        shape->merged = store->merged;
    }
    return TAC_OK;
}

void tac_faceted_triangulate(const tac_shape *shape, triangle_sink *sink)
{
    const tac_polyhedron *p = &shape->merged;
    for (int f = 0; f < p->face_count; f++) {
        tac_sink_fan(sink, sink->vertex_count, p->face_start[f + 1] - p->face_start[f], false);
        for (int c = p->face_start[f]; c < p->face_start[f + 1]; c++)
            sink_vertex(sink, p->vertices[p->corner_vertices[c]]);
    }
}

tac_status tac_faceted_from_rows(tac_shape_kind kind, const double *A, const double *b, int row_count,
                                 const double *radius, tac_shape **shape)
{
    TAC_TRY(require_count(row_count, 1, TAC_MAX_SHAPE_POINTS, "row_count"));
    TAC_REQUIRE_POINTER(A);
    TAC_REQUIRE_POINTER(b);
    /* A polygon is found as a prism, with two more half-spaces for its ends. */
    const int entries = (radius ? 2 : 3) * row_count, count = entries + row_count + (radius != NULL),
              spaces = row_count + (radius ? 2 : 0);
    double *parameters = tac_allocate(count, sizeof *parameters);
    tac_shape_store *store = parameters ? tac_shape_store_create(kind, tac_half_spaces_capacity(spaces), spaces) : NULL;
    tac_status status = TAC_OUT_OF_MEMORY;
    if (store) {
        dense_copy(entries, A, parameters);
        dense_copy(row_count, b, parameters + entries);
        if (radius)
            parameters[count - 1] = *radius;
        status = tac_shape_make(kind, parameters, count, store, shape);
    }
    tac_release(parameters);
    return status;
}

static vec3 row_of(const double *A, int columns, int row)
{
    return (vec3){A[columns * row], A[columns * row + 1], columns == 3 ? A[columns * row + 2] : 0};
}

tac_status tac_faceted_set_rows(const tac_shape *shape, const double *parameters, int columns, int rows)
{
    TAC_TRY(tac_require_finite_array(parameters, (size_t)columns * rows, "A"));
    TAC_TRY(tac_require_finite_array(parameters + columns * rows, rows, "b"));
    for (int i = 0; i < rows; i++)
        tac_half_spaces_set(&shape->store->spaces, i, row_of(parameters, columns, i), parameters[columns * rows + i]);
    return TAC_OK;
}

void tac_faceted_add_plane_gradient(const tac_shape *shape, int columns, int source, double weight, vec3 lever,
                                    double *gradient)
{
    const int rows = shape->parameter_count / (columns + 1);
    const vec3 row = row_of(shape->parameters, columns, source), moment = vec3_add_scaled(lever, weight, shape->centre);
    const double length = hypot(hypot(row.x, row.y), row.z);
    for (int k = 0; k < columns; k++)
        gradient[columns * source + k] -= vec3_at(moment, k) / length;
    gradient[columns * rows + source] += weight / length;
}
