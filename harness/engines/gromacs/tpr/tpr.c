/* A .tpr as a case, or as a file of coordinates. */
#include <stdlib.h>
#include <string.h>

#include "harness/engines/gromacs/tpr/dump.h"
#include "harness/model/model.h"

/* Half a unit in the last of six digits, as a share of 1.00000; and in the last of a map's three decimals. */
static const double PARAMETER_ROUNDING = 5e-6, MAP_ROUNDING = 5e-4;

static mdg_status load(mdg_gmx *gmx, const char *path, mdg_tpr **loaded) {
  mdg_tpr *tpr;
  mdg_bytes text;
  MDG_NEW(&gmx->arena, tpr, 1, gmx->error);
  *tpr = (mdg_tpr){gmx, path};
  MDG_TRY(mdg_case_add_file(gmx->result, path, gmx->error));
  MDG_TRY(mdg_tpr_run_dump(gmx, path, &text, &tpr->is_single));
  MDG_TRY(mdg_tpr_parse(tpr, text.at));
  mdg_arena_release(&gmx->arena, text.at);
  *loaded = tpr;
  return MDG_OK;
}

/* What a writer writes, as a string of the case's. */
static mdg_status keep_text(const mdg_tpr *tpr, mdg_file_writer write, const char **text) {
  mdg_error *error = tpr->gmx->error;
  char *bytes = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&bytes, &size);
  if (!stream) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the text of %s", tpr->path);
  mdg_status status = write(stream, tpr, error);
  const bool failed = ferror(stream);
  if ((fclose(stream) != 0 || failed) && status == MDG_OK)
    status = MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the text of %s", tpr->path);
  if (status == MDG_OK && !(*text = mdg_duplicate(&tpr->gmx->result->arena, bytes, (int64_t)size + 1, 1, error)))
    status = MDG_ERROR_MEMORY;
  free(bytes);
  return status;
}

static mdg_status check_request(const mdg_gmx *gmx) {
  const mdg_input *input = gmx->input;
  const char *option = input->files.top ? "--top" : NULL;
  for (int32_t n = 0; n < input->setting_count; n++)
    if (mdg_gmx_choice_index("define|include", input->settings[n].key) >= 0) option = "--mdp define or include";
  if (!option) return MDG_OK;
  return MDG_FAIL(gmx->error, MDG_ERROR_INPUT,
                  "%s: it holds a finished topology, so %s cannot change that; name its .mdp", input->path, option);
}

static bool has_constraints(const mdg_tpr *tpr) {
  for (int64_t n = 0; n < tpr->functions.count; n++)
    if (strcmp(tpr->functions.at[n].name, "CONSTR") == 0) return true;
  return false;
}

/* What grompp has made of these two keys cannot be taken back. */
static mdg_status check_overrides(const mdg_gmx *gmx) {
  static const char masses[] = "mass-repartition-factor";
  const char *factor = mdg_tpr_setting(gmx->tpr, masses);
  if (mdg_gmx_option(gmx, masses).count && *factor && strcmp(factor, "1") != 0)
    return MDG_GMX_BAD(gmx, masses, "%s has its masses repartitioned already; name its .mdp", gmx->tpr->path);
  const mdg_words line = mdg_gmx_option(gmx, "constraints");
  if (line.count && has_constraints(gmx->tpr))
    mdg_gmx_note(gmx, &line, "this can only add to the constraints of %s; to remove any, name its .mdp",
                 gmx->tpr->path);
  return MDG_OK;
}

mdg_status mdg_gmx_read_tpr(mdg_gmx *gmx, mdg_input *input) {
  mdg_case *result = gmx->result;
  MDG_TRY(check_request(gmx));
  MDG_TRY(load(gmx, input->path, &gmx->tpr));
  MDG_TRY(mdg_gmx_add_overrides(gmx));
  MDG_TRY(check_overrides(gmx));
  MDG_TRY(mdg_tpr_give_settings(gmx->tpr));
  MDG_TRY(mdg_gmx_screen_keys(gmx));
  MDG_TRY(keep_text(gmx->tpr, mdg_tpr_write_topology, &result->source.top_text));
  if (!input->files.index) MDG_TRY(keep_text(gmx->tpr, mdg_tpr_write_index, &result->source.index_text));
  const bool is_changed = input->setting_count > 0 || input->files.conf || input->files.restraints;
  result->source.tpr = is_changed ? NULL : input->path;
  result->parameter_rounding = PARAMETER_ROUNDING;
  result->map_rounding = MAP_ROUNDING;
  input->files.top = input->path;
  if (!input->files.index) input->files.index = input->path;
  if (!input->files.conf) input->files.conf = input->path;
  return MDG_OK;
}

