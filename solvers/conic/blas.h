/*
 * The BLAS and LAPACK routines that the conic solver uses, on column-major matrices and lower triangles. They accept
 * empty matrices, never allocate, and take a lock where OpenBLAS is its serial build, which is not thread-safe.
 */
#ifndef TACTUS_SOLVERS_CONIC_BLAS_H
#define TACTUS_SOLVERS_CONIC_BLAS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct matrix {
    double *entries;
    int rows, columns, stride;
} matrix;

static inline double *matrix_column(matrix a, int column)
{
    return a.entries + (size_t)column * a.stride;
}

static inline matrix matrix_rows(matrix a, int first, int count)
{
    return (matrix){a.entries + first, count, a.columns, a.stride};
}

static inline matrix packed_matrix(double *entries, int rows, int columns)
{
    return (matrix){entries, rows, columns, rows};
}

/* y += s A x, or s A'x. */
void tac_blas_add_product(matrix a, bool transposed, double s, const double *x, double *y);

/* C += A'A, or A A'. */
void tac_blas_add_gram(matrix a, bool of_columns, matrix c);

/* Replaces A by L, with A = L L', in a form that only the next two read. False if A is not positive definite. */
bool tac_blas_cholesky(matrix a);

/* Replaces x by L^-1 x, or L'^-1 x. */
void tac_blas_solve_triangle(matrix l, bool transposed, double *x);

/* Replaces B by B L'^-1. */
void tac_blas_divide_by_triangle(matrix l, matrix b);

/* A packed symmetric indefinite matrix, or its pivoted factors. */
typedef struct pivoted_factor {
    matrix matrix;
    int *pivots;  /* Two for each row: the second half is workspace. */
    double *work; /* PIVOTED_BLOCK for each row. */
} pivoted_factor;

/* LAPACK shrinks its block to fit the workspace, so this bounds the speed and never the result. */
enum { PIVOTED_BLOCK = 64 };

/* False if the matrix is exactly singular. */
bool tac_blas_pivoted_factor(const pivoted_factor *factor);

void tac_blas_pivoted_solve(const pivoted_factor *factor, double *x);

/* An estimate of 1 / norm(A^-1), which is near the least singular value. */
double tac_blas_pivoted_least_gain(const pivoted_factor *factor);

#endif
