/* Proximity as functions for the finite-difference checker. */
#ifndef TACTUS_SUPPORT_PROXIMITY_FUNCTIONS_H
#define TACTUS_SUPPORT_PROXIMITY_FUNCTIONS_H

#include <tactus/check.h>
#include <tactus/proximity.h>

typedef struct proximity_subject {
    tac_shape *a, *b;
    tac_pose poses[2];
    tac_proximity_options options;
} proximity_subject;

static inline tac_status evaluate_point_and_alpha(void *context, const tac_pose *poses, const double *values,
                                                  double *outputs)
{
    (void)values;
    const proximity_subject *s = context;
    tac_proximity_result result = {0};
    const tac_status status = tac_proximity(s->a, &poses[0], s->b, &poses[1], &s->options, NULL, &result);
    outputs[0] = result.point.x;
    outputs[1] = result.point.y;
    outputs[2] = result.point.z;
    outputs[3] = result.alpha;
    return status;
}

/* The values are the parameters of b. */
static inline tac_status evaluate_alpha(void *context, const tac_pose *poses, const double *values, double *outputs)
{
    const proximity_subject *s = context;
    double all[4] = {0};
    tac_status status = tac_shape_set_parameters(s->b, values, tac_shape_parameter_count(s->b));
    if (status == TAC_OK)
        status = evaluate_point_and_alpha(context, poses, NULL, all);
    outputs[0] = all[3];
    return status;
}

static inline tac_status evaluate_gradient(void *context, const tac_pose *poses, const double *values, double *outputs)
{
    (void)values;
    const proximity_subject *s = context;
    tac_proximity_result result;
    return tac_proximity_gradient(s->a, &poses[0], s->b, &poses[1], &s->options, NULL, &result, outputs);
}

/* (x, alpha) by the poses. */
static inline tac_check_function point_and_alpha_function(proximity_subject *s)
{
    return (tac_check_function){evaluate_point_and_alpha, s, s->poses, 2, NULL, 0, 4};
}

/* Alpha by the poses and then by b's parameters. Checking it leaves those slightly changed. */
static inline tac_check_function alpha_function(proximity_subject *s, const double *parameters)
{
    return (tac_check_function){evaluate_alpha, s, s->poses, 2, parameters, tac_shape_parameter_count(s->b), 1};
}

/* The gradient by the poses. */
static inline tac_check_function gradient_function(proximity_subject *s)
{
    return (tac_check_function){evaluate_gradient, s, s->poses, 2, NULL, 0, 12};
}

#endif
