#include "read/foreign.h"

#include "util/array.h"

#define MAGIC(text) text, sizeof(text) - 1
#define LEGACY_TORCH_NUMBER "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"

static const struct {
    size_t offset;
    const char *magic;
    size_t length;
    const char *kind;
} kinds[] = {
    {0, MAGIC("PK\3\4"), "a zip archive, such as a model checkpoint from torch.save"},
    {2, MAGIC(LEGACY_TORCH_NUMBER), "a model checkpoint from torch.save"},
    {11, MAGIC(LEGACY_TORCH_NUMBER), "a model checkpoint from torch.save"}, /* Protocols 4 and 5 */
    {4, MAGIC("\0\0\0\0{"), "a safetensors model checkpoint"},
    {0, MAGIC("GGUF"), "a GGUF model checkpoint"},
    {0, MAGIC("\x89HDF"), "an HDF5 file, such as a Keras model checkpoint"},
    {0, MAGIC("\x93NUMPY"), "a NumPy array"},
    {0,
     MAGIC("\x7f"
           "ELF"),
     "a program or a library"},
    {257, MAGIC("ustar"), "a tar archive (unpack it first)"},
    {0,
     MAGIC("\xfd"
           "7zXZ"),
     "packed with xz (unpack it first)"},
    {4, MAGIC("1AY&SY"), "packed with bzip2 (unpack it first)"},
    {0, MAGIC("(dp0\n"), "a pickle of protocol 0 (save it again with protocol=4)"},
    {0, MAGIC("}q\0"), "a pickle of protocol 1 (save it again with protocol=4)"},
    {0, MAGIC("version https://git-lfs"), "a Git LFS pointer (`git lfs pull` fetches the file)"},
};

const char *foreign_file_kind(const uint8_t *head, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (length >= kinds[i].offset + kinds[i].length &&
            memcmp(head + kinds[i].offset, kinds[i].magic, kinds[i].length) == 0)
            return kinds[i].kind;
    }
    return NULL;
}
