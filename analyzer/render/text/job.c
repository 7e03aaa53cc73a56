#include <ctype.h>
#include <inttypes.h>

#include "advice/jobs.h"
#include "render/job.h"
#include "render/text/table.h"

enum { BAR_WIDTH = 12, NAMED_TROUBLES = 8, NAMED_FINDINGS = 4, NAMED_NOTES = 8 };

static struct site_text capitalised(const char *text)
{
    struct site_text result;

    snprintf(result.text, sizeof result.text, "%s", text);
    result.text[0] = (char)toupper((unsigned char)result.text[0]);
    return result;
}

static struct short_text number_or_blank(int64_t number)
{
    struct short_text result = {""};

    if (is_known(number))
        snprintf(result.text, sizeof result.text, "%" PRId64, number);
    return result;
}

static const char *remark_on(const struct job_process *process, const struct use *use)
{
    if (process->damaged)
        return "damaged trace";
    if (process->ooms && (!use || process->last_oom.ordinal == use->ordinal))
        return process->died_of_oom ? "out of memory" : "survived an OOM";
    if (use && use->is_outlier)
        return "outlier";
    if (process->exit_status > 0)
        return "failed";
    if (process->lacks_end)
        return "no end";
    return use && use->is_stray ? "context only" : "";
}

static bool ranks_name_all(const struct job *job)
{
    int64_t previous = UNKNOWN;

    array_for_each (process, &job->processes) {
        if (!is_known((*process)->rank) || (*process)->rank == previous)
            return false;
        previous = (*process)->rank;
    }
    return true;
}

/* Without a use, the row only names the process. */
static void add_row(struct table *table, const struct job *job, const struct job_process *process,
                    const struct use *use, bool shows_pid)
{
    const bool is_named = is_known(known_or(process->rank, process->pid));

    table_cell(table, "%s", is_named ? number_or_blank(process->rank).text : process->name);
    table_cell(table, "%s", shows_pid ? number_or_blank(process->pid).text : "");
    table_cell(table, "%s", job->hosts > 1 ? process->host : "");
    if (use && *use->uuid && !is_known(job->cards.items[use->card].ordinal))
        table_cell(table, "%.12s", use->uuid);
    else
        table_cell(table, "%s", use ? number_or_blank(use->ordinal).text : "");
    table_cell(table, "%s", use ? SIZE_TEXT(use->counters.peak_allocated) : "");
    table_cell(table, "%s", use ? SIZE_TEXT(use->counters.peak_reserved) : "");
    table_cell(table, "%s", use ? SIZE_TEXT(use->footprint) : "");
    table_cell(table, "%s",
               use && job->worst ? bar_of(use->footprint, job->worst->footprint, BAR_WIDTH).text
                                 : "");
    table_cell(table, "%s", use && is_known(use->headroom) ? SIZE_TEXT(use->headroom) : "");
    table_cell(table, "%s", remark_on(process, use));
}

static bool has_outlier(const struct job_process *process)
{
    array_for_each (use, &process->uses) {
        if (use->is_outlier)
            return true;
    }
    return false;
}

static bool has_no_known_end(const struct job_process *process)
{
    return process->lacks_end && !is_known(process->failure_time);
}

/* As members_text, or NULL where there are none. */
static char *processes_that(const struct job *job,
                            bool (*matches)(const struct job_process *process))
{
    process_list processes = {0};

    array_for_each (process, &job->processes) {
        if (matches(*process))
            array_push(&processes, *process);
    }

    char *names = processes.count ? processes_text(&processes) : NULL;
    array_free(&processes);
    return names;
}

char *spread_sentence(const struct job *job, bool *has_outliers)
{
    char *names = processes_that(job, has_outlier);
    char *sentence = NULL;

    *has_outliers = names != NULL;
    if (job->worst != job->median)
        sentence =
            string_format("The median footprint is %s, and the largest %s (%s). Outliers: %s.",
                          SIZE_TEXT(job->median->footprint), SIZE_TEXT(job->worst->footprint),
                          job->worst->process->name, names ? names : "none");
    free(names);
    return sentence;
}

static void print_spread(const struct terminal *terminal, const struct job *job)
{
    bool has_outliers;
    char *sentence = spread_sentence(job, &has_outliers);

    if (sentence) {
        terminal_blank_line(terminal);
        terminal_line(terminal, has_outliers ? STYLE_WARNING : STYLE_PLAIN, "%s", sentence);
    }
    free(sentence);
}

