/* Our own part in reading a photo: its chunks, JPEG's scan, TIFF's samples, colour and metadata. */
#include "fuzz.h"
#include "image/metadata.h"
#include "platform/process.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    set_environment("CAPTION_DECODE_SECONDS", "0"); /* a crash in another process would go unseen */
    const char *format = caption_image_format(bytes, size);
    bool is_others_work = format && strstr("JPEG XL,JPEG 2000,SVG,HEIC,AVIF,camera raw", format) &&
                          strcmp(format, "JPEG") != 0;
    if (is_others_work)
        return 0;
    photo_metadata photo;
    photo_metadata_read(&photo, as_file(bytes, size), NULL);
    xmp *packet = photo.packet;
    const char *text = packet ? xmp_serialise(packet) : NULL;
    CHECK(text != NULL);
    xmp *again = xmp_open(text, strlen(text), NULL);
    CHECK(again != NULL);
    xmp_close(again);
    photo_metadata_free(&photo);
    caption_image_set_threads(1 + (int)(size % 3));
    if (format && !strstr("PSD,BMP", format))
        caption_image_free(caption_image_decode(bytes, size, 16, NULL));
    return 0;
}
