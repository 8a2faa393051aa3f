/* What a user can read of a shape's geometry, in the frame of its body. */
#include "lib/shapes/primitive.h"

static vec3 point_in_body(const tac_shape *shape, vec3 y)
{
    return vec3_add(shape->centre_in_body, mat3_apply(shape->rotation, y));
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
    const double size = largest_entry(direction);
    if (size == 0)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "direction is zero");
    const vec3 scaled = {direction.x / size, direction.y / size, direction.z / size};
    int vertex = -1;
    *point = point_in_body(shape, shape_support(shape, mat3_apply_transposed(shape->rotation, scaled), &vertex));
    return TAC_OK;
}

tac_status tac_shape_mass_properties(const tac_shape *shape, double density, tac_mass_properties *properties)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_REQUIRE_POINTER(properties);
    TAC_TRY(require_size(density, "density"));
    const volume_moments moments = tac_primitive_of(shape)->moments(shape);
    const vec3 centroid = vec3_scale(1 / moments.volume, moments.first);
    const mat3 central = mat3_sub(moments.second, mat3_scale(moments.volume, mat3_outer(centroid, centroid)));

    /* The diagonal is summed apart: taking it from the trace would cancel for a thin rod. */
    mat3 inertia = mat3_scale(-1, central);
    inertia.row[0].x = central.row[1].y + central.row[2].z;
    inertia.row[1].y = central.row[0].x + central.row[2].z;
    inertia.row[2].z = central.row[0].x + central.row[1].y;
    inertia = mat3_rotated(shape->rotation, inertia);

    properties->volume = moments.volume;
    properties->mass = density * moments.volume;
    properties->centre_of_mass = point_in_body(shape, centroid);
    mat3_store(properties->inertia, 3, mat3_scale(density / 2, mat3_add(inertia, mat3_transpose(inertia))));
    return TAC_OK;
}

tac_status tac_shape_mesh(const tac_shape *shape, tac_vec3 *vertices, int *vertex_count, int *triangles,
                          int *triangle_count)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_REQUIRE_POINTER(vertex_count);
    TAC_REQUIRE_POINTER(triangle_count);
    drawing mesh = {0};
    tac_primitive_of(shape)->draw(shape, &mesh);
    if (vertices || triangles) {
        TAC_REQUIRE_POINTER(vertices);
        TAC_REQUIRE_POINTER(triangles);
        if (*vertex_count < mesh.vertex_count || *triangle_count < mesh.triangle_count)
            return TAC_FAIL(TAC_OUT_OF_CAPACITY,
                            "the mesh has %d vertices and %d triangles, but there is room for %d and %d",
                            mesh.vertex_count, mesh.triangle_count, *vertex_count, *triangle_count);
        mesh = (drawing){.vertices = vertices, .triangles = triangles};
        tac_primitive_of(shape)->draw(shape, &mesh);
        for (int i = 0; i < mesh.vertex_count; ++i)
            vertices[i] = point_in_body(shape, vertices[i]);
    }
    *vertex_count = mesh.vertex_count;
    *triangle_count = mesh.triangle_count;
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
    TAC_TRY(require_index(index, shape->merged.vertex_count, "the vertex index"));
    *vertex = point_in_body(shape, shape->merged.vertices[index]);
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
    const tac_polyhedron *merged = &shape->merged;
    TAC_TRY(require_index(index, merged->face_count, "the face index"));
    const vec3 normal = mat3_apply(shape->rotation, merged->normals[index]);
    const int first = merged->face_start[index];
    *face = (tac_face){.normal = normal,
                       .offset = merged->offsets[index] + vec3_dot(normal, shape->centre_in_body),
                       .vertex_count = merged->face_start[index + 1] - first,
                       .vertices = merged->corner_vertices + first,
                       .neighbours = merged->corner_neighbours + first,
                       .row = merged->sources[index]};
    return TAC_OK;
}
