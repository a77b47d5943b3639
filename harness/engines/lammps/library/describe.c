/* What a script has made, as LAMMPS holds it. */
#include <stdlib.h>
#include <string.h>

#include "core/files.h"
#include "core/words.h"
#include "harness/engines/lammps/library/session.h"
#include "harness/model/potentials/opaque.h"

/* Friction, contact with a memory, and continuum models; and spins, whose energy is not LAMMPS's potential energy. */
static const char STYLES_WITHOUT_ENERGY[] =
    "gran/*|granular*|lubricate*|brownian*|sph/*|smd/*|peri/*|[met]dpd*|sdpd/*|"
    "dsmc|rheo*|bpm/*|spin/*|body/rounded/*|dpd/fdt/energy*|multi/lucy*|srp*";

/* The first word of the pair style that fits; NULL if none does. */
static const char *pair_style_like(const mdg_lmp_session *session, const char *patterns) {
  const mdg_lmp_command *style = mdg_lmp_last(&session->transcript, "pair_style");
  for (int64_t w = 1; style && w < style->count; w++)
    if (mdg_lmp_word_is(style, w, patterns)) return style->word[w];
  return NULL;
}

/* Whether the last value that a command of this name gave the keyword is `value`. */
static bool was_set(const mdg_lmp_session *session, const char *name, const char *keyword, const char *value) {
  bool is_set = false;
  const mdg_lmp_transcript *transcript = &session->transcript;
  for (const mdg_lmp_command *command = transcript->at; command < transcript->at + transcript->count; command++)
    for (int64_t w = 1; mdg_lmp_is(command, name) && w < command->count; w++)
      if (mdg_lmp_word_is(command, w, keyword)) is_set = mdg_lmp_word_is(command, w + 1, value);
  return is_set;
}

/* The pair styles that go with a k-space method take their functions from tables, unless told otherwise. */
static unsigned approximations_of(const mdg_lmp_session *session) {
  const mdg_lmp_command *kspace = mdg_lmp_last(&session->transcript, "kspace_style");
  if (!kspace || mdg_lmp_word_is(kspace, 1, "none")) return 0;
  const bool is_exact = was_set(session, "pair_modify", "table", "0") && !mdg_lmp_word_is(kspace, 1, "*disp*");
  return (is_exact ? 0 : MDG_TABLES) | (was_set(session, "kspace_modify", "compute", "no|off|false|0") ? 0 : MDG_MESH);
}

/* The temperature of a thermostat in a restart file cannot be set to 0. */
static const char *style_without_energy(const mdg_lmp_session *session) {
  const mdg_lmp_command *style = mdg_lmp_last(&session->transcript, "pair_style");
  const char *thermostat = style && style->is_restored ? pair_style_like(session, MDG_LMP_DPD_STYLES) : NULL;
  return thermostat ? thermostat : pair_style_like(session, STYLES_WITHOUT_ENERGY);
}

static double global_number(const mdg_liblammps *library, const char *name) {
  return *(const double *)library->extract_global(library->handle, name);
}

static bool has_flag(const mdg_liblammps *library, const char *name) {
  return mdg_liblammps_setting(library, name) > 0;
}

void mdg_lmp_describe(const mdg_lmp_session *session, mdg_lmp_facts *facts) {
  const mdg_liblammps *library = &session->library;
  const mdg_lmp_command *atom_style = mdg_lmp_last(&session->transcript, "atom_style");
  *facts = (mdg_lmp_facts){.version = library->version(library->handle),
                           .boltzmann = global_number(library, "boltz"),
                           .mass_velocity2_to_energy = global_number(library, "mvv2e"),
                           .energy_density_to_pressure = global_number(library, "nktv2p"),
                           .time_step = global_number(library, "dt"),
                           .box = mdg_lmp_box_of(session),
                           .atom_count = mdg_liblammps_setting(library, "nlocal"),
                           .type_count = mdg_liblammps_setting(library, "ntypes"),
                           .planar = session->planar,
                           .is_cut_short = session->transcript.is_cut_short,
                           .has_orientations = has_flag(library, "ellipsoid_flag") || has_flag(library, "mu_flag"),
                           .has_z_axis = pair_style_like(session, "*/z"),
                           .approximations = approximations_of(session)};
  for (int64_t w = 1; atom_style && w < atom_style->count; w++)
    facts->has_fixed_bodies |= mdg_lmp_word_is(atom_style, w, "line|tri|body|spin*|dielectric|smd|peri|bpm/*");
  const char *no_energy = style_without_energy(session), *path;
  const json_t *original;
  json_object_foreach(session->mirror.brought, path, original) {
    if (json_is_string(original)) facts->files_size += (int64_t)json_string_length(original) + 1;
  }
  const mdg_place end = session->transcript.end;
  (void)snprintf(facts->end, sizeof facts->end, "%s:%lld", end.path, (long long)end.line);
  (void)snprintf(facts->units, sizeof facts->units, "%s",
                 (const char *)library->extract_global(library->handle, "units"));
  (void)snprintf(facts->no_energy, sizeof facts->no_energy, "%s", no_energy ? no_energy : "");
  memcpy(facts->library, library->path, sizeof facts->library);
  memcpy(facts->removed_fixes, session->removed_fixes, sizeof facts->removed_fixes);
  memcpy(facts->thermostat, session->transcript.thermostat, sizeof facts->thermostat);
}

/* LAMMPS packs the three into one integer, each with half of its range added. */
static mdg_vec3 image_of(const mdg_liblammps *library, const void *images, int64_t local) {
  const bool is_long = mdg_liblammps_setting(library, "imageint") == sizeof(int64_t);
  const int bits = is_long ? 21 : 10;
  const int64_t packed = is_long ? ((const int64_t *)images)[local] : ((const int32_t *)images)[local];
  mdg_vec3 image;
  for (int a = 0; a < 3; a++) image.at[a] = (double)((packed >> (a * bits) & ((1 << bits) - 1)) - (1 << (bits - 1)));
  return image;
}

