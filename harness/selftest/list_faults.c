/* Faults in the neighbour list. Most spoil only the entries that it reports, so no force gives them away. */
#include "harness/selftest/faulty.h"

static bool is_within(const mdg_faulty *f, mdg_vec3 separation, double share) {
  return mdg_norm(separation) < share * f->now.cutoff;
}

static int one_in_a_million(mdg_faulty *f, int64_t atom, int64_t partner, mdg_vec3 separation) {
  (void)atom, (void)partner;
  return !is_within(f, separation, 1) || ++f->seeded->events % 1000000;
}

static int pruned_too_soon(mdg_faulty *f, int64_t atom, int64_t partner, mdg_vec3 separation) {
  (void)atom, (void)partner;
  return f->steps % 5 < 4 || is_within(f, separation, 0.98);
}

/* The box edges that lie between a pair's two positions, once both are wrapped into the box. */
static mdg_vec3 faces_crossed(const mdg_faulty *f, int64_t atom, mdg_vec3 separation) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&f->now.box.edges);
  const mdg_vec3 start = mdg_apply(&reciprocal, mdg_sub(f->now.state->position[atom], f->now.box.origin));
  mdg_vec3 crossed = mdg_add(start, mdg_apply(&reciprocal, separation));
  for (int a = 0; a < 3; a++) crossed.at[a] = floor(crossed.at[a]) - floor(start.at[a]);
  return crossed;
}

static int triclinic_corner(mdg_faulty *f, int64_t atom, int64_t partner, mdg_vec3 separation) {
  (void)partner;
  const mdg_vec3 crossed = faces_crossed(f, atom, separation);
  return f->now.box.edges.at[1][0] == 0 || crossed.x * crossed.y * crossed.z == 0 || is_within(f, separation, 0.95);
}

/* With under three cells along z, the cell above and the cell below are the same one. */
static int cell_visited_twice(mdg_faulty *f, int64_t atom, int64_t partner, mdg_vec3 separation) {
  (void)partner;
  const bool narrow = f->now.box.edges.at[2][2] < 3 * (f->now.cutoff + f->now.skin);
  return narrow && faces_crossed(f, atom, separation).z != 0 ? 2 : 1;
}

static int close_pairs_dropped(mdg_faulty *f, int64_t atom, int64_t partner, mdg_vec3 separation) {
  (void)atom, (void)partner;
  return !is_within(f, separation, 0.05);
}

static int excluded_pairs_unlisted(mdg_faulty *f, int64_t atom, int64_t partner, mdg_vec3 separation) {
  (void)atom, (void)partner;
  return !is_within(f, separation, 0.25);
}

static int no_rebuild_in_run(mdg_faulty *f, int64_t atom, int64_t partner, mdg_vec3 separation) {
  const mdg_vec3 at_start = mdg_add(separation, mdg_sub(mdg_faulty_move(f, atom), mdg_faulty_move(f, partner)));
  return !f->run_length || mdg_norm(at_start) < f->now.cutoff + f->now.skin;
}

static int empty_list(mdg_faulty *f, int64_t atom, int64_t partner, mdg_vec3 separation) {
  (void)f, (void)atom, (void)partner, (void)separation;
  return 0;
}

/* The list keeps its radius. */
static void late_rebuild(mdg_system *system) {
  system->cutoff -= 0.2 * system->skin;
  system->skin *= 1.2;
}

const mdg_fault mdg_list_faults[] = {
    {"one-pair-in-a-million", "every millionth pair is dropped", "liquid", "pairs", .listings = one_in_a_million},
    {"pruned-too-soon", "late in a list's life, pairs in the last 2% of the cut-off are gone", "molecules", "pairs",
     .listings = pruned_too_soon},
    {"triclinic-corner", "distant pairs across a corner of a tilted box are missed", "molecules", "pairs",
     .listings = triclinic_corner},
    {"cell-visited-twice", "in a narrow box a periodic cell is searched twice", "crystal", "pairs",
     .listings = cell_visited_twice},
    {"close-pairs-dropped", "pairs closer than any in a crystal are dropped", "crystal", "pairs",
     .listings = close_pairs_dropped},
    {"excluded-pairs-unlisted", "bonded pairs, which keep a share of the reaction field, are not listed", "molecules",
     "pairs", .listings = excluded_pairs_unlisted},
    {"no-rebuild-in-run", "the list is not rebuilt within a run of several steps", "molecules", "pairs",
     .listings = no_rebuild_in_run},
    {"late-rebuild", "the list is rebuilt after a move of 0.6 of the skin, not 0.5", "molecules", "pairs",
     .model = late_rebuild},
    {"empty-list", "the list has no entries", "crystal", "pairs", .listings = empty_list},
    {NULL}};
