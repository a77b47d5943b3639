#ifndef MDG_CORE_CLOCK_H
#define MDG_CORE_CLOCK_H

/* Seconds since an arbitrary start: by the wall clock, and of processor time in all threads. */
double mdg_wall_seconds(void);
double mdg_cpu_seconds(void);

/* A signal may cut it short. */
void mdg_sleep(double seconds);

#endif
