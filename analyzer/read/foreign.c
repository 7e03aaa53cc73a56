#include "read/foreign.h"

#include "util/array.h"

#define ANYWHERE (-1)
#define MAGIC(text) text, sizeof(text) - 1

#define UNPACK "unpack it, and name the folder or the file that was in it"
#define CHECKPOINT "to see what a program takes with it, " RECORD
#define RECORD "record the program with `vramtrace run -o DIR -- COMMAND`"
#define TOTALS "it has only the card's totals, so to see who holds the memory, " RECORD
#define PASTE "if it shows an error, paste the text into `vramtrace explain -`"
#define USE_INPUT "give the trace that it was made from"

struct foreign_kind {
    int offset;
    const char *magic;
    size_t length;
    const char *kind, *remedy;
};

static const struct foreign_kind binary_kinds[] = {
    {0, MAGIC("PK\3\4"), "a zip archive", UNPACK},
    {257, MAGIC("ustar"), "a tar archive", UNPACK},
    {0, MAGIC("7z\274\257"), "a 7-Zip archive", UNPACK},
    {0, MAGIC("Rar!\032"), "a RAR archive", UNPACK},
    {0, MAGIC("\3757zXZ"), "packed with xz", "unpack it first, with `xz -d`"},
    {4, MAGIC("1AY&SY"), "packed with bzip2", "unpack it first, with `bzip2 -d`"},
    {0, MAGIC("\4\"M\030"), "packed with lz4", "unpack it first, with `lz4 -d`"},

    {4, MAGIC("\0\0\0\0{"), "a safetensors model checkpoint", CHECKPOINT},
    {0, MAGIC("GGUF"), "a GGUF model checkpoint", CHECKPOINT},
    {0, MAGIC("\x89HDF"), "an HDF5 file, such as a Keras model checkpoint", CHECKPOINT},
    {0, MAGIC("\x93NUMPY"), "a NumPy array", RECORD},
    {0, MAGIC("PAR1"), "a Parquet table", RECORD},
    {0, MAGIC("\177ELF"), "a program or a library",
     "to trace it, run `vramtrace run -o DIR -- COMMAND`"},
    {0, MAGIC("(dp0\n"), "a pickle of protocol 0", "save it again with protocol=4"},
    {0, MAGIC("}q\0"), "a pickle of protocol 1", "save it again with protocol=4"},
    {0, MAGIC("version https://git-lfs"), "a Git LFS pointer", "`git lfs pull` fetches the file"},

    {0, MAGIC("NVIDIA Tegra Profiler Report"), "an Nsight Systems report",
     "open it in nsys-ui, or " RECORD},
    {0, MAGIC("NVR\0"), "an Nsight Compute report, which is about kernels", RECORD},
    {0, MAGIC("SQLite format 3"), "an SQLite database, such as Nsight Systems and nvprof export",
     RECORD},
    {ANYWHERE,
     MAGIC("\x0d"
           "brain.Event:"),
     "a TensorBoard event file",
     "give the .pt.trace.json that PyTorch's profiler wrote, or " RECORD},
    {0, MAGIC("memray\0"), "a Memray capture, which is of the host's memory",
     "open it with memray, or " RECORD},
    {0, MAGIC("\x89PNG"), "a PNG image", PASTE},
    {0, MAGIC("\xff\xd8\xff"), "a JPEG image", PASTE},
    {0, MAGIC("%PDF-"), "a PDF document", PASTE},
};

static const struct foreign_kind pprof = {
    .kind = "a pprof profile, such as jax.profiler.save_device_memory_profile() writes",
    .remedy = "open it with `pprof`, or " RECORD,
};

static const struct foreign_kind protobuf = {
    .kind = "probably a protocol buffer, such as a Perfetto trace or XProf's .xplane.pb",
    .remedy = "open it in that tool, or " RECORD,
};

