/* The words in the variable $PLUGIN choose what a test plug-in does. */
#ifndef MDG_TESTS_PLUGINS_CHOSEN_H
#define MDG_TESTS_PLUGINS_CHOSEN_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline bool is(const char *word) {
  const char *chosen = getenv("PLUGIN");
  return chosen && strstr(chosen, word);
}

/* As on a machine that has become busy. */
static inline void wait_for_other_work(void) {
  const struct timespec wait = {0, 5000000};
  (void)nanosleep(&wait, NULL);
}

#endif
