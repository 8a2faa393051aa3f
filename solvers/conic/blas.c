#include "solvers/conic/blas.h"

#include <cblas.h>
#include <lapacke.h>
#include <pthread.h>

_Static_assert(sizeof(lapack_int) == sizeof(int), "pivots are kept as int");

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

/* An empty matrix may have a stride of 0, of which BLAS would complain on standard error. */
static bool is_empty(matrix a)
{
    return a.rows == 0 || a.columns == 0;
}

static enum CBLAS_TRANSPOSE operation(bool transposed)
{
    return transposed ? CblasTrans : CblasNoTrans;
}

void tac_blas_add_product(matrix a, bool transposed, double s, const double *x, double *y)
{
    if (is_empty(a))
        return;
    enter();
    cblas_dgemv(CblasColMajor, operation(transposed), a.rows, a.columns, s, a.entries, a.stride, x, 1, 1, y, 1);
    leave();
}

void tac_blas_add_gram(matrix a, bool of_columns, matrix c)
{
    if (is_empty(a))
        return;
    enter();
    cblas_dsyrk(CblasColMajor, CblasLower, operation(of_columns), c.rows, of_columns ? a.rows : a.columns, 1, a.entries,
                a.stride, 1, c.entries, c.stride);
    leave();
}

bool tac_blas_cholesky(matrix a)
{
    if (is_empty(a))
        return true;
    enter();
    const lapack_int failure = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.entries, a.stride);
    leave();
    return failure == 0;
}

void tac_blas_solve_triangle(matrix l, bool transposed, double *x)
{
    if (is_empty(l))
        return;
    enter();
    cblas_dtrsv(CblasColMajor, CblasLower, operation(transposed), CblasNonUnit, l.rows, l.entries, l.stride, x, 1);
    leave();
}

void tac_blas_divide_by_triangle(matrix l, matrix b)
{
    if (is_empty(b))
        return;
    enter();
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, b.rows, b.columns, 1, l.entries,
                l.stride, b.entries, b.stride);
    leave();
}

bool tac_blas_pivoted_factor(const pivoted_factor *factor)
{
    const matrix a = factor->matrix;
    enter();
    const lapack_int failure = LAPACKE_dsytrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.entries, a.stride, factor->pivots,
                                                   factor->work, PIVOTED_BLOCK * a.rows);
    leave();
    return failure == 0;
}

void tac_blas_pivoted_solve(const pivoted_factor *factor, double *x)
{
    const matrix a = factor->matrix;
    enter();
    /* This fails only for a bad size. */
    LAPACKE_dsytrs_work(LAPACK_COL_MAJOR, 'L', a.rows, 1, a.entries, a.stride, factor->pivots, x, a.rows);
    leave();
}

double tac_blas_pivoted_least_gain(const pivoted_factor *factor)
{
    const matrix a = factor->matrix;
    double gain = 0;
    enter();
    const lapack_int failure = LAPACKE_dsycon_work(LAPACK_COL_MAJOR, 'L', a.rows, a.entries, a.stride, factor->pivots,
                                                   1, &gain, factor->work, factor->pivots + a.rows);
    leave();
    return failure == 0 ? gain : 0;
}
