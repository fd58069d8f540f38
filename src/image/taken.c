#include "image/taken.h"

#include "image/exif.h"
#include "image/xmp.h"

#include <stdio.h>
#include <string.h>

enum { ORIGINAL_TIME = 0x9003, DIGITISED_TIME = 0x9004 };

static const xmp_property XMP_DATES[] = {
    {"http://ns.adobe.com/exif/1.0/", "exif", "DateTimeOriginal", XMP_SIMPLE},
    {"http://ns.adobe.com/photoshop/1.0/", "photoshop", "DateCreated", XMP_SIMPLE},
    {"http://ns.adobe.com/xap/1.0/", "xmp", "CreateDate", XMP_SIMPLE},
};

static const struct {
    const char *separators; /* one of which comes before it */
    int least, most;
} AFTER_YEAR[] = {{"-:", 1, 12}, {"-:", 1, 31}, {"T ", 0, 23}, {":", 0, 59}, {":", 0, 60}};

/* -1 unless the text starts with exactly so many digits. */
static int digits_at(const char *text, size_t count) {
    if (strspn(text, "0123456789") != count)
        return -1;
    int number = 0;
    for (size_t i = 0; i < count; i++)
        number = 10 * number + text[i] - '0';
    return number;
}

int64_t read_date(const char *text, const char **end) {
    int64_t date = digits_at(text, 4);
    if (date <= 0)
        return 0;
    text += 4;
    bool has_ended = false;
    for (int i = 0; i < COUNT_OF(AFTER_YEAR); i++) {
        has_ended |= !*text || !strchr(AFTER_YEAR[i].separators, *text);
        int part = has_ended ? -1 : digits_at(text + 1, 2);
        has_ended = part < AFTER_YEAR[i].least || part > AFTER_YEAR[i].most;
        date = 100 * date + (has_ended ? AFTER_YEAR[i].least : part);
        text += has_ended ? 0 : 3;
    }
    if (end)
        *end = text;
    return date;
}

int64_t date_at(time_t time) {
    struct tm parts;
    char text[32];
    if (!localtime_r(&time, &parts) || !strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts))
        return 0;
    return read_date(text, NULL);
}

static int64_t exif_date(byte_span exif, int tag) {
    byte_span bytes = exif_camera_block(exif, tag);
    char text[20] = "";
    if (bytes.size > 0)
        memcpy(text, bytes.bytes, MIN(bytes.size, sizeof text - 1));
    return read_date(text, NULL);
}

static int64_t xmp_date(byte_span bytes) {
    xmp *packet = bytes.size > 0 ? xmp_open(bytes.bytes, bytes.size, NULL) : NULL;
    int64_t date = 0;
    for (int i = 0; packet && !date && i < COUNT_OF(XMP_DATES); i++) {
        const char *text = xmp_text(packet, XMP_DATES[i]);
        date = text ? read_date(text, NULL) : 0;
    }
    xmp_close(packet);
    return date;
}

static void find_date(decoding *job, void *found) {
    int64_t date = exif_date(job->exif, ORIGINAL_TIME);
    if (!date)
        date = xmp_date(job->xmp);
    *(int64_t *)found = date ? date : exif_date(job->exif, DIGITISED_TIME);
}

int64_t date_taken(const char *path) {
    int64_t date = 0;
    decoding_metadata(path, find_date, &date);
    return date;
}
