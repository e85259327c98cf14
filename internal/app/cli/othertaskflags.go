package cli

import (
	"github.com/spf13/cobra"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/tasks"
)

// otherTaskFlags holds the flags of the commands that can play a run on other tasks than its own.
type otherTaskFlags struct {
	taskFlags
	run.OtherTasks
	// args are the command's arguments after the run.
	args []string
}

const otherTasksHelp = `A run that was trained with --sample plays any tasks over its world's atoms, or
those of any sampler, with no further training.`

func (f *otherTaskFlags) bind(cmd *cobra.Command) {
	f.bindSyntax(cmd)
	bindEnd(cmd, &f.End)
	cmd.Flags().StringVar(&f.Sample, "sample", "", "play tasks from a `SAMPLER`: "+sampleHelp())
	completeFrom(cmd, "sample", tasks.Samplers())
}

func (f *otherTaskFlags) given() bool {
	return len(f.args)+len(f.files) > 0 || f.Sample != "" || f.End != ""
}

// open reads the run in a folder, with the tasks that were asked for.
func (f *otherTaskFlags) open(dir string, seed uint64) (*run.Run, error) {
	r, err := run.Open(dir)
	if f.Seed = seed; err == nil && len(f.args)+len(f.files) > 0 {
		f.Tasks, err = f.read(f.args)
	}
	if err != nil {
		return nil, err
	}
	return r.With(f.OtherTasks)
}
