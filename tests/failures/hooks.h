/* Puts the injector and the ledger between the runtime and all that it asks for. */
#ifndef TESTS_FAILURES_HOOKS_H
#define TESTS_FAILURES_HOOKS_H

/* The linker sends the runtime's calls of `name` to the function that this begins. */
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

#define CALLER __builtin_return_address(0)

/* Call it before the runtime starts. The other hooks are the linker's. */
void hook_rocr(void);

#endif
