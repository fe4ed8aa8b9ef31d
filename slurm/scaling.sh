#!/bin/bash
# A scaling study: `faro bench` at each number of ranks, strong and weak, and then DIR/scaling.html.
#
#   FARO=build/faro slurm/scaling.sh DIR [BENCH OPTION]...               on this machine, through mpirun
#   FARO=build/faro sbatch -N 8 slurm/scaling.sh DIR [BENCH OPTION]...   in a Slurm job, through srun
#
# RANKS ("1 2 4 ...", up to the cores), THREADS (1), REPEATS (3), STRONG_SIZE (1G in all) and WEAK_SIZE (256M for each
# rank) may be set in the environment. An empty size leaves that half out. A study that was stopped goes on in DIR.
#
#SBATCH --job-name=faro-scaling

# ---- Your site: what to ask for, modules, and a scratch directory on each node's own disk ----
#SBATCH --exclusive
#SBATCH --mem=0
##SBATCH --account=my-project
# module load openmpi
# export TMPDIR=/local/scratch
launcher=${FARO_LAUNCHER:-${SLURM_JOB_ID:+srun}} # or mpirun
# ----------------------------------------------------------------------------------------------

set -euo pipefail
directory=${1:?give a directory for the results}
shift
faro=${FARO:-faro} threads=${THREADS:-1} repeats=${REPEATS:-3} nodes=${SLURM_JOB_NUM_NODES:-1}
declare -A sizes=([strong]=${STRONG_SIZE-1G} [weak]=${WEAK_SIZE-256M})
declare -A size_options=([strong]=--size [weak]=--size-per-rank)

if [[ -n ${RANKS:-} ]]; then
  read -ra counts <<<"$RANKS"
else
  most=$((nodes * (${SLURM_CPUS_ON_NODE:-$(nproc)} / threads)))
  for ((ranks = 1; ranks < most; ranks *= 2)); do counts+=("$ranks"); done
  counts+=($((most > 0 ? most : 1)))
fi

# In Slurm 22.05 the default barrier does not wait for other nodes, so a slow rank can crash in MPI_Init.
export SLURM_PMIX_FENCE=${SLURM_PMIX_FENCE:-ring}
if [[ $(mpirun --version 2>&1) == *HYDRA* ]]; then
  pmi=${FARO_PMI:-pmi2} mpirun_options=(-ppn 1)
else
  pmi=${FARO_PMI:-pmix} mpirun_options=(--map-by node --oversubscribe --bind-to none)
fi

# Ranks are dealt round the nodes. More of them than cores may be asked for, and the page marks such points.
launch() {
  case ${launcher:-mpirun} in
    srun) srun --mpi="$pmi" --ntasks="$1" --nodes=$(($1 < nodes ? $1 : nodes)) --distribution=cyclic --overcommit \
      --cpu-bind=none --wait=60 "${@:2}" ;;
    mpirun) mpirun -n "$1" "${mpirun_options[@]}" "${@:2}" ;;
    *) echo "FARO_LAUNCHER is '$launcher', and must be srun or mpirun" >&2 && exit 2 ;;
  esac
}

mkdir -p "$directory"
options=$directory/options
[[ -e $options ]] || echo "$*" >"$options"
if [[ $(<"$options") != "$*" ]]; then
  echo "$directory has a study with the options '$(<"$options")': give the same, or another directory" >&2 && exit 2
fi

results=()
# Repeats are the outer loop, so that a slow minute spoils one run of several points, and not every run of one.
for ((repeat = 1; repeat <= repeats; repeat++)); do
  for kind in strong weak; do
    [[ -n ${sizes[$kind]} ]] || continue
    for ranks in "${counts[@]}"; do
      result=$directory/$kind-${sizes[$kind]}-${ranks}x$threads-$repeat.json
      results+=("$result")
      [[ ! -e $result ]] || continue
      echo "$kind scaling, $ranks ranks, run $repeat of $repeats" >&2
      launch "$ranks" "$faro" bench "${size_options[$kind]}" "${sizes[$kind]}" --threads "$threads" \
        --work-dir "$directory" "$@" -o "$result"
    done
  done
done
"$faro" report "${results[@]}" -o "$directory/scaling.html"
echo "$directory/scaling.html"
