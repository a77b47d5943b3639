/* Linked with the program's own objects, this makes mdgauge_watched, which test_launches.py reads. To the file
 * $MDGAUGE_WATCH_LOG, which its child processes share, it appends "built NAME" for each kernel in the program, and
 * "checked NAME" once that kernel has done work under a gate that then passed. A launch has done work if it changed the
 * device's memory. Names are mangled. */
#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <zlib.h>

#include "harness/gates/gates.h"
#include "harness/records/record.h"

/* Declares real_NAME and watched_NAME for the linker's --wrap=SYMBOL. */
#define WRAP(type, name, symbol, ...)                         \
  type real_##name(__VA_ARGS__) __asm__("__real_" symbol);    \
  type watched_##name(__VA_ARGS__) __asm__("__wrap_" symbol); \
  type watched_##name(__VA_ARGS__)

enum { MOST_KERNELS = 1024, MOST_BUFFERS = 4096 };

typedef struct {
  const char *name;
  const void *stub, *handle; /* a launch names it by either */
  bool worked, checked;      /* the first is of the gate under way */
} kernel;

typedef struct {
  void *data;
  size_t bytes;
} buffer;

static kernel kernels[MOST_KERNELS];
static buffer buffers[MOST_BUFFERS];
static int kernel_count, buffer_count;
static bool in_gate;

static void require(bool condition, const char *what) {
  if (condition) return;
  (void)fprintf(stderr, "mdgauge_watched cannot %s\n", what);
  abort();
}

static void report(const char *state, const char *name) {
  const char *path = getenv("MDGAUGE_WATCH_LOG");
  FILE *log = path ? fopen(path, "ae") : NULL;
  require(log, "open $MDGAUGE_WATCH_LOG");
  (void)fprintf(log, "%s %s\n", state, name);
  require(fclose(log) == 0, "write to $MDGAUGE_WATCH_LOG");
}

/* ---- The kernels, which nvcc's constructors register. */

WRAP(void, register_kernel, "__cudaRegisterFunction", void **module, const char *stub, char *function, const char *name,
     int thread_limit, uint3 *thread, uint3 *block, dim3 *block_size, dim3 *grid_size, int *warp_size) {
  require(kernel_count < MOST_KERNELS, "list so many kernels");
  kernels[kernel_count++] = (kernel){.name = name, .stub = stub};
  report("built", name);
  real_register_kernel(module, stub, function, name, thread_limit, thread, block, block_size, grid_size, warp_size);
}

static kernel *find_kernel(const void *key) {
  kernel *found = kernels;
  while (found < kernels + kernel_count && found->stub != key && found->handle != key) found++;
  require(found < kernels + kernel_count, "name a kernel that is launched");
  return found;
}

/* Since CUDA 13, <<<...>>> launches a handle and not the stub. */
#if CUDART_VERSION >= 13000
WRAP(cudaError_t, get_handle, "__cudaGetKernel", void **handle, const void *stub) {
  const cudaError_t code = real_get_handle(handle, stub);
  find_kernel(stub)->handle = *handle;
  return code;
}
#endif

/* ---- The device's memory. */

WRAP(cudaError_t, allocate, "cudaMalloc", void **data, size_t bytes) {
  const cudaError_t code = real_allocate(data, bytes);
  require(buffer_count < MOST_BUFFERS, "list so many buffers");
  if (code == cudaSuccess) buffers[buffer_count++] = (buffer){*data, bytes};
  return code;
}

WRAP(cudaError_t, release, "cudaFree", void *data) {
  for (int n = 0; n < buffer_count; n++)
    if (buffers[n].data == data) buffers[n] = buffers[--buffer_count];
  return real_release(data);
}

