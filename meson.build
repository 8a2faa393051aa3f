project('tactus', 'c', version: '1.0.0', meson_version: '>=1.0.0',
        default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=release', 'warning_level=3'])

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments('-D_XOPEN_SOURCE=700', '-fno-math-errno', '-fno-trapping-math', '-ffp-contract=off',
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wcast-qual', '-Wformat=2', '-Wundef',
  '-Wconversion', '-Wno-sign-conversion', language: 'c')
includes = include_directories('include', '.')
find = ['sh', '-c', 'find "$@" 2>/dev/null | sort', 'find']

maths = cc.find_library('m')
threads = dependency('threads')
openmp = dependency('openmp', required: get_option('openmp'))
assimp = dependency('assimp', required: get_option('assimp'))
library_dependencies = [maths, threads, openmp, assimp, dependency('openblas', include_type: 'system'), dependency('lapacke'),
                        dependency('qhull_r'), dependency('expat')]
library_arguments = ['-DTAC_VERSION="@0@"'.format(meson.project_version())]
if assimp.found()
  library_arguments += '-DTAC_HAVE_ASSIMP'
endif

sources = run_command(find, 'lib', 'solvers', 'diff', '-name', '*.c', '!', '-name', '*_kernel.c', check: true).stdout().split()
kernel_sources = run_command(find, 'lib', 'solvers', 'diff', '-name', '*_kernel.c', check: true).stdout().split()

three_js = fs.is_file(get_option('three_js')) ? ['--three', files(get_option('three_js'))] : []
page_sources = []
foreach name : ['page.html', 'page.css', 'recording.js', 'geometry.js', 'orbit.js', 'stage.js', 'plots.js', 'player.js']
  page_sources += files('lib/view/page' / name)
endforeach
sources += custom_target(input: page_sources, output: 'page.c',
  command: [find_program('tools/embed_page.py'), '@OUTPUT@', '@INPUT@', three_js])

variants = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  variants += {
    'avx2': ['-DTAC_KERNEL_AVX2', '-mavx2', '-mfma'],
    'avx512': ['-DTAC_KERNEL_AVX512', '-mavx512f', '-mavx512dq', '-mavx512vl', '-mfma'],
  }
endif
kernels = []
if kernel_sources.length() > 0
foreach name, arguments : variants
  kernels += static_library('kernels_' + name, kernel_sources, include_directories: includes,
    c_args: library_arguments + arguments + ['-ffp-contract=fast'], dependencies: library_dependencies,
    gnu_symbol_visibility: 'hidden', pic: true).extract_all_objects(recursive: false)
endforeach
endif

libraries = both_libraries('tactus', sources, objects: kernels, include_directories: includes, c_args: library_arguments,
  dependencies: library_dependencies, gnu_symbol_visibility: 'hidden', version: meson.project_version(), install: true)
tactus_static = declare_dependency(link_with: libraries.get_static_lib(), include_directories: includes,
  dependencies: library_dependencies)

command_line = static_library('command_line', 'support/command_line.c', include_directories: includes)
subdir('examples')
subdir('tests')
subdir('bench')
