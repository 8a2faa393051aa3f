/* Simbody's CableSpan on one of our cables, whose element i must sit at the origin of body i. */
#ifndef TACTUS_BENCH_PEERS_SIMBODY_H
#define TACTUS_BENCH_PEERS_SIMBODY_H

#include <tactus/cable.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum simbody_algorithm {
    SIMBODY_MINIMUM_LENGTH,
    SIMBODY_SCHOLZ_2015,
    SIMBODY_NO_CABLE /* The bodies alone, whose time is to be subtracted. */
} simbody_algorithm;

typedef struct simbody_route_element {
    bool is_obstacle;
    tac_surface_kind kind;
    double parameters[3];
    tac_vec3 hint;
} simbody_route_element;

typedef struct simbody_cable simbody_cable;

/* NULL if Simbody refuses the route. */
simbody_cable *simbody_create(const simbody_route_element *route, int count, simbody_algorithm algorithm,
                              double path_tolerance, double geodesic_tolerance);
void simbody_destroy(simbody_cable *cable);

/* Moves the bodies and returns the length, or NaN if Simbody throws. */
double simbody_solve(simbody_cable *cable, const tac_pose *poses);

/* Of the last solve. Simbody stops silently at its iteration limit. */
double simbody_path_error(const simbody_cable *cable);

#ifdef __cplusplus
}
#endif

#endif
