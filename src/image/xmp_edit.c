#include "image/xmp_tree.h"

#include <string.h>
#include <utf8proc.h>

static const char *const LIST_NAMES[] = {
    [XMP_BAG] = "Bag", [XMP_SEQUENCE] = "Seq", [XMP_LANGUAGES] = "Alt"};

/* XML cannot hold most control characters. What is not UTF-8 in a photo is Latin-1. */
const char *as_xml_text(xmp *packet, const char *text) {
    uint8_t *valid = arena_alloc(&packet->arena, strlen(text) + 1, 3), *end = valid;
    while (valid && *text) {
        int32_t character;
        ptrdiff_t length = utf8proc_iterate((const uint8_t *)text, -1, &character);
        if (length < 0)
            character = (uint8_t)*text;
        else if (character == 0xfffe || character == 0xffff)
            character = 0xfffd;
        else if (character < ' ' && !strchr("\t\r\n", character))
            character = ' ';
        end += utf8proc_encode_char(character, end);
        text += MAX(length, 1);
    }
    return (const char *)valid;
}

static xmlNode *add_child(xmp *packet, xmlNode *parent, xmlNs *space, const char *name,
                          const char *text) {
    xmlNode *child = NULL;
    if (parent && space)
        child = libxml.xmlNewTextChild(parent, space, BAD_CAST name,
                                       text ? BAD_CAST as_xml_text(packet, text) : NULL);
    packet->arena.failed |= !child;
    return child;
}

static void remove_node(xmlNode *node) {
    libxml.xmlUnlinkNode(node);
    libxml.xmlFreeNode(node);
}

/* Every block of a packet must be about the same thing. */
static xmlNode *add_block(xmp *packet) {
    const xmlNode *first = libxml.xmlFirstElementChild(packet->rdf);
    const xmlNode *about = first ? node_attribute(first, RDF_URI, "about") : NULL;
    const char *subject = about ? node_text(packet, about) : "";
    xmlNode *block = add_child(packet, packet->rdf, packet->rdf->ns, "Description", NULL);
    if (!block)
        return NULL;
    block->ns = packet->rdf->ns->prefix ? packet->rdf->ns
                                        : libxml.xmlNewNs(block, BAD_CAST RDF_URI, BAD_CAST "rdf");
    packet->arena.failed |=
        !libxml.xmlNewNsProp(block, block->ns, BAD_CAST "about", BAD_CAST subject);
    return block;
}

/* In a block that declares its namespace, since prefixes may mean anything elsewhere. */
static xmlNode *add_property(xmp *packet, xmp_property property, const char *text) {
    for (xmlNode *block = libxml.xmlFirstElementChild(packet->rdf); block;
         block = libxml.xmlNextElementSibling(block))
        for (xmlNs *space = block->nsDef; space; space = space->next)
            if (space->prefix && space->href &&
                strcmp((const char *)space->href, property.uri) == 0)
                return add_child(packet, block, space, property.name, text);
    xmlNode *block = add_block(packet);
    xmlNs *space =
        block ? libxml.xmlNewNs(block, BAD_CAST property.uri, BAD_CAST property.prefix) : NULL;
    return add_child(packet, block, space, property.name, text);
}

static void remove_property(xmp *packet, xmlNode *property) {
    xmlNode *block = property->parent;
    remove_node(property);
    const xmlNode *other = next_property(packet, NULL);
    while (other && other->parent != block)
        other = next_property(packet, other);
    bool is_last_block =
        libxml.xmlFirstElementChild(packet->rdf) == block && !libxml.xmlNextElementSibling(block);
    if (!other && !block->children && !is_last_block)
        remove_node(block);
}

/* Some programs write a lone value without its list; a keyword then moves into the new one. */
static xmlNode *find_or_add_list(xmp *packet, xmp_property property) {
    xmlNode *node = find_property(packet, property);
    if (node && list_of(node))
        return list_of(node);
    const char *lone = node ? node_text(packet, node) : "";
    if (node)
        remove_property(packet, node);
    node = add_property(packet, property, NULL);
    xmlNode *list = add_child(packet, node, packet->rdf->ns, LIST_NAMES[property.form], NULL);
    if (*lone && property.form != XMP_LANGUAGES)
        add_child(packet, list, packet->rdf->ns, "li", lone);
    return list;
}

void xmp_add(xmp *packet, xmp_property property, const char *text) {
    if (property.form == XMP_SIMPLE) {
        xmp_remove(packet, property);
        add_property(packet, property, text);
        return;
    }
    xmlNode *list = find_or_add_list(packet, property);
    xmlNode *earlier = list && property.form == XMP_LANGUAGES ? default_item(packet, list) : NULL;
    if (earlier)
        remove_node(earlier);
    xmlNode *item = add_child(packet, list, packet->rdf->ns, "li", text);
    if (!item || property.form != XMP_LANGUAGES)
        return;
    libxml.xmlNodeSetLang(item, BAD_CAST "x-default");
    if (list->children != item) /* the default comes first */
        libxml.xmlAddPrevSibling(list->children, item);
}

/* Says whether it was among them. */
static bool remove_items(xmlNode *list, const char *text) {
    bool found = false;
    for (xmlNode *item = libxml.xmlFirstElementChild(list), *next; item; item = next) {
        next = libxml.xmlNextElementSibling(item);
        if (node_says(item, text)) {
            remove_node(item);
            found = true;
        }
    }
    return found;
}

bool xmp_remove_value(xmp *packet, xmp_property property, const char *text) {
    bool found = false;
    for (xmlNode *node = find_property(packet, property), *next; node; node = next) {
        next = next_property(packet, node);
        if (!node_is(node, property.uri, property.name))
            continue;
        xmlNode *list = list_of(node);
        bool held_it = list ? remove_items(list, text) : node_says(node, text);
        if (held_it && (!list || !libxml.xmlFirstElementChild(list)))
            remove_property(packet, node);
        found |= held_it;
    }
    return found;
}

void xmp_remove(xmp *packet, xmp_property property) {
    for (xmlNode *node = find_property(packet, property); node;
         node = find_property(packet, property))
        remove_property(packet, node);
}

void xmp_copy(xmp *packet, xmp *source, xmp_property property) {
    xmlNode *node = find_property(source, property);
    if (!node || xmp_has(packet, property))
        return;
    if (node->type == XML_ATTRIBUTE_NODE) {
        add_property(packet, property, node_text(source, node));
    } else {
        xmlNode *block = libxml.xmlFirstElementChild(packet->rdf);
        if (!block)
            block = add_block(packet);
        xmlNode *copy = block ? libxml.xmlDocCopyNode(node, packet->document, 1) : NULL;
        packet->arena.failed |= !copy || !libxml.xmlAddChild(block, copy);
    }
    packet->arena.failed |= source->arena.failed;
}

void xmp_copy_missing(xmp *packet, xmp *source) {
    xmp_properties all = xmp_properties_of(source);
    for (int i = 0; i < all.count; i++)
        xmp_copy(packet, source, all.items[i]);
    packet->arena.failed |= source->arena.failed;
}
