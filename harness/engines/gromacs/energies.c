/* The energies and the virial of an .edr file, as `gmx energy` lists them. */
#include <string.h>

#include "harness/engines/gromacs/reader.h"
#include "harness/model/potential.h"

/* The terms, the totals, the temperature, the pressure and the virial come first, and are fewer than this. */
enum { MOST_COLUMNS = 80 };
static const double ROUNDING = 0.5e-12; /* with -dp it prints twelve decimals */

/* The model's terms by their keys, each with GROMACS's. Some have been shortened between versions. */
static const struct {
  const char *key, *names;
} terms[] = {
    {"lj", "LJ (SR)"},
    {"lj_mesh", "LJ recip."},
    {"dispersion", "Disper. corr."},
    {"coulomb", "Coulomb (SR)"},
    {"coulomb_mesh", "Coul. recip."},
    {"bond", "Bond|G96Bond|Morse|Cubic Bonds|Harmonic Pot.|FENE Bonds"},
    {"angle", "Angle|G96Angle|U-B|Restr. Angles|Restricted Angles|Lin. Angle|Bond-Cross|BA-Cross|Quartic Angles"},
    {"proper", "Proper Dih.|Ryckaert-Bell.|Fourier Dih.|Restr. Dih.|Restricted Dih.|CBT Dih."},
    {"improper", "Improper Dih.|Per. Imp. Dih."},
    {"cmap", "CMAP Dih."},
    {"lj_14", "LJ-14"},
    {"coulomb_14", "Coulomb-14"},
    {"restraint", "Restraint Pot.|Angle Rest.|Angle Rest. Z|Dih. Rest."},
    {"position_restraint", "Position Rest.|Flat-b. P-R.|Flat-bottom posres"}};

static void add_column(const char *name, double value, mdg_totals *totals) {
  if (strcmp(name, "Potential") == 0) totals->potential = value;
  const int element = mdg_choice_index("Vir-XX|Vir-XY|Vir-XZ|Vir-YX|Vir-YY|Vir-YZ|Vir-ZX|Vir-ZY|Vir-ZZ", name);
  if (element >= 0) {
    totals->has_virial = true;
    totals->virial.at[element / 3][element % 3] = -2 * value;
  }
  for (size_t n = 0; n < MDG_LENGTH_OF(terms); n++) {
    if (mdg_choice_index(terms[n].names, name) < 0) continue;
    for (mdg_term term = 0; term < MDG_TERM_COUNT; term++)
      if (strcmp(mdg_term_name(term), terms[n].key) == 0) totals->energy[term] += value;
  }
}

typedef struct {
  char name[MOST_COLUMNS][32];
  int count;
} legend;

/* The line is `@ s0 legend "Bond"`. */
static void add_legend(const char *line, legend *columns) {
  const char *name = mdg_output_after(line, " legend \"");
  if (strncmp(line, "@ s", 3) != 0 || !*name || columns->count == MOST_COLUMNS) return;
  (void)snprintf(columns->name[columns->count++], sizeof *columns->name, "%.*s", (int)strcspn(name, "\""), name);
}

/* A number that is not finite stays so, and fails the comparison. */
static mdg_totals read_row(const char *line, const legend *columns) {
  mdg_totals totals = {
      .potential = NAN, .by_term = true, .rounding = 8 * ROUNDING /* of a term that is the sum of several */};
  (void)mdg_output_number(&line); /* the time */
  for (int n = 0; n < columns->count; n++) add_column(columns->name[n], mdg_output_number(&line), &totals);
  return totals;
}

static mdg_status write_choice(FILE *stream, const void *context, mdg_error *error) {
  (void)context, (void)error;
  for (int n = 1; n <= MOST_COLUMNS; n++) MDG_PUT(stream, "%d\n", n);
  MDG_PUT(stream, "0\n");
  return MDG_OK;
}

mdg_status mdg_gmx_read_energies(mdg_runner *runner, const char *stem, mdg_totals *rows, int count, mdg_error *error) {
  char *arguments, path[PATH_MAX];
  mdg_engine_call call;
  MDG_TRY(mdg_write_in(runner->folder, "columns", write_choice, NULL, error));
  MDG_TRY(mdg_text_printf(&runner->arena, &arguments, error,
                          "energy -f %s.edr -o %s.xvg -dp -xvg xmgrace" MDG_GMX_PROMPTLY, stem, stem));
  MDG_TRY(mdg_runner_run(runner, &(mdg_engine_command){.arguments = arguments, .input = "columns"}, &call, error));
  MDG_SCOPED_TEXT(file);
  MDG_TRY(mdg_path(path, error, "%s/%s.xvg", runner->folder, stem));
  MDG_TRY(mdg_text_open(path, &file, error));
  legend columns = {0};
  for (int row = 0; row < count;) {
    char *line;
    MDG_TRY(mdg_text_next(&file, &line, error));
    if (!line) return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "mdrun wrote %d frames of energies, not %d", row, count);
    add_legend(line, &columns);
    if (!strchr("#@", *line)) rows[row++] = read_row(line, &columns);
  }
  return MDG_OK;
}
