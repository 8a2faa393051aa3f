/* Writes the derivatives of the closest points and of the corners of a patch. */
#include "diff/contact/conditions.h"
#include "diff/contact/derivatives.h"

TAC_INLINE void write_jacobian(const touching *t, const rates moved[2], double *jacobian)
{
    memcpy(jacobian, moved, 2 * sizeof *moved);
    memcpy(jacobian + 6 * COLUMNS, &t->normal_rates, sizeof t->normal_rates);
}

void TAC_KERNEL(tac_follow_contact)(const tac_pair *pair, const tac_distance_result *closest,
                                    const tac_manifold_point *points, int point_count, double weight,
                                    const tac_manifold_derivatives *derivatives)
{
    touching t;
    rates witnesses[2];
    locate_touching(pair, closest, &t);
    follow_touching(&t, witnesses);

    for (int i = 0; i < point_count; i++) {
        const bool is_corner = !points[i].is_witness;
        patch_corner c;
        rates moved[2];
        if (is_corner) {
            locate_corner(&t, &points[i], &c);
            follow_corner(&t, &c, moved);
        }
        const double *depth_rates = is_corner ? c.dw_dp.row[CORNER_DEPTH] : t.dw_dp[TOUCHING_DEPTH];
        for (int j = 0; j < COLUMNS && derivatives->gradient; j++)
            derivatives->gradient[i * COLUMNS + j] = weight * depth_rates[j];
        if (derivatives->jacobian)
            write_jacobian(&t, is_corner ? moved : witnesses, derivatives->jacobian + i * 9 * COLUMNS);
        if (derivatives->hessian)
            tac_depth_hessian(&t, is_corner ? &c : NULL, weight, derivatives->hessian + i * COLUMNS * COLUMNS);
    }
}
