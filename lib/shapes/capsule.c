#include "lib/shapes/kinds.h"

static tac_status build(tac_shape *shape, const double *parameters)
{
    const double radius = parameters[0], half = parameters[1] / 2;
    TAC_TRY(require_size(radius, "the capsule's radius"));
    TAC_TRY(require_size(parameters[1], "the capsule's length"));
    shape->radius = shape->padding = shape->inner_radius = radius;
    shape->half_length = half;
    shape->outer_radius = half + radius;
    shape->conic = (tac_conic_form){.extra_count = 1,
                                    .orthant_count = 2,
                                    .cone_size = 4,
                                    .orthant = {{.alpha = half, .extra = {-1}}, {.alpha = half, .extra = {1}}},
                                    .cone = {{.alpha = radius}, {.y.x = 1, .extra = {-1}}, {.y.y = 1}, {.y.z = 1}}};
    return TAC_OK;
}

static shape_moments moments(const tac_shape *shape)
{
    const double r = shape->radius, h = shape->half_length;
    const double side = 2 * M_PI * r * r * h, ends = 4 * M_PI / 3 * r * r * r, volume = side + ends;
    /* A half ball's centroid lies 3 r / 8 from its flat face. */
    const double along = side * h * h / 3 + ends * (h * h + 0.75 * h * r + r * r / 5);
    return revolved_moments(volume, along / volume, r * r * (side / 4 + ends / 5) / volume);
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    gradient[0] += weight * vec3_norm(n);
    gradient[1] += weight * n.x * clamp(y.x / shape->half_length, -1, 1) / 2;
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    (void)shape;
    if (index < 2)
        gradient[1] += by_row->alpha / 2;
    else if (index == 2)
        gradient[0] += by_row->alpha;
}

static void triangulate(const tac_shape *shape, triangle_sink *sink)
{
    tac_sink_capsule(sink, shape->radius, shape->half_length);
}

const shape_kind tac_capsule_kind = {"capsule",         build,      moments, add_support_gradient, add_row_gradient,
                                     padding_curvature, triangulate};

tac_status tac_shape_capsule(double radius, double length, tac_shape **shape)
{
    return tac_shape_make(TAC_SHAPE_CAPSULE, (const double[]){radius, length}, 2, NULL, shape);
}
