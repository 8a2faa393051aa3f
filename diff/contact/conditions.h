/*
 * The conditions that a contact solves, and their first derivatives. For sites x_a and x_b and the normal n:
 *
 *     touching   x_a - x_b - depth n = 0, and each slide is square to n.   Unknowns: n's turn (2), slides (2), depth.
 *     corner     x_a - x_b - depth n = 0, with n given by the former.      Unknowns: slides (2), depth.
 */
#ifndef TACTUS_DIFF_CONTACT_CONDITIONS_H
#define TACTUS_DIFF_CONTACT_CONDITIONS_H

#include "diff/contact/site.h"
#include "diff/implicit.h"

#include <tactus/manifold.h>

enum {
    COLUMNS = 12,
    TOUCHING_UNKNOWNS = 5,
    CORNER_UNKNOWNS = 3,
    FIRST_SLIDE = 2,
    TOUCHING_DEPTH = 4,
    CORNER_DEPTH = 2
};

/* The derivative of a vector by both poses. */
typedef struct rates {
    double row[3][COLUMNS];
} rates;

typedef struct touching {
    solid solids[2];
    vec3 origins[2];
    site sites[2];
    vec3 normal;
    double depth, size;
    vec3 turns[2]; /* The normal's change for a unit of each unknown. They are 1 / size long, to balance the system. */
    double factor[TOUCHING_UNKNOWNS * TOUCHING_UNKNOWNS];
    int pivots[TOUCHING_UNKNOWNS];
    double dw_dp[TOUCHING_UNKNOWNS][COLUMNS];
    rates normal_rates;
} touching;

typedef struct patch_corner {
    site sites[2];
    double depth;
    mat3 inverse; /* Of F_w. */
    rates dw_dp;
} patch_corner;

TAC_INLINE void add_mapped(mat3 map, const rates *from, rates *restrict to)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < COLUMNS; j++)
            to->row[i][j] +=
                map.row[i].x * from->row[0][j] + map.row[i].y * from->row[1][j] + map.row[i].z * from->row[2][j];
}

TAC_INLINE void add_along(vec3 direction, const double *amounts, rates *restrict to)
{
    for (int i = 0; i < 3; i++)
        dense_add_scaled(COLUMNS, vec3_at(direction, i), amounts, to->row[i]);
}

/* The rates of the translation and the rotation vector of each body: rows of the identity. */
static const rates body_rates[2][2] = {{{{{[0] = 1}, {[1] = 1}, {[2] = 1}}}, {{{[3] = 1}, {[4] = 1}, {[5] = 1}}}},
                                       {{{{[6] = 1}, {[7] = 1}, {[8] = 1}}}, {{{[9] = 1}, {[10] = 1}, {[11] = 1}}}}};

/* How the witness of body k moves if it does not slide and the normal does not turn. */
TAC_INLINE void carry_site(const touching *t, const site *at, int k, rates *moved)
{
    mat3 by_turn = mat3_skew(vec3_negate(at->lever));
    if (at->rolls)
        by_turn = mat3_add(by_turn, mat3_multiply(at->roll, mat3_skew(vec3_scale(t->solids[k].sign, t->normal))));
    *moved = body_rates[k][0];
    add_mapped(by_turn, &body_rates[k][1], moved);
}

TAC_INLINE void roll_site(const touching *t, const site *at, int k, rates *moved)
{
    if (at->rolls)
        add_mapped(mat3_scale(t->solids[k].sign, at->roll), &t->normal_rates, moved);
}

/* The slides of a come first among the unknowns, then those of b. */
TAC_INLINE void slide_sites(const site sites[2], const double *slide_rates, rates moved[2])
{
    for (int k = 0; k < 2; k++)
        for (int j = 0; j < sites[k].slide_count; j++, slide_rates += COLUMNS)
            add_along(sites[k].slides[j], slide_rates, &moved[k]);
}

/* The derivative of x_a - x_b - depth n by n, along a turn. */
TAC_INLINE vec3 gap_by_turn(const site sites[2], double depth, vec3 turn)
{
    vec3 change = vec3_scale(-depth, turn);
    for (int k = 0; k < 2; k++)
        if (sites[k].rolls)
            change = vec3_add(change, mat3_apply(sites[k].roll, turn));
    return change;
}

