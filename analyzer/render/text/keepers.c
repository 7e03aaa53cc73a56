#include "advice/keeping.h"
#include "render/text/parts.h"
#include "render/text/table.h"

#define SHOWN_KEEPERS 6
#define CRUMB_DIVISOR 100

void print_keepers(const struct text_view *view, struct sites *sites, const share_list *shares,
                   const char *title)
{
    struct table table = {.columns = "rs"};
    int64_t rest = 0;
    size_t shown = 0;

    if (!shares->count)
        return;
    array_for_each (share, shares) {
        if (shown == SHOWN_KEEPERS || share->bytes < shares->items[0].bytes / CRUMB_DIVISOR) {
            rest = figure_sum(rest, share->bytes);
            continue;
        }
        shown++;
        table_cell(&table, "%s", SIZE_TEXT(share->bytes));
        table_cell(&table, "%s", keeper_text(sites, share).text);
    }
    terminal_blank_line(&view->terminal);
    terminal_line(&view->terminal, STYLE_BOLD, "%s", title);
    table_print(&table, &view->terminal);
    if (rest)
        terminal_line(&view->terminal, STYLE_DIM, "  and %s under %zu more", SIZE_TEXT(rest),
                      shares->count - shown);
    if (!keeper_of(sites, shares->items).survey->is_complete)
        terminal_line(
            &view->terminal, STYLE_DIM,
            "  The search for keepers could not follow everything, so this may not be all.");
}
