/*
 * Conservative advancement. A distance query gives a plane between the shapes. The gap along that fixed normal is the
 * least over pairs of points, each of whose acceleration is bounded, so it lies above a parabola through any two of its
 * values. Time advances as far as that parabola proves, and the safety of the answer rests on support functions alone.
 */
#include "solvers/proximity/methods.h"

#include <tactus/distance.h>
#include <tactus/swept.h>

typedef struct moving_shape {
    const tac_shape *shape;
    tac_pose from;
    vec3 travel, turn; /* From start to end; the turn is a world rotation vector. */
} moving_shape;

/* A fixed normal, and a bound on the second derivative of any point's progress along it. */
typedef struct parting_plane {
    vec3 normal;
    double acceleration;
} parting_plane;

tac_motion_options tac_motion_default_options(void)
{
    return (tac_motion_options){.clearance = 0, .tolerance = 1e-6, .max_iterations = 10000};
}

static moving_shape moving(const tac_shape *shape, const tac_pose *from, const tac_pose *to)
{
    const quaternion start = quaternion_unit(from->attitude);
    const quaternion turn = quaternion_multiply(quaternion_unit(to->attitude), quaternion_conjugate(start));
    return (moving_shape){shape,
                          {from->position, start},
                          vec3_sub(to->position, from->position),
                          tac_quaternion_to_rotation_vector(turn)};
}

static tac_pose pose_at(const moving_shape *body, double time)
{
    return tac_pose_moved(body->from, vec3_scale(time, body->travel), vec3_scale(time, body->turn));
}

static double gap_at(const moving_shape bodies[2], vec3 normal, double time)
{
    placed_shape sides[2];
    for (int k = 0; k < 2; k++) {
        const tac_pose pose = pose_at(&bodies[k], time);
        place_shape(bodies[k].shape, &pose, &sides[k]);
    }
    return vec3_dot(normal, placed_offset(&sides[0], &sides[1])) - placed_width(&sides[0], &sides[1], normal);
}

/* The padding of a sphere, capsule or polygon looks the same from every side, so only its core counts. */
static double turning_radius(const tac_shape *shape)
{
    return larger(shape->outer_radius - shape->padding, 0) + vec3_norm(shape->centre_in_body);
}

static parting_plane plane_along(const moving_shape bodies[2], vec3 normal)
{
    double acceleration = 0;
    for (int k = 0; k < 2; k++)
        acceleration +=
            vec3_norm(vec3_cross(bodies[k].turn, normal)) * vec3_norm(bodies[k].turn) * turning_radius(bodies[k].shape);
    return (parting_plane){normal, acceleration};
}

/* The first root of first + (last - first) t - sag t (1 - t), for first > 0; or 1 if it has none before that. */
static double first_root(double first, double last, double sag)
{
    const double fall = first - last + sag, discriminant = fall * fall - 4 * sag * first;
    if (fall <= 0 || discriminant < 0)
        return 1;
    return smaller(2 * first / (fall + sqrt(discriminant)), 1);
}

/* A later time, up to which the gap along the plane's normal stays above `level`. It is `spare` above it now. */
static double advance(const moving_shape bodies[2], parting_plane plane, double time, double level, double spare)
{
    double proven = time, trial = 1;
    for (int attempt = 0; attempt < 8; attempt++) {
        const double span = trial - time, last = gap_at(bodies, plane.normal, trial) - level;
        const double part = first_root(spare, last, 0.5 * plane.acceleration * span * span);
        proven = larger(part == 1 ? trial : time + part * span, proven);
        if (part > 0.5)
            break;
        /* A shorter span sags less. */
        trial = time + sqrt(part) * span;
    }
    return proven;
}

