/* The inside of the public SAP solver's workspace. */
#ifndef TACTUS_SOLVERS_STEP_SAP_H
#define TACTUS_SOLVERS_STEP_SAP_H

#include "solvers/step/system.h"

#define DEFAULT_SIGMA 1e-3
#define LIMIT_STIFFNESS 1e12
#define LIMIT_BETA 0.1

struct tac_sap_workspace {
    memory_pool pool;
    int max_size, max_constraints;
    sap_system system;
    int *members;             /* the velocities, block after block */
    double *matrices;         /* the blocks, end to end */
    jacobian_column *columns; /* of all the contacts */
    int *slots;               /* each constraint's row or patch */
    double *velocity, *impulses;
};

/* -1 for an upper limit, whose row pushes the other way, and otherwise 1. */
static inline double constraint_sign(const tac_sap_constraint *constraint)
{
    return constraint->kind == TAC_SAP_UPPER_LIMIT ? -1 : 1;
}

#endif
