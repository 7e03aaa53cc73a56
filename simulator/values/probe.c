#include "values/probe.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PYTHON_FILE_INPUT = 257 };
#define STACK_BYTES (16 * MIB)

/* The package is the one that the tracer loads, which `run --no-record` lacks. */
static const char starter[] =
    "import os, sys\n"
    "package = sys.modules.setdefault('_vramtrace_probe', type(sys)('_vramtrace_probe'))\n"
    "package.__path__ = [os.path.join(os.path.dirname(os.path.dirname(library)), 'probe')]\n"
    "before, sys.dont_write_bytecode = sys.dont_write_bytecode, True\n"
    "try:\n"
    "    from _vramtrace_probe.values import start\n"
    "    start(library)\n"
    "finally:\n"
    "    sys.dont_write_bytecode = before\n";

#define PYTHON_FUNCTIONS(F)                                      \
    F(int, Py_IsInitialized, void)                               \
    F(int, Py_AddPendingCall, int (*)(void *), void *)           \
    F(void *, Py_BuildValue, const char *, ...)                  \
    F(void *, Py_CompileString, const char *, const char *, int) \
    F(void, Py_DecRef, void *)                                   \
    F(void, PyErr_Clear, void)                                   \
    F(void *, PyEval_EvalCode, void *, void *, void *)           \
    F(void *, PyEval_GetBuiltins, void)                          \
    F(void *, PyEval_SaveThread, void)                           \
    F(void, PyEval_RestoreThread, void *)                        \
    F(int, PyGILState_Check, void)                               \
    F(int, PyGILState_Ensure, void)                              \
    F(void, PyGILState_Release, int)                             \
    F(void *, PyUnicode_DecodeFSDefault, const char *)

static struct {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    PYTHON_FUNCTIONS(DECLARE)
} python;

static struct {
    pthread_mutex_t turn;
    sem_t has_job, is_done;
    pid_t process; /* In which the thread runs. */
    void (*job)(void *);
    void *data;
} worker = {.turn = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool is_worker;
static int64_t (*answer)(const char *function, const char *arguments);

bool probe_find_python(void)
{
#define FIND(result, name, ...) (python.name = dlsym(RTLD_DEFAULT, #name)) &&
    return PYTHON_FUNCTIONS(FIND) python.Py_IsInitialized();
}

/* Only the main thread runs pending calls, and it may be waiting for this one. */
void probe_call_soon(int (*function)(void *))
{
    if (syscall(SYS_gettid) != getpid() || python.Py_AddPendingCall(function, NULL) != 0)
        function(NULL);
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) {
    }
}

static void *work(UNUSED void *nothing)
{
    is_worker = true;
    pthread_setname_np(pthread_self(), "vramtrace-value");
    for (;;) {
        wait_for(&worker.has_job);
        int state = python.PyGILState_Ensure();
        worker.job(worker.data);
        python.PyGILState_Release(state);
        sem_post(&worker.is_done);
    }
    return NULL;
}

static void start_worker(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all, before;
    sem_init(&worker.has_job, 0, 0);
    sem_init(&worker.is_done, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, &attributes, work, NULL) == 0)
        worker.process = getpid();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void probe_run(void (*job)(void *), void *data)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_worker);
    /* A finalizer that the collector runs on the probe's thread may read a tensor too. */
    if (is_worker || worker.process != getpid() || !python.Py_IsInitialized())
        return;
    void *state = python.PyGILState_Check() ? python.PyEval_SaveThread() : NULL;
    pthread_mutex_lock(&worker.turn);
    worker.job = job;
    worker.data = data;
    sem_post(&worker.has_job);
    wait_for(&worker.is_done);
    pthread_mutex_unlock(&worker.turn);
    if (state)
        python.PyEval_RestoreThread(state);
}

bool probe_is_this_thread(void)
{
    return is_worker;
}

static char library[PATH_MAX];

/* Now, because the path may be relative, and the program may change its directory. */
__attribute__((constructor)) static void find_library(void)
{
    Dl_info self;
    if (!dladdr(starter, &self) || !realpath(self.dli_fname, library))
        *library = '\0';
}

void probe_load(void)
{
    void *code = python.Py_CompileString(starter, "<frozen probe>", PYTHON_FILE_INPUT);
    void *names = python.Py_BuildValue("{sOsN}", "__builtins__", python.PyEval_GetBuiltins(),
                                       "library", python.PyUnicode_DecodeFSDefault(library));
    void *result = code && names ? python.PyEval_EvalCode(code, names, names) : NULL;
    if (!result) {
        python.PyErr_Clear();
        warn("the probe cannot be loaded, so every value that PyTorch computes reads as zero");
    }
    python.Py_DecRef(result);
    python.Py_DecRef(names);
    python.Py_DecRef(code);
}

int64_t probe_ask(const char *function, struct text *arguments)
{
    text_close(arguments, "]");
    arguments->bytes[arguments->length - 1] = '\0';
    int64_t number = answer ? answer(function, arguments->bytes) : PROBE_FAILED;
    free(arguments->bytes);
    return number;
}

void vramtrace_values_connect(int64_t (*function)(const char *, const char *))
{
    answer = function;
}

void vramtrace_values_note(const char *text)
{
    warn("%s", text);
}
