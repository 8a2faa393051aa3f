#include "lib/shapes/primitive.h"

enum { RADIUS, LENGTH, PARAMETER_COUNT };

static tac_status set(tac_shape *shape, const double *parameters)
{
    TAC_TRY(require_size(parameters[RADIUS], "the cylinder's radius"));
    TAC_TRY(require_size(parameters[LENGTH], "the cylinder's length"));
    const double radius = parameters[RADIUS], half_length = parameters[LENGTH] / 2;
    shape->radius = radius;
    shape->half_length = half_length;
    shape->inner_radius = smaller(radius, half_length);
    shape->outer_radius = hypot(radius, half_length);
    shape->conic = (tac_conic_form){
        .orthant_count = 2,
        .orthant = {{.y = {-1, 0, 0}, .alpha = half_length}, {.y = {1, 0, 0}, .alpha = half_length}},
        .cone_size = 3,
        .cone = {{.alpha = radius}, {.y = {0, 1, 0}}, {.y = {0, 0, 1}}},
    };
    return TAC_OK;
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    (void)shape;
    (void)y;
    gradient[RADIUS] += weight * sqrt(n.y * n.y + n.z * n.z);
    gradient[LENGTH] += weight * fabs(n.x) / 2;
}

void tac_add_rod_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    if (index < shape->conic.orthant_count)
        gradient[LENGTH] += by_row->alpha / 2;
    else if (index == shape->conic.orthant_count)
        gradient[RADIUS] += by_row->alpha;
}

static mat3 curvature(const tac_shape *shape, vec3 d)
{
    return rim_curvature(shape->radius, d);
}

static volume_moments moments(const tac_shape *shape)
{
    const double r = shape->radius, h = shape->half_length;
    return revolved_moments(2 * M_PI * r * r * h, h * h / 3, r * r / 4);
}

static void draw(const tac_shape *shape, drawing *mesh)
{
    const double r = shape->radius, h = shape->half_length;
    const profile_point profile[] = {{-h, 0}, {-h, r}, {h, r}, {h, 0}};
    for (int piece = 0; piece < 3; ++piece)
        tac_draw_revolution(mesh, profile + piece, 2);
}

const primitive tac_cylinder_primitive = {
    .name = "cylinder",
    .set = set,
    .add_support_gradient = add_support_gradient,
    .add_row_gradient = tac_add_rod_row_gradient,
    .curvature = curvature,
    .moments = moments,
    .draw = draw,
};

tac_status tac_shape_cylinder(double radius, double length, tac_shape **shape)
{
    return tac_shape_create(TAC_SHAPE_CYLINDER, (const double[]){radius, length}, PARAMETER_COUNT, shape);
}
