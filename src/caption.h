/* libcaption: captions for photos, with a map of where the model looked for each word.
 *
 * The library never prints or exits. A function that can fail returns NULL or a status, and fills
 * `error` unless that is NULL. Messages give the cause; the caller knows the file's name.
 * Models, images, grids and results never change, so threads may share them. A context serves one
 * thread at a time. Every `_free` accepts NULL.
 */
#ifndef CAPTION_H
#define CAPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define CAPTION_VERSION "0.2.0"
/* The first default model. No function treats it specially. */
#define CAPTION_FORMER_DEFAULT "resnet50-lstm"
/* The model whose text tower checks every model's captions, once it is installed. */
#define CAPTION_CHECKING_MODEL "siglip2-transformer"

enum {
    CAPTION_MAX_PIXELS = 250000000,
    CAPTION_MAX_FILE_BYTES = 1 << 30,
    CAPTION_DEFAULT_BEAM = 3,
    CAPTION_MAX_BEAM = 32,
    CAPTION_MAX_WORDS = 100,
    CAPTION_MAX_TILES = 4,
    CAPTION_MAX_PICTURES = 16, /* in a conversation */
    CAPTION_MAX_RUNNERS_UP = 4,
    CAPTION_MAX_THREADS = 256,
    CAPTION_SIGNATURE_BYTES = 64,
};

typedef enum {
    CAPTION_OK = 0,
    CAPTION_BAD_INPUT = 1,
    CAPTION_BAD_MODEL = 2,
    CAPTION_BAD_OPTION = 3,
    CAPTION_NO_MEMORY = 4,
    CAPTION_MISSING_LIBRARY = 5,
    CAPTION_PULL_FAILED = 6,
    CAPTION_STOPPED = 7,
} caption_status;

typedef struct {
    caption_status status;
    char message[252];
} caption_error;

typedef struct caption_model caption_model;
typedef struct caption_context caption_context;
typedef struct caption_image caption_image;
typedef struct caption_grid caption_grid;
typedef struct caption_options caption_options;
typedef struct caption_result caption_result;
typedef struct caption_cache caption_cache;
typedef struct caption_batcher caption_batcher;

const char *caption_version(void);

/* The cores that the affinity mask and the cgroup quota allow. */
int caption_available_cores(void);

/* ---- Models ---- */

/* Takes a file, the name of an installed model, or NULL for the best one that is installed. With
 * NULL, a grid that another installed model made is decoded by that model. "auto" is the best quick
 * captioner with the best language model behind it, and "auto:QUICK+LANGUAGE" names the two. */
caption_model *caption_model_open(const char *name_or_path, caption_error *error);
const char *caption_default_model(void);
/* Calls `visit` for each installed model, with the file that its name leads to. */
typedef void caption_model_visitor(const char *name, const char *path, void *data);
void caption_list_models(caption_model_visitor *visit, void *data);
void caption_model_free(caption_model *model);
const char *caption_model_name(const caption_model *model);
/* Tells two model files of one name apart. */
uint64_t caption_model_checksum(const caption_model *model);
/* The longer side of the network's input: the `min_side` to open images with. It is 0 for a
 * model that translates. */
int caption_model_input_side(const caption_model *model);
/* Whether it is a language model by itself, which has no tags and no beam. */
bool caption_model_is_language_model(const caption_model *model);
/* The file that it was opened from, or NULL for "auto", which has two. */
const char *caption_model_path(const caption_model *model);

typedef enum {
    CAPTION_CAN_CAPTION = 0,
    CAPTION_CAN_TAG = 1,
    CAPTION_CAN_ANSWER = 2, /* questions; it can then also write paragraphs and read tiles */
    CAPTION_CAN_TRANSLATE = 3,
    CAPTION_CAN_CHECK = 4, /* by its own text tower, or by that of an installed model */
} caption_ability;
/* False for an ability that this release does not know. */
bool caption_model_can(const caption_model *model, caption_ability ability);

/* ---- Pulling models, which is all that ever uses the network ---- */

/* The library owns these two structures and may add members at their ends. */
typedef struct {
    const char *name;
    const char *source; /* the repository on the hub */
    const char *licence;
    uint64_t download_bytes;
} caption_offer;

typedef enum {
    CAPTION_PULL_WAITING = 0, /* for another pull of the same model */
    CAPTION_PULL_DOWNLOADING = 1,
    CAPTION_PULL_CHECKING = 2,
    CAPTION_PULL_CONVERTING = 3,
} caption_pull_stage;

