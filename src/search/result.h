/* Turns the search's tokens into the sentences and words that callers read. */
#ifndef RESULT_H
#define RESULT_H

#include "search/runners_up.h"
#include "text/reading.h"

enum { MOST_TAGS = 32 };

typedef struct {
    int length;
    int tokens[MOST_TOKENS];
    float log_probabilities[MOST_TOKENS];
    const float *maps[MOST_TOKENS];
    const likely_tokens *likely[MOST_TOKENS];
} token_path;

caption_result *result_new(void);
/* Copies the path; false when memory runs out. */
bool result_add(caption_result *result, const caption_options *options, const token_path *path);
/* Adds a sentence that is already in words, which lie in the result's arena. */
bool result_add_words(caption_result *result, const char *text, caption_word *words, int count,
                      grid_shape shape);
arena *result_arena(caption_result *result);
/* False when memory runs out. */
bool result_set_model(caption_result *result, const char *name);
/* The result then frees it. */
void result_keep_grid(caption_result *result, caption_grid *grid);
bool result_add_tag(caption_result *result, int index, const char *text, float probability);
/* Shortens a language model's text to the words that are marked, and gives a full stop to each
 * sentence that lost its end. False when memory runs out. */
bool result_keep_words(caption_result *result, const bool *is_kept);
/* Puts these words, which lie in the result's arena, in place of a language model's. Their
 * spellings make the new text. False when memory runs out. */
bool result_replace_words(caption_result *result, caption_word *words, int count);
/* Gives a word of the best sentence another map, which lies in the result's arena. */
void result_set_map(caption_result *result, int index, const float *map);
/* A copy in the result's arena, which ends a sentence. */
const char *with_full_stop(caption_result *result, const char *spelling);
bool result_set_warning(caption_result *result, const char *text);
/* Copies it; false when memory runs out. */
bool result_set_reading(caption_result *result, const caption_reading *found);
/* Likewise. */
bool result_set_vector(caption_result *result, const float *vector, int width);
void result_set_match(caption_result *result, float match);
void result_set_ending(caption_result *result, caption_ending ending);
void result_set_doubt(caption_result *result, const char *doubt);
/* A lack of memory shows when a sentence is next added. */
void result_set_source_word(caption_result *result, int index, const char *text);
/* Adds a caption's translation, whose words take the maps and doubts of those they align with. */
bool result_add_aligned(caption_result *result, const caption_sentence *translation,
                        const caption_sentence *caption);

#endif
