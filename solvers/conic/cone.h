/*
 * The algebra of second-order cones {v : v[0] >= norm(v[1..])} and of the orthant, for every interior-point method
 * here.
 *
 * A size known at compile time unrolls a function into straight code. Each cone function is also right for size 1,
 * which is one row of the orthant. An output may be the same array as an input.
 */
#ifndef TACTUS_SOLVERS_CONIC_CONE_H
#define TACTUS_SOLVERS_CONIC_CONE_H

#include <math.h>

/* The dot product of all entries but the first. */
static inline double cone_tail_dot(const double *u, const double *v, int size)
{
    double sum = 0;
    for (int i = 1; i < size; ++i)
        sum += u[i] * v[i];
    return sum;
}

/* The lesser eigenvalue: how far v can move against the axis and stay in the cone. Negative outside. */
static inline double cone_margin(const double *v, int size)
{
    return v[0] - sqrt(cone_tail_dot(v, v, size));
}

/* The product of the two eigenvalues. Factored, it has the sign of the margin even next to the boundary. */
static inline double cone_determinant(const double *v, int size)
{
    const double radius = sqrt(cone_tail_dot(v, v, size));
    return (v[0] - radius) * (v[0] + radius);
}

/* The Jordan product u o v, whose identity is the axis (1, 0, ..., 0). */
static inline void cone_product(const double *u, const double *v, int size, double *product)
{
    const double u0 = u[0], v0 = v[0];
    product[0] = u0 * v0 + cone_tail_dot(u, v, size);
    for (int i = 1; i < size; ++i)
        product[i] = u0 * v[i] + v0 * u[i];
}

/* Solves u o quotient = v, for u inside the cone and with the given determinant. */
static inline void cone_divide(const double *u, double determinant, const double *v, int size, double *quotient)
{
    const double inverse_head = 1 / u[0];
    const double head = (u[0] * v[0] - cone_tail_dot(u, v, size)) * (1 / determinant);
    for (int i = 1; i < size; ++i)
        quotient[i] = (v[i] - head * u[i]) * inverse_head;
    quotient[0] = head;
}

/*
 * The Nesterov-Todd scaling of two interior points s and z is the symmetric W with W z = W^-1 s = lambda. It is
 * eta [w0, w1'; w1, I + w1 w1' / (1 + w0)] for a vector w of determinant 1, so that W^2 = eta^2 (2 w w' - J) and
 * W^-2 = (2 J w w' J - J) / eta^2, with J = diag(1, -1, ..., -1). These are its scalars; the caller keeps w.
 */
typedef struct cone_scaling {
    double eta, inverse_eta;
    double bend;        /* 1 / (1 + w0) */
    double determinant; /* Of lambda. NaN or zero if s or z is not strictly inside the cone. */
} cone_scaling;

static inline cone_scaling cone_nesterov_todd(const double *s, const double *z, int size, double *w, double *lambda)
{
    const double s_root = sqrt(cone_determinant(s, size)), z_root = sqrt(cone_determinant(z, size));
    const double determinant = s_root * z_root, root = sqrt(determinant);
    const double s_unit = 1 / s_root, z_unit = 1 / z_root;
    const double s0 = s[0] * s_unit, z0 = z[0] * z_unit;
    const double gamma = sqrt(0.5 + 0.5 * (s[0] * z[0] + cone_tail_dot(s, z, size)) * (s_unit * z_unit));
    const double w_scale = 0.5 / gamma, lambda_scale = root / (s0 + z0 + 2 * gamma);

    for (int i = 1; i < size; ++i) {
        const double si = s[i] * s_unit, zi = z[i] * z_unit;
        w[i] = (si - zi) * w_scale;
        lambda[i] = ((gamma + z0) * si + (gamma + s0) * zi) * lambda_scale;
    }
    w[0] = (s0 + z0) * w_scale;
    lambda[0] = gamma * root;
    return (cone_scaling){
        .eta = root * z_unit, .inverse_eta = root * s_unit, .bend = 1 / (1 + w[0]), .determinant = determinant};
}

/* The scaling of s and its inverse, for which lambda is the axis and W^-2 is the Hessian of -log det(s) / 2. */
static inline cone_scaling cone_scaling_to_axis(const double *s, int size, double *w)
{
    const double root = sqrt(cone_determinant(s, size)), unit = 1 / root;
    for (int i = 0; i < size; ++i)
        w[i] = s[i] * unit;
    return (cone_scaling){.eta = root, .inverse_eta = unit, .bend = 1 / (1 + w[0]), .determinant = 1};
}

/* scaled = W v */
static inline void cone_scale(const cone_scaling *scaling, const double *w, const double *v, int size, double *scaled)
{
    const double eta = scaling->eta, tail = cone_tail_dot(w, v, size);
    const double head = w[0] * v[0] + tail, shift = v[0] + tail * scaling->bend;
    for (int i = 1; i < size; ++i)
        scaled[i] = eta * (v[i] + shift * w[i]);
    scaled[0] = eta * head;
}

/* unscaled = W^-1 v */
static inline void cone_unscale(const cone_scaling *scaling, const double *w, const double *v, int size,
                                double *unscaled)
{
    const double inverse_eta = scaling->inverse_eta, tail = cone_tail_dot(w, v, size);
    const double head = w[0] * v[0] - tail, shift = tail * scaling->bend - v[0];
    for (int i = 1; i < size; ++i)
        unscaled[i] = inverse_eta * (v[i] + shift * w[i]);
    unscaled[0] = inverse_eta * head;
}

/*
 * The rate at which `step` leaves the cone from the interior point v of the given determinant: v + t step is inside
 * while t rate < 1, so for ever if the rate is not positive. The limit of several cones is their greatest rate.
 * Mapping v to the axis avoids the cancellation and the special cases of the quadratic formula.
 */
static inline double cone_exit_rate(const double *v, double determinant, const double *step, int size)
{
    const double root = sqrt(determinant), unit = 1 / root;
    const double head = (v[0] * step[0] - cone_tail_dot(v, step, size)) * unit;
    const double shift = (head + step[0]) * (1 / (v[0] + root));
    double square = 0;
    for (int i = 1; i < size; ++i)
        square += (step[i] - shift * v[i]) * (step[i] - shift * v[i]);
    return (sqrt(square) - head) * unit;
}

/* In the orthant the product and division act entry by entry, and W is diag(w). */
static inline void orthant_nesterov_todd(const double *s, const double *z, int count, double *w, double *lambda)
{
    for (int i = 0; i < count; ++i) {
        const double root = sqrt(s[i] * z[i]);
        w[i] = root / z[i];
        lambda[i] = root;
    }
}

/* As cone_exit_rate(), for `count` rows, but never negative. */
static inline double orthant_exit_rate(const double *v, const double *step, int count)
{
    double rate = 0;
    for (int i = 0; i < count; ++i) {
        const double row_rate = -step[i] / v[i];
        rate = row_rate > rate ? row_rate : rate;
    }
    return rate;
}

#endif
