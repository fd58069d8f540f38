/* Within JSON, SmolVLM writes "true" for nearly every boolean, whatever the picture shows. Asked in
 * plain words, it looks. So a boolean, an enum or a whole number is settled by a question first. */
#ifndef MEMBER_QUESTION_H
#define MEMBER_QUESTION_H

#include "generate/generate.h"
#include "generate/schema.h"

typedef struct member_question member_question;

/* NULL if a value of this shape is not asked for, or the arena has failed. `name` is the member's
 * key and `meaning` its description; either may be NULL. */
const member_question *member_question_new(const shape *value, const char *name,
                                           const char *meaning, arena *arena);
/* For each of the schema's questions, the literal that the model chose. The task's message ends
 * with the schema's request. NULL on failure, which fills the task's error. */
const shape *answer_member_questions(const chat_spec *chat, const machine *machine,
                                     const generation_task *task, arena *arena);

#endif