TAC_INLINE void solve_touching(const void *factor, int count, double *b)
{
    const touching *t = factor;
    lu_solve(TOUCHING_UNKNOWNS, t->factor, t->pivots, count, b);
}

TAC_INLINE void solve_touching_transposed(const void *factor, int count, double *b)
{
    const touching *t = factor;
    lu_solve_transposed(TOUCHING_UNKNOWNS, t->factor, t->pivots, count, b);
}

TAC_INLINE implicit_system touching_system(const touching *t)
{
    return (implicit_system){TOUCHING_UNKNOWNS, t, solve_touching, solve_touching_transposed};
}

/* A tie makes F_w singular. A `ridge` then resists turning and sliding, which leaves the depth's gradient as it is. */
TAC_INLINE bool factor_touching(touching *t, double ridge)
{
    double(*F_w)[TOUCHING_UNKNOWNS] = (double(*)[TOUCHING_UNKNOWNS])t->factor;
    vec3 columns[TOUCHING_UNKNOWNS] = {[TOUCHING_DEPTH] = vec3_negate(t->normal)};
    dense_zero(2 * TOUCHING_UNKNOWNS, F_w[3]);
    for (int i = 0; i < 2; i++) {
        columns[i] = gap_by_turn(t->sites, t->depth - ridge * (t->size + 2 * fabs(t->depth)), t->turns[i]);
        F_w[3 + i][FIRST_SLIDE + i] = -1;
    }
    for (int k = 0, slide = 0; k < 2; k++)
        for (int j = 0; j < t->sites[k].slide_count; j++, slide++) {
            const vec3 direction = vec3_scale(t->solids[k].sign, t->sites[k].slides[j]);
            columns[FIRST_SLIDE + slide] = direction;
            F_w[3 + slide][0] = t->size * vec3_dot(direction, t->turns[0]);
            F_w[3 + slide][1] = t->size * vec3_dot(direction, t->turns[1]);
            F_w[3 + slide][FIRST_SLIDE + slide] = -ridge;
        }
    for (int j = 0; j < TOUCHING_UNKNOWNS; j++) {
        F_w[0][j] = columns[j].x;
        F_w[1][j] = columns[j].y;
        F_w[2][j] = columns[j].z;
    }
    return lu_factor(TOUCHING_UNKNOWNS, t->factor, t->pivots, 1e-12);
}

TAC_INLINE void locate_touching(const tac_pair *pair, const tac_distance_result *result, touching *t)
{
    place_solid(pair->a, &pair->pose_a, 1, &t->solids[0]);
    place_solid(pair->b, &pair->pose_b, -1, &t->solids[1]);
    t->origins[0] = pair->pose_a.position;
    t->origins[1] = pair->pose_b.position;
    t->normal = result->normal;
    t->depth = -result->distance;
    t->size = smaller(pair->a->outer_radius, pair->b->outer_radius);
    vec3_tangents(t->normal, &t->turns[0], &t->turns[1]);
    for (int i = 0; i < 2; i++)
        t->turns[i] = vec3_scale(1 / t->size, t->turns[i]);

    /* Where a cap lies flat on a face or a line, one face gives the normal and the other witness stays put. */
    tac_feature features[2] = {result->feature_a, result->feature_b};
    if (feature_dimension(features[0]) + feature_dimension(features[1]) > 2) {
        const bool b_is_larger = pair->b->outer_radius > pair->a->outer_radius;
        features[features[0].kind == features[1].kind ? !b_is_larger : features[0].kind == TAC_FEATURE_FACE].kind =
            TAC_FEATURE_VERTEX;
    }
    const vec3 points[2] = {result->point_a, result->point_b};
    for (int k = 0; k < 2; k++)
        locate_site(&t->solids[k], vec3_sub(points[k], t->origins[k]), t->normal, features[k], features[1 - k], false,
                    &t->sites[k]);
}

