#include "base/strings.h"
#include "image/xmp_tree.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#if LIBXML_VERSION >= 21400
#define SONAME_NUMBER "16"
#else
#define SONAME_NUMBER "2"
#endif

static const char XML_URI[] = "http://www.w3.org/XML/1998/namespace";
static const char EMPTY_PACKET[] =
    "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>"
    "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"" RDF_URI "\"/></x:xmpmeta>"
    "<?xpacket end=\"w\"?>";

xml_functions libxml;

/* Programs disagree on whether Microsoft's namespace ends in a slash. */
static size_t uri_length(const char *uri) {
    size_t length = strlen(uri);
    return length > 0 && uri[length - 1] == '/' ? length - 1 : length;
}

static bool is_same_uri(const char *one, const char *other) {
    size_t length = uri_length(one);
    return length == uri_length(other) && memcmp(one, other, length) == 0;
}

bool xmp_is_same(xmp_property one, xmp_property other) {
    return strcmp(one.name, other.name) == 0 && is_same_uri(one.uri, other.uri);
}

bool xmp_is_among(const char *text, xmp_values values) {
    for (int i = 0; i < values.count; i++)
        if (strcmp(text, values.items[i]) == 0)
            return true;
    return false;
}

static bool is_in(const xmlNode *node, const char *uri) {
    return node->ns && node->ns->href && is_same_uri((const char *)node->ns->href, uri);
}

bool node_is(const xmlNode *node, const char *uri, const char *name) {
    return node->name && strcmp((const char *)node->name, name) == 0 && is_in(node, uri);
}

const char *node_text(xmp *packet, const xmlNode *node) {
    size_t length = 0;
    for (const xmlNode *part = node->children; part; part = part->next)
        if (part->type == XML_TEXT_NODE && part->content)
            length += strlen((const char *)part->content);
    char *text = arena_alloc(&packet->arena, length + 1, 1), *end = text;
    if (!text)
        return "";
    for (const xmlNode *part = node->children; part; part = part->next)
        if (part->type == XML_TEXT_NODE && part->content)
            end = put_text(end, (const char *)part->content);
    return text;
}

bool node_says(const xmlNode *node, const char *text) {
    for (const xmlNode *part = node->children; part; part = part->next) {
        if (part->type != XML_TEXT_NODE || !part->content)
            continue;
        size_t length = strlen((const char *)part->content);
        if (strncmp(text, (const char *)part->content, length) != 0)
            return false;
        text += length;
    }
    return !*text;
}

xmlNode *node_attribute(const xmlNode *element, const char *uri, const char *name) {
    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (node_is((xmlNode *)attribute, uri, name))
            return (xmlNode *)attribute;
    return NULL;
}

static bool holds_a_value(const xmlNode *node) {
    bool has_name = node->type == XML_ELEMENT_NODE || node->type == XML_ATTRIBUTE_NODE;
    return has_name && node->ns && node->ns->href && !is_in(node, RDF_URI) && !is_in(node, XML_URI);
}

/* An element's attributes, and then its children. */
static xmlNode *next_member(const xmlNode *element, const xmlNode *member) {
    if (!member)
        return element->properties ? (xmlNode *)element->properties : element->children;
    if (!member->next && member->type == XML_ATTRIBUTE_NODE)
        return element->children;
    return member->next;
}

xmlNode *next_property(const xmp *packet, const xmlNode *property) {
    xmlNode *block = property ? property->parent : libxml.xmlFirstElementChild(packet->rdf);
    for (; block; block = libxml.xmlNextElementSibling(block), property = NULL)
        for (xmlNode *at = next_member(block, property); at; at = next_member(block, at))
            if (holds_a_value(at))
                return at;
    return NULL;
}

xmlNode *find_property(const xmp *packet, xmp_property property) {
    xmlNode *node = next_property(packet, NULL);
    while (node && !node_is(node, property.uri, property.name))
        node = next_property(packet, node);
    return node;
}

