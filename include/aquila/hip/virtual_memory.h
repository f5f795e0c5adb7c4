/* Virtual memory management. */
#ifndef AQUILA_HIP_VIRTUAL_MEMORY_H
#define AQUILA_HIP_VIRTUAL_MEMORY_H

#endif
