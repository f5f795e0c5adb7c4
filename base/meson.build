base_sources = files(
  'bytes.c',
  'fifo.c',
  'handles.c',
  'hsa/agent.c',
  'hsa/diagnosis.c',
  'hsa/executable.c',
  'hsa/memory.c',
  'hsa/rocr.c',
  'hsa/svm.c',
  'hsa/target.c',
  'hsa/visibility.c',
  'hsa/vmem.c',
  'hsa/vram.c',
  'lock.c',
  'log.c',
  'pointer_map.c',
  'settings.c',
  'text.c',
  'thread.c',
  'worker.c',
)

runtime_deps += dependency('libdrm_amdgpu')