typedef struct {
    caption_pull_stage stage;
    uint64_t bytes, total_bytes; /* of a download */
} caption_pull_progress;

/* Calls `visit` for each model that can be pulled, installed or not. */
typedef void caption_offer_visitor(const caption_offer *offer, void *data);
void caption_list_offers(caption_offer_visitor *visit, void *data);
/* Returns false to stop the pull, which can then be resumed. */
typedef bool caption_pull_listener(const caption_pull_progress *progress, void *data);
/* Installs a model in the user's cache, unless it is there already. `folder` holds the published
 * files, or is NULL to download them; a fine-tune of SmolVLM may come from one under any name.
 * `listener` may be NULL. */
caption_status caption_pull(const char *name, const char *folder, caption_pull_listener *listener,
                            void *data, caption_error *error);

/* ---- Images: upright, RGB, a byte a channel, rows from the top with no gaps ---- */

/* A large photo may be reduced while both sides stay at least `min_side`; 0 keeps every pixel. */
caption_image *caption_image_open(const char *path, int min_side, caption_error *error);
caption_image *caption_image_decode(const void *bytes, size_t size, int min_side,
                                    caption_error *error);
/* Lets those two, when this thread calls them, use so many for a HEIC or large JPEG; at first 1. */
void caption_image_set_threads(int threads);
caption_image *caption_image_from_rgb(const uint8_t *pixels, int width, int height,
                                      caption_error *error);

/* The bytes of one pixel, in their order in memory. Alpha is not premultiplied. */
typedef enum {
    CAPTION_PIXELS_RGB = 0,
    CAPTION_PIXELS_BGR = 1,
    CAPTION_PIXELS_RGBA = 2,
    CAPTION_PIXELS_BGRA = 3,
    CAPTION_PIXELS_GRAY = 4,
} caption_pixel_layout;
/* Copies the pixels. `stride` is the bytes from one row to the next, or 0 if rows have no gaps.
 * Transparent parts are laid on a plain ground, as those of a file are. */
caption_image *caption_image_from_pixels(const uint8_t *pixels, int width, int height,
                                         size_t stride, caption_pixel_layout layout,
                                         caption_error *error);
/* Antialiased bicubic, across and then down; each pass gives Pillow's bytes. */
caption_image *caption_image_resize(const caption_image *image, int width, int height,
                                    caption_error *error);
void caption_image_free(caption_image *image);
int caption_image_width(const caption_image *image);
int caption_image_height(const caption_image *image);
const uint8_t *caption_image_pixels(const caption_image *image);
/* Whether a larger `min_side` would have given more pixels. */
bool caption_image_is_reduced(const caption_image *image);
/* What had to be guessed or ignored in an ambiguous file, or NULL. It outlives the image. */
const char *caption_image_note(const caption_image *image);
/* "JPEG", "PNG" and so on from a file's first CAPTION_SIGNATURE_BYTES, or NULL. */
const char *caption_image_format(const void *bytes, size_t size);

/* ---- Grids: the encoder's features, as [rows][columns][channels] ---- */

caption_grid *caption_grid_new(const float *values, int rows, int columns, int channels,
                               caption_error *error);
/* Reads a float32 or float16 .npy file that holds one grid for this model. */
caption_grid *caption_grid_open(const caption_model *model, const char *path, caption_error *error);
void caption_grid_free(caption_grid *grid);
int caption_grid_rows(const caption_grid *grid);
int caption_grid_columns(const caption_grid *grid);
int caption_grid_channels(const caption_grid *grid);
const float *caption_grid_values(const caption_grid *grid);
/* The name of the model that decodes the grid: this one's, or that of the one that made it. */
const char *caption_grid_model(const caption_grid *grid, const caption_model *model);
/* Which model made the grid, as a line to put after "# " in a .npy header; "" if that is unknown.
 */
const char *caption_grid_note(const caption_grid *grid);
/* A copy that has such a note, for a grid that was stored in some other way. */
caption_grid *caption_grid_with_note(const caption_grid *grid, const char *note,
                                     caption_error *error);

/* ---- Options, for the model that they were made for, which must outlive them ---- */

caption_options *caption_options_new(const caption_model *model, caption_error *error);
void caption_options_free(caption_options *options);

