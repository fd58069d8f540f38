#include "cli/caption/piped.h"

#include "cli/common/files.h"
#include "image/identify.h"
#include "platform/files.h"

#include <errno.h>
#include <string.h>

enum { WRITER_WAIT_MS = 1000 };

static char *read_picture(FILE *stream, size_t *size, caption_error *error) {
    if (is_known_to_exceed(stream, CAPTION_MAX_FILE_BYTES)) {
        error_set(error, CAPTION_BAD_INPUT, "the file is over the limit of 1 GiB");
        return NULL;
    }
    char *bytes = read_stream(stream, IDENTIFYING_BYTES, size);
    if (bytes && *size > IDENTIFYING_BYTES && caption_image_format(bytes, *size))
        bytes = read_further(stream, bytes, CAPTION_MAX_FILE_BYTES, size);
    if (!bytes)
        error_set(error, CAPTION_BAD_INPUT, "%s", failure_text(errno));
    return bytes;
}

char *read_piped_photo(const char *path, size_t *size, caption_error *error) {
    if (strcmp(path, "-") == 0)
        return read_picture(stdin, size, error);
    FILE *stream = open_without_hanging(path, WRITER_WAIT_MS);
    if (!stream) {
        error_set(error, CAPTION_BAD_INPUT, "%s", failure_text(errno));
        return NULL;
    }
    char *bytes = read_picture(stream, size, error);
    fclose(stream);
    if (!bytes || *size > 0)
        return bytes;
    error_set(error, CAPTION_BAD_INPUT, "is not a regular file, but a pipe that gave nothing");
    free(bytes);
    return NULL;
}
