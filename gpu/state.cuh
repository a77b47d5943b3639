/* Moving per-atom data between the host, in double and by atom, and the device, in its precision and by slot. */
#pragma once

#include "gpu/handle.cuh"

/* Allocates the per-atom arrays, and fills what does not move: kinds, masses and the first order of the slots. */
mdg_status mdg_gpu_state_create(mdg_gpu *gpu, mdg_error *error);

/* Marks the list stale where the new positions call for it. */
mdg_status mdg_gpu_put_positions(mdg_gpu *gpu, const mdg_vec3 *position, mdg_error *error);
mdg_status mdg_gpu_get_positions(mdg_gpu *gpu, mdg_vec3 *position, mdg_error *error);

/* The first three lanes of an array of vec4. */
mdg_status mdg_gpu_put_vectors(mdg_gpu *gpu, const mdg_gpu_buffer *buffer, const mdg_vec3 *vectors, mdg_error *error);
mdg_status mdg_gpu_get_vectors(mdg_gpu *gpu, const mdg_gpu_buffer *buffer, mdg_vec3 *vectors, mdg_error *error);

/* The orientations and angular momenta that `state` has, in a system that has them. */
mdg_status mdg_gpu_put_rotation(mdg_gpu *gpu, const mdg_state *state, mdg_error *error);
mdg_status mdg_gpu_get_rotation(mdg_gpu *gpu, const mdg_state *state, mdg_error *error);
