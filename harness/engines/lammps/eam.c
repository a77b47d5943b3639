/* Pair styles eam, eam/alloy and eam/fs, which differ only in their files. */
#include <string.h>

#include "harness/engines/lammps/eam_file.h"
#include "harness/model/model.h"

typedef struct {
  mdg_lmp_eam_set set;
  int32_t element_of_type[MDG_LMP_MAX_TYPES]; /* -1 for a type that has none */
  int32_t file_count;                         /* of style eam, in which each file is an element */
  mdg_lmp_funcfl files[MDG_LMP_MAX_ELEMENTS];
} eam_style;

extern const mdg_lmp_style mdg_lmp_eam, mdg_lmp_eam_alloy, mdg_lmp_eam_fs;

static mdg_status take_setfl(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words, mdg_lmp_type_block types) {
  eam_style *style = part->state;
  mdg_lmp_source source;
  MDG_TRY(mdg_lmp_take_source(lmp, part, words, types, &source));
  MDG_TRY(mdg_lmp_read_setfl(lmp, &lmp->pair.arena, &source, part->style == &mdg_lmp_eam_fs, &style->set));
  for (int32_t type = 0; type < lmp->type_count; type++) {
    const int32_t element = style->element_of_type[type] = source.element_of_type[type];
    if (element >= 0) lmp->type_mass[type] = style->set.mass[element];
  }
  return MDG_OK;
}

/* Each file is read once. */
static mdg_status take_file(mdg_lmp *lmp, eam_style *style, mdg_words *words, int32_t *element) {
  const char *path;
  MDG_TRY(mdg_lmp_take_file(lmp, words, true, &path));
  for (*element = 0; *element < style->file_count; ++*element)
    if (strcmp(style->files[*element].path, path) == 0) return MDG_OK;
  if (*element == MDG_LMP_MAX_ELEMENTS) return MDG_BAD(words, "there are more than %d files", MDG_LMP_MAX_ELEMENTS);
  return mdg_lmp_read_funcfl(lmp, &lmp->pair.arena, path, &style->files[style->file_count++]);
}

/* Only like pairs are given. The others are left to mixing. */
static mdg_status take_funcfl(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words, mdg_lmp_type_block types) {
  eam_style *style = part->state;
  for (int32_t type = 0; style->file_count == 0 && type < lmp->type_count; type++) style->element_of_type[type] = -1;
  int32_t element;
  bool taken = false;
  MDG_TRY(take_file(lmp, style, words, &element));
  MDG_LMP_FOR_PAIRS(types, i, j) {
    if (i != j) continue;
    mdg_lmp_assign(lmp, part, mdg_lmp_pair_index(lmp, i, i));
    style->element_of_type[i] = element;
    lmp->type_mass[i] = style->files[element].mass;
    taken = true;
  }
  return taken ? MDG_OK
               : MDG_BAD(words, "pair style eam takes a file for a type with itself, and mixes the other pairs");
}

static mdg_status start_model(mdg_lmp *lmp) {
  mdg_arena *arena = &lmp->result->arena;
  mdg_eam *eam;
  MDG_NEW(arena, eam, 1, lmp->error);
  MDG_NEW(arena, eam->type, lmp->type_count, lmp->error);
  MDG_NEW(arena, eam->pair, (int64_t)lmp->type_count * lmp->type_count, lmp->error);
  for (int32_t type = 0; type < lmp->type_count; type++) eam->type[type].embedding = -1;
  lmp->result->system.eam = eam;
  return MDG_OK;
}

/* Copies the table into the model when it is first used. */
static mdg_status use_table(const mdg_lmp *lmp, mdg_lmp_table *from, int32_t *number) {
  mdg_arena *arena = &lmp->result->arena;
  mdg_eam *eam = lmp->result->system.eam;
  if (!from->number) {
    from->number = ++eam->table_count;
    MDG_RESIZE(arena, eam->table, eam->table_count, lmp->error);
    mdg_eam_table *table = &eam->table[from->number - 1];
    *table = from->table;
    MDG_UNSHARE(arena, table->value, table->count, lmp->error);
  }
  *number = from->number - 1;
  return MDG_OK;
}