static uLong memory_checksum(void) {
  require(cudaDeviceSynchronize() == cudaSuccess, "wait for the device");
  uLong sum = 0;
  for (const buffer *each = buffers; each < buffers + buffer_count; each++) {
    Bytef *copy = malloc(each->bytes);
    require(copy && cudaMemcpy(copy, each->data, each->bytes, cudaMemcpyDeviceToHost) == cudaSuccess, "read a buffer");
    sum = crc32_z(sum, copy, each->bytes);
    free(copy);
  }
  return sum;
}

/* ---- Launches. One that is captured into a graph does not run then, and is not counted. */

#define LAUNCH_PARAMETERS const void *key, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream

static cudaError_t watch(cudaError_t (*launch)(LAUNCH_PARAMETERS), LAUNCH_PARAMETERS) {
  kernel *launched = find_kernel(key);
  enum cudaStreamCaptureStatus capture;
  require(cudaStreamIsCapturing(stream, &capture) == cudaSuccess, "tell whether a graph is being captured");
  if (!in_gate || launched->worked || launched->checked || capture != cudaStreamCaptureStatusNone)
    return launch(key, grid, block, arguments, shared, stream);
  const uLong before = memory_checksum();
  const cudaError_t code = launch(key, grid, block, arguments, shared, stream);
  launched->worked = memory_checksum() != before;
  return code;
}

WRAP(cudaError_t, launch_stub, "cudaLaunchKernel", LAUNCH_PARAMETERS) {
  return watch(real_launch_stub, key, grid, block, arguments, shared, stream);
}

#if CUDART_VERSION >= 13000
WRAP(cudaError_t, launch_handle, "__cudaLaunchKernel", LAUNCH_PARAMETERS) {
  return watch(real_launch_handle, key, grid, block, arguments, shared, stream);
}
#endif

WRAP(cudaError_t, launch_cooperative, "cudaLaunchCooperativeKernel", LAUNCH_PARAMETERS) {
  return watch(real_launch_cooperative, key, grid, block, arguments, shared, stream);
}

static const cudaLaunchConfig_t *configured;

static cudaError_t launch_as_configured(LAUNCH_PARAMETERS);

WRAP(cudaError_t, launch_with_attributes, "cudaLaunchKernelExC", const cudaLaunchConfig_t *config, const void *key,
     void **arguments) {
  configured = config;
  return watch(launch_as_configured, key, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
               config->stream);
}

static cudaError_t launch_as_configured(LAUNCH_PARAMETERS) {
  (void)grid, (void)block, (void)shared, (void)stream;
  return real_launch_with_attributes(configured, key, arguments);
}

/* mdg_gpu_queue_repeats of gpu/steps.cuh. The first of each batch of steps is taken outside a graph, to be seen. */
WRAP(mdg_status, queue_repeats, MDG_QUEUE_REPEATS, void *gpu, void (*launch)(const void *gpu, uint64_t argument),
     uint64_t argument, int64_t count, mdg_error *error) {
  if (!in_gate || count == 0) return real_queue_repeats(gpu, launch, argument, count, error);
  launch(gpu, argument);
  return real_queue_repeats(gpu, launch, argument, count - 1, error);
}

/* ---- Gates. */

static int64_t doubts_in(const json_t *record) {
  return mdg_record_count_checks(record, "", MDG_FAILED) + mdg_record_count_checks(record, "", MDG_UNKNOWN);
}

WRAP(mdg_status, run_gate, "mdg_gate_run", const mdg_gate *gate, const mdg_trial *trial, mdg_error *error) {
  const int64_t passes = mdg_record_count_checks(trial->record, "", MDG_PASS), doubts = doubts_in(trial->record);
  in_gate = true;
  const mdg_status status = real_run_gate(gate, trial, error);
  in_gate = false;
  const bool passed = status == MDG_OK && doubts_in(trial->record) == doubts &&
                      mdg_record_count_checks(trial->record, "", MDG_PASS) > passes;
  for (kernel *each = kernels; each < kernels + kernel_count; each++) {
    if (passed && each->worked) {
      each->checked = true;
      report("checked", each->name);
    }
    each->worked = false;
  }
  return status;
}
