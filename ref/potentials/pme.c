/* Essmann and others, J. Chem. Phys. 103, 8577 (1995); docs/nonbonded.md has the equations.
 *
 * Each kind of coefficient has a channel with a grid of its own. The potential that a channel's atoms feel is the
 * inverse transform of G times the spectrum of its source channel, and times a binomial. A channel is its own source
 * except under the Lorentz-Berthelot rule, where sigma^p meets sigma^(6 - p). */
#include "ref/potentials/pme.h"

#include <string.h>

#include "ref/potentials/nonbonded_forms.h"
#include "ref/potentials/pme_influence.h"
#include "ref/potentials/pme_spline.h"

typedef struct channel {
  mdg_term term;
  double *coefficient; /* [atom] */
  const struct channel *source;
  double binomial;
  mdg_ref_influence *influence; /* shared by the channels of a term */
  double *grid;                 /* the spread coefficients, and later the potential */
  double complex *spectrum, *product;
} channel;

enum { MAX_CHANNELS = 8 };

typedef struct {
  mdg_arena *arena;
  mdg_ref_fft fft;
  double *moduli[3];
  int channel_count;
  channel channel[MAX_CHANNELS];
  mdg_mat3 influence_edges; /* of the box that the influence functions are for */
  int32_t *home_plane;      /* [atom] */
  mdg_mat3 *plane_virial;   /* [x] parts of the total */
  /* Made when the atoms' virials are first asked for. */
  mdg_mat3 *atom_virial;
  double *virial_grid;
  double complex *virial_product;
} mesh;

static mdg_status add_channels(mesh *m, mdg_term term, int count, int64_t atom_count, mdg_error *error) {
  mdg_ref_influence *influence;
  MDG_NEW(m->arena, influence, m->fft.spectrum_size, error);
  channel *first = &m->channel[m->channel_count];
  for (int p = 0; p < count; p++) {
    channel *c = &first[p];
    *c = (channel){term, .source = &first[count - 1 - p], .influence = influence};
    c->binomial = p ? c[-1].binomial * (count - p) / p : 1;
    MDG_NEW(m->arena, c->coefficient, atom_count, error);
    MDG_NEW(m->arena, c->grid, m->fft.grid_size, error);
    MDG_NEW(m->arena, c->spectrum, m->fft.spectrum_size, error);
    MDG_NEW(m->arena, c->product, m->fft.spectrum_size, error);
  }
  m->channel_count += count;
  return MDG_OK;
}

static int coulomb_channels(const mdg_system *system) {
  return system->nonbonded->coulomb == MDG_EWALD && !mdg_omits(system, MDG_TERM_COULOMB_MESH);
}

static int lj_channels(const mdg_system *system) {
  if (system->nonbonded->lj_mesh == MDG_MIX_NONE || mdg_omits(system, MDG_TERM_LJ_MESH)) return 0;
  return system->nonbonded->lj_mesh == MDG_MIX_LORENTZ_BERTHELOT ? 7 : 1;
}

static mdg_status make_channels(mesh *m, const mdg_system *system, mdg_error *error) {
  const mdg_nonbonded *form = system->nonbonded;
  if (coulomb_channels(system)) {
    MDG_TRY(add_channels(m, MDG_TERM_COULOMB_MESH, 1, system->atom_count, error));
    memcpy(m->channel[0].coefficient, system->charge, (size_t)system->atom_count * sizeof(double));
  }
  if (!lj_channels(system)) return MDG_OK;
  const int first = m->channel_count;
  MDG_TRY(add_channels(m, MDG_TERM_LJ_MESH, lj_channels(system), system->atom_count, error));
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_lj like = form->lj[(int64_t)system->type[i] * (system->type_count + 1)];
    mdg_ref_mesh_type type = mdg_ref_mesh_type_of(form->lj_mesh, like);
    for (int c = first; c < m->channel_count; c++, type.weight *= type.sigma)
      m->channel[c].coefficient[i] = type.weight;
  }
  return MDG_OK;
}

static void destroy(void *data) { mdg_ref_fft_destroy(&((mesh *)data)->fft); }

