#include "interrupt.h"

#include <signal.h>

#include "../cli/memory.h"

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t received;

static void note_interrupt(int number)
{
    received = number;
}

/* One that is ignored, as under nohup, stays so. */
static void handle_interrupts(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        struct sigaction action;
        if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART};
            sigaction(interrupts[i], &action, NULL);
        }
    }
}

void interrupt_defer(void)
{
    handle_interrupts(note_interrupt);
}

bool interrupt_has_come(void)
{
    return received != 0;
}

tc_status interrupt_check(void)
{
    return received ? fail(TC_ERROR_IO, "interrupted") : TC_OK;
}

void interrupt_allow(void)
{
    handle_interrupts(SIG_DFL);
    if (received) {
        raise(received);
    }
}
