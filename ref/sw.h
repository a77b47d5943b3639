/* The Stillinger-Weber potential. */
#ifndef MDG_REF_SW_H
#define MDG_REF_SW_H

#include "ref/tally.h"

/* Adds the terms that the atoms from `begin` up to `end` own to one thread's tally. */
mdg_status mdg_ref_sw(const mdg_ref_frame *frame, int64_t begin, int64_t end, mdg_ref_tally *tally, mdg_error *error);

/* The arithmetic of one evaluation, counting a root, a division or an exponential as one operation. */
double mdg_ref_sw_flops(const mdg_ref_frame *frame);

#endif