typedef enum {
    CAPTION_OPTION_TEXT = 0,
    CAPTION_OPTION_NUMBER = 1, /* a whole number from 1 to `most` */
    CAPTION_OPTION_CHOICE = 2, /* one of `choices` */
    CAPTION_OPTION_LIST = 3,   /* words between commas; setting it again adds more */
    CAPTION_OPTION_REGION = 4, /* "x,y,width,height" */
    CAPTION_OPTION_SWITCH = 5, /* "1" for on, or "0" */
} caption_option_type;

/* The library owns this structure and may add members at its end. */
typedef struct {
    const char *name; /* that of the command's flag, such as "max-words" */
    caption_option_type type;
    const char *usual; /* a value that means the same as leaving it unset, or NULL */
    int most;
    const char *const *choices; /* with NULL after the last */
} caption_option;

/* Every option that can be set by name, and NULL past the last. */
const caption_option *caption_option_at(int index);
/* Whether there is such an option, and the text is of its type. It needs no model. */
caption_status caption_option_check(const char *name, const char *text, caption_error *error);
/* Sets any option from text, as in caption_options_set(options, "max-words", "12", &error). */
caption_status caption_options_set(caption_options *options, const char *name, const char *text,
                                   caption_error *error);
/* The `min_side` to open files with, for these options. For "auto" that is the quick model's, since
 * it reads a file again if its language model needs more. Pixels that come from no file should have
 * at least caption_model_input_side. */
int caption_options_input_side(const caption_options *options);
/* Makes each result keep its picture's grid, for caption_result_grid. */
void caption_options_keep_grid(caption_options *options, bool keeps);

/* The next functions set the same options from values of C's own types. */
caption_status caption_options_set_beam(caption_options *options, int beam, caption_error *error);
/* Limits in words, the prompt's included; 0 keeps the model's own. */
caption_status caption_options_set_length(caption_options *options, int min_words, int max_words,
                                          caption_error *error);
/* Every caption starts with these words. */
caption_status caption_options_set_prompt(caption_options *options, const char *text,
                                          caption_error *error);
/* Gives this sentence's maps and probabilities in place of a search. Replaces a prompt. */
caption_status caption_options_set_explain(caption_options *options, const char *text,
                                           caption_error *error);
/* Adds words, separated by spaces or commas, that the search never chooses. */
caption_status caption_options_ban(caption_options *options, const char *words,
                                   caption_error *error);
/* Attends only to this part of the upright photo; all four run from 0 to 1. */
caption_status caption_options_set_region(caption_options *options, float x, float y, float width,
                                          float height, caption_error *error);
/* The `index`th word of the prompt or sentence that is outside the vocabulary, or NULL. */
const char *caption_options_unknown_word(const caption_options *options, int index);

/* The next three are refused unless the model is a language model, or "auto". */
typedef enum { CAPTION_STYLE_SHORT = 0, CAPTION_STYLE_LONG = 1 } caption_style;
caption_status caption_options_set_style(caption_options *options, caption_style style,
                                         caption_error *error);
/* The result's sentence is then the answer. */
caption_status caption_options_set_question(caption_options *options, const char *text,
                                            caption_error *error);
/* Also shows the photo in this many tiles along its longer side, for small print; 1 is none. */
caption_status caption_options_set_tiles(caption_options *options, int count, caption_error *error);
/* Hears a language model's text piece by piece, and returns false to fail with CAPTION_STOPPED.
 * The pieces make up the sentence's text. Other models do not call it. A description that is
 * checked before it is chosen, as "auto" does, comes in one piece. */
typedef bool caption_text_listener(const char *piece, void *data);
void caption_options_set_listener(caption_options *options, caption_text_listener *listener,
                                  void *data);

typedef enum { CAPTION_ROLE_USER = 0, CAPTION_ROLE_ASSISTANT = 1 } caption_role;
/* Adds a message to the conversation that comes before the job's image and the question. Messages
 * of one role in a row are read as one, and the option "context" is the system prompt. The text is
 * copied, and may be empty; the images must outlive the options. Heatmaps are of the job's image,
 * or else of the last one here. Only a language model, or "auto", takes messages. */
caption_status caption_options_add_message(caption_options *options, caption_role role,
                                           const char *text, const caption_image *const *images,
                                           int image_count, caption_error *error);

/* ---- Captioning. NULL options mean the defaults. ---- */

/* Owns threads and buffers; 0 threads means every available core. The model must outlive it. */
caption_context *caption_context_new(const caption_model *model, int threads, caption_error *error);
void caption_context_free(caption_context *context);
/* The instruction set in use, which the CAPTION_KERNELS environment variable can force. */
const char *caption_context_kernels(const caption_context *context);

