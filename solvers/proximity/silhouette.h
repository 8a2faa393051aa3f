/*
 * The least alpha along an endless straight line. Seen along the line, the shapes are two silhouettes in a plane, and
 * the normal between them has one degree of freedom: n = towards + tilt across. Their combined width h_a(n) + h_b(-n)
 * is a convex function of the tilt, and alpha is the centres' distance in that plane over the least width.
 */
#ifndef TACTUS_SOLVERS_PROXIMITY_SILHOUETTE_H
#define TACTUS_SOLVERS_PROXIMITY_SILHOUETTE_H

#include "solvers/proximity/pair.h"

/* Orthonormal world axes. The first points from a's centre to the line, and the last runs along it. */
typedef struct silhouette_axes {
    vec3 towards, across, along;
} silhouette_axes;

/* Where the silhouettes touch. Everything is in world axes. */
typedef struct silhouette_contact {
    vec3 normal;        /* Not of unit length: its component along `towards` is 1. */
    double width;       /* For that normal. */
    vec3 points[2];     /* On each unscaled surface, from its centre. They differ by nothing along `across`. */
    mat3 curvatures[2]; /* The derivative of each shape's support point by its outward normal. */
    int edge_side;      /* The shape that touches with a straight edge or side, or -1. */
    vec3 edge;          /* Its direction, of any length. */
    int iterations;
    bool unique;
} silhouette_contact;

/* Starts from the normal `guess`, unless that is no use. False if the tolerance is not proven. */
bool tac_silhouette_search(const placed_pair *pair, const silhouette_axes *axes, vec3 guess, double tolerance,
                           silhouette_contact *contact);

#endif
