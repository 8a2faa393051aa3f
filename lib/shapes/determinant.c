#include "lib/shapes/determinant.h"

#include <float.h>
#include <math.h>

/* A number held as a sum of terms that do not overlap, smallest first. A 4 x 4 determinant has 24 x 8 at most. */
typedef struct expansion {
    int count;
    double terms[192];
} expansion;

static void add_term(expansion *sum, double term)
{
    if (term == 0)
        return;
    int count = 0;
    for (int i = 0; i < sum->count; ++i) {
        const double other = sum->terms[i], rounded = term + other, share = rounded - term;
        const double error = (term - (rounded - share)) + (other - share);
        if (error != 0)
            sum->terms[count++] = error;
        term = rounded;
    }
    if (term != 0)
        sum->terms[count++] = term;
    sum->count = count;
}

/* Adds factor a b c. Each multiplication splits a term into its rounded product and the error of that. */
static void add_product(expansion *sum, double factor, double a, double b, double c)
{
    const double others[3] = {a, b, c};
    double terms[8] = {factor};
    int count = 1;
    for (int k = 0; k < 3; ++k) {
        for (int i = 0, end = count; i < end; ++i) {
            const double rounded = terms[i] * others[k], error = fma(terms[i], others[k], -rounded);
            terms[i] = rounded;
            if (error != 0)
                terms[count++] = error;
        }
    }
    for (int i = 0; i < count; ++i)
        add_term(sum, terms[i]);
}

/* The columns that remain when one is omitted, with the first two repeated to spare a modulus. */
static const int KEPT_COLUMNS[4][5] = {{1, 2, 3, 1, 2}, {0, 2, 3, 0, 2}, {0, 1, 3, 0, 1}, {0, 1, 2, 0, 1}};

static void add_minor(expansion *sum, double factor, const double *const rows[3], int omitted)
{
    for (const int *c = KEPT_COLUMNS[omitted]; c < KEPT_COLUMNS[omitted] + 3; ++c) {
        add_product(sum, factor, rows[0][c[0]], rows[1][c[1]], rows[2][c[2]]);
        add_product(sum, -factor, rows[0][c[0]], rows[1][c[2]], rows[2][c[1]]);
    }
}

double tac_exact_minor(const double *const rows[3], int omitted)
{
    expansion sum;
    sum.count = 0;
    add_minor(&sum, 1, rows, omitted);
    double value = 0;
    for (int i = 0; i < sum.count; ++i)
        value += sum.terms[i];
    return value;
}

static int exact_sign(const double *const rows[4])
{
    expansion sum;
    sum.count = 0;
    for (int column = 0; column < 4; ++column)
        add_minor(&sum, column % 2 ? rows[3][column] : -rows[3][column], rows, column);
    if (sum.count == 0)
        return 0;
    return sum.terms[sum.count - 1] > 0 ? 1 : -1;
}

int tac_determinant_sign(const double *const rows[4])
{
    /* Laplace's expansion by the first two rows: each line is their columns, then those of the last two. */
    static const int COLUMNS[6][4] = {{0, 1, 2, 3}, {0, 2, 3, 1}, {0, 3, 1, 2},
                                      {1, 2, 0, 3}, {1, 3, 2, 0}, {2, 3, 0, 1}};
    double value = 0, magnitude = 0;
    for (int i = 0; i < 6; ++i) {
        const int *c = COLUMNS[i];
        const double p = rows[0][c[0]] * rows[1][c[1]], q = rows[0][c[1]] * rows[1][c[0]];
        const double r = rows[2][c[2]] * rows[3][c[3]], s = rows[2][c[3]] * rows[3][c[2]];
        value += (p - q) * (r - s);
        magnitude += (fabs(p) + fabs(q)) * (fabs(r) + fabs(s));
    }
    if (fabs(value) > 8 * DBL_EPSILON * magnitude)
        return value > 0 ? 1 : -1;
    return exact_sign(rows);
}
