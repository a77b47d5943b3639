/* Keeping the list and the frame fit for the positions, and taking steps without the host. */
#pragma once

#include "gpu/handle.cuh"

/* Makes a new frame for this box and these positions, and puts the atoms in it. The list is then stale. */
mdg_status mdg_gpu_reframe(mdg_gpu *gpu, const mdg_box *box, const mdg_vec3 *position, mdg_error *error);

/* Has the list rebuilt before its next use. */
mdg_status mdg_gpu_expire_list(mdg_gpu *gpu, mdg_error *error);

/* Waits for the device and reads its control block. If the steps have halted, mends the cause or reports it. */
mdg_status mdg_gpu_catch_up(mdg_gpu *gpu, mdg_error *error);

mdg_status mdg_gpu_update_list(mdg_gpu *gpu, mdg_error *error);
mdg_status mdg_gpu_clear_forces(mdg_gpu *gpu, mdg_error *error);
/* Adds every term to forces and tallies that were cleared, and waits. */
mdg_status mdg_gpu_add_forces(mdg_gpu *gpu, const mdg_gpu_tallies *tallies, mdg_error *error);
/* An evaluation on an up-to-date list. mdg_gpu_tally_end fetches what it tallied. */
mdg_status mdg_gpu_evaluate(mdg_gpu *gpu, const mdg_outputs *outputs, mdg_gpu_tallies *tallies, mdg_error *error);
mdg_status mdg_gpu_run(mdg_gpu *gpu, int64_t steps, mdg_error *error);
void mdg_gpu_drop_graphs(mdg_gpu *gpu);

/* A graph of whatever `launch` puts on the handle's stream. */
mdg_status mdg_gpu_capture(const mdg_gpu *gpu, void (*launch)(const mdg_gpu *gpu, uint64_t argument), uint64_t argument,
                           int repeats, cudaGraphExec_t *graph, mdg_error *error);

/* Queues `count` times what `launch` puts on the stream, as graphs that are kept for the next time. */
mdg_status mdg_gpu_queue_repeats(mdg_gpu *gpu, void (*launch)(const mdg_gpu *gpu, uint64_t argument), uint64_t argument,
                                 int64_t count, mdg_error *error);
