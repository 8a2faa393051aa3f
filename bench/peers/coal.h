/* Coal's signed distance, at GJK and EPA tolerances of 1e-8 and from its default guess. */
#ifndef TACTUS_BENCH_PEERS_COAL_H
#define TACTUS_BENCH_PEERS_COAL_H

#include <tactus/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct coal_peer coal_peer;

/* Converts the pairs ahead of the timing. They all have the same two shapes, which have no offsets. */
coal_peer *coal_peer_create(const tac_pair *pairs, int count);

void coal_peer_destroy(coal_peer *peer);

/* Answers every pair: the lap of a bench_job, whose context is the peer. */
void coal_peer_lap(void *peer);

/* The answers of the last lap. */
const double *coal_peer_distances(const coal_peer *peer);

#ifdef __cplusplus
}
#endif

#endif