void print_ranks(const struct terminal *terminal, const struct job *job)
{
    static const char *const names[] = {"rank",     "pid",       "host", "GPU",  "allocated",
                                        "reserved", "footprint", "",     "free", ""};
    struct table table = {.columns = "rrsrrrrbrl"};
    const bool shows_pid = !ranks_name_all(job);

    terminal_line(terminal, STYLE_BOLD, "Peaks of %s process%s on %s %sGPU%s",
                  COUNT_TEXT((int64_t)job->processes.count), job->processes.count == 1 ? "" : "es",
                  COUNT_TEXT((int64_t)job->cards.count), job->simulated ? "simulated " : "",
                  plural((int64_t)job->cards.count));
    table_heading(&table, names);
    array_for_each (process, &job->processes) {
        if (!(*process)->uses.count)
            add_row(&table, job, *process, NULL, shows_pid);
        array_for_each (use, &(*process)->uses) {
            if (!use->is_stray || use == process_main_use(*process))
                add_row(&table, job, *process, use, shows_pid);
        }
    }
    table_print(&table, terminal);
    print_spread(terminal, job);
}

static struct site_text trouble_text(const struct job_process *process)
{
    struct site_text result;

    if (process->died_of_oom || !is_known(process->failure_time))
        snprintf(result.text, sizeof result.text, "%s at %.240s (%s)",
                 process->died_of_oom ? "ran out of memory" : "survived an OOM",
                 process->last_oom.site, cause_name(process->last_oom.cause));
    else
        snprintf(result.text, sizeof result.text,
                 "exited with status %" PRId64 ", and not from an OOM that was recorded",
                 process->exit_status);
    return result;
}

static void print_later_troubles(const struct terminal *terminal, const struct job *job)
{
    const struct job_process *first = job_first_failure(job);
    const size_t count = job->troubled.count;
    const size_t shown = (size_t)smaller((int64_t)count, NAMED_TROUBLES);
    struct table table = {.columns = "lrs"};
    bool spans_hosts = false;

    for (size_t i = first != NULL; i < count; i++) {
        const struct job_process *process = job->troubled.items[i];
        const bool follows = first && is_known(process->failure_time);

        spans_hosts |= follows && strcmp(process->host, first->host) != 0;
        if (i >= shown)
            continue;
        table_cell(&table, "%s", process->name);
        table_cell(&table, "%s%s",
                   follows ? DURATION_TEXT(process->failure_time - first->failure_time) : "",
                   follows ? " later" : "");
        table_cell(&table, "%s", trouble_text(process).text);
    }
    table_print(&table, terminal);
    if (count > shown)
        terminal_line(terminal, STYLE_DIM, "  and %zu more, which --json lists", count - shown);
    if (spans_hosts)
        terminal_line(terminal, STYLE_DIM, "  The order rests on the hosts' clocks agreeing.");
}

static void print_unended(const struct terminal *terminal, const struct job *job)
{
    char *names = processes_that(job, has_no_known_end);

    if (names)
        terminal_line(terminal, STYLE_PLAIN,
                      "%s left no end to the trace, and so no time of failure. A launcher kills "
                      "the other ranks when one fails, but a crash looks the same.",
                      capitalised(names).text);
    free(names);
}

static void print_all_clear(const struct terminal *terminal, const struct job *job)
{
    const struct job_process *process = job_process_to_explain(job);
    const struct use *use = process_main_use(process);

    terminal_line(terminal, STYLE_BOLD, "None of the %s processes ran out of memory%s. %s %s.",
                  COUNT_TEXT((int64_t)job->processes.count),
                  job->complete ? "" : " in what was recorded", capitalised(process->name).text,
                  use && is_known(use->headroom) ? "had the least room" : "held the most");
}

char *first_failure_sentence(const struct job *job)
{
    const struct job_process *first = job_first_failure(job);

    if (!first)
        return NULL;

    const char *host = job->hosts > 1 ? first->host : "";
    return string_format("%s%s%s failed first: it %s.", capitalised(first->name).text,
                         *host ? " on " : "", host, trouble_text(first).text);
}

void print_failures(const struct terminal *terminal, const struct job *job)
{
    char *first = first_failure_sentence(job);

    if (first)
        terminal_line(terminal, STYLE_BAD, "%s", first);
    else if (job->troubled.count)
        terminal_line(terminal, STYLE_BOLD, "No process died of an OOM.");
    else
        print_all_clear(terminal, job);
    print_later_troubles(terminal, job);
    print_unended(terminal, job);
    free(first);
}

