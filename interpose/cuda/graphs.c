/* Hooks for graphs. A launch repeats its graph's allocations and frees with no call for each, so
 * they are listed when the graph is instantiated, and recorded at every launch. */
#include "cuda/graphs.h"

#include <string.h>

#include "cuda/allocations.h"
#include "cuda/capacity.h"
#include "cuda/capture.h"
#include "cuda/driver_pools.h"
#include "cuda/graph_order.h"
#include "cuda/sampler.h"
#include "stack/stack.h"
#include "support/memory.h"
#include "support/table.h"
#include "writer/recorder.h"

#define MOST_NODE_STACKS 65536

struct operation {
    CUdeviceptr address;
    uint64_t size;
    const struct device *device; /* NULL for a free. */
    uint32_t stack;
};

struct plan {
    struct operation *operations;
    size_t count;
};

static PER_PROCESS struct table node_stacks; /* By address. */
static PER_PROCESS struct table plans;       /* By executable graph. */

CUresult graph_node_added(CUresult result, const CUdeviceptr *address)
{
    if (result != CUDA_SUCCESS || !current_device())
        return result;

    uint32_t stack = stack_capture();
    recorder_lock();

    uint32_t *kept = table_add_or_forget(&node_stacks, *address, sizeof *kept, MOST_NODE_STACKS);
    if (kept)
        *kept = stack;
    recorder_unlock();
    return result;
}

static CUresult allocation_node_added(CUresult result, const CUDA_MEM_ALLOC_NODE_PARAMS *node)
{
    return result == CUDA_SUCCESS ? graph_node_added(result, &node->dptr) : result;
}

