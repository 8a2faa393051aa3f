/*
 * Between the ends, the least alpha is the stationary value over w = (n, alpha, time, slide) of
 *
 *     L = alpha + n . (offset + time sweep) - alpha (h_a(n) + h_b(-n)) - slide n . edge,
 *
 * where the last term is there if one shape touches with an edge. At an end it is ordinary proximity.
 */
#include "solvers/proximity/swept.h"

#include "diff/implicit.h"
#include "diff/proximity/derivatives.h"
#include "diff/proximity/smoothing.h"
#include "solvers/proximity/query.h"

enum { ALPHA_ROW = 3, TIME_ROW = 4, SLIDE_ROW = 5, UNKNOWNS = 6 };
enum { POSITION_B = 6, SWEEP = 12, COLUMNS = 15 };

typedef struct factored_conditions {
    double lu[UNKNOWNS * UNKNOWNS];
    int pivots[UNKNOWNS];
} factored_conditions;

static void solve_conditions(const void *factor, int count, double *b)
{
    const factored_conditions *conditions = factor;
    lu_solve(UNKNOWNS, conditions->lu, conditions->pivots, count, b);
}

static void write_gradient(const swept_solution *solution, const tac_swept_result *result, double *gradient)
{
    const vec3 n = vec3_scale(result->slope, result->normal);
    vec3_store(gradient, vec3_negate(n));
    vec3_store(gradient + 3, vec3_cross(n, solution->arms[0]));
    vec3_store(gradient + POSITION_B, n);
    vec3_store(gradient + POSITION_B + 3, vec3_cross(solution->arms[1], n));
    vec3_store(gradient + SWEEP, vec3_scale(result->time, n));
}

static void set_border(double *F_w, int row, vec3 border)
{
    vec3_store(F_w + row * UNKNOWNS, border);
    for (int i = 0; i < 3; i++)
        F_w[i * UNKNOWNS + row] = vec3_at(border, i);
}

/* `held` is the direction in which n cannot move, or zero. False if the matrix is singular. */
static bool factor_conditions(const swept_solution *solution, const mat3 bends[2], vec3 held,
                              factored_conditions *conditions)
{
    double *F_w = conditions->lu;
    dense_zero(UNKNOWNS * UNKNOWNS, F_w);
    mat3_store(F_w, UNKNOWNS, mat3_scale(-1, mat3_add(bends[0], bends[1])));
    set_border(F_w, ALPHA_ROW, vec3_sub(solution->between.points[1], solution->between.points[0]));
    set_border(F_w, TIME_ROW, solution->sweep);
    set_border(F_w, SLIDE_ROW, vec3_negate(held));
    F_w[SLIDE_ROW * UNKNOWNS + SLIDE_ROW] = vec3_dot(held, held) == 0;
    return lu_factor(UNKNOWNS, F_w, conditions->pivots, 0);
}

/* Fills in F_p, and L_pp in `hessian`. A turn w shows a shape the normal n + n x w. */
static void differentiate_conditions(const swept_solution *solution, double time, vec3 n, const mat3 bends[2],
                                     double *F_p, double *hessian)
{
    const silhouette_contact *contact = &solution->between;
    const mat3 turned_normal = mat3_skew(n);
    dense_zero(UNKNOWNS * COLUMNS, F_p);
    dense_zero(COLUMNS * COLUMNS, hessian);
    for (int k = 0; k < 2; k++) {
        const double sign = k == 0 ? 1 : -1;
        const int turn = 6 * k + 3;
        const vec3 arm = vec3_scale(sign, solution->arms[k]);
        const mat3 rolling = mat3_multiply(bends[k], turned_normal);
        mat3_store(F_p + 6 * k, COLUMNS, mat3_scale(-sign, mat3_identity()));
        mat3_store(F_p + turn, COLUMNS, mat3_sub(mat3_skew(arm), rolling));
        vec3_store(F_p + ALPHA_ROW * COLUMNS + turn, vec3_scale(sign, vec3_cross(n, contact->points[k])));
        if (contact->edge_side == k)
            vec3_store(F_p + SLIDE_ROW * COLUMNS + turn, vec3_cross(n, contact->edge));
        mat3_store(hessian + turn * COLUMNS + turn, COLUMNS,
                   mat3_sub(mat3_multiply(turned_normal, rolling), rotation_curvature(n, arm)));
    }
    mat3_store(F_p + SWEEP, COLUMNS, mat3_scale(time, mat3_identity()));
    vec3_store(F_p + TIME_ROW * COLUMNS + SWEEP, n);
}

