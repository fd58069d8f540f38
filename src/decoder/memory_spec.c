#include "decoder/memory.h"

#include <string.h>
#include <utf8proc.h>

enum { MOST_TRAITS = 256, MOST_CLASSES = 4096 };

/* Words of UTF-8, with single spaces between them. */
static bool is_name(const char *text) {
    int words = 1;
    int32_t character = ' ', last = ' ';
    for (const char *at = text; *at; last = character) {
        ptrdiff_t length = utf8proc_iterate((const uint8_t *)at, -1, &character);
        if (length < 0 || (character == ' ' && last == ' '))
            return false;
        words += character == ' ';
        at += length;
    }
    return last != ' ' && words <= MOST_NAME_WORDS && strlen(text) <= LONGEST_NAME;
}

static const char *read_name(model_reader *reader, const cJSON *item) {
    const char *name = read_string(reader, item, "a name");
    require(reader, is_name(name), "a name must be UTF-8 of at most %d words and %d bytes",
            MOST_NAME_WORDS, LONGEST_NAME);
    return name;
}

static void read_entries(memory_spec *spec, model_reader *reader, const cJSON *section) {
    int classes = read_int(reader, section, "classes", 1, MOST_CLASSES), thing_roots = 0;
    const float *traits = read_float_table(reader, "memory.traits", classes, spec->trait_count);
    const float *links = read_float_table(reader, "memory.links", spec->size, 2);
    const cJSON *singular = cJSON_GetArrayItem(member(section, "names"), 0);
    const cJSON *plural = cJSON_GetArrayItem(member(section, "plurals"), 0);
    require(reader, cJSON_GetArraySize(member(section, "plurals")) == spec->size,
            "a name lacks a plural");
    for (int i = 0; singular && plural && !reader->failed; i++, links += 2) {
        float parent = links[0], class = links[1];
        float first_of_group = i < spec->kinds ? 0 : (float)spec->kinds;
        bool has_parent = parent >= first_of_group && parent < (float)i;
        if (!require(reader, (has_parent || parent == -1) && class >= 0 && class < (float)classes,
                     "name %d has a wrong parent or class", i))
            return;
        spec->entries[i] = (memory_entry){read_name(reader, singular), read_name(reader, plural),
                                          traits + (size_t) class * spec->trait_count, (int)parent};
        thing_roots += i >= spec->kinds && !has_parent;
        singular = singular->next;
        plural = plural->next;
    }
    require(reader, thing_roots >= spec->slots - 1, "the memory has too few names for its slots");
}

const memory_spec *memory_read(model_reader *reader, grid_layout grid, arena *arena) {
    const cJSON *section = member(reader->file->header, "memory");
    int size = cJSON_GetArraySize(member(section, "names"));
    memory_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    memory_entry *entries = arena_alloc(arena, size, sizeof *entries);
    if (arena->failed || !require(reader, size >= 2, "the memory needs at least two names"))
        return NULL;
    *spec = (memory_spec){.size = size, .entries = entries, .grid = grid};
    spec->shape = read_stack_shape(reader, member(reader->file->header, "encoder"));
    spec->kinds = read_int(reader, section, "kinds", 1, size - 1);
    spec->slots = read_int(reader, section, "slots", 2, MOST_SLOTS);
    spec->trait_count = read_int(reader, section, "traits", 2, MOST_TRAITS);
    spec->sure = read_float(reader, member(section, "sure"), "sure", 0, 1);
    spec->vector_gain = read_float(reader, member(section, "vector_gain"), "vector_gain", 0, 1e6f);
    read_entries(spec, reader, section);

    int width = spec->shape.width;
    require(reader, width == grid.width, "the memory must be as wide as a cell");
    layer_reader layers = {reader, arena, .prefix = ""};
    spec->probes = read_float_table(reader, "pool.probes", spec->shape.heads, width);
    spec->value = read_linear(&layers, "pool.value", width, width);
    spec->project = read_linear(&layers, "pool.project", width, width);
    spec->mlp_norm = read_norm(&layers, "pool.mlp_norm", &spec->shape);
    spec->mlp_up = read_linear(&layers, "pool.widen", width, spec->shape.hidden_width);
    spec->mlp_down = read_linear(&layers, "pool.narrow", spec->shape.hidden_width, width);
    spec->vectors = read_linear(&layers, "memory.vectors", width, size);
    spec->extent = layers.extent;
    return spec;
}
