/* An INPUT is one file, or a folder with one trace for each process. */
#ifndef VRAMTRACE_READ_FOLDER_H
#define VRAMTRACE_READ_FOLDER_H

#include <stdint.h>

#include "util/array.h"
#include "util/error.h"

typedef ARRAY(char *) path_list;

/* What a file with a trace's suffix is. GDAL's virtual rasters, for one, have it too. */
enum file_owner {
    FILE_IS_TRACE,    /* Whole, cut off or damaged. */
    FILE_IS_DOUBTFUL, /* It may be the wreck of a trace, so it is reported, but never removed. */
    FILE_IS_OTHERS,
};

enum file_owner file_owner_of(const char *path);

/* Lists the files of a folder that may be traces, with numbers in their names in order. Anything
 * else lists itself. */
bool input_list_files(const char *input, path_list *paths, struct error *error);

/* Likewise for the snapshots in a folder, or else its profiles. False where it has none. */
bool folder_list_recordings(const char *folder, path_list *paths);

/* The rank that a file's name gives: after "rank", or as the number in which the names differ, if
 * those count from 0 without a gap. Else UNKNOWN. */
int64_t folder_rank_by_name(const path_list *paths, const char *path);

bool input_is_folder(const char *input);
void path_list_free(path_list *paths);

/* The order of a folder's processes: by rank, with unknown ones last, and then by name. */
int compare_ranks(int64_t first_rank, const char *first_path, int64_t second_rank,
                  const char *second_path);

#endif
