#include "harness/oracle/parts.h"

#include "harness/model/potential.h"

enum {
  TWO_BODY = 1u << MDG_TERM_TWO_BODY,
  THREE_BODY = 1u << MDG_TERM_THREE_BODY,
  EMBEDDING = 1u << MDG_TERM_EMBEDDING,
  EAM_PAIR = 1u << MDG_TERM_EAM_PAIR,
  REPULSIVE = 1u << MDG_TERM_REPULSIVE,
  BOND_ORDER = 1u << MDG_TERM_BOND_ORDER,
  LJ = 1u << MDG_TERM_LJ | 1u << MDG_TERM_LJ_MESH,
  COULOMB = 1u << MDG_TERM_COULOMB | 1u << MDG_TERM_COULOMB_MESH,
  BONDED = 1u << MDG_TERM_BOND | 1u << MDG_TERM_ANGLE | 1u << MDG_TERM_PROPER | 1u << MDG_TERM_IMPROPER |
           1u << MDG_TERM_CMAP | 1u << MDG_TERM_LJ_14 | 1u << MDG_TERM_COULOMB_14 | 1u << MDG_TERM_RESTRAINT |
           1u << MDG_TERM_POSITION_RESTRAINT
};

const mdg_part_kind mdg_parts[MDG_PART_COUNT] = {
    [MDG_PART_FORCES] = {"forces", "forces", true},
    [MDG_PART_TORQUES] = {"torques", "torques", true},
    [MDG_PART_TWO_BODY] = {"two_body", "two-body forces", true, TWO_BODY, THREE_BODY},
    [MDG_PART_THREE_BODY] = {"three_body", "three-body forces", true, THREE_BODY, TWO_BODY},
    [MDG_PART_LJ] = {"lj", "Lennard-Jones forces", false, LJ, COULOMB},
    [MDG_PART_COULOMB] = {"coulomb", "Coulomb forces", false, COULOMB, LJ},
    [MDG_PART_BONDED] = {"bonded", "bonded forces", false, BONDED, LJ},
    [MDG_PART_EMBEDDING] = {"embedding", "embedding forces", true, EMBEDDING, EAM_PAIR},
    [MDG_PART_EAM_PAIR] = {"eam_pair", "EAM pair forces", true, EAM_PAIR, EMBEDDING},
    [MDG_PART_REPULSIVE] = {"repulsive", "repulsive forces", true, REPULSIVE, BOND_ORDER},
    [MDG_PART_BOND_ORDER] = {"bond_order", "bond-order forces", true, BOND_ORDER, REPULSIVE},
};

bool mdg_has_part(const mdg_system *system, mdg_part part) {
  if (part == MDG_PART_FORCES) return true;
  if (part == MDG_PART_TORQUES) return system->state->orientation;
  mdg_system whole = *system;
  whole.omitted_terms = 0;
  return mdg_system_terms(system) & mdg_parts[part].terms && mdg_system_terms(&whole) & mdg_parts[part].beside;
}

mdg_system mdg_isolate_part(const mdg_system *system, mdg_part part) {
  mdg_system alone = *system;
  if (mdg_parts[part].terms) alone.omitted_terms |= ~mdg_parts[part].terms;
  return alone;
}