static mdg_status fill_mesh(mesh *m, const mdg_ref_frame *frame, mdg_error *error) {
  const mdg_nonbonded *form = frame->system->nonbonded;
  MDG_TRY(mdg_ref_fft_create(m->arena, form->mesh, frame->threads, &m->fft, error));
  MDG_TRY(make_channels(m, frame->system, error));
  for (int a = 0; a < 3; a++) {
    MDG_NEW(m->arena, m->moduli[a], form->mesh[a], error);
    mdg_ref_spline_moduli(form->mesh[a], form->mesh_order, m->moduli[a]);
  }
  MDG_NEW(m->arena, m->home_plane, frame->system->atom_count, error);
  MDG_NEW(m->arena, m->plane_virial, form->mesh[0], error);
  return MDG_OK;
}

static mdg_status create(mdg_arena *arena, const mdg_ref_frame *frame, void **data, mdg_error *error) {
  const int order = frame->system->nonbonded->mesh_order;
  if (order < MDG_REF_MIN_ORDER || order > MDG_REF_MAX_ORDER)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end ref provides meshes of order %d to %d, not %d",
                    MDG_REF_MIN_ORDER, MDG_REF_MAX_ORDER, order);
  mesh *m;
  MDG_NEW(arena, m, 1, error);
  m->arena = arena;
  *data = m;
  const mdg_status status = fill_mesh(m, frame, error);
  if (status != MDG_OK) destroy(m);
  return status;
}

static mdg_vec3 fractional(const mdg_ref_frame *frame, const mdg_mat3 *reciprocal, int64_t i) {
  return mdg_apply(reciprocal, mdg_sub(frame->position[i], frame->box.origin));
}

static void place_atom(const mdg_ref_frame *frame, const mdg_mat3 *reciprocal, int64_t i, mdg_ref_stencil *stencil) {
  const mdg_nonbonded *form = frame->system->nonbonded;
  mdg_ref_stencil_at(fractional(frame, reciprocal, i), form->mesh, form->mesh_order, stencil);
}

/* Fills the planes from `begin` up to `end` from all the atoms that reach them, so no two threads write one point. */
static void spread_planes(const mdg_ref_frame *frame, const mesh *m, const mdg_mat3 *reciprocal, int64_t begin,
                          int64_t end) {
  if (begin == end) return;
  const int64_t plane = m->fft.points[1] * m->fft.points[2],
                reach = end - begin + frame->system->nonbonded->mesh_order - 1;
  const channel *last = m->channel + m->channel_count;
  for (const channel *c = m->channel; c < last; c++)
    memset(c->grid + begin * plane, 0, (size_t)((end - begin) * plane) * sizeof(double));
  for (int64_t i = 0; i < frame->system->atom_count; i++) {
    const int64_t ahead = m->home_plane[i] - begin;
    if ((ahead < 0 ? ahead + m->fft.points[0] : ahead) >= reach) continue;
    mdg_ref_stencil stencil;
    place_atom(frame, reciprocal, i, &stencil);
    for (const channel *c = m->channel; c < last; c++)
      if (c->coefficient[i] != 0)
        mdg_ref_stencil_spread(&stencil, c->coefficient[i], begin * plane, end * plane, c->grid);
  }
}

static mdg_status spread(const mdg_ref_frame *frame, void *data, const mdg_outputs *wanted, mdg_error *error) {
  (void)wanted, (void)error;
  const mesh *m = data;
  const mdg_mat3 reciprocal = mdg_reciprocal(&frame->box.edges);
  const int64_t planes = m->fft.points[0];
#pragma omp parallel num_threads(frame->threads)
  {
#pragma omp for
    for (int64_t i = 0; i < frame->system->atom_count; i++)
      m->home_plane[i] = mdg_ref_spline_home(fractional(frame, &reciprocal, i).x, (int32_t)planes, &(double){0});
#pragma omp for nowait
    for (int t = 0; t < frame->threads; t++)
      spread_planes(frame, m, &reciprocal, planes * t / frame->threads, planes * (t + 1) / frame->threads);
  }
  return MDG_OK;
}

static mdg_status forward(const mdg_ref_frame *frame, void *data, const mdg_outputs *wanted, mdg_error *error) {
  (void)frame, (void)wanted, (void)error;
  const mesh *m = data;
  for (int c = 0; c < m->channel_count; c++) mdg_ref_fft_forward(&m->fft, m->channel[c].grid, m->channel[c].spectrum);
  return MDG_OK;
}

