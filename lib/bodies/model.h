/* The inside of a model. Bodies that are welded together move as one link, and the algorithms see only links. */
#ifndef TACTUS_LIB_BODIES_MODEL_H
#define TACTUS_LIB_BODIES_MODEL_H

#include <math.h>

#include <tactus/model.h>

#include "lib/bodies/names.h"
#include "lib/bodies/spatial.h"

/* Link 0 is the world and all that is fixed to it. A link comes after its parent. */
enum { WORLD_LINK = 0 };

typedef struct model_link {
    int body;      /* the one whose joint moves the link, and whose frame it has */
    int last_body; /* none after this is part of it */
    int parent;
    tac_joint_kind kind;
    int position; /* first entry in q: the leader's, for a mimic joint */
    int velocity; /* likewise in v */
    int leader;   /* the link that owns those entries; itself unless it mimics */
    double ratio; /* the joint's position is ratio * q[position] + offset */
    double offset;
    tac_pose placement; /* in the parent link */
    vec3 axis;
    quaternion half_turned; /* the placement's rotation after half a turn about the axis */
    rigid_mass welded;      /* all its bodies */
} model_link;

/* What acts on one entry of v, with the share of the joints that mimic it. Nothing does for a free joint. */
typedef struct model_coordinate {
    int body;
    int position; /* its entry in q; -1 for a free joint */
    double lower, upper;
    double damping, friction, rotor_inertia;
} model_coordinate;

typedef struct collision_rule {
    int other; /* an earlier body, or the world */
    bool enabled;
} collision_rule;

typedef struct model_body {
    tac_body description; /* the axis and the placement are normalised */
    int link;
    tac_pose in_link;
    const char *inertia_fault; /* why its mass properties are impossible, or NULL */
    collision_rule *rules;
    int rule_count;
    size_t rule_capacity;
} model_body;

struct tac_model {
    model_body *bodies;
    model_link *links;
    model_coordinate *coordinates; /* velocity_count */
    tac_geometry *geometries;
    tac_shape **owned_shapes; /* those read from a file */
    int body_count, link_count, position_count, velocity_count, geometry_count, owned_shape_count, mimic_count;
    size_t body_capacity, link_capacity, coordinate_capacity, geometry_capacity, owned_shape_capacity;
    name_table body_names, joint_names;
    memory_pool text; /* all names */
    vec3 gravity;
    int faulty_body; /* the first moving body with an impossible inertia, or -1 */
};

static inline int link_of_body(const tac_model *model, int body)
{
    return body == TAC_WORLD ? WORLD_LINK : model->bodies[body].link;
}

static inline int joint_velocity_count(tac_joint_kind kind)
{
    return kind == TAC_JOINT_FREE ? 6 : kind != TAC_JOINT_FIXED;
}

static inline int joint_position_count(tac_joint_kind kind)
{
    return kind == TAC_JOINT_FREE ? 7 : kind != TAC_JOINT_FIXED;
}

/* A free joint's seven positions, normalised. */
static inline tac_pose free_pose_load(const double *q)
{
    return (tac_pose){vec3_load(q), quaternion_unit(quaternion_of(q[3], vec3_load(q + 4)))};
}

static inline void free_pose_store(double *q, tac_pose pose)
{
    vec3_store(q, pose.position);
    q[3] = pose.attitude.w;
    vec3_store(q + 4, quaternion_vector(pose.attitude));
}

/* False for NaN, and for numbers so large that the products in the equations of motion could overflow. */
static inline bool is_moderate(double x)
{
    return fabs(x) <= 1e30;
}

static inline bool is_moderate_vector(vec3 v)
{
    return is_moderate(v.x) && is_moderate(v.y) && is_moderate(v.z);
}

/* How messages call a body: by its name, or else by its index. */
typedef struct body_label {
    char text[96];
} body_label;

body_label tac_body_label(const char *name, int index);
body_label tac_model_label(const tac_model *model, int body);

/* Why a body's mass properties are impossible, or NULL. */
const char *tac_body_inertia_fault(const tac_body *body);

/* Checks all of a body that is to have this index, except that its mass properties are possible. */
tac_status tac_body_check(const tac_body *body, int index);

/* Refuses a pose that is not finite or has a zero quaternion. The message starts with `owner` and `what`. */
tac_status tac_check_placement(const tac_pose *pose, const char *owner, const char *what);

/* As tac_model_add_body(), but impossible mass properties are only noted, for the dynamics to refuse. */
tac_status tac_model_add_untidy_body(tac_model *model, const tac_body *body, int *index);

/* Makes the model the owner of a shape, which is destroyed at once if that fails. */
tac_status tac_model_adopt_shape(tac_model *model, tac_shape *shape);

/* Each of these refuses a NULL model, and an index out of range. */
tac_status tac_model_check_body_index(const tac_model *model, int body);
tac_status tac_model_check_body_or_world(const tac_model *model, int body);
tac_status tac_model_check_geometry_index(const tac_model *model, int geometry);

/* Refuses a geometry that could not be added to the model. */
tac_status tac_model_check_geometry(const tac_model *model, const tac_geometry *geometry);

/* Whether geometries on two bodies (or TAC_WORLD) are to be tested against each other. */
bool tac_model_bodies_collide(const tac_model *model, int body_a, int body_b);

/* Refuses, naming the body, a q that is NULL, is not finite or has a zero quaternion. */
tac_status tac_model_check_positions(const tac_model *model, const char *name, const double *q);

/* Refuses, naming the body, a vector as long as v that is not finite. NULL passes. */
tac_status tac_model_check_rates(const tac_model *model, const char *name, const double *rates);

/* Refuses, naming the body, a model in which a moving body has an impossible inertia. Constant time. */
tac_status tac_model_check_inertias(const tac_model *model);

/* The error for a mass matrix that is singular at this entry of v; it names the body. */
tac_status tac_model_fail_singular(const tac_model *model, int velocity);

/* tac_model_displace() by scale * v, unchecked. */
void tac_model_advance(const tac_model *model, const double *q, const double *v, double scale, double *moved);

#endif
