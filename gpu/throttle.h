/* Whether a GPU is throttled, from what NVML says of it. */
#ifndef MDG_GPU_THROTTLE_H
#define MDG_GPU_THROTTLE_H

#include <stdbool.h>

/* Bits of NVML's clock event reasons. */
enum {
  MDG_REASON_POWER_CAP = 0x4,
  MDG_REASON_HARDWARE_SLOWDOWN = 0x8,
  MDG_REASON_SOFTWARE_THERMAL = 0x20,
  MDG_REASON_HARDWARE_THERMAL = 0x40,
  MDG_REASON_POWER_BRAKE = 0x80
};

/* A healthy card under load raises its clocks until it meets its power cap, so the cap counts only if it was set below
 * the card's default. Both limits are in milliwatts, or both 0 where unknown. */
static inline bool mdg_gpu_is_throttled(unsigned long long reasons, unsigned power_limit, unsigned default_limit) {
  const unsigned faults =
      MDG_REASON_HARDWARE_SLOWDOWN | MDG_REASON_SOFTWARE_THERMAL | MDG_REASON_HARDWARE_THERMAL | MDG_REASON_POWER_BRAKE;
  return (reasons & faults) || ((reasons & MDG_REASON_POWER_CAP) && power_limit < default_limit);
}

#endif