static mdg_mat3 virial_of_plane(const mesh *m, const mdg_mat3 *reciprocal, int64_t x) {
  mdg_mat3 virial = {0};
  for (int64_t row = x * m->fft.points[1]; row < (x + 1) * m->fft.points[1]; row++) {
    for (int64_t z = 0, k = row * m->fft.half; z < m->fft.half; z++, k++) {
      const mdg_vec3 wave = mdg_ref_wave_vector(&m->fft, reciprocal, row, z);
      const double mirrored = z == 0 || 2 * z == m->fft.points[2] ? 0.5 : 1;
      for (const channel *c = m->channel; c < m->channel + m->channel_count; c++) {
        const double power = mirrored * c->binomial * creal(c->spectrum[k] * conj(c->source->spectrum[k]));
        for (int a = 0; a < 3; a++)
          for (int b = 0; b < 3; b++) virial.at[a][b] += power * mdg_ref_virial_influence(c->influence[k], wave, a, b);
      }
    }
  }
  return virial;
}

static void follow_box(const mdg_ref_frame *frame, mesh *m) {
  bool same = true;
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) same &= m->influence_edges.at[a][b] == frame->box.edges.at[a][b];
  m->influence_edges = frame->box.edges;
  for (const channel *c = m->channel; c < m->channel + m->channel_count && !same; c++)
    if (c == m->channel || c->term != c[-1].term)
      mdg_ref_influence_fill(frame->system->nonbonded, c->term, &frame->box.edges, &m->fft, m->moduli, c->influence);
}

static mdg_status solve(const mdg_ref_frame *frame, void *data, const mdg_outputs *wanted, mdg_error *error) {
  (void)error;
  mesh *m = data;
  follow_box(frame, m);
  const mdg_mat3 reciprocal = mdg_reciprocal(&frame->box.edges);
  const int64_t plane = m->fft.points[1] * m->fft.half;
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t x = 0; x < m->fft.points[0]; x++) {
    for (const channel *c = m->channel; c < m->channel + m->channel_count; c++)
      for (int64_t k = x * plane; k < (x + 1) * plane; k++)
        c->product[k] = c->binomial * c->influence[k].value * c->source->spectrum[k];
    if (wanted->virial) m->plane_virial[x] = virial_of_plane(m, &reciprocal, x);
  }
  return MDG_OK;
}

static mdg_status backward(const mdg_ref_frame *frame, void *data, const mdg_outputs *wanted, mdg_error *error) {
  (void)frame, (void)wanted, (void)error;
  const mesh *m = data;
  for (int c = 0; c < m->channel_count; c++) mdg_ref_fft_backward(&m->fft, m->channel[c].product, m->channel[c].grid);
  return MDG_OK;
}

/* One channel's part of one element of each atom's virial. */
static void add_atom_virials(const mdg_ref_frame *frame, const mesh *m, const channel *c, int a, int b) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&frame->box.edges);
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t row = 0; row < m->fft.points[0] * m->fft.points[1]; row++) {
    for (int64_t z = 0, k = row * m->fft.half; z < m->fft.half; z++, k++) {
      const mdg_vec3 wave = mdg_ref_wave_vector(&m->fft, &reciprocal, row, z);
      m->virial_product[k] =
          c->binomial * mdg_ref_virial_influence(c->influence[k], wave, a, b) * c->source->spectrum[k];
    }
  }
  mdg_ref_fft_backward(&m->fft, m->virial_product, m->virial_grid);
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t i = 0; i < frame->system->atom_count; i++) {
    mdg_mat3 *virial = &m->atom_virial[i];
    if (c == m->channel) virial->at[a][b] = 0;
    if (c->coefficient[i] != 0) {
      mdg_ref_stencil stencil;
      place_atom(frame, &reciprocal, i, &stencil);
      virial->at[a][b] += c->coefficient[i] * mdg_ref_stencil_gather(&stencil, m->virial_grid, &(mdg_vec3){0}) / 2;
    }
    virial->at[b][a] = virial->at[a][b];
  }
}

static mdg_status find_atom_virials(const mdg_ref_frame *frame, void *data, const mdg_outputs *wanted,
                                    mdg_error *error) {
  mesh *m = data;
  if (!wanted->atom_virial) return MDG_OK;
  if (!m->atom_virial) MDG_NEW(m->arena, m->atom_virial, frame->system->atom_count, error);
  if (!m->virial_grid) MDG_NEW(m->arena, m->virial_grid, m->fft.grid_size, error);
  if (!m->virial_product) MDG_NEW(m->arena, m->virial_product, m->fft.spectrum_size, error);
  for (int c = 0; c < m->channel_count; c++)
    for (int a = 0; a < 3; a++)
      for (int b = 0; b <= a; b++) add_atom_virials(frame, m, &m->channel[c], a, b);
  return MDG_OK;
}

