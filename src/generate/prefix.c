/* Keys and values are kept in pages, each named by all the embeddings up to its end, as in vLLM
 * (Kwon et al. 2023). So conversations that only begin alike share what they can. */
#include "generate/prefix.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_POSITIONS = 16 };

static size_t page_bytes(const llama_spec *llama) {
    return PAGE_POSITIONS * llama_position_floats(llama) * sizeof(float);
}

static cache_key key_of_page(cache_key before, const chat_prompt *prompt, const llama_spec *llama,
                             size_t first) {
    size_t width = llama->shape.width;
    return cache_key_after(before, prompt->embeddings + first * width,
                           PAGE_POSITIONS * width * sizeof(float));
}

void prefix_restore(const chat_message *message, const chat_prompt *prompt, const llama_spec *llama,
                    llama_sequence *sequence) {
    float *page = message->cache ? malloc(page_bytes(llama)) : NULL;
    cache_key key = message->model_key;
    while (page && sequence->length + PAGE_POSITIONS < prompt->count) {
        key = key_of_page(key, prompt, llama, sequence->length);
        if (!cache_get(message->cache, key, page, page_bytes(llama)))
            break;
        llama_sequence_append(sequence, llama, page, PAGE_POSITIONS);
    }
    free(page);
}

void prefix_keep(const chat_message *message, const chat_prompt *prompt, const llama_spec *llama,
                 llama_sequence *sequence, int restored) {
    float *page = message->cache ? malloc(page_bytes(llama)) : NULL;
    cache_key key = message->model_key;
    for (int first = 0; page && first + PAGE_POSITIONS <= prompt->count; first += PAGE_POSITIONS) {
        key = key_of_page(key, prompt, llama, first);
        if (first < restored)
            continue;
        llama_sequence_export(sequence, llama, first, PAGE_POSITIONS, page);
        cache_put(message->cache, key, page, page_bytes(llama));
    }
    free(page);
}

int prefix_shared(const chat_prompt *prompt, const chat_prompt *other, const llama_spec *llama) {
    size_t width = llama->shape.width;
    int count = 0, most = MIN(prompt->count - 1, other->count);
    while (count < most && memcmp(prompt->embeddings + count * width,
                                  other->embeddings + count * width, width * sizeof(float)) == 0)
        count++;
    return count;
}
