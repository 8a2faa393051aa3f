criterion = dependency('criterion', required: get_option('tests'))
test_support = static_library('test_support', run_command(find, 'support', '-name', '*.c', check: true).stdout().split(),
  dependencies: [tactus_static, criterion])
topics = {}
foreach source : run_command(find, 'lib', 'solvers', 'diff', '-name', '*.c', check: true).stdout().split()
  topic = source.split('/')[1]
  topics += {topic: topics.get(topic, []) + [source]}
endforeach
foreach topic, topic_sources : topics
  test(topic, executable('test_' + topic, topic_sources, objects: test_support.extract_all_objects(recursive: false),
    dependencies: [tactus_static, criterion], c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    override_options: ['optimization=1'], link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free'))
endforeach
executable('sample_page', 'browser/sample_page.c', link_with: example_support, dependencies: tactus_static)
