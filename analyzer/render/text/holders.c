#include "frameworks/frame_rules.h"
#include "render/source_line.h"
#include "render/text/parts.h"
#include "render/text/table.h"
#include "util/text.h"

enum { SHOWN_FRAMES = 12 };

static void add_site_cells(struct table *table, struct sites *sites, const struct holder *holder,
                           enum grouping grouping)
{
    struct site site = site_of(sites, holder->stack);
    struct source_line source = source_line_of(sites->tables, &site);
    const char *detail = site_detail(&site);
    const struct labels labels = holding_labels(sites, holder->example);
    bool by_model = grouping == BY_MODEL && site.has_model;

    if (by_model || !site.known)
        table_cell(table, "%s",
                   by_model        ? location_place(&site.model).text
                   : holder->stack ? "unknown"
                                   : "no stack recorded");
    else
        table_cell(table, "%s", location_place(&site.location).text);
    if (by_model)
        table_cell(table, "%s%sfrom %s", site.model.class_name, *site.model.class_name ? ", " : "",
                   location_place(&site.location).text);
    else if (*source.text || strcmp(site.location.function, "<module>") == 0 ||
             strcmp(site.location.function, location_place(&site.location).text) == 0)
        table_cell(table, "%s", source.text);
    else
        table_cell(table, "%s", location_function(&site.location).text);
    if (holder->is_private_pool || detail)
        table_cell(table, "%s", holder->is_private_pool ? "private pool" : detail);
    else if (holder_is_engines_part(sites, holder))
        table_cell(table, "%s", category_name(holder->category));
    else if (labels.module_class && !by_model)
        table_cell(table, "%s", labels_module(sites, &labels).text);
    else
        table_cell(table, "%s",
                   site.has_model && !by_model ? location_place(&site.model).text : "");
}

void add_size_cells(struct table *table, const struct holder *holder, enum term term)
{
    table_cell(table, "%s", SIZE_TEXT(holder->bytes));
    table_cell(table, "%s", term == TERM_STRANDED ? SIZE_TEXT(holder->live) : "");
    table_cell(table, "%s", COUNT_TEXT(holder->blocks));
}

static void add_row(struct table *table, struct sites *sites, const struct holder *holder,
                    enum term term, enum grouping grouping)
{
    add_size_cells(table, holder, term);
    if (grouping != BY_CATEGORY && grouping != BY_OPERATOR) {
        add_site_cells(table, sites, holder, grouping);
        return;
    }

    const struct site site = site_of(sites, holder->stack);
    const struct labels labels = holding_labels(sites, holder->example);
    table_cell(table, "%s",
               grouping == BY_CATEGORY  ? category_name(holder->category)
               : *labels.operation.text ? labels.operation.text
                                        : "(no operator)");
    table_cell(table, "%s", "");
    table_cell(table, "%s",
               labels.module_class ? labels_module(sites, &labels).text
                                   : location_place(&site.location).text);
}

static void print_table(const struct text_view *view, const struct moment *moment,
                        struct sites *sites, const holder_list *holders, size_t shown,
                        enum term term)
{
    struct table table = {.columns = "rrrsss"};

    table_heading(&table, (const char *const[]){term == TERM_STRANDED ? "strands" : "size", "live",
                                                "blocks", grouping_name(view->grouping), "",
                                                "largest part in"});
    for (size_t i = 0; i < shown; i++) {
        add_row(&table, sites, &holders->items[i], term, view->grouping);
        if (term == TERM_ALLOCATED && view->grouping == BY_SITE)
            add_opened_site(&table, moment, sites, &holders->items[i], moment_allocated(moment));
    }
    table_print(&table, &view->terminal);
}

/* Here there is room for all of a package's folders. */
static void print_frame(const struct terminal *terminal, const struct location *location,
                        enum style style)
{
    const char *package = location->line ? location_package(location) : NULL;
    const char *name = path_base_name(location->file);
    const struct site_text text = location_text(location);
    const char *from_name = package ? strstr(text.text, name) : NULL;

    if (from_name)
        terminal_line(terminal, style, "      %.*s%s", (int)(name - package), package, from_name);
    else
        terminal_line(terminal, style, "      %s", text.text);
}

