/* One surface of each kind, about `size` in radius, for the tests, the soak and the gradient check. */
#ifndef TACTUS_SUPPORT_SAMPLE_SURFACES_H
#define TACTUS_SUPPORT_SAMPLE_SURFACES_H

#include <tactus/surface.h>

#include <math.h>

enum { SURFACE_KINDS = TAC_SURFACE_IMPLICIT + 1 };

/* A cushion: the sum of u^2 + u^4 over the axes is 2, where u is a coordinate over that axis's parameter. */
static inline tac_status evaluate_cushion(void *context, const double *radii, tac_vec3 point, tac_surface_value *F)
{
    (void)context;
    const double x[3] = {point.x, point.y, point.z};
    double slopes[3];
    *F = (tac_surface_value){.value = -2};
    for (int i = 0; i < 3; i++) {
        const double u = x[i] / radii[i];
        F->value += u * u * (1 + u * u);
        slopes[i] = u * (2 + 4 * u * u) / radii[i];
        F->hessian[4 * i] = (2 + 12 * u * u) / (radii[i] * radii[i]);
    }
    F->gradient = (tac_vec3){slopes[0], slopes[1], slopes[2]};
    return TAC_OK;
}

static inline tac_status differentiate_cushion(void *context, const double *radii, int axis, tac_vec3 point,
                                               double *value, tac_vec3 *gradient)
{
    (void)context;
    const double x[3] = {point.x, point.y, point.z}, radius = radii[axis], u = x[axis] / radius;
    const double slope = -u * (4 + 16 * u * u) / (radius * radius);
    *value = -u * u * (2 + 4 * u * u) / radius;
    *gradient = (tac_vec3){axis == 0 ? slope : 0, axis == 1 ? slope : 0, axis == 2 ? slope : 0};
    return TAC_OK;
}

static inline tac_implicit_surface cushion_definition(const double radii[3])
{
    return (tac_implicit_surface){.evaluate = evaluate_cushion,
                                  .differentiate = differentiate_cushion,
                                  .parameters = radii,
                                  .parameter_count = 3,
                                  .feature_size = 0.5 * fmin(radii[0], fmin(radii[1], radii[2])),
                                  .bounding_radius = 1.5 * fmax(radii[0], fmax(radii[1], radii[2]))};
}

/* A convex, slightly uneven dome whose top is `size` high, on a grid that reaches 3 sizes from the origin. */
static inline tac_status make_dome(double size, tac_surface **surface)
{
    enum { ROWS = 7, COLUMNS = 6 };
    double heights[ROWS * COLUMNS];
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            const double x = i - 3, y = 1.2 * j - 3;
            heights[i * COLUMNS + j] = size * (1 - 0.7 * x * x - 0.6 * y * y + 0.1 * sin(x + 0.7 * y));
        }
    }
    const tac_height_grid grid = {{-3 * size, -3 * size}, {size, 1.2 * size}, ROWS, COLUMNS, heights, ROWS * COLUMNS};
    return tac_surface_height_patch(&grid, surface);
}

static inline tac_status make_sample_surface(int kind, double size, tac_surface **surface)
{
    const double radii[3] = {0.8 * size, 1.2 * size, size};
    const tac_implicit_surface cushion = cushion_definition(radii);
    switch (kind) {
    case TAC_SURFACE_SPHERE:
        return tac_surface_sphere(size, surface);
    case TAC_SURFACE_CYLINDER:
        return tac_surface_cylinder(size, surface);
    case TAC_SURFACE_ELLIPSOID:
        return tac_surface_ellipsoid((tac_vec3){radii[0], radii[1], radii[2]}, surface);
    case TAC_SURFACE_TORUS:
        return tac_surface_torus(1.5 * size, 0.5 * size, surface);
    case TAC_SURFACE_HEIGHT_PATCH:
        return make_dome(size, surface);
    default:
        return tac_surface_implicit(&cushion, surface);
    }
}

/* The offset that puts a sample surface under a cable that runs along x, with its top at z = size. */
static inline tac_pose sample_offset(int kind, double size)
{
    const tac_vec3 turn = {0, 0, kind == TAC_SURFACE_CYLINDER ? M_PI / 2 : 0};
    return (tac_pose){{0, 0, kind == TAC_SURFACE_TORUS ? 2 * size : 0}, tac_quaternion_from_rotation_vector(turn)};
}

/* That top, in the surface's frame. The cable goes through a torus. */
static inline tac_vec3 sample_hint(int kind, double size)
{
    return (tac_vec3){0, 0, kind == TAC_SURFACE_TORUS ? -size : size};
}

#endif
