if get_option('plain_runner')
  criterion = declare_dependency(include_directories: 'plain_runner',
    link_with: static_library('plain_runner', 'plain_runner/main.c', include_directories: includes))
else
  criterion = dependency('criterion', required: get_option('tests'))
endif
if not criterion.found()
  subdir_done()
endif

support_sources = files(
  'support/allocations.c',
  'support/assertions.c',
  'support/planted_program.c',
  'support/scratch.c',
  'support/shapes.c',
)
test_support = static_library('test_support', support_sources, dependencies: [tactus_static, criterion])

topics = {
  'base': [
    'diff/base/check.c',
    'diff/base/implicit.c',
    'lib/base/dense.c',
    'lib/base/pose.c',
    'lib/base/status_and_memory.c',
  ],
  'bodies': [
    'diff/bodies/derivatives.c',
    'diff/bodies/inverse_kinematics.c',
    'lib/bodies/dynamics.c',
    'lib/bodies/model.c',
    'lib/bodies/sample_models.c',
    'solvers/bodies/joint_motion.c',
  ],
  'cable': [
    'diff/cable/clearance.c',
    'diff/cable/sensitivities.c',
    'diff/cable/tendon.c',
    'solvers/cable/bad_input.c',
    'solvers/cable/motion.c',
    'solvers/cable/results.c',
    'solvers/cable/slip.c',
    'solvers/cable/state.c',
  ],
  'conic': [
    'diff/conic/derivatives.c',
    'solvers/conic/solve.c',
  ],
  'contact': [
    'diff/contact/batch.c',
    'diff/contact/derivatives.c',
    'solvers/contact/clip.c',
    'solvers/contact/distance.c',
    'solvers/contact/last_resort.c',
    'solvers/contact/manifold.c',
  ],
  'hardening': [
    'lib/hardening/algebra.c',
    'lib/hardening/bodies.c',
    'lib/hardening/cables.c',
    'lib/hardening/null_objects.c',
    'lib/hardening/pairs.c',
    'lib/hardening/sweep.c',
  ],
  'interior': [
    'diff/interior/smoothing.c',
    'diff/interior/swept.c',
    'solvers/interior/cone.c',
    'solvers/interior/method.c',
    'solvers/interior/motion.c',
    'solvers/interior/samples.c',
    'solvers/interior/smoothing.c',
    'solvers/interior/swept.c',
  ],
  'mesh': [
    'lib/mesh/read.c',
  ],
  'proximity': [
    'diff/proximity/derivatives.c',
    'solvers/proximity/answers.c',
    'solvers/proximity/bad_input.c',
    'solvers/proximity/batch.c',
    'solvers/proximity/many_faces.c',
    'solvers/proximity/properties.c',
  ],
  'scene': [
    'solvers/scene/scene.c',
  ],
  'shapes': [
    'lib/shapes/bad_input.c',
    'lib/shapes/faces.c',
    'lib/shapes/geometry.c',
    'lib/shapes/parameters.c',
  ],
  'step': [
    'diff/step/jacobians.c',
    'diff/step/rollout.c',
    'solvers/step/constraints.c',
    'solvers/step/sap.c',
    'solvers/step/step.c',
  ],
  'surfaces': [
    'lib/surfaces/queries.c',
  ],
  'terms': [
    'diff/terms/collision.c',
    'diff/terms/evaluator.c',
    'diff/terms/model_terms.c',
    'diff/terms/plans.c',
    'diff/terms/worlds.c',
  ],
  'trajectory': [
    'diff/trajectory/check.c',
    'solvers/trajectory/dynamics.c',
    'solvers/trajectory/failures.c',
    'solvers/trajectory/riccati.c',
    'solvers/trajectory/solve.c',
    'solvers/trajectory/systems.c',
  ],
  'urdf': [
    'lib/urdf/urdf.c',
  ],
  'view': [
    'lib/view/view.c',
  ],
}

programs = []
foreach topic, topic_sources : topics
  # The wrapped heap calls are in support/allocations.c.
  programs += executable('test_' + topic, topic_sources, objects: test_support.extract_all_objects(recursive: false),
    dependencies: [tactus_static, criterion], c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    override_options: ['optimization=1'], link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free')
  test(topic, programs[-1], suite: 'unit', timeout: 600)
endforeach
alias_target('unit-tests', programs)

if is_variable('example_support')
  executable('sample_page', 'browser/sample_page.c', link_with: example_support, dependencies: tactus_static)
endif
