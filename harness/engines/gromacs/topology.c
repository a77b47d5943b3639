/* From molecule types and their counts to the system's atoms and topology. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"
#include "harness/model/model.h"

enum { MAX_WITHIN_NREXCL = 1024 };

static int by_ends(const void *left, const void *right) {
  const mdg_gmx_link *a = left, *b = right;
  return a->from != b->from ? (a->from > b->from) - (a->from < b->from) : (a->to > b->to) - (a->to < b->to);
}

static void sort_once_each(mdg_gmx_links *links) {
  if (links->count == 0) return;
  qsort(links->at, (size_t)links->count, sizeof *links->at, by_ends);
  int64_t kept = 1;
  for (int64_t n = 1; n < links->count; n++)
    if (by_ends(&links->at[n], &links->at[kept - 1]) != 0) links->at[kept++] = links->at[n];
  links->count = kept;
}

/* Adds the atoms within nrexcl bonds of each, by a search that goes breadth first. */
static mdg_status exclude_neighbours(mdg_gmx *gmx, mdg_gmx_molecule *molecule) {
  const int64_t count = molecule->atoms.count;
  const mdg_gmx_links *bonds = &molecule->bonds;
  sort_once_each(&molecule->bonds);
  MDG_SCOPED_ARENA(scratch);
  int64_t *first;
  int32_t *queue, *reached; /* one more than the number of bonds from the start; 0 for an atom not yet seen */
  MDG_NEW(&scratch, first, count + 1, gmx->error);
  MDG_NEW(&scratch, queue, count, gmx->error);
  MDG_NEW(&scratch, reached, count, gmx->error);
  for (int64_t n = 0; n < bonds->count; n++) first[bonds->at[n].from + 1]++;
  for (int64_t i = 0; i < count; i++) first[i + 1] += first[i];
  for (int32_t start = 0; start < count; start++) {
    int64_t queued = 1;
    queue[0] = start;
    reached[start] = 1;
    for (int64_t next = 0; next < queued && reached[queue[next]] <= molecule->excluded_bonds; next++)
      for (int64_t n = first[queue[next]]; n < first[queue[next] + 1]; n++) {
        const int32_t other = bonds->at[n].to;
        if (reached[other]) continue;
        if (queued > MAX_WITHIN_NREXCL)
          return MDG_BAD_AT(gmx->error, molecule->place, "%.80s: nrexcl excludes over %d atoms from atom %d",
                            molecule->name, MAX_WITHIN_NREXCL, start + 1);
        reached[other] = reached[queue[next]] + 1;
        queue[queued++] = other;
        MDG_GMX_PUSH(gmx, molecule->exclusions, (mdg_gmx_link){start, other});
      }
    while (queued > 0) reached[queue[--queued]] = 0;
  }
  sort_once_each(&molecule->exclusions);
  return MDG_OK;
}

static mdg_status check_constraints(mdg_gmx *gmx, const mdg_gmx_molecule *molecule) {
  const mdg_words line = {.place = molecule->place, .subject = molecule->name, .error = gmx->error};
  mdg_gmx_links pairs = {0};
  bool *held;
  MDG_NEW(&gmx->arena, held, molecule->atoms.count, gmx->error);
  for (int64_t n = 0; n < molecule->constraints.count; n++) {
    const int32_t a = molecule->constraints.at[n].atom[0], b = molecule->constraints.at[n].atom[1];
    MDG_GMX_PUSH(gmx, pairs, (mdg_gmx_link){a < b ? a : b, a < b ? b : a});
    held[a] = held[b] = true;
  }
  if (pairs.count > 0) qsort(pairs.at, (size_t)pairs.count, sizeof *pairs.at, by_ends);
  for (int64_t n = 1; n < pairs.count; n++)
    if (by_ends(&pairs.at[n - 1], &pairs.at[n]) == 0)
      return MDG_BAD(&line, "atoms %d and %d are constrained twice", pairs.at[n].from + 1, pairs.at[n].to + 1);
  for (int64_t n = 0; n < molecule->settles.count; n++)
    for (int site = 0; site < 3; site++) {
      const int32_t atom = molecule->settles.at[n].atom[site];
      if (held[atom]) return MDG_BAD(&line, "atom %d is in [ settles ] and in another constraint", atom + 1);
      held[atom] = true;
    }
  return MDG_OK;
}

mdg_status mdg_gmx_read_block(mdg_gmx *gmx, mdg_words *line) {
  mdg_gmx_block block;
  MDG_TRY(mdg_gmx_take_molecule(gmx, line, &block.molecule));
  MDG_TRY(mdg_take_integer(line, "the count", 0, MDG_MAX_ATOMS, &block.count));
  if (block.count == 0) return MDG_OK;
  mdg_gmx_molecule *molecule = &gmx->molecules.at[block.molecule];
  if (molecule->refusal) return MDG_FAIL(gmx->error, MDG_ERROR_INPUT, "%s", molecule->refusal);
  if (molecule->atoms.count == 0) return MDG_BAD(line, "%.80s has no atoms", molecule->name);
  gmx->atom_count += block.count * molecule->atoms.count;
  if (gmx->atom_count > MDG_MAX_ATOMS) return MDG_BAD(line, "there are over %d atoms", MDG_MAX_ATOMS);
  MDG_GMX_PUSH(gmx, gmx->blocks, block);
  gmx->result->has_pairs_nb |= molecule->has_pairs_nb;
  mdg_gmx_need_version(&gmx->result->source.least_version, molecule->least_version);
  if (molecule->finished) return MDG_OK;
  molecule->finished = true;
  MDG_TRY(mdg_gmx_finish_sites(gmx, molecule));
  MDG_TRY(check_constraints(gmx, molecule));
  return exclude_neighbours(gmx, molecule);
}

