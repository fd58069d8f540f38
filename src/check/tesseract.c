#include "check/tesseract.h"

#include "base/optional.h"
#include "platform/advice.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "text/words.h"

#include <string.h>

/* Declared here, as capi.h comes in a package that needs the headers of a dozen other libraries. */
typedef struct word_iterator word_iterator;
typedef struct monitor monitor;
tesseract *TessBaseAPICreate(void);
void TessBaseAPIDelete(tesseract *engine);
int TessBaseAPIInit2(tesseract *engine, const char *folder, const char *languages, int mode);
char **TessBaseAPIGetLoadedLanguagesAsVector(const tesseract *engine);
void TessDeleteTextArray(char **texts);
void TessDeleteText(const char *text);
int TessBaseAPISetVariable(tesseract *engine, const char *name, const char *value);
void TessBaseAPISetPageSegMode(tesseract *engine, int mode);
void TessBaseAPISetImage(tesseract *engine, const uint8_t *pixels, int width, int height,
                         int bytes_a_pixel, int bytes_a_row);
monitor *TessMonitorCreate(void);
void TessMonitorDelete(monitor *monitor);
void TessMonitorSetCancelFunc(monitor *monitor, bool (*must_stop)(void *data, int words));
void TessMonitorSetCancelThis(monitor *monitor, void *data);
int TessBaseAPIRecognize(tesseract *engine, monitor *monitor);
word_iterator *TessBaseAPIGetIterator(tesseract *engine);
void TessResultIteratorDelete(word_iterator *at);
int TessResultIteratorNext(word_iterator *at, int level);
char *TessResultIteratorGetUTF8Text(const word_iterator *at, int level);
float TessResultIteratorConfidence(const word_iterator *at, int level);
void TessPageIteratorBegin(word_iterator *at);
int TessPageIteratorIsAtBeginningOf(const word_iterator *at, int level);
int TessPageIteratorBoundingBox(const word_iterator *at, int level, int *left, int *top, int *right,
                                int *bottom);
void leptSetStderrHandler(void (*handler)(const char *message));
int omp_get_max_active_levels(void);
void omp_set_max_active_levels(int levels);

enum { LSTM_ONLY = 1, AUTOMATIC_LAYOUT = 3, SPARSE_LAYOUT = 11, LINE = 2, WORD = 3 };

// clang-format off
#define FUNCTIONS(F)                                                                               \
    F(TessBaseAPICreate) F(TessBaseAPIDelete) F(TessBaseAPIInit2)                                  \
    F(TessBaseAPIGetLoadedLanguagesAsVector) F(TessDeleteTextArray) F(TessDeleteText)              \
    F(TessBaseAPISetVariable) F(TessBaseAPISetPageSegMode) F(TessBaseAPISetImage)                  \
    F(TessBaseAPIRecognize) F(TessBaseAPIGetIterator) F(TessResultIteratorDelete)                  \
    F(TessResultIteratorNext) F(TessResultIteratorGetUTF8Text) F(TessResultIteratorConfidence)     \
    F(TessPageIteratorBegin) F(TessPageIteratorIsAtBeginningOf) F(TessPageIteratorBoundingBox)     \
    F(TessMonitorCreate) F(TessMonitorDelete) F(TessMonitorSetCancelFunc)                          \
    F(TessMonitorSetCancelThis) F(leptSetStderrHandler)
#define OPENMP_FUNCTIONS(F) F(omp_get_max_active_levels) F(omp_set_max_active_levels)
// clang-format on

static struct { FUNCTIONS(OPTIONAL_POINTER) } tess;
static struct { OPENMP_FUNCTIONS(OPTIONAL_POINTER) } openmp;

static void ignore_message(const char *message) {
    (void)message;
}

/* Both settings are the process's, and not one engine's. */
static void silence(void) {
    tess.leptSetStderrHandler(ignore_message);
    tesseract *engine = tess.TessBaseAPICreate();
    tess.TessBaseAPISetVariable(engine, "debug_file", NULL_DEVICE);
    tess.TessBaseAPIDelete(engine);
}

#define LIBRARY "tesseract", "5", "reading print"
static const char *const NAMES[] = {FUNCTIONS(OPTIONAL_NAME) NULL};
static const char *const OPENMP_NAMES[] = {OPENMP_FUNCTIONS(OPTIONAL_NAME) NULL};
static optional_library library = {LIBRARY, NAMES, &tess, .set_up = silence};
static optional_library its_openmp = {LIBRARY, OPENMP_NAMES, .pointers = &openmp};

static bool is_among(char *const *names, const char *name, size_t length) {
    for (; *names; names++)
        if (strlen(*names) == length && strncmp(*names, name, length) == 0)
            return true;
    return false;
}

static bool report_missing(const char *language, size_t length, caption_error *error) {
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)length, language);
    return FAIL(error, CAPTION_MISSING_LIBRARY,
                "Tesseract lacks the language \"%s\" (%s); its names are like eng, deu and chi_sim",
                name, install_advice("tessdata", name).text);
}

/* The languages beside its library, or NULL to leave it to Tesseract. On Windows that would look
 * only beside our program. */
static const char *bundled_languages(char *path) {
    char buffer[LONGEST_PATH];
    const char *folder = folder_of_code((const void *)tess.TessBaseAPICreate, buffer);
    if (!folder || environment("TESSDATA_PREFIX"))
        return NULL;
    bool fits = snprintf(path, LONGEST_PATH, "%s/tessdata", folder) < LONGEST_PATH;
    return fits && file_exists(path) ? path : NULL;
}

