/* Swept proximity as functions of two poses and the sweep, for the finite-difference checker. */
#ifndef TACTUS_SUPPORT_SWEPT_FUNCTIONS_H
#define TACTUS_SUPPORT_SWEPT_FUNCTIONS_H

#include "support/random.h"

#include <tactus/check.h>
#include <tactus/swept.h>

typedef struct swept_subject {
    const tac_shape *a, *b;
    tac_pose poses[2];
    double sweep[3];
    tac_proximity_options options;
    tac_swept_cache cache;
    tac_swept_result result; /* Of the latest evaluation. */
} swept_subject;

/* Random poses, and a sweep that mostly takes b past a. */
static inline swept_subject random_swept_subject(random_stream *random, const tac_shape *a, const tac_shape *b)
{
    const tac_pose pose_a = random_pose(random, 1.5), pose_b = random_pose(random, 1.5);
    const tac_vec3 from = pose_b.position, to = pose_a.position, miss = random_vec3(random, 2);
    /* Differences of the gradient need it to more digits than the default tolerance gives at the ends. */
    tac_proximity_options options = tac_proximity_default_options();
    options.tolerance = 1e-12;
    return (swept_subject){.a = a,
                           .b = b,
                           .poses = {pose_a, pose_b},
                           .sweep = {to.x - from.x + miss.x, to.y - from.y + miss.y, to.z - from.z + miss.z},
                           .options = options};
}

static inline tac_status differentiate_swept(swept_subject *s, const tac_pose *poses, const double *sweep,
                                             tac_swept_derivatives derivatives)
{
    return tac_swept_differentiate(s->a, &poses[0], s->b, &poses[1], (tac_vec3){sweep[0], sweep[1], sweep[2]},
                                   &s->options, &s->cache, &s->result, &derivatives);
}

static inline tac_status evaluate_swept_alpha(void *context, const tac_pose *poses, const double *sweep, double *alpha)
{
    swept_subject *s = context;
    const tac_status status = differentiate_swept(s, poses, sweep, (tac_swept_derivatives){0});
    *alpha = s->result.alpha;
    return status;
}

static inline tac_status evaluate_swept_gradient(void *context, const tac_pose *poses, const double *sweep,
                                                 double *gradient)
{
    return differentiate_swept(context, poses, sweep, (tac_swept_derivatives){.gradient = gradient});
}

static inline tac_check_function swept_alpha_function(swept_subject *s)
{
    return (tac_check_function){evaluate_swept_alpha, s, s->poses, 2, s->sweep, 3, 1};
}

static inline tac_check_function swept_gradient_function(swept_subject *s)
{
    return (tac_check_function){evaluate_swept_gradient, s, s->poses, 2, s->sweep, 3, 15};
}

#endif
