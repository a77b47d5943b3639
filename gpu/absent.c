/* The GPU table of a build without CUDA: it only says why it cannot run. */
#include "gpu/plugin.h"
#include "gpu/variants.h"

static mdg_status unavailable(mdg_error *error) {
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "this build has no CUDA: put nvcc on PATH and build in a new folder");
}

static mdg_status describe_device(const mdg_options *options, mdg_device *device, mdg_error *error) {
  (void)options, (void)device;
  return unavailable(error);
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  (void)system, (void)options, (void)handle;
  return unavailable(error);
}

static void destroy(void *handle) { (void)handle; }

mdg_status mdg_gpu_attach_plugin(void *handle, const mdg_plugin *entry, void *own, mdg_error *error) {
  (void)handle, (void)entry, (void)own;
  return unavailable(error);
}

mdg_status mdg_gpu_time_forces(void *handle, int32_t repeats, double *seconds, mdg_error *error) {
  (void)handle, (void)repeats;
  *seconds = NAN;
  return unavailable(error);
}

mdg_status mdg_gpu_get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error) {
  (void)handle, (void)force, (void)torque;
  return unavailable(error);
}

const mdg_backend *mdg_gpu_backend(void) {
  static const mdg_backend table = {.size = sizeof table,
                                    .version = MDG_BACKEND_VERSION,
                                    .name = "gpu",
                                    .description = "CUDA kernels (not in this build)",
                                    .precisions = MDG_MIXED | MDG_DOUBLE,
                                    .uses_gpu = true,
                                    .variants = mdg_gpu_variants,
                                    .describe_device = describe_device,
                                    .create = create,
                                    .destroy = destroy};
  return &table;
}
