#include "lib/bodies/links.h"

static tac_pose placement_in_parent_link(const tac_model *model, const tac_body *body)
{
    if (body->parent == TAC_WORLD || model->bodies[body->parent].description.joint.kind != TAC_JOINT_FIXED)
        return body->joint.placement;
    return tac_pose_compose(model->bodies[body->parent].in_link, body->joint.placement);
}

/* A link's first body starts it afresh, and the others are welded on in order. */
static void weld(tac_model *model, int index)
{
    model_body *body = &model->bodies[index];
    model_link *link = &model->links[body->link];
    const tac_pose placement = placement_in_parent_link(model, &body->description);
    if (link->body == index) {
        const vec3 axis = body->description.joint.axis;
        body->in_link = tac_pose_at(0, 0, 0);
        link->placement = placement;
        link->axis = axis;
        link->half_turned = quaternion_multiply(placement.attitude, (quaternion){0, axis.x, axis.y, axis.z});
        link->welded = (rigid_mass){0};
    } else {
        body->in_link = placement;
    }
    link->last_body = index;
    const tac_body *part = &body->description;
    rigid_mass_add(&link->welded, (rigid_mass){part->mass, part->centre_of_mass, symmetric3_from(part->inertia)},
                   &body->in_link);
}

static void describe_coordinates(tac_model *model, const model_link *link)
{
    const tac_joint *joint = &model->bodies[link->body].description.joint;
    model_coordinate *coordinates = &model->coordinates[link->velocity];
    if (link->kind != TAC_JOINT_FREE) {
        *coordinates = (model_coordinate){link->body,     link->position,  joint->lower,        joint->upper,
                                          joint->damping, joint->friction, joint->rotor_inertia};
        return;
    }
    for (int k = 0; k < 6; k++)
        coordinates[k] = (model_coordinate){.body = link->body, .position = -1, .lower = -INFINITY, .upper = INFINITY};
}

static void append_coordinates(tac_model *model, model_link *link)
{
    link->position = model->position_count;
    link->velocity = model->velocity_count;
    model->position_count += joint_position_count(link->kind);
    model->velocity_count += joint_velocity_count(link->kind);
    describe_coordinates(model, link);
}

static void share_coordinate(tac_model *model, model_link *link)
{
    const tac_joint *joint = &model->bodies[link->body].description.joint;
    link->position = model->links[link->leader].position;
    link->velocity = model->links[link->leader].velocity;
    model_coordinate *coordinate = &model->coordinates[link->velocity];
    coordinate->damping += link->ratio * link->ratio * joint->damping;
    coordinate->friction += fabs(link->ratio) * joint->friction;
    coordinate->rotor_inertia += link->ratio * link->ratio * joint->rotor_inertia;
}

static void number_coordinates(tac_model *model)
{
    model->position_count = model->velocity_count = 0;
    for (int l = 1; l < model->link_count; l++)
        if (model->links[l].leader == l)
            append_coordinates(model, &model->links[l]);
    for (int l = 1; l < model->link_count; l++)
        if (model->links[l].leader != l)
            share_coordinate(model, &model->links[l]);
}

static void note_fault(tac_model *model, int body)
{
    if (model->faulty_body < 0 && model->bodies[body].inertia_fault && model->bodies[body].link != WORLD_LINK)
        model->faulty_body = body;
}

static void find_fault_from(tac_model *model, int first)
{
    model->faulty_body = -1;
    for (int b = first; b < model->body_count && model->faulty_body < 0; b++)
        note_fault(model, b);
}

void tac_links_set_fault(tac_model *model, int body, const char *fault)
{
    model->bodies[body].inertia_fault = fault;
    if (body <= model->faulty_body)
        find_fault_from(model, body);
    note_fault(model, body);
}

void tac_links_add_body(tac_model *model)
{
    const int index = model->body_count - 1;
    model_body *body = &model->bodies[index];
    const tac_joint_kind kind = body->description.joint.kind;
    body->link = link_of_body(model, body->description.parent);
    if (kind != TAC_JOINT_FIXED) {
        const int link = model->link_count++;
        model->links[link] =
            (model_link){.body = index, .parent = body->link, .kind = kind, .leader = link, .ratio = 1};
        body->link = link;
        append_coordinates(model, &model->links[link]);
    }
    weld(model, index);
    note_fault(model, index);
}

void tac_links_update_body(tac_model *model, int body, bool moved)
{
    const int l = model->bodies[body].link;
    const model_link *link = &model->links[l];
    if (moved && link->body != body) {
        for (int b = 0; b < model->body_count; b++)
            weld(model, b);
    } else if (l != WORLD_LINK) {
        const int last = link->last_body;
        for (int b = link->body; b <= last; b++)
            if (model->bodies[b].link == l)
                weld(model, b);
    }
    if (model->mimic_count > 0)
        number_coordinates(model);
    else if (l != WORLD_LINK)
        describe_coordinates(model, link);
    if (model->faulty_body == body)
        find_fault_from(model, body);
}

void tac_links_add_mimic(tac_model *model, int follower, int leader, double ratio, double offset)
{
    for (int l = 1; l < model->link_count; l++) {
        model_link *link = &model->links[l];
        if (link->leader != follower)
            continue;
        link->leader = leader;
        link->offset += link->ratio * offset;
        link->ratio *= ratio;
    }
    model->mimic_count++;
    number_coordinates(model);
}