/* Finds how the unknowns, the normal and the two witnesses move. */
TAC_INLINE void follow_touching(touching *t, rates moved[2])
{
    /* The ridge makes the system quasi-definite, so the second attempt cannot fail. */
    for (int ridge = 0; !factor_touching(t, ridge) && ridge == 0;)
        ridge = 1;

    double(*F_p)[COLUMNS] = t->dw_dp;
    dense_zero(2 * COLUMNS, F_p[3]);
    for (int k = 0, slide = 0; k < 2; k++) {
        carry_site(t, &t->sites[k], k, &moved[k]);
        for (int j = 0; j < t->sites[k].slide_count; j++, slide++)
            vec3_store(&F_p[3 + slide][6 * k + 3],
                       vec3_scale(t->solids[k].sign * t->size, vec3_cross(t->sites[k].slides[j], t->normal)));
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < COLUMNS; j++)
            F_p[i][j] = moved[0].row[i][j] - moved[1].row[i][j];
    const implicit_system system = touching_system(t);
    implicit_forward(&system, COLUMNS, F_p[0]);

    t->normal_rates = (rates){0};
    for (int i = 0; i < 2; i++)
        add_along(t->turns[i], t->dw_dp[i], &t->normal_rates);
    for (int k = 0; k < 2; k++)
        roll_site(t, &t->sites[k], k, &moved[k]);
    slide_sites(t->sites, t->dw_dp[FIRST_SLIDE], moved);
}

TAC_INLINE void apply_to_columns(mat3 map, int count, double *b)
{
    for (int j = 0; j < count; j++) {
        const vec3 x = mat3_apply(map, (vec3){b[j], b[count + j], b[2 * count + j]});
        b[j] = x.x;
        b[count + j] = x.y;
        b[2 * count + j] = x.z;
    }
}

TAC_INLINE void solve_corner(const void *inverse, int count, double *b)
{
    apply_to_columns(*(const mat3 *)inverse, count, b);
}

TAC_INLINE void solve_corner_transposed(const void *inverse, int count, double *b)
{
    apply_to_columns(mat3_transpose(*(const mat3 *)inverse), count, b);
}

TAC_INLINE implicit_system corner_system(const patch_corner *c)
{
    return (implicit_system){CORNER_UNKNOWNS, &c->inverse, solve_corner, solve_corner_transposed};
}

TAC_INLINE void locate_corner(const touching *t, const tac_manifold_point *point, patch_corner *c)
{
    const tac_feature features[2] = {point->feature_a, point->feature_b};
    const vec3 points[2] = {point->point_a, point->point_b};
    vec3 slides[2] = {{0}};
    for (int k = 0, slide = 0; k < 2; k++) {
        locate_site(&t->solids[k], vec3_sub(points[k], t->origins[k]), t->normal, features[k], features[1 - k], true,
                    &c->sites[k]);
        for (int j = 0; j < c->sites[k].slide_count; j++)
            slides[slide++] = vec3_scale(t->solids[k].sign, c->sites[k].slides[j]);
    }
    c->depth = point->depth;
    const mat3 cofactors = {
        {vec3_cross(t->normal, slides[1]), vec3_cross(slides[0], t->normal), vec3_cross(slides[0], slides[1])}};
    const double determinant = vec3_dot(slides[0], cofactors.row[0]);
    c->inverse = mat3_scale(1 / copysign(larger(fabs(determinant), 1e-14), determinant), cofactors);
}

/* Finds how the unknowns and the two points of a corner move, once follow_touching() has found how the normal does. */
TAC_INLINE void follow_corner(const touching *t, patch_corner *c, rates moved[2])
{
    for (int k = 0; k < 2; k++) {
        carry_site(t, &c->sites[k], k, &moved[k]);
        roll_site(t, &c->sites[k], k, &moved[k]);
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < COLUMNS; j++)
            c->dw_dp.row[i][j] = moved[0].row[i][j] - moved[1].row[i][j] - c->depth * t->normal_rates.row[i][j];
    const implicit_system system = corner_system(c);
    implicit_forward(&system, COLUMNS, &c->dw_dp.row[0][0]);
    slide_sites(c->sites, &c->dw_dp.row[0][0], moved);
}

/* The Hessian (12 x 12) of `weight` times the depth of a corner, or of the closest points if `c` is NULL. */
void tac_depth_hessian(const touching *t, const patch_corner *c, double weight, double *hessian);

#endif
