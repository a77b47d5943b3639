/* SETTLE, for the topology's rigid three-site molecules. */
#pragma once

#include "gpu/step/move.cuh"

/* Sets gpu->molecular->settle, or leaves it NULL in a system without such molecules. */
mdg_status mdg_gpu_settle_prepare(mdg_gpu *gpu, mdg_error *error);

/* Does nothing without such molecules, or while control->halted is set. May set control->twisted. */
void mdg_gpu_launch_settle(const mdg_gpu *gpu, const mdg_gpu_move *move);

void mdg_gpu_describe_settle(const mdg_gpu *gpu, mdg_kernel *kernel);
