package player

import (
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nrm/nrm/envs"
)

// binding is one line of the help: some keys, and what each of them does.
type binding struct {
	label, about string
	keys         keys
}

type keys = map[string]func(*Player)

func watchKeys() []binding {
	return append([]binding{
		{"Space", "play or pause", keys{"space": (*Player).Toggle}},
		{"←  →", "step back or forward", keys{"left": stepBy(-1), "right": stepBy(1), ",": stepBy(-1), ".": stepBy(1)}},
		{"↑  ↓", "faster or slower", keys{"up": speedBy(2), "down": speedBy(0.5), "+": speedBy(2), "=": speedBy(2), "-": speedBy(0.5)}},
		{"N  P", "next or previous episode", episodeKeys()},
		{"F", "next episode that fails", keys{"f": (*Player).nextFailure}},
		{"M", "next mismatch: a symbol that is misread", keys{"m": (*Player).nextMismatch}},
		{"G", "each symbol's surest frames, and its mistakes", keys{"g": (*Player).showExamples}},
	}, commonKeys()...)
}

func walkKeys() []binding {
	return append([]binding{
		{"←  ↑  →  ↓", "walk, from the step shown", keys{"left": move(envs.Left), "up": move(envs.Up), "right": move(envs.Right), "down": move(envs.Down)}},
		{"Backspace", "take a move back", keys{"backspace": func(p *Player) { p.rewind(max(p.step-1, 0)) }}},
		{"R", "start this layout again", keys{"r": func(p *Player) { p.rewind(0) }}},
		{"N  P", "next or previous layout", episodeKeys()},
		{"Space", "play the walk back, or pause", keys{"space": (*Player).Toggle}},
		{",  .", "look a step back or forward", keys{",": stepBy(-1), ".": stepBy(1)}},
		{"+  −", "faster or slower", keys{"+": speedBy(2), "=": speedBy(2), "-": speedBy(0.5)}},
	}, commonKeys()...)
}

func episodeKeys() keys {
	turn := func(by int) func(*Player) {
		return func(p *Player) {
			if p.modes.Is(Seeking) {
				p.fire(pause)
			}
			p.open(p.number + by)
		}
	}
	return keys{"n": turn(1), "p": turn(-1)}
}

func commonKeys() []binding {
	showHelp := func(p *Player) { p.sheet = nil; p.fire(help) }
	return []binding{
		{"Home  End", "first or last step", keys{"home": func(p *Player) { p.pauseAt(0) }, "end": func(p *Player) { p.pauseAt(p.episode.Last()) }}},
		{"Mouse", "click or drag on the timeline", nil},
		{"S", "save a screenshot", keys{"s": (*Player).screenshot}},
		{"H  ?", "show these keys; any key hides them", keys{"h": showHelp, "?": showHelp, "f1": showHelp}},
		{"Q", "close the window", keys{"q": func(p *Player) { p.closed = true }}},
	}
}

// Press takes a key: a character, or one of space, left, right, up, down, home, end, backspace, escape and f1.
func (p *Player) Press(key string) {
	key = strings.ToLower(key)
	if key == "g" && p.turnPage() || key != "q" && p.fire(dismiss) {
		return
	}
	if i := slices.IndexFunc(p.bindings, func(b binding) bool { return b.keys[key] != nil }); i >= 0 {
		p.bindings[i].keys[key](p)
	}
}

// Click takes a press of the mouse button on a pixel of the latest Frame.
func (p *Player) Click(pixel image.Point) {
	if p.painter == nil || p.fire(dismiss) {
		return
	}
	if p.painter.OnButton(pixel) {
		p.Toggle()
	} else if step, on := p.painter.StepAt(pixel, len(p.episode.Steps)); on && p.fire(grab) {
		p.goTo(step)
	}
}

// Drag takes the mouse's place, and whether its button is still down.
func (p *Player) Drag(pixel image.Point, down bool) {
	if !p.modes.Is(Scrubbing) {
		return
	}
	if !down {
		p.fire(release)
		return
	}
	step, _ := p.painter.StepAt(pixel, len(p.episode.Steps))
	p.goTo(step)
}

func (p *Player) pauseAt(step int) {
	p.fire(pause)
	p.goTo(step)
}

func stepBy(steps int) func(*Player) { return func(p *Player) { p.pauseAt(p.step + steps) } }

func speedBy(factor float64) func(*Player) {
	const slowest, fastest = 0.25, 64
	return func(p *Player) { p.speed, p.stale = min(max(p.speed*factor, slowest), fastest), true }
}

func move(action int) func(*Player) {
	return func(p *Player) {
		p.rewind(p.step)
		p.status = ""
		if p.walk.Move(action); p.step == p.episode.Last() {
			p.say("The episode is over: R starts again, N takes a new layout")
		}
		p.goTo(p.episode.Last())
	}
}

func (p *Player) rewind(step int) {
	p.fire(pause)
	p.walk.Rewind(step)
	p.show(p.number, p.walk.Episode(), step)
}

// screenshot saves the picture, without any passing message, under the first name that is free.
func (p *Player) screenshot() {
	if p.painter == nil {
		return
	}
	p.status = ""
	path, err := saveNew(p.Folder, p.painter.Draw(p.View()))
	if err != nil {
		p.say("No screenshot: " + err.Error())
		return
	}
	p.say("Saved " + path)
}

func saveNew(folder string, picture image.Image) (string, error) {
	for n := 1; ; n++ {
		path := filepath.Join(folder, fmt.Sprintf("nrm-%03d.png", n))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		if err := errors.Join(png.Encode(file, picture), file.Close()); err != nil {
			return "", errors.Join(err, os.Remove(path))
		}
		return path, nil
	}
}
