/* A system's potentials as pair styles: one style where that gives every pair of types its coefficients, and else a
 * hybrid/overlay on `zero`. */
#include "harness/engines/lammps/pair.h"

static int count_parts(const mdg_lmp_style *style, const mdg_system *system) {
  return style->count_parts ? style->count_parts(system) : 0;
}

/* The style that is written alone; NULL if it takes a hybrid. */
static const mdg_lmp_style *lone_style(const mdg_system *system) {
  const mdg_lmp_style *lone = &mdg_lmp_zero;
  for (const mdg_lmp_style *const *style = mdg_lmp_styles; *style; style++) {
    const int count = count_parts(*style, system);
    if (count == 0) continue;
    if (count > 1 || lone != &mdg_lmp_zero || ((*style)->leaves_pairs && (*style)->leaves_pairs(system))) return NULL;
    lone = *style;
  }
  return lone;
}

static void name_file(const mdg_lmp_style *style, int number, mdg_lmp_written *part) {
  mdg_text_append(part->file, sizeof part->file, MDG_INPUT_STEM);
  if (number) mdg_text_append(part->file, sizeof part->file, "-%d", number + 1);
  mdg_text_append(part->file, sizeof part->file, ".%s", style->extension);
}

/* False past the style's last part. */
static bool describe_part(const mdg_system *system, const mdg_lmp_style *style, int number, mdg_lmp_written *part) {
  const mdg_lmp_style *lone = lone_style(system);
  const int count = style == &mdg_lmp_zero ? !lone || lone == style : count_parts(style, system);
  *part = (mdg_lmp_written){.system = system, .number = number, .count = count, .modify = "pair_modify"};
  if (style->extension) name_file(style, number, part);
  if (!lone) mdg_text_append(part->label, sizeof part->label, " %s", style->name);
  if (count > 1) mdg_text_append(part->label, sizeof part->label, " %d", number + 1);
  if (!lone) mdg_text_append(part->modify, sizeof part->modify, " pair%s", part->label);
  return number < count;
}

/* Runs the statement after it for each part, in the order of the table. */
#define FOR_WRITTEN(system, style, part)                                                    \
  for (const mdg_lmp_style *const *row = mdg_lmp_styles, *(style); ((style) = *row); row++) \
    for (int number = 0; describe_part((system), (style), number, &(part)); number++)

mdg_status mdg_lmp_list_files(mdg_product *product, mdg_error *error) {
  MDG_TRY(mdg_product_add(product, error, MDG_INPUT_STEM ".data"));
  for (const mdg_lmp_style *const *style = mdg_lmp_styles; *style; style++)
    for (int number = 0; (*style)->extension && number < MDG_LMP_MAX_PARTS; number++) {
      mdg_lmp_written part = {0};
      name_file(*style, number, &part);
      MDG_TRY(mdg_product_add(product, error, "%s", part.file));
    }
  return MDG_OK;
}

mdg_status mdg_lmp_write_potentials(const mdg_system *system, const char *folder, mdg_error *error) {
  mdg_lmp_written part;
  FOR_WRITTEN(system, style, part) {
    if (style->write_file) MDG_TRY(mdg_write_in(folder, part.file, style->write_file, &part, error));
  }
  return MDG_OK;
}

static void put_factors(FILE *stream, const double factor[4]) {
  MDG_PUT(stream, " lj %.17g %.17g %.17g\n", factor[1], factor[2], factor[3]);
}

/* In a hybrid each style gets its own factors, which LAMMPS allows if the common ones are neither 0 nor 1. */
void mdg_lmp_put_bond_styles(FILE *stream, const mdg_system *system) {
  static const double halves[4] = {1, 0.5, 0.5, 0.5};
  const mdg_lmp_style *lone = lone_style(system);
  MDG_PUT(stream, "bond_style zero\nspecial_bonds");
  put_factors(stream, lone && lone->special_factors ? lone->special_factors(system) : halves);
}

void mdg_lmp_put_pair_styles(FILE *stream, const mdg_system *system, bool bonded) {
  const bool is_hybrid = !lone_style(system);
  mdg_lmp_written part;
  MDG_PUT(stream, "pair_style%s", is_hybrid ? " hybrid/overlay" : "");
  FOR_WRITTEN(system, style, part) {
    MDG_PUT(stream, " %s", style->name);
    if (style->put_settings) style->put_settings(stream, &part);
  }
  MDG_PUT(stream, "\n");
  FOR_WRITTEN(system, style, part) {
    style->put_coefficients(stream, &part);
    if (!is_hybrid || !bonded || !style->special_factors) continue;
    MDG_PUT(stream, "%s special", part.modify);
    put_factors(stream, style->special_factors(system));
  }
}

static bool has_shift(const mdg_system *system, mdg_lmp_pair_shift *shift_of, mdg_lmp_shift wanted) {
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++)
      if (shift_of(system, a, b) == wanted) return true;
  return false;
}

int mdg_lmp_count_shifts(const mdg_system *system, mdg_lmp_pair_shift *shift_of) {
  return 1 + (has_shift(system, shift_of, MDG_LMP_SHIFTED) && has_shift(system, shift_of, MDG_LMP_UNSHIFTED));
}

mdg_lmp_shift mdg_lmp_shift_of_part(const mdg_lmp_written *part, mdg_lmp_pair_shift *shift_of) {
  return part->number == 0 && has_shift(part->system, shift_of, MDG_LMP_SHIFTED) ? MDG_LMP_SHIFTED : MDG_LMP_UNSHIFTED;
}
