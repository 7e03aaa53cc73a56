#include "render/text/parts.h"
#include "render/text/table.h"

enum { BAR_WIDTH = 24, NARROW_BAR_WIDTH = 10, NAMED_PARTS = 4 };

struct ledger_rows {
    struct table table;
    int64_t whole;
    int bar_width;
};

static void add_row(struct ledger_rows *rows, int64_t bytes, const char *name, const char *detail)
{
    table_cell(&rows->table, "%s", SIZE_TEXT(bytes));
    table_cell(&rows->table, "%s", name);
    table_cell(&rows->table, "%s", bar_of(bytes, rows->whole, rows->bar_width).text);
    table_cell(&rows->table, "%s", detail);
}

static void add_row_if_any(struct ledger_rows *rows, int64_t bytes, const char *name,
                           const char *detail)
{
    if (bytes > 0)
        add_row(rows, bytes, name, detail);
}

/* "optimizer state 4.55 GiB, activations 4.22 GiB" */
static struct site_text largest_parts(const struct moment *moment, struct sites *sites,
                                      enum term term)
{
    struct site_text parts = {""};
    holder_list holders = {0};
    size_t used = 0;

    if (moment)
        holders = holders_of(moment, sites, term, term == TERM_DIRECT ? BY_LIBRARY : BY_CATEGORY);
    for (size_t i = 0; i < holders.count && i < NAMED_PARTS; i++) {
        const struct holder *holder = &holders.items[i];
        const char *name = term == TERM_DIRECT ? site_of(sites, holder->stack).library : NULL;

        if (!name && (term != TERM_DIRECT || holder_is_engines_part(sites, holder)))
            name = category_name(holder->category);
        if (holder->bytes < holders.items[0].bytes / 50)
            break;
        if (holders.count > 1 ||
            (name && (term == TERM_DIRECT || holder->category != CATEGORY_OTHER)))
            used +=
                (size_t)snprintf(parts.text + used, sizeof parts.text - used, "%s%s %s",
                                 used ? ", " : "", name ? name : "other", SIZE_TEXT(holder->bytes));
    }
    array_free(&holders);
    return parts;
}

static void add_pool_rows(struct ledger_rows *rows, const struct ledger *ledger,
                          const struct moment *moment, struct sites *sites)
{
    char detail[128] = "idle, in segments that live blocks hold";

    if (!is_known(ledger->allocated) && is_known(ledger->reserved)) {
        add_row(rows, ledger->reserved, "reserved", "by a pool whose use is not known");
        return;
    }
    add_row(rows, ledger->allocated, "allocated",
            largest_parts(moment, sites, TERM_ALLOCATED).text);
    add_row_if_any(rows, ledger->pending_free, "pending", "freed, but waiting on another stream");
    if (!is_known(ledger->stranded)) {
        add_row_if_any(rows, figure_less(ledger->idle, known_or(ledger->pending_free, 0)), "idle",
                       "reserved by the pool; its layout is not known");
        return;
    }
    if (moment)
        snprintf(detail, sizeof detail, "idle, in %s segment%s that %s keep from being released",
                 COUNT_TEXT(moment->stranded_segments), plural(moment->stranded_segments),
                 moment->idle[IDLE_PRIVATE_POOL] ? "blocks or private pools" : "live blocks");
    add_row_if_any(rows, ledger->stranded, "stranded", detail);
    add_row_if_any(rows, ledger->releasable, "releasable",
                   "idle; emptying the cache would return it");
}

static void add_sampled_rows(struct ledger_rows *rows, const struct ledger *ledger)
{
    if (is_known(ledger->untracked)) {
        add_row_if_any(rows, ledger->untracked, "untracked", "context and kernels; an estimate");
        add_row_if_any(rows, ledger->other_processes, "other processes", "");
    } else if (ledger->other_processes > 0) {
        add_row_if_any(rows, figure_less(ledger->unseen, ledger->other_processes), "outside",
                       "context and libraries");
        add_row(rows, ledger->other_processes, "other processes", "");
    } else {
        add_row_if_any(rows, ledger->unseen, "outside",
                       is_known(ledger->direct)
                           ? "context, kernels and other processes; an estimate"
                           : "context, libraries and other processes");
    }
    if (is_known(ledger->free) || is_known(ledger->capacity))
        add_row(rows, ledger->free, "free", "");
}

void print_ledger(const struct terminal *terminal, const struct ledger *ledger,
                  const struct moment *moment, struct sites *sites)
{
    int64_t held =
        known_or(ledger->reserved, 0) - known_or(ledger->unmapped, 0) + known_or(ledger->direct, 0);
    struct ledger_rows rows = {
        .table.columns = "rlbs",
        .whole = larger(ledger->capacity, held + known_or(ledger->free, 0)),
        .bar_width = terminal->is_bounded && terminal->width < 110 ? NARROW_BAR_WIDTH : BAR_WIDTH,
    };

    if (is_known(ledger->capacity)) {
        table_cell(&rows.table, "%s", SIZE_TEXT(ledger->capacity));
        table_cell(&rows.table, "capacity");
        table_cell(&rows.table, "%s", "");
        table_cell(&rows.table, "%s", "");
    }
    if (!moment || moment->has_pool)
        add_pool_rows(&rows, ledger, moment, sites);
    add_row_if_any(&rows, ledger->unmapped, "unmapped", "of the above, and off the card for now");
    add_row_if_any(&rows, ledger->direct, "direct", largest_parts(moment, sites, TERM_DIRECT).text);
    add_sampled_rows(&rows, ledger);
    add_row_if_any(&rows, ledger->managed, "managed", "apart: it moves between host and card");
    add_row_if_any(&rows, ledger->imported, "imported", "apart: it is charged to its owner");
    add_row_if_any(&rows, ledger->oversubscribed, "oversubscribed", "beyond the card's capacity");
    table_print(&rows.table, terminal);
}
