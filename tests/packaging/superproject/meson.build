# The test adds embedded.c and subprojects/aquila.wrap.
project('superproject', 'c')

executable('embedded', 'embedded.c', dependencies: dependency('aquila'))
assert(find_program('aquila-run').found())
