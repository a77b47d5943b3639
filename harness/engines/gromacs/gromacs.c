/* GROMACS's table, and its reader, which does what grompp does and turns the result into a case. */
#include "harness/engines/gromacs/gromacs.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "harness/engines/gromacs/reader.h"
#include "harness/model/connections.h"
#include "harness/model/model.h"

enum { WARMUP_STEPS = 100 };

#define SKIN 0.1 /* nm */

/* From CODATA 2018, as in GROMACS, whose bar comes from the atomic mass unit. */
static const mdg_units units = {.name = "gromacs",
                                .length = "nm",
                                .energy = "kJ/mol",
                                .time = "ps",
                                .temperature = "K",
                                .pressure = "bar",
                                .boltzmann = 1.380649e-23 * 6.02214076e23 / 1e3,
                                .mass_velocity2_to_energy = 1,
                                .energy_density_to_pressure = 16.6053906660};

static bool claims(const char *path) { return mdg_gmx_ending(path, ".mdp") || mdg_gmx_ending(path, ".tpr"); }

/* A file that the user need not name: it has the .mdp's stem, or the one that grompp expects. */
typedef struct {
  const char *option, *stem;
  const char *endings[4]; /* ends with NULL */
} usual_file;

static const usual_file usual_top = {"--top", "topol", {".top"}};
static const usual_file usual_conf = {"--conf", "conf", {".gro", ".g96", ".pdb"}};

static mdg_status find_beside(const mdg_gmx *gmx, const usual_file *usual, const char **path) {
  if (*path) return MDG_OK;
  const char *mdp = gmx->input->path, *slash = strrchr(mdp, '/'), *file = slash ? slash + 1 : mdp;
  const char *mdp_ending = mdg_gmx_ending(file, ".mdp");
  const int folder = (int)(file - mdp), stem = (int)(mdp_ending ? (size_t)(mdp_ending - mdp) : strlen(mdp));
  mdg_arena *arena = &gmx->result->arena;
  for (const char *const *ending = usual->endings; *ending; ending++) {
    char *by_stem, *by_custom;
    MDG_TRY(mdg_text_printf(arena, &by_stem, gmx->error, "%.*s%s", stem, mdp, *ending));
    MDG_TRY(mdg_text_printf(arena, &by_custom, gmx->error, "%.*s%s%s", folder, mdp, usual->stem, *ending));
    *path = access(by_stem, F_OK) == 0 ? by_stem : by_custom;
    if (access(*path, F_OK) == 0) return MDG_OK;
  }
  return MDG_FAIL(gmx->error, MDG_ERROR_INPUT, "%s: there is neither %.*s%s nor %.*s%s%s; name the file with %s", mdp,
                  stem, mdp, usual->endings[0], folder, mdp, usual->stem, usual->endings[0], usual->option);
}

/* A written case has its restraints' points beside it. */
static mdg_status find_restraints(const mdg_gmx *gmx, const char **path) {
  const char *mdp = gmx->input->path, *ending = mdg_gmx_ending(mdp, ".mdp");
  if (*path || !ending) return MDG_OK;
  char *by_stem;
  MDG_TRY(mdg_text_printf(&gmx->result->arena, &by_stem, gmx->error, "%.*s" MDG_GMX_POINTS_ENDING, (int)(ending - mdp),
                          mdp));
  if (access(by_stem, F_OK) == 0) *path = by_stem;
  return MDG_OK;
}

static mdg_status keep_mdp_line(const mdg_gmx *gmx, const mdg_words *line, mdg_setting *setting) {
  mdg_arena *arena = &gmx->result->arena;
  char *key;
  mdg_line value = {0};
  MDG_TRY(mdg_text_printf(arena, &key, gmx->error, "%s", line->subject));
  for (int64_t n = 0; n < line->count; n++) {
    if (n > 0) MDG_TRY(mdg_line_append(arena, &value, " ", 1, line->place, gmx->error));
    MDG_TRY(mdg_line_append(arena, &value, line->word[n], strlen(line->word[n]), line->place, gmx->error));
  }
  *setting = (mdg_setting){key, value.text ? value.text : ""};
  return MDG_OK;
}

