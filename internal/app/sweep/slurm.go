package sweep

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/nrm/nrm/internal/app/run"
)

// MaxSlurmShards is the highest index of a job array under Slurm's default MaxArraySize of 1001.
const MaxSlurmShards = 1000

// SlurmScript returns a job array that trains a sweep, which has its folder, in a number of shards,
// each on a number of cores, by running program from the folder workdir.
func (s *Sweep) SlurmScript(program, workdir string, shards, cores int) string {
	return fmt.Sprintf(`#!/bin/sh
#SBATCH --job-name=nrm-%[1]s
#SBATCH --array=1-%[2]d
#SBATCH --cpus-per-task=%[3]d
#SBATCH --output=slurm-%%A-%%a.out
#SBATCH --open-mode=append
#SBATCH --requeue

# Each task trains one shard, and saves its runs when Slurm stops it. Submit the
# script again to finish what is left. Give sbatch your --partition and --time.
cd %[4]s || exit
exec %[5]s --jobs "${SLURM_CPUS_PER_TASK:-%[3]d}" --shard "$SLURM_ARRAY_TASK_ID/%[2]d"
`, run.Slug(Stem(s.File)), shards, cores, shellescape.Quote(workdir), shellescape.QuoteCommand([]string{program, "sweep", s.File, "--out", s.Dir}))
}
