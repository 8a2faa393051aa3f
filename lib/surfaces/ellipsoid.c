/* The ellipsoid x'Dx = 1, with D diagonal. */
#include "lib/surfaces/series.h"

static vec3 radii_of(const tac_surface *ellipsoid)
{
    return vec3_load(ellipsoid->parameters);
}

/* In the axes that make the ellipsoid a unit sphere. */
static vec3 rounded(const tac_surface *ellipsoid, vec3 v)
{
    return vec3_multiply(v, *(const vec3 *)ellipsoid->detail);
}

static vec3 times_D(const tac_surface *ellipsoid, vec3 v)
{
    return rounded(ellipsoid, rounded(ellipsoid, v));
}

static tac_status configure(tac_surface *ellipsoid, const double *radii)
{
    for (int i = 0; i < 3; i++)
        TAC_TRY(tac_require_surface_size(radii[i], "each radius of the ellipsoid"));
    ellipsoid->size = smaller(radii[0], smaller(radii[1], radii[2]));
    const double longest = larger(radii[0], larger(radii[1], radii[2]));
    ellipsoid->stride = longest / 4;
    ellipsoid->panel = ellipsoid->size * ellipsoid->size / (3 * longest);
    *(vec3 *)ellipsoid->detail = (vec3){1 / radii[0], 1 / radii[1], 1 / radii[2]};
    return TAC_OK;
}

static bool evaluate(const tac_surface *ellipsoid, vec3 point, tac_surface_value *value)
{
    value->value = vec3_dot(point, times_D(ellipsoid, point)) - 1;
    value->gradient = vec3_scale(2, times_D(ellipsoid, point));
    mat3_store(value->hessian, 3, mat3_diagonal(times_D(ellipsoid, (vec3){2, 2, 2})));
    return true;
}

static bool vary(const tac_surface *ellipsoid, int parameter, vec3 point, double *value, vec3 *gradient)
{
    const double radius = ellipsoid->parameters[parameter], x = vec3_at(point, parameter);
    const double slope = -2 * x / (radius * radius * radius);
    *value = slope * x;
    *gradient = vec3_scale(2 * slope, vec3_axis(parameter));
    return true;
}

static double height(const tac_surface *ellipsoid, vec3 point)
{
    return (vec3_norm(rounded(ellipsoid, point)) - 1) * ellipsoid->size;
}

/* Along the ray from the centre. The nearest way out would jump from one face of a flat ellipsoid to the other. */
static tac_status raise_to(const tac_surface *ellipsoid, double level, const tac_surface_options *options, vec3 *point)
{
    (void)options;
    const vec3 foot = vec3_multiply(radii_of(ellipsoid), outward_along(rounded(ellipsoid, *point)));
    *point = vec3_scale(1 + level / ellipsoid->size, foot);
    return TAC_OK;
}

static surface_dip lowest(const tac_surface *ellipsoid, vec3 from, vec3 to)
{
    const surface_dip dip = dip_over_ball(rounded(ellipsoid, from), rounded(ellipsoid, to), 1);
    return (surface_dip){dip.fraction, dip.height * ellipsoid->size, dip.leeway * ellipsoid->size};
}

static tac_status frame_at(const tac_surface *ellipsoid, vec3 point, vec3 direction, const tac_surface_options *options,
                           tac_surface_frame *at)
{
    (void)options;
    const vec3 unit = outward_along(rounded(ellipsoid, point)), gradient = rounded(ellipsoid, unit);
    const double scale = 1 / vec3_norm(gradient);
    at->point = vec3_multiply(radii_of(ellipsoid), unit);
    orient_frame(at, vec3_scale(scale, gradient), direction);
    const vec3 t = rounded(ellipsoid, at->tangent), b = rounded(ellipsoid, at->binormal);
    at->curvature = scale * vec3_dot(t, t);
    at->cross_curvature = scale * vec3_dot(b, b);
    at->torsion = scale * vec3_dot(t, b);
    return TAC_OK;
}

/*
 * With w = |Dx|^2, the product (x'' . -Dx) w is constant along a geodesic (Joachimsthal), and the Gaussian curvature
 * is det D / w^2. So the three coordinates and both Jacobi fields all obey y'' = -stiffness y / w^2.
 */
