#include "read/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "trace_format.h"
#include "util/text.h"

static int is_trace(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && text_ends_with(entry->d_name, VRT_FILE_SUFFIX);
}

bool input_is_folder(const char *input)
{
    struct stat status;

    return stat(input, &status) == 0 && S_ISDIR(status.st_mode);
}

int compare_ranks(int64_t first_rank, const char *first_path, int64_t second_rank,
                  const char *second_path)
{
    int order = COMPARE((uint64_t)first_rank, (uint64_t)second_rank);

    return order ? order : strverscmp(first_path, second_path);
}

bool input_list_files(const char *input, path_list *paths, struct error *error)
{
    struct dirent **entries;

    if (!input_is_folder(input)) {
        array_push(paths, string_format("%s", input));
        return true;
    }

    int count = scandir(input, &entries, is_trace, versionsort);
    if (count < 0)
        return error_set(error, "cannot list %s: %s; check its permissions", input,
                         strerror(errno));
    for (int i = 0; i < count; i++) {
        array_push(paths, string_format("%s%s%s", input, text_ends_with(input, "/") ? "" : "/",
                                        entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return count > 0 ||
           error_set(error,
                     "%s holds no " VRT_FILE_SUFFIX " trace: name the folder that `vramtrace run "
                     "-o` wrote, or a file (a program that never used CUDA leaves no trace)",
                     input);
}

void path_list_free(path_list *paths)
{
    array_for_each (path, paths)
        free(*path);
    array_free(paths);
}
