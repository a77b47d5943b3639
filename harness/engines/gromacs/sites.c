/* The sections of virtual sites, and what a molecule's sites must obey. */
#include "harness/engines/gromacs/sites.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/model/sites.h"

const mdg_gmx_site_form mdg_gmx_site_forms[MDG_SITE_KINDS] = {
    [MDG_SITE_1] = {1, 1, 0},    [MDG_SITE_2] = {2, 1, 1},    [MDG_SITE_2FD] = {2, 2, 1},  [MDG_SITE_3] = {3, 1, 2},
    [MDG_SITE_3FD] = {3, 2, 2},  [MDG_SITE_3FAD] = {3, 3, 2}, [MDG_SITE_3OUT] = {3, 4, 3}, [MDG_SITE_4FD] = {4, 1, 3},
    [MDG_SITE_4FDN] = {4, 2, 3}, [MDG_SITE_N] = {0, 3, 0}};

static mdg_status take_parent(mdg_gmx *gmx, mdg_gmx_molecule *molecule, mdg_words *line, mdg_virtual_site *site) {
  int32_t atom;
  MDG_TRY(mdg_gmx_take_atom(gmx, line, &atom));
  bool repeats = atom == site->atom;
  for (int32_t k = 0; k < site->parent_count && site->kind != MDG_SITE_N; k++)
    repeats |= atom == molecule->site_parents.at[site->first_parent + k].atom;
  if (repeats) return MDG_BAD(line, "atom %d is named twice", atom + 1);
  MDG_GMX_PUSH(gmx, molecule->site_parents, (mdg_site_parent){atom, 0});
  site->parent_count++;
  return MDG_OK;
}

static mdg_status read_centre(mdg_gmx *gmx, mdg_gmx_molecule *molecule, mdg_words *line, mdg_virtual_site *site) {
  enum { OF_GEOMETRY = 1, OF_MASS, OF_WEIGHTS };
  int64_t function;
  double total = 0;
  site->kind = MDG_SITE_N;
  MDG_TRY(mdg_take_integer(line, "the function", OF_GEOMETRY, OF_WEIGHTS, &function));
  line->count = line->next + mdg_gmx_numbers_left(line);
  do {
    MDG_TRY(take_parent(gmx, molecule, line, site));
    mdg_site_parent *parent = &molecule->site_parents.at[molecule->site_parents.count - 1];
    parent->weight = function == OF_MASS ? molecule->atoms.at[parent->atom].mass : 1;
    if (function == OF_WEIGHTS) MDG_TRY(mdg_take_not_negative(line, "a weight", &parent->weight));
    total += parent->weight;
  } while (mdg_words_left(line));
  if (!(total > 0 && isfinite(total))) return MDG_BAD(line, "the weights must have a finite sum above 0");
  for (int32_t k = 0; k < site->parent_count; k++) molecule->site_parents.at[site->first_parent + k].weight /= total;
  return MDG_OK;
}

/* A negative function mirrors a site whose parameters are left out. */
static mdg_status take_function(mdg_words *line, mdg_gmx_site *entry) {
  int64_t function = 1;
  if (mdg_words_left(line)) MDG_TRY(mdg_take_integer(line, "the function", -4, 4, &function));
  entry->is_mirrored = function < 0;
  for (mdg_site_kind kind = 0; kind < MDG_SITE_KINDS; kind++) {
    const mdg_gmx_site_form form = mdg_gmx_site_forms[kind];
    if (form.parents != entry->site.parent_count || form.function != llabs(function)) continue;
    if (entry->is_mirrored && kind != MDG_SITE_3FAD && kind != MDG_SITE_3OUT) break;
    entry->site.kind = kind;
    return MDG_OK;
  }
  return MDG_BAD(line, "there is no function %" PRId64, function);
}

static mdg_status read_construction(mdg_gmx *gmx, mdg_gmx_molecule *molecule, mdg_words *line, int parents,
                                    mdg_gmx_site *entry) {
  mdg_virtual_site *site = &entry->site;
  while (site->parent_count < parents) MDG_TRY(take_parent(gmx, molecule, line, site));
  MDG_TRY(take_function(line, entry));
  const int count = mdg_gmx_site_forms[site->kind].parameters;
  const int64_t given = mdg_gmx_numbers_left(line);
  if (given != 0 && given != count)
    return MDG_BAD(line, "this function takes %d parameters, not %" PRId64, count, given);
  entry->is_derived = given < count;
  for (int n = 0; n < given; n++) MDG_TRY(mdg_take_real(line, "a parameter", &site->parameter[n]));
  if (site->kind == MDG_SITE_3FAD) site->parameter[0] *= MDG_GMX_DEGREE;
  return MDG_OK;
}

mdg_status mdg_gmx_read_site(mdg_gmx *gmx, mdg_words *line) {
  mdg_gmx_molecule *molecule = &gmx->molecules.at[gmx->molecules.count - 1];
  mdg_gmx_site entry = {.site.first_parent = molecule->site_parents.count, .place = line->place};
  const char *ending = strpbrk(gmx->section_name, "1234");
  const int parents = ending ? *ending - '0' : 0;
  MDG_TRY(mdg_gmx_take_atom(gmx, line, &entry.site.atom));
  MDG_TRY(parents ? read_construction(gmx, molecule, line, parents, &entry)
                  : read_centre(gmx, molecule, line, &entry.site));
  MDG_GMX_PUSH(gmx, molecule->sites, entry);
  return MDG_OK;
}

/* GROMACS places the sites kind by kind. */
static int by_kind(const void *left, const void *right) {
  const mdg_virtual_site *a = &((const mdg_gmx_site *)left)->site, *b = &((const mdg_gmx_site *)right)->site;
  if (a->kind != b->kind) return a->kind > b->kind ? 1 : -1;
  return (a->first_parent > b->first_parent) - (a->first_parent < b->first_parent);
}

