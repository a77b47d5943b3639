/* LINCS, for the topology's constraints, at its order and number of iterations. */
#pragma once

#include "gpu/step/move.cuh"

/* Sets gpu->molecular->lincs, or leaves it NULL in a system without such constraints. */
mdg_status mdg_gpu_lincs_prepare(mdg_gpu *gpu, const mdg_options *options, mdg_error *error);

/* Up to three kernels. Does nothing without constraints, or while control->halted is set. May set control->twisted. */
void mdg_gpu_launch_lincs(const mdg_gpu *gpu, const mdg_gpu_move *move);

void mdg_gpu_describe_lincs(const mdg_gpu *gpu, mdg_kernel *kernel);