/* A log may start with any of these, so they count only where it has no message. */
static const struct foreign_kind text_kinds[] = {
    {ANYWHERE, MAGIC("memory.used"), "a CSV from nvidia-smi", TOTALS},
    {ANYWHERE, MAGIC("memory.free"), "a CSV from nvidia-smi", TOTALS},
    {ANYWHERE, MAGIC("NVIDIA-SMI"), "the output of nvidia-smi", TOTALS},
    {ANYWHERE, MAGIC("NVSMI LOG"), "the output of nvidia-smi", TOTALS},
    {ANYWHERE, MAGIC("<nvidia_smi_log>"), "the output of nvidia-smi", TOTALS},
    {ANYWHERE, MAGIC("# gpu "), "the output of nvidia-smi dmon or pmon", TOTALS},
    {ANYWHERE, MAGIC("DCGM_FI_"), "a list of DCGM's metrics", TOTALS},
    {ANYWHERE, MAGIC("FBUSD"), "the output of dcgmi dmon", TOTALS},
    {ANYWHERE, MAGIC("memory_used"), "a GPU monitor's table", TOTALS},
    {ANYWHERE, MAGIC("Memory Used"), "a GPU monitor's table", TOTALS},
    {ANYWHERE, MAGIC(".memoryAllocated"), "a table of system metrics from Weights & Biases",
     TOTALS},
    {ANYWHERE, MAGIC("GPU Memory Timeline HTML"), "a picture from export_memory_timeline()",
     "export it again, to a name that ends in .raw.json.gz"},
    {ANYWHERE, MAGIC("Self CPU %"), "a table from PyTorch's profiler",
     "give the file from its export_chrome_trace(), with profile_memory=True"},
    {ANYWHERE, MAGIC("\"nbformat\""), "a notebook",
     "save it again with the error in a cell's output"},
    {ANYWHERE, MAGIC("\"cell_type\""), "a notebook",
     "save it again with the error in a cell's output"},
    {ANYWHERE, MAGIC("'segment_type':"), "a memory snapshot as Python prints it",
     "save it with torch.cuda.memory._dump_snapshot()"},
    {ANYWHERE, MAGIC("\"ph\":"), "a Chrome trace",
     "PyTorch's profiler writes one with memory events under profile_memory=True"},
    {0, MAGIC("{\n  \"schema\": "), "the JSON of a vramtrace command", USE_INPUT},
    {0, MAGIC("<!DOCTYPE html"), "a web page", "if it is a report, " USE_INPUT},
    {0, MAGIC("<!doctype html"), "a web page", "if it is a report, " USE_INPUT},
    {0, MAGIC("#!"), "a script", "to trace it, run `vramtrace run -o DIR -- COMMAND`"},
    {ANYWHERE, MAGIC("import torch"), "a Python program",
     "to trace it, run `vramtrace run -o DIR -- python FILE`"},
};

static const struct foreign_kind *find_kind(const struct foreign_kind *kinds, size_t count,
                                            const uint8_t *head, size_t length)
{
    for (const struct foreign_kind *kind = kinds; kind < kinds + count; kind++) {
        if (kind->offset == ANYWHERE
                ? memmem(head, length, kind->magic, kind->length) != NULL
                : length >= kind->offset + kind->length &&
                      memcmp(head + kind->offset, kind->magic, kind->length) == 0)
            return kind;
    }
    return NULL;
}

/* These have no magic number. pprof's first field is a pair of small numbers, or Go's time. */
static const struct foreign_kind *find_protobuf(const uint8_t *head, size_t length)
{
    size_t controls = 0;

    if (length < 8)
        return NULL;
    if ((!memcmp(head, "\x0a\x04\x08", 3) && head[4] == 0x10) ||
        (head[0] == 0x48 && memmem(head, length < 24 ? length : 24, "\x04\x08\x01\x10", 4)))
        return &pprof;
    for (size_t i = 0; i < length; i++)
        controls += head[i] && head[i] < ' ' && !strchr("\b\t\n\r\033", head[i]);
    return head[0] == 0x0a && controls > length / 16 ? &protobuf : NULL;
}

bool foreign_file_refuse(const uint8_t *head, size_t length, const char *path, struct error *error)
{
    const struct foreign_kind *kind = find_kind(binary_kinds, COUNT_OF(binary_kinds), head, length);

    kind = kind ? kind : find_protobuf(head, length);
    if (kind)
        error_set(error, "%s is %s, and not a trace or a memory snapshot: %s", path, kind->kind,
                  kind->remedy);
    return kind;
}

void foreign_text_refuse(struct byte_source *text, const char *path, struct error *error)
{
    const size_t length = byte_source_head(text);
    const struct foreign_kind *kind =
        find_kind(text_kinds, COUNT_OF(text_kinds), text->next, length);

    if (kind)
        error_set(error, "%s is %s, with no out-of-memory message: %s", path, kind->kind,
                  kind->remedy);
    else if (text->encoding)
        error_set(
            error,
            "%s has no out-of-memory message in %s, which its byte order mark names: if programs "
            "wrote to it in several encodings, paste the error into `vramtrace explain -`",
            path, text->encoding);
    else
        error_set(error,
                  "%s is not a trace or a PyTorch memory snapshot, and has no out-of-memory "
                  "message: " HOW_TO_RECORD,
                  path);
}
