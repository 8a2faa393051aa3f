/* Derivatives of distances and manifolds that are solved already, for callers inside the library. They cannot fail. */
#ifndef TACTUS_DIFF_CONTACT_DERIVATIVES_H
#define TACTUS_DIFF_CONTACT_DERIVATIVES_H

#include <tactus/manifold.h>

void tac_differentiate_distance(const tac_pair *pair, const tac_distance_result *result,
                                const tac_distance_derivatives *derivatives);

void tac_differentiate_manifold(const tac_pair *pair, const tac_manifold_result *result,
                                const tac_manifold_derivatives *derivatives);

#endif
