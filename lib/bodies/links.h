/* Keeps a model's links and coordinates in step with the descriptions of its bodies. */
#ifndef TACTUS_LIB_BODIES_LINKS_H
#define TACTUS_LIB_BODIES_LINKS_H

#include "lib/bodies/model.h"

/* Takes in the model's newest body. There must be room for a link and six coordinates. */
void tac_links_add_body(tac_model *model);

/* Follows a change to a body. `moved` says that its placement is another. */
void tac_links_update_body(tac_model *model, int body, bool moved);

/* Keeps a body out of dynamics, for a reason that outlives the model, until it is reweighed. NULL lets it in. */
void tac_links_set_fault(tac_model *model, int body, const char *fault);

/* Makes a link, and those that follow it, follow a link that owns its coordinate. */
void tac_links_add_mimic(tac_model *model, int follower, int leader, double ratio, double offset);

#endif
