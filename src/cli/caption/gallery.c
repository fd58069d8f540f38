#include "cli/caption/gallery.h"

#include "cli/common/folder_sink.h"
#include "platform/files.h"
#include "report/viewer.h"

#include <string.h>

enum { LONGEST_ASSET = 1 << 16 };

/* Each of our files is known by something that it has held in every release. */
static bool is_free_for_us(const char *folder) {
    static const char *const MARKS[][2] = {{"index.html", "<script src=\"photos.js\""},
                                           {"photos.js", "const SCALE = "},
                                           {"viewer.js", "function receiveDetail("},
                                           {"viewer.css", "#gallery"}};
    for (int i = 0; i < COUNT_OF(MARKS); i++) {
        SCOPED char *path = path_join(folder, MARKS[i][0]);
        SCOPED char *start = read_start(path, LONGEST_ASSET);
        if (start && *start && !strstr(start, MARKS[i][1]))
            return complain(path, "is not the viewer's, and would be replaced; give --html a "
                                  "folder of its own");
    }
    return true;
}

bool gallery_open(gallery *gallery, const char *folder) {
    if (!make_folders(folder))
        return false;
    if (try_lock_folder(folder, &gallery->lock) == LOCK_BUSY)
        return complain(folder, "another run is writing the same viewer");
    if (!is_free_for_us(folder))
        return false;
    SCOPED char *path = path_join(folder, VIEWER_LIST);
    if (!replacement_open(&gallery->list, path))
        return false;
    viewer_begin(gallery->list.stream);
    return true;
}

bool gallery_commit(gallery *gallery, const char *folder) {
    viewer_end(gallery->list.stream);
    if (!replacement_commit(&gallery->list, true))
        return false;
    folder_sink sink = folder_sink_at(folder);
    caption_error error;
    if (!viewer_write_page(&sink.base, &error))
        return folder_sink_failed(&sink, &error);
    return true;
}

void gallery_close(gallery *gallery) {
    replacement_discard(&gallery->list);
    if (gallery->lock)
        fclose(gallery->lock);
}
