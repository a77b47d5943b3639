/* Smooth particle-mesh Ewald for the gates, from the equations in docs/nonbonded.md, with GSL's complex transform.
 *
 * Seven real fields come back from each grid: the potential, and one for each element of the virial. An atom's share
 * is half its coefficient times their values where it stands.
 *
 * Rounding in a grid Q and its transforms is white noise, which the kernel G / D then weighs. An atom with the
 * coefficient c has the force limit
 *
 *   32 u |c| [ |Q| |2 pi m G / D| + (RMS phi + the largest |phi| at its points) / spacing ]
 *     + |c| (the range of phi there) grid / spacing^2
 *
 * where the norms of Q and of the kernel are root sums of squares, and 1 / spacing is summed over the axes. The
 * first term is the noise that comes through the solve, the second that of the back transform and the gathering, and
 * the last the resolution of positions. A transform of n points has an RMS error of about 0.6 u sqrt(log2 n).
 * Energies and virials have the same form. */

#include <complex.h>
#include <gsl/gsl_fft_complex.h>
#include <gsl/gsl_sf_gamma.h>

#include "harness/model/potentials/mesh.h"
#include "harness/oracle/potential.h"

enum { MOST_ORDER = 16, LB_GRIDS = 7, FIELDS = 7 };
enum { LJ, COULOMB, KINDS };

/* Six standard deviations of the rounding in spreading, two transforms and gathering, in units of the roundoff. */
enum { ROUNDINGS = 32 };

