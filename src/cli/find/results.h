/* What caption-find writes. Both are false after a complaint. */
#ifndef FIND_RESULTS_H
#define FIND_RESULTS_H

#include "cli/find/request.h"

bool print_results(const request *request, const caption_entries *entries);
bool draw_results(const request *request, const caption_model *model,
                  const caption_entries *entries);

#endif
