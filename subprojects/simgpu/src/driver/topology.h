/* KFD's description of the machine: node 0 is the host, and node 1 + n is GPU n. */
#ifndef SIMGPU_TOPOLOGY_H
#define SIMGPU_TOPOLOGY_H

/* Calls `add_file` for every file, with its name under the topology directory. */
void topology_describe(void (*add_file)(const char *name, const char *text));

#endif
