if get_option('plain_runner')
  criterion = declare_dependency(include_directories: 'plain_runner',
    link_with: static_library('plain_runner', 'plain_runner/main.c', include_directories: includes))
else
  criterion = dependency('criterion', required: get_option('tests'))
endif
if not criterion.found()
  subdir_done()
endif

test_support = static_library('test_support', run_command(find, 'support', '-name', '*.c', check: true).stdout().split(),
  dependencies: [tactus_static, criterion])
topics = {}
foreach source : run_command(find, 'lib', 'solvers', 'diff', '-name', '*.c', check: true).stdout().split()
  topic = source.split('/')[1]
  topics += {topic: topics.get(topic, []) + [source]}
endforeach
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
