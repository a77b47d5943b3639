/* Each option, in the order that --help shows them: its name in the code, then the members of option_entry in
 * options.c. Whoever includes this defines OPTION. */
OPTION(QUICK, "quick", "", FLAG, INTO(quick), "the small sizes (the default)")
OPTION(FULL, "full", "", FLAG, INTO(full), "every size, and scaling; in a self-test, every gate")
OPTION(STEPS, "steps", "N", COUNT, INTO(steps), "steps to take (default: the script's runs, or nsteps)",
       .most = MDG_LARGEST_COUNT)
OPTION(EVERY, "every", "N", COUNT, INTO(every), "steps between lines of the log", "100", 1, MDG_LARGEST_COUNT)
OPTION(FINAL_STATE, "final-state", "", FLAG, INTO(final_state),
       "with --json, also the last box, positions, velocities and forces")
OPTION(PER_ATOM, "per-atom", "", FLAG, INTO(per_atom), "also each atom's energy and virial")
OPTION(FORCES, "forces", "FILE", WORD, INTO(engine.forces), "a LAMMPS dump, a GROMACS .trr, or plain columns")
OPTION(SHRINK, "shrink", "", FLAG, INTO(request.shrink), "cut a failure down to a few atoms, and write their input")
OPTION(SHRINK_FOLDER, "shrink-out", "DIR", WORD, INTO(request.shrink_folder), "where --shrink writes",
       MDG_DEFAULT_SHRINK_FOLDER)
OPTION(LMP, "lmp", "PATH", WORD, INTO(engine.lmp), "the LAMMPS program (default: from PATH)")
OPTION(GMX, "gmx", "PATH", WORD, INTO(request.gmx), "the GROMACS program, which also reads a .tpr (default: from PATH)")
OPTION(GATE, "gate", "NAME", WORDS, INTO(request.gates), "only this gate; may be repeated")
OPTION(ENERGY_STEPS, "energy-steps", "N", COUNT, INTO(request.energy_steps),
       "steps that `energy` fits its drift to (default: a few seconds' worth)", NULL, MDG_ENERGY_STEPS_RANGE)
OPTION(SELF_TEST, "self-test", "", FLAG, INTO(self_test), "seed faults, and say which gates catch each")
OPTION(SEEDS, "seeds", "N|A-B", WORD, INTO(seeds), "with --self-test: count false alarms over these seeds")
OPTION(SENSITIVITY, "sensitivity", "", FLAG, INTO(sensitivity), "find the least force error that is caught")
OPTION(OUT_FILE, "out", "FILE", WORD, INTO(request.out_file), "save the record")
OPTION(OUT_FOLDER, "out", "DIR", WORD, INTO(request.out_folder), "the report's folder", "mdgauge-report")
OPTION(LABEL, "label", "TEXT", WORD, INTO(request.label), "a name for the run, which its record keeps")
OPTION(IMAGE, "image", "pdf|png", WORDS, INTO(images), "also draw the figures as this; may be repeated")
OPTION(ONE_COLUMN, "one-column", "", FLAG, INTO(one_column), "also draw the figures 3.3 inches wide")
OPTION(CASE, "case", "CASE[-ATOMS]", WORDS, INTO(panels),
       "the figures' next panel (default: the six largest); may be repeated")
OPTION(SELECT, "select", "BACKEND", WORDS, INTO(selected),
       "draw only this back end, such as gpu/mixed, or this label's run; may be repeated")
OPTION(RENAME, "rename", "OLD=NEW", WORDS, INTO(renames),
       "another name for a back end, case or label in the figures; may be repeated")
OPTION(ALL_RECORDS, "all-records", "", FLAG, INTO(all_records), "show in full even the records that newer ones repeat")
OPTION(TIME_LIMIT, "time-limit", "SECONDS", NUMBER, INTO(request.time_limit),
       "time to spend timing each case, back end and precision", TEXT_OF(MDG_DEFAULT_TIME_LIMIT), MDG_TIME_LIMIT_RANGE)
OPTION(SCALING, "scaling", "", FLAG, INTO(request.scaling), "also time the CPU's step on 1, 2, 4, ... threads")
OPTION(TUNE, "tune", "", FLAG, INTO(request.tune), "find the fastest variants, and check and time those")
OPTION(PROCESSES, "processes", "N", COUNT, INTO(request.processes),
       "take each repetition from a fresh process (default: 1; 5 to compare)", NULL, MDG_PROCESSES_RANGE)
OPTION(AGAINST, "against", "RECORD", WORD, INTO(request.against), "compare with this record")
OPTION(BISECT, "bisect", "", FLAG, INTO(request.bisect), "with --against, exit with 0, 1 or 125 for `git bisect run`")
OPTION(THRESHOLD, "threshold", "PERCENT", NUMBER, INTO(request.threshold), "the least slowdown that counts",
       TEXT_OF(MDG_DEFAULT_THRESHOLD_PERCENT), MDG_THRESHOLD_RANGE)
