probe = custom_target(
  input: 'probe.hip',
  output: 'probe',
  command: [hip_compile, '--offload-arch=gfx908', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)

programs = {
  'AQUILA_RUN': aquila_run,
  'AQUILA_INFO': aquila_info,
  'PROBE': probe,
  'FAULT': api_programs['fault'],
  'MODULE': module_files[0],
  'CODE_GFX90A': blit_objects['gfx90a'],
  'CODE_GFX942': blit_objects['gfx942'],
}
tool_env = environment({
  'HIP_MAJOR': hip_major.to_string(),
  'STOCK_LIBRARY': stock_library,
})
tool_depends = runtime_files
foreach name, program : programs
  tool_env.set(name, program.full_path())
  tool_depends += program
endforeach

foreach name : ['info', 'messages', 'run', 'tree']
  test(name, python,
    args: files('test_@0@.py'.format(name)),
    env: tool_env, suite: 'tools', depends: tool_depends, timeout: 120,
  )
endforeach