/* Asked between a network's layers, in the caller's thread, and free to make the work wait. Returns
 * the most threads to go on with, or 0 to fail what is being worked on with CAPTION_STOPPED. */
typedef int caption_pacer(bool is_language_model, void *data);
void caption_context_set_pacer(caption_context *context, caption_pacer *pacer, void *data);

/* Keeps a language model's work on recent pictures and prompts, so that a follow-up is quick. It
 * changes no result. Any threads, contexts and models may share one. */
caption_cache *caption_cache_new(size_t most_bytes, caption_error *error);
void caption_cache_free(caption_cache *cache);
/* The cache must last until the context is freed or given another. NULL, as at first, is none. */
void caption_context_set_cache(caption_context *context, caption_cache *cache);

/* Lets contexts that write with one language model, each in its own thread, share every pass over
 * its weights. A text joins and leaves when it likes, and no result changes. The oldest text's
 * context makes the passes while the others wait, so a slow listener or pacer holds up all. */
caption_batcher *caption_batcher_new(caption_error *error);
void caption_batcher_free(caption_batcher *batcher);
/* The batcher must last until the context is freed or given another. NULL, as at first, is none. */
void caption_context_set_batcher(caption_context *context, caption_batcher *batcher);
/* How many contexts are waiting for a pass, and so need none of a pacer's threads. */
int caption_batcher_waiting(const caption_batcher *batcher);

/* One picture of a batch. This structure will never grow: what is new goes in options and results.
 */
typedef struct {
    const caption_image *image; /* set either this */
    const caption_grid *grid;   /* or this; or neither, if there is a question or a conversation */
    const caption_options *options;
    caption_result *result; /* for the caller to free; NULL if the picture failed */
    caption_error error;    /* why it failed */
} caption_job;

/* Captions pictures side by side, which is faster than one by one. A picture that fails does not
 * stop the others. Jobs next to each other that have the same image share the work on it. Returns
 * the status of the first that failed, or CAPTION_OK. */
caption_status caption_describe_batch(caption_context *context, caption_job *jobs, int count);
/* A batch of one. */
caption_result *caption_describe(caption_context *context, const caption_image *image,
                                 const caption_options *options, caption_error *error);

/* The same work in two steps. With "auto" that is slower, since the quick model searches in both.
 */
caption_grid *caption_encode(caption_context *context, const caption_image *image,
                             caption_error *error);
/* A grid to decode with these same options. It differs from caption_encode's where "auto" turns to
 * its language model, and where a language model is to see tiles or a region. */
caption_grid *caption_encode_for(caption_context *context, const caption_image *image,
                                 const caption_options *options, caption_error *error);
caption_result *caption_decode(caption_context *context, const caption_grid *grid,
                               const caption_options *options, caption_error *error);
/* Decodes grids side by side, which is faster than one by one. On failure no result is left. */
caption_status caption_decode_batch(caption_context *context, const caption_grid *const *grids,
                                    int count, const caption_options *options,
                                    caption_result **results, caption_error *error);

/* The library fills this structure, which will never grow. */
typedef struct {
    float match;       /* as caption_result_match gives it */
    const char *doubt; /* "mismatch", or NULL */
} caption_verdict;

/* Checks any text against a picture, and writes no caption. Only its first fifty words or so count.
 */
caption_status caption_check(caption_context *context, const caption_image *image, const char *text,
                             caption_verdict *verdict, caption_error *error);

/* ---- Translating, with a context of a model that does, such as "en-de" ---- */

/* One sentence of at most CAPTION_MAX_WORDS words. A word's map is its alignment: one row, with a
 * column for each source word. */
caption_result *caption_translate(caption_context *context, const char *text, int beam,
                                  caption_error *error);
/* The source's words in lower case, and NULL past the last. */
const char *caption_result_source_word(const caption_result *result, int index);
/* Translates a photo's best caption, and further ones up to `count` in all. The new words' maps are
 * again of the photo. */
caption_result *caption_translate_result(caption_context *context, const caption_result *captions,
                                         int count, caption_error *error);

/* ---- Results. The library owns these structures and may add members at their ends. ---- */

typedef struct {
    const char *text; /* where a model spells in pieces, it may be only the start of a word */
    float probability;
} caption_runner_up;

