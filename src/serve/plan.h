/* Decides how a model answers a chat: by reading it, or by captioning its pictures. */
#ifndef PLAN_H
#define PLAN_H

#include "serve/request.h"

/* Gives the request its pictures, its settings and any form. */
bool plan_chat(request *request, const caption_model *model, refusal *refusal);

#endif