/* Field 0 is the potential, and the others are these elements of the virial. */
static const int element[FIELDS][2] = {{0, 0}, {0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};

/* An atom's share, and the magnitudes that round in it. */
typedef struct {
  mdg_vec3 force;
  mdg_mat3 virial;
  double energy[KINDS], energy_size[KINDS];
  double force_size, virial_size;
  double
      slope[KINDS]; /* its coefficient times the most that the potential changes from one of its points to the next */
} summary;

typedef struct {
  const mdg_system *system;
  int64_t size[3], points;
  int order;
  mdg_mat3 reciprocal;
  double cells_per_length; /* summed over the axes */
  double *modulus[3];      /* D */
  double complex *field;
  summary *atom;
} mesh;

/* The coefficients of the atoms on one grid, and their transform. */
typedef struct {
  double *coefficient;
  double complex *spectrum;
  double norm; /* the root sum of squares of the grid */
} source;

/* The coefficient of a type on one of the Lorentz-Berthelot rule's grids, or on the geometric rule's only one. */
static double dispersion_coefficient(const mdg_system *system, int32_t type, int power) {
  const mdg_lj like = system->nonbonded->lj[(int64_t)type * system->type_count + type];
  if (system->nonbonded->lj_mesh == MDG_MIX_GEOMETRIC) return sqrt(like.c6);
  return like.c6 > 0 && like.c12 > 0 ? sqrt(like.c6) / 8 * pow(like.c12 / like.c6, (power - 3) / 6.0) : 0;
}

static int grids_of(const mdg_system *system, int kind) {
  return kind == LJ && system->nonbonded->lj_mesh == MDG_MIX_LORENTZ_BERTHELOT ? LB_GRIDS : 1;
}

static double binomial(int grids, int power) { return gsl_sf_choose((unsigned)grids - 1, (unsigned)power); }

double mdg_mesh_c6(const mdg_system *system, int32_t first, int32_t second) {
  const int grids = grids_of(system, LJ);
  double sum = 0;
  for (int p = 0; p < grids; p++)
    sum += binomial(grids, p) * dispersion_coefficient(system, first, p) *
           dispersion_coefficient(system, second, grids - 1 - p);
  return sum;
}

/* M_n(x + k) and its derivative for k = 0 to n - 1, with x in [0, 1). */
static void spline(int order, double x, double value[MOST_ORDER], double slope[MOST_ORDER]) {
  for (int k = 0; k < MOST_ORDER; k++) value[k] = k == 0;
  for (int n = 2; n <= order; n++) {
    for (int k = n - 1; k >= 0; k--) {
      const double before = k ? value[k - 1] : 0;
      slope[k] = value[k] - before;
      value[k] = ((x + k) * value[k] + (n - x - k) * before) / (n - 1);
    }
  }
}

typedef struct {
  int64_t offset[3][MOST_ORDER];
  double value[3][MOST_ORDER], slope[3][MOST_ORDER];
} stencil;

static void place(const mesh *m, int64_t atom, stencil *s) {
  const mdg_vec3 fraction = mdg_apply(&m->reciprocal, mdg_sub(m->system->state->position[atom], m->system->box.origin));
  for (int64_t a = 2, stride = 1; a >= 0; stride *= m->size[a--]) {
    const double u = (fraction.at[a] - floor(fraction.at[a])) * (double)m->size[a];
    spline(m->order, u - floor(u), s->value[a], s->slope[a]);
    for (int k = 0; k < m->order; k++) s->offset[a][k] = ((int64_t)u - k + m->order * m->size[a]) % m->size[a] * stride;
  }
}

static mdg_status find_moduli(mdg_arena *arena, mesh *m, mdg_error *error) {
  double value[MOST_ORDER], slope[MOST_ORDER];
  spline(m->order, 0, value, slope);
  for (int a = 0; a < 3; a++) {
    const int64_t size = m->size[a];
    MDG_NEW(arena, m->modulus[a], size, error);
    for (int64_t index = 0; index < size; index++) {
      double complex sum = 0;
      for (int k = 1; k < m->order; k++) sum += value[k] * cexp(2 * M_PI * I * (double)(index * k) / (double)size);
      m->modulus[a][index] = creal(sum * conj(sum));
    }
    if (m->order % 2 && size % 2 == 0) m->modulus[a][size / 2] = m->modulus[a][size / 2 - 1];
  }
  return MDG_OK;
}

static mdg_status transform(const mesh *m, double complex *grid, gsl_fft_direction direction, mdg_error *error) {
  int failures = 0;
  for (int64_t a = 2, stride = 1; a >= 0; stride *= m->size[a--]) {
    const int64_t size = m->size[a];
#pragma omp parallel reduction(+ : failures) if (m->points > 64 * (int64_t)MDG_PARALLEL_ATOMS)
    {
      gsl_fft_complex_wavetable *factors = gsl_fft_complex_wavetable_alloc((size_t)size);
      gsl_fft_complex_workspace *room = gsl_fft_complex_workspace_alloc((size_t)size);
#pragma omp for
      for (int64_t line = 0; line < m->points / size; line++) {
        double *start = (double *)&grid[line / stride * stride * size + line % stride];
        failures += !factors || !room ||
                    gsl_fft_complex_transform(start, (size_t)stride, (size_t)size, factors, room, direction);
      }
      gsl_fft_complex_workspace_free(room);
      gsl_fft_complex_wavetable_free(factors);
    }
  }
  return failures ? MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for a Fourier transform") : MDG_OK;
}

static mdg_status spread(mdg_arena *arena, const mesh *m, int kind, int power, source *made, mdg_error *error) {
  const mdg_system *system = m->system;
  MDG_NEW(arena, made->coefficient, system->atom_count, error);
  MDG_NEW(arena, made->spectrum, m->points, error);
  double *parts = (double *)made->spectrum, squares = 0;
#pragma omp parallel for if (system->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double c = kind == COULOMB ? system->charge[i] : dispersion_coefficient(system, system->type[i], power);
    made->coefficient[i] = c;
    stencil s;
    place(m, i, &s);
    for (int x = 0; x < m->order; x++) {
      for (int y = 0; y < m->order; y++) {
        for (int z = 0; z < m->order; z++) {
#pragma omp atomic
          parts[2 * (s.offset[0][x] + s.offset[1][y] + s.offset[2][z])] +=
              c * s.value[0][x] * s.value[1][y] * s.value[2][z];
        }
      }
    }
  }
#pragma omp parallel for reduction(+ : squares) if (system->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t n = 0; n < m->points; n++) squares += parts[2 * n] * parts[2 * n];
  made->norm = sqrt(squares);
  return transform(m, made->spectrum, gsl_fft_forward, error);
}

/* Adds half of each field's kernel at a point of the half spectrum, and gives the wave's squared length. */
static double add_half_kernels(const mesh *m, int kind, const int64_t index[3], double kernel[FIELDS]) {
  const mdg_nonbonded *form = m->system->nonbonded;
  mdg_vec3 whole;
  for (int a = 0; a < 3; a++) whole.at[a] = (double)(index[a] - (a < 2 && 2 * index[a] >= m->size[a] ? m->size[a] : 0));
  const mdg_vec3 wave = mdg_combine_rows(&m->reciprocal, whole);
  const double beta = kind == COULOMB ? form->beta : form->lj_beta, squared = mdg_dot(wave, wave);
  const double rate = M_PI * M_PI / (beta * beta), y2 = rate * squared, decay = exp(-y2);
  double value = 0, slope = 0; /* G V, and its derivative by the squared length */
  if (kind == LJ) {
    const double scale = -M_PI * sqrt(M_PI) * beta * beta * beta, tail = sqrt(M_PI * y2) * erfc(sqrt(y2));
    value = scale * (decay + 2 * y2 * (tail - decay)) / 3;
    slope = scale * rate * (tail - decay);
  } else if (squared > 0) {
    value = form->coulomb_factor * decay / (M_PI * squared);
    slope = -value * (rate + 1 / squared);
  }
  const double weight = 0.5 / (mdg_determinant(&m->system->box.edges) * m->modulus[0][index[0]] *
                               m->modulus[1][index[1]] * m->modulus[2][index[2]]);
  kernel[0] += weight * value;
  for (int f = 1; f < FIELDS; f++) {
    const int a = element[f][0], b = element[f][1];
    kernel[f] += weight * ((a == b ? value : 0) + 2 * wave.at[a] * wave.at[b] * slope);
  }
  return squared;
}

