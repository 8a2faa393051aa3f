/* The main loop of the interior-point method: iterate until the Newton finish or the certificate proves an answer. */
#include "solvers/proximity/interior.h"
#include "solvers/proximity/interior_step.h"

/* Relative gaps: where the force first points well enough for the finish, and where iterates become rounding noise. */
static const double finishing_gap = 0.1, least_gap = 1e-16;

/* The best bounds so far on the scale, with the normal and the point that prove them. */
typedef struct certificate {
    double lower, upper;
    vec3 normal, y[2];
} certificate;

static bool iterate(interior_program *program)
{
    switch (program->unknowns) {
    case 4:
        return take_interior_step(4, program);
    case 5:
        return take_interior_step(5, program);
    case 6:
        return take_interior_step(6, program);
    case 7:
        return take_interior_step(7, program);
    default:
        return take_interior_step(8, program);
    }
}

static void offer_normal(const placed_pair *pair, vec3 normal, certificate *best)
{
    const double lower = pair_lower_bound(pair, normal);
    if (lower > best->lower) {
        best->lower = lower;
        best->normal = normal;
    }
}

/* The two forces differ by the dual residual, and a thin shape's own is by far the better normal for it. */
static void tighten(const placed_pair *pair, const interior_program *program, certificate *best)
{
    offer_normal(pair, vec3_negate(side_force(&program->sides[0])), best);
    offer_normal(pair, side_force(&program->sides[1]), best);
    if (program->w[ALPHA] < best->upper) {
        best->upper = program->w[ALPHA];
        best->y[0] = program->sides[0].y;
        best->y[1] = program->sides[1].y;
    }
}

static void write_solution(const certificate *best, proximity_solution *solution)
{
    solution->normal = vec3_unit(best->normal);
    solution->scale = best->lower;
    solution->unique = false;
    for (int k = 0; k < 2; k++) {
        solution->features[k] = (shape_feature){FEATURE_UNKNOWN, 0};
        solution->points[k] = vec3_scale(1 / best->upper, best->y[k]);
    }
}

static void log_iteration(const placed_pair *pair, const tac_proximity_options *options, int index,
                          const certificate *best)
{
    const tac_proximity_iteration line = {.is_interior = true,
                                          .index = index,
                                          .lower = best->lower * pair->distance,
                                          .upper = best->upper * pair->distance};
    options->log(options->log_context, &line);
}

tac_status TAC_KERNEL(tac_interior_iterate)(const placed_pair *pair, const tac_proximity_options *options,
                                            bool may_finish, proximity_solution *solution)
{
    interior_program program;
    start_program(pair, &program);
    const bool has_working_set = program.sides[0].fence_count + program.sides[1].fence_count > 0;
    const double face_tolerance = 0.01 * options->tolerance;
    if (has_working_set)
        admit_violated_rows(&program, face_tolerance);

    certificate best = {.upper = INFINITY};
    tac_status status = TAC_ITERATION_LIMIT;
    for (solution->iterations = 0; solution->iterations < options->max_iterations;) {
        if (!(program.gap > least_gap * program.w[ALPHA]) || !iterate(&program)) {
            status = TAC_STALLED;
            break;
        }
        solution->iterations++;
        if (has_working_set)
            admit_violated_rows(&program, face_tolerance);

        const double gap = program.gap / program.w[ALPHA];
        if (gap < 100 * options->tolerance || options->log)
            tighten(pair, &program, &best);
        if (options->log)
            log_iteration(pair, options, solution->iterations, &best);
        if (may_finish && gap < finishing_gap) {
            const vec3 normal = vec3_sub(side_force(&program.sides[1]), side_force(&program.sides[0]));
            if (tac_proximity_finish(pair, normal, options, solution))
                return TAC_OK;
        }
        if (gap < 100 * options->tolerance && best.upper - best.lower <= 0.5 * options->tolerance * best.lower) {
            write_solution(&best, solution);
            return TAC_OK;
        }
    }
    offer_normal(pair, pair->direction, &best);
    tighten(pair, &program, &best);
    write_solution(&best, solution);
    return best.upper - best.lower <= (options->tolerance - face_tolerance) * best.lower ? TAC_OK : status;
}