OPTION(MARKDOWN, "markdown", "", FLAG, INTO(markdown), "print the result as Markdown")
OPTION(CDASH, "cdash", "", FLAG, INTO(cdash), "also print timings and errors as CTest measurements")
OPTION(RESULTS, "results", "DIR", WORD, INTO(night.results), "where each machine has its folder", MDG_DEFAULT_RESULTS)
OPTION(MACHINE, "machine", "NAME", WORD, INTO(night.machine), "this machine's folder (default: the device's name)")
OPTION(RECENT, "recent", "N", COUNT, INTO(night.recent), "the most nights that make up a row's baseline", "5", 1, 1000)
OPTION(ACCEPT, "accept", "", FLAG, INTO(night.accept),
       "accept the latest night; with cases, --quick or --full, a new one")
OPTION(SHARD, "shard", "I/N", WORD, INTO(request.shard), "only the I-th of N parts of the run, counted from 1")
OPTION(SLURM, "slurm", "", FLAG, INTO(night.slurm), "run the shards as a Slurm job array, and merge them")
OPTION(SHARDS, "shards", "N", COUNT, INTO(night.shards), "with --slurm, the size of the array (default: 4)", NULL, 1,
       1000)
OPTION(SBATCH, "sbatch", "KEY=VALUE", ASSIGNMENT, INTO(night.sbatch),
       "with --slurm, gives sbatch --KEY=VALUE; may be repeated")
OPTION(ATOMS, "atoms", "N", COUNT, INTO(atoms), "the size of the case nearest to N atoms", NULL, MDG_ATOMS_RANGE)
OPTION(ATOMS_LIST, "atoms", "N[,N...]", COUNTS, INTO(request.sizes), "the sizes of each case nearest to these", NULL,
       MDG_ATOMS_RANGE)
OPTION(REPLICATE, "replicate", "N", COUNT, INTO(request.replicate), "N x N x N copies of the case", NULL,
       MDG_ATOMS_RANGE)
OPTION(VAR, "var", "NAME VALUE", TWO_WORDS, INTO(request.variables),
       "a script variable, as LAMMPS's -var; may be repeated")
OPTION(CONF, "conf", "FILE", WORD, INTO(request.conf),
       "an .mdp's .gro, .g96 or .pdb (default: STEM.gro, then conf.gro)")
OPTION(TOP, "top", "FILE", WORD, INTO(request.top), "an .mdp's topology (default: STEM.top, then topol.top)")
OPTION(RESTRAINTS, "restraints", "FILE", WORD, INTO(request.restraints),
       "the points of position restraints, as grompp's -r (default: the coordinates)")
OPTION(INDEX, "index", "FILE", WORD, INTO(request.index), "an .ndx file with the groups that an .mdp names")
OPTION(MDP, "mdp", "KEY=VALUE", ASSIGNMENT, INTO(request.overrides), "replaces a line of an .mdp; may be repeated")
OPTION(BACKEND, "backend", "ref|gpu|lammps|PATH.so", WORDS, INTO(request.backends),
       "a back end, plug-in or .py kernel; check, bench, suite and nightly take several")
OPTION(LIBLAMMPS, "liblammps", "PATH", WORD, INTO(request.liblammps),
       "the library of --backend lammps (default: the loader's choice)")
OPTION(REST, "rest", "ref|gpu", WORD, INTO(request.rest), "does the stages that a plug-in lacks (default: ref)")
OPTION(PLUGIN_TIMEOUT, "plugin-timeout", "SECONDS", NUMBER, INTO(request.plugin_timeout),
       "the longest that a plug-in may take over one gate or timing", TEXT_OF(MDG_DEFAULT_PLUGIN_TIMEOUT),
       MDG_PLUGIN_TIMEOUT_RANGE)
OPTION(PRECISION, "precision", "mixed|double", WORD, INTO(request.precision), "the precision")
OPTION(SET, "set", "KEY=VALUE", ASSIGNMENT, INTO(request.variants),
       "a kernel variant from `mdgauge list`; may be repeated")
OPTION(GPU_SPLIT, "gpu-split", "FRACTION|auto", WORD, INTO(request.gpu_split),
       "the GPU's share of the atoms; the CPU takes the others at the same time")
OPTION(THREADS, "threads", "N", COUNT, INTO(request.threads), "CPU threads (default: all that OpenMP offers)", NULL,
       MDG_THREADS_RANGE)
OPTION(JOBS, "jobs", "N", COUNT, INTO(request.jobs),
       "cases to check at a time; timings run alone (default: 1; in a suite, 1 per 4 threads)", NULL, MDG_JOBS_RANGE)
OPTION(DEVICE, "device", "N", COUNT, INTO(request.device), "the GPU's number", "0", MDG_DEVICE_RANGE)
OPTION(SEED, "seed", "N", COUNT, INTO(request.seed), "the seed of mdgauge's own random choices",
       TEXT_OF(MDG_DEFAULT_SEED), MDG_SEED_RANGE)
OPTION(REQUIRE_GPU, "require-gpu", "", FLAG, INTO(request.require_gpu), "exit with 3 if there is no GPU")
OPTION(JSON, "json", "", FLAG, INTO(json), "print the result as JSON")
OPTION(HELP, "help", "", FLAG, INTO(help), "print this text")