static mdg_status allocate_topology(mdg_gmx *gmx, mdg_topology *topology) {
  int64_t exclusions = 0, bonded = 0, constraints = 0, settles = 0;
  for (int64_t b = 0; b < gmx->blocks.count; b++) {
    const mdg_gmx_block block = gmx->blocks.at[b];
    const mdg_gmx_molecule *molecule = &gmx->molecules.at[block.molecule];
    exclusions += block.count * molecule->exclusions.count;
    bonded += block.count * molecule->bonded.count;
    constraints += block.count * molecule->constraints.count;
    settles += block.count * molecule->settles.count;
  }
  mdg_arena *arena = &gmx->result->arena;
  MDG_NEW(arena, topology->exclusion_first, gmx->atom_count + 1, gmx->error);
  MDG_NEW(arena, topology->exclusion, exclusions, gmx->error);
  MDG_NEW(arena, topology->bonded, bonded, gmx->error);
  MDG_NEW(arena, topology->constraint, constraints, gmx->error);
  MDG_NEW(arena, topology->settle, settles, gmx->error);
  return MDG_OK;
}

static void shift_atoms(int32_t *atom, int most, int32_t offset) {
  for (int n = 0; n < most && atom[n] >= 0; n++) atom[n] += offset;
}

static void place_terms(const mdg_gmx_molecule *molecule, int32_t offset, mdg_topology *topology) {
  for (int64_t n = 0; n < molecule->bonded.count; n++) {
    topology->bonded[topology->bonded_count] = molecule->bonded.at[n];
    shift_atoms(topology->bonded[topology->bonded_count++].atom, 5, offset);
  }
  for (int64_t n = 0; n < molecule->constraints.count; n++) {
    topology->constraint[topology->constraint_count] = molecule->constraints.at[n];
    shift_atoms(topology->constraint[topology->constraint_count++].atom, 2, offset);
  }
  for (int64_t n = 0; n < molecule->settles.count; n++) {
    topology->settle[topology->settle_count] = molecule->settles.at[n];
    shift_atoms(topology->settle[topology->settle_count++].atom, 3, offset);
  }
}

static void place_atoms(const mdg_gmx *gmx, const mdg_gmx_molecule *molecule, int32_t offset,
                        const mdg_system *system) {
  const mdg_topology *topology = system->topology;
  const int64_t before = topology->exclusion_first[offset];
  int64_t link = 0;
  for (int32_t n = 0, i = offset; n < molecule->atoms.count; n++, i++) {
    const mdg_gmx_atom *atom = gmx->atom[i] = &molecule->atoms.at[n];
    system->id[i] = (int64_t)i + 1;
    system->type[i] = atom->type;
    system->mass[i] = atom->mass;
    system->charge[i] = atom->charge;
    system->mobile[i] = true;
    for (; link < molecule->exclusions.count && molecule->exclusions.at[link].from == n; link++)
      topology->exclusion[before + link] = offset + molecule->exclusions.at[link].to;
    topology->exclusion_first[i + 1] = before + link;
  }
}

mdg_status mdg_gmx_read_topology(mdg_gmx *gmx) {
  int constrained = MDG_GMX_NO_BONDS;
  MDG_TRY(mdg_gmx_choice(gmx, "constraints", "none|h-bonds|all-bonds", &constrained));
  gmx->constrained = constrained;
  MDG_TRY(mdg_gmx_preprocess(gmx));
  if (gmx->atom_count > 0) return mdg_gmx_repartition_masses(gmx);
  return MDG_BAD_AT(gmx->error, ((mdg_place){gmx->input->files.top, 0}),
                    "it has no [ molecules ], or they are all none");
}

mdg_status mdg_gmx_make_atoms(mdg_gmx *gmx, mdg_system *system) {
  MDG_TRY(mdg_system_allocate(&gmx->result->arena, gmx->atom_count, system, gmx->error));
  MDG_NEW(&gmx->arena, gmx->atom, gmx->atom_count, gmx->error);
  MDG_TRY(allocate_topology(gmx, system->topology));
  int32_t offset = 0;
  for (int64_t b = 0; b < gmx->blocks.count; b++) {
    const mdg_gmx_molecule *molecule = &gmx->molecules.at[gmx->blocks.at[b].molecule];
    for (int64_t n = 0; n < gmx->blocks.at[b].count; n++, offset += (int32_t)molecule->atoms.count) {
      place_atoms(gmx, molecule, offset, system);
      place_terms(molecule, offset, system->topology);
    }
  }
  return mdg_gmx_export_maps(gmx, system->topology);
}
