#include "lib/shapes/kinds.h"

static tac_status build(tac_shape *shape, const double *parameters)
{
    const double radius = parameters[0];
    TAC_TRY(require_size(radius, "the sphere's radius"));
    shape->radius = shape->padding = shape->inner_radius = shape->outer_radius = radius;
    shape->conic = (tac_conic_form){.cone_size = 4, .cone = {{.alpha = radius}, {.y.x = 1}, {.y.y = 1}, {.y.z = 1}}};
    return TAC_OK;
}

static shape_moments moments(const tac_shape *shape)
{
    const double square = shape->radius * shape->radius;
    return revolved_moments(4 * M_PI / 3 * square * shape->radius, square / 5, square / 5);
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    (void)shape, (void)y;
    gradient[0] += weight * vec3_norm(n);
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    (void)shape;
    if (index == 0)
        gradient[0] += by_row->alpha;
}

static void triangulate(const tac_shape *shape, triangle_sink *sink)
{
    tac_sink_capsule(sink, shape->radius, 0);
}

const shape_kind tac_sphere_kind = {"sphere",          build,      moments, add_support_gradient, add_row_gradient,
                                    padding_curvature, triangulate};

tac_status tac_shape_sphere(double radius, tac_shape **shape)
{
    return tac_shape_make(TAC_SHAPE_SPHERE, &radius, 1, NULL, shape);
}
