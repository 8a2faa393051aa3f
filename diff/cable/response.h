/*
 * How a solved path answers to a change of one parameter, be it of a pose or of a surface.
 *
 * The caller writes into the motions what the change does to the arcs' ends while their natural variations are
 * held. That is F_p in sparse form. The implicit engine gives the variations that keep the path smooth.
 */
#ifndef TACTUS_DIFF_CABLE_RESPONSE_H
#define TACTUS_DIFF_CABLE_RESPONSE_H

#include "solvers/cable/path.h"

typedef struct cable_response {
    const tac_cable *cable;
    const cable_path *path;
    const tac_surface_options *options;
    link_motion *motions; /* (link_count) */
    double *step;         /* Workspace. */
} cable_response;

/* It borrows the state's workspace, and lasts until the state's next use. */
cable_response tac_cable_begin_response(tac_cable_state *state);

void tac_cable_clear_motions(const cable_response *response);

/* Sets a link's motion to a translation, and a rotation about a pivot from which its element's origin is at `arm`. */
void tac_cable_move_link(const cable_response *response, int link, vec3 translation, vec3 rotation, vec3 arm);

/* Replaces changes of the path errors, in `step`, by the variations that undo them, and adds those to the motions. */
void tac_cable_respond_to_errors(const cable_response *response);

/* Turns the held motions into those of the path that stays smooth. */
void tac_cable_respond(const cable_response *response);

/* All of the above, for one tangent coordinate of the cable's bodies. */
void tac_cable_respond_to_pose(const cable_response *response, int coordinate);

/*
 * Writes the resulting change of the gradient by the poses into a column whose entries are `stride` apart. The origin
 * of the body in `slot`, which is the pivot of its torques, has moved by `translation`.
 */
void tac_cable_vary_gradient(const cable_response *response, int slot, vec3 translation, double *column, size_t stride);

#endif
