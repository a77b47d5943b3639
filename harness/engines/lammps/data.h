/* A data file while it is read: data.c has its header and order, data_rows.c the rows of each section. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_DATA_H
#define MDG_HARNESS_ENGINES_LAMMPS_DATA_H

#include "harness/engines/lammps/reader.h"

typedef enum {
  ATOM_COUNT,
  TYPE_COUNT,
  TYPE_PAIR_COUNT,
  ELLIPSOID_COUNT,
  BOND_COUNT,
  BOND_TYPE_COUNT,
  UNUSED_COUNT,
  COUNT_KINDS
} count_kind;

typedef struct {
  mdg_lmp *lmp;
  mdg_text *text;
  mdg_words row;   /* no words at the end of the file */
  char phrase[64]; /* the row's words after its leading numbers */
  char *comment;   /* of the row */
  int64_t counts[COUNT_KINDS];
  mdg_lmp_cell cell;
  bool triclinic;
  int64_t extra_types, extra_bond_types;
  bool adds; /* to a box that exists, and to the atoms and bonds below */
  int64_t earlier_atoms, earlier_bonds;
  int64_t id_offset, type_offset;
  const char **labels;     /* [type], while a section of labels is read */
  int64_t *type_of_number; /* by the file's atom type labels, both from 1; NULL where it has none */
  bool has_used_types;
  mdg_vec3 shift;
  uint32_t groups;
  bool skip_coefficients;
  int64_t *row_line; /* of this section's row for each atom or type; 0 where it has had none */
  int64_t row_line_capacity;
  int64_t columns; /* of the first row of Atoms */
} data_file;

typedef struct {
  const char *name;
  count_kind rows;
  mdg_status (*read_row)(data_file *data);
  mdg_status (*begin)(data_file *data), (*end)(data_file *data); /* may be NULL */
} section;

/* NULL if there is none with that heading. Atoms is the first in the table. */
const section *mdg_lmp_find_section(const char *heading);

#endif
