/* Graphs and stream capture. */
#ifndef AQUILA_HIP_GRAPH_H
#define AQUILA_HIP_GRAPH_H

#endif
