/* The table of commands, and those that only change a setting. A command that is not in the table is refused. */
#include <string.h>

#include "harness/engines/lammps/reader.h"

typedef struct {
  mdg_units units;
  double time_step, skin;
} unit_style;

/* The constants are LAMMPS's, not today's CODATA values: the two must follow the same trajectory. */
static const unit_style unit_styles[] = {
    {{"lj", "σ", "ε", "τ", "ε/k", "ε/σ³", 1, 1, 1}, 0.005, 0.3},
    {{"metal", "Å", "eV", "ps", "K", "bar", 8.617343e-5, 1.0364269e-4, 1.6021765e6}, 0.001, 2},
    {{"real", "Å", "kcal/mol", "fs", "K", "atm", 0.0019872067, 48.88821291 * 48.88821291, 68568.415}, 1, 2},
};

/* Far beyond any run, and small enough that sums of step counts can be checked without overflow. */
static const int64_t most_steps = INT64_MAX / 4;

static void use_units(mdg_lmp *lmp, const unit_style *style) {
  lmp->units = style->units;
  lmp->time_step = style->time_step;
  lmp->skin = style->skin;
}

void mdg_lmp_set_defaults(mdg_lmp *lmp) {
  use_units(lmp, &unit_styles[0]);
  memset(lmp->box.boundary, 'p', sizeof lmp->box.boundary);
  lmp->lattice.spacing = mdg_vec(1, 1, 1);
  lmp->dimension = 3;
  lmp->minimizer = (mdg_lmp_minimizer){.largest_move = 0.1};
  lmp->bonds = (mdg_lmp_bonds){0};
  (void)mdg_lmp_find_atom_style("atomic", &lmp->atom_style);
}

static mdg_status units(mdg_lmp *lmp, mdg_words *words) {
  int index;
  MDG_TRY(mdg_take_choice(words, "style", "lj|metal|real", &index));
  use_units(lmp, &unit_styles[index]);
  return MDG_OK;
}

static mdg_status dimension(mdg_lmp *lmp, mdg_words *words) {
  int index;
  MDG_TRY(mdg_take_choice(words, "value", "2|3", &index));
  lmp->dimension = 2 + index;
  return MDG_OK;
}

static mdg_status only_none(mdg_lmp *lmp, mdg_words *words) {
  (void)lmp;
  int index;
  return mdg_take_choice(words, "style", "none", &index);
}

static mdg_status timestep(mdg_lmp *lmp, mdg_words *words) {
  return mdg_take_positive(words, "the time step", &lmp->time_step);
}

static mdg_status neighbor(mdg_lmp *lmp, mdg_words *words) {
  int style;
  MDG_TRY(mdg_take_not_negative(words, "the skin", &lmp->skin));
  return mdg_take_choice(words, "style", "bin|nsq|multi|multi/old", &style);
}

/* Lists are always exact here, so only the keywords that take pairs out of them matter. */
static mdg_status neigh_modify(mdg_lmp *lmp, mdg_words *words) {
  mdg_lmp_skip(&lmp->tuning, words->place, words->subject);
  while (mdg_words_left(words)) {
    const char *keyword = words->word[words->next++];
    if ((strcmp(keyword, "exclude") == 0 && !mdg_take_if(words, "none")) ||
        (strcmp(keyword, "include") == 0 && !mdg_take_if(words, "all")))
      return MDG_BAD(words, "'%s' changes forces and is not supported", keyword);
  }
  return MDG_OK;
}

static mdg_status run_style(mdg_lmp *lmp, mdg_words *words) {
  const char *style;
  MDG_TRY(mdg_lmp_take_style(words, &style));
  lmp->odd_run_style = strcmp(style, "verlet") == 0 ? (mdg_place){0} : words->place;
  mdg_words_skip_rest(words);
  return MDG_OK;
}

