/* Stream-ordered memory pools. */
#ifndef AQUILA_HIP_POOL_H
#define AQUILA_HIP_POOL_H

#endif
