#include "solvers/proximity/facets.h"

int tac_solid_farthest(const tac_polyhedron *solid, vec3 direction)
{
    return polyhedron_support(solid, direction, -1);
}

bool tac_solid_confirms(const tac_polyhedron *solid, vec3 normal, vec3 point, double error)
{
    const int face = polyhedron_tightest_face(solid, point, -1), vertex = tac_solid_farthest(solid, normal);
    return vec3_dot(solid->normals[face], point) - solid->offsets[face] <= error &&
           vec3_dot(vec3_sub(solid->vertices[vertex], point), normal) <= error;
}