/* A point stands for its mirror image too. Where both are in the half spectrum, a real field has their mean. */
static double find_kernels(const mesh *m, int kind, int64_t point, double kernel[FIELDS]) {
  const int64_t index[3] = {point / m->size[2] / m->size[1], point / m->size[2] % m->size[1], point % m->size[2]};
  int64_t mirror[3];
  for (int a = 0; a < 3; a++) mirror[a] = index[a] ? m->size[a] - index[a] : 0;
  const double squared = add_half_kernels(m, kind, index[2] <= mirror[2] ? index : mirror, kernel);
  if (index[2] == mirror[2]) return add_half_kernels(m, kind, mirror, kernel);
  for (int f = 0; f < FIELDS; f++) kernel[f] *= 2;
  return squared;
}

/* How large white noise as strong as the grid is after the kernel, and the RMS of the true fields. */
typedef struct {
  double field, gradient;
  double rms;
} noise;

/* Makes fields `first` and `first` + 1 the real and the imaginary part of `m->field`. */
static mdg_status solve(const mesh *m, int kind, const source *from, int first, noise *level, mdg_error *error) {
  double squares = 0, gradient_squares = 0, power = 0;
#pragma omp parallel for reduction(+ : squares, gradient_squares, power) if (m->points > 64 * (int64_t)MDG_PARALLEL_ATOMS)
  for (int64_t n = 0; n < m->points; n++) {
    double kernel[FIELDS + 1] = {0};
    const double wave_squared = find_kernels(m, kind, n, kernel);
    const double strength = kernel[first] * kernel[first] + kernel[first + 1] * kernel[first + 1];
    m->field[n] = from->spectrum[n] * (kernel[first] + I * kernel[first + 1]);
    squares += strength;
    gradient_squares += kernel[0] * kernel[0] * wave_squared;
    power += creal(m->field[n] * conj(m->field[n]));
  }
  *level = (noise){from->norm * sqrt(squares), from->norm * 2 * M_PI * sqrt(gradient_squares), sqrt(power)};
  return transform(m, m->field, gsl_fft_backward, error);
}

static void add_field(summary *sum, int kind, int field, double half) {
  if (field == 0) sum->energy[kind] += half;
  if (field == 0 || field >= FIELDS) return;
  const int a = element[field][0], b = element[field][1];
  sum->virial.at[a][b] += half;
  if (a != b) sum->virial.at[b][a] += half;
}

static void gather(const mesh *m, int kind, int first, const noise *level, double c, int64_t atom) {
  summary *sum = &m->atom[atom];
  stencil s;
  place(m, atom, &s);
  double complex value = 0;
  mdg_vec3 slope = {0};
  double low = INFINITY, high = -INFINITY;
  for (int x = 0; x < m->order; x++) {
    for (int y = 0; y < m->order; y++) {
      for (int z = 0; z < m->order; z++) {
        const double complex point = m->field[s.offset[0][x] + s.offset[1][y] + s.offset[2][z]];
        const double wx = s.value[0][x], wy = s.value[1][y], wz = s.value[2][z], real = creal(point);
        value += wx * wy * wz * point;
        slope = mdg_add_scaled(slope, real,
                               mdg_vec(s.slope[0][x] * wy * wz, wx * s.slope[1][y] * wz, wx * wy * s.slope[2][z]));
        low = real < low ? real : low;
        high = real > high ? real : high;
      }
    }
  }
  add_field(sum, kind, first, c * creal(value) / 2);
  add_field(sum, kind, first + 1, c * cimag(value) / 2);
  const double size = fabs(c) * (level->rms + fmax(high, -low));
  sum->virial_size += (size + fabs(c) * level->field) / 2;
  if (first) return;
  for (int a = 0; a < 3; a++) slope.at[a] *= (double)m->size[a];
  sum->force = mdg_add_scaled(sum->force, -c, mdg_combine_rows(&m->reciprocal, slope));
  sum->energy_size[kind] += (size + fabs(c) * level->field) / 2;
  sum->force_size += size * m->cells_per_length + fabs(c) * level->gradient;
  sum->slope[kind] += fabs(c) * (high - low);
}

