/* Keeps the tracer's own questions from spoiling a stream capture. */
#ifndef VRAMTRACE_CUDA_CAPTURE_H
#define VRAMTRACE_CUDA_CAPTURE_H

#include "cuda/driver.h"

/* Returns false if any thread is capturing. Otherwise no capture begins before capture_allow. */
bool capture_forbid(void);
void capture_allow(void);

bool stream_is_capturing(CUstream stream);

/* Lets this thread ask what a capture forbids, until it passes the result to capture_restore. */
CUstreamCaptureMode capture_relax(void);
void capture_restore(CUstreamCaptureMode mode);

#endif
