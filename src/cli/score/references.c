#include "cli/score/references.h"

#include "cli/common/program.h"
#include "report/paths.h"

#include <ctype.h>
#include <string.h>

static const char *kept(references *all, char *text) {
    const char *copy =
        memcpy(must(arena_alloc(&all->arena, strlen(text) + 1, 1)), text, strlen(text));
    free(text);
    return copy;
}

static const cJSON *either(const cJSON *object, const char *key, const char *other) {
    return json_member(object, json_member(object, key) ? key : other);
}

/* 139, "139" and "000139" are one id. */
static const char *id_text(references *all, const cJSON *id) {
    if (cJSON_IsNumber(id))
        return kept(all, format("%.0f", id->valuedouble));
    const char *text = cJSON_IsString(id) ? id->valuestring : "";
    while (text[0] == '0' && isdigit((unsigned char)text[1]))
        text++;
    return text;
}

/* The number in a name such as 000000000139.jpg or COCO_val2014_000000000042.jpg, or "". */
static const char *id_in_name(references *all, const char *file) {
    char *number = coco_number(file);
    return number ? kept(all, number) : "";
}

/* With forward slashes, and without the suffix of a stored grid. */
static const char *plain_path(references *all, const char *folder, const char *file) {
    char *path = folder && *folder ? format("%s/%s", folder, file) : format("%s", file);
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    if (strcmp(path_extension(path), ".npy") == 0)
        path[strlen(path) - strlen(".npy")] = '\0';
    return kept(all, path);
}

static void add_captions(reference *photo, const cJSON *given) {
    const cJSON *first = cJSON_IsArray(given) ? given->child : given;
    for (const cJSON *item = first; item; item = item == given ? NULL : item->next) {
        const char *text =
            cJSON_IsObject(item) ? json_text(item, "raw") : cJSON_GetStringValue(item);
        if (text && text[strspn(text, " \t\r\n")])
            cJSON_AddItemToArray(photo->captions, cJSON_CreateStringReference(text));
    }
}

static void add_photo(references *all, const cJSON *entry) {
    const char *file = cJSON_GetStringValue(either(entry, "file_name", "filename"));
    file = file ? file : json_text(entry, "file");
    const cJSON *id = either(entry, "image_id", "cocoid");
    id = id ? id : either(entry, "id", "imgid");
    reference *photo = &all->photos[all->count++];
    photo->file = file ? plain_path(all, json_text(entry, "filepath"), file) : "";
    photo->id = id ? id_text(all, id) : id_in_name(all, photo->file);
    photo->captions = cJSON_CreateArray();
    photo->boxes = json_member(entry, "boxes");
    const cJSON *several = either(entry, "captions", "sentences");
    add_captions(photo, several ? several : either(entry, "caption", "text"));
}

/* From their last bytes, with a slash lowest, so that paths lie beside those that end most alike.
 */
static int compare_backwards(const char *one, const char *other) {
    size_t a = strlen(one), b = strlen(other);
    for (; a > 0 && b > 0; a--, b--) {
        int own = one[a - 1] == '/' ? 0 : (uint8_t)one[a - 1];
        int others = other[b - 1] == '/' ? 0 : (uint8_t)other[b - 1];
        if (own != others)
            return own - others;
    }
    return (a > 0) - (b > 0);
}

static int compare_photos(const void *one, const void *other) {
    const reference *a = one, *b = other;
    if (*a->file || *b->file)
        return compare_backwards(a->file, b->file);
    return strcmp(a->id, b->id);
}

static int compare_ids(const void *one, const void *other) {
    return strcmp((*(reference *const *)one)->id, (*(reference *const *)other)->id);
}

