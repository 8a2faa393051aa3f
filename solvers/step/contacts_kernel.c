/* From a posture to the patches of its SAP problem. */
#include "lib/shapes/shape.h"
#include "lib/status.h"
#include "solvers/contact/contact.h"
#include "solvers/step/stepper.h"

/* A unit vector askew to the axes, so that stacks, rows and grids all spread along it. */
static const vec3 sweep_direction = {6.0 / 7, 3.0 / 7, 2.0 / 7};

static bool comes_before(const step_bound *a, const step_bound *b)
{
    return a->start < b->start || (a->start == b->start && a->geometry < b->geometry);
}

/* The order changes little in a step, so sorting by insertion takes linear time. */
static void place_geometries(tac_stepper *stepper)
{
    step_bound *bounds = stepper->bounds;
    for (int k = 0; k < stepper->geometry_count; k++) {
        const int g = bounds[k].geometry;
        const tac_geometry *geometry = &stepper->model->geometries[g];
        const tac_pose pose = tac_posture_pose_on_body(stepper->posture, geometry->body, &geometry->offset);
        vec3 centre = pose.position;
        if (!geometry->shape->is_body_frame)
            centre = vec3_add(centre, mat3_apply(quaternion_matrix(pose.attitude), geometry->shape->centre_in_body));
        const double radius = geometry->shape->outer_radius + stepper->options.margin / 2;
        const double middle = vec3_dot(centre, sweep_direction);
        const step_bound bound = {middle - radius, middle + radius, centre, radius, g};
        stepper->geometry_poses[g] = pose;
        int slot = k;
        for (; slot > 0 && comes_before(&bound, &bounds[slot - 1]); slot--)
            bounds[slot] = bounds[slot - 1];
        bounds[slot] = bound;
    }
}

static tac_manifold_cache *cache_of(tac_stepper *stepper, int a, int b)
{
    step_cache *cache = &stepper->caches[((unsigned)a * 0x9E3779B1u + (unsigned)b) & stepper->cache_mask];
    if (cache->a != a || cache->b != b)
        *cache = (step_cache){.a = a, .b = b};
    return &cache->manifold;
}

static void set_columns(tac_stepper *stepper, step_pair *pair, sap_patch *patch)
{
    const tac_posture *posture = stepper->posture;
    const tac_geometry *geometries = stepper->model->geometries;
    jacobian_column *of_a = stepper->columns + 2 * (size_t)posture->greatest_depth * (pair - stepper->pairs);
    const int count_a = tac_posture_columns(posture, geometries[pair->a].body, pair->reference, of_a);
    jacobian_column *of_b = of_a + count_a;
    const int count_b = tac_posture_columns(posture, geometries[pair->b].body, pair->reference, of_b);
    int shared = 0;
    while (shared < count_a && shared < count_b && of_a[shared].group == of_b[shared].group)
        shared++;
    for (int k = shared; k < count_a; k++) {
        of_a[k].linear = vec3_negate(of_a[k].linear);
        of_a[k].angular = vec3_negate(of_a[k].angular);
    }
    for (int k = shared; shared > 0 && k < count_b; k++)
        of_b[k - shared] = of_b[k];
    pair->shared = of_a;
    pair->shared_count = shared;
    pair->columns_of_a = count_a - shared;
    patch->columns = of_a + shared;
    patch->column_count = count_a + count_b - 2 * shared;
}

static void add_patch(tac_stepper *stepper, step_pair *pair)
{
    sap_patch *patch = &stepper->system.patches[stepper->system.patch_count++];
    const tac_manifold_result *manifold = &pair->manifold;
    pair->reference = manifold->points[0].point_a;
    vec3 arms[QUAD_LANES] = {{0, 0, 0}};
    double gaps[QUAD_LANES] = {0};
    for (int k = 0; k < manifold->point_count; k++) {
        const tac_manifold_point *point = &manifold->points[k];
        arms[k] = vec3_add_scaled(vec3_sub(point->point_a, pair->reference), -point->depth / 2, manifold->normal);
        gaps[k] = -point->depth;
    }
    patch->arms = quad3_of(arms);
    patch->normal = manifold->normal;
    patch->point_count = manifold->point_count;
    set_columns(stepper, pair, patch);

    /* The two materials are springs in series. */
    const tac_step_options *options = &stepper->options;
    const tac_material a = stepper->model->geometries[pair->a].material;
    const tac_material b = stepper->model->geometries[pair->b].material;
    const sap_spring spring =
        spring_over_step(a.stiffness * (b.stiffness / (a.stiffness + b.stiffness)),
                         a.dissipation_time + b.dissipation_time, options->beta, options->time_step);
    patch->friction = combined_friction(a.friction, b.friction);
    patch_regularise(patch, (quad){gaps[0], gaps[1], gaps[2], gaps[3]},
                     patch_delassus(patch, stepper->system.inverse_diagonal), spring, options->sigma);
}

static tac_status collide(tac_stepper *stepper, int a, int b)
{
    const tac_model *model = stepper->model;
    const tac_geometry *first = &model->geometries[a], *second = &model->geometries[b];
    if (!tac_model_bodies_collide(model, first->body, second->body))
        return TAC_OK;
    tac_manifold_options options = tac_manifold_default_options();
    options.margin = stepper->options.margin;
    options.single_point = first->single_point || second->single_point;
    step_pair *pair = &stepper->pairs[stepper->system.patch_count];
    if (!TAC_KERNEL(tac_solve_manifold)(first->shape, &stepper->geometry_poses[a], second->shape,
                                        &stepper->geometry_poses[b], &options, cache_of(stepper, a, b),
                                        &pair->manifold))
        return TAC_FAIL(TAC_STALLED, "the contact of %s with %s was not found to tolerance",
                        tac_model_label(model, first->body).text, tac_model_label(model, second->body).text);
    if (pair->manifold.point_count == 0)
        return TAC_OK;
    if (stepper->system.patch_count == stepper->options.max_pairs)
        return TAC_FAIL(TAC_OUT_OF_CAPACITY, "no room for the contact of %s with %s: max_pairs is %d",
                        tac_model_label(model, first->body).text, tac_model_label(model, second->body).text,
                        stepper->options.max_pairs);
    pair->a = a;
    pair->b = b;
    add_patch(stepper, pair);
    return TAC_OK;
}

tac_status TAC_KERNEL(tac_stepper_find_contacts)(tac_stepper *stepper)
{
    stepper->system.patch_count = 0;
    place_geometries(stepper);
    const step_bound *end = stepper->bounds + stepper->geometry_count;
    for (const step_bound *one = stepper->bounds; one < end; one++)
        for (const step_bound *other = one + 1; other < end && other->start <= one->end; other++) {
            const vec3 apart = vec3_sub(other->centre, one->centre);
            const double reach = one->radius + other->radius;
            if (vec3_dot(apart, apart) > reach * reach)
                continue;
            const int a = one->geometry, b = other->geometry;
            TAC_TRY(collide(stepper, a < b ? a : b, a < b ? b : a));
        }
    return TAC_OK;
}