/* LAMMPS wraps the atoms before it writes these files, unless `noinit` says not to, and later commands see that. */
static mdg_status write_state(mdg_lmp *lmp, mdg_words *words) {
  mdg_lmp_skip(&lmp->tuning, words->place, words->subject);
  bool wraps = true;
  for (words->next++; words->next < words->count; words->next++) wraps &= strcmp(mdg_words_peek(words), "noinit") != 0;
  mdg_words_skip_rest(words);
  return wraps ? mdg_lmp_settle(lmp, words) : MDG_OK;
}

static mdg_status reset_timestep(mdg_lmp *lmp, mdg_words *words) {
  MDG_TRY(mdg_take_integer(words, "the step", 0, most_steps, &lmp->step));
  double time;
  return mdg_take_if(words, "time") ? mdg_take_real(words, "the time", &time) : MDG_OK;
}

static mdg_status take_run_options(mdg_lmp *lmp, mdg_words *words, int64_t *steps) {
  enum { UPTO, START, STOP, PRE, POST, EVERY };
  while (mdg_words_left(words)) {
    int keyword;
    const char *value;
    MDG_TRY(mdg_take_choice(words, "keyword", "upto|start|stop|pre|post|every", &keyword));
    if (keyword == UPTO) {
      *steps -= lmp->step;
      if (*steps < 0) return MDG_BAD(words, "that step has passed already");
      continue;
    }
    MDG_TRY(mdg_take_word(words, "the keyword's value", &value));
    if (keyword != EVERY) continue;
    MDG_TRY(mdg_lmp_refuse_programs(words));
    mdg_lmp_skip(&lmp->late, words->place, "run every");
    mdg_words_skip_rest(words);
  }
  return MDG_OK;
}

static mdg_status run(mdg_lmp *lmp, mdg_words *words) {
  int64_t steps;
  MDG_TRY(mdg_take_integer(words, "the number of steps", 0, most_steps, &steps));
  MDG_TRY(take_run_options(lmp, words, &steps));
  if (lmp->has_run) {
    lmp->result->run_steps += steps;
  } else {
    lmp->result->warmup_steps = steps;
    lmp->first_run = words->place;
    lmp->has_run = true;
  }
  lmp->step += steps;
  return lmp->step > most_steps || lmp->result->run_steps > most_steps ? MDG_BAD(words, "too many steps") : MDG_OK;
}

static mdg_status quit(mdg_lmp *lmp, mdg_words *words) {
  mdg_words_skip_rest(words);
  lmp->finished = true;
  return MDG_OK;
}

/* Many scripts open with `clear`. After a run, what follows it is another system. */
static mdg_status clear(mdg_lmp *lmp, mdg_words *words) {
  if (lmp->has_run) {
    mdg_lmp_skip(&lmp->late, words->place, "clear and all that follows it");
    lmp->finished = true;
    return MDG_OK;
  }
  if (lmp->box.defined || lmp->regions.count)
    return MDG_BAD(words, "not supported between a region or box and its run");
  lmp->lattice.basis_count = 0;
  mdg_lmp_forget_pair(lmp);
  mdg_lmp_set_defaults(lmp);
  return MDG_OK;
}

