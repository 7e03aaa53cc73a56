/* The state file is a table with a row for each process. A process writes its own row only, and
 * owns it through a lock on one byte of the file. Once it has cleared what the row's last owner
 * left, it locks a second byte, and a row counts only while that is locked. The kernel drops both
 * locks when the process ends or execs, however it does, so nobody has to clean up. The mapping
 * keeps them alive, so no descriptor stays open for the program to close. */
#include "driver/card.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct row {
    atomic_int pid;
    _Atomic uint64_t bytes[SIMULATOR_MOST_GPUS];
};

static const size_t table_size = CARD_MOST_PROCESSES * sizeof(struct row);

static struct row unshared_row;
static struct row *own_row;
static struct row *table;
static char *table_path;

bool file_hold(int file, size_t byte, short lock_type)
{
    struct flock lock = {.l_type = lock_type, .l_start = (off_t)byte, .l_len = 1};
    return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

bool file_is_held(int file, size_t byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)byte, .l_len = 1};
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool is_shared(void)
{
    const char *path = getenv(SIMULATOR_ENV_STATE);
    if (!table_path && path && *path)
        table_path = strdup(path);
    return table_path;
}

static int open_table(void)
{
    return open(table_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

/* Refuses a file of another size: it is somebody's data. */
static bool map_table(int file)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    errno = EEXIST;
    if (status.st_size != (off_t)table_size &&
        (status.st_size != 0 || ftruncate(file, (off_t)table_size) != 0))
        return false;
    void *mapping = mmap(NULL, table_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapping == MAP_FAILED)
        return false;
    madvise(mapping, table_size, MADV_DONTFORK);
    if (table)
        munmap(table, table_size);
    table = mapping;
    return true;
}

static size_t counting_byte(size_t index)
{
    return CARD_MOST_PROCESSES + index;
}

static struct row *cleared(struct row *row)
{
    for (int card = 0; card < SIMULATOR_MOST_GPUS; card++)
        row->bytes[card] = 0;
    row->pid = getpid();
    return row;
}

static struct row *claim_row(int file)
{
    for (size_t index = 0; index < CARD_MOST_PROCESSES; index++) {
        if (!file_hold(file, index, F_WRLCK))
            continue;
        struct row *row = cleared(&table[index]);
        return file_hold(file, counting_byte(index), F_WRLCK) ? row : NULL;
    }
    errno = EUSERS;
    return NULL;
}

static struct row *join_table(void)
{
    int file = open_table();
    struct row *row = file >= 0 && map_table(file) ? claim_row(file) : NULL;
    if (!row) {
        complain("this process has the simulated GPU to itself, since %s=%s is unusable: %s",
                 SIMULATOR_ENV_STATE, table_path, strerror(errno));
    }
    if (file >= 0)
        close(file);
    return row;
}

void card_join(void)
{
    own_row = is_shared() ? join_table() : NULL;
    if (!own_row) {
        table = NULL;
        own_row = cleared(&unshared_row);
    }
}

void card_forget(void)
{
    own_row = NULL;
    table = NULL;
}

static void add_process(struct card_view *view, const struct row *row, int card)
{
    uint64_t bytes = row->bytes[card];
    if (bytes) {
        view->processes[view->process_count++] = (struct card_process){row->pid, bytes};
        view->used += bytes;
    }
}

static void list_processes(int card, struct card_view *view)
{
    int saved_errno = errno;
    int file = -1;
    view->used = 0;
    view->process_count = 0;
    if (!own_row && !table && is_shared() && (file = open_table()) >= 0)
        map_table(file);
    if (own_row)
        add_process(view, own_row, card);
    for (size_t index = 0; table && index < CARD_MOST_PROCESSES; index++) {
        if (&table[index] == own_row || !table[index].bytes[card])
            continue;
        if (file < 0)
            file = open_table();
        if (file_is_held(file, counting_byte(index)))
            add_process(view, &table[index], card);
    }
    if (file >= 0)
        close(file);
    errno = saved_errno;
}

/* Claims first and looks second, so that two processes cannot both take the last bytes. */
bool card_charge(int card, uint64_t bytes)
{
    struct card_view view;
    uint64_t capacity = settings_get()->capacity;
    if (bytes > capacity - own_row->bytes[card])
        return false;
    own_row->bytes[card] += bytes;
    list_processes(card, &view);
    if (view.used > capacity)
        card_refund(card, bytes);
    return view.used <= capacity;
}

void card_refund(int card, uint64_t bytes)
{
    own_row->bytes[card] -= bytes;
}

/* The first bytes differ between cards, since CUDA_VISIBLE_DEVICES accepts a prefix. */
CUuuid card_uuid(int card)
{
    CUuuid uuid = {"?simulated GPU"};
    uuid.bytes[0] = (char)(0x10 + card);
    return uuid;
}

int card_bus(int card)
{
    return 1 + card;
}

void card_describe(int card, struct card_view *view)
{
    CUuuid uuid = card_uuid(card);
    char *end = stpcpy(view->uuid, "GPU");
    for (size_t byte = 0; byte < sizeof uuid.bytes; byte++) {
        bool starts_group = byte == 0 || (byte >= 4 && byte <= 10 && byte % 2 == 0);
        end += sprintf(end, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid.bytes[byte]);
    }
    snprintf(view->bus_id, sizeof view->bus_id, "0000:%02X:00.0", card_bus(card));
    view->profile = settings_get()->profile;
    view->capacity = settings_get()->capacity;
    list_processes(card, view);
    view->used = smaller(view->used, view->capacity);
}
