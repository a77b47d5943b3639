/* The session's atoms as a data file, and a script with only the commands that make their potential. */
#include <string.h>

#include "core/words.h"
#include "harness/engines/engine.h"
#include "harness/engines/lammps/library/session.h"

static const char OF_POTENTIAL[] =
    "units|dimension|boundary|newton|package|plugin|atom_style|atom_modify|pair_style|"
    "pair_coeff|pair_modify|@(bond|angle|dihedral|improper)_@(style|coeff)|kspace_*|"
    "special_bonds|dielectric|neighbor|comm_modify|python|kim|kim_init|kim_interactions";
/* They name no group, as the data file has none. */
static const char OF_LISTS[] = "one|page|binsize";

typedef struct {
  mdg_lmp_session *session;
  char *data; /* as LAMMPS wrote it */
  int64_t size;
} draft;

/* Only another restart file can hold the coefficients that came in one. */
static bool is_restarted(const mdg_lmp_session *session) { return mdg_lmp_last(&session->transcript, "read_restart"); }

static bool is_needed(const mdg_lmp_command *command) {
  if (command->is_restored) return false;
  if (mdg_lmp_is(command, "neigh_modify")) return command->count == 3 && mdg_lmp_word_is(command, 1, OF_LISTS);
  return mdg_lmp_is(command, OF_POTENTIAL) || (mdg_lmp_is_kept_fix(command) && mdg_lmp_word_is(command, 2, "all"));
}

/* The files of a potential stay where they are. */
static void put_command(FILE *stream, const mdg_lmp_session *session, const mdg_lmp_command *command) {
  for (int64_t w = 0; w < command->count; w++) {
    const char *file = w ? mdg_mirror_original(&session->mirror, command->word[w]) : NULL;
    const char *quote = file && strpbrk(file, " #$") ? "\"" : command->quote[w];
    MDG_PUT(stream, "%s%s%s%s", w ? " " : "", quote, file ? file : command->word[w], quote);
  }
  MDG_PUT(stream, "\n");
}

static void put_commands(FILE *stream, const mdg_lmp_session *session, bool before_box) {
  const mdg_lmp_transcript *transcript = &session->transcript;
  for (const mdg_lmp_command *command = transcript->at; command < transcript->at + transcript->count; command++)
    if (command->before_box == before_box && is_needed(command)) put_command(stream, session, command);
}

static mdg_status write_script(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_lmp_session *session = ((const draft *)context)->session;
  const bool is_old = session->library.version(session->library.handle) < MDG_LMP_RESET_ATOMS_VERSION;
  MDG_PUT(stream, "# Written by mdgauge. In this folder: lmp -in " MDG_INPUT_STEM ".in\n");
  put_commands(stream, session, true);
  MDG_PUT(stream, "atom_modify map yes\n%s " MDG_INPUT_STEM ".data\n",
          is_restarted(session) ? "read_restart" : "read_data");
  put_commands(stream, session, false);
  MDG_PUT(stream, "thermo_style custom step pe pxx pyy pzz pxy pxz pyz\nthermo_modify format float %%.15g norm no\n");
  MDG_PUT(stream, "dump forces all custom 1 " MDG_INPUT_STEM ".dump id type x y z fx fy fz\n");
  MDG_PUT(stream, "dump_modify forces format float %%.15g sort id\nrun 0\nundump forces\n\n");
  MDG_PUT(stream, "# The forces again, beside the numerical derivative of the energy.\n");
  MDG_PUT(stream, "if \"!$(is_available(fix,numdiff))\" then quit\n%s\n", is_old ? "reset_atom_ids" : "reset_atoms id");
  MDG_PUT(stream, "fix slope all numdiff 1 %.0e\nrun 0\n",
          1e-6 * (session->survey.cutoff > 0 ? session->survey.cutoff : 1));
  MDG_PUT(stream, "write_dump all custom /dev/stdout id fx f_slope[1] fy f_slope[2] fz f_slope[3] modify sort id\n");
  return MDG_OK;
}

/* LAMMPS does not write every style's coefficients, so those of the script's own data file are taken over. */
static mdg_status put_coefficients(FILE *stream, const char *path, mdg_error *error) {
  MDG_SCOPED_TEXT(text);
  MDG_TRY(mdg_text_open(path, &text, error));
  bool is_wanted = false;
  for (char *line;;) {
    MDG_TRY(mdg_text_next(&text, &line, error));
    if (!line) return MDG_OK;
    const char first = line[strspn(line, MDG_BLANKS)];
    const bool is_heading = text.place.line > 1 && first >= 'A' && first <= 'Z';
    if (is_heading) is_wanted = mdg_length_before(line, " Coeffs") < mdg_length_before(line, "#");
    if (is_wanted && is_heading) MDG_PUT(stream, "\n%s\n\n", line);
    if (is_wanted && !is_heading && first) MDG_PUT(stream, "%s\n", line);
  }
}

static mdg_status write_data(FILE *stream, const void *context, mdg_error *error) {
  const draft *d = context;
  (void)fwrite(d->data, 1, (size_t)d->size, stream);
  if (is_restarted(d->session)) return MDG_OK;
  const mdg_lmp_command *reading = mdg_lmp_last(&d->session->transcript, "read_data");
  const char *path = reading ? mdg_mirror_original(&d->session->mirror, reading->word[1]) : NULL;
  return path ? put_coefficients(stream, path, error) : MDG_OK;
}

mdg_status mdg_lmp_write_input(mdg_lmp_session *session, const char *folder, mdg_error *error) {
  char path[PATH_MAX];
  draft d = {session};
  MDG_TRY(mdg_path(path, error, "%s/mdgauge.data", session->mirror.root));
  MDG_TRY(mdg_lmp_place_atoms(session, error));
  if (is_restarted(session))
    MDG_SAY(session, "write_restart \"%s\"", path);
  else
    MDG_SAY(session, "write_data \"%s\" nocoeff nofix", path);
  MDG_TRY(mdg_read_file(&session->arena, path, &d.data, &d.size, error));
  MDG_TRY(mdg_write_in(folder, MDG_INPUT_STEM ".data", write_data, &d, error));
  return mdg_write_in(folder, MDG_INPUT_STEM ".in", write_script, &d, error);
}