static void print_unshown(const struct terminal *terminal, int64_t count)
{
    if (count)
        terminal_line(terminal, STYLE_DIM, "      (%s more frame%s)", COUNT_TEXT(count),
                      plural(count));
}

/* Of a Python program's stack, the Python frames and the user's own native ones tell the story. */
static void print_stack(const struct terminal *terminal, struct sites *sites, uint32_t stack)
{
    struct stack_walk walk = stack_walk_begin(sites->tables, stack);
    struct site site = site_of(sites, stack);
    enum own_rank lowest = site.location.is_python ? RANK_FRAMEWORK
                           : site.known            ? RANK_NATIVE_LIBRARY
                                                   : RANK_NEVER;
    struct location location;
    size_t count = 0;
    int64_t unshown = 0;

    if (*site.node)
        terminal_line(terminal, STYLE_DIM, "      %s", site.node);
    while (stack_walk_next(&walk, &location)) {
        enum own_rank rank =
            frame_own_rank(&location, sites->own_patterns, sites->own_pattern_count);

        if (!location.is_cut && rank < lowest)
            continue;
        if (count++ < SHOWN_FRAMES || ((rank >= RANK_OWN || location.is_cut) && count < 1000)) {
            print_unshown(terminal, unshown);
            print_frame(terminal, &location, rank >= RANK_OWN ? STYLE_PLAIN : STYLE_DIM);
            unshown = 0;
        } else {
            unshown++;
        }
    }
    print_unshown(terminal, unshown);
    if (!count)
        terminal_line(terminal, STYLE_DIM, "      no frames");
}

static void print_stacks(const struct text_view *view, struct sites *sites,
                         const holder_list *holders, size_t shown)
{
    for (const struct holder *holder = holders->items; holder < holders->items + shown; holder++) {
        const struct labels labels = holding_labels(sites, holder->example);
        struct site_text what = {""};

        site_text_add(&what, "", "%s", category_name(holder->category));
        site_text_add(&what, ": ", "%s", labels_text(sites, &labels).text);
        terminal_line(&view->terminal, STYLE_PLAIN, "  %s, %s block%s, %s",
                      SIZE_TEXT(holder->bytes), COUNT_TEXT(holder->blocks), plural(holder->blocks),
                      what.text);
        print_stack(&view->terminal, sites, holder->stack);
    }
}

void print_holders(const struct text_view *view, const struct moment *moment, struct sites *sites,
                   enum term term)
{
    static const char *const titles[] = {
        [TERM_ALLOCATED] = "Allocated by",
        [TERM_PENDING] = "Pending frees from",
        [TERM_DIRECT] = "Allocated outside the pool by",
        [TERM_MANAGED] = "Managed memory from",
        [TERM_STRANDED] = "Stranded by",
    };
    holder_list holders = holders_of(moment, sites, term, view->grouping);
    size_t shown = holders.count < view->rows ? holders.count : view->rows;
    int64_t rest = 0;

    if (!holders.count)
        return;
    while (view->skips_crumbs && shown > 1 &&
           holders.items[shown - 1].bytes < holders.items[0].bytes / 200)
        shown--;
    terminal_blank_line(&view->terminal);
    terminal_line(&view->terminal, STYLE_BOLD, "%s", titles[term]);
    if (view->grouping == BY_MODULE) {
        print_modules(view, moment, sites, term);
        shown = holders.count;
    } else if (view->grouping == BY_STACK)
        print_stacks(view, sites, &holders, shown);
    else
        print_table(view, moment, sites, &holders, shown, term);
    for (size_t i = shown; i < holders.count; i++)
        rest += holders.items[i].bytes;
    if (shown < holders.count)
        terminal_line(&view->terminal, STYLE_DIM, "  and %s in %zu more", SIZE_TEXT(rest),
                      holders.count - shown);
    array_free(&holders);
}

void print_live_holders(const struct text_view *view, const struct moment *moment,
                        struct sites *sites)
{
    const struct ledger *ledger = &moment->ledger;
    bool shows_direct = moment->has_pool && ledger->direct >= ledger->reserved / 20;
    bool direct_leads = shows_direct && ledger->direct > ledger->allocated;

    print_holders(view, moment, sites, direct_leads ? TERM_DIRECT : TERM_ALLOCATED);
    if (shows_direct)
        print_holders(view, moment, sites, direct_leads ? TERM_ALLOCATED : TERM_DIRECT);
}
