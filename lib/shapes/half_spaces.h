/* The intersection of half-spaces, in memory reserved beforehand. */
#ifndef TACTUS_LIB_SHAPES_HALF_SPACES_H
#define TACTUS_LIB_SHAPES_HALF_SPACES_H

#include "lib/shapes/loops.h"

#include <tactus/base.h>

typedef struct tac_half_spaces {
    int count;
    struct tac_half_space *planes;
    struct tac_meeting *meetings;
    int *outside; /* The meetings that the current plane cuts off. */
    int *created; /* And those that it makes. */
    int used, first_free;
} tac_half_spaces;

/* The most that `count` half-spaces can produce. */
tac_loop_counts tac_half_spaces_capacity(int count);

void tac_half_spaces_reserve(tac_half_spaces *spaces, int count, memory_pool *pool);

/* Sets half-space `index` to normal . y <= offset. The numbers are finite; the normal may have any length, or none. */
void tac_half_spaces_set(tac_half_spaces *spaces, int index, vec3 normal, double offset);

/*
 * Writes the surface of the intersection, with its faces in the order of their half-spaces. Exactly three faces meet at
 * each vertex, so edges and faces may have no size. Fails, calling it `name`, if the set is empty or unbounded.
 */
tac_status tac_half_spaces_intersect(tac_half_spaces *spaces, const char *name, tac_loops *loops);

#endif
