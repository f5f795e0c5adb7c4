# Linked by the C compiler, which adds the runtimes of its sanitizers.
service_programs = {}
foreach name, flags : {'buffered': '-mprintf-kind=buffered', 'kernels': []}
  service_programs += {name: executable(name,
    custom_target(
      input: name + '.hip',
      output: name + '.o',
      command: [hip_compile, offload_flags, flags, to_object],
    ),
    dependencies: hip_dep,
    build_by_default: false,
  )}
endforeach
