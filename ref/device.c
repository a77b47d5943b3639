#include "ref/device.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mdgauge/arena.h"

int mdg_ref_threads(const mdg_options *options) {
  return options->threads > 0 ? options->threads : omp_get_max_threads();
}

mdg_status mdg_ref_describe_device(const mdg_options *options, mdg_device *device, mdg_error *error) {
  (void)error;
  *device = (mdg_device){.name = "unknown CPU",
                         .device_count = 1,
                         .processor_count = mdg_ref_threads(options),
                         .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
  FILE *file = fopen("/proc/cpuinfo", "r");
  if (!file) return MDG_OK;
  char line[512], clock[32];
  /* The first processor's lines end at a blank one. */
  while (fgets(line, sizeof line, file) && line[0] != '\n') {
    (void)sscanf(line, "model name : %255[^\n]", device->name);
    if (sscanf(line, "cpu MHz : %31s", clock) == 1) device->clock_mhz = strtod(clock, NULL);
  }
  (void)fclose(file);
  return MDG_OK;
}

enum { COPY_BLOCK = 1 << 20, COPY_BLOCKS = 256, CHAINS = 24, ROUNDS = 1 << 20, TRIES = 4 };

static double copy_seconds(const char *from, char *to, int threads) {
  const double start = omp_get_wtime();
#pragma omp parallel for num_threads(threads)
  for (size_t block = 0; block < COPY_BLOCKS; block++)
    memcpy(to + block * COPY_BLOCK, from + block * COPY_BLOCK, COPY_BLOCK);
  return omp_get_wtime() - start;
}

/* Independent chains of multiply-adds, in the instruction set that the kernels were compiled for. */
static double arithmetic_seconds(int threads) {
  const double start = omp_get_wtime();
#pragma omp parallel num_threads(threads)
  {
    volatile double seed = 0.5;
    double chain[CHAINS];
    for (int c = 0; c < CHAINS; c++) chain[c] = seed + c;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 24
      for (int c = 0; c < CHAINS; c++) chain[c] = chain[c] * 0.999 + 0.001;
    }
    for (int c = 0; c < CHAINS; c++) seed = seed + chain[c];
  }
  return omp_get_wtime() - start;
}

/* Faulting in small pages takes several times as long as the copies that are timed. */
static void ask_for_large_pages(char *block, size_t bytes) {
  (void)madvise(block - (uintptr_t)block % (uintptr_t)sysconf(_SC_PAGESIZE), bytes, MADV_HUGEPAGE);
}

mdg_status mdg_ref_measure_ceilings(const mdg_options *options, mdg_ceilings *ceilings, mdg_error *error) {
  const int threads = mdg_ref_threads(options);
  const int64_t bytes = (int64_t)COPY_BLOCK * COPY_BLOCKS;
  MDG_SCOPED_ARENA(scratch);
  char *buffer[2];
  MDG_NEW(&scratch, buffer[0], bytes, error);
  MDG_NEW(&scratch, buffer[1], bytes, error);
  for (int n = 0; n < 2; n++) ask_for_large_pages(buffer[n], (size_t)bytes);
  /* Until it is written, a new block is one page of zeros mapped many times. */
  (void)copy_seconds(buffer[1], buffer[0], threads);
  double copy = INFINITY, arithmetic = INFINITY;
  for (int n = 0; n < TRIES; n++) {
    copy = fmin(copy, copy_seconds(buffer[0], buffer[1], threads));
    arithmetic = fmin(arithmetic, arithmetic_seconds(threads));
  }
  *ceilings = (mdg_ceilings){2 * (double)bytes / copy, 2.0 * CHAINS * ROUNDS * threads / arithmetic};
  return MDG_OK;
}
