/* Prints the tokens of each text on stdin, where a NUL ends each: encode MODEL. */
#include "../check.h"
#include "pipeline/model.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    caption_model *model = caption_model_open(argv[1], NULL);
    CHECK(model && model->chat);
    static int tokens[LONGEST_BPE_TEXT];
    char *text = NULL;
    for (size_t room = 0; getdelim(&text, &room, '\0', stdin) > 0; putchar('\n'))
        for (int i = 0, count = bpe_encode(&model->chat->tokenizer, text, tokens); i < count; i++)
            printf("%d ", tokens[i]);
    free(text);
    caption_model_free(model);
    return 0;
}
