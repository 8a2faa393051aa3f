/* The parameters are the three radii, or the lower triangle of P. */
#include "lib/shapes/kinds.h"

enum { RADII_COUNT = 3, TRIANGLE_COUNT = 6 };

/* Of a symmetric matrix, from the trigonometric solution of its cubic. */
static double largest_eigenvalue(mat3 m)
{
    const double mean = mat3_trace(m) / 3;
    const mat3 rest = mat3_sub(mat3_scale(1 / mean, m), mat3_identity());
    const double spread = sqrt(mat3_trace(mat3_multiply(rest, rest)) / 6);
    if (!(spread > 1e-16))
        return mean;
    return mean * (1 + 2 * spread * cos(acos(clamp(mat3_determinant(mat3_scale(1 / spread, rest)) / 2, -1, 1)) / 3));
}

static tac_status factor_matrix(const double *p, mat3 *factor)
{
    TAC_TRY(tac_require_finite_array(p, TRIANGLE_COUNT, "the lower triangle of P"));
    const double xx = sqrt(p[0]), xy = p[1] / xx, xz = p[3] / xx;
    const double yy = sqrt(p[2] - xy * xy), yz = (p[4] - xy * xz) / yy, zz = sqrt(p[5] - xz * xz - yz * yz);
    if (!(xx > 0 && yy > 0 && zz > 0))
        return TAC_FAIL(
            TAC_INVALID_ARGUMENT,
            "the ellipsoid's P is not positive definite: its diagonal is (%g, %g, %g), with (%g, %g, %g) below", p[0],
            p[2], p[5], p[1], p[3], p[4]);
    *factor = (mat3){{{xx, xy, xz}, {0, yy, yz}, {0, 0, zz}}};
    return TAC_OK;
}

static tac_status build(tac_shape *shape, const double *parameters)
{
    mat3 U = mat3_diagonal((vec3){1 / parameters[0], 1 / parameters[1], 1 / parameters[2]});
    if (shape->parameter_count == TRIANGLE_COUNT)
        TAC_TRY(factor_matrix(parameters, &U));
    for (int k = 0; k < 3; k++)
        TAC_TRY(require_size(shape->parameter_count == RADII_COUNT ? parameters[k] : 1 / vec3_at(U.row[k], k),
                             "the ellipsoid's radius"));
    const mat3 inverse = mat3_inverse(U);
    shape->ellipsoid = (tac_ellipsoid_matrices){mat3_multiply(mat3_transpose(U), U), U, inverse,
                                                mat3_multiply(inverse, mat3_transpose(inverse))};
    shape->inner_radius = 1 / sqrt(largest_eigenvalue(shape->ellipsoid.matrix));
    shape->outer_radius = sqrt(largest_eigenvalue(shape->ellipsoid.inverse));
    if (shape->parameter_count == RADII_COUNT) {
        shape->inner_radius = smaller(smaller(parameters[0], parameters[1]), parameters[2]);
        shape->outer_radius = larger(larger(parameters[0], parameters[1]), parameters[2]);
    }
    shape->conic =
        (tac_conic_form){.cone_size = 4, .cone = {{.alpha = 1}, {.y = U.row[0]}, {.y = U.row[1]}, {.y = U.row[2]}}};
    return TAC_OK;
}

static shape_moments moments(const tac_shape *shape)
{
    const double volume = 4 * M_PI / 3 * mat3_determinant(shape->ellipsoid.inverse_factor);
    return (shape_moments){.volume = volume, .second = mat3_scale(volume / 5, shape->ellipsoid.inverse)};
}

/* Adds the gradient of a'Pb. */
static void add_form_gradient(vec3 a, vec3 b, double *gradient)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j <= i; j++)
            *gradient++ += vec3_at(a, i) * vec3_at(b, j) + (i != j) * vec3_at(a, j) * vec3_at(b, i);
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    if (shape->parameter_count == TRIANGLE_COUNT)
        add_form_gradient(vec3_scale(-weight * vec3_dot(n, y) / 2, y), y, gradient);
    for (int k = 0; k < 3 && shape->parameter_count == RADII_COUNT; k++)
        gradient[k] += weight * vec3_at(n, k) * vec3_at(y, k) / shape->parameters[k];
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    const int k = index - 1;
    if (k < 0)
        return;
    if (shape->parameter_count == RADII_COUNT) {
        gradient[k] -= vec3_at(by_row->y, k) / (shape->parameters[k] * shape->parameters[k]);
        return;
    }
    /* dU = T U, where T is the upper triangle of U'^-1 dP U^-1 with its diagonal halved. */
    const vec3 kept = {k == 0 ? 0.5 : 0, k == 0 ? 1 : k == 1 ? 0.5 : 0, k == 2 ? 0.5 : 1};
    const mat3 inverse = shape->ellipsoid.inverse_factor;
    add_form_gradient(mat3_column(inverse, k),
                      mat3_apply(inverse, vec3_multiply(kept, mat3_apply(shape->ellipsoid.factor, by_row->y))),
                      gradient);
}

static mat3 support_curvature(const tac_shape *shape, vec3 d)
{
    const mat3 inverse = shape->ellipsoid.inverse_factor;
    return mat3_rotated(inverse, ball_curvature(1, mat3_apply_transposed(inverse, d)));
}

static void triangulate(const tac_shape *shape, triangle_sink *sink)
{
    tac_sink_capsule(sink, 1, 0);
    for (int i = 0; sink->vertices && i < sink->vertex_count; i++)
        sink->vertices[i] = mat3_apply(shape->ellipsoid.inverse_factor, sink->vertices[i]);
}

const shape_kind tac_ellipsoid_kind = {"ellipsoid",       build,      moments, add_support_gradient, add_row_gradient,
                                       support_curvature, triangulate};

tac_status tac_shape_ellipsoid(tac_vec3 radii, tac_shape **shape)
{
    return tac_shape_make(TAC_SHAPE_ELLIPSOID, (const double[]){radii.x, radii.y, radii.z}, RADII_COUNT, NULL, shape);
}

tac_status tac_shape_ellipsoid_from_matrix(const double P[9], tac_shape **shape)
{
    TAC_TRY(tac_require_finite_array(P, 9, "P"));
    double triangle[TRIANGLE_COUNT], *entry = triangle;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j <= i; j++) {
            const double below = P[3 * i + j], above = P[3 * j + i];
            if (fabs(below - above) > 1e-6 * sqrt(fabs(P[4 * i])) * sqrt(fabs(P[4 * j])))
                return TAC_FAIL(TAC_INVALID_ARGUMENT,
                                "P must be symmetric, but entry (%d, %d) is %g and (%d, %d) is %g", i, j, below, j, i,
                                above);
            *entry++ = (below + above) / 2;
        }
    }
    return tac_shape_make(TAC_SHAPE_ELLIPSOID, triangle, TRIANGLE_COUNT, NULL, shape);
}
