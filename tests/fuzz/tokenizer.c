/* Whatever tokenizer.json converts can be loaded, and encodes any text to tokens of that text. */
#include "import/tokenizer.h"
#include "fuzz.h"
#include "text/gemma.h"

#include <string.h>

enum { VOCABULARY = 400 };

static void encode_with(const model_writer *writer, const char *text) {
    model_file file = {
        .header = writer->header, .data = writer->data, .data_size = writer->data_size};
    bpe tokenizer;
    CHECK(bpe_read(&tokenizer, &(model_reader){&file, NULL, false}, VOCABULARY));
    static int tokens[LONGEST_BPE_TEXT];
    int count = bpe_encode(&tokenizer, text, tokens);
    CHECK(count <= (int)strlen(text));
    for (int i = 0; i < count; i++)
        CHECK(bpe_text(&tokenizer, tokens[i]).length > 0);
}

static void encode_with_gemma(const model_writer *writer, const char *text) {
    model_file file = {
        .header = writer->header, .data = writer->data, .data_size = writer->data_size};
    model_reader reader = {&file, NULL, false};
    gemma_tokenizer tokenizer = gemma_read(&reader, VOCABULARY);
    CHECK(!reader.failed);
    int tokens[64];
    if (!gemma_encode(&tokenizer, text, tokens, COUNT_OF(tokens), NULL))
        return;
    for (int i = 0; i < COUNT_OF(tokens); i++)
        CHECK(tokens[i] >= 0 && tokens[i] < VOCABULARY);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char text[256] = "";
    memcpy(text, bytes + size - MIN(size, sizeof text - 1), MIN(size, sizeof text - 1));
    cJSON *json = cJSON_ParseWithLength((const char *)bytes, size);
    model_file empty = {.header = cJSON_Parse("{\"tensors\": {}, \"text\": {}}"), .data = bytes};
    model_writer writer = writer_new(&empty);
    if (convert_tokenizer(json, VOCABULARY, &writer, NULL))
        encode_with(&writer, text);
    writer_free(&writer);
    writer = writer_new(&empty);
    if (convert_gemma_tokenizer(json, VOCABULARY, &writer, NULL))
        encode_with_gemma(&writer, text);
    writer_free(&writer);
    cJSON_Delete(empty.header);
    cJSON_Delete(json);
    return 0;
}
