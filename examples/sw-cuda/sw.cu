/* A plug-in with one stage: Stillinger-Weber forces in FP64, from the harness's list in device memory. ../sw-c/sw.c has
 * the equations. One thread takes the terms centred on one atom, and adds them up with atomics. */
#include <mdgauge/plugin.h>

#define CHECK(call)                   \
  if (const cudaError_t cause = call) \
  return MDG_FAIL(error, MDG_ERROR_DEVICE, "%s: %s", #call, cudaGetErrorString(cause))

/* The handle, and the kernel's argument. Its arrays are on the device. */
struct job {
  int atoms, elements;
  bool three_body;
  mdg_mat3 edges;
  mdg_list list;
  int32_t *type, *element_of_type;
  mdg_sw_pair *pair;
  mdg_sw_triplet *triplet;
  double *position, *force, *energy, *virial, *atom_energy, *atom_virial;
};

struct bond {
  int atom, element;
  double d[3], r, g, decay; /* d is from the central atom; decay is -g' / g */
};

/* False unless entry n of atom i's row is within its cut-off. */
__device__ static bool find_bond(const job &j, int i, const mdg_sw_pair *pairs, int64_t n, bond *b) {
  const mdg_neighbor to = j.list.neighbor[n];
  *b = {to.atom, j.element_of_type[j.type[to.atom]]};
  if (b->element < 0) return false;
  for (int a = 0; a < 3; a++) {
    b->d[a] = j.position[3L * to.atom + a] - j.position[3L * i + a];
    for (int edge = 0; edge < 3; edge++) b->d[a] += to.image[edge] * j.edges.at[edge][a];
  }
  const mdg_sw_pair &p = pairs[b->element];
  b->r = sqrt(b->d[0] * b->d[0] + b->d[1] * b->d[1] + b->d[2] * b->d[2]);
  const double gap = b->r - p.a * p.sigma;
  if (b->r >= p.cutoff || gap >= 0) return false;
  b->g = exp(p.gamma * p.sigma / gap);
  b->decay = p.gamma * p.sigma / (gap * gap);
  return true;
}

/* Adds one leg of a term: the force `along` b + `across` c on the far end of b, and `energy`. A pair has b = c. */
__device__ static void add_leg(const job &j, bool totals, int i, const bond &b, const bond &c, int members,
                               double along, double across, double energy) {
  const int64_t atoms[3] = {i, b.atom, c.atom};
  for (int a = 0; a < 3; a++) {
    const double force = along * b.d[a] + across * c.d[a];
    atomicAdd(&j.force[3L * b.atom + a], force);
    atomicAdd(&j.force[3L * i + a], -force);
    for (int row = 0; row < 3 && totals; row++) {
      atomicAdd(&j.virial[3 * row + a], b.d[row] * force);
      for (int m = 0; m < members; m++)
        atomicAdd(&j.atom_virial[9 * atoms[m] + 3 * row + a], b.d[row] * force / members);
    }
  }
  if (totals) atomicAdd(&j.energy[members == 2 ? MDG_TERM_TWO_BODY : MDG_TERM_THREE_BODY], energy);
  for (int m = 0; m < members && totals; m++) atomicAdd(&j.atom_energy[atoms[m]], energy / members);
}

__global__ static void stillinger_weber(const job j, bool totals) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, element = i < j.atoms ? j.element_of_type[j.type[i]] : -1;
  if (element < 0) return;
  const mdg_sw_pair *pairs = &j.pair[element * j.elements];
  bond b, c;
  for (int64_t n = j.list.first[i], end = j.list.first[i + 1]; n < end; n++) {
    if (!find_bond(j, i, pairs, n, &b)) continue;
    const mdg_sw_pair &p = pairs[b.element];
    const double gap = b.r - p.a * p.sigma, half = p.A * p.epsilon * exp(p.sigma / gap) / 2;
    const double push = half * p.B * pow(p.sigma / b.r, p.p), pull = half * pow(p.sigma / b.r, p.q);
    const double fall = (p.p * push - p.q * pull) / b.r + (push - pull) * p.sigma / (gap * gap);
    add_leg(j, totals, i, b, b, 2, fall / b.r, 0, push - pull);
    for (int64_t m = n + 1; m < end && j.three_body; m++) {
      if (!find_bond(j, i, pairs, m, &c)) continue;
      const mdg_sw_triplet &t = j.triplet[(element * j.elements + b.element) * j.elements + c.element];
      const double cosine = (b.d[0] * c.d[0] + b.d[1] * c.d[1] + b.d[2] * c.d[2]) / (b.r * c.r);
      const double slope = 2 * t.lambda_epsilon * b.g * c.g * (cosine - t.cos_theta0), across = -slope / (b.r * c.r);
      const double energy = slope * (cosine - t.cos_theta0) / 2;
      add_leg(j, totals, i, b, c, 3, (energy * b.decay + slope * cosine / b.r) / b.r, across, energy);
      add_leg(j, totals, i, c, b, 3, (energy * c.decay + slope * cosine / c.r) / c.r, across, 0);
    }
  }
}

static mdg_status describe_device(const mdg_options *options, mdg_device *device, mdg_error *error) {
  cudaDeviceProp gpu;
  if (const cudaError_t cause = cudaGetDeviceProperties(&gpu, options->device))
    return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "no GPU: %s", cudaGetErrorString(cause));
  *device = {};
  snprintf(device->name, sizeof device->name, "%s", gpu.name);
  device->processor_count = gpu.multiProcessorCount;
  device->memory_bytes = gpu.totalGlobalMem;
  return MDG_OK;
}

