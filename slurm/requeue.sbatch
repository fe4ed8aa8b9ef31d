#!/bin/bash
# Runs a faro command that may outlast the time limit. On Slurm's warning, faro saves its work and the job goes back
# into the queue, until it is done. The checkpoint is faro-checkpoint-JOB, unless the command has a --checkpoint.
#
#   FARO=build/faro sbatch -N 8 --time=4:00:00 slurm/requeue.sbatch sort in/ -o out/
#
#SBATCH --job-name=faro
#SBATCH --requeue
#SBATCH --open-mode=append

# ---- Your site: what to ask for, modules, and a scratch directory on each node's own disk ----
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --signal=B:USR1@300
##SBATCH --account=my-project
# module load openmpi
# export TMPDIR=/local/scratch
launcher=${FARO_LAUNCHER:-srun} # or mpirun
most_restarts=100
# ----------------------------------------------------------------------------------------------

ranks=${SLURM_NTASKS:-${SLURM_JOB_NUM_NODES:?submit this script with sbatch}}
# One task of an array has the array's own number, and that would requeue them all.
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
command=("${FARO:-faro}" "${1:?name a faro command}" --checkpoint "faro-checkpoint-$job" "${@:2}")

# In Slurm 22.05 the default barrier does not wait for other nodes, so a slow rank can crash in MPI_Init.
export SLURM_PMIX_FENCE=${SLURM_PMIX_FENCE:-ring}
if [[ $(mpirun --version 2>&1) == *HYDRA* ]]; then
  pmi=${FARO_PMI:-pmi2} mpirun_options=(-ppn 1)
else
  pmi=${FARO_PMI:-pmix} mpirun_options=(--map-by node --bind-to none)
fi

# Only this shell gets the warning, and it runs a trap at once only while it is in `wait`. Both launchers pass USR1 on.
warned=0
trap 'warned=1 interrupted=1; kill -USR1 $!' USR1
case $launcher in
  srun) srun --mpi="$pmi" --ntasks="$ranks" --cpu-bind=none --kill-on-bad-exit=0 --wait=60 "${command[@]}" & ;;
  mpirun) mpirun -n "$ranks" "${mpirun_options[@]}" "${command[@]}" & ;;
  *) echo "FARO_LAUNCHER is '$launcher', and must be srun or mpirun" >&2 && exit 2 ;;
esac
while
  interrupted=0
  wait $!
  status=$?
  ((interrupted))
do :; done

# 75 says that faro has saved its work. The warning may also end a launcher that is starting, or a command of
# `faro stream`, and if a failure was real, the next run meets it again.
((status == 75 || (warned && status != 0))) || exit "$status"
if ((${SLURM_RESTART_COUNT:-0} < most_restarts)); then
  echo "faro ended with status $status, and job $job goes back into the queue." >&2
  # Slurm ends this script as it requeues the job.
  scontrol requeue "$job" && sleep 120
else
  echo "Not done after $most_restarts restarts. To go on, submit it again with the same --checkpoint." >&2
fi
exit 75