typedef struct {
    const char *text; /* lower case, but for a translation's nouns */
    float probability;
    float focus_x, focus_y; /* the attention's peak, from 0 to 1 */
    const float *attention; /* [rows][columns], summing to one */
    bool is_unknown;        /* given by the caller, and outside the vocabulary */
    bool is_keyword;        /* says something of the photo, as "the" does not */
    const char
        *spelling; /* a language model's word with its case and punctuation; otherwise NULL */
    /* What else might have stood here, the likeliest first, down to one chance in 1,000. */
    int runner_up_count;
    caption_runner_up runners_up[CAPTION_MAX_RUNNERS_UP];
} caption_word;

typedef struct {
    const char *text; /* with a capital and a full stop, unless it is an answer */
    float confidence; /* the geometric mean of the words' probabilities */
    int word_count;
    int rows, columns; /* of each word's attention */
} caption_sentence;

/* The candidates, best first; there is at least one. Both return NULL past the last. */
const caption_sentence *caption_result_sentence(const caption_result *result, int index);
const caption_word *caption_sentence_word(const caption_sentence *sentence, int index);

typedef struct {
    const char *text; /* in lower case and the singular; it stays English in a translation */
    float probability;
} caption_tag;

/* What the picture shows, the likeliest first, down to one chance in 100; NULL past the last. */
const caption_tag *caption_result_tag(const caption_result *result, int index);
/* Why the captions should not be believed: "blank", "mismatch", "unfamiliar", or NULL if there is
 * no doubt. */
const char *caption_result_doubt(const caption_result *result);
/* What the caller should know of how the text was made, such as that print went unread; or NULL. */
const char *caption_result_warning(const caption_result *result);
/* How well the best caption fits the picture, from 0 to 1. It is negative if the caption was not
 * checked: an answer never is, and no text is unless a model with a text tower is installed. */
float caption_result_match(const caption_result *result);

typedef struct {
    const char *text; /* as it is printed, with its punctuation */
    float confidence;
    int x, y, width, height; /* its box, in the image's pixels */
    int line;                /* from 0 */
} caption_printed_word;

typedef struct {
    const char *text; /* with a newline between lines; "" if there is no print */
    int word_count;
    int width, height; /* of the image */
    int turn;          /* the degrees clockwise that make the print upright: 0, 90, 180 or 270 */
} caption_reading;

/* The print that Tesseract recognised. NULL unless the option "read" is on. */
const caption_reading *caption_result_reading(const caption_result *result);
/* In the order of reading, and NULL past the last. */
const caption_printed_word *caption_reading_word(const caption_reading *reading, int index);

typedef struct {
    /* "end" if the text is complete, "stop" if it met a text of the option "stop", and "length" if
     * a limit cut it, the caller's or the model's own. */
    const char *reason;
    int prompt_tokens, written_tokens;
    int cached_tokens; /* of the prompt's, those that a cache had */
} caption_ending;

/* NULL unless a language model wrote the text. */
const caption_ending *caption_result_ending(const caption_result *result);
/* The name of the model that wrote the captions, which is never "auto". NULL for a translation. */
const char *caption_result_model(const caption_result *result);
/* The grid that this model made of the image. NULL unless caption_options_keep_grid asked for it.
 */
const caption_grid *caption_result_grid(const caption_result *result);
void caption_result_free(caption_result *result);

/* ---- Vectors. A model with a text tower puts pictures and texts in one space, as vectors of
 * length one. The cosine of two vectors is the sum of their values' products. ---- */

/* The model whose vectors this one gives: itself, an installed one, or NULL. `model` owns it. */
const caption_model *caption_model_checker(const caption_model *model);
/* The number of values in each of those vectors, or 0. */
int caption_model_vector_width(const caption_model *model);
/* The cosine from which two pictures count as alike. */
float caption_model_alike(const caption_model *model);
/* Both fill `vector`. Only a text's first fifty words or so count. */
caption_status caption_embed_text(caption_context *context, const char *text, float *vector,
                                  caption_error *error);
caption_status caption_embed_image(caption_context *context, const caption_image *image,
                                   float *vector, caption_error *error);
/* The vector of the picture, or of the options' region; NULL if it was not made on the way. */
const float *caption_result_vector(const caption_result *result);
/* Saves checking the finished caption, so that results have a vector and no match. */
void caption_options_skip_match(caption_options *options, bool skips);
/* As caption_check, for a picture whose vector is known. */
caption_status caption_check_vector(caption_context *context, const float *picture,
                                    const char *text, caption_verdict *verdict,
                                    caption_error *error);
