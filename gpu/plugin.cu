/* The job that a plug-in gets: the back end's arrays, as include/mdgauge/device.h describes them. */
#include "gpu/plugin.cuh"
#include "gpu/plugin.h"
#include "gpu/potentials/tally.cuh"
#include "gpu/steps.cuh"
#include "mdgauge/device.h"

static_assert(sizeof(mdg_site<float>) == sizeof(site<float>) && sizeof(mdg_site<double>) == sizeof(site<double>));

struct mdg_gpu_plugin {
  const mdg_plugin *entry;
  void *own;
  mdg_gpu_buffer type_of_atom, atom, type;
  mdg_gpu_buffer box; /* for a scheme that keeps none on the device */
  mdg_status status;  /* of the first launch that failed, since launches return none */
  mdg_error error;
};

slot_labels mdg_gpu_labels(const mdg_gpu *gpu) {
  const mdg_gpu_plugin *plugin = gpu->plugin;
  if (!plugin) return {};
  return {(const int *)plugin->type_of_atom.data, (int *)plugin->atom.data, (int *)plugin->type.data,
          gpu->system->type_count};
}

mdg_status mdg_gpu_plugin_reframe(mdg_gpu *gpu, mdg_error *error) {
  mdg_gpu_plugin *plugin = gpu->plugin;
  if (!plugin) return MDG_OK;
  const size_t bytes = gpu->scheme->arrays(gpu).slot_count * sizeof(int);
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &plugin->atom, bytes, gpu->stream, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &plugin->type, bytes, gpu->stream, error));
  const triangle<double> edges = triangle_of(&gpu->frame.box.edges);
  return mdg_gpu_upload(&gpu->pool, &plugin->box, &edges, sizeof edges, gpu->stream, error);
}

static const char *layout_name(mdg_list_source layout) {
  return layout == MDG_CLUSTER_LIST ? "MDG_CLUSTER_LIST" : "MDG_VERLET_LIST";
}

mdg_status mdg_gpu_attach_plugin(void *handle, const mdg_plugin *entry, void *own, mdg_error *error) {
  mdg_gpu *gpu = (mdg_gpu *)handle;
  MDG_CUDA(cudaSetDevice(gpu->device));
  const mdg_list_source layout = gpu->scheme->arrays(gpu).list.layout;
  if (entry->list != MDG_OWN_LIST && entry->list != layout)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "plug-in %s takes %s, and back end gpu has %s for this case",
                    entry->backend->name, layout_name(entry->list), layout_name(layout));
  MDG_NEW(&gpu->arena, gpu->plugin, 1, error);
  gpu->plugin->entry = entry;
  gpu->plugin->own = own;
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->plugin->type_of_atom, gpu->system->type, gpu->count * sizeof(int32_t),
                         gpu->stream, error));
  MDG_TRY(mdg_gpu_plugin_reframe(gpu, error));
  mdg_gpu_drop_graphs(gpu);
  return mdg_gpu_expire_list(gpu, error);
}

static mdg_device_job job_of(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies) {
  const mdg_gpu_plugin *plugin = gpu->plugin;
  mdg_device_job job = gpu->scheme->arrays(gpu);
  job.size = sizeof job;
  job.precision = gpu->mixed ? MDG_MIXED : MDG_DOUBLE;
  job.stream = gpu->stream;
  job.atom = (const int32_t *)plugin->atom.data;
  job.type = (const int32_t *)plugin->type.data;
  if (!job.box) job.box = (const double *)plugin->box.data;
  job.energy = tallies->totals;
  job.virial = tallies->totals ? tallies->totals + TOTAL_VIRIAL : NULL;
  job.copy_count = TOTAL_ROWS;
  job.copy_stride = TOTAL_COUNT;
  job.atom_energy = tallies->atom_energy;
  job.atom_virial = tallies->atom_virial;
  if (plugin->entry->list == MDG_OWN_LIST) job.list = {};
  return job;
}

void mdg_gpu_launch_plugin(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies) {
  mdg_gpu_plugin *plugin = gpu->plugin;
  if (!plugin || plugin->status != MDG_OK || gpu->count == 0) return;
  const mdg_device_job job = job_of(gpu, tallies);
  plugin->status = plugin->entry->launch(plugin->own, &job, &plugin->error);
}

mdg_status mdg_gpu_plugin_captured(const mdg_gpu *gpu, cudaError_t code, mdg_error *error) {
  mdg_gpu_plugin *plugin = gpu->plugin;
  const mdg_status status = plugin->status;
  plugin->status = MDG_OK;
  if (code != cudaSuccess) {
    (void)cudaGetLastError();
    return MDG_FAIL(error, MDG_ERROR_DEVICE,
                    "the work of plug-in %s cannot be made into a CUDA graph: %s. `launch` may not allocate or wait, "
                    "and must join each stream that it forks",
                    plugin->entry->backend->name, cudaGetErrorString(code));
  }
  if (status != MDG_OK) return MDG_FAIL(error, status, "%s", plugin->error.message);
  MDG_CUDA(cudaDeviceSynchronize());
  return MDG_OK;
}
