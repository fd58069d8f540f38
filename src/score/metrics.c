#include "score/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static const double ROUGE_BETA = 1.2, LENGTH_SIGMA = 6;

/* A run of words is known by a 64-bit hash. */
typedef struct {
    uint64_t hash;
    int order, count; /* the order from 0 */
} gram;

typedef struct {
    size_t count;
    gram *grams; /* distinct, by hash */
} gram_bag;

typedef struct {
    double guessed[ORDERS], correct[ORDERS], reference_length;
} bleu_counts;

static int compare_grams(const void *one, const void *other) {
    uint64_t a = ((const gram *)one)->hash, b = ((const gram *)other)->hash;
    return (a > b) - (a < b);
}

static void add_grams(gram_bag *bag, tokens text) {
    for (int start = 0; start < text.count; start++) {
        uint64_t hash = 0;
        for (int order = 0; order < MIN(ORDERS, text.count - start); order++) {
            const char *word = text.words[start + order];
            hash = XXH64(word, strlen(word), hash);
            bag->grams[bag->count++] = (gram){hash, order, 1};
        }
    }
}

static gram_bag tallied(gram_bag bag) {
    size_t kept = 0;
    qsort(bag.grams, bag.count, sizeof(gram), compare_grams);
    for (size_t i = 0; i < bag.count; i++)
        if (kept > 0 && bag.grams[kept - 1].hash == bag.grams[i].hash)
            bag.grams[kept - 1].count++;
        else
            bag.grams[kept++] = bag.grams[i];
    return (gram_bag){kept, bag.grams};
}

static gram_bag bag_of(tokens text, gram *room) {
    gram_bag bag = {0, room};
    add_grams(&bag, text);
    return tallied(bag);
}

static int count_in(gram_bag bag, const gram *wanted) {
    const gram *found = bsearch(wanted, bag.grams, bag.count, sizeof(gram), compare_grams);
    return found ? found->count : 0;
}

/* Each run of words, with the number of photos whose references hold it. */
static gram_bag count_photos(const judged *photos, size_t count, arena *arena) {
    size_t words = 0;
    for (size_t i = 0; i < count; i++)
        for (int r = 0; r < photos[i].reference_count; r++)
            words += photos[i].references[r].count;
    gram_bag all = {0, arena_alloc(arena, words, ORDERS * sizeof(gram))};
    if (!all.grams)
        return all;
    for (size_t i = 0; i < count; i++) {
        gram_bag own = {0, all.grams + all.count};
        for (int r = 0; r < photos[i].reference_count; r++)
            add_grams(&own, photos[i].references[r]);
        all.count += tallied(own).count;
    }
    for (size_t i = 0; i < all.count; i++)
        all.grams[i].count = 1;
    return tallied(all);
}

static void count_bleu(const judged *photo, gram_bag caption, gram *room, bleu_counts *counts) {
    int most[ORDERS * MOST_SCORED_WORDS] = {0};
    int length = photo->caption.count, closest = photo->references[0].count;
    for (int r = 0; r < photo->reference_count; r++) {
        gram_bag reference = bag_of(photo->references[r], room);
        for (size_t i = 0; i < caption.count; i++)
            most[i] = MAX(most[i], count_in(reference, &caption.grams[i]));
        int own = photo->references[r].count, gain = abs(closest - length) - abs(own - length);
        if (gain > 0 || (gain == 0 && own < closest))
            closest = own;
    }
    counts->reference_length += closest;
    for (size_t i = 0; i < caption.count; i++) {
        counts->guessed[caption.grams[i].order] += caption.grams[i].count;
        counts->correct[caption.grams[i].order] += MIN(most[i], caption.grams[i].count);
    }
}

static void finish_bleu(const bleu_counts *counts, double *bleu) {
    double product = 1, ratio = (counts->guessed[0] + 1e-15) / (counts->reference_length + 1e-9);
    for (int order = 0; order < ORDERS; order++) {
        product *= (counts->correct[order] + 1e-15) / (counts->guessed[order] + 1e-9);
        bleu[order] = pow(product, 1.0 / (order + 1)) * (ratio < 1 ? exp(1 - 1 / ratio) : 1);
    }
}

static int common_subsequence(tokens one, tokens other) {
    int row[MOST_SCORED_WORDS + 1] = {0};
    for (int i = 0; i < one.count; i++)
        for (int j = 0, diagonal = 0; j < other.count; j++) {
            int above = row[j + 1];
            row[j + 1] =
                strcmp(one.words[i], other.words[j]) == 0 ? diagonal + 1 : MAX(above, row[j]);
            diagonal = above;
        }
    return row[other.count];
}

static double rouge_l(const judged *photo) {
    double precision = 0, recall = 0, weight = ROUGE_BETA * ROUGE_BETA;
    for (int r = 0; r < photo->reference_count; r++) {
        double common = common_subsequence(photo->caption, photo->references[r]);
        precision = fmax(precision, common / MAX(1, photo->caption.count));
        recall = fmax(recall, common / MAX(1, photo->references[r].count));
    }
    return recall > 0 ? (1 + weight) * precision * recall / (recall + weight * precision) : 0;
}

static double rarity(gram_bag photos_with, size_t photo_count, const gram *gram) {
    return log((double)photo_count / fmax(1, count_in(photos_with, gram)));
}

static void find_norms(gram_bag bag, gram_bag photos_with, size_t photo_count, double *squares) {
    for (size_t i = 0; i < bag.count; i++)
        squares[bag.grams[i].order] +=
            pow(bag.grams[i].count * rarity(photos_with, photo_count, &bag.grams[i]), 2);
}

static double cider(const judged *photo, gram_bag caption, gram *room, gram_bag photos_with,
                    size_t photo_count) {
    double total = 0, own_squares[ORDERS] = {0};
    find_norms(caption, photos_with, photo_count, own_squares);
    for (int r = 0; r < photo->reference_count; r++) {
        gram_bag reference = bag_of(photo->references[r], room);
        double squares[ORDERS] = {0};
        find_norms(reference, photos_with, photo_count, squares);
        double gap = (photo->caption.count - photo->references[r].count) / LENGTH_SIGMA;
        for (const gram *own = caption.grams; own < caption.grams + caption.count; own++) {
            int theirs = count_in(reference, own);
            double shared =
                pow(rarity(photos_with, photo_count, own), 2) * MIN(own->count, theirs) * theirs;
            if (shared > 0)
                total += exp(-gap * gap / 2) * shared /
                         sqrt(own_squares[own->order] * squares[own->order]);
        }
    }
    return 10 * total / ORDERS / photo->reference_count;
}

scores score_captions(const judged *photos, size_t count, arena *arena) {
    scores result = {0};
    bleu_counts counts = {0};
    gram_bag photos_with = count_photos(photos, count, arena);
    gram *own = arena_alloc(arena, MOST_SCORED_WORDS, ORDERS * sizeof(gram));
    gram *room = arena_alloc(arena, MOST_SCORED_WORDS, ORDERS * sizeof(gram));
    for (size_t i = 0; i < count && !arena->failed; i++) {
        gram_bag caption = bag_of(photos[i].caption, own);
        count_bleu(&photos[i], caption, room, &counts);
        result.rouge_l += rouge_l(&photos[i]) / (double)count;
        result.cider += cider(&photos[i], caption, room, photos_with, count) / (double)count;
    }
    finish_bleu(&counts, result.bleu);
    return result;
}
