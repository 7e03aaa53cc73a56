/* Where each version of CPython keeps what a stack needs: byte offsets in its default x86-64 build.
 * tests/tracer/test_python_stacks.py checks the result against the interpreter's own tracebacks. */
#ifndef VRAMTRACE_ARCH_PYTHON_LAYOUT_H
#define VRAMTRACE_ARCH_PYTHON_LAYOUT_H

#define NO_FIELD (-1)

struct python_layout {
    int minor_version;

    int thread_frame;
    int cframe_frame; /* If the thread state points to a _PyCFrame first. */

    int frame_previous;
    int frame_code;
    int frame_instruction;
    int instruction_unit; /* Bytes for each step of an index, or 0 for a pointer. */
    int frame_is_entry;   /* 3.11 flags the frames that were called from C. */
    int frame_owner;      /* Later versions put a frame of their own below those. */
    int frame_locals;
    int object_frame; /* Where a frame object points to the frame, if they are two things. */

    int code_qualified_name;
    int code_file;
    int code_name;
    int code_bytecode;

    int ascii_data;
    int other_data;
};

static const struct python_layout python_layouts[] = {
    {9, 24, NO_FIELD, 24, 32, 104, 1, NO_FIELD, NO_FIELD, 360, NO_FIELD, NO_FIELD, 104, 112,
     NO_FIELD, 48, 72},
    {10, 24, NO_FIELD, 24, 32, 96, 2, NO_FIELD, NO_FIELD, 352, NO_FIELD, NO_FIELD, 104, 112,
     NO_FIELD, 48, 72},
    {11, 56, 8, 48, 32, 56, 0, 68, NO_FIELD, 72, 24, 128, 112, 120, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, 0, NO_FIELD, 70, 72, 24, 128, 112, 120, 192, 40, 56},
    {13, 72, NO_FIELD, 8, 0, 56, 0, NO_FIELD, 70, 72, 24, 128, 112, 120, 200, 40, 56},
    {14, 72, NO_FIELD, 8, 0, 56, 0, NO_FIELD, 74, 80, 24, 128, 112, 120, 208, 40, 56},
};

/* The same in all of those versions. */
enum {
    OBJECT_REFERENCES = 0,
    OBJECT_TYPE = 8,
    TYPE_NAME = 24,
    TYPE_DEALLOCATE = 48,
    STRING_LENGTH = 16,
    STRING_STATE = 32,
    STRING_KIND_SHIFT = 2,
    STRING_KIND_MASK = 7,
    STRING_IS_COMPACT = 1 << 5,
    STRING_IS_ASCII = 1 << 6,
    FIRST_OWNER_IN_C = 3,
    REFERENCE_TAG_BITS = 3,
};

#endif
