/* A back end at work on one system: the harness's one way into a table. */
#ifndef MDG_HARNESS_BACKENDS_INSTANCE_H
#define MDG_HARNESS_BACKENDS_INSTANCE_H

#include "mdgauge/arena.h"
#include "mdgauge/backend.h"

typedef struct mdg_adapter mdg_adapter;

/* What is being checked or timed. */
typedef struct {
  const mdg_backend *backend;
  mdg_options options;
  const mdg_adapter *adapter; /* that made `backend`; NULL for a table that opens itself with `create` */
} mdg_target;

typedef struct {
  const mdg_backend *backend;
  const mdg_system *system;
  void *handle;
} mdg_instance;

const char *mdg_precision_name(mdg_precision precision);

/* That of the key's last setting; empty if it has none. */
const char *mdg_chosen_value(const mdg_options *options, const char *key);

/* `target` with one more setting, which overrides an earlier one of its key. */
mdg_status mdg_target_with(mdg_arena *arena, const mdg_target *target, const mdg_setting *setting, mdg_target *result,
                           mdg_error *error);

/* Checks the precision and settings against the table, and that the back end can run here. */
mdg_status mdg_target_validate(const mdg_target *target, mdg_error *error);

/* Opens an instance at the system's positions, ready for `forces`. `system` must outlive it. */
mdg_status mdg_instance_open(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                             mdg_error *error);

/* Opens an instance that is ready to take steps: the system's velocities, unless they are staggered already, are moved
 * half a step back, so that leap-frog follows the velocity Verlet trajectory from the same start.
 * An `unconstrained` system is constrained, and its centre of mass is stopped if the steps are to stop it. */
mdg_status mdg_instance_start(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                              mdg_error *error);

/* Reads the state of a started instance into `result`, a copy of its system, with velocities that keep time as its
 * `staggered` says. `result` may be the instance's own system. */
mdg_status mdg_instance_snapshot(const mdg_instance *instance, mdg_system *result, mdg_error *error);

/* `set_state` in the same box, with each atom at its image nearest to where the instance has it. Either of the two
 * may have wrapped an atom, and a move of a box edge would cost the instance its list. `images` is room for those. */
mdg_status mdg_instance_follow(const mdg_instance *instance, const mdg_state *state, mdg_vec3 *images,
                               mdg_error *error);

/* Adds to the motion in `state` what these forces and torques do in `time`. In a plane, it zeroes their other parts. */
void mdg_kick(const mdg_system *system, const mdg_outputs *acting, double time, const mdg_state *state);

/* Harmless on an instance that is closed or was never opened. */
void mdg_instance_close(mdg_instance *instance);

/* Declares an instance that is closed when it goes out of scope. */
#define MDG_SCOPED_INSTANCE(name) __attribute__((cleanup(mdg_instance_close))) mdg_instance name = {NULL, NULL, NULL}

/* Calls an entry of the table with the handle, the arguments and `error`; MDG_ERROR_NOT_PROVIDED if it is NULL. */
#define MDG_CALL(instance, entry, error, ...) \
  MDG_CALL_WITH(instance, entry, error, (instance)->handle, __VA_ARGS__, (error))
/* The same for an entry that takes no arguments. */
#define MDG_STAGE(instance, entry, error) MDG_CALL_WITH(instance, entry, error, (instance)->handle, (error))

#define MDG_CALL_WITH(instance, entry, error, ...)                                                         \
  ((instance)->backend->entry ? (instance)->backend->entry(__VA_ARGS__)                                    \
                              : MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end %s does not provide %s", \
                                         (instance)->backend->name, #entry))

#endif