static tac_status require_motion(const tac_shape *a, const tac_pose *from_a, const tac_pose *to_a, const tac_shape *b,
                                 const tac_pose *from_b, const tac_pose *to_b, const tac_motion_options *options)
{
    TAC_TRY(require_pose(from_a, "from_a"));
    TAC_TRY(require_pose(to_a, "to_a"));
    TAC_TRY(require_pose(from_b, "from_b"));
    TAC_TRY(require_pose(to_b, "to_b"));
    placed_pair pair;
    TAC_TRY(require_pair(a, from_a, b, from_b, &pair));
    TAC_TRY(require_pair(a, to_a, b, to_b, &pair));
    if (!(vec3_norm(vec3_sub(to_a->position, from_a->position)) <= 1e100))
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "to_a must be within 1e100 m of from_a");
    TAC_TRY(require_non_negative(options->clearance, "clearance"));
    TAC_TRY(require_fraction(options->tolerance, "tolerance"));
    return require_count(options->max_iterations, 1, INT32_MAX, "max_iterations");
}

static tac_status follow_motion(const moving_shape bodies[2], const tac_motion_options *options,
                                tac_motion_result *result)
{
    const tac_shape *a = bodies[0].shape, *b = bodies[1].shape;
    const double near = options->tolerance * smaller(a->outer_radius, b->outer_radius);
    const double extent = vec3_norm(bodies[1].from.position) + vec3_norm(bodies[1].travel) + a->outer_radius +
                          b->outer_radius + turning_radius(a) + turning_radius(b);
    const double least_gap = options->clearance + 4 * DBL_EPSILON * extent;
    tac_distance_cache cache = {0};

    while (result->iterations < options->max_iterations) {
        const tac_pose pose_a = pose_at(&bodies[0], result->time), pose_b = pose_at(&bodies[1], result->time);
        tac_distance_result nearest;
        const tac_status status = tac_distance(a, &pose_a, b, &pose_b, NULL, &cache, &nearest);
        /* After a stall the normal still serves, since the gap along it is measured afresh. */
        if (status != TAC_OK && status != TAC_STALLED)
            return status;
        result->iterations++;
        result->distance = smaller(nearest.distance, result->distance);
        if (nearest.distance <= least_gap + near)
            return status;

        const double spare = gap_at(bodies, nearest.normal, result->time) - least_gap;
        const double reserve = 0.5 * smaller(near, spare);
        const double time = spare > 0 ? advance(bodies, plane_along(bodies, nearest.normal), result->time,
                                                least_gap + reserve, spare - reserve)
                                      : result->time;
        if (!(time > result->time))
            return TAC_FAIL(TAC_STALLED, "the motion cannot be followed past time %.17g, at a distance of %g m",
                            result->time, nearest.distance);
        result->time = time;
        result->clear = time == 1;
        if (result->clear)
            return TAC_OK;
    }
    return TAC_FAIL(TAC_ITERATION_LIMIT, "the motion is proven clear only until time %g after max_iterations = %d",
                    result->time, options->max_iterations);
}

tac_status tac_motion_verify(const tac_shape *a, const tac_pose *from_a, const tac_pose *to_a, const tac_shape *b,
                             const tac_pose *from_b, const tac_pose *to_b, const tac_motion_options *options,
                             tac_motion_result *result)
{
    const tac_motion_options settings = options ? *options : tac_motion_default_options();
    TAC_TRY(require_motion(a, from_a, to_a, b, from_b, to_b, &settings));
    TAC_REQUIRE_POINTER(result);

    /* Seen from a's origin, so that a pair far from the world's origin loses no digits. */
    moving_shape bodies[2] = {moving(a, from_a, to_a), moving(b, from_b, to_b)};
    bodies[1].from.position = vec3_sub(from_b->position, from_a->position);
    bodies[1].travel = vec3_sub(vec3_sub(to_b->position, to_a->position), bodies[1].from.position);
    bodies[0].from.position = bodies[0].travel = (vec3){0, 0, 0};

    *result = (tac_motion_result){.distance = INFINITY};
    return follow_motion(bodies, &settings, result);
}
