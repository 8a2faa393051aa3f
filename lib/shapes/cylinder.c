#include "lib/shapes/kinds.h"

static tac_status build(tac_shape *shape, const double *parameters)
{
    const double radius = parameters[0], half = parameters[1] / 2;
    TAC_TRY(require_size(radius, "the cylinder's radius"));
    TAC_TRY(require_size(parameters[1], "the cylinder's length"));
    shape->radius = radius;
    shape->half_length = half;
    shape->inner_radius = smaller(radius, half);
    shape->outer_radius = hypot(radius, half);
    shape->conic = (tac_conic_form){.orthant_count = 2,
                                    .cone_size = 3,
                                    .orthant = {{.y.x = -1, .alpha = half}, {.y.x = 1, .alpha = half}},
                                    .cone = {{.alpha = radius}, {.y.y = 1}, {.y.z = 1}}};
    return TAC_OK;
}

static shape_moments moments(const tac_shape *shape)
{
    const double r = shape->radius, h = shape->half_length;
    return revolved_moments(2 * M_PI * r * r * h, h * h / 3, r * r / 4);
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    gradient[0] += weight * (n.y * y.y + n.z * y.z) / shape->radius;
    gradient[1] += weight * n.x * y.x / (2 * shape->half_length);
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    (void)shape;
    if (index < 2)
        gradient[1] += by_row->alpha / 2;
    else if (index == 2)
        gradient[0] += by_row->alpha;
}

static mat3 support_curvature(const tac_shape *shape, vec3 d)
{
    return disc_curvature(shape->radius, d);
}

static void triangulate(const tac_shape *shape, triangle_sink *sink)
{
    const double r = shape->radius, h = shape->half_length;
    const vec3 outline[4] = {{-h, 0, 0}, {-h, r, 0}, {h, r, 0}, {h, 0, 0}};
    for (int side = 0; side < 3; side++)
        tac_sink_revolved(sink, outline + side, 2);
}

const shape_kind tac_cylinder_kind = {"cylinder",        build,      moments, add_support_gradient, add_row_gradient,
                                      support_curvature, triangulate};

tac_status tac_shape_cylinder(double radius, double length, tac_shape **shape)
{
    return tac_shape_make(TAC_SHAPE_CYLINDER, (const double[]){radius, length}, 2, NULL, shape);
}