static mdg_status add_kind(const mesh *m, int kind, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t count = m->system->atom_count;
  const int grids = grids_of(m->system, kind);
  source sources[LB_GRIDS];
  for (int p = 0; p < grids; p++) MDG_TRY(spread(&scratch, m, kind, p, &sources[p], error));
  for (int p = 0; p < grids; p++) {
    const double weight = binomial(grids, p);
    for (int first = 0; first < FIELDS; first += 2) {
      noise level;
      MDG_TRY(solve(m, kind, &sources[grids - 1 - p], first, &level, error));
#pragma omp parallel for if (count > MDG_PARALLEL_ATOMS)
      for (int64_t i = 0; i < count; i++) gather(m, kind, first, &level, weight * sources[p].coefficient[i], i);
    }
  }
  return MDG_OK;
}

static void add_background(const mesh *m) {
  const mdg_system *system = m->system;
  const mdg_nonbonded *form = system->nonbonded;
  long double net = 0;
  for (int64_t i = 0; i < system->atom_count; i++) net += system->charge[i];
  const double potential =
      -M_PI * form->coulomb_factor * (double)net / (mdg_determinant(&system->box.edges) * form->beta * form->beta);
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double half = system->charge[i] * potential / 2;
    for (int f = 0; f <= 3; f++) add_field(&m->atom[i], COULOMB, f, half);
    m->atom[i].energy_size[COULOMB] += fabs(half);
    m->atom[i].virial_size += fabs(half);
  }
}

static mdg_status prepare(mdg_arena *arena, const mdg_system *system, const void **tables, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_nonbonded *form = system->nonbonded;
  if (form->mesh_order > MOST_ORDER)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the gates know splines up to order %d", MOST_ORDER);
  mesh *m;
  MDG_NEW(arena, m, 1, error);
  *m = (mesh){
      .system = system, .points = 1, .order = form->mesh_order, .reciprocal = mdg_reciprocal(&system->box.edges)};
  for (int a = 0; a < 3; a++) {
    m->size[a] = form->mesh[a];
    m->points *= m->size[a];
    m->cells_per_length += (double)m->size[a] * mdg_norm(m->reciprocal.row[a]);
  }
  MDG_NEW(arena, m->atom, system->atom_count, error);
  MDG_NEW(&scratch, m->field, m->points, error);
  MDG_TRY(find_moduli(&scratch, m, error));
  if (mdg_system_has_term(system, MDG_TERM_LJ_MESH)) MDG_TRY(add_kind(m, LJ, error));
  if (mdg_system_has_term(system, MDG_TERM_COULOMB_MESH)) {
    MDG_TRY(add_kind(m, COULOMB, error));
    add_background(m);
  }
  *tables = m;
  return MDG_OK;
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  (void)scratch;
  const mesh *m = scene->tables;
  const summary *sum = &m->atom[atom];
  const mdg_resolution *resolution = &scene->resolution;
  const double rounding = ROUNDINGS * resolution->roundoff;
  const double cell_error = (resolution->grid + resolution->mesh_grid) * m->cells_per_length;
  const double slope = sum->slope[LJ] + sum->slope[COULOMB];
  /* A spline's derivative of order n - 1 jumps at each point, which a numerical derivative may step across. */
  const double kink = pow(resolution->sweep / 4 * m->cells_per_length / 3, m->order - 2);
  share->force = mdg_add(share->force, sum->force);
  mdg_add_matrix(&share->virial, 1, &sum->virial);
  for (int kind = 0; kind < KINDS; kind++) {
    const mdg_term term = kind == LJ ? MDG_TERM_LJ_MESH : MDG_TERM_COULOMB_MESH;
    share->energy[term] += sum->energy[kind];
    share->energy_limit[term] += rounding * sum->energy_size[kind] + cell_error * sum->slope[kind];
  }
  share->force_limit += rounding * sum->force_size + (cell_error + kink) * slope * m->cells_per_length;
  share->virial_limit += rounding * sum->virial_size + 4 * cell_error * slope;
}

const mdg_oracle mdg_mesh_oracle = {.kind = &mdg_mesh_kind, .prepare = prepare, .sum_atom = sum_atom};
