/* What can be asked of a shape. Public answers are in the body's frame. */
#include "lib/shapes/kinds.h"

static vec3 to_body(const tac_shape *shape, vec3 y)
{
    return vec3_add(shape->centre_in_body, mat3_apply(shape->rotation, y));
}

void tac_shape_add_support_gradient(const tac_shape *shape, tac_vec3 n, tac_vec3 y, double weight, double *gradient)
{
    tac_shape_kind_row(shape)->add_support_gradient(shape, n, y, weight, gradient);
}

void tac_shape_add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    tac_shape_kind_row(shape)->add_row_gradient(shape, index, by_row, gradient);
}

mat3 tac_shape_support_curvature(const tac_shape *shape, tac_vec3 d)
{
    const shape_kind *kind = tac_shape_kind_row(shape);
    return kind->support_curvature ? kind->support_curvature(shape, d) : (mat3){0};
}

double tac_shape_bounding_radius(const tac_shape *shape)
{
    return shape ? shape->outer_radius : 0;
}

tac_status tac_shape_support(const tac_shape *shape, tac_vec3 direction, tac_vec3 *point)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_REQUIRE_POINTER(point);
    TAC_TRY(require_finite_vec3(direction, "direction"));
    const double largest = larger(larger(fabs(direction.x), fabs(direction.y)), fabs(direction.z));
    if (largest == 0)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "direction is zero");
    const vec3 d = {direction.x / largest, direction.y / largest, direction.z / largest};
    *point = to_body(shape, shape_support(shape, mat3_apply_transposed(shape->rotation, d), &(int){-1}));
    return TAC_OK;
}

tac_status tac_shape_mass_properties(const tac_shape *shape, double density, tac_mass_properties *properties)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_REQUIRE_POINTER(properties);
    TAC_TRY(require_size(density, "density"));
    const shape_moments moments = tac_shape_kind_row(shape)->moments(shape);
    const vec3 centroid = vec3_scale(1 / moments.volume, moments.first);
    const mat3 s = mat3_scale(density, mat3_sub(moments.second, mat3_outer(centroid, moments.first)));
    /* Entry by entry, as the trace less s would lose a thin rod's least moment. */
    const vec3 x = s.row[0], y = s.row[1], z = s.row[2];
    const mat3 inertia = {{{y.y + z.z, -x.y, -x.z}, {-x.y, x.x + z.z, -y.z}, {-x.z, -y.z, x.x + y.y}}};
    *properties = (tac_mass_properties){
        .volume = moments.volume, .mass = density * moments.volume, .centre_of_mass = to_body(shape, centroid)};
    mat3_store(properties->inertia, 3, mat3_rotated(shape->rotation, inertia));
    return TAC_OK;
}

tac_status tac_shape_mesh(const tac_shape *shape, tac_vec3 *vertices, int *vertex_count, int *triangles,
                          int *triangle_count)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_REQUIRE_POINTER(vertex_count);
    TAC_REQUIRE_POINTER(triangle_count);
    triangle_sink sink = {0};
    tac_shape_kind_row(shape)->triangulate(shape, &sink);
    if ((vertices && *vertex_count < sink.vertex_count) || (triangles && *triangle_count < sink.triangle_count))
        return TAC_FAIL(TAC_OUT_OF_CAPACITY, "the mesh needs room for %d vertices and %d triangles", sink.vertex_count,
                        sink.triangle_count);
    if (vertices || triangles)
        tac_shape_kind_row(shape)->triangulate(shape, &(triangle_sink){.vertices = vertices, .triangles = triangles});
    for (int i = 0; vertices && i < sink.vertex_count; i++)
        vertices[i] = to_body(shape, vertices[i]);
    *vertex_count = sink.vertex_count;
    *triangle_count = sink.triangle_count;
    return TAC_OK;
}

int tac_shape_vertex_count(const tac_shape *shape)
{
    return shape ? shape->merged.vertex_count : 0;
}

tac_status tac_shape_vertex(const tac_shape *shape, int index, tac_vec3 *vertex)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_REQUIRE_POINTER(vertex);
    TAC_TRY(require_index(index, shape->merged.vertex_count, "the vertex's index"));
    *vertex = to_body(shape, shape->merged.vertices[index]);
    return TAC_OK;
}

int tac_shape_face_count(const tac_shape *shape)
{
    return shape ? shape->merged.face_count : 0;
}

tac_status tac_shape_face(const tac_shape *shape, int index, tac_face *face)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_REQUIRE_POINTER(face);
    const tac_polyhedron *p = &shape->merged;
    TAC_TRY(require_index(index, p->face_count, "the face's index"));
    const vec3 normal = mat3_apply(shape->rotation, p->normals[index]);
    const int first = p->face_start[index];
    *face = (tac_face){normal,
                       p->offsets[index] + vec3_dot(normal, shape->centre_in_body),
                       p->face_start[index + 1] - first,
                       p->corner_vertices + first,
                       p->corner_neighbours + first,
                       p->sources[index]};
    return TAC_OK;
}
