#include "analysis/modules.h"
#include "render/text/parts.h"
#include "util/text.h"

/* A site is opened up if it holds this share of the table, and then has so many rows. */
#define OPENED_DIVISOR 4
#define OPENED_ROWS 4
#define CRUMB_DIVISOR 50

static struct site_text kind_text(const struct module_row *row)
{
    struct site_text text = {""};

    site_text_add(&text, "", "%s", category_name(row->holder.category));
    if (row->layers > 1)
        site_text_add(&text, ", ", "%s x %s%s", COUNT_TEXT(row->layers),
                      strcmp(SIZE_TEXT(row->most), SIZE_TEXT(row->least)) == 0 ? "" : "up to ",
                      SIZE_TEXT(row->most));
    return text;
}

/* Of the largest part's path, only what the row's own does not say. */
static struct site_text largest_part_text(struct sites *sites, const struct module_row *row)
{
    const struct labels labels = holding_labels(sites, row->holder.example);
    const struct site_text all = labels_text(sites, &labels);
    const char *rest = all.text;
    struct site_text text = {""};

    for (const char *own = row->path; own && *rest && *rest != ','; own = strchr(own + 1, '.')) {
        rest += strcspn(rest + 1, ".,") + 1;
        if (!*own)
            break;
    }
    if (row->path && labels.model && strcmp(row->path, labels.model) == 0 &&
        !text_starts_with(all.text, labels.model))
        rest = all.text;
    site_text_add(&text, "", "%s", rest + strspn(rest, "., "));
    return text;
}

static void add_module_row(struct table *table, struct sites *sites, const struct module_row *row,
                           enum term term, const char *indent)
{
    add_size_cells(table, &row->holder, term);
    table_cell(table, "%s%s", indent, row->path ? row->path : "(in no module)");
    table_cell(table, "%s", kind_text(row).text);
    table_cell(table, "%s", largest_part_text(sites, row).text);
}

struct one_site {
    struct sites *sites;
    uint64_t key;
};

static bool is_at_site(const struct holding *holding, const void *context)
{
    const struct one_site *site = context;

    return site_key(site->sites, holding->stack) == site->key;
}

void add_opened_site(struct table *table, const struct moment *moment, struct sites *sites,
                     const struct holder *holder, int64_t total)
{
    if (holder->bytes < total / OPENED_DIVISOR || !holder->example->block ||
        sites->recorded->probed.layers.count < 2)
        return;

    /* A line that loads a model is opened only where there is little else to see. */
    const bool is_all = holder->bytes >= total - total / 10;
    const bool sums_up_state = !is_all || holder->category != CATEGORY_WEIGHTS;
    module_row_list rows =
        module_rows_of(moment, sites, TERM_ALLOCATED, sums_up_state, is_at_site,
                       &(struct one_site){sites, site_key(sites, holder->stack)});
    size_t shown = 0, named = 0;

    while (shown < rows.count && shown < OPENED_ROWS + 2 * (size_t)is_all &&
           rows.items[shown].holder.bytes >= holder->bytes / CRUMB_DIVISOR)
        named += rows.items[shown++].path != NULL;
    for (size_t i = 0; named && (shown > 1 || rows.items[0].layers > 1) && i < shown; i++)
        add_module_row(table, sites, &rows.items[i], TERM_ALLOCATED, "  ");
    module_rows_free(&rows);
}

void print_modules(const struct text_view *view, const struct moment *moment, struct sites *sites,
                   enum term term)
{
    module_row_list rows = module_rows_of(moment, sites, term, false, NULL, NULL);
    struct table table = {.columns = "rrrlls"};
    int64_t rest = 0;

    table_heading(&table, (const char *const[]){term == TERM_STRANDED ? "strands" : "size", "live",
                                                "blocks", "module", "", "largest part"});
    for (size_t i = 0; i < rows.count; i++) {
        if (i < view->rows)
            add_module_row(&table, sites, &rows.items[i], term, "");
        else
            rest += rows.items[i].holder.bytes;
    }
    table_print(&table, &view->terminal);
    if (rows.count > view->rows)
        terminal_line(&view->terminal, STYLE_DIM, "  and %s in %zu more", SIZE_TEXT(rest),
                      rows.count - view->rows);
    module_rows_free(&rows);
}
