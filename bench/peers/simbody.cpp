#include "bench/peers/simbody.h"

// Simbody views the diagonal of a matrix as a strided vector, which GCC takes for an overrun.
#pragma GCC diagnostic ignored "-Warray-bounds"
#include <Simbody.h>

#include <memory>
#include <vector>

using namespace SimTK;

struct simbody_cable {
    MultibodySystem system;
    SimbodyMatterSubsystem matter{system};
    CableSubsystem cables{system};
    std::vector<MobilizedBody::Free> bodies;
    std::unique_ptr<CableSpan> span;
    State state;
};

namespace
{

std::shared_ptr<const ContactGeometry> geometry_of(const simbody_route_element &element)
{
    const double *p = element.parameters;
    switch (element.kind) {
    case TAC_SURFACE_SPHERE:
        return std::make_shared<ContactGeometry::Sphere>(p[0]);
    case TAC_SURFACE_CYLINDER:
        return std::make_shared<ContactGeometry::Cylinder>(p[0]);
    case TAC_SURFACE_ELLIPSOID:
        return std::make_shared<ContactGeometry::Ellipsoid>(Vec3(p[0], p[1], p[2]));
    case TAC_SURFACE_TORUS:
        return std::make_shared<ContactGeometry::Torus>(p[0], p[1]);
    default:
        throw std::invalid_argument("no such surface in Simbody");
    }
}

void add_obstacle(CableSpan &span, const MobilizedBody &body, const simbody_route_element &element)
{
    if (!element.is_obstacle)
        throw std::invalid_argument("CableSpan has no via points");
    // Simbody's axis of revolution is z.
    const bool has_axis = element.kind == TAC_SURFACE_CYLINDER || element.kind == TAC_SURFACE_TORUS;
    const Rotation turn = has_axis ? Rotation(Pi / 2, YAxis) : Rotation();
    span.addObstacle(body, Transform(turn), geometry_of(element),
                     ~turn * Vec3(element.hint.x, element.hint.y, element.hint.z));
}

} // namespace

simbody_cable *simbody_create(const simbody_route_element *route, int count, simbody_algorithm algorithm,
                              double path_tolerance, double geodesic_tolerance)
{
    try {
        auto cable = std::make_unique<simbody_cable>();
        const Body::Rigid body(MassProperties(1, Vec3(0), Inertia(1)));
        cable->bodies.reserve(count);
        for (int i = 0; i < count; i++)
            cable->bodies.emplace_back(cable->matter.Ground(), body);
        if (algorithm != SIMBODY_NO_CABLE) {
            cable->span = std::make_unique<CableSpan>(cable->cables, cable->bodies.front(), Vec3(0),
                                                      cable->bodies.back(), Vec3(0));
            for (int i = 1; i + 1 < count; i++)
                add_obstacle(*cable->span, cable->bodies[i], route[i]);
            cable->span->setSmoothnessTolerance(path_tolerance);
            cable->span->setCurveSegmentAccuracy(geodesic_tolerance);
            cable->span->setAlgorithm(algorithm == SIMBODY_SCHOLZ_2015 ? CableSpanAlgorithm::Scholz2015
                                                                       : CableSpanAlgorithm::MinimumLength);
        }
        cable->state = cable->system.realizeTopology();
        return cable.release();
    } catch (const std::exception &) {
        return nullptr;
    }
}

void simbody_destroy(simbody_cable *cable)
{
    delete cable;
}

double simbody_solve(simbody_cable *cable, const tac_pose *poses)
{
    try {
        Vector &q = cable->state.updQ();
        for (size_t i = 0; i < cable->bodies.size(); i++) {
            const tac_quaternion &a = poses[i].attitude;
            const tac_vec3 &r = poses[i].position;
            int at = cable->bodies[i].getFirstQIndex(cable->state);
            for (const double value : {a.w, a.x, a.y, a.z, r.x, r.y, r.z})
                q[at++] = value;
        }
        cable->system.realize(cable->state, Stage::Position);
        if (!cable->span)
            return 0;
        const double length = cable->span->calcLength(cable->state);
        cable->state.autoUpdateDiscreteVariables(); // As a time stepper does: this path becomes the next warm start.
        return length;
    } catch (const std::exception &) {
        return NaN;
    }
}

double simbody_path_error(const simbody_cable *cable)
{
    cable->system.realize(cable->state, Stage::Position);
    return cable->span->getSmoothness(cable->state);
}
