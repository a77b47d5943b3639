/* The field's names for what records call by short names of their own. */
#ifndef MDG_HARNESS_REPORT_WORDS_H
#define MDG_HARNESS_REPORT_WORDS_H

#include "harness/records/record.h"

/* Marks a number that rests on a noisy timing. */
#define MDG_NOISY_MARK "*"

/* "PME" for mesh, and "nonbonded + PME" for nonbonded+mesh. A name that is not known stays. */
void mdg_stage_label(const char *stage, char label[MDG_NAME_SIZE]);
/* "SETTLE" for the kernel rigid of the stage settle. A plug-in's own kernel keeps its name. */
const char *mdg_kernel_label(const char *stage, const char *kernel);
/* The potential that a built-in kernel of the stage `forces` computes; NULL for any other kernel. */
const char *mdg_potential_of_kernel(const char *kernel);

/* The place, from 0, of a stage's or a potential's label in lists of algorithms. */
int32_t mdg_algorithm_place(const char *label);

/* Without trade marks, clock and the words that any processor's name has. */
void mdg_short_device_name(const char *name, char brief[MDG_NAME_SIZE]);
/* "81,000 atoms"; empty for a name that has no size. */
void mdg_size_label(const mdg_name_parts *name, char label[MDG_NAME_SIZE]);
/* "water-pme, 81,000 atoms" */
void mdg_system_label(const mdg_name_parts *name, char label[MDG_NAME_SIZE]);

/* Two digits, or more to reach the decimal point, and the sign of multiplication: "1.7×". */
void mdg_format_speedup(double speedup, char text[MDG_NAME_SIZE]);

#endif