xmlNode *list_of(xmlNode *property) {
    return property->type == XML_ELEMENT_NODE ? libxml.xmlFirstElementChild(property) : NULL;
}

xmlNode *default_item(xmp *packet, xmlNode *list) {
    for (xmlNode *item = libxml.xmlFirstElementChild(list); item;
         item = libxml.xmlNextElementSibling(item)) {
        const xmlNode *language = node_attribute(item, XML_URI, "lang");
        if (!language || strcasecmp(node_text(packet, language), "x-default") == 0)
            return item;
    }
    return NULL;
}

static void set_up(void) {
    libxml.xmlInitParser();
}

static void ignore_error(void *data, const void *error) {
    (void)data;
    (void)error;
}

static const char *keep_text(xmp *packet, const void *bytes, size_t size) {
    char *text = arena_alloc(&packet->arena, size + 1, 1);
    return text ? memcpy(text, bytes, size) : "";
}

static xmlDoc *parse(const char *bytes, size_t size) {
    int options = XML_PARSE_NONET | XML_PARSE_NOBLANKS | XML_PARSE_NOCDATA;
    libxml.xmlSetStructuredErrorFunc(NULL, (xmlStructuredErrorFunc)ignore_error);
    xmlDoc *document = libxml.xmlReadMemory(bytes, (int)MIN(size, INT_MAX), NULL, NULL, options);
    libxml.xmlSetStructuredErrorFunc(NULL, NULL);
    return document;
}

static xmlDoc *read_document(xmp *packet, const char *bytes, size_t size) {
    /* Photos pad their packets with NULs, which are half of a character only in UTF-16. */
    bool is_wide = size > 4 && memchr(bytes, '\0', 4);
    xmlDoc *document = parse(bytes, is_wide ? size : strnlen(bytes, size));
    if (document || is_wide)
        return document;
    /* Managers read on past a stray byte or control character, and stop at the packet's end. */
    const char *text = as_xml_text(packet, keep_text(packet, bytes, size));
    if (!text)
        return NULL;
    const char *end = strstr(text, "<?xpacket end");
    return parse(text, end ? (size_t)(end - text) : strlen(text));
}

/* XMP has no DTD, and one could define entities without end. */
static xmlNode *find_rdf(xmlDoc *document) {
    xmlNode *root = document && !document->intSubset ? libxml.xmlDocGetRootElement(document) : NULL;
    if (!root || node_is(root, RDF_URI, "RDF"))
        return root;
    xmlNode *child = libxml.xmlFirstElementChild(root);
    while (child && !node_is(child, RDF_URI, "RDF"))
        child = libxml.xmlNextElementSibling(child);
    return child;
}

