/* A cable that weaves over all six kinds of surface and through a via point, and its outputs as functions to check. */
#ifndef TACTUS_SUPPORT_SAMPLE_CABLE_H
#define TACTUS_SUPPORT_SAMPLE_CABLE_H

#include "support/random.h"
#include "support/sample_surfaces.h"

#include <tactus/cable.h>
#include <tactus/check.h>

enum {
    SAMPLE_ELEMENTS = SURFACE_KINDS + 3, /* An end, the kinds in order, the via point and an end. */
    SAMPLE_BODIES = 3,
    SAMPLE_COORDINATES = 6 * SAMPLE_BODIES,
    SAMPLE_VARIABLES = 48 /* Most design variables of an element. */
};

typedef struct sample_cable {
    tac_surface *surfaces[SAMPLE_ELEMENTS];
    tac_cable *cable;
    tac_cable_state *state;
    tac_pose poses[SAMPLE_BODIES];
    tac_cable_options options;

    int element; /* Whose design variables are varied, about this offset. */
    tac_pose offset;
} sample_cable;

/* The bodies and the world take turns to carry the elements. The cable is solved. */
static inline tac_status make_sample_cable(random_stream *random, sample_cable *sample)
{
    *sample = (sample_cable){.options = tac_cable_options_for_accuracy(1e-12)};
    for (int body = 0; body < SAMPLE_BODIES; body++) {
        sample->poses[body] = random_pose(random, 0.5);
        sample->poses[body].position.x += 5;
    }
    tac_cable_element elements[SAMPLE_ELEMENTS];
    for (int i = 0; i < SAMPLE_ELEMENTS; i++) {
        const int kind = i - 1, body = i % (SAMPLE_BODIES + 1) - 1;
        const double size = 0.5, press = 0.1;
        tac_pose place = tac_pose_at(1.4 * i, 0, 0);
        place = tac_pose_moved(place, random_vec3(random, 0.01), (tac_vec3){M_PI * (i % 2), 0, 0});
        place = tac_pose_moved(place, (tac_vec3){0, 0, 0}, random_vec3(random, 0.04));
        elements[i] = tac_cable_point(body, (tac_vec3){0, 0, 0});
        if (kind >= 0 && kind < SURFACE_KINDS) {
            const tac_status status = make_sample_surface(kind, size, &sample->surfaces[i]);
            if (status != TAC_OK)
                return status;
            place =
                tac_pose_compose(tac_pose_compose(place, tac_pose_at(0, 0, press - size)), sample_offset(kind, size));
            elements[i] = tac_cable_obstacle(sample->surfaces[i], body, NULL, sample_hint(kind, size));
        }
        elements[i].offset = body < 0 ? place : tac_pose_compose(tac_pose_inverse(sample->poses[body]), place);
    }
    tac_status status = tac_cable_create(elements, SAMPLE_ELEMENTS, &sample->cable);
    if (status == TAC_OK)
        status = tac_cable_state_create(sample->cable, &sample->state);
    if (status == TAC_OK)
        status = tac_cable_solve(sample->cable, sample->poses, SAMPLE_BODIES, &sample->options, sample->state, NULL);
    return status;
}

static inline void destroy_sample_cable(sample_cable *sample)
{
    tac_cable_state_destroy(sample->state);
    tac_cable_destroy(sample->cable);
    for (int i = 0; i < SAMPLE_ELEMENTS; i++)
        tac_surface_destroy(sample->surfaces[i]);
}

/* Chooses the element to vary, and returns how many variables it has. Their present values go into `values`. */
static inline int choose_sample_element(sample_cable *sample, int element, double values[SAMPLE_VARIABLES])
{
    const int count = tac_surface_parameter_count(sample->surfaces[element]);
    sample->element = element;
    sample->offset = tac_cable_elements(sample->cable)[element].offset;
    for (int i = 0; i < 6; i++)
        values[i] = 0;
    if (count > 0 && tac_surface_parameters(sample->surfaces[element], values + 6, count) != TAC_OK)
        return 0;
    return 6 + count;
}

