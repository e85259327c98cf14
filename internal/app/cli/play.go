package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/replays/player"
	"github.com/nrm/nrm/tasks"
)

func init() { register(newPlay) }

type playFlags struct {
	task   taskFlags
	world  worldFlag
	reward automaton.Reward
	end    automaton.End
	seed   uint64
	size   sizeFlag
}

func newPlay() *cobra.Command {
	f := playFlags{size: windowSize}
	cmd := &cobra.Command{
		Use:     "play TASK...",
		GroupID: groupTasks,
		Short:   "Walk a world with the arrow keys, to try a task",
		Long: `Play opens a window in which you are the agent. It shows the symbol that each
move reads, the automaton's state and the reward. Backspace takes a move back,
N takes a new layout and the next task, and H lists the other keys.`,
		Example: `  nrm play figure13
  nrm play 'F(gem & X door)' --world paper`,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := f.player(cmd, args)
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return showWindow(ctx, cmd, p, f.size, "Without a window, `nrm check TASK STEP...` tries a task on a list of symbols.")
		},
	}
	f.task.bind(cmd)
	f.world.bind(cmd, "the grid `WORLD` to walk: a name or a file (default: the task's own, or "+envs.DefaultWorld+")")
	f.size.bind(cmd, "the window's first size")
	bindEpisodeReward(cmd, &f.reward)
	bindEnd(cmd, &f.end)
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "the seed of the first layout")
	return cmd
}

func (f *playFlags) player(cmd *cobra.Command, args []string) (*player.Player, error) {
	all, err := f.task.read(args)
	if err != nil {
		return nil, err
	}
	name, err := f.world.orHome(all)
	if err != nil {
		return nil, err
	}
	world, err := f.world.grid(name)
	if err != nil {
		return nil, err
	}
	symbols, err := tasks.Alphabet(f.task.symbols, world.Symbols(), all...)
	if err != nil {
		return nil, err
	}
	machines, shown := make([]*automaton.Machine, len(all)), make([]replays.Task, len(all))
	for i, task := range all {
		if machines[i], err = task.WithEnd(f.end).Machine(symbols, f.reward); err != nil {
			return nil, err
		}
		shown[i] = replays.NewTask(task.Name, task.String(), machines[i], task.StateNames(symbols))
		for _, note := range run.Notes(task, machines[i]) {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
	}
	game, err := envs.NewGame(world, machines, envs.Pixels)
	if err != nil {
		return nil, err
	}
	return player.Walk(replays.NewSetting("", shown, game), game, f.seed), nil
}
