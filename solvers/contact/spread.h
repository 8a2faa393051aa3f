/* Chooses four corners that span a patch. Single precision is ample for that, and eight corners fit in a vector. */
#ifndef TACTUS_SOLVERS_CONTACT_SPREAD_H
#define TACTUS_SOLVERS_CONTACT_SPREAD_H

#include "solvers/contact/clip.h"

#include <string.h>

enum { CROWD_ROW = 8, CROWD_CAPACITY = PATCH_CAPACITY + CROWD_ROW, PLACE_MASK = (1 << 14) - 1 };

typedef struct crowd {
    float x[CROWD_CAPACITY], y[CROWD_CAPACITY];
    int32_t is_deepest[CROWD_CAPACITY];
} crowd;

/*
 * A score's leading bits, and below them the corner's place, so that the greatest rank names the winner. Scores within
 * about 0.2% go by place, which stops equals from taking turns. The factor moves round numbers off the steps.
 */
TAC_INLINE int32_t rank_of(float score, int place)
{
    const float skewed = 1.3179F * score;
    int32_t bits;
    memcpy(&bits, &skewed, sizeof bits);
    return (bits | PLACE_MASK) - place;
}

TAC_INLINE int place_of(int32_t rank)
{
    return PLACE_MASK - (rank & PLACE_MASK);
}

TAC_INLINE int32_t higher_rank(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

TAC_INLINE int32_t farthest_from(const crowd *c, int rows, float x, float y, bool deepest_only)
{
    int32_t best = 0;
    for (int i = 0; i < rows * CROWD_ROW; i++) {
        const int32_t rank = rank_of((c->x[i] - x) * (c->x[i] - x) + (c->y[i] - y) * (c->y[i] - y), i);
        best = higher_rank(deepest_only ? rank * c->is_deepest[i] : rank, best);
    }
    return best;
}

/* Twice the area of the triangle p q r, positive if it is anticlockwise. */
TAC_INLINE float twice_area(const crowd *c, int p, int q, int r)
{
    return (c->x[q] - c->x[p]) * (c->y[r] - c->y[p]) - (c->y[q] - c->y[p]) * (c->x[r] - c->x[p]);
}

/* Ranks by the area that a corner adds to a triangle. With r = p the triangle is a segment. */
static int32_t adds_most(const crowd *c, int rows, int p, int q, int r)
{
    const bool is_clockwise = twice_area(c, p, q, r) < 0;
    const int first = is_clockwise ? q : p, second = is_clockwise ? p : q;
    int32_t best = 0;
    for (int i = 0; i < rows * CROWD_ROW; i++) {
        const int32_t ranks[3] = {rank_of(twice_area(c, second, first, i), i), rank_of(twice_area(c, r, second, i), i),
                                  rank_of(twice_area(c, first, r, i), i)};
        best = higher_rank(higher_rank(ranks[0], ranks[1]), higher_rank(ranks[2], best));
    }
    return best;
}

/*
 * Keeps the deepest, the farthest from it, and twice the one that adds most area. The farthest is then chosen again by
 * area, since the two tips of a narrow patch span only half of it. Returns how many are `spacing` clear of the rest.
 */
TAC_INLINE int choose_spread(crowd *c, int count, float spacing, int chosen[4])
{
    const int rows = (count + CROWD_ROW - 1) / CROWD_ROW;
    for (int i = count; i < rows * CROWD_ROW; i++) {
        c->x[i] = c->x[0];
        c->y[i] = c->y[0];
        c->is_deepest[i] = 0;
    }
    /* Of several that are equally deep, the farthest from any corner is an outer one. */
    const int p = chosen[0] = place_of(farthest_from(c, rows, c->x[0], c->y[0], true));
    const int32_t length = farthest_from(c, rows, c->x[p], c->y[p], false);
    if (length <= rank_of(spacing * spacing, 0))
        return 1;
    const int q = chosen[1] = place_of(length);

    const int32_t least = rank_of(spacing * (fabsf(c->x[q] - c->x[p]) + fabsf(c->y[q] - c->y[p])), 0);
    const int32_t third = adds_most(c, rows, p, q, p);
    if (third <= least)
        return 2;
    chosen[2] = place_of(third);
    const int32_t fourth = adds_most(c, rows, p, q, chosen[2]);
    if (fourth <= least)
        return 3;
    chosen[3] = place_of(fourth);
    const int32_t again = adds_most(c, rows, p, chosen[2], chosen[3]);
    chosen[1] = again > least ? place_of(again) : q;
    return 4;
}

#endif
