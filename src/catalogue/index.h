/* An open index. docs/finding.md describes its tables. */
#ifndef INDEX_H
#define INDEX_H

#include "catalogue/database.h"
#include "report/record.h"

/* One of the folders that an index was opened for. A file's key is its path below `key`. */
typedef struct {
    char *given, *key;
} index_root;

/* SQL that keeps the rows whose key is ?1 or lies below it. "0" is the character after "/". */
#define UNDER_ROOT                                                                                 \
    " path >= ?1 AND path < CAST(?1 || '0' AS BLOB)"                                               \
    " AND (path = ?1 OR path > CAST(?1 || '/' AS BLOB)) "

struct caption_index {
    const caption_model *model;
    int width; /* of a vector */
    database *db;
    index_root *roots;
    int root_count;
    char *excluded, *languages; /* either may be NULL */
    int threads;
    bool has_videos;
    caption_options *options;
    caption_context *context; /* made on first need */
};

caption_context *index_context(caption_index *index, caption_error *error);
/* Absolute, and free of links to folders. */
char *key_of(const char *path);
/* The path that a key has for the caller, or NULL if it is under none of the roots. */
char *shown_path(const caption_index *index, const char *key);
/* For a public function that has tracked its failure in `failure`. */
caption_status pass_on(const caption_error *failure, caption_error *error);

#endif
