#include <dlfcn.h>

#include "gpu/device.cuh"
#include "gpu/steps.cuh"
#include "gpu/throttle.h"
#include "gpu/timing.cuh"

static mdg_status select_device(int device, mdg_error *error) {
  int count = 0, driver = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  if (code != cudaSuccess || count == 0) {
    (void)cudaDriverGetVersion(&driver);
    (void)cudaGetLastError();
    return MDG_FAIL(
        error, MDG_ERROR_UNAVAILABLE, "no GPU: %s",
        driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(code ? code : cudaErrorNoDevice));
  }
  if (device < 0 || device >= count)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "there is no GPU %d: this machine has %d, counted from 0", device, count);
  MDG_CUDA(cudaSetDevice(device));
  return MDG_OK;
}

/* NVML comes with the driver, so it is loaded at run time. These are its signatures and values; 0 is success. */
struct nvml_library {
  int (*driver_version)(char *version, unsigned length);
  int (*find)(const char *pci_bus_id, void **device);
  int (*clock)(void *device, int type, unsigned *mhz);
  int (*max_clock)(void *device, int type, unsigned *mhz);
  int (*slowdown_reasons)(void *device, unsigned long long *reasons);
  int (*power_limit)(void *device, unsigned *milliwatts);
  int (*default_power_limit)(void *device, unsigned *milliwatts);
  bool ready;
};
enum { CLOCK_SM = 1, CLOCK_MEMORY = 2 };

static nvml_library load_nvml() {
  nvml_library nvml = {};
  void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!library) return nvml;
  int (*start)(void) = (int (*)(void))dlsym(library, "nvmlInit_v2");
  nvml.driver_version = (decltype(nvml.driver_version))dlsym(library, "nvmlSystemGetDriverVersion");
  nvml.find = (decltype(nvml.find))dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
  nvml.clock = (decltype(nvml.clock))dlsym(library, "nvmlDeviceGetClockInfo");
  nvml.max_clock = (decltype(nvml.max_clock))dlsym(library, "nvmlDeviceGetMaxClockInfo");
  nvml.slowdown_reasons = (decltype(nvml.slowdown_reasons))dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
  nvml.power_limit = (decltype(nvml.power_limit))dlsym(library, "nvmlDeviceGetEnforcedPowerLimit");
  nvml.default_power_limit =
      (decltype(nvml.default_power_limit))dlsym(library, "nvmlDeviceGetPowerManagementDefaultLimit");
  nvml.ready = start && nvml.driver_version && nvml.find && nvml.clock && nvml.max_clock && nvml.slowdown_reasons &&
               nvml.power_limit && nvml.default_power_limit && start() == 0;
  return nvml;
}

static bool is_throttled(const nvml_library &nvml, void *gpu) {
  unsigned long long reasons;
  unsigned limit, default_limit;
  if (nvml.slowdown_reasons(gpu, &reasons) != 0 || reasons == 0) return false;
  if (nvml.power_limit(gpu, &limit) != 0 || nvml.default_power_limit(gpu, &default_limit) != 0)
    limit = default_limit = 0;
  return mdg_gpu_is_throttled(reasons, limit, default_limit);
}

/* Leaves alone whatever NVML cannot tell. */
static void read_driver_and_clocks(int index, mdg_device *device) {
  static const nvml_library nvml = load_nvml();
  char bus_id[32];
  void *gpu;
  if (!nvml.ready) return;
  (void)nvml.driver_version(device->driver, sizeof device->driver);
  if (cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, index) != cudaSuccess || nvml.find(bus_id, &gpu) != 0) return;
  unsigned mhz;
  if (nvml.clock(gpu, CLOCK_SM, &mhz) == 0) device->clock_mhz = mhz;
  if (nvml.clock(gpu, CLOCK_MEMORY, &mhz) == 0) device->memory_clock_mhz = mhz;
  if (nvml.max_clock(gpu, CLOCK_SM, &mhz) == 0) device->max_clock_mhz = mhz;
  device->throttled = is_throttled(nvml, gpu);
}

mdg_status mdg_gpu_describe_device(const mdg_options *options, mdg_device *device, mdg_error *error) {
  MDG_TRY(select_device(options->device, error));
  *device = {};
  cudaDeviceProp properties;
  MDG_CUDA(cudaGetDeviceProperties(&properties, options->device));
  MDG_CUDA(cudaGetDeviceCount(&device->device_count));
  snprintf(device->name, sizeof device->name, "%s", properties.name);
  snprintf(device->toolkit, sizeof device->toolkit, "CUDA %d.%d.%d", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__,
           __CUDACC_VER_BUILD__);
  device->processor_count = properties.multiProcessorCount;
  device->memory_bytes = (int64_t)properties.totalGlobalMem;
  read_driver_and_clocks(options->device, device);
  return MDG_OK;
}

