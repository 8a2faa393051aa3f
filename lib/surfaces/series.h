/*
 * An adaptive Taylor-series integrator, for geodesics whose equations give each coefficient from the earlier ones.
 * At ten digits it takes a few long steps where a Runge-Kutta method takes dozens.
 */
#ifndef TACTUS_LIB_SURFACES_SERIES_H
#define TACTUS_LIB_SURFACES_SERIES_H

#include "lib/surfaces/surface.h"

enum { SERIES_ORDER = 16, SERIES_LANES = 6 };

/* Term k holds the coefficients of s^k. Terms 0 and 1, the values and their rates, are the state. */
typedef struct series {
    double term[SERIES_ORDER + 1][SERIES_LANES];
} series;

/* Sets term k + 2 from those before it. It is called for k = 0, 1, ... at each step. */
typedef void series_rule(void *equation, series *y, int k);

TAC_INLINE double series_term_size(const series *y, int k)
{
    double size = 0;
    for (int i = 0; i < SERIES_LANES; i++)
        size = larger(size, fabs(y->term[k][i]));
    return size;
}

/* Expands until two terms in a row are negligible over `*step`, or else shortens the step. Returns the order. */
TAC_INLINE int series_expand(series_rule *rule, void *equation, series *y, double tolerance, double *step)
{
    /* A term's share of the rate has one power of the step less, which matters in short steps. */
    double power = larger(*step, 1) * *step, before = INFINITY, last = INFINITY;
#pragma GCC unroll 16
    for (int k = 2; k <= SERIES_ORDER; k++) {
        rule(equation, y, k - 2);
        before = last;
        last = series_term_size(y, k) * power;
        if (larger(before, last) <= tolerance)
            return k;
        power *= *step;
    }
    *step *= pow(tolerance / larger(before, last), 1.0 / (SERIES_ORDER - 2));
    return SERIES_ORDER;
}

/* Advances the state by `length`. No step is tried that is longer than `stride`. */
TAC_INLINE tac_status series_integrate(series_rule *rule, void *equation, series *y, double length, double stride,
                                       const tac_surface_options *options)
{
    for (int steps = 0; length > 0; steps++) {
        if (steps == options->max_geodesic_steps)
            return TAC_ITERATION_LIMIT;
        double step = smaller(length, stride), value[SERIES_LANES] = {0}, rate[SERIES_LANES] = {0};
        for (int k = series_expand(rule, equation, y, options->geodesic_tolerance, &step); k >= 0; k--) {
            for (int i = 0; i < SERIES_LANES; i++) {
                rate[i] = rate[i] * step + value[i];
                value[i] = value[i] * step + y->term[k][i];
            }
        }
        for (int i = 0; i < SERIES_LANES; i++) {
            y->term[0][i] = value[i];
            y->term[1][i] = rate[i];
        }
        length -= step;
    }
    return length == 0 ? TAC_OK : TAC_ITERATION_LIMIT;
}

/* Reads the Jacobi fields from two lanes that started at (1, 0) and (0, 1), in a series whose unit length is `unit`. */
TAC_INLINE void series_read_jacobi(const series *y, int lane, double unit, double jacobi[4])
{
    jacobi[SHIFT_BY_SHIFT] = y->term[0][lane];
    jacobi[SHIFT_BY_TURN] = y->term[0][lane + 1] * unit;
    jacobi[TURN_BY_SHIFT] = y->term[1][lane] / unit;
    jacobi[TURN_BY_TURN] = y->term[1][lane + 1];
}

#endif