/* The names alone matter to grompp. */
static mdg_status keep_labels(const mdg_gmx *gmx) {
  char *labels;
  MDG_NEW(&gmx->result->arena, labels, gmx->atom_count * MDG_GMX_LABEL_WIDTH + 1, gmx->error);
  for (int64_t i = 0; i < gmx->atom_count; i++)
    (void)snprintf(labels + i * MDG_GMX_LABEL_WIDTH, MDG_GMX_LABEL_WIDTH + 1, "    1%-5.5s%5.5s    1",
                   gmx->atom[i]->residue, gmx->atom[i]->name);
  gmx->result->source.labels = labels;
  return MDG_OK;
}

static mdg_status keep_source(const mdg_gmx *gmx) {
  const mdg_gromacs_files *files = &gmx->input->files;
  mdg_setting *settings;
  MDG_NEW(&gmx->result->arena, settings, gmx->mdp.count, gmx->error);
  for (int64_t n = 0; n < gmx->mdp.count; n++) MDG_TRY(keep_mdp_line(gmx, &gmx->mdp.at[n], &settings[n]));
  char *molecules = NULL;
  int64_t length = 0, capacity = 0;
  for (const mdg_gmx_block *block = gmx->blocks.at; block < gmx->blocks.at + gmx->blocks.count; block++) {
    const char *name = gmx->molecules.at[block->molecule].name;
    MDG_RESERVE(&gmx->result->arena, molecules, capacity, length + (int64_t)strlen(name) + 24, gmx->error);
    length += snprintf(molecules + length, (size_t)(capacity - length), "%s %" PRId64 "\n", name, block->count);
  }
  mdg_case_source *source = &gmx->result->source;
  source->settings = settings;
  source->setting_count = (int32_t)gmx->mdp.count;
  source->atoms_read = gmx->atom_count;
  source->conf = files->conf;
  source->top = files->top;
  source->index = files->index;
  source->restraints = files->restraints;
  source->molecules = molecules;
  if (gmx->result->system.atom_count > gmx->atom_count) source->tpr = NULL;
  return keep_labels(gmx);
}

static mdg_status read_mdp(mdg_gmx *gmx, mdg_input *input) {
  MDG_TRY(mdg_gmx_read_mdp(gmx));
  MDG_TRY(find_beside(gmx, &usual_top, &input->files.top));
  MDG_TRY(find_beside(gmx, &usual_conf, &input->files.conf));
  return find_restraints(gmx, &input->files.restraints);
}

static mdg_status make_slab(const mdg_gmx *gmx, const mdg_slab *slab, mdg_system *system) {
  MDG_TRY(mdg_system_replicate(&gmx->result->arena, system, slab->copies, system, gmx->error));
  double *height = &system->box.edges.row[2].at[2];
  if (*height > slab->height)
    return MDG_FAIL(gmx->error, MDG_ERROR_INPUT, "%s: the slab would be %g nm thick, and its cell is %g nm high",
                    gmx->input->files.conf, *height, slab->height);
  *height = slab->height;
  return MDG_OK;
}

