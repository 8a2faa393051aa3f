/* Shapes from JSON. They live until release_scratch(). */
#ifndef TACTUS_BENCH_SUPPORT_JSON_SHAPE_H
#define TACTUS_BENCH_SUPPORT_JSON_SHAPE_H

#include "bench/support/json.h"

#include <tactus/shape.h>

/* {"type": a kind's name, and its constructor's arguments by name}. */
tac_status read_shape(const json_t *object, tac_shape **shape);

/* A pose with a "shape" and, optionally, that shape's "offset". */
tac_status read_body(const json_t *object, tac_shape **shape, tac_pose *pose);

#endif
