#include "harness/report/figures.h"

const mdg_figure mdg_figures[MDG_FIGURE_COUNT] = {
    {"plugin", MDG_SPEEDUPS, "Plug-in against the built-in kernels",
     "The built-in back end's median time over the plug-in's, in each stage that the plug-in does itself. Under 1, the "
     "plug-in is slower than the built-in kernel.",
     "bars", .compose = mdg_compose_plugins, .fits_phones = true},
    {"summary", MDG_SPEEDUPS, "Speedup of each algorithm",
     "The median time of the OpenMP reference over that of the back end, on the largest system on which both were "
     "timed. The reference is plain C in double precision, and is not a tuned engine. Error bars set the quartiles of "
     "one against the opposite quartiles of the other.",
     "bars", .compose = mdg_compose_summary, .names_devices = true, .fits_phones = true},
    {"engine_speedup", MDG_SPEEDUPS, "Speedup over the engine",
     "The engine's median time for a whole step over the back end's. The two took turns on the same machine.", "bars",
     .compose = mdg_compose_engines, .names_devices = true, .fits_phones = true},
    {"ranking", MDG_SPEEDUPS, "Ranking",
     "Back ends that were timed by turns: the time of each over that of the fastest in the same stage, round by round. "
     "Error bars are 99% intervals, and one that crosses the line at 1 is a tie with the fastest.",
     .gather = mdg_gather_ranking},

    {"ns_per_day", MDG_PERFORMANCE, "Simulated time per day",
     "From the median time of a whole step, at the time step that is given above each panel. Error bars span the "
     "quartiles, and are mostly smaller than the symbols.",
     "loglog", mdg_gather_by_size, .rate = MDG_NS_PER_DAY, .fits_phones = true},
    {"stages", MDG_PERFORMANCE, "The step by stages",
     "Each stage is timed alone, and is drawn as a share of the whole step, whose time is at the right. Stages that "
     "overlap on a GPU add up to more than 100%. Launches and waits are in no stage.",
     .compose = mdg_compose_stages, .names_devices = true, .fits_phones = true},
    {"roofline", MDG_PERFORMANCE, "Roofline",
     "Each kernel on the largest system that has it. FLOPs and bytes are the least that its algorithm needs, and the "
     "roof is the peak bandwidth and peak FLOP/s that were measured in the same run. A kernel whose data stay in a "
     "cache can lie above the roof.",
     .compose = mdg_compose_roofline, .names_devices = true, .fits_phones = true},
    {"throughput", MDG_PERFORMANCE, "Throughput",
     "Atoms over the median time of a whole step. Error bars span the quartiles.", "loglog", mdg_gather_by_size},
    {"speedup", MDG_PERFORMANCE, "Speedup against size",
     "The reference's median time for a whole step over the back end's, at the sizes where both were timed.", "loglog",
     mdg_gather_by_size, .rate = MDG_SPEEDUP},
    {"force_throughput", MDG_PERFORMANCE, "Throughput of the forces",
     "Atoms over the median time of the force kernels alone; for molecules, of the nonbonded kernels.", "loglog",
     mdg_gather_by_size, .of_forces = true},
    {"force_speedup", MDG_PERFORMANCE, "Speedup of the forces",
     "The reference's median time for those kernels over the back end's.", "loglog", mdg_gather_by_size,
     .rate = MDG_SPEEDUP, .of_forces = true},
    {"scaling", MDG_PERFORMANCE, "Scaling with threads",
     "The time of a step on one OpenMP thread over that on several. The grey line is perfect scaling.",
     .gather = mdg_gather_scaling},
    {"kernels", MDG_PERFORMANCE, "Time per kernel",
     "Medians at the largest size timed. A kernel that runs only when the list is rebuilt is spread over the steps "
     "between builds. Error bars span the quartiles.",
     "rows", mdg_gather_kernels},
    {"ceiling", MDG_PERFORMANCE, "Share of peak",
     "Each kernel's share of the peak bandwidth or of the peak FLOP/s that were measured in the same run, whichever is "
     "larger. Data that stay in a cache can pass the bandwidth of memory.",
     "rows", mdg_gather_share_of_peak},

    {"energy", MDG_ACCURACY, "Energy against time",
     "The change of the total energy per atom, with that of any thermostat and barostat."},
    {"force_error", MDG_ACCURACY, "Force error",
     "The share of atoms whose force error, over the RMS force, is at least a given size. A symbol marks the worst "
     "atom. Errors of exactly zero are not drawn."},
    {"constraint_deviation", MDG_ACCURACY, "Constraint deviation against time",
     "The RMS and the worst relative deviation of the constrained lengths, in a run without coupling."},
    {"force_cost", MDG_ACCURACY, "Force error against cost",
     "The RMS force error against the time of a whole step, for each precision and variant.", "loglog",
     mdg_gather_force_cost},
    {"drift_cost", MDG_ACCURACY, "Energy drift against cost",
     "An upper bound on the drift, which is the size of the fitted slope plus its interval, against the time that a "
     "unit of simulated time takes.",
     "loglog", mdg_gather_drift_cost},
    {"time_step", MDG_ACCURACY, "Energy error against time step",
     "The RMS change of the total energy over one span of time, at the case's time step and at half of it. A "
     "second-order method has a slope of -2.",
     "loglog"},
    {"constraint_cost", MDG_ACCURACY, "Constraint error against cost",
     "The RMS distance of the bonds from the exact solution after one step of LINCS, over their lengths. Each curve is "
     "a number of iterations; its points are the orders 2, 4 and 8.",
     "loglog"},

    {"history", MDG_HISTORY, "By date",
     "Each record's median time. The line is the level between change points, and a dashed upright marks the first "
     "record after a change. Series that changed come first.",
     .compose = mdg_compose_history}};
