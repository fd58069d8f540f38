#include "catalogue/additions.h"

#include "catalogue/store.h"
#include "platform/files.h"

bool index_knows(caption_index *index, const char *path, const file_info *info) {
    SCOPED char *key = key_of(path);
    db_begin(index->db, DB_READ);
    int64_t id =
        db_number(index->db,
                  "SELECT id FROM files WHERE path = ? AND stamp = ? AND record NOT NULL"
                  " AND (?3 IS NULL OR languages = ?3)",
                  WITH(db_path(key), db_integer(stamp_of(info)), db_text(index->languages)));
    return db_finish(index->db, NULL) && id != 0;
}

/* The run writes its sidecars later, so a person's words are left for the next refresh. */
bool index_add(caption_index *index, const char *path, const file_info *info, const cJSON *record,
               const caption_result *result, const described_video *video, caption_error *error) {
    if (!caption_result_vector(result))
        return FAIL(error, CAPTION_BAD_OPTION, "this model makes no vector at low effort");
    SCOPED char *key = key_of(path);
    file_state file = {key, stamp_of(info), SIDECARS_UNKNOWN, .modified = info->modified,
                       .is_video = video != NULL};
    if (!digest_of(path, &file.digest, error))
        return false;
    file_info now;
    if (!inspect_file(path, &now) || stamp_of(&now) != file.stamp)
        return BAD_INPUT(error, "it changed while it was being captioned");
    sighting seen = sighting_new(path, record, result, video, index->width);
    db_begin(index->db, DB_WRITE);
    store_recognise(index, &file); /* so that a photo that has moved keeps its id */
    store_add(index, &file, &seen);
    sighting_free(&seen);
    return db_finish(index->db, error);
}
