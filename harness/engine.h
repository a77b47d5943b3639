/* A back end at work on one system: the harness's one way into a table. */
#ifndef MDG_HARNESS_ENGINE_H
#define MDG_HARNESS_ENGINE_H

#include "mdgauge/backend.h"

/* What is being checked or timed. */
typedef struct {
  const mdg_backend *backend;
  mdg_options options;
} mdg_target;

typedef struct {
  const mdg_backend *backend;
  const mdg_system *system;
  void *handle;
} mdg_engine;

const char *mdg_precision_name(mdg_precision precision);

/* Checks the precision and settings against the table, and that the back end can run here. */
mdg_status mdg_target_validate(const mdg_target *target, mdg_error *error);

/* Opens an engine at the system's positions, ready for `forces`. `system` must outlive it. */
mdg_status mdg_engine_open(const mdg_target *target, const mdg_system *system, mdg_engine *engine, mdg_error *error);

/* Opens an engine that is ready to take steps: the system's velocities, unless they are staggered already, are moved
 * half a step back, so that leap-frog follows the velocity Verlet trajectory from the same start.
 * An `unconstrained` system is constrained, and its centre of mass is stopped if the steps are to stop it. */
mdg_status mdg_engine_start(const mdg_target *target, const mdg_system *system, mdg_engine *engine, mdg_error *error);

/* Reads the state of a started engine into `result`, a copy of its system, with velocities that keep time as the
 * system's do. `result` may be the engine's own system. */
mdg_status mdg_engine_snapshot(const mdg_engine *engine, mdg_system *result, mdg_error *error);

/* Harmless on an engine that is closed or was never opened. */
void mdg_engine_close(mdg_engine *engine);

/* Declares an engine that is closed when it goes out of scope. */
#define MDG_SCOPED_ENGINE(name) __attribute__((cleanup(mdg_engine_close))) mdg_engine name = {NULL, NULL, NULL}

/* Calls an entry of the table with the handle, the arguments and `error`; MDG_ERROR_NOT_PROVIDED if it is NULL. */
#define MDG_CALL(engine, entry, error, ...) MDG_CALL_WITH(engine, entry, error, (engine)->handle, __VA_ARGS__, (error))
/* The same for an entry that takes no arguments. */
#define MDG_STAGE(engine, entry, error) MDG_CALL_WITH(engine, entry, error, (engine)->handle, (error))

#define MDG_CALL_WITH(engine, entry, error, ...) \
  ((engine)->backend->entry                      \
       ? (engine)->backend->entry(__VA_ARGS__)   \
       : MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end %s does not provide %s", (engine)->backend->name, #entry))

#endif
