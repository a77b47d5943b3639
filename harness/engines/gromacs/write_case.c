/* A case's own files for grompp, with its overrides and copies, in a given state. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/engines/gromacs/reader.h"
#include "harness/model/connections.h"

static int64_t copy_count(const mdg_gmx_job *job) { return job->start->atom_count / job->source->atoms_read; }

const char *mdg_gmx_setting(const mdg_case_source *source, const char *keys) {
  for (const mdg_setting *line = source->settings; line < source->settings + source->setting_count; line++)
    if (mdg_gmx_choice_index(keys, line->key) >= 0 && *line->value) return line->value;
  return "";
}

/* grompp runs in another folder. A folder that is not there holds no includes. */
static mdg_status put_folder(FILE *stream, const char *name, size_t length, mdg_error *error) {
  char folder[PATH_MAX], absolute[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%.*s", (int)length, name);
  if (!realpath(folder, absolute)) return MDG_OK;
  if (strpbrk(absolute, MDG_BLANKS ";"))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED,
                    "grompp cannot take the include folder %.200s: its full path has a blank or a semicolon", folder);
  MDG_PUT(stream, " -I%s", absolute);
  return MDG_OK;
}

/* grompp cannot include such a file, so it gets the text, and the file's folder for that text's includes. */
static bool has_gzipped_top(const mdg_case_source *source) {
  const char *ending = strrchr(source->top, '.');
  return !source->top_text && ending && mdg_gmx_same(ending, ".gz");
}

static mdg_status write_includes(FILE *stream, const mdg_case_source *source, mdg_error *error) {
  (void)fputs("include =", stream);
  if (has_gzipped_top(source)) {
    const size_t length = (size_t)(basename(source->top) - source->top);
    MDG_TRY(length ? put_folder(stream, source->top, length, error) : put_folder(stream, ".", 1, error));
  }
  for (const char *value = mdg_gmx_setting(source, "include"); *value;) {
    const size_t length = strcspn(value, " "), option = strlen("-I");
    MDG_TRY(put_folder(stream, value + option, length - option, error));
    value += length + (value[length] == ' ');
  }
  (void)fputc('\n', stream);
  return MDG_OK;
}

static bool is_replaced(const mdg_gmx_job *job, const char *key) {
  static const char always[] =
      "nsteps|init-step|gen-vel|continuation|nstxout|nstvout|nstfout|nstxout-compressed|nstxtcout|nstlog|nstenergy|"
      "nstcalcenergy|energygrps|compressed-x-grps|xtc-grps|nsttcouple|nstpcouple|tau-p|include";
  if (mdg_gmx_choice_index("fourier-nx|fourier-ny|fourier-nz", key) >= 0) return !job->as_read;
  return mdg_gmx_choice_index(always, key) >= 0 || (job->replaced && mdg_gmx_choice_index(job->replaced, key) >= 0);
}

static mdg_status write_mdp(FILE *stream, const void *context, mdg_error *error) {
  const mdg_gmx_job *job = context;
  const mdg_case_source *source = job->source;
  for (const mdg_setting *line = source->settings; line < source->settings + source->setting_count; line++)
    if (!is_replaced(job, line->key) && !mdg_gmx_is_needless_key(line->key))
      MDG_PUT(stream, "%s = %s\n", line->key, line->value);
  MDG_TRY(write_includes(stream, source, error));
  (void)fputs(job->run_lines, stream);
  if (job->as_read) return MDG_OK;
  /* The defaults of these change with the version of GROMACS, and the mesh with a box that has been scaled. */
  const mdg_coupling *coupling = job->start->coupling;
  MDG_PUT(stream, "nsttcouple = %d\nnstpcouple = %d\ntau-p = %.15g\n", coupling->temperature_interval,
          coupling->pressure_interval, coupling->pressure_time);
  for (int a = 0; a < 3; a++) MDG_PUT(stream, "fourier-n%c = %d\n", 'x' + a, job->start->nonbonded->mesh[a]);
  return MDG_OK;
}

/* The lines of a file, unpacked and without a byte-order mark. */
static mdg_status copy_lines(FILE *stream, const void *path, mdg_error *error) {
  MDG_SCOPED_TEXT(file);
  MDG_TRY(mdg_text_open(path, &file, error));
  for (char *line;;) {
    MDG_TRY(mdg_text_next(&file, &line, error));
    if (!line) return MDG_OK;
    MDG_PUT(stream, "%s\n", line);
  }
}