static CUresult any_node_added(CUresult result, const CUgraphNodeParams *node)
{
    if (result != CUDA_SUCCESS || node->type != CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        return result;
    return allocation_node_added(result, &node->alloc);
}

static bool read_operation(CUgraphNode node, struct operation *operation)
{
    CUDA_MEM_ALLOC_NODE_PARAMS allocation;
    CUgraphNodeType type;

    *operation = (struct operation){0};
    if (DRIVER(cuGraphNodeGetType, node, &type) != CUDA_SUCCESS)
        return false;
    if (type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        return DRIVER(cuGraphMemFreeNodeGetParams, node, &operation->address) == CUDA_SUCCESS;
    if (type != CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
        DRIVER(cuGraphMemAllocNodeGetParams, node, &allocation) != CUDA_SUCCESS)
        return false;
    operation->address = allocation.dptr;
    operation->size = allocation.bytesize;
    operation->device = device_at(cuda_location_ordinal(allocation.poolProps.location));

    recorder_lock();
    const uint32_t *stack = table_find(&node_stacks, allocation.dptr);
    operation->stack = stack ? *stack : 0;
    recorder_unlock();
    return operation->device;
}

static struct plan read_plan(CUgraph graph)
{
    size_t count;
    CUgraphNode *nodes = graph_memory_nodes(graph, &count);
    struct plan plan = {count ? memory_zeroed(count, sizeof *plan.operations) : NULL, 0};

    for (size_t i = 0; plan.operations && i < count; i++)
        plan.count += read_operation(nodes[i], &plan.operations[plan.count]);
    memory_free(nodes);
    return plan;
}

static void replace_plan(CUgraphExec executable, struct plan plan)
{
    recorder_lock();

    struct plan *kept = table_add(&plans, (uintptr_t)executable, sizeof *kept);
    if (kept) {
        memory_free(kept->operations);
        *kept = plan;
    }
    if (!kept || !plan.count)
        memory_free(plan.operations);
    if (kept && !plan.count)
        table_remove(&plans, kept);
    recorder_unlock();
}

static CUresult instantiated(CUresult result, const CUgraphExec *executable, CUgraph graph)
{
    if (result == CUDA_SUCCESS) {
        CUstreamCaptureMode mode = capture_relax();

        replace_plan(*executable, read_plan(graph));
        capture_restore(mode);
    }
    return result;
}

/* A copy for the caller to free, since another thread may destroy the graph during its launch. */
static struct plan copy_plan(CUgraphExec executable)
{
    struct plan copy = {0};

    recorder_lock();

    const struct plan *plan = table_find(&plans, (uintptr_t)executable);
    if (plan && (copy.operations = memory_zeroed(plan->count, sizeof *copy.operations))) {
        memcpy(copy.operations, plan->operations, plan->count * sizeof *copy.operations);
        copy.count = plan->count;
    }
    recorder_unlock();
    return copy;
}

static uint64_t size_freed_at(const struct plan *plan, size_t index)
{
    for (size_t i = index; i-- > 0;) {
        if (plan->operations[i].device &&
            plan->operations[i].address == plan->operations[index].address)
            return plan->operations[i].size;
    }
    return 0;
}

/* The most that the graph holds at once, on the device of its first allocation. */
static struct attempt demand_of(const struct plan *plan)
{
    struct attempt demand = {.memory = VRT_MEMORY_DEVICE};
    uint64_t live = 0;

    for (size_t i = 0; i < plan->count; i++) {
        const struct operation *operation = &plan->operations[i];

        if (!demand.device)
            demand.device = operation->device;
        live += operation->device ? operation->size : -size_freed_at(plan, i);
        if (live > demand.size)
            demand.size = live;
    }
    return demand;
}

static void record_plan(const struct plan *plan, CUstream stream)
{
    for (const struct operation *operation = plan->operations;
         operation < plan->operations + plan->count; operation++) {
        if (!operation->device) {
            driver_pools_remove_block(operation->address);
            continue;
        }
        driver_pool_add_block(
            (struct driver_pool){NULL, operation->device}, operation->address,
            (struct driver_block){0, operation->stack ? operation->stack : stack_capture(),
                                  operation->size, .stream = stream});
    }
}

/* An upload reserves a graph's memory, and a launch also uses it. */
static CUresult start(__typeof__(cuGraphLaunch) *real, CUgraphExec executable, CUstream stream,
                      bool is_launch)
{
    struct plan plan = copy_plan(executable);
    struct attempt demand = demand_of(&plan);
    struct driver_pool pool = {NULL, demand.device};
    uint64_t growth =
        capacity_limits(demand.device) ? driver_pool_growth_for(pool, demand.size) : 0;
    CUresult result = WITHIN_CAPACITY(demand.device, growth, real(executable, stream));

    if (demand.device)
        driver_pools_refresh_beside(pool);
    if (result == CUDA_SUCCESS && is_launch) {
        recorder_count_launch();
        record_plan(&plan, stream);
        sample_after_launch();
    }
    driver_pool_refresh(pool);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        allocation_add(demand, result, 0);
    memory_free(plan.operations);
    return result;
}

HOOK(cuGraphAddMemAllocNode,
     (CUgraphNode * node, CUgraph graph, const CUgraphNode *earlier, size_t count,
      CUDA_MEM_ALLOC_NODE_PARAMS *options),
     (node, graph, earlier, count, options),
     allocation_node_added(real(node, graph, earlier, count, options), options))

HOOK(cuGraphAddNode,
     (CUgraphNode * node, CUgraph graph, const CUgraphNode *earlier, size_t count,
      CUgraphNodeParams *options),
     (node, graph, earlier, count, options),
     any_node_added(real(node, graph, earlier, count, options), options))

#define HOOK_WITH_EDGES(name)                                                      \
    HOOK(name,                                                                     \
         (CUgraphNode * node, CUgraph graph, const CUgraphNode *earlier,           \
          const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *options), \
         (node, graph, earlier, edges, count, options),                            \
         any_node_added(real(node, graph, earlier, edges, count, options), options))

HOOK_WITH_EDGES(cuGraphAddNode_v2)
HOOK_WITH_EDGES(cuGraphAddNode_v3)

HOOK_PAIR(cuGraphInstantiate, _v2,
          (CUgraphExec * executable, CUgraph graph, CUgraphNode *culprit, char *log,
           size_t log_size),
          (executable, graph, culprit, log, log_size),
          instantiated(real(executable, graph, culprit, log, log_size), executable, graph))

HOOK(cuGraphInstantiateWithFlags,
     (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
     (executable, graph, flags), instantiated(real(executable, graph, flags), executable, graph))

HOOK_PAIR(cuGraphInstantiateWithParams, _ptsz,
          (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *options),
          (executable, graph, options),
          instantiated(real(executable, graph, options), executable, graph))

HOOK_PAIR(cuGraphUpload, _ptsz, (CUgraphExec executable, CUstream stream), (executable, stream),
          start(real, executable, stream, false))

HOOK_PAIR(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream), (executable, stream),
          start(real, executable, stream, true))

HOOK(cuGraphExecDestroy, (CUgraphExec executable), (executable),
     (replace_plan(executable, (struct plan){0}), real(executable)))