typedef struct geodesic_equation {
    double stiffness[SERIES_LANES];
    double D_squared[3];
    double w[SERIES_ORDER];
    double inverse_square[SERIES_ORDER]; /* Of w. */
    double inverse_w;
} geodesic_equation;

TAC_INLINE void next_term(void *context, series *y, int k)
{
    geodesic_equation *equation = context;
    double square[4] = {0};
    for (int j = 0; 2 * j <= k; j++)
        for (int i = 0; i < 4; i++)
            square[i] += (2 * j < k ? 2 : 1) * y->term[j][i] * y->term[k - j][i];
    equation->w[k] = vec3_dot(vec3_load(equation->D_squared), vec3_load(square));

    if (k == 0) {
        equation->inverse_w = 1 / equation->w[0];
        equation->inverse_square[0] = equation->inverse_w * equation->inverse_w;
    } else {
        double sum = 0;
        for (int j = k; j >= 1; j--)
            sum += (k + j) * equation->w[j] * equation->inverse_square[k - j];
        equation->inverse_square[k] = sum * (equation->inverse_w * (-1.0 / k));
    }

    double product[SERIES_LANES] = {0};
    for (int j = 0; j <= k; j++)
        for (int i = 0; i < SERIES_LANES; i++)
            product[i] += equation->inverse_square[j] * y->term[k - j][i];
    for (int i = 0; i < SERIES_LANES; i++)
        y->term[k + 2][i] = product[i] * (equation->stiffness[i] * (-1.0 / ((k + 1) * (k + 2))));
}

static tac_status shoot(const tac_surface *ellipsoid, const tac_surface_options *options, tac_geodesic *arc)
{
    const double unit = ellipsoid->size;
    const vec3 D = times_D(ellipsoid, (vec3){unit * unit, unit * unit, unit * unit});
    const vec3 x = vec3_scale(1 / unit, arc->first.point), t = arc->first.tangent, Dx = vec3_multiply(D, x);
    const double constant = vec3_dot(t, vec3_multiply(D, t)) * vec3_dot(Dx, Dx), determinant = D.x * D.y * D.z;

    geodesic_equation equation;
    vec3_store(equation.D_squared, vec3_multiply(D, D));
    vec3_store(equation.stiffness, vec3_scale(constant, D));
    vec3_store(equation.stiffness + 3, (vec3){determinant, determinant, 0});
    series y;
    vec3_store(y.term[0], x);
    vec3_store(y.term[1], t);
    vec3_store(y.term[0] + 3, (vec3){1, 0, 0});
    vec3_store(y.term[1] + 3, (vec3){0, 1, 0});

    TAC_TRY(series_integrate(next_term, &equation, &y, arc->length / unit, 4 * ellipsoid->stride / unit, options));
    series_read_jacobi(&y, 3, unit, arc->jacobi);
    return frame_at(ellipsoid, vec3_load(y.term[0]), vec3_load(y.term[1]), options, &arc->last);
}

/* The point with the same normal. */
static vec3 reseat(const tac_surface *ellipsoid, const tac_surface_frame *old)
{
    return vec3_multiply(radii_of(ellipsoid), vec3_unit(vec3_multiply(radii_of(ellipsoid), old->normal)));
}

static vec3 chart(const tac_surface *ellipsoid, double u, double v, double cylinder_length)
{
    (void)cylinder_length;
    return vec3_multiply(radii_of(ellipsoid), unit_sphere_chart(u, v));
}

static const surface_type ellipsoid_type = {
    .kind = TAC_SURFACE_ELLIPSOID,
    .name = "ellipsoid",
    .configure = configure,
    .evaluate = evaluate,
    .vary = vary,
    .height = height,
    .raise = raise_to,
    .lowest = lowest,
    .frame = frame_at,
    .shoot = shoot,
    .reseat = reseat,
    .chart = chart,
};

tac_status tac_surface_ellipsoid(tac_vec3 radii, tac_surface **surface)
{
    tac_surface *made = tac_surface_begin(&ellipsoid_type, 3);
    if (made)
        made->detail = tac_pool_take(&made->pool, 1, sizeof(vec3)); /* The reciprocals of the radii. */
    return tac_surface_finish(made, (const double[]){radii.x, radii.y, radii.z}, surface);
}
