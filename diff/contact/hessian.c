/* The Hessian of a depth: the curvature of the conditions, weighted by their adjoints, for the implicit engine. */
#include "diff/contact/conditions.h"

/* The variables are the unknowns of touching, then those of the corner, then the poses. */
enum { UNKNOWNS = TOUCHING_UNKNOWNS + CORNER_UNKNOWNS, VARIABLES = UNKNOWNS + COLUMNS };

typedef struct curvature {
    double entry[VARIABLES][VARIABLES];
} curvature;

/* Adds the Hessian of value z_i z_j. */
static inline void add_product(curvature *L, int i, int j, double value)
{
    L->entry[i][j] += value;
    L->entry[j][i] += value;
}

/* What a unit of one variable does to a site, to first order. */
typedef struct effect {
    int variable;
    vec3 spin, turn; /* Of the body, and of the normal. */
    int slide;       /* Which slide it is, or -1. */
} effect;

/* The weights on one site: force . x + sum(grip_j m . dx/du_j). */
typedef struct load {
    vec3 force;
    double grips[2];
} load;

static int list_effects(const touching *t, const site *at, int k, int first_slide, effect effects[7])
{
    int count = 0;
    for (int i = 0; i < 3; i++)
        effects[count++] = (effect){.variable = UNKNOWNS + 6 * k + 3 + i, .spin = vec3_axis(i), .slide = -1};
    for (int i = 0; i < 2; i++)
        effects[count++] = (effect){.variable = i, .turn = t->turns[i], .slide = -1};
    for (int j = 0; j < at->slide_count; j++)
        effects[count++] = (effect){.variable = first_slide + j, .slide = j};
    return count;
}

/*
 * Adds the second-order terms of a load. The body sees the normal m = sign exp(-spin) n, whose own second-order change
 * is weighted by `pull`, and the world sees the point exp(spin) x(u, m).
 */
static void add_site(const touching *t, const site *at, int k, int first_slide, const load *on, curvature *L)
{
    const double sign = t->solids[k].sign;
    const mat3 roll = at->rolls ? at->roll : (mat3){0};
    const vec3 lean = at->rolls ? at->lean : (vec3){0}, rolled_force = mat3_apply(roll, on->force);
    vec3 pull = rolled_force;
    for (int j = 0; j < at->slide_count; j++)
        pull = vec3_add_scaled(pull, on->grips[j], at->slides[j]);
    pull = vec3_scale(sign, pull);
    const mat3 spin_curvature = mat3_add(rotation_curvature(on->force, at->lever), rotation_curvature(pull, t->normal));
    const double roll_weight = 0.5 * (on->grips[0] * at->taper - vec3_dot(on->force, lean));

    effect effects[7];
    vec3 seen[7];
    const int count = list_effects(t, at, k, first_slide, effects);
    for (int i = 0; i < count; i++)
        seen[i] = vec3_scale(sign, vec3_sub(effects[i].turn, vec3_cross(effects[i].spin, t->normal)));
    for (int j = 0; j < count; j++) {
        const effect *e = &effects[j];
        const vec3 rolled = mat3_apply(roll, seen[j]), shift = e->slide >= 0 ? at->slides[e->slide] : rolled;
        const vec3 by_spin = vec3_add_scaled(vec3_add(vec3_cross(shift, on->force), vec3_cross(pull, e->turn)), 0.5,
                                             mat3_apply(spin_curvature, e->spin));
        const vec3 by_seen = vec3_add_scaled(vec3_scale(roll_weight, rolled),
                                             (e->slide == 0 ? at->taper : 0) - vec3_dot(lean, seen[j]), rolled_force);
        const vec3 by_turn = vec3_scale(-0.5 * vec3_dot(pull, t->normal), e->turn);
        for (int i = 0; i < count; i++)
            add_product(L, effects[i].variable, e->variable,
                        vec3_dot(effects[i].spin, by_spin) + vec3_dot(seen[i], by_seen) +
                            vec3_dot(effects[i].turn, by_turn));
    }
    if (at->slide_count > 0) {
        const int last = first_slide + at->slide_count - 1;
        add_product(L, last, last, 0.5 * vec3_dot(on->force, at->bend));
    }
}

/* Adds the curvature of -adjoint . F for one set of conditions, whose unknowns end with two slides and the depth. */
static void add_conditions(const touching *t, const site sites[2], double depth, int first_slide,
                           const double adjoint[TOUCHING_UNKNOWNS], curvature *L)
{
    const vec3 force = vec3_negate(vec3_load(adjoint));
    for (int k = 0, slide = 0; k < 2; slide += sites[k++].slide_count) {
        load on = {vec3_scale(t->solids[k].sign, force), {0, 0}};
        for (int j = 0; j < sites[k].slide_count; j++)
            on.grips[j] = -adjoint[3 + slide + j];
        add_site(t, &sites[k], k, first_slide + slide, &on, L);
    }
    for (int i = 0; i < 2; i++) {
        add_product(L, first_slide + 2, i, -vec3_dot(force, t->turns[i]));
        add_product(L, i, i, 0.5 * depth * vec3_dot(force, t->normal));
    }
}

TAC_INLINE void contract(int unknowns, const curvature *L, const double *dw_dp, double *hessian)
{
    double L_ww[UNKNOWNS * UNKNOWNS], L_wp[UNKNOWNS * COLUMNS];
    for (int i = 0; i < unknowns; i++) {
        dense_copy(unknowns, L->entry[i], &L_ww[i * unknowns]);
        dense_copy(COLUMNS, &L->entry[i][UNKNOWNS], &L_wp[i * COLUMNS]);
    }
    for (int i = 0; i < COLUMNS; i++)
        dense_copy(COLUMNS, &L->entry[UNKNOWNS + i][UNKNOWNS], &hessian[i * COLUMNS]);
    implicit_second_order(unknowns, COLUMNS, dw_dp, L_ww, L_wp, hessian);
}

void tac_depth_hessian(const touching *t, const patch_corner *c, double weight, double *hessian)
{
    curvature L = {0};
    double adjoint[TOUCHING_UNKNOWNS] = {[TOUCHING_DEPTH] = c ? 0 : weight};
    if (c) {
        /* The joint system is block triangular: the corner's adjoint comes first, and loads the normal. */
        double corner_adjoint[TOUCHING_UNKNOWNS] = {[CORNER_DEPTH] = weight};
        const implicit_system system = corner_system(c);
        implicit_adjoint(&system, corner_adjoint);
        add_conditions(t, c->sites, c->depth, TOUCHING_UNKNOWNS, corner_adjoint, &L);
        for (int i = 0; i < 2; i++)
            adjoint[i] = -vec3_dot(vec3_load(corner_adjoint), gap_by_turn(c->sites, c->depth, t->turns[i]));
    }
    const implicit_system system = touching_system(t);
    implicit_adjoint(&system, adjoint);
    add_conditions(t, t->sites, t->depth, FIRST_SLIDE, adjoint, &L);

    double dw_dp[UNKNOWNS][COLUMNS];
    memcpy(dw_dp, t->dw_dp, sizeof t->dw_dp);
    if (c)
        memcpy(dw_dp[TOUCHING_UNKNOWNS], c->dw_dp, sizeof c->dw_dp);
    contract(c ? UNKNOWNS : TOUCHING_UNKNOWNS, &L, (const double *)dw_dp, hessian);
}
