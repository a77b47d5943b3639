/* The CUDA driver's functions that python/mdgauge/_cuda.py calls, on host memory, for test_python_device. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { OUT_OF_MEMORY = 2, INVALID_DEVICE = 101, INVALID_CONTEXT = 201, ALIGNMENT = 256 };

static int primary_context;
static _Thread_local const void *current;
static unsigned queued_microseconds;

/* Stands for a kernel that is left on a stream. */
void queue_work(unsigned microseconds) { queued_microseconds += microseconds; }

int cuInit(unsigned flags) { return (int)flags; }
int cuGetErrorString(int result, const char **text) { return *text = result ? "refused" : "no error", 0; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGet(int *device, int number) { return *device = number, number ? INVALID_DEVICE : 0; }
int cuDeviceGetName(char *name, int size, int device) { return (void)snprintf(name, (size_t)size, "No GPU"), device; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { return *value = attribute, device; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return *bytes = (size_t)1 << 33, device; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &primary_context, device; }
int cuCtxSetCurrent(void *context) { return current = context, 0; }

static int require_context(void) { return current == &primary_context ? 0 : INVALID_CONTEXT; }

int cuCtxSynchronize(void) {
  if (queued_microseconds) (void)usleep(queued_microseconds);
  queued_microseconds = 0;
  return require_context();
}

int cuMemAlloc_v2(void **address, size_t bytes) {
  return !bytes || posix_memalign(address, ALIGNMENT, bytes) ? OUT_OF_MEMORY : require_context();
}

int cuMemFree_v2(void *address) { return free(address), 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), require_context(); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), require_context(); }
int cuMemcpyDtoD_v2(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), require_context(); }
