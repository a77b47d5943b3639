/* The test over all atoms together, in which rounding averages out. docs/verify-limits.md derives its limit. */
#ifndef MDG_HARNESS_VERIFY_TOGETHER_H
#define MDG_HARNESS_VERIFY_TOGETHER_H

#include "harness/backends/instance.h"
#include "harness/oracle/parts.h"
#include "harness/verify/allowance.h"

typedef struct {
  const mdg_frame *frame;
  const mdg_target *reference;
  const mdg_outputs *expected;
  const mdg_allowance *allowance;
  double false_alarm; /* the chance that this frame may have of failing by rounding alone */
} mdg_together;

/* The frame's error, fitted as a multiple of one part of the reference's forces. */
typedef struct {
  bool present;  /* the part is not exactly zero on every atom */
  double excess; /* 0.1 where the frame has 10% too much of it */
  double limit;  /* the most that rounding explains; infinite where no atom shows the part */
  double seen;   /* the least true excess that comes out over the limit 19 times in 20; likewise */
  double seen_with_all_digits;
  int64_t atom; /* that adds most to the excess */
} mdg_projection;

mdg_status mdg_project(const mdg_together *test, mdg_projection result[MDG_PART_COUNT], mdg_error *error);

#endif
