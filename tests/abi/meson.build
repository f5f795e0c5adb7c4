abi_env = {
  'CLANG': amdgpu_clang.full_path(),
  'HIP_ARGS': ' '.join(hip_args),
  'HIP_VERSION': hip_version,
  'PYTHONDONTWRITEBYTECODE': '1',
}
test('headers', python, args: files('test_headers.py'), env: abi_env, suite: 'tools', timeout: 120)
test('sweep of refusals', python, args: files('test_refusals.py'), suite: 'tools', timeout: 60)

if has_sim and has_oracle
  test('properties', python,
    args: [files('test_properties.py'), aquila_run,
           executable('properties', 'properties.c', dependencies: hip_dep)],
    env: abi_env, suite: 'stock', depends: runtime_files, timeout: 120,
  )
endif
