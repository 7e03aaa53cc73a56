#include "util/progress.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/text.h"

enum { FIRST_DELAY_MS = 500, INTERVAL_MS = 100, LINE_WIDTH = 39 };

/* There is one standard error, however many traces are being read. */
static _Atomic int64_t due_ms;
static atomic_bool visible;

void progress_show(const char *name, uint64_t done, uint64_t total)
{
    int64_t now_ms = clock_microseconds() / 1000;
    int64_t due = due_ms;

    if (now_ms < due)
        return;
    due_ms = now_ms + (due ? INTERVAL_MS : FIRST_DELAY_MS);
    if (!due || !total || !isatty(STDERR_FILENO))
        return;
    flockfile(stderr);
    fputc('\r', stderr);
    print_text(stderr, "%3.0f%% of %-31.31s", 100.0 * (double)done / (double)total,
               path_base_name(name));
    funlockfile(stderr);
    visible = true;
}

void progress_clear(void)
{
    if (atomic_exchange(&visible, false))
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
