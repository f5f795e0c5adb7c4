/* cmocka, after the headers that its older versions expect. */
#ifndef SIMGPU_TESTS_ISA_UNIT_H
#define SIMGPU_TESTS_ISA_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

#endif
