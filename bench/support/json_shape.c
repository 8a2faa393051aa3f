#include "bench/support/json_shape.h"

#include <math.h>
#include <string.h>

static tac_status read_rows_shape(const json_t *object, bool is_polygon, tac_shape **shape)
{
    double *A;
    int rows;
    TRY(read_rows(object, "A", is_polygon ? 2 : 3, &A, &rows));
    double *b = scratch(rows, sizeof *b);
    TRY(read_numbers(object, "b", b, rows));
    return is_polygon ? tac_shape_polygon(A, b, rows, number_or(object, "radius", NAN), shape)
                      : tac_shape_polytope(A, b, rows, shape);
}

static tac_status read_hull(const json_t *object, tac_shape **shape)
{
    double *numbers;
    int count;
    TRY(read_rows(object, "points", 3, &numbers, &count));
    tac_vec3 *points = scratch(count, sizeof *points), scale = {1, 1, 1};
    memcpy(points, numbers, count * sizeof *points);
    if (json_object_get(object, "scale"))
        TRY(read_vec3(object, "scale", &scale));
    return tac_shape_hull(points, count, &scale, shape);
}

static tac_status make_shape(const json_t *object, tac_shape_kind kind, tac_shape **shape)
{
    const double radius = number_or(object, "radius", NAN), length = number_or(object, "length", NAN);
    tac_vec3 sizes;
    double P[9];
    switch (kind) {
    case TAC_SHAPE_SPHERE:
        return tac_shape_sphere(radius, shape);
    case TAC_SHAPE_CAPSULE:
        return tac_shape_capsule(radius, length, shape);
    case TAC_SHAPE_CYLINDER:
        return tac_shape_cylinder(radius, length, shape);
    case TAC_SHAPE_CONE:
        return tac_shape_cone(number_or(object, "height", NAN), number_or(object, "half_angle", NAN), shape);
    case TAC_SHAPE_ELLIPSOID:
        if (json_object_get(object, "P")) {
            TRY(read_numbers(object, "P", P, 9));
            return tac_shape_ellipsoid_from_matrix(P, shape);
        }
        TRY(read_vec3(object, "radii", &sizes));
        return tac_shape_ellipsoid(sizes, shape);
    case TAC_SHAPE_BOX:
        TRY(read_vec3(object, "size", &sizes));
        return tac_shape_box(sizes, shape);
    case TAC_SHAPE_HULL:
        return read_hull(object, shape);
    default:
        return read_rows_shape(object, kind == TAC_SHAPE_POLYGON, shape);
    }
}

static void destroy_shape(void *shape)
{
    tac_shape_destroy(shape);
}

tac_status read_shape(const json_t *object, tac_shape **shape)
{
    for (tac_shape_kind kind = TAC_SHAPE_SPHERE; kind <= TAC_SHAPE_HULL; kind++) {
        if (strcmp(text_of(object, "type"), tac_shape_kind_name(kind)) == 0) {
            TRY(make_shape(object, kind, shape));
            destroy_with_scratch(destroy_shape, *shape);
            return TAC_OK;
        }
    }
    return refuse_json("the shape's type \"%.40s\" is unknown", text_of(object, "type"));
}

tac_status read_body(const json_t *object, tac_shape **shape, tac_pose *pose)
{
    tac_pose offset;
    TRY(read_shape(json_object_get(object, "shape"), shape));
    TRY(read_pose(json_object_get(object, "offset"), &offset));
    TRY(tac_shape_set_offset(*shape, &offset));
    return read_pose(object, pose);
}
