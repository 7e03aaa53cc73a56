/* The thread that compresses and writes, so that the program's threads do neither. */
#ifndef VRAMTRACE_WRITER_WRITER_H
#define VRAMTRACE_WRITER_WRITER_H

/* Returns 0 or an errno value. */
int writer_start(void);

#endif
