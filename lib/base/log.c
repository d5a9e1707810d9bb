#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct held_message {
    struct held_message *next;
    const struct logger *logger;
    tc_log_level level;
    char text[];
};

static _Thread_local struct held_message *held;
static _Thread_local struct held_message **held_end; /* NULL unless the thread holds them */

void log_hold(void)
{
    held_end = &held;
}

struct held_message *log_take_held(void)
{
    struct held_message *messages = held;
    held = NULL;
    held_end = NULL;
    return messages;
}

/* The message is lost if memory runs out. */
static void hold(const struct logger *logger, tc_log_level level, const char *text)
{
    size_t size = strlen(text) + 1;
    struct held_message *message = malloc(sizeof *message + size);
    if (message) {
        *message = (struct held_message){NULL, logger, level};
        memcpy(message->text, text, size);
        *held_end = message;
        held_end = &message->next;
    }
}

void log_deliver(struct held_message *messages)
{
    while (messages) {
        struct held_message *next = messages->next;
        log_message(messages->logger, messages->level, "%s", messages->text);
        free(messages);
        messages = next;
    }
}

void log_message(const struct logger *logger, tc_log_level level, const char *format, ...)
{
    if (!logger->write) {
        return;
    }
    struct kept_error kept;
    error_keep(&kept, TC_OK);

    char message[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* Passing through the error text makes it printable. */
    error_set("%s", message);
    snprintf(message, sizeof message, "%s", tc_last_error());
    if (held_end) {
        hold(logger, level, message);
    } else {
        logger->write(level, message, logger->context);
    }
    error_restore_text(&kept);
}
