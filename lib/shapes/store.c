#include "lib/shapes/store.h"

#include "lib/memory.h"

static void lay_out_map(tac_cube_map *map, int count, tac_arena *arena)
{
    map->cells = arena_take(arena, 6 * cube_map_resolution(count) * cube_map_resolution(count), sizeof(int));
}

static void lay_out_polyhedron(tac_polyhedron *p, tac_loop_counts capacity, tac_arena *arena)
{
    int **by_corner[] = {&p->spoke_vertices,  &p->spoke_edges,       &p->spoke_faces,
                         &p->corner_vertices, &p->corner_neighbours, &p->corner_edges};
    for (int i = 0; i < TAC_LENGTH(by_corner); i++)
        *by_corner[i] = arena_take(arena, capacity.corners, sizeof(int));
    p->vertices = arena_take(arena, capacity.vertices, sizeof(vec3));
    p->vertex_start = arena_take(arena, capacity.vertices + 1, sizeof(int));
    p->normals = arena_take(arena, capacity.faces, sizeof(vec3));
    p->offsets = arena_take(arena, capacity.faces, sizeof(double));
    p->rows = arena_take(arena, capacity.faces, sizeof(vec3));
    p->multipliers = arena_take(arena, capacity.faces, sizeof(double));
    p->sources = arena_take(arena, capacity.faces, sizeof(int));
    p->face_start = arena_take(arena, capacity.faces + 1, sizeof(int));
    p->edges = arena_take(arena, capacity.corners / 2, sizeof(tac_edge));
    lay_out_map(&p->vertex_map, capacity.vertices, arena);
    lay_out_map(&p->face_map, capacity.faces, arena);
}

static void lay_out_polygon(tac_polygon *p, int count, tac_arena *arena)
{
    p->vertices = arena_take(arena, count, sizeof(vec3));
    p->normals = arena_take(arena, count, sizeof(vec3));
    p->offsets = arena_take(arena, count, sizeof(double));
    p->rows = arena_take(arena, count, sizeof(vec3));
    p->multipliers = arena_take(arena, count, sizeof(double));
    p->lengths = arena_take(arena, count, sizeof(double));
    p->sources = arena_take(arena, count, sizeof(int));
}

static void lay_out(tac_shape_store *store, tac_arena *arena)
{
    arena_take(arena, 1, sizeof *store);
    if (store->row_count > 0)
        tac_half_spaces_lay_out(&store->spaces, store->row_count, arena);
    if (store->kind == TAC_SHAPE_HULL)
        tac_loops_lay_out(&store->unscaled, store->capacity, arena);
    tac_loops_lay_out(&store->surface, store->capacity, arena);
    tac_linked_loops_lay_out(&store->linked, store->capacity, arena);
    if (store->kind == TAC_SHAPE_POLYGON) {
        lay_out_polygon(&store->polygon, store->row_count, arena);
        return;
    }
    lay_out_polyhedron(&store->polyhedron, store->capacity, arena);
    if (store->kind != TAC_SHAPE_BOX)
        lay_out_polyhedron(&store->merged, store->capacity, arena);
}

tac_shape_store *tac_shape_store_create(tac_shape_kind kind, tac_loop_counts capacity, int row_count)
{
    tac_shape_store plan = {.kind = kind, .capacity = capacity, .row_count = row_count};
    tac_arena arena = {0};
    lay_out(&plan, &arena);
    tac_shape_store *store = tac_allocate(arena.size > SIZE_MAX ? SIZE_MAX : (size_t)arena.size, 1);
    if (store) {
        *store = plan;
        lay_out(store, &(tac_arena){.block = (char *)store});
    }
    return store;
}
