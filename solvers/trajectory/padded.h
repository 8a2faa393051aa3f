/* Matrices whose rows are padded with zeros to whole vectors, for the kernels. Strides count doubles. */
#ifndef TACTUS_SOLVERS_TRAJECTORY_PADDED_H
#define TACTUS_SOLVERS_TRAJECTORY_PADDED_H

#include "solvers/trajectory/riccati.h"

typedef double block __attribute__((vector_size(RICCATI_BLOCK * sizeof(double)), aligned(sizeof(double)), may_alias));

/* to += scale from */
TAC_INLINE void padded_add(int length, double scale, const double *from, double *to)
{
    for (int j = 0; j < length / RICCATI_BLOCK; j++)
        ((block *)to)[j] += scale * ((const block *)from)[j];
}

/* to = scale from, which may be in place. */
TAC_INLINE void padded_scale(int length, double scale, const double *from, double *to)
{
    for (int j = 0; j < length / RICCATI_BLOCK; j++)
        ((block *)to)[j] = scale * ((const block *)from)[j];
}

#endif
