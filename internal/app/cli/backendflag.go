package cli

import (
	"github.com/spf13/cobra"

	"github.com/nrm/nrm/neural"
)

// bindBackend adds --backend to a command that runs networks.
func bindBackend(cmd *cobra.Command) {
	name := cmd.Flags().String("backend", neural.CPU, "`WHERE` networks run: cpu, cuda, or xla in a binary built for it")
	completeFrom(cmd, "backend", neural.Backends)
	cmd.PreRunE = func(*cobra.Command, []string) error { return neural.UseBackend(*name) }
}