static int compare_in_place(const void *one, const void *other) {
    const reference *a = one, *b = other;
    int order = compare_photos(a, b);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

/* Lists often repeat a photo, once for each of its captions. */
static void merge_and_index(references *all) {
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        all->photos[i].place = i;
    qsort(all->photos, all->count, sizeof(reference), compare_in_place);
    for (const reference *photo = all->photos; photo < all->photos + all->count; photo++) {
        if (count > 0 && compare_photos(&all->photos[count - 1], photo) == 0) {
            add_captions(&all->photos[count - 1], photo->captions);
            cJSON_Delete(photo->captions);
        } else {
            all->photos[count] = *photo;
            all->by_id[count] = &all->photos[count];
            count++;
        }
    }
    all->count = count;
    qsort(all->by_id, count, sizeof(reference *), compare_ids);
}

static reference *find_by_id(const references *all, const char *id) {
    reference key = {.id = id}, *wanted = &key;
    reference **at = bsearch(&wanted, all->by_id, all->count, sizeof(reference *), compare_ids);
    if (!at || !*id || (at > all->by_id && compare_ids(at, at - 1) == 0) ||
        (at + 1 < all->by_id + all->count && compare_ids(at, at + 1) == 0))
        return NULL;
    return *at;
}

/* Karpathy's and COCO's documents list their photos; any other is itself one. */
static const cJSON *photo_list(const cJSON *document) {
    const cJSON *images = json_member(document, "images");
    return cJSON_IsArray(images) ? images : NULL;
}

bool references_read(references *all, const cJSON *documents, const char *path) {
    const cJSON *document, *entry;
    size_t room = 0;
    cJSON_ArrayForEach(document, documents) {
        room += 1 + cJSON_GetArraySize(photo_list(document));
    }
    all->photos = must(arena_alloc(&all->arena, room, sizeof(reference)));
    all->by_id = must(arena_alloc(&all->arena, room, sizeof(reference *)));
    cJSON_ArrayForEach(document, documents) {
        if (!photo_list(document))
            add_photo(all, document);
        cJSON_ArrayForEach(entry, photo_list(document)) {
            add_photo(all, entry);
        }
    }
    merge_and_index(all);
    cJSON_ArrayForEach(document, documents) {
        cJSON_ArrayForEach(entry, json_member(document, "annotations")) {
            reference *photo = find_by_id(all, id_text(all, json_member(entry, "image_id")));
            if (photo)
                add_captions(photo, json_member(entry, "caption"));
        }
    }
    for (size_t i = 0; i < all->count; i++)
        if (all->photos[i].captions->child)
            return true;
    return complain(path, "holds no photo with a caption");
}

void references_free(references *all) {
    for (size_t i = 0; i < all->count; i++)
        cJSON_Delete(all->photos[i].captions);
    arena_free(&all->arena);
}

/* How many whole parts two paths share at their ends. */
static int shared_parts(const char *one, const char *other) {
    int parts = 0;
    for (size_t a = strlen(one), b = strlen(other); a > 0 && b > 0 && one[--a] == other[--b];)
        parts += (a == 0 || one[a - 1] == '/') && (b == 0 || other[b - 1] == '/');
    return parts;
}

/* Where a photo of this path would go. */
static size_t place_of(const references *all, const char *file) {
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_backwards(all->photos[middle].file, file) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The best fit, and any that fits as well, lies within two of that place. */
static reference *find_by_file(references *all, const char *file) {
    size_t place = place_of(all, file);
    reference *best = NULL;
    int most = 0;
    for (size_t i = place - MIN(place, 2); i < MIN(place + 2, all->count); i++) {
        int parts = shared_parts(all->photos[i].file, file);
        if (parts >= most)
            best = parts > most ? &all->photos[i] : NULL;
        most = MAX(most, parts);
    }
    return most > 0 ? best : find_by_id(all, id_in_name(all, file));
}

reference *reference_for(references *all, const cJSON *result) {
    const cJSON *id = json_member(result, "image_id");
    reference *photo = find_by_id(all, id_text(all, id));
    const char *file = cJSON_GetStringValue(id ? id : either(result, "file", "file_name"));
    if (!photo && file)
        photo = find_by_file(all, plain_path(all, NULL, file));
    return photo && photo->captions->child ? photo : NULL;
}
