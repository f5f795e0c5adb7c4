// What the program and the plug-in have in common.
#ifndef TESTS_SCENES_SHARED_H
#define TESTS_SCENES_SHARED_H

#include <hip/hip_runtime.h>

// Both register this kernel, under one host address.
template <typename Word> __global__ void add(Word *word, Word term)
{
    *word += term;
}

#endif
