/* An XMP sidecar may hold a person's ratings and edits, so ours is a block inside whatever is
 * there. */
#include "report/paths.h"
#include "report/sidecar.h"
#include "report/tags.h"

#include <string.h>
#include <unistd.h>

static const char EMPTY_PACKET[] =
    "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n"
    "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n"
    "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\n"
    "</rdf:RDF>\n</x:xmpmeta>\n<?xpacket end=\"w\"?>\n";
static const char BLOCK_START[] =
    " <rdf:Description xmlns:dc=\"http://purl.org/dc/elements/1.1/\" rdf:about=";
static const char BLOCK_END[] = " </rdf:Description>\n";

static void print_xml(FILE *stream, const char *text) {
    for (; *text; text++)
        if (strchr("<>&", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
}

static void print_description(FILE *stream, const char *caption) {
    fputs("<dc:description><rdf:Alt><rdf:li xml:lang=\"x-default\">", stream);
    print_xml(stream, caption);
    fputs("</rdf:li></rdf:Alt></dc:description>", stream);
}

/* Every block of a packet must be about the same thing. */
static void print_subject_of(FILE *stream, const char *packet) {
    const char *about = strstr(packet, "rdf:about=");
    const char *open = about ? about + strlen("rdf:about=") : "";
    const char *close = *open == '"' || *open == '\'' ? strchr(open + 1, *open) : NULL;
    fprintf(stream, "%.*s", close ? (int)(close - open + 1) : 2, close ? open : "\"\"");
}

static char *with_our_block(const char *packet, const char *end_of_blocks, const cJSON *record) {
    char *text;
    size_t size;
    FILE *stream = must(open_memstream(&text, &size));
    fprintf(stream, "%.*s%s", (int)(end_of_blocks - packet), packet, BLOCK_START);
    print_subject_of(stream, packet);
    fputs(">\n  ", stream);
    print_description(stream, json_text(record, "caption"));
    cJSON *keywords = tags_as_keywords(record), *keyword;
    if (!strstr(packet, "dc:subject") && cJSON_GetArraySize(keywords) > 0) {
        fputs("\n  <dc:subject><rdf:Bag>", stream);
        cJSON_ArrayForEach(keyword, keywords) {
            fputs("<rdf:li>", stream);
            print_xml(stream, keyword->valuestring);
            fputs("</rdf:li>", stream);
        }
        fputs("</rdf:Bag></dc:subject>", stream);
    }
    cJSON_Delete(keywords);
    fprintf(stream, "\n%s%s", BLOCK_END, end_of_blocks);
    fclose(stream);
    return must(text);
}

/* Removes the first stretch from `start` through `end`, and says whether there was one. */
static bool cut(char *packet, const char *start, const char *end) {
    char *from = strstr(packet, start), *to = from ? strstr(from + strlen(start), end) : NULL;
    if (to)
        memmove(from, to + strlen(end), strlen(to + strlen(end)) + 1);
    return to != NULL;
}

static bool describes_as(const char *packet, const char *caption) {
    SCOPED char *element = NULL;
    size_t size;
    FILE *stream = must(open_memstream(&element, &size));
    print_description(stream, caption);
    fclose(stream);
    return strstr(packet, element) != NULL;
}

static void remove_description(char *packet, bool is_ours) {
    if (!(is_ours && cut(packet, BLOCK_START, BLOCK_END)) &&
        !cut(packet, "<dc:description", "</dc:description>") &&
        !cut(packet, "<dc:description", "/>") && !cut(packet, "dc:description=\"", "\""))
        cut(packet, "dc:description='", "'");
}

/* Immich reads "a.jpg.xmp" in place of Lightroom's "a.xmp", so a new one starts as a copy of that.
 */
static char *read_packet(const char *path, bool *is_binary) {
    SCOPED char *photo = format("%.*s", (int)(path_extension(path) - path), path);
    SCOPED char *short_path = format("%.*s.xmp", (int)(path_extension(photo) - photo), photo);
    return read_sidecar(access(path, F_OK) == 0 ? path : short_path, is_binary);
}

sidecar_outcome write_xmp_sidecar(const char *path, const cJSON *record,
                                  const sidecar_style *style) {
    bool is_binary;
    SCOPED char *old_text = read_packet(path, &is_binary);
    if (!old_text)
        return SIDECAR_FAILED;
    SCOPED char *packet = format("%s", *old_text || is_binary ? old_text : EMPTY_PACKET);
    const char *replaced = json_text(json_member(record, RECORD_NOTES), "replaces");
    if (describes_as(packet, json_text(record, "caption")) && access(path, F_OK) == 0)
        return SIDECAR_WRITTEN;
    bool is_ours = replaced && describes_as(packet, replaced);
    if (strstr(packet, "dc:description") && !is_ours && !style->overwrite)
        return SIDECAR_KEPT;
    remove_description(packet, is_ours);
    const char *end_of_blocks = strstr(packet, "</rdf:RDF>");
    if (!end_of_blocks || is_binary) {
        complain(path, "is left alone: it is not XMP in UTF-8");
        return SIDECAR_FAILED;
    }
    SCOPED char *text = with_our_block(packet, end_of_blocks, record);
    return save_sidecar(path, "", text);
}
