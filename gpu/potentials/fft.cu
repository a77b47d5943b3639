#include <cufft.h>
#include <dlfcn.h>

#include "gpu/potentials/fft.cuh"

#define MDG_CUFFT_CALLS(X) \
  X(cufftPlanMany)         \
  X(cufftGetSize) X(cufftDestroy) X(cufftSetStream) X(cufftExecR2C) X(cufftExecC2R) X(cufftExecD2Z) X(cufftExecZ2D)

struct cufft_library {
#define MDG_MEMBER(name) decltype(&::name) name;
  MDG_CUFFT_CALLS(MDG_MEMBER)
  char file[64];
  bool ready;
};

static cufft_library load_cufft() {
  static const char toolkit[] = "/usr/local/cuda/lib64/";
  cufft_library cufft = {};
  char path[128];
  snprintf(cufft.file, sizeof cufft.file, "libcufft.so.%d", CUFFT_VER_MAJOR);
  snprintf(path, sizeof path, "%s%s", toolkit, cufft.file);
  void *library = dlopen(cufft.file, RTLD_NOW);
  if (!library) library = dlopen(path, RTLD_NOW);
  cufft.ready = library;
#define MDG_LOAD(name) cufft.ready = cufft.ready && (cufft.name = (decltype(cufft.name))dlsym(library, #name));
  MDG_CUFFT_CALLS(MDG_LOAD)
  return cufft;
}

static const cufft_library &library() {
  static const cufft_library loaded = load_cufft();
  return loaded;
}

static thread_local cufftResult first_failure = CUFFT_SUCCESS;

static void note(cufftResult result) {
  if (first_failure == CUFFT_SUCCESS) first_failure = result;
}

mdg_status mdg_gpu_fft_status(mdg_error *error) {
  const cufftResult result = first_failure;
  first_failure = CUFFT_SUCCESS;
  if (result == CUFFT_SUCCESS) return MDG_OK;
  if (result == CUFFT_ALLOC_FAILED)
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of device memory for cuFFT's work area");
  return MDG_FAIL(error, MDG_ERROR_DEVICE, "GPU: cuFFT failed with code %d", (int)result);
}

mdg_status mdg_gpu_fft_create(mdg_gpu *gpu, const int32_t size[3], int grids, mdg_gpu_fft *fft, mdg_error *error) {
  const cufft_library &cufft = library();
  if (!cufft.ready)
    return MDG_FAIL(error, MDG_ERROR_DEVICE,
                    "the mesh needs %s, which cannot be loaded: put its folder on LD_LIBRARY_PATH", cufft.file);
  fft->mixed = gpu->mixed;
  int lengths[3] = {size[0], size[1], size[2]};
  const cufftType types[2] = {gpu->mixed ? CUFFT_R2C : CUFFT_D2Z, gpu->mixed ? CUFFT_C2R : CUFFT_Z2D};
  for (const cufftType type : types) {
    size_t work = 0;
    note(cufft.cufftPlanMany(&fft->plan[fft->plan_count], 3, lengths, NULL, 1, 0, NULL, 1, 0, type, grids));
    MDG_TRY(mdg_gpu_fft_status(error));
    note(cufft.cufftGetSize(fft->plan[fft->plan_count++], &work));
    gpu->pool.bytes += (int64_t)work;
  }
  return mdg_gpu_fft_status(error);
}

void mdg_gpu_fft_destroy(const mdg_gpu_fft *fft) {
  for (int n = 0; n < fft->plan_count; n++) (void)library().cufftDestroy(fft->plan[n]);
}

void mdg_gpu_launch_fft(const mdg_gpu_fft *fft, bool forward, void *grid, void *spectrum, cudaStream_t stream) {
  const cufft_library &cufft = library();
  const cufftHandle plan = fft->plan[!forward];
  note(cufft.cufftSetStream(plan, stream));
  if (fft->mixed)
    note(forward ? cufft.cufftExecR2C(plan, (float *)grid, (cufftComplex *)spectrum)
                 : cufft.cufftExecC2R(plan, (cufftComplex *)spectrum, (float *)grid));
  else
    note(forward ? cufft.cufftExecD2Z(plan, (double *)grid, (cufftDoubleComplex *)spectrum)
                 : cufft.cufftExecZ2D(plan, (cufftDoubleComplex *)spectrum, (double *)grid));
}
