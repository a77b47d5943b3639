#include "core/clock.h"

#include <time.h>

static double read_clock(clockid_t clock) {
  struct timespec now = {0};
  (void)clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double mdg_wall_seconds(void) { return read_clock(CLOCK_MONOTONIC); }
double mdg_cpu_seconds(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

void mdg_sleep(double seconds) {
  const time_t whole = (time_t)seconds;
  (void)nanosleep(&(struct timespec){whole, (long)(1e9 * (seconds - (double)whole))}, NULL);
}
