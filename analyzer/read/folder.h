/* An INPUT is one file, or a folder with one trace for each process. */
#ifndef VRAMTRACE_READ_FOLDER_H
#define VRAMTRACE_READ_FOLDER_H

#include <stdint.h>

#include "util/array.h"
#include "util/error.h"

typedef ARRAY(char *) path_list;

/* Lists a folder's .vrt files, with numbers in their names in order. Anything else lists itself. */
bool input_list_files(const char *input, path_list *paths, struct error *error);
bool input_is_folder(const char *input);
void path_list_free(path_list *paths);

/* The order of a folder's processes: by rank, with unknown ones last, and then by name. */
int compare_ranks(int64_t first_rank, const char *first_path, int64_t second_rank,
                  const char *second_path);

#endif
