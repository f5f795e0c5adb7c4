#include "graph/exec/snapshot.h"

#include "aql/deferral.h"
#include "base/log.h"

#include <stdlib.h>

struct parting {
    struct deferral deferral;
    struct holdings holdings;
};

/* Gives each node the indices of its vertices. */
static hipError_t measure(struct outline *outline, const struct graph *graph, size_t *vertices,
                          size_t *inputs)
{
    hipError_t error = holdings_share(&outline->holdings, &graph->holdings);
    for (struct walk walk = {.root = graph}; !error && walk_next(&walk); ++*vertices) {
        struct node *node = walk.node;
        node->vertices.last = (uint32_t)*vertices;
        if (walk.is_leaving) {
            *inputs += node->child->node_count + 1;
            error = holdings_share(&outline->holdings, &node->child->holdings);
        } else {
            node->vertices.first = node->vertices.last;
            *inputs += node->input_count + 1;
        }
    }
    return error || *inputs < UINT32_MAX
               ? error
               : fail_loudly(hipErrorOutOfMemory, "a graph can have at most %u nodes and edges",
                             UINT32_MAX);
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): `measure` took the same walk. */
static uint32_t *add_entry_inputs(uint32_t *next, const struct node *node, const struct graph *root)
{
    for_each_input (edge, node)
        *next++ = edge->from->vertices.last;
    if (node->input_count == 0 && node->graph != root)
        *next++ = node->graph->parent->vertices.first;
    return next;
}

static uint32_t *add_exit_inputs(uint32_t *next, const struct node *node)
{
    *next++ = node->vertices.first;
    for_each_node (inner, node->child) {
        if (inner->output_count == 0)
            *next++ = inner->vertices.last;
    }
    return next;
}

hipError_t outline_init(struct outline *outline, const struct graph *graph)
{
    *outline = (struct outline){.parting = malloc(sizeof(struct parting))};
    if (!outline->parting)
        return fail_no_host_memory();
    size_t vertices = 0;
    size_t inputs = 0;
    hipError_t error = measure(outline, graph, &vertices, &inputs);
    if (error)
        return error;
    struct dag *dag = &outline->dag;
    outline->vertices = malloc((vertices + 1) * sizeof(struct vertex));
    dag->first_input = malloc((vertices + 1 + inputs) * sizeof(uint32_t));
    if (!outline->vertices || !dag->first_input)
        return fail_no_host_memory();

    uint32_t *next = dag->inputs = &dag->first_input[vertices + 1];
    dag->first_input[0] = 0;
    for (struct walk walk = {.root = graph}; walk_next(&walk);) {
        const struct node *node = walk.node;
        outline->vertices[dag->count] =
            (struct vertex){task_retain(node->task), node->handle, node->vertices.last, false};
        next = walk.is_leaving ? add_exit_inputs(next, node) : add_entry_inputs(next, node, graph);
        dag->first_input[++dag->count] = (uint32_t)(next - dag->inputs);
    }
    return hipSuccess;
}
/* NOLINTEND(clang-analyzer-security.ArrayBound) */

static void let_go(struct deferral *deferral)
{
    struct parting *parting = CONTAINER_OF(deferral, struct parting, deferral);
    graphs_lock();
    holdings_finish(&parting->holdings);
    graphs_unlock();
    free(parting);
}

void outline_finish(struct outline *outline, struct point last_use)
{
    for (uint32_t i = 0; i < outline->dag.count; i++)
        task_release(outline->vertices[i].task);
    if (outline->holdings.items) {
        outline->parting->holdings = outline->holdings;
        defer(&outline->parting->deferral, last_use, let_go);
    } else {
        free(outline->parting);
    }
    free(outline->vertices);
    free(outline->dag.first_input);
    *outline = (struct outline){0};
}

hipError_t outline_verify(const struct outline *outline, hipGraphNode_t *culprit)
{
    for (uint32_t i = 0; i < outline->dag.count; i++) {
        const struct task *task = outline->vertices[i].task;
        hipError_t error = task && task->class->verify ? task->class->verify(task) : hipSuccess;
        if (error) {
            *culprit = outline->vertices[i].node;
            return error;
        }
    }
    return hipSuccess;
}
