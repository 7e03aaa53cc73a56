/* Prints what the loader answers. It is not linked with CUDA, so it has no driver at first. */
#include "scenario.h"

static void describe(const char *question, void *answer)
{
    const char *error = dlerror();
    Dl_info info = {.dli_fname = "nothing"};

    if (answer)
        dladdr(answer, &info);
    printf("%s: %s%s\n", question, basename(info.dli_fname), error ? ", with an error" : "");
}

static void ask(void)
{
    describe("absent driver", dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    describe("absent driver, by the program", dlsym(dlopen(NULL, RTLD_NOW), "cuMemAlloc_v2"));
    describe("not the driver's", dlsym(dlopen("libc.so.6", RTLD_NOW), "cuserid"));
    describe("missing", dlsym(RTLD_DEFAULT, "cudnnCreate"));
    describe("next from the program", dlsym(RTLD_NEXT, "puts"));

    void *plugin = dlopen(arguments[0], RTLD_NOW | RTLD_LOCAL);
    int (*finds_itself)(void) = dlsym(plugin, "plugin_finds_itself");
    void *(*next)(const char *) = dlsym(plugin, "plugin_next");
    printf("default from a plugin: %d\n", finds_itself());
    describe("next from a plugin", next("cuInit"));
    describe("itself, as the next", next("plugin_next"));
}

static void bind_deeply(void)
{
    void *runtime = dlopen("libcudart.so.13", RTLD_NOW | RTLD_DEEPBIND);
    int (*allocate_bytes)(void **, size_t) = dlsym(runtime, "cudaMalloc");
    void *address;

    CHECK(allocate_bytes(&address, MIB));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"ask", ask}, {"deepbind", bind_deeply}, {0}};

    (void)argc;
    return run_scenario(scenarios, argv);
}
