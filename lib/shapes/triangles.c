#include "lib/shapes/triangles.h"

void tac_sink_fan(triangle_sink *sink, int first, int count, bool reversed)
{
    for (int i = first + 1; i + 1 < first + count; i++)
        sink_triangle(sink, first, i + reversed, i + !reversed);
}

void tac_sink_band(triangle_sink *sink, int first, int second, int count)
{
    for (int i = 0; i < count; i++) {
        const int next = (i + 1) % count;
        sink_triangle(sink, first + i, first + next, second + next);
        sink_triangle(sink, first + i, second + next, second + i);
    }
}

void tac_sink_revolved(triangle_sink *sink, const vec3 *profile, int count)
{
    for (int k = 0; k < count; k++) {
        const int ring = sink->vertex_count, before = ring - MESH_SEGMENTS;
        for (int i = 0; i < MESH_SEGMENTS; i++) {
            const double angle = 2 * M_PI * i / MESH_SEGMENTS;
            const int next = (i + 1) % MESH_SEGMENTS;
            sink_vertex(sink, (vec3){profile[k].x, profile[k].y * cos(angle), profile[k].y * sin(angle)});
            if (k > 0 && profile[k - 1].y > 0)
                sink_triangle(sink, before + i, before + next, ring + next);
            if (k > 0 && profile[k].y > 0)
                sink_triangle(sink, before + i, ring + next, ring + i);
        }
    }
}

void tac_sink_capsule(triangle_sink *sink, double radius, double half_length)
{
    vec3 profile[2 * MESH_QUARTER + 2];
    const int count = 2 * MESH_QUARTER + 1 + (half_length > 0);
    for (int k = 0; k <= MESH_QUARTER; k++) {
        const double angle = M_PI / 2 * k / MESH_QUARTER, x = half_length + radius * cos(angle);
        profile[k] = (vec3){-x, radius * sin(angle), 0};
        profile[count - 1 - k] = (vec3){x, radius * sin(angle), 0};
    }
    tac_sink_revolved(sink, profile, count);
}
