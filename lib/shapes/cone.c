#include "lib/shapes/kinds.h"

static tac_status build(tac_shape *shape, const double *parameters)
{
    const double height = parameters[0], angle = parameters[1];
    TAC_TRY(require_size(height, "the cone's height"));
    if (!(angle > 0 && angle < M_PI / 2))
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the cone's half angle must lie between 0 and pi/2 radians, not %g",
                        angle);
    const tac_cone_dimensions cone = {height,         sin(angle),    cos(angle),         tan(angle),
                                      -0.75 * height, 0.25 * height, height * tan(angle)};
    TAC_TRY(require_size(cone.base_radius, "the radius of the cone's base"));
    shape->cone = cone;
    shape->inner_radius = smaller(cone.base, -cone.apex * cone.sine);
    shape->outer_radius = larger(-cone.apex, hypot(cone.base, cone.base_radius));
    shape->conic =
        (tac_conic_form){.orthant_count = 1,
                         .cone_size = 3,
                         .orthant = {{.y.x = -1, .alpha = cone.base}},
                         .cone = {{.y.x = cone.tangent, .alpha = -cone.apex * cone.tangent}, {.y.y = 1}, {.y.z = 1}}};
    return TAC_OK;
}

static shape_moments moments(const tac_shape *shape)
{
    const double r = shape->cone.base_radius, h = shape->cone.height;
    return revolved_moments(M_PI / 3 * r * r * h, 3 * h * h / 80, 3 * r * r / 20);
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    gradient[0] += weight * vec3_dot(n, y) / shape->cone.height;
    gradient[1] += weight * (n.y * y.y + n.z * y.z) / (shape->cone.sine * shape->cone.cosine);
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    const tac_cone_dimensions *cone = &shape->cone;
    if (index == 0) {
        gradient[0] += 0.25 * by_row->alpha;
    } else if (index == 1) {
        gradient[0] += 0.75 * cone->tangent * by_row->alpha;
        gradient[1] += (by_row->y.x - cone->apex * by_row->alpha) / (cone->cosine * cone->cosine);
    }
}

static mat3 support_curvature(const tac_shape *shape, vec3 d)
{
    return cone_support(shape, d).x > 0 ? disc_curvature(shape->cone.base_radius, d) : (mat3){0};
}

static void triangulate(const tac_shape *shape, triangle_sink *sink)
{
    const tac_cone_dimensions *cone = &shape->cone;
    const vec3 outline[3] = {{cone->apex, 0, 0}, {cone->base, cone->base_radius, 0}, {cone->base, 0, 0}};
    for (int side = 0; side < 2; side++)
        tac_sink_revolved(sink, outline + side, 2);
}

const shape_kind tac_cone_kind = {"cone",     build, moments, add_support_gradient, add_row_gradient, support_curvature,
                                  triangulate};

tac_status tac_shape_cone(double height, double half_angle, tac_shape **shape)
{
    return tac_shape_make(TAC_SHAPE_CONE, (const double[]){height, half_angle}, 2, NULL, shape);
}