/* Solves at other poses, or with other values of the chosen element's variables. Either may be NULL. */
static inline tac_status sample_length(void *context, const tac_pose *poses, const double *values, double *length)
{
    sample_cable *sample = context;
    tac_status status = TAC_OK;
    if (values && sample->element > 0) {
        tac_surface *surface = sample->surfaces[sample->element];
        const tac_pose offset = tac_pose_moved(sample->offset, (tac_vec3){values[0], values[1], values[2]},
                                               (tac_vec3){values[3], values[4], values[5]});
        status = tac_cable_set_offset(sample->cable, sample->element, &offset);
        if (status == TAC_OK && surface)
            status = tac_surface_set_parameters(surface, values + 6, tac_surface_parameter_count(surface));
        poses = NULL;
    }
    tac_cable_result result = {0};
    if (status == TAC_OK)
        status = tac_cable_solve(sample->cable, poses ? poses : sample->poses, SAMPLE_BODIES, &sample->options,
                                 sample->state, &result);
    *length = result.length;
    return status;
}

static inline tac_status sample_gradient(void *context, const tac_pose *poses, const double *values, double *gradient)
{
    const sample_cable *sample = context;
    double length;
    const tac_status status = sample_length(context, poses, values, &length);
    return status == TAC_OK ? tac_cable_differentiate(sample->state, &(tac_cable_derivatives){.gradient = gradient})
                            : status;
}

static inline tac_status sample_points(void *context, const tac_pose *poses, const double *values, double *points)
{
    const sample_cable *sample = context;
    double length;
    tac_status status = sample_length(context, poses, values, &length);
    for (int i = 0; i < SAMPLE_ELEMENTS && status == TAC_OK; i++) {
        tac_cable_contact contact = {0};
        status = tac_cable_contact_at(sample->state, i, &contact);
        const tac_vec3 ends[] = {contact.first.point, contact.last.point};
        for (int end = 0; end < 2; end++) {
            *points++ = ends[end].x;
            *points++ = ends[end].y;
            *points++ = ends[end].z;
        }
    }
    return status;
}

/* A shape beside one straight part. Its pose follows those of the bodies. */
typedef struct sample_clearance {
    sample_cable *sample;
    int element;
    const tac_shape *shape;
    tac_pose poses[SAMPLE_BODIES + 1];
} sample_clearance;

static inline sample_clearance clearance_beside(sample_cable *sample, int element, const tac_shape *shape,
                                                random_stream *random)
{
    sample_clearance query = {.sample = sample, .element = element, .shape = shape};
    for (int body = 0; body < SAMPLE_BODIES; body++)
        query.poses[body] = sample->poses[body];
    query.poses[SAMPLE_BODIES] = (tac_pose){{1.4 * element + 0.7, 0.4, 0.2}, random_attitude(random)};
    return query;
}

static inline tac_status measure_clearance(const sample_clearance *query, const tac_pose *poses, double *alpha,
                                           const tac_cable_clearance_derivatives *derivatives)
{
    tac_swept_result result = {0};
    tac_status status = sample_length(query->sample, poses, NULL, alpha);
    if (status == TAC_OK)
        status = tac_cable_clearance(query->sample->state, query->element, 0.02, query->shape, &poses[SAMPLE_BODIES],
                                     NULL, NULL, &result, derivatives);
    *alpha = result.alpha;
    return status;
}

static inline tac_status sample_alpha(void *query, const tac_pose *poses, const double *values, double *alpha)
{
    (void)values;
    return measure_clearance(query, poses, alpha, NULL);
}

static inline tac_status sample_alpha_gradient(void *query, const tac_pose *poses, const double *values,
                                               double *gradient)
{
    (void)values;
    double alpha;
    return measure_clearance(query, poses, &alpha, &(tac_cable_clearance_derivatives){.gradient = gradient});
}

typedef tac_status sample_output(void *context, const tac_pose *poses, const double *values, double *outputs);

static inline tac_check_function sample_by_poses(sample_cable *sample, sample_output *output, int output_count)
{
    return (tac_check_function){output, sample, sample->poses, SAMPLE_BODIES, NULL, 0, output_count};
}

static inline tac_check_function sample_by_values(sample_cable *sample, const double *values, int value_count,
                                                  sample_output *output, int output_count)
{
    return (tac_check_function){output, sample, NULL, 0, values, value_count, output_count};
}

#endif
