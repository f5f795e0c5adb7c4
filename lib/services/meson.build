lib_sources += files('format.c', 'hostcall.c', 'malloc.c', 'printf.c', 'services.c')
