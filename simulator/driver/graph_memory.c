/* Memory that graphs allocate. A device keeps what any launch has needed until it is trimmed. */
#include "driver/graph.h"

static struct budget budgets[SIMULATOR_MOST_GPUS];

static struct budget *budget_of(CUdevice device)
{
    budgets[device].device = device;
    budgets[device].granule = POOL_GRANULE;
    return &budgets[device];
}

CUresult graph_memory_plan(CUgraphNode node, CUdevice device, size_t size)
{
    node->type = CU_GRAPH_NODE_TYPE_EMPTY;
    REQUIRE_VALUE(device != NO_DEVICE && size);
    struct region *region = region_place(REGION_GRAPH, device, size);
    REQUIRE(region, CUDA_ERROR_OUT_OF_MEMORY);
    region->has_graph = true;
    node->type = CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    node->address = region->range.start;
    return CUDA_SUCCESS;
}

CUresult graph_memory_allocate(struct region *region)
{
    TRY(budget_take(budget_of(region->device), region->range.size));
    region->allocated = true;
    return CUDA_SUCCESS;
}

void graph_memory_free(struct region *region)
{
    budget_of(region->device)->used -= region->range.size;
    region->allocated = false;
    if (!region->has_graph)
        region_remove(region);
}

void graph_memory_abandon(struct region *region)
{
    region->has_graph = false;
    if (!region->allocated)
        region_remove(region);
}

CUresult graph_memory_reserve(const CUgraphNode *nodes, size_t count)
{
    int64_t growth[SIMULATOR_MOST_GPUS] = {0};
    for (size_t index = 0; index < count; index++) {
        CUgraphNode node = nodes[index];
        const struct region *region = node->address ? region_starting_at(node->address) : NULL;
        if (!region || region->kind != REGION_GRAPH)
            continue;
        int64_t size = (int64_t)region->range.size;
        growth[region->device] += node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ? size : -size;
        if (growth[region->device] > 0)
            TRY(budget_reserve(budget_of(region->device), (size_t)growth[region->device]));
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemAllocNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                size_t dependency_count, CUDA_MEM_ALLOC_NODE_PARAMS *parameters)
{
    DRIVER_ENTER();
    CUdevice device;
    REQUIRE_VALUE(parameters);
    TRY(device_of_location(&parameters->poolProps.location, &device));
    TRY(cuGraphAddEmptyNode(node, graph, dependencies, dependency_count));
    TRY(graph_memory_plan(*node, device, parameters->bytesize));
    parameters->dptr = (*node)->address;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemFreeNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                               size_t dependency_count, CUdeviceptr address)
{
    DRIVER_ENTER();
    const struct region *region = region_starting_at(address);
    REQUIRE_VALUE(region && region->kind == REGION_GRAPH);
    TRY(cuGraphAddEmptyNode(node, graph, dependencies, dependency_count));
    (*node)->type = CU_GRAPH_NODE_TYPE_MEM_FREE;
    (*node)->address = address;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS *parameters)
{
    DRIVER_ENTER();
    REQUIRE_VALUE(object_is(OBJECT_GRAPH_NODE, node) && node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    REQUIRE_VALUE(parameters);
    const struct region *region = region_starting_at(node->address);
    *parameters = (CUDA_MEM_ALLOC_NODE_PARAMS){
        .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, region->device}},
        .bytesize = region->range.size,
        .dptr = node->address,
    };
    return CUDA_SUCCESS;
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr *address)
{
    DRIVER_ENTER();
    REQUIRE_VALUE(object_is(OBJECT_GRAPH_NODE, node) && node->type == CU_GRAPH_NODE_TYPE_MEM_FREE);
    REQUIRE_VALUE(address);
    *address = node->address;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    DRIVER_ENTER();
    TRY(device_check(device));
    const struct budget *budget = budget_of(device);
    const cuuint64_t values[] = {
        [CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT] = budget->used,
        [CU_GRAPH_MEM_ATTR_USED_MEM_HIGH] = budget->used_high,
        [CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT] = budget->reserved,
        [CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH] = budget->reserved_high,
    };
    REQUIRE_VALUE(value && attribute < COUNT_OF(values));
    *(cuuint64_t *)value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    DRIVER_ENTER();
    TRY(device_check(device));
    bool is_used = attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH;
    REQUIRE_VALUE(is_used || attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    return budget_reset_high_mark(budget_of(device), is_used, value);
}

CUresult cuDeviceGraphMemTrim(CUdevice device)
{
    DRIVER_ENTER();
    TRY(device_check(device));
    budget_trim(budget_of(device), 0);
    return CUDA_SUCCESS;
}
