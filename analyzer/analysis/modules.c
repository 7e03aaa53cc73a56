#include "analysis/modules.h"

#include "analysis/keys.h"

static bool is_number(const char *component)
{
    const size_t digits = strspn(component, "0123456789");

    return digits && digits == strcspn(component, ".");
}

/* Up to the component after the last number. A number at the very end, as in to_out.0, is a detail
 * of a part that has been found already. */
static size_t part_length(const char *path)
{
    size_t length = strlen(path);
    bool follows_number = false;

    for (const char *next = path; *next; next += *next == '.') {
        const bool is_numbered = is_number(next);

        next += strcspn(next, ".");
        if (follows_number)
            length = (size_t)(next - path);
        follows_number = is_numbered;
    }
    return length;
}

static bool is_state(enum category category)
{
    return category == CATEGORY_WEIGHTS || category == CATEGORY_GRADIENTS ||
           category == CATEGORY_OPTIMIZER;
}

static char *part_of(struct sites *sites, const struct holder *holder, bool sums_up_state)
{
    const struct labels labels = holding_labels(sites, holder->example);

    if (!labels.module_path)
        return labels.module_class ? string_format("%s", labels.module_class) : NULL;

    char *part = string_copy(labels.module_path, sums_up_state && is_state(holder->category)
                                                     ? 0
                                                     : part_length(labels.module_path));
    char *text = string_format("%s", module_text(sites, labels.model, part).text);
    free(part);
    return text;
}

/* Where `other` is NULL, every number becomes a star. Otherwise both have the same shape. */
static char *with_stars(const char *path, const char *other)
{
    char *result = memory_zeroed(strlen(path) + 1, 1), *out = result;

    for (size_t length; *path; path += length) {
        length = strcspn(path, ".");
        if (is_number(path) &&
            (!other || strncmp(path, other, length) != 0 || strcspn(other, ".") != length))
            *out++ = '*';
        else
            out = mempcpy(out, path, length);
        if (path[length])
            *out++ = path[length++];
        if (other)
            other = strchrnul(other, '.') + (strchr(other, '.') != NULL);
    }
    return result;
}

static int largest_first(const void *left, const void *right)
{
    const struct module_row *first = left, *second = right;

    if (first->holder.bytes != second->holder.bytes)
        return COMPARE(second->holder.bytes, first->holder.bytes);

    const int order = strverscmp(first->path ? first->path : "", second->path ? second->path : "");
    return order ? order : COMPARE(first->holder.category, second->holder.category);
}

static module_row_list parts_of(const holder_list *holders, struct sites *sites, bool sums_up_state)
{
    module_row_list parts = {0};
    struct map places = {0};

    array_for_each (holder, holders) {
        char *path = part_of(sites, holder, sums_up_state);
        const uint64_t key = key_with_text(holder->category, path ? path : "");

        if (map_get(&places, key)) {
            holder_add(&parts.items[map_get(&places, key) - 1].holder, holder);
            free(path);
        } else {
            array_push(&parts, (struct module_row){*holder, path, .layers = 1});
            map_put(&places, key, parts.count);
        }
    }
    map_free(&places);
    array_sort(&parts, largest_first);
    return parts;
}

/* A Sequential's members are alike only if they have one class and about one size. */
static uint64_t likeness(struct sites *sites, const struct module_row *part)
{
    char *pattern = with_stars(part->path, NULL);
    const bool is_member = strlen(pattern) && pattern[strlen(pattern) - 1] == '*';
    const char *class_name =
        is_member ? holding_labels(sites, part->holder.example).module_class : "";
    const uint64_t key = key_with_text(key_with_text(part->holder.category, pattern), class_name);

    free(pattern);
    return key;
}

static void fold_into(struct module_row *row, struct module_row *part)
{
    char *path = with_stars(row->path, part->path);

    holder_add(&row->holder, &part->holder);
    row->least = part->holder.bytes;
    row->layers++;
    free(row->path);
    free(part->path);
    row->path = path;
}

module_row_list module_rows_of(const struct moment *moment, struct sites *sites, enum term term,
                               bool sums_up_state, holding_filter *wanted, const void *context)
{
    holder_list holders =
        holders_where(moment, sites, term, BY_MODULE_AND_CATEGORY, wanted, context);
    module_row_list parts = parts_of(&holders, sites, sums_up_state), rows = {0};
    struct map places = {0};

    array_for_each (part, &parts) {
        const uint64_t key = part->path ? likeness(sites, part) : 0, place = map_get(&places, key);

        if (part->path && place && 4 * part->holder.bytes > 3 * rows.items[place - 1].most) {
            fold_into(&rows.items[place - 1], part);
            continue;
        }
        part->most = part->least = part->holder.bytes;
        array_push(&rows, *part);
        map_put(&places, key, rows.count);
    }
    map_free(&places);
    array_free(&parts);
    array_free(&holders);
    array_sort(&rows, largest_first);
    return rows;
}

void module_rows_free(module_row_list *rows)
{
    array_for_each (row, rows)
        free(row->path);
    array_free(rows);
}
