/* Joins the processes of one card. Ordinals cannot, since CUDA_VISIBLE_DEVICES renumbers them. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/job/job.h"
#include "analysis/keys.h"

/* Containers that share a real card have different host names, while every machine's simulated
 * cards have the same UUIDs. */
static uint64_t card_key(const struct use *use)
{
    const bool is_unique = *use->uuid && !use->process->simulated;
    const uint64_t host = hash_text(is_unique ? "" : use->process->host);

    /* A snapshot says neither whose it is nor which card it is of. */
    if (!*use->uuid && !is_known(use->process->pid))
        return key_with(hash_text(use->process->path), (uint64_t)use->ordinal);
    return *use->uuid ? key_with_text(host, use->uuid) : key_with(host, (uint64_t)use->ordinal);
}

/* Adds the hosts on which a card has two numbers, or a number two cards. */
static void find_renumbered_hosts(const struct job *job, struct map *hosts)
{
    struct map cards_by_number = {0};

    array_for_each (card, &job->cards) {
        array_for_each (entry, &card->uses) {
            const struct use *use = *entry;
            const uint64_t host = hash_text(use->process->host);
            const uint64_t earlier =
                map_put(&cards_by_number, key_with(host, (uint64_t)use->ordinal), use->card + 1);

            if (use->ordinal != card->ordinal || (earlier && earlier != use->card + 1))
                map_put(hosts, host, 1);
        }
    }
    map_free(&cards_by_number);
}

void job_join_cards(struct job *job)
{
    struct map places = {0};
    struct map hosts = {0};
    struct map renumbered = {0};

    array_for_each (process, &job->processes) {
        if ((*process)->uses.count)
            map_put(&hosts, hash_text((*process)->host), 1);
        array_for_each (use, &(*process)->uses) {
            const uint64_t key = card_key(use);

            if (!map_get(&places, key)) {
                array_push(&job->cards, (struct card){.ordinal = use->ordinal});
                map_put(&places, key, job->cards.count);
            }
            use->card = map_get(&places, key) - 1;
            array_push(&job->cards.items[use->card].uses, use);
        }
    }
    job->hosts = hosts.count;
    find_renumbered_hosts(job, &renumbered);
    array_for_each (card, &job->cards) {
        array_for_each (use, &card->uses) {
            if (map_get(&renumbered, hash_text((*use)->process->host)))
                card->ordinal = UNKNOWN;
        }
    }
    map_free(&places);
    map_free(&hosts);
    map_free(&renumbered);
}

struct site_text card_text(const struct job *job, const struct card *card)
{
    const struct use *use = card->uses.items[0];
    const char *host = job->hosts > 1 ? use->process->host : "";
    struct site_text result;

    if (is_known(card->ordinal) || !*use->uuid)
        snprintf(result.text, sizeof result.text, "GPU %" PRId64 "%s%.200s", use->ordinal,
                 *host ? " of " : "", host);
    else
        snprintf(result.text, sizeof result.text, "%.12s%s%.200s", use->uuid, *host ? " of " : "",
                 host);
    return result;
}