/* How well a picture suits a query, in log-odds, is `gain` times their cosine plus `shift`. */
caption_status caption_query_scale(caption_context *context, float *gain, float *shift,
                                   caption_error *error);
/* Where the picture matches a text in any language. The result has one sentence of one word, which
 * is the whole text, and that word's attention is the map. */
caption_result *caption_locate(caption_context *context, const caption_image *image,
                               const char *text, caption_error *error);

/* ---- Finding photos, through an index in SQLite. See docs/finding.md. ----
 *
 * An index serves one thread at a time, and any number of them, in any process, may share a file.
 * These functions abort if there is no memory for even a file's name. */

typedef struct caption_index caption_index;
typedef struct caption_entries caption_entries;

/* This structure will never grow. All but the folders may be zero. */
typedef struct {
    const char *const *folders; /* that are refreshed and searched; a photo may stand for one */
    int folder_count;
    const char *excluded; /* a folder within them to pass over */
    const char *file;     /* NULL for the one in the user's cache */
    const char *read;     /* the languages of any print to read, such as "eng,deu" */
    int threads;          /* 0 means every available core */
    bool has_videos;
} caption_index_setup;

/* The model must have a checker, and must outlive the index. */
caption_index *caption_index_open(const caption_model *model, const caption_index_setup *setup,
                                  caption_error *error);
void caption_index_free(caption_index *index);

/* The library owns this structure and may add members at its end. */
typedef struct {
    size_t done, total;  /* of the files that need work */
    const char *path;    /* of the one that was just done */
    const char *failure; /* why that one cannot be indexed, or NULL */
} caption_index_progress;

/* Returns false to fail with CAPTION_STOPPED; what is done is kept. Calls come from any thread, one
 * at a time. */
typedef bool caption_index_listener(const caption_index_progress *progress, void *data);
/* Brings the index up to date with the folders. A file that cannot be read fails nothing.
 * `listener` may be NULL. */
caption_status caption_index_refresh(caption_index *index, caption_index_listener *listener,
                                     void *data, caption_error *error);
/* Gives a match to each entry that has none, which a refresh leaves out for speed. */
caption_status caption_index_check(caption_index *index, caption_index_listener *listener,
                                   void *data, caption_error *error);
/* Reads one entry's sidecars again, and checks its caption. */
caption_status caption_index_update(caption_index *index, int64_t id, caption_error *error);

/* This structure will never grow. With none of its first three members, every entry is found, in
 * the order of the paths. */
typedef struct {
    const char *text;
    const char *like_file;      /* a photo anywhere, which is not itself found */
    int64_t like_id;            /* or an entry */
    const char *after, *before; /* taken from, and until, the start of "2024", "2024-05" or a day */
    size_t limit;               /* 0 for none */
    float min_score;            /* CAPTION_GOOD_SCORE keeps only what matches well */
} caption_query;

#define CAPTION_GOOD_SCORE 0.5f

/* The library owns this structure and may add members at its end. */
typedef struct {
    int64_t id;          /* from 1; it follows a photo that is moved, and is never used again */
    const char *path;    /* below its folder as that was given */
    const char *caption; /* a person's own if there is one, and otherwise the model's */
    const char *model_caption;
    const char *const *tags; /* likewise, with NULL after the last */
    const char *const *model_tags;
    const char *text;  /* that was read in the picture, or NULL */
    const char *taken; /* as "2024-05-31T18:04:09" */
    const char *doubt; /* as caption_result_doubt gives it, of `caption` */
    float match;       /* of `caption`; negative until it is checked */
    float score;       /* for the query, from 0 to 1 */
    double moment;     /* seconds into a video, whose scene there gives `caption`; else -1 */
    bool is_edited;    /* `caption` is a person's */
} caption_entry;

/* Whether the query is well formed, and any photo that it names can be read. It needs no index. */
caption_status caption_query_check(const caption_query *query, caption_error *error);
/* The best first. */
caption_entries *caption_index_find(caption_index *index, const caption_query *query,
                                    caption_error *error);
/* The one entry with this id, or none if the folders hold no such entry. */
caption_entries *caption_index_get(caption_index *index, int64_t id, caption_error *error);
/* NULL past the last. */
const caption_entry *caption_entries_at(const caption_entries *entries, size_t position);
void caption_entries_free(caption_entries *entries);
/* The entry's photo, or its video's frame at its moment. */
caption_image *caption_entry_image(const caption_entry *entry, int min_side, caption_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
