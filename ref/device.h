/* The CPU that the reference runs on. */
#ifndef MDG_REF_DEVICE_H
#define MDG_REF_DEVICE_H

#include "mdgauge/backend.h"

int mdg_ref_threads(const mdg_options *options);
mdg_status mdg_ref_describe_device(const mdg_options *options, mdg_device *device, mdg_error *error);
mdg_status mdg_ref_measure_ceilings(const mdg_options *options, mdg_ceilings *ceilings, mdg_error *error);

#endif