/* A link is not followed, since the file's includes are beside the link. */
static mdg_status put_include(FILE *stream, const char *path, mdg_error *error) {
  char here[PATH_MAX] = "";
  if (*path != '/' && !getcwd(here, sizeof here))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: %s", path, strerror(errno));
  MDG_PUT(stream, "#include \"%s%s%s\"\n", here, *here ? "/" : "", path);
  return MDG_OK;
}

/* grompp reads the case's own topology, whose last section goes on here with the molecules of the further copies. */
static mdg_status write_top(FILE *stream, const void *context, mdg_error *error) {
  const mdg_gmx_job *job = context;
  const mdg_case_source *source = job->source;
  if (source->top_text)
    (void)fputs(source->top_text, stream);
  else if (has_gzipped_top(source))
    MDG_TRY(copy_lines(stream, source->top, error));
  else
    MDG_TRY(put_include(stream, source->top, error));
  for (int64_t copy = 1; copy < copy_count(job); copy++) (void)fputs(source->molecules, stream);
  return MDG_OK;
}

static mdg_status write_index(FILE *stream, const void *context, mdg_error *error) {
  const mdg_gmx_job *job = context;
  const int64_t unit = job->start->atom_count / copy_count(job);
  MDG_SCOPED_TEXT(file);
  if (job->source->index_text) mdg_text_open_string(job->source->index, job->source->index_text, &file);
  if (!job->source->index_text) MDG_TRY(mdg_text_open(job->source->index, &file, error));
  for (;;) {
    char *text;
    MDG_TRY(mdg_text_next(&file, &text, error));
    if (!text) return MDG_OK;
    if (text[strspn(text, MDG_BLANKS)] == '[') MDG_PUT(stream, "%s\n", text);
    for (int64_t atom; (atom = strtoll(text, &text, 10)) > 0 && atom <= unit;)
      for (int64_t copy = 0; copy < copy_count(job); copy++) MDG_PUT(stream, "%" PRId64 "\n", atom + copy * unit);
  }
}

/* The atoms as GROMACS wants them. It takes each molecule whole and from one copy, while here the atoms of a molecule
 * that the box had cut lie in neighbouring copies. */
typedef struct {
  int64_t *atom;      /* [line of the file] */
  mdg_vec3 *position; /* [atom] */
  bool *placed;       /* [atom] */
  int64_t *queue;
} layout;

/* Follows the exclusions, which join the atoms of a molecule. False if they lead to another copy of an atom. */
static bool place_molecule(const mdg_system *system, int64_t unit, int64_t root, const layout *to) {
  const mdg_topology *topology = system->topology;
  const int64_t first_line = root - root % unit;
  int64_t count = 0;
  to->queue[count++] = root;
  to->placed[root] = true;
  for (int64_t next = 0; next < count; next++) {
    const int64_t i = to->queue[next], line = first_line + i % unit;
    if (to->atom[line] >= 0) return false;
    to->atom[line] = i;
    for (int64_t e = topology->exclusion_first[i]; e < topology->exclusion_first[i + 1]; e++) {
      const int64_t j = topology->exclusion[e];
      if (to->placed[j]) continue;
      const mdg_vec3 cell = mdg_nearest_cell(&system->box, mdg_sub(to->position[j], to->position[i]));
      to->position[j] = mdg_add(to->position[j], mdg_combine_rows(&system->box.edges, cell));
      to->placed[j] = true;
      to->queue[count++] = j;
    }
  }
  return true;
}

static mdg_status lay_out(mdg_arena *arena, const mdg_system *system, int64_t unit, layout *to, mdg_error *error) {
  const int64_t count = system->atom_count;
  MDG_NEW(arena, to->atom, count, error);
  MDG_NEW(arena, to->position, count, error);
  MDG_NEW(arena, to->placed, count, error);
  MDG_NEW(arena, to->queue, count, error);
  for (int64_t i = 0; i < count; i++) to->atom[i] = -1, to->position[i] = system->state->position[i];
  for (int64_t i = 0; i < unit; i++)
    for (int64_t root = i; root < count; root += unit)
      if (!to->placed[root] && !place_molecule(system, unit, root, to))
        return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED,
                        "the molecule of atom %" PRId64 " is bonded to its own image, so GROMACS cannot take copies",
                        i + 1);
  return MDG_OK;
}