static mdg_status copy_to_device(void *, const void *host, int64_t bytes, void **device, mdg_error *error) {
  CHECK(cudaMalloc(device, bytes));
  if (host && bytes) CHECK(cudaMemcpy(*device, host, bytes, cudaMemcpyHostToDevice));
  return MDG_OK;
}

static void free_on_device(void *, void *device) { cudaFree(device); }

static size_t result_bytes(const job *j) { return (13L * j->atoms + MDG_TERM_CAPACITY + 9) * sizeof(double); }

static mdg_status allocate(job *j, const mdg_system *system, mdg_error *error) {
  const int64_t atoms = j->atoms, pairs = j->elements * j->elements;
  const mdg_sw *sw = system->sw;
  MDG_TRY(copy_to_device(j, system->type, 4 * atoms, (void **)&j->type, error));
  MDG_TRY(copy_to_device(j, sw->element_of_type, 4 * system->type_count, (void **)&j->element_of_type, error));
  MDG_TRY(copy_to_device(j, sw->pair, pairs * sizeof *sw->pair, (void **)&j->pair, error));
  MDG_TRY(copy_to_device(j, sw->triplet, pairs * j->elements * sizeof *sw->triplet, (void **)&j->triplet, error));
  MDG_TRY(copy_to_device(j, NULL, atoms * sizeof(mdg_vec3), (void **)&j->position, error));
  MDG_TRY(copy_to_device(j, NULL, result_bytes(j), (void **)&j->force, error));
  j->atom_energy = j->force + 3 * atoms, j->atom_virial = j->atom_energy + atoms;
  j->energy = j->atom_virial + 9 * atoms, j->virial = j->energy + MDG_TERM_CAPACITY;
  return MDG_OK;
}

static void destroy(void *handle) {
  job *j = (job *)handle;
  void *arrays[] = {j->type, j->element_of_type, j->pair, j->triplet, j->position, j->force};
  for (void *array : arrays) cudaFree(array);
  free(j);
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  if (!system->sw) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "sw-cuda computes only Stillinger-Weber forces");
  CHECK(cudaSetDevice(options->device));
  job *j = (job *)(*handle = malloc(sizeof(job)));
  if (!j) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory");
  *j = {(int)system->atom_count, system->sw->element_count, system->sw->three_body, system->box.edges};
  const mdg_status status = allocate(j, system, error);
  if (status != MDG_OK) destroy(j);
  return status;
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  job *j = (job *)handle;
  if (box) j->edges = box->edges;
  if (state->position) CHECK(cudaMemcpy(j->position, state->position, j->atoms * sizeof(mdg_vec3), cudaMemcpyDefault));
  return MDG_OK;
}

static mdg_status set_list(void *handle, const mdg_list *list, mdg_error *) {
  ((job *)handle)->list = *list;
  return MDG_OK;
}

static mdg_status launch(const job *j, bool totals, mdg_error *error) {
  CHECK(cudaMemsetAsync(j->force, 0, totals ? result_bytes(j) : j->atoms * sizeof(mdg_vec3)));
  stillinger_weber<<<j->atoms / 128 + 1, 128>>>(*j, totals);
  CHECK(cudaGetLastError());
  return MDG_OK;
}

static mdg_status forces(void *handle, const mdg_outputs *out, mdg_error *error) {
  const job *j = (job *)handle;
  MDG_TRY(launch(j, out->energy || out->virial || out->atom_energy || out->atom_virial, error));
  void *to[] = {out->force, out->atom_energy, out->atom_virial, out->energy, out->virial};
  const double *from[] = {j->force, j->atom_energy, j->atom_virial, j->energy, j->virial, j->virial + 9};
  for (int n = 0; n < 5; n++)
    if (to[n]) CHECK(cudaMemcpy(to[n], from[n], (from[n + 1] - from[n]) * sizeof(double), cudaMemcpyDeviceToHost));
  return MDG_OK;
}

/* Without these two the harness would time `forces` by the host's clock, with its copy. */
static mdg_status list_kernels(void *, mdg_kernel *kernels, int32_t *count, mdg_error *) {
  kernels[0] = {"stillinger_weber", "forces"};
  *count = 1;
  return MDG_OK;
}

static mdg_status time_kernels(void *handle, uint64_t, int32_t repeats, double *seconds, mdg_error *error) {
  static cudaEvent_t start, stop;
  if (!start) CHECK(cudaEventCreate(&start));
  if (!stop) CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventRecord(start));
  for (int n = 0; n < repeats; n++) MDG_TRY(launch((job *)handle, false, error));
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  float milliseconds;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  *seconds = 1e-3 * milliseconds / repeats;
  return MDG_OK;
}

/* This lets the harness check the very kernel that was timed. */
static mdg_status get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *, mdg_error *error) {
  const job *j = (job *)handle;
  CHECK(cudaMemcpy(force, j->force, j->atoms * sizeof(mdg_vec3), cudaMemcpyDeviceToHost));
  return MDG_OK;
}

const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend = {sizeof backend, MDG_BACKEND_VERSION, "sw-cuda", NULL, MDG_DOUBLE, /* uses_gpu */ true};
  backend.describe_device = describe_device, backend.create = create, backend.destroy = destroy;
  backend.set_state = set_state, backend.set_list = set_list, backend.forces = forces;
  backend.list_kernels = list_kernels, backend.time_kernels = time_kernels;
  backend.get_timed_forces = get_timed_forces;
  static const mdg_plugin plugin = {sizeof plugin,   MDG_BACKEND_VERSION, &backend,
                                    MDG_DEVICE_LIST, copy_to_device,      free_on_device};
  return &plugin;
}
