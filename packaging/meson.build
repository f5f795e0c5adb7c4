# Each ABI's archive holds one object, linked from its drop-in's. So our own names can be made
# local, and a reference to any entry point brings them all: a shared rocBLAS must not find half
# of its HIP calls here and the rest in stock.
objcopy = find_program('objcopy', 'llvm-objcopy')
partial_link = [cc.cmd_array(), '-r', '-nostdlib', get_option('b_lto') ? ['-flto'] : []]
if cc.get_id() == 'gcc'
  partial_link += '-flinker-output=nolto-rel'
endif

exports = files('exports.list')
# The older option also makes a shared library bind its other symbols to itself.
export_option = '-Wl,--export-dynamic-symbol-list='
if not cc.has_link_argument(export_option + meson.current_source_dir() / 'exports.list')
  export_option = '-Wl,--dynamic-list='
endif
link_all_option = '-Wl,--undefined=aquila_version'

static_abi = get_option('static_abi')
if static_abi not in abis
  error('static_abi is @0@, but must be one of @1@'.format(static_abi, ', '.join(abis)))
endif

runtime_link_deps = []
foreach dep : runtime_deps
  runtime_link_deps += dep.partial_dependency(link_args: true, links: true)
endforeach

all_archives = []
static_deps = {}
foreach abi : abis
  linked = custom_target(
    input: drop_ins[abi].extract_all_objects(recursive: false),
    output: 'linked-@0@.o'.format(abi),
    command: [partial_link, '@INPUT@', core, '-o', '@OUTPUT@'],
  )
  # The conversions of halves are made weak, since the compiler's own runtime has them too.
  sealed = custom_target(
    input: linked,
    output: 'aquila-@0@.o'.format(abi),
    command: [objcopy, '--localize-hidden', '--weaken-symbol=__gnu_f2h_ieee',
              '--weaken-symbol=__gnu_h2f_ieee', '@INPUT@', '@OUTPUT@'],
  )
  name = 'aquila-hip' + abi
  archive = static_library(abi == static_abi ? 'aquila' : name, sealed, install: true)
  all_archives += archive
  static_deps += {abi: declare_dependency(
    link_with: archive,
    compile_args: '-DAQUILA_STATIC_ABI=' + abi,
    link_args: [link_all_option, export_option + meson.current_source_dir() / 'exports.list'],
    include_directories: include_directories('../include', 'abi_check'),
    dependencies: runtime_link_deps,
    variables: {'hip_abi': abi},
  )}
  meson.override_dependency(name, static_deps[abi])
endforeach
aquila_dep = static_deps[static_abi]
meson.override_dependency('aquila', aquila_dep)
install_symlink(f'libaquila-hip@static_abi@.a',
  pointing_to: 'libaquila.a',
  install_dir: get_option('libdir'),
)

install_subdir('../include/aquila', install_dir: get_option('includedir'))
install_subdir('abi_check', install_dir: private_libdir)
install_data(exports, install_dir: private_libdir)

# Not libdir: CMake skips lib64 on Debian, and lib/x86_64-linux-gnu if its compiler is hipcc.
cmake_dir = 'lib/cmake/aquila'
pkgconfig_dir = get_option('libdir') / 'pkgconfig'

# Each is a template, the folder and the name that it is installed under, and its ABI.
package_files = [
  ['aquila.pc.in', pkgconfig_dir, 'aquila.pc', static_abi],
  ['aquila-config.cmake.in', cmake_dir, 'aquila-config.cmake', static_abi],
  ['aquila-config-version.cmake.in', cmake_dir, 'aquila-config-version.cmake', static_abi],
  ['modulefile.in', get_option('datadir') / 'modulefiles/aquila', meson.project_version(), static_abi],
]
foreach abi : abis
  package_files += [['aquila.pc.in', pkgconfig_dir, f'aquila-hip@abi@.pc', abi]]
endforeach

common_facts = {
  'ABIS': ' '.join(abis),
  'EXPORT_OPTION': export_option,
  'LINK_ALL_OPTION': link_all_option,
  'PREFIX': prefix,
  'ROCR_FLAGS': rocr_rpath == '' ? '' : '-L@0@ -Wl,-rpath,@0@ '.format(rocr_rpath),
  'ROCR_LIBDIR': rocr_rpath,
  'VERSION': meson.project_version(),
}
foreach option : ['bindir', 'includedir', 'libdir', 'mandir']
  path = run_command(relative_path, prefix / get_option(option), prefix, check: true)
  common_facts += {option.to_upper(): path.stdout().strip()}
endforeach

# Each file finds the prefix from its own place, so that the tree can be moved.
foreach file : package_files
  to_prefix = run_command(relative_path, prefix, prefix / file[1], check: true).stdout().strip()
  configure_file(
    input: file[0],
    output: file[2],
    configuration: common_facts + {'ABI': file[3], 'NAME': fs.stem(file[2]), 'TO_PREFIX': to_prefix},
    format: 'cmake@',
    install_dir: file[1],
  )
endforeach