static const mdg_lmp_command_row commands[] = {
    {"units", units, MDG_LMP_BEFORE_BOX},
    {"dimension", dimension, MDG_LMP_BEFORE_BOX},
    {"boundary", mdg_lmp_boundary, MDG_LMP_BEFORE_BOX},
    {"atom_style", mdg_lmp_atom_style_command, MDG_LMP_BEFORE_BOX},
    {"create_box", mdg_lmp_create_box, MDG_LMP_BEFORE_BOX},

    {"read_data", mdg_lmp_read_data, MDG_LMP_ANY_TIME},
    {"jump", mdg_lmp_jump, MDG_LMP_ANY_TIME},
    {"next", mdg_lmp_next, MDG_LMP_ANY_TIME},
    {"label", mdg_lmp_label, MDG_LMP_ANY_TIME},
    {"lattice", mdg_lmp_lattice_command, MDG_LMP_ANY_TIME},
    {"region", mdg_lmp_region_command, MDG_LMP_ANY_TIME},
    {"pair_style", mdg_lmp_pair_style, MDG_LMP_ANY_TIME},
    {"pair_modify", mdg_lmp_pair_modify, MDG_LMP_ANY_TIME},
    {"bond_style", mdg_lmp_bond_style, MDG_LMP_ANY_TIME},
    {"special_bonds", mdg_lmp_special_bonds, MDG_LMP_ANY_TIME},
    {"angle_style|dihedral_style|improper_style|kspace_style", only_none, MDG_LMP_ANY_TIME},
    {"neighbor", neighbor, MDG_LMP_ANY_TIME},
    {"neigh_modify", neigh_modify, MDG_LMP_ANY_TIME},
    {"timestep", timestep, MDG_LMP_ANY_TIME},
    {"run_style", run_style, MDG_LMP_ANY_TIME},
    {"min_style", mdg_lmp_min_style, MDG_LMP_ANY_TIME},
    {"min_modify", mdg_lmp_min_modify, MDG_LMP_ANY_TIME},

    {"create_atoms", mdg_lmp_create_atoms, MDG_LMP_AFTER_BOX},
    {"delete_atoms", mdg_lmp_delete_atoms, MDG_LMP_AFTER_BOX},
    {"reset_atoms|reset_atom_ids|reset_mol_ids", mdg_lmp_reset_atoms, MDG_LMP_AFTER_BOX},
    {"labelmap", mdg_lmp_labelmap, MDG_LMP_AFTER_BOX},
    {"minimize", mdg_lmp_minimize, MDG_LMP_AFTER_BOX},
    {"displace_atoms", mdg_lmp_displace_atoms, MDG_LMP_AFTER_BOX},
    {"replicate", mdg_lmp_replicate, MDG_LMP_AFTER_BOX},
    {"change_box", mdg_lmp_change_box, MDG_LMP_AFTER_BOX},
    {"mass", mdg_lmp_mass, MDG_LMP_AFTER_BOX},
    {"group", mdg_lmp_group, MDG_LMP_AFTER_BOX},
    {"set", mdg_lmp_set, MDG_LMP_AFTER_BOX},
    {"velocity", mdg_lmp_velocity, MDG_LMP_AFTER_BOX},
    {"pair_coeff", mdg_lmp_pair_coeff, MDG_LMP_AFTER_BOX},
    {"bond_coeff", mdg_lmp_bond_coeff, MDG_LMP_AFTER_BOX},
    {"fix", mdg_lmp_fix, MDG_LMP_AFTER_BOX},
    {"unfix", mdg_lmp_unfix, MDG_LMP_AFTER_BOX},
    {"write_data|write_restart", write_state, MDG_LMP_AFTER_BOX},

    {"variable", mdg_lmp_variable, MDG_LMP_EVEN_AFTER_RUN},
    {"include", mdg_lmp_include, MDG_LMP_EVEN_AFTER_RUN},
    {"if", mdg_lmp_if, MDG_LMP_EVEN_AFTER_RUN},
    {"run", run, MDG_LMP_EVEN_AFTER_RUN},
    {"reset_timestep", reset_timestep, MDG_LMP_EVEN_AFTER_RUN},
    {"quit", quit, MDG_LMP_EVEN_AFTER_RUN},
    {"clear", clear, MDG_LMP_EVEN_AFTER_RUN},

    {"thermo|thermo_style|thermo_modify|dump|dump_modify|undump|compute|compute_modify|uncompute|restart|write_dump|"
     "write_coeff|print|echo|log|info|timer",
     NULL, MDG_LMP_ANY_TIME},
    {"newton|atom_modify|processors|comm_style|comm_modify|balance|package|suffix|box|fix_modify", NULL,
     MDG_LMP_ANY_TIME},
};

const mdg_lmp_command_row *mdg_lmp_find_command(const char *name) { return MDG_FIND_ROW(commands, name); }
