example_support = static_library('example', 'example.c', include_directories: includes, link_with: command_line,
  c_args: '-DEXAMPLE_DATA="@0@"'.format(meson.current_source_dir() / 'data'))
ipopt = dependency('ipopt', required: false, include_type: 'system')
foreach source : run_command(find, '.', '-maxdepth', '1', '-name', '*.c', '!', '-name', 'example.c', check: true).stdout().split()
  executable(fs.stem(source), fs.name(source), link_with: example_support,
    dependencies: [tactus_static, fs.stem(source).startswith('ipopt') ? ipopt : []])
endforeach
executable('gradient_check', run_command(find, 'gradient_check', '-name', '*.c', check: true).stdout().split(),
  link_with: example_support, dependencies: tactus_static)