typedef struct {
  const mdg_gmx_job *job;
  layout whole;
} laid_out;

static mdg_status write_conf(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const laid_out *atoms = context;
  const mdg_system *system = atoms->job->start;
  const int64_t unit = system->atom_count / copy_count(atoms->job);
  MDG_PUT(stream, "Written by mdgauge\n%" PRId64 "\n", system->atom_count);
  for (int64_t line = 0; line < system->atom_count; line++) {
    const int64_t i = atoms->whole.atom[line];
    const char *label = atoms->job->source->labels + line % unit * MDG_GMX_LABEL_WIDTH;
    mdg_gmx_put_atom(stream, label, atoms->whole.position[i], system->state->velocity[i]);
  }
  mdg_gmx_put_box(stream, &system->box);
  return MDG_OK;
}

/* Its lines are in the order of the coordinates': that of the case, unless `order` gives another. */
static mdg_status write_points(const mdg_gmx_job *job, const int64_t *order, const char *folder, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system points;
  MDG_TRY(mdg_gmx_put_at_points(&scratch, job->start, &points, error));
  laid_out atoms = {job, {.position = points.state->position}};
  MDG_NEW(&scratch, atoms.whole.atom, points.atom_count, error);
  for (int64_t line = 0; line < points.atom_count; line++) atoms.whole.atom[line] = order ? order[line] : line;
  return mdg_write_in(folder, MDG_GMX_POINTS_FILE, write_conf, &atoms, error);
}

enum { NAME_BYTES = 32 };

/* Whether grompp can be given a file of coordinates that the case names. */
static bool is_own(const mdg_gmx_job *job, const char *path) {
  return path && job->as_read && copy_count(job) == 1 && !mdg_gmx_ending(path, ".tpr");
}

static mdg_status copy_own(const char *path, const char *folder, const char *stem, char name[NAME_BYTES],
                           mdg_error *error) {
  (void)snprintf(name, NAME_BYTES, "%s%s", stem, mdg_gmx_coordinates_ending(path));
  return mdg_write_in(folder, name, copy_lines, path, error);
}

static mdg_status write_start(mdg_arena *arena, const mdg_gmx_job *job, const char *folder, mdg_gmx_written *written,
                              mdg_error *error) {
  laid_out atoms = {job};
  MDG_TRY(lay_out(arena, job->start, job->start->atom_count / copy_count(job), &atoms.whole, error));
  written->order = atoms.whole.atom;
  return mdg_write_in(folder, "conf.gro", write_conf, &atoms, error);
}

mdg_status mdg_gmx_write_case(mdg_arena *arena, const mdg_gmx_job *job, const char *folder, mdg_gmx_written *written,
                              mdg_error *error) {
  const mdg_case_source *source = job->source;
  char conf[NAME_BYTES] = "conf.gro", points[NAME_BYTES] = MDG_GMX_POINTS_FILE, *grompp;
  *written = (mdg_gmx_written){0};
  MDG_TRY(mdg_write_in(folder, "grompp.mdp", write_mdp, job, error));
  MDG_TRY(mdg_write_in(folder, "topol.top", write_top, job, error));
  if (source->index) MDG_TRY(mdg_write_in(folder, "index.ndx", write_index, job, error));
  MDG_TRY(is_own(job, source->conf) ? copy_own(source->conf, folder, "conf", conf, error)
                                    : write_start(arena, job, folder, written, error));
  /* grompp wants points even for restraints without a force constant, and otherwise does not read them. */
  const char *given = source->restraints || source->top_text ? source->restraints : source->conf;
  MDG_TRY(is_own(job, given) ? copy_own(given, folder, "points", points, error)
                             : write_points(job, written->order, folder, error));
  MDG_TRY(mdg_text_printf(arena, &grompp, error, "grompp -c %s -r %s%s", conf, points,
                          source->index ? " -n index.ndx" : ""));
  written->grompp = grompp;
  return MDG_OK;
}
