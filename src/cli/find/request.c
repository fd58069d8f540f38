#include "cli/find/request.h"

#include "cli/common/operands.h"
#include "platform/embed.h"
#include "report/settings.h"

#include <limits.h>

enum { DEFAULT_LIMIT = 20, DEFAULT_HEATMAP = 512, LARGEST_HEATMAP = 4096 };

EMBED(find_usage, "cli/find/usage.txt");

/* A mistake must show before the index is built, which can take hours. */
static bool check_request(const request *r) {
    const caption_query *query = &r->query;
    caption_error error;
    if (r->setup.folder_count <= 0)
        return complain(NULL, "give %sa folder; see caption-find --help",
                        query->like_file ? "" : "a query and ");
    if (r->json && r->nul_separated)
        return complain(NULL, "give either --json or -0");
    if (r->heatmaps && query->like_file)
        return complain(NULL, "--heatmaps needs a query in words, and --like gives none");
    if (caption_query_check(query, &error) != CAPTION_OK)
        return complain(NULL, "%s", error.message);
    return true;
}

int read_request(int argc, char **argv, request *r) {
    *r = (request){CAPTION_CHECKING_MODEL, .heatmap_size = DEFAULT_HEATMAP};
    int limit = DEFAULT_LIMIT, first;
    const char *min_score = NULL;
    bool reads = false;
    const flag flags[] = {
        {"like", .path = &r->query.like_file},
        {"after", .text = &r->query.after},
        {"before", .text = &r->query.before},
        {"limit", .number = &limit, 0, INT_MAX},
        {"min-score", .text = &min_score},
        {"videos", .on = &r->setup.has_videos},
        {"null", '0', .on = &r->nul_separated},
        {"json", .on = &r->json},
        {"heatmaps", .path = &r->heatmaps},
        {"heatmap-size", .number = &r->heatmap_size, 16, LARGEST_HEATMAP},
        {"index-file", .path = &r->setup.file},
        {"no-rescan", .on = &r->skips_rescan},
        {"read", .on = &reads},
        {"read-languages", .text = &r->setup.read},
        {"model", 'm', .path = &r->model},
        {"threads", 'j', .number = &r->setup.threads, 1, CAPTION_MAX_THREADS},
        {"quiet", 'q', .on = &r->quiet},
    };
    int status = read_flags(argc, argv, flags, COUNT_OF(flags), find_usage, &first);
    if (status != KEEP_GOING)
        return status;
    double least = CAPTION_GOOD_SCORE;
    if (min_score && !read_probability(min_score, &least)) {
        complain(NULL, "--min-score needs a number from 0 to 1, not \"%s\"", min_score);
        return EXIT_BAD_USAGE;
    }
    if (!r->query.like_file && first < argc)
        r->query.text = argv[first++];
    r->query.limit = limit;
    r->query.min_score = (float)least;
    r->setup.folder_count = argc - first;
    r->setup.folders = (const char *const *)path_operands(argv + first, &r->setup.folder_count);
    r->setup.excluded = r->heatmaps;
    if (reads && !r->setup.read)
        r->setup.read = "eng";
    return check_request(r) ? KEEP_GOING : EXIT_BAD_USAGE;
}
