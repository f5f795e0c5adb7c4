lib_sources += files('services.c')
