/* The rows of a robot's kinematics and dynamics, beside Pinocchio. */
#ifndef TACTUS_BENCH_STEP_ROBOT_H
#define TACTUS_BENCH_STEP_ROBOT_H

/* Times a URDF that has a fixed base and no mimic joints; for NULL, the examples' arm. */
void bench_robot(const char *path);

#endif
