#include "serve/exchange.h"

#include "platform/process.h"
#include "platform/sockets.h"
#include "serve/composed.h"
#include "serve/plan.h"

static void cancel(exchange *exchange) {
    exchange->job.is_cancelled = true;
    queue_withdraw(exchange->queue, &exchange->job, &(refusal){400, "the client has left"});
}

static void complete_reply(exchange *exchange) {
    reply *reply = &exchange->reply;
    const job *job = &exchange->job;
    exchange->failure = job->failure;
    if (job->failure.status)
        return;
    reply->record = job->record;
    reply->tokens = job->tokens;
    reply->is_cut = job->is_cut;
    if (request_is_composed(&exchange->request))
        compose_reply(reply, &exchange->request, &exchange->failure);
    else
        reply->text = json_text(reply->record, "caption");
    reply->seconds = seconds_now() - exchange->start;
}

static void wait_for_news(exchange *exchange) {
    while (exchange->is_working && !exchange->new_text) {
        exchange->is_working = !job_poll(&exchange->job, &exchange->new_text);
        if (!exchange->is_working) {
            complete_reply(exchange);
        } else if (peer_has_left(exchange->socket)) {
            cancel(exchange);
        } else if (seconds_now() - exchange->start > exchange->most_wait) {
            queue_withdraw(exchange->queue, &exchange->job,
                           &(refusal){503, "the request waited too long for its turn"});
        }
    }
}

static void begin_reply(exchange *exchange, const served_model *model) {
    static atomic_uint count;
    reply *reply = &exchange->reply;
    *reply = (struct reply){&exchange->request, model->name, .created = time(NULL), .text = ""};
    snprintf(reply->id, sizeof reply->id, "%08x%08x", (unsigned)reply->created, count++);
}

bool exchange_start(exchange *exchange, catalogue *catalogue, const incoming *incoming,
                    refusal *refusal) {
    request *request = &exchange->request;
    exchange->start = seconds_now();
    if (!exchange->protocol->read(request, incoming, refusal))
        return false;
    served_model *model = catalogue_find(catalogue, request->model, refusal);
    if (!model || !catalogue_open(catalogue, model, refusal))
        return false;
    begin_reply(exchange, model);
    if (request->only_loads)
        return true;
    if (request->chat.message_count > 0 && !plan_chat(request, model->model, refusal))
        return false;
    if (request->picture_count == 0 && !request->is_conversation)
        return compose_reply(&exchange->reply, request, refusal);
    if (!job_init(&exchange->job, request, model, refusal))
        return false;
    if (!queue_add(exchange->queue, &exchange->job, refusal))
        return false;
    exchange->is_working = true;
    wait_for_news(exchange);
    *refusal = exchange->failure;
    return !refusal->status;
}

static void send_text(exchange *exchange, buffer *stream, const char *text) {
    const protocol *protocol = exchange->protocol;
    if (!exchange->has_sent_text && protocol->begin)
        protocol->begin(stream, &exchange->reply);
    protocol->piece(stream, &exchange->reply, text);
    exchange->has_sent_text = true;
}

bool exchange_stream(exchange *exchange, buffer *stream) {
    if (exchange->has_ended)
        return false;
    wait_for_news(exchange);
    SCOPED char *text = exchange->new_text;
    exchange->new_text = NULL;
    if (text)
        send_text(exchange, stream, text);
    if (exchange->is_working)
        return true;
    exchange->has_ended = true;
    if (exchange->failure.status) {
        exchange->protocol->fail(stream, &exchange->reply, &exchange->failure);
        return true;
    }
    if (!exchange->has_sent_text) /* a captioner's words come all at once */
        send_text(exchange, stream, exchange->reply.text);
    exchange->protocol->end(stream, &exchange->reply);
    return true;
}

void exchange_free(exchange *exchange) {
    if (exchange->is_working)
        cancel(exchange);
    while (exchange->is_working) {
        SCOPED char *unwanted = NULL;
        exchange->is_working = !job_poll(&exchange->job, &unwanted);
    }
    job_free(&exchange->job);
    request_free(&exchange->request);
    free(exchange->new_text);
}
