#include "encoder/encoder.h"

enum { MAX_SIDE = 2048 };

photo_format read_photo_format(model_reader *reader) {
    static const char *const FILTERS[] = {"bicubic", "bilinear", "lanczos", NULL};
    const cJSON *image = member(reader->file->header, "image");
    photo_format photo = {.filter = FILTER_BICUBIC};
    if (member(image, "filter"))
        photo.filter = (resize_filter)read_choice(reader, image, "filter", FILTERS);
    photo.rows = read_int(reader, image, "height", 1, MAX_SIDE);
    photo.columns = read_int(reader, image, "width", 1, MAX_SIDE);
    for (int c = 0; c < 3; c++) {
        const cJSON *mean = cJSON_GetArrayItem(member(image, "mean"), c);
        const cJSON *deviation = cJSON_GetArrayItem(member(image, "deviation"), c);
        photo.mean[c] = read_float(reader, mean, "mean", 0, 255);
        photo.deviation[c] = read_float(reader, deviation, "deviation", 0.001f, 1000);
    }
    return photo;
}

const encoder_spec *encoder_read(model_reader *reader, arena *arena) {
    static const char *const KINDS[] = {"cnn", "vit", NULL};
    const cJSON *section = member(reader->file->header, "encoder");
    bool is_vit = member(section, "kind") && read_choice(reader, section, "kind", KINDS) == 1;
    photo_format photo = read_photo_format(reader);
    if (is_vit)
        return vit_read(reader, photo, arena);
    return cnn_read(reader, photo, arena);
}
