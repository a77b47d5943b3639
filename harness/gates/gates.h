/* The gates. docs/gates.md says what each checks, and docs/limits.md why its limit is what it is. */
#ifndef MDG_HARNESS_GATES_GATES_H
#define MDG_HARNESS_GATES_GATES_H

#include <jansson.h>

#include "harness/backends/instance.h"
#include "harness/gates/cache.h"
#include "harness/model/case.h"

typedef struct {
  const mdg_case *input;
  const mdg_system *warm; /* from mdg_warm_up */
  const mdg_target *target;
  const mdg_target *reference;
  uint64_t seed;
  const mdg_log *log;
  json_t *record;        /* gets the checks and their figure data */
  mdg_gate_cache *cache; /* of `warm`; with NULL, mdg_gate_run keeps one for a single gate */
  int64_t energy_steps;  /* of the drift's run; 0 lets the gate choose */
} mdg_trial;

typedef struct {
  const char *name, *description;
  mdg_status (*run)(const mdg_trial *trial, mdg_error *error);
  /* MDG_ERROR_NOT_PROVIDED, with the reason, if it could only skip this case. It takes no step and evaluates no force.
   * NULL if it applies to every case. */
  mdg_status (*applies)(const mdg_trial *trial, mdg_error *error);
  uint32_t stages; /* bits 1u << MDG_STAGE_...: those that it checks */
  bool reads_list; /* it checks them through `visit_pairs` */
  bool cold;       /* it starts from the case as read, and needs no warm-up */
  bool shrinks;    /* a few of the atoms can show its failure; else that is about the whole case */
  bool isolates;   /* it takes no steps and needs no stored answer, so it gets the target's own terms alone */
  /* Stands for `run` and `applies` where no reference takes part; NULL if the gate needs one. A gate that has only this
   * is run on other cases if it is asked for by name. */
  mdg_status (*without_reference)(const mdg_trial *trial, mdg_error *error);
} mdg_gate;

/* In the order that they run; ends with a NULL name. */
extern const mdg_gate mdg_gates[];

/* The end of the table if there is none. */
const mdg_gate *mdg_gate_named(const char *name);

/* Whether the target evaluates a potential of its own, which the gates can neither sum nor make variants of. */
bool mdg_lacks_reference(const mdg_target *target, const mdg_system *system);

/* Whether a run that names no gates has this one. */
bool mdg_gate_is_usual(const mdg_gate *gate, const mdg_target *target, const mdg_system *system);

/* MDG_ERROR_NOT_PROVIDED, with the reason, if the gate could only skip the case, or would try only the target's `rest`.
 * For this, the trial needs only `input`, `warm` and `target`, and `warm` may be the case as read. */
mdg_status mdg_gate_applies(const mdg_gate *gate, const mdg_trial *trial, mdg_error *error);

/* The fewest steps that the drift can be fitted to. */
enum { MDG_LEAST_ENERGY_STEPS = 36 };

/* Moves the system on by so many steps. */
mdg_status mdg_take_steps(const mdg_target *target, int64_t steps, mdg_system *warm, mdg_error *error);

/* The state that gates and timings start from: the case after its warm-up steps on `target`. */
mdg_status mdg_warm_up(mdg_arena *arena, const mdg_case *input, const mdg_target *target, uint64_t seed,
                       const mdg_log *log, mdg_system *warm, mdg_error *error);

/* Whether the warm-up blows up on the reference, but only after the steps that the input asks for. */
mdg_status mdg_blows_up_unasked(const mdg_case *input, const mdg_target *reference, bool *unasked, mdg_error *error);

/* For a timing that ended with MDG_ERROR_UNSTABLE. If the input asks for no steps and the reference blows up too, this
 * adds the check `timing` as one that could not tell, and sets `*settled`. */
mdg_status mdg_settle_unstable_timing(const mdg_trial *trial, const char *cause, bool *settled, mdg_error *error);

/* Runs a gate and adds its checks to the record, the first of them named CASE-ATOMS/GATE/BACKEND/PRECISION.
 * A stage that is not provided is a skip and a blow-up is a failure; both return MDG_OK, as any failed check does. */
mdg_status mdg_gate_run(const mdg_gate *gate, const mdg_trial *trial, mdg_error *error);

#endif
