package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/internal/version"
)

func init() { register(newVersion) }

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		GroupID: groupExperiments,
		Short:   "Tell the commit and the backend of this binary",
		Example: `  nrm version
  nrm version --json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			info := version.Get()
			return emit(cmd, info, func(w io.Writer) {
				commit, kernels := info.Commit, ", with SIMD"
				if commit == version.Unknown {
					commit += " (`make build` and `make install` record it)"
				}
				if !info.SIMD {
					kernels = ", without SIMD: training is several times slower"
				}
				field(w, "Version", info.Version)
				field(w, "Commit", commit)
				field(w, "Backend", info.Backend+kernels)
				field(w, "Built", info.Go+" for "+info.Platform)
			})
		},
	}
}
