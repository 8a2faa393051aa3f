/* A padded polygon. Its edges are found as the sides of a prism, by the code that finds a polytope's faces. */
#include "lib/shapes/faceted.h"

static int next_edge(const tac_polygon *polygon, int edge)
{
    return edge + 1 < polygon->count ? edge + 1 : 0;
}

static int previous_edge(const tac_polygon *polygon, int edge)
{
    return edge > 0 ? edge - 1 : polygon->count - 1;
}

/* Gives the prism the polygon's own size, so that tolerances suit it. */
static void fit_prism(tac_loops *prism)
{
    double half_height = 0;
    for (int v = 0; v < prism->vertex_count; v++)
        half_height =
            larger(hypot(prism->vertices[v].x - prism->vertices[0].x, prism->vertices[v].y - prism->vertices[0].y),
                   half_height);
    for (int v = 0; v < prism->vertex_count; v++)
        prism->vertices[v].z *= half_height;
    for (int f = 0; f < prism->face_count; f++)
        if (prism->planes[f].normal.z != 0)
            prism->planes[f].offset = half_height;
}

static void read_top_face(tac_polygon *polygon, const tac_linked_loops *linked, vec3 centre)
{
    const tac_loops *prism = &linked->loops;
    int top = 0;
    while (prism->planes[top].normal.z <= 0)
        top++;
    polygon->count = prism->start[top + 1] - prism->start[top];
    double total = 0;
    for (int i = 0; i < polygon->count; i++) {
        const int corner = prism->start[top] + i;
        const tac_plane *side = &prism->planes[face_across(linked, corner)];
        const vec3 from = corner_point(prism, corner);
        polygon->vertices[i] = (vec3){from.x - centre.x, from.y - centre.y, 0};
        polygon->normals[i] = side->normal;
        polygon->offsets[i] = side->offset - vec3_dot(side->normal, centre);
        polygon->rows[i] = vec3_scale(1 / polygon->offsets[i], side->normal);
        polygon->lengths[i] = vec3_norm(vec3_sub(corner_point(prism, next_corner(linked, corner)), from));
        polygon->sources[i] = side->source;
        total += polygon->multipliers[i] = larger(polygon->lengths[i] * polygon->offsets[i], DBL_MIN);
    }
    for (int i = 0; i < polygon->count; i++)
        polygon->multipliers[i] /= total;
}

static tac_status build(tac_shape *shape, const double *parameters)
{
    tac_shape_store *store = shape->store;
    const int rows = store->row_count - 2;
    const double radius = parameters[3 * rows];
    TAC_TRY(require_size(radius, "the polygon's radius"));
    TAC_TRY(tac_faceted_set_rows(shape, parameters, 2, rows));
    tac_half_spaces_set(&store->spaces, rows, (vec3){0, 0, 1}, 1);
    tac_half_spaces_set(&store->spaces, rows + 1, (vec3){0, 0, -1}, 1);
    TAC_TRY(tac_half_spaces_intersect(&store->spaces, "the polygon", &store->surface));
    fit_prism(&store->surface);
    double thickness;
    TAC_TRY(tac_faceted_settle(shape, "the polygon", &thickness));

    shape->centre.z = 0;
    shape->polygon = store->polygon;
    read_top_face(&shape->polygon, &store->linked, shape->centre);
    shape->radius = shape->padding = shape->inner_radius = shape->outer_radius = radius;
    for (int i = 0; i < shape->polygon.count; i++)
        shape->outer_radius = larger(radius + vec3_norm(shape->polygon.vertices[i]), shape->outer_radius);
    shape->conic = (tac_conic_form){
        .extra_count = 2,
        .orthant_count = shape->polygon.count,
        .cone_size = 4,
        .cone = {{.alpha = radius}, {.y.x = 1, .extra = {-1, 0}}, {.y.y = 1, .extra = {0, -1}}, {.y.z = 1}}};
    return TAC_OK;
}

/* Adds a piece, given its volume and its first and second moments about the point `at`. */
static void add_piece(shape_moments *sum, vec3 at, double volume, vec3 first, mat3 second)
{
    const vec3 moved = vec3_add_scaled(first, volume, at);
    sum->volume += volume;
    sum->first = vec3_add(sum->first, moved);
    sum->second = mat3_add(mat3_add(sum->second, second), mat3_add(mat3_outer(at, moved), mat3_outer(first, at)));
}

/* The second moment with these values along a unit vector of the plane, across it, and along z. */
static mat3 principal(vec3 u, double along, double across, double up)
{
    return mat3_add(mat3_outer(vec3_scale(along - across, u), u), mat3_diagonal((vec3){across, across, up}));
}

