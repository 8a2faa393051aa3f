/* The conic solver's handle, which diff/ reads. */
#ifndef TACTUS_SOLVERS_CONIC_SOLVER_H
#define TACTUS_SOLVERS_CONIC_SOLVER_H

#include "solvers/conic/active_set.h"
#include "solvers/conic/embedding.h"

struct tac_conic {
    memory_pool pool;
    conic_program program;
    conic_embedding method;
    active_set active;
    conic_point best; /* The iterate with the least error, over its tau. */
    conic_errors errors;
    bool is_polished, is_solved, is_factored;
    double *x, *y, *z, *s; /* The result, end to end, in the caller's order and units. */
    /* For derivatives: the polished (x, y, z), laid out likewise; a second such vector; and one of scaled unknowns. */
    double *solution, *given_work, *scaled_work;
};

/* Polishes and factors at the last solution, unless that has been done. */
tac_status tac_conic_prepare_derivatives(tac_conic *solver);

#endif
