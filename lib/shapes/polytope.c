#include "lib/shapes/faceted.h"

static tac_status build(tac_shape *shape, const double *parameters)
{
    tac_shape_store *store = shape->store;
    TAC_TRY(tac_faceted_set_rows(shape, parameters, 3, store->row_count));
    TAC_TRY(tac_half_spaces_intersect(&store->spaces, "the polytope", &store->surface));
    return tac_faceted_build(shape, "the polytope");
}

/* Splits n among three faces of the vertex that it picks, fanning out from the first until no share is negative. */
static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    const tac_polyhedron *p = &shape->polyhedron;
    const int vertex = polyhedron_support(p, n, -1), first = p->vertex_start[vertex];
    int best = first + 1;
    vec3 shares = {0, 0, 0};
    double best_least = -INFINITY;
    for (int spoke = first + 1; spoke + 1 < p->vertex_start[vertex + 1]; spoke++) {
        const mat3 normals = {{p->normals[p->spoke_faces[first]], p->normals[p->spoke_faces[spoke]],
                               p->normals[p->spoke_faces[spoke + 1]]}};
        const vec3 found = mat3_apply_transposed(mat3_inverse(normals), n);
        const double least = smaller(smaller(found.x, found.y), found.z);
        if (isfinite(found.x + found.y + found.z) && least > best_least) {
            best = spoke;
            shares = found;
            best_least = least;
        }
    }
    const int spokes[3] = {first, best, best + 1};
    for (int k = 0; k < 3; k++) {
        const double share = weight * vec3_at(shares, k);
        tac_faceted_add_plane_gradient(shape, 3, p->sources[p->spoke_faces[spokes[k]]], share, vec3_scale(share, y),
                                       gradient);
    }
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    const tac_polyhedron *p = &shape->polyhedron;
    const vec3 lever = vec3_scale(1 / p->offsets[index], by_row->y);
    tac_faceted_add_plane_gradient(shape, 3, p->sources[index], vec3_dot(lever, p->rows[index]), lever, gradient);
}

const shape_kind tac_polytope_kind = {"polytope",       build, tac_faceted_moments,    add_support_gradient,
                                      add_row_gradient, NULL,  tac_faceted_triangulate};

tac_status tac_shape_polytope(const double *A, const double *b, int row_count, tac_shape **shape)
{
    return tac_faceted_from_rows(TAC_SHAPE_POLYTOPE, A, b, row_count, NULL, shape);
}