enum { BLOCK = 256, BLOCKS_PER_PROCESSOR = 32, CHAINS = 8, ROUNDS = 4096, COPY_BYTES = 1 << 28, REPEATS = 8 };

__global__ static void copy(const uint4 *from, uint4 *to) { to[thread_index()] = from[thread_index()]; }

template <typename real>
__global__ static void multiply_add(real factor, real *sums) {
  real chain[CHAINS], sum = 0;
  for (int c = 0; c < CHAINS; c++) chain[c] = (real)(threadIdx.x + c);
#pragma unroll 32
  for (int round = 0; round < ROUNDS; round++)
    for (int c = 0; c < CHAINS; c++) chain[c] = chain[c] * factor + real(0.125);
  for (int c = 0; c < CHAINS; c++) sum += chain[c];
  sums[thread_index()] = sum;
}

static void launch_probe(const mdg_gpu *gpu, uint64_t arithmetic) {
  uint4 *buffer = (uint4 *)gpu->staging.data;
  const int blocks = gpu->processor_count * BLOCKS_PER_PROCESSOR, items = COPY_BYTES / sizeof *buffer;
  if (!arithmetic)
    copy<<<items / BLOCK, BLOCK, 0, gpu->stream>>>(buffer, buffer + items);
  else if (gpu->mixed)
    multiply_add<<<blocks, BLOCK, 0, gpu->stream>>>(0.999f, (float *)buffer);
  else
    multiply_add<<<blocks, BLOCK, 0, gpu->stream>>>(0.999, (double *)buffer);
}

static mdg_status probe(mdg_gpu *gpu, mdg_ceilings *ceilings, mdg_error *error) {
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->staging, 2 * (size_t)COPY_BYTES, error));
  MDG_CUDA(cudaMemsetAsync(gpu->staging.data, 0x5a, COPY_BYTES, gpu->stream));
  double seconds[2];
  for (int arithmetic = 0; arithmetic < 2; arithmetic++)
    MDG_TRY(mdg_gpu_time_launches(gpu, launch_probe, arithmetic, REPEATS, &seconds[arithmetic], error));
  ceilings->bytes_per_second = 2.0 * COPY_BYTES / seconds[0];
  ceilings->flops = 2.0 * CHAINS * ROUNDS * BLOCK * BLOCKS_PER_PROCESSOR * gpu->processor_count / seconds[1];
  return MDG_OK;
}

mdg_status mdg_gpu_attach(mdg_gpu *gpu, const mdg_options *options, mdg_error *error) {
  MDG_TRY(select_device(options->device, error));
  gpu->device = options->device;
  gpu->mixed = options->precision == MDG_MIXED;
  MDG_CUDA(cudaDeviceGetAttribute(&gpu->processor_count, cudaDevAttrMultiProcessorCount, gpu->device));
  /* Code for an older GPU has no wait in it, whatever it runs on. Graphs keep such launches from CUDA 12.3 on. */
  cudaFuncAttributes code;
  MDG_CUDA(cudaFuncGetAttributes(&code, copy));
  int driver;
  MDG_CUDA(cudaDriverGetVersion(&driver));
  gpu->can_launch_early = code.ptxVersion >= 90 && min(driver, CUDART_VERSION) >= 12030;
  /* Side streams may then go before it or after it. */
  int lowest, highest;
  MDG_CUDA(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  MDG_CUDA(cudaStreamCreateWithPriority(&gpu->stream, cudaStreamNonBlocking, (lowest + highest) / 2));
  return MDG_OK;
}

void mdg_gpu_detach(mdg_gpu *gpu) {
  if (!gpu->stream) return;
  (void)cudaSetDevice(gpu->device);
  (void)cudaStreamSynchronize(gpu->stream);
  mdg_gpu_drop_graphs(gpu);
  if (gpu->scheme && gpu->scheme->destroy) gpu->scheme->destroy(gpu);
  mdg_gpu_pool_clear(&gpu->pool);
  mdg_arena_clear(&gpu->arena);
  (void)cudaStreamDestroy(gpu->stream);
}

mdg_status mdg_gpu_measure_ceilings(const mdg_options *options, mdg_ceilings *ceilings, mdg_error *error) {
  mdg_gpu gpu = {};
  MDG_TRY(mdg_gpu_attach(&gpu, options, error));
  const mdg_status status = probe(&gpu, ceilings, error);
  mdg_gpu_detach(&gpu);
  return status;
}
