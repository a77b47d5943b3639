/* An adapter makes a back-end table out of other code: a plug-in, two back ends, a back end with a fault. It is one
 * file that fills an mdg_adapter by name, and all that the harness knows of it is in there. */
#ifndef MDG_HARNESS_BACKENDS_ADAPTER_H
#define MDG_HARNESS_BACKENDS_ADAPTER_H

#include <jansson.h>

#include "harness/backends/instance.h"
#include "mdgauge/arena.h"

/* In the order of a step. */
typedef enum { MDG_STAGE_FORCES, MDG_STAGE_LEAPFROG, MDG_STAGE_SETTLE, MDG_STAGE_LINCS, MDG_STAGE_COUNT } mdg_stage;

extern const char *const mdg_stage_names[MDG_STAGE_COUNT];

enum { MDG_ALL_TERMS = (1U << MDG_TERM_COUNT) - 1 };

typedef struct mdg_feed mdg_feed;
typedef struct mdg_stage_input mdg_stage_input;

/* Only `table` and `open` are needed. With the rest zero, it is treated as a built-in back end is. */
struct mdg_adapter {
  mdg_backend table;
  void *state; /* the adapter's own */
  /* Stands for the table's `create`. If it fails, the caller closes `instance`. */
  mdg_status (*open)(const mdg_target *target, const mdg_system *system, mdg_instance *instance, mdg_error *error);

  const char *arguments; /* what follows --backend on a command line, quoted for the shell; NULL for the table's name */
  const char *name_part; /* KEY=VALUE, which ends the names of its checks and rows */

  bool reads_input;  /* it is an engine, which takes the potential from the case's input and not from its parameters */
  bool takes_opaque; /* it has a potential of its own for a system with `opaque` */

  bool is_foreign;  /* it runs a user's code: in a process of its own, with the timed calls checked */
  const char *file; /* that holds the user's code; NULL if the calling program does, in whose process it then runs */
  /* `time_kernels` is mdgauge's own, and gives each repeat a new input. `get_timed_forces` gives the last repeat's. */
  bool has_trusted_clock;

  /* Its own share of the work, which alone is gated and timed. */
  const mdg_backend *rest; /* does all else; NULL if everything is its own */
  uint32_t stages;         /* bits 1u << MDG_STAGE_... */
  uint32_t terms;          /* bits 1u << MDG_TERM_..., of the stage `forces`; 0 for all */
  const char *list_maker;  /* in the record; NULL for whoever does the forces */

  /* The user's code within an instance, and the input that its stage would get now, or got in the latest step if it
   * moves atoms. That lasts until the instance is next used. NULL if the instance is itself that code: then only
   * `forces` is called alone, after `set_state`. */
  mdg_status (*stage_input)(const mdg_instance *instance, mdg_stage stage, mdg_feed **feed, mdg_stage_input *input,
                            mdg_error *error);
  /* Adds to the counters of the row `step`. False if memory ran out. */
  bool (*add_counters)(const mdg_instance *instance, json_t *counters);
};

static inline mdg_target mdg_adapter_target(const mdg_adapter *adapter, mdg_options options) {
  return (mdg_target){.backend = &adapter->table, .options = options, .adapter = adapter};
}

/* roles.c: what callers ask of any target. */

/* All zeros for a table that needs no adapter. */
const mdg_adapter *mdg_adapter_of(const mdg_target *target);

static inline bool mdg_is_foreign(const mdg_target *target) { return mdg_adapter_of(target)->is_foreign; }

/* Whether it is an engine's accelerated form, which is held against the plain one: the same without its settings. */
bool mdg_is_variant(const mdg_target *target);

/* What follows --backend on a command line. */
const char *mdg_target_arguments(const mdg_target *target);

/* MDG_ERROR_NOT_PROVIDED if the system is opaque, and the target has no potential for it. */
mdg_status mdg_require_own_potential(const mdg_target *target, const mdg_system *system, mdg_error *error);

/* Whether the stage is the target's own, and the system has work for it there. */
bool mdg_target_does(const mdg_target *target, const mdg_system *system, mdg_stage stage);

/* `system` with every term omitted that is not the target's own. The two share their arrays. */
mdg_system mdg_isolate_terms(const mdg_target *target, const mdg_system *system);

/* The name of a stage's row. Forces of only some terms are named as the built-in stages for those terms are, and
 * otherwise for the terms: "nonbonded", "three_body", "lj+mesh". It leaves room in a kernel's name for a suffix. */
enum { MDG_ROW_NAME_SIZE = 27 };
void mdg_stage_row_name(const mdg_target *target, const mdg_system *system, mdg_stage stage,
                        char name[MDG_ROW_NAME_SIZE]);

/* The file's name, and who makes the list and does each stage and, if they are shared out, each term. NULL if memory
 * ran out. */
json_t *mdg_target_roles(const mdg_target *target);

/* wrapper.c: for an adapter around another instance, which overrides only the entries that it changes. */

/* The first member of its handle. */
typedef struct {
  mdg_instance inner;
  mdg_arena arena; /* holds the handle too */
} mdg_wrapper;

/* Makes each entry of `table` that takes a handle call the inner instance's, or NULL where `inner` has none.
 * `set_list` is NULL, and `destroy` is mdg_wrapper_destroy. */
void mdg_wrapper_inherit(mdg_backend *table, const mdg_backend *inner);

/* Sets an entry of `table` to the function of that name, or to NULL if `inner` lacks the entry. */
#define MDG_WHERE_PROVIDED(table, inner, entry) ((table)->entry = (inner)->entry ? (entry) : NULL)

/* Gives `instance` this table and a zeroed handle of `size` bytes. */
mdg_status mdg_wrapper_new(const mdg_backend *table, const mdg_system *system, size_t size, mdg_instance *instance,
                           mdg_error *error);

/* Closes the inner instance, and frees the arena. */
void mdg_wrapper_destroy(void *handle);

/* host_list.c. The variant neighbor=cpu: the harness searches on the host, and hands the list to the back end's
 * `set_list`. */

bool mdg_wants_host_list(const mdg_options *options);

/* Replaces an open instance by one that owns it and keeps its list up to date. */
mdg_status mdg_host_list_wrap(mdg_instance *instance, mdg_error *error);

#endif
