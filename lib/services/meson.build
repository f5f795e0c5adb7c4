lib_sources += files(
  'buffered_printf.c',
  'format.c',
  'hostcall.c',
  'malloc.c',
  'printf.c',
  'records.c',
  'services.c',
)
