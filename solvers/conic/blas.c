#include "solvers/conic/blas.h"

#include "solvers/conic/small.h"

#include <cblas.h>
#include <lapacke.h>
#include <pthread.h>

_Static_assert(sizeof(lapack_int) == sizeof(int), "pivots are kept as int");

enum { SMALL_ORDER = 32 };

static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;

static void enter(void)
{
    if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL)
        pthread_mutex_lock(&serial_lock);
}

static void leave(void)
{
    if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL)
        pthread_mutex_unlock(&serial_lock);
}

/* A square matrix takes the same path in every routine, so each path may keep a factor in its own form. */
static bool is_small(matrix a)
{
    return a.rows * a.columns <= SMALL_ORDER * SMALL_ORDER;
}

static const small_routines *small(void)
{
    return TAC_SELECT_KERNEL(tac_small_routines);
}

static enum CBLAS_TRANSPOSE operation(bool transposed)
{
    return transposed ? CblasTrans : CblasNoTrans;
}

void tac_blas_add_product(matrix a, bool transposed, double s, const double *x, double *y)
{
    if (is_small(a)) {
        (transposed ? small()->add_transposed_product : small()->add_product)(&a, s, x, y);
        return;
    }
    enter();
    cblas_dgemv(CblasColMajor, operation(transposed), a.rows, a.columns, s, a.entries, a.stride, x, 1, 1, y, 1);
    leave();
}

void tac_blas_add_gram(matrix a, bool of_columns, matrix c)
{
    if (is_small(a)) {
        small()->add_gram(&a, of_columns, &c);
        return;
    }
    enter();
    cblas_dsyrk(CblasColMajor, CblasLower, operation(of_columns), c.rows, of_columns ? a.rows : a.columns, 1, a.entries,
                a.stride, 1, c.entries, c.stride);
    leave();
}

bool tac_blas_cholesky(matrix a)
{
    if (is_small(a))
        return small()->cholesky(&a);
    enter();
    const lapack_int failure = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.entries, a.stride);
    leave();
    return failure == 0;
}

void tac_blas_solve_triangle(matrix l, bool transposed, double *x)
{
    if (is_small(l)) {
        small()->solve_triangle(&l, transposed, x);
        return;
    }
    enter();
    cblas_dtrsv(CblasColMajor, CblasLower, operation(transposed), CblasNonUnit, l.rows, l.entries, l.stride, x, 1);
    leave();
}

void tac_blas_divide_by_triangle(matrix l, matrix b)
{
    if (is_small(l) || b.rows == 0) {
        small()->divide_by_triangle(&l, &b);
        return;
    }
    enter();
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, b.rows, b.columns, 1, l.entries,
                l.stride, b.entries, b.stride);
    leave();
}

bool tac_blas_pivoted_factor(const pivoted_factor *factor)
{
    const matrix a = factor->matrix;
    if (is_small(a))
        return small()->pivoted_factor(factor);
    enter();
    const lapack_int failure = LAPACKE_dsytrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.entries, a.stride, factor->pivots,
                                                   factor->work, PIVOTED_BLOCK * a.rows);
    leave();
    return failure == 0;
}

void tac_blas_pivoted_solve(const pivoted_factor *factor, double *x)
{
    const matrix a = factor->matrix;
    if (is_small(a)) {
        small()->pivoted_solve(factor, x);
        return;
    }
    enter();
    /* This fails only for a bad size. */
    LAPACKE_dsytrs_work(LAPACK_COL_MAJOR, 'L', a.rows, 1, a.entries, a.stride, factor->pivots, x, a.rows);
    leave();
}

double tac_blas_pivoted_least_gain(const pivoted_factor *factor)
{
    /* LAPACK's estimator of a norm asks for products with the matrix, here the inverse, until it is done. */
    const int n = factor->matrix.rows;
    double *x = factor->work, norm = 0;
    lapack_int request = 0, state[3] = {0};
    for (;;) {
        enter();
        LAPACKE_dlacn2_work(n, x + n, x, factor->pivots + n, &norm, &request, state);
        leave();
        if (request == 0)
            return 1 / norm;
        tac_blas_pivoted_solve(factor, x);
    }
}
