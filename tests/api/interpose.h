/* For a test that defines a library's function, to stand in front of it. Its row in the table of
 * tests needs `exports`. */
#ifndef TESTS_API_INTERPOSE_H
#define TESTS_API_INTERPOSE_H

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))
/* The library's own function. */
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

#endif
