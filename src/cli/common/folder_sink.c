#include "cli/common/folder_sink.h"

#include "cli/common/files.h"

static bool write_under(sink *base, const char *name, const void *bytes, size_t size,
                        caption_error *error) {
    folder_sink *self = (folder_sink *)base;
    SCOPED char *path = self->folder ? path_join(self->folder, name) : format("%s", name);
    if (write_file(path, bytes, size))
        return true;
    self->has_complained = true;
    return BAD_INPUT(error, "%s cannot be written", name);
}

folder_sink folder_sink_at(const char *folder) {
    return (folder_sink){{write_under}, folder, false};
}

bool folder_sink_failed(const folder_sink *sink, const caption_error *error) {
    if (!sink->has_complained)
        complain(sink->folder, "%s", error->message);
    return false;
}
