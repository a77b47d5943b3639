/* Naming a gate's checks and adding them to the record. */
#ifndef MDG_HARNESS_GATES_VERDICT_H
#define MDG_HARNESS_GATES_VERDICT_H

#include "harness/gates/gates.h"
#include "harness/records/record.h"

typedef struct {
  const char *gate;
  const char *part; /* NULL for the gate's first check; else it ends the name */
  double value, limit;
  /* May be NULL, and is released when the check is added. Its member `finding` is a sentence on what the case's own
   * method or settings do to any correct kernel, which is printed as a finding about the case. */
  json_t *details;
} mdg_measurement;

/* CASE-ATOMS/GATE/BACKEND/PRECISION and the settings, then /PART unless `part` is NULL. */
void mdg_gate_check_name(char name[MDG_NAME_SIZE], const mdg_trial *trial, const char *gate, const char *part);

/* Adds a check that passes if value <= limit and the limit is finite, so never on NaN. The reason for a failure is
 * the formatted text, followed by the commands that repeat it and shrink it. */
__attribute__((format(printf, 4, 5))) mdg_status mdg_gate_judge(const mdg_trial *trial, mdg_measurement measured,
                                                                mdg_error *error, const char *format, ...);

/* Adds a check that could not tell. The formatted text says why, and what would let it tell. */
__attribute__((format(printf, 4, 5))) mdg_status mdg_gate_cannot_tell(const mdg_trial *trial, mdg_measurement measured,
                                                                      mdg_error *error, const char *format, ...);

mdg_status mdg_gate_skip(const mdg_trial *trial, const char *gate, const char *part, const char *reason,
                         mdg_error *error);

/* Takes the status of a function that was to add this check. MDG_ERROR_NOT_PROVIDED becomes a skip and
 * MDG_ERROR_UNSTABLE a failure, with the message in `error` as the reason; any other status is passed on. */
mdg_status mdg_gate_settle(const mdg_trial *trial, const char *gate, const char *part, mdg_status status,
                           mdg_error *error);

#endif
