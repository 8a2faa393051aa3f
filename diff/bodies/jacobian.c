/* Derivatives of body Jacobians by q. A column turns with the columns of earlier groups, and with no others. */
#include <string.h>

#include "diff/bodies/derivatives.h"
#include "lib/status.h"

static screw column_motion(const jacobian_column *column)
{
    return (screw){column->angular, column->linear};
}

void tac_columns_differentiate_velocity(const jacobian_column *columns, int count, const double *v, screw *rates)
{
    screw beyond = {0}, so_far = {0};
    for (int k = count - 1; k >= 0; k--) {
        if (k + 1 < count && columns[k + 1].group != columns[k].group)
            beyond = so_far;
        rates[k] = screw_cross_motion(column_motion(&columns[k]), beyond);
        so_far = screw_add(so_far, screw_scale(v[columns[k].column], column_motion(&columns[k])));
    }
}

void tac_columns_add_force_derivative(const jacobian_column *columns, int count, vec3 force, double *matrix, int stride)
{
    for (int k = 0; k < count; k++) {
        const screw pull = {vec3_cross(force, columns[k].linear), vec3_cross(force, columns[k].angular)};
        for (int j = k + 1; j < count; j++)
            if (columns[j].group != columns[k].group)
                matrix[(ptrdiff_t)columns[j].column * stride + columns[k].column] +=
                    screw_dot(column_motion(&columns[j]), pull);
    }
}

tac_status tac_posture_differentiate_jacobian(tac_posture *posture, tac_body_point point, double *derivative)
{
    TAC_TRY(tac_posture_check_point(posture, point));
    TAC_REQUIRE_POINTER(derivative);
    const size_t n = (size_t)posture->model->velocity_count;
    memset(derivative, 0, 6 * n * n * sizeof *derivative);
    const jacobian_column *columns = posture->columns;
    const int count = tac_posture_point_columns(posture, point, posture->columns);
    for (int j = 0; j < count; j++) {
        for (int k = 0; k < count; k++) {
            double *entry = derivative + (size_t)columns[j].velocity * n + columns[k].velocity;
            if (k < j && columns[k].group != columns[j].group)
                add_pose_rate(vec3_cross(columns[k].angular, columns[j].linear),
                              vec3_cross(columns[k].angular, columns[j].angular), entry, n * n);
            else
                add_pose_rate(vec3_cross(columns[j].angular, columns[k].linear), (vec3){0}, entry, n * n);
        }
    }
    return TAC_OK;
}