static mdg_status list_orientations(mdg_lmp_session *session, mdg_lmp_atom_row *rows, int64_t count, mdg_error *error) {
  const mdg_liblammps *library = &session->library;
  if (!has_flag(library, "ellipsoid_flag")) return MDG_OK;
  MDG_SAY(session, "compute mdgauge_turn all property/atom quatw quati quatj quatk");
  double *const *q = library->extract_compute(library->handle, "mdgauge_turn", MDG_LMP_PER_ATOM, MDG_LMP_ARRAY);
  const int *ellipsoid = mdg_liblammps_atoms(library, "ellipsoid");
  if (!q) return MDG_FAIL(error, MDG_ERROR_INPUT, "LAMMPS does not give the orientations of its ellipsoids");
  for (int64_t i = 0; i < count; i++)
    if (ellipsoid[i] >= 0) rows[i].orientation = (mdg_quaternion){q[i][0], q[i][1], q[i][2], q[i][3]};
  MDG_SAY(session, "uncompute mdgauge_turn");
  return MDG_OK;
}

static int by_id(const void *left, const void *right) {
  const mdg_lmp_atom_row *a = left, *b = right;
  return (a->id > b->id) - (a->id < b->id);
}

/* Molecules are made whole, so that each copy of the system has its own. */
mdg_status mdg_lmp_list_atoms(mdg_lmp_session *session, mdg_lmp_atom_row **rows, mdg_error *error) {
  const mdg_liblammps *library = &session->library;
  const int64_t count = mdg_liblammps_setting(library, "nlocal");
  const mdg_box box = mdg_lmp_box_of(session);
  const void *ids = mdg_liblammps_atoms(library, "id"), *images = mdg_liblammps_atoms(library, "image");
  const int *type = mdg_liblammps_atoms(library, "type");
  const double *mass = mdg_liblammps_atoms(library, "mass");
  const double *own_mass = has_flag(library, "rmass_flag") ? mdg_liblammps_atoms(library, "rmass") : NULL;
  mdg_vec3 *const *x = mdg_liblammps_atoms(library, "x"), *const *v = mdg_liblammps_atoms(library, "v");
  const bool is_molecular = has_flag(library, "molecule_flag");
  MDG_NEW(&session->arena, *rows, count, error);
  for (int64_t i = 0; i < count; i++) {
    const mdg_vec3 image = is_molecular ? image_of(library, images, i) : mdg_vec(0, 0, 0);
    const double weight = own_mass ? own_mass[i] : mass[type[i]];
    /* A mass that was never set is an error at setting up, and one of 0 belongs to a particle that never moves. */
    (*rows)[i] = (mdg_lmp_atom_row){mdg_lmp_id_at(session, ids, i),
                                    type[i] - 1,
                                    weight > 0 ? weight : 1,
                                    mdg_add(*x[i], mdg_combine_rows(&box.edges, image)),
                                    *v[i],
                                    {1, 0, 0, 0}};
  }
  MDG_TRY(list_orientations(session, *rows, count, error));
  qsort(*rows, (size_t)count, sizeof **rows, by_id);
  return MDG_OK;
}

/* The number after the next = sign, at the last place where `label` is; 0 if it is nowhere. */
static double number_after(const char *log, const char *label) {
  double number = 0;
  for (const char *at = log; (at = strstr(at, label)) && strchr(at, '='); at++)
    number = strtod(strchr(at, '=') + 1, NULL);
  return number;
}

/* The library has no call for these, so they are taken from the log. */
mdg_status mdg_lmp_take_survey(mdg_lmp_session *session, mdg_lmp_survey *survey, mdg_error *error) {
  char path[PATH_MAX], *log;
  int64_t size;
  MDG_TRY(mdg_path(path, error, "%s/mdgauge.log", session->mirror.root));
  MDG_TRY(mdg_lmp_restore_fixes(session, error));
  MDG_TRY(mdg_lmp_restore_kspace(session, error));
  MDG_SAY(session, "log \"%s\"", path);
  MDG_SAY(session, "run 0 post no");
  MDG_SAY(session, "print \"mdgauge tail = $(abs(etail))\"");
  MDG_SAY(session, "log none");
  MDG_TRY(mdg_read_file(&session->arena, path, &log, &size, error));
  /* `units` sets the skin anew. */
  const mdg_lmp_command *last = mdg_lmp_last(&session->transcript, "neighbor|units");
  const mdg_lmp_command *neighbor = last && mdg_lmp_is(last, "neighbor") ? last : NULL;
  static const struct {
    const char *units;
    double skin;
  } skins[] = {{"lj", 0.3}, {"real|metal|electron", 2}, {"si", 0.001}, {"cgs|micro|nano", 0.1}};
  const __typeof__(*skins) *usual =
      MDG_FIND_ROW(skins, session->library.extract_global(session->library.handle, "units"));
  const double skin = neighbor ? strtod(neighbor->word[1], NULL) : usual ? usual->skin : 0;
  *survey = (mdg_lmp_survey){.cutoff = fmax(0, number_after(log, "master list distance cutoff") - skin),
                             .splitting = number_after(log, "  G vector") + number_after(log, "Coulomb G vector"),
                             .dispersion_splitting = number_after(log, "Dispersion G vector"),
                             .has_tail = number_after(log, "\nmdgauge tail") > 0,
                             .has_broken_molecules = strstr(log, "Inconsistent image flags")};
  return MDG_OK;
}
