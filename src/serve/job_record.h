/* The record that a job's results make. */
#ifndef JOB_RECORD_H
#define JOB_RECORD_H

#include "serve/request.h"

/* Of one result. `image` is NULL if there was no picture. */
cJSON *served_record(const request *request, const caption_result *result,
                     const caption_image *image, caption_error *error);
/* Adds another picture's caption on a line of its own, and its tags. Frees `other`. */
void join_records(cJSON *record, cJSON *other);

#endif
