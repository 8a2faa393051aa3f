#include "solvers/proximity/scalar.h"

#include "solvers/proximity/balls.h"
#include "solvers/proximity/kernels.h"
#include "solvers/proximity/search/search.h"

bool TAC_KERNEL(tac_search_one)(const placed_pair *pair, const tac_proximity_options *options,
                                proximity_solution *solution)
{
    if (are_plain_balls(pair, options)) {
        solve_balls(pair, solution);
        return true;
    }
    return search_lanes(&pair, 1, options, &solution) != 0;
}
