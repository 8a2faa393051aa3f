/* What each primitive supplies. A new primitive is one file that defines such a row, and its entry in shape.c. */
#ifndef TACTUS_LIB_SHAPES_KINDS_H
#define TACTUS_LIB_SHAPES_KINDS_H

#include "lib/shapes/shape.h"
#include "lib/shapes/triangles.h"
#include "lib/status.h"

/* The integrals of 1, y and y y' over the volume, in the centred frame. */
typedef struct shape_moments {
    double volume;
    vec3 first;
    mat3 second;
} shape_moments;

typedef struct shape_kind {
    const char *name;
    /* Checks the parameters, and only then sets the geometry from them. */
    tac_status (*build)(tac_shape *shape, const double *parameters);
    shape_moments (*moments)(const tac_shape *shape);
    /* These three are described in shape.h. A shape with no curved surface has no curvature function. */
    void (*add_support_gradient)(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient);
    void (*add_row_gradient)(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient);
    mat3 (*support_curvature)(const tac_shape *shape, vec3 d);
    void (*triangulate)(const tac_shape *shape, triangle_sink *sink);
} shape_kind;

extern const shape_kind tac_sphere_kind, tac_capsule_kind, tac_cylinder_kind, tac_cone_kind, tac_ellipsoid_kind,
    tac_box_kind, tac_polytope_kind, tac_polygon_kind, tac_hull_kind;

const shape_kind *tac_shape_kind_row(const tac_shape *shape);

/* Makes a shape and builds it. It takes over the store, which may be NULL, even if it fails. */
tac_status tac_shape_make(tac_shape_kind kind, const double *parameters, int parameter_count,
                          struct tac_shape_store *store, tac_shape **shape);

static inline tac_status require_size(double size, const char *name)
{
    TAC_TRY(require_positive(size, name));
    if (size < 1e-30 || size > 1e30)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "%s must lie between 1e-30 and 1e30, not %g", name, size);
    return TAC_OK;
}

/* Of a solid of revolution about x whose centroid is the centre, from its means of x^2 and y^2. */
static inline shape_moments revolved_moments(double volume, double along, double across)
{
    return (shape_moments){.volume = volume,
                           .second = mat3_diagonal(vec3_scale(volume, (vec3){along, across, across}))};
}

/* The Hessian of radius |d|. */
static inline mat3 ball_curvature(double radius, vec3 d)
{
    const double square = vec3_dot(d, d);
    if (!(square > 0))
        return (mat3){0};
    return mat3_scale(radius / sqrt(square), mat3_sub(mat3_identity(), mat3_outer(d, vec3_scale(1 / square, d))));
}

static inline mat3 padding_curvature(const tac_shape *shape, vec3 d)
{
    return ball_curvature(shape->padding, d);
}

/* The Hessian of radius |(d.y, d.z)|. Along the axis it has none; zero stands in. */
static inline mat3 disc_curvature(double radius, vec3 d)
{
    const double across = hypot(d.y, d.z);
    if (!(across > 1e-14 * fabs(d.x)))
        return (mat3){0};
    const vec3 tangent = {0, -d.z / across, d.y / across};
    return mat3_outer(vec3_scale(radius / across, tangent), tangent);
}

#endif
