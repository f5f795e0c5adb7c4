# The dynamic loader gives it a namespace of its own, where no sanitizer's runtime can live.
audit_lib = shared_module('aquila-audit',
  'run/audit/audit.c', 'run/audit/dtv.c', 'run/audit/elf_file.c', 'run/audit/names.c',
  'run/audit/object.c', 'run/audit/restart.c', 'run/tls_room.c',
  override_options: ['b_sanitize=none'],
  dependencies: dl_dep,
  install: true,
  install_dir: private_libdir,
)

# aquila-run looks for its libraries beside itself, which serves the build tree, and then where
# they are installed relative to it, so that the installed tree can be moved.
runtime_files = [audit_lib]
linked_in = get_option('simgpu') ? {'libsimgpu.so': simgpu.get_variable('simgpu_lib')} : {}
foreach abi, library : drop_ins
  linked_in += {'libamdhip64.so.' + abi: library}
endforeach
foreach name, library : linked_in
  runtime_files += custom_target(
    input: library,
    output: name,
    command: ['ln', '-sfr', '@INPUT@', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
libraries_from_bindir = run_command(relative_path,
  prefix / private_libdir, prefix / get_option('bindir'),
  check: true,
).stdout().strip()
libraries_flag = '-DLIBRARIES_FROM_BINDIR="@0@"'.format(libraries_from_bindir)

aquila_run = executable('aquila-run',
  'run/environment.c', 'run/main.c', 'run/options.c', 'run/supervise.c', 'run/tls_room.c',
  'run/output.c', 'run/checking.c', '../base/text.c', '../lib/check/check_list.c',
  '../lib/tools/output.c',
  include_directories: includes,
  link_depends: runtime_files,
  c_args: libraries_flag,
  install: true,
)
meson.override_find_program('aquila-run', aquila_run)

aquila_info = executable('aquila-info',
  'info/main.c', 'info/report.c', '../lib/abi/6/abi.c',
  dependencies: core_dep,
  c_args: libraries_flag,
  install: true,
  install_rpath: rocr_rpath,
)

# What reads a recording without a GPU, which the fuzzer needs too.
replay_reading = files(
  'replay/areas.c', 'replay/info.c', 'replay/list.c', 'replay/reader.c', 'replay/survey.c',
  'replay/values.c',
)
# It takes only parsers from the runtime's library, and so needs no ROCr.
aquila_replay = executable('aquila-replay', replay_reading,
  'replay/claims.c', 'replay/exit.c', 'replay/extract.c', 'replay/flags.c', 'replay/hip.c', 'replay/main.c',
  'replay/memory.c', 'replay/modules.c', 'replay/options.c', 'replay/player.c', 'replay/probe.c',
  'replay/regions.c', 'replay/replay.c', 'replay/resources.c',
  'replay/snapshot.c', 'replay/stopwatch.c', 'replay/streams.c',
  'replay/verdict.c', 'replay/work.c',
  dependencies: core_dep,
  install: true,
)

install_man('info/aquila-info.1', 'replay/aquila-replay.1', 'run/aquila-run.1')
