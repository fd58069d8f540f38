/* A hash table whose keys are texts. */
#ifndef TEXT_MAP_H
#define TEXT_MAP_H

#include "report/text.h"

/* It starts zeroed. */
typedef struct {
    struct text_map_slot *slots;
    size_t count, room;
} text_map;

/* Where the key's value is, until the next call. A new key is copied, and its value is NULL. */
void **text_map_at(text_map *map, const char *key);
/* For a map that is only a set: whether the key is new. */
bool text_map_add(text_map *map, const char *key);
/* `free_value` may be NULL. */
void text_map_free(text_map *map, void (*free_value)(void *value));

#endif
