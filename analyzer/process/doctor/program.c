#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guard_settings.h"
#include "process/doctor/findings.h"
#include "process/launch/child.h"
#include "symbols/elf_file.h"
#include "util/text.h"

/* Versions as 100 * major + minor. */
#define OLDEST_PYTHON 309
#define NEWEST_PYTHON 314
#define OLDEST_PYTORCH 201

/* Reads torch/version.py by itself, since importing PyTorch takes seconds. */
static const char python_probe[] =
    "import sys, sysconfig, importlib.util, runpy, os\n"
    "print('python=%d.%d.%d' % sys.version_info[:3])\n"
    "print('free_threaded=%d' % bool(sysconfig.get_config_var('Py_GIL_DISABLED')))\n"
    "spec = importlib.util.find_spec('torch')\n"
    "found = runpy.run_path(os.path.join(os.path.dirname(spec.origin), 'version.py'))\n"
    "print('torch=%s\\ncuda=%s' % (found['__version__'], found['cuda'] or ''))\n";

static void ask_python(const char *path, char *answer, size_t size)
{
    char *command[] = {(char *)path, "-c", (char *)python_probe, NULL};
    int output = memfd_create("vramtrace-doctor", MFD_CLOEXEC);
    struct child child;
    struct error error;

    if (output < 0)
        return;
    if (child_start(&child, command, output, &error)) {
        while (!child_wait(&child, 1000))
            continue;

        ssize_t length = pread(output, answer, size - 1, 0);
        answer[length > 0 ? length : 0] = '\0';
    }
    close(output);
}

struct answer_value {
    char text[64];
};

static struct answer_value value_of(const char *answer, const char *line_start)
{
    struct answer_value value = {""};
    const char *found = strstr(answer, line_start);

    if (found) {
        found += strlen(line_start);
        snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(found, "\n"), found);
    }
    return value;
}

static long version_number(const char *version)
{
    char *rest;
    long major = strtol(version, &rest, 10);

    return *rest == '.' ? 100 * major + strtol(rest + 1, NULL, 10) : 0;
}

static void diagnose_pytorch(checkup_list *list, const char *answer)
{
    struct answer_value torch = value_of(answer, "\ntorch="), cuda = value_of(answer, "\ncuda=");

    if (!*torch.text)
        diagnose(list, "pytorch", HEALTH_LIMITED,
                 "not installed for this Python; name yours, as in `vramtrace doctor "
                 ".venv/bin/python`");
    else if (!*cuda.text)
        diagnose(list, "pytorch", HEALTH_LIMITED,
                 "%s is built without CUDA, which even --simulate needs; install a CUDA build",
                 torch.text);
    else if (version_number(torch.text) < OLDEST_PYTORCH)
        diagnose(list, "pytorch", HEALTH_LIMITED,
                 "%s is older than 2.1, so its allocator's blocks may stay hidden", torch.text);
    else if (version_number(cuda.text) < 1200)
        diagnose(list, "pytorch", HEALTH_LIMITED,
                 "%s for CUDA %s can be traced, but --simulate needs a build for CUDA 12 or 13",
                 torch.text, cuda.text);
    else
        diagnose(list, "pytorch", HEALTH_OK, "%s for CUDA %s", torch.text, cuda.text);
}

static void diagnose_python(checkup_list *list, const char *path)
{
    char answer[4096] = "\n";

    ask_python(path, answer + 1, sizeof answer - 1);

    struct answer_value version = value_of(answer, "\npython=");
    long number = version_number(version.text);
    if (!number) {
        diagnose(list, "python", HEALTH_LIMITED,
                 "%s did not tell its version; check that it starts", path);
        return;
    }
    if (number < OLDEST_PYTHON || number > NEWEST_PYTHON)
        diagnose(list, "python", HEALTH_LIMITED,
                 "%s (%s) is outside 3.9 to 3.14, so stacks will lack Python's frames",
                 version.text, path);
    else if (*value_of(answer, "\nfree_threaded=").text == '1')
        diagnose(list, "python", HEALTH_LIMITED,
                 "%s (%s) is free-threaded, so stacks will lack Python's frames", version.text,
                 path);
    else
        diagnose(list, "python", HEALTH_OK, "%s (%s)", version.text, path);
    diagnose_pytorch(list, answer);
}

static bool needs_library(Elf *elf, const char *prefix)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Dyn entry;

        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
            const char *name =
                entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;

            if (name && text_starts_with(name, prefix))
                return true;
        }
    }
    return false;
}

static Elf_Scn *find_section(Elf *elf, const char *wanted)
{
    size_t names = 0;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;

        if (name && strcmp(name, wanted) == 0)
            return section;
    }
    return NULL;
}

/* The runtime carries its error texts, which survive stripping. */
static bool has_static_runtime(Elf *elf)
{
    static const char text[] = "CUDA driver version is insufficient for CUDA runtime version";
    Elf_Scn *section = find_section(elf, ".rodata");
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, sizeof text - 1);
}

static bool has_debug_file(Elf *elf, const char *path)
{
    char *build_id = elf_file_build_id(elf);

    /* A debug link is relative to the file, and not to a symbolic link to it. */
    char *file = realpath(path, NULL);
    Elf *debug = file ? elf_file_open_debug(elf, file, build_id) : NULL;
    bool has_lines = debug && find_section(debug, ".debug_line");

    elf_end(debug);
    free(file);
    free(build_id);
    return has_lines;
}

static void diagnose_binary(checkup_list *list, const char *path, Elf *elf)
{
    struct stat status;

    if (!elf_file_has_interpreter(elf))
        diagnose(list, "program", HEALTH_FAILED,
                 "%s is linked statically, so nothing can be preloaded; link it without -static",
                 path);
    else if (stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)))
        diagnose(list, "program", HEALTH_FAILED,
                 "%s is setuid or setgid, so the loader ignores the tracer; run a plain copy",
                 path);
    else if (has_static_runtime(elf) && !find_section(elf, ".symtab"))
        diagnose(list, "program", HEALTH_LIMITED,
                 "%s has a static CUDA runtime and no symbols: it can be traced on a real GPU, but "
                 "--simulate needs it unstripped, or linked with `nvcc -cudart shared`",
                 path);
    else if (needs_library(elf, "libasan.so") || needs_library(elf, "libclang_rt.asan"))
        diagnose(list, "program", HEALTH_OK,
                 "%s uses ASan, and can be traced by `vramtrace run`; with a plain LD_PRELOAD it "
                 "needs ASAN_OPTIONS=" ASAN_ALLOW_PRELOADS,
                 path);
    else
        diagnose(list, "program", HEALTH_OK, "%s can be traced", path);

    if (find_section(elf, ".debug_line") || has_debug_file(elf, path))
        diagnose(list, "lines", HEALTH_OK, "it has line numbers");
    else
        diagnose(list, "lines", HEALTH_LIMITED,
                 "it has no line numbers; compile it with -g, or install its debug file");
}

void diagnose_program(checkup_list *list, const char *path)
{
    if (text_starts_with(path_base_name(path), "python")) {
        diagnose_python(list, path);
        return;
    }

    Elf *elf = elf_file_open(path, "");
    if (elf)
        diagnose_binary(list, path, elf);
    else
        diagnose(list, "program", HEALTH_LIMITED,
                 "%s is a script, whose children are traced; name the program that it starts",
                 path);
    elf_end(elf);
}
