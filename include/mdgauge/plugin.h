/* Plug-ins: a shared library that exports `mdg_plugin_entry`, and links to nothing of mdgauge's.
 *
 * A table that has `run` is a whole back end. Any other provides some of the stages `forces`, `leapfrog`, `lincs` and
 * `settle`. A built-in back end then keeps the state and does the rest of each step, and `set_state` brings the
 * plug-in the input of each stage. Such a table also needs `get_state`, unless its only stage is `forces`.
 * `create` returns MDG_ERROR_NOT_PROVIDED for a system that it does not cover. */
#ifndef MDGAUGE_PLUGIN_H
#define MDGAUGE_PLUGIN_H

#include "mdgauge/backend.h"

/* Whose neighbour list `forces` uses. The harness's comes through `set_list`. It reaches the cut-off plus the skin,
 * holds excluded pairs too, and stays valid until the next `set_list`. The mdg_list itself is always on the host; its
 * two arrays are in the memory asked for. The last two are the GPU back end's, for `launch`. */
typedef enum { MDG_OWN_LIST = 0, MDG_HOST_LIST, MDG_DEVICE_LIST, MDG_CLUSTER_LIST, MDG_VERLET_LIST } mdg_list_source;

/* What a system may have that a plug-in could overlook. A plug-in is not judged on work that needs one which it does
 * not name in `features`. */
typedef enum {
  MDG_FEATURE_SITES = 1, /* virtual sites. Only a whole back end meets them: to a stage they are ordinary atoms */
  /* These are parts of mdg_coupling. A whole back end without one is still judged on everything but such steps. */
  MDG_FEATURE_VELOCITY_VERLET = 1 << 1,
  MDG_FEATURE_LANGEVIN = 1 << 2,
  MDG_FEATURE_BERENDSEN_BAROSTAT = 1 << 3,
  MDG_FEATURE_MOMENTUM_GROUPS = 1 << 4,
  MDG_FEATURE_OPAQUE = 1 << 5, /* it has a potential of its own for a system with `opaque` */
  /* These two concern only a plug-in that evaluates a term which has them. */
  MDG_FEATURE_RARE_BONDED = 1 << 6, /* the kinds of bonded term after MDG_CMAP */
  MDG_FEATURE_POSITION_RESTRAINTS = 1 << 7,
  /* And so do these. A plug-in that names a term of EAM or Tersoff in `terms` need not name its feature. */
  MDG_FEATURE_LJ_CUT = 1 << 8,
  MDG_FEATURE_EAM = 1 << 9,
  MDG_FEATURE_TERSOFF = 1 << 10
} mdg_feature;

struct mdg_device_job;

/* Like mdg_backend, this only grows at its end, and what an older plug-in lacks counts as zero. */
typedef struct {
  uint32_t size;    /* sizeof(mdg_plugin) */
  uint32_t version; /* MDG_BACKEND_VERSION */
  const mdg_backend *backend;

  mdg_list_source list;
  /* For MDG_DEVICE_LIST: allocates `bytes` on the device and copies to them; frees them. `bytes` may be 0. */
  mdg_status (*copy_to_device)(void *handle, const void *host, int64_t bytes, void **device, mdg_error *error);
  void (*free_on_device)(void *handle, void *device);

  /* For `leapfrog` without `forces`: what it is to apply. `torque` is NULL in a system without orientations. */
  mdg_status (*set_forces)(void *handle, const mdg_vec3 *force, const mdg_vec3 *torque, mdg_error *error);
  /* For `lincs` and `settle`: the positions at the start of the step, along whose bonds the constraint forces act.
   * It follows the `set_state` that brings the positions and velocities to be constrained. */
  mdg_status (*set_step_start)(void *handle, const mdg_vec3 *position, mdg_error *error);

  /* Bits 1u << MDG_TERM_...: the terms that `forces` evaluates; 0 for all, as it must be with `run`. The plug-in gets
   * the whole system, and its outputs hold these terms alone: it leaves the other energies as they are, or writes 0.
   * A built-in back end supplies the other terms. */
  uint32_t terms;

  /* In place of every stage: queues kernels that add `terms` to the forces of the GPU back end (mdgauge/device.h).
   * MDG_ERROR_NOT_PROVIDED declines the outputs that the job asks for. */
  mdg_status (*launch)(void *handle, const struct mdg_device_job *job, mdg_error *error);

  uint64_t features; /* the mdg_feature bits that it handles */
} mdg_plugin;

#ifdef __cplusplus
extern "C" {
#endif

/* The plug-in defines this. What it returns must last as long as the library is loaded. */
__attribute__((visibility("default"))) const mdg_plugin *mdg_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