static void write_hessian_between(const swept_solution *solution, const tac_swept_result *result, double *hessian)
{
    const silhouette_contact *contact = &solution->between;
    const vec3 n = vec3_scale(result->slope, result->normal);
    /* The derivatives of the scaled support points by n, which is the contact's normal over the width. */
    const double scale = result->alpha * contact->width;
    const mat3 bends[2] = {mat3_scale(scale, contact->curvatures[0]), mat3_scale(scale, contact->curvatures[1])};

    /* With neither an edge nor curvature, many normals serve. Holding this one still gives a valid lower bound. */
    const vec3 across = vec3_unit(vec3_cross(result->normal, solution->sweep));
    const double stiffness = vec3_dot(across, mat3_apply(mat3_add(bends[0], bends[1]), across));
    const bool is_curved = stiffness * result->slope * result->slope > 1e-14;
    const vec3 held = contact->edge_side >= 0 ? contact->edge : is_curved ? (vec3){0, 0, 0} : across;

    double F_p[UNKNOWNS * COLUMNS], dw_dp[UNKNOWNS * COLUMNS];
    factored_conditions conditions;
    differentiate_conditions(solution, result->time, n, bends, F_p, hessian);
    if (!factor_conditions(solution, bends, held, &conditions))
        return;
    dense_copy(UNKNOWNS * COLUMNS, F_p, dw_dp);
    implicit_forward(&(implicit_system){UNKNOWNS, &conditions, solve_conditions, solve_conditions}, COLUMNS, dw_dp);
    implicit_stationary_second_order(UNKNOWNS, COLUMNS, dw_dp, F_p, hessian);
}

/* The sweep moves b's position, by the time times as much. */
static void write_hessian_at_end(const swept_solution *solution, double time, double *hessian)
{
    double still[SWEEP * SWEEP];
    tac_proximity_result result;
    write_result(&solution->end_pair, &solution->end, &result);
    tac_proximity_write_derivatives(&solution->end_pair, &solution->end, &result,
                                    &(tac_proximity_derivatives){.hessian = still});
    for (int i = 0; i < SWEEP; i++) {
        dense_copy(SWEEP, still + i * SWEEP, hessian + i * COLUMNS);
        vec3_store(hessian + i * COLUMNS + SWEEP, vec3_scale(time, vec3_load(still + i * SWEEP + POSITION_B)));
    }
    dense_copy(3 * COLUMNS, hessian + POSITION_B * COLUMNS, hessian + SWEEP * COLUMNS);
    dense_scale(3 * COLUMNS, time, hessian + SWEEP * COLUMNS);
}

tac_status tac_swept_differentiate(const tac_shape *a, const tac_pose *pose_a, const tac_shape *b,
                                   const tac_pose *pose_b, tac_vec3 sweep, const tac_proximity_options *options,
                                   tac_swept_cache *cache, tac_swept_result *result,
                                   const tac_swept_derivatives *derivatives)
{
    swept_solution solution;
    TAC_TRY(require_swept(a, pose_a, b, pose_b, sweep, &options, &solution));
    TAC_REQUIRE_POINTER(result);
    TAC_REQUIRE_POINTER(derivatives);
    const tac_status status = tac_swept_solve(options, cache, &solution, result);
    if (status == TAC_INVALID_ARGUMENT)
        return status;

    if (solution.place == SWEPT_SMOOTHED) {
        const tac_proximity_derivatives wanted = {.gradient = derivatives->gradient, .hessian = derivatives->hessian};
        tac_barrier_differentiate(&solution.centre, &wanted);
        return status;
    }
    if (derivatives->gradient)
        write_gradient(&solution, result, derivatives->gradient);
    if (derivatives->hessian && solution.place == SWEPT_BETWEEN)
        write_hessian_between(&solution, result, derivatives->hessian);
    else if (derivatives->hessian)
        write_hessian_at_end(&solution, result->time, derivatives->hessian);
    return status;
}
