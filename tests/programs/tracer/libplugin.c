/* A library that a program loads in local scope. */
#include "scenario.h"

void plugin_allocate(void);
int plugin_finds_itself(void);
void *plugin_next(const char *name);

void plugin_allocate(void)
{
    allocate(MIB);
}

/* The answers of these two depend on who calls dlsym. */
int plugin_finds_itself(void)
{
    return dlsym(RTLD_DEFAULT, "plugin_allocate") == plugin_allocate;
}

void *plugin_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}
