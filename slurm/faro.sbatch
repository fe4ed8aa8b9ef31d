#!/bin/bash
# Runs any faro command, or a Python script, on the nodes of a job, which fails if that does. By default each node has
# one rank. If the command has -o and --checkpoint, and a rank or a node dies, it starts again on the nodes left.
#
#   FARO=build/faro sbatch -N 8 slurm/faro.sbatch sort in/ -o out/ --checkpoint saved
#   PYTHON=env/bin/python sbatch -N 8 slurm/faro.sbatch job.py its arguments
#
#SBATCH --job-name=faro
#SBATCH --no-kill

# ---- Your site: what to ask for, modules, and a scratch directory on each node's own disk ----
#SBATCH --exclusive
#SBATCH --mem=0
##SBATCH --account=my-project
# module load openmpi
# export TMPDIR=/local/scratch
launcher=${FARO_LAUNCHER:-srun} # or mpirun
wait_seconds=${FARO_WAIT:-60}   # for the other ranks, once one has ended, and for a node to answer
# ----------------------------------------------------------------------------------------------

command=("${FARO:-faro}" "$@")
[[ $1 != *.py ]] || command=("${PYTHON:-python3}" "$@")
ranks=${SLURM_NTASKS:-${SLURM_JOB_NUM_NODES:?submit this script with sbatch}}
mapfile -t nodes < <(scontrol show hostnames)

# In Slurm 22.05 the default barrier does not wait for other nodes, so a slow rank can crash in MPI_Init.
export SLURM_PMIX_FENCE=${SLURM_PMIX_FENCE:-ring}
# A rank has a thread for each core, so it is not bound to one. Ranks are dealt round the nodes.
if [[ $(mpirun --version 2>&1) == *HYDRA* ]]; then
  pmi=${FARO_PMI:-pmi2} mpirun_options=(-ppn 1 -hosts)
else
  pmi=${FARO_PMI:-pmix} mpirun_options=(--map-by node --bind-to none --oversubscribe --host)
fi
launch() {
  local list
  list=$(IFS=, && echo "${nodes[*]}")
  case $launcher in
    srun) exec srun --mpi="$pmi" --ntasks="$ranks" --nodes=${#nodes[@]} --nodelist="$list" --cpu-bind=none \
      --kill-on-bad-exit=0 --wait="$wait_seconds" "${command[@]}" ;;
    mpirun) exec mpirun -n "$ranks" "${mpirun_options[@]}" "$list" "${command[@]}" ;;
  esac
  echo "FARO_LAUNCHER is '$launcher', and must be srun or mpirun" >&2
  exit 2
}

checkpoint='' output=- previous=''
for argument; do
  [[ $argument != -- ]] || break
  [[ $previous != --checkpoint ]] || checkpoint=$argument
  [[ $argument != --checkpoint=* && "$previous $argument" != "--set checkpoint="* ]] || checkpoint=${argument#*=}
  [[ $previous != -o && $previous != --output ]] || output=$argument
  [[ $argument != --output=* ]] || output=${argument#*=}
  [[ $argument != -o?* ]] || output=${argument#-o}
  previous=$argument
done
# A second run would repeat what the first had sent to a stream.
[[ -n $checkpoint && $output != - && $output != /dev/@(std*|fd/*) && $output != /proc/* && ! -p $output ]] || launch

answering_nodes() {
  for node in "${nodes[@]}"; do
    timeout --kill-after=5 "$wait_seconds" srun --mpi=none --overlap --nodes=1 --ntasks=1 --nodelist="$node" \
      echo "$node" 2>/dev/null &
  done
  wait
}

# docs/formats.md gives the keys of the journal.
saved_tasks() { LC_ALL=C grep -saoE 'task [0-9]+ of [[:print:]]+' -- "$checkpoint/faro.journal" | sort -u | wc -l; }

# The shell runs a trap at once only while it is in `wait`. Both launchers pass USR1 on.
warned=0 saved=-1
trap 'warned=1 interrupted=1; kill -USR1 $running' USR1
while :; do
  launch &
  running=$!
  while
    interrupted=0
    wait $running
    status=$?
    ((interrupted))
  do :; done
  ((status != 0 && status != 75 && !warned)) || exit "$status"

  had_nodes=${#nodes[@]} had_saved=$saved saved=$(saved_tasks)
  mapfile -t nodes < <(answering_nodes | sort -V)
  # faro's own statuses are 1 and 2, but a launcher that has lost a node may give those too.
  ((status > 2 || ${#nodes[@]} < had_nodes)) || exit "$status"
  if ((${#nodes[@]} == 0 || (${#nodes[@]} == had_nodes && saved <= had_saved))); then
    echo "faro ended with status $status, and has made no progress since it last started." >&2
    exit "$status"
  fi
  ranks=$(((ranks * ${#nodes[@]} + had_nodes - 1) / had_nodes))
  echo "faro ended with status $status, and starts again from $saved saved tasks, on ${#nodes[@]} nodes." >&2
done
