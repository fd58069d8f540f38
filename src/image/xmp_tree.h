/* What reading and editing a packet share. */
#ifndef XMP_TREE_H
#define XMP_TREE_H

#include "base/optional.h"
#include "image/xmp.h"

#include <libxml/parser.h>
#include <libxml/xmlsave.h>

// clang-format off
#define XML_FUNCTIONS(F)                                                                           \
    F(xmlInitParser) F(xmlSetStructuredErrorFunc) F(xmlReadMemory) F(xmlFreeDoc)                   \
    F(xmlDocGetRootElement) F(xmlFirstElementChild) F(xmlNextElementSibling) F(xmlNewTextChild)    \
    F(xmlNewNs) F(xmlNewNsProp) F(xmlNodeSetLang) F(xmlAddChild) F(xmlAddPrevSibling)              \
    F(xmlDocCopyNode) F(xmlUnlinkNode) F(xmlFreeNode) F(xmlBufferCreate) F(xmlBufferContent)       \
    F(xmlBufferFree) F(xmlSaveToBuffer) F(xmlSaveDoc) F(xmlSaveClose)
// clang-format on

typedef struct {
    XML_FUNCTIONS(OPTIONAL_POINTER)
} xml_functions;
extern xml_functions libxml;

#define RDF_URI "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

struct xmp {
    xmlDoc *document;
    xmlNode *rdf; /* its children are blocks, whose attributes and children are properties */
    arena arena;  /* also fails when libxml2 cannot allocate */
};

/* libxml2 lets an attribute pass for a node, and so does all of this. */
bool node_is(const xmlNode *node, const char *uri, const char *name);
const char *node_text(xmp *packet, const xmlNode *node);
bool node_says(const xmlNode *node, const char *text);
xmlNode *node_attribute(const xmlNode *element, const char *uri, const char *name);

/* As UTF-8 that XML can hold. NULL if memory ran out. */
const char *as_xml_text(xmp *packet, const char *text);

/* The first property after `property`, or of all if that is NULL. */
xmlNode *next_property(const xmp *packet, const xmlNode *property);
xmlNode *find_property(const xmp *packet, xmp_property property);
/* The property's Bag, Seq or Alt, or NULL if it is simple. */
xmlNode *list_of(xmlNode *property);
/* The item that has no language, or the default one. */
xmlNode *default_item(xmp *packet, xmlNode *list);

#endif
