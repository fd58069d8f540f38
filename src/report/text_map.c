#include "report/text_map.h"

#include "report/paths.h"

#include <string.h>

typedef struct text_map_slot {
    char *key; /* NULL in a free slot */
    void *value;
} slot;

static slot *slot_for(const text_map *map, const char *key) {
    size_t at = path_hash(key) % map->room;
    while (map->slots[at].key && strcmp(map->slots[at].key, key) != 0)
        at = (at + 1) % map->room;
    return &map->slots[at];
}

static void grow(text_map *map) {
    text_map old = *map;
    map->room = 2 * old.room + 16;
    map->slots = must(calloc(map->room, sizeof *map->slots));
    for (size_t i = 0; i < old.room; i++)
        if (old.slots[i].key)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void **text_map_at(text_map *map, const char *key) {
    if (2 * map->count >= map->room)
        grow(map);
    slot *own = slot_for(map, key);
    if (!own->key) {
        own->key = format("%s", key);
        map->count++;
    }
    return &own->value;
}

bool text_map_add(text_map *map, const char *key) {
    size_t before = map->count;
    text_map_at(map, key);
    return map->count > before;
}

void text_map_free(text_map *map, void (*free_value)(void *value)) {
    for (size_t i = 0; i < map->room; i++) {
        if (map->slots[i].key && free_value)
            free_value(map->slots[i].value);
        free(map->slots[i].key);
    }
    free(map->slots);
}
