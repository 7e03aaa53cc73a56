#ifndef VRAMTRACE_CUDA_VIRTUAL_MEMORY_H
#define VRAMTRACE_CUDA_VIRTUAL_MEMORY_H

/* Drops the references that a destroyed sparse array held. */
void virtual_memory_unmap_array(const void *array);

#endif