static mdg_status gather(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end, mdg_ref_tally *tally,
                         mdg_error *error) {
  (void)error;
  const mesh *m = data;
  const mdg_mat3 reciprocal = mdg_reciprocal(&frame->box.edges);
  for (int64_t i = begin; i < end; i++) {
    mdg_ref_stencil stencil;
    place_atom(frame, &reciprocal, i, &stencil);
    mdg_vec3 downhill = {0};
    for (const channel *c = m->channel; c < m->channel + m->channel_count; c++) {
      if (c->coefficient[i] == 0) continue;
      mdg_vec3 gradient;
      const double potential = mdg_ref_stencil_gather(&stencil, c->grid, &gradient);
      downhill = mdg_add_scaled(downhill, -c->coefficient[i], gradient);
      if (tally->want_totals) mdg_ref_tally_energy(tally, c->term, i, c->coefficient[i] * potential / 2);
    }
    for (int a = 0; a < 3; a++) downhill.at[a] *= (double)m->fft.points[a];
    mdg_ref_tally_force(tally, i, mdg_combine_rows(&reciprocal, downhill));
    if (tally->atom_virial) mdg_add_matrix(&tally->atom_virial[i], 1, &m->atom_virial[i]);
  }
  for (int64_t x = 0; x < m->fft.points[0] && tally->share == 0; x++) mdg_ref_tally_virial(tally, &m->plane_virial[x]);
  return MDG_OK;
}

static double channels(const mdg_ref_frame *frame) {
  return coulomb_channels(frame->system) + lj_channels(frame->system);
}

static double points(const mdg_ref_frame *frame) {
  const int32_t *along = frame->system->nonbonded->mesh;
  return (double)along[0] * along[1] * along[2];
}

static double spread_flops(const mdg_ref_frame *frame) {
  return 2 * channels(frame) * (double)frame->system->atom_count * pow(frame->system->nonbonded->mesh_order, 3);
}
static double transform_flops(const mdg_ref_frame *frame) {
  return 2.5 * channels(frame) * points(frame) * log2(points(frame));
}
static double solve_flops(const mdg_ref_frame *frame) { return 1.5 * channels(frame) * points(frame); }
static double gather_flops(const mdg_ref_frame *frame) { return 2 * spread_flops(frame); }

static double grid_bytes(const mdg_ref_frame *frame) { return 2 * channels(frame) * points(frame) * sizeof(double); }
static double atom_bytes(const mdg_ref_frame *frame) {
  return (double)frame->system->atom_count * (sizeof(mdg_vec3) + channels(frame) * sizeof(double)) +
         grid_bytes(frame) / 2;
}

uint32_t mdg_ref_pme_terms(const mdg_system *system) {
  const mdg_nonbonded *form = system->nonbonded;
  if (!form) return 0;
  return (form->coulomb == MDG_EWALD ? 1u << MDG_TERM_COULOMB_MESH : 0) | (form->lj_mesh ? 1u << MDG_TERM_LJ_MESH : 0);
}

bool mdg_ref_has_mesh(const mdg_system *system) { return mdg_ref_pme_terms(system) & ~system->omitted_terms; }

const mdg_ref_potential mdg_ref_pme[MDG_REF_PME_KERNELS] = {
    {"spread", "mesh", mdg_ref_pme_terms, .create = create, .destroy = destroy, .prepare = spread,
     .flops = spread_flops, .bytes = atom_bytes},
    {"forward", "mesh", mdg_ref_pme_terms, .prepare = forward, .flops = transform_flops, .bytes = grid_bytes},
    {"solve", "mesh", mdg_ref_pme_terms, .prepare = solve, .flops = solve_flops, .bytes = grid_bytes},
    {"backward", "mesh", mdg_ref_pme_terms, .prepare = backward, .flops = transform_flops, .bytes = grid_bytes},
    {"gather", "mesh", mdg_ref_pme_terms, .prepare = find_atom_virials, .evaluate = gather, .flops = gather_flops,
     .bytes = atom_bytes}};