static mdg_status read_case(mdg_gmx *gmx, mdg_input *input) {
  mdg_arena *arena = &gmx->result->arena;
  mdg_system *system = &gmx->result->system;
  *system = (mdg_system){.units = units, .skin = SKIN};
  MDG_NEW(arena, system->nonbonded, 1, gmx->error);
  MDG_NEW(arena, system->topology, 1, gmx->error);
  MDG_NEW(arena, system->coupling, 1, gmx->error);

  MDG_TRY(mdg_gmx_ending(input->path, ".tpr") ? mdg_gmx_read_tpr(gmx, input) : read_mdp(gmx, input));
  if (input->files.index && !gmx->result->source.index_text) {
    MDG_SCOPED_TEXT(index);
    MDG_TRY(mdg_case_open_text(gmx->result, input->files.index, &index, gmx->error));
  }
  MDG_TRY(mdg_gmx_read_topology(gmx));
  MDG_TRY(mdg_gmx_read_coordinates(gmx, system));
  /* A restrained site's point is where the coordinates have it, not where it is constructed. */
  MDG_TRY(mdg_gmx_place_restraints(gmx, system));
  MDG_TRY(mdg_gmx_make_sites(gmx, system));
  MDG_TRY(mdg_gmx_make_type_table(gmx, system));
  MDG_TRY(mdg_gmx_read_dynamics(gmx, system));
  MDG_TRY(mdg_count_freedoms(arena, system, gmx->error));

  /* The copies come before the mesh and the velocities, which depend on the whole box. */
  if (input->slab.height > 0) MDG_TRY(make_slab(gmx, &input->slab, system));
  if (input->copies == 0) input->copies = mdg_nearest_edge(system->atom_count, input->atoms);
  const int64_t copies[3] = {input->copies, input->copies, input->copies};
  if (input->copies > 1) MDG_TRY(mdg_system_replicate(arena, system, copies, system, gmx->error));
  mdg_gmx_rescale_restraints(gmx, system);
  MDG_TRY(mdg_gmx_read_nonbonded(gmx, system));
  MDG_TRY(mdg_gmx_check_links(gmx, system));
  MDG_TRY(mdg_gmx_start_motion(gmx, system));
  if (isfinite(mdg_kinetic_energy(system))) return keep_source(gmx);
  return MDG_FAIL(gmx->error, MDG_ERROR_INPUT, "%s: the kinetic energy is not finite", input->path);
}

static mdg_status read_input(mdg_input *input, const mdg_log *log, mdg_case *result, mdg_error *error) {
  json_auto_t *names = json_object();
  if (!names) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory");
  mdg_gmx gmx = {.input = input, .log = log, .error = error, .result = result, .names = names};
  result->engine = &mdg_gromacs;
  result->warmup_steps = WARMUP_STEPS;
  result->own_warmup = true;
  result->run_steps = 0;
  result->no_dynamics = NULL;
  const mdg_status status = read_case(&gmx, input);
  mdg_arena_clear(&gmx.arena);
  return status;
}

static mdg_status list_files(mdg_product *product, mdg_error *error) {
  MDG_TRY(mdg_product_add(product, error, MDG_INPUT_STEM ".gro"));
  MDG_TRY(mdg_product_add(product, error, MDG_GMX_POINTS_FILE));
  return mdg_product_add(product, error, MDG_INPUT_STEM ".top");
}

const mdg_engine mdg_gromacs = {
    .name = "gromacs",
    .title = "GROMACS",
    .claims = claims,
    .companions = "*.@(top|itp|gro|g96|pdb|ndx)?(.gz)",
    .advice = "A GROMACS case is named by its .mdp file, or by a .tpr",
    .read = read_input,
    .input_file = MDG_INPUT_STEM ".mdp",
    .forces_file = MDG_INPUT_STEM ".trr",
    .list_companion_files = list_files,
    .write_system = mdg_gmx_write_system,
    .option = "--gmx",
    .programs = (const char *const[]){"gmx", "gmx_mpi", "gmx_d", NULL},
    .double_program = "gmx_d",
    .about_option = "--version",
    .version_label = "GROMACS version:",
    .usual_precision = "mixed",
    .least_roundoff = 0x1p-44, /* its SIMD functions are good to 44 bits in double precision */
    .run_forces = mdg_gmx_run_forces,
    .run_own = mdg_gmx_run_own,
    .prepare_timing = mdg_gmx_prepare_timing,
    .run_timed = mdg_gmx_run_timed,
    .answers = &mdg_gmx_answers,
};