/* Tesseract itself is content if any one of them loads. */
static bool load_languages(tesseract *engine, const char *languages, caption_error *error) {
    char folder[LONGEST_PATH];
    if (tess.TessBaseAPIInit2(engine, bundled_languages(folder), languages, LSTM_ONLY) != 0)
        return report_missing(languages, strcspn(languages, "+"), error);
    char **loaded = tess.TessBaseAPIGetLoadedLanguagesAsVector(engine);
    bool has_all = true;
    while (*languages && has_all) {
        size_t length = strcspn(languages, "+");
        if (!is_among(loaded, languages, length))
            has_all = report_missing(languages, length, error);
        languages += length + (languages[length] == '+');
    }
    tess.TessDeleteTextArray(loaded);
    return has_all;
}

tesseract *tesseract_open(const char *languages, caption_error *error) {
    if (!optional_load(&library, error))
        return NULL;
    tesseract *engine = tess.TessBaseAPICreate();
    if (!load_languages(engine, languages ? languages : "eng", error)) {
        tesseract_close(engine);
        return NULL;
    }
    return engine;
}

void tesseract_close(tesseract *engine) {
    if (engine)
        tess.TessBaseAPIDelete(engine);
}

/* Where Tesseract was built with OpenMP, it starts four threads whatever the caller's limit, and
 * they spin while the cores are busy. The setting that stops them is this thread's own. */
static int recognise_on_this_thread(tesseract *engine, monitor *monitor) {
    if (!optional_load(&its_openmp, NULL))
        return tess.TessBaseAPIRecognize(engine, monitor);
    int levels = openmp.omp_get_max_active_levels();
    openmp.omp_set_max_active_levels(0);
    int status = tess.TessBaseAPIRecognize(engine, monitor);
    openmp.omp_set_max_active_levels(levels);
    return status;
}

typedef struct {
    pool *pool;
    bool is_stopped;
} pacing;

static bool must_stop(void *data, int words) {
    (void)words;
    pacing *pacing = data;
    pacing->is_stopped = pacing->is_stopped || !pool_may_go_on(pacing->pool);
    return pacing->is_stopped;
}

static int recognise_paced(tesseract *engine, pacing *pacing) {
    if (must_stop(pacing, 0))
        return -1;
    monitor *monitor = tess.TessMonitorCreate();
    tess.TessMonitorSetCancelFunc(monitor, must_stop);
    tess.TessMonitorSetCancelThis(monitor, pacing);
    int status = recognise_on_this_thread(engine, monitor);
    tess.TessMonitorDelete(monitor);
    return status;
}

/* False where the iterator is at a picture or a rule, which has no text. */
static bool take_word(const word_iterator *at, caption_printed_word *word, arena *arena) {
    int right, bottom;
    if (!tess.TessPageIteratorBoundingBox(at, WORD, &word->x, &word->y, &right, &bottom))
        return false;
    char *text = tess.TessResultIteratorGetUTF8Text(at, WORD);
    if (!text)
        return false;
    const char *start = text + strspn(text, " \n");
    char *copy = arena_alloc(arena, strlen(start) + 1, 1);
    if (copy)
        copy_valid(start, (int)strcspn(start, "\n"), copy);
    tess.TessDeleteText(text);
    word->text = copy;
    word->confidence = tess.TessResultIteratorConfidence(at, WORD) / 100;
    word->width = right - word->x;
    word->height = bottom - word->y;
    return copy && *copy;
}

static void take_words(word_iterator *at, reading *found, arena *arena) {
    int most = 1;
    while (tess.TessResultIteratorNext(at, WORD))
        most++;
    found->words = arena_alloc(arena, most, sizeof *found->words);
    tess.TessPageIteratorBegin(at);
    for (int i = 0, line = 0; found->words && i < most; i++) {
        line += tess.TessPageIteratorIsAtBeginningOf(at, LINE);
        caption_printed_word word = {.line = line};
        if (take_word(at, &word, arena))
            found->words[found->public.word_count++] = word;
        tess.TessResultIteratorNext(at, WORD);
    }
}

bool tesseract_read(tesseract *engine, const gray_page *page, page_style style, pool *pool,
                    reading *found, arena *arena, caption_error *error) {
    static const char OTSU[] = "0", SAUVOLA[] = "2";
    *found = (reading){{.width = page->width, .height = page->height}, NULL};
    tess.TessBaseAPISetVariable(engine, "thresholding_method",
                                style.has_local_threshold ? SAUVOLA : OTSU);
    tess.TessBaseAPISetPageSegMode(engine, style.is_sparse ? SPARSE_LAYOUT : AUTOMATIC_LAYOUT);
    tess.TessBaseAPISetImage(engine, page->pixels, page->width, page->height, 1, page->width);
    pacing pacing = {pool, false};
    int status = recognise_paced(engine, &pacing);
    if (pacing.is_stopped)
        return PACER_STOPPED(error);
    if (status != 0)
        return true; /* it finds no layout in the page */
    word_iterator *at = tess.TessBaseAPIGetIterator(engine);
    if (!at)
        return true;
    take_words(at, found, arena);
    tess.TessResultIteratorDelete(at);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    return true;
}