xmp *xmp_open(const void *bytes, size_t size, caption_error *error) {
    static const char *const names[] = {XML_FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {"xml2", SONAME_NUMBER, "XMP", names, &libxml, set_up, false};
    if (!optional_load(&library, error))
        return NULL;
    xmp *packet = calloc(1, sizeof *packet);
    if (!packet) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    packet->document =
        size > 0 ? read_document(packet, bytes, size) : parse(EMPTY_PACKET, strlen(EMPTY_PACKET));
    packet->rdf = find_rdf(packet->document);
    if (packet->rdf)
        return packet;
    error_set(error, CAPTION_BAD_INPUT, "it is not well-formed XMP");
    xmp_close(packet);
    return NULL;
}

void xmp_close(xmp *packet) {
    if (!packet)
        return;
    libxml.xmlFreeDoc(packet->document);
    arena_free(&packet->arena);
    free(packet);
}

bool xmp_has(xmp *packet, xmp_property property) {
    return find_property(packet, property) != NULL;
}

static const char *keep_name(xmp *packet, const xmlChar *name) {
    return name ? keep_text(packet, name, strlen((const char *)name)) : NULL;
}

xmp_properties xmp_properties_of(xmp *packet) {
    int room = 0;
    for (xmlNode *node = next_property(packet, NULL); node; node = next_property(packet, node))
        room++;
    xmp_properties all = {0, arena_alloc(&packet->arena, room, sizeof *all.items)};
    if (!all.items)
        return all;
    for (xmlNode *node = next_property(packet, NULL); node; node = next_property(packet, node)) {
        xmp_property property = {keep_name(packet, node->ns->href),
                                 keep_name(packet, node->ns->prefix), keep_name(packet, node->name),
                                 XMP_SIMPLE};
        if (find_property(packet, property) == node)
            all.items[all.count++] = property;
    }
    return all;
}

/* Counts them, and lists them too if there is room. A property may wrongly come twice. */
static int collect_values(xmp *packet, xmp_property property, const char **items) {
    int count = 0;
    for (xmlNode *node = find_property(packet, property); node;
         node = next_property(packet, node)) {
        if (!node_is(node, property.uri, property.name))
            continue;
        xmlNode *list = list_of(node), *item = list ? libxml.xmlFirstElementChild(list) : node;
        for (; item; item = list ? libxml.xmlNextElementSibling(item) : NULL, count++)
            if (items)
                items[count] = node_text(packet, item);
    }
    return count;
}

xmp_values xmp_values_of(xmp *packet, xmp_property property) {
    int count = collect_values(packet, property, NULL);
    const char **items = arena_alloc(&packet->arena, count, sizeof *items);
    if (!items)
        return (xmp_values){0};
    return (xmp_values){collect_values(packet, property, items), items};
}

const char *xmp_text(xmp *packet, xmp_property property) {
    xmlNode *node = find_property(packet, property);
    if (node && list_of(node))
        node = default_item(packet, list_of(node));
    return node ? node_text(packet, node) : NULL;
}

const char *xmp_serialise(xmp *packet) {
    xmlBuffer *buffer = libxml.xmlBufferCreate();
    if (!buffer)
        return NULL;
    xmlSaveCtxt *saving =
        libxml.xmlSaveToBuffer(buffer, "UTF-8", XML_SAVE_FORMAT | XML_SAVE_NO_DECL);
    char *text = NULL;
    if (saving) {
        bool is_whole = libxml.xmlSaveDoc(saving, packet->document) >= 0;
        is_whole &= libxml.xmlSaveClose(saving) >= 0;
        const char *content = (const char *)libxml.xmlBufferContent(buffer);
        text = is_whole ? arena_alloc(&packet->arena, strlen(content) + 1, 1) : NULL;
        if (text)
            memcpy(text, content, strlen(content) + 1);
    }
    libxml.xmlBufferFree(buffer);
    return packet->arena.failed ? NULL : text;
}

/* libxml2 refuses documents deeper than 256. */
static uint64_t digest_of(const xmlNode *node, uint64_t seed) { // NOLINT(misc-no-recursion)
    if (node->type == XML_TEXT_NODE && node->content) {
        const char *text = (const char *)node->content;
        return text[strspn(text, " \t\r\n")] ? XXH3_64bits_withSeed(text, strlen(text), seed) : 0;
    }
    if (holds_a_value(node))
        seed = XXH3_64bits_withSeed(node->name, strlen((const char *)node->name), seed);
    uint64_t sum = 0;
    if (node->type == XML_ATTRIBUTE_NODE)
        return holds_a_value(node) && node->children ? digest_of(node->children, seed) : 0;
    if (node->type == XML_ELEMENT_NODE)
        for (const xmlNode *at = next_member(node, NULL); at; at = next_member(node, at))
            sum += digest_of(at, seed);
    return sum;
}

uint64_t xmp_digest(xmp *packet) {
    return digest_of(packet->rdf, 0);
}

uint64_t xmp_digest_of(xmp *packet, xmp_property property) {
    const xmlNode *node = find_property(packet, property);
    return node ? digest_of(node, XXH3_64bits(property.uri, uri_length(property.uri))) : 0;
}