/* Each edge brings a triangular slab, a half cylinder, and the wedge of a ball at its first vertex. */
static shape_moments moments(const tac_shape *shape)
{
    const tac_polygon *p = &shape->polygon;
    const double r = shape->radius, r2 = r * r;
    shape_moments sum = {0};
    for (int i = 0; i < p->count; i++) {
        const vec3 a = p->vertices[i], b = p->vertices[next_edge(p, i)], both = vec3_add(a, b), n = p->normals[i];
        const double length = p->lengths[i], slab = r * length * p->offsets[i], tube = M_PI / 2 * r2 * length;
        const mat3 squares = mat3_add(mat3_add(mat3_outer(a, a), mat3_outer(b, b)), mat3_outer(both, both));
        add_piece(&sum, (vec3){0, 0, 0}, slab, vec3_scale(slab / 3, both),
                  mat3_add(mat3_scale(slab / 12, squares), mat3_diagonal((vec3){0, 0, slab * r2 / 3})));
        add_piece(&sum, vec3_scale(0.5, both), tube, vec3_scale(2 * r * r2 * length / 3, n),
                  principal(n, tube * r2 / 4, tube * length * length / 12, tube * r2 / 4));

        const vec3 before = p->normals[previous_edge(p, i)];
        const double angle = atan2(vec3_cross(before, n).z, vec3_dot(before, n)), heading = atan2(n.y, n.x) - angle / 2;
        const vec3 middle = {cos(heading), sin(heading), 0};
        const double unit = 2 * r * r2 * r2 / 15;
        add_piece(&sum, a, 2 * r * r2 * angle / 3, vec3_scale(M_PI / 4 * r2 * r2 * sin(angle / 2), middle),
                  principal(middle, unit * (angle + sin(angle)), unit * (angle - sin(angle)), unit * angle));
    }
    return sum;
}

static void add_support_gradient(const tac_shape *shape, vec3 n, vec3 y, double weight, double *gradient)
{
    const tac_polygon *p = &shape->polygon;
    const int after = farthest_by_scan(p->vertices, p->count, n), edges[2] = {previous_edge(p, after), after};
    const vec3 core = vec3_sub(y, ball_support(shape->radius, n));
    for (int k = 0; k < 2; k++) {
        const vec3 other = p->normals[edges[1 - k]];
        const double share = weight * vec3_cross(n, other).z / vec3_cross(p->normals[edges[k]], other).z;
        tac_faceted_add_plane_gradient(shape, 2, p->sources[edges[k]], share, vec3_scale(share, core), gradient);
    }
    gradient[shape->parameter_count - 1] += weight * vec3_norm(n);
}

static void add_row_gradient(const tac_shape *shape, int index, const tac_conic_row *by_row, double *gradient)
{
    const tac_polygon *p = &shape->polygon;
    if (index == p->count)
        gradient[shape->parameter_count - 1] += by_row->alpha;
    if (index >= p->count)
        return;
    const vec3 lever = {by_row->extra[0] / p->offsets[index], by_row->extra[1] / p->offsets[index], 0};
    tac_faceted_add_plane_gradient(shape, 2, p->sources[index], vec3_dot(lever, p->rows[index]), lever, gradient);
}

/* The outline of the padded polygon at a latitude of its padding. Returns its number of points. */
static int sink_outline(const tac_shape *shape, double latitude, triangle_sink *sink)
{
    const tac_polygon *p = &shape->polygon;
    const int first = sink->vertex_count;
    for (int i = 0; i < p->count; i++) {
        const vec3 before = p->normals[previous_edge(p, i)], n = p->normals[i];
        const double turn = atan2(vec3_cross(before, n).z, vec3_dot(before, n));
        const int steps = 1 + (int)(turn * MESH_SEGMENTS / (2 * M_PI));
        for (int k = 0; k <= steps; k++) {
            const double heading = atan2(before.y, before.x) + turn * k / steps;
            const vec3 outward = {cos(latitude) * cos(heading), cos(latitude) * sin(heading), sin(latitude)};
            sink_vertex(sink, vec3_add_scaled(p->vertices[i], shape->radius, outward));
        }
    }
    return sink->vertex_count - first;
}

static void triangulate(const tac_shape *shape, triangle_sink *sink)
{
    for (int k = -MESH_QUARTER; k <= MESH_QUARTER; k++) {
        const int first = sink->vertex_count, count = sink_outline(shape, M_PI / 2 * k / MESH_QUARTER, sink);
        if (k > -MESH_QUARTER)
            tac_sink_band(sink, first - count, first, count);
    }
    for (int side = -1; side <= 1; side += 2) {
        tac_sink_fan(sink, sink->vertex_count, shape->polygon.count, side < 0);
        for (int i = 0; i < shape->polygon.count; i++)
            sink_vertex(sink, vec3_add_scaled(shape->polygon.vertices[i], side * shape->radius, vec3_axis(2)));
    }
}

const shape_kind tac_polygon_kind = {"polygon",         build,      moments, add_support_gradient, add_row_gradient,
                                     padding_curvature, triangulate};

tac_status tac_shape_polygon(const double *A, const double *b, int row_count, double radius, tac_shape **shape)
{
    return tac_faceted_from_rows(TAC_SHAPE_POLYGON, A, b, row_count, &radius, shape);
}
