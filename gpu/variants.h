/* The kernel variants of the GPU back end. */
#ifndef MDG_GPU_VARIANTS_H
#define MDG_GPU_VARIANTS_H

#include "mdgauge/backend.h"

static const mdg_variant mdg_gpu_variants[] = {
    {"three-body", "moments|triplets",
     "Stillinger-Weber forces of one element from moments of its bonds, or always triplet by triplet"},
    {"lincs", "thread|block|grid", "the smallest team that may solve a coupled group of constraints"},
    {NULL, NULL, NULL}};

#endif
