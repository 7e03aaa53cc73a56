/* An INPUT is one file, or a folder with one trace for each process. */
#ifndef VRAMTRACE_READ_FOLDER_H
#define VRAMTRACE_READ_FOLDER_H

#include "util/array.h"
#include "util/error.h"

typedef ARRAY(char *) path_list;

/* Lists a folder's .vrt files, with numbers in their names in order. Anything else lists itself. */
bool input_list_files(const char *input, path_list *paths, struct error *error);
void path_list_free(path_list *paths);

#endif
