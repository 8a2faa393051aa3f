/* The table of primitives, and a shape's life: making, changing, copying and freeing it. */
#include "lib/dense.h"
#include "lib/memory.h"
#include "lib/rotation.h"
#include "lib/shapes/kinds.h"
#include "lib/shapes/store.h"

static const shape_kind *const kinds[TAC_SHAPE_KIND_COUNT] = {
    [TAC_SHAPE_SPHERE] = &tac_sphere_kind,       [TAC_SHAPE_CAPSULE] = &tac_capsule_kind,
    [TAC_SHAPE_CYLINDER] = &tac_cylinder_kind,   [TAC_SHAPE_CONE] = &tac_cone_kind,
    [TAC_SHAPE_ELLIPSOID] = &tac_ellipsoid_kind, [TAC_SHAPE_BOX] = &tac_box_kind,
    [TAC_SHAPE_POLYTOPE] = &tac_polytope_kind,   [TAC_SHAPE_POLYGON] = &tac_polygon_kind,
    [TAC_SHAPE_HULL] = &tac_hull_kind,
};

const shape_kind *tac_shape_kind_row(const tac_shape *shape)
{
    return kinds[shape->kind];
}

static void place_in_body(tac_shape *shape)
{
    const tac_quaternion q = shape->offset.attitude;
    shape->rotation = quaternion_matrix(q);
    shape->centre_in_body = vec3_add(shape->offset.position, mat3_apply(shape->rotation, shape->centre));
    shape->is_rotated = q.x != 0 || q.y != 0 || q.z != 0;
    const vec3 c = shape->centre_in_body;
    shape->is_body_frame = !shape->is_rotated && c.x == 0 && c.y == 0 && c.z == 0;
}

/* Builds `draft`, and only if that succeeds lets it replace the shape. */
static tac_status rebuild(tac_shape *shape, tac_shape draft, const double *parameters)
{
    TAC_TRY(kinds[draft.kind]->build(&draft, parameters));
    memmove(draft.parameters, parameters, draft.parameter_count * sizeof *parameters);
    const shape_moments moments = kinds[draft.kind]->moments(&draft);
    const mat3 spread = mat3_scale(5 / moments.volume, moments.second);
    draft.spread = mat3_scale(1 / sqrt(mat3_trace(spread) / 3), spread);
    place_in_body(&draft);
    *shape = draft;
    return TAC_OK;
}

static tac_status make(tac_shape draft, const double *parameters, tac_shape **shape)
{
    tac_shape *made = shape ? tac_allocate(1, sizeof *made + draft.parameter_count * sizeof *parameters) : NULL;
    tac_status status =
        shape ? TAC_OUT_OF_MEMORY : TAC_FAIL(TAC_INVALID_ARGUMENT, "the place for the new shape is NULL");
    if (made) {
        draft.parameters = (double *)(made + 1);
        status = rebuild(made, draft, parameters);
    }
    if (status == TAC_OK) {
        *shape = made;
    } else {
        tac_release(draft.store);
        tac_release(made);
    }
    return status;
}

tac_status tac_shape_make(tac_shape_kind kind, const double *parameters, int parameter_count,
                          struct tac_shape_store *store, tac_shape **shape)
{
    return make(
        (tac_shape){.kind = kind, .offset = tac_pose_at(0, 0, 0), .parameter_count = parameter_count, .store = store},
        parameters, shape);
}

tac_status tac_shape_copy(const tac_shape *shape, tac_shape **copy)
{
    TAC_REQUIRE_POINTER(shape);
    tac_shape draft = *shape;
    if (shape->store) {
        draft.store = tac_shape_store_create(shape->kind, shape->store->capacity, shape->store->row_count);
        if (!draft.store)
            return TAC_OUT_OF_MEMORY;
        if (shape->kind == TAC_SHAPE_HULL)
            tac_loops_copy(&shape->store->unscaled, &draft.store->unscaled);
    }
    return make(draft, shape->parameters, copy);
}

void tac_shape_destroy(tac_shape *shape)
{
    if (shape)
        tac_release(shape->store);
    tac_release(shape);
}

tac_shape_kind tac_shape_kind_of(const tac_shape *shape)
{
    return shape ? shape->kind : TAC_SHAPE_SPHERE;
}

const char *tac_shape_kind_name(tac_shape_kind kind)
{
    return (unsigned)kind < TAC_SHAPE_KIND_COUNT ? kinds[kind]->name : "unknown";
}

int tac_shape_parameter_count(const tac_shape *shape)
{
    return shape ? shape->parameter_count : 0;
}

static tac_status require_parameters(const tac_shape *shape, const double *parameters, int count)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_REQUIRE_POINTER(parameters);
    if (count != shape->parameter_count)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "parameter_count is %d, but this %s has %d", count,
                        kinds[shape->kind]->name, shape->parameter_count);
    return TAC_OK;
}

tac_status tac_shape_parameters(const tac_shape *shape, double *parameters, int parameter_count)
{
    TAC_TRY(require_parameters(shape, parameters, parameter_count));
    dense_copy(parameter_count, shape->parameters, parameters);
    return TAC_OK;
}

tac_status tac_shape_set_parameters(tac_shape *shape, const double *parameters, int parameter_count)
{
    TAC_TRY(require_parameters(shape, parameters, parameter_count));
    return rebuild(shape, *shape, parameters);
}

tac_pose tac_shape_offset(const tac_shape *shape)
{
    return shape ? shape->offset : tac_pose_at(0, 0, 0);
}

tac_status tac_shape_set_offset(tac_shape *shape, const tac_pose *offset)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_TRY(require_pose(offset, "offset"));
    shape->offset = (tac_pose){offset->position, quaternion_unit(offset->attitude)};
    place_in_body(shape);
    return TAC_OK;
}

tac_vec3 tac_shape_centre(const tac_shape *shape)
{
    return shape ? shape->centre_in_body : (vec3){0, 0, 0};
}

tac_status tac_shape_set_centre(tac_shape *shape, tac_vec3 centre)
{
    TAC_REQUIRE_POINTER(shape);
    TAC_TRY(require_finite_vec3(centre, "centre"));
    if (!shape->store || shape->kind == TAC_SHAPE_BOX)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the centre of a %s is its origin, and cannot move",
                        kinds[shape->kind]->name);
    tac_shape draft = *shape;
    draft.centre = mat3_apply_transposed(shape->rotation, vec3_sub(centre, shape->offset.position));
    draft.centre_is_given = true;
    if (shape->kind == TAC_SHAPE_POLYGON && fabs(draft.centre.z) > 1e-9 * shape->outer_radius)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the centre is %g off the polygon's plane", draft.centre.z);
    return rebuild(shape, draft, shape->parameters);
}
