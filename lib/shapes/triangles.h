/* Where a shape writes its drawing mesh. With no arrays, a sink only counts. */
#ifndef TACTUS_LIB_SHAPES_TRIANGLES_H
#define TACTUS_LIB_SHAPES_TRIANGLES_H

#include "lib/vec3.h"

/* Segments in a full turn. */
enum { MESH_SEGMENTS = 48, MESH_QUARTER = MESH_SEGMENTS / 4 };

typedef struct triangle_sink {
    vec3 *vertices;
    int *triangles;
    int vertex_count, triangle_count;
} triangle_sink;

static inline void sink_vertex(triangle_sink *sink, vec3 vertex)
{
    if (sink->vertices)
        sink->vertices[sink->vertex_count] = vertex;
    sink->vertex_count++;
}

static inline void sink_triangle(triangle_sink *sink, int a, int b, int c)
{
    if (sink->triangles) {
        int *corners = sink->triangles + 3 * (size_t)sink->triangle_count;
        corners[0] = a;
        corners[1] = b;
        corners[2] = c;
    }
    sink->triangle_count++;
}

/* A convex loop of `count` consecutive vertices. */
void tac_sink_fan(triangle_sink *sink, int first, int count, bool reversed);

/* Joins two loops of `count` consecutive vertices. The second lies ahead, seen from where they run anticlockwise. */
void tac_sink_band(triangle_sink *sink, int first, int second, int count);

/* Revolves a smooth profile about x. Its points are (x, radius, 0), from the -x end round the outside to the +x end. */
void tac_sink_revolved(triangle_sink *sink, const vec3 *profile, int count);

/* A ball drawn out along x to the given half length, which may be 0. */
void tac_sink_capsule(triangle_sink *sink, double radius, double half_length);

#endif