static mdg_status add_type(const mdg_lmp *lmp, const mdg_lmp_part *part, int32_t type) {
  const eam_style *style = part->state;
  const mdg_lmp_eam_set *set = &style->set;
  mdg_eam *eam = lmp->result->system.eam;
  if (eam->type[type].embedding >= 0)
    return MDG_BAD_AT(lmp->error, lmp->pair.place,
                      "type %d has an embedding energy from %s and from an earlier sub-style, which is not supported",
                      type + 1, part->style->name);
  const int32_t i = style->element_of_type[type];
  MDG_TRY(use_table(lmp, set->embedding[i], &eam->type[type].embedding));
  eam->type[type].density_limit = set->density_limit;
  for (int32_t other = 0; other < lmp->type_count; other++) {
    if (!mdg_lmp_acts_between(lmp, part, type, other)) continue;
    mdg_eam_pair *pair = &eam->pair[(int64_t)type * lmp->type_count + other];
    const int32_t j = style->element_of_type[other];
    pair->cutoff = set->cutoff;
    MDG_TRY(use_table(lmp, set->density[i][j], &pair->density));
    MDG_TRY(use_table(lmp, set->r_phi[i][j], &pair->r_phi));
  }
  return MDG_OK;
}

static void forget_number(mdg_lmp_table *table) {
  if (table) table->number = 0;
}

/* Each `minimize` makes a model of its own, in which the tables had other numbers. */
static void forget_numbers(const mdg_lmp_eam_set *set) {
  for (int32_t i = 0; i < MDG_LMP_MAX_ELEMENTS; i++) {
    forget_number(set->embedding[i]);
    for (int32_t j = 0; j < MDG_LMP_MAX_ELEMENTS; j++) {
      forget_number(set->density[i][j]);
      forget_number(set->r_phi[i][j]);
    }
  }
}

/* A type that a hybrid has left without any pair has no embedding energy either. */
static mdg_status finish(mdg_lmp *lmp, const mdg_lmp_part *part) {
  mdg_system *system = &lmp->result->system;
  const mdg_lmp_eam_set *set = &((const eam_style *)part->state)->set;
  if (!system->eam) MDG_TRY(start_model(lmp));
  forget_numbers(set);
  for (int32_t type = 0; type < lmp->type_count; type++)
    if (mdg_lmp_acts_on(lmp, part, type)) MDG_TRY(add_type(lmp, part, type));
  system->cutoff = fmax(system->cutoff, set->cutoff);
  return MDG_OK;
}

static mdg_status finish_funcfl(mdg_lmp *lmp, const mdg_lmp_part *part) {
  eam_style *style = part->state;
  bool used[MDG_LMP_MAX_ELEMENTS] = {false};
  for (int32_t type = 0; type < lmp->type_count; type++)
    if (style->element_of_type[type] >= 0) used[style->element_of_type[type]] = true;
  MDG_TRY(mdg_lmp_join_funcfl(&lmp->pair.arena, style->files, used, style->file_count, &style->set, lmp->error));
  return finish(lmp, part);
}

const mdg_lmp_style mdg_lmp_eam = {
    .name = "eam",
    .state_size = sizeof(eam_style),
    .coefficients = take_funcfl,
    .finish = finish_funcfl,
};

const mdg_lmp_style mdg_lmp_eam_alloy = {
    .name = "eam/alloy",
    .state_size = sizeof(eam_style),
    .coefficients = take_setfl,
    .finish = finish,
    .maps_elements = true,
};

const mdg_lmp_style mdg_lmp_eam_fs = {
    .name = "eam/fs",
    .state_size = sizeof(eam_style),
    .coefficients = take_setfl,
    .finish = finish,
    .maps_elements = true,
    .count_parts = mdg_lmp_count_eam_parts,
    .leaves_pairs = mdg_lmp_eam_leaves_pairs,
    .put_coefficients = mdg_lmp_put_eam_coefficients,
    .extension = "eam.fs",
    .write_file = mdg_lmp_write_eam_file,
};
