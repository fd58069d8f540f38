/* Joins tokens that are alike, so that later blocks have fewer to work on (Bolya et al. 2023). */
#ifndef MERGING_H
#define MERGING_H

#include "model/layers.h"

enum { NO_TOKEN = -1 };

typedef struct {
    int kept[MAX_BLOCKS]; /* the most groups that enter each block, or 0 for no limit */
    int spared;           /* a token that is joined to no other, or NO_TOKEN */
    bool by_direction;    /* tokens are compared as if each had length one */
    float size_power;     /* a group weighs in attention as its size to this power */
} merge_plan;

typedef struct {
    const kernels *kernels;
    int tokens, width;
    int count;      /* of groups, which are in the order of their first tokens */
    int *group_of;  /* [tokens] */
    float *sizes;   /* [count]: how many tokens each group has */
    float *lengths; /* [count]: the mean length of their rows */
    float *bias;    /* [count], which attention adds to its scores */
    int *fates;     /* [count]: the earlier group that each has joined, or itself */
    int *nearest;   /* [count]: which group each would cost least to join */
    float *costs;   /* [count][count] */
    float *columns; /* [width][count] */
} token_groups;

/* From the list called `key` in the header's "merging". Without one, nothing is merged. */
merge_plan read_merge_plan(model_reader *reader, const char *key, int blocks);

/* Usable unless the arena has failed. */
token_groups token_groups_new(const kernels *kernels, int tokens, int width, arena *arena);
/* Gives each token a group of its own. */
void groups_reset(token_groups *groups);
/* Joins the nearest of `rows`, one for each group, until no more are left than `block` takes. Each
 * is then its group's mean, at their mean length. */
void groups_merge(token_groups *groups, float *rows, const merge_plan *plan, int block);
/* From a row for each group to a row for each token, in place. */
void groups_spread(const token_groups *groups, float *rows);

#endif
