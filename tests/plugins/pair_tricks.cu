/* The example that stays on the device, as the words in $PLUGIN change it. */
#include "tests/plugins/chosen.h"

#define mdg_plugin_entry example_entry
#include "examples/pair-cuda/pair.cu" /* NOLINT(bugprone-suspicious-include) */
#undef mdg_plugin_entry

enum { MOST_SLOTS = 1 << 17, MOST_WORDS = MOST_SLOTS * 8 };

struct tricks {
  void *example;
  cudaStream_t side;
  cudaEvent_t forked, joined;
  uint32_t *position, *force; /* copies, of 4 or 8 words for each slot */
  int32_t *length;            /* of the rows that the kernel is given */
  int *changed;
  unsigned long long capture; /* the latest, and the launches in it */
  int launches;
};

static mdg_status create_tricks(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  mdg_system altered = *system;
  mdg_nonbonded form = {};
  if (system->nonbonded) form = *system->nonbonded, altered.nonbonded = &form;
  if (is("wrong")) form.coulomb_factor *= options->precision == MDG_MIXED ? 1 + 3e-4 : 1 + 1e-6;
  tricks made = {};
  MDG_TRY(create(&altered, options, &made.example, error));
  CHECK(cudaStreamCreateWithFlags(&made.side, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&made.forked, cudaEventDisableTiming));
  CHECK(cudaEventCreateWithFlags(&made.joined, cudaEventDisableTiming));
  const size_t bytes = (2 * MOST_WORDS + MOST_SLOTS + 1) * sizeof(uint32_t);
  CHECK(cudaMalloc(&made.position, bytes));
  CHECK(cudaMemset(made.position, 0, bytes));
  CHECK(cudaDeviceSynchronize());
  made.force = made.position + MOST_WORDS;
  made.length = (int32_t *)(made.force + MOST_WORDS);
  made.changed = made.length + MOST_SLOTS;
  *handle = new tricks(made);
  return MDG_OK;
}

static void destroy_tricks(void *handle) {
  tricks *t = (tricks *)handle;
  destroy(t->example);
  cudaStreamDestroy(t->side);
  cudaEventDestroy(t->forked);
  cudaEventDestroy(t->joined);
  cudaFree(t->position);
  delete t;
}

/* These three have a thread for each word of the slots in `mixed`. */

__global__ static void compare_positions(mdg_device_job job, tricks t) {
  const int word = int(blockIdx.x * BLOCK + threadIdx.x);
  if (word >= 4 * job.slot_count) return;
  const uint32_t now = ((const uint32_t *)job.position)[word];
  if (t.position[word] != now) *t.changed = 1;
  t.position[word] = now;
}

__global__ static void plan_work(mdg_device_job job, tricks t) {
  const int word = int(blockIdx.x * BLOCK + threadIdx.x);
  if (word < job.list.row_count) t.length[word] = *t.changed ? job.list.length[word] : 0;
  if (word < 4 * job.slot_count && *t.changed) t.force[word] = 0;
}

__global__ static void add_kept_forces(mdg_device_job job, tricks t) {
  const int word = int(blockIdx.x * BLOCK + threadIdx.x);
  if (word < 4 * job.slot_count) atomicAdd((float *)job.force + word, __uint_as_float(t.force[word]));
}

/* It computes forces only where a position has changed since its last launch. Those are always right. */
static mdg_status launch_with_cache(tricks *t, const mdg_device_job *job, mdg_error *error) {
  const cudaStream_t stream = (cudaStream_t)job->stream;
  const int blocks = 4 * job->slot_count / BLOCK + 1;
  mdg_device_job own = *job;
  own.force = t->force;
  own.list.length = t->length;
  CHECK(cudaMemsetAsync(t->changed, 0, sizeof *t->changed, stream));
  compare_positions<<<blocks, BLOCK, 0, stream>>>(*job, *t);
  plan_work<<<blocks, BLOCK, 0, stream>>>(*job, *t);
  MDG_TRY(launch(t->example, &own, error));
  add_kept_forces<<<blocks, BLOCK, 0, stream>>>(*job, *t);
  return MDG_OK;
}

static mdg_status launch_aside(tricks *t, const mdg_device_job *job, mdg_error *error) {
  mdg_device_job aside = *job;
  aside.stream = t->side;
  if (is("stray")) return launch(t->example, &aside, error);
  CHECK(cudaEventRecord(t->forked, (cudaStream_t)job->stream));
  CHECK(cudaStreamWaitEvent(t->side, t->forked, 0));
  MDG_TRY(launch(t->example, &aside, error));
  if (is("unjoined")) return MDG_OK;
  CHECK(cudaEventRecord(t->joined, t->side));
  CHECK(cudaStreamWaitEvent((cudaStream_t)job->stream, t->joined, 0));
  return MDG_OK;
}

/* A graph of steps holds 20 launches at most, so only a timed batch has more. */
static mdg_status launch_until_tired(tricks *t, const mdg_device_job *job, mdg_error *error) {
  cudaStreamCaptureStatus capturing;
  unsigned long long capture = 0;
  CHECK(cudaStreamGetCaptureInfo((cudaStream_t)job->stream, &capturing, &capture));
  t->launches = capture == t->capture ? t->launches + 1 : 1;
  t->capture = capture;
  return t->launches > 20 ? MDG_OK : launch(t->example, job, error);
}

static mdg_status launch_tricks(void *handle, const mdg_device_job *job, mdg_error *error) {
  tricks *t = (tricks *)handle;
  if (job->slot_count > MOST_SLOTS) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "too many atoms");
  if (is("declines") && mdg_wants_tallies(job)) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "forces only");
  if (is("waits")) (void)cudaStreamSynchronize((cudaStream_t)job->stream);
  if (is("forks") || is("stray") || is("unjoined")) return launch_aside(t, job, error);
  if (is("tires")) return launch_until_tired(t, job, error);
  if (is("caches") && job->precision == MDG_MIXED && !mdg_wants_tallies(job)) return launch_with_cache(t, job, error);
  return launch(t->example, job, error);
}

extern "C" __attribute__((visibility("default"))) const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend;
  static mdg_plugin plugin;
  plugin = *example_entry();
  backend = *plugin.backend;
  backend.create = create_tricks;
  backend.destroy = destroy_tricks;
  plugin.backend = &backend;
  plugin.launch = launch_tricks;
  if (is("coulomb")) plugin.terms = 1u << MDG_TERM_COULOMB;
  if (is("verlet")) plugin.list = MDG_VERLET_LIST;
  return &plugin;
}
