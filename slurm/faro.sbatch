#!/bin/bash
# Runs any faro command on the nodes of a job, which fails if faro does. By default each node has one rank.
#
#   FARO=build/faro sbatch -N 8 slurm/faro.sbatch sort in/ -o out/
#
#SBATCH --job-name=faro

# ---- Your site: what to ask for, modules, and a scratch directory on each node's own disk ----
#SBATCH --exclusive
#SBATCH --mem=0
##SBATCH --account=my-project
# module load openmpi
# export TMPDIR=/local/scratch
launcher=${FARO_LAUNCHER:-srun} # or mpirun
# ----------------------------------------------------------------------------------------------

ranks=${SLURM_NTASKS:-${SLURM_JOB_NUM_NODES:?submit this script with sbatch}}
# A rank has a thread for each core, so it is not bound to one. --wait ends the others if a rank dies.
case $launcher in
  srun) exec srun --mpi=pmix --ntasks="$ranks" --cpu-bind=none --kill-on-bad-exit=0 --wait=60 "${FARO:-faro}" "$@" ;;
  mpirun) exec mpirun -n "$ranks" --map-by node --bind-to none "${FARO:-faro}" "$@" ;;
esac
echo "FARO_LAUNCHER is '$launcher', and must be srun or mpirun" >&2
exit 2
