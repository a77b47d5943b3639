/* The GPU table of a build without CUDA: it only says why it cannot run. */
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