static mdg_status check_parents(const mdg_gmx *gmx, const mdg_gmx_molecule *molecule, const mdg_gmx_site *entry,
                                const mdg_gmx_site *const *site_of) {
  const mdg_virtual_site *site = &entry->site;
  for (int32_t k = 0; k < site->parent_count; k++) {
    const mdg_gmx_site *parent = site_of[mdg_gmx_parents(molecule, entry)[k].atom];
    if (parent && parent->site.kind >= site->kind)
      return MDG_BAD_AT(gmx->error, entry->place,
                        "site %d is built on site %d, which must then have fewer parents or a lower function",
                        site->atom + 1, parent->site.atom + 1);
  }
  return MDG_OK;
}

static mdg_status check_masses(const mdg_gmx *gmx, const mdg_gmx_molecule *molecule,
                               const mdg_gmx_site *const *site_of) {
  for (int32_t i = 0; i < molecule->atoms.count; i++) {
    const mdg_gmx_atom *atom = &molecule->atoms.at[i];
    const mdg_gmx_atom_type *type = &gmx->types.at[atom->type];
    if (site_of[i] && atom->mass != 0)
      return MDG_BAD_AT(gmx->error, site_of[i]->place, "atom %d is a virtual site, so its mass must be 0", i + 1);
    if (site_of[i]) continue;
    const mdg_words line = {.place = atom->place, .subject = "atoms", .error = gmx->error};
    if (type->is_site)
      return MDG_BAD(&line, "type %.80s is for virtual sites, and no line constructs this atom", type->name);
    if (atom->mass <= 0) return MDG_BAD(&line, "the mass must be positive, as no line makes this atom a virtual site");
  }
  return MDG_OK;
}

mdg_status mdg_gmx_finish_sites(mdg_gmx *gmx, mdg_gmx_molecule *molecule) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_gmx_site **site_of;
  MDG_NEW(&scratch, site_of, molecule->atoms.count, gmx->error);
  if (!molecule->sites.count) return check_masses(gmx, molecule, site_of);
  qsort(molecule->sites.at, (size_t)molecule->sites.count, sizeof *molecule->sites.at, by_kind);
  mdg_gmx_site *const end = molecule->sites.at + molecule->sites.count;
  for (const mdg_gmx_site *entry = molecule->sites.at; entry < end; entry++) {
    if (site_of[entry->site.atom])
      return MDG_BAD_AT(gmx->error, entry->place, "site %d is constructed twice", entry->site.atom + 1);
    site_of[entry->site.atom] = entry;
  }
  MDG_TRY(check_masses(gmx, molecule, site_of));
  mdg_gmx_geometry geometry = {0};
  MDG_TRY(mdg_gmx_list_geometry(gmx, molecule, &geometry));
  for (mdg_gmx_site *entry = molecule->sites.at; entry < end; entry++) {
    MDG_TRY(check_parents(gmx, molecule, entry, site_of));
    if (entry->is_derived) MDG_TRY(mdg_gmx_derive_site(gmx, molecule, &geometry, entry));
  }
  return mdg_gmx_remove_constant_terms(gmx, molecule, &geometry, site_of);
}

static void add_sites(const mdg_gmx_molecule *molecule, int32_t offset, const mdg_system *system) {
  mdg_topology *topology = system->topology;
  for (int64_t n = 0; n < molecule->sites.count; n++) {
    mdg_virtual_site site = molecule->sites.at[n].site;
    site.atom += offset;
    site.first_parent += topology->site_parent_count;
    topology->site[topology->site_count++] = site;
    system->mobile[site.atom] = false;
    system->state->velocity[site.atom] = mdg_vec(0, 0, 0);
  }
  for (int64_t n = 0; n < molecule->site_parents.count; n++) {
    const mdg_site_parent parent = molecule->site_parents.at[n];
    topology->site_parent[topology->site_parent_count++] = (mdg_site_parent){parent.atom + offset, parent.weight};
  }
}

mdg_status mdg_gmx_make_sites(mdg_gmx *gmx, const mdg_system *system) {
  const mdg_gmx_block *const end = gmx->blocks.at + gmx->blocks.count;
  mdg_topology *topology = system->topology;
  int64_t sites = 0, parents = 0;
  for (const mdg_gmx_block *block = gmx->blocks.at; block < end; block++) {
    sites += block->count * gmx->molecules.at[block->molecule].sites.count;
    parents += block->count * gmx->molecules.at[block->molecule].site_parents.count;
  }
  if (!sites) return MDG_OK;
  MDG_NEW(&gmx->result->arena, topology->site, sites, gmx->error);
  MDG_NEW(&gmx->result->arena, topology->site_parent, parents, gmx->error);
  int32_t offset = 0;
  for (const mdg_gmx_block *block = gmx->blocks.at; block < end; block++) {
    const mdg_gmx_molecule *molecule = &gmx->molecules.at[block->molecule];
    for (int64_t n = 0; n < block->count; n++, offset += (int32_t)molecule->atoms.count)
      add_sites(molecule, offset, system);
  }
  mdg_place_sites(system);
  for (const mdg_virtual_site *site = topology->site; site < topology->site + sites; site++)
    if (!isfinite(mdg_norm(system->state->position[site->atom])))
      return MDG_FAIL(gmx->error, MDG_ERROR_INPUT,
                      "%s: virtual site %d has no position, since the atoms that construct it coincide or are in line",
                      gmx->input->files.conf ? gmx->input->files.conf : gmx->input->path, site->atom + 1);
  return MDG_OK;
}
