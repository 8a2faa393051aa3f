/* Vector arithmetic for programs that see only the public headers. */
#ifndef TACTUS_SUPPORT_VECTORS_H
#define TACTUS_SUPPORT_VECTORS_H

#include <tactus/pose.h>

#include <math.h>

/* a + s b */
static inline tac_vec3 vector_step(tac_vec3 a, double s, tac_vec3 b)
{
    return (tac_vec3){a.x + s * b.x, a.y + s * b.y, a.z + s * b.z};
}

static inline tac_vec3 vector_sum(tac_vec3 a, tac_vec3 b)
{
    return vector_step(a, 1, b);
}

static inline tac_vec3 vector_difference(tac_vec3 a, tac_vec3 b)
{
    return vector_step(a, -1, b);
}

static inline tac_vec3 vector_scaled(double s, tac_vec3 v)
{
    return (tac_vec3){s * v.x, s * v.y, s * v.z};
}

static inline double vector_dot(tac_vec3 a, tac_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline tac_vec3 vector_cross(tac_vec3 a, tac_vec3 b)
{
    return (tac_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vector_length(tac_vec3 v)
{
    return sqrt(vector_dot(v, v));
}

static inline tac_vec3 vector_unit(tac_vec3 v)
{
    return vector_scaled(1 / vector_length(v), v);
}

#endif
