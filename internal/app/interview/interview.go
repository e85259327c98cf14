// Package interview has a person label frames at a terminal.
package interview

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/draw"
	"golang.org/x/term"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
)

// Interview shows frames and reads their symbols, a line each. Close it when done.
type Interview struct {
	answers  *bufio.Scanner
	out      io.Writer
	spec     envs.Spec
	draw     func(obs []byte) *image.RGBA
	question string
	symbols  []string
	// dir holds a PNG file of each frame shown. It is "" before the first.
	dir   string
	shown int
}

// New returns an interview that asks on out and listens on in.
func New(in io.Reader, out io.Writer, source envs.Source, symbols []string) *Interview {
	v := OfData(in, out, source.Spec(), symbols)
	v.draw, v.question = func(obs []byte) *image.RGBA { return envs.Picture(source, obs) }, "What is the agent on?"
	return v
}

// OfData is New for frames that come from a file, and from no environment.
func OfData(in io.Reader, out io.Writer, spec envs.Spec, symbols []string) *Interview {
	return &Interview{answers: bufio.NewScanner(in), out: out, spec: spec, draw: spec.Image, question: "What does it show?", symbols: symbols}
}

// AskOfTransitions has Label take a transition. It shows the two frames side by side, and prints the action with any other floats.
func (v *Interview) AskOfTransitions() {
	const gap = 2
	layout, drawFrame := envs.NewTransitions(v.spec), v.draw
	v.spec, v.question = layout.Spec(), "What holds after this step, from the left frame to the right?"
	v.draw = func(transition []byte) *image.RGBA {
		before, after := layout.Frames(transition)
		left, right := drawFrame(before), drawFrame(after)
		size := left.Bounds().Size()
		both := image.NewRGBA(image.Rect(0, 0, 2*size.X+gap, size.Y))
		draw.Draw(both, both.Rect, left, left.Rect.Min, draw.Src)
		draw.Draw(both, both.Rect.Add(image.Pt(size.X+gap, 0)), right, right.Rect.Min, draw.Src)
		return both
	}
}

// Label asks what an observation shows. It returns "" if the person passes, and io.EOF when the input ends.
func (v *Interview) Label(obs []byte) (string, error) {
	frame := v.draw(obs)
	path, err := v.save(frame)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(v.out, "\nFrame %d is in %s\n", v.shown, path)
	if file, ok := v.out.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 && os.Getenv("NO_COLOR") == "" {
			paint(v.out, frame, columns)
		}
	}
	v.printFloats(obs)
	var menu []string
	for i, symbol := range v.symbols {
		menu = append(menu, fmt.Sprintf("%d %s", i+1, symbol))
	}
	if v.numeric() {
		menu = v.symbols
	}
	fmt.Fprintf(v.out, "%s %s (Enter passes, Ctrl-D ends)\n", v.question, strings.Join(menu, ", "))
	for {
		fmt.Fprint(v.out, "> ")
		if !v.answers.Scan() {
			fmt.Fprintln(v.out)
			return "", cmp.Or(v.answers.Err(), io.EOF)
		}
		symbol, err := v.understand(strings.Trim(v.answers.Text(), " \t\ufeff"))
		if err == nil {
			return symbol, nil
		}
		fmt.Fprintln(v.out, err)
	}
}

// printFloats prints those that are no picture, since nobody can read a number off its grey.
func (v *Interview) printFloats(obs []byte) {
	const most = 64
	spec := v.spec
	values := spec.Values(obs)
	if spec.Height*spec.Width > 1 {
		values = values[len(values)-spec.Floats:]
	}
	if len(values) > most {
		fmt.Fprintf(v.out, "The first of its %d floats are %.4g\n", len(values), values[:most])
	} else if len(values) > 0 {
		fmt.Fprintf(v.out, "Its floats are %.4g\n", values)
	}
}

// numeric reports whether some symbol is a number, which a number in a menu would be taken for.
func (v *Interview) numeric() bool {
	return slices.ContainsFunc(v.symbols, func(symbol string) bool { return strings.Trim(symbol, "0123456789") == "" })
}

// understand takes a symbol's name, in any case and with its atoms in any order, or its number in the menu.
func (v *Interview) understand(answer string) (string, error) {
	if answer == "" || slices.Contains(v.symbols, answer) {
		return answer, nil
	}
	for i, symbol := range v.symbols {
		if automaton.Canonical(strings.ToLower(answer)) == automaton.Canonical(strings.ToLower(symbol)) || answer == strconv.Itoa(i+1) && !v.numeric() {
			return symbol, nil
		}
	}
	return "", spell.Unknown("symbol", answer, v.symbols)
}

// save writes a frame large enough to look at, and returns the file's path.
func (v *Interview) save(frame *image.RGBA) (path string, err error) {
	const side = 448
	if v.dir == "" {
		if v.dir, err = os.MkdirTemp("", "nrm-frames-"); err != nil {
			return "", err
		}
	}
	v.shown++
	size := frame.Bounds().Size()
	var file bytes.Buffer
	if err := png.Encode(&file, resize(frame, size.Mul(max(side/max(size.X, size.Y), 1)))); err != nil {
		return "", err
	}
	path = filepath.Join(v.dir, fmt.Sprintf("%d.png", v.shown))
	return path, os.WriteFile(path, file.Bytes(), 0o666)
}

// Close removes the frames' files.
func (v *Interview) Close() error { return os.RemoveAll(v.dir) }

func resize(frame *image.RGBA, size image.Point) *image.RGBA {
	resized := image.NewRGBA(image.Rectangle{Max: size})
	draw.NearestNeighbor.Scale(resized, resized.Bounds(), frame, frame.Bounds(), draw.Src, nil)
	return resized
}

// paint draws a frame in at most some columns. Each character is two pixels: a half block, and what is behind it.
func paint(w io.Writer, frame *image.RGBA, columns int) {
	size := frame.Bounds().Size()
	if size.X > columns {
		size = image.Pt(columns, max(size.Y*columns/size.X, 1))
		frame = resize(frame, size)
	}
	var text strings.Builder
	for y := 0; y < size.Y; y += 2 {
		for x := range size.X {
			upper, lower := frame.RGBAAt(x, y), frame.RGBAAt(x, y+1)
			fmt.Fprintf(&text, "\x1b[38;2;%d;%d;%d;48;2;%d;%d;%dm▀", upper.R, upper.G, upper.B, lower.R, lower.G, lower.B)
		}
		text.WriteString("\x1b[0m\n")
	}
	fmt.Fprint(w, text.String())
}