mdg_status mdg_gmx_open(mdg_gmx *gmx, const char *path, const char *text, mdg_text *file) {
  if (!text) return mdg_case_open_text(gmx->result, path, file, gmx->error);
  mdg_text_open_string(path, text, file);
  return MDG_OK;
}

static mdg_status take_box(const mdg_tpr *tpr, mdg_box *box) {
  const mdg_vec3 a = tpr->box.at[0], b = tpr->box.at[1], c = tpr->box.at[2];
  const mdg_words line = {.place = {tpr->path}, .subject = "the box", .error = tpr->gmx->error};
  return mdg_gmx_make_box(&line, (const double[9]){a.x, b.y, c.z, a.y, a.z, b.x, b.z, c.x, c.y}, 9, box);
}

mdg_status mdg_gmx_read_tpr_frame(mdg_gmx *gmx, const char *path, mdg_gmx_frame *frame) {
  mdg_tpr *tpr = gmx->tpr;
  if (!tpr || strcmp(path, tpr->path) != 0) MDG_TRY(load(gmx, path, &tpr));
  MDG_TRY(mdg_gmx_check_count(gmx, (mdg_place){path}, tpr->positions.count));
  for (int64_t i = 0; i < tpr->positions.count; i++) {
    const mdg_gmx_placed_atom atom = {tpr->positions.at[i],
                                      tpr->velocities.count ? tpr->velocities.at[i] : mdg_vec(0, 0, 0)};
    MDG_TRY(mdg_gmx_add_placed_atom(gmx, (mdg_place){path}, atom, frame));
  }
  return take_box(tpr, &frame->box);
}

/* grompp keeps a reference position as it is, as fractions of the box's edges, or less the centre of its group. */
static mdg_status restore_reference(const mdg_tpr *tpr, const mdg_box *box, int64_t atom, mdg_vec3 *reference) {
  enum { ALL, COM };
  const int scaling = mdg_gmx_choice_index("All|COM", mdg_tpr_setting(tpr, "refcoord-scaling"));
  if (scaling == ALL) *reference = mdg_combine_rows(&box->edges, *reference);
  if (scaling != COM) return MDG_OK;
  const mdg_tpr_groups *groups = &tpr->groups[MDG_TPR_MOMENTUM];
  const int64_t group = tpr->centres.count > 1 && groups->of_atom.count ? groups->of_atom.at[atom] : 0;
  if (group >= tpr->centres.count) return MDG_TPR_BAD(tpr, "its dump lacks a centre of the reference positions");
  *reference = mdg_add(*reference, mdg_combine_rows(&box->edges, tpr->centres.at[group]));
  return MDG_OK;
}

mdg_status mdg_gmx_read_tpr_references(mdg_gmx *gmx, mdg_gmx_frame *frame) {
  const mdg_tpr *tpr = gmx->tpr;
  *frame = (mdg_gmx_frame){0};
  MDG_TRY(mdg_gmx_read_tpr_frame(gmx, tpr->path, frame));
  int64_t first = 0;
  for (const mdg_tpr_block *block = tpr->blocks.at; block < tpr->blocks.at + tpr->blocks.count; block++) {
    for (int64_t n = 0; n < block->references.count; n++) {
      mdg_vec3 *reference = &frame->atoms.at[first + n].position;
      *reference = block->references.at[n];
      MDG_TRY(restore_reference(tpr, &frame->box, first + n, reference));
    }
    first += block->count * tpr->molecules.at[block->molecule].atoms.count;
  }
  return MDG_OK;
}
