/* Prints the tokens of each text on stdin, where a NUL ends each: encode MODEL. */
#include "pipeline/model.h"
#include "platform/process.h"
#include "texts.h"

int main(int argc, char **argv) {
    prepare_process(&argc, &argv);
    CHECK(argc == 2);
    caption_model *model = caption_model_open(argv[1], NULL);
    CHECK(model && model->chat);
    static int tokens[LONGEST_BPE_TEXT];
    for (const char *text; (text = next_text()); putchar('\n'))
        for (int i = 0, count = bpe_encode(&model->chat->tokenizer, text, tokens); i < count; i++)
            printf("%d ", tokens[i]);
    caption_model_free(model);
    return 0;
}
