#include "read/folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/profile/reader.h"
#include "read/snapshot/reader.h"
#include "util/figure.h"
#include "util/text.h"

static int has_suffix(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && text_ends_with(entry->d_name, VRT_FILE_SUFFIX);
}

/* Most of the signature is there, or else the first chunk is in its place. */
static bool starts_like_trace(const char *head, size_t length)
{
    static const char chunk_start[] = "\x28\xb5\x2f\xfd";
    size_t equal = 0;

    for (size_t i = 0; i < VRT_SIGNATURE_BYTES; i++)
        equal += head[i] && head[i] == VRT_SIGNATURE[i];
    return equal >= 7 || (length >= 4 && memcmp(head, VRT_SIGNATURE, 4) == 0) ||
           memcmp(head + VRT_HEADER_BYTES, chunk_start, strlen(chunk_start)) == 0;
}

static enum file_owner owner_by_content(const char *path, const char *head, size_t length)
{
    const bool has_our_name = fnmatch("*-[0-9]*", path_base_name(path), 0) == 0;
    size_t zeros = 0, controls = 0;

    for (size_t i = 0; i < length; i++) {
        zeros += !head[i];
        controls += (uint8_t)head[i] < ' ' && (!head[i] || !strchr("\t\r\n", head[i]));
    }
    /* A crash of the machine can leave a file empty, or full of zeros. */
    if (starts_like_trace(head, length) || (has_our_name && zeros == length))
        return FILE_IS_TRACE;
    return length && !controls && (!has_our_name || strchr(head, '<')) ? FILE_IS_OTHERS
                                                                       : FILE_IS_DOUBTFUL;
}

enum file_owner file_owner_of(const char *path)
{
    char head[256] = "";
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FILE_IS_OTHERS;

    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FILE_IS_DOUBTFUL;

    const ssize_t length = read(descriptor, head, sizeof head - 1);
    close(descriptor);
    return length < 0 ? FILE_IS_DOUBTFUL : owner_by_content(path, head, (size_t)length);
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

/* With numbers in their names in order. False if the folder cannot be listed. */
static bool list_folder(const char *folder, int (*is_named)(const struct dirent *),
                        bool (*is_wanted)(const char *path), path_list *paths)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_named, versionsort);

    for (int i = 0; i < count; i++) {
        char *path = string_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/",
                                   entries[i]->d_name);

        if (is_wanted(path))
            array_push(paths, path);
        else
            free(path);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count >= 0;
}

static bool may_be_trace(const char *path)
{
    return file_owner_of(path) != FILE_IS_OTHERS;
}

bool input_list_files(const char *input, path_list *paths, struct error *error)
{
    if (!input_is_folder(input)) {
        array_push(paths, string_format("%s", input));
        return true;
    }
    if (!list_folder(input, has_suffix, may_be_trace, paths))
        return error_set(error, "cannot list %s: %s; check its permissions", input,
                         strerror(errno));
    return paths->count > 0 ||
           error_set(error,
                     "%s holds no " VRT_FILE_SUFFIX " trace: name the folder that `vramtrace run "
                     "-o` wrote, one with snapshots, or a file (a program that never used CUDA "
                     "leaves no trace)",
                     input);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool is_snapshot(const char *path)
{
    return trace_format_of(path) == &snapshot_format;
}

/* A page of the viewer is usually of a pickle that lies beside it. */
static bool is_snapshot_but_no_page(const char *path)
{
    return !text_ends_with(path, ".html") && is_snapshot(path);
}

static bool is_profile(const char *path)
{
    return trace_format_of(path) == &profile_format;
}

bool folder_list_recordings(const char *folder, path_list *paths)
{
    bool (*const kinds[])(const char *) = {is_snapshot_but_no_page, is_snapshot, is_profile};

    for (size_t i = 0; i < COUNT_OF(kinds) && !paths->count; i++)
        list_folder(folder, is_visible, kinds[i], paths);
    return paths->count > 0;
}

static int64_t number_at(const char *digits)
{
    const size_t most_digits = 7, length = strspn(digits, "0123456789");

    return length && length <= most_digits ? strtol(digits, NULL, 10) : UNKNOWN;
}

int64_t folder_rank_by_name(const path_list *paths, const char *path)
{
    const char *name = path_base_name(path);
    size_t same = strlen(name);
    int64_t sum = 0, highest = 0;

    for (const char *at = name; (at = strcasestr(at, "rank")); at++) {
        const char *digits = at + strlen("rank");

        if (is_known(number_at(digits + strspn(digits, "_-=."))))
            return number_at(digits + strspn(digits, "_-=."));
    }
    array_for_each (other, paths) {
        while (strncmp(name, path_base_name(*other), same) != 0)
            same--;
    }
    while (same && isdigit((unsigned char)name[same - 1]))
        same--;
    array_for_each (other, paths) {
        const int64_t number = number_at(path_base_name(*other) + same);

        sum = figure_sum(sum, number);
        highest = larger(highest, number);
    }
    return highest > 0 && highest + 1 == (int64_t)paths->count && sum == highest * (highest + 1) / 2
               ? number_at(name + same)
               : UNKNOWN;
}

void path_list_free(path_list *paths)
{
    array_for_each (path, paths)
        free(*path);
    array_free(paths);
}
