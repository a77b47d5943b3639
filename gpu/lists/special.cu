#include "gpu/lists/special.cuh"

mdg_status mdg_gpu_upload_specials(mdg_gpu *gpu, const double factor[4], mdg_gpu_specials *specials, mdg_error *error) {
  const mdg_system *system = gpu->system;
  specials->factor = factor;
  if (!system->special_first || (factor[1] == 1 && factor[2] == 1 && factor[3] == 1)) return MDG_OK;
  const int64_t count = system->special_first[gpu->count];
  if (count == 0) return MDG_OK;
  MDG_TRY(
      mdg_gpu_upload(&gpu->pool, &specials->special, system->special, count * sizeof(mdg_special), gpu->stream, error));
  return mdg_gpu_upload(&gpu->pool, &specials->first, system->special_first, (system->atom_count + 1) * sizeof(int64_t),
                        gpu->stream, error);
}
