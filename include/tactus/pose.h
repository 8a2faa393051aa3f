/**
 * @file
 * Vectors, attitudes and poses, and the coordinates in which derivatives by a pose are given.
 *
 * Every topic gives pose derivatives in tangent coordinates, six for each pose: a world translation, then a world
 * rotation vector w about the body's origin, which turns the attitude R into exp(w) R.
 *
 * The functions that return a value cannot fail: what is not finite stays so, and the first query given it refuses it.
 */
#ifndef TACTUS_POSE_H
#define TACTUS_POSE_H

#include <tactus/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A point or a vector. */
typedef struct tac_vec3 {
    double x; /**< First component. */
    double y; /**< Second component. */
    double z; /**< Third component. */
} tac_vec3;

/** An attitude, which turns body vectors into world vectors. It may have any length but zero. */
typedef struct tac_quaternion {
    double w; /**< Scalar part. */
    double x; /**< First component of the vector part. */
    double y; /**< Second component of the vector part. */
    double z; /**< Third component of the vector part. */
} tac_quaternion;

/** Where a body is: the map from its frame to the world's. */
typedef struct tac_pose {
    tac_vec3 position;       /**< Of the body's origin, in metres. */
    tac_quaternion attitude; /**< Normalised where it is used. */
} tac_pose;

/** Special indices of bodies. */
enum { TAC_WORLD = -1 /**< Stands for the world where a body's index is expected. */ };

/** The pose at a position, with the identity attitude. */
TAC_API tac_pose tac_pose_at(double x, double y, double z);

/** The pose of a frame that has the pose @p inner in a frame whose pose is @p outer. */
TAC_API tac_pose tac_pose_compose(tac_pose outer, tac_pose inner);

/** The pose of the world in the body's frame. */
TAC_API tac_pose tac_pose_inverse(tac_pose pose);

/** A point of the body's frame, in the world. */
TAC_API tac_vec3 tac_pose_apply(tac_pose pose, tac_vec3 point);

/** The pose after a step in tangent coordinates: a world translation and a world rotation vector. */
TAC_API tac_pose tac_pose_moved(tac_pose pose, tac_vec3 translation, tac_vec3 rotation);

/** The pose a @p fraction of the way from one pose to another, along a straight line and the shortest steady turn. */
TAC_API tac_pose tac_pose_between(tac_pose from, tac_pose to, double fraction);

/** A body vector in world axes. */
TAC_API tac_vec3 tac_quaternion_rotate(tac_quaternion attitude, tac_vec3 vector);

/** The unit quaternion that turns about @p rotation by its length in radians. */
TAC_API tac_quaternion tac_quaternion_from_rotation_vector(tac_vec3 rotation);

/** The rotation vector of an attitude, at most pi long. */
TAC_API tac_vec3 tac_quaternion_to_rotation_vector(tac_quaternion attitude);

/** The unit quaternion of modified Rodrigues parameters (MRP). Those longer than 1 give a negative w. */
TAC_API tac_quaternion tac_quaternion_from_mrp(tac_vec3 mrp);

/**
 * The modified Rodrigues parameters, xyz / (1 + w) of the normalised attitude. The quaternion's sign chooses between
 * the two sets, so this undoes tac_quaternion_from_mrp(). A full turn, w = -1, gives zero.
 */
TAC_API tac_vec3 tac_quaternion_to_mrp(tac_quaternion attitude);

/**
 * The unit quaternion of a rotation matrix (3 x 3), with w >= 0.
 * @retval TAC_INVALID_ARGUMENT The matrix mirrors, or is not orthonormal to 1e-6.
 */
TAC_API tac_status tac_quaternion_from_matrix(const double matrix[9], tac_quaternion *attitude);

/**
 * The rotation matrix (3 x 3) of an attitude.
 * @retval TAC_INVALID_ARGUMENT The quaternion is zero or not finite.
 */
TAC_API tac_status tac_quaternion_to_matrix(tac_quaternion attitude, double matrix[9]);

/** Coordinates for a pose: its position, then its attitude in one of these forms. */
typedef enum tac_chart {
    TAC_CHART_TANGENT = 0,    /**< A world rotation vector from the present attitude: 6 numbers a pose. */
    TAC_CHART_QUATERNION = 1, /**< The quaternion as given, before it is normalised: 7 numbers a pose. */
    TAC_CHART_MRP = 2         /**< tac_quaternion_to_mrp() of the attitude: 6 numbers a pose. */
} tac_chart;

/** Limits of the chart conversions. */
enum { TAC_MAX_CHART_POSES = 4096, /**< Poses in one call. */ TAC_MAX_CHART_ROWS = 1 << 24 /**< Rows in one call. */ };

/** The number of coordinates of one pose in a chart; 0 if there is no such chart. */
TAC_API int tac_chart_size(tac_chart chart);

/**
 * Converts a Jacobian, or a gradient as its one row, from tangent coordinates to a chart. Allocates nothing.
 * @param chart The coordinates wanted.
 * @param poses,pose_count The poses at which the derivative was taken, in the order of its columns.
 * @param jacobian,rows (rows x 6 pose_count)
 * @param[out] converted (rows x size pose_count), with size from tac_chart_size(). Must not overlap @p jacobian.
 */
TAC_API tac_status tac_chart_jacobian(tac_chart chart, const tac_pose *poses, int pose_count, const double *jacobian,
                                      int rows, double *converted);

/**
 * Converts a Hessian from tangent coordinates to a chart. Allocates nothing.
 * @param chart The coordinates wanted.
 * @param poses,pose_count The poses at which the derivative was taken, in the order of its columns.
 * @param gradient (6 pose_count) In tangent coordinates. The chart's curvature acts on it.
 * @param hessian (6 pose_count x 6 pose_count)
 * @param[out] converted (size pose_count x size pose_count). Must not overlap @p hessian.
 */
TAC_API tac_status tac_chart_hessian(tac_chart chart, const tac_pose *poses, int pose_count, const double *gradient,
                                     const double *hessian, double *converted);

#ifdef __cplusplus
}
#endif

#endif
