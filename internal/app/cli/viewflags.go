package cli

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/replays/picture"
	"github.com/nrm/nrm/replays/player"
	"github.com/nrm/nrm/replays/window"
)

// sizeFlag is the --size flag of the commands that draw.
type sizeFlag struct{ image.Point }

// windowSize leaves room around the window on a laptop's screen.
var windowSize = sizeFlag{image.Point{X: 1120, Y: 700}}

func (f *sizeFlag) bind(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(f, "size", usage)
	completeFrom(cmd, "size", []string{"640x400", "880x550", "1920x1080"})
}

func (f *sizeFlag) String() string { return fmt.Sprintf("%dx%d", f.X, f.Y) }
func (f *sizeFlag) Type() string   { return "WxH" }

func (f *sizeFlag) Set(text string) error {
	width, height, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(text), "×", "x"), "x")
	x, badX := strconv.Atoi(strings.TrimSpace(width))
	y, badY := strconv.Atoi(strings.TrimSpace(height))
	if badX != nil || badY != nil {
		return errors.New("write a width and a height, such as 1280x800")
	}
	f.Point = image.Pt(x, y)
	return picture.CheckSize(f.Point)
}

// showWindow shows a player until its window is closed. Should none open, the error ends with what to do instead.
func showWindow(ctx context.Context, cmd *cobra.Command, p *player.Player, size sizeFlag, instead string) error {
	if err := window.Show(ctx, p, size.Point); err != nil {
		return noWindow(err, instead)
	}
	view := p.View()
	return emit(cmd, struct {
		Episode int `json:"episode"`
		Step    int `json:"step"`
	}{view.Number, view.Step}, func(io.Writer) {})
}

func noWindow(err error, instead string) error {
	if errors.Is(err, window.ErrNoWindow) {
		return fmt.Errorf("%w\n%s", err, instead)
	}
	return err
}
