/* Bonds without energy, `special_bonds`, and the neighbours that lie one, two and three bonds away. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/engines/lammps/pair.h"

mdg_status mdg_lmp_bond_style(mdg_lmp *lmp, mdg_words *words) {
  int is_zero;
  MDG_TRY(mdg_take_choice(words, "style", "none|zero", &is_zero));
  lmp->bonds.has_style = is_zero;
  lmp->bonds.ignores_coefficients = is_zero && mdg_take_if(words, "nocoeff");
  return MDG_OK;
}

mdg_status mdg_lmp_bond_coeff(mdg_lmp *lmp, mdg_words *words) {
  if (!lmp->bonds.has_style) return MDG_BAD(words, "bond_style zero must come first");
  int64_t types[2];
  double length;
  MDG_TRY(mdg_lmp_take_types(lmp, words, MDG_LMP_BOND_TYPE, types));
  if (lmp->bonds.ignores_coefficients) mdg_words_skip_rest(words);
  return mdg_words_left(words) ? mdg_take_real(words, "the length", &length) : MDG_OK;
}

static mdg_status take_special_keyword(mdg_words *words, double factor[3]) {
  enum { AMBER, CHARMM, DREIDING, FENE, LJ, LJ_COUL, COUL, ANGLE };
  static const double presets[][3] = {
      [AMBER] = {0, 0, 0.5}, [CHARMM] = {0, 0, 0}, [DREIDING] = {0, 0, 1}, [FENE] = {0, 1, 1}};
  int keyword, index;
  MDG_TRY(mdg_take_choice(words, "keyword", "amber|charmm|dreiding|fene|lj|lj/coul|coul|angle|dihedral", &keyword));
  if (keyword >= ANGLE) return mdg_take_choice(words, "the value", "no", &index);
  mdg_vec3 given;
  if (keyword < LJ)
    memcpy(given.at, presets[keyword], sizeof given.at);
  else
    MDG_TRY(mdg_take_vec3(words, "a factor", &given));
  for (int n = 0; n < 3; n++) {
    if (given.at[n] < 0 || given.at[n] > 1) return MDG_BAD(words, "a factor must be from 0 to 1");
    if (keyword != COUL) factor[n] = given.at[n];
  }
  return MDG_OK;
}

/* Each command starts from factors of zero. */
mdg_status mdg_lmp_special_bonds(mdg_lmp *lmp, mdg_words *words) {
  memset(lmp->bonds.special_factor, 0, sizeof lmp->bonds.special_factor);
  do {
    MDG_TRY(take_special_keyword(words, lmp->bonds.special_factor));
  } while (mdg_words_left(words));
  return MDG_OK;
}

mdg_status mdg_lmp_add_bond(mdg_lmp *lmp, int64_t first_id, int64_t second_id) {
  mdg_lmp_bonds *bonds = &lmp->bonds;
  MDG_RESERVE(&lmp->arena, bonds->ids, bonds->capacity, bonds->count + 1, lmp->error);
  bonds->ids[bonds->count][0] = first_id;
  bonds->ids[bonds->count++][1] = second_id;
  return MDG_OK;
}

mdg_status mdg_lmp_replicate_bonds(mdg_lmp *lmp, int64_t copies, int64_t id_step) {
  const int64_t count = lmp->bonds.count;
  for (int64_t copy = 1; copy < copies && count; copy++)
    for (int64_t b = 0; b < count; b++)
      MDG_TRY(mdg_lmp_add_bond(lmp, lmp->bonds.ids[b][0] + copy * id_step, lmp->bonds.ids[b][1] + copy * id_step));
  return MDG_OK;
}

/* Without a limit, the n partners of one atom would have n squared neighbours between them. */
enum { MAX_PATHS = 10000 };

/* Each bond has two ends, 2 b and 2 b + 1. Those at one atom form a chain that stops at -1. */
typedef struct {
  int64_t *first_end, *next_end;
  int32_t *atom_at_end;
  int32_t *reached_from;   /* the last atom whose search met this one, plus 1 */
  int64_t count, capacity; /* of the system's special neighbours */
  int paths;               /* that this search has followed */
} bond_graph;

static mdg_status make_graph(const mdg_lmp *lmp, mdg_arena *arena, bond_graph *graph) {
  MDG_NEW(arena, graph->first_end, lmp->atoms.count, lmp->error);
  MDG_NEW(arena, graph->reached_from, lmp->atoms.count, lmp->error);
  MDG_NEW(arena, graph->next_end, 2 * lmp->bonds.count, lmp->error);
  MDG_NEW(arena, graph->atom_at_end, 2 * lmp->bonds.count, lmp->error);
  for (int64_t i = 0; i < lmp->atoms.count; i++) graph->first_end[i] = -1;
  for (int64_t end = 0; end < 2 * lmp->bonds.count; end++) {
    const int64_t atom = mdg_lmp_first_rank(&lmp->atoms, lmp->bonds.ids[end / 2][end % 2]);
    graph->atom_at_end[end] = (int32_t)atom;
    graph->next_end[end] = graph->first_end[atom];
    graph->first_end[atom] = end;
  }
  return MDG_OK;
}

/* Lists the partners of `from` that the search from `origin` has not met. */
static mdg_status reach(const mdg_lmp *lmp, bond_graph *graph, int32_t origin, mdg_special from) {
  mdg_system *system = &lmp->result->system;
  for (int64_t end = graph->first_end[from.atom]; end >= 0; end = graph->next_end[end]) {
    if (++graph->paths > MAX_PATHS)
      return MDG_BAD_AT(lmp->error, lmp->bonds.place, "over %d paths of up to three bonds start at atom %" PRId64,
                        MAX_PATHS, system->id[origin]);
    const int32_t partner = graph->atom_at_end[end ^ 1];
    if (partner == origin || graph->reached_from[partner] == origin + 1) continue;
    graph->reached_from[partner] = origin + 1;
    MDG_RESERVE(&lmp->result->arena, system->special, graph->capacity, graph->count + 1, lmp->error);
    system->special[graph->count++] = (mdg_special){partner, from.bonds + 1};
  }
  return MDG_OK;
}

static int compare_specials(const void *left, const void *right) {
  return ((const mdg_special *)left)->atom - ((const mdg_special *)right)->atom;
}

mdg_status mdg_lmp_finish_bonds(mdg_lmp *lmp) {
  const double *factor = lmp->bonds.special_factor;
  if (lmp->bonds.count == 0 || (factor[0] == 1 && factor[1] == 1 && factor[2] == 1)) return MDG_OK;
  mdg_system *system = &lmp->result->system;
  MDG_SCOPED_ARENA(scratch);
  bond_graph graph = {0};
  MDG_TRY(make_graph(lmp, &scratch, &graph));
  MDG_NEW(&lmp->result->arena, system->special_first, system->atom_count + 1, lmp->error);
  MDG_NEW(&lmp->result->arena, system->special, 0, lmp->error);
  /* Breadth first, so that the shortest path counts. An atom's own row is the queue. */
  for (int32_t i = 0; i < system->atom_count; i++) {
    const int64_t first = graph.count;
    graph.paths = 0;
    MDG_TRY(reach(lmp, &graph, i, (mdg_special){i, 0}));
    for (int64_t s = first; s < graph.count && system->special[s].bonds < 3; s++)
      MDG_TRY(reach(lmp, &graph, i, system->special[s]));
    qsort(system->special + first, (size_t)(graph.count - first), sizeof *system->special, compare_specials);
    system->special_first[i + 1] = graph.count;
  }
  return mdg_lmp_finish_specials(lmp);
}