/* Findings of a kind are adjacent, and many hosts tend to repeat each other's. */
void print_job_findings(const struct terminal *terminal, const struct job *job)
{
    size_t alike = 0;

    if (!job->misplacements.count)
        return;
    terminal_blank_line(terminal);
    terminal_line(terminal, STYLE_BOLD, "How the GPUs are used");
    array_for_each (each, &job->misplacements) {
        struct advice advice = advice_for_misplacement(job, each);

        if (++alike <= NAMED_FINDINGS)
            terminal_line(terminal, STYLE_WARNING, "  %s", advice.findings.items->text);
        if (each == array_last(&job->misplacements) || each[1].kind != each->kind) {
            if (alike > NAMED_FINDINGS)
                terminal_line(terminal, STYLE_DIM, "  and %zu more like it, which --json lists",
                              alike - NAMED_FINDINGS);
            terminal_line(terminal, STYLE_PLAIN, "      %s", advice.fixes.items->reason);
            alike = 0;
        }
        advice_free(&advice);
    }
}

static void add_differences(struct table *table, const char *title, const difference_list *rows,
                            size_t most)
{
    for (size_t i = 0; i < rows->count && i < most; i++) {
        const int64_t *bytes = rows->items[i].bytes;
        const int64_t gain = bytes[SIDE_WORST] - bytes[SIDE_MEDIAN];

        table_cell(table, "%s", i ? "" : title);
        table_cell(table, "%s", rows->items[i].name);
        table_cell(table, "%s", SIZE_TEXT(bytes[SIDE_MEDIAN]));
        table_cell(table, "%s", SIZE_TEXT(bytes[SIDE_WORST]));
        table_cell(table, "%c%s", gain < 0 ? '-' : '+', SIZE_TEXT(llabs(gain)));
    }
}

void print_difference(const struct text_view *view, const struct difference *difference)
{
    const char *median = difference->uses[SIDE_MEDIAN]->process->name;
    const char *worst = difference->uses[SIDE_WORST]->process->name;
    struct table table = {.columns = "lsrrr"};

    terminal_blank_line(&view->terminal);
    terminal_line(&view->terminal, STYLE_BOLD, "How %s differs from the median, %s", worst, median);
    table_heading(&table, (const char *const[]){"", "", median, worst, "change"});
    add_differences(&table, "peak", &difference->terms, SIZE_MAX);
    add_differences(&table, "category", &difference->categories, SIZE_MAX);
    add_differences(&table, "site", &difference->sites, view->rows);
    table_print(&table, &view->terminal);
}

struct shared_note {
    const char *text;
    process_list processes;
};

typedef ARRAY(struct shared_note) shared_note_list;

static void add_notes(shared_note_list *notes, struct map *places,
                      const struct job_process *process)
{
    array_for_each (text, &process->notes) {
        const uint64_t key = hash_text(*text);

        if (!map_get(places, key)) {
            array_push(notes, (struct shared_note){.text = *text});
            map_put(places, key, notes->count);
        }
        if (notes->items)
            array_push(&notes->items[map_get(places, key) - 1].processes, process);
    }
}

static void print_shared_notes(const struct terminal *terminal, const shared_note_list *notes,
                               size_t first)
{
    const size_t end = (size_t)smaller((int64_t)notes->count, (int64_t)first + NAMED_NOTES);

    for (size_t i = first; i < end; i++) {
        char *names = processes_text(&notes->items[i].processes);

        terminal_line(terminal, STYLE_WARNING, "Note on %s: %s", names, notes->items[i].text);
        free(names);
    }
    if (end < notes->count)
        terminal_line(terminal, STYLE_DIM, "and %zu more notes, which --json lists",
                      notes->count - end);
}

char *missing_ranks_sentence(const struct job *job)
{
    if (!job->missing_ranks.count)
        return NULL;

    char *names = numbers_text("rank", "ranks", &job->missing_ranks);
    char *sentence = string_format("No trace of %s could be read here.", names);
    free(names);
    return sentence;
}

void print_job_assumptions(const struct terminal *terminal, const struct job *job)
{
    struct map printed = {0};

    array_for_each (process, &job->processes) {
        array_for_each (text, &(*process)->assumptions) {
            if (printed.count < NAMED_NOTES && !map_put(&printed, hash_text(*text), 1))
                print_notes(terminal, text, 1);
        }
    }
    map_free(&printed);
}

void print_job_notes(const struct terminal *terminal, const struct job *job,
                     const struct job_process *shown)
{
    shared_note_list notes = {0};
    struct map places = {0};

    if (shown)
        add_notes(&notes, &places, shown);

    const size_t first = notes.count;
    array_for_each (process, &job->processes)
        add_notes(&notes, &places, *process);

    char *missing = missing_ranks_sentence(job);
    if (notes.count > first || missing)
        terminal_blank_line(terminal);
    print_notes(terminal, &missing, missing != NULL);
    free(missing);
    print_shared_notes(terminal, &notes, first);
    array_for_each (note, &notes)
        array_free(&note->processes);
    array_free(&notes);
    map_free(&places);
}
