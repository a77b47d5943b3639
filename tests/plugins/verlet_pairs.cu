/* A plug-in on the GPU back end's Verlet list, a thread for each slot. Its terms are Stillinger-Weber's two-body term,
 * whose rows are interleaved, and the Lennard-Jones term of two Gay-Berne spheres, whose rows are plain.
 * With PLUGIN=listless it takes no list, and tries the nearest image of every slot. */
#include <mdgauge/device.h>

#include <vector>

#include "tests/plugins/chosen.h"

#define CHECK(call)                     \
  if (const cudaError_t cause = (call)) \
  return MDG_FAIL(error, MDG_ERROR_DEVICE, "%s: %s", #call, cudaGetErrorString(cause))

enum { BLOCK = 64 };

/* V = scale (B (sigma / r)^p - (sigma / r)^q) exp(sigma / (r - range)) - offset, or without the exponential */
struct form {
  double cutoff, scale, B, sigma, p, q, range, offset;
};

struct table {
  form *forms; /* [type][type] */
  int types;
  mdg_term term;
};

template <typename real>
__global__ static void pairs(mdg_device_job job, table t) {
  const bool listed = job.list.layout == MDG_VERLET_LIST;
  const int slot = int(blockIdx.x * BLOCK + threadIdx.x);
  const int length = slot >= job.slot_count ? 0 : listed ? job.list.length[slot] : job.slot_count;
  const mdg_metric<real> metric = mdg_metric_of<real>(job);
  mdg_tally tally = {};
  for (int n = 0; n < length; n++) {
    const mdg_partner<real> partner =
        listed ? mdg_verlet_partner<real>(job, slot, n) : mdg_partner<real>{n, mdg_site_of<real>(job, n), 0, 0.5};
    const mdg_real3<real> d = mdg_separation(metric, mdg_site_of<real>(job, slot), partner.site);
    const form f = t.forms[job.type[slot] * t.types + job.type[partner.slot]];
    const double r = sqrt((double)mdg_dot(d, d));
    if (r >= f.cutoff || (!listed && n == slot)) continue;
    const double repulsion = f.B * pow(f.sigma / r, f.p), attraction = pow(f.sigma / r, f.q);
    const double gap = r - f.range, scale = partner.weight * f.scale * (f.range > 0 ? exp(f.sigma / gap) : 1);
    const double energy = scale * (repulsion - attraction), decay = f.range > 0 ? f.sigma / (gap * gap) : 0;
    const real force = real((scale * (f.p * repulsion - f.q * attraction) / r + energy * decay) / r);
    mdg_add_to_slot(job.force, partner.slot, force * d);
    mdg_add_to_slot(job.force, slot, -force * d);
    mdg_tally_pair(job, &tally, slot, partner.slot, real(energy - partner.weight * f.offset), d, force * d);
  }
  mdg_add_tally(job, t.term, tally);
}

static form form_of(const mdg_system *system, int i, int j) {
  if (const mdg_sw *sw = system->sw) {
    const int a = sw->element_of_type[i], b = sw->element_of_type[j];
    if (a < 0 || b < 0) return {};
    const mdg_sw_pair &p = sw->pair[a * sw->element_count + b];
    return {fmin(p.cutoff, p.a * p.sigma), p.A * p.epsilon, p.B, p.sigma, p.p, p.q, p.a * p.sigma, 0};
  }
  if (!system->gayberne->type[i].spherical || !system->gayberne->type[j].spherical) return {};
  const mdg_gayberne_pair &p = system->gayberne->pair[i * system->type_count + j];
  return {p.cutoff, 4 * p.epsilon, 1, p.sigma, 12, 6, 0, p.offset};
}

static mdg_status create(const mdg_system *system, const mdg_options *, void **handle, mdg_error *error) {
  if (!system->sw && !system->gayberne) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "it has no such potential");
  if (system->special_first && system->special_first[system->atom_count])
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "it has no special bonds");
  table t = {NULL, system->type_count, system->sw ? MDG_TERM_TWO_BODY : MDG_TERM_LJ};
  std::vector<form> forms;
  for (int i = 0; i < t.types; i++)
    for (int j = 0; j < t.types; j++) forms.push_back(form_of(system, i, j));
  CHECK(cudaMalloc(&t.forms, forms.size() * sizeof(form)));
  CHECK(cudaMemcpy(t.forms, forms.data(), forms.size() * sizeof(form), cudaMemcpyHostToDevice));
  CHECK(cudaDeviceSynchronize());
  *handle = new table(t);
  return MDG_OK;
}

static void destroy(void *handle) {
  cudaFree(((table *)handle)->forms);
  delete (table *)handle;
}

static mdg_status launch(void *handle, const mdg_device_job *job, mdg_error *error) {
  const auto kernel = job->precision == MDG_MIXED ? pairs<float> : pairs<double>;
  kernel<<<job->slot_count / BLOCK + 1, BLOCK, 0, (cudaStream_t)job->stream>>>(*job, *(table *)handle);
  CHECK(cudaGetLastError());
  return MDG_OK;
}

const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend = {sizeof backend, MDG_BACKEND_VERSION};
  backend.name = "verlet-pairs";
  backend.precisions = MDG_MIXED | MDG_DOUBLE;
  backend.create = create;
  backend.destroy = destroy;
  static mdg_plugin plugin = {sizeof plugin, MDG_BACKEND_VERSION, &backend};
  plugin.terms = 1u << MDG_TERM_TWO_BODY | 1u << MDG_TERM_LJ;
  plugin.list = is("listless") ? MDG_OWN_LIST : MDG_VERLET_LIST;
  plugin.launch = launch;
  return &plugin;
}
