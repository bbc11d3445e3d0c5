#include "analyzer/coverage/sightings.h"

#include "analyzer/base/amount.h"

void sightings_add(struct sightings *sightings, uint64_t address, int64_t count)
{
    uint32_t index = map_find_or_append(&sightings->index, address, 0, &sightings->list,
                                        (struct sighting){address, 0});

    amount_add(&sightings->list.items[index].count, count);
}

const struct sighting *sightings_find(const struct sightings *sightings, uint64_t address)
{
    uint32_t index = map_find(&sightings->index, address, 0);

    return index == MAP_ABSENT ? NULL : &sightings->list.items[index];
}

int64_t sightings_count(const struct sightings *sightings, uint64_t address)
{
    const struct sighting *sighting = sightings_find(sightings, address);

    return sighting ? sighting->count : 0;
}

void sightings_free(struct sightings *sightings)
{
    array_free(&sightings->list);
    map_free(&sightings->index);
}
